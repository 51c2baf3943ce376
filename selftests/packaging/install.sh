#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Clone, make and make install; then, with the clone gone, use what was installed.
# Nothing goes outside a temporary directory, and the module is loaded only in a guest.

# shellcheck source=selftests/vm/lib.sh
. "$(dirname "$0")/../vm/lib.sh"

"$TOP/scripts/install-packages.sh" build test packaging
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
prefix=$work/prefix
where=(PREFIX="$prefix" INSTALL_MOD_PATH="$prefix")

say BUILD "a clone of HEAD"
git clone -q "file://$TOP" "$work/clone"
make -s -j"$(nproc)" -C "$work/clone" KDIR="$(kernel_dir amd64 6.12)/build" >/dev/null
make -s -C "$work/clone" install "${where[@]}"

say CHECK "that a staged install keeps to DESTDIR, and uninstall leaves no file"
make -s -C "$work/clone" install DESTDIR="$work/stage" PREFIX=/usr
grep -qx prefix=/usr "$work/stage/usr/lib/pkgconfig/libpmustall.pc"
make -s -C "$work/clone" uninstall DESTDIR="$work/stage" PREFIX=/usr
! find "$work/stage" ! -type d | grep . || die "uninstall left these"
rm -rf "$work/clone"

say CHECK "the reader, its event lists and its completion"
cd "$work"
"$prefix/bin/pmustall-read" explain --cpu-model amdzen5 bp_redirects.resync | grep -i '0x0*19f'
# shellcheck disable=SC2016 # for the inner shell
PATH=$prefix/bin:$PATH bash -c '. /usr/share/bash-completion/bash_completion && . "$0"
	COMP_LINE="pmustall-read stat --cpu-model ivybridge -e cycles,dtlb_load_misses.walk_c"
	read -ra COMP_WORDS <<<"$COMP_LINE"
	COMP_CWORD=5 COMP_POINT=${#COMP_LINE}
	_pmustall_read pmustall-read
	echo "${COMPREPLY[@]}"' "$prefix/share/bash-completion/completions/pmustall-read" |
	grep -i cycles,dtlb_load_misses.walk_completed

say CC "the examples, with pkg-config"
read -ra flags < <(PKG_CONFIG_PATH=$prefix/lib/pkgconfig pkg-config --cflags --libs libpmustall)
for example in "$prefix"/share/doc/pmustall/examples/*.c; do
	cc -Wall -Werror -o "$prefix/bin/$(basename "$example" .c)" "$example" "${flags[@]}" \
		-Wl,-rpath,"$prefix/lib"
done

say BOOT "a guest, to measure with the installed files"
"$VM/run.sh" --no-load --no-perf --add "$prefix" -- "set -e; cd /tmp; PATH=$prefix/bin:/usr/bin
	insmod $prefix/lib/modules/*/extra/pmustall.ko
	pmustall-read stat -e instructions,BR_INST_RETIRED.NEAR_CALL -- true
	count-region"
say PASS "make install"
