package guard

import (
	"strings"

	"mvdan.cc/sh/v3/expand"

	"github.com/jail-sandbox/jail/internal/argv"
	"github.com/jail-sandbox/jail/internal/programs"
)

// An output collects what commands print. A nil one drops it.
type output struct {
	text   []byte
	origin argv.Origin
}

func (o *output) write(word argv.Word) {
	if o != nil {
		o.text, o.origin = append(o.text, word.Text...), o.origin|word.Origin
	}
}

// blur notes that anything may be printed at this point.
func (o *output) blur(origin argv.Origin) {
	if o == nil {
		return
	}
	if o.origin |= origin | argv.Data; len(o.text) == 0 || o.text[len(o.text)-1] != argv.Hole[0] {
		o.text = append(o.text, argv.Hole...)
	}
}

// capture returns what some code prints.
func (w *walker) capture(walk func()) argv.Word {
	outer := w.stdout
	var out output
	w.stdout = &out
	walk()
	w.stdout = outer
	w.spend(len(out.text))
	return argv.Word{Text: string(out.text), Origin: out.origin}
}

// consumed is what is left of an input after a command may have read from it.
func consumed(input argv.Word) argv.Word {
	return argv.Unknown(input.Origin&^argv.Everything | argv.Data)
}

// print works out a program's output, as far as that is possible.
func (w *walker) print(c *Command, downloads bool) {
	if w.stdout == nil {
		return
	}
	if known, ok := w.printed(c); ok && w.spend(len(known.Text)) {
		w.stdout.write(known)
		return
	}
	origin := w.stdin.Origin
	if downloads {
		origin |= argv.Download
	}
	for _, word := range c.words {
		origin |= word.Origin | w.originIn(word)
	}
	w.stdout.blur(origin & argv.Download)
}

func (w *walker) printed(c *Command) (argv.Word, bool) {
	name, args := c.words[0].Text, c.words[1:]
	if isSystemProgram(name) {
		name = argv.Base(name)
	}
	switch {
	case len(c.env) > 0 && name != "echo" && name != "printf":
	case name == "echo":
		return echoed(args), true
	case name == "printf":
		return formatted(args)
	case name == "pwd" && len(args) == 0:
		dir := w.variable("PWD").first()
		return dir.With(dir.Text + "\n"), true
	case name == "cat" && (len(args) == 0 || len(args) == 1 && args[0].Text == "-"):
		return w.stdin, true
	case name == "cat" && len(args) == 1:
		return w.contentOf(args[0])
	case name == "which" && len(args) == 1 && args[0].Known():
		return argv.Word{Text: argv.Hole + "/" + args[0].Text + "\n", Origin: argv.Data}, true
	case programs.ListsEverything(name, args):
		return argv.Word{Text: argv.Hole + "\n", Origin: argv.Data | argv.Everything}, true
	case programs.PrintsHash(name, args):
		return argv.Word{Text: argv.Hole + "\n", Origin: argv.Hash}, true
	case programs.PrintsNumbers(name, args):
		return argv.Word{Text: argv.Hole + "\n"}, true
	}
	return argv.Word{}, false
}

func echoed(args []argv.Word) argv.Word {
	end, sure := "\n", true
	for ; len(args) > 0 && len(args[0].Text) > 1 && args[0].Text[0] == '-' && strings.Trim(args[0].Text[1:], "neE") == ""; args = args[1:] {
		if strings.Contains(args[0].Text, "n") {
			end = ""
		}
		sure = sure && args[0].Text == "-n"
	}
	out := argv.Join(listOf(args).items)
	out = argv.Word{Text: out.Text + end, Origin: out.Origin}
	if strings.Contains(out.Text, `\`) || !sure {
		// Shells disagree about options and backslashes, so this is one reading of several.
		if decoded, ok := formatted([]argv.Word{argv.Literal("%b"), out}); ok {
			out = decoded
		}
		out.Text, out.Origin = out.Text+argv.Hole, out.Origin|argv.Data
	}
	return out
}

func formatted(args []argv.Word) (argv.Word, bool) {
	if len(args) > 0 && args[0].Text == "--" {
		args = args[1:]
	}
	if len(args) == 0 || isUncertain(args[0]) || isOption(args[0]) || !isPlainFormat(args[0].Text) {
		return argv.Word{}, false
	}
	var out output
	texts := make([]string, 0, len(args))
	for _, arg := range listOf(args[1:]).items {
		if arg.Splits {
			return argv.Word{}, false
		}
		texts, out.origin = append(texts, arg.Text), out.origin|arg.Origin
	}
	for {
		text, used, err := expand.Format(nil, args[0].Text, texts)
		if err != nil || len(out.text) > longestValue {
			return argv.Word{}, false
		}
		out.write(argv.Literal(text))
		if texts = texts[used:]; used == 0 || len(texts) == 0 {
			break
		}
	}
	word := argv.Word{Text: string(out.text), Origin: out.origin}
	if !word.Known() {
		word.Origin |= argv.Data
	}
	return word, true
}

// isPlainFormat leaves out widths, which could ask for any amount of memory.
func isPlainFormat(format string) bool {
	for rest := format; ; rest = rest[1:] {
		var found bool
		if _, rest, found = strings.Cut(rest, "%"); !found {
			return true
		}
		if rest == "" || strings.IndexByte("sb%", rest[0]) < 0 {
			return false
		}
	}
}
