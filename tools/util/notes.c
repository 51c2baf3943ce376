// SPDX-License-Identifier: GPL-2.0
/* A growing list of notes. */
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/notes.h"

static const char *keep(struct notes *notes, const struct note *note)
{
	for (size_t i = 0; i < notes->nr; i++)
		if (!strcmp(notes->all[i].code, note->code) &&
		    !strcmp(notes->all[i].message, note->message))
			return notes->all[i].message;
	if (notes->announce)
		notes->announce(note);
	notes->all = array_grow(notes->all, notes->nr, sizeof(*note));
	notes->all[notes->nr] =
		(struct note){ note->topic, xstrdup(note->code), xstrdup(note->message) };
	return notes->all[notes->nr++].message;
}

const char *notes_add(struct notes *notes, enum note_topic topic, const char *code,
		      const char *format, ...)
{
	struct note note = { .topic = topic, .code = (char *)code };
	const char *kept = NULL;
	va_list args;

	if (!notes)
		return NULL;
	va_start(args, format);
	note.message = xvasprintf(format, args);
	va_end(args);
	if (topic != NOTE_PROGRESS)
		kept = keep(notes, &note);
	else if (notes->announce)
		notes->announce(&note);
	free(note.message);
	return kept;
}

void notes_add_all(struct notes *notes, const struct notes *more)
{
	for (size_t i = 0; i < more->nr; i++)
		notes_add(notes, more->all[i].topic, more->all[i].code, "%s", more->all[i].message);
}

const struct note *notes_find(const struct notes *notes, const char *code)
{
	for (size_t i = 0; i < notes->nr; i++)
		if (!strcmp(notes->all[i].code, code))
			return &notes->all[i];
	return NULL;
}

void notes_clear(struct notes *notes)
{
	for (size_t i = 0; i < notes->nr; i++) {
		free(notes->all[i].code);
		free(notes->all[i].message);
	}
	free(notes->all);
	notes->all = NULL;
	notes->nr = 0;
}
