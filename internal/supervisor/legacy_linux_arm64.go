package supervisor

import "golang.org/x/sys/unix"

const nativeArch = unix.AUDIT_ARCH_AARCH64

// dispatchLegacy has nothing to serve: arm64 has only the *at forms.
func (*Supervisor) dispatchLegacy(*call) (reply, bool) { return reply{}, false }
