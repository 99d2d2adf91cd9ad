package audit

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

const (
	logSuffix = ".jsonl"
	// ledgerName is the log of what was pruned. No session can have this name.
	ledgerName = ".pruned"
	maxName    = 200
)

// A Project is the folder that holds one workspace's logs.
type Project struct{ dir string }

// ProjectIn names a project's folder, which need not exist.
func ProjectIn(dataDir, id string) Project { return Project{filepath.Join(rootIn(dataDir), id)} }

func rootIn(dataDir string) string { return filepath.Join(dataDir, "audit") }

// Projects lists every project that has logs.
func Projects(dataDir string) ([]Project, error) {
	entries, err := readDir(rootIn(dataDir))
	var projects []Project
	for _, entry := range entries {
		if entry.IsDir() {
			projects = append(projects, ProjectIn(dataDir, entry.Name()))
		}
	}
	return projects, err
}

// ID is the project's name in the data directory.
func (p Project) ID() string { return filepath.Base(p.dir) }

// Path is the file of a session's log.
func (p Project) Path(session string) string { return filepath.Join(p.dir, session+logSuffix) }

// Logs lists the project's log files by name, the record of pruning among them.
func (p Project) Logs() ([]string, error) {
	entries, err := readDir(p.dir)
	var paths []string
	for _, entry := range entries {
		if !entry.IsDir() && strings.HasSuffix(entry.Name(), logSuffix) {
			paths = append(paths, filepath.Join(p.dir, entry.Name()))
		}
	}
	return paths, err
}

func projectOf(path string) Project { return Project{filepath.Dir(path)} }

// SessionOf is the name of the session whose log is at path.
func SessionOf(path string) string { return strings.TrimSuffix(filepath.Base(path), logSuffix) }

// DailySession names the log shared by the runs of a UTC day that have no
// named session.
func DailySession(now time.Time) string { return "daily-" + now.UTC().Format(time.DateOnly) }

// CheckSession says why a name can't be a session's, or returns nil.
func CheckSession(name string) error { return checkName("session", name) }

func checkName(kind, name string) error {
	unfit := func(r rune) bool { return r == '/' || r == '\\' || r == utf8.RuneError || !unicode.IsGraphic(r) }
	if name == "" || len(name) > maxName || name[0] == '.' || strings.ContainsFunc(name, unfit) {
		return fmt.Errorf("%s name %.80q can't name a log: use 1 to %d printable bytes, with no slash and no leading dot", kind, name, maxName)
	}
	return nil
}

func readDir(dir string) ([]fs.DirEntry, error) {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return entries, err
}
