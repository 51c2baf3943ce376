/* SPDX-License-Identifier: GPL-2.0 */
/* The frames at one address: the functions inlined there, and the real one that holds them. */
#ifndef SYMBOLS_FRAMES_H
#define SYMBOLS_FRAMES_H

#include "symbols/object.h"

#define MAX_FRAMES_AT_PLACE 128

/* Fills @frames, innermost first and ending with @place itself, and returns their number. */
size_t place_frames(struct place place, struct place frames[MAX_FRAMES_AT_PLACE]);

/* Starts to bring what place_frames() will need into the CPU's cache. */
void place_fetch_frames(struct objects *objects, struct place place);

/* Whether two places of one function lie in the same inlined call, or both in none. */
bool place_same_frames(struct place a, struct place b);

/* The source file and *@line at which @frame's function stands, as object_source_line() gives. */
const char *frame_line(struct place frame, int *line);

/*
 * The line that stands for @place. Where a library's code was inlined into the user's own,
 * that is the user's line, not the header's.
 */
const char *place_line(struct place place, int *line);

#endif
