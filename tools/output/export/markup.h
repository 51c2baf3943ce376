/* SPDX-License-Identifier: GPL-2.0 */
/* The parts that the SVG file and the HTML page are made of. */
#ifndef EXPORT_MARKUP_H
#define EXPORT_MARKUP_H

#include "output/export/export.h"

/* Files of this folder, linked in as strings. */
extern const char flame_css[], flame_js[], page_css[];

/* Prints @bytes so that they stay text, in an element or in a quoted attribute. */
void markup_text(FILE *out, const char *bytes);
void markup_element(FILE *out, const char *open, const char *text, const char *close);

/* A page up to its heading, and the notes of @topic as paragraphs. */
void markup_open_page(FILE *out, const char *title);
void markup_notes(FILE *out, const struct notes *notes, enum note_topic topic);

/* Cells of a table. A long name is shortened, and shown whole under the pointer. */
void markup_function(FILE *out, struct function *function);
void markup_bar(FILE *out, double percent);
void markup_share(FILE *out, struct share share);

/* The HTML of the CPUs' timeline. */
void timeline_print(FILE *out, const struct export_view *view);

/* These print nothing for an event or a trace without memory samples. */
void data_print(FILE *out, const struct export_view *view, unsigned int event);
void shared_lines_print(FILE *out, const struct export_view *view);

#endif
