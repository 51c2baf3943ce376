// SPDX-License-Identifier: GPL-2.0
/* Any bytes must give sound tables and breakdowns, or else an error that says something. */
#include <assert.h>
#include <math.h>

#include "counts/import/import.h"
#include "metrics/ratios.h"
#include "metrics/topdown/stalls.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static void check_part(const struct count_table *table, const struct count_part *part)
{
	for (unsigned int i = 0; i < table->nr_events; i++) {
		const struct count *count = &part->counts[i];

		assert(count_has_value(count) == !!isfinite(count->value));
		assert(!(count->value < 0) || count_is_share(&table->events[i]));
		assert(count->running >= 0 && count->running <= 1 + 1e-9);
	}
}

static void check_result(struct stalls_result *result)
{
	for (unsigned int i = 0; i < result->nr; i++) {
		for_each_figure(node, &result->by_core_type[i].figures) {
			assert(!node->level || !(node->is.value < 0 || node->is.value > 100));
		}
	}
	stalls_result_free(result);
}

struct seen {
	unsigned int tables;
	bool named, sibling_due;
};

static int check_table(const struct count_table *table, void *data)
{
	struct seen *seen = data;
	const struct stalls_request request = { .options.penalties = { 8, 60 } };
	struct stalls_result result;
	struct error error;

	assert(table->nr_events && table->nr_events <= IMPORT_MAX_EVENTS);
	check_part(table, &table->total);
	for (unsigned int i = 0; i < table->nr_events; i++)
		operand_of_name(table->events[i].name);
	for (unsigned int i = 0; i < table->nr_cpus; i++)
		check_part(table, &table->by_cpu[i]);
	for (unsigned int i = 0; i < table->nr_core_types; i++)
		check_part(table, &table->by_core_type[i]);
	if (!stalls_analyse(table, &request, &result, &error))
		check_result(&result);
	assert(!seen->tables++ || seen->named == !!table->name);
	assert(table->name || !table->has_sibling);
	seen->named = table->name;
	seen->sibling_due = table->has_sibling;
	return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
	struct error error = { "" };
	struct seen seen = { 0 };

	if (import_text("input", (const char *)bytes, size, check_table, &seen, &error))
		assert(*error.text && !seen.tables);
	else
		assert(seen.tables && !seen.sibling_due);
	return 0;
}
