package landlock

import (
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/jail-sandbox/jail/internal/mounts"
	"github.com/jail-sandbox/jail/internal/spawn"
)

// Nothing in the sandbox may open these two, not even root, since they belong
// to the keeper. So what they cover gives an error, and never looks empty.
const (
	closedFolder = "/proc/1/fdinfo"
	closedFile   = "/proc/1/environ"
)

var currentFolder = spawn.Int(unix.AT_FDCWD)

func (p *plan) addMounts(s *spawn.Script) {
	// A copy keeps the flags that its source had when it was taken.
	copies := make([]spawn.Slot, len(p.mounts))
	p.copyTrees(s, mounts.Writable, copies)
	if p.mounts.Around("/") != mounts.Writable {
		setReadOnly(s, currentFolder, "/")
	}
	p.copyTrees(s, mounts.ReadOnly, copies)
	s.Call("mount /proc", unix.SYS_MOUNT, spawn.String("proc"), spawn.String("/proc"), spawn.String("proc"),
		spawn.Int(unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC))
	if p.spec.Policy.Read("/proc").Allowed {
		p.grantMount(s, "/proc", readFiles|listNames)
	}
	for i, mount := range p.mounts {
		if mount.Path == "/" {
			continue
		}
		if p.mounts[:i].Around(mount.Path) == mounts.Private {
			makeMountPoint(s, mount)
		}
		p.attach(s, mount, copies[i])
	}
}

func (p *plan) copyTrees(s *spawn.Script, kind mounts.Kind, copies []spawn.Slot) {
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
		spawn.Address(spawn.Copy(unix.MountAttr{Attr_set: unix.MOUNT_ATTR_RDONLY})), spawn.Int(unix.MOUNT_ATTR_SIZE_VER0))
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

func (p *plan) attach(s *spawn.Script, mount mounts.Mount, tree spawn.Slot) {
	target := spawn.String(mount.Path)
	switch mount.Kind {
	case mounts.Writable, mounts.ReadOnly:
		s.Call("bind "+mount.Path, unix.SYS_MOVE_MOUNT, spawn.From(tree), spawn.String(""), currentFolder, target,
			spawn.Int(unix.MOVE_MOUNT_F_EMPTY_PATH))
		s.Close(tree)
	case mounts.Private:
		s.Call("mount a private "+mount.Path, unix.SYS_MOUNT, spawn.String("tmpfs"), target, spawn.String("tmpfs"),
			spawn.Int(unix.MS_NOSUID|unix.MS_NODEV))
		p.grantMount(s, mount.Path, readFiles|listNames|makeSockets|p.writeRights())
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
func (p *plan) grantMount(s *spawn.Script, path string, rights uint64) {
	rule := spawn.Copy(unix.LandlockPathBeneathAttr{Allowed_access: rights & uint64(p.handled().HandledAccessFS)})
	fd := rule.Slot(unsafe.Offsetof(unix.LandlockPathBeneathAttr{}.Parent_fd))
	s.Call("open "+path, unix.SYS_OPENAT, currentFolder, spawn.String(path), spawn.Int(unix.O_PATH|unix.O_CLOEXEC)).SaveIn(fd)
	s.Call("add a Landlock rule for "+path, unix.SYS_LANDLOCK_ADD_RULE, spawn.RulesetArg(),
		spawn.Int(unix.LANDLOCK_RULE_PATH_BENEATH), spawn.Address(rule), spawn.Int(0))
	s.Close(fd)
}
