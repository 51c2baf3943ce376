# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# For what is built from Debian's sources. Part of lib.sh.

# unpack_source PACKAGE: Debian's source, patched, as ./source.
unpack_source() {
	say FETCH "the source of $1"
	apt_refresh bookworm/amd64
	private_apt bookworm/amd64 apt-get -qq source "$1" >/dev/null
	mv "$1"-*/ source
	rm "$1"_*
}

# Most of QEMU's files are smaller than this header, which each includes first. gcc finds the
# result by itself, and passes it over where a file's flags do not fit it.
precompile_header() {
	local compile

	ninja config-poison.h
	compile=$(ninja -t commands libqom.fa.p/qom_object.c.o | tail -n 1)
	mkdir -p qemu
	ln -s ../../source/include/qemu/osdep.h qemu/
	eval "${compile%% -MD *} -x c-header -o qemu/osdep.h.gch ../source/include/qemu/osdep.h"
}
