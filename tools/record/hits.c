// SPDX-License-Identifier: GPL-2.0
/* Passes each code address of a sample to whoever keeps its name: a file, a JIT map or the kernel. */
#include "record/binary.h"
#include "record/follower.h"
#include "trace/sections.h"

struct visit {
	struct follower *follower;
	const struct pmustall_sample *sample;
	const struct maps *maps;
	const struct map *map; /* of the last address, which is likely to hold the next */
};

static void hit_user(struct visit *visit, uint64_t address)
{
	const struct pmustall_sample *sample = visit->sample;
	const struct map *map = visit->map;

	if (!map || address < map->start || address >= map->end)
		map = maps_find(visit->maps, address);
	visit->map = map;
	if (map && map->object && binary_is_elf(map->object))
		binaries_hit(visit->follower->binaries, map->object,
			     address - map->start + map->offset,
			     map->end - map->start + map->offset);
	else
		jit_hit(&visit->follower->jit, (pid_t)sample->pid, sample->header.time, address,
			map);
}

/* @address is 0 where it was withheld. With @is_return, the call is the byte before it. */
static void hit(struct visit *visit, uint64_t address, bool in_kernel, bool is_return)
{
	if (address && !in_kernel)
		hit_user(visit, address - is_return);
	else if (address)
		kernel_names_hit(visit->follower->kernel, address - is_return,
				 visit->sample->header.time);
}

/* Branch records and precise samples are of x86, whose kernel has the addresses with the top bit set. */
static void hit_either(struct visit *visit, uint64_t address)
{
	hit(visit, address, address >> 63, false);
}

void follower_sample(struct follower *follower, const struct pmustall_sample *sample)
{
	struct visit visit = { follower, sample,
			       spaces_at(&follower->spaces, sample->pid, sample->header.time) };
	bool in_kernel = sample->mode != PMUSTALL_MODE_USER;
	struct branch_records records = sample_branches(sample);
	struct callchain chain = sample_callchain(sample);

	if (sample->context == PMUSTALL_CONTEXT_GUEST)
		return;
	hit(&visit, sample->ip, in_kernel, false);
	/* Where user code entered the kernel is no return address. */
	for (size_t i = 0; i < chain.nr; i++)
		hit(&visit, chain.returns[i], i < chain.nr_kernel,
		    !in_kernel || i != chain.nr_kernel);
	for (size_t i = 0; i < records.nr; i++) {
		hit_either(&visit, records.branches[i].from);
		hit_either(&visit, records.branches[i].to);
	}
	hit_either(&visit, sample_precise_ip(sample).ip);
	if (follower->has_data)
		data_hit(&follower->data, follower->binaries, sample);
}
