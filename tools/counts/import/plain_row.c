// SPDX-License-Identifier: GPL-2.0
/*
 * A row of perf stat's output for people:
 *
 *	[time] [label [CPUs]] count [unit] name [cgroup] [# metric] [( +- spread )] [(running)]
 */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "counts/import/row.h"
#include "events/generic.h"
#include "util/alloc.h"

static char *cut_word(char **text, size_t length)
{
	char *word = *text;

	*text += length;
	if (**text)
		*(*text)++ = '\0';
	*text += strspn(*text, BLANKS);
	return word;
}

static char *next_word(char **text)
{
	return cut_word(text, strcspn(*text, BLANKS));
}

/* perf gives a time nine decimals and a point, in every locale. */
size_t plain_time_length(const char *text)
{
	size_t whole = strspn(text, DIGITS);

	if (!whole || text[whole] != '.' || strspn(text + whole + 1, DIGITS) != 9 ||
	    !strchr(BLANKS, text[whole + 10]))
		return 0;
	return whole + 10 + strspn(text + whole + 10, BLANKS);
}

/* Takes "(57.12%)", the older "[57.12%]" and "( +- 0.12% )" from anywhere in @text. */
static void read_marks(struct perf_row *row, const char *text)
{
	for (text = strpbrk(text, "(["); text; text = strpbrk(text, "([")) {
		const char *end;

		text += 1 + strspn(text + 1, BLANKS);
		end = text + strspn(text, DIGITS ".,");
		if (!strncmp(text, "+-", 2))
			row->percent_spread = number_leading(text + 2);
		else if (!strncmp(text, "scaled from", 11))
			row->percent_running = fmax(number_leading(text + 11), -1);
		else if (end > text && *end == '%' && strchr(")]", end[1]))
			row->percent_running = fmax(number_leading(text), -1);
	}
}

/* Takes in what only resembles a count too, so that the error can name it. */
static size_t value_length(const char *text)
{
	size_t length = *text == '-';

	if (!strncasecmp(text, "<not ", 5))
		return strchr(text, '>') ? strcspn(text, ">") + 1 : 0;
	if (!strncmp(text, "nan ", 4))
		return 3;
	if (!isdigit((unsigned char)text[length]))
		return 0;
	length += number_length(text + length);
	while (text[length] & 0x80 || (text[length] && strchr(DIGITS ".,eE+", text[length])))
		length++;
	/* "1. Baseline" is a title. */
	if (!isdigit((unsigned char)text[length - 1]))
		return 0;
	return strchr(BLANKS, text[length]) ? length : 0;
}

/* A program may call its threads anything, so a name ends at the last id before a count. */
static size_t thread_length(const char *text)
{
	size_t length = 0;

	for (const char *dash = strchr(text, '-'); dash; dash = strchr(dash + 1, '-')) {
		const char *end = dash + 1 + strspn(dash + 1, DIGITS);
		size_t gap = strspn(end, BLANKS);

		if (end > dash + 1 && gap > (dash == text) &&
		    (value_length(end + gap) || perf_is_heading(end + gap)))
			length = end - text;
	}
	return length;
}

static bool read_label(struct perf_row *row, char **text)
{
	size_t length = thread_length(*text);
	const char *rest;
	bool is_aggregate;

	if (!length && value_length(*text))
		return true;
	row->label = length ? cut_word(text, length) : next_word(text);
	if (!perf_is_label(row->label, &is_aggregate))
		return false;
	/* The number of CPUs follows, except for an event with percore=1. */
	rest = *text + value_length(*text);
	if (!is_aggregate ||
	    (strstr(row->label, "-C") && strspn(rest, BLANKS) > 1 &&
	     !value_length(rest + strspn(rest, BLANKS))) ||
	    !isdigit((unsigned char)**text))
		return true;
	return number_is_digits(next_word(text));
}

static char *next_name(char **text)
{
	size_t length = strcspn(*text, BLANKS);

	if (!strncmp(*text + length, " [", 2) && isalpha((unsigned char)(*text)[length + 2]))
		length += 1 + strcspn(*text + length + 1, BLANKS);
	return cut_word(text, length);
}

static bool is_word(const char *word)
{
	return isalnum((unsigned char)*word) && word[strspn(word, DIGITS ".,%")];
}

/* Reads what follows the count. @aligned says that perf's empty column of units came first. */
static enum likeness read_name(struct perf_row *row, char *text, bool aligned)
{
	bool is_event_like;

	row->name = next_name(&text);
	if (IS_ONE_OF(row->name, "msec", "ns", "us", "Joules", "MiB", "MB", "Bytes") ||
	    (!aligned && !strchr(row->name, '/') && *text != '/' &&
	     memchr(text, '/', strcspn(text, BLANKS)) && strchr(text, '/') != strrchr(text, '/'))) {
		row->unit = row->name;
		if (!*text)
			return COUNT_ALONE;
		row->name = next_name(&text);
	}
	if (!strncmp(text, "(msec)", 6)) {
		row->unit = "msec";
		next_word(&text);
	}
	/* One more word is a cgroup where perf set the columns; anything else is prose. */
	if ((aligned || *row->unit) && (is_word(text) || *text == '/'))
		row->cgroup = next_word(&text);
	if (!strchr("#([", *text) ||
	    (row->cgroup && *row->cgroup != '/' && !is_word(row->cgroup)) ||
	    !(is_word(row->name) || *row->name == '{') ||
	    (isdigit((unsigned char)*row->name) && !aligned))
		return NO_ROW;
	if (strchr(text, '#') || !isnan(row->time))
		return CERTAIN_ROW;
	is_event_like = strpbrk(row->name, "-_.:/") || generic_name(row->name);
	return POSSIBLE_ROW + aligned + is_event_like;
}

enum likeness plain_read_row(struct perf_row *row, char *text)
{
	size_t length;
	bool aligned;

	*row = perf_row_empty();
	text += strspn(text, BLANKS);
	if (plain_time_length(text))
		row->time = number_decimal(next_word(&text));
	read_marks(row, text + thread_length(text));
	if (!read_label(row, &text)) {
		row->label = NULL;
		return NO_ROW;
	}
	length = value_length(text);
	aligned = strspn(text + length, BLANKS) > 1;
	row->value = cut_word(&text, length);
	if (!length)
		return NO_ROW;
	return *text ? read_name(row, text, aligned) : COUNT_ALONE;
}

enum likeness plain_likeness(const char *line)
{
	char *text = xstrdup(line);
	struct perf_row row;
	enum likeness likeness = plain_read_row(&row, text);

	free(text);
	return likeness;
}
