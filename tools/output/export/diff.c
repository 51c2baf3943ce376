// SPDX-License-Identifier: GPL-2.0
/*
 * A frame is as wide as its events in both traces together, so that what is gone shows as well
 * as what is new. Only a significant change has a colour.
 */
#include <math.h>
#include <stdlib.h>

#include "output/export/diff.h"
#include "output/export/flame.h"
#include "output/export/markup.h"
#include "util/text.h"

enum {
	FELL,
	SAME,
	ROSE
};

static const struct flame_colour colours[] = {
	[FELL] = { "fell", "fell, the darker the more" },
	[SAME] = { "same", "no significant change" },
	[ROSE] = { "rose", "rose, the darker the more" },
	{},
};

struct drawing {
	const struct trace_pair *pair;
	const struct event_pair *event;
};

static unsigned int colour_of(const struct change *change)
{
	return !change->significant ? SAME : change->after < change->before ? FELL : ROSE;
}

static void look_at(const struct flame *flame, const struct node *node, struct flame_look *look)
{
	const struct drawing *drawing = flame->data;
	const struct matched *frame = node->step.label;
	const struct compared row = { .unit = drawing->event->unit,
				      .change = *trace_pair_frame(drawing->pair, node) };
	double factor = fmax(row.change.before, row.change.after) /
			fmin(row.change.before, row.change.after);
	const char *object = frame ? frame->object : NULL;

	look->name = frame ? frame->name : "all";
	/* "[unknown]" alone says nothing. */
	if (object && *look->name == '[')
		look->name =
			comparison_text(drawing->pair->comparison, "%s %s", look->name, object);
	look->colour = colour_of(&row.change);
	look->shade = factor < 1.25 ? 0 : factor < 2 ? 1 : 2;
	snprintf(look->details, sizeof(look->details), "%.30s to %.30s, %.30s %.60s %.20s%s",
		 amount_text(row.change.before, row.unit).text,
		 amount_text(row.change.after, row.unit).text, change_text(&row).text,
		 interval_text(&row).text, percent_text(&row).text,
		 row.change.significant ? "" : ", not significant");
}

static struct flame flame_of(const struct drawing *drawing)
{
	return (struct flame){
		.root = &drawing->event->root,
		.colours = colours,
		.legend_step = 190,
		.width_is = "the sum of both traces",
		.look = look_at,
		.data = drawing,
	};
}

static const char *title_of(struct comparison *comparison)
{
	return comparison_text(comparison, "%s \u2192 %s", comparison->paths[BEFORE],
			       comparison->paths[AFTER]);
}

void export_diff_svg(FILE *out, const struct trace_pair *pair)
{
	struct comparison *comparison = pair->comparison;
	const struct drawing drawing = { pair, pair->events };
	const struct flame flame = flame_of(&drawing);
	struct notes remarks = { 0 };

	notes_add(&remarks, NOTE_INFO, "", "%s %s", comparison->summary, comparison->covers);
	notes_add_all(&remarks, &comparison->notes);
	flame_draw_file(out, &flame,
			comparison_text(comparison, "%s: %s", pair->events->name,
					title_of(comparison)),
			&remarks);
	notes_clear(&remarks);
}

static void print_number(FILE *out, struct amount amount)
{
	markup_element(out, "<td class=\"number\">", amount.text, "");
}

static void print_row(FILE *out, const struct compared *row)
{
	fprintf(out, "<tr class=\"%s\"><td class=\"number\">%s",
		colours[colour_of(&row->change)].class, compared_mark(row));
	print_number(out, change_text(row));
	print_number(out, interval_text(row));
	print_number(out, percent_text(row));
	print_number(out, amount_text(row->change.before, row->unit));
	print_number(out, amount_text(row->change.after, row->unit));
	markup_element(out, "<td class=\"name\">", row->is_whole ? "(all)" : row->name, "");
	markup_element(out, "<td>", row->object ?: "", "\n");
}

static void print_event(FILE *out, const struct trace_pair *pair, unsigned int index, size_t top)
{
	const struct comparison *comparison = pair->comparison;
	const struct drawing drawing = { pair, &pair->events[index] };
	const struct flame flame = flame_of(&drawing);
	size_t seen = 0;

	markup_element(out, "<section><h2>", drawing.event->name, "</h2>\n<div class=\"window\">");
	flame_draw(out, &flame, 0);
	fprintf(out,
		"</div>\n<h3>Changes by %s <small>%s</small></h3>\n<table><tr><th><th class=\"number\">Change<th class=\"number\">%.0f%% interval<th><th class=\"number\">Before<th class=\"number\">After<th><th>\n",
		comparison->row_kind, pair->options.by_total ? "with all that each called" : "self",
		100 * COMPARE_CONFIDENCE);
	print_row(out, &comparison->totals.all[index]);
	for_each_compared(row, &comparison->rows)
		if (row->event == drawing.event->name && (!top || seen++ < top))
			print_row(out, row);
	fputs("</table></section>\n", out);
}

void export_diff_html(FILE *out, const struct trace_pair *pair, size_t top)
{
	struct comparison *comparison = pair->comparison;

	markup_open_page(out, title_of(comparison));
	markup_element(out, "<p><b>", comparison->summary, "</b></p>\n");
	markup_notes(out, &comparison->notes, NOTE_WARNING);
	for (unsigned int i = 0; i < pair->nr_events; i++)
		print_event(out, pair, i, top);
	markup_element(out, "<p class=\"note\">", comparison_legend(comparison), "</p>\n");
	fprintf(out, "<script>\n%s</script>\n</html>\n", flame_js);
}
