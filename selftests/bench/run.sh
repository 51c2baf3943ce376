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

# Two programs that we did not write. They are static, or the shorter period alone would hit libc,
# and the reading of its symbols, which is done once, would count as the samples' cost.
build_examples() {
	local name

	unpack_debs bookworm/amd64 zlib zlib1g-dev
	for name in minigzip enough; do
		zcat -f zlib/usr/share/doc/zlib1g-dev/examples/$name.c* |
			gcc -static -O2 -fno-omit-frame-pointer -w -Izlib/usr/include -o $name -x c - \
				-Lzlib/usr/lib/x86_64-linux-gnu -lz
	done
	rm -r zlib
}

bench_record() {
	local examples text

	examples=$(cached_debian zlib-examples bookworm/amd64 zlib1g-dev build_examples)
	text=$(linux_source)/kernel/events/core.c
	"$VM/run.sh" --timeout 3000 --add "$examples" --add "$text" -- "
		echo 0 >/proc/sys/kernel/nmi_watchdog
		bench/record $examples $text"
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
