// SPDX-License-Identifier: GPL-2.0
/* pmustall-read doctor: can this machine measure, and if not, what to do. */
#include <inttypes.h>
#include <stdlib.h>

#include "cli/target.h"
#include "doctor/doctor.h"
#include "util/json.h"
#include "util/text.h"

#define DETAIL_COLUMN 22

static const struct {
	const char *name;
	enum style style;
	const char *conclusion;
} verdicts[] = {
	[VERDICT_OK] = { "ok", STYLE_GREEN, "This machine can measure." },
	[VERDICT_WARNING] = { "warning", STYLE_YELLOW,
			      "This machine can measure; mind the warnings." },
	[VERDICT_FAILED] = { "failed", STYLE_RED, "A check failed; its remedy stands beneath it." },
};

static void print_verdict(FILE *out, enum verdict verdict)
{
	fprintf(out, "%s%-9s%s", text_style(out, verdicts[verdict].style), verdicts[verdict].name,
		text_style(out, STYLE_PLAIN));
}

static void print_finding(FILE *out, const struct finding *finding)
{
	print_verdict(out, finding->verdict);
	fprintf(out, "%-13s", finding->check);
	text_print(out, finding->detail, 0);
	fputc('\n', out);
	if (finding->remedy)
		text_print_wrapped(out, DETAIL_COLUMN, finding->remedy);
}

static const char *counter_kind(const struct counter_trial *trial)
{
	return trial->counter < PMUSTALL_COUNTER_FIXED ? "general" : "fixed";
}

static void print_trial(FILE *out, const struct counter_trial *trial)
{
	print_verdict(out, trial->verdict);
	fprintf(out, "%3u  %-7s %-2u %-12s %9s", trial->cpu, counter_kind(trial),
		trial->counter % PMUSTALL_COUNTER_FIXED, trial->event,
		text_grouped(trial->user).text);
	fprintf(out, " %9s", trial->expected ? text_grouped(trial->expected).text : "-");
	fprintf(out, " %9s", trial->unfiltered ? "-" : text_grouped(trial->kernel).text);
	if (trial->sampled)
		fprintf(out, "  %" PRIu64 " of %" PRIu64, trial->samples, trial->samples_expected);
	fputc('\n', out);
	if (trial->problem)
		text_print_wrapped(out, 14, trial->problem);
}

static void print_overshoots(FILE *out, const char *event, const struct overshoots *overshoots)
{
	if (overshoots->nr)
		fprintf(out,
			"Overshoot in %s: least %" PRIu64 ", median %" PRIu64 ", most %" PRIu64
			" (%u samples)\n",
			event, overshoots->values[0], overshoots->values[overshoots->nr / 2],
			overshoots->values[overshoots->nr - 1], overshoots->nr);
}

static void print_text(FILE *out, const struct diagnosis *diagnosis)
{
	for (unsigned int i = 0; i < diagnosis->nr_findings; i++)
		print_finding(out, &diagnosis->findings[i]);
	if (diagnosis->nr_trials)
		fprintf(out, "\n%12s  %-10s %-12s %9s %9s %9s  %s\n", "CPU", "counter", "event",
			"user", "expected", "kernel", "samples");
	for (unsigned int i = 0; i < diagnosis->nr_trials; i++)
		print_trial(out, &diagnosis->trials[i]);
	fputc('\n', out);
	if (diagnosis->nr_trials && diagnosis->trials->unfiltered)
		fputs("This PMU cannot leave out a mode, so 'user' includes the kernel.\n", out);
	print_overshoots(out, "instructions", &diagnosis->instructions);
	print_overshoots(out, "cycles", &diagnosis->cycles);
	fprintf(out, "%s\n", verdicts[diagnosis_verdict(diagnosis)].conclusion);
}

static void add_trial(struct json_object *object, const struct counter_trial *trial)
{
	json_add_u64(object, "cpu", trial->cpu);
	json_add_text(object, "kind", counter_kind(trial));
	json_add_u64(object, "counter", trial->counter % PMUSTALL_COUNTER_FIXED);
	json_add_text(object, "event", trial->event);
	json_add_u64(object, "user", trial->user);
	json_add_u64_if(object, "expected", trial->expected, trial->expected);
	json_add_u64_if(object, "kernel", !trial->unfiltered, trial->kernel);
	json_add_u64_if(object, "samples", trial->sampled, trial->samples);
	json_add_u64_if(object, "samples_expected", trial->sampled, trial->samples_expected);
	json_add_text(object, "status", verdicts[trial->verdict].name);
	json_add_text(object, "problem", trial->problem);
}

static void add_overshoots(struct json_object *parent, const char *event,
			   const struct overshoots *overshoots)
{
	struct json_object *object;

	if (!overshoots->nr) {
		json_add_null(parent, event);
		return;
	}
	object = json_add_object(parent, event);
	json_add_u64(object, "samples", overshoots->nr);
	json_add_u64(object, "min", overshoots->values[0]);
	json_add_u64(object, "median", overshoots->values[overshoots->nr / 2]);
	json_add_u64(object, "max", overshoots->values[overshoots->nr - 1]);
}

static void print_json(FILE *out, const struct diagnosis *diagnosis)
{
	struct json_object *document = json_new_document("doctor");
	struct json_object *checks = json_add_array(document, "checks");
	struct json_object *counters = json_add_array(document, "counters");
	struct json_object *overshoot = json_add_object(document, "overshoot");

	for (unsigned int i = 0; i < diagnosis->nr_findings; i++) {
		const struct finding *finding = &diagnosis->findings[i];
		struct json_object *object = json_append_object(checks);

		json_add_text(object, "check", finding->check);
		json_add_text(object, "status", verdicts[finding->verdict].name);
		json_add_text(object, "detail", finding->detail);
		json_add_text(object, "remedy", finding->remedy);
	}
	for (unsigned int i = 0; i < diagnosis->nr_trials; i++)
		add_trial(json_append_object(counters), &diagnosis->trials[i]);
	add_overshoots(overshoot, "instructions", &diagnosis->instructions);
	add_overshoots(overshoot, "cycles", &diagnosis->cycles);
	json_add_text(document, "status", verdicts[diagnosis_verdict(diagnosis)].name);
	json_print(out, document);
}

struct doctor_request {
	struct target_options target;
	const char *output;
	bool json;
};

static const struct cli_option options[] = {
	{ "json", 0, NULL, "output for programs", CLI_SET(struct doctor_request, json) },
	{ "output", 'o', "FILE", "write there", CLI_SET(struct doctor_request, output) },
	{ CLI_GROUP(struct doctor_request, target, claim_options) },
	{},
};

static int run_doctor(char **argv)
{
	struct doctor_request request = { 0 };
	struct diagnosis diagnosis = { 0 };
	char **words = cli_parse(argv, &request);
	struct error error;
	bool failed;
	FILE *out;

	if (*words)
		return cli_usage_error("doctor takes no argument, so not '%s'", *words);
	out = cli_open_output(request.output, stdout, &error);
	if (!out)
		return cli_fail(&error);
	diagnose(&diagnosis, &request.target);
	(request.json ? print_json : print_text)(out, &diagnosis);
	failed = diagnosis_verdict(&diagnosis) == VERDICT_FAILED;
	diagnosis_free(&diagnosis);
	return cli_close_output(out, request.output, &error) ? cli_fail(&error) : failed;
}

const struct command doctor_command = {
	.name = "doctor",
	.summary = "can this machine measure, and if not, what to do",
	.description =
		"Checks the module, permissions, Secure Boot, the hypervisor, the NMI watchdog and "
		"other users of the counters, and says what to do about each. Then runs a known "
		"loop on every counter, and measures the overshoot. Exits 1 if a check fails.",
	.example = "sudo pmustall-read doctor",
	.options = options,
	.run = run_doctor,
};
