// SPDX-License-Identifier: GPL-2.0
/* Holds for every entry of tools/stalls/models/, so also for the next one. */
#include "events/event_set.h"
#include "kselftest_harness.h"
#include "run.h"
#include "staged.h"
#include "metrics/topdown/match.h"
#include "metrics/topdown/stalls.h"
#include "util/alloc.h"

static char *first_name(const struct stalls_model *model)
{
	return strndup(model->names, strcspn(model->names, " "));
}

static bool keeps_to_counters(const struct known_model *known, const struct stalls_event *event,
			      uint64_t allowed)
{
	if (!allowed || allowed & ~PMUSTALL_GENERAL_COUNTERS ||
	    __builtin_popcountll(allowed) >= known->nr_general)
		return true;
	return event->counters == allowed;
}

/* The events that live runs count, or that verdicts suggest, under @cpu's own names. */
static int check_encodings(const struct stalls_model *model, struct cpu_model *cpu)
{
	unsigned int type = cpu->nr_core_types > 1 &&
			    strcmp(cpu->core_types[0].name, model->core_type);
	int wrong = 0;

	for_each_role(role, ~0ULL) {
		const struct stalls_event *event = model_event_for(model, role);
		struct pmustall_encoding encoding = { 0 };
		struct error error = { "" };

		/* Linux 6.12 has no list for Neoverse V3, and this is its one event of its own. */
		if (event && !strcmp(event->name, "STALL_FRONTEND_FLUSH"))
			continue;
		if (!event ||
		    (!event_encode(cpu, type, event->name, &encoding, &error) &&
		     encoding.config == event->config &&
		     keeps_to_counters(cpu->core_types[type].known, event, encoding.counters)))
			continue;
		ksft_print_msg("%s: %s is %#llx on counters %#llx, not %#llx. %.90s\n", cpu->name,
			       event->name, encoding.config, encoding.counters,
			       (unsigned long long)event->config, error.text);
		wrong++;
	}
	return wrong;
}

TEST(encodings_are_the_vendors)
{
	for (unsigned int i = 0; model_at(i); i++) {
		const struct stalls_model *model = model_at(i);

		EXPECT_EQ(0, check_encodings(model, open_staged(first_name(model))));
	}
}

TEST(each_event_has_one_role_by_name_and_by_encoding)
{
	for (unsigned int i = 0; model_at(i); i++) {
		const struct stalls_model *model = model_at(i);

		for_each_role(role, ~0ULL) {
			const struct stalls_event *event = model_event_for(model, role);
			struct spelling name, raw;

			if (!event)
				continue;
			name = match_parse(event->name);
			raw = match_parse(xasprintf("r%llx", (unsigned long long)event->config));
			EXPECT_TRUE(match_role(model, &name, false) == role &&
				    match_role(model, &raw, true) == role)
			TH_LOG("%s: %s", model->title, event->name);
		}
	}
}

#define GENERAL(nr) ((1ULL << (nr)) - 1)
#define FIXED(nr) (GENERAL(nr) << PMUSTALL_COUNTER_FIXED)

struct plan {
	struct event_set set;
	struct stalls_request request;
	const struct stalls_model *model;
	unsigned int type;
};

static uint64_t roles_of_group(const struct plan *plan, unsigned int group)
{
	uint64_t roles = 0;

	for (const struct event *e = plan->set.events; e < plan->set.events + plan->set.nr; e++)
		if (!group || e->request.group == group)
			roles |= MEMBER(e->role);
	return roles;
}

static uint64_t roles_of(const struct plan *plan)
{
	return roles_of_group(plan, 0);
}

/* For one core type of @cpu, and with all its counters. It is never freed. */
static struct plan *new_plan(const char *cpu, const char *core_type, enum smt_mode smt)
{
	struct plan *plan = xcalloc(1, sizeof(*plan));
	struct cpu_model *model = open_staged(cpu);

	plan->request.smt = smt;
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
static struct plan *new_plan_for(const struct stalls_model *model, enum smt_mode smt)
{
	struct plan *plan = new_plan(first_name(model), model->core_type, smt);

	if (model != plan_model(first_name(model), model->core_type ?: "cpu"))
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
	struct evaluation *e =
		evaluation_new(plan->model, plan->request.smt, plan->request.penalties);

	for_each_quantity(node) {
		uint64_t roles = e->needs[node].roles;

		if (!quantity_level(node) || !evaluation_can(e, node))
			continue;
		EXPECT_EQ(0, roles & ~roles_of(plan)) TH_LOG("%s", plan->model->title);
		/* With all its counters, a CPU counts level 1 at one time, so that it adds up. */
		if (quantity_level(node) != 1 || !all_counters)
			continue;
		EXPECT_EQ(0, roles & ~roles_of_group(plan, 1)) TH_LOG("%s", plan->model->title);
	}
	EXPECT_EQ(PMUSTALL_REASON_NONE, assign(plan)) TH_LOG("%s", plan->model->title);
	evaluation_free(e);
}

TEST(plans_fit_the_counters_and_leave_nothing_out)
{
	for (unsigned int i = 0; model_at(i); i++) {
		for (enum smt_mode smt = SMT_OFF; smt <= SMT_CORE; smt++) {
			/* All counters; one general counter less; no fixed one for cycles. */
			const uint64_t lost[] = { 0, 0x2, FIXED(2) };

			for (size_t j = 0; j < ARRAY_SIZE(lost); j++) {
				struct plan *plan = new_plan_for(model_at(i), smt);

				memcpy(plan->request.penalties, (double[]){ 4, 12, 90 },
				       sizeof(plan->request.penalties));
				plan->set.counters[plan->type] &= ~lost[j];
				ASSERT_EQ(model_at(i), fill(plan)->model);
				check_plan(_metadata, plan, !lost[j]);
			}
		}
	}
}

static struct plan *plan_on(const char *cpu, enum smt_mode smt, uint64_t counters,
			    bool (*has_event)(unsigned int cpu, uint64_t config))
{
	struct plan *plan = new_plan(cpu, "cpu", smt);

	plan->set.counters[0] = counters;
	plan->set.has_event = has_event;
	return fill(plan);
}

TEST(neoverse_is_planned_with_five_counters_and_with_one)
{
	for (unsigned int nr = 1; nr <= 6; nr++) {
		struct plan *plan = plan_on("neoverse-v2", SMT_OFF, GENERAL(nr) | FIXED(1), NULL);

		EXPECT_EQ(7, __builtin_popcountll(roles_of(plan)));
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

	EXPECT_STREQ("TOPDOWN.SLOTS_P", model_event_for(plan->model, EV_SLOTS)->name);
	for (unsigned int i = 0; i < plan->set.nr; i++)
		EXPECT_FALSE(plan->set.events[i].role == EV_SLOTS && plan->set.events[i].fixed);
	plan = plan_on("skylakex", SMT_CORE, counters, in_a_guest);
	EXPECT_EQ(MEMBER(EV_RECOVERY),
		  roles_of(plan) &
			  (MEMBER(EV_RECOVERY) | MEMBER(EV_RECOVERY_ANY) | MEMBER(EV_CYCLES_ANY)));

	/* What level 1 can do without costs only the nodes that need it. */
	plan = plan_on("sapphirerapids", SMT_OFF, counters, without_heavy_or_dropped_uops);
	EXPECT_EQ(MEMBER(EV_MEMORY_STALLS),
		  roles_of(plan) & (MEMBER(EV_MEMORY_STALLS) | MEMBER(EV_MICROCODE) |
				    MEMBER(EV_DROPPED_SLOTS)));

	plan = plan_on("neoverse-v2", SMT_OFF, counters, without_stall_slots);
	EXPECT_EQ(&generic_model, plan->model);
	EXPECT_STREQ("STALL_SLOT, STALL_SLOT_FRONTEND, STALL_SLOT_BACKEND", plan->request.lacks);
}

TEST(one_thread_counts_its_own_recovery_cycles)
{
	const uint64_t both = MEMBER(EV_RECOVERY) | MEMBER(EV_RECOVERY_ANY);

	EXPECT_EQ(MEMBER(EV_RECOVERY),
		  roles_of(fill(new_plan("skylake", "cpu", SMT_THREAD))) & both);
	EXPECT_EQ(MEMBER(EV_RECOVERY_ANY),
		  roles_of(fill(new_plan("skylake", "cpu", SMT_CORE))) & both);
}

/* The role that --from gives to what perf prints for @event: its name= if it has one. */
static uint64_t role_read_back(const struct stalls_model *model, char *event)
{
	struct spelling spelling;
	char *name = strstr(event, "name=");

	spelling = match_parse(name ? strndup(name + 5, strcspn(name + 5, "/")) : event);
	if (spelling.core_type && strcmp(spelling.core_type, model->core_type ?: ""))
		return 0;
	return MEMBER(match_role(model, &spelling, true));
}

TEST(the_perf_command_counts_what_a_file_needs)
{
	for (unsigned int i = 0; model_at(i); i++) {
		const struct stalls_model *model = model_at(i);
		uint64_t planned = roles_of(fill(new_plan_for(model, SMT_UNKNOWN)));
		struct run run =
			run_reader("stalls", "--print-events", "--cpu-model", first_name(model));
		uint64_t read_back = 0;
		char *event;

		/* A model that is only named is taken to have all its counters. */
		if (model != plan_model(first_name(model), model->core_type ?: "cpu"))
			continue;
		while ((event = strsep(&run.out, "{,}'")))
			if (strchr(event, '/'))
				read_back |= role_read_back(model, event);
		EXPECT_EQ(planned, read_back) TH_LOG("%s", model->title);
	}
}

TEST_HARNESS_MAIN
