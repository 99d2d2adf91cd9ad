// Package ghaction is the GitHub Action: it judges the event that started a
// job, and then stands between the runner and each of the job's later steps.
package ghaction

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// requireVariables explains a run outside GitHub Actions.
func requireVariables(names ...string) error {
	for _, name := range names {
		if os.Getenv(name) == "" {
			return fmt.Errorf("%s is not set; this command is for a GitHub Actions runner, and action.yml shows its use", name)
		}
	}
	return nil
}

// tellRunner appends to the file that a variable such as GITHUB_OUTPUT names.
func tellRunner(variable, text string) error {
	if text == "" {
		return nil
	}
	file, err := os.OpenFile(os.Getenv(variable), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return fmt.Errorf("%s: %w", variable, err)
	}
	_, err = file.WriteString(text)
	return errors.Join(err, file.Close())
}

// A folder holds what setup leaves for the steps. No step can write to it.
type folder string

func folderIn(runnerTemp string) folder { return folder(filepath.Join(runnerTemp, "jail")) }

func (f folder) path(names ...string) string {
	return filepath.Join(append([]string{string(f)}, names...)...)
}

func (f folder) runnerTemp() string { return filepath.Dir(string(f)) }
func (f folder) jobFile() string    { return f.path("job.json") }
func (f folder) settings() string   { return f.path("settings.json") }
func (f folder) briefing() string   { return f.path("context.json") }

// shells is put first on the runner's PATH, so that it finds them for a step.
func (f folder) shells() string { return f.path("shells") }
