// SPDX-License-Identifier: GPL-2.0
/* Describes a trace's events and machine as perf.data does, in its file or its pipe form. */
#include <fcntl.h>
#include <linux/perf_event.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>

#include "output/export/perf_header.h"
#include "util/alloc.h"

/* Never sizeof: perf refuses an attribute that is larger than the one it was built with. */
#define ATTR_SIZE PERF_ATTR_SIZE_VER5

/* perf's own numbers, which no installed header has. */
#define RECORD_HEADER_ATTR 64
#define RECORD_HEADER_FEATURE 80
#define MISC_BUILD_ID_SIZE (1 << 15)

enum feature {
	FEATURE_BUILD_ID = 2,
	FEATURE_HOSTNAME = 3,
	FEATURE_OSRELEASE = 4,
	FEATURE_ARCH = 6,
	FEATURE_NRCPUS = 7,
	FEATURE_CMDLINE = 11,
	FEATURE_EVENT_DESC = 12,
};

/* Hotspot's parser hangs on event names that come without the others. */
static const enum feature features[] = {
	FEATURE_BUILD_ID, FEATURE_HOSTNAME, FEATURE_OSRELEASE,	FEATURE_ARCH,
	FEATURE_NRCPUS,	  FEATURE_CMDLINE,  FEATURE_EVENT_DESC,
};

struct extent {
	uint64_t offset;
	uint64_t size;
};

struct file_header {
	char magic[8];
	uint64_t size;
	/* The pipe form ends here. */
	uint64_t attr_size;
	struct extent attrs, data, event_types;
	uint64_t features[4];
};

struct build_id_entry {
	struct perf_event_header header;
	int32_t pid;
	uint8_t id[TRACE_MAX_BUILD_ID];
	uint8_t id_size;
	uint8_t reserved[3];
	char path[];
};

static void put_u32(FILE *out, uint32_t value)
{
	fwrite(&value, sizeof(value), 1, out);
}

static void put_u64(FILE *out, uint64_t value)
{
	fwrite(&value, sizeof(value), 1, out);
}

static void put_string(FILE *out, const char *text, size_t limit)
{
	size_t length = strnlen(text, limit);
	size_t size = roundup(length + 1, 8);

	put_u32(out, size);
	fwrite(text, 1, length, out);
	while (length++ < size)
		fputc(0, out);
}

static void put_property(FILE *out, const struct trace_info *info, enum trace_property_key key)
{
	put_string(out, info->properties[key] ?: "unknown", 4095);
}

static void put_attr(FILE *out, const struct trace_info *info, unsigned int index)
{
	const struct pmustall_event *event = &info->events[index].event;
	struct perf_event_attr attr = {
		.type = PERF_TYPE_RAW,
		.size = ATTR_SIZE,
		.config = event->encodings[0].config,
		.config1 = event->encodings[0].extra,
		.sample_period = event->frequency ?: event->period,
		.freq = event->frequency != 0,
		.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
			       PERF_SAMPLE_TIME | PERF_SAMPLE_CPU | PERF_SAMPLE_PERIOD,
		.exclude_user = !!(event->flags & PMUSTALL_EVENT_EXCLUDE_USER),
		.exclude_kernel = !!(event->flags & PMUSTALL_EVENT_EXCLUDE_KERNEL),
		.precise_ip = PMUSTALL_PRECISION_OF(event->flags) ?:
				      event->source == PMUSTALL_SOURCE_IBS_OP,
		.mmap = !index,
		.mmap2 = !index,
		.comm = !index,
		.comm_exec = !index,
		.task = !index,
		.sample_id_all = 1,
		.use_clockid = 1,
		.clockid = CLOCK_MONOTONIC,
	};

	if (event->source == PMUSTALL_SOURCE_CLOCK) {
		attr.type = PERF_TYPE_SOFTWARE;
		attr.config = PERF_COUNT_SW_CPU_CLOCK;
	}
	if (info->config_flags & PMUSTALL_CONFIG_CALLCHAIN)
		attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
	if (info->config_flags & PMUSTALL_CONFIG_BRANCHES) {
		attr.sample_type |= PERF_SAMPLE_BRANCH_STACK;
		attr.branch_sample_type = PERF_SAMPLE_BRANCH_ANY;
	}
	if (event->flags & PMUSTALL_EVENT_MEMORY) {
		attr.sample_type |= PERF_SAMPLE_ADDR | PERF_SAMPLE_WEIGHT | PERF_SAMPLE_DATA_SRC;
		attr.mmap_data = 1;
	}
	fwrite(&attr, ATTR_SIZE, 1, out);
}

static void put_event_names(FILE *out, const struct trace_info *info)
{
	put_u32(out, info->nr_events);
	put_u32(out, ATTR_SIZE);
	for (unsigned int i = 0; i < info->nr_events; i++) {
		put_attr(out, info, i);
		put_u32(out, 1);
		/* In the pipe form all of them share one record of under 64 KiB. */
		put_string(out, info->events[i].name, 511);
		put_u64(out, perf_event_id(i));
	}
}

static int compare_entries(const void *left, const void *right)
{
	const struct build_id_entry *a = left, *b = right;

	return memcmp(a->id, b->id, sizeof(a->id)) ?: strcmp(a->path, b->path);
}

void perf_file_add_build_id(struct perf_file *file, const struct trace_map *map)
{
	const char *path = trace_text(map, map->path);
	size_t size = sizeof(struct build_id_entry) + roundup(strlen(path) + 1, 8);
	struct build_id_entry *entry = xcalloc(1, size);
	void **node;

	entry->header.misc =
		MISC_BUILD_ID_SIZE |
		(map->pid == TRACE_KERNEL_PID ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER);
	entry->header.size = size;
	entry->pid = -1;
	entry->id_size = map->build_id_size;
	memcpy(entry->id, map->build_id, map->build_id_size);
	memcpy(entry->path, path, strlen(path) + 1);
	node = allocated(tsearch(entry, &file->build_ids, compare_entries));
	if (*node != entry)
		free(entry);
}

static void put_build_id(const void *node, VISIT visit, void *out)
{
	const struct build_id_entry *entry = *(struct build_id_entry *const *)node;

	if (visit == postorder || visit == leaf)
		fwrite(entry, entry->header.size, 1, out);
}

static void put_feature(FILE *out, const struct perf_file *file, enum feature feature)
{
	const struct trace_info *info = file->info;

	switch (feature) {
	case FEATURE_BUILD_ID:
		twalk_r(file->build_ids, put_build_id, out);
		break;
	case FEATURE_HOSTNAME:
		put_property(out, info, TRACE_HOST);
		break;
	case FEATURE_OSRELEASE:
		put_property(out, info, TRACE_RELEASE);
		break;
	case FEATURE_ARCH:
		put_string(out, trace_machine_name(info->machine), 63);
		break;
	case FEATURE_NRCPUS:
		put_u32(out, info->nr_cpus);
		put_u32(out, info->nr_cpus);
		break;
	case FEATURE_CMDLINE:
		put_u32(out, 1);
		put_property(out, info, TRACE_COMMAND);
		break;
	case FEATURE_EVENT_DESC:
		put_event_names(out, info);
		break;
	}
}

static void put_feature_record(const struct perf_file *file, enum feature feature)
{
	struct perf_event_header header = { .type = RECORD_HEADER_FEATURE };
	char *bytes;
	size_t size;
	FILE *body = allocated(open_memstream(&bytes, &size));

	put_u64(body, feature);
	put_feature(body, file, feature);
	while (ftello(body) % 8)
		fputc(0, body);
	fclose(body);
	header.size = sizeof(header) + size;
	fwrite(&header, sizeof(header), 1, file->out);
	fwrite(bytes, 1, size, file->out);
	free(bytes);
}

static void begin_pipe(const struct perf_file *file)
{
	struct file_header header = { "PERFILE2", .size = offsetof(struct file_header, attr_size) };
	struct perf_event_header attr_header = {
		.type = RECORD_HEADER_ATTR,
		.size = sizeof(attr_header) + ATTR_SIZE + sizeof(uint64_t),
	};

	fwrite(&header, header.size, 1, file->out);
	for (unsigned int i = 0; i < file->info->nr_events; i++) {
		fwrite(&attr_header, sizeof(attr_header), 1, file->out);
		put_attr(file->out, file->info, i);
		put_u64(file->out, perf_event_id(i));
	}
	/* Here the build IDs travel in the maps alone. */
	for (size_t i = 0; i < ARRAY_SIZE(features); i++)
		if (features[i] != FEATURE_BUILD_ID)
			put_feature_record(file, features[i]);
}

static void put_file_header(const struct perf_file *file, uint64_t data_size)
{
	const uint64_t nr_events = file->info->nr_events;
	struct file_header header = {
		.magic = "PERFILE2",
		.size = sizeof(header),
		.attr_size = ATTR_SIZE + sizeof(struct extent),
		.attrs.offset = sizeof(header) + nr_events * sizeof(uint64_t),
		.attrs.size = nr_events * (ATTR_SIZE + sizeof(struct extent)),
		.data = { file->data_offset, data_size },
	};

	for (size_t i = 0; i < ARRAY_SIZE(features); i++)
		header.features[0] |= 1ULL << features[i];
	fwrite(&header, sizeof(header), 1, file->out);
}

void perf_file_begin(struct perf_file *file)
{
	FILE *out = file->out;

	file->is_pipe = ftello(out) != 0 || (fcntl(fileno(out), F_GETFL) & O_APPEND);
	if (file->is_pipe) {
		begin_pipe(file);
		return;
	}
	put_file_header(file, 0);
	for (unsigned int i = 0; i < file->info->nr_events; i++)
		put_u64(out, perf_event_id(i));
	for (unsigned int i = 0; i < file->info->nr_events; i++) {
		put_attr(out, file->info, i);
		put_u64(out, sizeof(struct file_header) + i * sizeof(uint64_t));
		put_u64(out, sizeof(uint64_t));
	}
	file->data_offset = ftello(out);
}

static void end_file(const struct perf_file *file)
{
	struct extent table[ARRAY_SIZE(features)] = { 0 };
	FILE *out = file->out;
	off_t data_end = ftello(out);

	fwrite(table, sizeof(table), 1, out);
	for (size_t i = 0; i < ARRAY_SIZE(features); i++) {
		table[i].offset = ftello(out);
		put_feature(out, file, features[i]);
		table[i].size = ftello(out) - table[i].offset;
	}
	if (!fseeko(out, data_end, SEEK_SET))
		fwrite(table, sizeof(table), 1, out);
	if (!fseeko(out, 0, SEEK_SET))
		put_file_header(file, data_end - file->data_offset);
}

void perf_file_end(struct perf_file *file)
{
	if (!file->is_pipe)
		end_file(file);
	tdestroy(file->build_ids, free);
}
