package guard

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"unicode/utf8"

	"mvdan.cc/sh/v3/syntax"

	"github.com/jail-sandbox/jail/internal/argv"
)

const (
	// carriageReturn replaces that character, which the parser would take for
	// a space where bash takes it for a letter.
	carriageReturn = "\x1e"
	// plainDollar replaces a $ that must not start a quotation.
	plainDollar = "\x1c"
	// badByte replaces a byte that is not UTF-8, which the parser would refuse.
	badByte = 0x1d
	// holeVariable stands for a hole in text that is parsed as a script.
	holeVariable = "__jail_unknown"
)

var parsers = sync.Pool{New: func() any { return syntax.NewParser() }}

// parse returns the statements before the first error, since bash runs those.
func parse(src string) (stmts []*syntax.Stmt, err error) {
	parser := parsers.Get().(*syntax.Parser)
	defer parsers.Put(parser)
	for stmt, failure := range parser.StmtsSeq(strings.NewReader(src)) {
		if failure != nil {
			err = failure
		} else if err == nil {
			stmts = append(stmts, stmt)
		}
	}
	return stmts, err
}

// runSource walks shell code. If it can't be parsed, strict code is refused,
// and any other counts as an unknown command.
func (w *walker) runSource(src string, strict bool) {
	if !w.spend(len(src)) {
		return
	}
	if src = withValidBytes(src); w.posix {
		// What bash can't parse either is reported by its own reading.
		_ = w.runReading(strings.ReplaceAll(asPlainSh(src), "\r", carriageReturn))
		return
	}
	err := w.runReading(strings.ReplaceAll(src, "\r", carriageReturn))
	if err != nil && strings.Contains(src, "\r\n") {
		err = w.runReading(strings.ReplaceAll(strings.ReplaceAll(src, "\r\n", "\n"), "\r", carriageReturn))
	}
	if joined := joinOperators(src); err == nil && len(joined) < len(src) && w.spend(len(src)) {
		w.repeats++
		w.maybe(func() { err = w.runReading(strings.ReplaceAll(joined, "\r", carriageReturn)) })
		w.repeats--
	}
	switch {
	case err == nil:
	case strict:
		w.fail(w.syntaxError(err))
	default:
		w.unknown(strings.ReplaceAll(src, "${"+holeVariable+"}", "…"))
	}
}

// joinOperators takes out each line continuation that follows a $. Bash reads
// on as if it were not there, and the parser does not.
func joinOperators(src string) string {
	const continuation = "\\\n"
	pieces := strings.Split(src, "$"+continuation)
	for i := 1; i < len(pieces); i++ {
		for strings.HasPrefix(pieces[i], continuation) {
			pieces[i] = pieces[i][len(continuation):]
		}
	}
	return strings.Join(pieces, "$")
}

func (w *walker) runReading(src string) error {
	stmts, err := parse(src)
	for repairs := 0; err != nil && repairs < mostRepairs && w.work < w.patience; repairs++ {
		repaired, ok := repair(src, err)
		if !ok {
			break
		}
		w.spend(len(src))
		src = repaired
		stmts, err = parse(src)
	}
	outer := w.src
	w.src = src
	w.lines(stmts)
	w.src = outer
	return err
}

const mostRepairs = 8

// repair rewrites two things that bash accepts and the parser does not.
func repair(src string, err error) (string, bool) {
	parseErr, ok := errors.AsType[syntax.ParseError](err)
	if !ok {
		return "", false
	}
	if at := closedDocument(src, min(int(parseErr.Pos.Offset()), len(src))); at > 0 && strings.Contains(parseErr.Text, "matching `$(`") {
		return src[:at] + "\n" + src[at:], true
	}
	open := strings.LastIndex(src[:min(int(parseErr.Pos.Offset())+3, len(src))], "((")
	if open < 0 || !isTwoSubshells(src[open+2:]) {
		return "", false
	}
	return src[:open+1] + " " + src[open+1:], true
}

// closedDocument finds the ) of a substitution that starts at an offset, if it
// stands on the last line of a here-document. Bash warns, and accepts it.
func closedDocument(src string, from int) int {
	_, rest, _ := strings.Cut(src[from:], "<<")
	delimiter := strings.TrimLeft(rest, " -'\"\\")
	line := "\n" + delimiter[:len(delimiter)-len(strings.TrimLeftFunc(delimiter, func(r rune) bool { return r < 128 && isNameByte(byte(r)) }))]
	if at := strings.Index(rest, line+")"); at >= 0 && len(line) > 1 {
		return len(src) - len(rest) + at + len(line)
	}
	return 0
}

// isTwoSubshells reports whether the text after "((" closes its parentheses
// one by one, so that it is no arithmetic.
func isTwoSubshells(text string) bool {
	var quote byte
	for i, depth := 0, 0; i+1 < len(text); i++ {
		switch c := text[i]; {
		case c == quote:
			quote = 0
		case c == '\\' && quote != '\'':
			i++
		case quote != 0:
		case c == '\'' || c == '"' || c == '`':
			quote = c
		case c == '(':
			depth++
		case c == ')':
			if depth--; depth < 0 {
				return text[i+1] != ')'
			}
		}
	}
	return false
}

func withValidBytes(src string) string {
	if utf8.ValidString(src) {
		return src
	}
	valid := []byte(src)
	for i := 0; i < len(valid); {
		r, size := utf8.DecodeRune(valid[i:])
		if r == utf8.RuneError && size == 1 {
			valid[i] = badByte
		}
		i += size
	}
	return string(valid)
}

// restored takes the stand-ins out of literal text.
func restored(text string) string {
	return strings.ReplaceAll(strings.ReplaceAll(text, carriageReturn, "\r"), plainDollar, "$")
}

func (w *walker) syntaxError(err error) *Error {
	var pos syntax.Pos
	message := err.Error()
	if parseErr, ok := errors.AsType[syntax.ParseError](err); ok {
		pos, message = parseErr.Pos, parseErr.Text
	} else if langErr, ok := errors.AsType[syntax.LangError](err); ok {
		pos, message = langErr.Pos, "bash has no "+langErr.Feature
	}
	if strings.HasPrefix(message, "nesting is deeper") {
		message = tooDeep
	}
	if w.src == "" || !w.at.IsValid() {
		return errorAt(pos, message)
	}
	return errorAt(w.at, fmt.Sprintf("in the script that this command runs, at %s: %s", pos, message))
}

const tooDeep = "it is nested more than 64 levels deep; flatten it, or move a part to a script file"

func errorAt(pos syntax.Pos, message string) *Error {
	return &Error{Line: int(pos.Line()), Column: int(pos.Col()), Message: message}
}

// written returns a node's source.
func (w *walker) written(node syntax.Node) string { return w.between(node.Pos(), node.End()) }

func (w *walker) between(from, to syntax.Pos) string {
	start, end := int(from.Offset()), min(int(to.Offset()), len(w.src))
	if start >= end {
		return ""
	}
	return w.src[start:end]
}

// runText walks the substitutions in text that bash expands once more, as it
// does a prompt or an array's subscript.
func (w *walker) runText(text string) {
	if !strings.Contains(text, "$(") && !strings.Contains(text, "`") && !strings.Contains(text, "${") && !strings.Contains(text, "$[") {
		return
	}
	if !w.spend(len(text)) || !w.enter() {
		return
	}
	defer w.leave()
	text = strings.ReplaceAll(withValidBytes(text), argv.Hole, "${"+holeVariable+"}")
	parser := parsers.Get().(*syntax.Parser)
	word, err := parser.Document(strings.NewReader(text))
	parsers.Put(parser)
	if err != nil {
		w.unknown(text)
		return
	}
	outer := w.src
	w.src = text
	w.maybe(func() { w.document(word) })
	w.src = outer
}
