//go:build unix

package harness

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// A User is who a fixture's files belong to and its commands run as.
type User struct {
	Name     string
	UID, GID int
}

const nobody = 65534

// CurrentUser is whoever runs the tests.
func CurrentUser() User {
	if os.Getuid() == 0 {
		return User{Name: "root"}
	}
	return User{Name: "user", UID: os.Getuid(), GID: os.Getgid()}
}

// Unprivileged is nobody when root runs the tests, and else the current user.
func Unprivileged() User {
	if os.Getuid() == 0 {
		return User{Name: "user", UID: nobody, GID: nobody}
	}
	return CurrentUser()
}

// Users lists everyone that the tests can run as.
func Users() []User {
	if os.Getuid() == 0 {
		return []User{CurrentUser(), Unprivileged()}
	}
	return []User{CurrentUser()}
}

func (u User) credential() *syscall.Credential {
	if u.UID == os.Getuid() {
		return nil
	}
	return &syscall.Credential{Uid: uint32(u.UID), Gid: uint32(u.GID)}
}

// searchPath is the caller's PATH with the suite's programs first. Version
// managers' shims need the real home directory, so they are left out, as is
// whatever another user can't reach.
func searchPath(user User) string {
	dirs := []string{binDir()}
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if filepath.IsAbs(dir) && filepath.Base(dir) != "shims" && (user.credential() == nil || openToAll(dir)) {
			dirs = append(dirs, dir)
		}
	}
	return strings.Join(dirs, string(filepath.ListSeparator))
}

func openToAll(dir string) bool {
	info, err := os.Stat(dir)
	if err != nil || info.Mode()&0o001 == 0 {
		return false
	}
	return dir == "/" || openToAll(filepath.Dir(dir))
}
