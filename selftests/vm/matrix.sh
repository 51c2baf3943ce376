# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Reads selftests/matrix/*.txt, whose format docs/testing.md gives. Part of suite.sh.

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
		[[ $1 != host ]] || machine="host $command"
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

# read_matrix test|test-all|stress
read_matrix() {
	local file suite rest

	for file in "$TOP"/selftests/matrix/*.txt; do
		while read -r suite rest; do
			[[ $suite =~ ^(test|all|stress)$ && " $rest" == *[[:blank:]]:[[:blank:]]* ]] ||
				die "$file: expected 'test|all|stress [OPTION...] : COMMAND', not '$suite $rest'"
			[[ $1/$suite =~ ^(test/test|test-all/test|test-all/all|stress/stress)$ ]] || continue
			rest=" $rest"
			add_line "${rest%%[[:blank:]]:[[:blank:]]*}" "${rest#*[[:blank:]]:[[:blank:]]}"
		done < <(sed -E ':a; /\\$/ { N; s/\\\n\s*//; ba }; /^\s*(#|$)/d' "$file")
	done
	[[ $1 != stress ]] || return 0
	for file in "$TOP"/selftests/reader/*.c; do
		add_commands host 600 "reader/$(basename "$file" .c)"
	done
}
