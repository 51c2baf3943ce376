// SPDX-License-Identifier: GPL-2.0
/* Writes the specimen. data/traces/specimen.* are what version 1 made of it. */
#include <elf.h>
#include <err.h>
#include <fcntl.h>
#include <stdio.h>

#include "scratch.h"
#include "specimen.h"
#include "trace/reader.h"
#include "util/alloc.h"

#define KERNEL 0xffffffff81000000ULL
#define PROGRAM 0x400000ULL

#define HEADER(kind, layout, on_cpu, at) \
	.header = { .type = (kind), .size = sizeof(layout), .cpu = (on_cpu), .time = (at) }

struct trace_writer *specimen_begin(const char *path)
{
	const struct trace_info info = {
		.machine = EM_X86_64,
		.backend = PMUSTALL_BACKEND_INTEL,
		.nr_cpus = 4,
		.nr_events = 2,
		.config_flags = PMUSTALL_CONFIG_CALLCHAIN | PMUSTALL_CONFIG_BRANCHES,
		.properties = { [TRACE_HOST] = "host\033[2J", [TRACE_RELEASE] = "6.12.0" },
		.events[0] = { "cycles", { .frequency = 4000, .encodings[0].config = 0x3c } },
		.events[1] = { "r8889:u",
			       { .flags = PMUSTALL_EVENT_EXCLUDE_KERNEL,
				 .period = 1009,
				 .encodings[0].config = 0x8889 } },
	};
	int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);

	if (fd < 0)
		err(1, "%s", path);
	return trace_writer_new(fd, path, &info);
}

void specimen_end(struct trace_writer *writer)
{
	struct error error;

	if (trace_writer_finish(writer, &error))
		errx(1, "%s", error.text);
}

static void write_tasks(struct trace_writer *writer)
{
	const struct trace_map map = {
		.header.time = 20,
		.start = PROGRAM,
		.length = 0x2000,
		.offset = 0x1000,
		.file_size = 12345,
		.file_mtime = 1700000000,
		.pid = 100,
		.object = SPECIMEN_COPY_OBJECT,
		.build_id_size = 4,
		.build_id = { 0xde, 0xad, 0x00, 0x01 },
	};
	const struct trace_task fork = { HEADER(TRACE_RECORD_FORK, fork, 0, 30), 100, 101, 100,
					 100 };
	const struct trace_task exit = { HEADER(TRACE_RECORD_EXIT, exit, 0, 900), 100, 101, 1, 1 };
	const struct trace_tasks_lost lost = { HEADER(TRACE_RECORD_TASKS_LOST, lost, 0, 910), 3 };

	trace_write_comm(writer, &(struct trace_comm){ { .time = 10 }, 100, 100, TRACE_COMM_EXEC },
			 "<script>");
	trace_write_map(writer, &map, "/opt/caf\xc3\xa9 \"\xff\"\n");
	trace_write(writer, &fork.header);
	trace_write_comm(writer, &(struct trace_comm){ { .time = 40 }, 100, 101 }, "=1+1\033[31m");
	trace_write(writer, &exit.header);
	trace_write(writer, &lost.header);
}

static void write_full_sample(struct trace_writer *writer)
{
	const struct {
		struct pmustall_sample sample;
		struct pmustall_section chain;
		uint64_t frames[3];
		struct pmustall_section later;
		struct pmustall_section taken;
		struct pmustall_branch branches[2];
		struct pmustall_section ibs;
		struct pmustall_ibs_op op;
	} full = {
		.sample = { HEADER(PMUSTALL_RECORD_SAMPLE, full, 1, 200), .ip = KERNEL + 0x10,
			    .period = 250000, .overshoot = 40, .pid = 100, .tid = 100,
			    .mode = PMUSTALL_MODE_KERNEL, .context = PMUSTALL_CONTEXT_IRQ,
			    .flags = PMUSTALL_SAMPLE_IRQS_OFF },
		.chain = { PMUSTALL_SECTION_CALLCHAIN, 32, 3, 1 },
		.frames = { KERNEL + 0x20, PROGRAM + 0x30, PROGRAM + 0x40 },
		.later = { 999, 8 },
		.taken = { PMUSTALL_SECTION_BRANCHES, 56, 2, 1 },
		.branches = { { PROGRAM + 1, PROGRAM + 2, PMUSTALL_BRANCH_MISPREDICTED, 7 },
			      { 0, PROGRAM + 3 } },
		.ibs = { PMUSTALL_SECTION_IBS_OP, 32, 1 },
		.op = { KERNEL + 0x8, 0x1234, PMUSTALL_IBS_IP_VALID },
	};

	trace_write(writer, &full.sample.header);
}

static void write_samples(struct trace_writer *writer)
{
	const struct pmustall_sample user = {
		HEADER(PMUSTALL_RECORD_SAMPLE, user, 0, 100),
		.ip = PROGRAM + 0x10,
		.period = 1009,
		.pid = 100,
		.tid = 101,
		.event = 1,
	};
	const struct pmustall_sample idle = {
		HEADER(PMUSTALL_RECORD_SAMPLE, idle, 0, 300),
		.ip = KERNEL + 0x30,
		.period = 5,
		.mode = PMUSTALL_MODE_KERNEL,
		.context = PMUSTALL_CONTEXT_IDLE_WAKEUP,
		.flags = PMUSTALL_SAMPLE_NO_OVERSHOOT,
	};

	trace_write(writer, &user.header);
	trace_write(writer, &idle.header);
	write_full_sample(writer);
}

static void write_others(struct trace_writer *writer)
{
	const struct pmustall_lost lost = { HEADER(PMUSTALL_RECORD_LOST, lost, 2, 400), 17, 2 };
	const struct pmustall_throttle pause = { HEADER(PMUSTALL_RECORD_THROTTLE, pause, 2, 500) };
	const struct pmustall_throttle resume = {
		HEADER(PMUSTALL_RECORD_UNTHROTTLE, resume, 2, 550), 50
	};
	const struct {
		struct pmustall_slice slice;
		uint64_t counts[2];
	} turn = {
		{ HEADER(PMUSTALL_RECORD_SLICE, turn, 3, 600), 90, 3, 6, sizeof(turn.slice) },
		{ 11, 22 },
	};
	const struct pmustall_idle idle = { HEADER(PMUSTALL_RECORD_IDLE, idle, 3, 700), 600, 450 };
	const struct pmustall_notice notice = { HEADER(PMUSTALL_RECORD_NOTICE, notice, 3, 800),
						PMUSTALL_NOTICE_INTERFERENCE, 101, 0x38f };
	const struct pmustall_idle later = { HEADER(0xfff, later, 3, 850) };
	const struct trace_total total = {
		HEADER(TRACE_RECORD_TOTAL, total, 0, 1000), 5000, 990, 980, 19, 17
	};

	trace_write(writer, &lost.header);
	trace_write(writer, &pause.header);
	trace_write(writer, &resume.header);
	trace_write(writer, &turn.slice.header);
	trace_write(writer, &idle.header);
	trace_write(writer, &notice.header);
	trace_write(writer, &later.header);
	trace_write(writer, &total.header);
}

const char *specimen_trace(const char *name)
{
	const char *path = scratch_path(name);
	struct trace_writer *writer = specimen_begin(path);
	const struct trace_symbol symbol = { .start = KERNEL,
					     .length = 0x40,
					     .pid = TRACE_KERNEL_PID };
	const struct trace_map kernel = { .start = KERNEL,
					  .length = 0x1000,
					  .pid = TRACE_KERNEL_PID };

	write_samples(writer);
	write_tasks(writer);
	trace_write_round(writer, 350);
	trace_flush(writer);
	write_others(writer);
	trace_write_round(writer, 1000);
	trace_flush(writer);
	trace_write_symbol(writer, &symbol, "default_idle", TRACE_KERNEL_NAME);
	trace_write_map(writer, &kernel, TRACE_KERNEL_NAME);
	trace_write_copy(writer, SPECIMEN_COPY_OBJECT, SPECIMEN_COPY, sizeof(SPECIMEN_COPY) - 1);
	specimen_end(writer);
	return path;
}

static void write_stream_header(FILE *out, const struct trace_info *info)
{
	const struct pmustall_stream_header header = {
		.magic = PMUSTALL_STREAM_MAGIC,
		.size = sizeof(header),
		.abi_version = PMUSTALL_ABI_VERSION,
		.machine = info->machine,
		.backend = info->backend,
		.nr_cpus = info->nr_cpus,
		.nr_events = info->nr_events,
		.config_flags = info->config_flags,
	};

	fwrite(&header, sizeof(header), 1, out);
	for (uint32_t i = 0; i < info->nr_events; i++) {
		const struct pmustall_event_record record = {
			HEADER(PMUSTALL_RECORD_EVENT, record, 0, 0),
			.index = i,
			.event = info->events[i].event,
		};

		fwrite(&record, sizeof(record), 1, out);
	}
}

const char *specimen_stream(const char *name)
{
	const char *path = scratch_path(name);
	FILE *out = allocated(fopen(path, "we"));
	const struct pmustall_record *record;
	struct error error;
	struct trace_reader *reader = allocated(trace_open(specimen_trace("source"), 0, &error));

	write_stream_header(out, trace_info(reader));
	while (trace_next(reader, &record, &error) > 0)
		fwrite(record, record->size, 1, out);
	trace_close(reader);
	fclose(out);
	return path;
}
