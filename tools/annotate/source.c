// SPDX-License-Identifier: GPL-2.0
/* Reads each source file once. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "annotate/source.h"
#include "util/alloc.h"
#include "util/file.h"

#define MAX_SOURCE_BYTES (16 << 20)
#define MAX_SOURCE_WIDTH 100

static bool is_newer(const struct stat *source, const struct timespec *built)
{
	if (source->st_mtim.tv_sec != built->tv_sec)
		return built->tv_sec && source->st_mtim.tv_sec > built->tv_sec;
	return source->st_mtim.tv_nsec > built->tv_nsec;
}

/* In a newer file the line numbers may lead to other text, so it is not read. */
static char *read_text(struct sources *sources, int fd, const char *path)
{
	struct stat status;
	size_t size;

	if (fd < 0 || fstat(fd, &status))
		return NULL;
	if (!is_newer(&status, &sources->object->built))
		return file_read_whole(fd, MAX_SOURCE_BYTES, &size);
	list_append(&sources->newer, ", ", "%s", path);
	return NULL;
}

/* libdw gives each file's name one address. */
static const char *get_text(struct sources *sources, const char *path)
{
	char *text = hash_get(&sources->by_path, (uintptr_t)path, 0);
	int fd;

	if (text)
		return text;
	fd = open_regular_file(sources->object->owner->search.symfs, path);
	text = read_text(sources, fd, path) ?: xstrdup("");
	if (fd >= 0)
		close(fd);
	return hash_set(&sources->by_path, (uintptr_t)path, 0, text);
}

char *source_line(struct sources *sources, const char *path, int number)
{
	const char *at = get_text(sources, path);
	char *line;

	for (; at && number > 1; number--) {
		at = strchr(at, '\n');
		at += !!at;
	}
	at = at ? at + strspn(at, " \t") : "";
	line = allocated(strndup(at, strcspn(at, "\r\n")));
	if (strlen(line) > MAX_SOURCE_WIDTH)
		line[MAX_SOURCE_WIDTH] = '\0';
	for (char *tab = line; (tab = strchr(tab, '\t'));)
		*tab = ' ';
	return line;
}

void sources_clear(struct sources *sources)
{
	hash_clear(&sources->by_path, free);
	free(sources->newer);
}
