/* SPDX-License-Identifier: GPL-2.0 */
/* Which instructions can cause an event. A trace keeps it, for attributing samples. */
#ifndef EVENTS_KIND_H
#define EVENTS_KIND_H

#include <stdint.h>

enum event_kind {
	CAUSE_ANY, /* cycles, and whatever we know nothing of */
	CAUSE_EVERY_INSTRUCTION,
	CAUSE_EVERY_BRANCH,
	CAUSE_EVERY_MISPREDICTION,
	CAUSE_SOME_BRANCH,
	CAUSE_LOAD,
	CAUSE_STORE,
	CAUSE_ACCESS,
};

/* The kind of @config on a core of @known, which its vendor calls @name; that may be NULL. */
struct known_model;
enum event_kind event_kind_of(const struct known_model *known, uint64_t config, const char *name);

/* As a trace spells it. An unknown word is CAUSE_ANY. */
const char *event_kind_name(enum event_kind kind);
enum event_kind event_kind_parse(const char *name);

#endif
