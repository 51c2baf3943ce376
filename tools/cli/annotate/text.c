// SPDX-License-Identifier: GPL-2.0
/* An annotation for people: the verdict, then the code between its source lines. */
#include <inttypes.h>
#include <string.h>

#include "cli/annotate/print.h"
#include "output/notes.h"

#define SHORT_FUNCTION 100 /* instructions; a longer one is shown around its samples only */
#define CONTEXT 4
#define MAX_LISTED 8

static void print_source(FILE *out, const struct annotated *instruction)
{
	text_printf(out, "%s:%d%s%s", basename(instruction->file), instruction->line,
		    *instruction->source ? "  " : "", instruction->source);
}

static void print_disassembly(FILE *out, const struct annotated *instruction)
{
	text_printf(out, "%" PRIx64 "  %s", instruction->tally.place.address,
		    instruction->text ?: "?");
}

static bool is_near_samples(const struct annotation *annotation, size_t index)
{
	for (size_t i = index < CONTEXT ? 0 : index - CONTEXT;
	     i <= index + CONTEXT && i < annotation->nr; i++) {
		const struct address_tally *tally = &annotation->instructions[i].tally;

		if (tally->sampled.samples > 0 ||
		    annotated_is_visible(annotation, annotated_measure(annotation, tally)))
			return true;
	}
	return false;
}

static void print_code(struct printer *printer, const struct annotation *annotation, bool whole)
{
	const struct annotated *above = NULL;
	int margin = annotation->informative ? 45 : 18; /* the columns before the address */
	FILE *out = printer->out;
	double heaviest = 0;

	for (size_t i = 0; i < annotation->nr; i++)
		heaviest = fmax(
			heaviest,
			annotated_measure(annotation, &annotation->instructions[i].tally)->weight);
	fputc('\n', out);
	printer->headings_only = true;
	put_instruction(printer, annotation, &(struct annotated){ 0 }, heaviest);
	for (size_t i = 0; i < annotation->nr; i++) {
		const struct annotated *instruction = &annotation->instructions[i];

		if (!whole && !is_near_samples(annotation, i)) {
			if (above || !i)
				fprintf(out, "%*s...\n", margin, "");
			above = NULL;
			continue;
		}
		if (instruction->file && (!above || above->file != instruction->file ||
					  above->line != instruction->line)) {
			fprintf(out, "%*s%s", margin, "", text_style(out, STYLE_DIM));
			print_source(out, instruction);
			fprintf(out, "%s\n", text_style(out, STYLE_PLAIN));
		}
		put_instruction(printer, annotation, instruction, heaviest);
		above = instruction;
	}
}

static void print_landings(FILE *out, const struct annotation *annotation)
{
	if (annotation->nr_landings)
		fprintf(out, "\nWhere the samples landed%s:\n Sampled 95%% interval\n",
			event_is_clock(annotation->samples, annotation->event) ?
				"" :
				", which is up to a skid after their cause");
	for (size_t i = 0; i < annotation->nr_landings && i < MAX_LISTED; i++) {
		const struct landing *landing = &annotation->landings[i];
		struct share share = event_share(annotated_event(annotation), &landing->sampled);

		fprintf(out, " %6.2f%% %-*s ", share.percent, SHARE_INTERVAL_WIDTH,
			share_interval(&share).text);
		(landing->first->file ? print_source : print_disassembly)(out, landing->first);
		fputc('\n', out);
	}
}

static void print_suspect(FILE *out, const struct annotation *annotation,
			  const struct annotated *suspect)
{
	struct share share = annotated_share(annotation, suspect);

	fprintf(out, "%7.2f%% ", share.percent);
	if (share.low >= 0.01)
		fprintf(out, "%8.2f%% ", floor(100 * share.low) / 100);
	else
		fprintf(out, "%9s ", "-");
	fprintf(out, "%7.2f%%  ", ceil(100 * share.high) / 100);
	print_disassembly(out, suspect);
	if (suspect->tally.place.function != annotation->function)
		text_printf(out, "  in %s", function_name(suspect->tally.place.function));
	fputc('\n', out);
}

static void print_suspects(FILE *out, const struct annotation *annotation)
{
	struct annotated *const *suspects = annotation->suspects;
	size_t nr = annotation->nr_suspects, i = 0;

	if (nr > 1)
		fputs("\nThe likeliest causes, which cannot be told apart for certain:\n", out);
	else if (suspects[0]->tally.alone.samples > 0)
		fputs("\nFirst, however the samples are split:\n", out);
	else
		fputs("\nThe only candidate here, though the cause may lie elsewhere:\n", out);
	fputs("  Likely  At least  At most\n", out);
	for (; i < nr && i < MAX_LISTED && suspects[i]->tally.attributed.samples > 0; i++)
		print_suspect(out, annotation, suspects[i]);
	if (i < nr)
		fprintf(out, "  and %zu more, each likely to have %.2f%% or less\n", nr - i,
			annotated_share(annotation, suspects[i]).percent);
}

static void print_opening(FILE *out, const struct annotation *annotation)
{
	text_printf(out, STYLE_BOLD "%s" STYLE_PLAIN " in %s\n",
		    function_name(annotation->function), annotation->function->object->path);
	text_printf(out, "%s: of %s samples, %.2f%% landed here",
		    annotation->samples->info->events[annotation->event].name,
		    text_grouped((uint64_t)annotated_event(annotation)->all.samples).text,
		    annotated_percent(annotation, &annotation->sampled));
	if (annotation->informative)
		fprintf(out, " and %.2f%% are attributed here",
			annotated_percent(annotation, &annotation->attributed));
	fputc('\n', out);
}

void annotate_print_text(struct printer *printer, const struct annotate_output *output)
{
	const struct annotation *annotation = &output->annotation;
	FILE *out = printer->out;

	print_opening(out, annotation);
	put_notes(printer, &output->notes, NULL);
	(annotation->informative ? print_suspects : print_landings)(out, annotation);
	print_code(printer, annotation, output->whole || annotation->nr <= SHORT_FUNCTION);
	notes_print_text(out, &output->notes, NOTE_PROFILE);
	notes_print_text(out, &output->notes, NOTE_METHOD);
}
