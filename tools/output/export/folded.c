// SPDX-License-Identifier: GPL-2.0
/* Folded stacks: "task;outer;inner 42", a line for each different stack. */
#include <stdlib.h>

#include "output/export/export.h"
#include "util/text.h"

struct path {
	const struct path *parent;
	char *name;
	const char *suffix;
};

/* Flame graph tools colour frames by these. */
static const char *const suffixes[NR_FRAME_KINDS] = {
	[FRAME_KERNEL] = "_[k]",
	[FRAME_INLINED] = "_[i]",
	[FRAME_JIT] = "_[j]",
};

/* A record's size bounds the depth. */
static void print_path(FILE *out, const struct path *path)
{
	if (path->parent) {
		print_path(out, path->parent);
		fputc(';', out);
	}
	fputs(*path->name ? path->name : "[unnamed]", out);
	fputs(path->suffix ?: "", out);
}

static void print_below(FILE *out, const struct export_view *view, const struct node *parent,
			const struct path *above)
{
	for (const struct node *node = parent->children; node; node = node->next) {
		struct path path = { above, text_printable(node->step.label),
				     suffixes[node->step.kind] };
		double samples = node->samples, weight = node->weight;

		/* The format has no way to escape its separator. */
		for (char *at = path.name; *at; at++)
			if (*at == ';')
				*at = ':';
		for (const struct node *child = node->children; child; child = child->next) {
			samples -= child->samples;
			weight -= child->weight;
		}
		if (samples > 0) {
			print_path(out, &path);
			fprintf(out, " %.0f\n", view->count_samples ? samples : weight);
		}
		print_below(out, view, node, &path);
		free(path.name);
	}
}

void export_folded(FILE *out, const struct export_view *view)
{
	print_below(out, view, &view->stacks->roots[view->event], NULL);
}
