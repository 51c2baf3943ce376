// SPDX-License-Identifier: GPL-2.0
/* Copies of a measurement's records. */
#include <string.h>

#include "collect.h"
#include "machine.h"
#include "measure.h"
#include "must.h"
#include "util/alloc.h"

static void add_sample(struct records *records, const struct pmustall_sample *sample)
{
	MUST(sample->header.size >= sizeof(*sample));
	MUST(sample->period > 0);
	MUST(sample->event < PMUSTALL_EVENT_LIMIT);
	MUST(sample->mode <= PMUSTALL_MODE_KERNEL);
	MUST(sample->context <= PMUSTALL_CONTEXT_GUEST);
	MUST(sample->flags < 2 * PMUSTALL_SAMPLE_COMPAT);
	records->samples = array_grow(records->samples, records->nr_samples, sizeof(void *));
	records->samples[records->nr_samples++] = sample;
	records->periods += sample->period;
}

void records_add(struct records *records, const struct pmustall_record *record)
{
	void *copy;

	if (!records->latest)
		records->latest = xcalloc(machine()->nr_cpus, sizeof(*records->latest));
	MUST(record->type >= PMUSTALL_RECORD_SAMPLE && record->type <= PMUSTALL_RECORD_EVENT);
	MUST(record->size >= sizeof(*record) && record->size % 8 == 0);
	MUST(record->cpu < machine()->nr_cpus);
	MUST(record->time >= records->latest[record->cpu]);
	records->latest[record->cpu] = record->time;

	copy = memcpy(xcalloc(1, record->size), record, record->size);
	records->all = array_grow(records->all, records->nr, sizeof(void *));
	records->all[records->nr++] = copy;
	if (record->type == PMUSTALL_RECORD_SAMPLE)
		add_sample(records, copy);
	else if (record->type == PMUSTALL_RECORD_LOST)
		records->lost += ((const struct pmustall_lost *)record)->samples;
}

static int visit(const struct pmustall_record *record, void *records)
{
	records_add(records, record);
	return 0;
}

void collect(struct pmustall *handle, struct records *records)
{
	MUST(!pmustall_drain(handle, visit, records));
}

struct records stop_and_collect(struct pmustall *handle)
{
	struct records records = {};

	stop(handle);
	collect(handle, &records);
	return records;
}

size_t nr_of_type(const struct records *records, unsigned int type)
{
	size_t nr = 0;

	for (size_t i = 0; i < records->nr; i++)
		nr += records->all[i]->type == type;
	return nr;
}

size_t nr_in_context(const struct records *records, unsigned int context)
{
	size_t nr = 0;

	for (size_t i = 0; i < records->nr_samples; i++)
		nr += records->samples[i]->context == context;
	return nr;
}

size_t nr_flagged(const struct records *records, unsigned int flag)
{
	size_t nr = 0;

	for (size_t i = 0; i < records->nr_samples; i++)
		nr += !!(records->samples[i]->flags & flag);
	return nr;
}

const struct pmustall_notice *find_notice(const struct records *records, unsigned int kind)
{
	for (size_t i = 0; i < records->nr; i++) {
		const struct pmustall_notice *notice = (const void *)records->all[i];

		if (notice->header.type == PMUSTALL_RECORD_NOTICE && notice->kind == kind)
			return notice;
	}
	return NULL;
}
