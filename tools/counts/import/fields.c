// SPDX-License-Identifier: GPL-2.0
/* Splits a line at a separator of any length. */
#include <ctype.h>
#include <string.h>

#include "counts/import/importer.h"

/* Copies what stands within the quotes that open at @from, and returns what follows. */
static const char *copy_quoted(char **to, const char *from)
{
	for (from++; *from; from++) {
		if (*from == '"' && *++from != '"')
			break;
		*(*to)++ = *from;
	}
	return from;
}

/* With a space as the separator, "<not counted>" is still one field. */
static const char *find_end(const char *field, const char *separator)
{
	const char *end = strstr(strncmp(field, "<not ", 5) ? field : field + 5, separator);

	return end ?: field + strlen(field);
}

void fields_split(struct fields *fields, const char *line, const char *separator)
{
	size_t length = strlen(separator);
	char *to = fields->text;

	/* Only JSON may be longer. */
	if (strlen(line) > IMPORT_MAX_LINE)
		line = "";
	for (fields->nr = 0; fields->nr < MAX_FIELDS; line += length) {
		const char *start = to, *end;

		while (isblank((unsigned char)*line) && strncmp(line, separator, length))
			line++;
		if (*line == '"' && strchr(line + 1, '"'))
			line = copy_quoted(&to, line);
		end = find_end(line, separator);
		to = mempcpy(to, line, end - line);
		while (to > start && isblank((unsigned char)to[-1]))
			to--;
		*to++ = '\0';
		fields->field[fields->nr++] = start + strspn(start, " \t");
		line = end;
		if (!*line)
			break;
	}
}
