//go:build unix

package main

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

var fileActions = map[string]action{
	// Unlike mv, it does not fall back to copying.
	"rename":   func(args []string) error { return unix.Rename(args[0], args[1]) },
	"truncate": func(args []string) error { return unix.Truncate(args[0], 0) },
	"open-truncating": func(args []string) error {
		_, err := unix.Open(args[0], unix.O_RDONLY|unix.O_TRUNC, 0)
		return err
	},
	"fchmod":  throughReadOnly(func(fd int) error { return unix.Fchmod(fd, 0o777) }),
	"futimes": throughReadOnly(func(fd int) error { return unix.Futimes(fd, make([]unix.Timeval, 2)) }),
	"setxattr": func(args []string) error {
		return lacking("extended attributes", unix.Setxattr(args[0], "user.probe", []byte("x"), 0), unix.ENOTSUP)
	},
	"open-numbered": openNumbered,
}

func throughReadOnly(change func(fd int) error) action {
	return func(args []string) error {
		fd, err := unix.Open(args[0], unix.O_RDONLY, 0)
		if err != nil {
			return err
		}
		return change(fd)
	}
}

// openNumbered prints a file that it opens relative to an inherited folder.
func openNumbered(args []string) error {
	fd, err := unix.Openat(number(args[0]), args[1], unix.O_RDONLY, 0)
	if err != nil {
		return err
	}
	_, err = os.Stdout.ReadFrom(os.NewFile(uintptr(fd), args[1]))
	return err
}

// lacking turns the errors that mean "not on this machine" into a lackError.
func lacking(feature string, err error, absent ...unix.Errno) error {
	for _, errno := range absent {
		if errors.Is(err, errno) {
			return lackError(fmt.Sprintf("%s (%v)", feature, err))
		}
	}
	return err
}
