// SPDX-License-Identifier: GPL-2.0
/* pmustall-read top: record's recorder in this thread, and a view of its trace in another. */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include "cli/record/record.h"
#include "cli/report/report.h"
#include "cli/top/screen.h"
#include "cli/top/view.h"
#include "util/signals.h"

#define SECOND 1000000000
#define SHORTEST_INTERVAL 0.25 /* the recorder passes its samples on that often */
#define LONGEST_INTERVAL 3600
#define DEFAULT_ROWS 15

struct top_request {
	struct record_options record;
	struct view view;
	const char *output;
	bool blocks;
};

static int parse_interval(void *field, const char *text)
{
	char *end;
	double seconds = strtod(text, &end);

	if (*end || !(seconds >= SHORTEST_INTERVAL && seconds <= LONGEST_INTERVAL))
		return cli_usage_error("-d takes from %g to %d seconds, not '%s'",
				       SHORTEST_INTERVAL, LONGEST_INTERVAL, text);
	*(uint64_t *)field = (uint64_t)(seconds * SECOND);
	return 0;
}

static int parse_keys(void *field, const char *text)
{
	const unsigned int *keys = field;

	if (report_parse_keys(field, text))
		return EXIT_USAGE;
	if (*keys & (KEY_LINE | KEYS_OF_MEMORY))
		return cli_usage_error(
			"top has no lines, data or levels; 'record' and 'report' do");
	return 0;
}

static int parse_task(void *field, const char *text)
{
	struct view *view = field;

	if (strlen(text) >= sizeof(view->task))
		return cli_usage_error("no task's name is as long as '%s'", text);
	strcpy(view->task, text);
	return 0;
}

#define SET(member) CLI_SET(struct top_request, member)
#define PARSE(member, function) CLI_PARSE(struct top_request, member, function)

static const struct cli_option options[] = {
	{ "delay", 'd', "SECONDS", "the time that each ranking covers (default 1)",
	  PARSE(view.interval, parse_interval) },
	{ "sort", 's', "KEY,...",
	  "one row for each symbol, object, context, cgroup, task, pid, tid or cpu (default task,symbol)",
	  PARSE(view.first_keys, parse_keys) },
	{ "task", 0, "TEXT", "only rows of tasks whose name holds TEXT, or with that pid",
	  PARSE(view, parse_task) },
	{ "stdio", 0, NULL, "print a block for each ranking, as when the output is no terminal",
	  SET(blocks) },
	{ "top", 'n', "N", "rows of a block; 0 for all (default 15)", SET(view.rows),
	  .max = UINT32_MAX },
	{ "output", 'o', "FILE", "write blocks there", SET(output) },
	/* perf's: */
	{ "entries", 'E', "N", SET(view.rows), .max = UINT32_MAX },
	{ "zero", 'z' }, /* all that we do */
	{ "comms", .instead = "type --task TEXT, or press / while it runs" },
	{ "call-graph", 'g', .instead = "'record -g' and 'report' give callers" },
	{ .help = "Sampling:", CLI_GROUP(struct top_request, record, sampling_options) },
	{ CLI_GROUP(struct top_request, record.target, target_options) },
	{},
};

static int measure(struct top_request *request, char **argv)
{
	struct record_destination destination = { "the view", .live = true, .viewed = true };
	struct view *view = &request->view;
	pthread_t thread;
	int ends[2], status;

	view->finished = eventfd(0, EFD_CLOEXEC);
	if (view->finished < 0 || pipe2(ends, O_CLOEXEC))
		goto fail;
	view->trace = ends[0];
	destination.fd = ends[1];
	fcntl(destination.fd, F_SETPIPE_SZ, LIVE_PIPE_BYTES);
	errno = signals_start_thread(&thread, view_run, view);
	if (errno)
		goto fail;
	status = record_run(&request->record, &destination, argv);
	eventfd_write(view->finished, 1);
	pthread_join(thread, NULL);
	/* That is how q ends the command, and no failure. */
	if (view->quit && status == STATUS_SIGNAL + SIGTERM)
		return EXIT_SUCCESS;
	return view->failed ? cli_fail(&view->error) : status;
fail:
	error_set(&view->error, "cannot start the view: %s", strerror(errno));
	return cli_fail(&view->error);
}

static int run_top(char **argv)
{
	struct top_request request = { .view = { SECOND, DEFAULT_ROWS, .capture.fd = -1 } };
	struct target_options *target = &request.record.target;
	char **words = cli_parse(argv, &request);
	struct view *view = &request.view;
	struct error error;
	int status;

	target->all_cpus |= !*words && !target_is_named(target);
	if (record_options_finish(&request.record, words))
		return EXIT_USAGE;
	view->first_keys = view->first_keys ?: KEY_TASK | KEY_SYMBOL;
	view->keys = view->first_keys;
	view->on_screen = !request.blocks && !request.output && screen_prepare();
	view->out = view->on_screen ? screen_terminal() :
				      cli_open_output(request.output, stdout, &error);
	if (!view->out || (view->on_screen && capture_begin(&view->capture, &error)))
		return cli_fail(&error);
	status = measure(&request, argv);
	capture_end(&view->capture);
	/* Whoever reads the blocks through a pipe ends top by closing that. */
	if (view->unread || (status && !view->has_begun)) {
		cli_discard_output(view->out);
		return status;
	}
	return cli_close_output(view->out, request.output, &error) ? cli_fail(&error) : status;
}

const struct command top_command = {
	.name = "top",
	.summary = "a live ranking of what runs now, with errors and idle time",
	.operands = "[TARGET]",
	.description =
		"Ranks each second's samples, by default of all CPUs. On a terminal, s sorts, "
		"/ filters by task, p pauses and q quits.",
	.example = "sudo pmustall-read top --sort pid",
	.options = options,
	.runs_command = true,
	.run = run_top,
};
