/* SPDX-License-Identifier: GPL-2.0 */
/* Traces made to order, over real ELF files. Whatever cannot be done ends the test as failed. */
#ifndef SELFTESTS_SYNTH_H
#define SELFTESTS_SYNTH_H

#include <json-c/json.h>

#include "trace/sections.h"
#include "trace/writer.h"

#define SYNTH_PID 100
#define SYNTH_PERIOD 1000
#define SYNTH_START 1000000000ULL
#define SYNTH_STEP 1000000 /* nanoseconds from one sample to the next */
#define SYNTH_MAX_CALLERS 64

/* Change the fields between calls: records are written with them as they then are. */
struct synth {
	const char *path;
	struct trace_writer *writer;
	uint64_t time;
	uint32_t cpu, pid, tid;
	struct pmustall_sample sample; /* for its event, period, overshoot, context and flags */
	enum chain_end end; /* complete at first; unchecked for a chain of frame pointers */
};

/* x86-64, four CPUs, "cycles" with call chains. */
struct trace_info synth_info(void);

/* Starts scratch_path(@name), with the task "demo". @info may be NULL. */
struct synth synth_begin(const char *name, const struct trace_info *info);

/* Returns the trace's path. */
const char *synth_end(struct synth *synth);

/* Adds a record of @type whose fields behind the header are set. */
void synth_record(struct synth *synth, unsigned int type, void *record, size_t size);
void synth_comm(struct synth *synth, const char *name, unsigned int flags);

/* The module's totals of the current event, and the recorder's measurement of the skid. */
void synth_total(struct synth *synth, struct trace_total total);
void synth_skid(struct synth *synth, uint64_t most);

/* A sample at @ip with the address @exact from IBS, 0 for none, and one caller unless that is 0. */
void synth_precise(struct synth *synth, uint64_t ip, uint64_t exact, uint64_t caller);

/* A FORK or EXIT of the current thread. */
void synth_task(struct synth *synth, unsigned int type, uint32_t parent);
void synth_symbol(struct synth *synth, uint32_t pid, uint64_t start, uint64_t length,
		  const char *name, const char *object);

/* The map that the loader would make of the code of @file, moved by @base. */
struct trace_map synth_describe(const struct synth *synth, const char *file, uint64_t base);
void synth_map(struct synth *synth, const char *file, uint64_t base);

/* The address of @symbol in @file, by nm, so that it does not rest on the code under test. */
uint64_t synth_address(const char *file, const char *symbol);

/* @count samples. @stack is the IP, then return addresses, then 0; the kernel's have bit 63. */
void synth_stack(struct synth *synth, unsigned int count, const uint64_t *stack);
#define synth_samples(synth, count, ...) \
	synth_stack(synth, count, (const uint64_t[]){ __VA_ARGS__, 0 })

/* The document of `report --json`, which must succeed. */
struct json_object *report_json_argv(const char *const argv[]);
#define report_json(...)  \
	report_json_argv( \
		(const char *const[]){ reader_path(), "report", "--json", __VA_ARGS__, NULL })

/* The first object in the array at @pointer whose @key reads @value, or NULL. */
struct json_object *json_find(struct json_object *root, const char *pointer, const char *key,
			      const char *value);

/* The samples in all of a report's rows whose @key reads @value. */
uint64_t report_samples(struct json_object *report, const char *key, const char *value);

#endif
