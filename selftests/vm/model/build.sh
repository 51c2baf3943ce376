#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Print the path of a QEMU with the PMU model in it, building it first if need be.
#
# One QEMU tree serves every checkout. Each version of the model is copied into it, so that only the
# model is compiled again, and the binary is kept under a name that says what went into it.
set -euo pipefail
export LC_ALL=C

here=$(cd "$(dirname "$0")" && pwd)
cache=${PMUSTALL_CACHE:-$HOME/.cache/pmustall}/qemu
configure_options=(
	--target-list=x86_64-softmmu --without-default-features --enable-tcg --disable-werror
	--disable-debug-info --with-git-submodules=ignore --disable-install-blobs
)

digest() {
	sha256sum | cut -c1-16
}

fetch_qemu() {
	local apt=(apt-get -qq -o APT::Sandbox::User="$(id -un)" -o Dir::State::Lists="$PWD/lists"
		-o Dir::Cache="$PWD" -o Dir::Etc::SourceList="$PWD/sources.list"
		-o Dir::Etc::SourceParts=/dev/null)

	mkdir -p lists/partial
	apt-get indextargets --format 'deb-src $(REPO_URI) $(RELEASE) main' \
		'Origin: Debian' 'Codename: bookworm' | sort -u >sources.list
	"${apt[@]}" update
	"${apt[@]}" source qemu
	mv qemu-7.2*/ source
	rm -r lists qemu_*
}

# Swap the patch that the tree holds for this checkout's, unless they are the same.
apply_hooks() {
	cmp -s "$here/qemu/hooks.patch" hooks.patch && return
	rm -f usable
	[ ! -e hooks.patch ] || patch -s -R -p1 -d source <hooks.patch
	patch -s -p1 -d source <"$here/qemu/hooks.patch"
	cp "$here/qemu/hooks.patch" hooks.patch
}

# The model is compiled as one unit, so that its per-instruction path is inlined across files.
copy_model() {
	local to=source/target/i386/pmu-model file

	mkdir -p "$to/qemu"
	for file in "${sources[@]}"; do
		cmp -s "$here/$file" "$to/$file" || cp "$here/$file" "$to/$file"
	done
	printf '#include "%s"\n' "${sources[@]}" | grep '\.c"$' >"$to/all.c"
}

build() {
	if [ ! -e "$tree/usable" ]; then
		rm -rf "$tree"
		mkdir -p "$tree/build"
		(cd "$tree" && fetch_qemu)
	fi
	cd "$tree"
	apply_hooks
	copy_model
	[ -e build/build.ninja ] || (cd build && ../source/configure "${configure_options[@]}")
	touch usable
	ninja -C build -j "$(nproc)" qemu-system-x86_64
	strip -o "$binary.new" build/qemu-system-x86_64
	mv "$binary.new" "$binary"
}

cd "$here"
sources=(qemu/*.[ch] ./*.[ch])
tree=$cache/tree-$(echo "${configure_options[@]}" | digest)
binary=$cache/qemu-$({ echo "${configure_options[@]}"; cat qemu/hooks.patch "${sources[@]}"; } | digest)

if [ ! -x "$binary" ]; then
	mkdir -p "$cache"
	exec 9>"$cache/lock"
	flock 9
fi
if [ ! -x "$binary" ]; then
	[ -e "$tree/usable" ] || echo "Building QEMU with the PMU model: about five minutes, once." >&2
	trap 'tail -n 40 "$cache/log" >&3; echo "QEMU did not build: see $cache/log" >&3' EXIT
	exec 3>&2
	build >"$cache/log" 2>&1
	trap - EXIT
fi
echo "$binary"
