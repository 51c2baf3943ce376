// SPDX-License-Identifier: GPL-2.0
/* The file has the kernel's own symbols in order of address, and then those of modules in none. */
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "record/kallsyms.h"
#include "symbols/symtab.h"
#include "util/alloc.h"

/* kallsyms gives no sizes. A function ends at the next symbol, or here if that is far off. */
#define MAX_FUNCTION (128U << 10)

struct line {
	uint64_t address;
	char *text; /* "TYPE NAME", and for a module's symbol a tab and "[MODULE]" */
};

struct lines {
	struct line *all;
	size_t nr;
};

struct kallsyms {
	FILE *file; /* NULL once it has been read */
	char block[BUFSIZ];
	char *buffer;
	size_t buffer_size;
	uint64_t text_start;
	struct lines core, modules;
	struct obstack texts;
};

static int compare_lines(const void *left, const void *right)
{
	const struct line *a = left, *b = right;

	return COMPARE(a->address, b->address);
}

static void stop_reading(struct kallsyms *kallsyms)
{
	fclose(kallsyms->file);
	kallsyms->file = NULL;
	if (kallsyms->modules.nr)
		qsort(kallsyms->modules.all, kallsyms->modules.nr, sizeof(struct line),
		      compare_lines);
}

static bool is_code(const char *text)
{
	return strchr("tTwW", *text);
}

static void read_line(struct kallsyms *kallsyms)
{
	struct lines *lines;
	uint64_t address;
	char *text;

	if (getline(&kallsyms->buffer, &kallsyms->buffer_size, kallsyms->file) <= 0) {
		stop_reading(kallsyms);
		return;
	}
	address = strtoull(kallsyms->buffer, &text, 16);
	/* Arm's "$a", "$d" and the like mark code and data within a function. */
	if (strlen(text++) < 4 || text[2] == '$' || (!kallsyms->core.nr && !is_code(text)))
		return;
	if (!address && !kallsyms->core.nr)
		stop_reading(kallsyms);
	if (!address)
		return;
	if (!kallsyms->text_start && !strcmp(text + 2, "_stext\n"))
		kallsyms->text_start = address;
	lines = strchr(text, '\t') ? &kallsyms->modules : &kallsyms->core;
	lines->all = array_grow(lines->all, lines->nr, sizeof(*lines->all));
	lines->all[lines->nr++] =
		(struct line){ address, obstack_copy0(&kallsyms->texts, text, strlen(text)) };
}

struct kallsyms *kallsyms_new(FILE *file)
{
	struct kallsyms *kallsyms = xcalloc(1, sizeof(*kallsyms));

	kallsyms->file = file;
	xobstack_init(&kallsyms->texts);
	/* stdio would take /proc at its word, and read a kilobyte at a time. */
	if (file)
		setvbuf(file, kallsyms->block, _IOFBF, sizeof(kallsyms->block));
	while (kallsyms->file && !kallsyms->text_start)
		read_line(kallsyms);
	return kallsyms;
}

void kallsyms_free(struct kallsyms *kallsyms)
{
	if (!kallsyms)
		return;
	if (kallsyms->file)
		fclose(kallsyms->file);
	free(kallsyms->core.all);
	free(kallsyms->modules.all);
	obstack_free(&kallsyms->texts, NULL);
	free(kallsyms->buffer);
	free(kallsyms);
}

uint64_t kallsyms_text_start(const struct kallsyms *kallsyms)
{
	return kallsyms->text_start;
}

bool kallsyms_is_core(const struct kallsyms *kallsyms, uint64_t address)
{
	const struct lines *core = &kallsyms->core;

	return core->nr && address >= core->all->address &&
	       address < core->all[core->nr - 1].address;
}

static enum function_rank rank_of(char type, const char *name)
{
	if (strstr(name, "text_start") || strstr(name, "text_end"))
		return RANK_MARKER;
	if (tolower(type) == 'w')
		return RANK_WEAK;
	return islower(type) ? RANK_LOCAL : RANK_GLOBAL;
}

/* Chooses among the names of one address, which end before @end. */
static int name_symbol(const struct lines *lines, size_t end, struct pmustall_symbol *symbol)
{
	struct symtab aliases = { 0 };
	const struct function *best;

	while (end-- && lines->all[end].address == symbol->start) {
		const char *text = lines->all[end].text, *module = strchr(text, '\t');
		char *name = allocated(strndup(text + 2, strcspn(text + 2, "\t\n")));

		if (is_code(text))
			symtab_add(&aliases, NULL, name, 0, 1)->rank = rank_of(*text, name);
		if (!module || sscanf(module, "\t[%63[^]]", symbol->module) != 1)
			*symbol->module = '\0';
		free(name);
	}
	best = symtab_find(&aliases, 0);
	snprintf(symbol->name, sizeof(symbol->name), "%s", best ? best->linkage_name : "");
	symtab_clear(&aliases);
	return *symbol->name ? 0 : -ENOENT;
}

static int find_among(const struct lines *lines, struct pmustall_symbol *symbol)
{
	size_t low = 0, high = lines->nr;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (lines->all[middle].address <= symbol->address)
			low = middle + 1;
		else
			high = middle;
	}
	if (!low)
		return -ENOENT;
	symbol->start = lines->all[low - 1].address;
	symbol->length =
		MIN((low < lines->nr ? lines->all[low].address : UINT64_MAX) - symbol->start,
		    MAX_FUNCTION);
	if (symbol->address - symbol->start >= symbol->length)
		return -ENOENT;
	return name_symbol(lines, low, symbol);
}

int kallsyms_find(struct kallsyms *kallsyms, struct pmustall_symbol *symbol, size_t *lines)
{
	for (; kallsyms->file && !kallsyms_is_core(kallsyms, symbol->address); --*lines) {
		if (!*lines)
			return -EAGAIN;
		read_line(kallsyms);
	}
	if (!kallsyms_is_core(kallsyms, symbol->address) && !find_among(&kallsyms->modules, symbol))
		return 0;
	return find_among(&kallsyms->core, symbol);
}
