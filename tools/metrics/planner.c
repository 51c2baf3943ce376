// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "metrics/planner.h"

struct planned {
	bool countable;
	struct event event;
};

/* Under two names the cycles would be counted twice, and the second time on a general counter. */
static void adopt_name(const struct event_set *set, struct event *event)
{
	for (unsigned int i = 0; i < set->nr; i++) {
		const struct event *other = &set->events[i];
		struct spelling spelling =
			builtin_respell(builtin_named("generic"), spelling_parse(other->name));

		if (spelling.core_type || spelling.modes != COUNTS_BOTH ||
		    !match_word("cycles instructions", spelling.name) ||
		    strcmp(spelling.name, event->name) != 0 || spelling.config_mask)
			continue;
		free(event->name);
		event->name = xstrdup(other->name);
		event->request = other->request;
		return;
	}
}

static bool parse_event(struct planner *planner, const struct input *input, struct event *event)
{
	const struct event_spec spec = { .text = input->name, .name = input->name };
	struct error error;

	if (event_from_spec(event, planner->set->model, &spec, event, &error)) {
		planner->context.error = input->kind == INPUT_CORE ? error : planner->context.error;
		return false;
	}
	event->optional = true;
	adopt_name(planner->set, event);
	return true;
}

static bool encode_event(struct planner *planner, const struct input *input, struct event *event)
{
	const struct core_type *core = &planner->set->model->core_types[planner->type];
	const struct encoded *encoded = context_encoding(&planner->context, input);
	bool hybrid = planner->set->model->nr_core_types > 1;
	struct pmustall_event *request = &event->request;
	const struct generic_event *generic;

	if (!encoded)
		return false;
	generic = generic_by_config(core->known, encoded->encoding.config);
	event->name = spelling_text(&input->spelling, hybrid ? core->name : NULL);
	event->modes_given = input->spelling.modes != COUNTS_BOTH;
	event->generic = generic ? generic->name : NULL;
	event->kind = event_kind_of(core->known, encoded->encoding.config, input->spelling.name);
	/* Levels 1 and 2 do without an event only if the few counters for it are held. */
	event->optional = input->index >= planner->context.nr_builtin ||
			  (encoded->encoding.counters &&
			   PMUSTALL_GENERAL_COUNTERS & ~encoded->encoding.counters &
				   known_model_core(core->known)->counters);
	request->core_types = hybrid ? 1U << planner->type : 0;
	request->encodings[planner->type] = encoded->encoding;
	request->flags =
		(encoded->alone ? PMUSTALL_EVENT_ALONE : 0) |
		(input->spelling.modes & COUNTS_USER ? 0 : PMUSTALL_EVENT_EXCLUDE_USER) |
		(input->spelling.modes & COUNTS_KERNEL ? 0 : PMUSTALL_EVENT_EXCLUDE_KERNEL);
	return event_set_can_count(planner->set, event);
}

/* NULL if the machine cannot count it. */
static const struct event *event_for(struct planner *planner, const struct input *input)
{
	struct planned *planned = hash_get(&planner->events, input->index, 0);

	if (!planned) {
		planned = hash_get_or_add(&planner->events, input->index, 0, sizeof(*planned));
		/* Every table has its elapsed time, so that needs no event. */
		if (!strcmp(input->name, "duration_time"))
			planned->countable = true;
		else if (input->kind == INPUT_CLOCK ||
			 (input->kind == INPUT_CORE && planner->type == ALL_CORE_TYPES))
			planned->countable = parse_event(planner, input, &planned->event);
		else if (input->kind == INPUT_CORE)
			planned->countable = encode_event(planner, input, &planned->event);
	}
	return planned->countable ? &planned->event : NULL;
}

static bool has_event(struct context *context, const struct input *input)
{
	return event_for(context->data, input);
}

void planner_init(struct planner *planner, struct event_set *set, unsigned int type,
		  const struct builtin_model *builtin, const struct metric_options *options)
{
	struct context *context = &planner->context;
	const struct input *any_thread;

	*planner = (struct planner){ .set = set, .type = type };
	context_init(context, builtin, options);
	context->cpu = set->model;
	context->type = type == ALL_CORE_TYPES ? 0 : type;
	context->has = has_event;
	context->data = planner;
	any_thread = context_input(context, "INT_MISC.RECOVERY_CYCLES_ANY", INPUT_CORE);
	if (options->smt == SMT_CORE && any_thread->index < context->nr_builtin &&
	    !event_for(planner, any_thread))
		context->options.smt = SMT_THREAD;
}

static void free_planned(void *memory)
{
	struct planned *planned = memory;

	event_free(&planned->event);
	free(planned);
}

void planner_clear(struct planner *planner)
{
	hash_clear(&planner->events, free_planned);
	free(planner->placed.all);
	context_clear(&planner->context);
}

void planner_find_lacks(struct planner *planner, const struct formula *formula,
			struct inputs *lacks)
{
	struct inputs inputs = formula_all_inputs(formula);

	for (unsigned int i = 0; i < inputs.nr; i++)
		if (!event_for(planner, inputs.all[i]))
			inputs_add(lacks, inputs.all[i]);
	free(inputs.all);
}

static void add_clock(struct event_set *set, const struct event *clock)
{
	for (unsigned int i = 0; i < set->nr; i++)
		if (!strcmp(set->events[i].name, clock->name))
			return;
	event_set_add(set, clock);
}

static bool is_metrics_byte(const struct planner *planner, const struct event *event)
{
	const struct known_model *known =
		planner->set->model->core_types[planner->context.type].known;

	return pmustall_fixed_counter(known_model_core(known),
				      event->request.encodings[planner->context.type].config) >>
	       PMUSTALL_COUNTER_METRICS;
}

static void place(struct planner *planner, const struct formula *formula, bool may_grow)
{
	struct event *events = xcalloc(formula->inputs.nr + 1, sizeof(*events));
	const struct event *slots = NULL;
	unsigned int nr = 1;

	for (unsigned int i = 0; i < formula->inputs.nr; i++) {
		const struct event *event = event_for(planner, formula->inputs.all[i]);

		if (!event || !event->name)
			continue;
		if (event->software)
			add_clock(planner->set, event);
		else
			events[nr++] = *event;
		if (is_metrics_byte(planner, event))
			slots = event_for(planner,
					  context_input(&planner->context, "slots", INPUT_CORE));
	}
	/* The bytes of PERF_METRICS are shares of the slots, which must lead their group. */
	if (slots)
		events[0] = *slots;
	for (unsigned int i = 0; i < nr; i++)
		events[i].loose = true;
	event_set_add_together(planner->set, events + !slots, nr - !slots, may_grow);
	free(events);
}

void planner_sort(struct formulas *formulas)
{
	formulas_add_steps(formulas);
	/* qsort() would not keep equals in their order, and plans should repeat. */
	for (unsigned int i = 1; i < formulas->nr; i++) {
		const struct formula *formula = formulas->all[i];
		unsigned int at = i;

		for (; at && formulas->all[at - 1]->inputs.nr < formula->inputs.nr; at--)
			formulas->all[at] = formulas->all[at - 1];
		formulas->all[at] = formula;
	}
}

void planner_place(struct planner *planner, struct formulas *formulas, bool may_grow)
{
	formulas_add_steps(formulas);
	for (unsigned int i = 0; i < formulas->nr; i++) {
		unsigned int nr_before = planner->placed.nr;

		formulas_add(&planner->placed, formulas->all[i]);
		if (planner->placed.nr > nr_before)
			place(planner, formulas->all[i], may_grow);
	}
}
