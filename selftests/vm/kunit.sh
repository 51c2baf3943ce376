#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# In a guest with the debug kernel: run the KUnit suites, and print a line of TAP for each case.

dmesg -c >/dev/null
insmod /pmustall-kunit.ko || exit
rmmod pmustall-kunit
dmesg | awk '
	{ sub(/^\[[ 0-9.]*\] /, "") }
	/^    # Subtest: / { suite = $3 }
	/^    (not )?ok / { sub(/^ +/, ""); sub(/ok [0-9]+ /, "ok " ++cases " " suite "."); print; next }
	{ print "# " $0 }
	/^not ok / { failed = 1 }
	END { exit failed || !cases }'
