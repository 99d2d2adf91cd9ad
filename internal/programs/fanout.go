package programs

import (
	"slices"
	"strings"

	"github.com/jail-sandbox/jail/internal/argv"
)

// fill puts value wherever a placeholder stands in a command.
func fill(command []argv.Word, placeholder string, value argv.Word) []argv.Word {
	filled := slices.Clone(command)
	for i, word := range filled {
		if strings.Contains(word.Text, placeholder) {
			filled[i] = value
			filled[i].Text, filled[i].Written = strings.ReplaceAll(word.Text, placeholder, value.Text), word.String()
			filled[i].Origin |= word.Origin
			filled[i].Splits = word.Splits || value.Splits
		}
	}
	return filled
}

func describeXargs(f *Facts, args []argv.Word) {
	p := argv.Grammar{
		Valued:   "-a -d -E -I -J -L -n -P -R -S -s --arg-file --delimiter --max-args --max-procs --max-chars --process-slot-var",
		Optional: "-e -i -l", InOrder: true,
	}.Parse(args[1:])
	f.ReadOnly = !p.Has("--process-slot-var")
	f.use(Read, p.Values("-a --arg-file")...)
	command := p.Operands
	if p.Unsure {
		f.Inner = append(f.Inner, Inner{Args: []argv.Word{argv.Anything("xargs …")}})
	}
	if len(command) == 0 {
		return
	}
	option, replaces := p.Find("-I -i -J --replace")
	if replaces {
		placeholder := option.Value.Text
		if placeholder == "" {
			placeholder = "{}"
		}
		command = fill(command, placeholder, argv.Word{Text: argv.Hole, Origin: argv.Data})
	}
	// A later -L or -n cancels -I.
	if !replaces || p.Has("-L -l -n --max-lines --max-args") {
		command = append(slices.Clip(command), argv.Anything("…"))
	}
	f.Inner = append(f.Inner, Inner{Args: command, FromInput: true})
}

func describeParallel(f *Facts, args []argv.Word) {
	p := argv.Grammar{Valued: "-j -n -N -I -a -d -P -S -L --jobs --colsep --joblog --results --halt --timeout --delay", InOrder: true}.Parse(args[1:])
	end := slices.IndexFunc(p.Operands, func(w argv.Word) bool { return strings.HasPrefix(w.Text, ":::") })
	switch {
	case end == 0:
		f.script(p.Operands[1:]...)
	case len(p.Operands) == 0:
		f.script(argv.Anything("parallel"))
	default:
		if end < 0 {
			end = len(p.Operands)
		}
		script := argv.Join(p.Operands[:end])
		f.script(script.With(strings.ReplaceAll(script.Text, "{}", `"$1"`) + ` "$@"`))
	}
}

func describeFd(f *Facts, args []argv.Word) {
	p := argv.Grammar{Valued: "-e -t -E -d -S -c -j --extension --type --exclude --max-depth"}.Parse(args[1:])
	f.ReadOnly = !p.Unsure && !p.Has("-x -X --exec --exec-batch")
	at := slices.IndexFunc(args, func(w argv.Word) bool { return argv.Set("-x -X --exec --exec-batch").Has(w.Text) })
	if at > 0 && at+1 < len(args) {
		f.Inner = append(f.Inner, Inner{Args: append(slices.Clone(args[at+1:]), argv.Anything("…"))})
	}
}
