package guard

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/jail-sandbox/jail/internal/argv"
)

// arithmetic walks an expression. Bash evaluates the value of each variable in
// it as an expression too, and runs the substitutions in any subscript there.
func (w *walker) arithmetic(expr syntax.ArithmExpr) {
	if expr != nil {
		w.mayJump(outOfLine)
	}
	// Long chains lean left, so that side is a loop.
	for expr != nil && w.spend(1) {
		switch e := expr.(type) {
		case *syntax.Word:
			w.evaluate(w.text(e), w.written(e), 0)
			return
		case *syntax.ParenArithm:
			if w.enter() {
				w.arithmetic(e.X)
				w.leave()
			}
			return
		case *syntax.UnaryArithm:
			if expr = e.X; e.Op == syntax.Inc || e.Op == syntax.Dec {
				w.arithmetic(e.X)
				w.assignNumber(e.X)
				return
			}
		case *syntax.BinaryArithm:
			if expr = w.binary(e); expr == nil {
				return
			}
		default:
			w.unknown(w.written(expr))
			return
		}
	}
}

// binary returns the operand that is still to be walked.
func (w *walker) binary(e *syntax.BinaryArithm) syntax.ArithmExpr {
	op := e.Op.String()
	if !strings.HasSuffix(op, "=") || argv.Set("== != <= >=").Has(op) {
		w.arithmetic(e.X)
		return e.Y
	}
	w.arithmetic(e.Y)
	if word, ok := e.X.(*syntax.Word); !ok || op != "=" || word.Lit() == "" {
		w.arithmetic(e.X)
	}
	w.assignNumber(e.X)
	return nil
}

func (w *walker) assignNumber(target syntax.ArithmExpr) {
	word, ok := target.(*syntax.Word)
	if !ok {
		return
	}
	if element, ok := word.Parts[0].(*syntax.ParamExp); ok && !element.Dollar.IsValid() && element.Param != nil {
		w.assign(element.Param.Value, vague(w.get(element.Param.Value).origin()), false)
	} else if name := word.Lit(); name != "" {
		w.assign(name, vague(0), false)
	} else {
		w.unknown(w.written(word))
	}
}

// longestReference bounds a chain of variables that name each other.
const longestReference = 4

// evaluate walks text that bash evaluates as arithmetic.
func (w *walker) evaluate(text argv.Word, written string, depth int) {
	if !w.spend(len(text.Text)) {
		return
	}
	if text.Origin&argv.Data != 0 && !text.Known() || depth > longestReference {
		w.unknown("((" + written + "))")
		return
	}
	w.runText(text.Text)
	assigns := strings.Contains(text.Text, "=") || strings.Contains(text.Text, "++") || strings.Contains(text.Text, "--")
	for name := range strings.FieldsFuncSeq(text.Text, func(r rune) bool { return r > 127 || r != 0 && !isNameByte(byte(r)) }) {
		if !syntax.ValidName(name) {
			if bare := strings.Trim(name, argv.Hole); bare != name && syntax.ValidName(bare) {
				w.unknown("((" + written + "))")
			}
			continue
		}
		v := w.variable(name)
		for _, item := range v.items {
			w.evaluate(item, written, depth+1)
		}
		if assigns {
			w.assign(name, vague(v.origin()), false)
		}
	}
}

func isNameByte(c byte) bool {
	return c == '_' || '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
}

// checkName walks the subscript in text that bash takes for a variable's name,
// and returns the name without it. That is "" if it is unknown.
func (w *walker) checkName(name argv.Word, written string) string {
	bare, subscript, indexed := strings.Cut(name.Text, "[")
	if strings.Contains(bare, argv.Hole) {
		if name.Origin&argv.Data != 0 {
			w.unknown(written)
		}
		return ""
	}
	if indexed {
		w.evaluate(name.With(subscript), written, 0)
	}
	return bare
}

// test walks the inside of [[ ]].
func (w *walker) test(expr syntax.TestExpr) {
	switch e := expr.(type) {
	case *syntax.Word:
		w.text(e)
	case *syntax.ParenTest:
		if w.enter() {
			w.test(e.X)
			w.leave()
		}
	case *syntax.UnaryTest:
		if word, ok := e.X.(*syntax.Word); ok && (e.Op == syntax.TsVarSet || e.Op == syntax.TsRefVar) {
			w.checkName(w.text(word), w.written(e))
		} else {
			w.test(e.X)
		}
	case *syntax.BinaryTest:
		for _, side := range [...]syntax.TestExpr{e.X, e.Y} {
			if word, ok := side.(*syntax.Word); ok && argv.Set("-eq -ne -lt -le -gt -ge").Has(e.Op.String()) {
				w.arithmetic(word)
			} else {
				w.test(side)
			}
		}
	}
}
