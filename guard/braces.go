package guard

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/jail-sandbox/jail/internal/argv"
)

func mayHaveBraces(word *syntax.Word) bool {
	return slices.ContainsFunc(word.Parts, func(part syntax.WordPart) bool {
		lit, ok := part.(*syntax.Lit)
		return ok && strings.Contains(lit.Value, "{")
	})
}

func (e *expansion) braces(word syntax.Word) {
	original := word.Parts
	if !syntax.SplitBraces(&word) {
		e.word(original)
		return
	}
	first, count := len(e.done), 0
	for each, err := range expand.BracesSeq(nil, &word) {
		if count++; err != nil || count > mostBraceWords || count > 1 && e.work > e.patience {
			rest := argv.Anything("…")
			if only, ok := word.Parts[0].(*syntax.BraceExp); ok && only.Sequence && len(word.Parts) == 1 {
				rest.Origin = listOf(e.done[first:]).origin()
			}
			// The words that were not reached may hold substitutions.
			e.text(&syntax.Word{Parts: original})
			e.done = append(e.done, rest)
			return
		}
		e.spend(stepCost)
		e.word(joinLiterals(each.Parts))
	}
}

// joinLiterals undoes the cuts that brace expansion leaves, after which $a{b,c}
// names other variables than it seemed to.
func joinLiterals(parts []syntax.WordPart) (joined []syntax.WordPart) {
	for _, part := range parts {
		lit, isLit := part.(*syntax.Lit)
		if !isLit || len(joined) == 0 {
			joined = append(joined, part)
			continue
		}
		switch last := joined[len(joined)-1].(type) {
		case *syntax.Lit:
			joined[len(joined)-1] = &syntax.Lit{Value: last.Value + lit.Value}
			if strings.HasSuffix(last.Value, "$") {
				joined[len(joined)-1] = holePart()
			}
		case *syntax.ParamExp:
			if last.Short && lit.Value != "" && isNameByte(lit.Value[0]) {
				joined[len(joined)-1] = holePart()
			} else {
				joined = append(joined, part)
			}
		default:
			joined = append(joined, part)
		}
	}
	return joined
}

func holePart() syntax.WordPart { return &syntax.ParamExp{Param: &syntax.Lit{Value: holeVariable}} }
