package guard

import (
	"slices"
	"strings"

	"github.com/jail-sandbox/jail/internal/argv"
	"github.com/jail-sandbox/jail/internal/display"
)

// A Command is one simple command, or one redirection.
type Command struct {
	// Args holds the name and the arguments after expansion. One that can't be
	// known appears as it was written. A redirection has none.
	Args []string
	// Unknown means that the program itself can't be known before the script runs.
	Unknown bool
	// Effect leaves out the commands that this one starts, which are listed too.
	Effect  Effect
	Files   []File
	Dangers []Danger

	call
	// line is the words as a pattern sees them.
	line string
	// plain is the command without its global options.
	plain []argv.Word
	// env holds the assignments that could change what the program does.
	env  []argv.Word
	home string
	// pipeline is the source of the pipeline that the command starts.
	pipeline string

	function, exactOnly, shifty bool
	// astray means that a relative name may lead outside the starting folder.
	astray bool
}

// Effect is the most that a command can do.
type Effect uint8

// The effects.
const (
	// DoesAnything covers every command about which no more is known.
	DoesAnything Effect = iota
	// WritesFiles means that it changes nothing but the files that it lists.
	WritesFiles
	// ReadsOnly means that it changes nothing.
	ReadsOnly
)

// A File is a path that a command names.
type File struct {
	// Path is absolute. It is not cleaned, since ".." may follow a symlink.
	Path  string
	Use   Use
	Shape Shape
	// Unless is a folder that an unchecked cd named. If that folder exists, the
	// command does not get to Path.
	Unless string
}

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

// Shape says how a [File]'s path is to be read.
type Shape uint8

// The shapes of a path.
const (
	// Exact is the file itself.
	Exact Shape = iota
	// Glob is a pattern that the shell will expand.
	Glob
	// Below is a folder that holds the file, whose name is unknown.
	Below
)

// A Danger is a use of a program that can't be undone or reaches other people.
type Danger struct {
	// Name is a short, stable label, such as "force-push".
	Name string
	// Why completes a sentence that starts with "it".
	Why string

	trigger string
}

// Match says whether a rule is about a command.
type Match uint8

// The answers of [Command.Match].
const (
	No Match = iota
	// Maybe depends on something that is unknown until the script runs.
	Maybe
	Yes
)

// String returns the command as a line of shell.
func (c *Command) String() string {
	if len(c.words) == 0 {
		return c.written
	}
	words := slices.Concat(c.env, c.words)
	quoted := make([]string, len(words))
	for i, word := range words {
		name, value, _ := strings.Cut(word.Text, "=")
		switch {
		case !word.Known() || word.Glob:
			quoted[i] = word.String()
		case i < len(c.env):
			quoted[i] = name + "=" + quoteArgument(value)
		default:
			quoted[i] = quoteArgument(word.Text)
		}
	}
	return strings.Join(quoted, " ")
}

func quoteArgument(text string) string { return display.ShellQuote("_", text)[2:] }
