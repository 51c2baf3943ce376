// SPDX-License-Identifier: GPL-2.0
/* Filters records, and keeps the tasks and the summary up to date on the way. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "events/event.h"
#include "profile/chains.h"
#include "util/alloc.h"

#define RECORDS_PER_PROGRESS 65536

static int find_event(const struct trace_info *info, const char *name, struct error *error)
{
	char *names = NULL;

	for (unsigned int i = 0; i < info->nr_events; i++)
		if (!strcasecmp(info->events[i].name, name))
			return (int)i;
	for (unsigned int i = 0; i < info->nr_events; i++)
		list_append(&names, ", ", "%s", info->events[i].name);
	error_set(error, "the trace has no event '%s'; it has %s", name, names);
	free(names);
	return -1;
}

struct samples *samples_new(const struct trace_info *info, const struct samples_options *options,
			    struct error *error)
{
	int event = options->event ? find_event(info, options->event, error) : -1;
	struct samples *samples;

	if (options->event && event < 0)
		return NULL;
	samples = xcalloc(1, sizeof(*samples));
	samples->info = info;
	samples->options = *options;
	samples->only_event = event;
	summary_init(&samples->summary, samples->info);
	samples->objects.search = options->search;
	samples->tasks = tasks_new(&samples->objects, trace_has_memory(samples->info));
	samples->withheld =
		function_new(objects_get_named(&samples->objects, OBJECT_KERNEL, TRACE_KERNEL_NAME),
			     "[withheld]");
	samples->guest = function_new(objects_get_named(&samples->objects, OBJECT_NONE, "[guest]"),
				      "[guest]");
	samples->unknown = objects_get_named(&samples->objects, OBJECT_NONE, "[unknown]")->unknown;
	samples->missing = function_new(samples->unknown->object, "[missing]");
	samples->judge = chain_judge_new(info->machine, samples->missing);
	samples->callers = xcalloc(MAX_CALLERS, sizeof(*samples->callers));
	samples->frames = xcalloc(MAX_CALLERS, sizeof(*samples->frames));
	return samples;
}

struct samples *samples_open(struct trace_reader *reader, const struct samples_options *options,
			     struct error *error)
{
	struct samples *samples = samples_new(trace_info(reader), options, error);

	if (!samples) {
		trace_close(reader);
		return NULL;
	}
	samples->reader = reader;
	samples->objects.reader = reader;
	return samples;
}

void samples_rewind(struct samples *samples)
{
	trace_rewind(samples->reader);
	tasks_free(samples->tasks);
	samples->tasks = tasks_new(&samples->objects, trace_has_memory(samples->info));
	summary_clear(&samples->summary);
	summary_init(&samples->summary, samples->info);
	samples->last_judged = 0;
	samples->next.raw = NULL;
}

void samples_close(struct samples *samples)
{
	free(samples->callers);
	free(samples->frames);
	chain_judge_free(samples->judge);
	function_free(samples->missing);
	function_free(samples->guest);
	function_free(samples->withheld);
	tasks_free(samples->tasks);
	objects_clear(&samples->objects);
	summary_clear(&samples->summary);
	trace_close(samples->reader);
	free(samples);
}

static struct place locate(struct samples *samples, const struct sample *sample, uint64_t address,
			   bool kernel)
{
	struct place place = { samples->withheld, address };

	if (address || !kernel)
		tasks_locate(samples->tasks, kernel ? NULL : sample->thread, &place, 1);
	return place;
}

struct place samples_locate(struct samples *samples, const struct sample *sample, uint64_t address)
{
	return locate(samples, sample, address, address >> 63);
}

static bool id_passes(const struct id_filter *filter, uint32_t id)
{
	for (size_t i = 0; i < filter->nr; i++)
		if (id >= filter->ranges[i].first && id <= filter->ranges[i].last)
			return true;
	return !filter->nr;
}

/* The list is not split, as C++ names have commas of their own. */
static bool is_listed(const char *list, const char *name)
{
	size_t length = strlen(name);

	for (const char *at = list; length && (at = strstr(at, name)); at++)
		if ((at == list || at[-1] == ',') && (!at[length] || at[length] == ','))
			return true;
	return false;
}

static struct place landing(struct samples *samples, const struct sample *sample)
{
	const struct pmustall_sample *raw = sample->raw;

	if (raw->context == PMUSTALL_CONTEXT_GUEST)
		return (struct place){ samples->guest, raw->ip };
	return locate(samples, sample, raw->ip, raw->mode != PMUSTALL_MODE_USER);
}

/* 0 unless the CPU noted it. */
static uint64_t exact_ip(const struct samples *samples, const struct pmustall_sample *raw)
{
	if (raw->context == PMUSTALL_CONTEXT_GUEST ||
	    !request_is_precise(&samples->info->events[raw->event].event))
		return 0;
	return sample_precise_ip(raw).ip;
}

static bool names_pass(struct samples *samples, const struct pmustall_sample *raw)
{
	const struct samples_options *options = &samples->options;
	struct sample sample = { raw };
	struct function *function;
	uint64_t exact;

	if (!options->task_names && !options->object_names && !options->symbol_names)
		return true;
	tasks_advance(samples->tasks, raw->header.time);
	sample.thread = tasks_thread(samples->tasks, raw->pid, raw->tid);
	if (options->task_names && !is_listed(options->task_names, sample.thread->name))
		return false;
	exact = exact_ip(samples, raw);
	function = (exact ? samples_locate(samples, &sample, exact) : landing(samples, &sample))
			   .function;
	if (options->object_names && !is_listed(options->object_names, function->object->name) &&
	    !is_listed(options->object_names, function->object->path))
		return false;
	return !options->symbol_names ||
	       is_listed(options->symbol_names, function_name(function)) ||
	       is_listed(options->symbol_names, function->linkage_name);
}

/* Losses belong to a CPU, so only the filters of CPU and time apply to them. */
static bool passes(struct samples *samples, const struct pmustall_record *record)
{
	const struct samples_options *options = &samples->options;
	const struct pmustall_sample *sample = (const void *)record;
	uint64_t into = record->time - samples->summary.start;

	if (into < options->from || (options->until && into >= options->until) ||
	    !id_passes(&options->cpus, record->cpu))
		return false;
	if (record->type != PMUSTALL_RECORD_SAMPLE)
		return true;
	return id_passes(&options->pids, sample->pid) && id_passes(&options->tids, sample->tid) &&
	       (samples->only_event < 0 || sample->event == samples->only_event) &&
	       names_pass(samples, sample);
}

static void accept_record(struct samples *samples, const struct pmustall_record *record)
{
	summary_add(&samples->summary, record);
	if (samples->options.observe)
		samples->options.observe(samples->options.observer, record);
}

/* An idle record covers a span, of which --time may want only a part. */
static void take_idle(struct samples *samples, const struct pmustall_idle *record)
{
	const struct samples_options *options = &samples->options;
	uint64_t end = record->header.time - samples->summary.start;
	uint64_t late = options->until && end > options->until ? end - options->until : 0;
	struct pmustall_idle part = *record;

	if (late >= part.span || end - late < options->from ||
	    !id_passes(&options->cpus, record->header.cpu))
		return;
	part.header.time -= late;
	part.span -= late;
	if (options->from && part.span > end - late - options->from)
		part.span = end - late - options->from;
	if (part.span < record->span)
		part.idle = (uint64_t)fmin(
			(double)record->idle / (double)record->span * (double)part.span, 0x1p63);
	accept_record(samples, &part.header);
}

/* Returns whether @record is a sample to pass on. */
static bool take_record(struct samples *samples, const struct pmustall_record *record)
{
	struct summary *summary = &samples->summary;
	bool is_sample = record->type == PMUSTALL_RECORD_SAMPLE;

	if (record->type >= PMUSTALL_RECORD_USER) {
		tasks_apply(samples->tasks, record);
		summary_add(summary, record);
		return false;
	}
	summary_add_unfiltered(summary, record);
	if (record->type == PMUSTALL_RECORD_IDLE) {
		take_idle(samples, (const void *)record);
		return false;
	}
	if (!passes(samples, record)) {
		summary->filtered_out += is_sample;
		return false;
	}
	accept_record(samples, record);
	return is_sample;
}

static void take_exact_ip(struct samples *samples, struct sample *sample)
{
	struct event_summary *event = &samples->summary.events[sample->raw->event];
	struct precise_ip precise = sample_precise_ip(sample->raw);
	uint64_t landed = sample->raw->ip;

	event->exact++;
	event->one_late += !!(precise.flags & PMUSTALL_PRECISE_NEXT);
	sample->place = samples_locate(samples, sample, precise.ip);
	if (precise.flags & PMUSTALL_PRECISE_NO_LANDING ||
	    sample->raw->flags & PMUSTALL_SAMPLE_NO_INTERRUPT)
		return;
	if (sample->place.function != sample->landed.function)
		event->exact_elsewhere++;
	else
		overshoot_add(&event->apart,
			      landed > precise.ip ? landed - precise.ip : precise.ip - landed);
}

/* A guest's addresses are not those of the thread that runs it. */
static void take_access(struct samples *samples, struct sample *sample)
{
	const struct pmustall_sample *raw = sample->raw;

	sample->access = samples->summary.events[raw->event].of_memory ? sample_memory(raw) : NULL;
	if (sample->access && raw->context == PMUSTALL_CONTEXT_GUEST)
		sample->data = (struct datum){ { samples->guest } };
	else if (sample->access)
		sample->data = tasks_locate_data(samples->tasks, sample->thread, sample->access);
}

static void read_stack(struct raw_stack *stack, const struct pmustall_sample *raw)
{
	struct callchain chain = sample_callchain(raw);
	uint64_t digest = digest_add(0, chain.nr_kernel);

	for (size_t i = 0; i < chain.nr; i++)
		digest = digest_add(digest, chain.returns[i]);
	*stack = (struct raw_stack){ raw, digest, chain.nr_kernel };
}

bool samples_take(struct samples *samples, const struct pmustall_record *record,
		  struct sample *sample)
{
	const struct pmustall_sample *raw = (const void *)record;
	struct raw_stack foreseen = samples->next;
	struct place landed;

	samples->next.raw = NULL;
	if (!take_record(samples, record))
		return false;
	sample->weight = sample_weight(&samples->summary.events[raw->event], raw);
	if (!sample->weight)
		return false;
	tasks_advance(samples->tasks, record->time);
	sample->raw = raw;
	samples->stack = foreseen;
	sample->thread = samples->next_thread;
	if (foreseen.raw != raw)
		read_stack(&samples->stack, raw);
	if (foreseen.raw != raw || !sample->thread)
		sample->thread = tasks_thread(samples->tasks, raw->pid, raw->tid);
	take_access(samples, sample);
	landed = landing(samples, sample);
	sample->landed = landed;
	sample->place = landed;
	if (exact_ip(samples, raw))
		take_exact_ip(samples, sample);
	return true;
}

/* Its place is far away in memory, and so is whatever our caller keeps for its stack. */
static void look_ahead(struct samples *samples)
{
	const struct pmustall_sample *next = (const void *)trace_peek(samples->reader);

	if (!next || next->header.type != PMUSTALL_RECORD_SAMPLE)
		return;
	samples->next_thread = tasks_foresee(samples->tasks, next);
	read_stack(&samples->next, next);
}

int samples_next(struct samples *samples, struct sample *sample, struct error *error)
{
	const struct pmustall_record *record;
	int status;

	while ((status = trace_next(samples->reader, &record, error)) > 0) {
		if (!(++samples->nr_records % RECORDS_PER_PROGRESS) && samples->options.progress)
			samples->options.progress(trace_progress(samples->reader));
		if (samples_take(samples, record, sample)) {
			look_ahead(samples);
			return 1;
		}
	}
	summary_finish(&samples->summary, samples->info);
	return status;
}
