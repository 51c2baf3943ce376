#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# each-test.sh COMMAND...: run each between the marks that tally.awk looks for.
# In a guest, each starts with a freshly loaded module.

# A test may expect the reader to fail, or ignore its status, so the sanitizers report to files.
log=${SANITIZER_LOG:-}
[ -z "$log" ] || export ASAN_OPTIONS="log_path=$log" UBSAN_OPTIONS="log_path=$log:print_stacktrace=1"

for command; do
	echo "#>> $command"
	if [ -n "${PMUSTALL_PROFILE:-}" ]; then
		[ ! -e /sys/module/pmustall ] || rmmod pmustall
		insmod "$PMUSTALL_KO" seed="$TEST_SEED"
	fi
	sh -c "$command" </dev/null 2>&1
	status=$?
	for report in ${log:+"$log".*}; do
		[ ! -e "$report" ] || { head -n 40 "$report" && status=1; }
	done
	printf '\n#<< %d\n' $status
done
