package bwrap

import (
	"cmp"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/jail-sandbox/jail/internal/keeper"
	"github.com/jail-sandbox/jail/internal/linuxrun"
	"github.com/jail-sandbox/jail/internal/program"
	"github.com/jail-sandbox/jail/internal/sandbox"
	"github.com/jail-sandbox/jail/internal/supervisor"
	"github.com/jail-sandbox/jail/profiles"
)

func (backend) Start(spec *sandbox.Spec) (sandbox.Process, error) {
	bubblewrap, err := find(spec.Policy)
	if err != nil {
		return nil, err
	}
	complaints, err := memoryFile("bwrap-errors")
	if err != nil {
		return nil, err
	}
	defer complaints.Close()
	process, err := linuxrun.Start(spec, func(watch *linuxrun.Watch) (linuxrun.Launch, error) {
		plan, err := planMounts(spec.Policy, spec.Dir, watch)
		argv := append([]string{bubblewrap}, slices.Concat(arguments(plan, watch == nil)...)...)
		return linuxrun.Launch{
			Tier:   supervisor.Tier{Namespaces: true, HoldsReads: true, PrivateDirs: plan.PrivateDirs()},
			Keeper: func() (keeper.Child, error) { return execute(argv, complaints) },
		}, err
	})
	if failure, ok := errors.AsType[*linuxrun.SetupError](err); ok && !linuxrun.IsShortage(err) {
		said, _ := io.ReadAll(io.NewSectionReader(complaints, 0, 1024))
		return nil, &sandbox.UnavailableError{
			Protection: "bubblewrap's namespaces", Cause: errors.New(cmp.Or(strings.TrimSpace(string(said)), failure.Error())),
			Fix: "allow user namespaces, or use --backend landlock",
		}
	}
	return process, err
}

// find passes over a bwrap that a sandboxed command could have put on the PATH.
func find(policy *profiles.Policy) (string, error) {
	for _, dir := range filepath.SplitList(os.Getenv("PATH") + ":" + program.DefaultPath) {
		if !filepath.IsAbs(dir) {
			continue
		}
		found, err := program.Find("bwrap", dir, "/")
		if err == nil && !policy.Write(policy.Resolve(found)).Allowed && !policy.Write(policy.Resolve(dir)+"/bwrap").Allowed {
			return found, nil
		}
	}
	return "", &sandbox.UnavailableError{
		Protection: "bubblewrap", Cause: errors.New("there is no bwrap on the PATH, outside the writable folders"), Fix: "install the bubblewrap package",
	}
}

func memoryFile(name string) (*os.File, error) {
	fd, err := unix.MemfdCreate(name, unix.MFD_CLOEXEC)
	if err != nil {
		return nil, os.NewSyscallError("memfd_create", err)
	}
	return os.NewFile(uintptr(fd), name), nil
}

// execute starts bubblewrap with the calling thread's signals blocked, so that
// a Ctrl-C meant for the command does not end it.
func execute(argv []string, complaints *os.File) (keeper.Child, error) {
	self, err := os.Open("/proc/self/exe")
	if err != nil {
		return keeper.Child{}, err
	}
	defer self.Close()
	ours, theirs, err := keeper.NewSockets()
	if err != nil {
		return keeper.Child{}, err
	}
	defer theirs.Close()
	argv = append(slices.Clip(argv), "--", "/proc/self/fd/"+strconv.Itoa(selfFD), helperArgument)
	pid, err := syscall.ForkExec(argv[0], argv, &syscall.ProcAttr{Dir: "/", Files: []uintptr{
		0: complaints.Fd(), 1: complaints.Fd(), 2: complaints.Fd(),
		selfFD: self.Fd(), controlFD: uintptr(theirs.Control), factoryFD: uintptr(theirs.Factory),
	}})
	if err != nil {
		ours.Close()
	}
	if errors.Is(err, unix.EBADF) {
		err = unix.EMFILE // A descriptor's number lay above the limit.
	}
	return keeper.Child{PID: pid, Sockets: ours}, err
}
