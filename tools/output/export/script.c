// SPDX-License-Identifier: GPL-2.0
/*
 * The text of `perf script -F +pid`. Its readers parse it with regular expressions, and the
 * format has no escapes, so what would end a field early is replaced.
 */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "output/export/script.h"
#include "util/text.h"

static char *field(const char *text, const char *forbidden)
{
	char *printable = text_printable(text);

	for (char *at = printable; (at = strpbrk(at, forbidden));)
		*at = '_';
	return printable;
}

static const char *kept(const struct script *script, const void *owner)
{
	return hash_get(&script->texts, (uintptr_t)owner, 0);
}

static const char *keep(struct script *script, const void *owner, char *text)
{
	return hash_set(&script->texts, (uintptr_t)owner, 0, text);
}

/* A line that begins with a blank is a frame, and one with # a comment. speedscope wants two letters. */
static char *task_text(const char *name)
{
	char *text = text_printable(name);

	if (*text == ' ' || *text == '#')
		*text = '_';
	while (strlen(text) < 2)
		list_append(&text, "", "_");
	return text;
}

/* Flame graph tools colour kernel and JIT code by perf's names for them. */
static void print_object(struct script *script, const struct object *object, uint32_t pid)
{
	if (!strcmp(object->path, TRACE_KERNEL_NAME))
		fputs(" ([kernel.kallsyms])\n", script->out);
	else if (object->kind == OBJECT_ANONYMOUS && !strcmp(object->path, "[anonymous]"))
		fprintf(script->out, " (/tmp/perf-%" PRIu32 ".map)\n", pid);
	else
		fprintf(script->out, " (%s)\n",
			kept(script, object) ?: keep(script, object, field(object->path, " ()")));
}

static void print_frame(struct script *script, struct place frame, uint32_t pid)
{
	struct function *function = frame.function;

	fprintf(script->out, "\t%16" PRIx64 " %s", frame.address,
		kept(script, function) ?:
			keep(script, function, text_printable(function_name(function))));
	if (function->inlined) {
		fputs(" (inlined)\n", script->out);
		return;
	}
	if (function->end)
		fprintf(script->out, "+0x%" PRIx64, frame.address - function->start);
	print_object(script, function->object, pid);
}

/* speedscope gives a sample half of the time to each neighbour, so it stands in the middle of its period. */
static uint64_t virtual_time(struct script *script, const struct sample *sample)
{
	double *clock = hash_get_or_add(&script->clocks, sample->raw->tid, sample->raw->event,
					sizeof(*clock));

	*clock += sample->weight;
	return (uint64_t)fmin(*clock - sample->weight / 2, 0x1p63);
}

static void print_heading(struct script *script, const struct trace_info *info,
			  const struct sample *sample)
{
	const struct pmustall_sample *raw = sample->raw;
	const struct trace_event *event = &info->events[raw->event];
	const char *task = sample->thread->name;
	uint64_t time = script->virtual_time ? virtual_time(script, sample) : raw->header.time;

	fprintf(script->out,
		"%s %5" PRIu32 "/%-5" PRIu32 " [%03u] %5" PRIu64 ".%06" PRIu64 ": %10.0f %s:\n",
		kept(script, task) ?: keep(script, task, task_text(task)), raw->pid, raw->tid,
		raw->header.cpu, time / 1000000000, time % 1000000000 / 1000, sample->weight,
		kept(script, event) ?: keep(script, event, field(event->name, " ")));
}

/* Without call chains perf puts the one frame on the heading's line, where importers miss it. */
void script_print(struct script *script, struct samples *samples, const struct sample *sample)
{
	struct place frames[MAX_FRAMES_AT_PLACE];
	size_t nr = place_frames(sample->place, frames);
	const struct place *callers;
	enum chain_end end;

	print_heading(script, samples->info, sample);
	for (size_t i = 0; i < nr; i++)
		print_frame(script, frames[i], sample->raw->pid);
	nr = samples_callers(samples, sample, MAX_CALLERS, &callers, &end);
	for (size_t i = 0; i < nr; i++)
		print_frame(script, callers[i], sample->raw->pid);
	if (chain_is_cut(end))
		fprintf(script->out, "\t%16d [incomplete] ([unknown])\n", 0);
	fputc('\n', script->out);
}

void script_clear(struct script *script)
{
	hash_clear(&script->texts, free);
	hash_clear(&script->clocks, free);
}
