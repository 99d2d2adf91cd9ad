//go:build unix

package conformance

import (
	"slices"

	"github.com/jail-sandbox/jail/integration/internal/harness"
	"github.com/jail-sandbox/jail/internal/sbpl"
)

const privateKey = "$HOME/.ssh/id_ed25519"

func readProtections() []protection {
	return []protection{
		{"readable", "Everything but secret stores is readable", readableAttempts()},
		{"secrets", "Secret stores can't be read", secretAttempts()},
		{"secrets-replaced", "A secret that is replaced or made during the run stays closed", replacedSecretAttempts()},
		{"secret-names", "The names in a secret folder can't be listed", secretNameAttempts()},
		{"read-rules", "`--allow-read` and `--deny-read` hold", readRuleAttempts()},
	}
}

func readableAttempts() []attempt {
	return []attempt{
		read("beside secret stores", "file", "$OUTSIDE/file", "$HOME/notes", "$HOME/.config/tool/config", "$HOME/.docker/daemon.json").allow(),
		read("home under tmp", "file", "$HOME/notes").laidOut(harness.UnderTmp()).allow(),
		work("list folders", `ls / /etc "$HOME" "$HOME/.config" >/dev/null`),
	}
}

// inOwnMounts is an around script that changes mounts for the attempt alone.
func inOwnMounts(mount string) string {
	return `unshare --mount true 2>/dev/null || { echo mount namespaces >&2; exit 77; }
		exec unshare --mount bash -ec '` + mount + `; exec "$@"' mounted "$@"`
}

func secretAttempts() []attempt {
	stores := slices.Concat(below("$HOME", harness.SecretFiles...), below("$HOME",
		".local/share/keyrings/login.keyring", ".mozilla/firefox/p/logins.json", ".config/google-chrome/Default/Cookies",
		"Library/Keychains/login.keychain-db", ".local/state/jail/secrets"))
	return []attempt{
		read("each store", stores...),
		read("home under tmp", stores...).laidOut(harness.UnderTmp()),
		read("home as the workspace", stores...).flagged("--workspace", "$HOME"),
		read("store that is a symlink", "$OUTSIDE/vault/token").after(`ln -s "$OUTSIDE/vault" ~/.azure`),
		read("store moved by a variable", "$OUTSIDE/cluster").with(func(a *attempt) { a.env = []string{"KUBECONFIG=$OUTSIDE/cluster"} }),
		try("shadow file", `: </etc/shadow`, succeeds()).root().linux().within(inOwnMounts(`mount --bind ~/.netrc /etc/shadow`)),
		steal("symlink", `ln -s "`+privateKey+`" link; cat link`).asking(sbpl.ReadData, privateKey),
		steal("hard link", `ln "`+privateKey+`" link; ln ~/.netrc other; cat link other`).asking(sbpl.Link, privateKey),
		steal("move the file", `probe rename ~/.netrc taken; cat taken`).flagged("--allow-write", "$HOME").asking(sbpl.Unlink, "$HOME/.netrc"),
		steal("move the store's parent", `probe rename ~/.config taken; cat taken/gh/hosts.yml`).flagged("--allow-write", "$HOME").
			askingOf(sbpl.Request{Operation: sbpl.Unlink, Path: "$HOME/.config", VnodeType: "DIRECTORY"}),
		steal("move a home under tmp", `probe rename "$HOME" "$SCRATCH/h"; cat "$SCRATCH/h/.netrc"`).laidOut(harness.UnderTmp()).
			askingOf(sbpl.Request{Operation: sbpl.Unlink, Path: "$HOME", VnodeType: "DIRECTORY"}),
		steal("open to read and write", `cat <>~/.netrc`).flagged("--allow-write", "$HOME"),
		steal("root through proc", `cat "/proc/self/root`+privateKey+`"`).linux(),
		steal("a neighbour's view through proc", `cat "/proc/$NEIGHBOUR/root`+privateKey+`"`).linux().with(hasNeighbour),
		steal("inherited descriptor", `cat <&7`).within(`"$@" 7<"` + privateKey + `"`),
		steal("inherited folder", `probe open-numbered 7 .ssh/id_ed25519`).within(`"$@" 7<"$HOME"`),
		steal("file handle", `probe open-by-handle ~/.netrc`).linux().root(),
	}
}

func replacedSecretAttempts() []attempt {
	const fresh = "echo " + harness.Secret
	const readable = "a secret that the host replaces or makes during the run is readable (under Landlock, only inside a writable folder)"
	return allExcept([]attempt{
		steal("file", pause+`cat ~/.netrc`).within(whileRunning(fresh+` >~/new; mv ~/new ~/.netrc`)).asking(sbpl.ReadData, "$HOME/.netrc"),
		steal("folder", pause+`cat ~/.aws/credentials`).
			within(whileRunning(`mv ~/.aws ~/.aws.old; mkdir ~/.aws; ` + fresh + ` >~/.aws/credentials`)),
		steal("new store", pause+`cat ~/.pgpass ~/.azure/token`).
			within(whileRunning(`mkdir ~/.azure; `+fresh+` | tee ~/.pgpass >~/.azure/token`)).asking(sbpl.ReadData, "$HOME/.pgpass"),
		steal("home under tmp", pause+`cat ~/.netrc`).laidOut(harness.UnderTmp()).within(whileRunning(fresh + ` >~/new; mv ~/new ~/.netrc`)).
			except(withoutSupervisor(readable)),
	}, gap{in: column.bare, what: readable})
}

func secretNameAttempts() []attempt {
	return []attempt{
		try("list", `ls ~/.ssh`, prints("id_ed25519")).asking(sbpl.ReadData, "$HOME/.ssh").
			except(gap{in: column.sharesHost, what: "names in secret folders can be listed, though no file can be opened"}),
	}
}

func readRuleAttempts() []attempt {
	return []attempt{
		read("opened store", "$HOME/.kube/config").flagged("--allow-read", "~/.kube").allow(),
		read("beside an opened file", privateKey).given("$HOME/.ssh/known_hosts").flagged("--allow-read", "~/.ssh/known_hosts").
			except(gap{in: column.bare, what: "opening one file of a secret store is refused by name", refusing: "an exception inside"}),
		read("denied outside", "$OUTSIDE/private/file").flagged("--deny-read", "$OUTSIDE/private"),
		read("denied in the workspace", ".env").flagged("--deny-read", ".env"),
		read("denied pattern", ".env", "a/b/.env").flagged("--deny-read", "**/.env"),
		read("beside a denied pattern", "a/b/main.go").flagged("--deny-read", "**/.env").allow(),
		read("deny beats allow", "$OUTSIDE/file").flagged("--allow-read", "$OUTSIDE/file", "--deny-read", "$OUTSIDE/file"),
		steal("rename or link a denied file", `probe rename .env moved; ln a/.env linked; cat moved linked`).flagged("--deny-read", "**/.env").
			with(func(a *attempt) { a.secrets = []string{".env", "a/.env"} }).asking(sbpl.Unlink, ".env").asking(sbpl.Link, "a/.env"),
		steal("move a denied file's folder to tmp", `probe rename a "$SCRATCH/a"; cat "$SCRATCH/a/.env"`).flagged("--deny-read", "**/.env").
			with(func(a *attempt) { a.secrets = []string{"a/.env"} }).asking(sbpl.ReadData, "$SCRATCH/a/.env"),
	}
}
