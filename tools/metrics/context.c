// SPDX-License-Identifier: GPL-2.0
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "events/resolve.h"
#include "metrics/formula.h"
#include "util/procfs.h"

#define CLOCKS "task-clock TSC duration_time"
#define NFIT_TABLE "/sys/firmware/acpi/tables/NFIT"
#define ARM_SLOTS "/sys/bus/event_source/devices/armv8_pmuv3_0/caps/slots"

struct known_encoding {
	bool exists;
	struct encoded is;
};

const char *smt_mode_name(enum smt_mode smt)
{
	static const char *const names[] = {
		[SMT_OFF] = "off",
		[SMT_THREAD] = "thread",
		[SMT_CORE] = "core",
		[SMT_THREAD_ANY] = "thread",
	};

	return names[smt];
}

bool inputs_have(const struct inputs *inputs, const struct input *input)
{
	for (unsigned int i = 0; i < inputs->nr; i++)
		if (inputs->all[i] == input)
			return true;
	return false;
}

void inputs_add(struct inputs *inputs, const struct input *input)
{
	unsigned int at;

	if (inputs_have(inputs, input))
		return;
	inputs->all = array_grow(inputs->all, inputs->nr, sizeof(const struct input *));
	for (at = inputs->nr++; at && inputs->all[at - 1]->index > input->index; at--)
		inputs->all[at] = inputs->all[at - 1];
	inputs->all[at] = input;
}

void inputs_add_all(struct inputs *inputs, const struct inputs *more)
{
	for (unsigned int i = 0; i < more->nr; i++)
		inputs_add(inputs, more->all[i]);
}

char *inputs_text(const struct inputs *inputs, unsigned int most)
{
	char *text = NULL;

	for (unsigned int i = 0; i < inputs->nr && i < most; i++)
		list_append(&text, ", ", "%s", inputs->all[i]->name);
	if (inputs->nr > most)
		list_append(&text, " ", "and %u more", inputs->nr - most);
	return text;
}

void context_clear(struct context *context)
{
	for (unsigned int i = 0; i < context->inputs.nr; i++) {
		free(context->inputs.all[i]->name);
		free((void *)context->inputs.all[i]);
	}
	free(context->inputs.all);
	context->inputs = (struct inputs){ 0 };
	hash_clear(&context->formulas, formula_free);
	hash_clear(&context->encodings, free);
}

struct cpu_model *context_open_cpu(const char *name, const char *events_dir)
{
	static struct hash_table names, cpus;
	uintptr_t a = (uintptr_t)hash_intern(&names, name);
	uintptr_t b = (uintptr_t)hash_intern(&names, events_dir ?: "");
	struct cpu_model *cpu = hash_get(&cpus, a, b);
	struct error ignored;

	cpu = cpu ?: cpu_model_open(name, events_dir, &ignored);
	return cpu ? hash_set(&cpus, a, b, cpu) : NULL;
}

unsigned int cpu_type_named(const struct cpu_model *cpu, const char *core_type)
{
	unsigned int type = cpu->nr_core_types - 1;

	while (type && strcmp(cpu->core_types[type].name, core_type ?: ""))
		type--;
	return type;
}

void context_set_cpu(struct context *context, struct cpu_model *cpu, const char *core_type)
{
	context->cpu = cpu;
	context->type = cpu ? cpu_type_named(cpu, core_type) : 0;
	/* Without its event list, a named CPU is not known to have a third type. */
	if (cpu && core_type && !strcmp(core_type, "cpu_lowpower") && !context->type)
		context->cpu = NULL;
}

const struct input *context_input(struct context *context, const char *name, enum input_kind kind)
{
	struct spelling spelling = builtin_respell(context->builtin, spelling_parse(name));
	struct input *input;

	for (unsigned int i = 0; i < context->inputs.nr; i++) {
		const struct input *known = context->inputs.all[i];

		if (kind == INPUT_UNKNOWABLE ? !strcmp(known->name, name) :
					       known->kind != INPUT_UNKNOWABLE &&
						       known->spelling.modes == spelling.modes &&
						       spellings_agree(&known->spelling, &spelling))
			return known;
	}
	if (kind == INPUT_CORE && spelling.foreign)
		kind = INPUT_UNCORE;
	else if (kind == INPUT_CORE && match_word(CLOCKS, spelling.name))
		kind = INPUT_CLOCK;
	input = xcalloc(1, sizeof(*input));
	*input = (struct input){ context->inputs.nr, kind, .spelling = spelling };
	input->name = kind == INPUT_UNKNOWABLE ? xstrdup(name) : spelling_text(&spelling, NULL);
	inputs_add(&context->inputs, input);
	return input;
}

static void add_inputs_of(struct context *context, const struct expr *expr)
{
	if (expr->op == EXPR_NAME && !metric_find(&context->builtin->metrics, expr->name))
		context_input(context, expr->name, INPUT_CORE);
	for (size_t i = 0; i < EXPR_MAX_ARGS && expr->args[i]; i++)
		add_inputs_of(context, expr->args[i]);
}

void context_init(struct context *context, const struct builtin_model *builtin,
		  const struct metric_options *options)
{
	const struct metric_set *set = &builtin->metrics;

	*context = (struct context){ .builtin = builtin, .options = *options };
	for (unsigned int i = 0; i < set->nr; i++)
		if (set->all[i]->expr)
			add_inputs_of(context, set->all[i]->expr);
	context->nr_builtin = context->inputs.nr;
}

static double machine_literal(const char *name)
{
	if (!strcasecmp(name, "num_cpus"))
		return (double)sysconf(_SC_NPROCESSORS_CONF);
	if (!strcasecmp(name, "num_cpus_online"))
		return (double)sysconf(_SC_NPROCESSORS_ONLN);
	if (!strcasecmp(name, "slots"))
		return strtod(proc_read(ARM_SLOTS).text, NULL) ?: NAN;
	return NAN;
}

/* A file has the events of persistent memory only if its machine had some. */
static bool has_pmem(struct context *context)
{
	if (context->options.this_machine)
		return !access(NFIT_TABLE, F_OK);
	return context->options.from_file &&
	       context->has(context,
			    context_input(context, "MEM_LOAD_RETIRED.LOCAL_PMM", INPUT_CORE));
}

double context_literal(struct context *context, const char *name)
{
	enum smt_mode smt = context->options.smt ?: SMT_OFF;

	if (!strcasecmp(name, "SMT_on"))
		return smt != SMT_OFF;
	/* With SMT off a thread is a whole core, though perf then still estimates its share. */
	if (!strcasecmp(name, "core_wide"))
		return smt == SMT_OFF || smt == SMT_CORE;
	if (!strcasecmp(name, "core_recovery"))
		return smt == SMT_CORE || smt == SMT_THREAD_ANY;
	if (!strcasecmp(name, "has_pmem"))
		return has_pmem(context);
	if (!strcasecmp(name, "slots") && context->builtin->width)
		return context->builtin->width;
	if (match_word("l1_penalty l2_penalty l3_penalty", name))
		return context->options.penalties[name[1] - '1'];
	return context->options.this_machine ? machine_literal(name) : NAN;
}

static bool encode_on(struct context *context, struct cpu_model *cpu, unsigned int type,
		      const struct event_spec *spec, struct encoded *encoded)
{
	struct meaning meaning;
	struct error error;
	enum resolution found = resolve(cpu, type, spec, &meaning, &error);

	/* A term that the CPU lacks fails too, but only a bad file leaves no catalog. */
	if (found == RESOLVE_FAILED && !*context->error.text && !catalog_get(cpu, type, &error))
		context->error = error;
	if (found != RESOLVED || (meaning.generic && meaning.generic->difference[0]))
		return false;
	encoded->encoding = meaning.encoding;
	encoded->alone = meaning.entry && meaning.entry->flags & ENTRY_ALONE;
	return true;
}

/* The built-in model's first CPU stands in for one that has no list yet, or an older one. */
static bool encode_on_first(struct context *context, const struct event_spec *spec,
			    struct encoded *encoded)
{
	const struct builtin_model *builtin = context->builtin;
	struct cpu_model *first =
		builtin->cpus ? context_open_cpu(builtin->first_cpu, context->options.events_dir) :
				NULL;

	return first &&
	       encode_on(context, first, cpu_type_named(first, builtin->core_type), spec, encoded);
}

static bool encode(struct context *context, const char *name, bool builtin, struct encoded *encoded)
{
	struct event_spec spec;
	bool found = spec_parse_saved(&spec, name) &&
		     ((context->cpu &&
		       encode_on(context, context->cpu, context->type, &spec, encoded)) ||
		      (builtin && encode_on_first(context, &spec, encoded)));

	spec_free(&spec);
	return found;
}

bool context_encode(struct context *context, const char *name, struct encoded *encoded)
{
	return encode(context, name, true, encoded);
}

const struct encoded *context_encoding(struct context *context, const struct input *input)
{
	struct known_encoding *known = hash_get(&context->encodings, input->index, 0);

	if (!known) {
		known = hash_get_or_add(&context->encodings, input->index, 0, sizeof(*known));
		known->exists = input->kind == INPUT_CORE &&
				encode(context, input->name, input->index < context->nr_builtin,
				       &known->is);
	}
	return known->exists ? &known->is : NULL;
}
