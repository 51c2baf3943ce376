# SPDX-License-Identifier: GPL-2.0
# Reads the output of each-test.sh, and prints a line "passed|failed|skipped<tab>TEXT" for
# each test, with "detail" lines before a failure. `commands` is how many were to run, and
# `status` is that of the whole guest.

function report(verdict, text,   i) {
	if (verdict == "failed")
		for (i = lines > 60 ? lines - 60 : 0; i < lines; i++)
			print "detail\t" held[i]
	print verdict "\t" text
	lines = 0
}

/^#>> / {
	command = substr($0, 5)
	lines = results = failures = planned = 0
	next
}

/^#<< [0-9]+$/ {
	if ($2 == 4 && !results)
		report("skipped", command ": " held[lines - 1])
	else if ($2 && $2 != 4 && !failures)
		report("failed", command ": exit status " $2)
	else if (results < planned)
		report("failed", command ": ran " results " of " planned " tests")
	else if (!results)
		report(plans ? "failed" : "passed", command (plans ? ": ran no test" : ""))
	finished++
	command = ""
	plans = 0
	next
}

/^1\.\.[0-9]+/ {
	planned += substr($1, 4)
	plans++
}

/^(not )?ok / {
	verdict = /^not/ ? "failed" : /# SKIP/ ? "skipped" : "passed"
	results++
	failures += verdict == "failed"
	sub(/^(not )?ok [0-9]* *(global\.)?/, "")
	split(command, words)
	report(verdict, words[1] ": " $0)
	next
}

NF { held[lines++] = $0 }

END {
	if (finished < commands)
		report("failed", command ? command ": did not finish" : "the machine did not start")
	else if (status)
		report("failed", "the machine did not end cleanly")
}
