# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# What the UltraSPARC guest is made of. Debian 12 has only a compiler and a C library for sparc64,
# so the rest is built from its sources, each part in a cache entry of its own. Part of lib.sh.

# fs/fcntl.c asserts that no two open flags share a bit, and on sparc two do. The assertion is
# off without __OPTIMIZE__.
build_sparc64_kernel() {
	local cross=(ARCH=sparc64 CROSS_COMPILE=sparc64-linux-gnu-)

	say BUILD "the sparc64 kernel (about five minutes, once)"
	configure_kernel sparc64 "${cross[@]}"
	make -s -C build -j"$(nproc)" "${cross[@]}" CFLAGS_fcntl.o=-U__OPTIMIZE__ vmlinux modules
	sparc64-linux-gnu-strip -o vmlinux build/vmlinux
}

sparc64_kernel() {
	cached kernel-sparc64 "$(linux_source | sed 's|.*/||')$(grep '^CONFIG_' "$VM/sparc64.config")" \
		build_sparc64_kernel
}

# Nothing is linked statically: there, execvp() fails in any program that has three arguments.
build_sparc64_busybox() {
	unpack_source busybox
	say BUILD "busybox for sparc64 (two minutes, once)"
	make -s -C source defconfig >/dev/null
	make -s -C source -j"$(nproc)" CROSS_COMPILE=sparc64-linux-gnu- busybox &>log ||
		die "busybox did not build: see $PWD/log"
	mv source/busybox .
	rm -r source
}

build_sun4u() {
	unpack_source qemu
	say BUILD "QEMU for sun4u (about five minutes, once)"
	printf 'CONFIG_%s=y\n' SUN4U SERIAL_PCI >source/configs/devices/sparc64-softmmu/guest.mak
	mkdir build
	(cd build && ../source/configure --target-list=sparc64-softmmu --without-default-features \
		--enable-tcg --disable-werror --disable-debug-info --with-git-submodules=ignore \
		--disable-install-blobs --without-default-devices --with-devices-sparc64=guest \
		--enable-trace-backends=nop && precompile_header &&
		ninja -j "$(nproc)" qemu-system-sparc64) &>log || die "QEMU did not build: see $PWD/log"
}

# The tree is left without the hook, so that another version of it needs only a short build.
hook_sun4u() {
	local result=0

	say BUILD "UltraSPARC's counters into QEMU"
	cp "$VM/sparc/counters.c" "$1/source/target/sparc/"
	cp "$VM/sparc/hooks.patch" .
	patch -s -p1 -d "$1/source" <hooks.patch
	ninja -C "$1/build" -j "$(nproc)" qemu-system-sparc64 &>log || result=$?
	patch -s -R -p1 -d "$1/source" <hooks.patch
	((result == 0)) || die "QEMU did not build: see $PWD/log"
	strip -o qemu "$1/build/qemu-system-sparc64"
}

sparc64_qemu() {
	local tree

	tree=$(cached sun4u '' build_sun4u)
	tree=$(locked "$tree.lock" cached qemu-sun4u "$(cat "$VM"/sparc/{counters.c,hooks.patch})" \
		hook_sun4u "$tree")
	echo "$tree/qemu"
}

# The reader's three libraries, each in a few seconds. It never compresses.
build_sparc64_sysroot() {
	local cc=sparc64-linux-gnu-gcc

	mkdir -p bin lib usr/{include,lib}
	ln -s /usr/sparc64-linux-gnu/lib lib/sparc64-linux-gnu
	ln -s "$1/busybox" bin/
	unpack_source json-c
	cmake -S source -B source/out -DCMAKE_SYSTEM_NAME=Linux -DCMAKE_C_COMPILER=$cc \
		-DCMAKE_INSTALL_PREFIX="$PWD/usr" -DCMAKE_INSTALL_LIBDIR=lib -DBUILD_SHARED_LIBS=OFF \
		-DBUILD_TESTING=OFF -DDISABLE_WERROR=ON -DCMAKE_C_FLAGS=-O1 -Wno-deprecated >log
	make -s -C source/out install >>log
	rm -r source
	unpack_source libzstd
	make -s -C source/lib CC=$cc CFLAGS=-O1 ZSTD_LIB_{COMPRESSION,DICTBUILDER}=0 \
		ZSTD_LIB_MINIFY=1 ZSTD_NO_ASM=1 libzstd.a >>log
	cp source/lib/libzstd.a usr/lib/
	cp source/lib/zstd.h usr/include/
	rm -r source
	unpack_source libpfm4
	make -s -C source/lib CC=$cc ARCH=sparc DBG= libpfm.a >>log
	cp source/lib/libpfm.a usr/lib/
	cp -r source/include/perfmon usr/include/
	rm -r source
}

sparc64_sysroot() {
	cached sysroot-sparc64 '' build_sparc64_sysroot "$(cached busybox-sparc64 '' build_sparc64_busybox)"
}
