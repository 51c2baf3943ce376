// SPDX-License-Identifier: GPL-2.0
/* What comparisons of traces and of counts share, and their figures in words. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "compare/comparison.h"
#include "metrics/spelling.h"

void compared_add(struct compared_list *list, const struct compared *row)
{
	list->all = array_grow(list->all, list->nr, sizeof(*row));
	list->all[list->nr++] = *row;
}

const char *comparison_text(struct comparison *comparison, const char *format, ...)
{
	const char *kept;
	va_list args;
	char *text;

	va_start(args, format);
	text = xvasprintf(format, args);
	va_end(args);
	kept = hash_intern(&comparison->texts, text);
	free(text);
	return kept;
}

static bool has_message(const struct notes *notes, const char *message)
{
	for (size_t i = 0; i < notes->nr; i++)
		if (!strcmp(notes->all[i].message, message))
			return true;
	return false;
}

void comparison_take_warnings(struct comparison *comparison, struct notes notes[NR_SIDES])
{
	for_each_side(side) {
		for (size_t i = 0; i < notes[side].nr; i++) {
			const struct note *note = &notes[side].all[i];

			if (note->topic == NOTE_WARNING)
				notes_add(&comparison->notes, NOTE_WARNING, note->code, "%s: %s",
					  has_message(&notes[!side], note->message) ?
						  "In both" :
						  comparison->paths[side],
					  note->message);
		}
	}
	for_each_side(side)
		notes_clear(&notes[side]);
}

void comparison_check_cpus(struct comparison *comparison, const char *before, const char *after)
{
	if (before && after && strcasecmp(before, after))
		notes_add(
			&comparison->notes, NOTE_WARNING, "different-cpus",
			"The CPUs differ: %s before, %s after. An event of one name may count other things on each, and any change may be the machine's.",
			before, after);
}

int comparison_check_events(struct comparison *comparison, size_t nr_common, char *alone[NR_SIDES],
			    struct error *error)
{
	const char *const *paths = comparison->paths;

	if (!nr_common)
		error_set(
			error,
			"the files have no event in common: %.200s has %.200s, and %.200s has %.200s. Measure both with the same events, in the same modes",
			paths[BEFORE], alone[BEFORE] ?: "no value", paths[AFTER],
			alone[AFTER] ?: "no value");
	for_each_side(side) {
		if (alone[side])
			notes_add(&comparison->notes, NOTE_WARNING, "different-events",
				  "Left out, as only %s has them: %s.", paths[side], alone[side]);
		free(alone[side]);
	}
	return nr_common ? 0 : -1;
}

const char *comparison_legend(struct comparison *comparison)
{
	return comparison_text(
		comparison,
		"* marks a significant change: its interval leaves out 0, and all %zu intervals hold together with %.0f%% confidence. %s",
		comparison->rows.nr + comparison->totals.nr, 100 * COMPARE_CONFIDENCE,
		comparison->covers);
}

static bool is_same_text(const char *one, const char *other)
{
	return !strcmp(one ?: "", other ?: "");
}

bool is_same_event(const char *one, const char *other)
{
	struct spelling a = spelling_parse(one), b = spelling_parse(other);

	return !strcasecmp(one, other) ||
	       (*a.name && spellings_agree(&a, &b) && a.modes == b.modes &&
		is_same_text(a.core_type, b.core_type));
}

void comparison_clear(struct comparison *comparison)
{
	free(comparison->rows.all);
	free(comparison->totals.all);
	notes_clear(&comparison->notes);
	hash_clear(&comparison->texts, free);
}

bool unit_is_whole(const char *unit)
{
	return !strcmp(unit, EVENTS_UNIT) || !strcmp(unit, LATENCY_UNIT) ||
	       !strcmp(unit, TIME_UNIT);
}

/* A power of 1,000 that leaves a number short, and the decimals that then give it four digits. */
struct scale {
	double divisor;
	int decimals;
	const char *space, *suffix;
};

static struct scale scale_for(double size, const char *unit)
{
	static const char *const times[] = { "ns", "us", "ms", "s" };
	static const char *const counts[] = { "", "k", "M", "G", "T", "P", "E" };
	bool is_time = !strcmp(unit, TIME_UNIT);
	size_t step = 0, most = is_time ? ARRAY_SIZE(times) : ARRAY_SIZE(counts);
	struct scale scale = { 1, 2, " ", unit };

	if (!strcmp(unit, POINTS_UNIT))
		return (struct scale){ 1, 1, "", "" };
	if (!unit_is_whole(unit))
		return scale;
	if (!is_time && size < 100000)
		size = 0;
	for (; size >= 1000 * scale.divisor && step + 1 < most; step++)
		scale.divisor *= 1000;
	scale.decimals = !step			    ? 0 :
			 size < 10 * scale.divisor  ? 3 :
			 size < 100 * scale.divisor ? 2 :
						      1;
	scale.suffix = is_time ? times[step] : counts[step];
	scale.space = *scale.suffix ? " " : "";
	return scale;
}

#define AMOUNT(...)                                                      \
	({                                                               \
		struct amount amount;                                    \
		snprintf(amount.text, sizeof(amount.text), __VA_ARGS__); \
		amount;                                                  \
	})

struct amount amount_text(double value, const char *unit)
{
	struct scale scale = scale_for(fabs(value), unit);

	if (!strcmp(unit, POINTS_UNIT))
		return AMOUNT("%.1f%%", value);
	if (value == 0)
		return AMOUNT("0");
	return AMOUNT("%.*f%s%s", scale.decimals, value / scale.divisor, scale.space, scale.suffix);
}

/* A change and its bounds share one. */
static struct scale scale_of_change(const struct compared *row)
{
	const struct change *change = &row->change;

	return scale_for(fmax(fabs(change_amount(change)), fmax(-change->low, change->high)),
			 row->unit);
}

struct amount change_text(const struct compared *row)
{
	struct scale scale = scale_of_change(row);

	if (change_amount(&row->change) == 0)
		return AMOUNT("0");
	return AMOUNT("%+.*f%s%s", scale.decimals, change_amount(&row->change) / scale.divisor,
		      scale.space, scale.suffix);
}

struct amount interval_text(const struct compared *row)
{
	const struct change *change = &row->change;
	struct scale scale = scale_of_change(row);

	if (isnan(change->low))
		return AMOUNT("unknown");
	if (change->low == change->high)
		return AMOUNT("exact");
	return AMOUNT("[%+.*f, %+.*f]", scale.decimals, change->low / scale.divisor, scale.decimals,
		      change->high / scale.divisor);
}

static int percent_decimals(double percent)
{
	return percent == 0 ? 0 : fabs(percent) < 0.1 ? 3 : fabs(percent) < 1 ? 2 : 1;
}

struct amount percent_text(const struct compared *row)
{
	const struct change *change = &row->change;
	double percent = change_percent(change);

	if (!strcmp(row->unit, POINTS_UNIT))
		return AMOUNT("points");
	if (change->before == change->after)
		return AMOUNT("%s", "");
	if (change->before == 0 || change->after == 0)
		return AMOUNT("%s", change->after == 0 ? "gone" : "new");
	if (percent >= 900)
		return AMOUNT("x%.0f", change->after / change->before);
	return AMOUNT("%+.*f%%", percent_decimals(percent), percent);
}

struct amount movement_text(const struct compared *row)
{
	const struct change *change = &row->change;
	const char *verb = change->after < change->before ? "fell" : "rose";
	double percent = change_percent(change);

	if (!strcmp(row->unit, POINTS_UNIT))
		return AMOUNT("%s by %.1f points", verb, fabs(change_amount(change)));
	if (change->before == 0)
		return AMOUNT("rose from 0 to %.40s", amount_text(change->after, row->unit).text);
	/* "By 100.0%" would claim a precision that no samples at all cannot give. */
	if (change->after == 0)
		return AMOUNT("fell from %.40s to 0", amount_text(change->before, row->unit).text);
	return AMOUNT("%s by %.*f%%", verb, percent_decimals(percent), fabs(percent));
}

const char *compared_mark(const struct compared *row)
{
	return row->follows_others ? "~" : row->change.significant ? "*" : "";
}
