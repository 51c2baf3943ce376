#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Fails on a test that the matrix never runs, on a name in the matrix that no test has, and on a
# `test` line whose machine needs more than `make test` fetches. The harness itself ignores a
# name that it does not know.

# shellcheck source=selftests/vm/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=selftests/vm/matrix.sh
. "$VM/matrix.sh"

ONLY=.
status=0
cd "$TOP/selftests"

complain() {
	echo "selftests/matrix: $*" >&2
	status=1
}

# names_in PROGRAM: "t CASE FIXTURE", "f FIXTURE" and "v VARIANT", by the harness's options.
names_in() {
	tr '\n' ' ' <"$1.c" | { grep -oE '\b(TEST\w*|FIXTURE_VARIANT_ADD)\(\s*\w+(,\s*\w+)?' || true; } |
		awk -F'[(, \t]+' '
			$1 == "FIXTURE_VARIANT_ADD" { print "v", $3 }
			$1 ~ /^TEST_F/ { print "t", $3, $2; print "f", $2 }
			$1 ~ /^TEST(_SIGNAL)?$/ { print "t", $2, "global"; print "f global" }'
}

# selects 'OPTION...' CASE FIXTURE: as the harness decides it, by the first option that matches.
selects() {
	if [[ "$1 " =~ -([tT])\ $2\ |-([fF])\ $3\  ]]; then
		[[ ${BASH_REMATCH[1]}${BASH_REMATCH[2]} == [tf] ]]
	else
		[[ ! $1 =~ -[tf]\  ]]
	fi
}

check_program() {
	local names option name fixture options lines

	names=$(names_in "$1")
	mapfile -t lines < <(sed -nE "s#^$1( |\$)##p" <<<"$runs")
	((${#lines[@]})) || grep -qw "$1" bench/run.sh || complain "no line runs $1"
	while read -r option name; do
		grep -qE "^${option,} $name( |\$)" <<<"$names" || complain "$1 has nothing for -$option $name"
	done < <(printf '%s\n' "${lines[@]}" | grep -oP '(?<!\S)-\K[tTfFvV] \S+' | sort -u)
	while read -r _ name fixture; do
		for options in "${lines[@]}"; do
			! selects "$options" "$name" "$fixture" || continue 2
		done
		((${#lines[@]} == 0)) || complain "every line for $1 leaves out $name"
	done < <(grep '^t ' <<<"$names")
}

read_matrix test
for machine in "${!commands_of[@]}"; do
	[[ ! $machine =~ --(arch|kernel) ]] || complain "'test $machine' is not x86 on the stock kernel: make it a 'ci' line"
done

read_matrix ci stress
[[ ${!commands_of[*]} != *sparc64* ]] || complain "the sparc64 guest takes too long to build for any but an 'all' line"

read_matrix all
runs=$(printf %s "${commands_of[@]}" | grep -oP '(?<![\w/])(module|reader|bench|real)/[\w-]+[^&|]*' | sort -u)
while read -r program; do
	[[ $(programs_in "$program") ]] || complain "there is no $program"
done < <(cut -d' ' -f1 <<<"$runs" | sort -u)
for source in {module,reader,bench,real}/*.c; do
	check_program "${source%.c}"
done
exit $status
