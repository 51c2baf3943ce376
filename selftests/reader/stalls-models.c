// SPDX-License-Identifier: GPL-2.0
/* Holds for every entry of tools/stalls/models/, so also for the next one. */
#include "events/fields.h"
#include "kselftest_harness.h"
#include "run.h"
#include "staged.h"
#include "stalls/match.h"
#include "stalls/plan.h"
#include "util/alloc.h"

static char *first_name(const struct stalls_model *model)
{
	return strndup(model->names, strcspn(model->names, " "));
}

static bool keeps_to_counters(const struct stalls_model *model, const struct stalls_event *event,
			      uint64_t allowed)
{
	if (!allowed || allowed & ~PMUSTALL_GENERAL_COUNTERS ||
	    __builtin_popcountll(allowed) >= model_counters(model))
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
		if (!event || (!event_encode(cpu, type, event->name, &encoding, &error) &&
			       encoding.config == event->config &&
			       keeps_to_counters(model, event, encoding.counters)))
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

static void check_plan(struct __test_metadata *_metadata, const struct stalls_model *model,
		       const struct stalls_request *request, struct capacity capacity)
{
	struct plan plan = plan_groups(model, request, capacity);
	struct evaluation *e = evaluation_new(model, request->smt, request->penalties);
	unsigned int nr_events = 0;
	uint64_t counted = 0;

	for (unsigned int group = 0; group < plan.nr_groups; group++) {
		EXPECT_LE(__builtin_popcountll(plan.groups[group] & ~capacity.fixed),
			  capacity.general);
		nr_events += __builtin_popcountll(plan.groups[group]);
		counted |= plan.groups[group];
	}
	EXPECT_LE(nr_events, PMUSTALL_MAX_EVENTS);
	for_each_quantity(node) {
		uint64_t roles = e->needs[node].roles;

		if (!quantity_level(node) || !evaluation_can(e, node))
			continue;
		EXPECT_EQ(0, roles & ~counted);
		/* With all its counters, a CPU counts level 1 at one time, so that it adds up. */
		if (quantity_level(node) != 1 || capacity.general < model_counters(model))
			continue;
		EXPECT_EQ(0, roles & ~plan.groups[0]) TH_LOG("%s", model->title);
	}
}

TEST(plans_fit_the_counters_and_leave_nothing_out)
{
	for (unsigned int i = 0; model_at(i); i++) {
		const struct stalls_model *model = model_at(i);

		for (enum smt_mode smt = SMT_OFF; smt <= SMT_CORE; smt++) {
			struct stalls_request request = { .smt = smt, .penalties = { 4, 12, 90 } };
			struct capacity capacity = plan_least_capacity(model);

			check_plan(_metadata, model, &request, capacity);
			capacity.general--;
			check_plan(_metadata, model, &request, capacity);
		}
	}
}

#define GENERAL(nr) ((1ULL << (nr)) - 1)
#define FIXED(nr) (GENERAL(nr) << PMUSTALL_COUNTER_FIXED)

static struct plan plan_on(const char *cpu, enum smt_mode smt, struct offer offer, char **lacks)
{
	*lacks = NULL;
	return plan_for_offer(open_staged(cpu), 0, &(struct stalls_request){ .smt = smt }, &offer,
			      lacks);
}

static uint64_t roles_of(const struct plan *plan)
{
	uint64_t roles = 0;

	for (unsigned int group = 0; group < plan->nr_groups; group++)
		roles |= plan->groups[group];
	return roles;
}

TEST(neoverse_is_planned_with_five_counters_and_with_one)
{
	for (unsigned int nr = 1; nr <= 6; nr++) {
		char *lacks;
		struct plan plan = plan_on("neoverse-v2", SMT_OFF,
					   (struct offer){ GENERAL(nr) | FIXED(1) }, &lacks);

		ASSERT_EQ(nr, plan.capacity.general);
		check_plan(_metadata, plan.model, &(struct stalls_request){ 0 }, plan.capacity);
		EXPECT_EQ(7, __builtin_popcountll(roles_of(&plan)));
		/* Each ratio is in one group with five; with one, each event has one turn. */
		if (nr > 1 && nr < 5)
			continue;
		EXPECT_EQ(nr == 1 ? 6 : 7 - nr, plan.nr_groups);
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
	struct offer offer = { GENERAL(8) | FIXED(3), in_a_guest };
	char *lacks;
	struct plan plan = plan_on("sapphirerapids", SMT_OFF, offer, &lacks);

	EXPECT_STREQ("TOPDOWN.SLOTS_P", model_event_for(plan.model, EV_SLOTS)->name);
	EXPECT_EQ(0, plan.capacity.fixed & MEMBER(EV_SLOTS));
	plan = plan_on("skylakex", SMT_CORE, offer, &lacks);
	EXPECT_EQ(MEMBER(EV_RECOVERY),
		  roles_of(&plan) &
			  (MEMBER(EV_RECOVERY) | MEMBER(EV_RECOVERY_ANY) | MEMBER(EV_CYCLES_ANY)));

	/* What level 1 can do without costs only the nodes that need it. */
	offer.has_event = without_heavy_or_dropped_uops;
	plan = plan_on("sapphirerapids", SMT_OFF, offer, &lacks);
	EXPECT_EQ(MEMBER(EV_MEMORY_STALLS),
		  roles_of(&plan) & (MEMBER(EV_MEMORY_STALLS) | MEMBER(EV_MICROCODE) |
				     MEMBER(EV_DROPPED_SLOTS)));

	offer.has_event = without_stall_slots;
	EXPECT_EQ(&generic_model, plan_on("neoverse-v2", SMT_OFF, offer, &lacks).model);
	EXPECT_STREQ("STALL_SLOT, STALL_SLOT_FRONTEND, STALL_SLOT_BACKEND", lacks);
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
	const struct stalls_request request = { 0 };

	for (unsigned int i = 0; model_at(i); i++) {
		const struct stalls_model *model = model_at(i);
		struct plan plan = plan_groups(model, &request, plan_least_capacity(model));
		struct run run =
			run_reader("stalls", "--print-events", "--cpu-model", first_name(model));
		uint64_t planned = 0, read_back = 0;
		char *event;

		/* A model that is only named is taken to have all its counters. */
		if (model != plan_model(first_name(model), model->core_type ?: "cpu"))
			continue;
		for (unsigned int group = 0; group < plan.nr_groups; group++)
			planned |= plan.groups[group];
		while ((event = strsep(&run.out, "{,}'")))
			if (strchr(event, '/'))
				read_back |= role_read_back(model, event);
		EXPECT_EQ(planned, read_back) TH_LOG("%s", model->title);
	}
}

TEST_HARNESS_MAIN
