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
	w.assign(a.Name.Value, w.assigned(a), toProgram)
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

// A declaration is the options of declare, export, local, readonly or typeset.
type declaration struct {
	builtin, on, off string
}

func (d declaration) has(letters string) bool { return strings.ContainsAny(d.on, letters) }

func withLetters(letters, option string) string {
	for _, letter := range "aAcfFgilnprux" {
		if strings.ContainsRune(option, letter) && !strings.ContainsRune(letters, letter) {
			letters += string(letter)
		}
	}
	return letters
}

// declaration walks a builtin whose arguments the parser took for assignments.
func (w *walker) declaration(clause *syntax.DeclClause) {
	for _, a := range clause.Assigns {
		w.maybe(func() { w.assignment(a, false) })
	}
	words := []argv.Word{argv.Literal(clause.Variant.Value)}
	// Every argument is expanded before any variable is set.
	values := map[int]value{}
	d := declaration{builtin: clause.Variant.Value}
	for _, a := range clause.Args {
		switch {
		case a.Name == nil:
			words = append(words, w.fields([]*syntax.Word{a.Value})...)
			if last := words[len(words)-1]; isOption(last) {
				d.on = withLetters(d.on, last.Text)
			}
		case a.Naked:
			w.arithmetic(a.Index)
			words = append(words, argv.Literal(a.Name.Value))
		default:
			if d.has("A") {
				w.addTraits(a.Name.Value, associative)
			}
			v := w.assigned(a)
			values[len(words)] = v
			word := argv.Join(v.items)
			word.Text, word.Written, word.Splits = a.Name.Value+"="+word.Text, w.written(a), false
			words = append(words, word)
		}
	}
	c := w.newCommand(call{words: words, written: w.written(clause), parent: w.parent}, programs.Facts{ReadOnly: true})
	w.declare(c, values)
	w.add(c)
}

// declare takes the values that are already expanded by their place in the words.
func (w *walker) declare(c *Command, values map[int]value) {
	d := declaration{builtin: c.words[0].Text}
	switch d.builtin {
	case "export":
		d.on = "x"
	case "readonly":
		d.on = "r"
	}
	for i, word := range c.words {
		name, text, assigns := strings.Cut(word.Text, "=")
		switch {
		case i == 0:
		case word.Known() && strings.HasPrefix(name, "-"):
			d.on = withLetters(d.on, name)
		case word.Known() && strings.HasPrefix(name, "+"):
			d.off = withLetters(d.off, name)
		case d.has("n") && d.builtin != "export" || d.builtin == "nameref":
			// Through a reference, any later assignment could reach any variable.
			w.unknown(c.written)
		case d.has("fF"):
			w.exportFunction(d, name)
		case strings.Contains(name, argv.Hole) || word.Splits:
			if d.builtin != "export" {
				w.checkName(word, c.written)
			}
			w.assignAny(word)
			c.Effect = DoesAnything
		default:
			v, expanded := values[i]
			if !expanded {
				v = scalar(word.With(text))
			}
			if name = w.declareOne(d, word.With(name), v, assigns); d.has("x") && programs.Alters(name, text, true) {
				c.Effect, w.analysis.steers = DoesAnything, true
			}
		}
	}
}

func (w *walker) declareOne(d declaration, target argv.Word, v value, assigns bool) string {
	name := w.checkName(target.With(strings.TrimSuffix(target.Text, "+")), target.String())
	if !syntax.ValidName(name) {
		return ""
	}
	if local := d.builtin != "export" && d.builtin != "readonly" && !d.has("g"); local && w.locals != nil {
		*w.locals = append(*w.locals, change{name: name, old: w.get(name)})
		if !assigns {
			w.assign(name, vague(w.get(name).origin()|argv.Inherited), false)
		}
	} else if d.builtin == "local" || d.has("gp") {
		// The assignment fails, or reaches a variable that a local one hides.
		v = merge(name, w.get(name), v)
	}
	for _, option := range [...]struct {
		letters string
		traits
	}{{"i", integer}, {"luc", willful}, {"A", associative}} {
		if d.has(option.letters) {
			w.addTraits(name, option.traits)
		}
	}
	if assigns {
		if text := v.first(); d.builtin != "export" && (d.has("aA") || w.arrays[name]) && len(v.items) == 1 && strings.HasPrefix(text.Text, "(") {
			// declare -a 'a=($(b))' expands the quoted list.
			w.evaluate(text, target.String(), 0)
			v = vague(argv.Data)
		}
		if name != target.Text {
			v = vague(v.origin() | w.get(name).origin())
		}
		w.assign(name, v, false)
	}
	if d.has("r") {
		w.addTraits(name, willful)
	}
	if unexports := strings.Contains(d.off, "x") || d.has("n"); d.has("x") || unexports {
		v = w.get(name)
		v.exported = !unexports && !w.arrays[name]
		w.set(name, v)
	}
	return name
}

func (w *walker) addTraits(name string, added traits) {
	v := w.get(name)
	v.traits |= added
	w.set(name, v)
}

func (w *walker) exportFunction(d declaration, name string) {
	if d.has("x") {
		v := w.get(functionKey + name)
		v.exported = !d.has("n")
		w.set(functionKey+name, v)
	}
}
