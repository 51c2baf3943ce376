#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Build the Debian packages into build/deb/, from a copy of the checkout.

# shellcheck source=scripts/cache.sh
. "$(dirname "$0")/cache.sh"

cd "$TOP"
version=$(<VERSION)
grep -qx "PACKAGE_VERSION=\"$version\"" dkms.conf || die "dkms.conf does not have version $version"
grep -q "^pmustall ($version)" debian/changelog || die "debian/changelog does not have version $version"
scripts/install-packages.sh build deb

# The cache's event lists spare this machine the package of the kernel's source.
PMUSTALL_LINUX_SOURCE=$(event_lists)
export PMUSTALL_LINUX_SOURCE
unset MAKEFLAGS MAKELEVEL MFLAGS

copy=build/deb/pmustall-$version
rm -rf build/deb
mkdir -p "$copy"
tar -cf - --exclude=./build --exclude-vcs . | tar -xf - -C "$copy"
(cd "$copy" && dpkg-buildpackage --build=binary --no-sign -Ppkg.pmustall.own-linux-source)
rm -rf "$copy"
ls "$TOP"/build/deb/*.deb
