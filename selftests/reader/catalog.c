// SPDX-License-Identifier: GPL-2.0
/* The catalogs: every staged event, our own tables against them, and users' directories. */
#include <ctype.h>

#include "kselftest_harness.h"

#include "events/fields.h"
#include "events/resolve.h"
#include "run.h"
#include "scratch.h"
#include "staged.h"
#include "util/alloc.h"

static struct error error;

static bool parses_to(struct cpu_model *model, unsigned int type, const char *text,
		      const struct pmustall_encoding *wanted)
{
	struct pmustall_encoding got = {};

	return !event_encode(model, type, text, &got, &error) && got.config == wanted->config &&
	       got.extra == wanted->extra;
}

/* By its name, by that in other tools' spelling, and by its terms. */
static bool parses_back(struct cpu_model *model, unsigned int type,
			const struct catalog_entry *entry)
{
	const struct known_model *known = model->core_types[type].known;
	char *terms = encoding_terms(known, &entry->encoding), *text = xasprintf("cpu/%s/", terms);
	char *lower = xstrdup(entry->name);
	bool parses;

	for (char *at = lower; *at; at++)
		*at = (char)tolower(*at);
	parses = counters_for_encoding(known, &entry->encoding) &&
		 parses_to(model, type, entry->name, &entry->encoding) &&
		 parses_to(model, type, lower, &entry->encoding) &&
		 parses_to(model, type, text, &entry->encoding);
	free(lower);
	free(text);
	free(terms);
	return parses;
}

TEST(every_event_parses_back)
{
	size_t nr_events = 0;

	for (size_t i = 0; i < nr_known_models; i++) {
		struct cpu_model *model = open_staged(known_models[i].name);

		for (unsigned int type = 0; type < model->nr_core_types; type++) {
			const struct catalog *catalog = catalog_get(model, type, &error);

			ASSERT_NE(NULL, catalog) TH_LOG("%s", error.text);
			for (size_t j = 0; j < catalog->nr; j++, nr_events++) {
				EXPECT_TRUE(parses_back(model, type, &catalog->entries[j]))
				TH_LOG("%s on %s", catalog->entries[j].name, model->name);
			}
		}
		cpu_model_close(model);
	}
	TH_LOG("%zu events", nr_events);
	EXPECT_GT(nr_events, 15000);
}

/* The files, read by other means, say which events there should be. */
TEST(no_staged_event_is_dropped)
{
	struct run dirs = run_shell("cd %s && grep -hv '^#' */mapfile.csv | grep ',core' | "
				    "cut -d, -f3 | sort -u",
				    STAGED_EVENTS);
	unsigned int nr_dirs = 0;

	for (char *rest = dirs.out, *dir; (dir = strsep(&rest, "\n")) && *dir; nr_dirs++) {
		struct run files =
			run_shell("ls %s/*/%s/*.json.zst | grep -v '/[^/]*metric[^/]*$' | "
				  "xargs zstd -dc | tr -d '\\n' | "
				  "sed 's/\\]\\s*\\[/,/g'",
				  STAGED_EVENTS, dir);
		struct json_object *events = parse_json(files.out);
		struct cpu_model *model = open_staged(basename(dir));

		for (size_t i = 0; i < json_object_array_length(events); i++) {
			struct json_object *event = json_object_array_get_idx(events, i);
			const char *unit =
				json_object_get_string(json_object_object_get(event, "Unit"));
			const char *name = json_object_get_string(
				json_object_object_get(event, "EventName") ?:
					json_object_object_get(event, "ArchStdEvent"));
			unsigned int type = unit && !strcmp(unit, "cpu_atom");

			if (name && (!unit || !strncmp(unit, "cpu", 3))) {
				EXPECT_NE(NULL,
					  catalog_by_name(catalog_get(model, type, &error), name))
				TH_LOG("%s on %s", name, dir);
			}
		}
		json_object_put(events);
		cpu_model_close(model);
		run_free(&files);
	}
	EXPECT_GT(nr_dirs, 50);
}

TEST(generic_events_keep_to_the_vendors_counters)
{
	for (size_t i = 0; i < nr_known_models; i++) {
		const struct known_model *known = &known_models[i];
		struct cpu_model *model = open_staged(known->name);
		const struct catalog *catalog = catalog_get(model, 0, &error);

		for (const struct generic_event *row = generic_events; row->name; row++) {
			const struct catalog_entry *entry =
				catalog_by_encoding(catalog, row->config, 0);
			struct pmustall_encoding ours = { row->config, 0, row->counters };

			if (!entry || generic_by_name(known, row->name) != row || !known->nr_fixed)
				continue;
			EXPECT_EQ(0, counters_for_encoding(known, &ours) &
					     ~counters_for_encoding(known, &entry->encoding))
			TH_LOG("%s on %s", row->name, known->name);
		}
		cpu_model_close(model);
	}
}

TEST(cpuid_finds_the_model)
{
	EXPECT_STREQ("skylakex", known_model_by_id(CPU_VENDOR_INTEL, 6, 0x55, 4)->name);
	EXPECT_STREQ("cascadelakex", known_model_by_id(CPU_VENDOR_INTEL, 6, 0x55, 7)->name);
	EXPECT_STREQ("intel", known_model_by_id(CPU_VENDOR_INTEL, 19, 0x55, 0)->name);
	EXPECT_STREQ("amdzen3", known_model_by_id(CPU_VENDOR_AMD, 0x19, 0x21, 0)->name);
	EXPECT_STREQ("amdzen4", known_model_by_id(CPU_VENDOR_AMD, 0x19, 0x11, 0)->name);
	EXPECT_STREQ("neoverse-n2", known_model_by_midr(0x410fd493)->name);
}

static const struct known_model *amd(unsigned int family, unsigned int number)
{
	return known_model_by_id(CPU_VENDOR_AMD, family, number, 0);
}

TEST(amd_models_are_linuxs)
{
	const struct generic_event *misses = generic_by_name(amd(0x15, 2), "cache-misses");

	EXPECT_STREQ("amdzen1", amd(0x17, 0x50)->name);
	EXPECT_STREQ("amdzen3", amd(0x19, 0x30)->name);
	EXPECT_STREQ("amdzen5", amd(0x1a, 0xd7)->name);
	EXPECT_STREQ("amdzen6", amd(0x1a, 0x50)->name);
	EXPECT_EQ(0x077e, misses ? misses->config : 0);
	/* A later family is not given the codes of those before Zen. */
	EXPECT_EQ(NULL, generic_by_name(amd(0x1b, 0), "cache-misses"));
}

TEST(a_row_for_a_whole_amd_family_serves_no_later_core)
{
	struct run run;

	scratch_text("mapfile.csv", "AuthenticAMD-26-[[:xdigit:]]+,v1,amdzen5_core.json,core\n");
	scratch_text("amdzen5_core.json", "[{\"EventName\": \"five\", \"EventCode\": \"1\"}]");
	setenv("PMUSTALL_EVENTS_DIR", scratch_path(""), 1);
	EXPECT_EQ(0, run_reader("explain", "five", "--cpu-model", "zen5").status);
	run = run_reader("explain", "five", "--cpu-model", "zen6");
	EXPECT_NE(NULL, strstr(run.err, "amdzen6 has no event")) TH_LOG("%s", run.err);
}

TEST(a_model_goes_by_its_other_names_too)
{
	static const char *const cases[][2] = {
		{ "Ivy Bridge", "ivybridge" },
		{ "sandybridge-ep", "jaketown" },
		{ "skx", "skylakex" },
		{ "Zen 4", "amdzen4" },
		{ "UltraSPARC II", "ultrasparc-ii" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		EXPECT_STREQ(cases[i][1], open_staged(cases[i][0])->name);
	EXPECT_EQ(NULL, known_model_by_any_name("-"));
}

static const char *user_dir(const char *events)
{
	scratch_text("mapfile.csv",
		     "\ufeffFamily-model,Version,Filename,EventType,Core Type,Model,Role\r\n"
		     "GenuineIntel-6-97,V9,/missing.json,uncore,,,\r\n"
		     "GenuineIntel-6-97,V9,/alderlake_small.json,hybridcore,0x20,0x1,Atom\r\n"
		     "GenuineIntel-6-97,V9,/alderlake_big.json,hybridcore,0x40,0x1,Core\r\n"
		     "GenuineIntel-18-1,V1,/nextlake_core.json,core,,,\r\n");
	scratch_text("alderlake_small.json", "[{\"EventName\": \"A.B\", \"EventCode\": \"0x11\"}]");
	scratch_text("alderlake_big.json", events);
	scratch_text("nextlake_core.json", events);
	return scratch_path("");
}

TEST(perfmon_layout)
{
	const char *dir = user_dir(
		"\xef\xbb\xbf{\"Header\": {}, \"Events\": [{\"EventName\": \"A.B\", \"Odd\": [],"
		"\"EventCode\": \"0x2A, 0x2B\", \"UMask\": \"0X01\", \"UMask2\": \"0x02\","
		"\"CounterMask\": \"10\", \"Counter\": \"0,1\", \"CounterHTOff\": \"0,1,2\","
		"\"MSRIndex\": \"0x1a6,0x1a7\", \"MSRValue\": \"0x3FBFC00001\", \"TakenAlone\": \"1\","
		"\"Errata\": \"null\"}]}");
	struct event_set list = {};
	struct run own, staged;

	ASSERT_EQ(0, parse_into(&list, cpu_model_open("alderlake", dir, &error), "a.b", &error))
	TH_LOG("%s", error.text);
	EXPECT_EQ(0x2000a00012aULL, list.events->request.encodings[0].config);
	EXPECT_EQ(0x3fbfc00001ULL, list.events->request.encodings[0].extra);
	EXPECT_EQ(0x7, list.events->request.encodings[0].counters);
	EXPECT_EQ(0x11, list.events->request.encodings[1].config);
	EXPECT_EQ(PMUSTALL_EVENT_ALONE, list.events->request.flags);
	EXPECT_NE(NULL, strstr(list.model->core_types[0].catalog->source, "alderlake V9"));

	setenv("PMUSTALL_EVENTS_DIR", dir, 1);
	own = run_reader("explain", "A.B", "--cpu-model", "nextlake");
	EXPECT_TRUE(!own.status && !*own.err);
	/* A model that the directory lacks comes from the staged lists. */
	staged = run_reader("explain", "L1D.REPLACEMENT", "--cpu-model", "haswell");
	EXPECT_TRUE(!staged.status && strstr(staged.err, "has a row for haswell"));
}

/* The code of A.B on each core type of @name. */
static const char *codes_on(const char *name)
{
	struct cpu_model *model = cpu_model_open(name, scratch_path(""), &error);
	struct event_set list = {};
	char *codes = NULL;

	if (!model || parse_into(&list, model, "A.B", &error))
		return error.text;
	for (unsigned int type = 0; type < model->nr_core_types; type++)
		list_append(&codes, " ", "%s",
			    xasprintf("%s=%llu", model->core_types[type].name,
				      list.events->request.encodings[type].config));
	return codes;
}

#define A_B(code, more) "{\"EventName\": \"A.B\", \"EventCode\": \"" code "\"" more "}"

TEST(core_types_come_from_intels_map_file)
{
	scratch_text("mapfile.csv",
		     "GenuineIntel-18-1,V1,/nextlake_small.json,hybridcore,0x20,0x5,Atom\n"
		     "GenuineIntel-18-1,V1,/nextlake_big.json,hybridcore,0x40,0x5,Core\n"
		     "GenuineIntel-6-C5,V1,/arrowlake_low.json,hybridcore,0x20,0x2,LowPower_Atom\n"
		     "GenuineIntel-6-C[56],V1,/nextlake_small.json,hybridcore,0x20,0x3,Atom\n"
		     "GenuineIntel-6-C[56],V1,/nextlake_big.json,hybridcore,0x40,0x3,Core\n"
		     "GenuineIntel-19-1,V1,/nextrapids_core.json,core,,,\n");
	scratch_text("nextlake_big.json", "[" A_B("1", "") "]");
	scratch_text("nextlake_small.json", "[" A_B("2", "") "]");
	scratch_text("arrowlake_low.json", "[" A_B("3", "") "]");
	scratch_text("nextrapids_core.json", "[" A_B("4", "") "]");
	EXPECT_STREQ("cpu_core=1 cpu_atom=2", codes_on("nextlake"));
	EXPECT_STREQ("cpu_core=1 cpu_atom=2 cpu_lowpower=3", codes_on("arrowlake"));
	EXPECT_STREQ("cpu=4", codes_on("nextrapids"));
}

TEST(a_core_type_is_never_dropped_in_silence)
{
	scratch_text("mapfile.csv",
		     "GenuineIntel-18-1,V1,/nextlake_big.json,hybridcore,0x40,0x5,Core\n"
		     "GenuineIntel-18-1,V1,/nextlake_small.json,hybridcore,0x20,0x5,Atom.\n"
		     "GenuineIntel-19-1,V1,/nextrapids_core.json,core\n");
	scratch_text("nextlake_big.json", "[" A_B("1", "") "]");
	scratch_text("nextrapids_core.json", "[" A_B("4", "") "]");
	EXPECT_NE(NULL, strstr(codes_on("nextlake"), "the core role 'Atom.'"));
	EXPECT_STREQ("cpu=4", codes_on("nextrapids"));
	EXPECT_NE(NULL, strstr(codes_on("otherlake"), "mapfile.csv has no row for it"));
}

TEST(nor_is_a_row_whose_type_is_misspelt)
{
	scratch_text("mapfile.csv",
		     "GenuineIntel-18-1,V1,/nextlake_big.json,hybridcore,0x40,0x5,Core\n"
		     "GenuineIntel-18-1,V1,/nextlake_small.json,hybridcor,0x20,0x5,Atom\n"
		     "GenuineIntel-18-2,V1,/otherlake_core.json,cores,,,\n"
		     "GenuineIntel-19-1,V1,/nextrapids_metrics_core.json,metrics,0x40,0x5,Core\n"
		     "GenuineIntel-19-1,V1,/nextrapids_uncore.json,uncore,,,\n"
		     "GenuineIntel-19-1,V1,/nextrapids_latency.json,something new,,,\n"
		     "GenuineIntel-19-1,V1,/nextrapids_core.json,core,,,\n");
	scratch_text("nextlake_big.json", "[" A_B("1", "") "]");
	scratch_text("nextrapids_core.json", "[" A_B("4", "") "]");
	EXPECT_NE(NULL, strstr(codes_on("nextlake"), "the type 'hybridcor'"));
	EXPECT_NE(NULL, strstr(codes_on("otherlake"), "the type 'cores'"));
	EXPECT_STREQ("cpu=4", codes_on("nextrapids"));
}

#define ON_UNIT(code, unit) A_B(code, ", \"Unit\": \"" unit "\"")

TEST(core_types_come_from_linuxs_units)
{
	scratch_text("mapfile.csv", "GenuineIntel-18-1,v1,nextlake_core.json,core\n");
	scratch_text("nextlake_core.json",
		     "[" ON_UNIT("2", "cpu_atom") "," ON_UNIT("1", "cpu_core") "]");
	EXPECT_STREQ("cpu_core=1 cpu_atom=2", codes_on("nextlake"));
}

TEST(a_list_is_found_under_another_id_of_its_model)
{
	scratch_text("mapfile.csv", "0x00000000410fd830,v1,neoverse-v3_core.json,core\n");
	scratch_text("neoverse-v3_core.json", "[" A_B("7", "") "]");
	EXPECT_STREQ("cpu=7", codes_on("neoverse-v3"));
}

TEST(a_list_may_have_been_compressed_through_a_pipe)
{
	scratch_text("mapfile.csv", "GenuineIntel-18-1,v1,nextlake_core.json.zst,core\n");
	scratch_text("plain", "[" A_B("7", "") "]");
	run_shell("cd %s && cat plain | zstd >nextlake_core.json.zst", scratch_path(""));
	EXPECT_STREQ("cpu=7", codes_on("nextlake"));
	run_shell("cd %s && truncate -s -6 nextlake_core.json.zst", scratch_path(""));
	EXPECT_NE(NULL, strstr(codes_on("nextlake"), "cut short"));
	run_shell("cd %s && head -c 65M /dev/zero | zstd -1 >nextlake_core.json.zst",
		  scratch_path(""));
	EXPECT_NE(NULL, strstr(codes_on("nextlake"), "over the limit"));
}

TEST(bad_files_are_named)
{
	static const char *const cases[][2] = {
		{ "[\n{\"EventName\": \"A.B\"\n\"EventCode\"",
		  "nextlake_core.json, line 3: bad JSON" },
		{ "", "bad JSON" },
		{ "{}", "no array of events" },
		{ "[1, null]", "no core events" },
		{ "[{\"EventName\": \"A.B\"}]", "A.B has no EventCode" },
		{ "[{\"EventName\": \"A.B\", \"EventCode\": \"0x1c0\"}]",
		  "bad EventCode \"0x1c0\"" },
		{ "[{\"EventName\": \"A.B\", \"EventCode\": \"c0\"}]", "bad EventCode \"c0\"" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct run run = run_reader("list", "--cpu-model", "nextlake", "--events-dir",
					    user_dir(cases[i][0]));

		EXPECT_EQ(1, run.status);
		EXPECT_NE(NULL, strstr(run.err, cases[i][1])) TH_LOG("%s", run.err);
	}
	EXPECT_NE(NULL, strstr(run_reader("list", "--events-dir", "/").err, "no mapfile.csv"));
}

TEST(descriptions_stay_text)
{
	const char *dir = user_dir("[{\"EventName\": \"A\\u001b[2J\", \"EventCode\": \"1\","
				   "\"BriefDescription\": \"=cmd\\u001b[2J\"}]");
	struct run text = run_reader("list", "--cpu-model", "nextlake", "--events-dir", dir);
	struct run code =
		run_reader("explain", "r1", "--cpu-model", "nextlake", "--events-dir", dir);

	EXPECT_NE(NULL, strstr(text.out, "=cmd\\x1b"));
	EXPECT_EQ(NULL, strchr(text.out, '\033'));
	EXPECT_NE(NULL, strstr(code.out, "A\\x1b"));
	EXPECT_EQ(NULL, strchr(code.out, '\033'));
}

TEST(found_under_any_prefix)
{
	struct run run = run_shell(
		"cd %s && mkdir -p bin share/pmustall && cp $READER bin/read && "
		"cp -r %s share/pmustall && echo moved >share/pmustall/pmu-events/ORIGIN && "
		"bin/read explain L1D.REPLACEMENT --cpu-model haswell",
		scratch_path(""), STAGED_EVENTS);

	EXPECT_EQ(0, run.status) TH_LOG("%s", run.err);
	EXPECT_NE(NULL, strstr(run.out, "moved, haswell"));
}

TEST_HARNESS_MAIN
