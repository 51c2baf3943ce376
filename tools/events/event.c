// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "events/event.h"
#include "events/fields.h"
#include "events/resolve.h"
#include "util/alloc.h"

#define IBS_COUNT_OPS (1 << 19)

#define HIGHEST_PRECISION 3
#define USUAL_PRECISION 2
#define LEAST_LOAD_LATENCY 3

static int describe(struct event *event, struct cpu_model *model, unsigned int type,
		    struct meaning *meaning, struct error *error)
{
	const struct core_type *core = &model->core_types[type];
	struct core_label where = core_label(model, type);

	if (meaning->generic && meaning->generic->caveat) {
		if (resolve_entry(model, type, meaning, error))
			return -1;
		notes_add(&event->notes, NOTE_INFO, "generic-event", "on %s, %s is %s (%s): %s",
			  where.text, meaning->generic->name,
			  meaning->entry ? meaning->entry->name : "event",
			  encoding_hex(core->known, meaning->encoding.config).text,
			  meaning->generic->caveat);
	}
	if (meaning->respelt && meaning->entry)
		notes_add(&event->notes, NOTE_INFO, "respelt", "on %s, %s is %s", where.text,
			  event->name, meaning->entry->name);
	if (meaning->of_memory || (meaning->entry && meaning->entry->flags & ENTRY_NEEDS_PEBS)) {
		request_precision(&event->request, USUAL_PRECISION);
		notes_add(&event->notes, NOTE_WARNING, "needs-pebs",
			  "%s counts only under PEBS, so only 'record' can measure it",
			  event->name);
	}
	if (meaning->unlisted && core->catalog->complete)
		notes_add(
			&event->notes, NOTE_WARNING, "unlisted",
			"%s is not listed for %s, so it may count something else or nothing; 'pmustall-read explain' says more",
			event->name, where.text);
	else if (meaning->unlisted)
		notes_add(&event->notes, NOTE_INFO, "unchecked",
			  "%s is not checked: %s has no full event list here", event->name,
			  where.text);
	return 0;
}

static void take_meaning(const struct event *first, struct event *event,
			 const struct known_model *known, unsigned int type,
			 const struct meaning *meaning)
{
	const struct generic_event *generic = generic_by_config(known, meaning->encoding.config);
	unsigned int flags = meaning->entry ? meaning->entry->flags : 0;
	enum event_kind kind = event_kind_of(known, meaning->encoding.config,
					     meaning->entry ? meaning->entry->name : NULL);

	if (meaning->generic && meaning->generic->config == meaning->encoding.config)
		generic = meaning->generic;
	if (!event->request.core_types) {
		event->generic = generic ? generic->name : NULL;
		event->kind = kind;
	}
	if (kind != event->kind)
		event->kind = CAUSE_ANY;
	event->request.core_types |= 1U << type;
	event->request.encodings[type] = meaning->encoding;
	if (meaning->of_memory)
		event->request.flags |= PMUSTALL_EVENT_MEMORY;
	if (flags & ENTRY_ALONE)
		event->request.flags |= PMUSTALL_EVENT_ALONE;
	for (size_t i = event - first; !(flags & ENTRY_ONE_REGISTER) && i--;)
		if (offcore_follow(known, &first[i].request.encodings[type],
				   &event->request.encodings[type]))
			break;
}

static int mark_unsupported(struct event *event, struct cpu_model *model,
			    const struct event_spec *spec, struct error *error)
{
	if (is_memory_event(spec->name))
		return error_set(error, "%s has no event %s; %s", model->name, spec->name,
				 model->vendor == CPU_VENDOR_AMD ?
					 "'record --mem' samples loads and stores with IBS" :
					 "it takes PEBS with data addresses");
	event->generic = generic_name(spec->name);
	if (!event->generic)
		return refuse_unknown_event(model, spec, error);
	event->unsupported = true;
	notes_add(&event->notes, NOTE_WARNING, "unsupported", "%s has no one event for %s",
		  model->name, event->name);
	return 0;
}

static int set_counter_event(const struct event *first, struct event *event,
			     struct cpu_model *model, const struct event_spec *spec,
			     struct error *error)
{
	unsigned int types = resolve_core_types(model, spec, error);

	if (!types)
		return -1;
	for (unsigned int type = 0; type < model->nr_core_types; type++) {
		struct meaning meaning;
		enum resolution found = RESOLVE_ABSENT;

		if (types >> type & 1)
			found = resolve(model, type, spec, &meaning, error);
		if (found == RESOLVE_FAILED)
			return -1;
		if (found == RESOLVE_ABSENT || (meaning.generic && meaning.generic->difference[0]))
			continue;
		if (meaning.of_memory && meaning.encoding.extra < LEAST_LOAD_LATENCY &&
		    pmustall_extra_register(known_model_core(model->core_types[type].known),
					    meaning.encoding.config))
			return error_set(error, "%s: ldlat must be at least %d", spec->text,
					 LEAST_LOAD_LATENCY);
		if (describe(event, model, type, &meaning, error))
			return -1;
		take_meaning(first, event, model->core_types[type].known, type, &meaning);
	}
	if (!event->request.core_types)
		return mark_unsupported(event, model, spec, error);
	if (model->nr_core_types == 1)
		event->request.core_types = 0;
	return 0;
}

static int set_software_event(struct event *event, const struct cpu_model *model,
			      const struct event_spec *spec, struct error *error)
{
	const struct software_event *software = software_by_name(spec->name);
	bool ibs = software->source == PMUSTALL_SOURCE_IBS_OP;

	if (!software_is_on(software, model) && !ibs)
		return error_set(error, "%s needs an x86 CPU, and this is %s; count task-clock",
				 spec->text, model->name);
	if (!software_is_on(software, model))
		return error_set(
			error,
			"%s needs an AMD CPU, and this is %s; sample cycles or instructions, and let 'annotate' walk back over the skid",
			spec->text, model->name);
	for (const struct term *term = spec->terms; term < spec->terms + spec->nr_terms; term++) {
		if (ibs && !strcasecmp(term->name, "cnt_ctl"))
			event->request.encodings[0].config = term->value ? IBS_COUNT_OPS : 0;
		else if (strcasecmp(term->name, "period") != 0 &&
			 strcasecmp(term->name, "freq") != 0)
			return error_set(error, "%s: %s has no term '%s'", spec->text,
					 software->name, term->name);
	}
	event->modes_given |= software->in_tsc_ticks;
	event->software = ibs ? NULL : software;
	event->request.source = software->source;
	return 0;
}

/* Lists tie these two to their fixed counters, which before Ice Lake have no PEBS. */
static void free_of_fixed_counter(const struct pmustall_core *core,
				  struct pmustall_encoding *encoding)
{
	uint64_t fixed = pmustall_fixed_counter(core, encoding->config);
	const struct pebs_core *pebs = pmustall_pebs_core(core);

	if (encoding->config & INTEL_SELECT_ANY_THREAD)
		return;
	if (fixed == PMUSTALL_FIXED(1))
		*encoding = (struct pmustall_encoding){ INTEL_CYCLES };
	else if (fixed == PMUSTALL_FIXED(0) && !(pebs && pebs->counters & fixed))
		*encoding = (struct pmustall_encoding){ INTEL_INSTRUCTIONS };
}

static void use_pebs(struct event *event, const struct cpu_model *model, unsigned int level)
{
	request_precision(&event->request, level);
	for (unsigned int type = 0; type < model->nr_core_types; type++) {
		struct pmustall_encoding *encoding = &event->request.encodings[type];
		const struct pmustall_core *core = known_model_core(model->core_types[type].known);
		const struct pebs_core *pebs = pmustall_pebs_core(core);

		if (!event_encoding(&event->request, type))
			continue;
		free_of_fixed_counter(core, encoding);
		if (pebs && pebs->any_event && !pebs_names_cause(encoding->config))
			notes_add(
				&event->notes, NOTE_WARNING, "not-at-retirement",
				"%s does not count at retirement, so a precise sample has an instruction that retired soon after the event, and not its cause",
				event->name);
	}
}

static int use_ibs(struct event *event, struct error *error)
{
	struct pmustall_event *request = &event->request;
	uint64_t config = request->encodings[0].config;

	if (config != AMD_CYCLES && config != AMD_RETIRED_OPS)
		return event->most_precise ?
			       0 :
			       error_set(
				       error,
				       "%s: AMD samples only cycles and ops precisely; use cycles:p or ibs_op/cnt_ctl=1/, or leave out the p",
				       event->name);
	event->kind = CAUSE_ANY;
	request->source = PMUSTALL_SOURCE_IBS_OP;
	request->encodings[0] = (struct pmustall_encoding){
		.config = config == AMD_RETIRED_OPS ? IBS_COUNT_OPS : 0,
	};
	return 0;
}

static int make_precise(struct event *event, const struct cpu_model *model,
			const struct event_spec *spec, struct error *error)
{
	if (spec->precision > HIGHEST_PRECISION)
		return error_set(error, "%s: the most is ppp", event->name);
	if (event->request.source != PMUSTALL_SOURCE_COUNTER || event->software)
		return 0;
	event->most_precise = spec->most_precise;
	if (model->vendor == CPU_VENDOR_AMD)
		return use_ibs(event, error);
	if (model->vendor == CPU_VENDOR_INTEL)
		use_pebs(event, model, spec->most_precise ? HIGHEST_PRECISION : spec->precision);
	else if (!spec->most_precise)
		return error_set(
			error,
			"%s: precise sampling (SPE) is not supported; leave out the p, record, and let 'annotate' walk back over the skid",
			event->name);
	return 0;
}

static int set_options(struct event *event, const struct event_spec *spec, struct error *error)
{
	for (const struct term *term = spec->terms; term < spec->terms + spec->nr_terms; term++) {
		bool period = !strcasecmp(term->name, "period");

		if (!strcasecmp(term->name, "percore") && term->value)
			notes_add(
				&event->notes, NOTE_INFO, "percore",
				"%s is counted for each thread; with -a, the total is that of whole cores",
				event->name);
		if (!period && strcasecmp(term->name, "freq") != 0)
			continue;
		if (!term->value || (!period && term->value > UINT32_MAX))
			return error_set(error, "%s: %s is out of range", spec->text, term->name);
		if (period)
			event->request.period = term->value;
		else
			event->request.frequency = term->value;
	}
	event->modes_given = spec->user || spec->kernel;
	if (spec->user && !spec->kernel)
		event->request.flags |= PMUSTALL_EVENT_EXCLUDE_KERNEL;
	if (spec->kernel && !spec->user)
		event->request.flags |= PMUSTALL_EVENT_EXCLUDE_USER;
	return 0;
}

int event_from_spec(struct event *event, struct cpu_model *model, const struct event_spec *spec,
		    const struct event *first, struct error *error)
{
	int status;

	*event = (struct event){ .name = xstrdup(spec->label ?: spec->text) };
	if (set_options(event, spec, error))
		return -1;
	if (spec->name && software_by_name(spec->name))
		status = set_software_event(event, model, spec, error);
	else
		status = set_counter_event(first, event, model, spec, error);
	if (status || !(spec->precision || spec->most_precise))
		return status;
	return make_precise(event, model, spec, error);
}

void event_free(struct event *event)
{
	free(event->name);
	notes_clear(&event->notes);
}
