/* SPDX-License-Identifier: GPL-2.0 */
/* Splits a line at a separator of any length. */
#ifndef COUNTS_IMPORT_FIELDS_H
#define COUNTS_IMPORT_FIELDS_H

#define MAX_FIELDS 64

struct fields {
	char *text; /* holds them all; free it */
	const char *field[MAX_FIELDS];
	unsigned int nr;
};

/* Fields lose their outer blanks and CSV's quotes. Those past MAX_FIELDS are dropped. */
void fields_split(struct fields *fields, const char *line, const char *separator);

static inline const char *fields_get(const struct fields *fields, unsigned int index)
{
	return index < fields->nr ? fields->field[index] : "";
}

#endif
