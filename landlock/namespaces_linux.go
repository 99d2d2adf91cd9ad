package landlock

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/jail-sandbox/jail/internal/mounts"
	"github.com/jail-sandbox/jail/internal/spawn"
)

const namespaces = unix.CLONE_NEWUSER | unix.CLONE_NEWNS | unix.CLONE_NEWPID | unix.CLONE_NEWNET | unix.CLONE_NEWIPC

// Nothing in the sandbox may open these two, not even root, since they belong
// to the keeper. So what they cover gives an error, and never looks empty.
const (
	closedFolder = "/proc/1/fdinfo"
	closedFile   = "/proc/1/environ"
)

var currentFolder = spawn.Int(unix.AT_FDCWD)

func (p *plan) addNamespaces(steps *spawn.Plan) {
	steps.Namespaces = namespaces
	s := &steps.Setup
	// A copy keeps the flags that its source had when it was taken.
	copies := make([]*spawn.Slot, len(p.mounts))
	p.copyTrees(s, mounts.Writable, copies)
	if p.mounts.Around("/") != mounts.Writable {
		setReadOnly(s, currentFolder, "/")
	}
	p.copyTrees(s, mounts.ReadOnly, copies)
	s.Call("mount /proc", unix.SYS_MOUNT, spawn.String("proc"), spawn.String("/proc"), spawn.String("proc"),
		spawn.Int(unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC))
	if p.spec.Policy.Read("/proc").Allowed {
		p.grantMount(steps, "/proc", readFiles|listNames)
	}
	steps.AwaitIDMaps()
	for i, mount := range p.mounts {
		if mount.Path == "/" {
			continue
		}
		if p.mounts[:i].Around(mount.Path) == mounts.Private {
			makeMountPoint(s, mount)
		}
		p.attach(steps, mount, copies[i])
	}
}

func (p *plan) copyTrees(s *spawn.Script, kind mounts.Kind, copies []*spawn.Slot) {
	for i, mount := range p.mounts {
		if mount.Kind != kind || mount.Path == "/" {
			continue
		}
		copies[i] = s.Call("bind "+mount.Path, unix.SYS_OPEN_TREE, currentFolder, spawn.String(mount.Path),
			spawn.Int(unix.OPEN_TREE_CLONE|unix.OPEN_TREE_CLOEXEC|unix.AT_RECURSIVE|unix.AT_SYMLINK_NOFOLLOW)).Save()
		if kind == mounts.ReadOnly {
			setReadOnly(s, spawn.From(copies[i]), "")
		}
	}
}

func setReadOnly(s *spawn.Script, dir spawn.Arg, path string) {
	s.Call("make mounts read-only", unix.SYS_MOUNT_SETATTR, dir, spawn.String(path), spawn.Int(unix.AT_RECURSIVE|unix.AT_EMPTY_PATH),
		spawn.Pointer(&unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY}), spawn.Int(unix.MOUNT_ATTR_SIZE_VER0))
}

func makeMountPoint(s *spawn.Script, mount mounts.Mount) {
	for i, c := range mount.Path + "/" {
		if c != '/' || i == 0 {
			continue
		}
		// If this fails, so does the mount.
		if i < len(mount.Path) || mount.IsDir {
			s.Call("make a folder", unix.SYS_MKDIRAT, currentFolder, spawn.String(mount.Path[:i]), spawn.Int(0o755)).Optional()
		} else {
			s.Call("make a file", unix.SYS_MKNODAT, currentFolder, spawn.String(mount.Path), spawn.Int(unix.S_IFREG|0o600)).Optional()
		}
	}
}

func (p *plan) attach(steps *spawn.Plan, mount mounts.Mount, tree *spawn.Slot) {
	s, target := &steps.Setup, spawn.String(mount.Path)
	switch mount.Kind {
	case mounts.Writable, mounts.ReadOnly:
		s.Call("bind "+mount.Path, unix.SYS_MOVE_MOUNT, spawn.From(tree), spawn.String(""), currentFolder, target,
			spawn.Int(unix.MOVE_MOUNT_F_EMPTY_PATH))
		s.Close(tree)
	case mounts.Private:
		s.Call("mount a private "+mount.Path, unix.SYS_MOUNT, spawn.String("tmpfs"), target, spawn.String("tmpfs"),
			spawn.Int(unix.MS_NOSUID|unix.MS_NODEV))
		p.grantMount(steps, mount.Path, readFiles|listNames|makeSockets|p.writeRights())
	case mounts.Hidden:
		source := closedFile
		if mount.IsDir {
			source = closedFolder
		}
		step := s.Call("hide "+mount.Path, unix.SYS_MOUNT, spawn.String(source), target, spawn.Int(0), spawn.Int(unix.MS_BIND))
		if p.supervised {
			step.Optional() // Landlock holds the files all the same.
		}
	}
}

// grantMount adds a rule for a file system that only the keeper can see.
func (p *plan) grantMount(steps *spawn.Plan, path string, rights uint64) {
	s := &steps.Setup
	rule := &unix.LandlockPathBeneathAttr{Allowed_access: rights & uint64(p.handled().HandledAccessFS)}
	s.Call("open "+path, unix.SYS_OPENAT, currentFolder, spawn.String(path), spawn.Int(unix.O_PATH|unix.O_CLOEXEC)).SaveIn(&rule.Parent_fd)
	s.Call("add a Landlock rule for "+path, unix.SYS_LANDLOCK_ADD_RULE, steps.RulesetArg(),
		spawn.Int(unix.LANDLOCK_RULE_PATH_BENEATH), spawn.Pointer(rule), spawn.Int(0))
	s.Close(&rule.Parent_fd)
}

// mapIDs gives the run the caller's own ids. Root gets every id, so that it
// still sees who owns each file.
func mapIDs(pid int) error {
	dir := "/proc/" + strconv.Itoa(pid) + "/"
	write := func(file string, own int) error {
		if os.Geteuid() == 0 && writeOnce(dir+file, everyID(file)) == nil {
			return nil
		}
		if file == "gid_map" {
			if err := writeOnce(dir+"setgroups", "deny"); err != nil {
				return err
			}
		}
		return writeOnce(dir+file, fmt.Sprintf("%d %d 1", own, own))
	}
	if err := errors.Join(write("uid_map", os.Geteuid()), write("gid_map", os.Getegid())); err != nil {
		return fmt.Errorf("map ids into the user namespace: %w", err)
	}
	return nil
}

func everyID(file string) string {
	ours, _ := os.ReadFile("/proc/self/" + file)
	var identity strings.Builder
	for line := range strings.Lines(string(ours)) {
		if fields := strings.Fields(line); len(fields) == 3 {
			identity.WriteString(fields[0] + " " + fields[0] + " " + fields[2] + "\n")
		}
	}
	return identity.String()
}

func writeOnce(file, text string) error {
	fd, err := unix.Open(file, unix.O_WRONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	_, err = unix.Write(fd, []byte(text))
	return err
}
