// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "events/list_files.h"
#include "events/mapfile.h"
#include "util/alloc.h"
#include "util/names.h"

const char *listed_text(struct json_object *item, const char *key)
{
	const char *text = json_object_get_string(json_object_object_get(item, key));

	if (!text || !*text || !strcmp(text, "0") || !strcmp(text, "null") || !strcmp(text, "na"))
		return NULL;
	return text;
}

bool listed_is_for(struct json_object *item, const char *name)
{
	const char *unit = listed_text(item, "Unit") ?: "cpu";

	return !strcmp(unit, "cpu") || !strcmp(unit, strcmp(name, "cpu") ? name : "cpu_core");
}

static int read_text(struct list_reader *reader, const char *text)
{
	struct json_tokener *tokener = allocated(json_tokener_new());
	struct json_object *top = json_tokener_parse_ex(tokener, text, -1);
	struct json_object *items = json_object_object_get(top, "Events") ?: top;
	size_t line = 1;
	int status = 0;

	if (!top) {
		for (size_t i = 0; text[i] && i < json_tokener_get_parse_end(tokener); i++)
			line += text[i] == '\n';
		status = error_set(reader->error, "%s, line %zu: bad JSON: %s", reader->path, line,
				   json_tokener_error_desc(json_tokener_get_error(tokener)));
	} else if (!json_object_is_type(items, json_type_array)) {
		status = error_set(reader->error, "%s holds no array of %s", reader->path,
				   reader->with_metrics ? "metrics" : "events");
	}
	for (size_t i = 0; !status && i < json_object_array_length(items); i++)
		status = reader->take(reader, json_object_array_get_idx(items, i));
	json_object_put(top);
	json_tokener_free(tokener);
	return status;
}

static bool is_wanted(const struct list_reader *reader, const char *text)
{
	char *folded, *quoted;
	bool mentioned;

	if (!reader->wanted || (reader->with_metrics && strstr(basename(reader->path), "metric")))
		return true;
	folded = name_fold(xstrdup(text));
	quoted = name_fold(xasprintf("\"%s\"", reader->wanted));
	mentioned = strstr(folded, quoted);
	free(quoted);
	free(folded);
	return mentioned;
}

static int read_file(struct list_reader *reader, const char *path)
{
	char *text = slurp(path, reader->error);
	int status = text ? 0 : -1;

	reader->path = path;
	if (text && is_wanted(reader, text))
		status = read_text(reader, text);
	free(text);
	return status;
}

static int is_list(const struct dirent *file)
{
	const char *name = file->d_name;

	return (!fnmatch("*.json", name, FNM_PERIOD) || !fnmatch("*.json.zst", name, FNM_PERIOD)) &&
	       !strstr(name, "uncore") && !strstr(name, "metricgroups");
}

int list_read(struct list_reader *reader, const char *path)
{
	struct dirent **files;
	int nr = scandir(path, &files, is_list, alphasort), status = 0;

	if (nr < 0)
		return read_file(reader, path);
	for (int i = 0; i < nr; i++) {
		char *file = xasprintf("%s/%s", path, files[i]->d_name);

		if (reader->with_metrics || !strstr(files[i]->d_name, "metric"))
			status = status ?: read_file(reader, file);
		free(file);
		free(files[i]);
	}
	free(files);
	return status;
}
