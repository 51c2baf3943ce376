// SPDX-License-Identifier: GPL-2.0
/* Matches by name. Addresses, folders and the compiler's suffixes change with every build. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "compare/match.h"

/* Fewer samples do not show how well a file is named, and are not worth a warning. */
#define FEW_SAMPLES 20

struct task {
	const char *name;
	enum side side;
	double samples;
};

/* All objects of one name in one trace. */
struct file {
	const char *name;
	enum side side;
	const struct object *object; /* NULL if there are several */
	double samples, unnamed;
	size_t nr_names;
	bool has_inlined, has_lines;
	struct file *twin;
	enum {
		POOL_NONE,
		POOL_UNNAMED,
		POOL_ALL
	} pool;
};

struct entry {
	struct function *function;
	struct file *file;
	const char *full, *plain; /* with and without what tells namesakes apart */
	bool unnamed;
	const struct matched *matched; /* once it was asked for */
};

/* What a file has under one name. */
struct name {
	bool is_full; /* of some function */
	bool has_leftover; /* a function of this plain name has a full one that the twin lacks */
};

/* Two files that may be one under two names. */
struct candidate {
	struct file *files[NR_SIDES];
	size_t shared;
};

static const char *intern(struct match *match, const char *text)
{
	return hash_intern(&match->comparison->texts, text);
}

void match_add_task(struct match *match, enum side side, const char *name, double samples)
{
	const char *kept = intern(match, name);
	struct task *task = hash_get_or_add(&match->tasks, (uintptr_t)kept, side, sizeof(*task));

	*task = (struct task){ kept, side, task->samples + samples };
}

static struct file *add_file(struct match *match, enum side side, const struct object *object)
{
	const char *name = intern(match, object_stable_name(object));
	struct file *file = hash_get_or_add(&match->files, (uintptr_t)name, side, sizeof(*file));

	if (!file->name)
		*file = (struct file){ name, side, object };
	else if (file->object != object)
		file->object = NULL;
	return file;
}

/* Which clones of a function there are is the compiler's choice, so they count as the function. */
static const char *spell(struct match *match, const struct function *function, unsigned int details)
{
	static const char *const suffixes[] = { ".cold",       ".isra.",     ".part.",
						".constprop.", ".lto_priv.", ".llvm." };
	char *name = function_spell(function, details & ~DETAIL_CLONE);
	char *source = details & DETAIL_SOURCE ? strrchr(name, ' ') : NULL;
	char *rest = source ?: name + strlen(name), *end = rest;
	const char *kept;

	for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++) {
		char *at = strstr(name, suffixes[i]);

		/* Go's names have dots too: "runtime.coldStart". */
		if (at && at < end && strchr("0123456789. ", at[strlen(suffixes[i])]))
			end = at;
	}
	memmove(end, rest, strlen(rest) + 1);
	kept = intern(match, name);
	free(name);
	return kept;
}

static struct name *name_in(struct match *match, const struct file *file, const char *name)
{
	return hash_get_or_add(&match->names, (uintptr_t)file, (uintptr_t)name,
			       sizeof(struct name));
}

void match_add_function(struct match *match, enum side side, struct function *function,
			double samples)
{
	struct entry *entry =
		hash_get_or_add(&match->functions, (uintptr_t)function, 0, sizeof(*entry));

	if (!entry->file) {
		entry->file = add_file(match, side, function->object);
		entry->function = function;
		entry->file->has_inlined |= function->inlined;
		entry->full = spell(match, function, function->details);
		entry->plain = spell(match, function, 0);
		entry->unnamed = !function->inlined &&
				 (!function->end || function->rank == RANK_UNNAMED);
		entry->file->nr_names += !entry->unnamed;
		name_in(match, entry->file, entry->full)->is_full = true;
	}
	entry->file->samples += samples;
	entry->file->unnamed += entry->unnamed ? samples : 0;
}

/* ./old and ./new: the busiest task of each trace, if the other trace has none of its name. */
static void pair_tasks(struct match *match)
{
	const struct task *busiest[NR_SIDES] = { 0 }, *task;

	for (size_t at = 0; (task = hash_next(&match->tasks, &at));) {
		const struct task *best = busiest[task->side];

		if (!hash_get(&match->tasks, (uintptr_t)task->name, !task->side) &&
		    (!best ||
		     (COMPARE(task->samples, best->samples) ?: strcmp(task->name, best->name)) > 0))
			busiest[task->side] = task;
	}
	for (size_t at = 0; (task = hash_next(&match->tasks, &at));)
		if (!busiest[task->side] || task->samples > busiest[task->side]->samples)
			return;
	for_each_side(side)
		match->renamed[side] = busiest[BEFORE] && busiest[AFTER] ? busiest[side]->name :
									   NULL;
}

static void pair(struct file *before, struct file *after)
{
	if (before && after && !before->twin && !after->twin) {
		before->twin = after;
		after->twin = before;
	}
}

static bool is_unpaired(const struct file *file, enum side side)
{
	return file->side == side && !file->twin && file->object &&
	       file->object->kind == OBJECT_FILE;
}

/* The program of the renamed task. A task's name is cut to 15 bytes. */
static struct file *find_program(struct match *match, enum side side)
{
	struct file *file;

	for (size_t at = 0; match->renamed[side] && (file = hash_next(&match->files, &at));)
		if (is_unpaired(file, side) && !strncmp(file->name, match->renamed[side], 15))
			return file;
	return NULL;
}

static void count_shared(struct match *match, struct hash_table *candidates, struct file *after)
{
	const struct entry *entry;

	for (size_t at = 0; (entry = hash_next(&match->functions, &at));) {
		struct candidate *candidate;

		if (!is_unpaired(entry->file, BEFORE) || entry->unnamed ||
		    !hash_get(&match->names, (uintptr_t)after, (uintptr_t)entry->full))
			continue;
		candidate = hash_get_or_add(candidates, (uintptr_t)entry->file, (uintptr_t)after,
					    sizeof(*candidate));
		*candidate = (struct candidate){ { entry->file, after }, candidate->shared + 1 };
	}
}

/* libfoo.so.1.2 and libfoo.so.1.3: most functions of the one with fewer are in both. */
static bool is_likely(const struct candidate *candidate)
{
	const struct file *before = candidate->files[BEFORE], *after = candidate->files[AFTER];

	return !before->twin && !after->twin &&
	       (2 * candidate->shared > before->nr_names ||
		2 * candidate->shared > after->nr_names);
}

static int compare_candidates(const struct candidate *a, const struct candidate *b)
{
	int order = COMPARE(a->shared, b->shared);

	for_each_side(side)
		order = order ?: strcmp(a->files[side]->name, b->files[side]->name);
	return order;
}

static void pair_by_functions(struct match *match)
{
	struct hash_table candidates = { 0 };
	const struct candidate *candidate, *best;
	struct file *file;

	for (size_t at = 0; (file = hash_next(&match->files, &at));)
		if (is_unpaired(file, AFTER))
			count_shared(match, &candidates, file);
	do {
		best = NULL;
		for (size_t at = 0; (candidate = hash_next(&candidates, &at));)
			if (is_likely(candidate) &&
			    (!best || compare_candidates(candidate, best) > 0))
				best = candidate;
		if (best)
			pair(best->files[BEFORE], best->files[AFTER]);
	} while (best);
	hash_clear(&candidates, free);
}

static bool is_same_build(const struct file *file)
{
	const struct object *one = file->object, *other = file->twin->object;
	const struct trace_map *a, *b;

	if (!one || !other || file->name != file->twin->name ||
	    (one->state >= OBJECT_MISSING) != (other->state >= OBJECT_MISSING))
		return false;
	a = &one->identity;
	b = &other->identity;
	if (a->build_id_size || b->build_id_size)
		return a->build_id_size == b->build_id_size &&
		       !memcmp(a->build_id, b->build_id, sizeof(a->build_id));
	return a->file_size && a->file_size == b->file_size && a->file_mtime == b->file_mtime;
}

/* As where only one build is stripped, or is no longer there: its functions would all look gone. */
static bool is_named_worse(const struct file *file)
{
	double unnamed = file->unnamed / file->samples;
	double twins = file->twin->unnamed / fmax(file->twin->samples, 1);

	return file->samples >= FEW_SAMPLES &&
	       ((unnamed > 0.1 && twins < unnamed / 10) || (unnamed == 1 && twins < 0.9));
}

static const char *file_label(struct match *match, const struct file *file)
{
	if (!file->twin || file->twin->name == file->name)
		return file->name;
	if (file->side == AFTER)
		file = file->twin;
	return comparison_text(match->comparison, "%s -> %s", file->name, file->twin->name);
}

static void choose_pool(struct match *match, struct file *file)
{
	struct notes *notes = &match->comparison->notes;

	if (!file->twin || is_same_build(file))
		return;
	if (is_named_worse(file) || is_named_worse(file->twin)) {
		file->pool = POOL_ALL;
		notes_add(
			notes, NOTE_WARNING, "names-differ",
			"One trace has names for code of %s that the other lacks, so all of it is one row.",
			file_label(match, file));
	} else if (file->object && file->object->kind == OBJECT_FILE) {
		file->pool = POOL_UNNAMED;
		if (file->unnamed >= FEW_SAMPLES && file->unnamed > file->samples / 10)
			notes_add(
				notes, NOTE_WARNING, "stripped",
				"Addresses do not match between the two builds of %s, so its code without names is one row. Keep the symbols to compare functions.",
				file_label(match, file));
	}
}

static bool is_in_twin(struct match *match, const struct entry *entry)
{
	return name_in(match, entry->file->twin, entry->full)->is_full;
}

/* Only where it matters, since it reads the DWARF. */
static void look_for_lines(const struct entry *entry)
{
	struct function *function = entry->function;
	struct file *file = entry->file;
	int line;

	if (file->twin->has_inlined && !file->has_lines)
		file->has_lines = file->has_inlined ||
				  (function->end &&
				   object_source_line(function->object, function->start, &line));
}

void match_finish(struct match *match)
{
	const struct entry *entry;
	struct file *file;

	pair_tasks(match);
	for (size_t at = 0; (file = hash_next(&match->files, &at));)
		pair(file, hash_get(&match->files, (uintptr_t)file->name, !file->side));
	pair(find_program(match, BEFORE), find_program(match, AFTER));
	pair_by_functions(match);
	for (size_t at = 0; (file = hash_next(&match->files, &at));)
		choose_pool(match, file);
	for (size_t at = 0; (entry = hash_next(&match->functions, &at));) {
		if (!entry->file->twin)
			continue;
		look_for_lines(entry);
		if (!is_in_twin(match, entry))
			name_in(match, entry->file, entry->plain)->has_leftover = true;
	}
}

bool match_is_comparable(const struct match *match, const struct function *function)
{
	const struct entry *entry = hash_get(&match->functions, (uintptr_t)function, 0);

	return !function->inlined || !entry->file->twin || entry->file->twin->has_lines;
}

static struct matched *get_matched(struct match *match, const char *name, const char *object)
{
	struct matched *matched = hash_get_or_add(&match->matched, (uintptr_t)name,
						  (uintptr_t)object, sizeof(*matched));

	matched->name = name;
	matched->object = object;
	return matched;
}

const struct matched *match_label(struct match *match, const char *name)
{
	return get_matched(match, intern(match, name), NULL);
}

const struct matched *match_task(struct match *match, enum side side, const char *name)
{
	if (intern(match, name) == match->renamed[side])
		name = comparison_text(match->comparison, "%s -> %s", match->renamed[BEFORE],
				       match->renamed[AFTER]);
	return match_label(match, name);
}

static const struct matched *match_entry(struct match *match, const struct entry *entry)
{
	const struct file *file = entry->file;
	const char *object = file_label(match, file);
	struct matched *pool;

	if (file->pool == POOL_ALL || (file->pool == POOL_UNNAMED && entry->unnamed)) {
		pool = get_matched(match,
				   intern(match, file->pool == POOL_ALL ? "[all]" : "[unnamed]"),
				   object);
		pool->is_pool = true;
		return pool;
	}
	/* Parameters, Rust's hashes and the namesakes that call for them come and go. */
	if (file->twin && !is_in_twin(match, entry) &&
	    name_in(match, file->twin, entry->plain)->has_leftover)
		return get_matched(match, entry->plain, object);
	return get_matched(match, entry->full, object);
}

const struct matched *match_function(struct match *match, const struct function *function)
{
	struct entry *entry = hash_get(&match->functions, (uintptr_t)function, 0);

	entry->matched = entry->matched ?: match_entry(match, entry);
	return entry->matched;
}

const struct matched *match_object_of(struct match *match, const struct function *function)
{
	return match_label(match, match_function(match, function)->object);
}

void match_clear(struct match *match)
{
	hash_clear(&match->tasks, free);
	hash_clear(&match->files, free);
	hash_clear(&match->functions, free);
	hash_clear(&match->names, free);
	hash_clear(&match->matched, free);
}
