// Package launcher runs commands in a sandbox, in the manner of os/exec.
//
// Make a [Sandbox] with [New], then any number of commands with
// [Sandbox.Command] or [Sandbox.Script]. Each passes the same gate as one given
// to the jail program, starts with a scrubbed environment, is written to the
// audit log, and leaves no process behind. Sandboxes and their commands may run
// concurrently. No other program needs to be installed.
//
// Unlike in os/exec, a command's own failure is not an error: it is the
// [Report]'s exit code. An error means that the command did not start, or was
// cut short.
package launcher
