#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# stage.sh DIRECTORY: fill it with the core event lists and the metrics of a Linux source
# tree, compressed.

# shellcheck source=scripts/cache.sh
. "$(dirname "$0")/../../scripts/cache.sh"

out=$1
new=$out.new
command -v zstd >/dev/null || die "zstd is not installed"
tree=$(event_lists)
[[ -d $tree/$EVENT_LISTS/x86 ]] || die "$tree has no $EVENT_LISTS"

say STAGE pmu-events
rm -rf "$new"
mkdir -p "$new"
tar -C "$tree/$EVENT_LISTS" -cf - --exclude='*uncore*' --exclude=metricgroups.json --exclude=sys \
	x86 arm64 |
	tar -C "$new" -xf - --no-same-owner
# Indentation and keys that the reader has no use for are half of what it would have to parse.
# A metric's long description names the events that find its code.
find "$new/x86" -name '*.json' ! -name '*metric*' -exec sed -Ei \
	's/^ +//; /^"(PublicDescription|SampleAfterValue|PEBS|Data_LA)": .*",$/d' {} +
find "$new" -name '*.json' -exec zstd -q -9 --rm {} +
find "$new" -type d -empty -delete
awk '$1 == "VERSION" || $1 == "PATCHLEVEL" || $1 == "SUBLEVEL" { v = v dot $3; dot = "." }
	END { print "Linux " v " pmu-events" }' <(head "$tree/Makefile") >"$new/ORIGIN"
rm -rf "$out"
mv "$new" "$out"
