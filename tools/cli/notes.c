// SPDX-License-Identifier: GPL-2.0
/* Prints notes. */
#include <stdlib.h>

#include "cli/cli.h"
#include "cli/notes.h"
#include "util/alloc.h"
#include "util/text.h"

static void announce(const struct note *note)
{
	(note->topic == NOTE_WARNING ? cli_warn : cli_note)("%s", note->message);
}

struct notes command_notes = { .announce = announce };

void notes_warn(const struct notes *notes)
{
	for (size_t i = 0; i < notes->nr; i++)
		if (notes->all[i].topic == NOTE_WARNING)
			cli_warn("%s", notes->all[i].message);
}

void notes_print_text(FILE *out, const struct notes *notes, enum note_topic topic)
{
	for (size_t i = 0; i < notes->nr; i++) {
		const struct note *note = &notes->all[i];
		bool warning = topic == NOTE_WARNING;
		char *text;

		if (note->topic != topic)
			continue;
		text = xasprintf("%s%s", warning ? "Warning: " : "", note->message);
		fputs(warning ? text_style(out, STYLE_RED) : "\n", out);
		text_print_wrapped(out, warning ? 0 : 2, text);
		fputs(text_style(out, STYLE_PLAIN), out);
		free(text);
	}
}

void notes_add_json(struct json_object *document, const struct notes *notes)
{
	struct json_object *warnings = json_add_array(document, "warnings");
	struct json_object *others = json_add_array(document, "notes");
	struct notes all = { 0 };

	notes_add_all(&all, notes);
	notes_add_all(&all, &command_notes);
	for (size_t i = 0; i < all.nr; i++) {
		const struct note *note = &all.all[i];
		struct json_object *entry =
			json_append_object(note->topic == NOTE_WARNING ? warnings : others);

		json_add_text(entry, "code", note->code);
		json_add_text(entry, "message", note->message);
	}
	notes_clear(&all);
}
