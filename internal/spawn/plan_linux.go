package spawn

import (
	"errors"
	"os"
	"slices"
	"strings"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/jail-sandbox/jail/internal/keeper"
	"github.com/jail-sandbox/jail/internal/sandbox"
	"github.com/jail-sandbox/jail/internal/seccomp"
)

// Command is the program to run and the limits that it starts under.
type Command struct {
	Path string
	Args []string
	Env  []string
	Dir  string
	// Files[n] becomes descriptor n; -1 leaves it closed.
	Files   []int
	Rlimits []sandbox.Rlimit
	// OpenFiles is the limit on descriptors that the caller started with.
	OpenFiles unix.Rlimit
	Detach    bool
	// Capabilities is the set to keep, as a bit mask.
	Capabilities uint32
	Filter       seccomp.Variant
	// Interruptible does without a flag that kernels before 5.19 lack.
	Interruptible bool
}

// A Plan is a command and the way to its sandbox.
type Plan struct {
	Command
	// Ruleset is a Landlock ruleset to enforce on the command, or -1. Rules may
	// be added to it until [Link.Exec].
	Ruleset int
	// Setup runs in the keeper, first of all.
	Setup Script
}

// RulesetArg names the ruleset in a step of Setup.
func RulesetArg() Arg { return Int(keeper.ProgramFD + 1) }

// descriptors lists what follows the program to the keeper.
func (p *Plan) descriptors() []int {
	return slices.DeleteFunc(append([]int{p.Ruleset}, p.Files...), func(fd int) bool { return fd < 0 })
}

// arrangeDescriptors moves each descriptor to its number, by way of numbers
// that are free, and closes all others.
func (p *Plan) arrangeDescriptors(s *Script) {
	const purpose = purposeDescriptors
	end := keeper.ProgramFD + 1 + len(p.descriptors())
	control := max(end, len(p.Files))
	s.Call(purpose, unix.SYS_DUP3, Int(keeper.ControlFD), Int(control), Int(unix.O_CLOEXEC))
	s.Call(purpose, keeper.CallReportTo, Int(control))
	var targets []int
	for target, fd := range p.Files {
		if fd >= 0 {
			targets = append(targets, target)
		}
	}
	for i := range targets {
		s.Call(purpose, unix.SYS_DUP3, Int(end-len(targets)+i), Int(control+1+i), Int(unix.O_CLOEXEC))
	}
	s.Call(purpose, unix.SYS_CLOSE_RANGE, Int(0), Int(control-1), Int(0))
	for i, target := range targets {
		s.Call(purpose, unix.SYS_DUP3, Int(control+1+i), Int(target), Int(0))
	}
}

// becomeKeeper runs once the parent says to start.
func (p *Plan) becomeKeeper(s *Script) {
	// The keeper holds a copy of the parent's memory, secrets included.
	s.Call("hide the keeper's memory", unix.SYS_PRCTL, Int(unix.PR_SET_DUMPABLE), Int(0))
	s.Call("adopt orphans", unix.SYS_PRCTL, Int(unix.PR_SET_CHILD_SUBREAPER), Int(1))
	if p.Detach {
		s.Call("leave the caller's session", unix.SYS_SETSID)
	}
	if p.Detach && len(p.Files) > 0 && p.Files[0] >= 0 {
		stdin := keeper.ProgramFD + 1
		if p.Ruleset >= 0 {
			stdin++
		}
		// This works only on a terminal that was made for the run.
		s.Call("take the terminal", unix.SYS_IOCTL, Int(stdin), Int(unix.TIOCSCTTY), Int(0)).Optional()
	}
}

// becomeCommand ends in the exec.
func (p *Plan) becomeCommand(s *Script) error {
	hasNUL := func(text string) bool { return strings.IndexByte(text, 0) >= 0 }
	if hasNUL(p.Path) || hasNUL(p.Dir) || slices.ContainsFunc(p.Args, hasNUL) || slices.ContainsFunc(p.Env, hasNUL) {
		return errors.New("an argument or a variable holds a NUL byte")
	}
	s.Call("tie the command to the keeper's life", unix.SYS_PRCTL, Int(unix.PR_SET_PDEATHSIG), Int(unix.SIGKILL))
	header, data := capabilitySets(p.Capabilities)
	s.Call("drop capabilities", unix.SYS_CAPSET, Address(Copy(*header)), Address(Copy(*data)))
	p.enterDir(s)
	s.Call("forbid new privileges", unix.SYS_PRCTL, Int(unix.PR_SET_NO_NEW_PRIVS), Int(1))
	if err := p.loadFilter(s); err != nil {
		return err
	}
	s.Call("wait for the last rule", keeper.CallAwaitExec)
	if p.Ruleset >= 0 {
		s.Call("enforce the Landlock rules", unix.SYS_LANDLOCK_RESTRICT_SELF, RulesetArg(), Int(0))
	}
	p.arrangeDescriptors(s)
	s.Call("restore the descriptor limit", unix.SYS_PRLIMIT64, Int(0), Int(unix.RLIMIT_NOFILE), Address(Copy(p.OpenFiles)))
	for _, limit := range p.Rlimits {
		// EPERM means that the hard limit is lower already.
		s.Call("set a resource limit", unix.SYS_PRLIMIT64, Int(0), Int(limit.Resource),
			Address(Copy(unix.Rlimit{Cur: limit.Max, Max: limit.Max}))).Tolerate(unix.EPERM)
	}
	noSignals := uint64(0)
	s.Call("unblock signals", unix.SYS_RT_SIGPROCMASK, Int(unix.SIG_SETMASK), Address(Copy(noSignals)), Int(0), Int(unsafe.Sizeof(noSignals)))
	s.Call(PurposeExec, unix.SYS_EXECVE, String(p.Path), stringArray(p.Args), stringArray(p.Env))
	return nil
}

// enterDir is needed even for the current folder, which mounts may now cover.
func (p *Plan) enterDir(s *Script) {
	if p.Dir == "" {
		return
	}
	step := s.Call("enter "+p.Dir, unix.SYS_CHDIR, String(p.Dir))
	if current, err := syscall.Getwd(); err != nil || current == p.Dir {
		// A command may start in a folder that it could not enter by name.
		step.Tolerate(unix.EACCES, unix.ENOENT)
	}
}

func (p *Plan) loadFilter(s *Script) error {
	program := []byte(seccomp.Program(p.Filter))
	if len(program) == 0 {
		return &StepError{PurposeFilter, unix.ENOSYS}
	}
	description := Copy(unix.SockFprog{Len: uint16(len(program) / unix.SizeofSockFilter)})
	description.pointers = []pointer{{unsafe.Offsetof(unix.SockFprog{}.Filter), &Data{bytes: program}}}
	filter := Address(description)
	// Before Linux 5.16 a filter also turns on slow speculation defences.
	flags := unix.SECCOMP_FILTER_FLAG_SPEC_ALLOW
	if p.Filter&seccomp.Supervised == 0 {
		s.Call(PurposeFilter, unix.SYS_SECCOMP, Int(unix.SECCOMP_SET_MODE_FILTER), Int(flags), filter)
		return nil
	}
	flags |= unix.SECCOMP_FILTER_FLAG_NEW_LISTENER
	if !p.Interruptible {
		flags |= unix.SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV
	}
	listener := s.Call(PurposeFilter, unix.SYS_SECCOMP, Int(unix.SECCOMP_SET_MODE_FILTER), Int(flags), filter).Save()
	s.Call("hand over the listener", keeper.CallHandOver, From(listener))
	return nil
}

// Descriptors returns the numbers of files, with -1 for nil.
func Descriptors(files []*os.File) []int {
	fds := make([]int, len(files))
	for i, file := range files {
		fds[i] = -1
		if file != nil {
			fds[i] = int(file.Fd())
		}
	}
	return fds
}
