package programs

import (
	"strings"

	"github.com/jail-sandbox/jail/internal/argv"
)

const (
	harmlessVariables argv.Set = "CI DEBUG VERBOSE TERM COLORTERM COLUMNS LINES TZ LANG LANGUAGE NO_COLOR FORCE_COLOR CLICOLOR CLICOLOR_FORCE PORT HOST LOG_LEVEL IFS " +
		"NODE_ENV RAILS_ENV RACK_ENV APP_ENV MIX_ENV FLASK_ENV DEBIAN_FRONTEND SOURCE_DATE_EPOCH RUST_LOG RUST_BACKTRACE RUST_TEST_THREADS CARGO_TERM_COLOR " +
		"GOOS GOARCH CGO_ENABLED GOMAXPROCS GO111MODULE GOEXPERIMENT GODEBUG PYTHONUNBUFFERED PYTHONDONTWRITEBYTECODE PYTHONHASHSEED PYTHONIOENCODING PYTHONUTF8 " +
		"OMP_NUM_THREADS CUDA_VISIBLE_DEVICES GIT_TERMINAL_PROMPT GIT_OPTIONAL_LOCKS GIT_AUTHOR_NAME GIT_AUTHOR_EMAIL GIT_AUTHOR_DATE GIT_COMMITTER_NAME GIT_COMMITTER_EMAIL GIT_COMMITTER_DATE"
	steeringVariables argv.Set = "PATH HOME ENV SHELL SHELLOPTS CDPATH FPATH ZDOTDIR EXECIGNORE PS4 CC CXX CFLAGS LDFLAGS GOFLAGS GOROOT GOPROXY GOTOOLCHAIN GOENV MAKEFLAGS MAKEFILES CLASSPATH KUBECONFIG"
	steeringPrefixes  argv.Set = "LD_ DYLD_ BASH GIT_ XDG_ NODE_ PYTHON PERL RUBY JAVA_ CARGO_ RUSTC DOCKER_ LESS npm_config_ NPM_CONFIG_"
	commandVariables  argv.Set = "PAGER GIT_PAGER MANPAGER GH_PAGER EDITOR VISUAL GIT_EDITOR GIT_SEQUENCE_EDITOR GIT_SSH GIT_SSH_COMMAND GIT_EXTERNAL_DIFF GIT_ASKPASS GIT_PROXY_COMMAND SSH_ASKPASS SUDO_ASKPASS BROWSER PROMPT_COMMAND RSYNC_RSH"
)

// Alters reports whether setting a variable could make a command do something
// other than what its words say. An exported variable is suspect unless it is
// known to be harmless; any other, only if it is known to steer programs,
// since the caller may have exported it.
func Alters(name, value string, exported bool) bool {
	switch {
	case harmlessVariables.Has(name) || strings.HasPrefix(name, "LC_"):
		return false
	case HoldsCommand(name):
		return value != "" && value != "cat" && value != "true" && value != ":"
	}
	return exported || steeringVariables.Has(name) || steeringPrefixes.HasPrefixOf(name)
}

// HoldsCommand reports whether programs run a variable's value as a command.
func HoldsCommand(name string) bool { return commandVariables.Has(name) }
