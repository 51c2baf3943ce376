// SPDX-License-Identifier: GPL-2.0
#include <stdlib.h>
#include <string.h>

#include "metrics/rows.h"

static bool has_prefix(const struct count_table *table, const char *core_type)
{
	for (unsigned int i = 0; i < table->nr_events; i++)
		if (!strcmp(spelling_parse(table->events[i].name).core_type ?: "", core_type))
			return true;
	return false;
}

/* perf tells a hybrid part's core types by the names, and our own tables by their parts. */
unsigned int count_sources(const struct count_table *table,
			   struct count_source sources[PMUSTALL_MAX_CORE_TYPES])
{
	static const char *const prefixes[] = { "cpu_core", "cpu_atom", "cpu_lowpower" };
	unsigned int nr = 0;

	for (; nr < table->nr_core_types && nr < PMUSTALL_MAX_CORE_TYPES; nr++)
		sources[nr] = (struct count_source){ table, &table->by_core_type[nr],
						     table->by_core_type[nr].core_type };
	for (size_t i = 0; i < ARRAY_SIZE(prefixes) && !table->nr_core_types; i++)
		if (has_prefix(table, prefixes[i]))
			sources[nr++] = (struct count_source){ table, &table->total, prefixes[i] };
	if (!nr)
		sources[nr++] = (struct count_source){ table, &table->total };
	return nr;
}

bool count_source_has(const struct count_source *source, const struct spelling *spelling)
{
	return !spelling->core_type || !strcmp(spelling->core_type, source->core_type ?: "");
}

bool count_row_is(const struct count_rows *rows, const struct count_row *row,
		  const struct input *input)
{
	const struct encoded *encoded;

	if (input->kind == INPUT_UNKNOWABLE)
		return false;
	if (spellings_agree(&row->spelling, &input->spelling))
		return true;
	encoded = row->coded ? context_encoding(rows->context, input) : NULL;
	return encoded && encoded->encoding.config == row->encoding.config &&
	       encoded->encoding.extra == row->encoding.extra;
}

bool count_row_is_input(const struct count_rows *rows, const struct count_row *row)
{
	const struct inputs *inputs = &rows->context->inputs;

	for (unsigned int i = 0; i < inputs->nr; i++)
		if (inputs->all[i]->kind == INPUT_CORE && count_row_is(rows, row, inputs->all[i]))
			return true;
	return false;
}

static bool has_row(const struct count_rows *rows, const struct input *input, bool with_value)
{
	for_each_row(row, rows)
		if ((!with_value || count_has_value(row->count)) && count_row_is(rows, row, input))
			return true;
	return false;
}

bool count_rows_have(const struct count_rows *rows, const struct input *input)
{
	return has_row(rows, input, false);
}

static bool mention(const struct count_rows *rows, const char *name)
{
	return has_row(rows, context_input(rows->context, name, INPUT_CORE), false);
}

static bool has_value(struct context *context, const struct input *input)
{
	return has_row(context->data, input, true);
}

static void add_row(struct count_rows *rows, const struct count_source *source, unsigned int event,
		    bool known)
{
	const struct count_event *listed = &source->table->events[event];
	struct spelling spelling = spelling_parse(listed->name);
	bool is_clock = match_word("task-clock cpu-clock TSC duration_time", spelling.name);
	struct count_row *row = &rows->all[rows->nr];
	struct encoded encoded = { 0 };

	if (!count_source_has(source, &spelling) || count_is_share(listed))
		return;
	if (match_word("cpu-clock", spelling.name))
		spelling = spelling_parse("task-clock");
	*row = (struct count_row){
		.spelling = builtin_respell(rows->context->builtin, spelling),
		.group = listed->group,
		.part = source->part,
		.event = event,
	};
	/* Clocks know no modes, and time is not kept by core type. */
	if (is_clock)
		row->spelling.modes = COUNTS_BOTH;
	if (is_clock && source->part->core_type)
		row->part = &source->table->total;
	row->count = &row->part->counts[event];
	row->coded = known && !spelling.foreign && spelling.config_mask &&
		     context_encode(rows->context, listed->name, &encoded);
	row->encoding = encoded.encoding;
	rows->nr++;
}

void count_rows_init(struct count_rows *rows, struct context *context,
		     const struct count_source *source, bool known)
{
	const struct count_table *table = source->table;

	*rows = (struct count_rows){ context, xcalloc(table->nr_events + 1, sizeof(*rows->all)) };
	context->has = has_value;
	context->data = rows;
	for (unsigned int event = 0; event < table->nr_events; event++)
		add_row(rows, source, event, known);
	rows->elapsed = count_exact((double)table->elapsed);
	if (table->elapsed)
		rows->all[rows->nr++] = (struct count_row){ spelling_parse("duration_time"),
							    .count = &rows->elapsed };
}

void count_rows_clear(struct count_rows *rows)
{
	free(rows->all);
}

enum smt_mode count_rows_smt(const struct count_rows *rows, enum smt_mode asked)
{
	if (!asked && (mention(rows, "CPU_CLK_UNHALTED.ONE_THREAD_ACTIVE") ||
		       mention(rows, "CPU_CLK_UNHALTED.DISTRIBUTED")))
		asked = SMT_THREAD;
	if (asked == SMT_THREAD && mention(rows, "INT_MISC.RECOVERY_CYCLES_ANY") &&
	    !mention(rows, "INT_MISC.RECOVERY_CYCLES"))
		return SMT_THREAD_ANY;
	return asked ?: mention(rows, "CPU_CLK_UNHALTED.THREAD_ANY") ? SMT_CORE : SMT_OFF;
}
