/* SPDX-License-Identifier: GPL-2.0 */
/* Samples gathered into rows by any mix of keys. Memory grows with the rows, not the samples. */
#ifndef PROFILE_RANKING_H
#define PROFILE_RANKING_H

#include "profile/accesses.h"
#include "profile/tree.h"

enum row_key {
	KEY_SYMBOL = 1 << 0,
	KEY_OBJECT = 1 << 1,
	KEY_LINE = 1 << 2,
	KEY_CONTEXT = 1 << 3,
	KEY_TASK = 1 << 4,
	KEY_PID = 1 << 5,
	KEY_TID = 1 << 6,
	KEY_CPU = 1 << 7,
	KEY_CGROUP = 1 << 8,
	KEY_DATA = 1 << 9,
	KEY_LEVEL = 1 << 10,
};

#define KEYS_OF_CODE (KEY_SYMBOL | KEY_OBJECT | KEY_LINE)
#define KEYS_OF_MEMORY (KEY_DATA | KEY_LEVEL)
#define ANY_CONTEXT NR_CONTEXTS

struct ranking_options {
	unsigned int keys;
	bool by_total; /* rank by total, keep rows that only call, and give the callers of totals */
	unsigned int caller_depth;
};

/* The code that a row stands for; NULL in what the keys leave out. A function stands in for a line. */
struct site {
	struct function *function;
	struct object *object;
	const char *line; /* "path:number"; also NULL where unknown */
};

/* The weight of samples that attribution cannot place for certain. */
struct doubt {
	double self, total;
};

/* The weight of one scope's incomplete chains. Any of them may lack any function. */
struct incomplete {
	double all;
	double in_kernel; /* of those, the ones that may lack kernel functions too */
};

/*
 * A key has a vector of values, one for each event. Few keys have samples of every event, so
 * the vector is sparse: a row is a key with one event's values, and row_value() gives the others.
 */
struct row {
	/* These two change for every frame, so they share a cache line. */
	uint64_t last_sample;
	struct tally total; /* with all that it called */
	struct tally self;
	struct doubt doubt; /* its parts of them */
	double in_incomplete; /* the part of its total that incomplete chains gave */
	const struct incomplete *incomplete; /* or NULL */
	struct node *callers; /* labels are `struct function *`; the heaviest is first */
	double called; /* their weight together */
	struct accesses *accesses; /* of its own samples; NULL if they have none */
	struct row *next_event; /* a ring of the rows of one key */
	uint16_t event;

	/* The key; 0 or NULL in what the options leave out. */
	uint16_t context; /* idle entry and wake-up keep theirs in any ranking of code */
	uint32_t pid, tid, cpu;
	const char *task, *cgroup, *level;
	struct function *data;
	struct site site;
};

/* The part of @incomplete that may lack @row's function. */
static inline double incomplete_for(const struct row *row, const struct incomplete *incomplete)
{
	bool in_kernel = row->site.object && row->site.object->kind == OBJECT_KERNEL;

	return in_kernel ? incomplete->in_kernel : incomplete->all;
}

/* Samples that a node of callers has yet to get. */
struct due {
	struct node *node; /* or NULL */
	double samples, weight;
};

struct ranking {
	struct ranking_options options;
	struct samples *samples;
	/* As of the last snapshot: those with a measure, by event, the heaviest first. */
	struct row **rows;
	size_t nr_rows;
	struct tree callers;
	struct doubt doubts[PMUSTALL_EVENT_LIMIT];

	struct obstack memory; /* of the rows and their accesses */
	uint64_t nr_samples;
	struct function *unattributed;
	struct hash_table by_key, scopes, incomplete, owners, sites, sites_by_address, strings,
		parts;
	const struct scope *by_context[ANY_CONTEXT + 1]; /* the latest scope of each */
	struct stack_sums *sums; /* or NULL */
	struct due due;
	struct step *path;
	struct place *frames;
	struct row **caller_rows;
};

/* A part of a sample, charged to other code than its place. */
struct blame {
	struct place place;
	double fraction;
};

/* Free it before closing @samples. */
struct ranking *ranking_new(struct samples *samples, const struct ranking_options *options);
void ranking_free(struct ranking *ranking);

/* Charges @sample to its place. */
void ranking_add(struct ranking *ranking, const struct sample *sample);

/*
 * Charges it to @blames instead; what their fractions leave of 1 goes to "[unattributed]".
 * With @complete, its cause is surely among them.
 */
void ranking_add_blamed(struct ranking *ranking, const struct sample *sample,
			const struct blame *blames, size_t nr, bool complete);

/*
 * Adds the self of @part, a row of a ranking by symbol and context and at least the keys of this
 * one. Neither may be by line, data or level.
 */
void ranking_add_row(struct ranking *ranking, const struct row *part);

/*
 * Brings the rows, their order, their callers and the coverage up to date, for reading until the
 * next sample. However often it is done, the final result is the same, but for rounding.
 */
void ranking_snapshot(struct ranking *ranking);

/* The row of @row's key for @event, or NULL if that has no samples there. */
const struct row *row_value(const struct row *row, unsigned int event);

/*
 * Orders keys by their names alone, so that rows of two traces match whatever their addresses,
 * builds and folders. Functions of one name in files of one name are therefore equal.
 */
int row_compare_keys(const struct row *a, const struct row *b);

/* What @row is ranked by, its self or its total; and its event. */
const struct tally *ranking_measure(const struct ranking *ranking, const struct row *row);
const struct event_summary *ranking_event(const struct ranking *ranking, const struct row *row);

/* The share of @part, @row's self or total. Its interval allows for doubts and incomplete chains. */
struct share ranking_share(const struct ranking *ranking, const struct row *row,
			   const struct tally *part);

#endif
