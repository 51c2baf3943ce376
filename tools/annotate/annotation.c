// SPDX-License-Identifier: GPL-2.0
/* Picks the function, lays its tallies over its code, and finds the suspects. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "annotate/annotation.h"
#include "util/alloc.h"
#include "util/suggest.h"

#define MAX_NAMESAKES 5

/* How well a function's name fits what was typed. Only the best fits compete. */
enum fit {
	FIT_NONE,
	FIT_PART,
	FIT_PLAIN_NAME,
	FIT_WHOLE
};

struct function_heat {
	struct function *function;
	double sampled, attributed;
	enum fit fit;
};

static enum fit fit_of(struct function *function, const char *symbol)
{
	char *plain, *full;
	enum fit fit = FIT_NONE;

	if (!symbol || !strcmp(function->linkage_name, symbol) ||
	    !strcmp(function_name(function), symbol))
		return FIT_WHOLE;
	plain = function_spell(function, 0);
	full = function_spell(function, function->details | DETAIL_PARAMETERS);
	if (!strcmp(plain, symbol) || !strcmp(full, symbol))
		fit = FIT_PLAIN_NAME;
	else if (strstr(function_name(function), symbol) || strstr(full, symbol))
		fit = FIT_PART;
	free(plain);
	free(full);
	return fit;
}

/* A table of struct function_heat. */
static struct hash_table gather_functions(const struct hash_table *places, bool informative)
{
	struct hash_table functions = {};
	const struct address_tally *tally;

	for (size_t at = 0; (tally = hash_next(places, &at));) {
		struct function_heat *heat = hash_get_or_add(
			&functions, (uintptr_t)tally->place.function, 0, sizeof(*heat));

		heat->function = tally->place.function;
		heat->sampled += tally->sampled.weight;
		heat->attributed += informative ? round(tally->attributed.weight) : 0;
	}
	return functions;
}

/* Unasked, one whose code can be shown comes first. Ties must not depend on the table's order. */
static bool is_better(struct code_cache *cache, const struct function_heat *one,
		      const struct function_heat *other)
{
	bool has_code = code_of(cache, one->function)->nr;

	if (has_code != !!code_of(cache, other->function)->nr)
		return has_code;
	if (one->attributed != other->attributed)
		return one->attributed > other->attributed;
	if (one->sampled != other->sampled)
		return one->sampled > other->sampled;
	return one->function->start < other->function->start;
}

static int best_first(const void *one, const void *other, void *cache)
{
	const struct function_heat *a = one, *b = other;

	return COMPARE(b->fit, a->fit) ?: is_better(cache, b, a) - is_better(cache, a, b);
}

static void list_namesakes(struct annotation *annotation, const struct function_heat *fits,
			   size_t nr)
{
	for (size_t i = 1; i < nr && i <= MAX_NAMESAKES + 1 && fits[i].fit == fits->fit; i++) {
		if (i > MAX_NAMESAKES)
			list_append(&annotation->namesakes, "; ", "and more");
		else
			list_append(&annotation->namesakes, "; ", "%s in %s",
				    function_name(fits[i].function),
				    fits[i].function->object->name);
	}
}

static void choose_function(struct annotation *annotation, struct code_cache *cache,
			    const struct hash_table *places, const char *symbol, const char *object,
			    struct suggestions *near)
{
	struct hash_table functions = gather_functions(places, annotation->informative);
	struct function_heat *fits = xcalloc(functions.nr + 1, sizeof(*fits)), *heat;
	size_t nr = 0;

	for (size_t at = 0; (heat = hash_next(&functions, &at));) {
		if (object && !strstr(heat->function->object->path, object))
			continue;
		heat->fit = fit_of(heat->function, symbol);
		if (heat->fit)
			fits[nr++] = *heat;
		else
			suggestions_offer(near, function_name(heat->function));
	}
	qsort_r(fits, nr, sizeof(*fits), best_first, cache);
	annotation->function = fits->function;
	if (symbol)
		list_namesakes(annotation, fits, nr);
	free(fits);
	hash_clear(&functions, free);
}

static struct annotated *add_instruction(struct annotation *annotation, uint64_t address)
{
	struct annotated *added;

	annotation->instructions =
		array_grow(annotation->instructions, annotation->nr, sizeof(*added));
	added = &annotation->instructions[annotation->nr++];
	added->tally.place = (struct place){ annotation->function, address };
	if (annotation->has_code)
		added->file =
			object_source_line(annotation->function->object, address, &added->line);
	if (added->file)
		added->source = source_line(&annotation->sources, added->file, added->line);
	return added;
}

/* A branch out of the function gets its target's name. Takes over @text. */
static char *with_target(const struct code *code, const struct instruction *instruction, char *text)
{
	struct function *target;
	char *named;

	if (!text || !is_branch(instruction) || instruction->indirect)
		return text;
	target = object_place_at(code->function->object, instruction->target).function;
	if (!target->end || (target == code->function && instruction->flow != FLOW_CALL))
		return text;
	if (instruction->target == target->start)
		named = xasprintf("%s <%s>", text, function_name(target));
	else
		named = xasprintf("%s <%s+0x%" PRIx64 ">", text, function_name(target),
				  instruction->target - target->start);
	free(text);
	return named;
}

static int by_address(const void *one, const void *other)
{
	const struct annotated *a = one, *b = other;

	return COMPARE(a->tally.place.address, b->tally.place.address);
}

static void list_instructions(struct annotation *annotation, const struct code *code,
			      const struct hash_table *places)
{
	char **texts = code_texts(code);
	const struct address_tally *tally;

	annotation->has_code = code->nr;
	annotation->sources.object = code->function->object;
	for (uint32_t i = 0; i < code->nr; i++)
		add_instruction(annotation, code->instructions[i].address)->text =
			with_target(code, &code->instructions[i], texts[i]);
	free(texts);

	/* A sample that is on no instruction's start still gets a row. */
	for (size_t at = 0; (tally = hash_next(places, &at));) {
		uint32_t index;

		if (tally->place.function != code->function)
			continue;
		index = code_find(code, tally->place.address);
		if (index == NO_INDEX)
			add_instruction(annotation, tally->place.address)->tally = *tally;
		else
			annotation->instructions[index].tally = *tally;
	}
	qsort(annotation->instructions, annotation->nr, sizeof(struct annotated), by_address);
	for (size_t i = 0; i < annotation->nr; i++) {
		tally = &annotation->instructions[i].tally;
		tally_merge(&annotation->sampled, &tally->sampled, 1);
		tally_merge(&annotation->attributed, &tally->attributed, 1);
	}
}

static bool is_same_line(const struct annotated *one, const struct annotated *other)
{
	return one->file && one->file == other->file && one->line == other->line;
}

static int most_sampled_first(const void *one, const void *other)
{
	const struct landing *a = one, *b = other;

	return COMPARE(b->sampled.weight, a->sampled.weight) ?: by_address(a->first, b->first);
}

static void find_landings(struct annotation *annotation)
{
	struct landing *all = xcalloc(annotation->nr + 1, sizeof(*all)), *end = all;

	for (size_t i = 0; i < annotation->nr; i++) {
		const struct annotated *instruction = &annotation->instructions[i];
		struct landing *landing = all;

		if (instruction->tally.sampled.samples <= 0)
			continue;
		while (landing < end && !is_same_line(landing->first, instruction))
			landing++;
		if (landing == end)
			end++->first = instruction;
		tally_merge(&landing->sampled, &instruction->tally.sampled, 1);
	}
	annotation->landings = all;
	annotation->nr_landings = end - all;
	qsort(all, end - all, sizeof(*all), most_sampled_first);
}

int annotation_make(struct annotation *annotation, struct attributor *attributor,
		    const struct tallies *tallies, const char *symbol, const char *object,
		    struct error *error)
{
	struct suggestions near = { .typed = symbol };
	char *hint;

	*annotation = (struct annotation){ .samples = attributor->samples };
	for (; annotation->event < attributor->samples->info->nr_events; annotation->event++) {
		const struct hash_table *places = &tallies->by_place[annotation->event];

		annotation->informative = attribution_is_informative(attributor, annotation->event);
		choose_function(annotation, &attributor->code, places, symbol, object, &near);
		if (!annotation->function)
			continue;
		list_instructions(annotation, code_of(&attributor->code, annotation->function),
				  places);
		find_landings(annotation);
		annotation_find_suspects(annotation, attributor, tallies, !symbol && !object);
		annotation->informative &= annotation->nr_suspects > 0;
		return 0;
	}
	if (!symbol && !object)
		return error_set(error, "there are no samples to annotate");
	hint = suggestions_text(&near);
	error_set(error, "no samples are in %s%s%s.%s 'pmustall-read report' shows where they are",
		  symbol ?: "any function", object ? " of " : "", object ?: "", hint);
	free(hint);
	return -1;
}

void annotation_clear(struct annotation *annotation)
{
	for (size_t i = 0; i < annotation->nr; i++) {
		free(annotation->instructions[i].text);
		free(annotation->instructions[i].source);
	}
	for (size_t i = 0; i < annotation->nr_elsewhere; i++)
		free(annotation->elsewhere[i].text);
	sources_clear(&annotation->sources);
	free(annotation->instructions);
	free(annotation->namesakes);
	free(annotation->landings);
	free(annotation->suspects);
	free(annotation->elsewhere);
}
