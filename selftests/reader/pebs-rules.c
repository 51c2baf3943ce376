// SPDX-License-Identifier: GPL-2.0
/* What of precise sampling needs no machine: names, counters, data sources and instruction lengths. */
#include <Zydis/Zydis.h>

#include "kselftest_harness.h"

#include "chance.h"
#include "events/event_set.h"
#include "events/fields.h"
#include "measure/perf/perf.h"
#include "must.h"
#include "../../kmod/pmu/intel_sources.c" /* NOLINT(bugprone-suspicious-include) */
#include "../../kmod/pmu/x86_length.c" /* NOLINT(bugprone-suspicious-include) */
#include "staged.h"

struct outcome {
	struct pmustall_event request;
	struct pmustall_demand demand;
	struct pebs_event event;
	int why; /* enum pmustall_imprecision, or -1 */
};

static const struct pmustall_core *core(const char *model)
{
	return known_model_core(known_model_by_name(model));
}

static struct outcome ask(const char *model, const char *name)
{
	struct outcome outcome = { .why = -1 };
	struct event_set set;
	struct error error;
	__u64 why;

	event_set_init(&set, open_staged(model), NULL);
	MUST(!event_set_parse(&set, name, &error));
	outcome.request = set.events->request;
	if (pmustall_pebs_demand(core(model), outcome.request.encodings, outcome.request.flags,
				 &outcome.demand, &outcome.event, &why))
		outcome.why = (int)why;
	cpu_model_close(set.model);
	event_set_clear(&set);
	return outcome;
}

TEST(each_core_has_its_own_events_and_counters)
{
	static const struct {
		const char *model, *name;
		uint64_t config, counters;
	} cases[] = {
		{ "nehalemep", "cycles:p", 0x108000c0, 0xf },
		{ "sandybridge", "cycles:pp", 0x108001c2, 0xf },
		{ "ivybridge", "cycles:ppp", 0x108001c0, 0x2 },
		{ "skylake", "CPU_CLK_UNHALTED.THREAD:pp", 0x108000c0, 0xf },
		{ "skylake", "INST_RETIRED.ANY:pp", 0xc0, 0xf },
		{ "skylake", "cycles:P", 0x108001c0, 0x2 },
		{ "icelake", "cycles:pp", 0x3c, 0xff | PMUSTALL_FIXED(1) },
		{ "icelake", "instructions:ppp", 0xc0, PMUSTALL_FIXED(0) },
		{ "sapphirerapids", "instructions:pp", 0xc0, 0xfe | PMUSTALL_FIXED(0) },
		{ "sapphirerapids", "cycles:ppp", 0x3c, 0x1 },
		{ "goldmont", "cycles:pp", 0x3c, 0x1 },
		{ "nehalemep", "mem-loads", 0x100b, 0xf },
		{ "sandybridge", "mem-stores", 0x02cd, 0x8 },
		{ "skylake", "mem-stores", 0x82d0, 0xf },
		{ "sapphirerapids", "mem-loads", 0x01cd, 0x4 },
		{ "graniterapids", "mem-loads", 0x01cd, 0xfe },
		{ "sierraforest", "mem-loads", 0x05d0, 0x3 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct outcome outcome = ask(cases[i].model, cases[i].name);

		EXPECT_TRUE(outcome.why < 0 && outcome.event.config == cases[i].config &&
			    outcome.demand.counters == cases[i].counters)
		TH_LOG("%s, %s: %d, %#llx on %#llx", cases[i].model, cases[i].name, outcome.why,
		       outcome.event.config, outcome.demand.counters);
	}
	EXPECT_EQ(128, ask("sapphirerapids", "cycles:ppp").event.min_period);
	EXPECT_EQ(PMUSTALL_DEMAND_PAIR, ask("sapphirerapids", "mem-loads").demand.flags);
	EXPECT_EQ(PMUSTALL_DEMAND_ALONE, ask("sandybridge", "mem-loads").demand.flags);
}

TEST(what_a_core_cannot_do_has_a_reason)
{
	EXPECT_EQ(PMUSTALL_IMPRECISE_CPU, ask("core2", "cycles:p").why);
	EXPECT_EQ(PMUSTALL_IMPRECISE_LEVEL, ask("sandybridge", "cycles:ppp").why);
	EXPECT_EQ(PMUSTALL_IMPRECISE_LEVEL, ask("sapphirerapids", "mem-loads:ppp").why);
	EXPECT_EQ(PMUSTALL_IMPRECISE_EVENT, ask("skylake", "cache-misses:pp").why);
	EXPECT_EQ(PMUSTALL_IMPRECISE_EVENT, ask("skylake", "ref-cycles:pp").why);
	EXPECT_EQ(PMUSTALL_IMPRECISE_EVENT, ask("icelake", "slots:pp").why);
}

TEST(events_that_exist_only_under_pebs_are_precise_unasked)
{
	EXPECT_EQ(PMUSTALL_EVENT_PRECISE(2) | PMUSTALL_EVENT_MEMORY,
		  ask("icelake", "mem-loads").request.flags);
	EXPECT_EQ(30, ask("icelake", "mem-loads").request.encodings[0].extra);
	EXPECT_EQ(50, ask("icelake", "cpu/mem-loads,ldlat=50/P").request.encodings[0].extra);
	EXPECT_EQ(2, PMUSTALL_PRECISION_OF(
			     ask("skylake", "MEM_TRANS_RETIRED.LOAD_LATENCY_GT_32").request.flags));
}

static struct pmustall_memory load_on(const char *model, uint64_t source, uint64_t latency)
{
	return pmustall_pebs_access(pmustall_pebs_core(core(model)), PEBS_LOAD_LATENCY,
				    &(struct pebs_memory){ 0x1000, source, latency });
}

TEST(a_source_means_what_it_does_on_that_core)
{
	EXPECT_EQ(PMUSTALL_LEVEL_DRAM, load_on("haswell", 0xc, 0).level);
	EXPECT_EQ(PMUSTALL_LEVEL_OTHER_CACHE, load_on("skylakex", 0xc, 0).level);
	EXPECT_EQ(PMUSTALL_MEMORY_REMOTE, load_on("skylakex", 0xc, 0).flags);
	EXPECT_EQ(PMUSTALL_LEVEL_SLOW_MEMORY, load_on("icelakex", 0x8, 0).level);
	EXPECT_EQ(PMUSTALL_SNOOP_MODIFIED, load_on("nehalemep", 0x6, 0).snoop);
	EXPECT_EQ(PMUSTALL_SNOOP_HIT, load_on("sandybridge", 0x6, 0).snoop);
	EXPECT_EQ(PMUSTALL_SNOOP_MODIFIED, load_on("sierraforest", 0x8, 0).snoop);
	EXPECT_EQ(PMUSTALL_LEVEL_DRAM, load_on("lunarlake", 0x11, 0).level);
	EXPECT_EQ(PMUSTALL_LEVEL_UNKNOWN, load_on("lunarlake", 0xff, 0).level);
	/* Gracemont has the two bits the other way round. */
	EXPECT_EQ(PMUSTALL_TLB_MISS, load_on("icelake", 0x11, 0).tlb);
	EXPECT_EQ(PMUSTALL_MEMORY_LOCKED, load_on("alderlaken", 0x11, 0).flags);
	EXPECT_EQ(PMUSTALL_TLB_UNKNOWN, load_on("nehalemep", 0x11, 0).tlb);
	EXPECT_EQ(0x10005, load_on("icelake", 1, 7ULL << 32 | 0x10005).latency);
	EXPECT_EQ(7, load_on("sapphirerapids", 1, 7ULL << 32 | 0x10005).latency);
}

#define FROM(field, value) PERF_MEM_S(field, value)

TEST(so_does_one_from_perf_events)
{
	/* Linux gives Sandy Bridge's remote DRAM the number of L3. */
	struct pmustall_memory remote = perf_decode_access(
		8, 200, FROM(OP, LOAD) | FROM(LVL, HIT) | FROM(LVL, REM_RAM1) | FROM(LVLNUM, L3));
	struct pmustall_memory store = perf_decode_access(
		8, 0, FROM(OP, STORE) | FROM(LVL, L1) | FROM(LVL, MISS) | FROM(TLB, MISS));
	struct pmustall_memory shared =
		perf_decode_access(8, 0, FROM(LVLNUM, ANY_CACHE) | FROM(SNOOP, HITM));

	EXPECT_EQ(PMUSTALL_LEVEL_DRAM, remote.level);
	EXPECT_EQ(PMUSTALL_MEMORY_REMOTE, remote.flags);
	EXPECT_EQ(200, remote.latency);
	EXPECT_EQ(PMUSTALL_ACCESS_STORE, store.access);
	EXPECT_EQ(PMUSTALL_LEVEL_BEYOND_L1, store.level);
	EXPECT_EQ(PMUSTALL_TLB_MISS, store.tlb);
	EXPECT_EQ(PMUSTALL_LEVEL_OTHER_CACHE, shared.level);
	EXPECT_EQ(PMUSTALL_SNOOP_MODIFIED, shared.snoop);
}

/* Whether an Intel CPU before Haswell might run it, as far as its length is concerned. */
static bool is_of_interest(const ZydisDecodedInstruction *decoded)
{
	return (decoded->encoding == ZYDIS_INSTRUCTION_ENCODING_LEGACY ||
		decoded->encoding == ZYDIS_INSTRUCTION_ENCODING_VEX) &&
	       decoded->meta.isa_ext != ZYDIS_ISA_EXT_KNC &&
	       decoded->meta.isa_ext != ZYDIS_ISA_EXT_KNCV &&
	       decoded->meta.isa_ext != ZYDIS_ISA_EXT_SSE4A &&
	       decoded->meta.isa_ext != ZYDIS_ISA_EXT_PADLOCK;
}

TEST(instruction_lengths_are_those_of_a_whole_decoder)
{
	static const uint8_t leads[] = {
		0x0f, 0x0f, 0x38, 0x3a, 0x66, 0x67, 0x48, 0xf3, 0xc4, 0xc5
	};
	unsigned int compared = 0;

	chance_seed(test_seed());
	for (int round = 0; round < 400000; round++) {
		bool long_mode = round % 2;
		ZydisDecodedInstruction decoded;
		uint8_t bytes[15];
		ZydisDecoder decoder;

		for (size_t i = 0; i < sizeof(bytes); i++)
			bytes[i] = i < 3 && one_in(2) ? leads[below(sizeof(leads))] : below(256);
		ZydisDecoderInit(&decoder,
				 long_mode ? ZYDIS_MACHINE_MODE_LONG_64 :
					     ZYDIS_MACHINE_MODE_LONG_COMPAT_32,
				 long_mode ? ZYDIS_STACK_WIDTH_64 : ZYDIS_STACK_WIDTH_32);
		if (!ZYAN_SUCCESS(ZydisDecoderDecodeInstruction(&decoder, NULL, bytes,
								sizeof(bytes), &decoded)) ||
		    !is_of_interest(&decoded))
			continue;
		compared++;
		ASSERT_EQ(decoded.length, pmustall_x86_length(bytes, decoded.length, long_mode))
		TH_LOG("%d bits: %02x %02x %02x %02x %02x", long_mode ? 64 : 32, bytes[0], bytes[1],
		       bytes[2], bytes[3], bytes[4]);
		ASSERT_EQ(0, pmustall_x86_length(bytes, decoded.length - 1, long_mode));
	}
	EXPECT_GT(compared, 200000);
}

TEST_HARNESS_MAIN
