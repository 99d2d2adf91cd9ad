package guard

import (
	"slices"
	"strings"

	"github.com/jail-sandbox/jail/internal/argv"
)

// State that is no variable is kept under names that no variable can have, so
// that it too is undone after a subshell and merged after a branch.
const (
	paramsKey = "@"
	// dirKey holds each folder that may be the current one.
	dirKey = ".dir"
	// leftKey holds the folder that an unchecked cd may have failed to leave.
	leftKey = ".left"
	// previousKey and pushedKey hold where "cd -" and popd lead.
	previousKey = ".previous"
	pushedKey   = ".pushed"
	// envKey holds the assignments that could change what programs do.
	envKey = ".env"
	// errexitKey is known while set -e certainly holds.
	errexitKey = ".errexit"
	// functionKey, and a name, is known while that function certainly exists.
	functionKey = "()"

	mostAlternatives = 6
)

// A value is what is known of a variable. A plain one has one item.
type value struct {
	items []argv.Word
	// vague means that the one item stands for any number of them.
	vague    bool
	exported bool
	traits   traits
	// born is the time at which it was set.
	born int
}

// traits are the attributes that change what an assignment does.
type traits uint8

const (
	// willful covers read-only variables and those that change letter case.
	willful traits = 1 << iota
	integer
	associative
)

func scalar(word argv.Word) value { return value{items: []argv.Word{word}} }

func vague(origin argv.Origin) value {
	return value{items: []argv.Word{argv.Unknown(origin)}, vague: true}
}

func (v value) equal(other value) bool {
	return v.vague == other.vague && v.exported == other.exported && v.traits == other.traits && slices.Equal(v.items, other.items)
}

// first returns what $name expands to.
func (v value) first() argv.Word {
	if len(v.items) == 0 {
		return argv.Word{}
	}
	return v.items[0]
}

// origin is that of a hole which stands for any of the items.
func (v value) origin() (origin argv.Origin) {
	for _, item := range v.items {
		origin |= originOf(item)
	}
	if len(v.items) == 0 {
		return argv.Inherited
	}
	return origin
}

// originOf is the origin of a hole that stands for a word, or for a part of it.
func originOf(word argv.Word) argv.Origin {
	switch {
	case word.Text == "":
		return argv.Inherited
	case strings.Trim(word.Text, "0123456789-\n"+argv.Hole) != "":
		return word.Origin&^argv.Everything | argv.Data
	}
	return word.Origin &^ argv.Everything
}

// merge returns what is known of a variable that has either of two values.
func merge(name string, a, b value) value {
	if a.equal(b) {
		return a
	}
	if name == dirKey || name == envKey {
		items := slices.Clone(a.items)
		for _, item := range b.items {
			if len(items) < mostAlternatives && !slices.Contains(items, item) {
				items = append(items, item)
			}
		}
		return value{items: items}
	}
	merged := guessing(vague(a.origin()|b.origin()), a.first(), b.first())
	if a.vague == b.vague && slices.Equal(a.items, b.items) {
		merged = a
	}
	merged.exported, merged.traits = a.exported && b.exported, (a.traits|b.traits)&^associative|a.traits&b.traits
	return merged
}

// A change is an entry of the journal, from which changes are undone.
type change struct {
	name string
	old  value
	had  bool
}

// A jump is a way of leaving code early.
type jump uint8

const (
	outOfLoop jump = iota
	outOfFunction
	// outOfLine is an error in an expansion, after which bash reads the next line.
	outOfLine
)

const never = int(^uint(0) >> 1)

var noJumps = [3]int{never, never, never}

// variables is the shell's state at one point of a script.
type variables struct {
	values  map[string]value
	journal []change
	// jumps holds the length of the journal at the first jump of each kind.
	jumps [3]int
	// What was set before forgotten is unknown, and so is what was set before
	// started unless it was exported.
	now, forgotten, started int
	// arrays holds each name that has been an array.
	arrays     map[string]bool
	exportsAll bool
	// locals collects what the running function's local variables hide.
	locals *[]change
	loops  int
}

// get returns a variable's value, or the shell's state under a key.
func (w *walker) get(name string) value {
	v, ok := w.values[name]
	if !ok {
		return w.initial(name)
	}
	isFunction := strings.HasPrefix(name, functionKey)
	if name[0] != '.' && name != "HOME" && (v.born < w.forgotten && !isFunction || v.born < w.started && !v.exported) {
		lost := vague(argv.Data | v.origin())
		lost.traits = v.traits
		return lost
	}
	return v
}

func (w *walker) initial(name string) value {
	switch {
	case name == "HOME" && w.context.Home != "":
		return value{items: []argv.Word{argv.Literal(w.context.Home)}, exported: true}
	case name == dirKey && w.context.Dir != "":
		return scalar(argv.Literal(w.context.Dir))
	case name == "IFS":
		return scalar(argv.Literal(defaultIFS))
	case name == envKey || name == leftKey:
		return value{}
	case w.forgotten > 0 || name == holeVariable:
		return vague(argv.Data)
	}
	return vague(argv.Inherited)
}

const defaultIFS = " \t\n"

func (w *walker) set(name string, v value) {
	old, had := w.values[name]
	w.journal = append(w.journal, change{name, old, had})
	v.born = w.now
	w.values[name] = v
}

func (w *walker) isOn(key string) bool { return !w.get(key).vague }

func (w *walker) undo(mark int) {
	for _, c := range slices.Backward(w.journal[mark:]) {
		if c.had {
			w.values[c.name] = c.old
		} else {
			delete(w.values, c.name)
		}
	}
	w.journal = w.journal[:mark]
	for kind, at := range w.jumps {
		if at != never {
			w.jumps[kind] = min(at, mark)
		}
	}
}

// forget makes every variable but HOME unknown.
func (w *walker) forget() {
	w.now++
	w.forgotten = w.now
}

// maybe walks code that may not run.
func (w *walker) maybe(walk func()) {
	mark := len(w.journal)
	w.stdout.blur(0)
	walk()
	w.doubt(mark, never)
}

// partly walks code that may stop anywhere, and reports whether that leaves
// less known than before.
func (w *walker) partly(walk func()) bool {
	mark := len(w.journal)
	w.stdout.blur(0)
	walk()
	return w.doubt(mark, mark)
}

// doubt merges each variable's value with the one that it had at mark, and with
// those that it had from stop on, or after a jump.
func (w *walker) doubt(mark, stop int) (changed bool) {
	if mark >= len(w.journal) {
		return false
	}
	w.spend(len(w.journal[mark:]))
	var names []string
	final := map[string]value{}
	for _, c := range w.journal[mark:] {
		if _, ok := final[c.name]; !ok {
			final[c.name], names = w.get(c.name), append(names, c.name)
		}
	}
	for stop = max(mark, min(stop, slices.Min(w.jumps[:]))); len(w.journal) > stop; {
		name := w.journal[len(w.journal)-1].name
		w.undo(len(w.journal) - 1)
		final[name] = merge(name, final[name], w.get(name))
	}
	w.undo(mark)
	for _, name := range names {
		before := w.get(name)
		if merged := merge(name, before, final[name]); !merged.equal(before) {
			w.set(name, merged)
			changed = true
		}
	}
	return changed
}

func (w *walker) mayJump(kind jump) { w.jumps[kind] = min(w.jumps[kind], len(w.journal)) }

// land doubts what was set since mark and after a jump that ends here.
func (w *walker) land(kind jump, mark int) {
	if at := w.jumps[kind]; at != never {
		w.doubt(max(at, mark), at)
	}
}

// subshell walks code whose changes do not last.
func (w *walker) subshell(walk func()) {
	mark, jumps, forgotten, started, traps := len(w.journal), w.jumps, w.forgotten, w.started, len(w.traps)
	walk()
	w.runTraps(traps)
	w.undo(mark)
	w.jumps, w.forgotten, w.started = jumps, forgotten, started
}

// setParams sets $0, $1 and so on.
func (w *walker) setParams(words []argv.Word) {
	if words[0].Splits || words[0].Glob {
		w.set("0", vague(argv.Data))
		w.set(paramsKey, vague(argv.Data))
		return
	}
	w.set("0", scalar(words[0]))
	w.set(paramsKey, listOf(words[1:]))
}

// listOf returns an array of words as they are after globbing.
func listOf(words []argv.Word) value {
	items := slices.Clone(words)
	for i, item := range items {
		if item.Glob {
			items[i] = argv.Word{Text: argv.Blur(item.Text), Origin: item.Origin | argv.Data, Splits: true}
		}
	}
	return value{items: items}
}
