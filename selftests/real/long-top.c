// SPDX-License-Identifier: GPL-2.0
/* Ten minutes of top, on short-lived processes. */
#include "lib/live-top.h"
#include "lib/scratch.h"
#include "util/alloc.h"

#define NR_READINGS 10
#define GROWTH_PERCENT 3
#define REST_MS 4000
/* They rest while the file $0 exists. */
#define PROCESSES                                             \
	"while :; do while [ -e \"$0\" ]; do sleep 1; done; " \
	"/bin/true; ls /usr; date; sed 1q /etc/passwd | wc; done >/dev/null"

FIXTURE(top){};

FIXTURE_SETUP(top)
{
	REQUIRE_SAMPLING();
}

FIXTURE_TEARDOWN(top)
{
}

/*
 * The rows of top's two windows take megabytes, in step with the share of the CPUs that the
 * machine leaves to the processes. While those rest the windows empty, and what was kept remains.
 */
static long heap_kb_at_rest(pid_t top)
{
	const char *flag = scratch_text("rest", "");
	long kb;

	sleep_ms(REST_MS);
	kb = heap_kb(top);
	MUST(!unlink(flag));
	return kb;
}

TEST_F_TIMEOUT(top, memory_is_flat, 900)
{
	unsigned long seconds = number_from_environment("TOP_SECONDS", 600);
	struct run top = start_reader("top", "nice", "sh", "-c", PROCESSES, scratch_path("rest"));
	long kb[NR_READINGS];

	for (int i = 0; i < NR_READINGS; i++) {
		sleep_ms(seconds * 1000 / NR_READINGS);
		kb[i] = heap_kb_at_rest(top.pid);
		TH_LOG("top has %ld KB", kb[i]);
	}
	kill(top.pid, SIGTERM);
	run_wait(&top);
	EXPECT_TRUE(has_line(top.out, " (ls|date|sed|wc) "));
	/* The tables of exited tasks and of kernel functions fill during the first minutes. */
	EXPECT_LE(kb[NR_READINGS - 1], kb[NR_READINGS / 2 - 1] * (100 + GROWTH_PERCENT) / 100);
}

TEST_HARNESS_MAIN
