// SPDX-License-Identifier: GPL-2.0
/* Turns a file into clean lines, and finds the format that they are in. */
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "counts/import/importer.h"
#include "trace/format.h"
#include "util/alloc.h"
#include "util/file.h"

/* The strictest first. The plain one also takes a file that none has recognised. */
static const struct import_format *const formats[] = {
	&json_format, &csv_format, &separated_format, &plain_format, NULL,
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

	/* Each of several joined files may begin with one. */
	file_blank_mark(line);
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

static int split_lines(struct importer *importer, char *text)
{
	for (; *text; importer->at++) {
		char *line = text;

		text += strcspn(text, "\r\n");
		if (text[0] == '\r' && text[1] == '\n')
			*text++ = '\0';
		if (*text)
			*text++ = '\0';
		line = clean_line(line);
		if (*line != '{' && *line != '[' && strlen(line) > IMPORT_MAX_LINE)
			return importer_fail(importer,
					     "longer than %u bytes; is this the right file?",
					     IMPORT_MAX_LINE);
		importer->lines = array_grow(importer->lines, importer->nr_lines, sizeof(char *));
		importer->lines[importer->nr_lines++] = line;
	}
	return 0;
}

static const struct import_format *format_of_line(const char *line)
{
	for (size_t i = 0; formats[i]; i++)
		if (formats[i]->recognises(line))
			return formats[i];
	return NULL;
}

int importer_pass_over(struct importer *importer)
{
	const char *line = importer->lines[importer->at];
	const struct import_format *format = format_of_line(line);

	if (format && format != importer->format)
		return importer_fail(importer, "this is %s, after %s; give each a file of its own",
				     format->name, importer->format->name);
	if (!strncasecmp(line, PERF_START, strlen(PERF_START)))
		importer_mark_run(importer, NULL);
	return 0;
}

static const struct import_format *format_of_file(const struct importer *importer)
{
	const struct import_format *format = NULL;

	for (size_t i = 0; !format && i < importer->nr_lines; i++)
		format = format_of_line(importer->lines[i]);
	return format ?: &plain_format;
}

static int refuse_binary(const char *name, const char *bytes, size_t size, struct error *error)
{
	if (size >= strlen(TRACE_MAGIC) &&
	    (!strncmp(bytes, TRACE_MAGIC, strlen(TRACE_MAGIC)) ||
	     !strncmp(bytes, PMUSTALL_STREAM_MAGIC, strlen(PMUSTALL_STREAM_MAGIC))))
		return error_set(
			error,
			"%s is a trace of samples, not counts; 'pmustall-read report' reads it",
			name);
	return error_set(
		error,
		"%s is binary or UTF-16, not text. Give the output of 'perf stat', saved as UTF-8",
		name);
}

int import_text(const char *name, const char *bytes, size_t size, count_table_fn consume,
		void *data, struct error *error)
{
	struct importer importer = { .name = name, .error = error, .data = data };
	char *text;
	int status;

	if (memchr(bytes, '\0', size))
		return refuse_binary(name, bytes, size, error);
	text = allocated(strndup(bytes, size));
	status = split_lines(&importer, text);
	if (!status) {
		importer.format = format_of_file(&importer);
		status = importer_read(&importer, consume);
	}
	hash_clear(&importer.names, free);
	free(importer.runs);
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
