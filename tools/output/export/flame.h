/* SPDX-License-Identifier: GPL-2.0 */
/* A flame graph of any tree of stacks. */
#ifndef EXPORT_FLAME_H
#define EXPORT_FLAME_H

#include <stdio.h>

#include "output/export/export.h"

struct flame_colour {
	const char *class, *legend;
};

/* How one frame is shown. */
struct flame_look {
	const char *name;
	unsigned int colour, shade; /* an index into the flame's colours; and 0 to 2 */
	char details[256]; /* follow its name when it is pointed at */
};

struct flame {
	const struct node *root; /* summed up */
	const struct flame_colour *colours; /* ends with an empty one */
	int legend_step; /* pixels from one colour of the legend to the next */
	const char *width_is;
	void (*look)(const struct flame *flame, const struct node *node, struct flame_look *look);
	const void *data;
};

struct flame flame_of_profile(const struct export_view *view, unsigned int event);

/* An <svg> element at @top pixels, and the height that it takes. */
void flame_draw(FILE *out, const struct flame *flame, int top);
int flame_pixels(const struct flame *flame);

/* A file of its own. The messages of @remarks stand below the title. */
void flame_draw_file(FILE *out, const struct flame *flame, const char *title,
		     const struct notes *remarks);

#endif
