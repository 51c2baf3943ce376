// SPDX-License-Identifier: GPL-2.0
/* Chooses a CPU's entry by the counters and events that the machine offers. */
#include <stdlib.h>
#include <string.h>

#include "events/fields.h"
#include "stalls/plan.h"
#include "util/alloc.h"

const char *plan_cpu_name(const struct cpu_model *model)
{
	uint32_t midr = model->core_types[0].core_id;
	unsigned int release = (midr >> 16 & 0xf0) | (midr & 0xf); /* 0x03 is r0p3 */

	if (!strcmp(model->name, "neoverse-n2") && midr && release < 3)
		return "neoverse-n2-r0p0";
	return model->name;
}

const struct stalls_model *plan_model(const char *cpu_model, const char *core_type)
{
	const struct stalls_model *model;

	for (unsigned int i = 0; (model = model_at(i)); i++)
		if (model_is_for(model, cpu_model, core_type))
			return model;
	return &generic_model;
}

struct offer plan_offer(const struct machine *machine, unsigned int type)
{
	for (unsigned int cpu = 0; cpu < machine->info.nr_cpus; cpu++) {
		const struct pmustall_cpu_info *info = &machine->cpus[cpu];

		if (info->online && info->core_type == type && info->counters)
			return (struct offer){ info->counters, machine->has_event, cpu };
	}
	return (struct offer){ 0 };
}

static struct capacity capacity_of(const struct stalls_model *model,
				   const struct known_model *known, const struct offer *offer)
{
	struct capacity capacity = plan_least_capacity(model);
	uint64_t counters = offer->counters ?: ~0ULL;

	if (offer->counters)
		capacity.general = __builtin_popcountll(counters & PMUSTALL_GENERAL_COUNTERS);
	for_each_role(role, ~0ULL) {
		const struct stalls_event *event = model_event_for(model, role);

		if (!event)
			continue;
		if (!(pmustall_fixed_counter(known_model_core(known), event->config) & counters))
			capacity.fixed &= ~MEMBER(role);
		if (offer->has_event && !offer->has_event(offer->cpu, event->config))
			capacity.absent |= MEMBER(role);
	}
	return capacity;
}

static uint64_t level_1_roles(const struct stalls_model *model,
			      const struct stalls_request *request)
{
	struct evaluation *e = evaluation_new(model, request->smt ?: SMT_OFF, request->penalties);
	uint64_t roles = 0;

	for_each_quantity(node)
		if (quantity_level(node) == 1 && evaluation_can(e, node))
			roles |= evaluation_requires(e, node);
	evaluation_free(e);
	return roles;
}

struct plan plan_for_offer(const struct cpu_model *cpu, unsigned int type,
			   const struct stalls_request *request, const struct offer *offer,
			   char **lacks)
{
	const struct core_type *core = &cpu->core_types[type];
	const struct stalls_model *model, *last = NULL;
	uint64_t missing = 0;

	for (unsigned int i = 0; (model = model_at(i)); i++) {
		struct stalls_request possible = *request;
		struct capacity capacity;

		if (!model_is_for(model, cpu->name, core->name))
			continue;
		capacity = capacity_of(model, core->known, offer);
		if (request->smt > SMT_OFF && capacity.absent & MEMBER(EV_RECOVERY_ANY))
			possible.smt = SMT_THREAD_ONLY;
		missing = level_1_roles(model, &possible) & capacity.absent;
		if (!missing)
			return plan_groups(model, &possible, capacity);
		last = model;
	}
	for_each_role(role, missing)
		list_append(lacks, ", ", model_event_for(last, role)->name);
	return plan_groups(&generic_model, request, plan_least_capacity(&generic_model));
}
