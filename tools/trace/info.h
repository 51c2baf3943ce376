/* SPDX-License-Identifier: GPL-2.0 */
/* What a trace says about itself before its first record. */
#ifndef TRACE_INFO_H
#define TRACE_INFO_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "events/kind.h"
#include "trace/records.h"

/* Every record's CPU is below trace_info.nr_cpus, and that is at most this. */
#define TRACE_MAX_CPUS 8192

enum trace_property_key {
	TRACE_HOST,
	TRACE_RELEASE, /* of the kernel */
	TRACE_CPU_MODEL, /* as --cpu-model takes it */
	TRACE_COMMAND, /* the recorder's command line */
	TRACE_DATE, /* ISO 8601, UTC */
	TRACE_BOOT_ID,
	TRACE_RECORDER, /* name and version */
	TRACE_VIA, /* "module" or "perf" */
	TRACE_TOPDOWN, /* of record --topdown: the model whose formulas the events are for */
	TRACE_NR_PROPERTIES,
};

struct trace_event {
	const char *name; /* as typed; a stream's are made from the encoding */
	struct pmustall_event event;
	enum event_kind kind;
	bool kind_is_recorded; /* else it follows from the trace's model, encoding and name */
};

struct trace_core_type {
	const char
		*name; /* "cpu", "cpu_atom", "cortex-a53"; NULL if there is none, or no telling */
	const char *cpus; /* "0,1,2,3"; NULL if it is the only type */
};

struct trace_info {
	uint32_t version; /* of the format; 0 for the device's stream. The writer ignores it. */
	uint32_t machine; /* ELF's e_machine */
	uint32_t backend; /* enum pmustall_backend */
	uint32_t nr_cpus;
	uint32_t nr_events; /* 1 or more */
	uint32_t config_flags; /* enum pmustall_config_flag */
	uint32_t target; /* enum pmustall_target */
	const char *properties[TRACE_NR_PROPERTIES]; /* NULL where unknown */
	struct trace_core_type core_types[PMUSTALL_MAX_CORE_TYPES]; /* as encodings are numbered */
	struct trace_event events[PMUSTALL_EVENT_LIMIT];
};

/* The names that every output uses; "unknown" for a value from a later version. */
const char *trace_property_name(unsigned int key);
const char *trace_machine_name(unsigned int machine); /* as uname -m */
const char *trace_mode_name(unsigned int mode);
const char *trace_context_name(unsigned int context); /* NULL for TRACE_NO_CONTEXT */

/* The start of a build ID in hex: `printf("%s", trace_build_id_text(bytes, size).text)`. */
struct build_id_text {
	char text[2 * 64 + 1];
};

struct build_id_text trace_build_id_text(const void *bytes, size_t size);

#endif
