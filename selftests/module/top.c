// SPDX-License-Identifier: GPL-2.0
/* top on the whole machine. */
#include "live-top.h"
#include "measure/session.h"
#include "util/alloc.h"

#define TIME_LIMIT 300
#define MILLISECOND 1000000

FIXTURE(top){};

FIXTURE_SETUP(top)
{
}

FIXTURE_TEARDOWN(top)
{
}

/* Time that the guest spends asleep costs the emulator nothing. */
static struct run start_napping(const char *program)
{
	return start_command("sh", "-c", xasprintf("while %s 4; do usleep 50000; done", program));
}

static void end_both(struct run *top, struct run *program)
{
	kill(program->pid, SIGKILL);
	run_wait(program);
	interrupt(top);
	MUST(!top->status);
}

TEST_F_TIMEOUT(top, a_new_program_is_shown_within_two_seconds, TIME_LIMIT)
{
	struct run top, program;
	uint64_t start;

	REQUIRE_ICOUNT();
	top = start_reader("top", "--via", getenv("VIA") ?: "module");
	WAIT_UNTIL(has_shown(&top, "0 lost, over 1.00 s"));
	/* That came a quarter of a second late, so this is the start of a window, and the worst time. */
	sleep_ms(770);
	start = session_now();
	program = start_napping(WORKLOAD("split"));
	while (!has_shown(&top, " split .*seventy$") &&
	       session_now() - start < 5000ULL * MILLISECOND)
		sleep_ms(50);
	TH_LOG("shown after %llu ms", (session_now() - start) / (MILLISECOND * 1ULL));
	EXPECT_WITHIN((session_now() - start) / MILLISECOND, 0, 2000);
	end_both(&top, &program);
	EXPECT_TRUE(has_line(top.out, "\\[kernel.kallsyms\\] +[a-z_]+$")) TH_LOG("%s", top.out);
	EXPECT_TRUE(has_line(top.out, getenv("VIA") ? "no idle time$" : "idle [5-9][0-9].[0-9]%$"));
}

/* Such a CPU has no idle transition, at which the module would write its idle time. */
TEST_F_TIMEOUT(top, a_cpu_that_stays_busy_is_not_idle, TIME_LIMIT)
{
	struct run top = start_reader("top", "-C", "0", "-d", "0.25", "-F", "100");
	struct run program = start_command(WORKLOAD("split"), "1000000000");

	WAIT_UNTIL(has_shown(&top, "; idle 0.0%$"));
	end_both(&top, &program);
}

TEST_F_TIMEOUT(top, a_containers_program_is_named, TIME_LIMIT)
{
	struct run top = start_reader("top", "-d", "0.25", "-n", "0");
	struct run program =
		start_command("unshare", "-m", "sh", "-ec",
			      "mount -t tmpfs none $0; cp $1 $2 $0; exec $0/split 1000000000",
			      scratch_path(""), WORKLOAD("split"), WORKLOAD("libsplit.so"));

	WAIT_UNTIL(has_shown(&top, " split .*seventy$"));
	end_both(&top, &program);
}

TEST_HARNESS_MAIN
