package guard

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/jail-sandbox/jail/internal/argv"
	"github.com/jail-sandbox/jail/internal/programs"
)

// runInner walks a command or a script that a program starts.
func (w *walker) runInner(parent *Command, inner programs.Inner) {
	w.subshell(func() {
		if inner.Unsets {
			w.forget()
			w.set("HOME", vague(argv.Inherited))
		}
		for _, assignment := range inner.Env {
			if name, text, _ := strings.Cut(assignment.Text, "="); strings.Contains(name, argv.Hole) {
				w.assignAny(assignment)
			} else if syntax.ValidName(name) || strings.HasPrefix(name, "BASH_FUNC_") {
				w.assign(name, scalar(assignment.With(text)), true)
			}
		}
		if inner.Dir.Text != "" {
			w.changeDir(inner.Dir)
		}
		if len(inner.Args) == 0 {
			w.runScript(inner, parent)
		} else if w.enter() {
			c := call{words: inner.Args, parent: parent, vouched: inner.Vouched}
			if w.runProgram(c); inner.FromInput {
				w.runGuesses(c, w.runProgram)
			}
			w.leave()
		}
	})
}

// runShell walks the script of a shell that reads it from a file or its input.
func (w *walker) runShell(c *Command, facts programs.Facts) {
	script, readsScript := w.stdin, w.readsScript
	if !facts.RunsInput {
		var known bool
		if script, known = w.scriptIn(c, facts.Shell[0]); !known {
			return
		}
	}
	w.stdin, w.readsScript = consumed(w.stdin), facts.RunsInput
	if script.Written = "(the script that " + c.Args[0] + " reads)"; script.Text != "" {
		w.runScript(programs.Inner{Script: script, Params: facts.Shell, Bash: programs.Name(c.words[0].Text) == "bash"}, nil)
	}
	w.readsScript = readsScript
}

// scriptIn returns what is known of a script file. Like any program, a file on
// disk needs a rule of its own; a pipe is judged by what it holds.
func (w *walker) scriptIn(c *Command, name argv.Word) (argv.Word, bool) {
	content, known := w.contentOf(name)
	if key := w.contentKey(name); strings.HasPrefix(key, "/dev/") && !strings.HasPrefix(key, "/dev/shm/") || strings.HasPrefix(key, "/proc/") {
		if !known && key != "/dev/null" {
			content = argv.Unknown(argv.Data)
		}
		return content, true
	}
	c.Effect = DoesAnything
	if name.Splits && name.Text == argv.Hole {
		return name, true // It may hold -c and a script.
	}
	return writtenPart(content), known
}

// runScript walks shell code that a new shell runs.
func (w *walker) runScript(inner programs.Inner, parent *Command) {
	posix := w.posix
	if !inner.Bash && differsInSh(inner.Script.Text) && w.mayRepeat() {
		w.repeats++
		defer func() { w.repeats-- }()
		w.posix = true
		w.startShell(programs.Inner{Script: inner.Script, Params: inner.Params}, parent)
	}
	w.posix = false
	w.startShell(inner, parent)
	w.posix = posix
}

func (w *walker) startShell(inner programs.Inner, parent *Command) {
	w.subshell(func() {
		w.now++
		w.started = w.now
		w.set("IFS", scalar(argv.Literal(defaultIFS)))
		w.set(errexitKey, vague(0))
		if len(inner.Params) == 0 {
			inner.Params = []argv.Word{argv.Anything("")}
		}
		w.setParams(inner.Params)
		locals := w.locals
		w.locals = nil
		w.runCode(inner.Script, inner.Strict, parent)
		w.locals = locals
	})
}

// runCode walks shell code in the current shell.
func (w *walker) runCode(code argv.Word, strict bool, parent *Command) {
	if !w.enter() {
		return
	}
	outer := w.parent
	w.parent = parent
	if isUncertain(code) {
		// The unknown parts could hold more commands.
		w.unknown(code.String())
		strict = false
	}
	if strings.Trim(code.Text, argv.Hole+defaultIFS) != "" {
		w.runSource(strings.ReplaceAll(strings.TrimPrefix(code.Text, argv.Hole), argv.Hole, "${"+holeVariable+"}"), strict)
	}
	w.parent = outer
	w.leave()
}
