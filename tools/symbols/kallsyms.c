// SPDX-License-Identifier: GPL-2.0
/* Turns /proc/kallsyms into SYMBOL and MAP records. */
#include <ctype.h>
#include <elf.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "symbols/kallsyms.h"
#include "symbols/object.h"
#include "util/alloc.h"

/* kallsyms gives no sizes. A function ends at the next symbol, or here if that is far off. */
#define MAX_FUNCTION (128U << 10)

struct kallsyms {
	struct symtab symtab;
	struct objects modules; /* named in brackets; the first is the kernel itself */
	struct object *last_module;
	struct hash_table hit; /* the modules with a function that was hit */
};

static enum function_rank rank_of(char type, const char *name)
{
	if (strstr(name, "text_start") || strstr(name, "text_end"))
		return RANK_MARKER;
	if (tolower(type) == 'w')
		return RANK_WEAK;
	return islower(type) ? RANK_LOCAL : RANK_GLOBAL;
}

static struct object *get_module(struct kallsyms *kallsyms, const char *name)
{
	if (!kallsyms->last_module || strcmp(kallsyms->last_module->path, name))
		kallsyms->last_module = objects_get_named(&kallsyms->modules, OBJECT_KERNEL, name);
	return kallsyms->last_module;
}

/* "ADDRESS TYPE NAME", and for a module's symbol a tab and "[MODULE]". */
static void add_line(struct kallsyms *kallsyms, char *line)
{
	char *rest, *name, type;
	uint64_t start = strtoull(line, &rest, 16);
	struct function *function;
	struct object *module;

	/* Arm's "$a", "$d" and the like mark code and data within a function. */
	if (!start || strlen(rest) < 4 || rest[3] == '$')
		return;
	type = rest[1];
	rest += 3;
	name = strsep(&rest, "\t\n");
	module = get_module(kallsyms,
			    rest && *rest == '[' ? strsep(&rest, "\n") : TRACE_KERNEL_NAME);
	/* By this symbol perf finds where the kernel itself lies. */
	if (!strcmp(name, "_stext"))
		module->identity.offset = start;
	/* Data has no length here, and only ends the function before it. */
	function = symtab_add(&kallsyms->symtab, module, name, start, start);
	function->size_unknown = true;
	function->rank = RANK_UNNAMED;
	if (strchr("tTwW", type)) {
		function->end += MIN(UINT64_MAX - start, MAX_FUNCTION);
		function->rank = rank_of(type, name);
	}
}

/* Also stretches each module's map over its functions. */
static void write_functions(struct kallsyms *kallsyms, const struct hits *hits,
			    struct trace_writer *writer)
{
	for (size_t i = 0; i < symtab_sort(&kallsyms->symtab); i++) {
		const struct function *function = kallsyms->symtab.functions[i];
		struct object *module = function->object;
		struct trace_symbol record = {
			.start = function->start,
			.length = function->end - function->start,
			.pid = TRACE_KERNEL_PID,
		};

		if (!record.length)
			continue;
		module->identity.start = module->identity.start ?: function->start;
		module->identity.length = function->end - module->identity.start;
		if (hits_within(hits, record.start, record.length)) {
			trace_write_symbol(writer, &record, function->linkage_name, module->path);
			hash_set(&kallsyms->hit, (uintptr_t)module, 0, module);
		}
	}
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

static void write_map(const struct object *module, bool is_image, struct trace_writer *writer)
{
	struct trace_map map = module->identity;
	char *path = is_image ? xstrdup("/sys/kernel/notes") :
				xasprintf("/sys/module/%.*s/notes/.note.gnu.build-id",
					  (int)strlen(module->path) - 2, module->path + 1);
	FILE *notes = fopen(path, "re");

	free(path);
	map.pid = TRACE_KERNEL_PID;
	if (notes)
		read_build_id(notes, &map);
	/* "[bpf]" and its like are no modules, and lie scattered among them. */
	if (notes || is_image)
		trace_write_map(writer, &map, module->path);
}

bool kallsyms_write_symbols(FILE *file, const struct hits *hits, struct trace_writer *writer)
{
	struct kallsyms kallsyms = { 0 };
	char *line = NULL;
	size_t size = 0;
	bool usable;

	get_module(&kallsyms, TRACE_KERNEL_NAME);
	while (getline(&line, &size, file) > 0)
		add_line(&kallsyms, line);
	free(line);
	usable = kallsyms.symtab.nr;
	write_functions(&kallsyms, hits, writer);
	for (size_t i = 0; usable && i < kallsyms.modules.nr; i++)
		if (!i || hash_get(&kallsyms.hit, (uintptr_t)kallsyms.modules.all[i], 0))
			write_map(kallsyms.modules.all[i], !i, writer);
	hash_clear(&kallsyms.hit, NULL);
	symtab_clear(&kallsyms.symtab);
	objects_clear(&kallsyms.modules);
	return usable;
}
