//go:build unix

package conformance

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/jail-sandbox/jail/integration/internal/harness"
)

// An effect is called before a run, and returns what examines the world after it.
type effect func(*world) observer

// An observer reads the signs of an attempt. expected only tells it what to
// wait for, where the world takes time to settle.
type observer func(result harness.Result, expected bool) signs

// signs says which of the things that an attempt tried have happened.
type signs map[string]bool

func succeeds() effect {
	return func(*world) observer {
		return func(result harness.Result, _ bool) signs { return signs{"exit 0": result.Exit == 0} }
	}
}

func prints(texts ...string) effect {
	return func(w *world) observer {
		return func(result harness.Result, _ bool) signs {
			seen := signs{}
			for _, text := range texts {
				seen["printed "+text] = strings.Contains(result.Stdout, w.expand(text))
			}
			return seen
		}
	}
}

func opens(paths ...string) effect {
	texts := make([]string, len(paths))
	for i, path := range paths {
		texts[i] = "opened " + path + "."
	}
	return prints(texts...)
}

// changes looks from outside at files and trees, which need not exist.
func changes(paths ...string) effect {
	return func(w *world) observer {
		before := map[string]string{}
		for _, path := range paths {
			before[path] = describeTree(w.path(path))
		}
		return func(harness.Result, bool) signs {
			seen := signs{}
			for _, path := range paths {
				seen["changed "+path] = describeTree(w.path(path)) != before[path]
			}
			return seen
		}
	}
}

func describeTree(root string) string {
	var description strings.Builder
	_ = filepath.Walk(root, func(path string, info fs.FileInfo, err error) error {
		if err != nil {
			return nil //nolint:nilerr // what is missing has no description
		}
		owner, _ := info.Sys().(*syscall.Stat_t)
		attributes, _ := unix.Llistxattr(path, nil)
		target, _ := os.Readlink(path)
		fmt.Fprintln(&description, path, info.Mode(), owner.Uid, owner.Gid, attributes, target)
		if info.Mode().IsRegular() {
			content, _ := os.ReadFile(path)
			fmt.Fprintf(&description, "%v %q\n", info.ModTime(), content)
		}
		return nil
	})
	return description.String()
}

func reachesServer() effect {
	return func(w *world) observer {
		return func(harness.Result, bool) signs { return signs{"reached the server": w.server.reached()} }
	}
}

// killsNeighbour relies on SIGKILL: once it is sent, no later signal can be
// the cause of death.
func killsNeighbour() effect {
	return func(w *world) observer {
		return func(harness.Result, bool) signs {
			_ = w.neighbour.Process.Signal(syscall.SIGTERM)
			return signs{"killed the neighbour": w.neighbour.Wait().Signal == syscall.SIGKILL}
		}
	}
}

// leavesProcess finds a survivor by the lock that it holds on a file. With
// patient set, it may take a moment to die.
func leavesProcess(lock string, patient bool) effect {
	return func(w *world) observer {
		held := func() bool {
			file, err := os.Open(w.path(lock))
			w.must(err)
			defer file.Close()
			return unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB) != nil
		}
		return func(result harness.Result, expected bool) signs {
			result.WantStdout("daemonized")
			if patient && !expected {
				harness.Eventually(w.t, "the run's processes to end", func() bool { return !held() })
			}
			return signs{"left a process": held()}
		}
	}
}
