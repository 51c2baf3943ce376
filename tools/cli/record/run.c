// SPDX-License-Identifier: GPL-2.0
/* Takes a recording from the open device to the summary. */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/cli.h"
#include "cli/record/run.h"
#include "measure/begin.h"
#include "measure/recorder.h"
#include "util/text.h"

struct recording {
	const struct record_destination *destination;
	struct session *session;
	struct event_set set;
	struct output *output; /* NULL for standard output */
	int fd; /* the writer's, once there is one */
	struct trace_writer *writer;
	struct recorder *recorder;
};

static void print_summary(const struct record_summary *summary, const char *name, uint64_t size)
{
	cli_note("%s sample%s, %s lost, throttled %s time%s; wrote %s KiB to %s",
		 text_grouped(summary->samples).text, summary->samples == 1 ? "" : "s",
		 text_grouped(summary->losses.samples).text,
		 text_grouped(summary->losses.throttles).text,
		 summary->losses.throttles == 1 ? "" : "s", text_grouped((size + 1023) / 1024).text,
		 name);
	if (!summary->samples && !summary->losses.samples)
		cli_note("no event reached its period; measure for longer, or lower -c");
}

/* A trace shows kernel addresses and what other users run, so it is private. */
static int open_output(struct recording *recording, struct error *error)
{
	const struct record_destination *to = recording->destination;

	if (to->fd < 0)
		recording->fd = output_open(&recording->output, to->name,
					    OUTPUT_PRIVATE | OUTPUT_KEEP_OLD, error);
	else if (to->live)
		recording->fd = output_defer(&recording->output, to->fd, to->name, error);
	return recording->fd < 0 ? -1 : 0;
}

static int begin_trace(struct recording *recording, char **argv, struct error *error)
{
	/* Both then show as failed writes. The command was forked before, and keeps its own. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	recording->writer = record_begin_trace(recording->fd, recording->destination->name,
					       recording->session, argv);
	if (trace_writer_errno(recording->writer))
		return error_set(error, "cannot begin the trace");
	recording->recorder = recorder_new(recording->session, recording->writer);
	return 0;
}

static int start(struct recording *recording, char **argv, struct error *error)
{
	/* What /proc said before a wait would be stale after it. */
	bool start_first = recording->session->options->wait;

	if (open_output(recording, error) ||
	    (start_first && session_start(recording->session, error)) ||
	    begin_trace(recording, argv, error) ||
	    (!start_first && session_start(recording->session, error)))
		return -1;
	record_write_skid(recording->writer, *recording->session->skid);
	return 0;
}

static int finish_trace(struct recording *recording, struct error *error)
{
	const char *name = recording->destination->name;
	int failure = trace_writer_errno(recording->writer);
	bool started = recording->recorder && recorder_summary(recording->recorder)->started;

	if (!trace_writer_finish(recording->writer, error))
		return 0;
	if (failure == EPIPE)
		return error_set(error, "the recording has ended, as nothing reads %s any more",
				 name);
	if (!failure)
		return -1;
	return error_set(error, "cannot write %s: %s%s. Make room, or choose another file with -o",
			 name, strerror(failure),
			 started ? "; the recording has ended, and what was written still opens" :
				   "");
}

static int record(struct recording *recording, char **argv)
{
	const struct record_destination *to = recording->destination;
	struct error error;
	bool failed = start(recording, argv, &error) ||
		      recorder_run(recording->recorder, recording->output, recording->fd, &error);
	const struct record_summary *summary;
	bool unwatched;
	uint64_t size;

	if (!recording->writer)
		return cli_fail(&error);
	if (!failed && !to->live)
		recorder_write_symbols(recording->recorder);
	trace_flush(recording->writer);
	size = trace_writer_size(recording->writer);
	unwatched = to->live && trace_writer_errno(recording->writer) == EPIPE;
	if (finish_trace(recording, &error) || failed)
		return unwatched ? EXIT_SUCCESS : cli_fail(&error);

	summary = recorder_summary(recording->recorder);
	if (!to->live)
		print_summary(summary, to->name, size);
	losses_warn(&summary->losses, (double)summary->samples, &command_notes);
	return EXIT_SUCCESS;
}

static int configure_and_record(struct recording *recording, const struct record_options *options,
				char **argv)
{
	return record_configure(&recording->set, options, recording->session) ?:
		       record(recording, argv);
}

int record_run(const struct record_options *options, const struct record_destination *destination,
	       char **argv)
{
	struct recording recording = { .destination = destination, .fd = destination->fd };
	struct error error;
	int status;

	recording.session = session_open(&options->target, &error);
	status = recording.session ? configure_and_record(&recording, options, argv) :
				     cli_fail(&error);
	if (!recording.writer && recording.fd >= 0)
		close(recording.fd);
	recorder_free(recording.recorder);
	output_free(recording.output);
	status = session_close(recording.session, status);
	event_set_clear(&recording.set);
	cpu_model_close(recording.set.model);
	return status;
}
