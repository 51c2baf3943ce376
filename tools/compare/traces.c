// SPDX-License-Identifier: GPL-2.0
/*
 * Each trace is read into its tree of stacks. Rows are summed only once the names are matched,
 * since two functions of one stack may turn out to be one row, which must count it once.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "compare/traces.h"

/* A row, or a frame of the flame graph. */
struct sums {
	const struct matched *what;
	struct tally tallies[NR_SIDES];
	double in_incomplete[NR_SIDES]; /* the part that incomplete chains gave */
	bool on_path;
	struct change change;
};

/* A pass over one event's stacks in one trace. */
struct walk {
	struct trace_pair *pair;
	struct event_pair *event;
	enum side side;
	struct hash_table rows;
	struct step *path; /* of matched frames */
};

/* Where a walk stands. */
struct position {
	size_t depth;
	const struct matched *owner; /* the row that samples which end here belong to */
	bool incomplete;
};

struct trace_pair *trace_pair_new(struct comparison *comparison,
				  struct samples *const samples[NR_SIDES],
				  const struct compare_options *options, struct error *error)
{
	struct trace_pair *pair = xcalloc(1, sizeof(*pair));

	pair->comparison = comparison;
	pair->match.comparison = comparison;
	pair->options = *options;
	for_each_side(side) {
		pair->samples[side] = samples[side];
		pair->stacks[side].by_function = true;
		pair->stacks[side].without_callers = !options->by_total && !options->with_frames;
	}
	if (!pair_events(pair, error))
		return pair;
	free(pair);
	return NULL;
}

void trace_pair_free(struct trace_pair *pair)
{
	for_each_side(side)
		stacks_clear(&pair->stacks[side]);
	match_clear(&pair->match);
	tree_clear(&pair->tree);
	hash_clear(&pair->frames, free);
	free(pair);
}

static bool has_chains(const struct trace_pair *pair, enum side side)
{
	return pair->samples[side]->info->config_flags & PMUSTALL_CONFIG_CALLCHAIN;
}

/* Stacks with callers would all differ from stacks without. */
static bool compares_chains(const struct trace_pair *pair)
{
	return has_chains(pair, BEFORE) && has_chains(pair, AFTER);
}

void trace_pair_add(struct trace_pair *pair, enum side side, const struct sample *sample)
{
	pair->stacks[side].without_callers |= !compares_chains(pair);
	stacks_add(&pair->stacks[side], pair->samples[side], sample);
}

static bool is_code(const struct node *node)
{
	return node->step.kind >= FRAME_USER && node->step.kind <= FRAME_KERNEL;
}

/* Returns the samples of @node and all below it. A record's size bounds the depth. */
static double introduce(struct match *match, enum side side, const struct node *node)
{
	double samples = node->own_samples;

	for (const struct node *child = node->children; child; child = child->next)
		samples += introduce(match, side, child);
	if (is_code(node))
		match_add_function(match, side, node->step.label, node->own_samples);
	else if (node->step.kind == FRAME_TASK && node->step.label)
		match_add_task(match, side, node->step.label, samples);
	return samples;
}

static const struct matched *frame_of(const struct walk *walk, const struct node *node)
{
	struct match *match = &walk->pair->match;

	if (is_code(node))
		return match_function(match, node->step.label);
	if (node->step.kind == FRAME_TASK)
		return match_task(match, walk->side, node->step.label);
	return match_label(match, node->step.label);
}

/* The row that @node belongs to, or NULL. */
static const struct matched *row_of(const struct walk *walk, const struct node *node)
{
	enum compare_key key = walk->pair->options.key;

	if (key == COMPARE_TASKS || node->step.kind == FRAME_TASK)
		return key == COMPARE_TASKS && node->step.kind == FRAME_TASK ?
			       frame_of(walk, node) :
			       NULL;
	if (node->step.kind == FRAME_MISSING)
		return NULL;
	if (key == COMPARE_OBJECTS && is_code(node))
		return match_object_of(&walk->pair->match, node->step.label);
	return frame_of(walk, node);
}

static struct sums *sums_of(struct hash_table *table, const void *key)
{
	return hash_get_or_add(table, (uintptr_t)key, 0, sizeof(struct sums));
}

static struct sums *row_sums(struct walk *walk, const struct matched *what)
{
	struct sums *sums = sums_of(&walk->rows, what);

	sums->what = what;
	return sums;
}

static void add_own(struct walk *walk, const struct tally *own, struct position at)
{
	struct trace_pair *pair = walk->pair;
	const struct sampling *sampling = &walk->event->sampling[walk->side];
	struct node *merged;

	if (own->samples <= 0)
		return;
	if (!pair->options.by_total)
		tally_merge(&row_sums(walk, at.owner)->tallies[walk->side], own, 1);
	if (!pair->options.with_frames)
		return;
	merged = tree_get(&pair->tree, &walk->event->root.children, walk->path, at.depth);
	node_add(merged, own->samples, own->weight * sampling->scale / sampling->duty);
	tally_merge(&sums_of(&pair->frames, merged)->tallies[walk->side], own, 1);
}

/* A pool's functions call each other, and are one frame. */
static bool repeats_pool(const struct walk *walk, const struct matched *frame, size_t depth)
{
	return depth && walk->path[depth - 1].label == frame && frame->is_pool;
}

struct subtree {
	struct tally tally;
	double in_incomplete;
};

static struct subtree visit(struct walk *walk, const struct node *node, struct position at)
{
	bool shown = !is_code(node) || match_is_comparable(&walk->pair->match, node->step.label);
	const struct matched *frame = frame_of(walk, node),
			     *what = shown ? row_of(walk, node) : NULL;
	struct subtree below = { { node->own_samples, node->own_weight, node->own_squares } };
	struct sums *total = what && walk->pair->options.by_total ? row_sums(walk, what) : NULL;

	if (shown && !repeats_pool(walk, frame, at.depth))
		walk->path[at.depth++] = (struct step){ (void *)frame };
	if (what && node->step.kind != FRAME_INLINED)
		at.owner = what;
	at.incomplete |= node->step.kind == FRAME_MISSING;
	below.in_incomplete = at.incomplete ? node->own_weight : 0;
	add_own(walk, &below.tally, at);
	/* Recursion must not count a sample twice. */
	if (total && total->on_path)
		total = NULL;
	if (total)
		total->on_path = true;
	for (const struct node *child = node->children; child; child = child->next) {
		struct subtree part = visit(walk, child, at);

		tally_merge(&below.tally, &part.tally, 1);
		below.in_incomplete += part.in_incomplete;
	}
	if (total) {
		total->on_path = false;
		tally_merge(&total->tallies[walk->side], &below.tally, 1);
		total->in_incomplete[walk->side] += below.in_incomplete;
	}
	return below;
}

static const struct event_summary *summary_of(const struct trace_pair *pair,
					      const struct event_pair *event, enum side side)
{
	return &pair->samples[side]->summary.events[event->index[side]];
}

static struct change change_of_sums(const struct event_pair *event, const struct sums *sums,
				    const double incomplete[NR_SIDES], double reach)
{
	struct sampled sides[NR_SIDES];

	for_each_side(side)
		sides[side] = (struct sampled){
			&event->sampling[side],
			sums->tallies[side],
			incomplete ? fmax(incomplete[side] - sums->in_incomplete[side], 0) : 0,
		};
	return change_of_samples(sides, reach);
}

/* Wherever lost samples belong, they belong to the whole, unless a filter may have kept them out. */
static struct change change_of_whole(const struct trace_pair *pair, const struct event_pair *event,
				     double reach)
{
	struct sampling sampling[NR_SIDES];
	struct sampled sides[NR_SIDES];

	for_each_side(side) {
		sampling[side] = event->sampling[side];
		sides[side] =
			(struct sampled){ &sampling[side], summary_of(pair, event, side)->all };
		if (sampling[side].scale > 1 && !pair->samples[side]->summary.filtered_out) {
			sampling[side].duty /= sampling[side].scale;
			sampling[side].scale = 1;
			sampling[side].missed = 0;
		}
	}
	return change_of_samples(sides, reach);
}

static void add_rows(struct trace_pair *pair, struct event_pair *event,
		     const struct hash_table *rows, double reach)
{
	struct comparison *comparison = pair->comparison;
	struct compared row = { event->name, event->unit, event->name, .is_whole = true,
				.change = change_of_whole(pair, event, reach) };
	bool lacks_callers = pair->options.by_total && pair->options.key != COMPARE_TASKS;
	double incomplete[NR_SIDES] = { 0 };
	size_t first = comparison->rows.nr;
	const struct sums *sums;

	compared_add(&comparison->totals, &row);
	for_each_side(side)
		for (unsigned int end = CHAIN_COMPLETE + 1; end < NR_CHAIN_ENDS; end++)
			incomplete[side] += summary_of(pair, event, side)->chains[end];
	for (size_t at = 0; (sums = hash_next(rows, &at));) {
		row = (struct compared){ sums->what->name, event->unit, event->name,
					 sums->what->object,
					 .change = change_of_sums(event, sums,
								  lacks_callers ? incomplete : NULL,
								  reach) };
		compared_add(&comparison->rows, &row);
	}
	rank_changes(comparison, first, event);
}

static const struct sums *sum_frames(struct trace_pair *pair, const struct event_pair *event,
				     const struct node *node, double reach)
{
	struct sums *sums = sums_of(&pair->frames, node);

	for (const struct node *child = node->children; child; child = child->next) {
		const struct sums *part = sum_frames(pair, event, child, reach);

		for_each_side(side)
			tally_merge(&sums->tallies[side], &part->tallies[side], 1);
	}
	sums->change = change_allowing(change_of_sums(event, sums, NULL, reach), event->drift);
	return sums;
}

static int compare_frames(const void *left, const void *right)
{
	const struct matched *a = (*(struct node *const *)left)->step.label;
	const struct matched *b = (*(struct node *const *)right)->step.label;

	return strcmp(a->name, b->name) ?: strcmp(a->object ?: "", b->object ?: "");
}

static struct hash_table walk_event(struct trace_pair *pair, struct event_pair *event)
{
	struct walk walk = { .pair = pair, .event = event };

	for_each_side(side) {
		const struct node *root = &pair->stacks[side].roots[event->index[side]];

		walk.side = side;
		walk.path = pair->stacks[side].path;
		for (const struct node *task = root->children; task; task = task->next)
			visit(&walk, task, (struct position){ 0 });
	}
	return walk.rows;
}

void trace_pair_finish(struct trace_pair *pair)
{
	static const char *const kinds[] = { "symbol", "object", "task" };
	struct comparison *comparison = pair->comparison;
	struct hash_table rows[PMUSTALL_EVENT_LIMIT];
	size_t nr_rows = pair->nr_events;

	comparison->of_traces = true;
	comparison->row_kind = kinds[pair->options.key];
	pair_recordings(pair);
	if ((pair->options.by_total || pair->options.with_frames) && !compares_chains(pair))
		notes_add(
			&comparison->notes, NOTE_WARNING, "no-call-chains",
			"Callers and totals are unknown unless both traces have call chains. Record with -g.");
	for_each_side(side) {
		comparison->runs[side] = 1;
		for (unsigned int i = 0; i < pair->nr_events; i++)
			introduce(&pair->match, side,
				  &pair->stacks[side].roots[pair->events[i].index[side]]);
	}
	match_finish(&pair->match);
	for (unsigned int i = 0; i < pair->nr_events; i++) {
		rows[i] = walk_event(pair, &pair->events[i]);
		nr_rows += rows[i].nr;
	}
	for (unsigned int i = 0; i < pair->nr_events; i++) {
		struct event_pair *event = &pair->events[i];

		add_rows(pair, event, &rows[i], change_reach(nr_rows, INFINITY));
		hash_clear(&rows[i], free);
		tree_sum(&event->root, compare_frames);
		sum_frames(pair, event, &event->root, change_reach(pair->tree.nodes.nr, INFINITY));
	}
	summarise_traces(pair);
}

const struct change *trace_pair_frame(const struct trace_pair *pair, const struct node *node)
{
	return &((const struct sums *)hash_get(&pair->frames, (uintptr_t)node, 0))->change;
}
