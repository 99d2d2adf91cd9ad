package guard

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/jail-sandbox/jail/internal/argv"
	"github.com/jail-sandbox/jail/internal/programs"
)

// A call is a command's expanded words, and how it came to run.
type call struct {
	words   []argv.Word
	written string
	// parent is the command that has this one among its arguments. vouched means
	// that any rule which allows the parent allows this one.
	parent  *Command
	vouched bool
}

func (w *walker) simple(expr *syntax.CallExpr) { w.expandedSimple(expr, w.fields(expr.Args)) }

func (w *walker) expandedSimple(expr *syntax.CallExpr, words []argv.Word) {
	if len(words) == 0 {
		for _, a := range expr.Assigns {
			w.assignment(a, false)
		}
		if len(expr.Assigns) > 0 {
			w.stdout.blur(0) // It may fail, and end the shell.
		}
		return
	}
	var outer, during []change
	if len(expr.Assigns) > 0 {
		outer = append(outer, change{name: envKey, old: w.get(envKey)})
		for _, a := range expr.Assigns {
			outer = append(outer, change{name: a.Name.Value, old: w.get(a.Name.Value)})
		}
		for _, a := range expr.Assigns {
			w.assignment(a, true)
		}
		for _, c := range outer {
			during = append(during, change{old: w.get(c.name)})
		}
	}
	w.runAlias(expr)
	c, stdin := call{words: words, written: w.written(expr), parent: w.parent}, w.stdin
	w.runGuesses(c, w.run)
	w.stdin = stdin
	w.run(c)
	// In sh, assignments before a special builtin or a function outlast it.
	mayLast := len(outer) > 0 && (specialBuiltins.Has(words[0].Text) || !words[0].Known() || w.functions[words[0].Text] != nil)
	for i, c := range outer {
		if now := w.get(c.name); mayLast || !now.equal(during[i].old) {
			c.old = merge(c.name, c.old, now)
		}
		w.set(c.name, c.old)
	}
}

// run walks a command that the shell looks up: a function, a builtin or a program.
func (w *walker) run(c call) {
	if w.runFunction(c) {
		return
	}
	if w.functions[c.words[0].Text] != nil {
		w.maybe(func() { w.runBuiltin(c) })
	} else {
		w.runBuiltin(c)
	}
}

func (w *walker) newCommand(c call, facts programs.Facts) *Command {
	name := c.words[0]
	command := &Command{
		call: c, plain: facts.Plain, exactOnly: facts.ExactOnly, shifty: facts.Shifty,
		Unknown: name.Splits || name.Glob || strings.Contains(argv.Base(name.Text), argv.Hole),
	}
	switch {
	case facts.ReadOnly:
		command.Effect = ReadsOnly
	case facts.WritesOnly:
		command.Effect = WritesFiles
	}
	for _, file := range facts.Files {
		command.Files = w.files(command.Files, file.Path, Use(file.Use))
		if command.Effect == WritesFiles && !w.isExact(file.Path) {
			command.Effect = DoesAnything
		}
	}
	for _, danger := range facts.Dangers {
		command.Dangers = append(command.Dangers, Danger{danger.Name, danger.Why, danger.Trigger})
	}
	return command
}

// runProgram walks a command that is looked up on PATH.
func (w *walker) runProgram(c call) {
	if !w.spend(stepCost + len(c.words)) {
		return
	}
	name, facts := c.words[0].Text, programs.Describe(c.words)
	command := w.newCommand(c, facts)
	command.env, command.astray = w.get(envKey).items, w.isAstray(name)
	genuine := isSystemProgram(name) || !strings.Contains(name, "/") && name == strings.ToLower(name)
	if command.Unknown || !genuine || len(command.env) > 0 {
		command.Effect = DoesAnything
	}
	w.add(command)
	w.checkDownloads(command, facts)
	if w.readsScript && argv.Set("head dd line").Has(name) && len(facts.Files) == 0 {
		w.unknown(c.written) // It takes a part of the script away from the shell.
	}
	if len(facts.Inner) == 0 && facts.Shell == nil {
		w.print(command, facts.Downloads)
	} else {
		w.stdout.blur(0)
	}
	for _, inner := range facts.Inner {
		if inner.FromInput {
			inner.Args = withInput(inner.Args, w.stdin)
		}
		w.runInner(command, inner)
	}
	switch {
	case facts.Shell != nil:
		w.runShell(command, facts)
	case command.Unknown:
		w.runUnknown(command)
	case strings.Contains(name, "/"):
		if content, ok := w.contentOf(c.words[0]); ok && isShellScript(content.Text) {
			w.runScript(programs.Inner{Script: writtenPart(content), Params: c.words}, nil)
		}
	}
	w.noteWrites(command, facts)
	w.stdin = consumed(w.stdin)
}

// withInput says that each unknown word is read from an input.
func withInput(words []argv.Word, input argv.Word) []argv.Word {
	words = slices.Clone(words)
	for i := range words {
		if !words[i].Known() {
			words[i].Origin |= input.Origin
			words[i] = guessing(scalar(words[i]), input.With(strings.TrimSpace(input.Text))).first()
		}
	}
	return words
}

// runUnknown allows for the name expanding to nothing, as $SUDO often does, or
// to a builtin that sets variables.
func (w *walker) runUnknown(c *Command) {
	if len(c.words) > 1 && c.words[0].Splits && programs.Knows(c.words[1].Text) && w.enter() {
		w.runProgram(call{words: c.words[1:], parent: c})
		w.leave()
	}
	if name := c.words[0]; !name.Splits && name.Origin&argv.Data != 0 && !strings.Contains(name.Text, "/") {
		w.forget()
	}
}

func isShellScript(content string) bool {
	line, ok := strings.CutPrefix(content, "#!")
	line, _, _ = strings.Cut(line, "\n")
	return !ok || slices.ContainsFunc(strings.Fields(line), programs.IsShell)
}

// writtenPart drops the doubt that contentOf adds. A script file needs a rule
// of its own, which covers whatever else it holds.
func writtenPart(content argv.Word) argv.Word {
	return content.With(strings.TrimRight(content.Text, argv.Hole))
}

// checkDownloads notes that a command runs code from the network.
func (w *walker) checkDownloads(c *Command, facts programs.Facts) {
	origin := c.words[0].Origin
	if strings.Contains(c.words[0].Text, "/") {
		facts.Code = append(slices.Clip(facts.Code), c.words[0])
	}
	for _, code := range facts.Code {
		origin |= w.originIn(code)
		if strings.HasPrefix(code.Text, argv.Hole) {
			origin |= code.Origin
		}
	}
	for _, inner := range facts.Inner {
		origin |= inner.Script.Origin
	}
	if facts.RunsInput {
		origin |= w.stdin.Origin
	}
	if origin&argv.Download != 0 {
		c.Dangers = append(c.Dangers, Danger{Name: "download-run", Why: "runs code that was just downloaded"})
	}
}

// noteWrites remembers the files that get a download, or the input of tee.
func (w *walker) noteWrites(c *Command, facts programs.Facts) {
	for _, file := range facts.Files {
		switch {
		case file.Use != programs.Write:
		case facts.Downloads:
			w.store(file.Path, argv.Unknown(argv.Data|argv.Download), false)
		case c.words[0].Text == "tee":
			w.store(file.Path, w.stdin, true)
		case c.words[0].Text == "mkdir":
			w.store(file.Path, argv.Word{}, false)
		}
	}
	for _, name := range facts.Saves {
		w.store(name, argv.Unknown(argv.Data|argv.Download), false)
	}
}
