// SPDX-License-Identifier: GPL-2.0
/* Takes a recording from the open device to the summary. */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/cli.h"
#include "cli/record/record.h"
#include "measure/recorder.h"
#include "util/text.h"

static void print_summary(const struct recorder *recorder, const char *name, uint64_t size)
{
	cli_note("%s sample%s, %s lost, throttled %s time%s; wrote %s KiB to %s",
		 text_grouped(recorder->samples).text, recorder->samples == 1 ? "" : "s",
		 text_grouped(recorder->losses.samples).text,
		 text_grouped(recorder->losses.throttles).text,
		 recorder->losses.throttles == 1 ? "" : "s",
		 text_grouped((size + 1023) / 1024).text, name);
	if (recorder->samples || recorder->losses.samples)
		return;
	if (recorder->starved)
		cli_note("others had the counters all the time; end them, or add --wait");
	else
		cli_note("no event reached its period; measure for longer, or lower -c");
}

/* A trace shows kernel addresses and what other users run, so it is private. */
static int open_output(struct recorder *recorder, const struct record_destination *to,
		       struct error *error)
{
	if (to->fd < 0)
		recorder->fd = output_open(&recorder->output, to->name,
					   OUTPUT_PRIVATE | OUTPUT_KEEP_OLD, error);
	else if (to->live)
		recorder->fd = output_defer(&recorder->output, to->fd, to->name, error);
	return recorder->fd < 0 ? -1 : 0;
}

static int begin_trace(struct recorder *recorder, const char *name, char **argv,
		       struct error *error)
{
	/* Both then show as failed writes. The command was forked before, and keeps its own. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	recorder->writer = record_begin_trace(recorder->fd, name, recorder->session, argv);
	if (trace_writer_errno(recorder->writer))
		return error_set(error, "cannot begin the trace");
	recorder_follow(recorder);
	return 0;
}

static int start(struct recorder *recorder, const char *name, char **argv, struct error *error)
{
	struct session *session = recorder->session;

	/* What /proc said before a wait would be stale after it. A held command loses nothing. */
	if (session->options->wait || target_is_command(&session->target))
		return session_start(session, error) ?: begin_trace(recorder, name, argv, error);
	if (session_settle_way(session, error) || begin_trace(recorder, name, argv, error))
		return -1;
	return session_start(session, error);
}

static int finish_trace(struct recorder *recorder, const char *name, struct error *error)
{
	int failure = trace_writer_errno(recorder->writer);

	if (!trace_writer_finish(recorder->writer, error))
		return 0;
	if (failure == EPIPE)
		return error_set(error, "the recording has ended, as nothing reads %s any more",
				 name);
	if (!failure)
		return -1;
	return error_set(error, "cannot write %s: %s%s. Make room, or choose another file with -o",
			 name, strerror(failure),
			 recorder->started ?
				 "; the recording has ended, and what was written still opens" :
				 "");
}

static int record(struct recorder *recorder, const struct record_destination *to, char **argv)
{
	struct error error;
	bool failed = open_output(recorder, to, &error) ||
		      start(recorder, to->name, argv, &error) || recorder_run(recorder, &error);
	bool unwatched;
	uint64_t size;

	if (!recorder->writer)
		return cli_fail(&error);
	if (!failed && !to->live)
		recorder_write_symbols(recorder);
	trace_flush(recorder->writer);
	size = trace_writer_size(recorder->writer);
	unwatched = to->live && trace_writer_errno(recorder->writer) == EPIPE;
	if (finish_trace(recorder, to->name, &error) || failed)
		return unwatched ? EXIT_SUCCESS : cli_fail(&error);

	if (!to->live)
		print_summary(recorder, to->name, size);
	losses_warn(&recorder->losses, (double)recorder->samples, &command_notes);
	return EXIT_SUCCESS;
}

int record_run(const struct record_options *options, const struct record_destination *to,
	       char **argv)
{
	struct error error;
	struct recorder recorder = { session_open(&options->target, &error), .fd = to->fd,
				     .viewed = to->viewed };
	struct event_set set = { 0 };
	int status;

	if (!recorder.session)
		status = cli_fail(&error);
	else
		status = record_configure(&set, options, recorder.session) ?:
				 record(&recorder, to, argv);
	if (!recorder.writer && recorder.fd >= 0)
		close(recorder.fd);
	recorder_free(&recorder);
	output_free(recorder.output);
	status = session_close(recorder.session, status);
	event_set_clear(&set);
	cpu_model_close(set.model);
	return status;
}
