// SPDX-License-Identifier: GPL-2.0
/* pmustall-read doctor: can this machine measure, and if not, what to do. */
#include <inttypes.h>

#include "cli/target.h"
#include "doctor/doctor.h"

#define DETAIL_COLUMN 22

static const struct {
	const char *name;
	const char *style;
	const char *conclusion;
} verdicts[] = {
	[VERDICT_OK] = { "ok", STYLE_GREEN, "This machine can measure." },
	[VERDICT_WARNING] = { "warning", STYLE_YELLOW,
			      "This machine can measure; mind the warnings." },
	[VERDICT_FAILED] = { "failed", STYLE_RED, "A check failed; its remedy stands beneath it." },
};

static void put_finding(struct printer *printer, const struct finding *finding)
{
	const struct column columns[] = {
		{ "check", as_text(finding->check), "", -12 },
		{ "status", as_text(verdicts[finding->verdict].name), "", -8, .place = -1,
		  .style = verdicts[finding->verdict].style },
		{ "detail", as_text(finding->detail), "" },
		{ "remedy", as_text(finding->remedy) },
	};

	put_row(printer, columns);
	if (finding->remedy && printer->format == FORMAT_TEXT)
		text_wrap(printer->out, DETAIL_COLUMN, "%s", finding->remedy);
}

static void put_trial(struct printer *printer, const struct counter_trial *trial)
{
	bool chosen = trial->counter != ANY_COUNTER;
	const char *kind = trial->counter < PMUSTALL_COUNTER_FIXED ? "general" : "fixed";
	unsigned int counter = trial->counter % PMUSTALL_COUNTER_FIXED;
	const struct column columns[] = {
		{ "cpu", as_id(trial->cpu), "CPU", 3, .gap = 1 },
		{ "kind", null_unless(chosen, as_text(kind)) },
		{ "counter", null_unless(chosen, as_id(counter)), "counter", -10,
		  chosen ? cell(printer, "%-7s %u", kind, counter) : "any" },
		{ "event", as_text(trial->event), "event", -12 },
		{ "user", as_u64(trial->user), "user", 9 },
		{ "expected", as_nonzero(trial->expected), "expected", 9,
		  trial->expected ? NULL : "-" },
		{ "kernel", null_unless(trial->in_kernel, as_u64(trial->kernel)), "kernel", 9,
		  trial->in_kernel ? NULL : "-", .gap = 1 },
		{ "samples", null_unless(trial->sampled, as_u64(trial->samples)), "samples", 0,
		  trial->sampled ? cell(printer, "%" PRIu64 " of %" PRIu64, trial->samples,
					trial->samples_expected) :
				   "" },
		{ "samples_expected",
		  null_unless(trial->sampled, as_u64(trial->samples_expected)) },
		{ "status", as_text(verdicts[trial->verdict].name), "", -8, .place = -1,
		  .style = verdicts[trial->verdict].style },
		{ "problem", as_text(trial->problem) },
	};

	put_row(printer, columns);
	if (trial->problem && printer->format == FORMAT_TEXT)
		text_wrap(printer->out, 14, "%s", trial->problem);
}

static void put_overshoots(struct printer *printer, const char *event,
			   const struct overshoots *overshoots)
{
	const uint64_t *values = overshoots->values;
	unsigned int nr = overshoots->nr;

	if (!nr) {
		put(printer, event, NULL_VALUE);
		return;
	}
	say(printer,
	    "Overshoot in %s: least %" PRIu64 ", median %" PRIu64 ", most %" PRIu64
	    " (%u samples)\n",
	    event, values[0], values[nr / 2], values[nr - 1], nr);
	open_object(printer, event);
	put(printer, "samples", as_u64(nr));
	put(printer, "min", as_u64(values[0]));
	put(printer, "median", as_u64(values[nr / 2]));
	put(printer, "max", as_u64(values[nr - 1]));
	close_object(printer);
}

/* Each check that did not pass is a warning, with its name for a code. The text has them in its rows. */
static void put_failed_checks(struct printer *printer, const struct diagnosis *diagnosis)
{
	struct notes notes = { 0 };

	for (unsigned int i = 0; i < diagnosis->nr_findings; i++)
		if (diagnosis->findings[i].verdict != VERDICT_OK)
			notes_add(&notes, NOTE_WARNING, diagnosis->findings[i].check, "%s",
				  diagnosis->findings[i].detail);
	put_notes(printer, &notes, NULL);
	notes_clear(&notes);
}

static void print(FILE *out, enum format format, const struct diagnosis *diagnosis)
{
	struct printer printer = printer_for(out, format);

	open_document(&printer, "doctor");
	put(&printer, "via", as_text(diagnosis->via));
	if (format == FORMAT_JSON)
		put_failed_checks(&printer, diagnosis);
	printer.headed = true;
	open_array(&printer, "checks");
	for (unsigned int i = 0; i < diagnosis->nr_findings; i++)
		put_finding(&printer, &diagnosis->findings[i]);
	close_array(&printer);
	say(&printer, "\n");
	printer.headed = false;
	open_array(&printer, "counters");
	for (unsigned int i = 0; i < diagnosis->nr_trials; i++)
		put_trial(&printer, &diagnosis->trials[i]);
	close_array(&printer);
	if (diagnosis->nr_trials)
		say(&printer, "\n");
	if (diagnosis->nr_trials && diagnosis->trials->unfiltered)
		say(&printer, "This PMU cannot leave out a mode, so 'user' includes the kernel.\n");
	open_object(&printer, "overshoot");
	put_overshoots(&printer, "instructions", &diagnosis->instructions);
	put_overshoots(&printer, "cycles", &diagnosis->cycles);
	close_object(&printer);
	say(&printer, "%s\n", verdicts[diagnosis_verdict(diagnosis)].conclusion);
	put(&printer, "status", as_text(verdicts[diagnosis_verdict(diagnosis)].name));
	close_object(&printer);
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
	print(out, request.json ? FORMAT_JSON : FORMAT_TEXT, &diagnosis);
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
