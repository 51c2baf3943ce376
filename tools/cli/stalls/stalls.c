// SPDX-License-Identifier: GPL-2.0
/* pmustall-read stalls: where the cycles went, measured now or from saved counts. */
#include <stdlib.h>

#include "cli/stalls/stalls.h"
#include "counts/import/import.h"
#include "events/mapfile.h"
#include "metrics/topdown/stalls.h"

struct stalls_command {
	struct stalls_options options;
	struct stalls_output output;
	struct cpu_model *model;
	struct event_set set; /* of a live run */
	bool imprecise; /* the machine that is measured has no precise sampling */
	bool obtained; /* some table gave a breakdown */
	bool failed;
	struct error why_not; /* the first refusal; one of impossible counts if there is one */
};

static stalls_print_fn *const printers[] = {
	[FORMAT_TEXT] = stalls_print_text,
	[FORMAT_JSON] = stalls_print_json,
	[FORMAT_CSV] = stalls_print_csv,
};

static int open_output(struct stalls_command *stalls, struct error *error)
{
	int status = counting_open_output(&stalls->options.counting, error);

	stalls->output.out = stalls->options.counting.out;
	return status;
}

/* An idle interval or core type is no failure, as long as another has counts. */
static void note_outcome(struct stalls_command *stalls, const struct count_table *table,
			 const struct breakdown *breakdown)
{
	stalls->obtained |= !breakdown->refusal;
	if (!breakdown->refusal || stalls->failed)
		return;
	/* Output on standard error has said it already. */
	if (stalls->output.out != stderr)
		error_set(&stalls->why_not, "%.200s%s%s", table->name ?: "",
			  table->name ? ": " : "", breakdown->refusal);
	stalls->failed = !breakdown->empty;
}

static int take_table(const struct count_table *table, void *data)
{
	struct stalls_command *stalls = data;
	struct stalls_request request = stalls->options.request;
	struct stalls_result result;
	struct error error;

	request.cpu_model = request.cpu_model ?: table->cpu_model;
	if (stalls_analyse(table, &request, &result, &error) || open_output(stalls, &error)) {
		stalls_result_free(&result);
		stalls->why_not = error;
		stalls->failed = true;
		return -1;
	}
	for (unsigned int i = 0; stalls->imprecise && i < result.nr; i++)
		result.by_core_type[i].precision = NULL;
	stalls->output.request = &request;
	printers[stalls->options.counting.format](&stalls->output, table, &result);
	stalls->output.request = NULL;
	stalls->output.continued = true;
	for (unsigned int i = 0; i < result.nr; i++)
		note_outcome(stalls, table, &result.by_core_type[i]);
	stalls_result_free(&result);
	/* A failed write is reported when the output is closed. */
	return cli_flush_output(stalls->output.out, stalls->options.counting.interval_ms);
}

static int outcome(const struct stalls_command *stalls)
{
	if (stalls->obtained && !stalls->failed)
		return 0;
	return *stalls->why_not.text ? cli_fail(&stalls->why_not) : EXIT_FAILURE;
}

static int run_session(struct stalls_command *stalls, struct session *session)
{
	struct live_request request = {
		.set = &stalls->set,
		.interval_ms = stalls->options.counting.interval_ms,
		.consume = take_table,
		.data = stalls,
	};
	struct error error;

	if (!(session->machine.info.features & PMUSTALL_FEATURE_COUNTERS)) {
		error_set(
			&error,
			"this machine offers no performance counters, and a breakdown needs them. 'pmustall-read doctor' says why");
		return cli_fail(&error);
	}
	event_set_init(&stalls->set, stalls->model, &session->machine);
	stalls->imprecise = !(session->machine.info.features &
			      (PMUSTALL_FEATURE_PRECISE | PMUSTALL_FEATURE_IBS_OP));
	stalls->options.request.cpu_model = plan_cpu_name(stalls->model);
	if (plan_live(&stalls->set, &stalls->options.request, &error) ||
	    open_output(stalls, &error) || counts_measure(session, &request, &error))
		return cli_fail(&error);
	return outcome(stalls);
}

static int measure(struct stalls_command *stalls)
{
	const struct target_options *target = &stalls->options.counting.target;
	struct stalls_request *request = &stalls->options.request;
	struct error error;
	struct session *session = session_open(target, &error);
	int status;

	if (!session)
		return cli_fail(&error);
	if (request->options.smt == SMT_CORE &&
	    counting_machine_smt(&stalls->options.counting) == SMT_OFF) {
		cli_note("SMT is off, so each core is one thread: using --smt off");
		request->options.smt = SMT_OFF;
	}
	request->options.smt = request->options.smt ?:
						      counting_machine_smt(&stalls->options.counting);
	/* Before the session, so that a late signal loses nothing. */
	status = counting_close_output(&stalls->options.counting, run_session(stalls, session));
	stalls->options.counting.out = NULL;
	return session_close(session, status);
}

static int print_events(struct stalls_options *options, struct cpu_model *model)
{
	struct stalls_request *request = &options->request;
	struct counting *counting = &options->counting;
	struct error error;
	char level[16] = "";

	if (request->level > 2)
		snprintf(level, sizeof(level), " -l %d", request->level);
	/* The command is only printed, so it leaves standard output to us. */
	counting->out = cli_open_output(counting->output_path, stdout, &error);
	if (!counting->out)
		return cli_fail(&error);
	request->options.this_machine = *model->cpuid;
	if (!request->options.smt && *model->cpuid)
		request->options.smt = counting_machine_smt(counting);
	if (stalls_print_perf_command(counting->out, model, *request, &counting->target, &error))
		return cli_fail(&error);
	cli_note(
		"run that with a command and -o FILE, then: pmustall-read stalls%s --cpu-model %s --from FILE",
		level, request->cpu_model);
	return 0;
}

/* A file is not of this machine, so there only a model that was named counts. */
static int open_model(struct stalls_command *stalls)
{
	const struct counting *counting = &stalls->options.counting;
	const char *name = cpu_model_named(counting->target.cpu_model);
	struct error error;

	if (counting->target.events_dir && events_dir_check(counting->target.events_dir, &error))
		return cli_usage_error("%s", error.text);
	if (counting->from && (!name || builtin_for(name, "cpu", NULL)->cpus)) {
		stalls->options.request.cpu_model = name;
		return 0;
	}
	stalls->model = cpu_model_open(name, counting->target.events_dir, &error);
	if (!stalls->model)
		return cli_usage_error("%s", error.text);
	stalls->options.request.cpu_model = plan_cpu_name(stalls->model);
	return 0;
}

static int produce(struct stalls_command *stalls)
{
	const char *from = stalls->options.counting.from;
	struct error error;

	if (stalls->options.print_events)
		return print_events(&stalls->options, stalls->model);
	if (!from)
		return measure(stalls);
	return import_counts(from, take_table, stalls, &error) ? cli_fail(&error) : outcome(stalls);
}

static int run_stalls(char **argv)
{
	struct stalls_command stalls = { .output.target = &stalls.options.counting.target };
	int status = stalls_parse_options(&stalls.options, argv) ?: open_model(&stalls);

	status = counting_close_output(&stalls.options.counting, status ?: produce(&stalls));
	event_set_clear(&stalls.set);
	free(stalls.options.request.lacks);
	cpu_model_close(stalls.model);
	parts_free(stalls.output.parts);
	free(stalls.output.said);
	return status;
}

const struct command stalls_command = {
	.name = "stalls",
	.summary = "say where the cycles went, and name the bottleneck",
	.operands = "TARGET\n--from FILE\n--print-events [TARGET]",
	.description =
		"Divides the cycles among their causes (top-down analysis), names the bottleneck, "
		"and gives the record command that finds its code.",
	.example = "sudo pmustall-read stalls -- gzip -k big.log\n"
		   "  pmustall-read stalls --cpu-model skylake --from perf-stat.txt",
	.options = stalls_options,
	.runs_command = true,
	.run = run_stalls,
};
