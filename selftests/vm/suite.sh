#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# suite.sh test|test-all|stress [PATTERN]: run the matrix, a job a core, and total the results.

# shellcheck source=selftests/vm/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=selftests/vm/matrix.sh
. "$VM/matrix.sh"
shopt -s nullglob

ONLY=${2:-.}
RESULTS=$TOP/build/results

# option_of MACHINE NAME DEFAULT
option_of() { if [[ $1 =~ --$2\ ([^ ]+) ]]; then echo "${BASH_REMATCH[1]}"; else echo "$3"; fi; }

# "ARCH KERNEL" for each kernel that is to boot.
kernels_used() {
	local machine

	for machine in "${!commands_of[@]}"; do
		[[ $machine == host* ]] ||
			echo "$(option_of "$machine" arch amd64) $(option_of "$machine" kernel 6.12)"
	done | sort -u
}

# Everything is built first, so that progress shows and no time limit covers a build.
prepare() {
	local arch kernel dir

	linux_source >/dev/null
	for arch in $({ echo amd64 && kernels_used; } | cut -d' ' -f1 | sort -u); do
		[[ $arch == amd64 ]] || sysroot "$arch" >/dev/null
		say BUILD "the reader and the tests for $arch"
		make -s -j"$(nproc)" -C "$TOP/selftests" ARCH="$arch" all >/dev/null
	done
	while read -r arch kernel; do
		[[ $arch != amd64 ]] || "$VM/model/build.sh" >/dev/null
		sysroot "$arch" >/dev/null
		dir=$(kernel_dir "$arch" "$kernel")
		module_dir "$arch" "$dir" >/dev/null
	done < <(kernels_used)
}

# run_commands MACHINE COMMAND...
run_commands() {
	local seconds=${seconds_of[$1]} options

	if [[ $1 == host* ]]; then
		cd "$TOP/build/selftests"
		timeout -k 5 "$seconds" "$VM/each-test.sh" "${@:2}"
	else
		eval "options=($1)"
		"$VM/run.sh" "${options[@]}" --timeout "$seconds" --add "$VM/each-test.sh" \
			--add "$VM/kunit.sh" -- "$VM/each-test.sh" "${@:2}"
	fi
}

# note_times FILE: passes a log on, and lists what each command took by the host's clock.
note_times() {
	local line name=boot since=$SECONDS

	while IFS= read -r line || [[ $line ]]; do
		printf '%s\n' "$line"
		[[ $line == '#>> '* ]] || continue
		echo "$((SECONDS - since)) $name" >>"$1"
		name=${line#* } since=$SECONDS
	done
	echo "$((SECONDS - since)) $name" >>"$1"
}

# run_job MACHINE FILE: leaves FILE.log, .times and .tally, and prints a line and any failures.
run_job() {
	local commands status=0 start=$SECONDS

	mapfile -t commands < <(printf %s "${commands_of[$1]}")
	(run_commands "$1" "${commands[@]}") </dev/null 2>&1 | note_times "$2.times" >"$2.log" ||
		status=$?
	awk -v commands=${#commands[@]} -v status=$status -f "$VM/tally.awk" "$2.log" |
		MACHINE=${1/#host */host} awk '{ print $0 "\t" ENVIRON["MACHINE"] }' >"$2.tally"
	TITLE=$1 awk -F'\t' -v seconds=$((SECONDS - start)) -v file="${2#"$TOP"/}.log" '
		{ n[$1]++; sub(/\t[^\t]*$/, "") }
		$1 == "detail" { text = text "\n        " substr($0, 8) }
		$1 == "failed" { text = text "\n    FAILED " $2 " (" file ")" }
		END {
			printf "%-4s %4d passed %3d skipped %4d s  %s%s\n", n["failed"] ? "FAIL" : "ok",
				n["passed"], n["skipped"], seconds, ENVIRON["TITLE"], text
		}' "$2.tally"
}

# The longest go first, as far as their limits tell, so that the cores end together.
run_jobs() {
	local machine started=0

	say RUN "${#commands_of[@]} jobs, $JOBS at a time"
	while read -r _ machine; do
		if ((started++ >= JOBS)); then wait -n || true; fi
		run_job "$machine" "$RESULTS/$started" &
	done < <(for machine in "${!commands_of[@]}"; do
		[[ $machine == host* ]] && echo "0 $machine" || echo "${seconds_of[$machine]} $machine"
	done | sort -k1,1nr -k2)
	wait
}

print_totals() {
	local tallies=("$RESULTS"/*.tally)

	((${#tallies[@]} == ${#commands_of[@]})) || die "a job left no result"
	sort "${tallies[@]}" | awk -F'\t' '
		{ n[$1]++ }
		$1 == "skipped" { sub(/ # SKIP/, ":", $2); skips = skips "SKIP " $2 " [" $NF "]\n" }
		$1 == "failed" { failures = failures "FAIL " $2 " [" $NF "]\n" }
		END {
			printf "\n%s%s%d passed, %d failed, %d skipped\n", skips, failures,
				n["passed"], n["failed"], n["skipped"]
			exit n["failed"] || !n["passed"]
		}'
}

[[ ${1:-} =~ ^(test|test-all|stress)$ ]] || die "usage: suite.sh test|test-all|stress [PATTERN]"
[[ $1 == test ]] || export PMUSTALL_LONG=1
: "${JOBS:=$(nproc)}"
read_matrix "$1"
((${#commands_of[@]})) || die "no test matches '$ONLY'"
prepare
export PMUSTALL_PREBUILT=1
rm -rf "$RESULTS"
mkdir -p "$RESULTS"
# Jobs in the background ignore Ctrl-C.
trap 'kill 0' INT
run_jobs
print_totals
