// SPDX-License-Identifier: GPL-2.0
/* A flame graph as a file of its own, under its title and warnings. */
#include <stdlib.h>
#include <string.h>

#include "output/export/flame.h"
#include "output/export/markup.h"
#include "util/alloc.h"
#include "util/text.h"

#define TITLE_HEIGHT 34
#define LINE_HEIGHT 16

static bool concerns_flame(const struct note *note)
{
	return note->topic == NOTE_WARNING || !strcmp(note->code, "clock") ||
	       !strcmp(note->code, "idle-wakeup");
}

/* SVG does not wrap text. Returns the lines, to be freed. */
static char *wrap_notes(const struct notes *notes, int *nr_lines)
{
	char *text;
	size_t size;
	FILE *lines = allocated(open_memstream(&text, &size));

	for (size_t i = 0; i < notes->nr; i++)
		text_wrap(lines, 0, "%s", notes->all[i].message);
	fclose(lines);
	*nr_lines = 0;
	for (size_t i = 0; i < size; i++)
		*nr_lines += text[i] == '\n';
	return text;
}

void flame_draw_file(FILE *out, const struct flame *flame, const char *title,
		     const struct notes *remarks)
{
	int nr_lines, y = TITLE_HEIGHT;
	char *notes = wrap_notes(remarks, &nr_lines), *rest = notes;
	int top = TITLE_HEIGHT + nr_lines * LINE_HEIGHT + (nr_lines ? 8 : 0);

	fprintf(out,
		"<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<svg xmlns=\"http://www.w3.org/2000/svg\" class=\"sheet\" width=\"100%%\" height=\"%d\">\n<style>%s</style>\n",
		top + flame_pixels(flame), flame_css);
	markup_element(out, "<svg x=\"1%\" width=\"98%\">\n<text class=\"heading\" y=\"22\">",
		       title, "</text>\n");
	for (int i = 0; i < nr_lines; i++, y += LINE_HEIGHT) {
		fprintf(out, "<text class=\"note\" y=\"%d\">", y + 10);
		markup_text(out, strsep(&rest, "\n"));
		fputs("</text>\n", out);
	}
	flame_draw(out, flame, top);
	fprintf(out, "</svg>\n<script><![CDATA[\n%s]]></script>\n</svg>\n", flame_js);
	free(notes);
}

void export_svg(FILE *out, const struct export_view *view)
{
	const struct samples *samples = view->samples;
	const struct event_summary *event = &samples->summary.events[view->event];
	const struct flame flame = flame_of_profile(view, view->event);
	char *title = xasprintf("%s: %s samples, %s lost, %s",
				samples->info->events[view->event].name,
				text_grouped((uint64_t)event->all.samples).text,
				text_grouped(samples->summary.losses.samples).text,
				event_coverage_text(event).text);
	struct notes remarks = { 0 };

	for (size_t i = 0; i < view->notes->nr; i++)
		if (concerns_flame(&view->notes->all[i]))
			notes_add(&remarks, NOTE_INFO, "", "%s", view->notes->all[i].message);
	flame_draw_file(out, &flame, title, &remarks);
	notes_clear(&remarks);
	free(title);
}
