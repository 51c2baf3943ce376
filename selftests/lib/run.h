/* SPDX-License-Identifier: GPL-2.0 */
/* Running programs from a test. Whatever cannot be set up ends the test as failed. */
#ifndef SELFTESTS_RUN_H
#define SELFTESTS_RUN_H

#include <json-c/json.h>
#include <stddef.h>
#include <sys/types.h>

/* Paths are the same on the host and in a guest. */
#define SOURCE_PATH(path) SOURCE_DIR "/" path
#define WORKLOAD(name) SELFTESTS_DIR "/workloads/" name
#define EXAMPLE(name) TOOLS_DIR "/examples/" name

struct run {
	pid_t pid;
	int status; /* the exit status, or 128 + the signal */
	char *out; /* all of standard output, with a NUL after it */
	size_t out_size;
	char *err;
	int out_fd, err_fd;
};

/* $PMUSTALL_READ, or the reader that was built with the tests. */
const char *reader_path(void);

/* Starts @argv with no input; run_wait() fills in status and output. */
struct run run_start(const char *const argv[]);
void run_wait(struct run *run);

struct run run_argv(const char *const argv[]);
#define run_command(...) run_argv((const char *const[]){ __VA_ARGS__, NULL })
#define run_reader(...) run_command(reader_path(), __VA_ARGS__)
#define start_command(...) run_start((const char *const[]){ __VA_ARGS__, NULL })
#define start_reader(...) start_command(reader_path(), __VA_ARGS__)

/* A command line for sh, in which $READER is the reader. */
__attribute__((format(printf, 1, 2))) struct run run_shell(const char *format, ...);

void run_free(struct run *run);

/* Parses one document, or an object a line into an array. */
struct json_object *parse_json(const char *text);
struct json_object *parse_json_lines(const char *text);

/* The document of a reader that must have succeeded. Beside a command it is on standard error. */
struct json_object *result_of(struct run run);
struct json_object *result_of_command(struct run run);

/* The same for the reader with @arguments. What the command prints goes to @truth, if given. */
struct json_object *measure_command(const char *arguments, struct json_object **truth);

/* The value at a JSON pointer such as "/events/%d/count", which must exist. NULL for null. */
__attribute__((format(printf, 2, 3))) struct json_object *json_at(struct json_object *root,
								  const char *format, ...);
#define json_u64_at(...) json_object_get_uint64(json_at(__VA_ARGS__))
#define json_double_at(...) json_object_get_double(json_at(__VA_ARGS__))
#define json_string_at(...) json_object_get_string(json_at(__VA_ARGS__))

#endif
