#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# run.sh [DIRECTORY...]: compare today's reader with the released one: live in a guest, on the
# traces that it records there, on the stored files, and on the files of each DIRECTORY.

# shellcheck source=selftests/vm/lib.sh
. "$(dirname "$0")/../vm/lib.sh"

RELEASE=6e64d1e

build_release() {
	say BUILD "the reader of $1"
	git -C "$TOP" archive "$1" | tar -xf -
	make -s -j"$(nproc)" tools >/dev/null
}

git -C "$TOP" cat-file -e "$RELEASE" || die "this needs a clone that has commit $RELEASE"
release=$(cached release '' build_release "$RELEASE")
old=$release/tools/pmustall-read
here=$TOP/selftests/compat
out=$TOP/build/compat

rm -rf "$out"
"$VM/run.sh" --no-perf --timeout 900 --add "$old" --add "$release/build/tools/share" \
	--add "$here/live.sh" --out "$out" -- "$here/live.sh" "$old"
"$here/compare.py" --corrected "$here/corrected.txt" --live "$out" "$old" \
	"$TOP/tools/pmustall-read" "$out/traces" "$TOP"/selftests/{data,fuzz/seeds/import} "$@"
