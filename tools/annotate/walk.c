// SPDX-License-Identifier: GPL-2.0
/* One path along the branch records, then a frontier of paths through the control flow. */
#include <math.h>
#include <stdlib.h>

#include "annotate/walk.h"
#include "annotate/ways.h"

#define MAX_PATHS 128
/* In code that we cannot see, about one instruction in so many is a load, a store or a branch. */
#define CANDIDATE_SPACING 4

/* A path that has come back to the instruction index, with what counted on the way. */
struct walk_path {
	struct code *code;
	struct call *caller; /* that entered code, if the path came back through its return */
	uint32_t index;
	uint32_t surely, perhaps;
	double chance;
};

struct frontier {
	struct walk_path paths[MAX_PATHS];
	size_t nr;
};

/* Without counting, the rest of the skid holds candidates that we cannot see. */
static void lose(struct walk *walk, double chance)
{
	double unseen = walk->counting ? 1 : (double)walk->max_skid - walk->steps;

	if (walk->cause != CAUSE_ANY && walk->cause != CAUSE_EVERY_INSTRUCTION)
		unseen /= CANDIDATE_SPACING;
	walk->open_ended = true;
	walk->lost += chance * fmax(unseen, 1);
}

/*
 * How likely a branch without a record was mispredicted. Predictors err about as often one
 * way as the other, so one that is never taken by surprise is hardly ever passed by surprise.
 */
static double chance_of_surprise(const struct links *branch)
{
	return fmin(1, ((double)branch->taken_by_surprise + 1) / ((double)branch->not_taken + 1));
}

static void learn_from_records(struct links *branch, unsigned int branch_flags)
{
	branch->taken_by_surprise += !!(branch_flags & PMUSTALL_BRANCH_MISPREDICTED);
	branch->not_taken += !branch_flags;
}

static void add_candidate(struct walk *walk, const struct walk_path *path, double chance)
{
	struct place place = { path->code->function,
			       path->code->instructions[path->index].address };
	uint32_t *slot = &path->code->links[path->index].candidate;
	struct blame *known = &walk->candidates[*slot];

	if (*slot < walk->nr && known->place.address == place.address &&
	    known->place.function == place.function) {
		known->fraction += chance;
	} else if (walk->nr < MAX_CANDIDATES) {
		*slot = walk->nr++;
		walk->candidates[*slot] = (struct blame){ place, chance };
	} else {
		walk->open_ended = true;
		walk->lost += chance;
	}
}

/*
 * The overflow is the event that exactly overshoot others followed. Looks at the instruction
 * that @path has reached, and returns whether an earlier one can still be that.
 */
static bool visit(struct walk *walk, struct walk_path *path, unsigned int branch_flags)
{
	const struct code *code = path->code;
	const struct instruction *instruction = &code->instructions[path->index];
	enum counted counted = cause_counted(walk->cause, instruction, branch_flags);
	double chance = path->chance;

	if (counted == COUNTED_NEVER)
		return true;
	if (counted == COUNTED_PERHAPS && walk->cause == CAUSE_EVERY_MISPREDICTION)
		chance *= chance_of_surprise(&code->links[path->index]);
	if (!walk->counting || path->surely + path->perhaps >= walk->overshoot)
		add_candidate(walk, path, chance);
	if (!walk->counting)
		return true;
	if (counted == COUNTED_SURELY)
		path->surely++;
	else if (path->perhaps < walk->overshoot)
		path->perhaps++;
	return path->surely <= walk->overshoot;
}

/* Where counting must come to an end by itself, nothing need be assumed about the skid. */
static bool ends_by_counting(const struct walk *walk)
{
	return walk->counting &&
	       (walk->cause == CAUSE_EVERY_INSTRUCTION || walk->cause == CAUSE_EVERY_BRANCH);
}

static bool may_go_on(struct walk *walk)
{
	if (ends_by_counting(walk) ? walk->steps < MAX_WALK : walk->steps <= walk->max_skid)
		return true;
	if (ends_by_counting(walk))
		lose(walk, 1);
	walk->bounded = true;
	return false;
}

static bool is_at(const struct walk_path *path, const struct walk_path *other)
{
	return path->code == other->code && path->index == other->index;
}

static void add_path(struct walk *walk, struct frontier *frontier, const struct walk_path *path)
{
	uint32_t *first = &path->code->links[path->index].path;

	if (*first >= frontier->nr || !is_at(&frontier->paths[*first], path))
		*first = frontier->nr;
	for (struct walk_path *same = frontier->paths + *first;
	     same < frontier->paths + frontier->nr; same++) {
		if (is_at(same, path) && same->caller == path->caller &&
		    same->surely == path->surely && same->perhaps == path->perhaps) {
			same->chance += path->chance;
			return;
		}
	}
	if (frontier->nr < MAX_PATHS)
		frontier->paths[frontier->nr++] = *path;
	else
		lose(walk, path->chance);
}

/* The call just before @path, once for all paths, so that they merge. NULL if there is no room. */
static struct call *intern_call(struct walk *walk, const struct walk_path *path)
{
	struct call *call = walk->calls;

	for (; call < walk->calls + walk->nr_calls; call++)
		if (call->code == path->code && call->index == path->index - 1 &&
		    call->next == path->caller)
			return call;
	if (walk->nr_calls == MAX_CALLS)
		return NULL;
	walk->nr_calls++;
	*call = (struct call){ path->code, path->index - 1, path->caller };
	return call;
}

/*
 * Once the cause may be anywhere, an unlikely path adds only to the list of candidates. That is
 * worth much less where every instruction is on it.
 */
static bool is_negligible(const struct walk *walk, double chance)
{
	return walk->open_ended && chance < (walk->cause == CAUSE_ANY ? 1e-4 : 1e-9);
}

static void take_way(struct walk *walk, struct walk_path path, const struct way *way,
		     struct frontier *next)
{
	if (way->kind == WAY_RETURN)
		path.caller = intern_call(walk, &path);
	else if (way->kind == WAY_CALL && path.caller)
		path.caller = path.caller->next;
	path.code = way->code;
	path.index = way->index;
	path.chance *= way->share;
	walk->open_ended |= way->code->has_hidden_ways;
	if (!visit(walk, &path, 0))
		return;
	if (is_negligible(walk, path.chance))
		lose(walk, path.chance);
	else
		add_path(walk, next, &path);
}

static void step_back(struct walk *walk, struct code_cache *cache, const struct walk_path *path,
		      struct frontier *next)
{
	struct ways ways;

	ways_into(&ways, cache, path->code, path->index, path->caller);
	if (ways.unknown > 0)
		lose(walk, path->chance * ways.unknown);
	for (size_t i = 0; i < ways.nr; i++)
		take_way(walk, *path, &ways.all[i], next);
}

static int likeliest_first(const void *one, const void *other)
{
	const struct walk_path *a = one, *b = other;

	return COMPARE(b->chance, a->chance);
}

static void follow_control_flow(struct walk *walk, struct code_cache *cache,
				const struct walk_path *start)
{
	struct frontier frontiers[2], *now = &frontiers[0], *next = &frontiers[1];

	walk->by_records = false;
	walk->open_ended |= start->code->has_hidden_ways;
	now->paths[0] = *start;
	now->nr = 1;
	for (; now->nr && may_go_on(walk); walk->steps++) {
		struct frontier *done = now;

		/* If the next frontier overflows, it then loses the least. */
		if (now->nr > MAX_PATHS / 2)
			qsort(now->paths, now->nr, sizeof(*now->paths), likeliest_first);
		next->nr = 0;
		for (size_t i = 0; i < now->nr; i++)
			step_back(walk, cache, &now->paths[i], next);
		now = next;
		next = done;
	}
}

struct cursor {
	struct code_cache *cache;
	struct trail trail;
	struct walk_path path;
	struct place arrival; /* where the newest record that is left led */
	bool checked; /* the code can run from there to here without a branch */
};

static struct place locate(const struct trail *trail, uint64_t address)
{
	return samples_locate(trail->samples, trail->sample, address);
}

static void drop_records(struct cursor *cursor, size_t nr)
{
	struct trail *trail = &cursor->trail;

	cursor->checked = false;
	trail->branches += nr;
	trail->nr -= nr;
	/* A way into the kernel comes back, with a record, to where it left. */
	for (; trail->nr && !trail->branches->to; trail->nr--)
		trail->branches++;
	if (trail->nr)
		cursor->arrival = locate(trail, trail->branches->to);
}

static bool runs_straight(const struct cursor *cursor)
{
	const struct code *code = cursor->path.code;
	uint32_t index = NO_INDEX;

	if (cursor->trail.nr && cursor->arrival.function == code->function)
		index = code_find(code, cursor->arrival.address);
	while (index < cursor->path.index && falls_through(&code->instructions[index]))
		index++;
	return index == cursor->path.index;
}

enum move {
	MOVED,
	RECORDS_END, /* or they contradict the code, as after a signal */
	CODE_UNKNOWN,
};

/* For a branch that it fused with the comparison before it, AMD records the comparison. */
static uint32_t find_branch(const struct code *code, uint64_t address)
{
	uint32_t index = code_find(code, address);

	if (index == NO_INDEX || index + 1 == code->nr)
		return index;
	return index + (code->instructions[index].flow == FLOW_NEXT &&
			code->instructions[index + 1].conditional);
}

/* Goes to the instruction that ran just before, and gives its record's flags if it has one. */
static enum move move_back(struct cursor *cursor, unsigned int *branch_flags)
{
	const struct instruction *here = &cursor->path.code->instructions[cursor->path.index];

	while (cursor->trail.nr && cursor->arrival.function == cursor->path.code->function &&
	       cursor->arrival.address == here->address) {
		const struct pmustall_branch *branch = cursor->trail.branches;
		struct place source;

		drop_records(cursor, 1);
		if (!branch->from)
			continue;
		source = locate(&cursor->trail, branch->from);
		cursor->path.code = code_of(cursor->cache, source.function);
		code_link(cursor->cache, cursor->path.code);
		cursor->path.index = find_branch(cursor->path.code, source.address);
		*branch_flags = branch->flags;
		return cursor->path.index == NO_INDEX ? CODE_UNKNOWN : MOVED;
	}
	cursor->checked = cursor->checked || runs_straight(cursor);
	if (!cursor->checked)
		return RECORDS_END;
	cursor->path.index--;
	return MOVED;
}

void walk_back(struct walk *walk, struct code_cache *cache, struct code *code, uint32_t index,
	       struct trail trail)
{
	struct cursor cursor = {
		.cache = cache,
		.trail = trail,
		.path = { .code = code, .index = index, .chance = 1 },
	};

	walk->nr = 0;
	walk->nr_calls = 0;
	walk->lost = 0;
	walk->open_ended = false;
	walk->bounded = false;
	walk->by_records = true;
	/* An interrupt can land in the middle of a string instruction, which is then the IP. */
	if (code->instructions[index].repeats && !walk->counting)
		visit(walk, &cursor.path, 0);
	if (trail.nr)
		drop_records(&cursor, 0);
	for (walk->steps = 0; may_go_on(walk); walk->steps++) {
		unsigned int branch_flags = 0;
		enum move move = move_back(&cursor, &branch_flags);

		if (move == CODE_UNKNOWN)
			lose(walk, 1);
		if (move == RECORDS_END)
			follow_control_flow(walk, cache, &cursor.path);
		if (move != MOVED)
			return;
		if (walk->cause == CAUSE_EVERY_MISPREDICTION)
			learn_from_records(&cursor.path.code->links[cursor.path.index],
					   branch_flags);
		if (!visit(walk, &cursor.path, branch_flags))
			return;
	}
}
