/* SPDX-License-Identifier: GPL-2.0 */
/* The parts of pmustall-read list and explain. */
#ifndef CLI_EVENTS_EVENTS_H
#define CLI_EVENTS_EVENTS_H

#include "cli/options.h"
#include "events/explain.h"
#include "events/model.h"
#include "metrics/selection.h"
#include "output/printer.h"

/* Starts zeroed. */
struct catalog_options {
	const char *cpu_model;
	const char *events_dir;
	const char *output_path;
	enum format format;
};

extern const struct cli_option catalog_options[];

/* NULL after a usage error has been reported. */
struct cpu_model *catalog_options_model(const struct catalog_options *options);

struct list_options {
	struct catalog_options catalog;
	const char *pattern; /* or NULL */
	bool models, metrics, names;
};

/* Puts the models that match, and marks @model. Returns 0 or -1. */
int list_models(struct printer *printer, const struct list_options *options,
		struct cpu_model *model, struct error *error);

/* Starts zeroed. */
struct described_metrics {
	struct selection selection;
	struct metric_needs *needs; /* of each */
};

/* Call it once the selection is complete. Returns 0 or -1. */
int described_metrics_init(struct described_metrics *metrics, struct error *error);
void described_metrics_clear(struct described_metrics *metrics);

/* As list has them. They are @continued if text has come before. */
void put_metrics(struct printer *printer, const struct described_metrics *metrics, bool continued);
void print_metric_names(FILE *out, const struct selection *selection, bool with_groups);

void explain_metrics(FILE *out, enum format format, const struct described_metrics *metrics);

struct explain_report {
	struct explanations list;
	bool all_models; /* one event on many models, and so no slices */
	int nr_slices[PMUSTALL_MAX_CORE_TYPES];
};

void explain_print(FILE *out, enum format format, const struct explain_report *report);

/* Its parts: */
void explain_print_events(FILE *out, const struct explain_report *report);
void explain_print_models(FILE *out, const struct explain_report *report);
void explain_put_row(struct printer *printer, const struct explain_report *report,
		     const struct explanation *item, bool marked);

/* Whether @item is worth showing among the models. */
bool explain_is_relevant(const struct explain_report *report, const struct explanation *item);

#endif
