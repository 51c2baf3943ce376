// SPDX-License-Identifier: GPL-2.0
/* Checks records that come from a file. */
#include <stddef.h>
#include <string.h>

#include "lib/section.h"
#include "trace/check.h"
#include "trace/slice.h"

static size_t least_size(unsigned int type)
{
	switch (type) {
	case PMUSTALL_RECORD_SAMPLE:
		return TRACE_SIZE_UP_TO(pmustall_sample, flags);
	case PMUSTALL_RECORD_LOST:
		return TRACE_SIZE_UP_TO(pmustall_lost, others);
	case PMUSTALL_RECORD_THROTTLE:
	case PMUSTALL_RECORD_UNTHROTTLE:
		return TRACE_SIZE_UP_TO(pmustall_throttle, duration);
	case PMUSTALL_RECORD_SLICE:
		return TRACE_SIZE_UP_TO(pmustall_slice, counts_offset);
	case PMUSTALL_RECORD_IDLE:
		return TRACE_SIZE_UP_TO(pmustall_idle, idle);
	case PMUSTALL_RECORD_NOTICE:
		return TRACE_SIZE_UP_TO(pmustall_notice, value);
	case PMUSTALL_RECORD_EVENT:
		return TRACE_SIZE_UP_TO(pmustall_event_record, event.encodings);
	case TRACE_RECORD_PROPERTY:
		return TRACE_SIZE_UP_TO(trace_property, index);
	case TRACE_RECORD_MAP:
		return TRACE_SIZE_UP_TO(trace_map, build_id);
	case TRACE_RECORD_COMM:
		return TRACE_SIZE_UP_TO(trace_comm, reserved);
	case TRACE_RECORD_FORK:
	case TRACE_RECORD_EXIT:
		return TRACE_SIZE_UP_TO(trace_task, parent_tid);
	case TRACE_RECORD_TASKS_LOST:
		return TRACE_SIZE_UP_TO(trace_tasks_lost, count);
	case TRACE_RECORD_SYMBOL:
		return TRACE_SIZE_UP_TO(trace_symbol, object);
	case TRACE_RECORD_TOTAL:
		return TRACE_SIZE_UP_TO(trace_total, flags);
	case TRACE_RECORD_SKID:
		return TRACE_SIZE_UP_TO(trace_skid, reserved);
	case TRACE_RECORD_CGROUP:
		return TRACE_SIZE_UP_TO(trace_cgroup, reserved);
	default:
		return sizeof(struct pmustall_record);
	}
}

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

	if (slice->counts_offset < least_size(PMUSTALL_RECORD_SLICE) || slice->counts_offset % 8 ||
	    slice->counts_offset > slice->header.size)
		return misfit;
	events = slice_events(slice);
	if (slice->counts_offset + events.nr * sizeof(__u64) > slice->header.size)
		return misfit;
	return events.nr ? check_event(info, events.indexes[events.nr - 1]) : NULL;
}

static const char *check_text(const struct pmustall_record *record, unsigned int offset)
{
	if (offset < least_size(record->type) || offset >= record->size ||
	    !memchr(trace_text(record, offset), 0, record->size - offset))
		return "a text does not end within its record";
	return NULL;
}

static const char *check_range(uint64_t start, uint64_t length)
{
	return start + length < start ? "an address range wraps around" : NULL;
}

static const char *check_map(const struct trace_map *map)
{
	if (map->build_id_size > TRACE_MAX_BUILD_ID)
		return "a build ID is too long";
	return check_range(map->start, map->length) ?: check_text(&map->header, map->path);
}

static const char *check_symbol(const struct trace_symbol *symbol)
{
	const char *problem = check_range(symbol->start, symbol->length);

	if (!problem)
		problem = check_text(&symbol->header, symbol->name);
	return problem ?: check_text(&symbol->header, symbol->object);
}

static const char *check_property(const struct trace_property *property)
{
	return check_text(&property->header, property->key) ?:
		       check_text(&property->header, property->value);
}

const char *trace_check_record(const struct trace_info *info, const struct pmustall_record *record)
{
	const void *body = record;

	if (record->size % 8 || record->size < least_size(record->type))
		return "a record has an impossible size";
	if (record->cpu >= info->nr_cpus)
		return "a record names a CPU that does not exist";

	switch (record->type) {
	case PMUSTALL_RECORD_SAMPLE:
		return check_sample(info, body);
	case PMUSTALL_RECORD_SLICE:
		return check_slice(info, body);
	case PMUSTALL_RECORD_EVENT:
		return check_event(info, ((const struct pmustall_event_record *)body)->index);
	case TRACE_RECORD_PROPERTY:
		return check_property(body);
	case TRACE_RECORD_MAP:
		return check_map(body);
	case TRACE_RECORD_COMM:
		return check_text(record, ((const struct trace_comm *)body)->name);
	case TRACE_RECORD_CGROUP:
		return check_text(record, ((const struct trace_cgroup *)body)->path);
	case TRACE_RECORD_SYMBOL:
		return check_symbol(body);
	case TRACE_RECORD_TOTAL:
		return check_event(info, ((const struct trace_total *)body)->event);
	default:
		return NULL;
	}
}
