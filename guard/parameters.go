package guard

import (
	"slices"
	"strconv"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/jail-sandbox/jail/internal/argv"
)

const (
	// The shell sets these by itself, whatever a script assigns.
	shellNumbers argv.Set = "? $ ! # RANDOM SRANDOM SECONDS LINENO BASHPID PPID UID EUID OPTIND SHLVL PIPESTATUS EPOCHSECONDS EPOCHREALTIME HISTCMD GROUPS COLUMNS LINES"
	shellTexts   argv.Set = "_ - REPLY OPTARG MAPFILE FUNCNAME OLDPWD DIRSTACK COPROC SHELLOPTS"
)

// variable returns what a script gets when it reads a name.
func (w *walker) variable(name string) value {
	switch {
	case name == "*":
		return w.get(paramsKey)
	case name == "":
		return vague(argv.Data)
	case name[0] >= 'a':
	case '1' <= name[0] && name[0] <= '9':
		index, _ := strconv.Atoi(name)
		return w.get(paramsKey).item(index - 1)
	case shellNumbers.Has(name):
		return vague(0)
	case shellTexts.Has(name) || strings.HasPrefix(name, "BASH"):
		return vague(argv.Data)
	case name == "PWD":
		if _, assigned := w.values[name]; assigned || len(w.get(dirKey).items) > 1 {
			return vague(argv.Data)
		}
		return w.get(dirKey)
	}
	v := w.get(name)
	if len(w.traps) > 0 && !v.vague {
		w.rely(name)
	}
	if w.work > w.patience && (len(v.items) > mostUnrolled || len(v.first().Text) > longestEdited) {
		return vague(argv.Data | v.first().Origin)
	}
	return v
}

// item returns one element of an array.
func (v value) item(index int) value {
	switch {
	case v.vague || index < 0 || slices.ContainsFunc(v.items[:min(index+1, len(v.items))], splits):
		return vague(v.origin())
	case index >= len(v.items):
		return value{}
	}
	return scalar(v.items[index])
}

func splits(word argv.Word) bool { return word.Splits }

func (e *expansion) parameter(p *syntax.ParamExp, in setting) {
	if p.Param == nil || p.Names != 0 {
		e.list(vague(argv.Data), true, in)
		return
	}
	if !p.Short {
		if !e.enter() {
			return
		}
		defer e.leave()
	}
	name := p.Param.Value
	v, all := e.variable(name), name
	if p.Index != nil {
		v, all = e.subscript(v, p.Index)
	}
	many := all == "@" || all == "*"
	if !many && (len(v.items) > 1 || v.first().Splits) {
		v = v.item(0)
	}
	if p.Excl {
		v = e.indirect(p, v, many)
		all, many = "@", many || v.vague
	}
	if p.Length || p.Slice != nil || p.Repl != nil || p.Exp != nil {
		v = e.operate(p, v, many, in)
	}
	switch {
	case p.Length:
		e.add(argv.Unknown(0))
	case many:
		e.list(v, all == "@", in)
	case p.Exp != nil && p.Exp.Word != nil && v.vague && !e.single && strings.Contains(e.written(p.Exp.Word), "@"):
		e.list(v, true, in) // as in ${1+"$@"}
	default:
		e.expanded(v.first(), in)
	}
}

// subscript returns the chosen elements, and "@" or "*" if those are all.
func (w *walker) subscript(v value, index syntax.ArithmExpr) (value, string) {
	if word, ok := index.(*syntax.Word); ok {
		if all := word.Lit(); all == "@" || all == "*" {
			return v, all
		}
		if number, err := strconv.Atoi(word.Lit()); err == nil && word.Lit() == strconv.Itoa(number) {
			return v.item(number), ""
		}
	}
	w.index(v, index)
	return vague(v.origin()), ""
}

// index walks a subscript, which is arithmetic unless the array is associative.
func (w *walker) index(of value, index syntax.ArithmExpr) {
	if word, ok := index.(*syntax.Word); ok && of.traits&associative != 0 {
		w.runText(w.text(word).Text)
	} else {
		w.arithmetic(index)
	}
}

func (w *walker) indirect(p *syntax.ParamExp, v value, keys bool) value {
	w.mayJump(outOfLine)
	name := v.first()
	switch {
	case keys && p.Index != nil && v.traits&associative == 0:
		return vague(argv.Inherited)
	case keys && p.Index != nil:
	case syntax.ValidName(name.Text):
		return w.variable(name.Text).item(0)
	default:
		w.checkName(name, w.written(p))
	}
	return vague(argv.Data)
}

// list adds the elements of an array, as separate words if apart is set.
func (e *expansion) list(v value, apart bool, in setting) {
	if e.single || in != unquoted && !apart {
		joined := argv.Join(v.items)
		if len(v.items) > 1 && e.variable("IFS").first().Text != defaultIFS {
			joined = argv.Unknown(v.origin() | argv.Data)
		}
		e.add(joined)
		return
	}
	for i, item := range v.items {
		if i > 0 {
			e.endField()
		}
		e.expanded(item, in)
		e.field.Splits = e.field.Splits || item.Splits || v.vague
	}
}

// longestEdited bounds the values to which ${name%pattern} and its kin apply.
const longestEdited = 512

// operate applies the operator of ${name...}.
func (e *expansion) operate(p *syntax.ParamExp, v value, many bool, in setting) (result value) {
	origin := v.origin()
	if e.hidesProcess(p) && (in == unquoted || p.Exp == nil || p.Exp.Op > syntax.AssignUnsetOrNull) {
		e.runText(asSubstitutions(strings.TrimPrefix(e.written(p), "$")))
		defer func() { result = vague(argv.Data) }()
	}
	switch {
	case p.Slice != nil:
		e.arithmetic(p.Slice.Offset)
		e.arithmetic(p.Slice.Length)
	case p.Repl != nil:
		e.text(p.Repl.Orig)
		if with := e.text(p.Repl.With); with.Text != "" {
			origin |= originOf(with)
		}
	case p.Exp == nil:
	case p.Exp.Op == syntax.OtherParamOps:
		if p.Exp.Word.Lit() == "P" {
			e.prompt(argv.Join(v.items), e.written(p))
		}
		return vague(origin | argv.Data)
	case p.Exp.Op >= syntax.AlternateUnset && p.Exp.Op <= syntax.AssignUnsetOrNull:
		return e.fallback(p, v, many, in)
	default:
		e.text(p.Exp.Word)
	}
	if text := v.first().Text; !many && !p.Length && !p.Excl && p.Index == nil && v.first().Known() && len(text) <= longestEdited && e.isLiteral(p) {
		e.spend(longestEdited)
		config := &expand.Config{Env: expand.ListEnviron("v=" + text)}
		renamed := *p
		renamed.Param = &syntax.Lit{Value: "v"}
		if edited, err := expand.Literal(config, &syntax.Word{Parts: []syntax.WordPart{&renamed}}); err == nil {
			return scalar(argv.Literal(edited))
		}
	}
	return vague(origin)
}

// hidesProcess reports whether an operand holds a process substitution, which
// the parser takes for plain text there.
func (w *walker) hidesProcess(p *syntax.ParamExp) bool {
	source := w.written(p)
	return w.spend(len(source)/stepCost) && (strings.Contains(source, "<(") || strings.Contains(source, ">("))
}

// isLiteral reports whether an operator's operands are short and plain.
func (w *walker) isLiteral(p *syntax.ParamExp) bool {
	const longest = 64
	source := w.written(p)
	if p.Slice != nil {
		_, numbers, _ := strings.Cut(source, ":")
		return strings.Trim(numbers, "0123456789:- }") == ""
	}
	return len(source) > 1 && len(source) <= longest && w.work < w.patience && !strings.ContainsAny(source[1:], "$`~&(")
}

// fallback applies the operators that ask whether a variable is set.
func (e *expansion) fallback(p *syntax.ParamExp, v value, many bool, in setting) value {
	var operand argv.Word
	e.maybe(func() { operand = e.whole(p.Exp.Word, in) })
	isSet := !many && strings.Trim(v.first().Text, argv.Hole) != ""
	isNull := !many && v.first().Text == "" && strings.HasPrefix(p.Exp.Op.String(), ":")
	// Quotes in the operand keep it from being split, which a value can't express.
	plain := p.Exp.Word == nil || e.single || !strings.ContainsAny(e.written(p.Exp.Word), "'\"\\@*")
	either := vague(v.origin()&^argv.Inherited | originOf(operand) | v.first().Origin)
	switch p.Exp.Op {
	case syntax.ErrorUnset, syntax.ErrorUnsetOrNull:
		if word := v.first(); !many && word.Origin&argv.Inherited != 0 {
			word.Origin = word.Origin&^argv.Inherited | argv.Filled
			return scalar(word)
		}
		return v
	case syntax.AlternateUnset, syntax.AlternateUnsetOrNull:
		if isSet && plain {
			return scalar(operand)
		}
		return vague(originOf(operand) | argv.Inherited)
	}
	switch {
	case isSet:
		return v
	case isNull && plain:
		either = scalar(operand)
	case operand.Text != "":
		either = guessing(vague(either.origin()&^argv.Inherited|argv.Filled), operand)
	}
	if p.Exp.Op == syntax.AssignUnset || p.Exp.Op == syntax.AssignUnsetOrNull {
		if p.Excl {
			e.unknown(e.written(p))
		}
		e.maybe(func() { e.assign(p.Param.Value, either, false) })
	}
	return either
}

// prompt walks text that bash expands as a prompt, where an octal escape can
// spell a substitution.
func (w *walker) prompt(text argv.Word, written string) {
	if text.Origin&argv.Data != 0 || strings.Contains(text.Text, `\0`) || strings.Contains(text.Text, `\1`) {
		w.unknown(written)
	}
	w.runText(text.Text)
}
