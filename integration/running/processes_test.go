//go:build unix

package running

import (
	"path/filepath"
	"testing"

	"github.com/jail-sandbox/jail/integration/internal/harness"
)

func TestProcessesOfARunReachEachOther(t *testing.T) {
	const script = `use Socket; use IO::Socket::UNIX;
		socketpair(A, B, AF_UNIX, SOCK_DGRAM, 0) or die "socketpair: $!";
		send(A, "pair ", 0) or die "send: $!"; recv(B, $m, 9, 0); print $m;
		$path = "$ENV{TMPDIR}/socket";
		$server = IO::Socket::UNIX->new(Local => $path, Listen => 1) or die "bind: $!";
		if (!fork) { $c = IO::Socket::UNIX->new(Peer => $path) or die "connect: $!"; print $c "named"; POSIX::_exit(0) }
		$c = $server->accept; print <$c>; wait; unlink $path;`
	eachTier(t, func(_ *testing.T, f *harness.Fixture) {
		f.Tool("perl")
		f.Setenv("TMPDIR", f.TempDir("/tmp"))
		f.Confine("--", "perl", "-MPOSIX", "-e", script).Run().WantExit(0).WantExactStdout("pair named").WantQuiet()
	})
}

func TestAStoreLikeLayout(t *testing.T) {
	eachTier(t, func(_ *testing.T, f *harness.Fixture) {
		store := f.Mkdir(f.InOutside("store/0123-tools/bin"))
		f.Control("cp", f.Tool("bash"), f.Tool("cat"), store).Run().WantExit(0)
		jail := f.Confine("-c", `cat <<< "$BASH"`)
		profile := f.Symlink(filepath.Dir(store), f.InHome(".nix-profile"))
		jail.WithEnv("PATH=" + profile + "/bin:/no/such/folder:" + filepath.Dir(f.Tool("env"))).Run().WantExit(0).WantQuiet().WantStdout(profile)
	})
}

func TestAPlantedShellIsPassedOver(t *testing.T) {
	f := newFixture(t)
	planted := filepath.Dir(f.WriteExecutable("node_modules/.bin/bash", "#!/bin/sh\necho planted\n"))
	path := "PATH=" + planted + ":/usr/bin:/bin"
	f.Control("env", path, "bash", "-c", "echo real").Run().WantExactStdout("planted\n")
	f.Script("echo real").WithEnv(path).Run().WantExactStdout("real\n")
}

func TestADockerSocketIsAnnounced(t *testing.T) {
	f := newFixture(t)
	f.Confine("--allow-unix-socket", f.InOutside("docker.sock"), "--", "true").Run().WantExit(0).WantStderr("docker.sock amounts to full access")
	f.Confine("--allow-unix-socket", f.InOutside("echo.sock"), "--", "true").Run().WantExit(0).WantQuiet()
}
