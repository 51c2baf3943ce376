# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Clean Debian systems in a directory. To be sourced after scripts/cache.sh, as root.

# inside ROOT COMMAND...: its mounts and processes end with it. Guests need no initrd.
# ROOT becomes a mount point, so that this also works inside such a system.
inside() {
	# shellcheck disable=SC2016 # for the inner shell
	unshare --mount sh -ec 'mount --bind "$0" "$0"
		mount --rbind /dev "$0/dev"; mount -t sysfs -o ro sysfs "$0/sys"; exec "$@"' "$1" \
		unshare --pid --fork --root="$1" --mount-proc \
		env -i HOME=/root PATH=/usr/sbin:/usr/bin DEBIAN_FRONTEND=noninteractive INITRD=No "${@:2}"
}

apt_inside() {
	inside "$1" apt-get -qq -y --no-install-recommends -o Dpkg::Use-Pty=0 \
		-o Dpkg::Options::=--force-unsafe-io "${@:2}"
}

# bootstrap RELEASE PACKAGE...: ./root, which reaches the mirror as this machine does.
bootstrap() {
	debootstrap --variant=minbase "$1" root "$(debian_mirror 'bookworm|trixie')"
	apt_sources "$1" | grep -v deb-src >root/etc/apt/sources.list
	apt-config dump Acquire | sed -nE '/Proxy|Check-/p' >root/etc/apt/apt.conf.d/90mirror
	apt_inside root update
	apt_inside root install "${@:2}"
	apt_inside root clean
}
