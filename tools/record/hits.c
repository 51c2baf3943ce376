// SPDX-License-Identifier: GPL-2.0
/* Passes each code address of a sample to whoever keeps its name: a file, a JIT map or the kernel. */
#include "record/binary.h"
#include "record/follower.h"
#include "trace/sections.h"
#include "trace/shapes.h"

struct visit {
	struct follower *follower;
	const struct pmustall_sample *sample;
	const struct maps *maps;
	const struct map *map; /* of the last address, which is likely to hold the next */
	bool beyond_files; /* some address is a JIT's or the kernel's, whose names change */
};

static void hit_user(struct visit *visit, uint64_t address)
{
	const struct pmustall_sample *sample = visit->sample;
	const struct map *map = visit->map;
	struct binary *binary;

	if (!map || address < map->start || address >= map->end)
		map = maps_find(visit->maps, address);
	visit->map = map;
	binary = map ? map->object : NULL;
	if (binary && binary->is_elf) {
		binaries_hit(visit->follower->binaries, binary, address - map->start + map->offset,
			     map->end - map->start + map->offset);
		return;
	}
	visit->beyond_files = true;
	jit_hit(&visit->follower->jit, (pid_t)sample->pid, sample->header.time, address, map);
}

/* @address is 0 where it was withheld. With @is_return, the call is the byte before it. */
static void hit(struct visit *visit, uint64_t address, bool in_kernel, bool is_return)
{
	if (address && !in_kernel) {
		hit_user(visit, address - is_return);
	} else if (address) {
		visit->beyond_files = true;
		kernel_names_hit(visit->follower->kernel, address - is_return,
				 visit->sample->header.time);
	}
}

/* Branch records and precise samples are of x86, whose kernel has the addresses with the top bit set. */
static void hit_either(struct visit *visit, uint64_t address)
{
	hit(visit, address, address >> 63, false);
}

/* What lets follower_skim() take the later samples of this one's shape, whose IP is in @map. */
static struct noted_shape note_shape(const struct visit *visit, const struct map *map)
{
	const struct pmustall_sample *sample = visit->sample;
	struct noted_shape noted;

	if (!map || visit->beyond_files || visit->follower->has_data)
		return (struct noted_shape){ 0 };
	noted = (struct noted_shape){ spaces_edition(&visit->follower->spaces, sample->pid,
						     sample->header.time),
				      map->object, map->offset - map->start };
	if ((map->start | map->end | map->offset) & SHAPE_IP_BITS ||
	    (sample->ip | SHAPE_IP_BITS) + noted.bias >= noted.binary->hits_size)
		noted.edition = 0;
	return noted;
}

static struct noted_shape hit_all(struct follower *follower, const struct pmustall_sample *sample)
{
	struct visit visit = { follower, sample,
			       spaces_at(&follower->spaces, sample->pid, sample->header.time) };
	bool in_kernel = sample->mode != PMUSTALL_MODE_USER;
	struct branch_records records = sample_branches(sample);
	struct callchain chain = sample_callchain(sample);
	const struct map *of_ip;

	hit(&visit, sample->ip, in_kernel, false);
	of_ip = visit.map;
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
	return note_shape(&visit, of_ip);
}

void follower_sample(struct follower *follower, const struct pmustall_sample *sample)
{
	struct noted_shape noted = { 0 };

	if (sample->context != PMUSTALL_CONTEXT_GUEST)
		noted = hit_all(follower, sample);
	follower->shapes[trace_write_sample(follower->writer, sample)] = noted;
}
