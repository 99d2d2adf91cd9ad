package guard

import (
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/jail-sandbox/jail/internal/argv"
)

// substitute walks a command substitution, and returns its value.
func (w *walker) substitute(stmts []*syntax.Stmt) argv.Word {
	out := w.aside(stmts)
	if out.Text = strings.TrimRight(out.Text, "\n"); !out.Known() && out.Text[0] != argv.Hole[0] {
		// What came before the unknown part may not have been printed.
		out.Text = argv.Hole + out.Text
	}
	return out
}

// aside walks the commands of a substitution, and returns their output.
func (w *walker) aside(stmts []*syntax.Stmt) argv.Word {
	if !w.enter() {
		return argv.Word{}
	}
	defer w.leave()
	checked := w.checked
	w.checked, w.substitutions = false, w.substitutions+1
	out := w.capture(func() { w.subshell(func() { w.stmts(stmts) }) })
	w.checked, w.substitutions = checked, w.substitutions-1
	return out
}

func (w *walker) processSubstitution(p *syntax.ProcSubst) argv.Word {
	path := pipePrefix + strconv.Itoa(int(p.Pos().Offset()))
	if p.Op == syntax.CmdIn {
		w.store(argv.Literal(path), w.aside(p.Stmts), false)
	} else {
		stdin := w.stdin
		w.stdin = consumed(stdin)
		w.stdout.blur(w.aside(p.Stmts).Origin)
		w.stdin = stdin
	}
	return argv.Literal(path)
}

// pipePrefix starts the path of a process substitution. The zero keeps it apart
// from the descriptors that a script names.
const pipePrefix = "/dev/fd/0"

// endsEarlier reports whether bash, which looks for the closing backquote
// before it looks at quotes, would find another than the parser did.
func (w *walker) endsEarlier(p *syntax.CmdSubst) bool {
	inside := w.between(p.Left, p.Right)
	nested := strings.HasPrefix(inside, `\`) || strings.HasSuffix(w.src[:min(int(p.Left.Offset()), len(w.src))], `\`)
	inside = strings.TrimPrefix(strings.TrimLeft(inside, `\`), "`")
	for i := 0; i < len(inside); i++ {
		if inside[i] == '`' {
			return true
		} else if inside[i] == '\\' && !nested {
			i++
		}
	}
	return false
}
