// SPDX-License-Identifier: GPL-2.0
/* Metrics in list and in explain. */
#include <stdlib.h>
#include <string.h>

#include "cli/events/events.h"
#include "events/resolve.h"
#include "output/notes.h"

int described_metrics_init(struct described_metrics *metrics, struct error *error)
{
	metrics->needs = selection_needs(&metrics->selection, error);
	return metrics->needs ? 0 : -1;
}

void described_metrics_clear(struct described_metrics *metrics)
{
	if (metrics->needs)
		metric_needs_free(metrics->needs, metrics->selection.nr);
	selection_clear(&metrics->selection);
}

static void put_metric(struct printer *printer, const struct cpu_model *cpu,
		       const struct selected *selected, const struct metric_needs *needs)
{
	const struct metric *metric = selected->metric;
	const struct column columns[] = {
		{ "name", as_text(metric->name), "", -60 },
		{ "core_type", null_unless(selected->type != ALL_CORE_TYPES,
					   as_text(cpu->core_types[selected->type].name)) },
		{ "groups", as_text(metric->groups) },
		{ "level", as_nonzero(metric->level) },
		{ "formula", as_text(metric->text) },
		{ "builtin_formula", as_text(needs->builtin_formula) },
		{ "threshold", as_text(metric->threshold_text) },
		{ "scale", as_real(metric->scale) },
		{ "unit", as_text(metric->unit) },
		{ "events", as_text(needs->events) },
		{ "countable", as_bool(!needs->obstacle), "", 0,
		  needs->uncore	  ? "needs an uncore PMU" :
		  needs->obstacle ? "cannot be counted" :
				    "" },
		{ "reason", as_text(needs->obstacle) },
		{ "source", as_text(metric->set->source) },
		{ "description", as_text(metric->description) },
	};

	put_row(printer, columns);
}

static void print_heading(FILE *out, const struct cpu_model *cpu, const struct selected *selected)
{
	if (selected->type == ALL_CORE_TYPES)
		text_printf(out, STYLE_BOLD "Metrics of every CPU, for stat -M" STYLE_PLAIN "\n");
	else
		text_printf(out, STYLE_BOLD "Metrics of %s, for stat -M (%s)" STYLE_PLAIN "\n",
			    core_label(cpu, selected->type).text, selected->metric->set->source);
}

void put_metrics(struct printer *printer, const struct described_metrics *metrics, bool continued)
{
	const struct selection *selection = &metrics->selection;
	bool text = printer->format == FORMAT_TEXT;

	printer->headings_only = printer->format == FORMAT_CSV;
	if (printer->headings_only)
		put_metric(printer, selection->cpu,
			   &(struct selected){ generic_metrics()->all[0], ALL_CORE_TYPES },
			   &(struct metric_needs){ 0 });
	open_array(printer, "metrics");
	for (unsigned int i = 0; i < selection->nr; i++) {
		const struct selected *selected = &selection->all[i];
		const struct metric *metric = selected->metric;

		if (text && (!i || selected->type != selected[-1].type)) {
			fputs(i || continued ? "\n" : "", printer->out);
			print_heading(printer->out, selection->cpu, selected);
		}
		put_metric(printer, selection->cpu, selected, &metrics->needs[i]);
		if (text && metric->description)
			text_wrap(printer->out, 6, "%s", metric->description);
		if (text && metric->groups)
			text_wrap(printer->out, 6, "Groups: %s", metric->groups);
	}
	close_array(printer);
}

static void print_once(FILE *out, struct hash_table *printed, const char *name)
{
	size_t nr_before = printed->nr;

	hash_intern(printed, name);
	if (printed->nr > nr_before)
		text_printf(out, "%s\n", name);
}

void print_metric_names(FILE *out, const struct selection *selection, bool with_groups)
{
	struct hash_table printed = { 0 };

	for (unsigned int i = 0; i < selection->nr; i++)
		print_once(out, &printed, selection->all[i].metric->name);
	for (unsigned int i = 0; with_groups && i < selection->nr; i++) {
		char *groups = xstrdup(selection->all[i].metric->groups ?: ""), *rest = groups;

		for (char *group; (group = strtok_r(NULL, " ", &rest));)
			print_once(out, &printed, group);
		free(groups);
	}
	hash_clear(&printed, free);
}

static void print_field(FILE *out, const char *label, const char *value)
{
	if (!value)
		return;
	text_printf(out, "  %s\n", label);
	text_wrap(out, 4, "%s", value);
}

static void explain_metric(FILE *out, const struct cpu_model *cpu, const struct selected *selected,
			   const struct metric_needs *needs)
{
	const struct metric *metric = selected->metric;
	char *unit = metric->unit ? xstrdup(metric->unit) : NULL;

	if (metric->scale != 1)
		list_append(&unit, ", as ", "%g times the formula", metric->scale);
	text_printf(out, STYLE_BOLD "%s on %s" STYLE_PLAIN "\n", metric->name,
		    selected->type == ALL_CORE_TYPES ? cpu->name :
						       core_label(cpu, selected->type).text);
	text_wrap(out, 2, "%s", metric->long_description ?: metric->description ?: "A metric.");
	print_field(out,
		    metric->corrected ? "Formula, with an error of the vendor's corrected" :
					"Formula",
		    metric->text);
	print_field(out, "Computed instead, as in stalls; with SMT off", needs->builtin_formula);
	print_field(out, "Unit", unit);
	print_field(out, "Deserves attention when", metric->threshold_text);
	print_field(out, "Events", needs->events);
	print_field(out, "Groups", metric->groups);
	print_field(out, "Source", metric->set->source);
	print_field(out, "Cannot be counted", needs->obstacle);
	free(unit);
}

void explain_metrics(FILE *out, enum format format, const struct described_metrics *metrics)
{
	const struct selection *selection = &metrics->selection;
	struct printer printer = printer_for(out, format);

	if (format != FORMAT_TEXT) {
		open_document(&printer, "explain");
		put_notes(&printer, NULL, NULL);
		put(&printer, "model", as_text(selection->cpu->name));
		put_metrics(&printer, metrics, false);
		close_object(&printer);
		return;
	}
	for (unsigned int i = 0; i < selection->nr; i++) {
		fputs(i ? "\n" : "", out);
		explain_metric(out, selection->cpu, &selection->all[i], &metrics->needs[i]);
	}
}
