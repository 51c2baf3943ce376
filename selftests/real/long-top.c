// SPDX-License-Identifier: GPL-2.0
/* Ten minutes of top, on short-lived processes. */
#include "lib/live-top.h"
#include "util/alloc.h"

#define NR_READINGS 10
#define GROWTH_PERCENT 3
#define PROCESSES "while :; do /bin/true; ls /usr; date; sed 1q /etc/passwd | wc; done >/dev/null"

FIXTURE(top){};

FIXTURE_SETUP(top)
{
	REQUIRE_SAMPLING();
}

FIXTURE_TEARDOWN(top)
{
}

TEST_F_TIMEOUT(top, memory_is_flat, 900)
{
	unsigned long seconds = number_from_environment("TOP_SECONDS", 600);
	struct run top = start_reader("top", "nice", "sh", "-c", PROCESSES);
	long kb[NR_READINGS];

	for (int i = 0; i < NR_READINGS; i++) {
		sleep_ms(seconds * 1000 / NR_READINGS);
		kb[i] = heap_kb(top.pid);
		TH_LOG("top has %ld KB", kb[i]);
	}
	kill(top.pid, SIGTERM);
	run_wait(&top);
	EXPECT_TRUE(has_line(top.out, " (ls|date|sed|wc) "));
	/* The tables of exited tasks and of kernel functions fill during the first minutes. */
	EXPECT_LE(kb[NR_READINGS - 1], kb[NR_READINGS / 2 - 1] * (100 + GROWTH_PERCENT) / 100);
}

TEST_HARNESS_MAIN
