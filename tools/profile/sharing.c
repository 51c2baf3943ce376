// SPDX-License-Identifier: GPL-2.0
/*
 * Most lines of a large array are sampled once. So a line waits in a table of fixed size, where
 * another may displace it, and gets memory of its own at its first transfer.
 */
#include <stdlib.h>
#include <string.h>

#include "profile/sharing.h"

#define RECENT_LINES 262144
/* Data that one thread fills, another changes and the first reads back moves without harm. */
#define LEAST_TRANSFERS 4

struct recent_line {
	uint64_t space, number;
	struct line_visit last;
};

/* Every idle task has tid 0, and so has each task of another namespace. */
static uint32_t thread_of(const struct pmustall_sample *sample)
{
	return sample->tid ?: ~sample->header.cpu;
}

/* Makes @now the *@last. A thread that migrates takes its lines along, and shares them with nobody. */
static bool is_transfer(struct line_visit *last, struct line_visit now,
			const struct pmustall_memory *access)
{
	bool elsewhere = last->tid != now.tid && last->cpu != now.cpu;
	bool moved = last->tid && elsewhere && (last->writes || now.writes);

	/* A line stays modified while its writer reads it. */
	now.writes |= last->writes && last->cpu == now.cpu;
	*last = now;
	return moved || access->snoop == PMUSTALL_SNOOP_MODIFIED;
}

static struct line_use *get_use(struct sharing *sharing, struct shared_line *line,
				unsigned int offset, const struct sample *sample)
{
	struct function *function = sample->place.function;
	struct line_use *use = hash_get_or_add(&sharing->uses, (uintptr_t)&line->toucher[offset],
					       (uintptr_t)function,
					       sizeof(*use) + sharing->nr_cpus);
	struct line_use **link = &line->uses;

	if (use->function)
		return use;
	while (*link && (*link)->offset <= offset)
		link = &(*link)->next;
	*use = (struct line_use){ *link, offset, sample->data.place, function };
	*link = use;
	return use;
}

static void add_use(struct sharing *sharing, struct shared_line *line, const struct sample *sample)
{
	unsigned int offset = sample->access->address % CACHE_LINE_BYTES;
	struct line_use *use = get_use(sharing, line, offset, sample);
	uint32_t thread = thread_of(sample->raw);
	uint64_t bit = 1ULL << offset;

	accesses_add(&use->accesses, &sharing->parts, sample, 1);
	use->on_cpu[sample->raw->header.cpu] = true;
	use->samples++;
	line->samples++;
	line->by_several |= line->toucher[offset] && line->toucher[offset] != thread ? bit : 0;
	line->written |= access_writes(sample->access) ? bit : 0;
	line->toucher[offset] = thread;
}

/* Returns the line if this is its first transfer. */
static struct shared_line *watch_line(struct sharing *sharing, const struct sample *sample,
				      uint64_t number, struct line_visit now)
{
	uint64_t space = sample->data.space;
	struct recent_line *recent = &sharing->recent[hash_words(space, number) % RECENT_LINES];
	struct shared_line *line;

	if (recent->space != space || recent->number != number)
		*recent = (struct recent_line){ space, number };
	if (!is_transfer(&recent->last, now, sample->access))
		return NULL;
	line = hash_get_or_add(&sharing->lines, space, number, sizeof(*line));
	line->address = sample->access->address / CACHE_LINE_BYTES * CACHE_LINE_BYTES;
	line->pid = sample->raw->pid;
	line->last = recent->last;
	line->transfers = 1;
	return line;
}

void sharing_add(struct sharing *sharing, const struct samples *samples,
		 const struct sample *sample)
{
	struct shared_line *line;
	struct line_visit now;
	uint64_t number;

	if (!sample->access || !sample->data.space)
		return;
	if (!sharing->recent) {
		sharing->recent = xcalloc(RECENT_LINES, sizeof(*sharing->recent));
		sharing->nr_cpus = samples->info->nr_cpus;
	}
	now = (struct line_visit){ thread_of(sample->raw), sample->raw->header.cpu,
				   access_writes(sample->access) };
	number = sample->data.offset / CACHE_LINE_BYTES;
	line = hash_get(&sharing->lines, sample->data.space, number);
	if (line)
		line->transfers += is_transfer(&line->last, now, sample->access);
	else
		line = watch_line(sharing, sample, number, now);
	if (line)
		add_use(sharing, line, sample);
}

static int most_transfers_first(const void *one, const void *other)
{
	const struct shared_line *a = *(struct shared_line *const *)one;
	const struct shared_line *b = *(struct shared_line *const *)other;
	int order = COMPARE(b->transfers, a->transfers);

	order = order ?: COMPARE(a->address, b->address);
	return order ?: COMPARE(a->pid, b->pid);
}

void sharing_finish(struct sharing *sharing)
{
	struct shared_line *line;

	sharing->ranked = xcalloc(sharing->lines.nr + 1, sizeof(struct shared_line *));
	for (size_t at = 0; (line = hash_next(&sharing->lines, &at));)
		if (line->transfers >= LEAST_TRANSFERS)
			sharing->ranked[sharing->nr_ranked++] = line;
	qsort(sharing->ranked, sharing->nr_ranked, sizeof(struct shared_line *),
	      most_transfers_first);
}

void sharing_clear(struct sharing *sharing)
{
	hash_clear(&sharing->lines, free);
	hash_clear(&sharing->uses, free);
	hash_clear(&sharing->parts, free);
	free(sharing->recent);
	free(sharing->ranked);
}

const char *shared_line_kind(const struct shared_line *line)
{
	if (!line->written)
		return "written elsewhere";
	return line->written & line->by_several ? "true sharing" : "false sharing";
}

uint64_t line_least_use(const struct shared_line *line, size_t nr)
{
	uint64_t least = UINT64_MAX;

	for (size_t reached = 0; least && reached < nr;) {
		uint64_t next = 0;

		for (const struct line_use *use = line->uses; use; use = use->next)
			if (use->samples < least && use->samples > next)
				next = use->samples;
		for (const struct line_use *use = line->uses; use; use = use->next)
			reached += use->samples == next;
		least = next;
	}
	return least;
}

char *line_use_cpus(const struct sharing *sharing, const struct line_use *use)
{
	char *list = NULL;

	for (unsigned int cpu = 0; cpu < sharing->nr_cpus; cpu++) {
		unsigned int first = cpu;

		if (!use->on_cpu[cpu])
			continue;
		while (cpu + 1 < sharing->nr_cpus && use->on_cpu[cpu + 1])
			cpu++;
		list_append(&list, ",", first == cpu ? "%u" : "%u-%u", first, cpu);
	}
	return list;
}
