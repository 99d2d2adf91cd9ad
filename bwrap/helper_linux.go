package bwrap

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/signal"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/jail-sandbox/jail/internal/spawn"
)

// helperArgument makes the program act as pid 1 inside bubblewrap.
const helperArgument = "--jail-bwrap-helper"

// The helper's descriptors.
const (
	selfFD = iota + 3
	ordersFD
	controlFD
	factoryFD
	firstCommandFD
)

// orders carry a command to the helper. Its strings go as bytes, which JSON
// leaves unchanged.
type orders struct {
	Limits    spawn.Command
	Path, Dir []byte
	Args, Env []byte
}

func writeOrders(file *os.File, command spawn.Command) error {
	for _, text := range [...][]string{command.Args, command.Env} {
		if strings.Contains(strings.Join(text, ""), "\x00") {
			return errors.New("an argument or variable holds a NUL byte")
		}
	}
	o := orders{
		command, []byte(command.Path), []byte(command.Dir),
		[]byte(strings.Join(command.Args, "\x00")), []byte(strings.Join(command.Env, "\x00")),
	}
	o.Limits.Args, o.Limits.Env = nil, nil
	return json.NewEncoder(file).Encode(&o)
}

func readOrders() (spawn.Command, error) {
	file := os.NewFile(ordersFD, "orders")
	defer file.Close()
	var o orders
	err := json.NewDecoder(io.NewSectionReader(file, 0, math.MaxInt64)).Decode(&o)
	command := o.Limits
	command.Path, command.Dir = string(o.Path), string(o.Dir)
	command.Args, command.Env = strings.Split(string(o.Args), "\x00"), strings.Split(string(o.Env), "\x00")
	return command, err
}

//nolint:gochecknoinits // A program that uses the library has no other place for this.
func init() {
	if len(os.Args) != 2 || os.Args[1] != helperArgument || os.Getpid() != 1 {
		return
	}
	if err := help(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	os.Exit(0)
}

// help forks the keeper and waits for it.
func help() error {
	// No filter holds this process, so the command must not be able to trace it.
	if err := unix.Prctl(unix.PR_SET_DUMPABLE, 0, 0, 0, 0); err != nil {
		return os.NewSyscallError("prctl", err)
	}
	// The runtime unblocks the signals that would end it. They are the command's.
	for _, fatal := range [...]os.Signal{
		unix.SIGHUP, unix.SIGINT, unix.SIGQUIT, unix.SIGTERM, unix.SIGABRT,
		unix.SIGILL, unix.SIGTRAP, unix.SIGBUS, unix.SIGFPE, unix.SIGSEGV, unix.SIGSTKFLT, unix.SIGSYS,
	} {
		if !signal.Ignored(fatal) {
			signal.Notify(make(chan os.Signal, 1), fatal)
		}
	}
	command, err := readOrders()
	if err != nil {
		return err
	}
	ended := make(chan error)
	spawn.OnOwnThread(func() { ended <- forkAndWait(command) })
	return <-ended
}

func forkAndWait(command spawn.Command) error {
	ends := spawn.Ends{Control: controlFD, Factory: factoryFD}
	keeper, err := spawn.Fork(&spawn.Plan{Command: command, Ruleset: -1}, ends)
	if err != nil {
		return err
	}
	ends.Close()
	for _, fd := range command.Files {
		_ = unix.Close(fd) // -1 stands for none.
	}
	for {
		if _, err := unix.Wait4(keeper, nil, 0, nil); !errors.Is(err, unix.EINTR) {
			return err
		}
	}
}
