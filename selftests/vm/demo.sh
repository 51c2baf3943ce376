#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# demo.sh ARCH: in a guest, profile a real program and an idle machine; report on the host.

# shellcheck source=selftests/vm/lib.sh
. "$(dirname "$0")/lib.sh"

# Debian strips its own gzip. zlib's keeps its function names if it is linked here.
build_minigzip() {
	local root=/

	[[ $1 == amd64 ]] || root=$(sysroot "$1")
	unpack_debs "bookworm/$1" zlib zlib1g-dev
	zcat -f zlib/usr/share/doc/zlib1g-dev/examples/minigzip.c* >minigzip.c
	"$(triplet "$1")-gcc" --sysroot="$root" -O2 -w -Izlib/usr/include -o minigzip minigzip.c \
		"zlib/usr/lib/$(triplet "$1")/libz.a"
	rm -r zlib
}

report() {
	printf '\n== %s\n$ tools/pmustall-read report -v %s\n' "$2" "$out/$1"
	tools/pmustall-read report -v "$out/$1"
}

arch=${1:-amd64}
out=build/demo/$arch
skid=()
# Enough for some interrupts to be still on their way when the CPU halts.
[[ $arch != amd64 ]] || skid=(--skid 10-400)

cd "$TOP"
text=$(linux_source)/kernel/events/core.c
gzip=$(cached_debian "minigzip-$arch" "bookworm/$arch" zlib1g-dev build_minigzip "$arch")/minigzip
say BUILD "the reader"
make -s -j"$(nproc)" -C selftests tools >/dev/null
rm -rf "$out"
"$VM/run.sh" --arch "$arch" "${skid[@]}" --no-perf --timeout 900 --out "$out" --add "$gzip" \
	--add "$text" --add "$VM/demo-guest.sh" -- "$VM/demo-guest.sh" "$gzip" "$text"
report gzip.data "Where gzip spent its cycles, and how late the samples were"
report idle.data "What a mostly idle machine did"
cat <<EOF

These figures are an emulator's: they show the tool at work, and nothing about a real CPU.
The traces are in $out/. Try also: tools/pmustall-read annotate $out/gzip.data
EOF
