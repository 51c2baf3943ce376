# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash disable=SC2034,SC2154 # bash-completion shares its variables
# Completion for pmustall-read. Commands, options and events come from the program itself.

# Completes the last item of a list such as cycles,{branches,branch-m from the words in $1.
_pmustall_read_item() {
	local item=${cur##*[,\{]} word

	for word in $1; do
		[[ ${word,,} != "${item,,}"* ]] || COMPREPLY+=("${cur%"$item"}$word")
	done
	__ltrim_colon_completions "$cur"
}

# The events of the model and directory that the line names, else of this CPU. $2 may be --metrics.
_pmustall_read_events() {
	local i options=("${@:2}")

	for ((i = 2; i < ${#words[@]}; i++)); do
		case ${words[i]} in
		--cpu-model | --events-dir) options+=("${words[@]:i:2}") ;;
		--cpu-model=* | --events-dir=*) options+=("${words[i]}") ;;
		esac
	done
	_pmustall_read_item "$("$1" list --names "${options[@]}" 2>/dev/null)"
}

# Fails unless $prev takes a value.
_pmustall_read_value() {
	case $2/$prev in
	*/-e | */--event) _pmustall_read_events "$1" ;;
	stat/-M | stat/--metrics) _pmustall_read_events "$1" --metrics ;;
	*/--cpu-model) _pmustall_read_item "$("$1" list --models --names 2>/dev/null)" ;;
	*/--events-dir | */--symfs) _filedir -d ;;
	*/-i | */--input | */--from | */-o | */--output) _filedir ;;
	*/-p | */--pid | */-t | */--tid) _pids ;;
	*/-G | */--cgroup) _pmustall_read_item "$(find "$(findmnt -nfo TARGET -t cgroup2)" -mindepth 1 -type d -printf '%P\n' 2>/dev/null)" ;;
	*/--via) _pmustall_read_item 'module perf' ;;
	*/--user) _usergroup -u ;;
	*/--call-graph) _pmustall_read_item 'dwarf fp' ;;
	stalls/-l | stalls/--level) _pmustall_read_item '1 2 3 4 5 6' ;;
	stalls/--smt) _pmustall_read_item 'off thread core' ;;
	export/-f | export/--format) _pmustall_read_item 'perf folded svg html' ;;
	diff/-f | diff/--format) _pmustall_read_item 'svg html' ;;
	diff/-s | diff/--sort) _pmustall_read_item 'symbol object task' ;;
	top/-s | top/--sort) _pmustall_read_item 'symbol object context cgroup task pid tid cpu' ;;
	*/--comms | top/--task) _pnames ;;
	report/-s | report/--sort) _pmustall_read_item 'symbol object line context cgroup task pid tid cpu' ;;
	*) grep -qE -- "(^| )$prev(, --[a-z-]+)?=[A-Z]" <<<"$help" ;;
	esac
}

_pmustall_read() {
	local cur prev words cword split help i

	_init_completion -s -n : || return
	if ((cword == 1)); then
		_pmustall_read_item "$("$1" --help | sed -En 's/^  ([a-z]+)  .*/\1/p') --help --version"
		return
	fi
	for ((i = 2; i < cword; i++)); do
		if [[ ${words[i]} == -- ]]; then
			_command_offset $((i + 1 + COMP_CWORD - cword))
			return
		fi
	done
	help=$("$1" "${words[1]}" --help 2>/dev/null) || return
	if [[ $prev == -* ]] && _pmustall_read_value "$1" "${words[1]}"; then
		return
	fi
	case ${words[1]}/$cur in
	*/-*) _pmustall_read_item "$(grep -oE -- '--[a-z][a-z-]+' <<<"$help" | sort -u) --help" ;;
	list/* | explain/*) _pmustall_read_events "$1" ;;
	stat/* | stalls/* | top/* | record/*) mapfile -t COMPREPLY < <(compgen -c -- "$cur") ;;
	*) _filedir ;;
	esac
} && complete -F _pmustall_read pmustall-read
