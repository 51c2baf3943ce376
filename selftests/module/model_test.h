/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The fixture of the tests of the emulated PMU, which do not use the module. They run on the last
 * CPU, so a second CPU is what puts the hybrid profile's small core to the test.
 */
#ifndef SELFTESTS_MODEL_TEST_H
#define SELFTESTS_MODEL_TEST_H

#include <fcntl.h>
#include <kselftest_harness.h>
#include <sched.h>

#include "between.h"
#include "kernel.h"
#include "machine.h"
#include "must.h"
#include "referee.h"
#include "run.h"
#include "vm/model/control.h"
#include "workload.h"

#define COUNT_USER 0x410000ULL
#define INTERRUPT 0x100000ULL
#define LVT_MASKED 0x10000
/* The PMI is sent as the ordinary interrupt that asks a CPU to reschedule, which harms nobody. */
#define HARMLESS_VECTOR 0xfd

/* What each core should be, written down apart from the model's own table. */
struct core {
	const char *profile;
	const char *name; /* of the design */
	bool amd;
	unsigned int general;
	unsigned int counter_bits;
	unsigned int lbr_depth;
	uint32_t select_msr; /* of counter 0 */
	uint32_t counter_msr;
};

/* A hybrid profile has two lines, of which the second is for the odd CPUs. */
static inline const struct core *this_core(void)
{
	static const struct core cores[] = {
		{ "core2", "core2", false, 2, 40, 4, 0x186, 0xc1 },
		{ "nehalem", "nehalem", false, 4, 48, 16, 0x186, 0xc1 },
		{ "westmere", "westmere", false, 4, 48, 16, 0x186, 0x4c1 },
		{ "snb", "snb", false, 4, 48, 16, 0x186, 0x4c1 },
		{ "haswell", "haswell", false, 4, 48, 16, 0x186, 0x4c1 },
		{ "skylake", "skylake", false, 4, 48, 32, 0x186, 0x4c1 },
		{ "icelake", "icelake", false, 8, 48, 32, 0x186, 0x4c1 },
		{ "spr", "golden-cove", false, 8, 48, 32, 0x186, 0x4c1 },
		{ "hybrid", "golden-cove", false, 8, 48, 32, 0x186, 0x4c1 },
		{ "hybrid", "gracemont", false, 6, 48, 32, 0x186, 0x4c1 },
		{ "alderlake-p", "golden-cove", false, 8, 48, 32, 0x186, 0x4c1 },
		{ "arrowlake-h", "lion-cove", false, 10, 48, 32, 0x186, 0x4c1 },
		{ "arrowlake-h", "skymont", false, 8, 48, 32, 0x186, 0x4c1 },
		{ "lunarlake", "lion-cove", false, 10, 48, 32, 0x1901, 0x1900 },
		{ "lunarlake", "skymont", false, 8, 48, 32, 0x1901, 0x1900 },
		{ "v6", "golden-cove", false, 10, 48, 32, 0x1901, 0x1900 },
		{ "future", "future", false, 6, 48, 0, 0x186, 0x4c1 },
		{ "kvm-skx", "skylake", false, 4, 48, 0, 0x186, 0x4c1 },
		{ "kvm-spr", "golden-cove", false, 8, 48, 0, 0x186, 0x4c1 },
		{ "amd-legacy", "k10", true, 4, 48, 0, 0xc0010000, 0xc0010004 },
		{ "bulldozer", "bulldozer", true, 6, 48, 0, 0xc0010200, 0xc0010201 },
		{ "zen2", "zen2", true, 6, 48, 0, 0xc0010200, 0xc0010201 },
		{ "zen4", "zen4", true, 6, 48, 16, 0xc0010200, 0xc0010201 },
	};
	const struct core *found = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(cores); i++) {
		if (!strcmp(cores[i].profile, model_profile()) && (!found || sched_getcpu() % 2))
			found = &cores[i];
	}
	return found;
}

static inline bool core_is(const char *name)
{
	return !strcmp(this_core()->name, name);
}

static inline bool profile_is(const char *name)
{
	return !strcmp(model_profile(), name);
}

/* Linux reads leaf 0x23 only on the hybrid parts that it knows, and leaf 0xA stops at eight. */
static inline unsigned int counters_that_perf_knows(void)
{
	bool hybrid = referee_pmu_type("cpu_core") >= 0;

	return this_core()->general > 8 && !hybrid ? 8 : this_core()->general;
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

static inline uint64_t peek(uint32_t msr)
{
	uint64_t value;

	MUST(model_peek(MODEL_THIS_CPU, msr, &value));
	return value;
}

static inline void poke(uint32_t msr, uint64_t value)
{
	MUST(model_poke(MODEL_THIS_CPU, msr, value));
}

/* By the kernel's WRMSR, not behind its back. */
static inline bool write_msr(uint32_t msr, uint64_t value)
{
	static int fd = -1;

	if (fd < 0) {
		char path[32];

		MUST(!run_shell("modprobe msr allow_writes=on").status);
		snprintf(path, sizeof(path), "/dev/cpu/%d/msr", sched_getcpu());
		fd = open(path, O_WRONLY);
		MUST(fd >= 0);
	}
	return pwrite(fd, &value, sizeof(value), msr) == sizeof(value);
}

/* perf leaves the global control, where there is one, in either state. */
static inline void enable_globally(void)
{
	model_poke(MODEL_THIS_CPU, this_core()->amd ? 0xc0000301 : 0x38f,
		   (1 << this_core()->general) - 1);
}

#define ONLY_IF(condition, reason)                           \
	do {                                                 \
		if (!(condition))                            \
			SKIP(exit(KSFT_SKIP), "%s", reason); \
	} while (0)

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
