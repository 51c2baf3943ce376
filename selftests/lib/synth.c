// SPDX-License-Identifier: GPL-2.0
/* Writes traces to order, and reads reports. */
#include <elfutils/libdwelf.h>
#include <err.h>
#include <fcntl.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "run.h"
#include "scratch.h"
#include "synth.h"

#define PAGE_MASK 0xfffULL

struct trace_info synth_info(void)
{
	return (struct trace_info){
		.machine = EM_X86_64,
		.backend = PMUSTALL_BACKEND_INTEL,
		.nr_cpus = 4,
		.nr_events = 1,
		.config_flags = PMUSTALL_CONFIG_CALLCHAIN,
		.events = { { "cycles", { .period = SYNTH_PERIOD, .encodings = { { 0x3c } } } } },
	};
}

struct synth synth_begin(const char *name, const struct trace_info *info)
{
	struct trace_info usual = synth_info();
	struct synth synth = {
		.path = scratch_path(name),
		.time = SYNTH_START,
		.pid = SYNTH_PID,
		.tid = SYNTH_PID,
		.sample.period = SYNTH_PERIOD,
		.end = CHAIN_COMPLETE,
	};
	int fd = open(synth.path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);

	if (fd < 0)
		err(EXIT_FAILURE, "%s", synth.path);
	synth.writer = trace_writer_new(fd, synth.path, info ?: &usual);
	synth_comm(&synth, "demo", 0);
	return synth;
}

const char *synth_end(struct synth *synth)
{
	struct error error;

	if (trace_writer_finish(synth->writer, &error))
		errx(EXIT_FAILURE, "%s", error.text);
	return synth->path;
}

static struct pmustall_record header_now(const struct synth *synth)
{
	return (struct pmustall_record){ .cpu = synth->cpu, .time = synth->time };
}

void synth_record(struct synth *synth, unsigned int type, void *record, size_t size)
{
	struct pmustall_record *header = record;

	*header = header_now(synth);
	header->type = type;
	header->size = size;
	trace_write(synth->writer, header);
}

void synth_comm(struct synth *synth, const char *name, unsigned int flags)
{
	struct trace_comm comm = { header_now(synth), synth->pid, synth->tid, flags };

	trace_write_comm(synth->writer, &comm, name);
}

void synth_total(struct synth *synth, struct trace_total total)
{
	total.event = synth->sample.event;
	synth_record(synth, TRACE_RECORD_TOTAL, &total, sizeof(total));
}

void synth_skid(struct synth *synth, uint64_t most)
{
	struct trace_skid skid = { .most = most, .samples = 128 };

	synth_record(synth, TRACE_RECORD_SKID, &skid, sizeof(skid));
}

void synth_precise(struct synth *synth, uint64_t ip, uint64_t exact, uint64_t caller)
{
	struct {
		struct pmustall_sample sample;
		struct pmustall_section ending, chain;
		uint64_t caller;
		struct pmustall_section ibs;
		struct pmustall_ibs_op op;
	} record = {
		.sample = synth->sample,
		.ending = { TRACE_SECTION_CHAIN_END, 8, 0, synth->end },
		.chain = { PMUSTALL_SECTION_CALLCHAIN, 16, caller != 0 },
		.caller = caller,
		.ibs = { PMUSTALL_SECTION_IBS_OP, 8 + sizeof(record.op), 1 },
		.op = { .ip = exact, .flags = exact ? PMUSTALL_IBS_IP_VALID : 0 },
	};

	record.sample.ip = ip;
	record.sample.pid = synth->pid;
	record.sample.tid = synth->tid;
	synth_record(synth, PMUSTALL_RECORD_SAMPLE, &record, sizeof(record));
}

void synth_task(struct synth *synth, unsigned int type, uint32_t parent)
{
	struct trace_task task = { {}, synth->pid, synth->tid, parent, parent };

	synth_record(synth, type, &task, sizeof(task));
}

void synth_symbol(struct synth *synth, uint32_t pid, uint64_t start, uint64_t length,
		  const char *name, const char *object)
{
	struct trace_symbol symbol = { .start = start, .length = length, .pid = pid };

	trace_write_symbol(synth->writer, &symbol, name, object);
}

struct trace_map synth_describe(const struct synth *synth, const char *file, uint64_t base)
{
	struct trace_map map = { .header = header_now(synth), .pid = synth->pid };
	int fd = open(file, O_RDONLY | O_CLOEXEC);
	struct stat status;
	GElf_Phdr segment;
	const void *id;
	ssize_t size;
	Elf *elf;

	if (fd < 0 || fstat(fd, &status))
		err(EXIT_FAILURE, "%s", file);
	map.file_size = status.st_size;
	map.file_mtime = status.st_mtime;
	elf_version(EV_CURRENT);
	elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
	for (int i = 0; gelf_getphdr(elf, i, &segment); i++) {
		if (segment.p_type != PT_LOAD || !(segment.p_flags & PF_X))
			continue;
		map.start = base + (segment.p_vaddr & ~PAGE_MASK);
		map.offset = segment.p_offset & ~PAGE_MASK;
		map.length = ((segment.p_offset + segment.p_filesz) | PAGE_MASK) + 1 - map.offset;
	}
	size = dwelf_elf_gnu_build_id(elf, &id);
	if (size > 0 && size <= TRACE_MAX_BUILD_ID) {
		map.build_id_size = size;
		memcpy(map.build_id, id, size);
	}
	elf_end(elf);
	close(fd);
	return map;
}

void synth_map(struct synth *synth, const char *file, uint64_t base)
{
	struct trace_map map = synth_describe(synth, file, base);

	trace_write_map(synth->writer, &map, file);
}

uint64_t synth_address(const char *file, const char *symbol)
{
	struct run nm = run_shell("nm --synthetic '%s' | grep ' %s$'", file, symbol);
	uint64_t address = strtoull(nm.out, NULL, 16);

	if (!address)
		errx(EXIT_FAILURE, "%s has no %s", file, symbol);
	run_free(&nm);
	return address;
}

void synth_stack(struct synth *synth, unsigned int count, const uint64_t *stack)
{
	struct {
		struct pmustall_sample sample;
		struct pmustall_section ending, chain;
		uint64_t callers[SYNTH_MAX_CALLERS];
	} record = { .ending = { TRACE_SECTION_CHAIN_END, 8, 0, synth->end } };
	struct pmustall_section *chain = &record.chain;

	record.sample = synth->sample;
	record.sample.ip = stack[0];
	record.sample.mode = stack[0] >> 63 ? PMUSTALL_MODE_KERNEL : PMUSTALL_MODE_USER;
	record.sample.pid = synth->pid;
	record.sample.tid = synth->tid;
	*chain = (struct pmustall_section){ .type = PMUSTALL_SECTION_CALLCHAIN };
	while (chain->nr < SYNTH_MAX_CALLERS && *++stack) {
		record.callers[chain->nr++] = *stack;
		chain->info += *stack >> 63;
	}
	chain->size = sizeof(*chain) + chain->nr * sizeof(*record.callers);
	for (; count; count--, synth->time += SYNTH_STEP)
		synth_record(synth, PMUSTALL_RECORD_SAMPLE, &record,
			     sizeof(record.sample) + record.ending.size + chain->size);
}

struct json_object *report_json_argv(const char *const argv[])
{
	struct run run = run_argv(argv);
	struct json_object *report = result_of(run);

	run_free(&run);
	return report;
}

static bool reads(struct json_object *object, const char *key, const char *value)
{
	const char *text = json_string_at(object, "/%s", key);

	return text && !strcmp(text, value);
}

struct json_object *json_find(struct json_object *root, const char *pointer, const char *key,
			      const char *value)
{
	struct json_object *array = json_at(root, "%s", pointer);

	for (size_t i = 0; i < json_object_array_length(array); i++)
		if (reads(json_object_array_get_idx(array, i), key, value))
			return json_object_array_get_idx(array, i);
	return NULL;
}

uint64_t report_samples(struct json_object *report, const char *key, const char *value)
{
	struct json_object *rows = json_at(report, "/rows");
	uint64_t sum = 0;

	for (size_t i = 0; i < json_object_array_length(rows); i++)
		if (reads(json_object_array_get_idx(rows, i), key, value))
			sum += json_u64_at(rows, "/%zu/samples", i);
	return sum;
}
