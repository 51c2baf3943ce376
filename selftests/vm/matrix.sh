# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Reads selftests/matrix/*.txt, whose format docs/testing.md gives. For suite.sh and the lint.

DEFAULT_TIMEOUT=400

# The commands of each machine, a line each, and the sum of their time limits.
declare -A commands_of=() seconds_of=()

add_commands() {
	local machine=$1 seconds=$2 command list

	IFS=';' read -ra list <<<"$3"
	for command in "${list[@]}"; do
		read -r command <<<"$command"
		[[ $command && "$machine : $command" =~ $ONLY ]] || continue
		# Host tests share no boot, so each is a job of its own.
		[[ $1 != host* ]] || machine="$1 $command"
		[[ $'\n'${commands_of[$machine]:-} != *$'\n'"$command"$'\n'* ]] || continue
		commands_of[$machine]+=$command$'\n'
		seconds_of[$machine]=$((${seconds_of[$machine]:-0} + seconds))
	done
}

every_profile() { awk '/^[^#]/ && $1 != "none" { print $1 }' "$VM/model/profiles" | paste -sd,; }

# machines CHOSEN OPTION...: a line for each combination, with the options in
# order and the defaults left out, so that equal machines read the same.
machines() {
	local values value

	if (($# == 1)); then
		grep -vxE -- '|--(arch amd64|profile skylake|kernel 6.12|cpus 1|skid 0)' <<<"$1" |
			sort -s -k1,1 | paste -sd' ' || true
		return
	fi
	case $2 in
	--arch | --profile | --kernel | --cpus | --skid)
		values=$3
		[[ $values != every ]] || values=$(every_profile)
		for value in ${values//,/ }; do
			machines "$1"$'\n'"$2 $value" "${@:4}"
		done
		;;
	--append | --pmu | --add | --memory) machines "$1"$'\n'"$2 ${3@Q}" "${@:4}" ;;
	*) machines "$1"$'\n'"$2" "${@:3}" ;;
	esac
}

add_line() {
	local options=$1 seconds=$DEFAULT_TIMEOUT words machine

	if [[ $options =~ (.*)--timeout\ +([0-9]+)(.*) ]]; then
		options=${BASH_REMATCH[1]}${BASH_REMATCH[3]} seconds=${BASH_REMATCH[2]}
	fi
	mapfile -t words < <(xargs -r printf '%s\n' <<<"$options")
	while read -r machine; do
		add_commands "${machine:---profile skylake}" "$seconds" "$2"
	done < <(machines '' "${words[@]}")
}

# tiers_of SUITE: the first words of the lines that it runs.
tiers_of() {
	case $1 in
	check) echo check ;;
	test) echo check test ;;
	test-ci) echo ci ;;
	test-all) echo check test ci all ;;
	stress) echo stress ;;
	*) die "no suite '$1': choose check, test, test-ci, test-all or stress" ;;
	esac
}

# read_matrix TIER...
read_matrix() {
	local file tier rest

	for file in "$TOP"/selftests/matrix/*.txt; do
		while read -r tier rest; do
			[[ $tier =~ ^(test|ci|all|stress)$ && " $rest" == *[[:blank:]]:[[:blank:]]* ]] ||
				die "$file: expected 'test|ci|all|stress [OPTION...] : COMMAND', not '$tier $rest'"
			[[ " $* " == *" $tier "* ]] || continue
			rest=" $rest"
			add_line "${rest%%[[:blank:]]:[[:blank:]]*}" "${rest#*[[:blank:]]:[[:blank:]]}"
		done < <(sed -E ':a; /\\$/ { N; s/\\\n\s*//; ba }; /^\s*(#|$)/d' "$file")
	done
	# CI runs the host's tests again: some bound the memory in use, or need its cross compilers.
	for file in "$TOP"/selftests/reader/*.c; do
		file=reader/$(basename "$file" .c)
		[[ " $* " != *' check '* ]] || add_commands host-sanitized 600 "$file"
		[[ " $* " != *' ci '* ]] || add_commands host 600 "$file"
	done
}
