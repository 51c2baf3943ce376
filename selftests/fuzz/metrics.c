// SPDX-License-Identifier: GPL-2.0
/*
 * A file of metrics, or one expression a line for the metrics m0, m1 and so on. It must be refused
 * with a message, or else each metric must print, compile and evaluate soundly.
 */
#include <assert.h>
#include <json-c/json.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "metrics/evaluate.h"

#define MOST_ROWS 24

static bool read_json(struct metric_set *set, const char *text, struct error *error)
{
	struct json_object *items = json_tokener_parse(text);
	bool good = true;

	for (size_t i = 0; good && items && i < json_object_array_length(items); i++)
		good = metric_set_read(set, json_object_array_get_idx(items, i), NULL, error);
	json_object_put(items);
	return good;
}

static bool read_lines(struct metric_set *set, char *text, struct error *error)
{
	bool good = true;

	for (char *line; good && (line = strsep(&text, "\n"));) {
		char *name = xasprintf("m%u", set->nr);

		good = !*line || metric_set_add(set, name, line, error);
		free(name);
	}
	return good;
}

static void check_text(const struct expr *expr)
{
	char *text = expr_text(expr), *again;
	struct error error;
	struct expr *parsed = expr_parse(text, &error);

	assert(parsed);
	again = expr_text(parsed);
	assert(!strcmp(text, again));
	expr_free(parsed);
	free(again);
	free(text);
}

static bool has_event(struct context *context, const struct input *input)
{
	return input->index % 2;
}

/* Exact counts, estimated ones, zeroes and missing ones, for what the formulas have asked for. */
static struct count_table *table_for(const struct context *context)
{
	struct count_table *table = count_table_new();

	for (unsigned int i = context->nr_builtin;
	     i < context->inputs.nr && table->nr_events < MOST_ROWS; i++) {
		unsigned int row =
			count_table_add_event(table, context->inputs.all[i]->name, NULL, i % 3);
		struct count count = count_scaled(100 * (i % 7), i % 2 ? 1 : 0.5);

		if (count.status == COUNT_ESTIMATED) {
			count.low = 0.9 * count.value;
			count.high = 1.1 * count.value;
		}
		if (i % 11)
			table->total.counts[row] = count;
	}
	return table;
}

static void check_set(const struct metric_set *set, const struct builtin_model *model)
{
	struct context context;
	struct count_rows rows;
	struct evaluation evaluation = { &rows };
	struct count_table *table;

	context_init(&context, model, &(struct metric_options){ 0 });
	context.has = has_event;
	for (unsigned int i = 0; i < set->nr; i++) {
		check_text(set->all[i]->expr);
		formula_of(&context, set->all[i]);
		formula_of_threshold(&context, set->all[i]);
	}
	table = table_for(&context);
	count_rows_init(&rows, &context, &(struct count_source){ table, &table->total }, false);
	for (unsigned int i = 0; i < set->nr; i++) {
		struct bounded is = evaluate(&evaluation, formula_of(&context, set->all[i]), i % 2);

		assert(!isinf(is.value) && !(is.low > is.value) && !(is.high < is.value));
	}
	evaluation_clear(&evaluation);
	count_rows_clear(&rows);
	count_table_free(table);
	context_clear(&context);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	char *text = allocated(strndup((const char *)bytes, size));
	struct metric_set set = { 0 };
	struct error error = { "" };

	if ((*text == '[' ? read_json(&set, text, &error) : read_lines(&set, text, &error)) &&
	    !metric_set_check(&set, &error))
		/* Only a file can have nodes that ours replace, and the smaller model is quicker. */
		check_set(&set, builtin_named(*text == '[' ? "zen4" : "vendor"));
	else
		assert(*error.text);
	metric_set_clear(&set);
	free(text);
	return 0;
}
