//go:build linux && libseccomp

package main

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	moby "github.com/moby/profiles/seccomp"
	"github.com/opencontainers/runtime-spec/specs-go"
	seccomp "github.com/seccomp/libseccomp-golang"
	"golang.org/x/sys/unix"
)

var comparisons = map[specs.LinuxSeccompOperator]seccomp.ScmpCompareOp{
	specs.OpEqualTo:      seccomp.CompareEqual,
	specs.OpNotEqual:     seccomp.CompareNotEqual,
	specs.OpLessThan:     seccomp.CompareLess,
	specs.OpLessEqual:    seccomp.CompareLessOrEqual,
	specs.OpGreaterThan:  seccomp.CompareGreater,
	specs.OpGreaterEqual: seccomp.CompareGreaterEqual,
	specs.OpMaskedEqual:  seccomp.CompareMaskedEqual,
}

func loadProfile() error {
	bounding := slices.Collect(maps.Values(dockerCapabilities))
	profile, err := moby.GetDefaultProfile(&specs.Spec{
		Process: &specs.Process{Capabilities: &specs.LinuxCapabilities{Bounding: bounding}},
	})
	if err != nil {
		return err
	}
	filter, err := newFilter(action(profile.DefaultAction, profile.DefaultErrnoRet))
	if err != nil {
		return err
	}
	for _, name := range profile.Architectures {
		arch, err := seccomp.GetArchFromString(strings.TrimPrefix(string(name), "SCMP_ARCH_"))
		if err != nil {
			return err
		}
		if err := filter.AddArch(arch); err != nil {
			return err
		}
	}
	var newest seccomp.ScmpSyscall
	for _, rule := range profile.Syscalls {
		for _, name := range rule.Names {
			call, err := seccomp.GetSyscallFromName(name)
			if errors.Is(err, seccomp.ErrSyscallDoesNotExist) {
				continue // as runc does, for a call that libseccomp doesn't know yet
			}
			if err := errors.Join(err, addRule(filter, call, rule)); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
			newest = max(newest, call)
		}
	}
	if err := filter.Load(); err != nil {
		return err
	}
	return hideCallsAfter(newest)
}

func newFilter(otherwise seccomp.ScmpAction) (*seccomp.ScmpFilter, error) {
	filter, err := seccomp.NewFilter(otherwise)
	if err != nil {
		return nil, err
	}
	// Docker leaves no_new_privs off, which only root can do.
	return filter, filter.SetNoNewPrivsBit(os.Geteuid() != 0)
}

func action(name specs.LinuxSeccompAction, errno *uint) seccomp.ScmpAction {
	switch {
	case name == specs.ActAllow:
		return seccomp.ActAllow
	case name != specs.ActErrno:
		return seccomp.ActInvalid
	case errno == nil:
		return seccomp.ActErrno.SetReturnCode(int16(unix.EPERM))
	default:
		return seccomp.ActErrno.SetReturnCode(int16(*errno))
	}
}

func addRule(filter *seccomp.ScmpFilter, call seccomp.ScmpSyscall, rule specs.LinuxSyscall) error {
	var conditions []seccomp.ScmpCondition
	for _, arg := range rule.Args {
		condition, err := seccomp.MakeCondition(arg.Index, comparisons[arg.Op], arg.Value, arg.ValueTwo)
		if err != nil {
			return err
		}
		conditions = append(conditions, condition)
	}
	return filter.AddRuleConditional(call, action(rule.Action, rule.ErrnoRet), conditions)
}

// hideCallsAfter answers ENOSYS for calls newer than the profile, as runc
// does, so that programs fall back to older ones.
func hideCallsAfter(newest seccomp.ScmpSyscall) error {
	filter, err := newFilter(seccomp.ActAllow)
	if err != nil {
		return err
	}
	if err := filter.SetBadArchAction(seccomp.ActAllow); err != nil {
		return err
	}
	const beyondAnyKernel = 512
	for call := newest + 1; call < beyondAnyKernel; call++ {
		if err := filter.AddRule(call, seccomp.ActErrno.SetReturnCode(int16(unix.ENOSYS))); err != nil {
			return err
		}
	}
	return filter.Load()
}
