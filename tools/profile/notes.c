// SPDX-License-Identifier: GPL-2.0
/* Says what a profile lacks, and what in it is doubtful. */
#include <math.h>
#include <stdlib.h>

#include "profile/chains.h"
#include "profile/notes.h"
#include "util/alloc.h"
#include "util/text.h"

#define FEW_SAMPLES 100
#define UNMAPPED_SHARE 0.1
#define GOOD_COVERAGE 0.95

/* In a trace of record --topdown, each core type's first event is its cycles. */
static bool only_feeds_topdown(const struct trace_info *info, unsigned int index)
{
	for (unsigned int i = 0; info->properties[TRACE_TOPDOWN] && i < index; i++)
		if (info->events[i].event.core_types == info->events[index].event.core_types)
			return true;
	return false;
}

bool event_is_shown(const struct samples *samples, unsigned int index)
{
	const struct pmustall_event *event = &samples->info->events[index].event;

	if (samples->only_event >= 0)
		return (int)index == samples->only_event;
	if (only_feeds_topdown(samples->info, index))
		return false;
	return event->period || event->frequency || samples->summary.events[index].all.samples > 0;
}

bool event_has_profile(const struct samples *samples, unsigned int index)
{
	return samples->summary.events[index].all.samples > 0 && event_is_shown(samples, index);
}

bool event_is_clock(const struct samples *samples, unsigned int index)
{
	return samples->info->events[index].event.source == PMUSTALL_SOURCE_CLOCK;
}

static void note_coverage(struct notes *notes, const struct event_summary *event, const char *name)
{
	/* Of a handful of samples, the unfinished last period is a large part, and no news. */
	double missing_samples = event->recorded.samples * (1 / event->coverage - 1);

	if (event->coverage < GOOD_COVERAGE && missing_samples > 2)
		notes_add(
			notes, NOTE_WARNING, "coverage",
			"Samples cover only %.0f%% of the %s that were counted. The other %.0f%% can belong to any code, also to code without a sample, and the intervals allow for that.",
			100 * event->coverage, name, 100 * (1 - event->coverage));
	else if (isnan(event->coverage) && event->all.samples > 0 && event->covered <= 0)
		notes_add(
			notes, NOTE_WARNING, "coverage",
			"The trace has no valid count of %s, so nothing says how much the throttling hid, and no interval holds.",
			name);
}

#define DWARF_UNREADABLE (-1) /* beside the states of an object */

static bool has_trouble(const struct object *object, int trouble)
{
	return trouble == DWARF_UNREADABLE ? object->image && object->image->dwarf_unreadable :
					     (int)object->state == trouble;
}

/* One warning for each kind of trouble, since on another machine every file may have it. */
static void note_objects(struct notes *notes, const struct objects *objects)
{
	static const struct {
		int trouble;
		enum note_topic topic;
		const char *code, *format;
	} wordings[] = {
		{ OBJECT_NAMES_ONLY, NOTE_PROFILE, "object-names-only",
		  "Named from the trace, but without code, source lines or inlined functions, as the files that ran are neither in place nor in the build-ID cache: %s." },
		{ OBJECT_CHANGED, NOTE_WARNING, "object-changed",
		  "Changed since the recording, and not used: %s. --symfs names a folder with the files as they were." },
		{ OBJECT_MISSING, NOTE_WARNING, "object-missing",
		  "Not found, so without function names: %s. --symfs names a folder with the recording machine's files." },
		{ OBJECT_UNUSABLE, NOTE_WARNING, "object-unusable",
		  "Not an ELF file that this user can read, so without function names: %s." },
		{ OBJECT_UNVERIFIED, NOTE_WARNING, "object-unverified",
		  "Used, though no build ID or date shows that it is still the file that ran: %s." },
		{ DWARF_UNREADABLE, NOTE_WARNING, "dwarf-unreadable",
		  "libdw cannot read the DWARF of these, so they have no source lines: %s. If it is compressed with zstd, use a newer elfutils or 'objcopy --decompress-debug-sections'." },
	};

	for (size_t w = 0; w < ARRAY_SIZE(wordings); w++) {
		char *paths;
		size_t size;
		FILE *list = allocated(open_memstream(&paths, &size));

		for (size_t i = 0; i < objects->nr; i++)
			if (has_trouble(objects->all[i], wordings[w].trouble))
				fprintf(list, ftell(list) ? ", %s" : "%s", objects->all[i]->path);
		fclose(list);
		if (size)
			notes_add(notes, wordings[w].topic, wordings[w].code, wordings[w].format,
				  paths);
		free(paths);
	}
}

static void note_memory(struct notes *notes, const struct samples *samples, unsigned int index)
{
	const struct trace_event *event = &samples->info->events[index];
	uint64_t threshold =
		event->event.encodings[__builtin_ctz(event->event.core_types ?: 1)].extra;

	if (event->event.source == PMUSTALL_SOURCE_IBS_OP)
		notes_add(
			notes, NOTE_PROFILE, "ibs-latency",
			"IBS times only loads that miss L1, and other accesses weigh one cycle. Latencies overlap, so they are not stall time.");
	else if (threshold)
		notes_add(
			notes, NOTE_PROFILE, "latency-threshold",
			"%s samples only loads that took over %u cycles; 'record -e mem-loads/ldlat=N/' changes that. Latencies overlap, so they are not stall time.",
			event->name, (unsigned int)(threshold & UINT16_MAX));
}

static void note_event(struct notes *notes, const struct samples *samples, unsigned int index)
{
	const struct event_summary *event = &samples->summary.events[index];
	const struct trace_total *total = &event->total;
	const char *name = samples->info->events[index].name;

	if (event->all.samples <= 0 && samples->summary.samples)
		notes_add(notes, NOTE_WARNING, "event-without-samples", "%s has no samples.", name);
	chains_warn(notes, event, name);
	if (total->flags & PMUSTALL_COUNT_INVALID && !(total->flags & PMUSTALL_COUNT_INCOMPLETE))
		notes_add(
			notes, NOTE_WARNING, "invalid",
			"The count of %s was spoiled during the recording, so samples may be missing, and nothing says how many.",
			name);
	/* Top-down gives each core type cycles of its own. */
	if (total->flags & PMUSTALL_COUNT_PARTIAL && !samples->info->properties[TRACE_TOPDOWN])
		notes_add(notes, NOTE_WARNING, "partial",
			  "Some CPUs lack %s, and what ran on them has no samples.", name);
	if (total->flags & PMUSTALL_COUNT_MULTIPLEXED && total->enabled)
		notes_add(notes, NOTE_WARNING, "multiplexed",
			  "%s shared its counter, and was sampled for %.0f%% of the time.", name,
			  100 * (double)total->running / (double)total->enabled);
	if (event->of_memory && event->all.samples > 0)
		note_memory(notes, samples, index);
	if (event->withheld)
		notes_add(
			notes, NOTE_PROFILE, "withheld",
			"The kernel's addresses were withheld in %s samples of %s, as under lockdown.",
			text_grouped(event->withheld).text, name);
	if (event->skid_into_kernel)
		notes_add(
			notes, NOTE_PROFILE, "skid-into-kernel",
			"%s counts user code only, yet %s of its samples are in the kernel: the task got there before the interrupt did, and the code shown did not cause them.",
			name, text_grouped(event->skid_into_kernel).text);
	if (event->no_interrupt)
		notes_add(
			notes, NOTE_PROFILE, "no-interrupt",
			"Samples of %s whose counter was stopped before its interrupt came: %s. They show where the task then stood.",
			name, text_grouped(event->no_interrupt).text);
}

static void note_amount(struct notes *notes, const struct samples *samples)
{
	const struct summary *summary = &samples->summary;

	if (!summary->samples && summary->filtered_out)
		notes_add(
			notes, NOTE_WARNING, "no-samples",
			"None of the %s samples passes the filters. --time counts from the start of the recording, which lasts %.3f s.",
			text_grouped(summary->filtered_out).text,
			(double)(summary->end - summary->start) / 1e9);
	else if (!summary->samples)
		notes_add(
			notes, NOTE_WARNING, "no-samples",
			"The trace has no samples. Record for longer, or with a shorter period (-c) or a higher rate (-F).");
	else if (summary->samples < FEW_SAMPLES)
		notes_add(
			notes, NOTE_PROFILE, "few-samples",
			"So few samples give only rough shares. Record for longer, or at a higher rate (-F).");
	if (!samples->info->version)
		notes_add(
			notes, NOTE_WARNING, "stream",
			"This is a stream of the device, which holds no maps or symbols. 'pmustall-read record' saves those too.");
}

static void note_unmapped(struct notes *notes, const struct ranking *ranking)
{
	const struct object *nowhere = ranking->samples->unknown->object;
	double samples = 0, all = (double)ranking->samples->summary.samples;

	for (size_t i = 0; i < ranking->nr_rows; i++) {
		const struct row *row = ranking->rows[i];

		if (row->site.function == nowhere->unknown)
			samples += row->self.samples;
	}
	if (samples > UNMAPPED_SHARE * all && ranking->samples->info->version)
		notes_add(
			notes, NOTE_WARNING, "unmapped",
			"%.0f%% of the samples lie in no known map, and so have no names: their processes ended before the recorder could look at them, or were out of its reach. Record as root, in the outermost pid namespace.",
			100 * samples / all);
}

static void note_rows(struct notes *notes, const struct ranking *ranking)
{
	note_unmapped(notes, ranking);
	if (ranking->callers.cut)
		notes_add(
			notes, NOTE_WARNING, "callers-cut",
			"There are too many call paths to keep, so some are missing beyond the direct callers. A smaller --depth or 'export --format folded' shows all.");
	for (size_t i = 0; i < ranking->nr_rows; i++) {
		const struct row *row = ranking->rows[i];
		const struct function *function = row->site.function;

		if (!function || !function->end || function->rank != RANK_UNNAMED ||
		    row->self.weight < ranking_event(ranking, row)->all.weight / 100)
			continue;
		notes_add(
			notes, NOTE_PROFILE, "stripped",
			"%s is a function of a stripped file, named by its address. The file's debug package, or --debuginfod, gives the real names.",
			function->linkage_name);
		break;
	}
}

struct notes notes_gather(const struct samples *samples, const struct ranking *ranking)
{
	const char *cut_short = trace_warning(samples->reader);
	struct notes notes = { 0 };

	for (unsigned int i = 0; i < samples->info->nr_events; i++)
		if (event_is_shown(samples, i))
			note_coverage(&notes, &samples->summary.events[i],
				      samples->info->events[i].name);
	losses_warn(&samples->summary.losses,
		    samples->summary.filtered_out ?
			    NAN :
			    (double)(samples->summary.samples + samples->summary.without_access),
		    &notes);
	if (cut_short)
		notes_add(&notes, NOTE_WARNING, "cut-short", "%s", cut_short);
	note_amount(&notes, samples);
	for (unsigned int i = 0; i < samples->info->nr_events; i++)
		if (event_is_shown(samples, i))
			note_event(&notes, samples, i);
	note_objects(&notes, &samples->objects);
	if (ranking)
		note_rows(&notes, ranking);
	notes_explain(&notes, samples);
	return notes;
}
