// SPDX-License-Identifier: GPL-2.0
/* The header, and every record but the sample. */
#include "cli/dump/describe.h"
#include "trace/slice.h"
#include "util/alloc.h"

void describe_flags(struct json_object *object, const char *key, uint32_t flags,
		    const char *const *names, size_t nr)
{
	struct json_object *array = json_add_array(object, key);

	for (unsigned int bit = 0; bit < 32; bit++) {
		char number[16];

		if (!(flags >> bit & 1))
			continue;
		snprintf(number, sizeof(number), "bit-%u", bit);
		json_object_array_add(array, json_new_text(bit < nr ? names[bit] : number));
	}
}

static void add_name(struct json_object *object, const char *key, uint32_t value,
		     const char *const *names, size_t nr)
{
	json_add_text(object, key, value < nr && names[value] ? names[value] : "unknown");
}

static void add_u64_unless_zero(struct json_object *object, const char *key, uint64_t value)
{
	if (value)
		json_add_u64(object, key, value);
	else
		json_add_null(object, key);
}

static void add_event(struct json_object *object, const struct trace_event *named)
{
	static const char *const sources[] = { "counter", "clock", "ibs-op" };
	static const char *const flags[] = { "exclude-user", "exclude-kernel", "alone" };
	const struct pmustall_event *event = &named->event;
	struct json_object *encodings;

	json_add_text(object, "name", named->name);
	add_name(object, "source", event->source, sources, ARRAY_SIZE(sources));
	add_u64_unless_zero(object, "period", event->period);
	add_u64_unless_zero(object, "frequency", event->frequency);
	add_u64_unless_zero(object, "group", event->group);
	describe_flags(object, "flags", event->flags, flags, ARRAY_SIZE(flags));
	encodings = json_add_array(object, "encodings");
	for (unsigned int type = 0; type < PMUSTALL_MAX_CORE_TYPES; type++) {
		struct json_object *encoding;

		if (!((event->core_types ?: 1) >> type & 1))
			continue;
		encoding = json_append_object(encodings);
		if (event->core_types)
			json_add_u64(encoding, "core_type", type);
		json_add_hex(encoding, "config", event->encodings[type].config);
		json_add_hex(encoding, "extra", event->encodings[type].extra);
	}
}

struct json_object *describe_header(const struct trace_info *info)
{
	static const char *const backends[] = { "none", "intel", "amd", "arm", "clock", "ibs" };
	static const char *const targets[] = { "cpus", "process", "thread", "cgroup" };
	static const char *const flags[] = { "on-exec", "no-inherit", "callchain", "branches",
					     "idle",	"self",	      "guests",	   "cgroup-ids" };
	struct json_object *object = json_new_document("dump");
	struct json_object *events;

	json_add_text(object, "type", "header");
	json_add_text(object, "format", info->version ? "trace" : "stream");
	add_u64_unless_zero(object, "version", info->version);
	json_add_text(object, "machine", trace_machine_name(info->machine));
	add_name(object, "backend", info->backend, backends, ARRAY_SIZE(backends));
	json_add_u64(object, "cpus", info->nr_cpus);
	add_name(object, "target", info->target, targets, ARRAY_SIZE(targets));
	describe_flags(object, "flags", info->config_flags, flags, ARRAY_SIZE(flags));
	for (unsigned int key = 0; key < TRACE_NR_PROPERTIES; key++)
		json_add_text(object, trace_property_name(key), info->properties[key]);
	events = json_add_array(object, "events");
	for (uint32_t i = 0; i < info->nr_events; i++)
		add_event(json_append_object(events), &info->events[i]);
	return object;
}

static void add_lost(struct json_object *object, const struct pmustall_lost *lost)
{
	json_add_u64(object, "count", lost->samples);
	json_add_u64(object, "other_records", lost->others);
}

static void add_slice(struct json_object *object, const struct trace_info *info,
		      const struct pmustall_slice *slice)
{
	struct slice_events events = slice_events(slice);
	struct json_object *counts;

	json_add_u64(object, "sequence", slice->sequence);
	json_add_u64(object, "duration", slice->duration);
	counts = json_add_array(object, "counts");
	for (unsigned int i = 0; i < events.nr; i++) {
		struct json_object *entry = json_append_object(counts);

		json_add_text(entry, "event", info->events[events.indexes[i]].name);
		json_add_u64(entry, "count", slice_counts(slice)[i]);
	}
}

static void add_idle(struct json_object *object, const struct pmustall_idle *idle)
{
	json_add_u64(object, "span", idle->span);
	json_add_u64(object, "idle", idle->idle);
}

static void add_notice(struct json_object *object, const struct pmustall_notice *notice)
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

	add_name(object, "kind", notice->kind, kinds, ARRAY_SIZE(kinds));
	json_add_u64(object, "tid", notice->tid);
	json_add_hex(object, "value", notice->value);
}

/* The kernel's is -1, as in perf. */
static void add_owner(struct json_object *object, uint32_t pid)
{
	json_object_object_add(object, "pid", allocated(json_object_new_int((int32_t)pid)));
}

static void add_map(struct json_object *object, const struct trace_map *map)
{
	struct build_id_text build_id = trace_build_id_text(map->build_id, map->build_id_size);

	add_owner(object, map->pid);
	json_add_hex(object, "start", map->start);
	json_add_hex(object, "end", map->start + map->length);
	json_add_hex(object, "offset", map->offset);
	json_add_text(object, "path", trace_text(map, map->path));
	json_add_text(object, "build_id", map->build_id_size ? build_id.text : NULL);
	add_u64_unless_zero(object, "object", map->object);
	add_u64_unless_zero(object, "file_size", map->file_size);
	add_u64_unless_zero(object, "file_mtime", map->file_mtime * 1000000000);
}

static void add_comm(struct json_object *object, const struct trace_comm *comm)
{
	json_add_u64(object, "pid", comm->pid);
	json_add_u64(object, "tid", comm->tid);
	json_add_text(object, "name", trace_text(comm, comm->name));
	json_add_bool(object, "exec", comm->flags & TRACE_COMM_EXEC);
}

static void add_task(struct json_object *object, const struct trace_task *task)
{
	json_add_u64(object, "pid", task->pid);
	json_add_u64(object, "tid", task->tid);
	json_add_u64(object, "parent_pid", task->parent_pid);
	json_add_u64(object, "parent_tid", task->parent_tid);
}

static void add_symbol(struct json_object *object, const struct trace_symbol *symbol)
{
	add_owner(object, symbol->pid);
	json_add_hex(object, "start", symbol->start);
	json_add_hex(object, "end", symbol->start + symbol->length);
	json_add_text(object, "name", trace_text(symbol, symbol->name));
	json_add_text(object, "object", trace_text(symbol, symbol->object));
}

static void add_total(struct json_object *object, const struct trace_info *info,
		      const struct trace_total *total)
{
	static const char *const flags[] = { "unsupported", "partial",	  "multiplexed",
					     "invalid",	    "incomplete", "guests" };

	json_add_text(object, "event", info->events[total->event].name);
	if (total->flags & (PMUSTALL_COUNT_UNSUPPORTED | PMUSTALL_COUNT_INVALID))
		json_add_null(object, "count");
	else
		json_add_u64(object, "count", total->count);
	json_add_u64(object, "enabled", total->enabled);
	json_add_u64(object, "running", total->running);
	json_add_u64(object, "samples", total->samples);
	json_add_u64(object, "lost", total->lost);
	describe_flags(object, "flags", total->flags, flags, ARRAY_SIZE(flags));
}

static void add_skid(struct json_object *object, const struct trace_skid *skid)
{
	json_add_u64(object, "most", skid->most);
	json_add_u64(object, "samples", skid->samples);
}

static void add_cgroup(struct json_object *object, const struct trace_cgroup *cgroup)
{
	json_add_u64(object, "id", cgroup->id);
	json_add_text(object, "path", trace_text(cgroup, cgroup->path));
}

static struct json_object *begin(struct json_object *object, const char *type,
				 const struct pmustall_record *record)
{
	json_add_text(object, "type", type);
	json_add_u64(object, "cpu", record->cpu);
	json_add_u64(object, "time", record->time);
	return object;
}

struct json_object *describe_record(const struct trace_info *info,
				    const struct pmustall_record *record)
{
	struct json_object *object = allocated(json_object_new_object());
	const void *body = record;

	switch (record->type) {
	case PMUSTALL_RECORD_SAMPLE:
		describe_sample(begin(object, "sample", record), info, body);
		break;
	case PMUSTALL_RECORD_LOST:
		add_lost(begin(object, "lost", record), body);
		break;
	case PMUSTALL_RECORD_THROTTLE:
		begin(object, "throttle", record);
		break;
	case PMUSTALL_RECORD_UNTHROTTLE:
		json_add_u64(begin(object, "unthrottle", record), "duration",
			     ((const struct pmustall_throttle *)body)->duration);
		break;
	case PMUSTALL_RECORD_SLICE:
		add_slice(begin(object, "slice", record), info, body);
		break;
	case PMUSTALL_RECORD_IDLE:
		add_idle(begin(object, "idle", record), body);
		break;
	case PMUSTALL_RECORD_NOTICE:
		add_notice(begin(object, "notice", record), body);
		break;
	case TRACE_RECORD_MAP:
		add_map(begin(object, "map", record), body);
		break;
	case TRACE_RECORD_COMM:
		add_comm(begin(object, "comm", record), body);
		break;
	case TRACE_RECORD_FORK:
		add_task(begin(object, "fork", record), body);
		break;
	case TRACE_RECORD_EXIT:
		add_task(begin(object, "exit", record), body);
		break;
	case TRACE_RECORD_TASKS_LOST:
		json_add_u64(begin(object, "tasks-lost", record), "count",
			     ((const struct trace_tasks_lost *)body)->count);
		break;
	case TRACE_RECORD_SYMBOL:
		add_symbol(begin(object, "symbol", record), body);
		break;
	case TRACE_RECORD_TOTAL:
		add_total(begin(object, "total", record), info, body);
		break;
	case TRACE_RECORD_SKID:
		add_skid(begin(object, "skid", record), body);
		break;
	case TRACE_RECORD_CGROUP:
		add_cgroup(begin(object, "cgroup", record), body);
		break;
	default:
		json_add_u64(begin(object, "unknown", record), "number", record->type);
		json_add_u64(object, "size", record->size);
	}
	return object;
}
