// SPDX-License-Identifier: GPL-2.0
/* Turns a file into clean lines, and finds the format that they are in. */
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "import/importer.h"
#include "util/alloc.h"
#include "util/file.h"

#define BYTE_ORDER_MARK "\ufeff"

/* The strictest first, so that a title or a command's output is not taken for counts. */
static int (*const formats[])(struct importer *) = {
	import_json, import_own_csv, import_separated, import_plain, import_short_separated,
};

/* What locales put between groups of digits. */
static size_t wide_separator_length(const char *text)
{
	static const char *const separators[] = { "\u00a0", "\u202f", "\u2009", "\u2019" };

	for (size_t i = 0; (*text & 0x80) && i < ARRAY_SIZE(separators); i++)
		if (!strncmp(text, separators[i], strlen(separators[i])))
			return strlen(separators[i]);
	return 0;
}

/* Newer versions of perf colour their output, and a terminal's log keeps that. */
static size_t colour_length(const char *text)
{
	size_t length;

	if (text[0] != '\033' || text[1] != '[')
		return 0;
	length = 2 + strspn(text + 2, "0123456789;");
	return text[length] == 'm' ? length + 1 : 0;
}

static char *clean_line(char *line)
{
	char *end = line;

	for (const char *at = line; *at;) {
		size_t length = wide_separator_length(at);

		if (length)
			*end++ = ' ';
		else
			length = colour_length(at);
		if (length)
			at += length;
		else
			*end++ = *at++;
	}
	while (end > line && isspace((unsigned char)end[-1]))
		end--;
	*end = '\0';
	return line + strspn(line, "> ");
}

static void split_lines(struct importer *importer, char *text)
{
	while (*text) {
		char *line = text;

		text += strcspn(text, "\r\n");
		if (text[0] == '\r' && text[1] == '\n')
			*text++ = '\0';
		if (*text)
			*text++ = '\0';
		importer->lines = array_grow(importer->lines, importer->nr_lines, sizeof(char *));
		importer->lines[importer->nr_lines++] = clean_line(line);
	}
}

static int check_line_lengths(struct importer *importer)
{
	for (importer->at = 0; importer->at < importer->nr_lines; importer->at++) {
		const char *line = importer->lines[importer->at];

		if (*line != '{' && *line != '[' && strlen(line) > IMPORT_MAX_LINE)
			return importer_fail(importer,
					     "longer than %u bytes; is this the right file?",
					     IMPORT_MAX_LINE);
	}
	return 0;
}

static int read_lines(struct importer *importer)
{
	if (check_line_lengths(importer))
		return -1;
	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		if (formats[i](importer))
			return -1;
		if (importer->found) {
			importer_flush(importer);
			return 0;
		}
	}
	return error_set(
		importer->error,
		"%s has no counts. Give the output of 'perf stat' (which goes to standard error, or to its -o FILE), or our own with --json or --csv; not that of --metric-only",
		importer->name);
}

int import_text(const char *name, const char *bytes, size_t size, count_table_fn consume,
		void *data, struct error *error)
{
	struct importer importer = {
		.name = name, .error = error, .consume = consume, .data = data
	};
	size_t mark = strlen(BYTE_ORDER_MARK);
	char *text;
	int status;

	if (memchr(bytes, '\0', size))
		return error_set(
			error,
			"%s is binary or UTF-16, not text. Give the output of 'perf stat', saved as UTF-8",
			name);
	text = allocated(strndup(bytes, size));
	split_lines(&importer, strncmp(text, BYTE_ORDER_MARK, mark) ? text : text + mark);
	importer.table = count_table_new();
	status = read_lines(&importer);
	importer.ended = true;
	importer_flush(&importer);
	count_table_free(importer.table);
	free(importer.lines);
	free(text);
	return status;
}

int import_counts(const char *path, count_table_fn consume, void *data, struct error *error)
{
	bool piped = !strcmp(path, "-");
	const char *name = piped ? "standard input" : path;
	int fd = piped ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC), status;
	size_t size;
	char *bytes;

	if (fd < 0)
		return error_set(error, "cannot open %s: %s", path, strerror(errno));
	bytes = file_read_whole(fd, IMPORT_MAX_BYTES, &size);
	if (bytes)
		status = import_text(name, bytes, size, consume, data, error);
	else if (errno == EFBIG)
		status = error_set(error, "%s is over the limit of %u MiB; split it", name,
				   IMPORT_MAX_BYTES >> 20);
	else
		status = error_set(error, "cannot read %s: %s", name, strerror(errno));
	if (!piped)
		close(fd);
	free(bytes);
	return status;
}
