// SPDX-License-Identifier: GPL-2.0
/* Versions share their nodes, so each costs a few allocations however many maps it has. */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/param.h>

#include "record/spaces.h"
#include "util/alloc.h"

/* Fewer processes than this are not worth a look. */
#define FEW_SPACES 64

struct version {
	uint64_t since;
	struct maps maps;
	struct version *older;
};

struct space {
	uint32_t pid;
	struct version *latest;
	uint64_t gone_by; /* 0 unless its process was found to have gone */
	bool is_unsettled;
	struct space *next_unsettled;
};

static const struct maps no_maps;

static void unsettle(struct spaces *spaces, struct space *space)
{
	if (space->is_unsettled)
		return;
	space->is_unsettled = true;
	space->next_unsettled = spaces->unsettled;
	spaces->unsettled = space;
}

/* Returns the space, whose latest version starts as a copy of the one before. */
static struct space *change(struct spaces *spaces, uint32_t pid, uint64_t time)
{
	struct space *space = hash_get_or_add(&spaces->by_pid, pid, 0, sizeof(*space));
	struct last_change *last = &spaces->changes[pid % NR_CHANGE_SLOTS];
	struct version *older = space->latest;

	*last = (struct last_change){ MAX(last->time, time), last->count + 1 };
	space->pid = pid;
	if (older && older->since >= time)
		return space;
	space->latest = xcalloc(1, sizeof(*space->latest));
	*space->latest =
		(struct version){ time, maps_copy(older ? &older->maps : &no_maps), older };
	unsettle(spaces, space);
	return space;
}

void spaces_map(struct spaces *spaces, uint32_t pid, uint64_t time, const struct map *map)
{
	maps_insert(&change(spaces, pid, time)->latest->maps, map);
}

void spaces_exec(struct spaces *spaces, uint32_t pid, uint64_t time)
{
	maps_clear(&change(spaces, pid, time)->latest->maps);
}

void spaces_fork(struct spaces *spaces, uint32_t pid, uint64_t time, uint32_t parent)
{
	struct maps inherited = maps_copy(spaces_at(spaces, parent, time));
	struct space *space = change(spaces, pid, time);

	maps_clear(&space->latest->maps);
	space->latest->maps = inherited;
	space->gone_by = 0;
}

static struct version *version_at(const struct space *space, uint64_t time)
{
	struct version *version = space->latest;

	while (version->since > time && version->older)
		version = version->older;
	return version;
}

const struct maps *spaces_at(const struct spaces *spaces, uint32_t pid, uint64_t time)
{
	const struct space *space = hash_get(&spaces->by_pid, pid, 0);

	return space ? &version_at(space, time)->maps : &no_maps;
}

static void free_versions(struct version **first)
{
	while (*first) {
		struct version *version = *first;

		*first = version->older;
		maps_clear(&version->maps);
		free(version);
	}
}

static void free_space(void *value)
{
	struct space *space = value;

	free_versions(&space->latest);
	free(space);
}

/* EXIT records can be lost, and do not say which thread was the last, so ask the kernel. */
static void find_gone(struct spaces *spaces, uint64_t now)
{
	struct space *space;

	spaces->nr_living = 0;
	for (size_t at = 0; (space = hash_next(&spaces->by_pid, &at));) {
		if (!space->gone_by && kill((pid_t)space->pid, 0) && errno == ESRCH) {
			space->gone_by = now;
			unsettle(spaces, space);
		}
		spaces->nr_living += !space->gone_by;
	}
}

void spaces_forget(struct spaces *spaces, uint64_t horizon, uint64_t now)
{
	struct space *next = spaces->unsettled;

	spaces->unsettled = NULL;
	while (next) {
		struct space *space = next;

		next = space->next_unsettled;
		space->is_unsettled = false;
		free_versions(&version_at(space, horizon)->older);
		if (space->gone_by && space->gone_by < horizon) {
			hash_remove(&spaces->by_pid, space->pid, 0);
			free_space(space);
		} else if (space->gone_by || space->latest->older) {
			unsettle(spaces, space);
		}
	}
	if (spaces->by_pid.nr > 2 * spaces->nr_living + FEW_SPACES)
		find_gone(spaces, now);
}

void spaces_clear(struct spaces *spaces)
{
	hash_clear(&spaces->by_pid, free_space);
	*spaces = (struct spaces){ 0 };
}
