#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# run.sh [BENCHMARK...]: measure pmustall beside stock perf; by default, all of them.

# shellcheck source=selftests/vm/lib.sh
. "$(dirname "$0")/../vm/lib.sh"

bench_overhead() {
	local kernel out=$TOP/build/floor floor machine

	kernel=$(kernel_dir amd64 6.12)
	kbuild amd64 "$kernel" "$out" PMUSTALL_FLOOR=1
	floor=$out/kmod/tests/floor/floor.ko
	# PROFILE:MB. The 100,000 threads take 3 GB and most of the time, so one machine has them all.
	for machine in skylake:4096 zen4:512; do
		"$VM/run.sh" --profile "${machine%:*}" --no-perf --memory "${machine#*:}" --timeout 1800 --add "$floor" -- "
			echo 0 >/proc/sys/kernel/nmi_watchdog
			echo 2 >/sys/bus/event_source/devices/cpu/rdpmc
			sysctl -qw kernel.threads-max=200000 kernel.pid_max=200000
			ulimit -u unlimited
			bench/overhead $floor"
	done
}

# A program that we did not write, with frame pointers and call chains that keep changing.
build_enough() {
	unpack_debs bookworm/amd64 zlib zlib1g-dev
	zcat -f zlib/usr/share/doc/zlib1g-dev/examples/enough.c* >enough.c
	gcc -O2 -fno-omit-frame-pointer -w -o enough enough.c
	rm -r zlib
}

bench_record() {
	local enough text

	enough=$(cached_debian enough bookworm/amd64 zlib1g-dev build_enough)/enough
	text=$(linux_source)/kernel/events/core.c
	"$VM/run.sh" --timeout 3000 --add "$enough" --add "$text" -- "
		echo 0 >/proc/sys/kernel/nmi_watchdog
		bench/record $enough $text"
}

bench_multiplex() {
	"$VM/run.sh" --profile core2 --timeout 3000 -- 'bench/multiplex; bench/multiplex --via-perf'
}

bench_idle() {
	"$VM/run.sh" --no-perf --timeout 3000 -- bench/idle
}

bench_report() {
	make -s -C "$TOP/selftests" bench/report
	"$TOP/build/selftests/bench/report"
}

bench_unwind() {
	make -s -C "$TOP/selftests" bench/unwind workloads/stacks
	"$TOP/build/selftests/bench/unwind"
}

(($#)) || set -- record overhead multiplex idle report unwind
for name; do
	declare -F "bench_$name" >/dev/null || die "no benchmark '$name': choose record, overhead, multiplex, idle, report or unwind"
	"bench_$name"
done
