package programs

import (
	"slices"
	"strings"

	"github.com/jail-sandbox/jail/internal/argv"
)

const (
	findFilters argv.Set = "-name -iname -path -ipath -wholename -iwholename -regex -iregex -lname -ilname -newer -anewer -cnewer -newermt -mtime -mmin -atime -amin -ctime -cmin -size -user -group -uid -gid -perm -links -inum -samefile -fstype"
	findValued  argv.Set = "-type -xtype -maxdepth -mindepth -printf -regextype -files0-from"
)

// A search is a find command, read from left to right.
type search struct {
	*Facts
	roots []argv.Word
	// filtered means that an action reaches only some of the files.
	filtered bool
}

func describeFind(f *Facts, args []argv.Word) {
	roots, args := findRoots(args[1:])
	s := search{Facts: f, roots: roots}
	f.use(Read, roots...)
	f.ReadOnly = !slices.ContainsFunc(roots, argv.Word.MayBeOption)
	for i := 0; i < len(args); i++ {
		switch name := args[i].Text; {
		case name == "-delete":
			f.ReadOnly, f.ExactOnly = false, true
			s.remove()
		case argv.Set("-exec -execdir -ok -okdir").Has(name):
			i += 1 + s.execute(args[i+1:], strings.HasSuffix(name, "dir"))
		case argv.Set("-fprint -fprint0 -fprintf -fls").Has(name) && i+1 < len(args):
			i++
			f.ReadOnly = false
			f.use(Write, args[i])
		case (findFilters.Has(name) || findValued.Has(name)) && i+1 < len(args):
			negated := i > 0 && argv.Set("! -not").Has(args[i-1].Text)
			i++
			s.filtered = s.filtered || findFilters.Has(name) && args[i].Text != "*" && !negated || name == "-type" && args[i].Text == "l"
			f.ReadOnly = f.ReadOnly && !args[i].Splits
		case name == "-empty":
			s.filtered = true
		case args[i].MayBeOption():
			f.ReadOnly = false
		}
	}
}

func findRoots(args []argv.Word) (roots, expression []argv.Word) {
	for len(args) > 0 && (argv.Set("-H -L -P -E -X -x -s --").Has(args[0].Text) || strings.HasPrefix(args[0].Text, "-O")) {
		args = args[1:]
	}
	switch start := slices.IndexFunc(args, func(w argv.Word) bool {
		return strings.HasPrefix(w.Text, "-") || w.Text == "(" || w.Text == "!"
	}); {
	case start == 0 || len(args) == 0:
		return []argv.Word{argv.Literal(".")}, args
	case start < 0:
		return args, nil
	default:
		return args[:start], args[start:]
	}
}

func (s *search) remove() {
	if !s.filtered {
		s.use(RemoveTree, s.roots...)
	}
	s.filtered = true
}

// execute notes the command of an -exec, and returns its length.
func (s *search) execute(args []argv.Word, inPlace bool) int {
	end := 0
	for ; end < len(args) && args[end].Text != ";" && (end == 0 || args[end].Text != "+" || args[end-1].Text != "{}"); end++ {
		// An unknown word may end the command, and more actions may follow.
		s.ReadOnly = s.ReadOnly && !args[end].Splits
	}
	if end == 0 {
		return 0
	}
	found := argv.Word{Text: argv.Hole, Operand: true, Origin: argv.Data}
	if root := s.roots[0]; len(s.roots) == 1 && len(root.Text) <= longestRepeated && !root.Glob && !inPlace {
		found.Text = root.Text + argv.Hole
	}
	command := fill(args[:end], "{}", found)
	if end < len(args) && args[end].Text == "+" {
		command[end-1].Splits = true
	}
	s.Inner = append(s.Inner, Inner{Args: command})
	if argv.Set("rm shred").Has(Name(args[0].Text)) {
		s.remove()
	}
	s.filtered = true
	return end
}
