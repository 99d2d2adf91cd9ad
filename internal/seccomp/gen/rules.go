//go:build libseccomp

package main

import (
	"math"
	"slices"
	"strings"

	libseccomp "github.com/seccomp/libseccomp-golang"
	"golang.org/x/sys/unix"

	"github.com/jail-sandbox/jail/internal/keeper"
	"github.com/jail-sandbox/jail/internal/seccomp"
)

// Later calls include new ways to change attributes. Programs fall back from
// them as they do on an older kernel.
const newestReviewedCall = unix.SYS_CACHESTAT

// A rule applies to its calls when any one set of conditions holds, or always
// if there are none.
type rule struct {
	action libseccomp.ScmpAction
	calls  []string
	anyOf  []conditions
}

type conditions = []libseccomp.ScmpCondition

const notify = libseccomp.ActNotify

func rulesFor(v seccomp.Variant) []rule {
	rules := alwaysRefused(v)
	if v&seccomp.Supervised == 0 {
		return append(rules, unsupervised(v)...)
	}
	rules = slices.Concat(rules, opens(v), supervised())
	if v&seccomp.SharedHost != 0 {
		rules = append(rules, sharedHost()...)
	}
	if v&seccomp.Signals != 0 {
		rules = append(rules, signals(v)...)
	}
	return rules
}

func alwaysRefused(v seccomp.Variant) []rule {
	refuse := refusal(v, unix.EPERM)
	newNamespace := anyBit(0, unix.CLONE_NEWUSER, unix.CLONE_NEWNS, unix.CLONE_NEWNET, unix.CLONE_NEWPID,
		unix.CLONE_NEWIPC, unix.CLONE_NEWUTS, unix.CLONE_NEWCGROUP)
	return []rule{
		// The supervisor relies on the command seeing the tree that it sees.
		on(refuse, "mount umount2 pivot_root chroot setns open_tree move_mount fsopen fsconfig fsmount fspick mount_setattr"),
		on(refuse, "clone unshare", newNamespace...),
		// These hide their arguments, or whole operations, from a filter.
		on(fail(unix.ENOSYS), "clone3"),
		on(refusal(v, unix.ENOSYS), "io_uring_setup io_uring_enter io_uring_register"),
		// Files without a path, and the user's keyrings.
		on(refuse, "open_by_handle_at fanotify_init uselib keyctl add_key request_key"),
		// Kernel surface that builds do not need.
		on(refuse, "bpf perf_event_open userfaultfd syslog"),
		// Administration, which uid 0 can sometimes do with no capability.
		on(refuse, "init_module finit_module delete_module kexec_load kexec_file_load reboot swapon swapoff acct "+
			"quotactl quotactl_fd settimeofday clock_settime sethostname setdomainname iopl ioperm vhangup"),
		// Typing into the terminal, or taking it over.
		on(refuse, "ioctl", oneOf(1, unix.TIOCSTI, unix.TIOCLINUX, unix.TIOCSETD, unix.TIOCCONS)...),
		on(fail(unix.EPERM), "ioctl", oneOf(1, ioctlsThatWriteThroughReadOnlyFiles...)...),
		// TCP Fast Open connects without calling connect.
		on(fail(unix.EOPNOTSUPP), "sendto sendmmsg", anyBit(3, unix.MSG_FASTOPEN)...),
		on(fail(unix.EOPNOTSUPP), "sendmsg", anyBit(2, unix.MSG_FASTOPEN)...),
	}
}

var ioctlsThatWriteThroughReadOnlyFiles = []uint64{
	unix.FS_IOC_SETFLAGS, unix.FS_IOC_ENABLE_VERITY, unix.FS_IOC_SET_ENCRYPTION_POLICY,
	0x401c5820,             // FS_IOC_FSSETXATTR
	0x40087602, 0x40086604, // FS_IOC_SETVERSION, and ext4's own
	0x50009401, 0x50009417, // btrfs: create a snapshot
	0x5000940e, 0x50009418, // btrfs: create a subvolume
	0x5000940f, 0x5000943f, // btrfs: destroy a subvolume
	0x4008941a, // btrfs: set a subvolume's flags
}

func opens(v seccomp.Variant) []rule {
	if v&seccomp.Reads != 0 {
		return []rule{
			on(notify, "open", conditions{masked(1, unix.O_PATH, 0)}),
			on(notify, "openat", conditions{masked(2, unix.O_PATH, 0)}),
		}
	}
	writing := []uint64{unix.O_WRONLY, unix.O_RDWR, unix.O_CREAT, unix.O_TRUNC}
	return []rule{on(notify, "open", anyBit(1, writing...)...), on(notify, "openat", anyBit(2, writing...)...)}
}

func supervised() []rule {
	return []rule{
		on(notify, "creat openat2 truncate mkdir mkdirat mknod mknodat symlink symlinkat link linkat "+
			"rename renameat renameat2 unlink unlinkat rmdir umask"),
		// Landlock has no rights for these.
		on(notify, "chmod fchmod fchmodat chown fchown lchown fchownat utime utimes futimesat utimensat "+
			"setxattr lsetxattr fsetxattr removexattr lremovexattr fremovexattr"),
		on(notify, "close", oneOf(0, seccomp.StagingFD)...),
		on(notify, "socket bind listen connect"),
		on(notify, "socketpair", datagramPair...),
		on(notify, "sendto", nonZero(4)),
		on(notify, "prctl", oneOf(0, unix.PR_SET_DUMPABLE, keeper.EnclosingPrctl)...),
		// Sends the C library to open a new terminal by name, which is supervised.
		on(fail(unix.EPERM), "ioctl", oneOf(1, unix.TIOCGPTPEER)...),
		// A command that outlived the supervisor could otherwise answer its own calls.
		on(fail(unix.EBUSY), "seccomp", anyBit(1, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER)...),
	}
}

const (
	systemVIPC      = "shmget shmat shmctl msgget msgsnd msgrcv msgctl semget semop semtimedop semctl"
	processSettings = "prlimit64 sched_setaffinity sched_setparam sched_setscheduler sched_setattr"
	priorities      = "setpriority ioprio_set"
	messageQueues   = "mq_open mq_unlink"
)

func sharedHost() []rule {
	return []rule{
		on(notify, systemVIPC+" "+priorities+" "+messageQueues),
		on(notify, processSettings, nonZero(0)),
	}
}

func signals(v seccomp.Variant) []rule {
	if v&seccomp.SharedHost == 0 {
		// Only the process group reaches out of a pid namespace.
		return []rule{
			on(notify, "kill", oneOf(0, 0)...),
			on(fail(unix.EINVAL), "pidfd_send_signal", nonZero(3)),
		}
	}
	const fioSetOwn = 0x8901
	return []rule{
		on(notify, "kill tkill tgkill rt_sigqueueinfo rt_tgsigqueueinfo"),
		on(notify, "fcntl", oneOf(1, unix.F_SETOWN)...),
		// These name their target in a way that can change after it is checked.
		on(fail(unix.ENOSYS), "pidfd_send_signal"),
		on(fail(unix.EPERM), "fcntl", oneOf(1, unix.F_SETOWN_EX)...),
		on(fail(unix.EPERM), "ioctl", oneOf(1, fioSetOwn, unix.SIOCSPGRP)...),
	}
}

func unsupervised(v seccomp.Variant) []rule {
	allowed := []uint64{unix.AF_NETLINK, unix.AF_INET, unix.AF_INET6}
	var rules []rule
	if v&seccomp.NoUnixSockets == 0 {
		allowed = append(allowed, unix.AF_UNIX)
	} else {
		rules = append(rules, on(fail(unix.EACCES), "socketpair", datagramPair...))
	}
	families := []conditions{{{Argument: 0, Op: libseccomp.CompareGreater, Operand1: unix.AF_NETLINK}}}
	for family := range uint64(unix.AF_NETLINK) {
		if !slices.Contains(allowed, family) {
			families = append(families, conditions{{Argument: 0, Op: libseccomp.CompareEqual, Operand1: family}})
		}
	}
	return append(rules, on(fail(unix.EACCES), "socket", families...))
}

// A Unix datagram socket can send to any address, connected or not. SOCK_RAW
// is another name for one.
var datagramPair = []conditions{{masked(1, 0xf, unix.SOCK_DGRAM)}, {masked(1, 0xf, unix.SOCK_RAW)}}

func on(action libseccomp.ScmpAction, calls string, anyOf ...conditions) rule {
	return rule{action, strings.Fields(calls), anyOf}
}

func fail(errno unix.Errno) libseccomp.ScmpAction {
	return libseccomp.ActErrno.SetReturnCode(int16(errno))
}

// refusal goes through the supervisor where there is one, to be explained.
func refusal(v seccomp.Variant, errno unix.Errno) libseccomp.ScmpAction {
	if v&seccomp.Supervised != 0 {
		return notify
	}
	return fail(errno)
}

func masked(argument uint, mask, want uint64) libseccomp.ScmpCondition {
	return libseccomp.ScmpCondition{Argument: argument, Op: libseccomp.CompareMaskedEqual, Operand1: mask, Operand2: want}
}

func nonZero(argument uint) conditions {
	return conditions{{Argument: argument, Op: libseccomp.CompareNotEqual}}
}

func anyBit(argument uint, bits ...uint64) (anyOf []conditions) {
	for _, bit := range bits {
		anyOf = append(anyOf, conditions{masked(argument, bit, bit)})
	}
	return anyOf
}

// oneOf compares 32 bits, since the kernel ignores the rest of an int argument.
func oneOf(argument uint, values ...uint64) (anyOf []conditions) {
	for _, value := range values {
		anyOf = append(anyOf, conditions{masked(argument, math.MaxUint32, value)})
	}
	return anyOf
}
