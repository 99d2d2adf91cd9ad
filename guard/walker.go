package guard

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/jail-sandbox/jail/internal/argv"
)

// A walker goes through a script as bash would, but takes every branch.
type walker struct {
	variables
	analysis Analysis
	context  Context
	err      *Error

	// src is the source of the statements being walked, and at the place of the
	// outermost one.
	src string
	at  syntax.Pos
	// posix means that src is read as a shell with none of bash's syntax would.
	posix bool
	// parent is the command that was given src as an argument.
	parent *Command
	// pipeline is the source of a pipeline whose first command is still to come.
	pipeline string
	// depth counts the levels of nesting, and substitutions those of that kind.
	depth, substitutions int

	// work grows with every step. Past patience the walker stops going back
	// over loops and functions, and well past that it refuses the script.
	work, patience int
	gaveUp         bool
	// repeats is above 0 in code that may have been walked before.
	repeats int
	seen    map[string]bool

	stdin argv.Word
	// stdout is nil if nothing in the script reads it.
	stdout *output
	// readsScript means that stdin also holds the script.
	readsScript bool
	// contents holds what the script puts in files, by path.
	contents map[string]*output
	// checked means that the script goes on only if this statement succeeds.
	checked bool
	// inValue means that the code comes from a variable such as PAGER.
	inValue bool
	// guessing means that a word has been given a value that it only may have.
	guessing bool

	definitions
}

const (
	basePatience    = 1 << 20
	patiencePerByte = 16
	// stepCost is the work of one statement, in bytes of text.
	stepCost = 16
)

func newWalker(context Context, size int) *walker {
	w := &walker{context: context, patience: basePatience + patiencePerByte*size, stdin: argv.Unknown(argv.Data)}
	w.values, w.jumps = map[string]value{}, noJumps
	if len(context.Args) > 0 {
		w.setParams(argv.Literals(context.Args))
	}
	return w
}

func (w *walker) finish() (*Analysis, error) {
	w.runTraps(0)
	w.runUnused()
	if w.gaveUp {
		w.unknown("(loops and calls too many to follow)")
	}
	if w.err != nil {
		return nil, w.err
	}
	return &w.analysis, nil
}

func (w *walker) fail(err *Error) {
	if w.err == nil {
		w.err = err
	}
}

// spend counts work, and reports whether the walk goes on.
func (w *walker) spend(work int) bool {
	if w.work += work; w.work > 3*w.patience && w.err == nil {
		w.fail(errorAt(w.at, "it expands to far more than its own size; simplify it, or move a part to a script file"))
	}
	return w.err == nil
}

// mayRepeat reports whether there is time to walk something once more.
func (w *walker) mayRepeat() bool {
	w.gaveUp = w.gaveUp || w.work > w.patience
	return !w.gaveUp && w.err == nil
}

// enter goes one level deeper. If it reports true, call leave afterwards.
func (w *walker) enter() bool {
	if w.depth >= MaxDepth {
		w.fail(errorAt(w.at, tooDeep))
	}
	if w.err != nil {
		return false
	}
	w.depth++
	return true
}

func (w *walker) leave() { w.depth-- }

// longestParent bounds a command whose allow rule may cover those that it starts.
const longestParent = 4096

// add lists a command, unless it is one met before on another round of a loop
// or another call of a function.
func (w *walker) add(c *Command) {
	c.home, c.pipeline, w.pipeline = w.context.Home, w.pipeline, ""
	c.Args = make([]string, len(c.words))
	for i, word := range c.words {
		c.Args[i] = word.String()
	}
	c.line = argv.Line(c.words)
	if c.parent != nil && len(c.parent.line) > longestParent {
		c.parent = nil
	}
	if w.repeats > 0 {
		key := c.identity()
		if w.spend(len(key) / 4); w.seen[key] {
			return
		}
		if w.seen == nil {
			w.seen = map[string]bool{}
		}
		w.seen[key] = true
	}
	w.analysis.Commands = append(w.analysis.Commands, c)
}

// identity is equal for commands that no rule can tell apart.
func (c *Command) identity() string {
	var key strings.Builder
	for ; c != nil; c = c.parent {
		key.WriteString(c.written)
		key.WriteString(string([]byte{0, byte(c.Effect), byte(len(c.Dangers)), bit(c.astray), bit(c.function), bit(c.vouched)}))
		for _, words := range [...][]argv.Word{c.env, c.words} {
			for _, word := range words {
				key.WriteString(word.Text)
				key.WriteString(string([]byte{1, byte(word.Origin), bit(word.Splits), bit(word.Glob)}))
			}
		}
		for _, file := range c.Files {
			key.WriteString(file.Path)
			key.WriteString(file.Unless)
		}
	}
	return key.String()
}

func bit(set bool) byte {
	if set {
		return 1
	}
	return 0
}

// unknown lists a command that could be any.
func (w *walker) unknown(written string) {
	w.add(&Command{Unknown: true, call: call{words: []argv.Word{argv.Anything(written)}, written: written, parent: w.parent}})
	w.stdout.blur(0)
}
