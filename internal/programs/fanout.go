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

const (
	findFilters argv.Set = "-name -iname -path -ipath -wholename -iwholename -regex -iregex -lname -ilname -newer -anewer -cnewer -newermt -mtime -mmin -atime -amin -ctime -cmin -size -user -group -uid -gid -perm -links -inum -samefile -fstype"
	findValued  argv.Set = "-type -xtype -maxdepth -mindepth -printf -regextype -files0-from"
)

func describeFind(f *Facts, args []argv.Word) {
	args = args[1:]
	for len(args) > 0 && (argv.Set("-H -L -P -E -X -x -s --").Has(args[0].Text) || strings.HasPrefix(args[0].Text, "-O")) {
		args = args[1:]
	}
	start := slices.IndexFunc(args, func(w argv.Word) bool {
		return strings.HasPrefix(w.Text, "-") || w.Text == "(" || w.Text == "!"
	})
	if start < 0 {
		start = len(args)
	}
	roots := args[:start]
	if len(roots) == 0 {
		roots = []argv.Word{argv.Literal(".")}
	}
	f.use(Read, roots...)
	f.ReadOnly = !slices.ContainsFunc(roots, argv.Word.MayBeOption)
	filtered := false
	for i := start; i < len(args); i++ {
		switch name := args[i].Text; {
		case name == "-delete":
			f.ReadOnly, f.ExactOnly = false, true
			if !filtered {
				f.use(RemoveTree, roots...)
			}
			filtered = true
		case argv.Set("-exec -execdir -ok -okdir").Has(name):
			end := i + 1
			for end < len(args) && args[end].Text != ";" && (args[end].Text != "+" || args[end-1].Text != "{}") {
				// An unknown word may end the command, and more actions may follow.
				f.ReadOnly = f.ReadOnly && !args[end].Splits
				end++
			}
			if command := args[i+1 : end]; len(command) > 0 {
				found := argv.Word{Text: argv.Hole, Operand: true, Origin: argv.Data}
				if len(roots) == 1 && len(roots[0].Text) <= longestRepeated && !roots[0].Glob && !strings.HasSuffix(name, "dir") {
					found.Text = roots[0].Text + argv.Hole
				}
				f.Inner = append(f.Inner, Inner{Args: fill(command, "{}", found)})
				if !filtered && argv.Set("rm shred").Has(Name(command[0].Text)) {
					f.use(RemoveTree, roots...)
				}
			}
			i, filtered = end, true
		case argv.Set("-fprint -fprint0 -fprintf -fls").Has(name) && i+1 < len(args):
			i++
			f.ReadOnly = false
			f.use(Write, args[i])
		case (findFilters.Has(name) || findValued.Has(name)) && i+1 < len(args):
			negated := i > 0 && argv.Set("! -not").Has(args[i-1].Text)
			i++
			filtered = filtered || findFilters.Has(name) && args[i].Text != "*" && !negated || name == "-type" && args[i].Text == "l"
			f.ReadOnly = f.ReadOnly && !args[i].Splits
		case name == "-empty":
			filtered = true
		case args[i].MayBeOption():
			f.ReadOnly = false
		}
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
