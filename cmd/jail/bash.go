package main

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/jail-sandbox/jail/internal/backends"
	"github.com/jail-sandbox/jail/internal/display"
	"github.com/jail-sandbox/jail/internal/runtimes"
	"github.com/jail-sandbox/jail/internal/runtimes/dropin"
)

// isDropIn allows for the dash that marks a login shell.
func isDropIn(name string) bool {
	return strings.TrimPrefix(strings.TrimSuffix(filepath.Base(name), ".exe"), "-") == runtimes.ShellName
}

// runAsBash is jail under the name jail-bash.
func runAsBash(args []string) error {
	backends.Anticipate("", false)
	plan, err := dropin.Prepare(args)
	if err != nil {
		return likeBash(err)
	}
	request := runRequest{script: plan.Script, args: plan.Args, shell: plan.Shell}
	if request.session, request.agent = plan.Session, plan.Agent; plan.Script == nil {
		request.args = plan.Shell
	}
	report := request.execute(beginForeground(), plan.Policy, os.Stdout)
	if plan.Finish != nil {
		if err := plan.Finish(); err != nil {
			request.warn(err.Error())
		}
	}
	return endLike(report)
}

// likeBash gives a script file that can't be run bash's status for it.
func likeBash(err error) error {
	const refused, missing = 126, 127
	var status exitStatus
	switch opening, _ := errors.AsType[*fs.PathError](err); {
	case errors.Is(err, dropin.ErrClosed):
		status = refused
	case opening == nil || opening.Op != "open" && opening.Op != "read":
		return err
	case errors.Is(err, fs.ErrNotExist):
		status = missing
	default:
		status = refused
	}
	display.Printf(os.Stderr, "%s", display.Escape(err.Error()))
	return status
}
