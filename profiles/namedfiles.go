package profiles

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// protectHookFiles protects the files that hook commands name, since hooks run
// outside the sandbox.
func (l *loader) protectHookFiles() {
	for _, matchers := range l.policy.merged.Hooks {
		for _, matcher := range matchers {
			for _, hook := range matcher.Hooks {
				for i, word := range slices.Concat(shellWords(hook.Command), hook.Args, []string{hook.Command}) {
					l.protectHookFile(word, i == 0)
				}
			}
		}
	}
}

func (l *loader) protectHookFile(word string, isProgram bool) {
	word = os.Expand(word, func(name string) string {
		if strings.HasSuffix(name, "_PROJECT_DIR") || name == "PWD" || name == "JAIL_WORKSPACE" {
			return l.workspace.path
		}
		return l.getenv(name)
	})
	from, rest, err := l.start(l.workspace, word)
	if err != nil || len(rest) > maxPath {
		return
	}
	info, err := os.Stat(l.tree.find(from, rest).path)
	if err == nil && info.Mode().IsRegular() || err != nil && (isProgram && strings.Contains(word, "/") || isScript(word)) {
		l.protect(l.tree.pin(from, rest), &originHook)
	}
}

func isScript(word string) bool {
	switch filepath.Ext(word) {
	case ".sh", ".bash", ".py", ".js", ".cjs", ".mjs", ".ts", ".rb", ".pl":
		return !strings.Contains(word, " ")
	}
	return strings.HasPrefix(word, "./") && !strings.Contains(word, " ")
}

// shellWords splits a command well enough to find the paths in it.
func shellWords(command string) []string {
	var words []string
	var word strings.Builder
	var quote rune
	escaped := false
	for _, r := range command + " " {
		switch {
		case escaped:
			word.WriteRune(r)
			escaped = false
		case r == '\\' && quote != '\'':
			escaped = true
		case r == quote:
			quote = 0
		case quote == 0 && (r == '"' || r == '\''):
			quote = r
		case quote != 0 || !strings.ContainsRune(" \t\n;&|<>()=`", r):
			word.WriteRune(r)
		case word.Len() > 0:
			words = append(words, word.String())
			word.Reset()
		}
	}
	return words
}

// resolveNamedFiles makes the paths of secrets and CA files absolute, and keeps
// the command away from them.
func (l *loader) resolveNamedFiles() error {
	merged := &l.policy.merged
	references := []*string{&merged.AutoMode.Key}
	for i := range merged.Secrets {
		references = append(references, &merged.Secrets[i].From)
	}
	for _, reference := range references {
		if path, ok := strings.CutPrefix(*reference, "file:"); ok {
			from, rest, err := l.start(l.workspace, path)
			if err != nil {
				return err
			}
			if target, planted := l.findGranted(from, rest); planted != nil && !l.workspace.holds(target) {
				return fmt.Errorf("the secret file %q leads through the symlink %q, which a sandboxed command could have made; if you mean its target, name %q",
					path, planted.path, target.path)
			}
			file := l.tree.pin(from, rest)
			l.hide(file, &originSecretFile)
			*reference = "file:" + file.path
		}
	}
	for i, path := range merged.Sandbox.Network.CAFiles {
		from, rest, err := l.start(l.workspace, path)
		if err != nil {
			return err
		}
		merged.Sandbox.Network.CAFiles[i] = l.protectOwn(from, rest).path
	}
	return nil
}
