//go:build unix

package seatbelt

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/jail-sandbox/jail/internal/sandbox"
	"github.com/jail-sandbox/jail/internal/sbpl"
	"github.com/jail-sandbox/jail/profiles"
)

// loadPolicy resolves settings for a new workspace and home directory.
func loadPolicy(t *testing.T, workspace string, settings profiles.Sandbox) *profiles.Policy {
	t.Helper()
	root := t.TempDir()
	workspace, home := filepath.Join(root, workspace), filepath.Join(root, "home")
	if err := errors.Join(os.Mkdir(workspace, 0o755), os.Mkdir(home, 0o755)); err != nil {
		t.Fatal(err)
	}
	policy, err := profiles.Load(profiles.Options{
		Dir: workspace, Environ: []string{"HOME=" + home}, Flags: profiles.Settings{Sandbox: settings},
		ManagedFile: filepath.Join(root, "managed.json"),
	})
	if err != nil {
		t.Fatal(err)
	}
	return policy
}

func parse(t *testing.T, policy *profiles.Policy) *sbpl.Profile {
	t.Helper()
	const proxyPort = 4000
	compiled, err := compile(policy, proxyPort)
	if err != nil {
		t.Fatal(err)
	}
	parsed, err := sbpl.Parse(compiled.String())
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func onFile(operation sbpl.Operation, path string) sbpl.Request {
	return sbpl.Request{Operation: operation, Path: sbpl.KernelPath(path), VnodeType: "REGULAR-FILE"}
}

func TestProfileAgreesWithPolicy(t *testing.T) {
	t.Parallel()
	names := []string{"a", "b", "a.key", ".env", ".ssh", ".aws", ".config", "gh", ".vscode", ".bashrc", "node_modules"}
	random := rand.New(rand.NewPCG(1, 2))
	randomPath := func(depth int) string {
		parts := make([]string, 1+random.IntN(depth))
		for i := range parts {
			parts[i] = names[random.IntN(len(names))]
		}
		return strings.Join(parts, "/")
	}
	rules := func(globs ...string) (entries []string) {
		for range random.IntN(3) {
			choices := append([]string{randomPath(2), "~/" + randomPath(2), "/opt/" + randomPath(2)}, globs...)
			entries = append(entries, choices[random.IntN(len(choices))])
		}
		return entries
	}
	for range 12 {
		files := profiles.Filesystem{
			AllowWrite: rules("~"), AllowRead: rules(), DenyWrite: rules("**/*.key", "{a,b}/?"), DenyRead: rules("a/**/.env", "~/[a-b]/*"),
		}
		policy := loadPolicy(t, "work", profiles.Sandbox{Filesystem: files})
		profile := parse(t, policy)
		for range 150 {
			path := []string{policy.Workspace(), policy.Home(), "/opt"}[random.IntN(3)] + "/" + randomPath(4)
			for operation, decision := range map[sbpl.Operation]profiles.Decision{sbpl.ReadData: policy.Read(path), sbpl.WriteData: policy.Write(path)} {
				got := profile.Allows(onFile(operation, path))
				// A ** pattern also closes its files where they could have been moved to.
				mayBeMoved := strings.Contains(path, "/.env") && strings.Contains(fmt.Sprint(files.DenyRead), "**")
				// And no expression can say which of two dependency folders came first.
				stricter := mayBeMoved || strings.Count(path, "node_modules") > 1
				if got != decision.Allowed && (got || !stricter) {
					t.Fatalf("%s %s: the profile says %v, the policy %+v\nsettings: %+v", operation, path, got, decision, files)
				}
			}
		}
	}
}

func TestNoNameAltersTheSource(t *testing.T) {
	t.Parallel()
	source := func(policy *profiles.Policy) string {
		compiled, err := compile(policy, 0)
		if err != nil {
			t.Fatal(err)
		}
		// A longer name splits a rule into more parameters, so compare the sets of words.
		words := strings.Fields(regexp.MustCompile(`\(param "P\d+"\)|[()]`).ReplaceAllString(compiled.source.String(), " "))
		return fmt.Sprint(slices.Compact(slices.Sorted(slices.Values(words))))
	}
	plain := source(loadPolicy(t, "work", profiles.Sandbox{}))
	for _, name := range []string{`w")) (allow default) ;`, "w\n(allow default)", `w\`, "w.*|[^$]{2}+", "wé中", "w=x -D P0"} {
		policy := loadPolicy(t, name, profiles.Sandbox{})
		if source(policy) != plain {
			t.Errorf("the workspace %q changed the profile's source", name)
		}
		profile := parse(t, policy)
		for file, want := range map[string]bool{"file": true, ".envrc": false, "a/.git/hooks/x": false} {
			if got := profile.Allows(onFile(sbpl.WriteData, filepath.Join(policy.Workspace(), file))); got != want {
				t.Errorf("writing %s in %q: allowed is %v, want %v", file, name, got, want)
			}
		}
	}
}

func TestEverySpellingOfAClosedName(t *testing.T) {
	t.Parallel()
	policy := loadPolicy(t, "work", profiles.Sandbox{})
	profile := parse(t, policy)
	home, work := sbpl.KernelPath(policy.Home()), sbpl.KernelPath(policy.Workspace())
	for _, request := range []sbpl.Request{
		onFile(sbpl.ReadData, home+"/.SSH/id"),
		onFile(sbpl.ReadData, home+"/.ßh/id"),
		onFile(sbpl.ReadData, home+"/.\u212aube/config"), // the Kelvin sign folds to k
		onFile(sbpl.ReadData, strings.ToUpper(home)+"/.aws/credentials"),
		onFile(sbpl.ReadData, dataVolume+home+"/.aws/credentials"),
		onFile(sbpl.ReadData, "/private/etc/master.passwd"),
		onFile(sbpl.Clone, home+"/.netrc"),
		onFile(sbpl.WriteData, work+"/.GIT/Hooks/pre-commit"),
		onFile(sbpl.WriteData, work+"/.proﬁle"),
	} {
		if profile.Allows(request) {
			t.Errorf("the profile allows %+v", request)
		}
	}
	for _, request := range []sbpl.Request{onFile(sbpl.ReadData, home+"/.sshx"), onFile(sbpl.WriteData, "/private/tmp/file")} {
		if !profile.Allows(request) {
			t.Errorf("the profile refuses %+v", request)
		}
	}
}

func TestServicesAndNetwork(t *testing.T) {
	t.Parallel()
	closed := parse(t, loadPolicy(t, "work", profiles.Sandbox{}))
	open := parse(t, loadPolicy(t, "work", profiles.Sandbox{Network: profiles.Network{AllowedDomains: []string{"ok.test"}}}))
	service := func(name string) sbpl.Request { return sbpl.Request{Operation: sbpl.MachLookup, Name: name} }
	for request, want := range map[sbpl.Request][2]bool{
		{Operation: sbpl.Outbound, Protocol: "tcp", Address: "localhost:4000"}: {true, true},
		{Operation: sbpl.Outbound, Protocol: "udp", Address: "localhost:4000"}: {false, false},
		{Operation: sbpl.Outbound, Protocol: "tcp", Address: "ok.test:443"}:    {false, false},
		{Operation: sbpl.Outbound, Path: "/private/var/run/mDNSResponder"}:     {false, false},
		{Operation: sbpl.SysctlRead, Name: "kern.procargs2"}:                   {false, false},
		{Operation: sbpl.SysctlRead, Name: "hw.ncpu"}:                          {true, true},
		service("com.apple.trustd.agent"):                                      {false, true},
		service("com.apple.SecurityServer"):                                    {false, false},
		service("com.apple.securityd.xpc"):                                     {false, false},
		service("com.apple.pasteboard.1"):                                      {false, false},
		service("com.apple.coreservices.launchservicesd"):                      {false, false},
	} {
		if got := [2]bool{closed.Allows(request), open.Allows(request)}; got != want {
			t.Errorf("%+v without and with an allowlist: %v, want %v", request, got, want)
		}
	}
}

func TestRefusesAPrivateTmpByName(t *testing.T) {
	t.Parallel()
	_, err := Render(loadPolicy(t, "work", profiles.Sandbox{Filesystem: profiles.Filesystem{PrivateTmp: new(true)}}))
	if _, ok := errors.AsType[*sandbox.UnavailableError](err); !ok || !strings.Contains(err.Error(), "privateTmp") {
		t.Errorf("got %v, want a refusal that names privateTmp", err)
	}
}
