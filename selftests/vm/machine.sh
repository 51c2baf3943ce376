# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034,SC2154 # run.sh sets the options and takes the results
# Turns run.sh's options into QEMU's command line.
#
# A guest has three serial ports: the kernel's console, the command's output
# and its exit status.

# profile_line FILE: the rest of the line that describes $profile.
profile_line() {
	awk -v name="$profile" '$1 == name { $1 = ""; print; found = 1 } END { exit !found }' "$1" ||
		die "no profile '$profile' for $arch: choose from$(awk '/^[^#]/ { printf " %s", $1 }' "$1")"
}

# The BIOS's other table lists one CPU a socket, and no timer is good enough to measure the TSC.
without_acpi() {
	local khz=1000000

	[[ ! $kaslr$out ]] || die "the debug kernel has no --kaslr and no --out"
	[[ $icount ]] || khz=$(awk '/^cpu MHz/ { printf "%d", $4 * 1000; exit }' /proc/cpuinfo)
	cpus+=,sockets=$cpus
	append=" tsc_early_khz=$khz tsc=reliable no_timer_check$append"
}

x86_machine() {
	local line cpu options binary image=vmlinux

	: "${profile:=skylake}"
	[[ ! $kaslr ]] || image=vmlinuz
	[[ ! $skid ]] || pmu=,skid=${skid/-/,skid-max=}$pmu
	if [[ $kernel_dir == */kernel-debug-* ]]; then without_acpi; fi
	# An enabled counter makes QEMU instrument all code, so the watchdog starts only in init.
	append=" nmi_watchdog=0$append"
	line=$(profile_line "$VM/model/profiles")
	read -r cpu options <<<"$line"
	binary=$("$VM/model/build.sh")
	qemu=("$binary" -cpu "$cpu" -device "x86-pmu,profile=$profile${options:+,$options}$pmu")
	qemu+=(-M pc -L /usr/share/qemu -L /usr/share/seabios -kernel "$kernel_dir/$image"
		-serial chardev:console -serial chardev:output -serial chardev:status)
	console=ttyS0 output_port=/dev/ttyS1 status_port=/dev/ttyS2
}

# edit_device_tree FIX...: QEMU's own tree, with what it lacks for a test.
edit_device_tree() {
	local dtb=$work/machine.dtb state=/cpus/idle-states fix setting cpu

	"${qemu[@]}" -M dumpdtb="$dtb" 2>/dev/null
	for fix; do
		case $fix in
		a15-pmu)
			fdtput -t s "$dtb" /pmu compatible arm,cortex-a15-pmu
			fdtput -t i "$dtb" /pmu interrupts 1 7 $((((1 << cpus) - 1) << 8 | 4))
			;;
		idle-state)
			fdtput -p -t s "$dtb" $state entry-method psci
			fdtput -p -t s "$dtb" $state/off compatible arm,idle-state
			for setting in arm,psci-suspend-param=65536 entry-latency-us=10 \
				exit-latency-us=10 min-residency-us=50 phandle=36864; do
				fdtput -t i "$dtb" $state/off "${setting%=*}" "${setting#*=}"
			done
			for ((cpu = 0; cpu < cpus; cpu++)); do
				fdtput -t s "$dtb" /cpus/cpu@$cpu enable-method psci
				fdtput -t i "$dtb" /cpus/cpu@$cpu cpu-idle-states 36864
			done
			;;
		esac
	done
	qemu+=(-dtb "$dtb")
}

arm_machine() {
	local line machine cpu fixes binary=qemu-system-aarch64 default=cortex-a57

	[[ $arch == arm64 ]] || binary=qemu-system-arm default=cortex-a15
	: "${profile:=$default}"
	line=$(profile_line "$VM/arm-profiles")
	read -r machine cpu fixes <<<"$line"
	qemu=("$binary" -M "$machine" -cpu "$cpu" -smp "$cpus" -m "$memory" -nodefaults -display none)
	# shellcheck disable=SC2086 # a list of words
	[[ ! $fixes ]] || edit_device_tree $fixes
	qemu+=(-kernel "$kernel_dir/vmlinuz" -serial chardev:console
		-device 'pci-serial,chardev=output' -device 'pci-serial,chardev=status')
	console=ttyAMA0 output_port=/dev/ttyS0 status_port=/dev/ttyS1
}

# Sets qemu, output_port and status_port.
describe_machine() {
	local console signals=on threads=single

	if [[ $arch == amd64 ]]; then x86_machine; else arm_machine; fi
	[[ ! $interactive ]] || signals=off
	# Parallel emulation threads crash QEMU 7.2's x86 guests when kernel text is patched.
	# But on one thread, an ARMv7 guest with several CPUs hangs at the end of its boot.
	[[ $arch != armhf || $icount ]] || threads=multi
	qemu+=(-accel "tcg,thread=$threads" -smp "$cpus" -m "$memory" -nodefaults -nic none
		-display none -no-reboot -initrd "$work/initramfs"
		-chardev "file,id=console,path=$work/console"
		-chardev "stdio,id=output,signal=$signals"
		-chardev "file,id=status,path=$work/status"
		-append "console=$console loglevel=5 panic=-1 oops=panic printk.devkmsg=on \
cryptomgr.notests$append")
	[[ ! $icount ]] || qemu+=(-icount 'shift=0,sleep=off')
	[[ ! $out ]] || qemu+=(-drive "file=$work/out.tar,format=raw,if=virtio,cache=unsafe")
}
