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

# shellcheck source=selftests/vm/machine-x86.sh
. "$VM/machine-x86.sh"
# shellcheck source=selftests/vm/machine-arm.sh
. "$VM/machine-arm.sh"
# shellcheck source=selftests/vm/machine-sparc.sh
. "$VM/machine-sparc.sh"

# Sets qemu, output_port and status_port.
describe_machine() {
	local console signals=on threads=multi

	case $arch in
	amd64) x86_machine ;;
	sparc64) sparc_machine ;;
	*) arm_machine ;;
	esac
	[[ ! $interactive ]] || signals=off
	# QEMU counts instructions on one thread only.
	[[ ! $icount ]] || threads=single
	qemu+=(-accel "tcg,thread=$threads" -smp "$cpus" -m "$memory" -nodefaults -nic none
		-display none -no-reboot -initrd "$work/initramfs"
		-chardev "file,id=console,path=$work/console"
		-chardev "stdio,id=output,signal=$signals"
		-chardev "file,id=status,path=$work/status"
		-append "console=$console loglevel=5 panic=-1 oops=panic printk.devkmsg=on \
cryptomgr.notests$append")
	[[ ! $icount ]] || qemu+=(-icount 'shift=0,sleep=off')
	# The kernel makes its random numbers of these two. The date is later than any file's.
	# A guest that may suspend keeps the host's clock, as its own would stop before the alarm.
	[[ ! $icount || $kaslr ]] || qemu+=(-seed "${TEST_SEED:-1}" -rtc 'base=2037-01-01,clock=vm')
	[[ ! $out ]] || qemu+=(-drive "file=$work/out.tar,format=raw,if=virtio,cache=unsafe")
}
