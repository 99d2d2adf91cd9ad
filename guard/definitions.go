package guard

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/jail-sandbox/jail/internal/argv"
	"github.com/jail-sandbox/jail/internal/programs"
)

// definitions is code that a script puts aside to run later.
type definitions struct {
	// functions and aliases hold every definition that a name has had.
	functions, aliases map[string][]*definition
	all                []*definition
	// defined counts them, so that a loop notices a new one.
	defined int
	calls   int

	traps []trap
	// relied holds the variables whose values were used while a trap was set.
	relied map[string]bool
}

// A definition is a function's body within src, or else an alias's text.
type definition struct {
	body *syntax.Stmt
	src  string
	used bool
	// active counts its calls that have not returned.
	active int
}

type trap struct {
	code argv.Word
	// interrupts means that the script goes on after it.
	interrupts bool
}

// parsedNames have a grammar of their own, which a definition would upset.
const parsedNames argv.Set = "declare export local readonly typeset nameref let"

func (w *walker) addDefinition(table *map[string][]*definition, name string, d *definition) {
	w.spend(len((*table)[name]))
	if parsedNames.Has(name) || d.body == nil && syntax.IsKeyword(name) {
		w.unknown(name)
	}
	if slices.ContainsFunc((*table)[name], func(old *definition) bool {
		return (d.body == nil || old.body.Pos() == d.body.Pos()) && old.src == d.src
	}) {
		return
	}
	if *table == nil {
		*table = map[string][]*definition{}
	}
	(*table)[name], w.all = append((*table)[name], d), append(w.all, d)
	w.defined++
}

func (w *walker) define(f *syntax.FuncDecl) {
	if f.Name == nil {
		w.unknown(w.written(f))
		return
	}
	w.addDefinition(&w.functions, f.Name.Value, &definition{body: f.Body, src: w.src})
	w.set(functionKey+f.Name.Value, value{})
}

// deepestCall bounds a chain of functions that call each other.
const deepestCall = 24

// runFunction walks a call, and reports whether it is certain to be one.
func (w *walker) runFunction(c call) bool {
	name := c.words[0].Text
	bodies := w.functions[name]
	if bodies == nil {
		return false
	}
	certain := w.isOn(functionKey + name)
	if certain {
		command := &Command{call: c, Effect: ReadsOnly, function: true}
		if pipesToItself(bodies[0].body, name) {
			command.Dangers = []Danger{{Name: "fork-bomb", Why: "starts processes without end"}}
		}
		w.add(command)
	}
	for _, d := range bodies {
		if certain && len(bodies) == 1 {
			w.call(d, listOf(c.words[1:]))
		} else {
			w.maybe(func() { w.call(d, listOf(c.words[1:])) })
		}
	}
	return certain
}

func pipesToItself(body *syntax.Stmt, name string) bool {
	if block, ok := body.Cmd.(*syntax.Block); ok && len(block.Stmts) == 1 {
		body = block.Stmts[0]
	}
	isCall := func(stmt *syntax.Stmt) bool {
		call, ok := stmt.Cmd.(*syntax.CallExpr)
		return ok && len(call.Args) == 1 && call.Args[0].Lit() == name
	}
	pipe, ok := body.Cmd.(*syntax.BinaryCmd)
	return ok && isPipe(pipe.Op) && isCall(pipe.X) && isCall(pipe.Y)
}

func (w *walker) call(d *definition, params value) {
	w.gaveUp = w.gaveUp || w.calls >= deepestCall
	if d.active > 0 {
		// One more round with nothing known stands for all deeper ones.
		w.forget()
		defer w.forget()
		params = vague(argv.Data)
	}
	if d.active > 1 || !w.spend(stepCost) || d.used && !w.mayRepeat() || w.calls >= deepestCall {
		w.stdout.blur(0)
		return
	}
	src, depth, parent, locals, returns, outerParams := w.src, w.depth, w.parent, w.locals, w.jumps[outOfFunction], w.get(paramsKey)
	var hidden []change
	w.src, w.depth, w.parent, w.locals, w.jumps[outOfFunction] = d.src, 0, nil, &hidden, never
	d.used, d.active, w.calls, w.repeats = true, d.active+1, w.calls+1, w.repeats+1
	w.set(paramsKey, params)
	mark := len(w.journal)

	w.stmt(d.body)

	w.land(outOfFunction, mark)
	for _, c := range hidden {
		// The local command itself may have been skipped.
		restored := merge(c.name, c.old, w.get(c.name))
		restored.traits = c.old.traits | restored.traits&integer
		w.set(c.name, restored)
	}
	w.set(paramsKey, outerParams)
	d.active, w.calls, w.repeats = d.active-1, w.calls-1, w.repeats-1
	w.src, w.depth, w.parent, w.locals, w.jumps[outOfFunction] = src, depth, parent, locals, returns
}

func (w *walker) defineAlias(word argv.Word) {
	name, text, defines := strings.Cut(word.Text, "=")
	// These could change how the text after the alias is read.
	if isUncertain(word) || strings.Contains(text, "<<") || strings.Contains(text, "#") || strings.HasSuffix(text, `\`) {
		w.unknown("alias " + word.String())
	}
	if defines && word.Known() {
		w.addDefinition(&w.aliases, name, &definition{src: text})
	}
}

// runAlias walks what a command would be if the shell expands aliases.
func (w *walker) runAlias(expr *syntax.CallExpr) {
	if w.aliases == nil {
		return
	}
	for _, d := range w.aliases[expr.Args[0].Lit()] {
		if d.active > 0 || d.used && !w.mayRepeat() {
			continue
		}
		if strings.TrimRight(d.src, " \t") != d.src && len(expr.Args) > 1 && w.aliases[expr.Args[1].Lit()] != nil {
			w.unknown(w.written(expr)) // A final blank makes the next word an alias too.
		}
		d.used, d.active = true, 1
		w.maybe(func() { w.runCode(argv.Literal(d.src+w.between(expr.Args[0].End(), expr.End())), false, nil) })
		d.active = 0
	}
}

func (w *walker) rely(name string) {
	if w.relied == nil {
		w.relied = map[string]bool{}
	}
	w.relied[name] = true
}

// runTraps walks the traps from first on, which may run with any values.
func (w *walker) runTraps(first int) {
	for len(w.traps) > first && w.spend(stepCost) {
		t, relied := w.traps[len(w.traps)-1], w.relied
		w.traps, w.relied = w.traps[:len(w.traps)-1], nil
		w.stdout.blur(0)
		w.subshell(func() {
			w.forget()
			mark := len(w.journal)
			w.repeats++
			w.runCode(t.code, false, nil)
			w.repeats--
			if t.interrupts && slices.ContainsFunc(w.journal[mark:], func(c change) bool {
				return c.name != paramsKey && relied[c.name] || c.name == envKey && len(w.get(envKey).items) > len(c.old.items)
			}) {
				w.unknown(t.code.String())
			}
		})
		w.relied = relied
	}
}

// runUnused walks the definitions that nothing was seen to use, since something
// unseen may.
func (w *walker) runUnused() {
	for _, d := range w.functions["command_not_found_handle"] {
		d.used = false
	}
	for i := 0; i < len(w.all) && w.err == nil; i++ {
		if d := w.all[i]; !d.used {
			w.subshell(func() {
				w.forget()
				if d.body != nil {
					w.call(d, vague(argv.Data))
					return
				}
				d.used, d.active = true, 1
				w.runScript(programs.Inner{Script: argv.Literal(d.src)}, nil)
				d.active = 0
			})
		}
	}
}
