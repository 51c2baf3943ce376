// SPDX-License-Identifier: GPL-2.0
/* The vendors' metrics: all of them plan, and stat -M, list and explain know them. */
#include <sched.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "metrics/selection.h"
#include "metrics/topdown/stalls.h"
#include "staged.h"
#include "stalls-test.h"

static struct error error;

/* As the module would place it. */
static bool fits(struct event_set *set)
{
	struct pmustall_demand demands[PMUSTALL_EVENT_LIMIT];
	struct pmustall_assignment assignment;
	__u64 excess;

	for (unsigned int type = 0; type < set->model->nr_core_types; type++) {
		unsigned int nr = 0;

		for (const struct event *event = set->events; event < set->events + set->nr;
		     event++) {
			const struct pmustall_encoding *encoding =
				event_encoding(&event->request, type);

			if (!encoding || event->software || event->unsupported)
				continue;
			if (nr == PMUSTALL_EVENT_LIMIT ||
			    pmustall_demand_for(
				    known_model_core(set->model->core_types[type].known), encoding,
				    &demands[nr], &excess))
				return false;
			demands[nr].flags |= event->request.flags & PMUSTALL_EVENT_ALONE ?
						     PMUSTALL_DEMAND_ALONE :
						     0;
			demands[nr++].group = event->request.group;
		}
		if (nr && pmustall_assign(demands, nr, set->counters[type], &assignment))
			return false;
	}
	return true;
}

static bool plans(struct cpu_model *cpu, struct selected *metrics, unsigned int nr,
		  enum smt_mode smt)
{
	struct selection selection = { { .smt = smt }, cpu, metrics, nr };
	struct event_set set;
	bool good;

	event_set_init(&set, cpu, NULL);
	good = !selection_plan(&selection, &set, &error) && set.nr <= PMUSTALL_EVENT_LIMIT &&
	       fits(&set);
	event_set_clear(&set);
	return good;
}

/* AmpereOne's metrics need its width, which that machine has in sysfs. This takes root. */
static bool pretend_to_have_slots(void)
{
	return !unshare(CLONE_NEWNS) && !mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) &&
	       !mount("none", "/sys/bus/event_source/devices", "tmpfs", 0, NULL) &&
	       !run_shell("cd /sys/bus/event_source/devices && mkdir -p armv8_pmuv3_0/caps && "
			  "echo 0x00000004 >armv8_pmuv3_0/caps/slots")
			.status;
}

TEST(every_core_metric_of_every_staged_model_plans)
{
	struct run names = run_shell("cd %s && grep -hv '^#' */mapfile.csv | grep ',core' | "
				     "cut -d, -f3 | sort -u",
				     STAGED_EVENTS);
	unsigned int nr_planned = 0, nr_uncore = 0, nr_gaps = 0;
	bool has_slots = pretend_to_have_slots();

	for (char *name; (name = strsep(&names.out, "\n")) && *name;) {
		struct cpu_model *cpu = open_staged(basename(name));
		struct selection all = { 0 };
		struct metric_needs *needs;

		ASSERT_EQ(0, selection_add_all(&all, cpu, &error)) TH_LOG("%s", error.text);
		needs = selection_needs(&all, &error);
		for (unsigned int i = 0; i < all.nr; i++) {
			struct selected one = { all.all[i].metric, all.all[i].type, true };

			nr_uncore += needs[i].uncore;
			if (one.type == ALL_CORE_TYPES || needs[i].uncore)
				continue;
			nr_gaps += !!needs[i].obstacle;
			nr_planned += !needs[i].obstacle;
			EXPECT_TRUE(needs[i].obstacle ?
					    !has_slots && strstr(needs[i].obstacle, "#slots") :
					    plans(cpu, &one, 1, SMT_OFF + i % 3))
			TH_LOG("%s on %s: %s", one.metric->name, name,
			       needs[i].obstacle ?: error.text);
		}
		cpu_model_close(cpu);
	}
	TH_LOG("%u planned, %u need an uncore PMU, %u need #slots", nr_planned, nr_uncore, nr_gaps);
	EXPECT_GT(nr_planned, 3500);
}

TEST(the_whole_tree_fits_one_measurement)
{
	static const char *const names[] = { "sandybridge", "broadwellx",     "cascadelakex",
					     "icelakex",    "sapphirerapids", "alderlake",
					     "meteorlake" };

	for (size_t i = 0; i < 2 * ARRAY_SIZE(names); i++) {
		struct stalls_request request = { .level = DEEPEST_LEVEL,
						  .options.smt = SMT_THREAD };
		struct event_set set;

		event_set_init(&set, open_staged(names[i / 2]), NULL);
		/* A hypervisor's watchdog may hold a counter. */
		set.counters[0] &= ~(i % 2 * 2ULL);
		ASSERT_EQ(0, plan_live(&set, &request, &error));
		EXPECT_TRUE(set.nr > 40 && set.nr <= PMUSTALL_EVENT_LIMIT && fits(&set))
		TH_LOG("%s: %u events", names[i / 2], set.nr);
	}
}

static struct run stat_of(const char *options, const char *counts)
{
	return run_shell("$READER stat %s --from %s", options, file_of(counts));
}

static struct json_object *metrics_of(const char *options, const char *counts)
{
	return json_at(parse_json(stat_of(xasprintf("--json %s", options), counts).out),
		       "/metrics");
}

static bool is_near(struct json_object *metrics, int index, const char *name, double value)
{
	if (!strcmp(name, json_string_at(metrics, "/%d/name", index)) &&
	    fabs(json_double_at(metrics, "/%d/value", index) - value) < 1e-6)
		return true;
	ksft_print_msg("%s is not %g: %s\n", name, value, json_string_at(metrics, "/%d", index));
	return false;
}

#define LEVEL_1                                                                              \
	"cycles=1000 instructions=500 IDQ_UOPS_NOT_DELIVERED.CORE=400 UOPS_ISSUED.ANY=1200 " \
	"UOPS_RETIRED.RETIRE_SLOTS=1000 INT_MISC.RECOVERY_CYCLES=0"

TEST(metrics_and_groups_are_computed_from_a_file)
{
	const char *options = "--cpu-model skylake -M ipc,topdownl1 -M info_thread_cpi";
	struct json_object *metrics = metrics_of(options, LEVEL_1);
	struct run csv = stat_of(xasprintf("--csv %s", options), LEVEL_1);

	ASSERT_EQ(6, json_object_array_length(metrics));
	EXPECT_TRUE(is_near(metrics, 0, "ipc", 0.5));
	EXPECT_TRUE(is_near(metrics, 1, "tma_backend_bound", 60));
	EXPECT_STREQ("%", json_string_at(metrics, "/1/unit"));
	EXPECT_TRUE(json_double_at(metrics, "/1/low") == json_double_at(metrics, "/1/high"));
	EXPECT_TRUE(is_near(metrics, 5, "tma_info_thread_cpi", 2));
	EXPECT_SAID(stat_of(options, LEVEL_1).out, "60.00 % ");
	EXPECT_SAID(csv.out, ",tma_retiring,,,,,,metric,,,,25,%,25,25,");
	EXPECT_STREQ(csv.out, run_shell("$READER stat --csv %s --from %s", options,
					scratch_text("own", csv.out))
				      .out);
}

TEST(a_metric_carries_its_counts_intervals)
{
	const char *path = scratch_text(
		"counts.csv",
		"name,count,low,high,running\ninstructions,1000,,,1\nBR_MISP_RETIRED.ALL_BRANCHES,10,9,11,0.5\n");
	struct run run = run_reader("stat", "--json", "--cpu-model", "skylake", "-M",
				    "tma_info_bad_spec_ipmispredict", "--from", path);

	EXPECT_EQ(90, lround(json_double_at(parse_json(run.out), "/metrics/0/low")));
	EXPECT_EQ(110, lround(json_double_at(parse_json(run.out), "/metrics/0/high")));
}

TEST(what_has_no_value_says_why)
{
	struct run missing = stat_of("--cpu-model skylake -M divider", "cycles=1");
	struct run unknown = stat_of("--cpu-model skylake -M TopdownL", "cycles=1");

	EXPECT_EQ(1, missing.status);
	EXPECT_SAID(missing.out, "there is no count of ARITH.DIVIDER_ACTIVE");
	EXPECT_SAID(stat_of("-M ipc", "cycles=0 instructions=0").out, "to divide by is 0");
	EXPECT_SAID(unknown.err, "Did you mean Topdown");
	EXPECT_SAID(stat_of("-M TopdownL1", LEVEL_1).err, "give --cpu-model");
}

TEST(modes_and_core_types_stay_apart)
{
	struct json_object *hybrid = metrics_of(
		"--cpu-model alderlake -M tma_retiring",
		"cpu_core/topdown-retiring/=30 cpu_core/topdown-bad-spec/=0 cpu_core/topdown-fe-bound/=0 cpu_core/topdown-be-bound/=70 cpu_atom/cycles/=100 cpu_atom/TOPDOWN_RETIRING.ALL/=50");

	EXPECT_TRUE(is_near(hybrid, 0, "tma_retiring", 30));
	EXPECT_TRUE(is_near(hybrid, 1, "tma_retiring", 10));
	EXPECT_STREQ("cpu_atom", json_string_at(hybrid, "/1/core_type"));
	EXPECT_TRUE(is_near(metrics_of("--cpu-model skylake -M tma_info_system_kernel_utilization",
				       "CPU_CLK_UNHALTED.THREAD_P:k=250 cycles=1000"),
			    0, "tma_info_system_kernel_utilization", 0.25));
}

/* Two CPUs at 3 GHz for a second, with a TSC of 2 GHz; and Haswell with SMT off. */
TEST(the_vendors_known_errors_are_corrected)
{
	struct json_object *system = metrics_of(
		"--cpu-model skylakex -M info_system_core_frequency,info_system_cpus_utilized",
		"cycles=6000000000 ref-cycles=4000000000 msr/tsc/=4000000000 task-clock=2000.0000001 duration_time=1000000000");
	const char *haswell = LEVEL_1
		" CYCLE_ACTIVITY.STALLS_LDM_PENDING=200 RESOURCE_STALLS.SB=0 CYCLE_ACTIVITY.CYCLES_NO_EXECUTE=300 UOPS_EXECUTED.CORE:c1=700 UOPS_EXECUTED.CORE:c2=600 IDQ_UOPS_NOT_DELIVERED.CYCLES_0_UOPS_DELIV.CORE=0";

	EXPECT_TRUE(is_near(system, 0, "tma_info_system_core_frequency", 3));
	EXPECT_TRUE(is_near(system, 1, "tma_info_system_cpus_utilized", 2));
	EXPECT_TRUE(is_near(metrics_of("--cpu-model haswell -M memory_bound", haswell), 0,
			    "tma_memory_bound", 30));
	EXPECT_STREQ("memory_bound",
		     json_string_at(stalls_json("-l 4 --cpu-model sandybridge", LEVEL_1),
				    "/nodes/dtlb_load/parent"));
}

TEST(list_and_explain_know_metrics)
{
	struct json_object *list =
		parse_json(run_reader("list", "--json", "--cpu-model", "skylakex", "dram_b").out);
	struct run one = run_reader("explain", "--cpu-model", "skylakex", "divider");
	struct run uncore = run_reader("explain", "--cpu-model", "zen4", "--json", "l3_misses");

	EXPECT_STREQ("tma_dram_bound", json_string_at(list, "/metrics/0/name"));
	EXPECT_SAID(json_string_at(list, "/metrics/0/formula"), "CYCLE_ACTIVITY.STALLS_L3_MISS /");
	EXPECT_SAID(one.out, "the Divider unit was");
	EXPECT_SAID(one.out, "ARITH.DIVIDER_ACTIVE / tma_info_thread_clks");
	EXPECT_SAID(one.out, "tma_divider > 0.2");
	EXPECT_SAID(json_string_at(parse_json(uncore.out), "/metrics/0/reason"), "an uncore PMU");
	EXPECT_SAID(run_reader("list", "--cpu-model", "skylakex", "memory_bandwidth_read").out,
		    "needs an uncore PMU");
	EXPECT_STREQ("tma_backend_bound\ntma_bad_speculation\ntma_frontend_bound\ntma_retiring\n",
		     run_reader("list", "--metrics", "--names", "--cpu-model", "alderlake",
				"TopdownL1")
			     .out);
	EXPECT_SAID(run_reader("explain", "--cpu-model", "spr", "retiring").out,
		    "Computed instead");
	EXPECT_SAID(run_reader("explain", "--cpu-model", "spr", "ipc,cycles").err, "separately");
}

/* Returns the options for a CPU that only these files know. */
static char *new_cpu(const char *metrics)
{
	scratch_text("mapfile.csv", "Family-model,Version,Filename,EventType\n"
				    "GenuineIntel-19-1,v1,nextlake,core\n");
	mkdir(scratch_path("nextlake"), 0700);
	scratch_text("nextlake/core.json", "[{\"EventName\": \"A\", \"EventCode\": \"0x11\"},"
					   "{\"EventName\": \"B\", \"EventCode\": \"0x12\"}]");
	scratch_text("nextlake/metrics.json", metrics);
	return xasprintf("--cpu-model nextlake --events-dir %s", scratch_path(""));
}

#define NODE(name, formula, groups)                                     \
	"{\"MetricName\": \"tma_" name "\", \"MetricExpr\": \"" formula \
	"\", \"MetricThreshold\": \"tma_" name " > 0.1\", \"MetricGroup\": \"" groups "\"}"

TEST(a_new_cpu_needs_only_its_files)
{
	char *cpu = new_cpu("[" NODE("retiring", "A / cycles", "TopdownL1") "," NODE(
		"backend_bound", "1 - tma_retiring",
		"TopdownL1") "," NODE("memory_bound", "tma_backend_bound",
				      "TopdownL2") "," NODE("l9_bound", "B / cycles",
							    "TopdownL3;tma_memory_bound_group") "]");
	const char *counts = "cycles=1000 A=200 r12=700";
	struct json_object *result = stalls_json(xasprintf("-l 3 %s", cpu), counts);

	EXPECT_TRUE(is_near(metrics_of(xasprintf("-M l9_bound %s", cpu), counts), 0, "tma_l9_bound",
			    0.7));
	EXPECT_TRUE(has_shares(result, "retiring=20 backend_bound=80 l9_bound=70"));
	EXPECT_STREQ("pmustall-read record -g -e B -- COMMAND",
		     json_string_at(result, "/record_command"));
	EXPECT_SAID(run_shell("$READER stalls -l 3 --print-events %s", cpu).out, "r12/name=B/");
}

TEST(a_bad_file_of_metrics_is_named_with_its_fault)
{
	static const char *const cases[][2] = {
		{ "[" NODE("a", "1 +", "") "]", "metrics.json: the formula of tma_a: expected" },
		{ "[" NODE("a", "tma_b", "") "," NODE("b", "2 * tma_a", "") "]",
		  "tma_a is circular" },
		{ "[{\"MetricName\": \"a\", \"MetricExpr\": \"1\", \"MetricThreshold\": \"(\"}]",
		  "the threshold of a" },
		{ "[{\"MetricName\": \"a\", \"MetricExpr\": \"1\", \"ScaleUnit\": \"%\"}]",
		  "ScaleUnit of a" },
		{ "[{\"MetricExpr\": \"1\"}]", "has no MetricName" },
		{ "[{\"MetricName\": \"a\"}]", "a has no MetricExpr" },
		{ "[{\"MetricName\": \"a\",\n\"MetricE", "metrics.json, line 2: bad JSON" },
		{ "{\"MetricExpr\": \"1\"}", "holds no array of metrics" },
	};
	static const char *const commands[] = { "list", "explain a_metric", "stat -M a --from $F",
						"stalls -l 3 --from $F", "stalls --print-events" };

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		for (size_t c = 0; c < ARRAY_SIZE(commands); c++) {
			struct run run = run_shell("F=%s; $READER %s %s", file_of("cycles=1"),
						   commands[c], new_cpu(cases[i][0]));

			EXPECT_TRUE(run.status == 1 && !*run.out && strstr(run.err, cases[i][1]))
			TH_LOG("%s, %s: %d, %s", commands[c], cases[i][1], run.status, run.err);
		}
	}
}

TEST_HARNESS_MAIN
