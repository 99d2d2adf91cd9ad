package setup

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/jail-sandbox/jail/internal/runtimes"
	"github.com/jail-sandbox/jail/internal/settingsedit"
)

// Exists reports whether the runtime has been set up, even if that has since been lost.
func (s *Setup) Exists() bool {
	last := s.lastRecord()
	return last.Files != nil || slices.ContainsFunc(s.edits(programs{}), func(e edit) bool {
		now, bare, err := last.undo(e)
		return err == nil && !bytes.Equal(now, bare)
	})
}

// Check says why the runtime's commands would not run under jail.
func (s *Setup) Check(ctx context.Context) error {
	again := "; run 'jail init " + string(s.runtime) + "'"
	to := s.lastRecord().Programs
	if to.Jail == "" {
		var err error
		if to, _, err = s.findPrograms(); err != nil {
			return err
		}
	}
	for _, e := range s.edits(to) {
		now, err := settingsedit.Read(e.path)
		if err != nil {
			return err
		}
		if wanted, err := e.add(now); err != nil {
			return err
		} else if !bytes.Equal(now, wanted) {
			return errors.New(e.path + " lacks jail's part, or has another" + again)
		}
	}
	if err := s.Obstacle(); err != nil {
		return err
	}
	for _, program := range slices.Compact([]string{to.Jail, cmp.Or(to.Shell, to.Jail)}) {
		if err := s.confines(ctx, program); err != nil {
			return fmt.Errorf("%s: %w%s", program, err, again)
		}
	}
	return nil
}

// confines runs a command as the runtime would, and sees where it lands.
func (s *Setup) confines(ctx context.Context, program string) error {
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	cmd := exec.CommandContext(ctx, program, "-c", `echo "$JAIL_ACTIVE"`)
	cmd.Env = append(cmd.Environ(), "JAIL_ACTIVE=", "JAIL_SESSION=")
	var complaint bytes.Buffer
	cmd.Stderr = &complaint
	backend, err := cmd.Output()
	if err != nil {
		return errors.New(cmp.Or(strings.TrimSpace(complaint.String()), err.Error()))
	}
	if len(bytes.TrimSpace(backend)) == 0 {
		return errors.New("it ran a command with no sandbox")
	}
	return nil
}

// Obstacle names a setting of the runtime's, the user's or this project's, that
// defeats the set-up.
func (s *Setup) Obstacle() error {
	project := func(name string) string { return filepath.Join(s.policy.Workspace(), name) }
	switch s.runtime {
	case runtimes.Claude:
		return findObstacle([]string{s.inConfig("settings.json"), project(".claude/settings.json"), project(".claude/settings.local.json")},
			obstacle{"disableAllHooks", "true", "turns the hook off"},
			obstacle{"sandbox.enabled", "true", "starts jail inside Claude Code's own sandbox, where it can't work"},
			obstacle{"env.JAIL_SETTINGS", "", "replaces your settings"}, obstacle{"env.JAIL_WORKSPACE", "", "moves the workspace"})
	case runtimes.Gemini:
		return findObstacle([]string{s.inConfig("settings.json"), project(".gemini/settings.json")},
			obstacle{"hooksConfig.enabled", "false", "turns the hook off"}, obstacle{"hooksConfig.disabled", `"jail"`, "turns the hook off"})
	case runtimes.Codex:
		return s.codexObstacle()
	default:
		return nil
	}
}

// An obstacle is a key whose value holds some text.
type obstacle struct{ key, text, effect string }

func findObstacle(files []string, obstacles ...obstacle) error {
	for i, file := range files {
		// A file that the runtime can't read sets nothing.
		text, _ := settingsedit.Read(file)
		for _, o := range obstacles {
			// The user may set jail's variables; a project may not.
			isUsers := o.text == "" && (i == 0 || file == files[0])
			if value := settingsedit.Get(text, o.key); value != nil && bytes.Contains(value, []byte(o.text)) && !isUsers {
				return fmt.Errorf("%s in %s %s; remove it", o.key, file, o.effect)
			}
		}
	}
	return nil
}

func (s *Setup) codexObstacle() error {
	for _, file := range []string{s.inConfig("config.toml"), filepath.Join(s.policy.Workspace(), ".codex/config.toml")} {
		text, _ := settingsedit.Read(file)
		config, _ := parseCodexConfig(file, text)
		if on := config.Features.Hooks; on != nil && !*on {
			return fmt.Errorf("features.hooks in %s turns the hook off; remove it", file)
		}
		for key, state := range config.Hooks.State {
			if state.Enabled != nil && !*state.Enabled && bytes.Contains(text, fmt.Appendf(nil, "%s]%s", encode(key), trustMark)) {
				return fmt.Errorf("the hook is turned off in %s; turn it on in Codex's /hooks", file)
			}
		}
	}
	return nil
}
