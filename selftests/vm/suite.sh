#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# suite.sh SUITE [PATTERN]: run a part of the matrix, a job a core, and total the results.

# shellcheck source=selftests/vm/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=selftests/vm/matrix.sh
. "$VM/matrix.sh"
shopt -s nullglob

ONLY=${2:-.}
RESULTS=$TOP/build/results/${1:-}
export TEST_SEED=${TEST_SEED:-1}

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

# The directory in which a machine's programs are built.
variant_of() {
	if [[ $1 == host-sanitized* ]]; then echo sanitized; else option_of "$1" arch amd64; fi
}

# build_programs sanitized|ARCH: the reader, the workloads and the tests that will run there.
build_programs() {
	local machine programs setting=ARCH=$1

	mapfile -t programs < <(for machine in "${!commands_of[@]}"; do
		[[ $(variant_of "$machine") != "$1" ]] || programs_in "${commands_of[$machine]}"
	done)
	[[ $1 != sanitized ]] || setting=SANITIZE=1
	[[ $1 == amd64 || $1 == sanitized ]] || sysroot "$1" >/dev/null
	say BUILD "the reader and the tests ($1)"
	make -s -j"$(nproc)" -C "$TOP/selftests" "$setting" tools workloads "${programs[@]}" >/dev/null
}

# Everything is built first, so that progress shows and no time limit covers a build.
# QEMU's build keeps the cores busy while the rest is downloaded and unpacked.
prepare() {
	local arch kernel dir machine variant emulator=

	if [[ $(kernels_used) == *amd64* ]]; then
		"$VM/model/build.sh" >/dev/null &
		emulator=$!
	fi
	[[ $(kernels_used) != *sparc64* ]] || sparc64_qemu >/dev/null
	linux_source >/dev/null
	while read -r arch kernel; do
		sysroot "$arch" >/dev/null
		dir=$(kernel_dir "$arch" "$kernel")
		module_dir "$arch" "$dir" >/dev/null
	done < <(kernels_used)
	for variant in $(for machine in "${!commands_of[@]}"; do variant_of "$machine"; done | sort -u); do
		build_programs "$variant"
	done
	[[ ! $emulator ]] || wait "$emulator"
}

# run_commands MACHINE FILE COMMAND...
run_commands() {
	local seconds=${seconds_of[$1]} options

	if [[ $1 == host* ]]; then
		cd "$(build_dir "$(variant_of "$1")")/selftests"
		SANITIZER_LOG=$2.sanitizer timeout -k 5 "$seconds" "$VM/each-test.sh" "${@:3}"
	else
		eval "options=($1)"
		"$VM/run.sh" "${options[@]}" --timeout "$seconds" --add "$VM/each-test.sh" \
			--add "$VM/kunit.sh" -- "$VM/each-test.sh" "${@:3}"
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
	(run_commands "$1" "$2" "${commands[@]}") </dev/null 2>&1 | note_times "$2.times" >"$2.log" ||
		status=$?
	awk -v commands=${#commands[@]} -v status=$status -f "$VM/tally.awk" "$2.log" |
		MACHINE=${1%% reader/*} awk '{ print $0 "\t" ENVIRON["MACHINE"] }' >"$2.tally"
	TITLE=$1 awk -F'\t' -v seconds=$((SECONDS - start)) -v file="${2#"$TOP"/}.log" '
		{ n[$1]++; sub(/\t[^\t]*$/, "") }
		$1 == "detail" { text = text "\n        " substr($0, 8) }
		$1 == "failed" { text = text "\n    FAILED " $2 " (TEST_SEED=" ENVIRON["TEST_SEED"] ", " file ")" }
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

tiers=$(tiers_of "${1:-}")
[[ $1 != test-all && $1 != stress ]] || export PMUSTALL_LONG=1
: "${JOBS:=$(nproc)}"
# shellcheck disable=SC2086 # a list of words
read_matrix $tiers
((${#commands_of[@]})) || die "no test matches '$ONLY'"
prepare
export PMUSTALL_PREBUILT=1
rm -rf "$RESULTS"
mkdir -p "$RESULTS"
# Jobs in the background ignore Ctrl-C.
trap 'kill 0' INT
run_jobs
print_totals
