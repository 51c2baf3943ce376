// SPDX-License-Identifier: GPL-2.0
/* Holds for every model of tools/metrics/data/models.json, so also for the next one. */
#include "kselftest_harness.h"
#include "metrics/planner.h"
#include "metrics/topdown/tree.h"
#include "must.h"
#include "run.h"
#include "scratch.h"
#include "staged.h"
#include "util/alloc.h"

/* Of the CPU @name, or NULL if that is only another name of a CPU. It is never freed. */
static struct context *context_for(const struct builtin_model *model, const char *name)
{
	struct context *context = xcalloc(1, sizeof(*context));

	context_init(context, model, &(struct metric_options){ .events_dir = STAGED_EVENTS });
	context_set_cpu(context, context_open_cpu(name, STAGED_EVENTS), model->core_type);
	return context->cpu ? context : NULL;
}

/* A misspelt formula's name would be taken for an event's. */
TEST(every_name_is_an_event_of_each_of_the_cpus)
{
	for (unsigned int i = 0; builtin_at(i); i++) {
		char *names = xstrdup(builtin_at(i)->cpus), *name;

		while ((name = strsep(&names, " "))) {
			struct context *context = context_for(builtin_at(i), name);

			for (unsigned int n = 0; context && n < context->nr_builtin; n++) {
				EXPECT_NE(NULL, context_encoding(context, context->inputs.all[n]))
				TH_LOG("%s: %s", name, context->inputs.all[n]->name);
			}
		}
	}
}

TEST(an_alias_has_the_encoding_of_its_event)
{
	for (unsigned int i = 0; builtin_at(i); i++) {
		const struct builtin_model *model = builtin_at(i);
		struct context *context = context_for(model, model->first_cpu);

		for (const struct alias *alias = model->aliases;
		     alias < model->aliases + model->nr_aliases; alias++) {
			struct encoded other, usual;

			if (!alias->other.config_mask ||
			    context_input(context, alias->usual.name, INPUT_CORE)->index >=
				    context->nr_builtin)
				continue;
			ASSERT_TRUE(context_encode(context, spelling_text(&alias->other, NULL),
						   &other));
			ASSERT_TRUE(context_encode(context, alias->usual.name, &usual));
			EXPECT_EQ(usual.encoding.config, other.encoding.config)
			TH_LOG("%s: %s", model->title, alias->usual.name);
		}
	}
}

#define GENERAL(nr) ((1ULL << (nr)) - 1)
#define FIXED(nr) (GENERAL(nr) << PMUSTALL_COUNTER_FIXED)

struct plan {
	struct event_set set;
	struct stalls_request request;
	const struct builtin_model *model;
	unsigned int type;
};

/* In @group or, for 0, in any. */
static bool has_event(const struct plan *plan, const char *name, unsigned int group)
{
	struct spelling wanted = spelling_parse(name);

	for (const struct event *e = plan->set.events; e < plan->set.events + plan->set.nr; e++) {
		struct spelling spelling = spelling_parse(e->name);

		if ((!group || e->request.group == group) && spellings_agree(&spelling, &wanted))
			return true;
	}
	return false;
}

/* For one core type of @cpu, and with all its counters. It is never freed. */
static struct plan *new_plan(const char *cpu, const char *core_type, enum smt_mode smt)
{
	struct plan *plan = xcalloc(1, sizeof(*plan));
	struct cpu_model *model = open_staged(cpu);

	plan->request.options.smt = smt;
	plan->type = model->nr_core_types > 1 && strcmp(model->core_types[0].name, core_type);
	event_set_init(&plan->set, model, NULL);
	for (unsigned int type = 0; type < model->nr_core_types; type++)
		if (type != plan->type)
			plan->set.counters[type] = 0;
	return plan;
}

static struct plan *fill(struct plan *plan)
{
	struct error error;

	if (plan_groups(&plan->set, &plan->request, &error))
		abort();
	plan->model = plan->request.models[plan->type];
	return plan;
}

/* An entry that is not its CPU's first is for a guest, which lacks the slots and their metrics. */
static struct plan *new_plan_for(const struct builtin_model *model, enum smt_mode smt)
{
	struct plan *plan = new_plan(model->first_cpu, model->core_type, smt);

	if (model != builtin_for(model->first_cpu, model->core_type, NULL))
		plan->set.counters[plan->type] &= PMUSTALL_GENERAL_COUNTERS | FIXED(3);
	return plan;
}

/* As the module would place it. */
static enum pmustall_reason assign(struct plan *plan)
{
	const struct core_type *type = &plan->set.model->core_types[plan->type];
	struct pmustall_demand demands[PMUSTALL_EVENT_LIMIT];
	struct pmustall_assignment assignment;
	__u64 excess;

	event_set_merge_fixed(&plan->set);
	for (unsigned int i = 0; i < plan->set.nr; i++) {
		const struct pmustall_event *request = &plan->set.events[i].request;

		pmustall_demand_for(known_model_core(type->known), &request->encodings[plan->type],
				    &demands[i], &excess);
		demands[i].group = request->group;
	}
	return pmustall_assign(demands, plan->set.nr, plan->set.counters[plan->type], &assignment);
}

static void check_plan(struct __test_metadata *_metadata, struct plan *plan, bool all_counters)
{
	struct planner planner;
	struct figures figures;
	struct error error;

	planner_init(&planner, &plan->set, plan->type, plan->model, &plan->request.options);
	ASSERT_EQ(0, figures_make(&figures, &planner.context, plan->request.level, &error));
	for_each_figure(node, &figures) {
		struct inputs inputs = { 0 };

		if (node->level && node->formula)
			inputs = formula_all_inputs(node->formula);
		for (unsigned int i = 0; i < inputs.nr; i++) {
			const struct input *input = inputs.all[i];
			/* With all its counters, a CPU counts level 1 at one time, so that it adds up. */
			bool together = node->level == 1 && all_counters &&
					inputs_have(&node->formula->inputs, input);

			EXPECT_TRUE(has_event(plan, input->name, together))
			TH_LOG("%s: %s", plan->model->title, input->name);
		}
	}
	EXPECT_EQ(PMUSTALL_REASON_NONE, assign(plan)) TH_LOG("%s", plan->model->title);
}

TEST(plans_fit_the_counters_and_leave_nothing_out)
{
	for (unsigned int i = 0; builtin_at(i); i++) {
		for (enum smt_mode smt = SMT_OFF; smt <= SMT_CORE; smt++) {
			/* All counters; one general counter less; no fixed one for cycles. */
			const uint64_t lost[] = { 0, 0x2, FIXED(2) };

			for (size_t j = 0; j < ARRAY_SIZE(lost); j++) {
				struct plan *plan = new_plan_for(builtin_at(i), smt);

				memcpy(plan->request.options.penalties, (double[]){ 4, 12, 90 },
				       sizeof(plan->request.options.penalties));
				plan->set.counters[plan->type] &= ~lost[j];
				ASSERT_EQ(builtin_at(i), fill(plan)->model);
				check_plan(_metadata, plan, !lost[j]);
			}
		}
	}
}

static struct plan *plan_on(const char *cpu, enum smt_mode smt, uint64_t counters,
			    bool (*offers)(unsigned int cpu, uint64_t config))
{
	struct plan *plan = new_plan(cpu, "cpu", smt);

	plan->set.counters[0] = counters;
	plan->set.has_event = offers;
	return fill(plan);
}

TEST(neoverse_is_planned_with_five_counters_and_with_one)
{
	for (unsigned int nr = 1; nr <= 6; nr++) {
		struct plan *plan = plan_on("neoverse-v2", SMT_OFF, GENERAL(nr) | FIXED(1), NULL);

		/* Each ratio is in one group with five; with one, each event has one turn. */
		if (nr == 1 || nr >= 5)
			EXPECT_EQ(nr == 1 ? 6 : 7 - nr, plan->set.nr_groups);
		check_plan(_metadata, plan, nr == 6);
	}
}

static bool in_a_guest(unsigned int cpu, uint64_t config)
{
	return config & 0xff && !(config & INTEL_SELECT_ANY_THREAD);
}

static bool without_stall_slots(unsigned int cpu, uint64_t config)
{
	return config < 0x3d || config > 0x3f;
}

static bool without_heavy_or_dropped_uops(unsigned int cpu, uint64_t config)
{
	return in_a_guest(cpu, config) && config != 0x1c2 && config != 0x10ad;
}

TEST(the_entry_follows_what_the_machine_offers)
{
	const uint64_t counters = GENERAL(8) | FIXED(3);
	struct plan *plan = plan_on("sapphirerapids", SMT_OFF, counters, in_a_guest);

	EXPECT_TRUE(has_event(plan, "TOPDOWN.SLOTS_P", 1));
	for (const struct event *e = plan->set.events; e < plan->set.events + plan->set.nr; e++)
		EXPECT_FALSE(e->fixed && !strcmp(e->name, "TOPDOWN.SLOTS_P"));
	plan = plan_on("skylakex", SMT_CORE, counters, in_a_guest);
	EXPECT_TRUE(has_event(plan, "INT_MISC.RECOVERY_CYCLES", 0));
	EXPECT_FALSE(has_event(plan, "INT_MISC.RECOVERY_CYCLES_ANY", 0));
	EXPECT_FALSE(has_event(plan, "CPU_CLK_UNHALTED.THREAD_ANY", 0));

	/* What level 1 can do without costs only the nodes that need it. */
	plan = plan_on("sapphirerapids", SMT_OFF, counters, without_heavy_or_dropped_uops);
	EXPECT_TRUE(has_event(plan, "TOPDOWN.MEMORY_BOUND_SLOTS", 0));
	EXPECT_FALSE(has_event(plan, "UOPS_RETIRED.HEAVY", 0));
	EXPECT_FALSE(has_event(plan, "INT_MISC.UOP_DROPPING", 0));

	plan = plan_on("neoverse-v2", SMT_OFF, counters, without_stall_slots);
	EXPECT_STREQ("generic", plan->model->id);
	EXPECT_STREQ("STALL_SLOT, STALL_SLOT_FRONTEND, STALL_SLOT_BACKEND", plan->request.lacks);
}

TEST(one_thread_counts_its_own_recovery_cycles)
{
	for (enum smt_mode smt = SMT_THREAD; smt <= SMT_CORE; smt++) {
		struct plan *plan = fill(new_plan("skylake", "cpu", smt));

		EXPECT_EQ(smt == SMT_THREAD, has_event(plan, "INT_MISC.RECOVERY_CYCLES", 0));
		EXPECT_EQ(smt == SMT_CORE, has_event(plan, "INT_MISC.RECOVERY_CYCLES_ANY", 0));
	}
}

/* What perf would print for the command of --print-events: each event by its name=, if it has one. */
static const char *counted_by_perf(char *command)
{
	char *file = NULL, *list;

	while (strsep(&command, "'") && (list = strsep(&command, "'"))) {
		struct spec_list specs;
		struct error error;

		MUST(!spec_list_parse(&specs, list, &error));
		for (const struct event_spec *spec = specs.specs; spec < specs.specs + specs.nr;
		     spec++)
			list_append(&file, "\n", "0;;%s;1;100.00", spec->label ?: spec->text);
	}
	return scratch_text("counts", file);
}

TEST(the_perf_command_counts_what_a_file_needs)
{
	for (unsigned int i = 0; builtin_at(i); i++) {
		const struct builtin_model *model = builtin_at(i);
		const char *options = xasprintf("-l 6 --cpu-model %s", model->first_cpu);
		struct run command, result;

		/* A model that is only named is taken to have all its counters. */
		if (model != builtin_for(model->first_cpu, model->core_type, NULL))
			continue;
		command = run_shell("$READER stalls --print-events %s", options);
		ASSERT_EQ(0, command.status) TH_LOG("%s", command.err);
		result = run_shell("$READER stalls --csv %s --from %s", options,
				   counted_by_perf(command.out));
		EXPECT_NE(NULL, strstr(result.out, "zero-denominator")) TH_LOG("%s", result.err);
		/* But for Meteor Lake's latency of locks, which only PEBS gives. */
		for (char *at = result.out; (at = strstr(at, "missing-event")); at++) {
			EXPECT_EQ(at, strstr(at, "missing-event,,,,,Lock latency: unknown"))
			TH_LOG("%s: %.300s", options, at);
		}
		EXPECT_EQ(NULL, strstr(result.out, "uncorrected")) TH_LOG("%s", options);
	}
}

TEST_HARNESS_MAIN
