package gitconfig

import (
	"strings"
	"testing"
)

const existing = `[core]
	bare = false
	hooksPath = .husky
[protocol]
	allow = never
[remote "origin"]
	url = https://example.com/a.git
	fetch = +refs/heads/*:refs/remotes/origin/*
`

func check(t *testing.T, before, after string, ctx Context) error {
	t.Helper()
	was, err := Parse([]byte(before))
	if err != nil {
		t.Fatal(err)
	}
	now, err := Parse([]byte(after))
	if err != nil {
		t.Fatal(err)
	}
	ctx.SettledRemotes = Remotes(was)
	return CheckEdit(was, now, ctx)
}

func TestInertAdditions(t *testing.T) {
	for _, added := range []string{
		"[user]name=A B\nemail=a@example.com",
		`[branch "feat/x"]remote=origin` + "\nmerge=refs/heads/feat/x\nrebase=true",
		`[branch "b"]remote=.`,
		`[remote "origin"]fetch=+refs/pull/*:refs/remotes/pull/*`,
		`[remote "up"]url=https://user:p%40ss@example.com/b.git`,
		`[remote "up"]url=git@example.com:me/b.git`,
		`[remote "up"]url=ssh://git@[::1]:22/b.git`,
		`[remote "up"]url=/srv/my repos/é.git`,
		`[remote "up"]url=../a::b`,
		`[remote "up"]url=file:///srv/b.git`,
		`[submodule "lib"]active=true` + "\nurl=../lib\nupdate=rebase",
	} {
		if err := check(t, existing, existing+added, Context{}); err != nil {
			t.Errorf("%s: %v", added, err)
		}
	}
}

func TestAdditionsThatAreRefused(t *testing.T) {
	for _, added := range []string{
		"[core]fsmonitor=x", "[CORE]HooksPath=x", "[core]sshCommand=x", "[core]pager=x", "[core]editor=x",
		"[core]worktree=..", "[core]bare=true", "[core]hooksPath=.husky", "[alias]st=!x", "[include]path=x",
		`[includeIf "gitdir:/"]path=x`, `[filter "a"]clean=x`, `[diff "a"]textconv=x`, "[credential]helper=x",
		"[gpg]program=x", `[url "ext::x"]insteadOf=https://`, "[protocol]allow=always", "[http]proxy=x",
		"[commit]gpgSign=false", "[pull]rebase=interactive", "[unheard]of=1", `[user "x"]name=a`, "name=a\n[x]y",
		`[remote "origin"]url=https://example.net/a.git`, `[remote.origin]pushurl=https://example.net/a.git`,
		`[remote "origin"]mirror`, `[remote "up"]uploadpack=x`, `[remote "up"]vcs=x`, `[remote "up"]proxy=x`,
		`[remote "up"]url=ext::sh -c x`, `[remote "up"]url=fd::7`, `[remote "up"]url=::x`, `[remote "up"]url=helper://x`,
		`[remote "up"]url=HTTPS://x`, `[remote "up"]url=--upload-pack=x`, `[remote "up"]url=ssh://-oProxyCommand=x/a`,
		`[remote "up"]url=ssh://%2doProxyCommand/a`, `[remote "up"]url=a@-o:b`, "[remote \"up\"]url=ssh://`x`/a",
		`[remote "up"]url=https://a\nhost=b`, `[remote "https://example.com/a.git"]url=https://example.net/a`,
		`[branch "b"]remote=ext::x`, `[branch "b"]mergeOptions=-s x`, `[branch "b"]merge=--upload-pack=x`,
		`[submodule "s"]update=!x`, `[submodule "s"]url=ext::x`,
	} {
		if check(t, existing, existing+added, Context{}) == nil {
			t.Errorf("%s was let in", added)
		}
	}
}

func TestOtherEditsNameTheKey(t *testing.T) {
	const two = "[core]pager=safe\npager=less\n"
	for _, c := range []struct{ before, after, want string }{
		{existing, strings.Replace(existing, "allow = never", "", 1), "protocol.allow is not an inert setting, and may not be removed"},
		{existing, strings.Replace(existing, "example.com", "example.net", 1), "remote.origin.url belongs to an existing remote, and may not be set"},
		{existing, strings.Split(existing, "[remote")[0], "remote.origin.url belongs to an existing remote, and may not be removed"},
		{two, "[core]pager=less\npager=safe\n", "core.pager is not an inert setting, and may not be moved"},
	} {
		if err := check(t, c.before, c.after, Context{}); err == nil || err.Error() != c.want {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
}

func TestContextDecides(t *testing.T) {
	for _, c := range []struct {
		content  string
		yes, not Context
	}{
		{"[core]bare=true", Context{NewRepository: true}, Context{}},
		{"[core]worktree=../../../lib", Context{Worktree: func(string) bool { return true }}, Context{NewRepository: true}},
		{`[remote "origin"]url=/srv/a`, Context{}, Context{PerWorktree: true}},
	} {
		if err := check(t, "", c.content, c.yes); err != nil {
			t.Errorf("%s: %v", c.content, err)
		}
		if check(t, "", c.content, c.not) == nil {
			t.Errorf("%s was let in", c.content)
		}
	}
}
