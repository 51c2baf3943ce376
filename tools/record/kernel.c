// SPDX-License-Identifier: GPL-2.0
/* Turns kernel addresses into SYMBOL and MAP records. */
#include <elf.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "record/kallsyms.h"
#include "record/kernel.h"
#include "symbols/maps.h"

#define BPF_OBJECT "[bpf]"
#define SETTLED_SLOTS 16384

/*
 * The rings fill while /proc/kallsyms is read. At half a microsecond a line, a pass spends a
 * tenth of the time that they took to fill, and at most 10 ms.
 */
#define NANOSECONDS_PER_LINE 5000
#define MAX_LINES_PER_PASS 20000

struct kernel_names {
	struct trace_writer *writer;
	kernel_lookup_fn lookup; /* NULL once it has been refused */
	void *data;
	struct kallsyms *kallsyms; /* from the first need on */
	char *loaded; /* the modules that kallsyms lists */
	struct objects objects; /* their identities are the maps to write */
	struct symtab functions; /* all that have been written */
	struct maps written; /* of functions, as a reader will see them */
	struct hash_table pending; /* addresses to name, with the time of their first hit */
	bool hit;
	uint64_t settled[SETTLED_SLOTS]; /* some addresses whose names cannot change */
};

struct pending {
	uint64_t address, time;
};

struct kernel_names *kernel_names_new(struct trace_writer *writer, kernel_lookup_fn lookup,
				      void *data)
{
	struct kernel_names *names = xcalloc(1, sizeof(*names));

	names->writer = writer;
	names->lookup = lookup;
	names->data = data;
	return names;
}

void kernel_names_free(struct kernel_names *names)
{
	if (!names)
		return;
	kallsyms_free(names->kallsyms);
	hash_clear(&names->pending, free);
	maps_clear(&names->written);
	symtab_clear(&names->functions);
	objects_clear(&names->objects);
	free(names->loaded);
	free(names);
}

static const struct function *written_at(const struct kernel_names *names, uint64_t address)
{
	const struct map *map = maps_find(&names->written, address);

	return map ? map->object : NULL;
}

static bool is_in(const struct function *function, const char *path)
{
	return function && !strcmp(function->object->path, path);
}

void kernel_names_hit(struct kernel_names *names, uint64_t address, uint64_t time)
{
	uint64_t *slot = &names->settled[hash_words(address, 0) % SETTLED_SLOTS];
	struct pending *pending;

	if (*slot == address)
		return;
	if (is_in(written_at(names, address), TRACE_KERNEL_NAME)) {
		*slot = address;
		return;
	}
	names->hit = true;
	pending = hash_get_or_add(&names->pending, address, 0, sizeof(*pending));
	*pending = (struct pending){ address, MIN(pending->time ?: time, time) };
}

/* A line of "NAME ADDRESS" for each module, to be freed. */
static char *list_modules(void)
{
	FILE *file = fopen("/proc/modules", "re");
	char *line = NULL, *list = xstrdup("\n");
	size_t size = 0;

	while (file && getline(&line, &size, file) > 0) {
		const char *address = strstr(line, " 0x") ?: "";

		list_append(&list, "", "%.*s %llx\n", (int)strcspn(line, " "), line,
			    strtoull(address, NULL, 16));
	}
	if (file)
		fclose(file);
	free(line);
	return list;
}

static void read_kallsyms_anew(struct kernel_names *names)
{
	kallsyms_free(names->kallsyms);
	free(names->loaded);
	names->loaded = list_modules();
	names->kallsyms = kallsyms_new(fopen("/proc/kallsyms", "re"));
}

/* By this symbol perf finds where the kernel lies. It is 0 for a user who may not see names. */
static uint64_t text_start(struct kernel_names *names)
{
	if (!names->kallsyms)
		read_kallsyms_anew(names);
	return kallsyms_text_start(names->kallsyms);
}

/* Finds the build ID among the ELF notes in @file, and closes that. */
static void read_build_id(FILE *file, struct trace_map *map)
{
	Elf32_Nhdr note;
	char body[4096];

	while (fread(&note, sizeof(note), 1, file) == 1) {
		size_t size = roundup(note.n_namesz, 4) + roundup(note.n_descsz, 4);

		if (size > sizeof(body) || fread(body, 1, size, file) != size)
			break;
		if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof(ELF_NOTE_GNU) &&
		    !memcmp(body, ELF_NOTE_GNU, note.n_namesz) &&
		    note.n_descsz <= TRACE_MAX_BUILD_ID) {
			memcpy(map->build_id, body + note.n_namesz, note.n_descsz);
			map->build_id_size = note.n_descsz;
		}
	}
	fclose(file);
}

static uint64_t module_start(const char *module)
{
	char *list = list_modules(), *key = xasprintf("\n%s ", module), *found = strstr(list, key);
	uint64_t start = found ? strtoull(found + strlen(key), NULL, 16) : 0;

	free(key);
	free(list);
	return start;
}

/* The object of @module, or for "" of the kernel. "bpf" and its like are no modules, and get no map. */
static struct object *get_object(struct kernel_names *names, const char *module)
{
	char *path = *module ? xasprintf("[%s]", module) : xstrdup(TRACE_KERNEL_NAME);
	struct object *object = objects_get_named(&names->objects, OBJECT_KERNEL, path);
	struct trace_map *map = &object->identity;
	FILE *notes;

	free(path);
	if (map->pid)
		return object;
	map->pid = TRACE_KERNEL_PID;
	map->start = *module ? module_start(module) : text_start(names);
	map->offset = *module ? 0 : map->start;
	path = *module ? xasprintf("/sys/module/%s/notes/.note.gnu.build-id", module) :
			 xstrdup("/sys/kernel/notes");
	notes = fopen(path, "re");
	if (notes)
		read_build_id(notes, map);
	free(path);
	return object;
}

static void write_function(struct kernel_names *names, const struct pmustall_symbol *symbol,
			   uint64_t time)
{
	struct trace_symbol record = { .header.time = time,
				       .start = symbol->start,
				       .length = symbol->length,
				       .pid = TRACE_KERNEL_PID };
	struct object *object = get_object(names, symbol->module);
	struct trace_map *map = &object->identity;
	uint64_t end = symbol->start + symbol->length;

	maps_insert(&names->written,
		    &(struct map){ symbol->start, end,
				   .object = symtab_add(&names->functions, object, symbol->name,
							symbol->start, end) });
	trace_write_symbol(names->writer, &record, symbol->name, object->path);
	if (map->start && end > map->start)
		map->length = MAX(map->length, end - map->start);
}

void kernel_names_program(struct kernel_names *names, uint64_t time, uint64_t start,
			  uint64_t length, const char *name)
{
	struct pmustall_symbol symbol = { .start = start, .length = length, .module = "bpf" };

	snprintf(symbol.name, sizeof(symbol.name), "%s", name);
	/* An unloaded program without a name so far has been there since before the recording. */
	if (text_start(names) && (time || !is_in(written_at(names, start), BPF_OBJECT)))
		write_function(names, &symbol, time);
}

/* The module has no way to tell these from the kernel's own functions. */
static bool is_bpf_name(const char *name)
{
	if (!strncmp(name, "bpf_prog_", 9))
		return strspn(name + 9, "0123456789abcdef") == 16;
	return !fnmatch("bpf_trampoline_[0-9]*", name, 0) || !strcmp(name, "bpf_dispatcher_xdp");
}

static void take_symbol(struct kernel_names *names, struct pmustall_symbol *symbol, uint64_t time)
{
	const struct function *before = written_at(names, symbol->address);
	const struct map *overlapped = maps_next(&names->written, symbol->start);

	if (is_bpf_name(symbol->name))
		strcpy(symbol->module, "bpf");
	/* The side band tells of each change among BPF programs, and of its exact time. */
	if (is_in(before, BPF_OBJECT) && !strcmp(symbol->module, "bpf"))
		return;
	if (before && before->start == symbol->start &&
	    before->object == get_object(names, symbol->module) &&
	    !strcmp(before->linkage_name, symbol->name))
		return;
	write_function(names, symbol,
		       overlapped && overlapped->start < symbol->start + symbol->length ? time : 0);
}

static int look_up(struct kernel_names *names, struct pmustall_symbol *symbol, size_t *lines)
{
	int result = names->lookup ? names->lookup(names->data, symbol) : -ENOTTY;

	if (!result || result == -ENOENT)
		return result;
	names->lookup = NULL;
	return text_start(names) ? kallsyms_find(names->kallsyms, symbol, lines) : -ENOENT;
}

/* What has been read of /proc/kallsyms is stale once a module has come or gone. */
static void check_modules(struct kernel_names *names)
{
	const struct pending *pending;
	char *loaded;
	size_t at = 0;

	if (names->lookup || !names->kallsyms)
		return;
	do
		pending = hash_next(&names->pending, &at);
	while (pending && kallsyms_is_core(names->kallsyms, pending->address));
	loaded = pending ? list_modules() : NULL;
	if (loaded && strcmp(loaded, names->loaded))
		read_kallsyms_anew(names);
	free(loaded);
}

static int compare_times(const void *left, const void *right)
{
	const struct pending *a = left, *b = right;

	return COMPARE(a->time, b->time) ?: COMPARE(a->address, b->address);
}

/* In order of time, so that a function that replaces another does so from its first hit on. */
static void name_pending(struct kernel_names *names, size_t lines)
{
	struct pending *all = xcalloc(names->pending.nr + 1, sizeof(*all)), *pending;
	size_t nr = 0;

	check_modules(names);
	for (size_t at = 0; (pending = hash_next(&names->pending, &at));)
		all[nr++] = *pending;
	hash_clear(&names->pending, free);
	qsort(all, nr, sizeof(*all), compare_times);
	for (pending = all; pending < all + nr; pending++) {
		struct pmustall_symbol symbol = { sizeof(symbol), .address = pending->address };
		int result;

		if (is_in(written_at(names, pending->address), TRACE_KERNEL_NAME))
			continue;
		result = look_up(names, &symbol, &lines);
		if (!result)
			take_symbol(names, &symbol, pending->time);
		else if (result == -EAGAIN)
			kernel_names_hit(names, pending->address, pending->time);
	}
	free(all);
}

void kernel_names_pass(struct kernel_names *names, uint64_t elapsed)
{
	if (names->pending.nr)
		name_pending(names, MIN(elapsed / NANOSECONDS_PER_LINE, MAX_LINES_PER_PASS));
}

void kernel_names_catch_up(struct kernel_names *names, struct notes *notes)
{
	name_pending(names, SIZE_MAX);
	if (names->hit && !names->lookup && !text_start(names))
		notes_add(
			notes, NOTE_WARNING, "no-kernel-symbols",
			"kernel samples will have no symbols, as the kernel hides its addresses; run as root, with kernel.kptr_restrict below 2");
}

void kernel_names_finish(struct kernel_names *names, struct notes *notes)
{
	kernel_names_catch_up(names, notes);
	for (size_t i = 0; i < names->objects.nr; i++)
		if (names->objects.all[i]->identity.length)
			trace_write_map(names->writer, &names->objects.all[i]->identity,
					names->objects.all[i]->path);
}
