/* SPDX-License-Identifier: GPL-2.0 */
/* Warnings and explanations, in each form of output. */
#ifndef CLI_NOTES_H
#define CLI_NOTES_H

#include "util/json.h"
#include "util/notes.h"

/*
 * What arises while a command runs, and belongs to no one result. Each note is printed on
 * standard error as it is added, and is in every JSON document from then on.
 */
extern struct notes command_notes;

/* Prints the warnings on standard error, for formats that cannot hold them. */
void notes_warn(const struct notes *notes);

/* Prints the notes of @topic as paragraphs. */
void notes_print_text(FILE *out, const struct notes *notes, enum note_topic topic);

/* Adds @notes and the command's, as "warnings" and "notes". */
void notes_add_json(struct json_object *document, const struct notes *notes);

#endif
