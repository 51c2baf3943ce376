# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034,SC2154 # run.sh sets the options and takes the results
# An x86 guest, on the QEMU that has our PMU model. Part of machine.sh.

# The BIOS's other table lists one CPU a socket, and no timer is good enough to measure the TSC.
without_acpi() {
	local khz=1000000

	[[ ! $kaslr$out ]] || die "the debug kernel has no --kaslr and no --out"
	[[ $icount ]] || khz=$(awk '/^cpu MHz/ { printf "%d", $4 * 1000; exit }' /proc/cpuinfo)
	cpus+=,sockets=$cpus
	append=" tsc_early_khz=$khz tsc=reliable$append"
}

# Some of --pmu's options describe the CPU or the topology. Of two alike, the last one counts.
sort_options() {
	local option smt=off

	for option in ${1//,/ }; do
		case $option in
		smt=on | smt=off) smt=${option#smt=} ;;
		family=* | model=* | stepping=* | hypervisor=*) cpu+=,$option ;;
		*) device+=,$option ;;
		esac
	done
	[[ $smt == on && $cpus != 1 ]] || return 0
	[[ $cpus =~ ^[0-9]*[02468]$ ]] ||
		die "smt=on needs an even number of CPUs and a stock kernel: add --pmu smt=off"
	cpus+=,threads=2
}

x86_machine() {
	local line cpu options device='' binary image=vmlinux

	: "${profile:=skylake}"
	[[ ! $kaslr ]] || image=vmlinuz
	[[ ! $skid ]] || pmu=,skid=${skid/-/,skid-max=}$pmu
	if [[ $kernel_dir == */kernel-debug-* ]]; then without_acpi; fi
	# An enabled counter makes QEMU instrument all code, so the watchdog starts only in init.
	append=" nmi_watchdog=0$append"
	# On a busy host the timer's first ticks can come too late for the kernel's test of it.
	append=" no_timer_check$append"
	# A panic on the way into or out of a suspend would leave nothing in the log.
	append=" no_console_suspend$append"
	line=$(profile_line "$VM/model/profiles")
	read -r cpu options <<<"$line"
	sort_options "$options$pmu"
	binary=$("$VM/model/build.sh")
	qemu=("$binary" -cpu "$cpu" -device "x86-pmu,profile=$profile$device")
	qemu+=(-M pc -L /usr/share/qemu -L /usr/share/seabios -kernel "$kernel_dir/$image"
		-serial chardev:console -serial chardev:output -serial chardev:status)
	console=ttyS0 output_port=/dev/ttyS1 status_port=/dev/ttyS2
}
