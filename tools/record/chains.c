// SPDX-License-Identifier: GPL-2.0
/* No byte of a stack gets past this file, unless it is part of an address in executable memory. */
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>

#include "lib/section.h"
#include "record/chains.h"
#include "symbols/unwind.h"
#include "symbols/unwind_table.h"
#include "util/alloc.h"
#include "util/procfs.h"

struct chains {
	struct follower *follower;
	const struct unwind_machine *machine;
	struct unwind_rules *rules;
	size_t max_frames;
	union {
		struct pmustall_sample sample;
		char bytes[UINT16_MAX];
	};
};

static struct unwind_table *read_table(void *context, void *binary)
{
	const struct chains *chains = context;

	return unwind_table_read(chains->machine,
				 binaries_open(chains->follower->binaries, binary));
}

struct chains *chains_new(struct follower *follower, unsigned int max_frames)
{
	struct chains *chains = xcalloc(1, sizeof(*chains));

	chains->follower = follower;
	chains->machine = unwind_machine(CHAINS_MACHINE);
	chains->rules = unwind_rules_new(read_table, chains);
	chains->max_frames = max_frames ?: SIZE_MAX;
	return chains;
}

void chains_free(struct chains *chains)
{
	if (chains)
		unwind_rules_free(chains->rules);
	free(chains);
}

/* Returns the end of what it copied. */
static void *copy_other_sections(struct chains *chains, const struct pmustall_sample *sample)
{
	void *end = mempcpy(&chains->sample, sample, sizeof(*sample));
	const struct pmustall_section *section;
	size_t at = sizeof(*sample);

	while ((section = section_next(sample, &at)))
		if (section->type != PMUSTALL_SECTION_CALLCHAIN &&
		    section->type != PMUSTALL_SECTION_USER_STACK)
			end = mempcpy(end, section, section->size);
	return end;
}

/* Inside an exec, the saved registers are still those of a program whose code and stack are gone. */
static bool is_in_exec(const struct unwind *unwind, const struct pmustall_section *copy)
{
	return !copy->nr && !copy->info && !maps_find(unwind->maps, unwind->stack->ip);
}

/* A 32-bit task has no copy of its stack, and keeps what frame pointers gave. */
static enum chain_end keep_mapped(struct unwind *unwind)
{
	while (unwind->nr < MIN(unwind->nr_by_pointer, unwind->max) &&
	       maps_find(unwind->maps, unwind->by_pointer[unwind->nr] - 1)) {
		unwind->returns[unwind->nr] = unwind->by_pointer[unwind->nr];
		unwind->nr++;
	}
	return CHAIN_UNCHECKED;
}

/*
 * perf's copy ends at a page that was never touched, as in a buffer that is larger than its use.
 * A read maps the shared page of zeroes there, so that the task's later stacks are copied past it.
 */
static void fill_hole(const struct unwind *unwind, pid_t task)
{
	uint64_t start = unwind->stack->start, at = start + unwind->stack_bytes;
	char *path, byte;
	int fd;

	if (unwind->missed < at || unwind->missed - start >= PMUSTALL_USER_STACK_BYTES)
		return;
	path = proc_task_path(task, "mem");
	fd = open(path, O_RDONLY | O_CLOEXEC);
	free(path);
	if (fd < 0)
		return;
	while (at <= unwind->missed && pread(fd, &byte, 1, (off_t)at) == 1)
		at += getpagesize();
	close(fd);
}

/* Fills in the user part of @sample's chain. */
static enum chain_end unwind_user(const struct pmustall_sample *sample, struct unwind *unwind)
{
	const struct pmustall_section *copy =
		pmustall_find_section(sample, PMUSTALL_SECTION_USER_STACK);
	bool in_kernel = sample->mode != PMUSTALL_MODE_USER;
	enum chain_end end;

	if (!copy)
		return keep_mapped(unwind);
	unwind->stack = (const void *)(copy + 1);
	unwind->stack_bytes = copy->nr;
	if (in_kernel) {
		if (is_in_exec(unwind, copy))
			return CHAIN_COMPLETE;
		if (!unwind->max)
			return CHAIN_MAX_STACK;
		/* Both chains begin with the place where user code entered the kernel. */
		*unwind->returns++ = unwind->stack->ip;
		unwind->max--;
		unwind->by_pointer += !!unwind->nr_by_pointer;
		unwind->nr_by_pointer -= !!unwind->nr_by_pointer;
	}
	end = unwind_stack(unwind);
	if (end != CHAIN_OUT_OF_STACK)
		return end;
	if (copy->info & PMUSTALL_STACK_SHORTENED)
		return CHAIN_SHORTENED;
	fill_hole(unwind, (pid_t)sample->tid);
	return end;
}

const struct pmustall_sample *chains_unwind(struct chains *chains,
					    const struct pmustall_sample *sample)
{
	struct callchain chain = sample_callchain(sample);
	struct pmustall_section *ending = copy_other_sections(chains, sample),
				*section = ending + 1;
	uint64_t *frames = (void *)(section + 1);
	size_t room = (chains->bytes + sizeof(chains->bytes) - (char *)frames) / sizeof(*frames);
	size_t max = MIN(room, chains->max_frames), nr_kernel = MIN(chain.nr_kernel, max), nr;
	struct unwind unwind = {
		.machine = chains->machine,
		.rules = chains->rules,
		.maps = spaces_at(&chains->follower->spaces, sample->pid, sample->header.time),
		.by_pointer = chain.returns + chain.nr_kernel,
		.nr_by_pointer = chain.nr - chain.nr_kernel,
		.returns = frames + nr_kernel,
		.max = max - nr_kernel,
	};
	enum chain_end end = unwind_user(sample, &unwind);

	if (nr_kernel)
		memcpy(frames, chain.returns, nr_kernel * sizeof(*frames));
	nr = unwind.returns + unwind.nr - frames;
	*ending = (struct pmustall_section){ TRACE_SECTION_CHAIN_END, sizeof(*ending), 0, end };
	*section = (struct pmustall_section){ PMUSTALL_SECTION_CALLCHAIN,
					      sizeof(*section) + nr * sizeof(*frames), nr,
					      nr_kernel };
	chains->sample.header.size = (char *)(frames + nr) - chains->bytes;
	return &chains->sample;
}
