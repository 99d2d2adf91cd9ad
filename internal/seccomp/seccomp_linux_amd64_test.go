package seccomp

import (
	"encoding/binary"
	"testing"

	"golang.org/x/net/bpf"
	"golang.org/x/sys/unix"
)

// verdict runs a filter on one call.
func verdict(t *testing.T, v Variant, arch, call uint32, args ...uint64) uint32 {
	t.Helper()
	raw := make([]bpf.RawInstruction, len(Program(v))/unix.SizeofSockFilter)
	if _, err := binary.Decode([]byte(Program(v)), binary.LittleEndian, raw); err != nil {
		t.Fatal(err)
	}
	instructions, _ := bpf.Disassemble(raw)
	vm, err := bpf.NewVM(instructions)
	if err != nil {
		t.Fatal(err)
	}
	// The interpreter loads words as the network orders them.
	words := [16]uint32{call, arch}
	for i, arg := range args {
		words[4+2*i], words[5+2*i] = uint32(arg), uint32(arg>>32)
	}
	data, _ := binary.Append(nil, binary.BigEndian, words)
	result, err := vm.Run(data)
	if err != nil {
		t.Fatal(err)
	}
	return uint32(result)
}

func TestEveryVariantStopsWhatIsNeverAllowed(t *testing.T) {
	const native, x32Bit, ignoredBits = unix.AUDIT_ARCH_X86_64, 1 << 30, 1 << 40
	for v := range VariantLimit {
		if !v.Valid() {
			continue
		}
		if got := verdict(t, v, native, unix.SYS_READ); got != unix.SECCOMP_RET_ALLOW {
			t.Errorf("variant %d: read gives %#x", v, got)
		}
		for name, got := range map[string]uint32{
			"a 32-bit call":            verdict(t, v, unix.AUDIT_ARCH_I386, 3),
			"an x32 call":              verdict(t, v, native, x32Bit|unix.SYS_READ),
			"a call from the future":   verdict(t, v, native, 600),
			"io_uring":                 verdict(t, v, native, unix.SYS_IO_URING_SETUP),
			"a user namespace":         verdict(t, v, native, unix.SYS_CLONE, unix.CLONE_NEWUSER),
			"typing, with stray bits":  verdict(t, v, native, unix.SYS_IOCTL, 0, ignoredBits|unix.TIOCSTI),
			"a vsock, with stray bits": verdict(t, v, native, unix.SYS_SOCKET, ignoredBits|unix.AF_VSOCK),
			"a packet socket":          verdict(t, v, native, unix.SYS_SOCKET, unix.AF_PACKET),
		} {
			if got == unix.SECCOMP_RET_ALLOW {
				t.Errorf("variant %d allows %s", v, name)
			}
		}
	}
}

func TestReadsReachTheSupervisorOnlyWhenAskedFor(t *testing.T) {
	for _, c := range []struct {
		variant Variant
		flags   uint64
		want    uint32
	}{
		{Supervised, unix.O_RDONLY, unix.SECCOMP_RET_ALLOW},
		{Supervised, unix.O_RDONLY | unix.O_TRUNC, unix.SECCOMP_RET_USER_NOTIF},
		{Supervised, unix.O_ACCMODE, unix.SECCOMP_RET_USER_NOTIF},
		{Supervised | Reads, unix.O_RDONLY, unix.SECCOMP_RET_USER_NOTIF},
		{0, unix.O_WRONLY, unix.SECCOMP_RET_ALLOW},
	} {
		if got := verdict(t, c.variant, unix.AUDIT_ARCH_X86_64, unix.SYS_OPENAT, 0, 0, c.flags); got != c.want {
			t.Errorf("variant %d, flags %#o: got %#x, want %#x", c.variant, c.flags, got, c.want)
		}
	}
}
