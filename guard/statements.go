package guard

import (
	"slices"

	"mvdan.cc/sh/v3/syntax"

	"github.com/jail-sandbox/jail/internal/argv"
)

// lines walks a whole script.
func (w *walker) lines(stmts []*syntax.Stmt) {
	outermost, outer := !w.at.IsValid(), w.jumps[outOfLine]
	w.jumps[outOfLine] = never
	for i, stmt := range stmts {
		if outermost {
			w.at = stmt.Pos()
		}
		w.stmt(stmt)
		if i+1 == len(stmts) || stmts[i+1].Pos().Line() > stmt.End().Line() {
			w.land(outOfLine, 0)
			w.jumps[outOfLine] = never
		}
	}
	w.jumps[outOfLine] = outer
	if outermost {
		w.at = syntax.Pos{}
	}
}

func (w *walker) stmts(stmts []*syntax.Stmt) {
	for _, stmt := range stmts {
		w.stmt(stmt)
	}
}

func (w *walker) stmt(stmt *syntax.Stmt) {
	switch {
	case !w.spend(stepCost):
	case stmt.Background || stmt.Coprocess || stmt.Disown:
		w.stdout.blur(0)
		w.subshell(func() { w.redirected(stmt) })
	default:
		w.redirected(stmt)
	}
	w.checked = false
}

func (w *walker) command(command syntax.Command) {
	switch c := command.(type) {
	case nil:
	case *syntax.CallExpr:
		w.simple(c)
	case *syntax.DeclClause:
		w.declaration(c)
	case *syntax.BinaryCmd:
		if isPipe(c.Op) {
			w.pipe(c)
		} else {
			w.andOr(c)
		}
	case *syntax.FuncDecl:
		w.define(c)
	default:
		if w.checked = false; w.enter() {
			w.compound(c)
			w.leave()
		}
	}
}

func (w *walker) compound(command syntax.Command) {
	switch c := command.(type) {
	case *syntax.Block:
		w.stmts(c.Stmts)
	case *syntax.Subshell:
		w.subshell(func() { w.stmts(c.Stmts) })
	case *syntax.IfClause:
		w.ifClause(c)
	case *syntax.WhileClause:
		w.loop(func() { w.stmts(c.Cond); w.stmts(c.Do) })
	case *syntax.ForClause:
		w.forClause(c)
	case *syntax.CaseClause:
		w.text(c.Word)
		for _, item := range c.Items {
			w.maybe(func() {
				for _, pattern := range item.Patterns {
					w.text(pattern)
				}
			})
			w.maybe(func() { w.stmts(item.Stmts) })
		}
	case *syntax.TestClause:
		w.partly(func() { w.test(c.X) })
	case *syntax.ArithmCmd:
		w.arithmetic(c.X)
	case *syntax.LetClause:
		for _, expr := range c.Exprs {
			w.arithmetic(expr)
		}
	case *syntax.TimeClause:
		if c.Stmt != nil {
			w.timed(c.Stmt)
		}
	case *syntax.CoprocClause:
		w.coprocess(c)
	default:
		w.unknown(w.written(command))
	}
}

// timed allows for sh, in which time is a program with options of its own.
func (w *walker) timed(stmt *syntax.Stmt) {
	first := stmt
	for pipe, ok := first.Cmd.(*syntax.BinaryCmd); ok; pipe, ok = first.Cmd.(*syntax.BinaryCmd) {
		first = pipe.X
	}
	if call, ok := first.Cmd.(*syntax.CallExpr); ok && len(call.Args) > 0 && isOption(argv.Literal(call.Args[0].Lit())) {
		name := &syntax.Lit{Value: "time", ValuePos: call.Pos(), ValueEnd: call.Pos()}
		call.Args = slices.Insert(call.Args, 0, &syntax.Word{Parts: []syntax.WordPart{name}})
	}
	w.stmt(stmt)
}

func (w *walker) coprocess(c *syntax.CoprocClause) {
	if c.Name != nil {
		w.assignNamed(w.text(c.Name), vague(0))
	}
	stdin := w.stdin
	w.stdin = argv.Unknown(argv.Data)
	w.subshell(func() { w.capture(func() { w.stmt(c.Stmt) }) })
	w.stdin = stdin
}

func isPipe(op syntax.BinCmdOperator) bool { return op == syntax.Pipe || op == syntax.PipeAll }

// chain returns the links of a list or a pipeline, first to last.
func chain(last *syntax.BinaryCmd) []*syntax.BinaryCmd {
	links := []*syntax.BinaryCmd{last}
	for {
		left := links[len(links)-1].X
		link, ok := left.Cmd.(*syntax.BinaryCmd)
		if !ok || isPipe(link.Op) != isPipe(last.Op) || len(left.Redirs) > 0 {
			slices.Reverse(links)
			return links
		}
		links = append(links, link)
	}
}

// andOr knows that in a && b && c, c runs only after b.
func (w *walker) andOr(last *syntax.BinaryCmd) {
	links := chain(last)
	w.checked = true
	w.stmt(links[0].X)
	for len(links) > 0 {
		w.partly(func() {
			for op := links[0].Op; len(links) > 0 && links[0].Op == op; links = links[1:] {
				w.checked = len(links) > 1
				w.stmt(links[0].Y)
			}
		})
	}
}

func (w *walker) pipe(last *syntax.BinaryCmd) {
	links, stdin, readsScript := chain(last), w.stdin, w.readsScript
	w.pipeline, w.checked = w.written(last), false
	from := links[0].X
	for _, link := range links {
		w.stdin, w.readsScript = w.capture(func() { w.subshell(func() { w.stmt(from) }) }), false
		from = link.Y
	}
	// zsh, and bash with lastpipe, run the last command in the shell itself.
	mark := len(w.journal)
	w.stmt(last.Y)
	w.doubt(mark, never)
	w.stdin, w.readsScript, w.pipeline = consumed(stdin), readsScript, ""
}

func (w *walker) ifClause(clause *syntax.IfClause) {
	w.condition(clause.Cond)
	w.maybe(func() { w.stmts(clause.Then) })
	for clause = clause.Else; clause != nil; clause = clause.Else {
		w.partly(func() {
			w.condition(clause.Cond)
			w.stmts(clause.Then)
		})
	}
}

func (w *walker) condition(stmts []*syntax.Stmt) {
	for _, stmt := range stmts {
		w.checked = true
		w.stmt(stmt)
	}
}

// loop walks a body until another round could teach nothing new.
func (w *walker) loop(body func()) {
	w.repeats++
	w.loops++
	for round := 0; ; round++ {
		forgotten, defined := w.forgotten, w.defined
		changed := w.partly(body) || defined != w.defined || round == 0 && forgotten != w.forgotten
		if !changed || !w.mayRepeat() {
			break
		}
	}
	w.endLoop()
}

func (w *walker) endLoop() {
	w.repeats--
	if w.loops--; w.loops == 0 {
		w.jumps[outOfLoop] = never
	}
}

// mostUnrolled is the longest list for which a loop is walked item by item.
const mostUnrolled = 32

func (w *walker) forClause(c *syntax.ForClause) {
	if loop, ok := c.Loop.(*syntax.CStyleLoop); ok {
		w.arithmetic(loop.Init)
		w.loop(func() { w.arithmetic(loop.Cond); w.stmts(c.Do); w.arithmetic(loop.Post) })
		return
	}
	loop := c.Loop.(*syntax.WordIter)
	name, list := loop.Name.Value, w.get(paramsKey)
	if loop.InPos.IsValid() {
		list = listOf(w.fields(loop.Items))
	}
	known := !list.vague && !slices.ContainsFunc(list.items, isUncertain)
	if known && len(list.items) > 0 && len(list.items) <= mostUnrolled && !c.Select && w.mayRepeat() {
		w.unrolled(name, list.items, c.Do)
		return
	}
	item := argv.Unknown(list.origin())
	if len(list.items) == 1 && !c.Select && list.items[0].Text != "" && list.items[0].Origin == argv.Data && !slices.ContainsFunc(loop.Items, hasExpansion) {
		item.Text = list.items[0].Text // what is known of a glob
	}
	w.loop(func() {
		w.assign(name, scalar(item), false)
		w.stmts(c.Do)
	})
}

func hasExpansion(word *syntax.Word) bool { return word.Lit() == "" }

func (w *walker) unrolled(name string, items []argv.Word, body []*syntax.Stmt) {
	w.repeats++
	w.loops++
	start := len(w.journal)
	for i, item := range items {
		if i > 0 && !w.mayRepeat() {
			break
		}
		w.assign(name, scalar(item), false)
		mark := len(w.journal)
		w.stmts(body)
		w.land(outOfLoop, mark)
	}
	w.land(outOfLoop, start)
	w.endLoop()
}
