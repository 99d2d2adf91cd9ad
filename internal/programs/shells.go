package programs

import (
	"strings"

	"github.com/jail-sandbox/jail/internal/argv"
)

const (
	shells argv.Set = "sh bash dash ash rbash jail-bash"
	// otherShells have a grammar of their own, which is read as if it were bash's.
	otherShells argv.Set = "zsh ksh ksh93 mksh yash posh hush fish csh tcsh"
	// plainShellOptions are the long options that change nothing that matters here.
	plainShellOptions argv.Set = "--login --noprofile --norc --posix --noediting --verbose --restricted"
)

// IsShell reports whether a program is a shell.
func IsShell(path string) bool { return shells.Has(Name(path)) || otherShells.Has(Name(path)) }

// RereadsWords reports whether a shell option, by letter or by name, makes the
// shell take words for something other than they seem.
func RereadsWords(option string) bool { return argv.Set("k H keyword histexpand").Has(option) }

// A shellCall is a shell's options.
type shellCall struct {
	inline, fromInput, plain, unsure bool
	operands                         []argv.Word
}

// parseShell differs from getopt: -c is a flag, and -o takes the next word
// wherever it stands in its group.
func parseShell(args []argv.Word) shellCall {
	call := shellCall{plain: true}
	for len(args) > 0 {
		option := args[0].Text
		if len(args) > 1 && args[0].MayBeOption() && (!call.inline || option == argv.Hole) {
			call.unsure = true
		}
		if option == "" || option[0] != '-' && option[0] != '+' {
			break
		}
		args = args[1:]
		if option == "-" || option == "--" {
			break
		}
		for values := call.option(option); values > 0 && len(args) > 0; values, args = values-1, args[1:] {
			call.unsure = call.unsure || args[0].Splits || RereadsWords(args[0].Text)
			call.plain = call.plain && args[0].Text != "allexport"
		}
	}
	call.operands = args
	return call
}

// option reads one word of options, and returns how many values follow it.
func (call *shellCall) option(word string) int {
	if strings.HasPrefix(word, "--") || word == "-rcfile" || word == "-init-file" || plainShellOptions.Has("-"+word) {
		call.inline = call.inline || word == "--command"
		call.plain = call.plain && plainShellOptions.Has(word)
		if strings.HasSuffix(word, "file") && !strings.HasSuffix(word, "profile") {
			return 1
		}
		return 0
	}
	call.inline = call.inline || strings.Contains(word, "c")
	call.fromInput = call.fromInput || strings.Contains(word, "s")
	call.unsure = call.unsure || strings.ContainsAny(word, "kH")
	return strings.Count(word, "o") + strings.Count(word, "O")
}

func describeShell(f *Facts, args []argv.Word) {
	call, name := parseShell(args[1:]), Name(args[0].Text)
	f.ReadOnly = call.plain && !argv.Set("fish csh tcsh").Has(name)
	if call.unsure {
		f.script(argv.Anything(argv.Join(args).String()))
	}
	switch {
	case call.inline && len(call.operands) == 0:
	case call.inline:
		params := call.operands[1:]
		if len(params) == 0 {
			params = args[:1]
		}
		f.Inner = append(f.Inner, Inner{Script: call.operands[0], Params: params, Strict: shells.Has(name), Bash: name == "bash"})
	case call.fromInput || len(call.operands) == 0:
		f.RunsInput, f.Shell = true, append([]argv.Word{args[0]}, call.operands...)
	default:
		f.Code, f.Shell, f.Plain = call.operands[:1], call.operands, call.operands
		f.use(Read, call.operands[0])
		mentionAll(f, call.operands[1:])
	}
}
