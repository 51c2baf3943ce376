#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Install the packages of make deb in a clean Debian of this machine's release, boot it as
# a guest and measure there, then purge them. Needs root, for debootstrap and chroot.

# shellcheck source=selftests/vm/lib.sh
. "$(dirname "$0")/../vm/lib.sh"
# shellcheck source=selftests/vm/machine.sh
. "$VM/machine.sh"
# shellcheck source=selftests/packaging/chroot.sh
. "$TOP/selftests/packaging/chroot.sh"

PACKAGES=(pmustall pmustall-dkms libpmustall1 libpmustall-dev)

write_init() {
	cat >"$root/init" <<-EOF
		#!/bin/sh
		export PATH=/usr/sbin:/usr/bin
		mount -t proc proc /proc
		mount -t sysfs sysfs /sys
		mount -t devtmpfs devtmpfs /dev
		sh -ex >$output_port 2>&1 <<'END'
		cd /tmp
		modprobe pmustall
		pmustall-read record -e BR_INST_RETIRED.ALL_BRANCHES -c 10007 -- gzip -1 -k /usr/bin/bash
		pmustall-read report --sort object -n 3
		pmustall-read report --sort object -n 1 --csv | grep gzip
		END
		echo \$? >$status_port
		echo o >/proc/sysrq-trigger
		sleep 60
	EOF
	chmod +x "$root/init"
}

# The installed system is the initramfs, less what only builds and the stock drivers.
boot() {
	local arch=amd64 profile=skylake cpus=1 memory=1024 icount=1 kaslr=1 kernel_dir=$work
	# shellcheck disable=SC2034 # describe_machine reads these
	local skid='' pmu='' append='' out='' interactive=''

	cp "$root"/boot/vmlinuz-* "$work/vmlinuz"
	describe_machine
	write_init
	(cd "$root" && find . -regextype egrep \
		-regex '\./(boot|var|usr/(src|include|lib(exec)?/gcc|lib/modules/[^/]*/kernel|share/(doc|locale|perl)))' \
		-prune -o -print | cpio --quiet -o -H newc) >"$work/initramfs"
	rm "$root/init"
	timeout --foreground 600 "${qemu[@]}" </dev/null
	[[ $(tr -dc 0-9 <"$work/status") == 0 ]] || die "the guest failed: $(tail -n 30 "$work/console")"
}

((EUID == 0)) || die "debootstrap and chroot need root"
"$TOP/scripts/install-packages.sh" build test deb packaging
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
root=$work/root

[[ ${1:-} == --no-build ]] || make -s -C "$TOP" deb >&2
say LINT "the packages"
lintian --allow-root --fail-on error "$TOP"/build/deb/*.changes

# The least that can boot, and that DKMS has a kernel to build for.
release=$(sed -n 's/^VERSION_CODENAME=//p' /etc/os-release)
say INSTALL "in a clean $release"
cp -a "$(cached_debian debootstrap "$release/amd64" linux-image-amd64 \
	bootstrap "$release" linux-image-amd64 linux-headers-amd64)/root" "$root"
mkdir "$root/tmp/debs"
cp "$TOP"/build/deb/*.deb "$root/tmp/debs"
rm -f "$root"/tmp/debs/*-dbgsym_*
debs=("$root"/tmp/debs/*)
apt_inside "$root" update
apt_inside "$root" install "${debs[@]#"$root"}" >&2
rm -r "$root/tmp/debs"
inside "$root" dkms status | grep 'pmustall.*: installed'

say BOOT "that system"
boot

say PURGE "${PACKAGES[*]}"
apt_inside "$root" purge "${PACKAGES[@]}" >&2
! find "$root" -ipath "$root/*pmustall*" | grep . || die "purging left these"
! grep -l pmustall "$root"/lib/modules/*/modules.* "$root/etc/ld.so.cache" || die "these still name it"
say PASS "make deb"
