// SPDX-License-Identifier: GPL-2.0
/* One path along the branch records, then a frontier of paths through the control flow. */
#include <math.h>

#include "annotate/walk.h"

#define MAX_PATHS 128

/* As if so many samples had landed in every block, so that no path is ruled out. */
#define PRIOR_LANDINGS 0.25

/* A path that has come back to the instruction index, with what counted on the way. */
struct path {
	uint32_t index;
	uint32_t surely, perhaps;
	double chance;
};

struct frontier {
	struct path paths[MAX_PATHS];
	size_t nr;
};

static void lose(struct walk *walk, double chance)
{
	walk->open_ended = true;
	walk->lost += chance;
}

/*
 * How likely a branch without a record was mispredicted. Predictors err about as often one
 * way as the other, so one that is never taken by surprise is hardly ever passed by surprise.
 */
static double chance_of_surprise(const struct links *branch)
{
	return fmin(1, ((double)branch->taken_by_surprise + 1) / ((double)branch->not_taken + 1));
}

static void learn_from_records(struct code_cache *cache, struct code *code, uint32_t index,
			       unsigned int branch_flags)
{
	code_link(cache, code);
	code->links[index].taken_by_surprise += !!(branch_flags & PMUSTALL_BRANCH_MISPREDICTED);
	code->links[index].not_taken += !branch_flags;
}

static void add_candidate(struct walk *walk, struct place place, double chance)
{
	struct blame *candidate = walk->candidates, *end = candidate + walk->nr;

	while (candidate < end && (candidate->place.address != place.address ||
				   candidate->place.function != place.function))
		candidate++;
	if (candidate < end)
		candidate->fraction = fmin(1, candidate->fraction + chance);
	else if (walk->nr < MAX_CANDIDATES)
		walk->candidates[walk->nr++] = (struct blame){ place, chance };
	else
		lose(walk, chance);
}

/*
 * The overflow is the event that exactly overshoot others followed. Looks at the instruction
 * that @path has reached, and returns whether an earlier one can still be that.
 */
static bool visit(struct walk *walk, const struct code *code, struct path *path,
		  unsigned int branch_flags)
{
	const struct instruction *instruction = &code->instructions[path->index];
	enum counted counted = cause_counted(walk->cause, instruction, branch_flags);
	double chance = path->chance;

	if (counted == COUNTED_NEVER)
		return true;
	if (counted == COUNTED_PERHAPS && walk->cause == CAUSE_EVERY_MISPREDICTION)
		chance *= chance_of_surprise(&code->links[path->index]);
	if (!walk->counting || path->surely + path->perhaps >= walk->overshoot)
		add_candidate(walk, (struct place){ code->function, instruction->address }, chance);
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

static bool may_go_on(struct walk *walk, unsigned int steps)
{
	if (ends_by_counting(walk) ? steps < MAX_WALK : steps <= walk->max_skid)
		return true;
	if (ends_by_counting(walk))
		lose(walk, 1);
	walk->bounded = true;
	return false;
}

static void add_path(struct walk *walk, struct frontier *frontier, const struct path *path)
{
	for (struct path *same = frontier->paths; same < frontier->paths + frontier->nr; same++) {
		if (same->index == path->index && same->surely == path->surely &&
		    same->perhaps == path->perhaps) {
			same->chance += path->chance;
			return;
		}
	}
	if (frontier->nr < MAX_PATHS)
		frontier->paths[frontier->nr++] = *path;
	else
		lose(walk, path->chance);
}

/* How often an instruction runs, going by the samples that have landed around it so far. */
static double heat(const struct code *code, uint32_t index)
{
	const struct links *block = &code->links[code->links[index].block];

	return ((double)block->block_landings + PRIOR_LANDINGS) / block->block_length;
}

static void step_to(struct walk *walk, const struct code *code, struct path path, uint32_t index,
		    double share, struct frontier *next)
{
	path.index = index;
	path.chance *= share;
	if (visit(walk, code, &path, 0))
		add_path(walk, next, &path);
}

/* Splits @path among the ways into its instruction, by how much each is used. */
static void step_back(struct walk *walk, const struct code *code, const struct path *path,
		      struct frontier *next)
{
	const struct links *links = code->links, *here = &links[path->index];
	double outside = here->from_outside ? PRIOR_LANDINGS : 0, total = outside;

	if (here->after_previous)
		total += heat(code, path->index - 1);
	for (uint32_t jump = here->first_jump; jump != NO_INDEX; jump = links[jump].next_jump)
		total += heat(code, jump);

	if (here->after_previous)
		step_to(walk, code, *path, path->index - 1, heat(code, path->index - 1) / total,
			next);
	for (uint32_t jump = here->first_jump; jump != NO_INDEX; jump = links[jump].next_jump)
		step_to(walk, code, *path, jump, heat(code, jump) / total, next);
	if (here->from_outside)
		lose(walk, path->chance * outside / total);
}

static void follow_control_flow(struct walk *walk, const struct code *code,
				const struct path *start, unsigned int steps)
{
	struct frontier frontiers[2], *now = &frontiers[0], *next = &frontiers[1];

	walk->by_records = false;
	walk->open_ended |= code->has_jump_table;
	now->paths[0] = *start;
	now->nr = 1;
	for (; now->nr && may_go_on(walk, steps); steps++) {
		struct frontier *done = now;

		next->nr = 0;
		for (size_t i = 0; i < now->nr; i++)
			step_back(walk, code, &now->paths[i], next);
		now = next;
		next = done;
	}
}

struct cursor {
	struct code_cache *cache;
	struct trail trail;
	struct code *code;
	struct path path;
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
	const struct code *code = cursor->code;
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

/* Goes to the instruction that ran just before, and gives its record's flags if it has one. */
static enum move move_back(struct cursor *cursor, unsigned int *branch_flags)
{
	const struct instruction *here = &cursor->code->instructions[cursor->path.index];

	while (cursor->trail.nr && cursor->arrival.function == cursor->code->function &&
	       cursor->arrival.address == here->address) {
		const struct pmustall_branch *branch = cursor->trail.branches;
		struct place source;

		drop_records(cursor, 1);
		if (!branch->from)
			continue;
		source = locate(&cursor->trail, branch->from);
		cursor->code = code_of(cursor->cache, source.function);
		cursor->path.index = code_find(cursor->code, source.address);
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
		.code = code,
		.path = { .index = index, .chance = 1 },
	};

	walk->nr = 0;
	walk->lost = 0;
	walk->open_ended = false;
	walk->bounded = false;
	walk->by_records = true;
	if (trail.nr)
		drop_records(&cursor, 0);
	for (unsigned int steps = 0; may_go_on(walk, steps); steps++) {
		unsigned int branch_flags = 0;
		enum move move = move_back(&cursor, &branch_flags);

		if (move == CODE_UNKNOWN)
			lose(walk, 1);
		if (move == RECORDS_END) {
			code_link(cache, cursor.code);
			follow_control_flow(walk, cursor.code, &cursor.path, steps);
		}
		if (move != MOVED)
			return;
		if (walk->cause == CAUSE_EVERY_MISPREDICTION)
			learn_from_records(cache, cursor.code, cursor.path.index, branch_flags);
		if (!visit(walk, cursor.code, &cursor.path, branch_flags))
			return;
	}
}
