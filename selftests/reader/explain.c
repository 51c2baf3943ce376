// SPDX-License-Identifier: GPL-2.0
/* The list and explain commands, as users run them. */
#include "kselftest_harness.h"

#include "run.h"
#include "util/alloc.h"

static struct json_object *explain(const char *events, const char *model)
{
	return json_at(
		parse_json(run_reader("explain", events, "--cpu-model", model, "--json").out),
		"/models");
}

static bool warns(struct json_object *models, const char *words)
{
	return strstr(json_string_at(models, "/0/caveats"), words);
}

static const char *encoding_on(struct json_object *models, const char *model)
{
	for (size_t i = 0; i < json_object_array_length(models); i++)
		if (!strcmp(json_string_at(models, "/%zu/model", i), model))
			return json_string_at(models, "/%zu/encoding", i);
	return "none";
}

TEST(one_name_across_generations)
{
	static const char *const cases[][2] = {
		{ "core2", "none" },	 { "sandybridge", "0x0208" },	 { "ivybridge", "0x8208" },
		{ "haswell", "0x0e08" }, { "broadwell", "0x0e08" },	 { "skylake", "0x0e08" },
		{ "icelake", "0x0e08" }, { "sapphirerapids", "0x0e12" },
	};
	struct run run =
		run_reader("explain", "DTLB_LOAD_MISSES.WALK_COMPLETED", "--all-models", "--json");
	struct json_object *models = json_at(parse_json(run.out), "/models");

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		EXPECT_STREQ(cases[i][1], encoding_on(models, cases[i][0]));
	run = run_reader("explain", "dtlb_load_misses:walk_completed", "--all-models");
	EXPECT_NE(NULL, strstr(run.out, "* ivybridge               0x8208"));
	EXPECT_NE(NULL, strstr(run.out, "BDM69"));
}

TEST(stale_code)
{
	struct json_object *models = explain("r8208", "haswell");
	struct run everywhere = run_reader("explain", "r8208", "--all-models");

	EXPECT_EQ(NULL, json_at(models, "/0/name"));
	EXPECT_TRUE(warns(models, "DTLB_LOAD_MISSES.WALK_COMPLETED. It no longer means that"));
	EXPECT_TRUE(warns(models, "0x0e08"));
	EXPECT_TRUE(warns(models, "PDE_CACHE_MISS"));
	EXPECT_TRUE(warns(explain("r8208", "skylake"), "On ivybridge"));
	EXPECT_NE(NULL, strstr(strstr(everywhere.out, "Not listed on"), "haswell"));
	EXPECT_EQ(NULL, strstr(everywhere.out, "sparc"));
}

TEST(masks_of_an_earlier_generation)
{
	struct json_object *models =
		explain("BR_MISP_EXEC.TAKEN|BR_MISP_EXEC.RETURN_NEAR", "ivybridge");

	EXPECT_STREQ("BR_MISP_EXEC.TAKEN_RETURN_NEAR", json_string_at(models, "/0/name"));
	EXPECT_STREQ("0x8889", json_string_at(models, "/0/encoding"));
	EXPECT_TRUE(warns(models, "speculative"));
	EXPECT_TRUE(warns(models, "imprecise"));
}

TEST(branches_on_armv7)
{
	struct json_object *models = explain("branches", "cortex-a9");

	EXPECT_STREQ("PC_WRITE", json_string_at(models, "/0/name"));
	EXPECT_TRUE(warns(models, "taken branches and other writes to the PC"));
	EXPECT_TRUE(warns(models, "0x10 over 0x12"));
}

TEST(modes_that_a_software_event_cannot_tell_apart)
{
	EXPECT_TRUE(warns(explain("task-clock:u", "skylake"), "whole time"));
	EXPECT_TRUE(warns(explain("cpu-clock:k", "skylake"), "whole time"));
	EXPECT_TRUE(warns(explain("cs:u", "skylake"), "in the kernel"));
	EXPECT_FALSE(warns(explain("task-clock", "skylake"), "whole time"));
	EXPECT_FALSE(warns(explain("page-faults:u", "skylake"), "in the kernel"));
}

TEST(mem_loads_has_a_name_and_a_meaning)
{
	struct json_object *models = explain("mem-loads/ldlat=3/", "skylake");

	EXPECT_STREQ(json_string_at(models, "/0/name"), "mem-loads/ldlat=3/");
	EXPECT_NE(NULL, strstr(json_string_at(models, "/0/description"), "over 3 cycles"));
	models = explain("mem-loads/ldlat=0/", "skylake");
	EXPECT_STREQ(json_string_at(models, "/0/name"), "mem-loads/ldlat=0/");
}

TEST(four_events_on_two_counters)
{
	struct json_object *models = explain("DC_rd,DC_rd_hit,DC_wr,DC_wr_hit", "ultrasparc-ii");

	EXPECT_EQ(2, json_u64_at(models, "/0/slices"));
	for (int i = 0; i < 4; i++) {
		EXPECT_EQ(i / 2, json_u64_at(models, "/%d/slice", i));
		EXPECT_EQ(i % 2, json_u64_at(models, "/%d/counter", i));
	}
}

TEST(two_counters_share_their_modes)
{
	EXPECT_EQ(1, json_u64_at(explain("DC_rd:u,DC_rd_hit:u", "ultrasparc-ii"), "/0/slices"));
	EXPECT_EQ(2, json_u64_at(explain("DC_rd:u,DC_rd_hit:k", "ultrasparc-ii"), "/0/slices"));
}

TEST(misses_as_a_difference)
{
	struct json_object *models = explain("cache-misses", "ultrasparc-ii");

	EXPECT_NE(NULL, strstr(json_string_at(models, "/0/description"), "EC_hit, in one run"));
	EXPECT_TRUE(warns(models, "not data alone"));
	EXPECT_STREQ("EC_hit", json_string_at(models, "/2/name"));
	EXPECT_EQ(1, json_u64_at(models, "/2/slices"));
}

TEST(printed_names_parse_back)
{
	static const char *const cases[][2] = {
		{ "UOPS_ISSUED.ANY:c3:i1", "skylake" },
		{ "OCR.DEMAND_DATA_RD.ANY_RESPONSE/offcore_rsp=0x10002/", "icelake" },
		{ "cache-misses", "ultrasparc-iii" },
		{ "topdown-retiring", "icelake" },
		{ "L1-dcache-load-misses", "amdzen4" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct json_object *first = explain(cases[i][0], cases[i][1]);
		struct json_object *again = explain(json_string_at(first, "/0/name"), cases[i][1]);

		EXPECT_STREQ(json_string_at(first, "/0/encoding"),
			     json_string_at(again, "/0/encoding"));
		EXPECT_STREQ(json_string_at(first, "/0/extra"), json_string_at(again, "/0/extra"));
		EXPECT_STREQ(json_string_at(first, "/0/counters"),
			     json_string_at(again, "/0/counters"));
	}
}

TEST(bare_terms_and_csv)
{
	struct run csv = run_reader("explain", "r8208", "--cpu-model", "haswell", "--csv");

	EXPECT_STREQ("DTLB_LOAD_MISSES.WALK_COMPLETED",
		     json_string_at(explain("event=0x08,umask=0x82", "ivybridge"), "/0/name"));
	EXPECT_NE(NULL, strstr(csv.out, ",caveats\nhaswell,cpu,r8208,,0x8208,0x0,0xf,"));
	EXPECT_NE(NULL, strstr(csv.out, "or nothing. Its unit mask"));
}

TEST(refusals)
{
	struct run big = run_reader("explain", "{rc4,rc5,L1D_REPL}", "--cpu-model", "core2");
	struct run model = run_reader("explain", "cycles", "--cpu-model", "haswel");

	EXPECT_EQ(1, big.status);
	EXPECT_NE(NULL, strstr(big.err, "does not fit at once"));
	EXPECT_EQ(2, model.status);
	EXPECT_NE(NULL, strstr(model.err, "Did you mean haswell"));
	EXPECT_EQ(2, run_reader("explain").status);
	EXPECT_EQ(2, run_reader("explain", "cycles,branches", "--all-models").status);
	EXPECT_EQ(1, run_reader("explain", "no.such_thing", "--all-models").status);
}

TEST(what_the_module_would_refuse_is_explained_and_not_placed)
{
	struct run run = run_reader("explain", "cpu/event=0xc6,umask=1,frontend=0x11/,rc4",
				    "--json", "--cpu-model", "haswell");
	struct json_object *result = parse_json(run.out);

	EXPECT_EQ(0, run.status);
	EXPECT_STREQ("0x0", json_string_at(result, "/models/0/counters"));
	EXPECT_STREQ(
		"The module refuses it: on this CPU its extra value cannot have the bits 0x11.",
		json_string_at(result, "/models/0/caveats/0"));
	EXPECT_FALSE(json_object_object_get_ex(json_at(result, "/models/0"), "counter", NULL));
	EXPECT_EQ(0, json_u64_at(result, "/models/1/counter"));
}

TEST(listing)
{
	struct run names =
		run_reader("list", "--names", "dtlb_load*completed", "--cpu-model", "alderlake");
	struct run json = run_reader("list", "l2_line_miss", "--cpu-model", "core2", "--json");
	struct run text = run_reader("list", "other writes", "--cpu-model", "cortex-a9");
	struct run csv = run_reader("list", "--models", "--csv", "zen4");

	EXPECT_STREQ("DTLB_LOAD_MISSES.WALK_COMPLETED\n", names.out);
	EXPECT_STREQ("0x08cb", json_string_at(parse_json(json.out), "/events/0/encoding"));
	EXPECT_STREQ("0x1", json_string_at(parse_json(json.out), "/events/0/counters"));
	EXPECT_NE(NULL, strstr(text.out, "  branches"));
	EXPECT_EQ(csv.out, strstr(csv.out, "model,source\namdzen4,\"Linux "));
}

TEST_HARNESS_MAIN
