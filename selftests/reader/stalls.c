// SPDX-License-Identifier: GPL-2.0
/* stalls --from: the formulas against published figures, refusals, verdicts and estimates. */
#include "stalls-test.h"

#define SANDY_BRIDGE_REST                                                                      \
	"IDQ_UOPS_NOT_DELIVERED.CORE=244800000 UOPS_RETIRED.RETIRE_SLOTS=3182400000 "          \
	"UOPS_ISSUED.ANY=3239520000 IDQ_UOPS_NOT_DELIVERED.CYCLES_0_UOPS_DELIV.CORE=21420000 " \
	"IDQ.MS_UOPS=76377600 BR_MISP_RETIRED.ALL_BRANCHES=459000 MACHINE_CLEARS.COUNT=51000 " \
	"INST_RETIRED.ANY=3430627200 "
#define ONE_THREAD SANDY_BRIDGE_REST "cycles=1020000000 INT_MISC.RECOVERY_CYCLES=6120000 "
#define LEVEL_1 "frontend_bound=6 bad_speculation=2 backend_bound=14 retiring=78 "
#define PORTS                                                                          \
	"CYCLE_ACTIVITY.STALLS_MEM_ANY=13958700 EXE_ACTIVITY.BOUND_ON_STORES=1062075 " \
	"CYCLE_ACTIVITY.STALLS_TOTAL=73542000 EXE_ACTIVITY.1_PORTS_UTIL=113574960 "    \
	"EXE_ACTIVITY.2_PORTS_UTIL=99945965"

/* Expected shares are those that toplev (TMA 5.1) or perf printed for these counts. */
static const struct {
	const char *model, *counts, *shares;
} references
	[] = {
		{ "sandybridge",
		  ONE_THREAD
		  "CYCLE_ACTIVITY.STALLS_L1D_PENDING=13958700 RESOURCE_STALLS.SB=1062075 CYCLE_ACTIVITY.CYCLES_NO_DISPATCH=73542000 UOPS_DISPATCHED.THREAD:c1=946458000 cpu/UOPS_DISPATCHED.THREAD,cmask=3/=732937075",
		  LEVEL_1
		  "fetch_latency=2.1 fetch_bandwidth=3.9 branch_mispredicts=1.8 machine_clears=0.2 memory_bound=0.7 core_bound=13.3 heavy_operations=1.8 light_operations=76.2" },
		{ "jaketown",
		  SANDY_BRIDGE_REST
		  "CPU_CLK_UNHALTED.THREAD_ANY=2040000000 cycles=2040000000 r120030d=12240000 r60006a3=31300332 r8a2=2381546 r40004a3=161792400 r10001b1=1878207600 cpu/event=0xb1,umask=1,cmask=2/=1652822688",
		  LEVEL_1 "fetch_latency=2.1 memory_bound=1.2 core_bound=12.8" },
		{ "skylake", ONE_THREAD "UOPS_RETIRED.MACRO_FUSED=375523200 " PORTS,
		  LEVEL_1 "memory_bound=0.8 heavy_operations=3.1 light_operations=74.9" },
		{ "skylake",
		  "CPU_CLK_UNHALTED.REF_XCLK=224410793 IDQ_UOPS_NOT_DELIVERED.CORE=3221252522 INT_MISC.RECOVERY_CYCLES_ANY=159418755 CPU_CLK_UNHALTED.ONE_THREAD_ACTIVE=218940885 CPU_CLK_UNHALTED.THREAD=31282403841 UOPS_RETIRED.RETIRE_SLOTS=43694353015 UOPS_ISSUED.ANY=45936574074",
		  "retiring=35.4 frontend_bound=2.6 backend_bound=60 bad_speculation=2.1" },
		{ "icelake",
		  "slots=5100000000 topdown-be-bound=720000000 topdown-bad-spec=100000000 topdown-fe-bound=300000000 topdown-retiring=3980000000 INT_MISC.UOP_DROPPING=2040000 INT_MISC.CLEARS_COUNT=510000 r500019c=21420000 UOPS_DECODED.DEC0=502819200 UOPS_DECODED.DEC0:c1=477360000 IDQ.MITE_UOPS=1591200000 UOPS_RETIRED.SLOTS=3978000000 UOPS_ISSUED.ANY=4049400000 IDQ.MS_UOPS=95472000 " PORTS,
		  "frontend_bound=5.8 backend_bound=14.2 fetch_latency=2.1 memory_bound=0.8 heavy_operations=3.1 branch_mispredicts=?" },
		{ "tigerlake",
		  "TOPDOWN.SLOTS:u=998790 topdown-retiring:u=144922 topdown-fe-bound:u=411266 topdown-be-bound:u=258510 topdown-bad-spec:u=184090 INT_MISC.UOP_DROPPING:u=2585 cpu/INT_MISC.RECOVERY_CYCLES,cmask=1,edge/u=3434",
		  "retiring=14.5 backend_bound=27.6 frontend_bound=40.9 bad_speculation=17" },
		{ "sapphirerapids",
		  "slots=5935368 topdown-retiring=651726 topdown-fe-bound=2257767 topdown-mem-bound=1699144 topdown-be-bound=2443975 topdown-heavy-ops=162931 topdown-br-mispredict=558622 topdown-fetch-lat=1722420 topdown-bad-spec=581898 INT_MISC.UOP_DROPPING=9177",
		  "core_bound=12.5 memory_bound=28.6 heavy_operations=2.7 light_operations=8.2 branch_mispredicts=9.4 machine_clears=0.5 fetch_bandwidth=9 fetch_latency=28.9" },
		{ "amdzen4",
		  "ex_ret_brn_misp=21958894@19.97 de_src_op_disp.all=20284275971@19.97 resyncs_or_nc_redirects=51318@19.97 ls_not_halted_cyc=4895089444@19.97 ex_ret_ops=18657737631@19.97 ex_no_retire.load_not_complete=681847357@20.10 de_no_dispatch_per_slot.backend_stalls=3602363546@20.10 ex_no_retire.not_complete=1068036530@20.10 ls_not_halted_cyc=4894584247@20.10 ex_ret_ucode_ops=8854312@19.97 ls_not_halted_cyc=4895098597@19.97 ex_ret_ops=18620594832@19.97",
		  "branch_mispredicts=5.5 retiring=63.5 light_operations=63.4 memory_bound=7.8 core_bound=4.4 frontend_bound=?" },
		{ "neoverse-n2-r0p0",
		  "cpu_cycles=4310905590 stall_slot=25009763735 op_spec=855659327 op_retired=854335288 cpu_cycles=4330308058 stall_slot_frontend=10207186460 cpu_cycles=4316583673 stall_slot_backend=14979136808",
		  "bad_speculation=0 retiring=4 frontend_bound=27.1 backend_bound=69.4" },
		/* The rest are worked out by hand. The first two are of guests, without PERF_METRICS. */
		{ "sapphirerapids",
		  "TOPDOWN.SLOTS_P=6000 IDQ_BUBBLES.CORE=1260 INT_MISC.UOP_DROPPING=60 TOPDOWN.BACKEND_BOUND_SLOTS=2400 UOPS_RETIRED.SLOTS=1800 r600019c=110 r8a4=540 r10a4=1500 UOPS_RETIRED.HEAVY=300", "frontend_bound=20 backend_bound=40 retiring=30 bad_speculation=10 fetch_latency=10 branch_mispredicts=9 memory_bound=25 heavy_operations=5" },
		{ "icelakex", "r1a4=5000 r19c=1050 r100d=50 r2a4=1950 r104010d=10 r2c2=1500",
		  "frontend_bound=20 backend_bound=40 retiring=30 bad_speculation=10" },
		/* Nor has a guest AnyThread. Its sibling was busy half of the time, so 3,000 slots. */
		{ "skylakex", "cycles=1000 r13c=100 r23c=50 r19c=600 r10e=1000 r2c2=900 r10d=50",
		  "frontend_bound=20 backend_bound=40 retiring=30 bad_speculation=10" },
		{ "neoverse-v2",
		  "cpu_cycles=1000 stall_slot=4000 stall_slot_frontend=1600 stall_slot_backend=2400 op_spec=5000 op_retired=4000 br_mis_pred=10",
		  "frontend_bound=19 backend_bound=27 retiring=40 bad_speculation=14" },
		{ "core2",
		  "cycles=1000@50.00 RS_UOPS_DISPATCHED.NONE=400@50.00 RS_UOPS_DISPATCHED=1200@50.00 cycles=2000@50.00 UOPS_RETIRED.ANY=1500@50.00 UOPS_RETIRED.FUSED=300@50.00",
		  "stalled=40 useful=45 wasted=15" },
	};

TEST(formulas_give_the_reference_shares)
{
	for (size_t i = 0; i < ARRAY_SIZE(references); i++) {
		char *options = xasprintf("--cpu-model %s", references[i].model);

		EXPECT_TRUE(has_shares(stalls_json(options, references[i].counts),
				       references[i].shares))
		TH_LOG("reference %zu, %s", i, references[i].model);
	}
}

TEST(every_tools_spelling_is_recognised)
{
	static const char *const spellings[] = {
		"UNHALTED_CORE_CYCLES=1000 UOPS_RETIRED:RETIRE_SLOTS=1000 skl::UOPS_ISSUED:ANY=1200",
		"cpu_clk_unhalted_thread=1000 uops_retired_retire_slots=1000 uops_issued_any=1200",
		"cycles:uH=1000 cpu/uops_retired.retire_slots,metric-id=a/u=1000 cpu/uops_issued.any:u/=1200",
		"r53003c=1000 cpu/event=0xc2,umask=2,period=9/=1000 cpu/config=0x10e/=1200",
	};

	for (size_t i = 0; i < ARRAY_SIZE(spellings); i++) {
		struct json_object *result =
			stalls_json("--cpu-model skylake", xasprintf("%s r10d=0", spellings[i]));

		EXPECT_TRUE(has_shares(result, "retiring=25 bad_speculation=5"))
		TH_LOG("%s", spellings[i]);
	}
	EXPECT_TRUE(has_shares(stalls_json("--cpu-model core2",
					   "cycles=1000 RS_UOPS_DISPATCHED:c1:i1=400"),
			       "stalled=40"));
}

#define HYBRID                                                                                \
	"cpu_atom/TOPDOWN_RETIRING.ALL/=279769310 cpu_atom/CPU_CLK_UNHALTED.CORE/=457917232 " \
	"cpu_atom/TOPDOWN_FE_BOUND.ALL/=783519226 cpu_atom/TOPDOWN_BE_BOUND.ALL/=879845633 "  \
	"cpu_core/slots/=2550000000000 cpu_core/topdown-retiring/=510000000000 "              \
	"cpu_core/topdown-bad-spec/=510000000000 cpu_core/topdown-fe-bound/=510000000000 "    \
	"cpu_core/topdown-be-bound/=1020000000000"

TEST(core_types_stay_apart_and_the_busiest_leads)
{
	struct json_object *result = stalls_json("", HYBRID);

	EXPECT_TRUE(has_shares(result, "retiring=20 frontend_bound=20 backend_bound=40"));
	EXPECT_TRUE(warns(result, "uncorrected"));
	EXPECT_STREQ("cpu_atom", json_string_at(result, "/by_core_type/1/core_type"));
	EXPECT_TRUE(has_shares(json_at(result, "/by_core_type/1"),
			       "retiring=12.2 bad_speculation=15.1 backend_bound=38.4"));
}

TEST(arrow_lakes_third_core_type_has_a_breakdown)
{
	struct json_object *result = stalls_json(
		"--cpu-model arrowlake",
		"cpu_lowpower/cycles/=1000 cpu_lowpower/r72/=1200 cpu_lowpower/r71/=600 cpu_lowpower/r73/=600 cpu_lowpower/r74/=3600");

	EXPECT_STREQ("Crestmont", json_string_at(result, "/model"));
	EXPECT_TRUE(has_shares(result, "retiring=20 backend_bound=60"));
}

/* 4,000 slots on Skylake. */
static char *skylake(int undelivered, int issued, int retired)
{
	return xasprintf(
		"cycles=1000 IDQ_UOPS_NOT_DELIVERED.CORE=%d UOPS_ISSUED.ANY=%d UOPS_RETIRED.RETIRE_SLOTS=%d INT_MISC.RECOVERY_CYCLES=0",
		undelivered, issued, retired);
}

TEST(a_small_negative_is_clamped_after_the_remainder_is_taken)
{
	struct json_object *result = stalls_json("", skylake(400, 1000, 1196));

	EXPECT_TRUE(has_shares(result, "bad_speculation=0 backend_bound=65 retiring=29.9"));
	EXPECT_TRUE(warns(result, "clamped"));
	EXPECT_EQ(0, json_u64_at(result, "/speculation/wasted_uops"));
}

TEST(impossible_counts_are_refused_in_every_format)
{
	const char *const cases[][3] = {
		{ skylake(400, 1000, 1204), "negative", "more uops retired than were issued" },
		{ skylake(3000, 1300, 1200), "parts-exceed-slots", "exceed the slots" },
		{ "topdown-fetch-bubbles=2356235 topdown-recovery-bubbles=226132 topdown-slots-issued=1073595 topdown-slots-retired=944133 topdown-total-slots=194420",
		  "parts-exceed-slots", "exceed the slots" },
		{ "TOPDOWN_BE_BOUND.ALL_P=70711798 TOPDOWN_RETIRING.ALL=0 CPU_CLK_UNHALTED.CORE=27212830 TOPDOWN_BAD_SPECULATION.ALL_P=14606510 TOPDOWN_FE_BOUND.ALL=0",
		  "nothing-retires", "Nothing retires while cycles run" },
		{ "cycles=0 UOPS_RETIRED.RETIRE_SLOTS=0", "no-counts", "allow no breakdown" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct json_object *result = stalls_json("", cases[i][0]);
		struct run text = stalls("", cases[i][0]), csv = stalls("--csv", cases[i][0]);

		EXPECT_TRUE(warns(result, cases[i][1])) TH_LOG("%s", text.out);
		EXPECT_TRUE(has_shares(result, "retiring=? backend_bound=?"));
		EXPECT_TRUE(text.status == 1 && strstr(text.err, cases[i][2]));
		EXPECT_TRUE(csv.status == 1 && strstr(csv.out, cases[i][2]));
	}
}

TEST(a_refusal_names_a_known_erratum)
{
	struct run run = stalls(
		"--cpu-model neoverse-n2",
		"cpu_cycles=1000 stall_slot=5800 stall_slot_frontend=2400 stall_slot_backend=3400 op_spec=200 op_retired=200");

	EXPECT_TRUE(run.status == 1 && strstr(run.err, "--cpu-model neoverse-n2-r0p0"));
}

TEST(an_impossible_child_costs_only_its_pair)
{
	char *counts = xasprintf("%s r400019c=500", skylake(400, 1000, 1000));

	EXPECT_TRUE(has_shares(stalls_json("--cpu-model skylake", counts),
			       "frontend_bound=10 fetch_latency=? fetch_bandwidth=?"));
	EXPECT_EQ(1, stalls("--cpu-model skylake", counts).status);
}

TEST(a_missing_count_costs_only_the_nodes_that_need_it)
{
	struct json_object *result = stalls_json(
		"",
		"cycles=1000 UOPS_ISSUED.ANY=1000 INT_MISC.RECOVERY_CYCLES=50 IDQ_UOPS_NOT_DELIVERED.CORE=400");

	EXPECT_TRUE(has_shares(result,
			       "frontend_bound=10 backend_bound=60 retiring=? bad_speculation=?"));
	EXPECT_TRUE(warns(result, "missing-event"));
	EXPECT_STREQ("backend_bound", json_string_at(result, "/bottleneck"));
}

TEST(a_thread_takes_the_whole_cores_recovery_only_for_want_of_its_own)
{
	const char *any =
		"cycles=1000 UOPS_ISSUED.ANY=1000 UOPS_RETIRED.RETIRE_SLOTS=1000 IDQ_UOPS_NOT_DELIVERED.CORE=400 CPU_CLK_UNHALTED.ONE_THREAD_ACTIVE=10 CPU_CLK_UNHALTED.REF_XCLK=10 INT_MISC.RECOVERY_CYCLES_ANY=100";
	struct json_object *halved = stalls_json("", any);
	struct json_object *own =
		stalls_json("", xasprintf("%s INT_MISC.RECOVERY_CYCLES=100", any));

	EXPECT_TRUE(has_shares(halved, "bad_speculation=5"));
	EXPECT_NE(NULL, strstr(json_string_at(halved, "/warnings"), "bad speculation is too low"));
	EXPECT_TRUE(has_shares(own, "bad_speculation=10"));
}

TEST(the_smt_mode_follows_the_events_unless_given)
{
	char *counts = xasprintf("%s CPU_CLK_UNHALTED.THREAD_ANY=1000", skylake(400, 1000, 1000));

	EXPECT_TRUE(has_shares(stalls_json("", counts), "retiring=50"));
	EXPECT_TRUE(has_shares(stalls_json("--smt off", counts), "retiring=25"));
}

TEST(events_that_fit_several_cpus_need_a_model)
{
	struct run run = stalls("", "ls_not_halted_cyc=1000 ex_ret_ops=2400");

	EXPECT_EQ(1, run.status);
	EXPECT_NE(NULL, strstr(run.err, "--cpu-model one of: amdzen4, amdzen5"));
	EXPECT_TRUE(has_shares(stalls_json("--cpu-model amdzen5",
					   "ls_not_halted_cyc=1000 ex_ret_ops=2400"),
			       "retiring=30"));
}

TEST(doubtful_counts_are_named)
{
	EXPECT_TRUE(warns(stalls_json("", "cycles:u=1000 UOPS_RETIRED.RETIRE_SLOTS=1000"),
			  "mixed-modes"));
	EXPECT_TRUE(warns(stalls_json("", "cycles=1000 UOPS_RETIRED.RETIRE_SLOTS=1000@50.00"),
			  "no-interval"));
	EXPECT_TRUE(warns(stalls_json("", "cycles=1000 instructions=500"), "no-model"));
}

/* Backend 45% and frontend 40%, each give or take @points. */
static struct json_object *with_intervals(int points)
{
	const char *path = scratch_text(
		"counts.csv",
		xasprintf(
			"name,count,low,high,running\ncycles,1000,,,1\nIDQ_UOPS_NOT_DELIVERED.CORE,1600,%d,%d,0.5\nUOPS_ISSUED.ANY,600,,,1\nUOPS_RETIRED.RETIRE_SLOTS,600,,,1\nINT_MISC.RECOVERY_CYCLES,0,,,1\n",
			1600 - 40 * points, 1600 + 40 * points));

	return parse_json(run_reader("stalls", "--json", "--from", path).out);
}

TEST(there_is_no_verdict_where_intervals_overlap)
{
	struct json_object *apart = with_intervals(2), *overlapping = with_intervals(3);

	EXPECT_EQ(43, lround(json_double_at(apart, "/intervals/backend_bound/low")));
	EXPECT_STREQ("backend_bound", json_string_at(apart, "/bottleneck"));
	EXPECT_STREQ("pmustall-read record -g -e CYCLE_ACTIVITY.STALLS_TOTAL -- COMMAND",
		     json_string_at(apart, "/record_command"));
	EXPECT_EQ(NULL, json_at(overlapping, "/bottleneck"));
	EXPECT_NE(NULL, strstr(json_string_at(overlapping, "/verdict"), "overlap"));
}

TEST(estimates_stay_apart_from_measured_stalls)
{
	const char *counts =
		"cycles=1000000000 L1D_REPL=37500000 L2_LINES_IN=10000000 RESOURCE_STALLS=200000000";
	struct json_object *result = stalls_json("--penalty l1=8,l2=60", counts);
	const char *why = json_string_at(result, "/warnings/0/message");
	struct run text = stalls("--penalty l1=8,l2=60", counts);

	EXPECT_EQ(90, lround(json_double_at(result, "/estimates/total/percent")));
	EXPECT_STREQ("estimate", json_string_at(result, "/estimates/total/kind"));
	EXPECT_EQ(20, lround(json_double_at(result, "/estimates/resource_stalls/percent")));
	EXPECT_STREQ("measured", json_string_at(result, "/estimates/resource_stalls/kind"));
	EXPECT_TRUE(has_shares(result, "stalled=?"));
	EXPECT_TRUE(strstr(why, "overlap") && strstr(why, "prefetches") &&
		    strstr(why, "buffer is full") && strstr(why, "RS_UOPS_DISPATCHED.NONE"));
	EXPECT_TRUE(!text.status && strstr(text.out, "90.0%") && strstr(text.out, "20.0%"));
	EXPECT_EQ(240, lround(json_double_at(stalls_json("--penalty l2=240", counts),
					     "/estimates/l2/percent")));
}

TEST(speculation_is_measured_or_named_a_proxy)
{
	struct json_object *measured = stalls_json("--cpu-model jaketown", ONE_THREAD "r8a2=1");
	struct json_object *proxy =
		stalls_json("", "cycles=1000 BR_INST_EXEC=130 BR_INST_RETIRED.ANY=100");

	EXPECT_EQ(57120000, json_u64_at(measured, "/speculation/wasted_uops"));
	EXPECT_EQ(6120000, json_u64_at(measured, "/speculation/recovery_cycles"));
	EXPECT_STREQ("false", json_string_at(measured, "/speculation/proxy"));
	EXPECT_EQ(30, json_u64_at(proxy, "/speculation/wrong_path_branches"));
	EXPECT_STREQ("true", json_string_at(proxy, "/speculation/proxy"));
}

TEST(our_json_and_csv_read_back)
{
	const char *const inputs[][2] = {
		{ "", HYBRID },
		{ "--cpu-model amdzen5",
		  "r76=1000@50.00 rc1=2400@50.00 r76=2000@40.00 r100001ea0=3200@40.00" },
	};

	for (size_t i = 0; i < 2 * ARRAY_SIZE(inputs); i++) {
		const char *format = i % 2 ? "--csv" : "--json";
		struct run first =
			stalls(xasprintf("%s %s", format, inputs[i / 2][0]), inputs[i / 2][1]);
		struct run again =
			run_reader("stalls", format, "--from", scratch_text("own", first.out));

		EXPECT_EQ(0, first.status);
		EXPECT_STREQ(first.out, again.out);
	}
}

TEST(bad_options_are_usage_errors)
{
	static const char *const options[] = {
		"-l 7",		  "--smt both",	     "--penalty l4=1", "--penalty l1=8,",
		"--penalty l1=0", "--penalty l1=x",  "--json --csv",   "-a",
		"-I 100",	  "--cpu-model z80",
	};

	for (size_t i = 0; i < ARRAY_SIZE(options); i++) {
		struct run run = stalls(options[i], "cycles=1");

		EXPECT_EQ(2, run.status) TH_LOG("%s", options[i]);
	}
	EXPECT_EQ(2, run_reader("stalls", "--smt", "core", "--", "true").status);
}

TEST_HARNESS_MAIN
