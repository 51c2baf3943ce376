// SPDX-License-Identifier: GPL-2.0
/* Follows forks, execs and maps, and turns addresses into places. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "symbols/carried.h"
#include "symbols/kept.h"
#include "symbols/maps.h"
#include "symbols/tasks.h"
#include "util/alloc.h"

/* Samples can follow a thread's EXIT, so it is forgotten only this many exits later. */
#define EXITS_REMEMBERED 4096
#define FEW_OBJECTS 256
#define CACHE_SETS 32768

struct process {
	uint32_t pid;
	uint32_t nr_threads;
	uint64_t version; /* processes of one version give every address the same meaning */
	uint64_t space; /* differs in each process, and after each exec */
	struct maps maps;
	struct maps data; /* of all kinds, as symbols/data.h wants them */
	struct maps symbols; /* of the functions that the trace carries */
};

struct cached_place {
	uint64_t version, address;
	struct place place;
};

struct cache_set {
	struct cached_place newer, older;
} __attribute__((aligned(CACHE_LINE)));

struct tasks {
	struct cache_set cache[CACHE_SETS];
	struct objects *objects;
	struct object *nowhere;
	struct hash_table threads;
	struct hash_table processes;
	struct hash_table names; /* of threads and cgroups */
	struct hash_table cgroups;
	struct carried carried;
	bool with_data;
	struct backings backings;
	struct hash_table timeless; /* struct maps by pid: symbols for every process that has it */
	struct process kernel;
	uint64_t last_version;
	size_t nr_objects_kept;
	uint64_t nr_exits;
	uint32_t exited[EXITS_REMEMBERED];
};

struct tasks *tasks_new(struct objects *objects, bool with_data)
{
	struct tasks *tasks = xcalloc_table(sizeof(*tasks));

	tasks->objects = objects;
	tasks->with_data = with_data;
	tasks->nowhere = objects_get_named(objects, OBJECT_NONE, "[unknown]");
	tasks->kernel.pid = TRACE_KERNEL_PID;
	tasks->kernel.version = ++tasks->last_version;
	tasks->kernel.space = tasks->kernel.version;
	return tasks;
}

static void free_process(void *value)
{
	struct process *process = value;

	maps_clear(&process->maps);
	maps_clear(&process->data);
	maps_clear(&process->symbols);
	free(process);
}

static void free_maps(void *maps)
{
	maps_clear(maps);
	free(maps);
}

void tasks_free(struct tasks *tasks)
{
	hash_clear(&tasks->threads, free);
	hash_clear(&tasks->processes, free_process);
	hash_clear(&tasks->timeless, free_maps);
	carried_clear(&tasks->carried);
	backings_clear(&tasks->backings);
	hash_clear(&tasks->cgroups, NULL);
	hash_clear(&tasks->names, free);
	maps_clear(&tasks->kernel.maps);
	maps_clear(&tasks->kernel.symbols);
	free(tasks);
}

static struct process *get_process(struct tasks *tasks, uint32_t pid)
{
	struct process *process = hash_get(&tasks->processes, pid, 0);

	if (process)
		return process;
	process = xcalloc(1, sizeof(*process));
	process->pid = pid;
	process->version = ++tasks->last_version;
	process->space = process->version;
	return hash_set(&tasks->processes, pid, 0, process);
}

/* The owner of a map or a symbol. No thread ever belongs to the kernel's. */
static struct process *get_owner(struct tasks *tasks, uint32_t pid)
{
	return pid == TRACE_KERNEL_PID ? &tasks->kernel : get_process(tasks, pid);
}

static void forget_thread(struct tasks *tasks, struct thread *thread)
{
	if (!--thread->process->nr_threads) {
		hash_remove(&tasks->processes, thread->process->pid, 0);
		free_process(thread->process);
	}
	hash_remove(&tasks->threads, thread->tid, 0);
	free(thread);
}

struct thread *tasks_thread(struct tasks *tasks, uint32_t pid, uint32_t tid)
{
	struct thread *thread = hash_get(&tasks->threads, tid, 0);
	const struct thread *leader;

	if (thread && thread->process->pid == pid)
		return thread;
	if (thread)
		forget_thread(tasks, thread);
	leader = hash_get(&tasks->threads, pid, 0);
	thread = xcalloc(1, sizeof(*thread));
	thread->tid = tid;
	thread->name = leader ? leader->name :
				hash_intern(&tasks->names, pid ? "[unknown]" : "swapper");
	thread->process = get_process(tasks, pid);
	thread->process->nr_threads++;
	return hash_set(&tasks->threads, tid, 0, thread);
}

static struct process copy_memory(const struct process *process)
{
	return (struct process){ .maps = maps_copy(&process->maps),
				 .data = maps_copy(&process->data),
				 .symbols = maps_copy(&process->symbols) };
}

static void replace_memory(struct tasks *tasks, struct process *process, struct process memory)
{
	maps_clear(&process->maps);
	maps_clear(&process->symbols);
	maps_clear(&process->data);
	process->maps = memory.maps;
	process->symbols = memory.symbols;
	process->data = memory.data;
	process->version = ++tasks->last_version;
	process->space = process->version;
}

static void add_data_map(struct tasks *tasks, uint32_t pid, struct map map, const char *path,
			 uint64_t shared)
{
	if (!tasks->with_data || pid == TRACE_KERNEL_PID)
		return;
	map.object = backing_get(&tasks->backings, path, shared, map.object);
	maps_insert(&get_process(tasks, pid)->data, &map);
}

static void apply_data_map(struct tasks *tasks, const struct trace_data_map *record)
{
	struct map map = { record->start, record->start + record->length, record->offset };

	add_data_map(tasks, record->pid, map, trace_text(record, record->path), record->shared);
}

static void apply_map(struct tasks *tasks, const struct trace_map *record)
{
	struct process *process = get_owner(tasks, record->pid);
	struct map map = {
		.start = record->start,
		.end = record->start + record->length,
		.offset = record->offset,
		.object = objects_get_mapped(tasks->objects, record),
	};

	maps_insert(&process->maps, &map);
	process->version = ++tasks->last_version;
	if (((struct object *)map.object)->kind != OBJECT_FILE)
		map.object = NULL;
	add_data_map(tasks, record->pid, map, trace_text(record, record->path), 0);
}

static void apply_comm(struct tasks *tasks, const struct trace_comm *comm)
{
	struct thread *thread = tasks_thread(tasks, comm->pid, comm->tid);

	thread->name = hash_intern(&tasks->names, trace_text(comm, comm->name));
	/* A thread that execs takes over the number of the leader, whose EXIT came before. */
	thread->exit_number = 0;
	if (comm->flags & TRACE_COMM_EXEC)
		replace_memory(tasks, thread->process, (struct process){ 0 });
}

static void apply_fork(struct tasks *tasks, const struct trace_task *fork)
{
	const struct thread *parent = tasks_thread(tasks, fork->parent_pid, fork->parent_tid);
	bool new_process = fork->pid != fork->parent_pid;
	struct process memory = new_process ? copy_memory(parent->process) : (struct process){ 0 };
	uint64_t version = parent->process->version;
	const char *name = parent->name;
	struct thread *child = tasks_thread(tasks, fork->pid, fork->tid);

	child->name = name;
	child->exit_number = 0;
	if (!new_process)
		return;
	replace_memory(tasks, child->process, memory);
	/* The workers of a forking server share what is cached, unless a JIT map sets one apart. */
	if (!hash_get(&tasks->timeless, fork->parent_pid, 0) &&
	    !hash_get(&tasks->timeless, fork->pid, 0))
		child->process->version = version;
}

static void apply_exit(struct tasks *tasks, const struct trace_task *task)
{
	uint64_t number = ++tasks->nr_exits;
	uint32_t *slot = &tasks->exited[number % EXITS_REMEMBERED];
	struct thread *old = hash_get(&tasks->threads, *slot, 0);

	if (old && old->exit_number && old->exit_number + EXITS_REMEMBERED == number)
		forget_thread(tasks, old);
	tasks_thread(tasks, task->pid, task->tid)->exit_number = number;
	*slot = task->tid;
}

static void add_symbol(struct maps *symbols, struct function *function)
{
	maps_insert(symbols, &(struct map){ function->start, function->end, .object = function });
}

static const struct map *find_timeless(struct tasks *tasks, uint32_t pid, uint64_t address)
{
	const struct maps *symbols = hash_get(&tasks->timeless, pid, 0);

	return symbols ? maps_find(symbols, address) : NULL;
}

static void apply_symbol(struct tasks *tasks, const struct trace_symbol *symbol)
{
	const struct map *there = find_timeless(tasks, symbol->pid, symbol->start);
	struct function *function = carried_function(&tasks->carried, tasks->objects, symbol,
						     there ? there->object : NULL);

	if (symbol->header.time) {
		carried_defer(&tasks->carried, symbol->header.time, symbol->pid, function);
		return;
	}
	add_symbol(hash_get_or_add(&tasks->timeless, symbol->pid, 0, sizeof(struct maps)),
		   function);
	/* In a live run it can name an address that has been looked up already. */
	get_owner(tasks, symbol->pid)->version = ++tasks->last_version;
}

void tasks_advance(struct tasks *tasks, uint64_t time)
{
	const struct carried_symbol *symbol;

	while ((symbol = carried_take_due(&tasks->carried, time))) {
		struct process *process = get_owner(tasks, symbol->pid);

		add_symbol(&process->symbols, symbol->function);
		process->version = ++tasks->last_version;
	}
}

static const char *name_cgroup(struct tasks *tasks, uint64_t id, const char *path)
{
	return hash_set(&tasks->cgroups, id, 0, (void *)hash_intern(&tasks->names, path));
}

const char *tasks_cgroup(struct tasks *tasks, uint64_t id)
{
	const char *path = hash_get(&tasks->cgroups, id, 0);
	char name[32];

	if (path)
		return path;
	snprintf(name, sizeof(name), "[cgroup %" PRIu64 "]", id);
	return name_cgroup(tasks, id, id ? name : "[unknown]");
}

void tasks_apply(struct tasks *tasks, const struct pmustall_record *record)
{
	const struct trace_cgroup *cgroup = (const void *)record;

	/* A fork inherits the symbols from before it, and an exec drops them. */
	if ((record->type == TRACE_RECORD_COMM || record->type == TRACE_RECORD_FORK) &&
	    record->time)
		tasks_advance(tasks, record->time - 1);
	switch (record->type) {
	case TRACE_RECORD_MAP:
		apply_map(tasks, (const void *)record);
		break;
	case TRACE_RECORD_DATA_MAP:
		apply_data_map(tasks, (const void *)record);
		break;
	case TRACE_RECORD_COMM:
		apply_comm(tasks, (const void *)record);
		break;
	case TRACE_RECORD_FORK:
		apply_fork(tasks, (const void *)record);
		break;
	case TRACE_RECORD_EXIT:
		apply_exit(tasks, (const void *)record);
		break;
	case TRACE_RECORD_SYMBOL:
		apply_symbol(tasks, (const void *)record);
		break;
	case TRACE_RECORD_FUNCTION:
		kept_add(tasks->objects, (const void *)record);
		break;
	case TRACE_RECORD_VARIABLE:
		kept_add_variable(tasks->objects, (const void *)record);
		break;
	case TRACE_RECORD_CGROUP:
		name_cgroup(tasks, cgroup->id, trace_text(cgroup, cgroup->path));
		break;
	}
}

static struct place look_up(struct tasks *tasks, const struct process *process, uint64_t address)
{
	const struct map *symbol = maps_find(&process->symbols, address) ?:
					   find_timeless(tasks, process->pid, address);
	const struct map *map = maps_find(&process->maps, address);
	struct object *object = map ? map->object : tasks->nowhere;

	if (symbol)
		return (struct place){ symbol->object, address };
	if (map && object->kind == OBJECT_FILE) {
		if (tasks->objects->search.live)
			object_set_user(object,
					(struct object_user){ process->pid, map->start, map->end });
		return object_place_at_offset(object, address - map->start + map->offset);
	}
	if (!map && process == &tasks->kernel)
		object = objects_get_named(tasks->objects, OBJECT_KERNEL, TRACE_KERNEL_NAME);
	return (struct place){ object->unknown, address };
}

static struct cache_set *cache_set(struct tasks *tasks, const struct process *process,
				   uint64_t address)
{
	return &tasks->cache[hash_words(process->version, address) % CACHE_SETS];
}

static struct place get_cached(struct tasks *tasks, const struct process *process, uint64_t address)
{
	struct cache_set *set = cache_set(tasks, process, address);
	/* Chosen without a branch, which could not be predicted. */
	struct cached_place *cached = &set->newer + (set->older.address == address);

	if (cached->version == process->version && cached->address == address)
		return cached->place;
	if (set->newer.address != address)
		set->older = set->newer;
	set->newer = (struct cached_place){ process->version, address,
					    look_up(tasks, process, address) };
	return set->newer.place;
}

const struct thread *tasks_foresee(struct tasks *tasks, const struct pmustall_sample *sample)
{
	const struct thread *thread = hash_get(&tasks->threads, sample->tid, 0);

	if (!thread || thread->process->pid != sample->pid)
		return NULL;
	__builtin_prefetch(cache_set(tasks, thread->process, sample->ip));
	return thread;
}

uint64_t tasks_version(const struct tasks *tasks, const struct thread *thread)
{
	return (thread ? thread->process : &tasks->kernel)->version;
}

void tasks_locate(struct tasks *tasks, const struct thread *thread, struct place *places, size_t nr)
{
	const struct process *process = thread ? thread->process : &tasks->kernel;

	/* Waiting for the slots one by one would be a quarter of a report's time. */
	for (size_t i = 0; i < nr; i++)
		__builtin_prefetch(cache_set(tasks, process, places[i].address));
	for (size_t i = 0; i < nr; i++)
		places[i] = get_cached(tasks, process, places[i].address);
}

/* That looks at every map, so it waits until there are twice as many files as after the last time. */
static void forget_unmapped_files(struct tasks *tasks, uint64_t needed_since)
{
	const struct process *process;

	if (tasks->objects->nr < 2 * tasks->nr_objects_kept + FEW_OBJECTS)
		return;
	for (size_t at = 0; (process = hash_next(&tasks->processes, &at));)
		for (const struct map *map = maps_next(&process->maps, 0); map;
		     map = maps_next(&process->maps, map->end))
			((struct object *)map->object)->is_mapped = true;
	objects_sweep(tasks->objects, needed_since);
	tasks->nr_objects_kept = tasks->objects->nr;
}

void tasks_forget_functions(struct tasks *tasks, uint64_t needed_since)
{
	struct process *process;
	bool any = false;

	for (size_t i = 0; i < tasks->objects->nr; i++) {
		struct object *object = tasks->objects->all[i];

		if (object->state != OBJECT_UNREAD && object->last_needed < needed_since) {
			object_forget(object);
			any = true;
		}
	}
	for (size_t at = 0; any && (process = hash_next(&tasks->processes, &at));)
		process->version = ++tasks->last_version;
	forget_unmapped_files(tasks, needed_since);
}

/* Memory samples are of x86, whose kernel has the addresses with the top bit set. */
struct datum tasks_locate_data(struct tasks *tasks, const struct thread *thread,
			       const struct pmustall_memory *access)
{
	const char *name = access->flags & PMUSTALL_MEMORY_WITHHELD ? "[withheld]" : "[unknown]";
	const struct process *process = thread->process;
	struct datum datum = { .offset = access->address };

	if (access->address >> 63) {
		name = "[kernel]";
		datum.space = tasks->kernel.space;
	} else if (access->address && process->pid) {
		return data_locate(&tasks->backings, tasks->objects, &process->data, process->space,
				   access->address);
	}
	datum.place = (struct place){ data_named(&tasks->backings, tasks->objects, name),
				      access->address };
	return datum;
}
