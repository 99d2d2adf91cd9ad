package guard

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/jail-sandbox/jail/internal/argv"
	"github.com/jail-sandbox/jail/internal/programs"
)

// longestValue bounds what is kept of a variable, against a=$a$a.
const longestValue = 64 << 10

// assign sets a variable. toProgram means that it is set for one command.
func (w *walker) assign(name string, v value, toProgram bool) {
	if name == "" {
		return
	}
	old, first := w.get(name), v.first()
	if old.traits&integer != 0 || shellNumbers.Has(name) {
		for _, item := range v.items {
			w.evaluate(item, name+"="+item.String(), 0)
		}
		v = vague(0)
	}
	if len(first.Text) > longestValue {
		v = vague(argv.Data | first.Origin)
	}
	if old.traits&willful != 0 {
		w.mayJump(outOfLine)
		v = vague(argv.Data | v.origin() | old.origin())
	}
	v.exported, v.traits = old.exported || toProgram, old.traits
	w.set(name, v)
	w.analysis.steers = w.analysis.steers || programs.Alters(name, first.Text, true)
	if programs.Alters(name, first.Text, toProgram || w.exportsAll) {
		w.alter(first.With(name + "=" + first.Text))
	}
	w.runValue(name, first)
}

// alter notes an assignment that could change what programs do.
func (w *walker) alter(assignment argv.Word) {
	w.set(envKey, merge(envKey, w.get(envKey), scalar(assignment)))
}

// runValue walks a value that a shell or another program will run.
func (w *walker) runValue(name string, text argv.Word) {
	switch {
	case name[0] >= 'a':
	case name == "BASH_ARGV0":
		w.set("0", vague(argv.Data))
	case name == "BASH_CMDS" || name == "BASH_ALIASES" || strings.HasPrefix(name, "BASH_FUNC_"):
		w.unknown(name + "=" + text.String())
	case argv.Set("PS0 PS1 PS2 PS4 BASH_ENV ENV").Has(name):
		w.prompt(text, name+"="+text.String())
		if content, ok := w.contentOf(text); ok && !strings.HasPrefix(name, "PS") {
			w.runScript(programs.Inner{Script: content}, nil)
		}
	case programs.HoldsCommand(name) && programs.Alters(name, text.Text, true) && text.Origin&(argv.Inherited|argv.Filled) == 0 && !w.inValue:
		w.inValue = true
		w.capture(func() { w.runScript(programs.Inner{Script: text}, nil) })
		w.inValue = false
	}
}

// assignNamed sets the variable that a word names, as read does.
func (w *walker) assignNamed(name argv.Word, v value) {
	bare := w.checkName(name, name.String())
	switch {
	case bare == "" && !name.Known() || name.Glob && !strings.Contains(name.Text, "["):
		w.assignAny(name)
	case bare != name.Text:
		w.assign(bare, vague(v.origin()|w.get(bare).origin()), false)
	case syntax.ValidName(bare):
		w.assign(bare, v, false)
	}
}

// assignAny stands for setting a variable whose name is unknown.
func (w *walker) assignAny(word argv.Word) {
	w.forget()
	w.alter(word)
	w.analysis.steers = true
}

// assignment walks NAME=value in any of its forms.
func (w *walker) assignment(a *syntax.Assign, toProgram bool) {
	if v := w.assigned(a); !w.posix || !a.Append && a.Index == nil {
		w.assign(a.Name.Value, v, toProgram)
	}
}

func (w *walker) assigned(a *syntax.Assign) value {
	var v value
	if a.Array != nil {
		v = w.array(a)
	} else {
		v = scalar(w.text(a.Value))
	}
	old := w.get(a.Name.Value)
	switch {
	case a.Index != nil:
		w.index(old, a.Index)
	case a.Array != nil && !a.Append:
		return v
	case a.Array != nil && !old.vague && !v.vague && len(old.items) < mostBraceWords:
		return value{items: slices.Concat(old.items, v.items)}
	case a.Array != nil || len(old.items) > 1 || old.first().Splits || w.arrays[a.Name.Value]:
	case a.Append && len(old.first().Text) > longestEdited:
		return vague(argv.Data | old.first().Origin | v.first().Origin)
	case a.Append:
		before, after := old.first(), v.first()
		w.spend(len(before.Text))
		return scalar(argv.Word{Text: before.Text + after.Text, Origin: before.Origin | after.Origin})
	default:
		return v
	}
	w.markArray(a.Name.Value)
	return vague(old.origin() | v.origin())
}

// markArray remembers that NAME=value may leave other elements in place.
func (w *walker) markArray(name string) {
	if w.arrays == nil {
		w.arrays = map[string]bool{}
	}
	w.arrays[name] = true
}

func (w *walker) array(a *syntax.Assign) value {
	var items []argv.Word
	old := w.get(a.Name.Value)
	sparse := old.traits&associative != 0
	for _, element := range a.Array.Elems {
		if element.Index != nil {
			w.index(old, element.Index)
			sparse = true
		}
		if element.Value != nil {
			items = append(items, w.fields([]*syntax.Word{element.Value})...)
		}
	}
	if rest := w.src[min(int(a.Array.End().Offset()), len(w.src)):]; strings.HasPrefix(rest, "#") {
		// The parser sees a comment in a=(b)#c, and bash does not.
		line, _, _ := strings.Cut(rest, "\n")
		w.maybe(func() { w.runCode(argv.Word{Text: "_=" + line + argv.Hole, Origin: argv.Data}, false, nil) })
	}
	w.markArray(a.Name.Value)
	if sparse {
		return vague(listOf(items).origin())
	}
	return listOf(items)
}
