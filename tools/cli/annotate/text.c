// SPDX-License-Identifier: GPL-2.0
/* An annotation for people: the verdict, then the code between its source lines. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/annotate/print.h"
#include "cli/notes.h"
#include "util/alloc.h"
#include "util/text.h"

#define SHORT_FUNCTION 100 /* instructions; a longer one is shown around its samples only */
#define CONTEXT 4
#define MAX_SUSPECTS 8
#define BAR_WIDTH 8
#define MARGIN 45 /* the columns before the address */
#define MAX_SOURCE_BYTES (16 << 20)
#define MAX_SOURCE_WIDTH 100

struct source {
	char *text;
	size_t size;
};

static struct source *read_source(const char *root, const char *path)
{
	struct source *source = xcalloc(1, sizeof(*source));
	int fd = open_regular_file(root, path);
	off_t size = fd < 0 ? -1 : lseek(fd, 0, SEEK_END);

	if (size > 0 && size <= MAX_SOURCE_BYTES) {
		source->text = xcalloc(size + 1, 1);
		source->size = pread(fd, source->text, size, 0) == size ? size : 0;
	}
	if (fd >= 0)
		close(fd);
	return source;
}

/* libdw gives each file's name one address. */
static const struct source *get_source(struct table *sources, const char *root, const char *path)
{
	const struct source *known = table_get(sources, (uintptr_t)path, 0);

	return known ?: table_set(sources, (uintptr_t)path, 0, read_source(root, path));
}

static void free_source(void *value)
{
	free(((struct source *)value)->text);
	free(value);
}

/* A copy of a line without its indentation; "" if the file or the line is missing. */
static char *source_line(const struct source *source, int number)
{
	const char *at = source->size ? source->text : NULL;
	char *line;

	for (; at && number > 1; number--) {
		at = strchr(at, '\n');
		at += !!at;
	}
	at = at ? at + strspn(at, " \t") : "";
	line = allocated(strndup(at, strcspn(at, "\r\n")));
	if (strlen(line) > MAX_SOURCE_WIDTH)
		line[MAX_SOURCE_WIDTH] = '\0';
	for (char *tab = line; (tab = strchr(tab, '\t'));)
		*tab = ' ';
	return line;
}

static void print_source(FILE *out, const struct annotation *annotation, struct table *sources,
			 const struct annotated *instruction)
{
	const char *symfs = annotation->samples->options.search.symfs;
	char *line = source_line(get_source(sources, symfs, instruction->file), instruction->line);

	fprintf(out, "%*s%s", MARGIN, "", text_style(out, STYLE_DIM));
	text_print(out, basename(instruction->file), 0);
	fprintf(out, ":%d%s", instruction->line, *line ? "  " : "");
	text_print(out, line, 0);
	fprintf(out, "%s\n", text_style(out, STYLE_PLAIN));
	free(line);
}

static void print_percent(FILE *out, int width, const struct annotation *annotation,
			  const struct tally *part)
{
	if (part->samples > 0)
		fprintf(out, "%*.2f%%", width - 1, annotated_percent(annotation, part));
	else
		fprintf(out, "%*s", width, "");
}

static void print_instruction(FILE *out, const struct annotation *annotation,
			      const struct annotated *instruction)
{
	const struct address_tally *tally = &instruction->tally;
	double most = annotation->nr_suspects ? annotation->suspects[0]->tally.attributed.weight :
						0;
	enum method method = tally_method(tally);

	print_percent(out, 7, annotation, &tally->sampled);
	print_percent(out, 12, annotation, &tally->attributed);
	fprintf(out, " %s", text_style(out, STYLE_GREEN));
	text_print_bar(out, most > 0 ? tally->attributed.weight / most : 0, BAR_WIDTH);
	fprintf(out, "%s %-15s %" PRIx64 "  ", text_style(out, STYLE_PLAIN),
		method == NR_METHODS ? "" : method_name(method), tally->place.address);
	text_print(out, instruction->text ?: "?", 0);
	if (tally->idle)
		fprintf(out, "  (%s at idle entry or wake-up, not caused here)",
			text_grouped(tally->idle).text);
	fputc('\n', out);
}

static bool is_near_samples(const struct annotation *annotation, size_t index)
{
	for (size_t i = index < CONTEXT ? 0 : index - CONTEXT;
	     i <= index + CONTEXT && i < annotation->nr; i++) {
		const struct address_tally *tally = &annotation->instructions[i].tally;

		if (tally->sampled.samples > 0 || tally->attributed.samples > 0)
			return true;
	}
	return false;
}

static void print_code(FILE *out, const struct annotation *annotation, bool whole)
{
	const struct annotated *above = NULL;
	struct table sources = {};

	fprintf(out, "\n%-9s%-20s%-16sCode\n", "Sampled", "Attributed", "Method");
	for (size_t i = 0; i < annotation->nr; i++) {
		const struct annotated *instruction = &annotation->instructions[i];

		if (!whole && !is_near_samples(annotation, i)) {
			if (above || !i)
				fprintf(out, "%*s...\n", MARGIN, "");
			above = NULL;
			continue;
		}
		if (instruction->file && (!above || above->file != instruction->file ||
					  above->line != instruction->line))
			print_source(out, annotation, &sources, instruction);
		print_instruction(out, annotation, instruction);
		above = instruction;
	}
	table_clear(&sources, free_source);
}

static void print_suspects(FILE *out, const struct annotation *annotation)
{
	if (!annotation->nr_suspects)
		return;
	if (annotation->nr_suspects == 1)
		fputs("\nFirst, however the samples are split:\n", out);
	else
		fprintf(out,
			"\nThese %zu cannot be told apart for certain; the likeliest is first:\n",
			annotation->nr_suspects);
	fputs("  Likely  At least  At most\n", out);
	for (size_t i = 0; i < annotation->nr_suspects && i < MAX_SUSPECTS; i++) {
		const struct annotated *suspect = annotation->suspects[i];

		print_percent(out, 8, annotation, &suspect->tally.attributed);
		fprintf(out, " %8.2f%% %7.2f%%  %" PRIx64 "  ",
			annotated_percent(annotation, &suspect->tally.alone),
			annotated_percent(annotation, &suspect->tally.candidate),
			suspect->tally.place.address);
		text_print(out, suspect->text ?: "?", 0);
		fputc('\n', out);
	}
	if (annotation->nr_suspects > MAX_SUSPECTS)
		fprintf(out, "  and %zu more\n", annotation->nr_suspects - MAX_SUSPECTS);
}

static void print_opening(FILE *out, const struct annotation *annotation)
{
	const struct samples *samples = annotation->samples;

	fputs(text_style(out, STYLE_BOLD), out);
	text_print(out, function_name(annotation->function), 0);
	fprintf(out, "%s in ", text_style(out, STYLE_PLAIN));
	text_print(out, annotation->function->object->path, 0);
	fputc('\n', out);
	text_print(out, samples->info->events[annotation->event].name, 0);
	fprintf(out, ": of %s samples, %.2f%% landed here and %.2f%% are attributed here\n",
		text_grouped((uint64_t)samples->summary.events[annotation->event].all.samples).text,
		annotated_percent(annotation, &annotation->sampled),
		annotated_percent(annotation, &annotation->attributed));
}

void annotate_print_text(FILE *out, const struct annotate_output *output)
{
	const struct annotation *annotation = &output->annotation;

	print_opening(out, annotation);
	notes_print_text(out, &output->notes, NOTE_WARNING);
	print_suspects(out, annotation);
	print_code(out, annotation, output->whole || annotation->nr <= SHORT_FUNCTION);
	notes_print_text(out, &output->notes, NOTE_PROFILE);
}
