// SPDX-License-Identifier: GPL-2.0
/* Draws a flame graph. Positions are percentages, so that it fills any width without a script. */
#include "output/export/markup.h"
#include "util/text.h"

#define ROW_HEIGHT 18
#define LEGEND_HEIGHT 24
#define STATUS_HEIGHT 24
#define MIN_PERCENT 0.02
#define NR_SHADES 3

static const struct {
	const char *class, *legend;
} kinds[NR_FRAME_KINDS] = {
	[FRAME_TASK] = { "task", "task" },
	[FRAME_USER] = { "user", "user" },
	[FRAME_INLINED] = { "inlined", "inlined" },
	[FRAME_JIT] = { "jit", "JIT" },
	[FRAME_KERNEL] = { "kernel", "kernel" },
	[FRAME_MISSING] = { "missing", "missing" },
	[FRAME_IDLE] = { "idle", "idle entry or wake-up" },
};

struct flame {
	FILE *out;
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

int flame_height(const struct export_view *view, unsigned int event)
{
	const struct node *root = &view->stacks->roots[event];

	return LEGEND_HEIGHT + rows_from(root, root->weight) * ROW_HEIGHT + STATUS_HEIGHT;
}

/* A function has the same shade wherever it appears. */
static unsigned int shade_of(const char *name)
{
	unsigned int sum = 0;

	while (*name)
		sum += (unsigned char)*name++;
	return sum % NR_SHADES;
}

/* Each frame is an <svg> of its own, which clips its label. */
static void print_frames(const struct flame *flame, const struct node *node, double left, int row)
{
	const char *name = node->step.label ?: "all";
	double percent = 100 * node->weight / flame->whole;
	FILE *out = flame->out;

	fprintf(out,
		"<svg class=\"frame %s s%u\" x=\"%.4f%%\" y=\"%d\" width=\"%.4f%%\" height=\"%d\">",
		kinds[node->step.kind].class, shade_of(name), left, flame->base - row * ROW_HEIGHT,
		percent, ROW_HEIGHT);
	fputs("<title>", out);
	markup_text(out, name);
	fprintf(out, ": %.2f%%, %s sample%s</title>", percent,
		text_grouped((uint64_t)node->samples).text, node->samples > 1 ? "s" : "");
	fputs("<rect width=\"100%\" height=\"100%\"/><text x=\"4\" y=\"13\">", out);
	markup_text(out, name);
	fputs("</text></svg>\n", out);

	for (const struct node *child = node->children; child; child = child->next) {
		if (is_drawn(child, flame->whole))
			print_frames(flame, child, left, row + 1);
		left += 100 * child->weight / flame->whole;
	}
}

static void print_legend(FILE *out, int top)
{
	fprintf(out, "<svg y=\"%d\">\n", top);
	for (int kind = 0; kind < NR_FRAME_KINDS; kind++)
		fprintf(out,
			"<g class=\"%s s1\"><rect x=\"%d\" y=\"7\" width=\"12\" height=\"12\"/><text x=\"%d\" y=\"17\">%s</text></g>\n",
			kinds[kind].class, 70 * kind, 70 * kind + 16, kinds[kind].legend);
	fputs("<text class=\"search\" x=\"100%\" y=\"17\" text-anchor=\"end\"></text></svg>\n",
	      out);
}

void flame_print(FILE *out, const struct export_view *view, unsigned int event, int top)
{
	const struct node *root = &view->stacks->roots[event];
	int height = flame_height(view, event);
	int legend = height - STATUS_HEIGHT - LEGEND_HEIGHT;
	struct flame flame = { out, root->weight, legend - ROW_HEIGHT };

	fprintf(out, "<svg class=\"flame\" y=\"%d\" width=\"100%%\" height=\"%d\">\n", top, height);
	print_legend(out, legend);
	if (root->samples > 0)
		print_frames(&flame, root, 0, 0);
	fprintf(out,
		"<text class=\"status\" y=\"%d\">Width is the share of %s; frames under %g%% are left out.</text>\n</svg>\n",
		height - 6,
		event_samples_memory(view->samples->info, event) ? "latency" :
		event_is_clock(view->samples, event)		 ? "time" :
								   "events",
		MIN_PERCENT);
}
