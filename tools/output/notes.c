// SPDX-License-Identifier: GPL-2.0
/* Prints notes. */
#include "output/notes.h"

static void announce(const struct note *note)
{
	text_printf(stderr, "pmustall-read: %s%s\n", note->topic == NOTE_WARNING ? "warning: " : "",
		    note->message);
}

struct notes command_notes = { .announce = announce };

void notes_warn(const struct notes *notes)
{
	for (size_t i = 0; i < notes->nr; i++)
		if (notes->all[i].topic == NOTE_WARNING)
			notes_add(&command_notes, NOTE_WARNING, notes->all[i].code, "%s",
				  notes->all[i].message);
}

void notes_print_text(FILE *out, const struct notes *notes, enum note_topic topic)
{
	bool warning = topic == NOTE_WARNING;

	for (size_t i = 0; i < notes->nr; i++) {
		if (notes->all[i].topic != topic)
			continue;
		fputs(warning ? text_style(out, STYLE_RED) : "\n", out);
		text_wrap(out, warning ? 0 : 2, "%s%s", warning ? "Warning: " : "",
			  notes->all[i].message);
		fputs(text_style(out, STYLE_PLAIN), out);
	}
}

static void put_entries(struct printer *printer, const struct notes *notes, bool warnings,
			const char *part)
{
	for (size_t i = 0; i < notes->nr; i++) {
		const struct column columns[] = {
			{ "code", as_text(notes->all[i].code) },
			{ "message", as_text(notes->all[i].message) },
			{ "part", absent_unless(part, as_text(part)) },
		};

		if ((notes->all[i].topic == NOTE_WARNING) == warnings)
			put_row(printer, columns);
	}
}

void put_warnings(struct printer *printer, const struct notes *notes, const char *part)
{
	put_entries(printer, notes, true, part);
}

void put_notes(struct printer *printer, const struct notes *notes, const char *part)
{
	struct notes all = { 0 };

	if (notes)
		notes_add_all(&all, notes);
	if (printer->format == FORMAT_TEXT) {
		notes_print_text(printer->out, &all, NOTE_WARNING);
	} else if (printer->format == FORMAT_CSV) {
		notes_warn(&all);
	} else {
		notes_add_all(&all, &command_notes);
		open_array(printer, "warnings");
		put_entries(printer, &all, true, part);
		close_array(printer);
		open_array(printer, "notes");
		put_entries(printer, &all, false, NULL);
		close_array(printer);
	}
	notes_clear(&all);
}
