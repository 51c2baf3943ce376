# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034,SC2154 # run.sh sets the options and takes the results
# An UltraSPARC guest, on QEMU's sun4u with sparc/counters.c. Part of machine.sh.

sparc_machine() {
	local cpu binary

	((cpus == 1)) || die "QEMU's sun4u has one CPU"
	[[ ! $out ]] || die "the sparc64 guest has no disk for --out"
	: "${profile:=blackbird}"
	cpu=$(profile_line "$VM/sparc/profiles")
	binary=$(sparc64_qemu)
	qemu=("$binary" -L /usr/share/qemu -M sun4u -cpu "${cpu# }" -kernel "$kernel_dir/vmlinux"
		-serial chardev:console -device 'pci-serial,bus=pciB,chardev=output'
		-device 'pci-serial,bus=pciB,chardev=status')
	console=ttyS0 output_port=/dev/ttyS1 status_port=/dev/ttyS2
}
