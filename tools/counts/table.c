// SPDX-License-Identifier: GPL-2.0
/* Building and freeing tables of counts. */
#include <stdlib.h>
#include <string.h>

#include "counts/table.h"
#include "util/alloc.h"

struct count_table *count_table_new(void)
{
	struct count_table *table = xcalloc(1, sizeof(*table));

	table->total.cpu = -1;
	return table;
}

struct count_table *count_table_like(const struct count_table *like)
{
	struct count_table *table = count_table_new();

	for (unsigned int i = 0; i < like->nr_events; i++)
		count_table_add_event(table, like->events[i].name, like->events[i].unit,
				      like->events[i].group);
	if (like->cpu_model)
		table->cpu_model = xstrdup(like->cpu_model);
	return table;
}

static void clear_part(struct count_part *part)
{
	for (unsigned int i = 0; i < part->nr_slices; i++)
		free(part->slices[i].counts);
	free(part->slices);
	free(part->counts);
	free(part->core_type);
	free(part->comm);
}

static void free_parts(struct count_part *parts, unsigned int nr)
{
	for (unsigned int i = 0; i < nr; i++)
		clear_part(&parts[i]);
	free(parts);
}

void count_table_free(struct count_table *table)
{
	if (!table)
		return;
	for (unsigned int i = 0; i < table->nr_events; i++) {
		free(table->events[i].name);
		free(table->events[i].unit);
	}
	clear_part(&table->total);
	free_parts(table->by_cpu, table->nr_cpus);
	free_parts(table->by_core_type, table->nr_core_types);
	free_parts(table->by_thread, table->nr_threads);
	notes_clear(&table->warnings);
	free(table->name);
	free(table->cpu_model);
	free(table->events);
	free(table);
}

static void append_count(struct count_part *parts, unsigned int nr_parts, unsigned int index)
{
	for (unsigned int i = 0; i < nr_parts; i++) {
		parts[i].counts = array_grow(parts[i].counts, index, sizeof(*parts[i].counts));
		parts[i].counts[index] = count_missing(COUNT_NOT_COUNTED, NULL);
	}
}

unsigned int count_table_add_event(struct count_table *table, const char *name, const char *unit,
				   unsigned int group)
{
	unsigned int index = table->nr_events++;

	table->events = array_grow(table->events, index, sizeof(*table->events));
	table->events[index] = (struct count_event){
		.name = xstrdup(name),
		.unit = unit ? xstrdup(unit) : NULL,
		.group = group,
	};
	append_count(&table->total, 1, index);
	append_count(table->by_cpu, table->nr_cpus, index);
	append_count(table->by_core_type, table->nr_core_types, index);
	append_count(table->by_thread, table->nr_threads, index);
	return index;
}

static struct count_part *append_part(struct count_part **parts, unsigned int *nr_parts,
				      unsigned int nr_events)
{
	struct count_part *part;

	*parts = array_grow(*parts, *nr_parts, sizeof(**parts));
	part = &(*parts)[(*nr_parts)++];
	part->cpu = -1;
	for (unsigned int i = 0; i < nr_events; i++)
		append_count(part, 1, i);
	return part;
}

struct count_part *count_table_cpu(struct count_table *table, int cpu)
{
	struct count_part *part;

	for (unsigned int i = 0; i < table->nr_cpus; i++)
		if (table->by_cpu[i].cpu == cpu)
			return &table->by_cpu[i];
	part = append_part(&table->by_cpu, &table->nr_cpus, table->nr_events);
	part->cpu = cpu;
	return part;
}

struct count_part *count_table_core_type(struct count_table *table, const char *core_type)
{
	struct count_part *part;

	for (unsigned int i = 0; i < table->nr_core_types; i++)
		if (!strcmp(table->by_core_type[i].core_type, core_type))
			return &table->by_core_type[i];
	part = append_part(&table->by_core_type, &table->nr_core_types, table->nr_events);
	part->core_type = xstrdup(core_type);
	return part;
}

struct count_part *count_table_thread(struct count_table *table, int tid, const char *comm)
{
	struct count_part *part;

	for (unsigned int i = 0; i < table->nr_threads; i++)
		if (table->by_thread[i].tid == tid)
			return &table->by_thread[i];
	part = append_part(&table->by_thread, &table->nr_threads, table->nr_events);
	part->tid = tid;
	part->comm = xstrdup(comm);
	return part;
}

/* @event is @from, less the event after that if @subtracts. */
struct derivation {
	unsigned int event, from;
	bool subtracts;
};

static void derive_in(struct count *counts, struct derivation how)
{
	if (!counts || count_is_absent(&counts[how.from]))
		return;
	counts[how.event] = how.subtracts ?
				    count_difference(&counts[how.from], &counts[how.from + 1]) :
				    counts[how.from];
}

static void derive_in_parts(struct count_part *parts, unsigned int nr, struct derivation how)
{
	for (struct count_part *part = parts; part < parts + nr; part++) {
		derive_in(part->counts, how);
		for (unsigned int i = 0; i < part->nr_slices; i++)
			derive_in(part->slices[i].counts, how);
	}
}

static void derive(struct count_table *table, struct derivation how)
{
	derive_in_parts(&table->total, 1, how);
	derive_in_parts(table->by_cpu, table->nr_cpus, how);
	derive_in_parts(table->by_core_type, table->nr_core_types, how);
	derive_in_parts(table->by_thread, table->nr_threads, how);
}

void count_table_subtract(struct count_table *table, unsigned int event)
{
	derive(table, (struct derivation){ event, event + 1, true });
}

void count_table_copy(struct count_table *table, unsigned int event, unsigned int from)
{
	derive(table, (struct derivation){ event, from, false });
}

const struct count *count_beside(const struct count_part *part, unsigned int event,
				 unsigned int other)
{
	const struct count *own = &part->counts[event];

	/* A reason says that the slices are not the whole story. */
	if ((own->status == COUNT_EXACT) == (part->counts[other].status == COUNT_EXACT) ||
	    own->reason)
		return own;
	for (unsigned int i = 0; i < part->nr_slices; i++) {
		const struct count_slice *slice = &part->slices[i];

		if (count_slice_has(slice, event) && count_slice_has(slice, other) &&
		    count_has_value(&slice->counts[event]))
			return &slice->counts[event];
	}
	return own;
}
