/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The fixture of the tests of the emulated PMU, which do not use the module. They run on the last
 * CPU, so a second CPU is what puts the hybrid profile's small core to the test.
 */
#ifndef SELFTESTS_MODEL_TEST_H
#define SELFTESTS_MODEL_TEST_H

#include <kselftest_harness.h>
#include <sched.h>

#include "machine.h"
#include "must.h"
#include "referee.h"
#include "vm/model/control.h"
#include "workload.h"

/* What each core should be, written down apart from the model's own table. */
struct core {
	const char *name;
	bool amd;
	unsigned int general;
	unsigned int counter_bits;
	unsigned int lbr_depth;
	uint32_t select_msr; /* of counter 0 */
	uint32_t counter_msr;
};

static inline const struct core *this_core(void)
{
	static const struct core cores[] = {
		{ "small", false, 6, 48, 32, 0x186, 0x4c1 },
		{ "core2", false, 2, 40, 4, 0x186, 0xc1 },
		{ "snb", false, 4, 48, 16, 0x186, 0x4c1 },
		{ "skylake", false, 4, 48, 32, 0x186, 0x4c1 },
		{ "icelake", false, 8, 48, 32, 0x186, 0x4c1 },
		{ "spr", false, 8, 48, 32, 0x186, 0x4c1 },
		{ "hybrid", false, 8, 48, 32, 0x186, 0x4c1 },
		{ "v6", false, 8, 48, 32, 0x1901, 0x1900 },
		{ "future", false, 6, 48, 0, 0x186, 0x4c1 },
		{ "amd-legacy", true, 4, 48, 0, 0xc0010000, 0xc0010004 },
		{ "zen2", true, 6, 48, 0, 0xc0010200, 0xc0010201 },
		{ "zen4", true, 6, 48, 0, 0xc0010200, 0xc0010201 },
	};
	bool small = !strcmp(model_profile(), "hybrid") && sched_getcpu() % 2;

	for (size_t i = 0; i < ARRAY_SIZE(cores); i++) {
		if (!strcmp(cores[i].name, small ? "small" : model_profile()))
			return &cores[i];
	}
	return NULL;
}

static inline bool core_is(const char *name)
{
	return !strcmp(this_core()->name, name);
}

/* The referee is the kernel's driver, and this one is older than some of what the model has. */
static inline bool on_linux_6_1(void)
{
	return setting_has("/proc/version", "Linux version 6.1.");
}

static inline uint64_t branches_encoding(void)
{
	return this_core()->amd ? 0xc2 : 0xc4;
}

static inline uint64_t cycles_encoding(void)
{
	return this_core()->amd ? 0x76 : 0x3c;
}

static inline uint64_t true_tally(enum model_tally tally)
{
	return model_tally(MODEL_THIS_CPU, tally);
}

#define ONLY_IF(condition, reason)                           \
	do {                                                 \
		if (!(condition))                            \
			SKIP(exit(KSFT_SKIP), "%s", reason); \
	} while (0)

static inline void expect_between(struct __test_metadata *_metadata, int line, const char *what,
				  double seen, double low, double high)
{
	EXPECT_TRUE(seen >= low && seen <= high)
	TH_LOG("line %d: %s is %.10g, not %.10g to %.10g", line, what, seen, low, high);
}

#define EXPECT_BETWEEN(seen, low, high) expect_between(_metadata, __LINE__, #seen, seen, low, high)

FIXTURE(model)
{
	bool watchdog_was_on;
};

FIXTURE_SETUP(model)
{
	pin(nr_online() - 1);
	if (!this_core())
		SKIP(return, "needs an emulated x86 PMU");
	self->watchdog_was_on = read_setting(WATCHDOG_SETTING) == 1;
	if (self->watchdog_was_on)
		MUST(write_setting(WATCHDOG_SETTING, "0"));
	model_set_skid(0);
	model_log_clear();
}

FIXTURE_TEARDOWN_PARENT(model)
{
	model_reset();
	if (self->watchdog_was_on)
		EXPECT_TRUE(write_setting(WATCHDOG_SETTING, "1"));
}

#endif
