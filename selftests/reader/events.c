// SPDX-License-Identifier: GPL-2.0
/* Event lists: syntax, spellings, core types, notes and refusals. */
#include "kselftest_harness.h"

#include "staged.h"
#include "util/alloc.h"

static struct error error;

/* An empty list stands for a refusal. */
static struct event_set parse(const char *model, const char *text)
{
	struct event_set list = {};

	error.text[0] = '\0';
	parse_into(&list, open_staged(model), text, &error);
	return list;
}

TEST(spellings)
{
	static const struct {
		const char *model, *text;
		uint64_t config;
	} cases[] = {
		{ "skylake", "INST_RETIRED.ANY", 0xc0 },
		{ "skylake", "inst_retired_any", 0xc0 },
		{ "skylake", "INST_RETIRED:ANY", 0xc0 },
		{ "skylake", "INSTR_RETIRED_ANY", 0xc0 },
		{ "skylake", "r5300c4", 0xc4 },
		{ "skylake", " 0x0E08 ", 0x0e08 },
		{ "skylake", "cpu/event=0x08,umask=0x82/", 0x8208 },
		{ "skylake", "cpu/r01c2/", 0x01c2 },
		{ "skylake", "cpu/uops_issued.any,cmask=2,inv,edge=1/u", 0x0284010e },
		{ "skylake", "uops_issued.any/cmask=3/", 0x0300010e },
		{ "skylake", "UOPS_ISSUED.ANY:c1:i1", 0x0180010e },
		{ "skylake", "skl::UOPS_ISSUED:ANY:c=1:i:u", 0x0180010e },
		{ "skylake", "L2_RQSTS:RFO_HIT:RFO_MISS", 0xe224 },
		{ "sapphirerapids", "CPU_CLK_UNHALTED:C02", 0x20ec },
		{ "sapphirerapids", "TOPDOWN.BAD_SPEC_SLOTS", 0x04a4 },
		{ "sapphirerapids", "TOPDOWN.SLOTS", 0x0400 },
		{ "sandybridge", "INT_MISC.RECOVERY_CYCLES_ANY", 0x0120030d },
		{ "nehalemep", "CPU_CLK_UNHALTED.REF", 0x0300 },
		{ "haswell", "CPU_CLK_UNHALTED.THREAD_ANY", 0x20003c },
		{ "ivybridge", "BR_MISP_EXEC.RETURN_NEAR|BR_MISP_EXEC.TAKEN", 0x8889 },
		{ "core2", "RS_UOPS_DISPATCHED.NONE", 0x018000a0 },
		{ "core2", "core::L2_LINES_IN:BOTH_CORES:PREFETCH", 0xd024 },
		{ "core2", "BR_INST_RETIRED.MISPRED", 0xc5 },
		{ "amdzen4", "de_no_dispatch_per_slot.no_ops_from_frontend", 0x1000001a0 },
		{ "amdzen4", "cpu/event=0x1a0,umask=0x1e/", 0x100001ea0 },
		{ "amdzen4", "RETIRED_BRANCH_INSTRUCTIONS", 0xc2 },
		{ "neoverse-n1", "armv8_pmuv3_0/l1d_cache_refill_rd/", 0x42 },
		{ "neoverse-n2-v2", "STALL_SLOT", 0x3f },
		{ "cortex-a53", "branches", 0x0c },
		{ "cortex-a15", "branch-instructions", 0x76 },
		{ "cortex-a76", "branches", 0x21 },
		{ "cortex-a9", "instructions", 0x68 },
		{ "icelakex", "EXE_ACTIVITY.3_PORTS_UTIL:u0x80", 0x80a6 },
		{ "icelakex", "EXE_ACTIVITY.3_PORTS_UTIL:u0xfc:c2:u", 0x0200fca6 },
		{ "lunarlake", "UOPS_RETIRED.SLOTS:c8:eq1", 0x10080002c2 },
		{ "icelakex", "TOPDOWN.SLOTS:perf_metrics", 0x0400 },
		{ "icelakex", "TOPDOWN.SLOTS:percore", 0x0400 },
		{ "icelakex", "PERF_METRICS.RETIRING", 0x8000 },
		{ "sapphirerapids", "PERF_METRICS.MEMORY_BOUND", 0x8700 },
		{ "skylake", "PERF_COUNT_HW_INSTRUCTIONS", 0xc0 },
		{ "amdzen4", "PAPI_TOT_CYC", 0x76 },
		{ "skylake", "mem-stores", 0x82d0 },
		{ "skylake", "dTLB-store-misses", 0x0e49 },
		{ "skylake", "iTLB-loads", 0x2085 },
		{ "skylake", "LLC-stores", 0x2224 },
		{ "nehalemep", "branch-misses", 0x7f89 },
		{ "westmereep-dp", "branch-misses", 0xc5 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct event_set list = parse(cases[i].model, cases[i].text);

		ASSERT_EQ(1, list.nr) TH_LOG("%s", error.text);
		EXPECT_EQ(cases[i].config, list.events->request.encodings[0].config)
		TH_LOG("%s", cases[i].text);
	}
}

TEST(intels_suffix_gives_the_offcore_value)
{
	struct event_set list =
		parse("icelakex", "OCR.DEMAND_RFO.L3_MISS:ocr_msr_val=0x103b800002");

	ASSERT_EQ(1, list.nr) TH_LOG("%s", error.text);
	EXPECT_EQ(0x103b800002, list.events->request.encodings[0].extra);
}

TEST(sandy_bridge_counts_pending_misses_on_one_counter)
{
	struct event_set list = parse("sandybridge", "L1D_PEND_MISS.FB_FULL,r0248,r0448");

	ASSERT_EQ(3, list.nr);
	for (unsigned int i = 0; i < list.nr; i++)
		EXPECT_EQ(0x4, list.events[i].request.encodings[0].counters);
}

TEST(refusals)
{
	static const char *const cases[][3] = {
		{ "skylake", "INST_RETRED.ANY", "Did you mean INST_RETIRED.ANY" },
		{ "skylake", "cylces", "Did you mean cycles" },
		{ "skylake", "BR_MISP_EXEC.TAKEN_RETURN_NEAR", "exists on sandybridge, jaketown" },
		{ "skylake", "DC_rd_hit", "exists on ultrasparc-i" },
		{ "skylake", "cycles:pppp", "the most is ppp" },
		{ "skylake", "mem-loads/ldlat=2/", "at least 3" },
		{ "amdzen4", "mem-loads", "record --mem" },
		{ "nehalemep", "mem-stores", "has no event" },
		{ "skylake", "ibs_op//", "needs an AMD CPU" },
		{ "amdzen4", "branch-misses:p", "use cycles:p" },
		{ "skylake", "cycles:G", "modifier 'G'" },
		{ "skylake", "cycles,,instructions", "empty place" },
		{ "skylake", "{cycles,instructions", "closing '}'" },
		{ "skylake", "{cycles,{instructions}}", "another group" },
		{ "skylake", "cpu/event=0x08", "closing '/'" },
		{ "skylake", "cpu/event=0x108/", "event has 8 bits" },
		{ "skylake", "cpu/event=1,mask=2/", "no term 'mask'" },
		{ "skylake", "cpu/event=-1/", "takes a 64-bit number" },
		{ "skylake", "r10000000000000000", "takes a 64-bit number" },
		{ "skylake", "r8000000000000000", "in no field" },
		{ "skylake", "uncore_imc/event=0x04/", "only the cores' counters" },
		{ "skylake", "cpu_atom/cycles/", "only the cores' counters" },
		{ "skylake", "ivb::INST_RETIRED:ANY_P", "not for skylake" },
		{ "skylake", "cycles/period=0/", "out of range" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		EXPECT_EQ(0, parse(cases[i][0], cases[i][1]).nr);
		EXPECT_NE(NULL, strstr(error.text, cases[i][2])) TH_LOG("%s", error.text);
	}
}

TEST(groups_modifiers_and_labels)
{
	struct cpu_model *model = open_staged("skylake");
	struct event_set list = {};

	ASSERT_EQ(0, parse_into(&list, model, "cycles:k,{r00c4,branch-misses}:u", &error));
	ASSERT_EQ(-1, parse_into(&list, model, "{cycles},nonsense", &error));
	ASSERT_EQ(0, parse_into(&list, model, "{cpu/rc0,name='a,b',period=99/,cs}", &error));
	ASSERT_EQ(5, list.nr);
	EXPECT_EQ(PMUSTALL_EVENT_EXCLUDE_USER, list.events[0].request.flags);
	EXPECT_EQ(0, list.events[0].request.group);
	EXPECT_STREQ("r00c4:u", list.events[1].name);
	EXPECT_STREQ("branches", list.events[1].generic);
	EXPECT_EQ(PMUSTALL_EVENT_EXCLUDE_KERNEL, list.events[2].request.flags);
	EXPECT_EQ(1, list.events[2].request.group);
	EXPECT_STREQ("a,b", list.events[3].name);
	EXPECT_EQ(99, list.events[3].request.period);
	EXPECT_EQ(2, list.events[3].request.group);
	EXPECT_STREQ("context-switches", list.events[4].software->name);
}

TEST(generic_events_load_no_file)
{
	struct cpu_model *model = open_staged("cascadelakex");
	struct event_set list = {};

	ASSERT_EQ(0, parse_into(&list, model, "cycles,rc0:u,cache-misses,task-clock", &error));
	EXPECT_EQ(NULL, model->core_types[0].catalog);
}

TEST(constraints_reach_raw_codes)
{
	struct event_set core2 = parse("core2", "MEM_LOAD_RETIRED.L2_MISS,r13,L1D_REPL,rc0");
	struct event_set sandy = parse("sandybridge", "r0148,cpu/event=0x48,umask=1,cmask=7/");

	ASSERT_EQ(4, core2.nr);
	EXPECT_EQ(0x1, core2.events[0].request.encodings[0].counters);
	EXPECT_EQ(0x2, core2.events[1].request.encodings[0].counters);
	EXPECT_EQ(0, core2.events[2].request.encodings[0].counters);
	EXPECT_EQ(0, core2.events[3].request.encodings[0].counters);
	ASSERT_EQ(2, sandy.nr);
	EXPECT_EQ(0x4, sandy.events[0].request.encodings[0].counters);
	EXPECT_EQ(0x4, sandy.events[1].request.encodings[0].counters);
	EXPECT_EQ(0, sandy.events[1].notes.nr);
}

static bool has_note(const struct event *event, enum note_topic topic, const char *code,
		     const char *words)
{
	const struct note *note = notes_find(&event->notes, code);

	return note && note->topic == topic && strstr(note->message, words);
}

TEST(notes_and_warnings)
{
	EXPECT_EQ(0, parse("ivybridge", "r8208").events->notes.nr);
	EXPECT_TRUE(has_note(parse("haswell", "r8208").events, NOTE_WARNING, "unlisted",
			     "not listed for haswell"));
	EXPECT_TRUE(has_note(parse("cortex-a9", "branches").events, NOTE_INFO, "generic-event",
			     "PC_WRITE (0x0c)"));
	EXPECT_EQ(0, parse("skylake", "branches").events->notes.nr);
	EXPECT_TRUE(parse("skylake", "stalled-cycles-backend").events->unsupported);
	EXPECT_TRUE(has_note(parse("skylake", "MEM_TRANS_RETIRED.LOAD_LATENCY_GT_4").events,
			     NOTE_WARNING, "needs-pebs", "PEBS"));
}

TEST(offcore_events_take_both_registers)
{
	static const struct {
		const char *model, *text;
		uint64_t first, second;
	} cases[] = {
		{ "skylake", "OFFCORE_RESPONSE.DEMAND_DATA_RD.ANY_RESPONSE", 0x01b7, 0x01bb },
		{ "sapphirerapids", "OCR.DEMAND_DATA_RD.ANY_RESPONSE", 0x012a, 0x012b },
		{ "alderlaken", "OCR.DEMAND_DATA_RD.ANY_RESPONSE", 0x01b7, 0x02b7 },
		{ "nehalemep", "OFFCORE_RESPONSE.ANY_DATA.ANY_DRAM", 0x01b7, 0x01b7 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const char *name = cases[i].text;
		struct event_set list =
			parse(cases[i].model,
			      xasprintf("%s,%s:u,cycles,%s/offcore_rsp=2/", name, name, name));

		ASSERT_EQ(4, list.nr) TH_LOG("%s", error.text);
		EXPECT_NE(0, list.events[0].request.encodings[0].extra);
		EXPECT_EQ(cases[i].first, list.events[0].request.encodings[0].config);
		EXPECT_EQ(cases[i].first, list.events[1].request.encodings[0].config);
		EXPECT_EQ(cases[i].second, list.events[3].request.encodings[0].config);
		EXPECT_EQ(2, list.events[3].request.encodings[0].extra);
	}
}

TEST(precise_cycles_are_ibs_on_amd)
{
	struct event_set list = parse("amdzen4", "cycles:up,ibs_op/cnt_ctl=1/,cpu-clock");

	ASSERT_EQ(3, list.nr);
	EXPECT_EQ(PMUSTALL_SOURCE_IBS_OP, list.events[0].request.source);
	EXPECT_EQ(0, list.events[0].request.encodings[0].config);
	EXPECT_EQ(PMUSTALL_EVENT_EXCLUDE_KERNEL, list.events[0].request.flags);
	EXPECT_EQ(1 << 19, list.events[1].request.encodings[0].config);
	EXPECT_EQ(PMUSTALL_SOURCE_CLOCK, list.events[2].request.source);
}

TEST(hybrid_types_follow_the_module)
{
	static const uint32_t small_first[] = { 0x20000001, 0x40000001 };
	struct cpu_model *model = open_staged("alderlake");
	struct event_set list = {};

	cpu_model_match_cores(model, small_first, 2);
	ASSERT_EQ(0, parse_into(&list, model,
				"DTLB_LOAD_MISSES.WALK_COMPLETED,cpu_core/cycles/,slots", &error));
	EXPECT_STREQ("cpu_atom", model->core_types[0].name);
	EXPECT_EQ(0x3, list.events[0].request.core_types);
	EXPECT_EQ(0x0e08, list.events[0].request.encodings[0].config);
	EXPECT_EQ(0x0e12, list.events[0].request.encodings[1].config);
	EXPECT_EQ(0x2, list.events[1].request.core_types);
	EXPECT_EQ(0x2, list.events[2].request.core_types);
}

TEST(big_little_maps_per_core)
{
	static const uint32_t a53_and_a76[] = { 0x410fd034, 0x414fd0b1 };
	struct cpu_model *model = open_staged("armv8");
	struct event_set list = {};

	/* As if it had been detected. */
	model->cpuid[0] = '0';
	cpu_model_match_cores(model, a53_and_a76, 2);
	ASSERT_EQ(0, parse_into(&list, model, "branches,armv8_cortex_a76/cycles/", &error));
	EXPECT_EQ(0x0c, list.events[0].request.encodings[0].config);
	EXPECT_EQ(0x21, list.events[0].request.encodings[1].config);
	EXPECT_TRUE(has_note(list.events, NOTE_INFO, "generic-event", "on cortex-a53"));
	EXPECT_EQ(0x2, list.events[1].request.core_types);
}

TEST_HARNESS_MAIN
