// SPDX-License-Identifier: GPL-2.0
/* Translates a trace's records into perf's. */
#include <elf.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "events/event.h"
#include "output/export/export.h"
#include "output/export/perf_header.h"
#include "output/export/perf_memory.h"
#include "profile/summary.h"
#include "trace/sections.h"
#include "util/alloc.h"

/* perf holds records back for sorting until it sees this one of its own. */
#define RECORD_FINISHED_ROUND 68
#define RECORDS_PER_ROUND 4096

/* With these a record's size stays within its 16 bits. */
#define MAX_FRAMES 4096
#define MAX_BRANCHES 1024
#define MAX_PATH 4096

#define BRANCH_MISPREDICTED (1 << 0)
#define BRANCH_PREDICTED (1 << 1)
#define BRANCH_CYCLES_SHIFT 4

/* Every field of a perf record is a 64-bit word, or half of one. */
struct perf_record {
	size_t nr;
	uint64_t words[UINT16_MAX / sizeof(uint64_t)];
};

static void begin(struct perf_record *record, uint32_t type, uint16_t misc)
{
	record->words[0] = type | (uint64_t)misc << 32;
	record->nr = 1;
}

static void add(struct perf_record *record, uint64_t word)
{
	record->words[record->nr++] = word;
}

static void add_pair(struct perf_record *record, uint32_t first, uint32_t second)
{
	add(record, first | (uint64_t)second << 32);
}

static void add_bytes(struct perf_record *record, const void *bytes, size_t size, size_t padded)
{
	memcpy(memset(&record->words[record->nr], 0, padded), bytes, size);
	record->nr += padded / sizeof(uint64_t);
}

static void add_text(struct perf_record *record, const char *text, size_t limit)
{
	size_t length = strnlen(text, limit - 1);

	add_bytes(record, text, length, roundup(length + 1, 8));
}

/* What sample_id_all appends to every record but the sample. */
static void add_sample_id(struct perf_record *record, const struct pmustall_record *from,
			  uint32_t pid, uint32_t tid)
{
	add_pair(record, pid, tid);
	add(record, from->time);
	add(record, from->cpu);
	add(record, perf_event_id(0));
}

static void put(struct perf_record *record, FILE *out)
{
	record->words[0] |= (uint64_t)(record->nr * sizeof(uint64_t)) << 48;
	fwrite(record->words, sizeof(uint64_t), record->nr, out);
}

struct address {
	uint64_t ip;
	uint16_t misc;
};

/* Precise samples are of x86, whose kernel has the addresses with the top bit set. */
static struct address address_of(const struct trace_info *info,
				 const struct pmustall_sample *sample)
{
	uint64_t exact = request_is_precise(&info->events[sample->event].event) ?
				 sample_precise_ip(sample).ip :
				 0;
	bool in_kernel = exact ? exact >> 63 : sample->mode == PMUSTALL_MODE_KERNEL;

	return (struct address){
		exact ?: sample->ip,
		(in_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER) |
			(exact && sample_exact_ip(sample) ? PERF_RECORD_MISC_EXACT_IP : 0)
	};
}

static void add_callchain(struct perf_record *record, const struct pmustall_sample *sample,
			  struct address address)
{
	struct callchain chain = sample_callchain(sample);
	bool in_kernel = address.misc & PERF_RECORD_MISC_KERNEL;
	size_t count_at = record->nr++;

	add(record, in_kernel ? PERF_CONTEXT_KERNEL : PERF_CONTEXT_USER);
	add(record, address.ip);
	for (size_t i = in_kernel ? 0 : chain.nr_kernel; i < MIN(chain.nr, MAX_FRAMES); i++) {
		if (in_kernel && i == chain.nr_kernel)
			add(record, PERF_CONTEXT_USER);
		add(record, chain.returns[i]);
	}
	record->words[count_at] = record->nr - count_at - 1;
}

static void add_branch(struct perf_record *record, const struct pmustall_branch *branch)
{
	uint64_t flags = (uint64_t)MIN(branch->cycles, UINT16_MAX) << BRANCH_CYCLES_SHIFT;

	if (branch->flags & PMUSTALL_BRANCH_MISPREDICTED)
		flags |= BRANCH_MISPREDICTED;
	if (branch->flags & PMUSTALL_BRANCH_PREDICTED)
		flags |= BRANCH_PREDICTED;
	add(record, branch->from);
	add(record, branch->to);
	add(record, flags);
}

static void add_branches(struct perf_record *record, const struct pmustall_sample *sample)
{
	struct branch_records records = sample_branches(sample);
	size_t nr = MIN(records.nr, MAX_BRANCHES);

	add(record, nr);
	for (size_t i = 0; i < nr; i++)
		add_branch(record, &records.branches[i]);
}

static void convert_sample(struct perf_record *record, const struct trace_info *info,
			   const struct pmustall_sample *sample)
{
	const struct pmustall_memory none = { 0 }, *access = sample_memory(sample) ?: &none;
	bool of_memory = event_samples_memory(info, sample->event);
	struct address address = address_of(info, sample);

	begin(record, PERF_RECORD_SAMPLE, address.misc);
	add(record, perf_event_id(sample->event));
	add(record, address.ip);
	add_pair(record, sample->pid, sample->tid);
	add(record, sample->header.time);
	if (of_memory)
		add(record, access->address);
	add(record, sample->header.cpu);
	add(record, sample->period);
	if (info->config_flags & PMUSTALL_CONFIG_CALLCHAIN)
		add_callchain(record, sample, address);
	if (info->config_flags & PMUSTALL_CONFIG_BRANCHES)
		add_branches(record, sample);
	if (of_memory) {
		add(record, access->latency);
		add(record, perf_data_source(access));
	}
}

/*
 * perf finds the kernel's relocation from a symbol that the map names, at the map's offset.
 * Without one, the start is that of kallsyms, which 32-bit Arm begins at _stext.
 */
static const char *kernel_map_name(const struct trace_info *info, const struct trace_map *map)
{
	return map->offset || info->machine == EM_ARM ? TRACE_KERNEL_NAME "_stext" :
							TRACE_KERNEL_NAME "_text";
}

static void convert_map(struct perf_record *record, const struct trace_info *info,
			const struct trace_map *map)
{
	const char *path = trace_text(map, map->path);
	bool is_kernel = map->pid == TRACE_KERNEL_PID;
	bool is_image = is_kernel && !strcmp(path, TRACE_KERNEL_NAME);
	uint16_t misc = is_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
	uint32_t tid = is_kernel ? 0 : map->pid;

	if (map->build_id_size)
		misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
	begin(record, PERF_RECORD_MMAP2, misc);
	add_pair(record, map->pid, tid);
	add(record, map->start);
	add(record, map->length);
	add(record, is_image && !map->offset ? map->start : map->offset);
	add_bytes(record, &map->build_id_size, 1, 4 + TRACE_MAX_BUILD_ID);
	memcpy((char *)&record->words[record->nr] - TRACE_MAX_BUILD_ID, map->build_id,
	       map->build_id_size);
	add_pair(record, PROT_READ | PROT_EXEC, MAP_PRIVATE);
	add_text(record, is_image ? kernel_map_name(info, map) : path, MAX_PATH);
	add_sample_id(record, &map->header, map->pid, tid);
}

/* perf tells shared memory apart by its device and inode, for which our one number serves. */
static void convert_data_map(struct perf_record *record, const struct trace_data_map *map)
{
	begin(record, PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER | PERF_RECORD_MISC_MMAP_DATA);
	add_pair(record, map->pid, map->pid);
	add(record, map->start);
	add(record, map->length);
	add(record, map->offset);
	add(record, 0);
	add(record, map->shared);
	add(record, 0);
	add_pair(record, PROT_READ | PROT_WRITE, map->shared ? MAP_SHARED : MAP_PRIVATE);
	add_text(record, trace_text(map, map->path), MAX_PATH);
	add_sample_id(record, &map->header, map->pid, map->pid);
}

static void convert_comm(struct perf_record *record, const struct trace_comm *comm)
{
	begin(record, PERF_RECORD_COMM,
	      comm->flags & TRACE_COMM_EXEC ? PERF_RECORD_MISC_COMM_EXEC : 0);
	add_pair(record, comm->pid, comm->tid);
	add_text(record, trace_text(comm, comm->name), 64);
	add_sample_id(record, &comm->header, comm->pid, comm->tid);
}

static void convert_task(struct perf_record *record, const struct trace_task *task)
{
	begin(record, task->header.type == TRACE_RECORD_FORK ? PERF_RECORD_FORK : PERF_RECORD_EXIT,
	      0);
	add_pair(record, task->pid, task->parent_pid);
	add_pair(record, task->tid, task->parent_tid);
	add(record, task->header.time);
	add_sample_id(record, &task->header, task->pid, task->tid);
}

static void convert_lost(struct perf_record *record, const struct pmustall_lost *lost)
{
	begin(record, PERF_RECORD_LOST, 0);
	add(record, perf_event_id(0));
	add(record, lost->samples);
	add_sample_id(record, &lost->header, 0, 0);
}

static void convert_throttle(struct perf_record *record, const struct pmustall_record *from)
{
	begin(record,
	      from->type == PMUSTALL_RECORD_THROTTLE ? PERF_RECORD_THROTTLE :
						       PERF_RECORD_UNTHROTTLE,
	      0);
	add(record, from->time);
	add(record, perf_event_id(0));
	add(record, perf_event_id(0));
	add_sample_id(record, from, 0, 0);
}

/* Returns false for what perf has no record for. */
static bool convert(struct perf_record *record, struct perf_file *file,
		    const struct pmustall_record *from)
{
	const struct trace_map *map = (const void *)from;
	const void *body = from;

	switch (from->type) {
	case PMUSTALL_RECORD_SAMPLE:
		convert_sample(record, file->info, body);
		return true;
	case PMUSTALL_RECORD_LOST:
		convert_lost(record, body);
		return true;
	case PMUSTALL_RECORD_THROTTLE:
	case PMUSTALL_RECORD_UNTHROTTLE:
		convert_throttle(record, from);
		return true;
	case TRACE_RECORD_MAP:
		if (map->build_id_size)
			perf_file_add_build_id(file, map);
		convert_map(record, file->info, map);
		return true;
	case TRACE_RECORD_DATA_MAP:
		convert_data_map(record, body);
		return true;
	case TRACE_RECORD_COMM:
		convert_comm(record, body);
		return true;
	case TRACE_RECORD_FORK:
	case TRACE_RECORD_EXIT:
		convert_task(record, body);
		return true;
	default:
		return false;
	}
}

/* perf takes its total of lost samples from these, and counts only chunks from LOST records. */
static void put_lost_samples(struct perf_record *record, const struct summary *summary,
			     unsigned int nr_events, FILE *out)
{
	const struct pmustall_record end = { .time = summary->end };
	uint64_t rest = summary->losses.samples;

	/* The first event takes what no total accounts for. */
	for (unsigned int event = nr_events; event--;) {
		uint64_t lost = event ? summary->events[event].total.lost : rest;

		if (!lost)
			continue;
		rest -= lost;
		begin(record, PERF_RECORD_LOST_SAMPLES, 0);
		add(record, lost);
		add_sample_id(record, &end, 0, 0);
		record->words[record->nr - 1] = perf_event_id(event);
		put(record, out);
	}
}

static void put_round(struct perf_record *record, FILE *out)
{
	begin(record, RECORD_FINISHED_ROUND, 0);
	put(record, out);
}

int export_perf(struct trace_reader *reader, FILE *out, struct error *error)
{
	struct perf_file file = { .out = out, .info = trace_info(reader) };
	struct perf_record *record = xcalloc(1, sizeof(*record));
	const struct pmustall_record *from;
	struct summary summary;
	uint64_t nr = 0;
	int result = 0;

	summary_init(&summary, file.info);
	perf_file_begin(&file);
	while (!ferror(out) && (result = trace_next(reader, &from, error)) > 0) {
		if (from->type < PMUSTALL_RECORD_USER)
			summary_add_unfiltered(&summary, from);
		summary_add(&summary, from);
		if (!convert(record, &file, from))
			continue;
		put(record, out);
		if (++nr % RECORDS_PER_ROUND == 0)
			put_round(record, out);
	}
	summary_finish(&summary, file.info);
	put_lost_samples(record, &summary, file.info->nr_events, out);
	summary_clear(&summary);
	/* This also keeps the data from being empty, which perf takes for a killed recorder. */
	put_round(record, out);
	perf_file_end(&file);
	free(record);
	return result < 0 ? -1 : 0;
}
