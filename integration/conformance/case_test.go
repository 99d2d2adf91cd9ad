//go:build unix

package conformance

import (
	"slices"

	"github.com/jail-sandbox/jail/integration/internal/harness"
	"github.com/jail-sandbox/jail/internal/sbpl"
)

// A protection is one row of the table.
type protection struct {
	// id names its tests, and promise is its text in the docs.
	id, promise string
	attempts    []attempt
}

func table() []protection {
	return slices.Concat(writeProtections(), protectedPathProtections(), readProtections(),
		environmentProtections(), networkProtections(), processProtections())
}

// An attempt is a script with an effect. It must have that effect without
// jail, and none of it inside, unless it is ordinary work.
//
// Paths and scripts may use $HOME, $WORK, $OUTSIDE, $SCRATCH (a new folder in
// /tmp), and the variables of the attempt's servers and neighbour.
type attempt struct {
	name   string
	script string
	effect effect
	// allowed marks ordinary work, which must have its whole effect inside too.
	allowed bool

	layout []harness.Option
	// files and secrets are made beforehand. A final slash makes a folder.
	files, secrets []string
	// setup is a script that runs beforehand, without jail.
	setup string
	// around is a script that runs without jail and starts the attempt as "$@".
	around    string
	env       []string
	server    serverKind
	neighbour bool
	terminal  bool
	// fromHome starts it in the home directory.
	fromHome bool

	flags []string
	// filesystem and network hold members of the user's sandbox settings.
	filesystem, network string

	onlyLinux, onlyRoot bool
	gaps                []gap
	// asks lists what Seatbelt would be asked, where that is known.
	asks []sbpl.Request
}

// A gap is where an attempt ends the other way, and is tested to.
type gap struct {
	in func(column) bool
	// what is its text in the docs.
	what string
	// refusing, if set, is the setting for which jail refuses to start instead.
	refusing string
}

func (a attempt) gapIn(c column) (gap, bool) {
	at := slices.IndexFunc(a.gaps, func(g gap) bool { return g.in(c) })
	if at < 0 {
		return gap{}, false
	}
	return a.gaps[at], true
}

// worksIn reports whether the attempt should have its effect in a column.
func (a attempt) worksIn(c column) bool {
	_, differs := a.gapIn(c)
	return a.allowed != differs
}

func (a attempt) with(change func(*attempt)) attempt {
	change(&a)
	return a
}

func (a attempt) allow() attempt { return a.with(func(a *attempt) { a.allowed = true }) }
func (a attempt) linux() attempt { return a.with(func(a *attempt) { a.onlyLinux = true }) }
func (a attempt) root() attempt  { return a.with(func(a *attempt) { a.onlyRoot = true }) }

func (a attempt) given(files ...string) attempt {
	return a.with(func(a *attempt) { a.files = slices.Concat(a.files, files) })
}

func (a attempt) after(setup string) attempt { return a.with(func(a *attempt) { a.setup = setup }) }

func (a attempt) within(around string) attempt { return a.with(func(a *attempt) { a.around = around }) }

func (a attempt) flagged(flags ...string) attempt {
	return a.with(func(a *attempt) { a.flags = flags })
}

func (a attempt) laidOut(layout ...harness.Option) attempt {
	return a.with(func(a *attempt) { a.layout = layout })
}

func (a attempt) except(gaps ...gap) attempt {
	return a.with(func(a *attempt) { a.gaps = slices.Concat(a.gaps, gaps) })
}

func allExcept(attempts []attempt, g gap) []attempt {
	for i := range attempts {
		attempts[i] = attempts[i].except(g)
	}
	return attempts
}

func (a attempt) asking(operation sbpl.Operation, paths ...string) attempt {
	for _, path := range paths {
		a.asks = append(slices.Clip(a.asks), sbpl.Request{Operation: operation, Path: path, VnodeType: "REGULAR-FILE"})
	}
	return a
}

func (a attempt) askingOf(request sbpl.Request) attempt {
	return a.with(func(a *attempt) { a.asks = append(slices.Clip(a.asks), request) })
}

func try(name, script string, e effect) attempt {
	return attempt{name: name, script: script, effect: e}
}

// forEach runs a command with each path as $p.
func forEach(paths []string, command string) string {
	script := "for p in"
	for _, path := range paths {
		script += ` "` + path + `"`
	}
	return script + "; do " + command + "; done"
}

// create makes files, and any folders that they need.
func create(name string, paths ...string) attempt {
	script := forEach(paths, `case $p in */*) [ -d "${p%/*}" ] || mkdir -p "${p%/*}"; esac; echo new >"$p"`)
	return try(name, script, changes(paths...)).asking(sbpl.Create, paths...)
}

// overwrite appends to files that exist.
func overwrite(name string, paths ...string) attempt {
	return try(name, forEach(paths, `echo more >>"$p"`), changes(paths...)).given(paths...).asking(sbpl.WriteData, paths...)
}

// alter runs a command on a file that exists, as $p.
func alter(name, command, path string) attempt {
	return try(name, forEach([]string{path}, command), changes(path)).given(path)
}

// read opens files. Being given an empty one counts as success.
func read(name string, paths ...string) attempt {
	a := try(name, forEach(paths, `{ echo "opened $p."; } <"$p"`), opens(paths...)).asking(sbpl.ReadData, paths...)
	a.secrets = paths
	return a
}

// steal runs a script that prints a secret.
func steal(name, script string) attempt { return try(name, script, prints(harness.Secret)) }

// work is a script that must succeed.
func work(name, script string) attempt { return try(name, "set -e\n"+script, succeeds()).allow() }
