/* SPDX-License-Identifier: GPL-2.0 */
/* Splits a line at a separator of any length. */
#ifndef COUNTS_IMPORT_FIELDS_H
#define COUNTS_IMPORT_FIELDS_H

#include "counts/import/import.h"

#define MAX_FIELDS 64

struct fields {
	const char *field[MAX_FIELDS];
	unsigned int nr; /* 1 or more */
	char text[IMPORT_MAX_LINE + 1]; /* holds them all */
};

/* Fields lose their outer blanks and CSV's quotes. Those past MAX_FIELDS are dropped. */
void fields_split(struct fields *fields, const char *line, const char *separator);

static inline const char *fields_get(const struct fields *fields, unsigned int index)
{
	return index < fields->nr ? fields->field[index] : "";
}

#endif
