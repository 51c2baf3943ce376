/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What gives formulas their meaning: one core type of one CPU, the SMT mode, and which events can
 * be had. A context owns the inputs and the formulas that are made in it.
 */
#ifndef METRICS_CONTEXT_H
#define METRICS_CONTEXT_H

#include "events/model.h"
#include "metrics/builtin.h"

enum smt_mode {
	SMT_UNKNOWN, /* in a request: follow the events. In a result: it does not matter. */
	SMT_OFF,
	SMT_THREAD, /* one thread, whose share of the core is estimated */
	SMT_CORE, /* every count is summed over both threads */
	SMT_THREAD_ANY, /* as SMT_THREAD, for a file that has only the whole core's recovery cycles */
};

#define NR_PENALTIES 3

/* As a type of core: the events are generic ones, and each is for all types that have it. */
#define ALL_CORE_TYPES PMUSTALL_MAX_CORE_TYPES

/* What a user says of the counts. Starts zeroed. */
struct metric_options {
	const char *events_dir;
	enum smt_mode smt;
	double penalties[NR_PENALTIES]; /* cycles for a miss of L1, L2 and L3; 0 for none */
	bool this_machine; /* so its numbers of CPUs and the like apply */
	bool from_file;
};

enum input_kind {
	INPUT_CORE,
	INPUT_CLOCK, /* task-clock, TSC or duration_time */
	INPUT_UNCORE, /* of any PMU but the core's; only a file can have it */
	INPUT_UNKNOWABLE, /* a constant that we cannot find out, or a latency from PEBS */
};

/* What a formula needs a count of. */
struct input {
	unsigned int index; /* in its context */
	enum input_kind kind;
	char *name;
	struct spelling spelling;
};

/* Each once, by index. Starts zeroed; free all. */
struct inputs {
	const struct input **all;
	unsigned int nr;
};

struct context {
	const struct builtin_model *builtin;
	struct cpu_model *cpu; /* NULL if it is not known */
	unsigned int type;
	struct metric_options options;
	bool (*has)(struct context *context, const struct input *input); /* for has_event() */
	void *data;

	struct inputs inputs;
	unsigned int nr_builtin; /* the first inputs are all that the built-in model names */
	struct hash_table formulas; /* by their expressions */
	struct hash_table encodings; /* by the inputs' indexes */
	struct error error; /* of the first bad event list; else empty */
};

void context_init(struct context *context, const struct builtin_model *builtin,
		  const struct metric_options *options);
void context_clear(struct context *context);

/* The CPU @name, which is kept until the program ends, or NULL. */
struct cpu_model *context_open_cpu(const char *name, const char *events_dir);

/* The number of @cpu's core type of that name; else 0. */
unsigned int cpu_type_named(const struct cpu_model *cpu, const char *core_type);

/* Sets the CPU, which may be NULL, and finds @core_type in it. NULL stands for its first. */
void context_set_cpu(struct context *context, struct cpu_model *cpu, const char *core_type);

/* The input for the event @name, in any spelling. */
const struct input *context_input(struct context *context, const char *name, enum input_kind kind);

/* The value of #@name, or NAN. */
double context_literal(struct context *context, const char *name);

struct encoded {
	struct pmustall_encoding encoding;
	bool alone; /* it shares the counters with its own group only */
};

/* What the event lists make of the core event @name or @input; false or NULL if they lack it. */
bool context_encode(struct context *context, const char *name, struct encoded *encoded);
const struct encoded *context_encoding(struct context *context, const struct input *input);

void inputs_add(struct inputs *inputs, const struct input *input);
void inputs_add_all(struct inputs *inputs, const struct inputs *more);
bool inputs_have(const struct inputs *inputs, const struct input *input);

/* "A, B, C", or "A, B and 7 more" beyond @most. Free it. */
char *inputs_text(const struct inputs *inputs, unsigned int most);

/* "off", "thread" or "core"; NULL for SMT_UNKNOWN. */
const char *smt_mode_name(enum smt_mode smt);

#endif
