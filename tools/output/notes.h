/* SPDX-License-Identifier: GPL-2.0 */
/* Warnings and explanations, in each format. */
#ifndef OUTPUT_NOTES_H
#define OUTPUT_NOTES_H

#include "output/printer.h"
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

/*
 * Every result calls this. JSON gets @notes, which may be NULL, and the command's, as "warnings"
 * and "notes". Text gets the warnings, and for CSV they go to standard error. @part is the name
 * of the run or cgroup that they are about, or NULL.
 */
void put_notes(struct printer *printer, const struct notes *notes, const char *part);

/* The entries of "warnings" alone, without the command's. */
void put_warnings(struct printer *printer, const struct notes *notes, const char *part);

#endif
