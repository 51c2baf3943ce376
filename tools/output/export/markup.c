// SPDX-License-Identifier: GPL-2.0
/* Escaping for XML and HTML, and the style sheets and script that pages carry. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "output/export/markup.h"
#include "util/embed.h"
#include "util/text.h"

#define NAME_WIDTH 56

EMBED(flame_css, "output/export/flame.css");
EMBED(flame_js, "output/export/flame.js");
EMBED(page_css, "output/export/page.css");

void markup_text(FILE *out, const char *bytes)
{
	char *text = text_printable(bytes);

	for (const char *at = text; *at; at++) {
		if (strchr("<>&\"'", *at))
			fprintf(out, "&#%d;", *at);
		else
			fputc(*at, out);
	}
	free(text);
}

void markup_element(FILE *out, const char *open, const char *text, const char *close)
{
	fputs(open, out);
	markup_text(out, text);
	fputs(close, out);
}

void markup_open_page(FILE *out, const char *title)
{
	fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n", out);
	fputs("<meta name=\"viewport\" content=\"width=device-width\">\n", out);
	markup_element(out, "<title>", title, "</title>\n");
	fprintf(out, "<style>\n%s%s</style>\n", page_css, flame_css);
	markup_element(out, "<h1>", title, "</h1>\n");
}

void markup_notes(FILE *out, const struct notes *notes, enum note_topic topic)
{
	for (size_t i = 0; i < notes->nr; i++)
		if (notes->all[i].topic == topic)
			markup_element(out,
				       topic == NOTE_WARNING ? "<p class=\"warning\">" :
							       "<p class=\"note\">",
				       notes->all[i].message, "</p>\n");
}

void markup_function(FILE *out, struct function *function)
{
	const char *name = function_name(function);
	char *shortened = text_shortened(name, NAME_WIDTH);

	if (text_width(name) > NAME_WIDTH)
		markup_element(out, "<td class=\"name\" title=\"", name, "\">");
	else
		fputs("<td class=\"name\">", out);
	markup_text(out, shortened);
	free(shortened);
}

void markup_bar(FILE *out, double percent)
{
	fprintf(out, "<td class=\"bar\"><i style=\"width:%.1f%%\"></i>", fmin(percent, 100));
}

void markup_share(FILE *out, struct share share)
{
	fprintf(out, "<td class=\"number\">%s%.2f%% <small>%s</small>",
		share.is_least ? "&ge;" : "", share.percent, share_interval(&share).text);
}
