#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# Run a command in an emulated guest that has the module, the reader and no network.
# shellcheck disable=SC2317 # it cannot see calls through locked and trap

# shellcheck source=selftests/vm/lib.sh
. "$(dirname "$0")/lib.sh"
# shellcheck source=selftests/vm/machine.sh
. "$VM/machine.sh"

usage() {
	cat <<EOF
Usage: run.sh [OPTION...] -- COMMAND [ARG...]

Starts in the directory of the built tests, and builds those that COMMAND names
(module/NAME, reader/NAME, bench/NAME). A single argument is a line for sh.

  --arch ARCH       amd64 (default), arm64, armhf or sparc64
  --profile NAME    the CPU and its PMU: see model/profiles, arm-profiles and
                    sparc/profiles
  --kernel KERNEL   6.1, 6.12 (default), 7, rt, debug, pseudo-nmi, armv6 or
                    unlisted-events
  --cpus N          default 1
  --skid N[-M]      instructions from overflow to PMI; a range is seeded random
  --pmu OPTIONS     more options for the x86 PMU model
  --[no-]icount     a nanosecond an instruction; the default with one CPU
  --kaslr           boot the compressed kernel, which randomises its address
                    and, unlike the other, survives suspend to RAM and is /vmlinuz
  --append ARGS     kernel arguments
  --memory MB       default 1024
  --timeout S       default 300
  --add PATH        a file or tree, at the same path, with its libraries
  --out DIR         receives the guest's /out, and its kernel log
  --no-load         leave /pmustall.ko unloaded
  --no-perf         leave out stock perf, to boot sooner
  --shell           a prompt in place of COMMAND

\$TEST_SEED, by default 1, seeds the tests, the module's rotation and the guest.
The status is COMMAND's, or 125 after a hang, a panic or a kernel warning.
EOF
}

arch=amd64 profile='' kernel=6.12 cpus=1 skid='' pmu='' icount=auto kaslr='' append=''
memory=1024 timeout='' added=() out='' load=1 WITH_PERF=1 interactive=''

parse_options() {
	while (($#)); do
		case $1 in
		--arch | --profile | --kernel | --cpus | --skid | --memory | --timeout | --out)
			printf -v "${1#--}" %s "${2:?$1 needs a value}"
			shift
			;;
		--pmu) pmu+=,${2:?$1 needs a value} && shift ;;
		--append) append+=" ${2:?$1 needs a value}" && shift ;;
		--add) added+=("$(realpath -es "${2:?$1 needs a value}")") && shift ;;
		--icount) icount=1 ;;
		--no-icount) icount= ;;
		--kaslr) kaslr=1 ;;
		--no-load) load= ;;
		--no-perf) WITH_PERF= ;;
		--shell) interactive=1 ;;
		-h | --help) usage && exit ;;
		--) shift && break ;;
		*) die "unknown option '$1'; see --help" ;;
		esac
		shift
	done
	if [[ $interactive ]]; then
		command='exec sh -i'
		: "${timeout:=28800}"
	elif (($#)); then
		command=$1
		(($# == 1)) || command=${*@Q}
	else
		die "no command; see --help"
	fi
	: "${timeout:=300}"
	# An idle guest that counts instructions would spin through time at a prompt.
	[[ $icount != auto ]] || if ((cpus == 1)) && [[ ! $interactive ]]; then icount=1; else icount=; fi
}

# The programs of selftests/ that the command mentions; a prompt gets all.
named_programs() {
	if [[ $interactive ]]; then
		(cd "$TOP/selftests" && find module bench -maxdepth 1 -name '*.c' 2>/dev/null | sed 's/\.c$//')
	else
		programs_in "$command"
	fi
}

list_settings() {
	cat >"$work/settings" <<EOF
export PATH=/usr/bin:$VM:${reader%/*}:$build/tools/examples HOME=/root TERM=${TERM:-dumb}
export PMUSTALL_KO=/pmustall.ko PMUSTALL_PROFILE=$profile PMUSTALL_KERNEL=$kernel PMUSTALL_ICOUNT=${icount:-0}
export TEST_SEED=${TEST_SEED:-1}
${PMUSTALL_LONG:+export PMUSTALL_LONG=1}
START_DIR=$build/selftests LOAD_MODULE=$load INTERACTIVE=$interactive SAVE_OUT=${out:+1}
OUTPUT_PORT=$output_port STATUS_PORT=$status_port
EOF
	echo "$command" >"$work/command"
	touch -d @0 "$work/settings" "$work/command"
	printf '%s\n' "/init $VM/init" "/etc/settings $work/settings" "/etc/command $work/command"
}

list_files() {
	local ours ko

	mapfile -t ours < <(find -H "$reader" "$build"/{tools/examples,selftests/workloads} \
		"${programs[@]/#/$build/selftests/}" "${added[@]}" -type f -executable)
	list_settings
	list_tree "${ours[@]}" "${added[@]}"
	[[ ! $kaslr ]] || echo "/vmlinuz $kernel_dir/vmlinuz"
	[[ ! -e ${reader%/*}/share ]] || list_tree "${reader%/*}/share"
	for ko in "$module"/*.ko; do
		[[ ! -e $ko ]] || echo "/${ko##*/} $ko"
	done
	list_system "$arch" "$kernel_dir" "${ours[@]}"
}

build_programs() {
	make -s -j"$(nproc)" -C "$TOP/selftests" ARCH="$arch" tools workloads "${programs[@]}" >&2
}

fail() {
	sed 's/\r$//' "$work/console" | tail -n 150 >&2
	echo "run.sh: $*" >&2
	exit 125
}

# A test that raises a foreign NMI announces it, and must then cause exactly that report.
check_kernel_log() {
	local bad='(^|] )WARNING:|BUG[: ]|Oops|Kernel panic|unchecked MSR access|UBSAN:|Internal error'
	local line raised expected

	bad+='|rcu: INFO:|INFO: task .* blocked|hard LOCKUP|general protection fault,|nobody cared'
	if line=$(grep -aEm1 "$bad" "$work/console"); then
		grep -aEm1 -B3 -A120 "$bad" "$work/console" >"$work/excerpt"
		mv "$work/excerpt" "$work/console"
		fail "the kernel reported: ${line%$'\r'}"
	fi
	raised=$(grep -ac 'NMI received for unknown reason' "$work/console") || true
	expected=$(grep -ac 'selftest: expect an unknown NMI' "$work/console") || true
	((raised == expected)) || fail "$raised unknown NMIs, where $expected were expected"
}

boot() {
	local result=0 input=/dev/null

	[[ ! $interactive ]] || input=/dev/stdin
	[[ ! $out ]] || truncate -s 4G "$work/out.tar"
	timeout --foreground -k 5 "$timeout" "${qemu[@]}" <"$input" &
	qemu_pid=$!
	wait "$qemu_pid" || result=$?
	qemu_pid=
	[[ -e $work/console ]] || die "QEMU did not start"
	if [[ $out ]]; then
		mkdir -p "$out"
		tar -xf "$work/out.tar" -C "$out" --no-same-owner --touch --no-overwrite-dir
		cp "$work/console" "$out/kernel.log"
	fi
	check_kernel_log
	((result != 124)) || fail "the guest was still running after $timeout s"
	[[ -s $work/status ]] || fail "the guest ended without a status (QEMU's was $result)"
	exit "$(tr -dc 0-9 <"$work/status")"
}

clean_up() {
	[[ ! $qemu_pid ]] || kill "$qemu_pid" 2>/dev/null || true
	rm -rf "$work"
}

parse_options "$@"
triplet "$arch" >/dev/null
work=$(mktemp -d) qemu_pid=
trap clean_up EXIT
build=$(build_dir "$arch")
reader=$build/tools/pmustall-read
[[ $arch != amd64 ]] || reader=$TOP/tools/pmustall-read
mapfile -t programs < <(named_programs)
kernel_dir=$(kernel_dir "$arch" "$kernel")
describe_machine
module=$(module_dir "$arch" "$kernel_dir")
[[ ${PMUSTALL_PREBUILT:-} ]] || locked "$build/selftests.lock" build_programs
list_files | write_initramfs "$arch" >"$work/initramfs"
boot
