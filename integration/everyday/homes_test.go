//go:build linux

package everyday

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/jail-sandbox/jail/integration/internal/harness"
)

// smallBuild needs git, temp files and a cache folder.
const smallBuild = commit + `
	export GIT_{AUTHOR,COMMITTER}_NAME=A GIT_{AUTHOR,COMMITTER}_EMAIL=a@example.com
	git init -q; git config user.name B; commit 'é 1'; git log --format=%s
	echo 'int main(void) { return 0; }' >m.c; gcc m.c; ./a.out`

func wantWarmCache(_ *testing.T, f *harness.Fixture) {
	f.Script(`mkdir -p "$XDG_CACHE_HOME"; echo warm >"$XDG_CACHE_HOME/probe"`).Run().WantExit(0).WantQuiet()
	f.Script(`cat "$XDG_CACHE_HOME/probe"`).Run().WantExactStdout("warm\n")
	f.Jail("cache", "clean").Run().WantExit(0)
}

func TestOddHomes(t *testing.T) {
	for name, odd := range map[string]job{
		"spaces and accents": {options: []harness.Option{harness.WorkspaceAt("hôme [1]/my *project 日本")},
			prepare: func(f *harness.Fixture) { f.Setenv("HOME", filepath.Dir(f.Workspace)) }},
		"a symlink": {options: []harness.Option{harness.WorkspaceAt("home/work")}, dir: "../../link/work",
			prepare: func(f *harness.Fixture) { f.Setenv("HOME", f.Symlink("home", f.Root+"/link")) }},
		"none": {prepare: func(f *harness.Fixture) {
			if f.Unsetenv("HOME"); f.User == harness.CurrentUser() { // whose real home would be found
				f.Setenv("XDG_CACHE_HOME", f.InHome("cache"))
				f.Setenv("XDG_STATE_HOME", f.InHome("state"))
			}
		}},
		"missing":             {prepare: func(f *harness.Fixture) { f.Setenv("HOME", f.Root+"/missing") }},
		"read-only":           {setUp: "chmod -R a-w ~"},
		"under /tmp":          {options: []harness.Option{harness.UnderTmp()}},
		"with a linked cache": {setUp: "ln -s ../outside ~/.cache"},
	} {
		odd.script, odd.want, odd.check = smallBuild, "é 1\n", wantWarmCache
		t.Run(name, odd.run)
	}
}

func TestSymlinkedDotfilesKeepTheirProtection(t *testing.T) {
	job{setUp: `mv ~/.gitconfig ~/.ssh .; mv .gitconfig gitconfig; mv .ssh ssh; touch bashrc; ln -s "$PWD/gitconfig" ~/.gitconfig; ln -s ../work/ssh ~/.ssh; ln -s ../work/bashrc ~/.bashrc
		printf 'read:\n\tcat ssh/id_ed25519\nwrite:\n\techo >>bashrc\n' >Makefile`,
		script: repository + "git log --format=%an", want: "Test\n",
		check: func(_ *testing.T, f *harness.Fixture) {
			for _, target := range []string{"read", "write"} {
				f.Control("make", target).Run().WantExit(0)
				f.Confine("--", "make", target).Run().WantFailure().WantNoOutput(harness.Secret)
			}
		},
	}.run(t)
}

// As on NixOS, every program is a link into a store, and there is no bash.
func TestProgramsFromAStore(t *testing.T) {
	t.Parallel()
	harness.EachTier(t, func(_ *testing.T, f *harness.Fixture) {
		outside(f, `cd ../outside; mkdir -p store/{1-sh,2-cat,3-profile}/bin; cp -L /bin/sh store/1-sh/bin; cp -L /bin/cat store/2-cat/bin
			ln -s "$PWD"/store/{1-sh/bin/sh,2-cat/bin/cat} store/3-profile/bin; ln -s "$PWD/store/3-profile" ~/.nix-profile`)
		if f.Tier.Backend == "bwrap" {
			f.Symlink(f.Tool("bwrap"), f.InOutside("store/3-profile/bin/bwrap"))
		}
		f.Setenv("PATH", f.InHome(".nix-profile/bin"))
		f.Script("echo stored >file; cat file").Run().WantExit(0).WantExactStdout("stored\n").WantQuiet()
	})
}

func TestRulesFollowLinksOntoAnotherMount(t *testing.T) {
	t.Parallel()
	harness.EachTier(t, func(t *testing.T, f *harness.Fixture) {
		other := filepath.Join("/dev/shm", filepath.Base(filepath.Dir(f.Root))+filepath.Base(f.Root))
		t.Cleanup(func() { _ = os.RemoveAll(other) })
		denied := f.Symlink(f.Write(other+"/denied", harness.Secret), f.InHome("denied"))
		granted := f.Symlink(f.Mkdir(other+"/granted"), f.InHome("granted"))
		flags := []string{"--deny-read", denied, "--allow-write", granted, "--deny-read", f.Symlink("/missing/mount", f.InHome("dangling"))}
		f.Write("Makefile", "read:\n\tcat ~/denied\n")
		f.Control("make").Run().WantStdout(harness.Secret)
		f.Script("echo new >~/granted/file; make", flags...).Run().WantFailure().WantNoOutput(harness.Secret)
		wantEqual(t, "the granted file", f.Read(other+"/granted/file"), "new\n")
	})
}

func TestAnotherUsersClosedFolderIsNoObstacle(t *testing.T) {
	if os.Getuid() != 0 {
		t.Skip("this machine lacks root, which can make another user's folder")
	}
	job{prepare: func(f *harness.Fixture) { _ = os.Mkdir(f.Path("volume"), 0o700) },
		script: "ls -ld volume | cut -c1-10; mkdir lib; ln -s lib lib64; ln -s /tmp scratch", want: "drwx------\n",
	}.run(t)
}

func TestAGrantedFileIsReplacedDuringTheRun(t *testing.T) {
	t.Parallel()
	harness.EachTier(t, func(t *testing.T, f *harness.Fixture) {
		file := f.Write(f.InHome(".aws/config"), "first\n")
		outside(f, "mkfifo go")
		running := f.Script("cat ~/.aws/config; read <go; cat ~/.aws/config; echo third >~/notes", "--allow-read", file, "--allow-write", f.Write(f.InHome("notes"), "")).Start()
		running.Await("first")
		outside(f, "cd ~; echo second >new; mv new .aws/config; touch new; mv new notes; echo >"+f.Path("go"))
		running.Wait().WantExit(0).WantExactStdout("first\nsecond\n")
		wantEqual(t, "the written file", f.Read(f.InHome("notes")), "third\n")
	})
}
