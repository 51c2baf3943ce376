// SPDX-License-Identifier: GPL-2.0
/* The row of an instruction, and an annotation for programs. docs/skid.md lists the keys. */
#include <inttypes.h>

#include "cli/annotate/print.h"
#include "output/accesses.h"
#include "output/notes.h"

#define BAR_WIDTH 8
#define CODE_WIDTH 44 /* where columns follow it */

static const char *percent_cell(struct printer *printer, const struct annotation *annotation,
				const struct tally *part)
{
	if (!annotated_is_visible(annotation, part))
		return "";
	return cell(printer, "%.2f%%", annotated_percent(annotation, part));
}

static void put_methods(struct printer *printer, const struct address_tally *tally)
{
	open_object(printer, "methods");
	for (enum method method = 0; method < NR_METHODS; method++)
		if (tally->by_method[method] > 0)
			put(printer, method_name(method), as_real(tally->by_method[method]));
	close_object(printer);
}

void put_instruction(struct printer *printer, const struct annotation *annotation,
		     const struct annotated *instruction, double heaviest)
{
	const struct address_tally *tally = &instruction->tally;
	struct function *function = tally->place.function;
	bool elsewhere = function && function != annotation->function;
	bool informative = annotation->informative,
	     of_memory = annotated_event(annotation)->of_memory;
	struct share share = annotated_share(annotation, instruction);
	const char *method = tally_method(tally) < NR_METHODS ? method_name(tally_method(tally)) :
								NULL;
	const struct column columns[] = {
		{ "symbol", as_text(function_name(function ?: annotation->function)),
		  .only = elsewhere ? 0 : FORMAT_CSV },
		{ "object", absent_unless(elsewhere, as_text(function->object->path)),
		  .only = FORMAT_JSON },
		{ "address", as_hex(tally->place.address), "Code", of_memory ? -CODE_WIDTH : -1,
		  cell(printer, "%" PRIx64 "  %s", tally->place.address, instruction->text ?: "?"),
		  .gap = 1, .place = 2 },
		{ "text", as_text(instruction->text) },
		{ "file", as_text(instruction->file) },
		{ "line", null_unless(instruction->file, as_id(instruction->line)) },
		{ "sampled", as_u64((uint64_t)tally->sampled.samples), "Sampled", 7,
		  percent_cell(printer, annotation, &tally->sampled) },
		{ "attributed", as_real(tally->attributed.samples),
		  informative ? "Attributed" : NULL, 11,
		  percent_cell(printer, annotation, &tally->attributed), .digits = "%.3f" },
		{ .heading = "",
		  -BAR_WIDTH,
		  text_bar(annotated_measure(annotation, tally)->weight / heaviest, BAR_WIDTH),
		  .style = STYLE_GREEN },
		{ "method", as_text(method), informative ? "Method" : "", informative ? -15 : 0,
		  informative && annotated_is_visible(annotation, &tally->attributed) ? NULL : "" },
		{ "least", as_u64((uint64_t)tally->alone.samples) },
		{ "most", as_u64((uint64_t)instruction->most.samples) },
		{ "idle", as_u64(tally->idle), "", 0,
		  tally->idle ? cell(printer, "(%s at idle entry or wake-up, not caused here)",
				     text_grouped(tally->idle).text) :
				"",
		  .place = 2 },
		{ "sampled_percent", as_real(annotated_percent(annotation, &tally->sampled)),
		  .only = FORMAT_JSON },
		{ "attributed_percent", as_real(share.percent), .only = FORMAT_JSON },
		{ "low", as_real(share.low), .only = FORMAT_JSON },
		{ "high", as_real(share.high), .only = FORMAT_JSON },
	};

	open_row(printer);
	put_columns(printer, columns);
	if (of_memory)
		put_accesses(printer, &tally->accesses, (struct access_key){ 0 }, 3, 4);
	if (printer->format == FORMAT_JSON)
		put_methods(printer, tally);
	close_row(printer);
}

static void put_event(struct printer *printer, const struct annotate_output *output)
{
	const struct annotation *annotation = &output->annotation;
	const struct attributed_event *state = &output->attributor->events[annotation->event];
	const struct summary *summary = &annotation->samples->summary;

	put(printer, "event", as_text(annotation->samples->info->events[annotation->event].name));
	put(printer, "samples", as_u64((uint64_t)annotated_event(annotation)->all.samples));
	put(printer, "coverage", as_real(annotated_event(annotation)->coverage));
	put(printer, "lost", as_u64(summary->losses.samples));
	put(printer, "unattributed", as_real(state->unattributed > 1e-6 ? state->unattributed : 0));
	put(printer, "max_skid", as_u64(output->attributor->max_skid));
	put(printer, "measured_skid",
	    null_unless(summary->skid.samples, as_u64(summary->skid.most)));
	open_object(printer, "methods");
	for (enum method method = 0; method < NR_METHODS; method++)
		put(printer, method_name(method), as_u64(state->by_method[method]));
	close_object(printer);
}

static void put_suspects(struct printer *printer, const struct annotation *annotation)
{
	struct annotated *const *suspects = annotation->suspects;

	open_array(printer, "candidates");
	for (size_t i = 0; i < annotation->nr_suspects; i++)
		if (suspects[i]->tally.place.function == annotation->function)
			put(printer, NULL, as_hex(suspects[i]->tally.place.address));
	close_array(printer);
	open_array(printer, "candidates_elsewhere");
	for (size_t i = 0; i < annotation->nr_suspects; i++)
		if (suspects[i]->tally.place.function != annotation->function)
			put_instruction(printer, annotation, suspects[i], NAN);
	close_array(printer);
}

static void put_lines(struct printer *printer, const struct annotation *annotation)
{
	open_array(printer, "lines");
	for (size_t i = 0; i < annotation->nr_landings; i++) {
		const struct landing *landing = &annotation->landings[i];
		const struct column columns[] = {
			{ "file", as_text(landing->first->file) },
			{ "line", as_id(landing->first->line) },
			{ "sampled", as_u64((uint64_t)landing->sampled.samples) },
			{ "sampled_percent",
			  as_real(annotated_percent(annotation, &landing->sampled)) },
		};

		if (landing->first->file)
			put_row(printer, columns);
	}
	close_array(printer);
}

void annotate_print(FILE *out, enum format format, const struct annotate_output *output)
{
	const struct annotation *annotation = &output->annotation;
	struct printer printer = printer_for(out, format);

	if (format == FORMAT_TEXT) {
		annotate_print_text(&printer, output);
		return;
	}
	open_document(&printer, "annotate");
	put(&printer, "symbol", as_text(function_name(annotation->function)));
	put(&printer, "object", as_text(annotation->function->object->path));
	put_event(&printer, output);
	put_notes(&printer, &output->notes, NULL);
	if (format == FORMAT_JSON) {
		put_suspects(&printer, annotation);
		put_lines(&printer, annotation);
	}
	open_array(&printer, "instructions");
	for (size_t i = 0; i < annotation->nr; i++)
		put_instruction(&printer, annotation, &annotation->instructions[i], NAN);
	close_array(&printer);
	close_object(&printer);
}
