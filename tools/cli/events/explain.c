// SPDX-License-Identifier: GPL-2.0
/* pmustall-read explain: what events mean on one model or on all, and what metrics do. */
#include <stdlib.h>
#include <string.h>

#include "cli/events/events.h"
#include "events/resolve.h"
#include "util/alloc.h"

struct explain_options {
	struct catalog_options catalog;
	char *events;
	bool all_models;
};

static int refuse(struct cpu_model *model, const struct event_spec *spec, struct error *error)
{
	if (!generic_name(spec->name) && !software_by_name(spec->name))
		return refuse_unknown_event(model, spec, error);
	return error_set(error, "%s has no event for %s; --all-models shows the CPUs that do",
			 model->name, spec->name);
}

static int explain_on_model(struct explain_report *report, struct cpu_model *model,
			    const struct spec_list *specs, struct error *error)
{
	for (const struct event_spec *spec = specs->specs; spec < specs->specs + specs->nr;
	     spec++) {
		/* History costs a catalog or two for each event. */
		bool with_history = specs->nr == 1 || !spec->name;
		enum resolution found =
			explain_event(&report->list, model, spec, with_history, error);

		if (found != RESOLVED)
			return found == RESOLVE_ABSENT ? refuse(model, spec, error) : -1;
	}
	for (unsigned int type = 0; type < model->nr_core_types; type++) {
		report->nr_slices[type] = explanations_share(&report->list, type, error);
		if (report->nr_slices[type] < 0)
			return -1;
	}
	return 0;
}

/* A term or a prefix that one vendor lacks rules that model out, but a bad file is an error. */
static int explain_on_known(struct explain_report *report, const char *name, const char *events_dir,
			    const struct event_spec *spec, struct error *error)
{
	struct cpu_model *model = cpu_model_open(name, events_dir, error);
	int status = model ? 0 : -1;
	struct error ignored;

	for (unsigned int type = 0; !status && type < model->nr_core_types; type++)
		status = catalog_get(model, type, error) ? 0 : -1;
	if (!status)
		explain_event(&report->list, model, spec, false, &ignored);
	cpu_model_close(model);
	return status;
}

static int explain_on_all(struct explain_report *report, struct cpu_model *model,
			  const struct spec_list *specs, struct error *error)
{
	report->all_models = true;
	for (const struct known_model *known = known_models; known->ids; known++)
		if (explain_on_known(report, known->name, model->events_dir, specs->specs, error))
			return -1;
	/* No model has it, so the one at hand can say why. */
	return report->list.nr ? 0 : explain_on_model(report, model, specs, error);
}

static int print(const struct explain_report *report, const struct described_metrics *metrics,
		 const struct catalog_options *options, struct error *error)
{
	FILE *out = cli_open_output(options->output_path, stdout, error);

	if (!out)
		return -1;
	if (metrics->needs)
		explain_metrics(out, options->format, metrics);
	else
		explain_print(out, options->format, report);
	return cli_close_output(out, options->output_path, error);
}

static bool is_event(struct cpu_model *model, const struct event_spec *spec)
{
	struct meaning meaning;
	struct error ignored;

	for (unsigned int type = 0; type < model->nr_core_types; type++)
		if (resolve(model, type, spec, &meaning, &ignored) != RESOLVE_ABSENT)
			return true;
	return generic_name(spec->name) || software_by_name(spec->name);
}

/* Leaves @metrics empty unless some name is a metric's or a group's, and no event's. */
static int find_metrics(struct described_metrics *metrics, struct cpu_model *model,
			const struct spec_list *specs, struct error *error)
{
	const char *other = NULL;

	for (const struct event_spec *spec = specs->specs; spec < specs->specs + specs->nr;
	     spec++) {
		int status = is_event(model, spec) ?
				     SELECTION_UNKNOWN :
				     selection_add(&metrics->selection, model, spec->text, error);

		if (status < 0)
			return -1;
		other = status ? spec->text : other;
	}
	if (!metrics->selection.nr)
		return 0;
	if (other)
		return error_set(error,
				 "%s has no metric '%s'; explain events and metrics separately",
				 model->name, other);
	return described_metrics_init(metrics, error);
}

static int explain(const struct explain_options *options, const struct spec_list *specs)
{
	struct described_metrics metrics = {};
	struct explain_report report = {};
	struct error error;
	struct cpu_model *model = catalog_options_model(&options->catalog);
	bool failed;

	if (!model)
		return EXIT_USAGE;
	if (options->all_models)
		failed = explain_on_all(&report, model, specs, &error);
	else
		failed = find_metrics(&metrics, model, specs, &error) ||
			 (!metrics.needs && explain_on_model(&report, model, specs, &error));
	cpu_model_check_events_dir(model, &command_notes);
	failed = failed || print(&report, &metrics, &options->catalog, &error);
	described_metrics_clear(&metrics);
	explanations_free(&report.list);
	cpu_model_close(model);
	return failed ? cli_fail(&error) : 0;
}

/* Manuals and mails give an encoding as bare terms: event=0x08,umask=0x82. */
static int add_events(void *list, const char *word)
{
	list_append(list, ",", strncasecmp(word, "event=", 6) ? "%s" : "cpu/%s/", word);
	return 0;
}

static const struct cli_option explain_options[] = {
	{ "all-models", 0, NULL, "show one event on every model that has it",
	  CLI_SET(struct explain_options, all_models) },
	{ NULL, 'e', "EVENT", CLI_PARSE(struct explain_options, events, add_events) },
	{ CLI_GROUP(struct explain_options, catalog, catalog_options) },
	{},
};

static int run(char **argv)
{
	struct explain_options options = {};
	struct spec_list specs = {};
	struct error error;
	int status;

	for (char **word = cli_parse(argv, &options); *word; word++)
		add_events(&options.events, *word);
	if (!options.events)
		status = cli_usage_error("explain needs an event or a metric");
	else if (spec_list_parse(&specs, options.events, &error))
		status = cli_usage_error("%s", error.text);
	else if (options.all_models && specs.nr > 1)
		status = cli_usage_error("--all-models takes one event at a time");
	else
		status = explain(&options, &specs);
	spec_list_free(&specs);
	free(options.events);
	return status;
}

const struct command explain_command = {
	.name = "explain",
	.summary = "what an event or a metric counts on this CPU or another",
	.operands = "EVENT[,EVENT...]\nMETRIC[,METRIC...]",
	.description =
		"Gives an event's encoding, its source, its counters and its caveats. For several "
		"events, it also shows how they would share the counters. EVENT is a name in "
		"perf's, Intel's or libpfm4's spelling, or a raw code. For a metric or a group "
		"of them, it gives the meaning, the formula and the events. Needs no module.",
	.example = "pmustall-read explain r8208 --cpu-model haswell",
	.options = explain_options,
	.run = run,
};
