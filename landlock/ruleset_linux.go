package landlock

import (
	"errors"
	"fmt"

	ll "github.com/landlock-lsm/go-landlock/landlock"
	llsyscall "github.com/landlock-lsm/go-landlock/landlock/syscall"
	"golang.org/x/sys/unix"

	"github.com/jail-sandbox/jail/internal/linuxrun"
	"github.com/jail-sandbox/jail/internal/supervisor"
)

const (
	readFiles   = llsyscall.AccessFSReadFile
	listNames   = llsyscall.AccessFSReadDir
	makeSockets = llsyscall.AccessFSMakeSock
	useDevice   = readFiles | llsyscall.AccessFSWriteFile | llsyscall.AccessFSIoctlDev
	// changeTree leaves out making devices.
	changeTree = llsyscall.AccessFSWriteFile | llsyscall.AccessFSTruncate | llsyscall.AccessFSRefer |
		llsyscall.AccessFSRemoveDir | llsyscall.AccessFSRemoveFile | llsyscall.AccessFSMakeDir | llsyscall.AccessFSMakeReg |
		llsyscall.AccessFSMakeSock | llsyscall.AccessFSMakeFifo | llsyscall.AccessFSMakeSym
	// onFiles are the rights that a rule on a single file can carry.
	onFiles = useDevice | llsyscall.AccessFSTruncate | llsyscall.AccessFSResolveUnix
)

// handled returns every right that the ABI can restrict, but for execution,
// which already needs the right to read.
func (p *plan) handled() ll.Config {
	config := ll.Config{HandledAccessFS: llsyscall.AccessFSMakeSym<<1 - 1 - llsyscall.AccessFSExecute}
	for _, later := range [...]struct {
		abi   int
		files ll.AccessFSSet
		net   ll.AccessNetSet
		scope ll.ScopedSet
	}{
		{abi: supervisor.ABIRefer, files: llsyscall.AccessFSRefer},
		{abi: supervisor.ABITruncate, files: llsyscall.AccessFSTruncate},
		{abi: supervisor.ABITCP, net: llsyscall.AccessNetConnectTCP},
		{abi: supervisor.ABIDeviceIoctl, files: llsyscall.AccessFSIoctlDev},
		{abi: supervisor.ABIScopes, scope: llsyscall.ScopeAbstractUnixSocket | llsyscall.ScopeSignal},
		{abi: supervisor.ABIUnixSockets, files: llsyscall.AccessFSResolveUnix},
		{abi: supervisor.ABIUDP, net: llsyscall.AccessNetConnectSendUDP},
	} {
		if p.LandlockABI >= later.abi {
			config.HandledAccessFS |= later.files
			config.HandledAccessNet |= later.net
			config.Scoped |= later.scope
		}
	}
	// In a namespace, what the command may send by itself can't get out.
	if p.Namespaces {
		config.HandledAccessNet &^= llsyscall.AccessNetConnectSendUDP
	}
	if !p.supervised {
		config.HandledAccessNet = 0
	}
	return config
}

func (p *plan) newRuleset() (int, error) {
	if p.early != nil {
		return p.early.ruleset, nil
	}
	ruleset, _, err := p.handled().NewRulesetFD()
	if err != nil {
		return -1, fmt.Errorf("create the Landlock ruleset: %w", err)
	}
	return ruleset, nil
}

// writeRights is what the command may do by itself in a writable tree.
func (p *plan) writeRights() uint64 {
	switch {
	case !p.supervised:
		return changeTree
	case p.LandlockABI >= supervisor.ABIUnixSockets:
		return makeSockets
	}
	return 0
}

// A granter is given each rule: a file that is held open, its path and its rights.
// It is called concurrently.
type granter func(fd int, dir, name string, rights uint64) error

func (p *plan) grant(ruleset int) error {
	err := p.eachRule(p.granterFor(ruleset))
	if p.early != nil {
		err = errors.Join(err, <-p.early.done)
	}
	return err
}

func (p *plan) granterFor(ruleset int) granter {
	handled := uint64(p.handled().HandledAccessFS)
	return func(fd int, dir, name string, rights uint64) error {
		rule := llsyscall.PathBeneathAttr{AllowedAccess: rights & handled, ParentFd: fd}
		if rule.AllowedAccess == 0 {
			return nil
		}
		err := llsyscall.LandlockAddPathBeneathRule(ruleset, &rule, 0)
		if errors.Is(err, unix.EINVAL) && rule.AllowedAccess&^onFiles != 0 {
			if rule.AllowedAccess &= onFiles; rule.AllowedAccess == 0 {
				return nil
			}
			err = llsyscall.LandlockAddPathBeneathRule(ruleset, &rule, 0)
		}
		// EBADFD is for the likes of a namespace's file, which Landlock leaves alone.
		if err != nil && !errors.Is(err, unix.EBADFD) {
			return fmt.Errorf("add a Landlock rule for %s%s: %w", dir, name, err)
		}
		return nil
	}
}

func (p *plan) eachRule(grant granter) error {
	var failures []error
	onPath := func(path string, rights uint64) {
		fd, err := unix.Open(path, unix.O_PATH|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
		if err == nil {
			failures = append(failures, grant(fd, "", path, rights))
			_ = unix.Close(fd)
		} else if linuxrun.IsShortage(err) {
			failures = append(failures, err)
		}
	}
	for _, device := range [...]string{"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty", "/dev/ptmx", "/dev/pts/ptmx"} {
		onPath(device, useDevice)
	}
	failures = append(failures, p.grantTerminals(grant))
	if rights := p.writeRights(); rights != 0 {
		for _, root := range p.files.Writable {
			onPath(root.Path, rights)
		}
	}
	for _, socket := range p.files.UnixSockets {
		onPath(socket, llsyscall.AccessFSResolveUnix)
	}
	if p.HoldsReads {
		// Only an exec, which the supervisor can't perform, still needs the right.
		onPath("/", readFiles|listNames)
		return errors.Join(failures...)
	}
	if len(p.files.ReadOnlyWithin) == 0 {
		onPath("/", listNames)
	}
	for _, tree := range p.files.ReadOnlyWithin {
		onPath(tree, listNames)
	}
	return errors.Join(append(failures, p.grantReadable(grant))...)
}

// grantTerminals lets the command open its own terminal again by name.
func (p *plan) grantTerminals(grant granter) error {
	for _, file := range p.spec.Files {
		if file == nil {
			continue
		}
		if _, err := unix.IoctlGetTermios(int(file.Fd()), unix.TCGETS); err == nil {
			if err := grant(int(file.Fd()), "", file.Name(), useDevice); err != nil {
				return err
			}
		}
	}
	return nil
}
