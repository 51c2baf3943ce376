// SPDX-License-Identifier: GPL-2.0
/* The header, and every record but the sample. */
#include <stdlib.h>

#include "cli/dump/dump.h"
#include "trace/slice.h"

void put_flags(struct printer *printer, uint32_t flags, const char *const *names, size_t nr)
{
	char *text = NULL;

	open_array(printer, "flags");
	for (unsigned int bit = 0; bit < 32; bit++) {
		char *name;

		if (!(flags >> bit & 1))
			continue;
		name = bit < nr ? xstrdup(names[bit]) : xasprintf("bit-%u", bit);
		if (printer->format == FORMAT_JSON)
			put(printer, NULL, as_text(name));
		else
			list_append(&text, "] [", "%s", name);
		free(name);
	}
	close_array(printer);
	if (text)
		put_some_columns(printer, &(struct column){ "flags", .cell = text }, 1);
	free(text);
}

#define as_name(value, names) \
	as_text(((value) < ARRAY_SIZE(names) ? (names)[value] : NULL) ?: "unknown")

/* The kernel's pid is -1, as in perf. */
#define as_owner(pid) as_id((int32_t)(pid))

static void put_event(struct printer *printer, const struct trace_event *named)
{
	static const char *const sources[] = { "counter", "clock", "ibs-op" };
	static const char *const flags[] = { "exclude-user", "exclude-kernel",
					     "alone", [5] = "memory" };
	const struct pmustall_event *event = &named->event;
	unsigned int precision = PMUSTALL_PRECISION_OF(event->flags);

	open_object(printer, NULL);
	put(printer, "name", as_text(named->name));
	put(printer, "source", as_name(event->source, sources));
	if (named->kind_is_recorded)
		put(printer, "kind", as_text(event_kind_name(named->kind)));
	put(printer, "period", as_nonzero(event->period));
	put(printer, "frequency", as_nonzero(event->frequency));
	put(printer, "group", as_nonzero(event->group));
	put(printer, "precision", absent_unless(precision, as_u64(precision)));
	put_flags(printer, event->flags & ~PMUSTALL_EVENT_PRECISION, flags, ARRAY_SIZE(flags));
	open_array(printer, "encodings");
	for (unsigned int type = 0; type < PMUSTALL_MAX_CORE_TYPES; type++) {
		if (!((event->core_types ?: 1) >> type & 1))
			continue;
		open_object(printer, NULL);
		put(printer, "core_type", absent_unless(event->core_types, as_u64(type)));
		put(printer, "config", as_hex(event->encodings[type].config));
		put(printer, "extra", as_hex(event->encodings[type].extra));
		close_object(printer);
	}
	close_array(printer);
	close_object(printer);
}

void describe_header(struct printer *printer, const struct trace_info *info)
{
	static const char *const backends[] = { "none", "intel", "amd", "arm", "clock", "ibs" };
	static const char *const targets[] = { "cpus", "process", "thread", "cgroup" };
	static const char *const flags[] = { "on-exec",	 "no-inherit", "callchain",
					     "branches", "idle",       "self",
					     "guests",	 "cgroup-ids", "user-stack" };

	put(printer, "format", as_text(info->version ? "trace" : "stream"));
	put(printer, "version", as_nonzero(info->version));
	put(printer, "machine", as_text(trace_machine_name(info->machine)));
	put(printer, "backend", as_name(info->backend, backends));
	put(printer, "cpus", as_u64(info->nr_cpus));
	put(printer, "target", as_name(info->target, targets));
	put_flags(printer, info->config_flags, flags, ARRAY_SIZE(flags));
	for (unsigned int key = 0; key < TRACE_NR_PROPERTIES; key++)
		put(printer, trace_property_name(key), as_text(info->properties[key]));
	open_array(printer, "core_types");
	for (unsigned int type = 0; type < PMUSTALL_MAX_CORE_TYPES && info->core_types[type].name;
	     type++) {
		open_object(printer, NULL);
		put(printer, "name", as_text(info->core_types[type].name));
		put(printer, "cpus", as_text(info->core_types[type].cpus));
		close_object(printer);
	}
	close_array(printer);
	open_array(printer, "events");
	for (uint32_t i = 0; i < info->nr_events; i++)
		put_event(printer, &info->events[i]);
	close_array(printer);
}

static void put_lost(struct printer *printer, const struct pmustall_lost *lost)
{
	put(printer, "count", as_u64(lost->samples));
	put(printer, "other_records", as_u64(lost->others));
}

static void put_slice(struct printer *printer, const struct trace_info *info,
		      const struct pmustall_slice *slice)
{
	struct slice_events events = slice_events(slice);

	put(printer, "sequence", as_u64(slice->sequence));
	put(printer, "duration", as_u64(slice->duration));
	open_array(printer, "counts");
	for (unsigned int i = 0; i < events.nr; i++) {
		open_object(printer, NULL);
		put(printer, "event", as_text(info->events[events.indexes[i]].name));
		put(printer, "count", as_u64(slice_counts(slice)[i]));
		close_object(printer);
	}
	close_array(printer);
}

static void put_idle(struct printer *printer, const struct pmustall_idle *idle)
{
	put(printer, "span", as_u64(idle->span));
	put(printer, "idle", as_u64(idle->idle));
}

static void put_notice(struct printer *printer, const struct pmustall_notice *notice)
{
	static const char *const kinds[] = {
		[PMUSTALL_NOTICE_CPU_OFFLINE] = "cpu-offline",
		[PMUSTALL_NOTICE_CPU_ONLINE] = "cpu-online",
		[PMUSTALL_NOTICE_SUSPEND] = "suspend",
		[PMUSTALL_NOTICE_RESUME] = "resume",
		[PMUSTALL_NOTICE_INTERFERENCE] = "interference",
		[PMUSTALL_NOTICE_UNFOLLOWED] = "unfollowed",
		[PMUSTALL_NOTICE_TARGET_GONE] = "target-gone",
		[PMUSTALL_NOTICE_CPU_MISSING] = "cpu-missing",
		[PMUSTALL_NOTICE_TASK_MISSING] = "task-missing",
	};

	put(printer, "kind", as_name(notice->kind, kinds));
	put(printer, "tid", as_u64(notice->tid));
	put(printer, "value", as_hex(notice->value));
}

static void put_map(struct printer *printer, const struct trace_map *map)
{
	struct build_id_text build_id = trace_build_id_text(map->build_id, map->build_id_size);

	put(printer, "pid", as_owner(map->pid));
	put(printer, "start", as_hex(map->start));
	put(printer, "end", as_hex(map->start + map->length));
	put(printer, "offset", as_hex(map->offset));
	put(printer, "path", as_text(trace_text(map, map->path)));
	put(printer, "build_id", as_text(map->build_id_size ? build_id.text : NULL));
	put(printer, "object", as_nonzero(map->object));
	put(printer, "file_size", as_nonzero(map->file_size));
	put(printer, "file_mtime", as_nonzero(map->file_mtime * 1000000000));
}

static void put_data_map(struct printer *printer, const struct trace_data_map *map)
{
	put(printer, "pid", as_owner(map->pid));
	put(printer, "start", as_hex(map->start));
	put(printer, "end", as_hex(map->start + map->length));
	put(printer, "offset", as_hex(map->offset));
	put(printer, "path", as_text(trace_text(map, map->path)));
	put(printer, "shared", null_unless(map->shared, as_hex(map->shared)));
}

static void put_comm(struct printer *printer, const struct trace_comm *comm)
{
	put(printer, "pid", as_u64(comm->pid));
	put(printer, "tid", as_u64(comm->tid));
	put(printer, "name", as_text(trace_text(comm, comm->name)));
	put(printer, "exec", as_bool(comm->flags & TRACE_COMM_EXEC));
}

static void put_task(struct printer *printer, const struct trace_task *task)
{
	put(printer, "pid", as_u64(task->pid));
	put(printer, "tid", as_u64(task->tid));
	put(printer, "parent_pid", as_u64(task->parent_pid));
	put(printer, "parent_tid", as_u64(task->parent_tid));
}

static void put_symbol(struct printer *printer, const struct trace_symbol *symbol)
{
	put(printer, "pid", as_owner(symbol->pid));
	put(printer, "start", as_hex(symbol->start));
	put(printer, "end", as_hex(symbol->start + symbol->length));
	put(printer, "name", as_text(trace_text(symbol, symbol->name)));
	put(printer, "object", as_text(trace_text(symbol, symbol->object)));
}

static void put_function(struct printer *printer, const struct trace_function *function)
{
	const char *linkage_name = trace_text(function, function->linkage_name);
	const char *name = trace_text(function, function->name);

	put(printer, "object", as_u64(function->object));
	put(printer, "start", as_hex(function->start));
	put(printer, "end", as_hex(function->start + function->length));
	put(printer, "offset", as_hex(function->offset));
	put(printer, "name", as_text(*name ? name : linkage_name));
	put(printer, "linkage_name", as_text(linkage_name));
}

static void put_variable(struct printer *printer, const struct trace_variable *variable)
{
	const char *linkage_name = trace_text(variable, variable->linkage_name);
	const char *name = trace_text(variable, variable->name);

	put(printer, "object", as_u64(variable->object));
	put(printer, "start", as_hex(variable->start));
	put(printer, "end", as_hex(variable->start + variable->length));
	put(printer, "name", as_text(*name ? name : linkage_name));
	put(printer, "linkage_name", as_text(linkage_name));
}

static void put_total(struct printer *printer, const struct trace_info *info,
		      const struct trace_total *total)
{
	static const char *const flags[] = { "unsupported", "partial",	  "multiplexed",
					     "invalid",	    "incomplete", "guests" };

	put(printer, "event", as_text(info->events[total->event].name));
	put(printer, "count",
	    null_unless(!(total->flags & (PMUSTALL_COUNT_UNSUPPORTED | PMUSTALL_COUNT_INVALID)),
			as_u64(total->count)));
	put(printer, "enabled", as_u64(total->enabled));
	put(printer, "running", as_u64(total->running));
	put(printer, "samples", as_u64(total->samples));
	put(printer, "lost", as_u64(total->lost));
	put_flags(printer, total->flags, flags, ARRAY_SIZE(flags));
}

static void put_skid(struct printer *printer, const struct trace_skid *skid)
{
	put(printer, "most", as_u64(skid->most));
	put(printer, "samples", as_u64(skid->samples));
}

static void put_cgroup(struct printer *printer, const struct trace_cgroup *cgroup)
{
	put(printer, "id", as_u64(cgroup->id));
	put(printer, "path", as_text(trace_text(cgroup, cgroup->path)));
}

static struct printer *begin(struct printer *printer, const char *type,
			     const struct pmustall_record *record)
{
	open_object(printer, NULL);
	if (printer->format == FORMAT_JSON) {
		put(printer, "type", as_text(type));
		put(printer, "cpu", as_u64(record->cpu));
		put(printer, "time", as_u64(record->time));
	} else {
		fprintf(printer->out, "%7llu.%09llu [%03u] %-*s", record->time / 1000000000,
			record->time % 1000000000, record->cpu,
			record->type == PMUSTALL_RECORD_THROTTLE ? 0 : 10, type);
	}
	return printer;
}

void describe_record(struct printer *printer, const struct trace_info *info,
		     const struct pmustall_record *record)
{
	const void *body = record;

	switch (record->type) {
	case PMUSTALL_RECORD_SAMPLE:
		describe_sample(begin(printer, "sample", record), info, body);
		break;
	case PMUSTALL_RECORD_LOST:
		put_lost(begin(printer, "lost", record), body);
		break;
	case PMUSTALL_RECORD_THROTTLE:
		begin(printer, "throttle", record);
		break;
	case PMUSTALL_RECORD_UNTHROTTLE:
		put(begin(printer, "unthrottle", record), "duration",
		    as_u64(((const struct pmustall_throttle *)body)->duration));
		break;
	case PMUSTALL_RECORD_SLICE:
		put_slice(begin(printer, "slice", record), info, body);
		break;
	case PMUSTALL_RECORD_IDLE:
		put_idle(begin(printer, "idle", record), body);
		break;
	case PMUSTALL_RECORD_NOTICE:
		put_notice(begin(printer, "notice", record), body);
		break;
	case TRACE_RECORD_MAP:
		put_map(begin(printer, "map", record), body);
		break;
	case TRACE_RECORD_DATA_MAP:
		put_data_map(begin(printer, "data-map", record), body);
		break;
	case TRACE_RECORD_COMM:
		put_comm(begin(printer, "comm", record), body);
		break;
	case TRACE_RECORD_FORK:
		put_task(begin(printer, "fork", record), body);
		break;
	case TRACE_RECORD_EXIT:
		put_task(begin(printer, "exit", record), body);
		break;
	case TRACE_RECORD_TASKS_LOST:
		put(begin(printer, "tasks-lost", record), "count",
		    as_u64(((const struct trace_tasks_lost *)body)->count));
		break;
	case TRACE_RECORD_SYMBOL:
		put_symbol(begin(printer, "symbol", record), body);
		break;
	case TRACE_RECORD_FUNCTION:
		put_function(begin(printer, "function", record), body);
		break;
	case TRACE_RECORD_VARIABLE:
		put_variable(begin(printer, "variable", record), body);
		break;
	case TRACE_RECORD_TOTAL:
		put_total(begin(printer, "total", record), info, body);
		break;
	case TRACE_RECORD_SKID:
		put_skid(begin(printer, "skid", record), body);
		break;
	case TRACE_RECORD_CGROUP:
		put_cgroup(begin(printer, "cgroup", record), body);
		break;
	default:
		put(begin(printer, "unknown", record), "number", as_u64(record->type));
		put(printer, "size", as_u64(record->size));
	}
	close_object(printer);
}
