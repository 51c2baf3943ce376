#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# fresh.sh bookworm|trixie: on a clean Debian that has only git and make, run the README's two
# commands in a clone of HEAD, and then debs.sh. Needs root, for debootstrap and chroot.

# shellcheck source=scripts/cache.sh
. "$(dirname "$0")/../../scripts/cache.sh"
# shellcheck source=selftests/packaging/chroot.sh
. "$TOP/selftests/packaging/chroot.sh"

[[ ${1:-} =~ ^(bookworm|trixie)$ ]] || die "name a release: bookworm (Debian 12) or trixie (13)"
((EUID == 0)) || die "debootstrap and chroot need root"
"$TOP/scripts/install-packages.sh" packaging
work=$(mktemp -d)
trap 'echo "The system is left in $work/root." >&2' EXIT
cd "$work"

say INSTALL "a clean $1"
bootstrap "$1" git make >/dev/null
git clone -q "file://$TOP" root/root/pmustall
for command in 'make demo' 'make test' selftests/packaging/debs.sh; do
	say RUN "$command"
	inside root sh -c "cd /root/pmustall && $command"
done
trap - EXIT
rm -rf --one-file-system "$work"
say PASS "$1"
