//go:build unix

package network

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/cgi"
	"os"
	"os/exec"
	"os/user"
	"strings"
	"testing"

	"github.com/jail-sandbox/jail/integration/internal/harness"
	"github.com/jail-sandbox/jail/internal/nettest"
)

func needingToken(handler http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if hasToken(r) {
			handler.ServeHTTP(w, r)
			return
		}
		w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
		w.WriteHeader(http.StatusUnauthorized)
	}
}

const firstCommit = "git init -q && git commit -q --allow-empty -m first"

func TestGitPushesWithATokenThatItCannotRead(t *testing.T) {
	t.Parallel()
	harness.EachTier(t, func(t *testing.T, f *harness.Fixture) {
		// The server runs as whoever runs the tests.
		remote := harness.New(t)
		remote.ControlScript("git init -q --bare repo.git && git -C repo.git config http.receivepack true").Run().WantExit(0)
		s := newSite(t, f, needingToken(&cgi.Handler{
			Path: remote.Tool("git"), Args: []string{"http-backend"}, Stderr: io.Discard,
			Env: []string{"GIT_PROJECT_ROOT=" + remote.Workspace, "GIT_HTTP_EXPORT_ALL=1", "HOME=" + remote.Home},
		}))
		f.ControlScript(firstCommit).Run().WantExit(0)
		f.Control("git", "ls-remote", s.http("x:"+token+"@127.0.0.1")+"/repo.git").Run().WantExit(0)

		f.Script("git push " + s.https("x:$TOKEN@ok.test") + "/repo.git main").Run().WantFailure().WantStderr("Authentication failed")
		f.Script("GIT_TRACE_CURL=1 GIT_TRACE_REDACT=0 git push " + s.https("x:$TOKEN@auth.test") + "/repo.git main").Run().WantExit(0).WantNoOutput(token)
		remote.Control("git", "-C", "repo.git", "log", "--format=%s", "main").Run().WantExactStdout("first\n")
		f.Script("git clone -q " + s.http("x:$TOKEN@auth.test") + "/repo.git copy && git -C copy log --format=%s").Run().WantExactStdout("first\n")

		f.Confine("--", "git", "clone", s.https("unlisted.test")+"/repo.git").Run().
			WantExit(128).WantStderr(fmt.Sprint("--allow-domain unlisted.test:", s.secure))
	})
}

// serveSSH runs sshd for each connection, for the current user and one key.
func serveSSH(t *testing.T, f *harness.Fixture) (port uint16, key string) {
	key = f.Path("key")
	f.Control("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key).Run().WantExit(0)
	const sshd = "/usr/sbin/sshd"
	if _, err := os.Stat(sshd); err != nil {
		t.Skip("this machine lacks sshd")
	}
	config := f.Write("sshd_config", fmt.Sprintf("HostKey %s\nAuthorizedKeysFile %[1]s.pub\nStrictModes no\nPermitUserRC no\nSetEnv HOME=%s\n", key, f.Home))
	command := []string{sshd, "-i", "-e", "-f", config}
	if os.Getuid() == 0 {
		// As root it wants a folder that only a running service has.
		if !harness.HasNamespaces(f.User) {
			t.Skip("this machine lacks mount namespaces, for sshd's /run")
		}
		command = append([]string{"unshare", "--mount", "sh", "-c", `mount -t tmpfs none /run && mkdir /run/sshd && exec "$@"`, "sh"}, command...)
	}
	return nettest.TCP(t, func(conn net.Conn) {
		socket, _ := conn.(*net.TCPConn).File()
		defer socket.Close()
		server := exec.CommandContext(t.Context(), command[0], command[1:]...)
		server.Stdin, server.Stdout = socket, socket
		_ = server.Run()
	}), key
}

func TestGitOverSSHNeedsNoHelper(t *testing.T) {
	t.Parallel()
	needCapture(t)
	remote := harness.New(t)
	remote.ControlScript(firstCommit).Run().WantExit(0)
	port, key := serveSSH(t, remote)
	account, err := user.Current()
	if err != nil {
		t.Fatal(err)
	}
	url := func(host string) string {
		return fmt.Sprint("ssh://", account.Username, "@", host, ":", port, remote.Workspace)
	}
	harness.EachTier(t, func(t *testing.T, f *harness.Fixture) {
		s := newSite(t, f, greet)
		if err := os.Chmod(f.Write("key", remote.Read(key)), 0o600); err != nil {
			t.Fatal(err)
		}
		f.Setenv("GIT_SSH_COMMAND", "ssh -F none -i key -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null")
		f.Control("git", "ls-remote", url("127.0.0.1")).Run().WantStdout("refs/heads/main")
		f.Confine("--", "git", "ls-remote", url("ok.test")).Run().WantExit(0).WantStdout("refs/heads/main")

		s.settings.Sandbox.Network.AllowedDomains = []string{"ok.test:443"}
		s.save()
		f.Confine("--", "git", "ls-remote", url("ok.test")).Run().WantExit(128).WantStderr(fmt.Sprint("--allow-domain ok.test:", port))
	})
}

func TestNpmInstallsFromAPrivateRegistry(t *testing.T) {
	t.Parallel()
	source := harness.New(t)
	source.Write("package/package.json", `{"name": "tiny", "version": "1.0.0"}`)
	source.Control("tar", "czf", "tiny.tgz", "package").Run().WantExit(0)
	harness.EachTier(t, func(t *testing.T, f *harness.Fixture) {
		f.Tool("npm")
		s := newSite(t, f, needingToken(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if strings.HasSuffix(r.URL.Path, ".tgz") {
				http.ServeFile(w, r, source.Path("tiny.tgz"))
				return
			}
			fmt.Fprintf(w, `{"name": "tiny", "dist-tags": {"latest": "1.0.0"},
				"versions": {"1.0.0": {"name": "tiny", "version": "1.0.0", "dist": {"tarball": "https://%s/tiny.tgz"}}}}`, r.Host)
		})))
		f.Write("package.json", "{}")
		f.Write(".npmrc", fmt.Sprintf("registry=%s/\n//auth.test:%d/:_authToken=${TOKEN}\nupdate-notifier=false\naudit=false\nfetch-retries=0\n", s.https("auth.test"), s.secure))
		f.Confine("--", "npm", "install", "tiny").Run().WantExit(0)
		if !f.Exists("node_modules/tiny/package.json") {
			t.Error("the package was not installed")
		}
	})
}

func TestGoAsksAPrivateModuleProxy(t *testing.T) {
	t.Parallel()
	harness.EachTier(t, func(t *testing.T, f *harness.Fixture) {
		f.Tool("go")
		s := newSite(t, f, needingToken(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if strings.HasSuffix(r.URL.Path, ".mod") {
				fmt.Fprint(w, "module example.test/m\n")
			} else if strings.HasSuffix(r.URL.Path, ".info") {
				fmt.Fprint(w, `{"Version": "v1.2.3"}`)
			}
		})))
		list := "GOPROXY=" + s.https("x:$TOKEN@auth.test") + " GONOSUMDB=example.test go list -m example.test/m@v1.2.3"
		f.Script(list).Run().WantExit(0).WantExactStdout("example.test/m v1.2.3\n")
	})
}
