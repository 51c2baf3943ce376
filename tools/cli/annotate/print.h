/* SPDX-License-Identifier: GPL-2.0 */
/* A finished annotation, and how it is printed. */
#ifndef CLI_ANNOTATE_PRINT_H
#define CLI_ANNOTATE_PRINT_H

#include "annotate/annotation.h"
#include "output/printer.h"

struct annotate_output {
	struct annotation annotation;
	const struct attributor *attributor;
	struct notes notes;
	bool whole; /* the text leaves out no stretch without samples */
};

void annotate_print(FILE *out, enum format format, const struct annotate_output *output);

/* The rest is for its parts. */
void annotate_print_text(struct printer *printer, const struct annotate_output *output);

/* In the text, a full bar stands for the weight @heaviest. */
void put_instruction(struct printer *printer, const struct annotation *annotation,
		     const struct annotated *instruction, double heaviest);

/* Of all samples of the event, weighed by their periods as in report. */
static inline double annotated_percent(const struct annotation *annotation,
				       const struct tally *part)
{
	return 100 * part->weight / annotated_event(annotation)->all.weight;
}

static inline bool annotated_is_visible(const struct annotation *annotation,
					const struct tally *part)
{
	return part->samples >= 0.5 || annotated_percent(annotation, part) >= 0.005;
}

/* The column that the bars are drawn for. */
static inline const struct tally *annotated_measure(const struct annotation *annotation,
						    const struct address_tally *tally)
{
	return annotation->informative ? &tally->attributed : &tally->sampled;
}

#endif
