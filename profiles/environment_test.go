package profiles

import (
	"slices"
	"strings"
	"testing"
)

func TestEnvironmentIsScrubbed(t *testing.T) {
	kept := []string{
		"PATH=/bin", "HOME=/h", "LANG=C", "TERM=xterm", "GOFLAGS=-mod=mod", "MAKEFLAGS=-j2", "TOKENIZERS_PARALLELISM=false", "MAX_TOKENS=9",
		"GIT_AUTHOR_NAME=A", "KEYBOARD=us", "CACHE_KEY=v1", "DATABASE_URL=postgres://db/app", "GITHUB_SHA=" + strings.Repeat("a", 40),
		"npm_lifecycle_event=test", "USE_TOKEN=1", "BYPASS=yes", "REMOTE=ssh://git@a.test:22/x", "EMPTY=",
	}
	dropped := []string{
		"AWS_SECRET_ACCESS_KEY=x", "AWS_ACCESS_KEY_ID=x", "GITHUB_TOKEN=x", "OPENAI_API_KEY=x", "PGPASSWORD=x", "MYSQL_PWD=x", "db_pass=x",
		"npm_config_//r.test/:_authToken=x", "npm_config__auth=x", "ACTIONS_ID_TOKEN_REQUEST_URL=x", "STRIPE_KEY=x", "SENTRY_DSN=x",
		"SSH_AUTH_SOCK=/s", "DOCKER_HOST=x", "DBUS_SESSION_BUS_ADDRESS=x", "TMUX=x", "GITHUB_ENV=/e",
		"A=ghp_" + strings.Repeat("a", 36), "B=postgres://me:pw@db/app", "C=-----BEGIN RSA PRIVATE KEY-----\nx", "D=AKIA" + strings.Repeat("A", 16),
		"E=-H 'Authorization: Bearer abc'", "F=redis://:pw@cache", "malformed",
	}
	if got := newWorld(t).load().Environment(slices.Concat(kept, dropped)); !slices.Equal(got, kept) {
		t.Errorf("got %q", got)
	}
}

func TestEnvironmentSettings(t *testing.T) {
	w := newWorld(t)
	w.write(userAt, `{"sandbox": {"env": {"keep": ["NPM_*", "SOURCE", "COPY"], "remove": ["NPM_OTP", "EDITOR"], "set": {"CI": "user", "A": "a"}}},
		"secrets": [{"name": "GH", "from": "env:SOURCE", "hosts": ["a.test"]}]}`)
	w.options.Flags.Sandbox.Env.Set = map[string]string{"CI": "flag"}
	got := w.load().Environment([]string{
		"NPM_TOKEN=x", "NPM_OTP=x", "EDITOR=vi", "CI=old", "SOURCE=plain-words", "COPY=my plain-words", "GH=x",
		"GIT_CONFIG_KEY_0=http.extraHeader", "GIT_CONFIG_VALUE_0=Authorization: Basic abc",
	})
	if want := []string{"NPM_TOKEN=x", "GIT_CONFIG_KEY_0=http.extraHeader", "GIT_CONFIG_VALUE_0=", "A=a", "CI=flag"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
