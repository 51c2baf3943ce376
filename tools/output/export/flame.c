// SPDX-License-Identifier: GPL-2.0
/* Draws a flame graph. Positions are percentages, so that it fills any width without a script. */
#include "output/export/flame.h"
#include "output/export/markup.h"
#include "util/text.h"

#define ROW_HEIGHT 18
#define LEGEND_HEIGHT 24
#define STATUS_HEIGHT 24
#define MIN_PERCENT 0.02
#define NR_SHADES 3

static const struct flame_colour kinds[NR_FRAME_KINDS + 1] = {
	[FRAME_TASK] = { "task", "task" },
	[FRAME_USER] = { "user", "user" },
	[FRAME_INLINED] = { "inlined", "inlined" },
	[FRAME_JIT] = { "jit", "JIT" },
	[FRAME_KERNEL] = { "kernel", "kernel" },
	[FRAME_MISSING] = { "missing", "missing" },
	[FRAME_IDLE] = { "idle", "idle entry or wake-up" },
};

struct canvas {
	FILE *out;
	const struct flame *flame;
	double whole;
	int base; /* where the lowest row begins */
};

static bool is_drawn(const struct node *node, double whole)
{
	return 100 * node->weight >= MIN_PERCENT * whole;
}

/* A record's size bounds the depth. */
static int rows_from(const struct node *node, double whole)
{
	int most = 0;

	for (const struct node *child = node->children; child; child = child->next) {
		int rows = is_drawn(child, whole) ? rows_from(child, whole) : 0;

		if (rows > most)
			most = rows;
	}
	return most + 1;
}

int flame_pixels(const struct flame *flame)
{
	return LEGEND_HEIGHT + rows_from(flame->root, flame->root->weight) * ROW_HEIGHT +
	       STATUS_HEIGHT;
}

/* Each frame is an <svg> of its own, which clips its label. */
static void print_frames(const struct canvas *canvas, const struct node *node, double left, int row)
{
	struct flame_look look;
	FILE *out = canvas->out;

	canvas->flame->look(canvas->flame, node, &look);
	fprintf(out,
		"<svg class=\"frame %s s%u\" x=\"%.4f%%\" y=\"%d\" width=\"%.4f%%\" height=\"%d\">",
		canvas->flame->colours[look.colour].class, look.shade, left,
		canvas->base - row * ROW_HEIGHT, 100 * node->weight / canvas->whole, ROW_HEIGHT);
	markup_element(out, "<title>", look.name, ": ");
	markup_element(out, "", look.details, "</title>");
	markup_element(out, "<rect width=\"100%\" height=\"100%\"/><text x=\"4\" y=\"13\">",
		       look.name, "</text></svg>\n");

	for (const struct node *child = node->children; child; child = child->next) {
		if (is_drawn(child, canvas->whole))
			print_frames(canvas, child, left, row + 1);
		left += 100 * child->weight / canvas->whole;
	}
}

static void print_legend(FILE *out, const struct flame *flame, int top)
{
	fprintf(out, "<svg y=\"%d\">\n", top);
	for (int i = 0; flame->colours[i].class; i++)
		fprintf(out,
			"<g class=\"%s s1\"><rect x=\"%d\" y=\"7\" width=\"12\" height=\"12\"/><text x=\"%d\" y=\"17\">%s</text></g>\n",
			flame->colours[i].class, flame->legend_step * i,
			flame->legend_step * i + 16, flame->colours[i].legend);
	fputs("<text class=\"search\" x=\"100%\" y=\"17\" text-anchor=\"end\"></text></svg>\n",
	      out);
}

void flame_draw(FILE *out, const struct flame *flame, int top)
{
	int height = flame_pixels(flame);
	int legend = height - STATUS_HEIGHT - LEGEND_HEIGHT;
	struct canvas canvas = { out, flame, flame->root->weight, legend - ROW_HEIGHT };

	fprintf(out, "<svg class=\"flame\" y=\"%d\" width=\"100%%\" height=\"%d\">\n", top, height);
	print_legend(out, flame, legend);
	if (flame->root->samples > 0)
		print_frames(&canvas, flame->root, 0, 0);
	fprintf(out,
		"<text class=\"status\" y=\"%d\">Width is %s; frames under %g%% are left out.</text>\n</svg>\n",
		height - 6, flame->width_is, MIN_PERCENT);
}

/* A function has the same shade wherever it appears. */
static unsigned int shade_of(const char *name)
{
	unsigned int sum = 0;

	while (*name)
		sum += (unsigned char)*name++;
	return sum % NR_SHADES;
}

static void look_at_stack(const struct flame *flame, const struct node *node,
			  struct flame_look *look)
{
	look->name = node->step.label ?: "all";
	look->colour = node->step.kind;
	look->shade = shade_of(look->name);
	snprintf(look->details, sizeof(look->details), "%.2f%%, %s sample%s",
		 100 * node->weight / flame->root->weight,
		 text_grouped((uint64_t)node->samples).text, node->samples > 1 ? "s" : "");
}

struct flame flame_of_profile(const struct export_view *view, unsigned int event)
{
	return (struct flame){
		.root = &view->stacks->roots[event],
		.colours = kinds,
		.legend_step = 70,
		.width_is = event_samples_memory(view->samples->info, event) ?
				    "the share of latency" :
			    event_is_clock(view->samples, event) ? "the share of time" :
								   "the share of events",
		.look = look_at_stack,
	};
}
