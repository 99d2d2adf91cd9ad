// Package supervisor answers the system calls that a confined command's
// seccomp filter hands over.
//
// Landlock can only grant whole trees, and knows nothing of names that do not
// exist yet, so the command is given no right to write at all. The supervisor
// copies each call's arguments once, judges the copy, and performs the call
// itself. It lets a call proceed in the kernel only where the kernel would stop
// anything harmful, because the command can change its arguments meanwhile.
//
// One thread serves a run, so nothing that the run does can come between a
// check and its use. Only calls that may block go to other threads, after they
// have been judged.
package supervisor
