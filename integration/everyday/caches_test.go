//go:build linux

package everyday

import (
	"net/http"
	"net/http/httptest"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/jail-sandbox/jail/integration/internal/harness"
)

// keepsUsersCache runs a job whose setUp fills dir in the home directory, and
// then takes away the source of the download. The run must leave dir as it is.
func keepsUsersCache(t *testing.T, dir string, j job) {
	j.setUp += "\ncp -a ~/" + dir + " ~/before"
	j.check = func(t *testing.T, f *harness.Fixture) {
		wantEqual(t, "the user's cache", picture(f, f.InHome(dir)), picture(f, f.InHome("before")))
	}
	j.run(t)
}

func TestGoBorrowsModulesAndStaysWarm(t *testing.T) {
	keepsUsersCache(t, "go", job{prepare: func(f *harness.Fixture) {
		needs("go", "python3")(f)
		f.Setenv("GOPROXY", "file://"+f.Outside)
		f.Setenv("GOSUMDB", "off")
	}, setUp: `
		(cd ../outside; mkdir -p example.com/{dep/@v,dep@v1.0.0}; cd example.com
		echo 'module example.com/dep' | tee dep/@v/v1.0.0.mod >dep@v1.0.0/go.mod; echo 'package dep; const N = 1' >dep@v1.0.0/dep.go
		cd ..; python3 -c 'import glob, zipfile; z = zipfile.ZipFile("example.com/dep/@v/v1.0.0.zip", "w"); [z.write(f) for f in glob.glob("*/*@v1.0.0/*")]')
		printf 'module app\ngo 1.21\nrequire example.com/dep v1.0.0\n' >go.mod; printf 'package app\nimport "example.com/dep"\nconst N = dep.N\n' >app.go
		go mod tidy; rm -r ../outside/example.com`,
		script: `go build -v ./... 2>&1 | tail -n1; go vet ./...; echo warm; go build -v ./... 2>&1`, want: "app\nwarm\n",
	})
}

// The tiers share a workspace, so that the race runtime is compiled only once.
func TestGoRaceDetectorWithAWarmCacheBetweenRuns(t *testing.T) {
	t.Parallel()
	f := harness.New(t, harness.As(harness.Unprivileged()))
	needs("go", "gcc")(f)
	f.Write("go.mod", "module app\ngo 1.21\n")
	f.Write("app_test.go", `package app
import "testing"
func TestRace(t *testing.T) { n, done := 0, make(chan bool); go func() { n++; close(done) }(); n++; <-done }
func TestCalm(t *testing.T) { t.TempDir() }`)
	warm := false
	for _, f.Tier = range harness.Tiers() {
		available := false
		if t.Run(f.Tier.Name, func(t *testing.T) { f.Tier.Need(t, f.User); available = true }); !available {
			continue
		}
		result := f.Script("go test -race -vet=off -gcflags='all=-N -l -dwarf=false' -count=1 -x -v").Run().WantFailure().WantStdout("DATA RACE", "--- PASS: TestCalm")
		wantNotice(t, result, "")
		if compiled := strings.Contains(result.Stderr, " -p runtime "); compiled == warm {
			t.Fatalf("%s: the runtime was compiled: %v", f.Tier.Name, compiled)
		}
		warm = true
	}
	if !warm {
		t.Skip("this machine lacks every back end")
	}
	f.Jail("cache").Run().WantExit(0).WantStdout("  go ", "MiB")
	f.Jail("cache", "clean", "og").Run().WantExit(125).WantStderr(`no cache is named "og"`)
	f.Jail("cache", "clean", "go").Run().WantExit(0).WantStdout("MiB")
	f.Jail("cache", "--json").Run().WantExit(0).WantNoOutput(`"go"`)
	if f.Exists(f.InHome(".cache/go-build")) {
		t.Error("the user's build cache was written")
	}
}

func TestNpmBorrowsPackagesAndIgnoresItsToken(t *testing.T) {
	keepsUsersCache(t, ".npm", job{prepare: func(f *harness.Fixture) {
		needs("node", "npm")(f)
		f.Write(f.InHome(".npmrc"), "//registry.test/:_authToken="+harness.Secret+"\naudit=false\nfund=false\nupdate-notifier=false\n")
		f.Write("package.json", `{"scripts": {"test": "dep"}}`)
		f.Write(f.InOutside("package/package.json"), `{"name": "dep", "version": "1.0.0", "bin": "cli.js"}`)
		f.Write(f.InOutside("package/cli.js"), "#!/usr/bin/env node\nconsole.log('tested')")
		f.Write(f.InOutside("package/.vscode/launch.json"), "{}")
	}, setUp: `tar czf ../outside/dep.tgz -C ../outside package; npm install ../outside/dep.tgz; rm -r ../outside/*
		sed -i 's|"resolved": "[^"]*"|"resolved": "https://registry.test/dep.tgz"|; s|"file:[^"]*"|"1.0.0"|' package*.json`,
		script: `npm -s ci --offline; ls node_modules/dep/.vscode; npm -s test`, want: "launch.json\ntested\n",
	})
}

func TestPipBorrowsWheels(t *testing.T) {
	t.Parallel()
	const wheel = "hello-1-py3-none-any.whl"
	f := harness.New(t)
	writeWheel(f)
	var downloads atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		downloads.Add(1)
		w.Header().Set("Cache-Control", "max-age=86400")
		http.ServeFile(w, r, f.Path(wheel))
	}))
	defer server.Close()
	f.Write("requirements.txt", server.URL+"/"+wheel)
	const download = "venv/bin/pip -q --disable-pip-version-check download --trusted-host 127.0.0.1 --no-deps -r requirements.txt -d "
	outside(f, "python3 -m venv venv; "+download+"first")
	before := picture(f, f.InHome(".cache/pip"))
	wantNotice(t, f.Script(download+"second; ls second").Run().WantExit(0).WantStdout(wheel), "")
	wantEqual(t, "the user's cache", picture(f, f.InHome(".cache/pip")), before)
	if n := downloads.Load(); n != 1 {
		t.Errorf("%d downloads", n)
	}
}

func TestCargoBorrowsCratesAndIgnoresItsToken(t *testing.T) {
	sysroot, err := exec.Command("rustc", "--print", "sysroot").Output()
	if err != nil {
		t.Skip("this machine lacks rustc")
	}
	keepsUsersCache(t, ".cargo", job{
		// A toolchain from rustup lies in the home of whoever runs the tests.
		options: []harness.Option{harness.As(harness.CurrentUser())},
		prepare: func(f *harness.Fixture) {
			f.Setenv("PATH", strings.TrimSpace(string(sysroot))+"/bin:/usr/bin:/bin")
			f.Tool("cargo")
			f.Write(f.InHome(".cargo/credentials.toml"), "[registry]\ntoken = \""+harness.Secret+"\"\n")
			registry := httptest.NewServer(http.FileServer(http.Dir(f.Outside)))
			t.Cleanup(registry.Close)
			f.Write(f.InHome(".cargo/config.toml"), "[env]\nWHO = 'configured'\n[registries.ours]\nindex = 'sparse+"+registry.URL+"/'\n")
			f.Write(f.InOutside("config.json"), `{"dl": "`+registry.URL+`/{crate}.tgz"}`)
		},
		setUp: `(cd ../outside; cargo new -q --lib dep; git -C dep add .; git -C dep commit -qm dep
			cargo new -q --lib --vcs none --name z z-0.1.0; tar czf z.tgz z-0.1.0; mkdir 1
			printf '{"name":"z","vers":"0.1.0","deps":[],"features":{},"cksum":"%.64s"}' "$(sha256sum z.tgz)" >1/z)
			cargo init -q --name app; printf '%s\n' "dep.git = 'file://$PWD/../outside/dep'" "z = { version = '0.1', registry = 'ours' }" >>Cargo.toml
			echo 'fn main() { println!("{} {}", dep::add(1, z::add(1, 1)), env!("WHO")) }' >src/main.rs; cargo fetch -q; rm -rf ../outside/{dep,z.tgz}`,
		script: `cargo run -q --offline; touch src/main.rs; cargo run -q --offline; cargo new -q new --vcs git`, want: "3 configured\n3 configured\n",
	})
}

func TestMavenBorrowsArtifactsAndIgnoresItsPasswords(t *testing.T) {
	const parent = "<groupId>g</groupId><artifactId>parent</artifactId><version>1</version>"
	keepsUsersCache(t, ".m2", job{prepare: func(f *harness.Fixture) {
		f.Tool("mvn")
		f.Setenv("MAVEN_OPTS", "-XX:TieredStopAtLevel=1 -Duser.home="+f.Home) // Java ignores HOME.
		f.Write(f.InHome(".m2/settings.xml"), "<settings><servers><server><id>a</id><password>"+harness.Secret+"</password></server></servers></settings>")
		f.Write(f.InHome(".m2/repository/g/parent/1/parent-1.pom"),
			"<project><modelVersion>4.0.0</modelVersion>"+parent+"<packaging>pom</packaging></project>")
		f.Write("pom.xml", "<project><modelVersion>4.0.0</modelVersion><parent>"+parent+"</parent><artifactId>app</artifactId></project>")
	}, script: `mvn -B -o validate >log || cat log; grep -o 'BUILD SUCCESS' log`, want: "BUILD SUCCESS\n"})
}
