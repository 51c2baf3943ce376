#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# install-packages.sh LIST...: install what the machine lacks of scripts/packages/LIST.txt.

# shellcheck source=scripts/cache.sh
. "$(dirname "$0")/cache.sh"

# A package that was renamed, as many were for Debian 13, provides its old name.
installed_names() {
	dpkg-query -W -f '${db:Status-Status} ${Package} ${Provides}\n' |
		sed -n 's/([^)]*)//g; s/^installed //p' | tr -s ', ' '\n'
}

command -v apt-get >/dev/null || die "the guests are made from Debian's packages: use Debian 12 or 13"

cd "$TOP/scripts/packages"
mapfile -t missing < <(sed '/^#/d; /^$/d' "${@/%/.txt}" | sort -u | grep -vxFf <(installed_names))
((${#missing[@]})) || exit 0

apt=(env DEBIAN_FRONTEND=noninteractive apt-get -q -o DPkg::Lock::Timeout=300)
if ((EUID)); then
	command -v sudo >/dev/null ||
		die "as root, run: apt-get install --no-install-recommends ${missing[*]}"
	apt=(sudo "${apt[@]}")
fi
say INSTALL "${missing[@]}"
# Someone else's broken source need not stop us; a package that is missing will.
"${apt[@]}" update || true
"${apt[@]}" install -y --no-install-recommends -o Dpkg::Use-Pty=0 "${missing[@]}"
