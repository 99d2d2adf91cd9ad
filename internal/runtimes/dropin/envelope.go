package dropin

import (
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"github.com/jail-sandbox/jail/guard"
)

// An envelope is the script in which Claude Code wraps a command:
//
//	source SNAPSHOT && shopt -u extglob && eval 'COMMAND' && pwd -P >| FILE
//
// Anyone can write one, so a step goes unjudged only if it can do no harm.
type envelope struct {
	text  string
	steps []step
}

type step struct {
	role       role
	start, end uint
	// value is the snapshot's path, the command, or the file for the folder.
	value string
}

type role uint8

const (
	roleUnknown role = iota
	// roleInert only takes something away from a fresh shell.
	roleInert
	// roleDropped tidies LD_LIBRARY_PATH for Claude Code's own sandbox. We neither
	// judge nor run it.
	roleDropped
	roleSnapshot
	roleCommand
	roleFolder
)

// carriageReturn stands in for that character, which the parser would take for
// a space where bash takes it for a letter.
const carriageReturn = "\x1e"

// parseEnvelope returns nil for a script that has no step of Claude Code's own.
func parseEnvelope(script string) *envelope {
	if !strings.Contains(script, "shell-snapshots") && !strings.Contains(script, "pwd -P >|") && !strings.Contains(script, tidyingMark) {
		return nil
	}
	// The parser would drop the one, and we would take the other for a stand-in.
	if strings.ContainsAny(script, "\x00"+carriageReturn) {
		return nil
	}
	// The guard says what is wrong with a script, and refuses one nested too deep to parse.
	if _, err := guard.Script(script, guard.Context{}); err != nil {
		return nil
	}
	file, err := syntax.NewParser().Parse(strings.NewReader(strings.ReplaceAll(script, "\r", carriageReturn)), "")
	if err != nil {
		return nil
	}
	e := &envelope{text: script}
	for _, statement := range file.Stmts {
		e.add(statement)
	}
	if !slices.ContainsFunc(e.steps, func(s step) bool { return s.role == roleSnapshot || s.role == roleFolder || s.role == roleDropped }) {
		return nil
	}
	return e
}

func (e *envelope) add(statement *syntax.Stmt) {
	list, isList := statement.Cmd.(*syntax.BinaryCmd)
	if isList && (list.Op == syntax.AndStmt || list.Op == syntax.OrStmt) && isPlain(statement) && len(statement.Redirs) == 0 {
		e.add(list.X)
		e.add(list.Y)
		return
	}
	s := step{start: statement.Pos().Offset(), end: statement.End().Offset()}
	if statement.Semicolon.IsValid() {
		s.end = statement.Semicolon.Offset()
	}
	s.role, s.value = roleOf(statement)
	e.steps = append(e.steps, s)
}

func (e *envelope) value(of role) string {
	if i := slices.IndexFunc(e.steps, func(s step) bool { return s.role == of }); i >= 0 {
		return e.steps[i].value
	}
	return ""
}

// conversation goes by the snapshot, of which Claude Code makes one when it starts.
func (e *envelope) conversation() string {
	_, name := filepath.Split(e.value(roleSnapshot))
	return strings.TrimSuffix(strings.TrimPrefix(name, "snapshot-"), ".sh")
}

func isPlain(statement *syntax.Stmt) bool {
	return !statement.Negated && !statement.Background && !statement.Coprocess
}

const tidyingMark = "__cc_lib_"

func roleOf(statement *syntax.Stmt) (role, string) {
	if !isPlain(statement) {
		return roleUnknown, ""
	}
	words := literalWords(statement)
	if slices.Equal(words, []string{"pwd", "-P"}) && len(statement.Redirs) == 1 {
		if to := statement.Redirs[0]; to.Op == syntax.RdrClob && to.N == nil && isFolderFile(literal(to.Word)) {
			return roleFolder, literal(to.Word)
		}
	}
	if slices.ContainsFunc(statement.Redirs, opensAFile) {
		return roleUnknown, ""
	}
	if block, ok := statement.Cmd.(*syntax.Block); ok {
		return roleOfBlock(block), ""
	}
	switch {
	case len(words) == 2 && (words[0] == "source" || words[0] == ".") && isSnapshot(words[1]):
		return roleSnapshot, words[1]
	case len(words) > 1 && words[0] == "eval" && !strings.HasPrefix(words[1], "-"):
		return roleCommand, strings.Join(words[1:], " ")
	case isInert(words):
		return roleInert, ""
	}
	return roleUnknown, ""
}

func roleOfBlock(block *syntax.Block) role {
	var inner envelope
	for _, statement := range block.Stmts {
		inner.add(statement)
	}
	found := roleInert
	for _, s := range inner.steps {
		if s.role == roleCommand && strings.Contains(s.value, tidyingMark) {
			found = roleDropped
		} else if s.role != roleInert {
			return roleUnknown
		}
	}
	return found
}

func isInert(words []string) bool {
	if len(words) > 1 && words[0] == "builtin" {
		words = words[1:]
	}
	// With only names for arguments, none can hold a subscript that bash would run.
	if len(words) == 0 || strings.ContainsAny(strings.Join(words, ""), "[$`") {
		return false
	}
	switch arguments := words[1:]; words[0] {
	case "true", ":", "unalias", "setopt":
		return true
	case "unset":
		return len(arguments) > 1 && arguments[0] == "-f" && (arguments[1] == "--" || len(arguments) == 2)
	case "shopt":
		return len(arguments) > 1 && arguments[0] == "-u" && !slices.ContainsFunc(arguments[1:], func(name string) bool {
			return name != "extglob" && name != "failglob"
		})
	}
	return false
}

func opensAFile(redirect *syntax.Redirect) bool {
	target := literal(redirect.Word)
	if redirect.N != nil && len(redirect.N.Value) > 1 {
		return true
	}
	if redirect.Op == syntax.DplOut {
		return target != "1" && target != "2"
	}
	return target != "/dev/null" || redirect.Op != syntax.RdrOut && redirect.Op != syntax.RdrIn
}

// literalWords returns a simple command's words, if nothing in them expands.
func literalWords(statement *syntax.Stmt) []string {
	call, ok := statement.Cmd.(*syntax.CallExpr)
	if !ok || len(call.Assigns) > 0 {
		return nil
	}
	words := make([]string, len(call.Args))
	for i, word := range call.Args {
		if words[i] = literal(word); words[i] == "" {
			return nil
		}
	}
	return words
}

// literal returns a word's text, or "" if it depends on anything.
func literal(word *syntax.Word) string {
	for _, part := range word.Parts {
		switch part := part.(type) {
		case *syntax.Lit:
			if strings.ContainsAny(part.Value, "*?[{~") || mayExpand(part) {
				return ""
			}
		case *syntax.SglQuoted:
			if part.Dollar {
				return ""
			}
		case *syntax.DblQuoted:
			if part.Dollar || slices.ContainsFunc(part.Parts, mayExpand) {
				return ""
			}
		default:
			return ""
		}
	}
	if fields, err := expand.Fields(nil, word); err == nil && len(fields) == 1 {
		return strings.ReplaceAll(fields[0], carriageReturn, "\r")
	}
	return ""
}

// mayExpand counts any dollar that is not escaped. The parser takes one before a
// line continuation for a letter, and bash reads on.
func mayExpand(part syntax.WordPart) bool {
	text, ok := part.(*syntax.Lit)
	return !ok || strings.Contains(strings.NewReplacer(`\\`, "", `\$`, "").Replace(text.Value), "$")
}

func isSnapshot(path string) bool {
	matched, _ := filepath.Match("snapshot-*.sh", filepath.Base(path))
	return matched && filepath.IsAbs(path) && filepath.Clean(path) == path && filepath.Base(filepath.Dir(path)) == "shell-snapshots"
}

func isFolderFile(path string) bool {
	name := filepath.Base(path)
	id := strings.TrimSuffix(strings.TrimPrefix(strings.TrimPrefix(name, "claude-"), "cwd-"), "-cwd")
	return filepath.IsAbs(path) && strings.Contains(name, "cwd") && id != "" && strings.Trim(id, "0123456789abcdef") == ""
}
