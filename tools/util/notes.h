/* SPDX-License-Identifier: GPL-2.0 */
/* The one type of warnings and explanations. Whoever finds one adds it, and prints nothing. */
#ifndef UTIL_NOTES_H
#define UTIL_NOTES_H

#include <stddef.h>

enum note_topic {
	NOTE_WARNING, /* something is missing or doubtful; it stands at the top */
	NOTE_INFO,
	/* These explain one section of a report, and are printed under it. */
	NOTE_PROFILE,
	NOTE_METHOD, /* of the profile too, but true of every trace that is recorded that way */
	NOTE_OVERSHOOT,
	NOTE_IDLE,
	/* Matters only now, as "waiting for" does. It is not kept, so any thread may add one. */
	NOTE_PROGRESS,
};

struct note {
	enum note_topic topic;
	char *code; /* stable, for programs: "cut-short" */
	char *message; /* may hold users' text */
};

/* Starts zeroed. */
struct notes {
	struct note *all;
	size_t nr;
	void (*announce)(const struct note *note); /* optional; gets each one as it is added */
};

/*
 * Returns the message as @notes keeps it, or NULL. A note that is there already is not added
 * again. @notes may be NULL, if nobody listens.
 */
__attribute__((format(printf, 4, 5))) const char *notes_add(struct notes *notes,
							    enum note_topic topic, const char *code,
							    const char *format, ...);

void notes_add_all(struct notes *notes, const struct notes *more);

/* The first with @code, or NULL. */
const struct note *notes_find(const struct notes *notes, const char *code);

void notes_clear(struct notes *notes);

#endif
