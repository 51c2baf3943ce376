// SPDX-License-Identifier: GPL-2.0
/* Checks records that come from a file. */
#include <stddef.h>
#include <string.h>

#include "lib/section.h"
#include "trace/check.h"
#include "trace/slice.h"
#include "util/alloc.h"

#define AT(type, field) offsetof(struct type, field)

/* Where a type of record has the fields that need a check; 0 for none. The commonest is first. */
static const struct record_layout {
	uint16_t type, least_size;
	uint16_t texts[2];
	uint16_t range; /* a u64 start, and its length */
	uint16_t event; /* a u32 */
} layouts[] = {
	{ PMUSTALL_RECORD_SAMPLE, TRACE_SIZE_UP_TO(pmustall_sample, flags) },
	{ PMUSTALL_RECORD_LOST, TRACE_SIZE_UP_TO(pmustall_lost, others) },
	{ PMUSTALL_RECORD_THROTTLE, TRACE_SIZE_UP_TO(pmustall_throttle, duration) },
	{ PMUSTALL_RECORD_UNTHROTTLE, TRACE_SIZE_UP_TO(pmustall_throttle, duration) },
	{ PMUSTALL_RECORD_SLICE, TRACE_SIZE_UP_TO(pmustall_slice, counts_offset) },
	{ PMUSTALL_RECORD_IDLE, TRACE_SIZE_UP_TO(pmustall_idle, idle) },
	{ PMUSTALL_RECORD_NOTICE, TRACE_SIZE_UP_TO(pmustall_notice, value) },
	{ PMUSTALL_RECORD_EVENT, TRACE_SIZE_UP_TO(pmustall_event_record, event.encodings),
	  .event = AT(pmustall_event_record, index) },
	{ TRACE_RECORD_PROPERTY, TRACE_SIZE_UP_TO(trace_property, index),
	  .texts = { AT(trace_property, key), AT(trace_property, value) } },
	{ TRACE_RECORD_MAP, TRACE_SIZE_UP_TO(trace_map, build_id), .texts = { AT(trace_map, path) },
	  .range = AT(trace_map, start) },
	{ TRACE_RECORD_COMM, TRACE_SIZE_UP_TO(trace_comm, reserved),
	  .texts = { AT(trace_comm, name) } },
	{ TRACE_RECORD_FORK, TRACE_SIZE_UP_TO(trace_task, parent_tid) },
	{ TRACE_RECORD_EXIT, TRACE_SIZE_UP_TO(trace_task, parent_tid) },
	{ TRACE_RECORD_TASKS_LOST, TRACE_SIZE_UP_TO(trace_tasks_lost, count) },
	{ TRACE_RECORD_SYMBOL, TRACE_SIZE_UP_TO(trace_symbol, object),
	  .texts = { AT(trace_symbol, name), AT(trace_symbol, object) },
	  .range = AT(trace_symbol, start) },
	{ TRACE_RECORD_FUNCTION, TRACE_SIZE_UP_TO(trace_function, reserved),
	  .texts = { AT(trace_function, linkage_name), AT(trace_function, name) },
	  .range = AT(trace_function, start) },
	{ TRACE_RECORD_DATA_MAP, TRACE_SIZE_UP_TO(trace_data_map, reserved),
	  .texts = { AT(trace_data_map, path) }, .range = AT(trace_data_map, start) },
	{ TRACE_RECORD_VARIABLE, TRACE_SIZE_UP_TO(trace_variable, name),
	  .texts = { AT(trace_variable, linkage_name), AT(trace_variable, name) },
	  .range = AT(trace_variable, start) },
	{ TRACE_RECORD_TOTAL, TRACE_SIZE_UP_TO(trace_total, flags),
	  .event = AT(trace_total, event) },
	{ TRACE_RECORD_SKID, TRACE_SIZE_UP_TO(trace_skid, reserved) },
	{ TRACE_RECORD_CGROUP, TRACE_SIZE_UP_TO(trace_cgroup, reserved),
	  .texts = { AT(trace_cgroup, path) } },
	{ 0, sizeof(struct pmustall_record) }, /* any other */
};

static const char *check_event(const struct trace_info *info, uint32_t event)
{
	return event < info->nr_events ? NULL : "a record names an event that does not exist";
}

static const char *check_sample(const struct trace_info *info, const struct pmustall_sample *sample)
{
	for (size_t at = sizeof(*sample); at < sample->header.size;)
		if (!section_next(sample, &at))
			return "a sample's section does not fit";
	return check_event(info, sample->event);
}

static const char *check_slice(const struct trace_info *info, const struct pmustall_slice *slice)
{
	static const char misfit[] = "a slice's counts do not fit";
	struct slice_events events;

	if (slice->counts_offset < TRACE_SIZE_UP_TO(pmustall_slice, counts_offset) ||
	    slice->counts_offset % 8 || slice->counts_offset > slice->header.size)
		return misfit;
	events = slice_events(slice);
	if (slice->counts_offset + events.nr * sizeof(__u64) > slice->header.size)
		return misfit;
	return events.nr ? check_event(info, events.indexes[events.nr - 1]) : NULL;
}

static const char *check_fields(const struct trace_info *info, const struct pmustall_record *record,
				const struct record_layout *layout)
{
	const char *bytes = (const char *)record;
	const uint64_t *range = (const void *)(bytes + layout->range);

	if (layout->range && range[0] + range[1] < range[0])
		return "an address range wraps around";
	for (size_t i = 0; i < ARRAY_SIZE(layout->texts) && layout->texts[i]; i++) {
		size_t text = *(const uint16_t *)(bytes + layout->texts[i]);

		if (text < layout->least_size || text >= record->size ||
		    !memchr(bytes + text, 0, record->size - text))
			return "a text does not end within its record";
	}
	return layout->event ? check_event(info, *(const uint32_t *)(bytes + layout->event)) : NULL;
}

const char *trace_check_record(const struct trace_info *info, const struct pmustall_record *record)
{
	const struct record_layout *layout = layouts;
	const struct trace_map *map = (const void *)record;

	while (layout->type && layout->type != record->type)
		layout++;
	if (record->size % 8 || record->size < layout->least_size)
		return "a record has an impossible size";
	if (record->cpu >= info->nr_cpus)
		return "a record names a CPU that does not exist";
	if (record->type == PMUSTALL_RECORD_SAMPLE)
		return check_sample(info, (const void *)record);
	if (record->type == PMUSTALL_RECORD_SLICE)
		return check_slice(info, (const void *)record);
	if (record->type == TRACE_RECORD_MAP && map->build_id_size > TRACE_MAX_BUILD_ID)
		return "a build ID is too long";
	return check_fields(info, record, layout);
}
