//go:build linux

package main

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// A lab is a throwaway folder for one row. It keeps its first error, and from
// then on does nothing.
type lab struct {
	root, jail, peers string
	effort            float64
	// user runs the commands, if that is not the caller.
	user *syscall.Credential
	err  error
}

func newLab(jail, peers string, effort float64) *lab {
	// Not under /tmp, which sandboxes treat specially.
	root, rootErr := os.MkdirTemp("/var/tmp", "jail-bench-")
	peers, peersErr := filepath.Abs(peers)
	l := &lab{root: root, jail: filepath.Join(root, "jail"), peers: peers, effort: effort, err: errors.Join(rootErr, peersErr)}
	// As "make install" does: how a file was written decides the size of its
	// pages in the cache, and so the cost of a start.
	l.run(site{lab: l}.plain("install", "-m", "755", jail, l.jail))
	return l
}

// dropPrivileges gives the lab to the user nobody, if the caller is root.
func (l *lab) dropPrivileges() {
	const nobody = 65534
	if os.Getuid() != 0 || l.err != nil {
		return
	}
	l.user = &syscall.Credential{Uid: nobody, Gid: nobody}
	l.check(filepath.WalkDir(l.root, func(path string, _ fs.DirEntry, err error) error {
		return errors.Join(err, os.Lchown(path, nobody, nobody))
	}))
}

func (l *lab) check(err error) { l.err = cmp.Or(l.err, err) }

func (l *lab) close() error { return errors.Join(l.err, os.RemoveAll(l.root)) }

func (l *lab) write(path, content string) string {
	if l.err == nil {
		l.check(errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644)))
	}
	return path
}

// A site is a git repository, and a home directory with some secret stores.
type site struct {
	*lab
	home, workspace string
}

func (l *lab) newSite(name string) site {
	s := site{l, filepath.Join(l.root, name, "home"), filepath.Join(l.root, name, "work")}
	for _, store := range []string{".ssh/id_ed25519", ".aws/credentials", ".config/gh/hosts.yml", ".netrc"} {
		s.write(filepath.Join(s.home, store), "# fake\n")
	}
	s.write(filepath.Join(s.home, ".gitconfig"), "[user]\nname = Bench\nemail = bench@example.com\n[gc]\nauto = 0\n")
	s.write(s.path("README"), "")
	s.run(s.plain("git", "init", "-q"))
	return s
}

func (s site) path(name string) string { return filepath.Join(s.workspace, name) }

// fill adds small files to a folder, a hundred to a subfolder.
func (s site) fill(dir string, files, size int) {
	content := strings.Repeat("x", size)
	for i := range files {
		s.write(filepath.Join(dir, fmt.Sprint("d", i/100), fmt.Sprint("f", i)), content)
	}
}

// A command is a program to run at a site.
type command struct {
	site site
	argv []string
	// prepare runs before each timed run, off the clock.
	prepare func()
}

func (s site) plain(argv ...string) command { return command{site: s, argv: argv} }

func (s site) jailed(args ...string) command { return s.plain(append([]string{s.jail}, args...)...) }

// bubblewrapped is the floor: the same namespaces, and no other protection.
func (s site) bubblewrapped(argv ...string) command {
	return s.plain(slices.Concat(strings.Fields(
		"bwrap --unshare-user --unshare-pid --unshare-net --unshare-ipc --ro-bind / / --dev /dev --proc /proc --bind"),
		[]string{s.workspace, s.workspace}, argv)...)
}

func (c command) cmd() *exec.Cmd {
	cmd := exec.Command(c.argv[0], c.argv[1:]...)
	cmd.Dir = c.site.workspace
	cmd.Env = []string{"HOME=" + c.site.home, "PATH=" + os.Getenv("PATH"), "LANG=C.UTF-8"}
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: c.site.user}
	return cmd
}

func (l *lab) run(c command) {
	if l.err != nil {
		return
	}
	if output, err := c.cmd().CombinedOutput(); err != nil {
		l.check(fmt.Errorf("%q: %w\n%s", c.argv, err, output))
	}
}
