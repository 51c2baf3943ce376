// SPDX-License-Identifier: GPL-2.0
/* Charges samples to rows: their own, those of their callers, and what is in doubt. */
#include <math.h>
#include <stdlib.h>

#include "profile/rows.h"
#include "profile/stack_sums.h"
#include "trace/sections.h"
#include "util/alloc.h"

/* Beyond this many paths, only a row's direct callers are added. They take some 60 MB. */
#define MAX_CALLER_NODES 500000

/* A shorter profile would not pay for the table of sums. */
#define SUMS_FROM 5000

struct ranking *ranking_new(struct samples *samples, const struct ranking_options *options)
{
	struct ranking *ranking = xcalloc(1, sizeof(*ranking));

	ranking->options = *options;
	ranking->samples = samples;
	xobstack_init(&ranking->memory);
	ranking->callers.limit = MAX_CALLER_NODES;
	ranking->path = xcalloc(MAX_STACK_FRAMES, sizeof(*ranking->path));
	ranking->frames = xcalloc(MAX_STACK_FRAMES, sizeof(*ranking->frames));
	ranking->caller_rows = xcalloc(MAX_STACK_FRAMES, sizeof(struct row *));
	ranking->unattributed = function_new(
		objects_get_named(&samples->objects, OBJECT_NONE, "[unknown]"), "[unattributed]");
	return ranking;
}

void ranking_free(struct ranking *ranking)
{
	stack_sums_free(ranking->sums);
	tree_clear(&ranking->callers);
	hash_clear(&ranking->by_key, NULL);
	obstack_free(&ranking->memory, NULL);
	hash_clear(&ranking->parts, free);
	hash_clear(&ranking->scopes, free);
	hash_clear(&ranking->incomplete, free);
	hash_clear(&ranking->owners, free);
	hash_clear(&ranking->sites, free);
	hash_clear(&ranking->sites_by_address, NULL);
	hash_clear(&ranking->strings, free);
	function_free(ranking->unattributed);
	free(ranking->path);
	free(ranking->frames);
	free(ranking->caller_rows);
	free(ranking->rows);
	free(ranking);
}

/* One sample, or a part of one, on its way into the rows. */
struct charge {
	double period, fraction;
	struct doubt doubt; /* of the whole sample: its period, or 0 */
	const struct place *callers;
	size_t nr_callers;
	struct incomplete incomplete; /* of the whole sample: its period, or 0 */
	struct route *route; /* is told where it goes; or NULL */
};

/* Puts the callers from @first on into ranking->path, and returns how many. */
static size_t list_callers(struct ranking *ranking, const struct charge *charge, size_t first)
{
	struct step *path = ranking->path;
	size_t nr = 0;

	/* A path that would end in an inlined function goes on to the real one. */
	for (bool inlined = false;
	     first + nr < charge->nr_callers && (nr < ranking->options.caller_depth || inlined);
	     nr++) {
		path[nr].label = charge->callers[first + nr].function;
		inlined = charge->callers[first + nr].function->inlined;
	}
	return nr;
}

static void add_due(struct ranking *ranking)
{
	node_add(ranking->due.node, ranking->due.samples, ranking->due.weight);
	ranking->due.node = NULL;
}

/* A node is seldom in the CPU's cache, so it gets its sample only when the next one comes. */
static void add_callers(struct ranking *ranking, struct row *row, const struct charge *charge,
			size_t first)
{
	struct node *node = tree_get(&ranking->callers, &row->callers, ranking->path,
				     list_callers(ranking, charge, first));

	__builtin_prefetch(node, 1);
	route_add_node(charge->route, node);
	add_due(ranking);
	ranking->due = (struct due){ node, charge->fraction, charge->period * charge->fraction };
}

void ranking_settle(struct ranking *ranking)
{
	add_due(ranking);
	stack_sums_settle(ranking->sums);
}

static void add_totals(struct ranking *ranking, const struct scope *scope, unsigned int event,
		       const struct charge *charge)
{
	/* All are found first, so that the waits for them overlap. */
	for (size_t i = 0; i < charge->nr_callers; i++) {
		bool missing = charge->callers[i].function == ranking->samples->missing;

		ranking->caller_rows[i] =
			missing ? NULL : get_row(ranking, scope, event, &charge->callers[i], true);
		__builtin_prefetch(ranking->caller_rows[i], 1);
	}
	for (size_t i = 0; i < charge->nr_callers; i++) {
		struct row *row = ranking->caller_rows[i];

		/* Recursion must not count a sample twice. */
		if (!row || row->last_sample == ranking->nr_samples)
			continue;
		row->last_sample = ranking->nr_samples;
		route_add_row(charge->route, row);
		tally_add(&row->total, charge->period, charge->fraction);
		if (charge->incomplete.all > 0)
			row->in_incomplete +=
				incomplete_for(row, &charge->incomplete) * charge->fraction;
		if (charge->doubt.total > 0)
			row->doubt.total += charge->doubt.total * charge->fraction;
		if (ranking->options.by_total)
			add_callers(ranking, row, charge, i + 1);
	}
}

/* Inlined functions have totals only, which show among ranked totals and in those of lines. */
static bool shows_inlined(const struct ranking *ranking)
{
	unsigned int keys = ranking->options.keys;

	return ranking->samples->info->config_flags & PMUSTALL_CONFIG_CALLCHAIN &&
	       (keys & KEY_LINE || (keys & KEY_SYMBOL && ranking->options.by_total));
}

/* Finding inlined callers is slow, so it stops where none would show. */
static size_t inlined_depth(const struct ranking *ranking)
{
	bool all = shows_inlined(ranking) || ranking->options.by_total;

	return all ? MAX_CALLERS : ranking->options.caller_depth;
}

/* Puts the frames at @place before the callers, if anything is inlined there. */
static struct charge with_inlined(struct ranking *ranking, const struct place *place,
				  struct charge charge)
{
	size_t nr = shows_inlined(ranking) ? place_frames(*place, ranking->frames) : 1;

	if (nr > 1) {
		for (size_t i = 0; i < charge.nr_callers; i++)
			ranking->frames[nr + i] = charge.callers[i];
		charge.callers = ranking->frames;
		charge.nr_callers += nr;
	}
	return charge;
}

static void add_access(struct ranking *ranking, struct row *row, const struct sample *sample,
		       double fraction)
{
	static const struct accesses none;

	row->accesses = row->accesses ?: obstack_copy(&ranking->memory, &none, sizeof(none));
	accesses_add(row->accesses, &ranking->parts, sample, fraction);
}

static void add_at(struct ranking *ranking, const struct sample *sample, const struct place *place,
		   const struct charge *charge)
{
	unsigned int keys = ranking->options.keys, event = sample->raw->event;
	bool apart = keys & KEYS_OF_CODE && is_idle_edge(sample->raw->context);
	const struct scope *scope = get_scope(ranking, sample, keys & KEY_CONTEXT);
	struct row *row = get_row(ranking, apart ? get_scope(ranking, sample, true) : scope, event,
				  place, false);
	struct charge whole = with_inlined(ranking, place, *charge);

	/* The totals are added while this is on its way. */
	tree_fetch(&ranking->callers, &row->callers, ranking->path,
		   list_callers(ranking, charge, 0));
	row->last_sample = ++ranking->nr_samples;
	route_add_row(charge->route, row);
	tally_add(&row->self, charge->period, charge->fraction);
	tally_add(&row->total, charge->period, charge->fraction);
	row->doubt.self += charge->doubt.self * charge->fraction;
	row->doubt.total += charge->doubt.total * charge->fraction;
	if (charge->incomplete.all > 0) {
		struct incomplete *incomplete = incomplete_of(ranking, scope, event);

		incomplete->all += charge->incomplete.all * charge->fraction;
		incomplete->in_kernel += charge->incomplete.in_kernel * charge->fraction;
		row->in_incomplete += incomplete_for(row, &charge->incomplete) * charge->fraction;
		if (charge->route)
			charge->route->incomplete = incomplete;
	}
	if (sample->access)
		add_access(ranking, row, sample, charge->fraction);
	add_totals(ranking, scope, event, &whole);
	add_callers(ranking, row, charge, 0);
}

static struct doubt find_doubt(struct ranking *ranking, const struct sample *sample,
			       const struct blame *blames, size_t nr, bool complete)
{
	double period = sample->weight;

	if (!complete || !share_a_row(ranking, blames, nr))
		return (struct doubt){ period, period };
	for (size_t i = 0; i < nr; i++)
		if (blames[i].place.function != sample->place.function ||
		    (shows_inlined(ranking) && !place_same_frames(blames[i].place, blames->place)))
			return (struct doubt){ .total = period };
	return (struct doubt){ 0 };
}

/* The kernel's part of a chain is whole if user code follows it. */
static struct incomplete find_incomplete(const struct sample *sample, enum chain_end end)
{
	double period = sample->weight;
	struct callchain chain;

	if (end <= CHAIN_COMPLETE)
		return (struct incomplete){ 0 };
	chain = sample_callchain(sample->raw);
	if (sample->raw->mode == PMUSTALL_MODE_USER || chain.nr > chain.nr_kernel)
		return (struct incomplete){ .all = period };
	return (struct incomplete){ period, period };
}

void ranking_add_blamed(struct ranking *ranking, const struct sample *sample,
			const struct blame *blames, size_t nr, bool complete)
{
	struct charge charge = { .period = sample->weight };
	size_t nr_callers = 0;
	double left = 1;

	if (ranking->options.keys & KEYS_OF_CODE) {
		enum chain_end end;

		nr_callers = samples_callers(ranking->samples, sample, inlined_depth(ranking),
					     &charge.callers, &end);
		charge.incomplete = find_incomplete(sample, end);
		charge.doubt = find_doubt(ranking, sample, blames, nr, complete);
	}
	ranking->doubts[sample->raw->event].self += charge.doubt.self;
	ranking->doubts[sample->raw->event].total += charge.doubt.total;
	for (size_t i = 0; i < nr; i++) {
		charge.fraction = blames[i].fraction;
		/* The chain says nothing of another function's callers. */
		charge.nr_callers =
			blames[i].place.function == sample->place.function ? nr_callers : 0;
		add_at(ranking, sample, &blames[i].place, &charge);
		left -= charge.fraction;
	}
	if (left > 1e-9) {
		charge.fraction = left;
		charge.nr_callers = 0;
		add_at(ranking, sample, &(struct place){ ranking->unattributed, 0 }, &charge);
	}
}

/* Samples with one digest go to the same rows and callers. */
static uint64_t route_digest(struct ranking *ranking, const struct sample *sample)
{
	const struct scope *scope = get_scope(ranking, sample, ranking->options.keys & KEY_CONTEXT);
	uint64_t digest = samples_stack_digest(ranking->samples, sample);

	digest = digest_add(digest,
			    scope_and_event(scope, sample->raw->event) << 8 | sample->raw->context);
	return digest_add(digest, shows_inlined(ranking) ? sample->place.address : 0);
}

/*
 * Spreads stacks over the table of sums by what can be seen before a sample is resolved. It tells
 * fewer apart than the digest does, and only speed depends on it.
 */
static uint64_t route_hint(const struct ranking *ranking, const struct raw_stack *stack)
{
	const struct pmustall_sample *raw = stack->raw;
	unsigned int keys = ranking->options.keys;
	uint64_t code = shows_inlined(ranking) ? raw->ip : raw->ip >> 12;
	uint64_t owner = keys & KEY_TID ? raw->tid : keys & KEY_PID ? raw->pid : 0;

	return hash_words(stack->digest + code,
			  owner << 16 | (keys & KEY_CPU ? raw->header.cpu : 0));
}

static void add_by_stack(struct ranking *ranking, const struct sample *sample)
{
	uint64_t digest = stack_sums_key(route_hint(ranking, &ranking->samples->stack),
					 route_digest(ranking, sample));
	struct route route;
	struct charge charge;

	if (ranking->samples->next.raw)
		stack_sums_fetch(ranking->sums, route_hint(ranking, &ranking->samples->next));
	if (stack_sums_add(ranking->sums, digest, sample->weight, ranking->nr_samples + 1,
			   &route.end)) {
		ranking->nr_samples++;
		samples_count_chain(ranking->samples, sample, route.end);
		return;
	}
	charge = (struct charge){ .period = sample->weight, .fraction = 1, .route = &route };
	charge.nr_callers = samples_callers(ranking->samples, sample, inlined_depth(ranking),
					    &charge.callers, &route.end);
	charge.incomplete = find_incomplete(sample, route.end);
	route.incomplete = NULL;
	route.lacks_kernel = charge.incomplete.in_kernel > 0;
	route.nr_rows = 0;
	route.nr_nodes = 0;
	add_at(ranking, sample, &sample->place, &charge);
	stack_sums_keep(ranking->sums, digest, &route);
}

void ranking_add(struct ranking *ranking, const struct sample *sample)
{
	if (ranking->nr_samples == SUMS_FROM && ranking->options.keys & KEYS_OF_CODE &&
	    ranking->samples->info->config_flags & PMUSTALL_CONFIG_CALLCHAIN)
		ranking->sums = stack_sums_new();
	if (ranking->sums && !sample->access)
		add_by_stack(ranking, sample);
	else
		ranking_add_blamed(ranking, sample, &(struct blame){ sample->place, 1 }, 1, true);
}

void ranking_add_row(struct ranking *ranking, const struct row *part)
{
	unsigned int keys = ranking->options.keys;
	bool apart = keys & KEYS_OF_CODE && is_idle_edge(part->context);
	const struct scope wanted = {
		.context = apart || keys & KEY_CONTEXT ? part->context : ANY_CONTEXT,
		.pid = keys & KEY_PID ? part->pid : 0,
		.tid = keys & KEY_TID ? part->tid : 0,
		.cpu = keys & KEY_CPU ? part->cpu : 0,
		.task = keys & KEY_TASK ? part->task : NULL,
		.cgroup = keys & KEY_CGROUP ? part->cgroup : NULL,
	};
	struct row *row = get_row(ranking, intern_scope(ranking, &wanted), part->event,
				  &(struct place){ part->site.function }, false);

	tally_merge(&row->self, &part->self, 1);
}

const struct tally *ranking_measure(const struct ranking *ranking, const struct row *row)
{
	return ranking->options.by_total ? &row->total : &row->self;
}

const struct event_summary *ranking_event(const struct ranking *ranking, const struct row *row)
{
	return &ranking->samples->summary.events[row->event];
}

/* What incomplete chains may keep from @row's total. */
static double missing_weight(const struct row *row)
{
	double all = row->incomplete ? incomplete_for(row, row->incomplete) : 0;

	/* The two sums are rounded apart. */
	return row->in_incomplete < all * (1 - 1e-9) ? all - row->in_incomplete : 0;
}

struct share ranking_share(const struct ranking *ranking, const struct row *row,
			   const struct tally *part)
{
	const struct event_summary *event = ranking_event(ranking, row);
	const struct doubt *all = &ranking->doubts[row->event];
	double own = part == &row->self ? row->doubt.self : row->doubt.total;
	double any = part == &row->self ? all->self : all->total;
	double missing = part == &row->self ? 0 : missing_weight(row);
	struct tally least = { 0 }, most;
	struct share share;

	if (row->site.function == ranking->unattributed)
		return event_share(event, part);
	if (part->weight > 0)
		tally_merge(&least, part, fmax(1 - own / part->weight, 0));
	most = least;
	tally_merge(&most, &event->all, (any + missing) / event->all.weight);
	share = event_share_between(event, &least, part, &most);
	share.is_least = missing > 0;
	return share;
}
