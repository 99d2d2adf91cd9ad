package guard

import (
	"slices"
	"strconv"
	"strings"

	"github.com/jail-sandbox/jail/internal/argv"
	"github.com/jail-sandbox/jail/internal/programs"
)

const (
	specialBuiltins argv.Set = ": . source eval exec exit export readonly return set shift trap unset break continue times"
	// quietBuiltins change nothing that a later command's words depend on.
	quietBuiltins argv.Set = ": true false type help times dirs umask ulimit shopt unalias caller disown"
)

// runBuiltin walks a builtin, or else the program of that name.
func (w *walker) runBuiltin(c call) {
	name := c.words[0].Text
	handle := w.builtin(name)
	if handle == nil {
		w.runProgram(c)
		return
	}
	command := &Command{call: c, Effect: ReadsOnly}
	w.add(command)
	if !argv.Set("echo printf pwd cd eval command builtin").Has(name) {
		w.stdout.blur(0)
	}
	handle(w, command, c.words[1:])
}

type builtin func(w *walker, c *Command, args []argv.Word)

func (*walker) builtin(name string) builtin {
	switch name {
	case "echo", "pwd":
		return func(w *walker, c *Command, _ []argv.Word) { w.print(c, false) }
	case "printf":
		return (*walker).printf
	case "test", "[":
		return (*walker).testBuiltin
	case "cd", "pushd", "popd":
		return (*walker).cd
	case "eval":
		return (*walker).eval
	case "source", ".":
		return (*walker).source
	case "command", "builtin", "exec", "jobs":
		return (*walker).prefix
	case "trap":
		return (*walker).trap
	case "declare", "export", "local", "readonly", "typeset":
		return func(w *walker, c *Command, _ []argv.Word) { w.declare(c, nil) }
	case "read", "mapfile", "readarray":
		return (*walker).read
	case "set":
		return (*walker).setBuiltin
	case "shift":
		return (*walker).shift
	case "unset":
		return (*walker).unset
	case "return", "break", "continue", "exit":
		return (*walker).jump
	case "alias", "let", "getopts", "wait":
		return (*walker).eachOperand
	case "hash", "enable", "fc", "bind", "complete", "compgen", "history":
		return (*walker).rebind
	}
	if quietBuiltins.Has(name) {
		return func(*walker, *Command, []argv.Word) {}
	}
	return nil
}

func (w *walker) printf(c *Command, args []argv.Word) {
	p := argv.Grammar{Valued: "-v", InOrder: true}.Parse(args)
	if len(args) > 1 && args[0].Text == argv.Hole && args[0].Origin&argv.Data != 0 {
		w.assignNamed(args[1], vague(argv.Data)) // The first word may be -v.
	}
	for _, name := range p.Values("-v") {
		v := vague(argv.Data | argv.Join(args).Origin)
		if text, ok := formatted(p.Operands); ok {
			v = scalar(text)
		}
		if !w.posix {
			w.assignNamed(name, v)
		}
	}
	if len(p.Options) == 0 {
		w.print(c, false)
	}
}

func (w *walker) testBuiltin(c *Command, args []argv.Word) {
	for i, arg := range args {
		if i > 0 && (args[i-1].Text == "-v" || args[i-1].Text == "-R") {
			w.checkName(arg, c.written)
		}
	}
}

func (w *walker) cd(c *Command, args []argv.Word) {
	p := argv.Grammar{InOrder: true}.Parse(args)
	to, from := argv.Unknown(argv.Data), w.get(dirKey)
	switch name := c.words[0].Text; {
	case name != "cd":
		w.stdout.blur(0)
		if name == "pushd" && len(args) == 1 && strings.IndexAny(args[0].Text, "+-") != 0 {
			to = args[0]
		}
	case len(p.Operands) == 0:
		to = w.variable("HOME").first()
	case p.Operand(0) == "-":
		w.stdout.blur(0)
		to = w.get(previousKey).first()
	default:
		to = p.Operands[0]
	}
	if _, searches := w.values["CDPATH"]; searches && !strings.HasPrefix(to.Text, "/") {
		to = argv.Unknown(argv.Data)
	}
	if c.words[0].Text == "popd" && len(args) == 0 {
		to = w.get(pushedKey).first()
		w.set(pushedKey, vague(argv.Data))
	}
	made := w.stored(to) != nil
	if len(from.items) == 1 {
		w.set(previousKey, from)
		if c.words[0].Text == "pushd" {
			w.set(pushedKey, from)
		}
	}
	w.changeDir(to)
	if w.checked || made || w.isOn(errexitKey) {
		from = value{}
	}
	w.set(leftKey, from)
}

func (w *walker) eval(c *Command, args []argv.Word) {
	if len(args) > 0 && args[0].Text == "--" {
		args = args[1:]
	}
	code := argv.Join(args)
	w.checkDownloads(c, programs.Facts{Inner: []programs.Inner{{Script: code}}})
	w.runCode(code, true, c)
}

func (w *walker) source(c *Command, args []argv.Word) {
	args = argv.Grammar{Valued: "-p", InOrder: true}.Parse(args).Operands
	if len(args) == 0 {
		return
	}
	c.Files, c.env, c.plain = w.files(nil, args[0], Read), w.get(envKey).items, args
	w.checkDownloads(c, programs.Facts{Code: args[:1]})
	name := args[0]
	name.Splits = false
	if script, known := w.scriptIn(c, name); known && script.Text != "" {
		params := w.get(paramsKey)
		w.partly(func() {
			if len(args) > 1 {
				w.set(paramsKey, listOf(args[1:]))
			}
			w.runCode(script, false, nil)
			w.set(paramsKey, merge(paramsKey, params, w.get(paramsKey)))
		})
	}
}

// prefix walks the builtins that run the command after them.
func (w *walker) prefix(c *Command, args []argv.Word) {
	p, name := argv.Grammar{Valued: "-a", InOrder: true}.Parse(args), c.words[0].Text
	switch {
	case len(p.Operands) == 0, name == "jobs" && !p.Has("-x"), name == "command" && p.Has("-v -V"):
		w.stdout.blur(0)
		if name == "exec" {
			w.stdin = consumed(w.stdin)
		}
	case name == "exec":
		if p.Has("-a") {
			c.Effect = DoesAnything // Some programs act on the name that they are given.
		}
		w.runInner(c, programs.Inner{Args: p.Operands, Unsets: p.Has("-c")})
	case w.enter():
		if inner := (call{words: p.Operands, parent: c}); name == "jobs" {
			w.run(inner)
		} else {
			w.runBuiltin(inner)
		}
		w.leave()
	}
}

func (w *walker) trap(c *Command, args []argv.Word) {
	operands := argv.Grammar{InOrder: true}.Parse(args).Operands
	if len(operands) == 0 || operands[0].Text == "-" || len(operands) == 1 && !operands[0].Splits {
		return
	}
	w.checkDownloads(c, programs.Facts{Inner: []programs.Inner{{Script: operands[0]}}})
	t := trap{operands[0], slices.ContainsFunc(operands[1:], func(signal argv.Word) bool { return !argv.Set("EXIT exit 0").Has(signal.Text) })}
	if w.spend(len(w.traps)); !slices.Contains(w.traps, t) {
		w.traps = append(w.traps, t)
	}
}

func (w *walker) read(c *Command, args []argv.Word) {
	grammar := argv.Grammar{Valued: "-a -d -i -n -N -p -t -u", InOrder: true}
	if c.words[0].Text != "read" {
		grammar.Valued = "-d -n -O -s -u -C -c"
	}
	p := grammar.Parse(args)
	if w.readsScript {
		w.unknown(c.written) // It takes a part of the script away from the shell.
	}
	for _, callback := range p.Values("-C") {
		w.loop(func() { w.runCode(callback.With(callback.Text+" "+argv.Hole), false, c) })
	}
	w.stdin = consumed(w.stdin)
	for _, name := range slices.Concat(p.Operands, p.Values("-a")) {
		w.assignNamed(name, vague(w.stdin.Origin))
		if c.words[0].Text != "read" || p.Has("-a") {
			w.markArray(name.Text)
		}
	}
}

func (w *walker) setBuiltin(c *Command, args []argv.Word) {
	for len(args) > 0 && args[0].Known() && strings.IndexAny(args[0].Text, "-+") == 0 {
		option := args[0].Text
		if args = args[1:]; option == "--" || option == "-" && len(args) > 0 {
			w.set(paramsKey, listOf(args))
			return
		}
		for _, name := range strings.Split(option[1:], "") {
			if name == "o" && len(args) > 0 {
				name, args = args[0].Text, args[1:]
			}
			switch on := option[0] == '-'; {
			case name == "e" || name == "errexit":
				w.set(errexitKey, value{vague: !on})
			case on && (name == "a" || name == "allexport"):
				w.exportsAll = true
			case on && (programs.RereadsWords(name) || strings.Contains(name, argv.Hole)):
				w.unknown(c.written)
			}
		}
	}
	if len(args) > 0 && args[0].MayBeOption() {
		w.set(paramsKey, vague(listOf(args).origin()|w.get(paramsKey).origin()))
	} else if len(args) > 0 {
		w.set(paramsKey, listOf(args))
	}
}

func (w *walker) shift(_ *Command, args []argv.Word) {
	params, count := w.get(paramsKey), 1
	if len(args) > 0 {
		count, _ = strconv.Atoi(args[0].Text)
	}
	if params.vague || count < 1 || count > len(params.items) || len(args) > 1 || slices.ContainsFunc(params.items[:count], splits) {
		w.set(paramsKey, vague(params.origin()))
	} else {
		w.set(paramsKey, value{items: params.items[count:]})
	}
}

func (w *walker) unset(_ *Command, args []argv.Word) {
	p := argv.Grammar{InOrder: true}.Parse(args)
	for _, name := range p.Operands {
		if w.functions[name.Text] != nil {
			w.set(functionKey+name.Text, vague(0))
		} else if isUncertain(name) {
			for function := range w.functions {
				w.spend(1)
				w.set(functionKey+function, vague(0))
			}
		}
		switch {
		case p.Has("-f"):
		case name.Text == "IFS" && w.locals == nil:
			w.assign(name.Text, scalar(argv.Literal(defaultIFS)), false)
		default:
			// Unsetting a local variable may uncover another.
			w.assignNamed(name, vague(argv.Inherited|w.variable(name.Text).origin()))
		}
	}
}

func (w *walker) jump(c *Command, _ []argv.Word) {
	switch c.words[0].Text {
	case "return":
		w.mayJump(outOfFunction)
	case "break", "continue":
		if w.loops > 0 {
			w.mayJump(outOfLoop)
		}
	}
}

// eachOperand walks the builtins whose operands name or define something.
func (w *walker) eachOperand(c *Command, args []argv.Word) {
	for i, arg := range args {
		switch c.words[0].Text {
		case "alias":
			w.defineAlias(arg)
		case "let":
			w.evaluate(arg, arg.String(), 0)
		case "getopts":
			if i == 1 {
				w.assignNamed(arg, vague(argv.Data))
			}
		case "wait":
			if i > 0 && isOption(args[i-1]) && strings.HasSuffix(args[i-1].Text, "p") {
				w.assignNamed(arg, vague(0))
			}
		}
	}
}

// rebind walks the builtins that can give a name another meaning, or run text
// in ways that are not followed.
func (w *walker) rebind(c *Command, args []argv.Word) {
	p := argv.Grammar{}.Parse(args)
	harmless := false
	switch c.words[0].Text {
	case "hash":
		harmless = !p.Has("-p")
	case "history":
		harmless = len(p.Options) == 0
	case "compgen":
		harmless = !p.Has("-C -F -W -V")
	}
	if len(args) > 0 && (!harmless || p.Unsure) || c.words[0].Text == "fc" {
		w.unknown(c.written)
	}
}
