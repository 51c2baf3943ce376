# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What the scripts that prepare and boot guests have in common. To be sourced.
# An architecture is amd64, arm64, armhf or sparc64, as Debian names them.

# shellcheck source=scripts/cache.sh
. "$(dirname "${BASH_SOURCE[0]}")/../../scripts/cache.sh"

VM=$TOP/selftests/vm
PATH=$PATH:/usr/sbin:/sbin

# A calling make's ARCH= and job server mean something else to Kbuild.
unset MAKEFLAGS MAKELEVEL MFLAGS ARCH

triplet() {
	case $1 in
	amd64) echo x86_64-linux-gnu ;;
	arm64) echo aarch64-linux-gnu ;;
	armhf) echo arm-linux-gnueabihf ;;
	sparc64) echo sparc64-linux-gnu ;;
	*) die "unknown architecture '$1': choose amd64, arm64, armhf or sparc64" ;;
	esac
}

# build_dir ARCH|sanitized: where selftests/Makefile puts its output.
build_dir() {
	if [[ $1 == amd64 ]]; then echo "$TOP/build"; else echo "$TOP/build/$1"; fi
}

# programs_in COMMAND: the test programs that it names.
programs_in() {
	local name

	{ grep -oE '\b(module|reader|bench|real)/[A-Za-z0-9_-]+' <<<"$1" || true; } | sort -u | while read -r name; do
		# A fragment may define programs that have no source of their own.
		if [[ -e $TOP/selftests/$name.c ]] || grep -qsF "$name" "$TOP"/selftests/*/*.mk; then
			echo "$name"
		fi
	done
}

# shellcheck source=selftests/vm/source.sh
. "$VM/source.sh"
# shellcheck source=selftests/vm/sparc/guest.sh
. "$VM/sparc/guest.sh"
# shellcheck source=selftests/vm/kernel.sh
. "$VM/kernel.sh"
# shellcheck source=selftests/vm/image.sh
. "$VM/image.sh"
