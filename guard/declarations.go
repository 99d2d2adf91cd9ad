package guard

import (
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/jail-sandbox/jail/internal/argv"
	"github.com/jail-sandbox/jail/internal/programs"
)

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
	if !w.posix || !argv.Set("declare typeset").Has(d.builtin) {
		w.declare(c, values)
	}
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
