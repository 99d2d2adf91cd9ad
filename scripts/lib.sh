# Shared by the scripts in this folder, which source it.
# shellcheck shell=bash

set -euo pipefail

repo=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# Tools and images that the scripts fetch stay out of the checkout.
tools=${JAIL_TOOLS:-/var/tmp/jail-tools-$(id -u)}

say() { printf '== %s\n' "$*" >&2; }

die() {
	printf '%s: %s\n' "${0##*/}" "$*" >&2
	exit 1
}

as_root() {
	if [ "$(id -u)" = 0 ]; then
		"$@"
	elif command -v sudo >/dev/null; then
		sudo "$@"
	else
		die "this needs root, and there is no sudo; as root, run: $*"
	fi
}

# We run what is in this folder, so it must not be another user's.
need_tools_dir() {
	mkdir -p "$tools"
	if [ -L "$tools" ] || [ ! -O "$tools" ]; then
		die "$tools is not your own folder; set JAIL_TOOLS to one that is"
	fi
}

apt_get() {
	as_root env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=600 "$@" >&2
}

# One unreachable third-party source should not stop an install from the rest.
refresh_packages() { apt_get update || say "some package sources did not answer"; }

# need_packages installs whichever of the named Debian packages are missing.
need_packages() {
	if ! command -v apt-get >/dev/null; then
		say "no apt-get here; tests will skip what they need from: $*"
		return
	fi
	local name missing=()
	for name in "$@"; do
		# Provides counts: some builds of nodejs bring npm, and conflict with Debian's.
		dpkg-query -W -f '${db:Status-Status} ${Package}, ${Provides},\n' |
			grep -E "^installed( .*)? ${name//+/\\+}[, ]" >/dev/null || missing+=("$name")
	done
	[ ${#missing[@]} -gt 0 ] || return 0
	say "installing ${missing[*]}"
	refresh_packages
	apt_get install -y --no-install-recommends "${missing[@]}"
}

# packages_in prints the names in a package list, without its comments.
packages_in() { sed -e 's/#.*//' -e 's/\r$//' "$1" | xargs -n1 | sort -u; }

# Go 1.21 and later fetch the version that go.mod asks for by themselves.
usable_go() { "$1" version 2>/dev/null | grep -Eq ' go1\.(2[1-9]|[3-9][0-9])'; }

find_go() {
	local go
	for go in "$(command -v go)" /usr/local/go/bin/go /usr/lib/go-1.*/bin/go; do
		if usable_go "$go"; then
			PATH=${go%/go}:$PATH
			return 0
		fi
	done
	return 1
}

newest_go_package() {
	apt-cache search --names-only '^golang-1\.(2[1-9]|[3-9][0-9])-go$' | cut -d' ' -f1 | sort -V | tail -n1
}

# Debian 12 has a usable Go only among its backports.
add_backports() {
	local codename mirror
	codename=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
	# shellcheck disable=SC2016 # apt expands it
	mirror=$(apt-get indextargets --format '$(REPO_URI)' "Codename: $codename" | sed -n 1p)
	say "adding $codename-backports to apt's sources, for Go"
	echo "deb $mirror $codename-backports main" | as_root tee /etc/apt/sources.list.d/backports.list >/dev/null
	refresh_packages
}

need_go() {
	if ! find_go; then
		command -v apt-get >/dev/null || die "Go 1.21 or later is needed: see https://go.dev/doc/install"
		refresh_packages
		[ -n "$(newest_go_package)" ] || add_backports
		[ -n "$(newest_go_package)" ] || die "apt has no Go 1.21 or later: see https://go.dev/doc/install"
		need_packages ca-certificates "$(newest_go_package)"
		find_go || die "the Go that apt installed does not run"
	fi
	export GOTOOLCHAIN=auto CGO_ENABLED=0
	# Tests run Go with a fake home, where it could not fetch that version again.
	PATH=$(go -C "$repo" env GOROOT)/bin:$PATH
}

# prebuild_test_programs saves each test package from linking them again.
prebuild_test_programs() {
	JAIL_TEST_BIN=$(mktemp -d)
	export JAIL_TEST_BIN
	trap 'rm -rf "$JAIL_TEST_BIN"' EXIT
	go -C "$repo" build -o "$JAIL_TEST_BIN/" ./cmd/jail ./integration/internal/...
}

need_build_packages() { need_packages gcc git libc6-dev libseccomp-dev pkg-config; }

# JAIL_TEST_PACKAGES replaces the list. Tests skip what they then lack.
need_test_packages() {
	local names
	names=${JAIL_TEST_PACKAGES:-$(packages_in "$repo/scripts/packages.txt")}
	# shellcheck disable=SC2086 # one argument a name
	need_packages $names
}

# The official client, with which the tests drive `jail mcp`.
need_mcp_client() {
	local version=2.6.0 prefix
	command -v npm >/dev/null || return 0
	need_tools_dir
	prefix=$tools/mcp-client-$version
	export JAIL_TEST_MCP_CLIENT=$prefix/node_modules
	[ ! -e "$JAIL_TEST_MCP_CLIENT/.package-lock.json" ] || return 0
	say "installing the MCP client for TypeScript $version"
	npm install --loglevel=error --ignore-scripts --no-audit --no-fund --prefix "$prefix" "@modelcontextprotocol/client@$version"
}

# need_program COMMAND CONDA-PACKAGE... puts a program on PATH, from conda-forge if it is missing.
need_program() {
	local name=$1
	shift
	! command -v "$name" >/dev/null || return 0
	need_tools_dir
	if [ ! -x "$tools/$name/bin/$name" ]; then
		command -v micromamba >/dev/null || die "install $name, or micromamba so that this script can"
		say "installing $*"
		micromamba create -q -y -p "$tools/$name" -c conda-forge "$@" >&2
	fi
	PATH=$PATH:$tools/$name/bin
}

# use_scratch makes the folder $scratch. At exit it goes, and this script's background jobs end.
use_scratch() {
	scratch=$(mktemp -d /var/tmp/jail-scratch.XXXXXX)
	trap 'jobs -p | xargs -r kill -9 2>/dev/null; wait 2>/dev/null; chmod -R u+w "$scratch"; rm -rf "$scratch"' EXIT
}

free_port() { python3 -c 'import socket; s = socket.socket(); s.bind(("127.0.0.1", 0)); print(s.getsockname()[1])'; }

# eventually retries a command for up to three minutes.
eventually() {
	local deadline=$((SECONDS + 180))
	until "$@" >/dev/null 2>&1; do
		[ "$SECONDS" -lt "$deadline" ] || die "gave up waiting for: $*"
		sleep 0.5
	done
}
