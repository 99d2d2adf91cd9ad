// Fileops makes a seeded, random sequence of file system calls below the current
// folder, and prints each result and then the tree that it left.
//
//	fileops SEED COUNT
package main

import (
	"bufio"
	"fmt"
	"io/fs"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

type world struct {
	*rand.Rand
	out *bufio.Writer
	// base is two levels down, and a path has at most one "..", so no call strays.
	base string
	// files are open descriptors, some of them folders, or -1.
	files [4]int
}

func main() {
	seed, _ := strconv.ParseUint(os.Args[1], 10, 64)
	count, _ := strconv.Atoi(os.Args[2])
	top, err := filepath.Abs("tree" + os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	w := &world{Rand: rand.New(rand.NewPCG(seed, 0)), out: bufio.NewWriter(os.Stdout), base: top + "/base", files: [...]int{-1, -1, -1, -1}}
	for i := range count {
		w.comeHome(top)
		call, err := w.step()
		fmt.Fprintf(w.out, "%d %s: %v\n", i, strings.ReplaceAll(call, top, "TOP"), err)
	}
	w.printTree(top)
	if err := w.out.Flush(); err != nil {
		log.Fatal(err)
	}
}

// comeHome undoes whatever has led out of the base folder or locked us out of it.
func (w *world) comeHome(top string) {
	for _, dir := range [...]string{top, w.base} {
		if info, err := os.Lstat(dir); err != nil {
			_ = os.Mkdir(dir, 0o755)
			_ = os.Chmod(dir, 0o755)
		} else if info.Mode().Perm() != 0o755 {
			_ = os.Chmod(dir, 0o755)
		}
	}
	if here, _ := os.Readlink("/proc/self/cwd"); !strings.HasPrefix(here, w.base) || w.IntN(20) == 0 {
		if err := os.Chdir(w.base); err != nil {
			log.Fatal(err)
		}
	}
	for i, fd := range w.files {
		if at, _ := os.Readlink("/proc/self/fd/" + strconv.Itoa(fd)); fd >= 0 && !strings.HasPrefix(at, w.base) {
			w.keep(i, -1)
		}
	}
}

// keep gives each slot a fixed number, so that paths through /proc compare equal.
func (w *world) keep(slot, fd int) {
	const firstNumber = 100
	_ = unix.Close(w.files[slot])
	w.files[slot] = -1
	if fd >= 0 && unix.Dup3(fd, firstNumber+slot, 0) == nil {
		w.files[slot] = firstNumber + slot
	}
	_ = unix.Close(fd)
}

func (w *world) printTree(top string) {
	err := filepath.WalkDir(top, func(path string, _ fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		info, err := os.Lstat(path)
		if err != nil {
			return err
		}
		stat, _ := info.Sys().(*syscall.Stat_t)
		target, _ := os.Readlink(path)
		size, fixedTime := info.Size(), info.ModTime().Unix()
		if info.IsDir() || target != "" {
			size = 0
		}
		if fixedTime > 1e6 {
			fixedTime = -1
		}
		line := fmt.Sprintln(path, info.Mode(), stat.Nlink, size, fixedTime, target)
		fmt.Fprint(w.out, strings.ReplaceAll(line, top, "TOP"))
		if info.IsDir() {
			return os.Chmod(path, 0o700)
		}
		return nil
	})
	if err != nil {
		log.Fatal(err)
	}
}
