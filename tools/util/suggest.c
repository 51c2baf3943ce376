// SPDX-License-Identifier: GPL-2.0
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "util/alloc.h"
#include "util/suggest.h"

#define LONGEST_COMPARED 127

bool name_matches(const char *pattern, const char *text)
{
	char *wanted = name_fold(xstrdup(pattern)), *folded = name_fold(xstrdup(text));
	bool matches = strpbrk(wanted, "*?") ? !fnmatch(wanted, folded, 0) :
					       !!strstr(folded, wanted);

	free(wanted);
	free(folded);
	return matches;
}

static unsigned int edit_distance(const char *one, const char *other)
{
	size_t length = strnlen(other, LONGEST_COMPARED);
	unsigned int row[LONGEST_COMPARED + 1];

	for (size_t j = 0; j <= length; j++)
		row[j] = j;
	for (size_t i = 0; one[i] && i < LONGEST_COMPARED; i++) {
		unsigned int diagonal = row[0]++;

		for (size_t j = 1; j <= length; j++) {
			unsigned int replaced = diagonal + (name_fold_letter(one[i]) !=
							    name_fold_letter(other[j - 1]));

			diagonal = row[j];
			row[j] = MIN(replaced, MIN(row[j], row[j - 1]) + 1);
		}
	}
	return row[length];
}

void suggestions_offer(struct suggestions *s, const char *name)
{
	size_t length = strlen(s->typed);
	unsigned int limit = MAX(2, length / 4), distance = limit + 1, at;

	if (strlen(name) <= length + limit)
		distance = edit_distance(s->typed, name);
	if (distance > limit && (length < 3 || !name_matches(s->typed, name)))
		return;

	for (at = 0; at < s->nr && s->distances[at] <= distance; at++)
		if (!strcmp(s->names[at], name))
			return;
	if (at == ARRAY_SIZE(s->names))
		return;
	s->nr = MIN(s->nr + 1, ARRAY_SIZE(s->names));
	for (unsigned int i = s->nr - 1; i > at; i--) {
		s->names[i] = s->names[i - 1];
		s->distances[i] = s->distances[i - 1];
	}
	s->names[at] = name;
	s->distances[at] = distance;
}

char *suggestions_text(const struct suggestions *s)
{
	char *names = NULL, *text;

	if (!s->nr)
		return xstrdup("");
	for (unsigned int i = 0; i < s->nr; i++)
		list_append(&names, i + 1 == s->nr ? " or " : ", ", "%s", s->names[i]);
	text = xasprintf(" Did you mean %s?", names);
	free(names);
	return text;
}
