// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "metrics/topdown/tree.h"
#include "metrics/vendor.h"

#define SAMPLE_WITH "Sample with: "

/* Linux's files give every node as "100%", and say of what only in prose, and not always. */
#define ESTIMATES                                                                            \
	"l3_hit_latency contested_accesses data_sharing false_sharing local_mem remote_mem " \
	"remote_cache store_fwd_blk split_loads split_stores lock_latency store_latency "    \
	"streaming_stores dtlb_load dtlb_store load_stlb_hit store_stlb_hit l1_hit_latency " \
	"4k_aliasing ms_switches assists fp_assists avx_assists page_faults memory_fence "   \
	"pmm_bound"
#define SHARES_OF_UOPS                                                                       \
	"fp_arith x87_use fp_scalar fp_vector fp_vector_128b fp_vector_256b fp_vector_512b " \
	"int_operations int_vector_128b int_vector_256b mixing_vectors"
#define SHARES_OF_SLOTS "cisc other_light_ops"

#define ACRONYMS                                                                                  \
	"l1 l2 l3 dram pmm mba dtlb itlb stlb dsb lsd mite lcp ms cisc fp alu amx avx fb sq c01 " \
	"c02 4k"

bool quantity_is_wanted(enum quantity quantity, int level, const struct metric_options *options)
{
	const double *penalties = options->penalties;

	switch (quantities[quantity].kind) {
	case KIND_NODE:
		return !level || quantity_level(quantity) <= level;
	case KIND_ESTIMATE:
		if (quantity != MISS_COST)
			return penalties[quantity - L1_COST] > 0;
		/* fall through */
	case KIND_MEASURED_STALLS:
		return penalties[0] + penalties[1] + penalties[2] > 0;
	default:
		return quantities[quantity].kind != KIND_HIDDEN;
	}
}

static const struct metric *vendor_node(const struct metric_set *vendor, const char *key, int level)
{
	for (unsigned int i = 0; i < vendor->nr; i++)
		if (vendor->all[i]->level == level &&
		    !strcmp(vendor_node_key(vendor->all[i]->name), key))
			return vendor->all[i];
	return NULL;
}

bool vendor_has_tree(const struct cpu_model *cpu, unsigned int type)
{
	struct error ignored;
	const struct metric_set *vendor = vendor_metrics(cpu, type, &ignored);

	/* Whoever goes on to use a bad file is told so. */
	return !vendor || vendor_node(vendor, quantities[RETIRING].key, 1);
}

static struct figure *add_figure(struct figures *figures, struct quantity_info what, int level)
{
	struct figure *figure;

	figures->all = array_grow(figures->all, figures->nr, sizeof(*figure));
	figure = &figures->all[figures->nr++];
	*figure = (struct figure){ what, level, .is = { NAN, NAN, NAN } };
	return figure;
}

static void add_quantity(struct figures *figures, struct context *context, enum quantity quantity,
			 int level, const struct metric_set *vendor)
{
	struct figure *figure = add_figure(figures, quantities[quantity], quantity_level(quantity));

	figure->share_of = !figure->level ? NULL : quantity >= STALLED ? "cycles" : "slots";
	if (figure->level && builtin_is(context->builtin, "vendor"))
		figure->metric = vendor_node(vendor, figure->what.key, figure->level);
	figure->formula = figure->metric ? formula_of(context, figure->metric) :
					   formula_builtin(context, figure->what.key);
	figure->shown = quantity_is_wanted(quantity, level, &context->options) &&
			(figure->formula || figure->what.kind == KIND_ESTIMATE);
}

/* "dram_bound" is "DRAM bound". */
static char *label_of(const char *key)
{
	char *words = xstrdup(key), *rest = words, *label = NULL, *word;

	while ((word = strsep(&rest, "_"))) {
		bool acronym = match_word(ACRONYMS, word);

		for (char *letter = word; *letter; letter++)
			if (acronym || (!label && letter == word))
				*letter = (char)toupper((unsigned char)*letter);
		list_append(&label, " ", "%s", word);
	}
	free(words);
	return label;
}

static const char *share_of(const struct metric *metric, const char *key)
{
	if (match_word(ESTIMATES, key))
		return "estimate";
	if (match_word(SHARES_OF_UOPS, key))
		return "uops";
	if (match_word(SHARES_OF_SLOTS, key) || strcasestr(metric->description ?: "", "slots"))
		return "slots";
	return "cycles";
}

/* The N of "@name > N" in a threshold, as a percentage; or NAN. */
static double own_threshold(const struct metric *metric, const struct expr *expr)
{
	double found = NAN;

	if (expr && expr->op == EXPR_GREATER && expr->args[0]->op == EXPR_NAME &&
	    expr->args[1]->op == EXPR_NUMBER && !strcmp(expr->args[0]->name, metric->name))
		return 100 * vendor_node_scale(metric) * expr->args[1]->number;
	for (size_t i = 0; expr && i < EXPR_MAX_ARGS && isnan(found); i++)
		found = own_threshold(metric, expr->args[i]);
	return found;
}

static unsigned int index_of(const struct figures *figures, const char *key)
{
	for_each_figure(figure, figures)
		if (!strcmp(figure->what.key, key))
			return figure - figures->all;
	return NO_QUANTITY;
}

/* The children of X are in the group X_group. */
static unsigned int parent_of(const struct figures *figures, const struct metric *metric)
{
	char *groups = xstrdup(metric->groups), *rest = groups, *group;
	unsigned int parent = NO_QUANTITY;

	while (!parent && (group = strsep(&rest, " "))) {
		char *suffix = strrchr(group, '_');

		if (!suffix || strcmp(suffix, "_group") != 0)
			continue;
		*suffix = '\0';
		parent = index_of(figures, vendor_node_key(group));
		if (!figures->all[parent].level || figures->all[parent].level >= metric->level)
			parent = NO_QUANTITY;
	}
	free(groups);
	return parent;
}

static void add_vendor_node(struct figures *figures, struct context *context,
			    const struct metric *metric)
{
	const char *key = vendor_node_key(metric->name);
	unsigned int parent = parent_of(figures, metric);
	struct figure *node;

	if (!parent || !figures->all[parent].shown || index_of(figures, key))
		return;
	node = add_figure(figures,
			  (struct quantity_info){ KIND_NODE, key, label_of(key), parent,
						  own_threshold(metric, metric->threshold),
						  metric->description },
			  metric->level);
	node->share_of = share_of(metric, key);
	node->shown = true;
	node->metric = metric;
	node->formula = formula_of(context, metric);
	node->threshold = formula_of_threshold(context, metric);
	node->constant = node->formula->expr->op == EXPR_NUMBER;
	node->upper_bound = node->formula->upper_bound;
}

int figures_make(struct figures *figures, struct context *context, int level, struct error *error)
{
	static const struct metric_set none;
	const struct metric_set *vendor = &none;

	*figures = (struct figures){ 0 };
	add_figure(figures, quantities[NO_QUANTITY], 0);
	if (context->cpu && (level > 2 || builtin_is(context->builtin, "vendor")))
		vendor = vendor_metrics(context->cpu, context->type, error);
	for_each_quantity(quantity)
		add_quantity(figures, context, quantity, level, vendor ?: &none);
	for (int next = 3; vendor && next <= level; next++)
		for (unsigned int i = 0; i < vendor->nr; i++)
			if (vendor->all[i]->level == next)
				add_vendor_node(figures, context, vendor->all[i]);
	return vendor ? 0 : -1;
}

void figures_free(struct figures *figures)
{
	for (unsigned int i = 0; i < figures->nr; i++) {
		support_free(&figures->all[i].support);
		if (i >= NR_QUANTITIES)
			free((char *)figures->all[i].what.label);
	}
	free(figures->all);
	*figures = (struct figures){ 0 };
}

struct bounded figure_evaluate(const struct figure *figure, struct evaluation *evaluation)
{
	struct bounded is = evaluate(evaluation, figure->formula, figure->level > 2);
	double scale = figure->what.unit == UNIT_PERCENT ? 100 : 1;

	scale *= figure->metric ? vendor_node_scale(figure->metric) : 1;
	return (struct bounded){ scale * is.value, scale * is.low, scale * is.high };
}

/* The first in "Sample with: A_PS;B." that the CPU has. _PS only asks for PEBS. */
static char *listed_sample_event(const struct metric *metric, struct context *context)
{
	const char *at = strstr(metric->long_description ?: "", SAMPLE_WITH);
	char *names = at ? xstrdup(at + strlen(SAMPLE_WITH)) : NULL, *rest = names, *name;
	char *found = NULL;

	if (names)
		*strchrnul(names, ' ') = '\0';
	while (!found && (name = strsep(&rest, ";"))) {
		size_t length = strlen(name);

		length -= length && name[length - 1] == '.';
		length -= length > 3 && !strncmp(name + length - 3, "_PS", 3) ? 3 : 0;
		name[length] = '\0';
		if (context_encoding(context, context_input(context, name, INPUT_CORE)))
			found = xstrdup(name);
	}
	free(names);
	return found;
}

/* Of a node that is one event over the cycles. */
static char *only_event(const struct formula *formula, struct context *context)
{
	const struct input *cycles = context_input(context, "cycles", INPUT_CORE);
	const struct input *const *inputs = formula->inputs.all;

	if (formula->steps.nr || formula->inputs.nr != 2 || !inputs_have(&formula->inputs, cycles))
		return NULL;
	return xstrdup(inputs[inputs[0] == cycles]->name);
}

char *figure_sample_event(const struct figures *figures, const struct figure *node,
			  struct context *context)
{
	char *event = NULL;

	if (node->metric)
		event = listed_sample_event(node->metric, context) ?:
				only_event(node->formula, context);
	if (event)
		return event;
	if (node->level > 2)
		return figure_sample_event(figures, &figures->all[node->what.parent], context);
	return xstrdup(builtin_sample_event(context->builtin, node->what.key) ?: "cycles");
}
