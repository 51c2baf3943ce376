// SPDX-License-Identifier: GPL-2.0
/* The module's reading of IBS's data registers, for the cases that the emulated PMU never makes. */
#include "../../kmod/pmu/ibs_memory.h"
#include "kselftest_harness.h"
#include "trace/memory.h"

#define ADDRESS 0x1234
/* The bits are written out, so that the header is not its own referee. */
#define LOAD 0x20001ULL
#define STORE 0x20002ULL
#define MISS 0x100080ULL
#define LATENCY_300 (300ULL << 32)

static const struct ibs_memory_quirks bulldozer = { .has_line_state = true };
static const struct ibs_memory_quirks zen2 = { .has_l2_bit = true, .has_line_state = true };
static const struct ibs_memory_quirks milan = { .has_l2_bit = true, .erratum_1293 = true };
static const struct ibs_memory_quirks zen4 = { true, true, true };

TEST(levels)
{
	const struct {
		struct ibs_memory_quirks cpu;
		uint64_t data2, data3;
		const char *level;
		bool modified;
	} cases[] = {
		{ zen4, 3, LOAD, "L1" },
		{ zen4, 3, LOAD | 0x80, "L2" },
		{ zen4, 0x21, LOAD | MISS, "L3" },
		{ zen4, 0x01, LOAD | MISS, "L3", true },
		{ zen4, 0x32, LOAD | MISS, "other cache" },
		{ zen4, 0x05, LOAD | MISS, "remote cache", true },
		{ zen4, 0x03, LOAD | MISS, "DRAM" },
		{ zen4, 0x13, LOAD | MISS, "remote DRAM" },
		{ zen4, 0x40, LOAD | MISS, "slow memory" },
		{ zen4, 0x07, LOAD | MISS, "I/O" },
		{ zen4, 0x03, LOAD | MISS | 0x4000, "uncached" },
		{ zen4, 0x00, LOAD | MISS | 0x10000, "fill buffer" },
		{ zen4, 0x03, LOAD | MISS | 0x10000, "DRAM" },
		{ zen4, 0x03, STORE | MISS, "beyond L1" },
		{ zen2, 0x22, LOAD | MISS, "L3" },
		{ zen2, 0x04, LOAD | MISS, "remote cache", true },
		{ zen2, 0x43, LOAD | MISS, "DRAM" },
		{ milan, 0x02, LOAD | MISS, "L3" },
		{ milan, 0x03, LOAD | 0x80 | 0x10000, "fill buffer" },
		{ milan, 0x03, LOAD | MISS | 0x200000, "beyond L1" },
		{ bulldozer, 0x03, LOAD | 0x80, "DRAM" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct pmustall_memory access =
			ibs_decode_access(cases[i].data2, cases[i].data3, ADDRESS, cases[i].cpu);

		EXPECT_STREQ(cases[i].level, access_level_name(&access))
		TH_LOG("case %zu", i);
		EXPECT_EQ(cases[i].modified, access.snoop == PMUSTALL_SNOOP_MODIFIED)
		TH_LOG("case %zu", i);
	}
}

TEST(fields_count_only_where_they_are_valid)
{
	struct pmustall_memory access = ibs_decode_access(3, 1 | 0xc, ADDRESS, zen4);

	EXPECT_EQ(0, access.address);
	EXPECT_EQ(PMUSTALL_TLB_UNKNOWN, access.tlb);
	access = ibs_decode_access(3, LOAD | MISS | LATENCY_300 | 0xc, ADDRESS, zen4);
	EXPECT_EQ(ADDRESS, access.address);
	EXPECT_EQ(300, access.latency);
	EXPECT_EQ(PMUSTALL_TLB_MISS, access.tlb);
	EXPECT_FALSE(access_writes(&access));
	access = ibs_decode_access(3, LOAD | STORE | LATENCY_300 | 0x4, ADDRESS, zen4);
	EXPECT_EQ(0, access.latency);
	EXPECT_EQ(PMUSTALL_TLB_HIT, access.tlb);
	EXPECT_TRUE(access_writes(&access));
	EXPECT_EQ(0, ibs_decode_access(3, STORE | MISS | LATENCY_300, ADDRESS, zen4).latency);
}

TEST_HARNESS_MAIN
