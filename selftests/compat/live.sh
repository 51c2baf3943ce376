#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# live.sh OLD-READER: in a guest, measure with both readers, and leave the results in /out.

old=$1
mkdir /out/old /out/new /out/traces
head -c 60000 /usr/bin/gzip >/tmp/input
job='gzip -kf /tmp/input'

# both FILE COMMAND ARG...
both() {
	file=$1 command=$2
	shift 2
	"$old" "$command" -o "/out/old/$file" "$@" 2>/dev/null
	echo $? >"/out/old/$file.status"
	pmustall-read "$command" -o "/out/new/$file" "$@" 2>/dev/null
	echo $? >"/out/new/$file.status"
}

# shellcheck disable=SC2086 # $job is a list of words
{
	for format in json csv; do
		both stat.$format stat --$format $job
		both stat-runs.$format stat --$format -r 2 -e cycles,instructions $job
		both stat-cpus.$format stat --$format -aA -I 10 sleep 0.03
		both stalls.$format stalls --$format --penalty l1=8,l2=60,l3=200 $job
		# Nothing takes turns here: in so short an interval, chance would decide the status.
		both stalls-intervals.$format stalls --$format -l 1 -I 2 $job
	done
	both stat-exit.json stat --json -e cycles sh -c 'exit 7'
	both stat-absent.json stat --json -e cycles no-such-program
	both doctor.json doctor --json
	both dump.json dump --json -g -b -c 100003 $job
	both record.data record -g -b -e instructions:u,branch-misses:u -c 20011 $job
	both record-cycles.data record -e cycles:u -c 20011 $job
	both record-idle.data record -a sleep 0.05
}
mv /out/old/*.data /out/traces
rm /out/new/*.data
cp /out/old/stat*.json /out/old/sta*.csv /out/old/stalls*.json /out/traces
