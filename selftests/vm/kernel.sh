# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The guests' kernels, and our module built for each. Part of lib.sh.
#
# A kernel's cache entry holds vmlinuz, on amd64 also vmlinux, which boots
# seconds sooner, lib/modules with the few modules that guests load, and build/.

GUEST_MODULES='msr|cpuid|virtio|virtio_ring|virtio_pci.*|virtio_blk|kvm|kvm-amd|ccp|irqbypass'
GUEST_MODULES+='|vhost|vhost_iotlb|vhost_net|tun|tap'

dependency() {
	private_apt "$1" apt-cache depends "$2" | awk -v name="^$3" '$2 ~ name && !seen++ { print $2 }'
}

# keep_modules TREE PATTERN: take those modules from an installed tree.
keep_modules() {
	local from release=

	while read -r from; do
		release=${from#*/modules/}
		release=${release%%/*}
		install -D -m 644 -t "lib/modules/$release" "$from"
	done < <(find "$1" -regextype egrep -regex ".*/modules/.*/($2)\.ko(\.xz)?")
	find lib -name '*.xz' -exec unxz {} +
	touch "lib/modules/$release"/modules.{order,builtin,builtin.modinfo}
	depmod -b . "$release"
}

# Newer suites' Kbuild tools need a newer libc than Debian 12 has.
wrap_kbuild_tools() {
	local tool libs=$PWD/libc/usr/lib/x86_64-linux-gnu

	unpack_debs "$1" libc libc6 libelf1t64
	find root/usr/lib/linux-kbuild-* -type f -executable | while read -r tool; do
		readelf -h "$tool" &>/dev/null || continue
		mv "$tool" "$tool.elf"
		printf '#!/bin/sh\nexec "%s" --library-path "%s" --argv0 "%s" "%s" "$@"\n' \
			"$libs/ld-linux-x86-64.so.2" "$libs" "$PWD/$tool" "$PWD/$tool.elf" >"$tool"
		chmod +x "$tool"
	done
}

# unpack_stock_kernel SUITE/ARCH HEADERS-METAPACKAGE MODULES
unpack_stock_kernel() {
	local host=${1%/*}/amd64 headers release packages

	headers=$(dependency "$1" "$2" 'linux-headers-[0-9]')
	release=${headers#linux-headers-}
	# Newer images are metapackages.
	mapfile -t packages < <(private_apt "$1" apt-cache depends "linux-image-$release" "$headers" |
		awk '/Depends: linux-(binary|modules|base|headers)-[0-9]/ { print $2 }' | sort -u)
	unpack_debs "$1" root "linux-image-$release" "$headers" "${packages[@]}"
	apt_refresh "$host"
	unpack_debs "$host" root "$(dependency "$1" "$headers" linux-kbuild)"
	[[ $1 == bookworm/* ]] || wrap_kbuild_tools "$host"

	cp "$(find root -type f -name 'vmlinuz*' -print -quit)" vmlinuz
	[[ $1 != */amd64 ]] || "$(linux_source)/scripts/extract-vmlinux" vmlinuz >vmlinux
	keep_modules root "$3"
	rm -rf root/{boot,lib/modules} root/usr/lib/{modules/*/kernel,linux-image-*}
	ln -s "root/usr/src/$headers" build
	sed -i -E "s|([ =])/usr/src/|\1$PWD/root/usr/src/|" build/Makefile
}

# configure_kernel NAME [MAKE-ARG...]: allnoconfig, and the options of NAME.config.
configure_kernel() {
	KCONFIG_ALLCONFIG=$VM/$1.config make -s -C "$(linux_source)" O="$PWD/build" "${@:2}" allnoconfig
	if grep '^CONFIG_' "$VM/$1.config" | grep -vxFf build/.config; then
		die "the $1 kernel did not take the options above"
	fi
	mkdir -p lib/modules
}

build_debug_kernel() {
	say BUILD "the debug kernel (about six minutes, once)"
	configure_kernel debug
	# The checkers' own code is most of what this kernel runs, and need not be checked itself.
	# The fair server never starts: 6.12 counts it as a task, and warns of a CPU "not properly
	# vacated" if its timer fires during hotplug, which on this kernel is slow enough for that.
	make -s -C build -j"$(nproc)" {KASAN,UBSAN}_SANITIZE_{lockdep,kmemleak,stacktrace,unwind_frame}.o=n \
		CFLAGS_fair.o=-Ddl_server_start=dl_server_stop vmlinux modules
	ln -s build/vmlinux vmlinux
}

build_pseudo_nmi_kernel() {
	local cross=(ARCH=arm64 CROSS_COMPILE="$(triplet arm64)-")

	say BUILD "the pseudo-NMI kernel (a few minutes, once)"
	configure_kernel pseudo-nmi "${cross[@]}"
	make -s -C build -j"$(nproc)" "${cross[@]}" Image modules
	ln -s build/arch/arm64/boot/Image vmlinuz
}

link_kernel() {
	local source

	ln -s "$1"/{vmlinuz,lib,build} .
	for source in "${@:3}"; do
		echo "CFLAGS_${source%.c}.o=$2"
	done >make-args
}

# imitation ARCH NAME CFLAGS: Debian's 6.12, with the Arm back end compiled as for a machine that
# we lack. The rest keeps the flags that make the module's vermagic.
imitation() {
	(cd "$TOP" && cached "kernel-$2" '' link_kernel "$(kernel_dir "$1" 6.12)" "$3" kmod/pmu/arm*.c)
}

# kernel_dir ARCH 6.1|6.12|7|rt|debug|pseudo-nmi|armv6|unlisted-events
kernel_dir() {
	local suite=bookworm flavour=${1/armhf/armmp} package

	case $1/$2 in
	sparc64/6.12)
		sparc64_kernel
		return
		;;
	sparc64/*) die "the only kernel for sparc64 is 6.12" ;;
	*/6.1) package=linux-headers-$flavour ;;
	*/6.12) package=linux-headers-6.12-$flavour ;;
	amd64/rt) package=linux-headers-6.12-rt-amd64 ;;
	amd64/7 | arm64/7) suite=trixie package=linux-headers-$flavour ;;
	amd64/debug | arm64/pseudo-nmi)
		cached "kernel-$2" "$(linux_source | sed 's|.*/||')$(grep '^CONFIG_' "$VM/$2.config")" \
			"build_${2/-/_}_kernel"
		return
		;;
	armhf/armv6)
		imitation "$@" '-U__LINUX_ARM_ARCH__ -D__LINUX_ARM_ARCH__=6'
		return
		;;
	arm64/unlisted-events)
		imitation "$@" '-include tests/unlisted_events.h'
		return
		;;
	*) die "no kernel '$2' for $1: choose 6.1 or 6.12, or another from docs/testing.md" ;;
	esac
	cached_debian "kernel-$2-$1" "$suite/$1" "$package" \
		unpack_stock_kernel "$suite/$1" "$package" "$GUEST_MODULES"
}

# kbuild ARCH KERNEL-DIR OUT [MAKE-ARG...]: Kbuild writes beside the sources, so
# OUT mirrors them with links.
kbuild() {
	local arch=${1/amd64/x86} triplet args=()
	triplet=$(triplet "$1")

	[[ ! -e $2/make-args ]] || mapfile -t args <"$2/make-args"
	mkdir -p "$3"
	find "$3" -xtype l -delete
	(cd "$TOP" && find Kbuild VERSION kmod uapi -regextype egrep \
		-regex '.*(\.[chS]|Kbuild|Makefile|VERSION)' -printf '%p\n') | while read -r file; do
		# A build directory that was copied with its checkout has links to the old one.
		[[ $3/$file -ef $TOP/$file ]] || { mkdir -p "$(dirname "$3/$file")" && ln -sf "$TOP/$file" "$3/$file"; }
	done
	# Without BTF, pahole's version is of no account. The last line lets gcc 12 build for a
	# kernel that another gcc built.
	make -s -j"$(nproc)" -C "$2/build" M="$3" ARCH="${arch/armhf/arm}" CROSS_COMPILE="$triplet-" \
		CONFIG_DEBUG_INFO_BTF_MODULES= CONFIG_PAHOLE_VERSION=0 PAHOLE_VERSION=0 \
		CC="$triplet-gcc" CONFIG_CC_HAS_MIN_FUNCTION_ALIGNMENT= DEBIAN_KERNEL_NO_CC_VERSION_CHECK=1 \
		"${args[@]}" "${@:4}" modules >&2
}

# module_dir ARCH KERNEL-DIR: bring pmustall.ko up to date and print its directory.
module_dir() {
	local out=$TOP/build/kmod/${2##*/} inputs

	# Kbuild takes seconds to find that there is nothing to do.
	inputs=$(find "$TOP"/{Kbuild,VERSION,kmod,uapi} -type f -printf '%p %T@\n' | digest)
	if [[ ! -e $out/built-$inputs ]]; then
		say MODULE "for ${2##*/}"
		rm -f "$out"/built-*
		locked "$out.lock" kbuild "$1" "$2" "$out" KCFLAGS=-Werror PMUSTALL_TESTVMM=1
		touch "$out/built-$inputs"
	fi
	echo "$out"
}
