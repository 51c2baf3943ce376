# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Downloads and builds that are kept outside the checkout. To be sourced.
#
# Every entry is a directory named after its inputs, so clones share what they
# have in common and nothing is ever out of date. Functions print their result
# on standard output and their progress on standard error.

set -euo pipefail
shopt -s inherit_errexit

CACHE=${PMUSTALL_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/pmustall}
TOP=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
export CACHE TOP

say() { printf '  %-7s %s\n' "$1" "${*:2}" >&2; }

die() {
	echo "${0##*/}: $*" >&2
	exit 1
}

# digest: a short key for standard input.
digest() { sha256sum | cut -c1-12; }

# locked FILE COMMAND...: run a command or function while holding FILE.
locked() {
	mkdir -p "${1%/*}"
	(
		if ! flock -n 9; then
			say WAIT "for another run that holds ${1##*/}"
			flock 9
		fi
		"${@:2}" 9>&-
	) 9>"$1"
}

# An entry is built in place, since builds record absolute paths, and counts
# only once it is stamped.
fill_entry() {
	local dir=$1

	[[ ! -e $dir/.done ]] || return 0
	rm -rf "$dir"
	mkdir -p "$dir"
	cd "$dir"
	"${@:2}" >&2
	touch "$dir/.done"
}

entry_path() {
	echo "$CACHE/$1-$({ echo "$2" "${@:4}"; declare -f "$3"; } | digest)"
}

# cached NAME KEY FUNCTION [ARG...]: print the directory that FUNCTION fills,
# running it there unless it has run before with this KEY, text and arguments.
cached() {
	local dir

	dir=$(entry_path "$@")
	[[ -e $dir/.done ]] || locked "$dir.lock" fill_entry "$dir" "${@:3}"
	echo "$dir"
}

# A private apt state for each SUITE/ARCH, so that foreign architectures, source
# packages and backports need no root and leave the machine's apt alone.

# debian_mirror PATTERN: the URI of the machine's first suite that matches.
debian_mirror() {
	# shellcheck disable=SC2016 # apt expands these
	apt-get indextargets --no-release-info --format '$(RELEASE) $(REPO_URI)' |
		awk -v suite="^($1)\$" '$1 ~ suite && !seen++ { sub("/$", "", $2); print $2 }'
}

apt_sources() {
	local key='[signed-by=/usr/share/keyrings/debian-archive-keyring.gpg]'
	local main security

	main=$(debian_mirror 'bookworm|trixie|forky|(old|un)?stable|testing|sid')
	[[ $main ]] || die "no Debian mirror is among apt's sources"
	security=$(debian_mirror '[a-z]+-security')
	echo "deb $key $main $1 main"
	if [[ $1 == bookworm ]]; then
		echo "deb $key ${security:-$main-security} $1-security main"
		echo "deb-src $key $main $1 main"
	else
		echo "deb $key $main $1-backports main"
	fi
}

apt_in_state() {
	local state=$CACHE/apt/$1 arch=${1#*/} prefer=()

	[[ $1 == bookworm/* || ! -e $state/updated ]] || prefer=(-t "${1%/*}-backports")
	"$2" "${prefer[@]}" -o APT::Architecture="$arch" -o APT::Architectures="$arch" \
		-o Dir::State::Lists="$state/lists" -o Dir::State::status=/dev/null \
		-o Dir::Cache="$state/cache" -o Dir::Cache::pkgcache=pkgcache.bin \
		-o Dir::Etc::SourceList="$state/sources.list" -o Dir::Etc::SourceParts=/dev/null \
		-o Dir::Etc::Preferences=/dev/null -o Dir::Etc::PreferencesParts=/dev/null \
		-o APT::Sandbox::User="$(id -un)" -o Debug::NoLocking=1 \
		-o Acquire::Languages=none -o Acquire::Retries=3 "${@:3}"
}

# Debian drops superseded packages, so lists are good for a few hours only.
apt_update() {
	local state=$CACHE/apt/$1

	[[ -z $(find "$state/updated" -mmin -360 2>/dev/null) ]] || return 0
	command -v apt-get >/dev/null || die "this step needs Debian's apt-get"
	say UPDATE "package lists for $1"
	mkdir -p "$state"/{lists,cache/archives}/partial
	apt_sources "${1%/*}" >"$state/sources.list"
	apt_in_state "$1" apt-get -qq --error-on=any update >&2
	rm -rf "$state/versions"
	touch "$state/updated"
}

apt_refresh() { locked "$CACHE/apt/$1.lock" apt_update "$1"; }

# private_apt SUITE/ARCH apt-get|apt-cache ARG...
private_apt() {
	[[ -e $CACHE/apt/$1/updated ]] || apt_refresh "$1"
	apt_in_state "$@"
}

# apt_versions SUITE/ARCH PACKAGE...: the newest versions, remembered until the
# lists change, as every boot of a guest asks.
apt_versions() {
	local memo new

	memo=$CACHE/apt/$1/versions/$(echo "${@:2}" | digest)
	if [[ ! -s $memo ]]; then
		[[ -e $CACHE/apt/$1/updated ]] || apt_refresh "$1"
		mkdir -p "${memo%/*}"
		new=$(mktemp "$memo.XXXXXX")
		apt_in_state "$1" apt-cache show --no-all-versions "${@:2}" |
			sed -n 's/^Version: //p' >"$new"
		mv "$new" "$memo"
	fi
	cat "$memo"
}

# cached_debian NAME SUITE/ARCH 'PACKAGE...' FUNCTION [ARG...]: as cached, keyed
# by the versions of the packages. A warm cache never touches the network.
cached_debian() {
	local packages key

	read -ra packages <<<"$3"
	key=$2$(apt_versions "$2" "${packages[@]}")
	if [[ ! -e $(entry_path "$1" "$key" "${@:4}")/.done ]]; then
		apt_refresh "$2"
		key=$2$(apt_versions "$2" "${packages[@]}")
	fi
	cached "$1" "$key" "${@:4}"
}

# unpack_debs SUITE/ARCH DIRECTORY PACKAGE...: without their dependencies.
unpack_debs() {
	local deb

	say FETCH "${@:3}" "(${1#*/})"
	private_apt "$1" apt-get -qq download "${@:3}"
	mkdir -p "$2"
	for deb in ./*.deb; do
		dpkg-deb -x "$deb" "$2"
		rm "$deb"
	done
}

unpack_linux_source() {
	unpack_debs bookworm/amd64 deb linux-source-6.12
	say UNPACK "linux-source-6.12 (about half a minute)"
	tar -xf deb/usr/src/linux-source-6.12.tar.xz --strip-components=1 --no-same-owner
	rm -r deb
}

# linux_source: the top of an unpacked Linux 6.12; PMUSTALL_LINUX_SOURCE names
# one on machines without apt.
linux_source() {
	if [[ ${PMUSTALL_LINUX_SOURCE:-} ]]; then
		echo "$PMUSTALL_LINUX_SOURCE"
	else
		cached_debian linux-source bookworm/amd64 linux-source-6.12 unpack_linux_source
	fi
}

# The vendors' event lists are a fiftieth of the Linux source, and all of it that `make` needs.
EVENT_LISTS=tools/perf/pmu-events/arch

unpack_event_lists() {
	say UNPACK "the event lists of ${1##*/}"
	tar -xf "$1" --strip-components=1 --no-same-owner --wildcards --no-wildcards-match-slash \
		'*/Makefile' "*/$EVENT_LISTS"
}

fetch_event_lists() {
	unpack_debs bookworm/amd64 deb linux-source-6.12
	unpack_event_lists deb/usr/src/linux-source-6.12.tar.xz
	rm -r deb
}

# event_lists: the top of a Linux tree that has at least those and its Makefile. It is
# PMUSTALL_LINUX_SOURCE, a tree or a tarball; else an installed linux-source; else a download.
event_lists() {
	local source=${PMUSTALL_LINUX_SOURCE:-}

	[[ $source ]] || source=$(compgen -G '/usr/src/linux-source-*.tar.*' | sort -V | tail -n 1) || true
	if [[ -d $source ]]; then
		echo "$source"
	elif [[ $source ]]; then
		source=$(realpath -e "$source")
		cached event-lists "$(stat -c '%s %Y' "$source")" unpack_event_lists "$source"
	else
		command -v apt-get >/dev/null || die "there is no apt-get to fetch the event lists with"
		cached_debian event-lists bookworm/amd64 linux-source-6.12 fetch_event_lists
	fi
}
