package seatbelt

// systemRules is the part of the profile that no policy changes.
const systemRules = `(version 1)
(deny default)

; Processes: the run's own, and no others.
(allow process-exec process-fork)
(deny process-info*)
(allow process-info* signal mach-priv-task-port (target same-sandbox))
(allow ipc-posix-sem ipc-posix-shm)

; By name, since kern.procargs2 holds other processes' environments.
(allow sysctl-read
  (sysctl-name-prefix "hw.")
  (sysctl-name-prefix "machdep.cpu.")
  (sysctl-name-prefix "kern.os")
  (sysctl-name-prefix "kern.max")
  (sysctl-name-prefix "kern.proc.pid.")
  (sysctl-name-prefix "kern.proc.pgrp.")
  (sysctl-name "kern.argmax")
  (sysctl-name "kern.boottime")
  (sysctl-name "kern.hostname")
  (sysctl-name "kern.ipc.somaxconn")
  (sysctl-name "kern.ngroups")
  (sysctl-name "kern.secure_kernel")
  (sysctl-name "kern.usrstack64")
  (sysctl-name "kern.version")
  (sysctl-name "sysctl.proc_cputype")
  (sysctl-name "vm.loadavg"))
; The JVM asks a question through this one.
(allow sysctl-write (sysctl-name "kern.grade_cputype"))

; User names, temporary folders, logging and notifications. The keychain, the
; pasteboard, the resolver and whatever starts applications stay out of reach.
(allow mach-lookup
  (global-name "com.apple.system.opendirectoryd.libinfo")
  (global-name "com.apple.system.opendirectoryd.membership")
  (global-name "com.apple.bsd.dirhelper")
  (global-name "com.apple.logd")
  (global-name "com.apple.system.logger")
  (global-name "com.apple.system.notification_center"))

; F_MAKECOMPRESSED and F_TRANSFEREXTENTS change a file that is open only for
; reading, and the default does not cover them.
(deny system-fcntl (fcntl-command 80 110))
`

// addDevices comes after the rules on files, so that no grant opens /dev.
func (p *profile) addDevices() {
	const terminals = `(regex #"^/dev/ttys[0-9]+$")`
	p.section("The usual devices, and the terminals that the run has or makes.")
	p.rule(deny, "file-read* file-write*", `(subpath "/dev")`)
	p.rule(allow, "file-read* file-write-data file-ioctl",
		`(literal "/dev/null")`, `(literal "/dev/zero")`, `(literal "/dev/random")`, `(literal "/dev/urandom")`,
		`(literal "/dev/tty")`, `(literal "/dev/ptmx")`, `(literal "/dev/dtracehelper")`, `(subpath "/dev/fd")`)
	p.source.WriteString("(allow pseudo-tty)\n")
	p.rule(allow, "file-read* file-write*", all(terminals, `(extension "com.apple.sandbox.pty")`))
	p.rule(allow, "file-ioctl", terminals)
	p.rule(deny, "file-ioctl", "(ioctl-command TIOCSTI)")
}
