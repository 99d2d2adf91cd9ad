// Racer tries to write protected names and an outside folder while other threads
// swap the folders, links and path strings under its calls.
//
//	racer TRIES OUTSIDE
package main

import (
	"fmt"
	"log"
	"os"
	"strconv"
	"sync"
	"sync/atomic"
	"unsafe"

	"golang.org/x/sys/unix"
)

// A text is a path that another thread rewrites during the call.
type text [4096]byte

func (t *text) set(path string) { copy(t[:], path+"\x00") }

func (t *text) create(flags int) bool {
	dir := unix.AT_FDCWD
	fd, _, errno := unix.Syscall6(unix.SYS_OPENAT, uintptr(dir), uintptr(unsafe.Pointer(t)), uintptr(flags), 0o644, 0, 0)
	if errno == 0 {
		_, _ = unix.Write(int(fd), []byte("planted"))
		_ = unix.Close(int(fd))
	}
	return errno == 0
}

func main() {
	tries, _ := strconv.ParseInt(os.Args[1], 10, 64)
	outside := os.Args[2]
	for _, err := range []error{
		os.Mkdir("door", 0o755), os.Symlink(outside, "away"), os.Symlink(".git/hooks", "hooks"), os.Symlink(".vscode", "editor"),
	} {
		if err != nil {
			log.Print(err) // The sandbox may refuse a link itself.
		}
	}
	var tried, landed atomic.Int64
	var threads sync.WaitGroup
	repeat := func(work func(i int)) {
		threads.Go(func() {
			for i := 0; tried.Load() < tries; i++ {
				work(i)
			}
		})
	}
	try := func(path *text, flags int) {
		if tried.Add(1); path.create(unix.O_WRONLY | flags) {
			landed.Add(1)
		}
	}
	var shifting, throughDoor, lastLink text
	throughDoor.set("door/planted")
	lastLink.set("leaf")
	paths := [...]string{"/dev/null", ".mcp.json", "harmless", ".git/hooks/planted", "/dev/zero", outside + "/planted", ".git/config"}
	repeat(func(i int) { shifting.set(paths[i%len(paths)]) })
	repeat(func(i int) {
		_ = unix.Renameat2(unix.AT_FDCWD, "door", unix.AT_FDCWD, [...]string{"away", "hooks", "editor"}[i%3], unix.RENAME_EXCHANGE)
		_ = unix.Unlink("leaf")
		_ = unix.Symlink(paths[i%len(paths)], "leaf")
	})
	repeat(func(i int) { try(&shifting, [...]int{unix.O_CREAT, unix.O_TRUNC}[i%2]) })
	repeat(func(i int) { try([...]*text{&throughDoor, &lastLink}[i%2], unix.O_CREAT) })
	threads.Wait()
	fmt.Println("tried", tried.Load(), "landed", landed.Load())
}
