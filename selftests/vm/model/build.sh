#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Print the path of a QEMU with the PMU model in it, building it first if need be.
#
# One QEMU tree serves every checkout. Each version of the model is copied into it, so that only the
# model is compiled again, and the binary is kept under a name that says what went into it.

# shellcheck source=selftests/vm/lib.sh
. "$(dirname "$0")/../lib.sh"

export LC_ALL=C
MODEL=$TOP/selftests/vm/model
CONFIGURE_OPTIONS=(
	--target-list=x86_64-softmmu --without-default-features --enable-tcg --disable-werror
	--disable-debug-info --with-git-submodules=ignore --disable-install-blobs
	--without-default-devices --with-devices-x86_64=guest --enable-trace-backends=nop
)
DEVICES=(I440FX HPET VIRTIO_PCI VIRTIO_BLK)

fetch_qemu() {
	unpack_source qemu
	printf 'CONFIG_%s=y\n' "${DEVICES[@]}" >source/configs/devices/x86_64-softmmu/guest.mak
}

# Swap the patch that the tree holds for this checkout's, unless they are the same.
apply_hooks() {
	! cmp -s "$MODEL/qemu/hooks.patch" hooks.patch || return 0
	rm -f usable
	[[ ! -e hooks.patch ]] || patch -s -R -p1 -d source <hooks.patch
	patch -s -p1 -d source <"$MODEL/qemu/hooks.patch"
	cp "$MODEL/qemu/hooks.patch" hooks.patch
}

# The model is compiled as one unit, so that its busiest path is inlined across files.
copy_model() {
	local to=source/target/i386/pmu-model file

	mkdir -p "$to/qemu"
	for file in "${sources[@]}"; do
		cmp -s "$MODEL/$file" "$to/$file" || cp "$MODEL/$file" "$to/$file"
	done
	printf '#include "%s"\n' "${sources[@]}" | grep '\.c"$' >"$to/all.c"
}

compile() {
	if [[ ! -e $tree/usable ]]; then
		rm -rf "$tree"
		mkdir -p "$tree/build"
		(cd "$tree" && fetch_qemu)
	fi
	cd "$tree"
	apply_hooks
	copy_model
	[[ -e build/build.ninja ]] || (cd build && ../source/configure "${CONFIGURE_OPTIONS[@]}" && precompile_header)
	touch usable
	ninja -C build -j "$(nproc)" qemu-system-x86_64
	strip -o "$binary.new" build/qemu-system-x86_64
	mv "$binary.new" "$binary"
}

build() {
	[[ ! -x $binary ]] || return 0
	if [[ -e $tree/usable ]]; then
		say BUILD "the PMU model"
	else
		say BUILD "QEMU with the PMU model (about five minutes; progress is in $log)"
	fi
	exec 3>&2
	trap 'tail -n 40 "$log" >&3; die "QEMU did not build: see $log" 2>&3' EXIT
	compile >"$log" 2>&1
	trap - EXIT
}

cd "$MODEL"
sources=(qemu/*.[ch] ./*.[ch])
log=$CACHE/qemu/log
tree=$CACHE/qemu/tree-$(digest <<<"${CONFIGURE_OPTIONS[*]} ${DEVICES[*]}")
binary=$CACHE/qemu/qemu-$(cat - qemu/hooks.patch "${sources[@]}" <<<"${CONFIGURE_OPTIONS[*]} ${DEVICES[*]}" | digest)

[[ -x $binary ]] || locked "$CACHE/qemu/lock" build
echo "$binary"
