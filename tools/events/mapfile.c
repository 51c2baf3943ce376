// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fnmatch.h>
#include <libgen.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "events/mapfile.h"
#include "util/alloc.h"
#include "util/names.h"
#include "util/procfs.h"

#define MIDR_IMPLEMENTER_AND_PART 0xff00fff0

enum column {
	COLUMN_KEY,
	COLUMN_VERSION,
	COLUMN_PATH,
	COLUMN_KIND,
	COLUMN_ROLE = 6,
	NR_COLUMNS
};

struct query {
	const char *key;
	const char *name;
	const char *core_type;
};

/* Where mapfile.csv may be, below the directory that was named. */
static const char *const map_dirs[] = {
	"",
	"/x86",
	"/arm64",
	"/arch/x86",
	"/arch/arm64",
	"/tools/perf/pmu-events/arch/x86",
	"/tools/perf/pmu-events/arch/arm64",
};

/* Beside the program, as built and as installed under any prefix; then for a copy of it. */
static const char *const share_dirs[] = { "share", "../share", "/usr/local/share", "/usr/share" };

static bool has_mapfile(const char *dir, const char *below)
{
	char *path = xasprintf("%s%s/mapfile.csv", dir, below);
	bool exists = !access(path, F_OK);

	free(path);
	return exists;
}

int events_dir_check(const char *events_dir, struct error *error)
{
	if (access(events_dir, X_OK))
		return error_set(error, "cannot use the events directory %s: %s", events_dir,
				 errno == EACCES ? "not a directory that can be searched" :
						   strerror(errno));
	for (size_t i = 0; i < ARRAY_SIZE(map_dirs); i++)
		if (has_mapfile(events_dir, map_dirs[i]))
			return 0;
	return error_set(
		error,
		"%s has no mapfile.csv; name the top of intel/perfmon, or Linux's tools/perf/pmu-events",
		events_dir);
}

/* An x86 row is a regular expression, which may leave out the stepping. */
static bool key_matches(const char *row_key, const char *key)
{
	char *pattern;
	regex_t regex;
	bool matches;

	if (!strncmp(key, "0x", 2))
		return !strncmp(row_key, "0x", 2) &&
		       !((strtoull(row_key, NULL, 16) ^ strtoull(key, NULL, 16)) &
			 MIDR_IMPLEMENTER_AND_PART);
	if (strncasecmp(row_key, key, strcspn(row_key, "([")) != 0)
		return false;

	pattern = xasprintf("^(%s)(-[0-9A-F]+)?$", row_key);
	matches = !regcomp(&regex, pattern, REG_EXTENDED | REG_ICASE | REG_NOSUB);
	if (matches) {
		matches = !regexec(&regex, key, 0, NULL, 0);
		regfree(&regex);
	}
	free(pattern);
	return matches;
}

/* "arm/cortex-a53" is cortex-a53, and "/HSW/events/haswell_core.json" haswell. */
static char *model_of_path(const char *path)
{
	const char *last = strrchr(path, '/');

	last = last ? last + 1 : path;
	return allocated(strndup(last, strcspn(last, "_")));
}

/* Intel keeps adding types of rows, so a misspelt one is told by its other columns. */
static bool lists_core_events(char *const *row)
{
	if (!strcasecmp(row[COLUMN_KIND], "core") || !strcasecmp(row[COLUMN_KIND], "hybridcore"))
		return true;
	return !strcasestr(row[COLUMN_PATH], "metrics") &&
	       (*row[COLUMN_ROLE] || !fnmatch("*_core.json", row[COLUMN_PATH], 0));
}

/* The core type that such a row is for: "cpu" for any, NULL if it is unknown. */
static const char *core_type_of(char *const *row)
{
	if (!strcasecmp(row[COLUMN_KIND], "core"))
		return "cpu";
	if (strcasecmp(row[COLUMN_KIND], "hybridcore") != 0)
		return NULL;
	if (!strcasecmp(row[COLUMN_ROLE], "Core"))
		return "cpu_core";
	if (!strcasecmp(row[COLUMN_ROLE], "Atom"))
		return "cpu_atom";
	return strcasecmp(row[COLUMN_ROLE], "LowPower_Atom") ? NULL : "cpu_lowpower";
}

static bool serves(const char *row_type, const char *wanted)
{
	return !strcmp(row_type, "cpu") ||
	       !strcmp(row_type, strncmp(wanted, "cpu_", 4) ? "cpu_core" : wanted);
}

static bool is_of_cpu(char *const *row, const struct query *query)
{
	bool matches;
	char *model;

	if (*query->key)
		return key_matches(row[COLUMN_KEY], query->key);

	model = model_of_path(row[COLUMN_PATH]);
	matches = names_equal(model, query->name);
	free(model);
	return matches;
}

/* Staging leaves a line that says where the files came from. */
static char *describe_source(const char *dir, char *const *row)
{
	char *path = xasprintf("%s/ORIGIN", dir), *model = model_of_path(row[COLUMN_PATH]);
	struct proc_text origin = proc_read(path);
	char *source = xasprintf("%s, %s %s", *origin.text ? origin.text : dir, model,
				 row[COLUMN_VERSION]);

	free(model);
	free(path);
	return source;
}

static void split_row(char *line, char **row)
{
	for (int i = 0; i < NR_COLUMNS; i++) {
		char *field = strsep(&line, ",");

		row[i] = (field ? strtok_r(field, "\" \t", &field) : NULL) ?: "";
	}
}

static void take_row(struct event_files *files, const char *dir, const char *below,
		     char *const *row)
{
	files->root = xasprintf("%s%s", dir, below);
	files->path =
		xasprintf("%s/%s", files->root, row[COLUMN_PATH] + (*row[COLUMN_PATH] == '/'));
	files->key = xstrdup(row[COLUMN_KEY]);
	files->hybrid = strcasecmp(row[COLUMN_KIND], "core") != 0;
	files->source = describe_source(dir, row);
}

static int search_mapfile(struct event_files *files, const char *dir, const char *below,
			  const struct query *query, struct error *error)
{
	char *path = xasprintf("%s%s/mapfile.csv", dir, below);
	char *text = slurp(path, error), *rest = text, *row[NR_COLUMNS];
	int found = text ? 0 : -1;

	if (text && !strchr(text, ','))
		found = error_set(error, "%s has no comma-separated rows", path);
	while (found >= 0 && rest) {
		const char *type;

		split_row(strsep(&rest, "\r\n"), row);
		type = core_type_of(row);
		if (*row[COLUMN_KEY] == '#' || !lists_core_events(row) || !is_of_cpu(row, query))
			continue;
		if (!type && found)
			event_files_free(files);
		if (!type) {
			found = error_set(
				error,
				"%s: the row of %.200s has the type '%.40s' and the core role '%.40s'; it must be core, or hybridcore with Core, Atom or LowPower_Atom",
				path, row[COLUMN_PATH], row[COLUMN_KIND], row[COLUMN_ROLE]);
		} else if (!found && serves(type, query->core_type)) {
			take_row(files, dir, below, row);
			found = 1;
		}
	}
	free(text);
	free(path);
	return found;
}

static int search_dir(struct event_files *files, const char *dir, const struct query *query,
		      struct error *error)
{
	const struct query by_name = { "", query->name, query->core_type };
	int found = 0;

	for (size_t i = 0; !found && i < ARRAY_SIZE(map_dirs); i++) {
		if (!has_mapfile(dir, map_dirs[i]))
			continue;
		found = search_mapfile(files, dir, map_dirs[i], query, error);
		/* A model has several IDs, and the file may have it under another. */
		if (!found && *query->key)
			found = search_mapfile(files, dir, map_dirs[i], &by_name, error);
	}
	return found;
}

/* The first that exists: lists of two installations are never mixed. */
char *find_staged_dir(void)
{
	char *program = realpath("/proc/self/exe", NULL), *dir = NULL;
	const char *home = program ? dirname(program) : "/usr/bin";

	for (size_t i = 0; !dir && i < ARRAY_SIZE(share_dirs); i++) {
		char *path = xasprintf("%s/%s/pmustall/pmu-events",
				       *share_dirs[i] == '/' ? "" : home, share_dirs[i]);

		dir = realpath(path, NULL);
		free(path);
	}
	free(program);
	return dir;
}

int event_files_find(struct event_files *files, const char *events_dir, const char *key,
		     const char *name, const char *core_type, struct error *error)
{
	const struct query query = { .key = key, .name = name, .core_type = core_type };
	int found = events_dir ? search_dir(files, events_dir, &query, error) : 0;
	char *staged = found ? NULL : find_staged_dir();

	files->staged = !found;
	if (staged)
		found = search_dir(files, staged, &query, error);
	free(staged);
	return found;
}

void event_files_free(struct event_files *files)
{
	free(files->root);
	free(files->path);
	free(files->key);
	free(files->source);
}
