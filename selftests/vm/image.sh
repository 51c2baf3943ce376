# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# A guest's root file system. Part of lib.sh.
#
# Files of the checkout have the same paths in a guest as on the host, so tests
# find them the same way and a guest's trace opens on the host with its symbols.

GUEST_PACKAGES='busybox-static gzip linux-perf libgcc-s1'
READER_PACKAGES='libc6-dev libdw-dev libelf-dev libjson-c-dev libzstd-dev libpfm4-dev'
READER_PACKAGES+=' libzydis-dev libcapstone-dev libiberty-dev libncurses-dev'

# unpack_sysroot SUITE/ARCH PACKAGE...: with the libraries that they depend on.
unpack_sysroot() {
	local libraries link

	mapfile -t libraries < <(private_apt "$1" apt-get -s --no-install-recommends install "${@:2}" |
		awk '/^Inst (lib|zlib|linux-libc)/ { print $2 }')
	unpack_debs "$1" . "${@:2}" "${libraries[@]}" 2> >(cut -c1-100 >&2)
	rm -rf usr/share
	find . -type l -lname '/*' | while read -r link; do
		ln -sfnr "$PWD$(readlink "$link")" "$link"
	done
}

# sysroot ARCH: the guests' programs, and what the reader is cross-built against.
sysroot() {
	local packages="$GUEST_PACKAGES $READER_PACKAGES"

	if [[ $1 == sparc64 ]]; then
		sparc64_sysroot
		return
	fi
	# shellcheck disable=SC2086 # a list of words
	cached_debian "sysroot-$1" "bookworm/$1" "$packages" unpack_sysroot "bookworm/$1" $packages
}

build_gen_init_cpio() { cc -O2 -o gen_init_cpio "$1/usr/gen_init_cpio.c"; }

# The list_* functions print lines of "GUEST-PATH HOST-PATH".

# list_libraries ROOT TRIPLET FILE...: all that the ELF files among FILE load.
list_libraries() {
	local root=$1 triplet=$2 name dir queue=("${@:3}") found
	local -A seen=()

	while ((${#queue[@]})); do
		found=()
		for name in $(readelf -d "${queue[@]}" 2>/dev/null | sed -n 's/.*(NEEDED).*\[\(.*\)\]/\1/p'); do
			[[ ! ${seen[$name]:-} ]] || continue
			seen[$name]=1
			for dir in "$root"/{usr/,}lib/"$triplet"; do
				[[ -e $dir/$name ]] || continue
				echo "/usr/lib/$triplet/$name $dir/$name"
				found+=("$dir/$name")
				break
			done
		done
		queue=("${found[@]}")
	done
}

# list_tree PATH...: files and directories of the host, at their own paths.
list_tree() { find -L "$@" -type f -printf '%p %p\n'; }

# list_system ARCH KERNEL-DIR PROGRAM...: all that is not ours, for those programs.
list_system() {
	local triplet root libraries
	triplet=$(triplet "$1")
	root=$(sysroot "$1")
	libraries=$root

	# Native programs were linked against the host's libraries.
	[[ $1 != amd64 ]] || libraries=
	echo "/usr/bin/busybox $root/bin/busybox"
	# Debian 12 has no gzip or perf for it.
	if [[ $1 == sparc64 ]]; then
		echo "/usr/lib/$triplet/ld-linux.so.2 /usr/$triplet/lib64/ld-linux.so.2"
		list_libraries "$root" "$triplet" "$root/bin/busybox" "${@:3}"
		return
	fi
	echo "/usr/bin/gzip $root/bin/gzip"
	# pthread_exit() and pthread_cancel() load this one by hand.
	echo "/usr/lib/$triplet/libgcc_s.so.1 $libraries/lib/$triplet/libgcc_s.so.1"
	find "$2/lib" -type f -printf '/usr/lib/%P %p\n'
	list_libraries "$libraries" "$triplet" "$root/bin/gzip" "${@:3}"
	if [[ $WITH_PERF ]]; then
		echo "/usr/bin/perf $root/usr/bin/perf"
		list_libraries "$root" "$triplet" "$root/usr/bin/perf"
	fi
}

# write_initramfs ARCH: turns the list on standard input into an archive. Of two
# files for one path, the first is taken.
write_initramfs() {
	local tool entries
	tool=$(cached gen-init-cpio '' build_gen_init_cpio "$(linux_source)")

	entries=$(awk -v triplet="$(triplet "$1")" '
		function parents(path) {
			sub("/[^/]*$", "", path)
			if (path == "" || seen[path]++)
				return
			parents(path)
			print "dir", path, path == "/tmp" || path == "/out" ? 1777 : 755, 0, 0
		}
		BEGIN {
			split("dev proc sys run tmp out root etc usr/bin usr/lib", dirs)
			for (i in dirs)
				parents("/" dirs[i] "/")
			print "nod /dev/console 600 0 0 c 5 1"
			print "slink /bin usr/bin 777 0 0\nslink /sbin usr/bin 777 0 0"
			print "slink /lib usr/lib 777 0 0\nslink /lib64 usr/lib/" triplet " 777 0 0"
			seen["/bin"] = seen["/sbin"] = seen["/lib"] = seen["/lib64"] = 1
		}
		!seen[$1]++ {
			parents($1)
			print "file", $1, $2, 755, 0, 0
			if ($1 ~ /\/ld-linux-(aarch64|armhf)/) {
				name = $1
				sub(".*/", "", name)
				print "slink /usr/lib/" name, $1, 777, 0, 0
			}
		}')
	# Files keep their dates. The rest gets a fixed one, as parsing the time of day would
	# shift the boot by some instructions, and with that the kernel's random numbers.
	grep -v '^file ' <<<"$entries" | "$tool/gen_init_cpio" -t 0 -
	grep '^file ' <<<"$entries" | "$tool/gen_init_cpio" -
}
