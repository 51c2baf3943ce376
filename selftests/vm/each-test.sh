#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# each-test.sh COMMAND...: run each between the marks that tally.awk looks for.
# In a guest, each starts with a freshly loaded module.

for command; do
	echo "#>> $command"
	if [ -n "${PMUSTALL_PROFILE:-}" ]; then
		[ ! -e /sys/module/pmustall ] || rmmod pmustall
		insmod "$PMUSTALL_KO"
	fi
	sh -c "$command" </dev/null 2>&1
	printf '\n#<< %d\n' $?
done
