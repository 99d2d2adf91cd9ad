// Package programs holds what is known about common programs: which ones run
// others, which only read, which files they touch and which uses are dangerous.
package programs

import (
	"strings"
	"sync"

	"github.com/jail-sandbox/jail/internal/argv"
)

// Use is what a command does to a file.
type Use uint8

// The uses of a file.
const (
	// Mention is an argument that may or may not be a file.
	Mention Use = iota
	Read
	Write
	// Remove takes away one name, and RemoveTree all that is below it too.
	Remove
	RemoveTree
)

// A File is a path that a command names.
type File struct {
	Path argv.Word
	Use  Use
}

// A Danger is a use of a program that can't be undone or reaches other people.
type Danger struct {
	Name, Why string
	// Trigger is the word that an allow rule must spell out to cover it.
	Trigger string
}

// An Inner is a command or a script that another command starts.
type Inner struct {
	// Args is the command. If it is empty, Script is shell code.
	Args   []argv.Word
	Script argv.Word
	// Params holds a script's $0, $1 and so on.
	Params []argv.Word
	// Strict means that Script is certainly bash's or sh's to run, and Bash that
	// it is not sh's.
	Strict, Bash bool
	// Env holds NAME=value words, and Unsets means that variables are dropped.
	Env    []argv.Word
	Unsets bool
	Dir    argv.Word
	// FromInput means that the unknown arguments are read from standard input.
	FromInput bool
	// Vouched means that an allow rule for the outer command covers this one.
	Vouched bool
}

// Facts is what one command line does.
type Facts struct {
	// ReadOnly means that, Inner aside, it changes nothing and runs nothing.
	ReadOnly bool
	// WritesOnly means that it would be ReadOnly but for the Files that it writes.
	WritesOnly bool
	// ExactOnly means that a rule with a wildcard must not approve it.
	ExactOnly bool
	// Downloads means that its output and the files it writes come from the network.
	Downloads bool
	// Saves holds the files that it names after what it downloads.
	Saves []argv.Word
	// RunsInput means that it takes its program from standard input.
	RunsInput bool
	// Code holds the words that it runs as a program, or that name one.
	Code    []argv.Word
	Files   []File
	Dangers []Danger
	Inner   []Inner
	// Plain is the command without its global options and aliases, if it has any.
	Plain []argv.Word
	// Shifty means that an unknown word among the global options could hold
	// the subcommand.
	Shifty bool
	// Shell is set for a shell that reads its script from a file or from
	// standard input. It holds $0, $1 and so on.
	Shell []argv.Word
}

// longestRepeated bounds a folder's name that is joined to each of many others.
const longestRepeated = 256

func (f *Facts) use(use Use, paths ...argv.Word) {
	for _, path := range paths {
		if path.Text != "" && path.Text != "-" {
			f.Files = append(f.Files, File{path, use})
		}
	}
}

func (f *Facts) script(scripts ...argv.Word) {
	for _, script := range scripts {
		f.Inner = append(f.Inner, Inner{Script: script})
	}
}

type describer interface {
	describe(f *Facts, args []argv.Word)
}

type describerFunc func(f *Facts, args []argv.Word)

func (d describerFunc) describe(f *Facts, args []argv.Word) { d(f, args) }

// A table maps sets of program names to what is known about them.
type table []struct {
	names argv.Set
	describer
}

var index = sync.OnceValue(func() map[string]describer {
	index := make(map[string]describer, 400)
	for _, t := range []table{wrappers(), fileTools(), interpreters(), subcommandTools(), {
		{shells + " " + otherShells, describerFunc(describeShell)},
		{"git", describerFunc(describeGit)},
		{"find gfind", describerFunc(describeFind)},
		{"fd fdfind", describerFunc(describeFd)},
		{"xargs gxargs", describerFunc(describeXargs)},
		{"parallel", describerFunc(describeParallel)},
		{"sed gsed", describerFunc(describeSed)},
		{"awk gawk mawk nawk", describerFunc(describeAwk)},
		{"jail", describerFunc(describeJail)},
		{"dd", describerFunc(describeDd)},
		{"tar gtar bsdtar", describerFunc(describeTar)},
	}} {
		for _, row := range t {
			for name := range strings.FieldsSeq(string(row.names)) {
				index[name] = row.describer
			}
		}
	}
	return index
})

// Describe says what a command line does. args holds at least the name.
func Describe(args []argv.Word) Facts {
	var f Facts
	name := Name(args[0].Text)
	if sub, ok := strings.CutPrefix(name, "git-"); ok {
		name, args = "git", append(argv.Literals([]string{"git", sub}), args[1:]...)
		f.Plain = args
	}
	if known, ok := index()[name]; ok {
		known.describe(&f, args)
	} else {
		mentionAll(&f, args[1:])
	}
	if len(args) == 2 && args[1].Text == "--version" && answersVersion.Has(name) {
		f = Facts{ReadOnly: true}
	}
	return f
}

// Knows reports whether anything is known about a program.
func Knows(path string) bool {
	_, known := index()[Name(path)]
	return known
}

const answersVersion argv.Set = "git go node npm pnpm yarn python pip ruby perl php cargo rustc java javac gcc g++ clang make cmake docker gh uv deno bun tar curl wget bash zsh"

// Name returns the name under which a program is known: python for
// /usr/bin/python3.12. Case is folded, as some file systems do.
func Name(path string) string {
	name := strings.ToLower(argv.Base(path))
	if bare := strings.TrimRight(name, "0123456789."); argv.Set("python pypy pip perl ruby php lua").Has(bare) {
		return bare
	}
	if strings.HasPrefix(name, "mkfs.") {
		return "mkfs"
	}
	return name
}

// mentionAll notes every argument that could name a file, as in --key=FILE,
// @FILE and FILE:/in/container.
func mentionAll(f *Facts, args []argv.Word) {
	for _, arg := range args {
		text := arg.Text
		if _, value, ok := strings.Cut(text, "="); ok {
			text = value
		}
		text, _, _ = strings.Cut(strings.TrimPrefix(strings.TrimPrefix(text, "file://"), "@"), ":")
		if !strings.HasPrefix(text, "-") && !strings.Contains(text, "\n") {
			f.use(Mention, arg.With(text))
		}
	}
}
