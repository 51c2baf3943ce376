// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "cli/cli.h"
#include "util/output.h"

/* A command has one output. */
static struct {
	struct output *file; /* NULL for a standard stream */
	int write_errno; /* of the first write that failed */
} output;

int cli_fail(const struct error *error)
{
	cli_note("%s", error->text);
	return EXIT_FAILURE;
}

static FILE *open_output(const char *path, FILE *fallback, unsigned int flags, struct error *error)
{
	int fd;

	output.write_errno = 0;
	if (!path)
		return fallback;
	if (!strcmp(path, "-"))
		return stdout;
	fd = output_open(&output.file, path, flags, error);
	return fd < 0 ? NULL : allocated(fdopen(fd, "w"));
}

FILE *cli_open_output(const char *path, FILE *fallback, struct error *error)
{
	return open_output(path, fallback, 0, error);
}

FILE *cli_open_private_output(const char *path, struct error *error)
{
	return open_output(path, stdout, OUTPUT_PRIVATE, error);
}

static int flush(FILE *out, bool publish, struct error *error)
{
	if ((fflush(out) || ferror(out)) && !output.write_errno)
		output.write_errno = errno ?: EIO;
	if (output.write_errno)
		return -1;
	return publish && output.file ? output_commit(output.file, fileno(out), error) : 0;
}

int cli_flush_output(FILE *out, bool publish)
{
	struct error again_at_close;

	return flush(out, publish, &again_at_close);
}

void cli_discard_output(FILE *out)
{
	if (out != stdout && out != stderr && fclose(out) && !output.write_errno)
		output.write_errno = errno;
	output_free(output.file);
	output.file = NULL;
}

int cli_close_output(FILE *out, const char *path, struct error *error)
{
	int result = flush(out, true, error);

	cli_discard_output(out);
	if (output.write_errno)
		return error_set(error, "cannot write %s: %s", path ? path : "the output",
				 strerror(output.write_errno));
	return result;
}
