// SPDX-License-Identifier: GPL-2.0
/* Runs programs and captures what they print. */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "run.h"
#include "scratch.h"
#include "util/alloc.h"

const char *reader_path(void)
{
	const char *path = getenv("PMUSTALL_READ");

	return path ? path : READER_PATH;
}

/* A file, unlike a pipe, never makes the program wait, which would disturb a measurement. */
static int capture_file(void)
{
	int fd = memfd_create("output", MFD_CLOEXEC);

	if (fd < 0 || fcntl(fd, F_SETFL, O_APPEND))
		err(1, "memfd_create");
	return fd;
}

static char *captured(int fd, size_t *size)
{
	char *text = read_whole_fd(fd, size);

	close(fd);
	return text;
}

struct run run_start(const char *const argv[])
{
	struct run run = { .out_fd = capture_file(), .err_fd = capture_file() };

	run.pid = fork();
	if (run.pid < 0)
		err(1, "fork");
	if (run.pid)
		return run;
	dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
	dup2(run.out_fd, STDOUT_FILENO);
	dup2(run.err_fd, STDERR_FILENO);
	execvp(argv[0], (char *const *)argv);
	warn("%s", argv[0]);
	_exit(127);
}

void run_wait(struct run *run)
{
	int status;

	if (TEMP_FAILURE_RETRY(waitpid(run->pid, &status, 0)) < 0)
		err(1, "waitpid");
	run->status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
	lseek(run->out_fd, 0, SEEK_SET);
	lseek(run->err_fd, 0, SEEK_SET);
	run->out = captured(run->out_fd, &run->out_size);
	run->err = captured(run->err_fd, NULL);
}

struct run run_argv(const char *const argv[])
{
	struct run run = run_start(argv);

	run_wait(&run);
	return run;
}

static __attribute__((format(printf, 1, 0))) char *format_text(const char *format, va_list args)
{
	char *text;

	if (vasprintf(&text, format, args) < 0)
		err(1, "vasprintf");
	return text;
}

struct run run_shell(const char *format, ...)
{
	struct run run;
	va_list args;
	char *line;

	va_start(args, format);
	line = format_text(format, args);
	va_end(args);
	setenv("READER", reader_path(), 1);
	run = run_command("/bin/sh", "-c", line);
	free(line);
	return run;
}

void run_free(struct run *run)
{
	free(run->out);
	free(run->err);
}

static struct json_object *parse_with(const char *text, int flags)
{
	struct json_tokener *tokener = allocated(json_tokener_new());
	struct json_object *root;

	json_tokener_set_flags(tokener, flags);
	root = json_tokener_parse_ex(tokener, text, -1);
	if (!root)
		errx(1, "not JSON (%s): %.2000s",
		     json_tokener_error_desc(json_tokener_get_error(tokener)), text);
	json_tokener_free(tokener);
	return root;
}

/* In strict mode json-c 0.18 refuses all but ASCII, so the grammar and UTF-8 are checked apart. */
struct json_object *parse_json(const char *text)
{
	char *ascii = xstrdup(text);
	struct json_object *root;

	for (char *byte = ascii; *byte; byte++)
		if (*byte & 0x80)
			*byte = '?';
	root = parse_with(ascii, JSON_TOKENER_STRICT);
	if (strcmp(ascii, text) != 0) {
		json_object_put(root);
		root = parse_with(text, JSON_TOKENER_VALIDATE_UTF8);
	}
	free(ascii);
	return root;
}

static void must_have_succeeded(struct run run)
{
	if (run.status)
		errx(EXIT_FAILURE, "the reader exited with %d: %.2000s", run.status, run.err);
}

struct json_object *result_of(struct run run)
{
	must_have_succeeded(run);
	return parse_json(run.out);
}

struct json_object *result_of_command(struct run run)
{
	must_have_succeeded(run);
	return parse_json(strchr(run.err, '{') ?: run.err);
}

struct json_object *measure_command(const char *arguments, struct json_object **truth)
{
	struct run run = run_shell("$READER %s", arguments);
	struct json_object *result = result_of_command(run);

	if (truth)
		*truth = parse_json(run.out);
	return result;
}

struct json_object *parse_json_lines(const char *text)
{
	struct json_object *array = json_object_new_array();
	char *copy = xstrdup(text), *rest;

	for (char *line = strtok_r(copy, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest))
		json_object_array_add(array, parse_json(line));
	free(copy);
	return array;
}

struct json_object *json_at(struct json_object *root, const char *format, ...)
{
	struct json_object *value;
	va_list args;
	char *pointer;

	va_start(args, format);
	pointer = format_text(format, args);
	va_end(args);
	if (json_pointer_get(root, pointer, &value))
		errx(1, "no %s in %.2000s", pointer, json_object_to_json_string(root));
	free(pointer);
	return value;
}
