// SPDX-License-Identifier: GPL-2.0
/* What causes an event: as the recorder finds it, as a trace keeps it, and for older traces. */
#include "kselftest_harness.h"

#include "reader-test.h"
#include "staged.h"
#include "synth.h"
#include "trace/reader.h"
#include "util/alloc.h"

static const char *found(const char *model, const char *text)
{
	struct event_set set = {};
	struct error error;

	return parse_into(&set, open_staged(model), text, &error) ?
		       "refused" :
		       event_kind_name(set.events->kind);
}

TEST(the_recorder_goes_by_the_event_however_it_is_spelt)
{
	EXPECT_STREQ("every-instruction", found("skylake", "r00c0:u"));
	EXPECT_STREQ("every-misprediction", found("amdzen4", "ex_ret_brn_misp"));
	EXPECT_STREQ("some-branch", found("cortex-a53", "branches"));
	EXPECT_STREQ("load", found("skylake", "r08d1"));
	EXPECT_STREQ("load", found("skylake", "cpu/event=0xd1,umask=8,name=stores/"));
	EXPECT_STREQ("load", found("skylake", "LLC-load-misses"));
	EXPECT_STREQ("access", found("skylake", "L1-dcache-load-misses"));
	EXPECT_STREQ("any", found("skylake", "cpu/event=0xd1,umask=8,cmask=1/"));
	EXPECT_STREQ("any", found("amdzen4", "cycles:p"));
}

TEST(each_core_type_has_its_own_list)
{
	EXPECT_STREQ("load", found("alderlake", "cpu_core/r08d1/"));
	EXPECT_STREQ("load", found("alderlake", "cpu_atom/r81d0/"));
	EXPECT_STREQ("every-branch", found("alderlake", "branches"));
}

static const struct trace_info *read_back(const struct trace_info *info)
{
	struct synth synth = synth_begin("trace", info);
	struct error error;
	struct trace_reader *reader = trace_open(synth_end(&synth), 0, &error);

	MUST(reader);
	return trace_info(reader);
}

static const char *inferred(const char *model, const char *name, uint64_t config)
{
	struct trace_info info = synth_info();

	info.properties[TRACE_CPU_MODEL] = model;
	info.events[0].name = name;
	info.events[0].event.encodings[0].config = config;
	return event_kind_name(read_back(&info)->events[0].kind);
}

TEST(an_older_trace_is_judged_by_its_own_contents)
{
	setenv("PMUSTALL_EVENTS_DIR", STAGED_EVENTS, 1);
	EXPECT_STREQ("every-branch", inferred(NULL, "r00c4", 0xc4));
	EXPECT_STREQ("every-instruction", inferred("nextlake", "instructions", 0xc0));
	EXPECT_STREQ("load", inferred("skylake", "MEM_LOAD_RETIRED.L3_MISS", 0x20d1));
	EXPECT_STREQ("access", inferred("skylake", "L1-dcache-load-misses", 0x151));
	EXPECT_STREQ("any", inferred("skylake", "r08d1", 0x8d1));
}

TEST(a_trace_keeps_kinds_and_core_types)
{
	struct trace_info info = synth_info();
	struct json_object *header;
	struct synth synth;

	info.events[0].name = "stores";
	info.events[0].kind = CAUSE_LOAD;
	info.events[0].kind_is_recorded = true;
	info.core_types[0] = (struct trace_core_type){ "cpu_core", "0" };
	info.core_types[1] = (struct trace_core_type){ "cpu_atom", "1,2" };
	synth = synth_begin("trace", &info);
	header = parse_json_lines(run_reader("dump", "--json", synth_end(&synth)).out);
	EXPECT_STREQ("load", json_string_at(header, "/0/events/0/kind"));
	EXPECT_STREQ("cpu_atom", json_string_at(header, "/0/core_types/1/name"));
	EXPECT_STREQ("1,2", json_string_at(header, "/0/core_types/1/cpus"));
	EXPECT_SAID(run_reader("dump", synth.path).out, "# core_type name=cpu_atom cpus=1,2\n");
}

TEST(the_most_events_with_the_longest_names_fit_the_header)
{
	struct trace_info info = synth_info();
	char *name = xasprintf("%04000d", 0);
	const struct trace_info *again;

	info.nr_events = PMUSTALL_EVENT_LIMIT;
	for (unsigned int i = 0; i < info.nr_events; i++)
		info.events[i] =
			(struct trace_event){ name, { .period = i + 1 }, CAUSE_STORE, true };
	info.properties[TRACE_HOST] = "host";
	again = read_back(&info);
	EXPECT_EQ(PMUSTALL_EVENT_LIMIT, again->events[PMUSTALL_EVENT_LIMIT - 1].event.period);
	EXPECT_EQ(CAUSE_STORE, again->events[PMUSTALL_EVENT_LIMIT - 1].kind);
	EXPECT_STREQ("host", again->properties[TRACE_HOST]);
}

TEST_HARNESS_MAIN
