/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The fixture of every test of the module. A test runs on CPU 0 with the NMI
 * watchdog off, and need close nothing: its process ends before the teardown.
 * That then requires the control registers and the watchdog to be as they were,
 * and perf to work.
 */
#ifndef SELFTESTS_MODULE_TEST_H
#define SELFTESTS_MODULE_TEST_H

#include <kselftest_harness.h>

#include "collect.h"
#include "machine.h"
#include "measure.h"
#include "must.h"
#include "perf.h"
#include "require.h"
#include "snapshot.h"
#include "vm/model/control.h"

#define REQUIRE_COUNTERS() REQUIRE(has_feature(PMUSTALL_FEATURE_COUNTERS), "needs a PMU")
#define REQUIRE_INSTRUCTIONS() REQUIRE(counts_instructions(), "needs a count of instructions")
#define REQUIRE_MODEL() REQUIRE(on_model(), "needs the emulated x86 PMU")
/* A wider counter that is sped up to wrap unread leaps so far that the module disbelieves it. */
#define REQUIRE_NARROW_MODEL() \
	REQUIRE(on_model() && first_cpu().counter_bits <= 40, "needs emulated 40-bit counters")
/* For tests that an emulator is too slow for, unless its clock counts instructions. */
#define REQUIRE_ICOUNT() REQUIRE(has_icount(), "needs QEMU's -icount")
#define REQUIRE_CPUS(nr) REQUIRE(nr_online() >= (nr), "needs " #nr " CPUs")

#define PATIENCE_MS 30000

/* Ends the test unless @condition comes true. */
#define WAIT_UNTIL(condition)                                  \
	do {                                                   \
		for (int waited = 0; !(condition); waited++) { \
			MUST(waited < PATIENCE_MS / 5);        \
			sleep_ms(5);                           \
		}                                              \
	} while (0)

/*
 * Without -icount, QEMU's Arm PMU has a timer that can run in the middle of an exception return,
 * and then sets the counters to nearly 0. The module rightly calls such a count invalid.
 */
static inline bool counters_may_leap(void)
{
	return is_arm() && on_host_clock();
}

static inline void expect_within(struct __test_metadata *_metadata, int line, const char *what,
				 int64_t seen, int64_t low, int64_t high)
{
	EXPECT_TRUE(seen >= low && seen <= high)
	TH_LOG("line %d: %s is %lld, not %lld to %lld", line, what, (long long)seen, (long long)low,
	       (long long)high);
}

static inline void expect_near(struct __test_metadata *_metadata, int line, const char *what,
			       int64_t seen, int64_t expected, int64_t slack)
{
	expect_within(_metadata, line, what, seen, expected - slack, expected + slack);
}

static inline void expect_count(struct __test_metadata *_metadata, int line, const char *what,
				int64_t seen, int64_t expected)
{
	expect_near(_metadata, line, what, seen, expected, count_slack(expected));
}

#define EXPECT_WITHIN(seen, low, high) expect_within(_metadata, __LINE__, #seen, seen, low, high)
#define EXPECT_NEAR(seen, expected, slack) \
	expect_near(_metadata, __LINE__, #seen, seen, expected, slack)
/* Exact on the model, and within count_slack() elsewhere. */
#define EXPECT_COUNT(seen, expected) expect_count(_metadata, __LINE__, #seen, seen, expected)

FIXTURE(pmu)
{
	struct snapshot before;
	unsigned int nr_online;
	bool watchdog_was_on;
};

FIXTURE_SETUP(pmu)
{
	self->watchdog_was_on = read_setting(WATCHDOG_SETTING) == 1;
	if (self->watchdog_was_on)
		MUST(write_setting(WATCHDOG_SETTING, "0"));
	self->nr_online = nr_online();
	snapshot_take(&self->before);
	pin(0);
}

FIXTURE_TEARDOWN_PARENT(pmu)
{
	model_reset();
	for (unsigned int cpu = 1; cpu < self->nr_online && nr_online() < self->nr_online; cpu++)
		EXPECT_TRUE(set_online(cpu, true));
	EXPECT_TRUE(snapshot_restore(&self->before));
	if (perf_is_there())
		EXPECT_TRUE(perf_works());
	if (self->watchdog_was_on)
		EXPECT_TRUE(write_setting(WATCHDOG_SETTING, "1"));
}

#endif
