package spawn

import (
	"fmt"
	"os"
	"slices"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"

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
	// Namespaces holds CLONE_NEW* flags.
	Namespaces uintptr
	// Reaper puts a process above the keeper to end what outlives it.
	Reaper bool
	// Ruleset is a Landlock ruleset to enforce on the command, or -1. The
	// parent may add rules to it until it calls [Link.Start].
	Ruleset int
	// Setup runs in the keeper, first of all.
	Setup Script
}

// The keeper's own descriptors follow the command's.
const (
	controlOffset = iota
	factoryOffset
	rulesetOffset
	listenerOffset
)

func (p *Plan) fd(offset int) int { return len(p.Files) + offset }

// RulesetArg names the ruleset in a step of Setup.
func (p *Plan) RulesetArg() Arg { return Int(p.fd(rulesetOffset)) }

// AwaitIDMaps makes Setup wait for [Link.IDsMapped]. Files can't be created
// before then.
func (p *Plan) AwaitIDMaps() {
	p.Setup.Call("wait for the id maps", unix.SYS_READ, Int(p.fd(factoryOffset)), Pointer(new(message)), Int(messageSize))
}

// arrangeDescriptors moves each descriptor to its number, by way of numbers
// that are free, and closes all others.
func (p *Plan) arrangeDescriptors(s *Script, ends Ends) {
	const purpose = "pass descriptors to the command"
	// The listener's number is held by a copy until there is a listener.
	sources := append(slices.Clone(p.Files), ends.Control, ends.Factory, p.Ruleset, ends.Factory)
	moved := make([]*Slot, len(sources))
	for i, source := range sources {
		if source >= 0 {
			moved[i] = s.Call(purpose, unix.SYS_FCNTL, Int(source), Int(unix.F_DUPFD), Int(len(sources))).Save()
		}
	}
	for target, source := range moved {
		switch {
		case source == nil:
			s.Call(purpose, unix.SYS_CLOSE, Int(target)).Tolerate(unix.EBADF)
		case target < len(p.Files):
			s.Call(purpose, unix.SYS_DUP3, From(source), Int(target), Int(0))
		default:
			s.Call(purpose, unix.SYS_DUP3, From(source), Int(target), Int(unix.O_CLOEXEC))
		}
	}
	s.Call("close inherited descriptors", unix.SYS_CLOSE_RANGE, Int(len(sources)), Int(^uint32(0)), Int(0))
}

// becomeKeeper runs once the parent says to start.
func (p *Plan) becomeKeeper(s *Script) {
	// The keeper holds a copy of the parent's memory, secrets included.
	s.Call("hide the keeper's memory", unix.SYS_PRCTL, Int(unix.PR_SET_DUMPABLE), Int(0))
	s.Call("adopt orphans", unix.SYS_PRCTL, Int(unix.PR_SET_CHILD_SUBREAPER), Int(1))
	s.Call("tie the run to jail's life", unix.SYS_PRCTL, Int(unix.PR_SET_PDEATHSIG), Int(unix.SIGKILL))
	if p.Detach {
		s.Call("leave the caller's session", unix.SYS_SETSID)
		// This works only on a terminal that was made for the run.
		s.Call("take the terminal", unix.SYS_IOCTL, Int(0), Int(unix.TIOCSCTTY), Int(0)).Optional()
	}
}

// becomeCommand ends in the exec.
func (p *Plan) becomeCommand(s *Script) error {
	argv, err := syscall.SlicePtrFromStrings(p.Args)
	if err != nil {
		return fmt.Errorf("an argument holds a NUL byte: %w", err)
	}
	env, err := syscall.SlicePtrFromStrings(p.Env)
	if err != nil {
		return fmt.Errorf("an environment variable holds a NUL byte: %w", err)
	}
	s.Call("tie the command to the keeper's life", unix.SYS_PRCTL, Int(unix.PR_SET_PDEATHSIG), Int(unix.SIGKILL))
	header, data := capabilitySets(p.Capabilities)
	s.Call("drop capabilities", unix.SYS_CAPSET, Pointer(header), Pointer(data))
	p.enterDir(s)
	s.Call("forbid new privileges", unix.SYS_PRCTL, Int(unix.PR_SET_NO_NEW_PRIVS), Int(1))
	if p.Ruleset >= 0 {
		s.Call("enforce the Landlock rules", unix.SYS_LANDLOCK_RESTRICT_SELF, p.RulesetArg(), Int(0))
	}
	if err := p.loadFilter(s); err != nil {
		return err
	}
	s.Call("restore the descriptor limit", unix.SYS_PRLIMIT64, Int(0), Int(unix.RLIMIT_NOFILE), Pointer(&p.OpenFiles))
	for _, limit := range p.Rlimits {
		// EPERM means that the hard limit is lower already.
		s.Call("set a resource limit", unix.SYS_PRLIMIT64, Int(0), Int(limit.Resource),
			Pointer(&unix.Rlimit{Cur: limit.Max, Max: limit.Max})).Tolerate(unix.EPERM)
	}
	s.Call("unblock signals", unix.SYS_RT_SIGPROCMASK, Int(unix.SIG_SETMASK), Pointer(new(signalSet)), Int(0), Int(signalSetSize))
	s.Call(PurposeExec, unix.SYS_EXECVE, String(p.Path), Pointer(&argv[0]), Pointer(&env[0]))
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
	filter := Pointer(&unix.SockFprog{
		Len:    uint16(len(program) / unix.SizeofSockFilter),
		Filter: (*unix.SockFilter)(unsafe.Pointer(&program[0])),
	})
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
	// The keeper shares this descriptor table until the exec.
	s.Call("hand over the listener", unix.SYS_DUP3, From(listener), Int(p.fd(listenerOffset)), Int(unix.O_CLOEXEC))
	s.Close(listener)
	return nil
}

// releaseDescriptors lets a pipe's other end see the command close it.
func (p *Plan) releaseDescriptors(s *Script) {
	for target, source := range p.Files {
		if source >= 0 {
			s.Call("close a descriptor", unix.SYS_CLOSE, Int(target))
		}
	}
	s.Call("close the listener", unix.SYS_CLOSE, Int(p.fd(listenerOffset)))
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
