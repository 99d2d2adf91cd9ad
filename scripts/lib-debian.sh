# A minimal Debian 12 of our own, for the scripts that test in another system.
# shellcheck shell=bash
. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

debian=$tools/debian-12

need_debian() {
	[ "$(id -u)" = 0 ] || die "debootstrap needs root"
	need_tools_dir
	[ ! -d "$debian" ] || return 0
	need_packages debootstrap
	say "making a Debian 12 in $debian"
	rm -rf "$debian.partial"
	debootstrap --variant=minbase --include=ca-certificates bookworm "$debian.partial" ${DEBIAN_MIRROR:+"$DEBIAN_MIRROR"} >/dev/null
	mv "$debian.partial" "$debian"
}
