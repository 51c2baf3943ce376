// SPDX-License-Identifier: GPL-2.0
/* Samples by function, from either tool's report. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "must.h"
#include "ranking.h"
#include "run.h"
#include "symbols/image.h"
#include "symbols/object.h"
#include "util/file.h"

static struct ranked *find(const struct ranking *ranking, const char *name)
{
	for (size_t i = 0; i < ranking->nr; i++)
		if (!strcmp(ranking->rows[i].name, name))
			return &ranking->rows[i];
	return NULL;
}

unsigned long ranking_samples(const struct ranking *ranking, const char *name)
{
	const struct ranked *row = find(ranking, name);

	return row ? row->samples : 0;
}

static void add(struct ranking *ranking, const char *name, unsigned long samples, bool named)
{
	struct ranked *row = find(ranking, name);

	if (!row) {
		ranking->rows = array_grow(ranking->rows, ranking->nr, sizeof(*row));
		row = &ranking->rows[ranking->nr++];
		row->name = xstrdup(name);
	}
	row->samples += samples;
	ranking->samples += samples;
	ranking->unnamed += named ? 0 : samples;
}

static int hotter_first(const void *one, const void *other)
{
	return COMPARE(((const struct ranked *)other)->samples,
		       ((const struct ranked *)one)->samples);
}

static struct ranking sorted(struct ranking ranking)
{
	MUST(ranking.nr);
	qsort(ranking.rows, ranking.nr, sizeof(*ranking.rows), hotter_first);
	return ranking;
}

static bool is_name(const char *symbol)
{
	return !strstr(symbol, "+0x") && strcmp(symbol, "[unknown]") != 0;
}

struct ranking ranking_of_report(struct json_object *report)
{
	struct json_object *rows = json_at(report, "/rows");
	struct ranking ranking = {};

	for (size_t i = 0; i < json_object_array_length(rows); i++) {
		const char *name = json_string_at(rows, "/%zu/symbol", i);

		add(&ranking, name, json_u64_at(rows, "/%zu/samples", i), is_name(name));
	}
	return sorted(ranking);
}

static struct function *function_at(struct objects *objects, const char *path, uint64_t offset)
{
	struct object *object = objects_get_named(objects, OBJECT_FILE, path);

	if (!strcmp(path, "[vdso]") && object->state == OBJECT_UNREAD) {
		size_t size;
		const void *vdso = vdso_bytes(&size);

		object_read(object, file_from_bytes(vdso, size));
	}
	return object_place_at_offset(object, offset).function;
}

static bool has_alias(const struct function *function, const char *linkage_name)
{
	const struct symtab *symtab = &function->object->symtab;

	for (size_t i = 0; i < symtab->nr; i++)
		if (symtab->functions[i]->start == function->start &&
		    !strcmp(symtab->functions[i]->linkage_name, linkage_name))
			return true;
	return false;
}

/* A row is samples, command, file, and "OFFSET ORIGIN [MODE] NAME", padded and between tabs. */
static void add_perf_row(struct ranking *ranking, struct objects *objects, char *line)
{
	char *samples = strsep(&line, "\t"), *command = strsep(&line, "\t");
	char *path = strsep(&line, "\t"), *name = line ? strstr(line, "] ") : NULL;
	struct function *function;
	bool named;

	MUST(name);
	if (!strncmp(command, "pmustall-read", strlen("pmustall-read")))
		return;
	name += strlen("] ");
	for (char *end = strchr(name, '\0'); end[-1] == ' ';)
		*--end = '\0';
	*strchrnul(path, ' ') = '\0';
	named = strncmp(name, "0x", 2) != 0 && strspn(name, "0") != strlen(name);
	function = function_at(objects, path, strtoull(line, NULL, 16));
	if (named && function->object->image && !is_name(function_name(function)))
		ranking->named_by_perf_alone += strtoul(samples, NULL, 10);
	add(ranking, !named || has_alias(function, name) ? function_name(function) : name,
	    strtoul(samples, NULL, 10), named);
}

struct ranking ranking_of_perf_data(const char *path)
{
	struct run run = run_command("perf", "report", "-i", path, "--stdio", "--no-demangle", "-v",
				     "-t", "\t", "-F", "sample,comm,dso,sym");
	struct ranking ranking = {};
	struct objects objects = {};

	MUST(!run.status);
	for (char *line; (line = strsep(&run.out, "\n"));)
		if (*line && *line != '#')
			add_perf_row(&ranking, &objects, line);
	return sorted(ranking);
}
