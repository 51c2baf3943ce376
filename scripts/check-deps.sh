#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# check-deps.sh [COMPILER [FLAG...]]: name, in one line, what the reader's build lacks.

[ $# -gt 0 ] || set -- cc
if ! command -v "$1" >/dev/null; then
	echo "The compiler $1 is missing: on Debian, apt-get install gcc libc6-dev" >&2
	exit 1
fi

missing=$(
	while read -r header package elsewhere; do
		case $header in '#'*) echo "$header $package" && continue ;; esac
		printf '#if !__has_include(<%s>) && !__has_include(<%s>)\n%s\n#endif\n' \
			"$header" "${elsewhere:-$header}" "$package"
	done <<-EOF | "$@" -E -P -x c - | xargs
		stdio.h libc6-dev
		json-c/json.h libjson-c-dev
		zstd.h libzstd-dev
		perfmon/pfmlib.h libpfm4-dev
		#ifndef __sparc__
		elfutils/libdw.h libdw-dev
		libelf.h libelf-dev
		curses.h libncurses-dev
		zlib.h zlib1g-dev
		Zydis/Zydis.h libzydis-dev
		capstone/capstone.h libcapstone-dev
		libiberty/demangle.h libiberty-dev demangle.h
		#endif
	EOF
)
if [ -n "$missing" ]; then
	echo "Libraries are missing: on Debian, apt-get install $missing" >&2
	exit 1
fi
