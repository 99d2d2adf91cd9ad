//go:build unix

package daemon

import "syscall"

// apart keeps the Ctrl-C that ends the daemon from ending the browser.
func apart() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
