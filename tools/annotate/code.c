// SPDX-License-Identifier: GPL-2.0
/* Decodes whole functions, and links their instructions into a control-flow graph. */
#include <stdlib.h>
#include <sys/param.h>

#include "annotate/code.h"
#include "util/alloc.h"

/* A symbol's size is the file's word. Code beyond this is taken as unknown. */
#define MAX_FUNCTION_BYTES (4 << 20)
/* How many functions on either side are searched for jumps into one. */
#define NEIGHBOURS 8

/* Decodes @code's function into it, and gives the text of its first @nr_texts instructions. */
static void sweep(struct code *code, char **texts, size_t nr_texts)
{
	struct function *function = code->function;
	char text[INSTRUCTION_TEXT_SIZE];
	const uint8_t *bytes = NULL;
	struct decoder *decoder;
	size_t size = 0;

	if (function->end > function->start)
		bytes = object_code(function->object, function->start, &size);
	decoder = bytes ? decoder_open(function->object->machine, function->thumb) : NULL;
	size = MIN(MIN(size, function->end - function->start), MAX_FUNCTION_BYTES);
	for (size_t at = 0; decoder && at < size; at += code->instructions[code->nr++].length) {
		code->instructions =
			array_grow(code->instructions, code->nr, sizeof(*code->instructions));
		code->instructions[code->nr].address = function->start + at;
		decode(decoder, bytes + at, size - at, &code->instructions[code->nr],
		       nr_texts ? text : NULL);
		if (code->nr < nr_texts)
			texts[code->nr] = xstrdup(text);
	}
	decoder_close(decoder);
}

static bool is_direct_call(const struct instruction *instruction)
{
	return instruction->flow == FLOW_CALL && !instruction->indirect;
}

static void add_calls(struct code_cache *cache, struct code *code)
{
	uintptr_t object = (uintptr_t)code->function->object;

	for (uint32_t i = 0; i < code->nr; i++) {
		uint64_t target = code->instructions[i].target;
		struct call *call;

		if (!is_direct_call(&code->instructions[i]))
			continue;
		call = xcalloc(1, sizeof(*call));
		*call = (struct call){ code, i, hash_get(&cache->calls, object, target) };
		hash_set(&cache->calls, object, target, call);
	}
}

struct code *code_of(struct code_cache *cache, struct function *function)
{
	struct code *code = hash_get(&cache->by_function, (uintptr_t)function, 0);

	if (code)
		return code;
	code = xcalloc(1, sizeof(*code));
	code->function = function;
	sweep(code, NULL, 0);
	add_calls(cache, code);
	return hash_set(&cache->by_function, (uintptr_t)function, 0, code);
}

char **code_texts(const struct code *code)
{
	struct code again = { .function = code->function };
	char **texts = xcalloc(code->nr + 1, sizeof(*texts));

	sweep(&again, texts, code->nr);
	free(again.instructions);
	return texts;
}

char *code_text(const struct code *code, uint64_t address)
{
	uint32_t index = code_find(code, address);
	char **texts = code_texts(code), *wanted = index == NO_INDEX ? NULL : texts[index];

	for (uint32_t i = 0; i < code->nr; i++)
		if (i != index)
			free(texts[i]);
	free(texts);
	return wanted;
}

static void free_code(void *value)
{
	struct code *code = value;

	free(code->instructions);
	free(code->links);
	free(code);
}

static void free_calls(void *first)
{
	for (struct call *call = first, *next; call; call = next) {
		next = call->next;
		free(call);
	}
}

void code_cache_clear(struct code_cache *cache)
{
	hash_clear(&cache->calls, free_calls);
	hash_clear(&cache->by_function, free_code);
}

uint32_t code_find(const struct code *code, uint64_t address)
{
	uint32_t low = 0, high = code->nr;

	while (low < high) {
		uint32_t middle = low + (high - low) / 2;

		if (code->instructions[middle].address < address)
			low = middle + 1;
		else
			high = middle;
	}
	return low < code->nr && code->instructions[low].address == address ? low : NO_INDEX;
}

const struct call *code_callers(const struct code_cache *cache, const struct code *code)
{
	return hash_get(&cache->calls, (uintptr_t)code->function->object, code->function->start);
}

struct code *code_callee(struct code_cache *cache, const struct code *code, uint32_t index)
{
	const struct instruction *call = &code->instructions[index];
	struct code *callee;

	if (!is_direct_call(call))
		return NULL;
	callee = code_of(cache, object_place_at(code->function->object, call->target).function);
	if (code_find(callee, call->target) != 0)
		return NULL;
	code_link(cache, callee);
	return callee;
}

static bool is_direct_jump(const struct instruction *instruction)
{
	return instruction->flow == FLOW_JUMP && !instruction->indirect;
}

static struct links *links_of(struct code *code)
{
	if (!code->links)
		code->links = xcalloc(code->nr, sizeof(*code->links));
	return code->links;
}

static void mark_jumps_from(struct code_cache *cache, struct code *code, struct function *source)
{
	const struct code *other = code_of(cache, source);

	for (uint32_t i = 0; other != code && i < other->nr; i++) {
		uint32_t entry = is_direct_jump(&other->instructions[i]) ?
					 code_find(code, other->instructions[i].target) :
					 NO_INDEX;

		if (entry != NO_INDEX)
			code->links[entry].from_outside = true;
	}
}

/* Hand-written functions share their tails, as mempcpy() does with memmove(). */
static void mark_jumps_from_nearby(struct code_cache *cache, struct code *code)
{
	for (int distance = -NEIGHBOURS; distance <= NEIGHBOURS; distance++) {
		struct function *source =
			symtab_neighbour(&code->function->object->symtab, code->function, distance);

		if (source)
			mark_jumps_from(cache, code, source);
	}
}

/*
 * Compilers move rare blocks to a function of their own, which then jumps back. And a jump
 * into the middle of a distant function is a way in that its neighbours do not show.
 */
static void follow_jump_out(struct code_cache *cache, struct code *code, uint64_t target)
{
	struct function *function = object_place_at(code->function->object, target).function;
	struct code *other = code_of(cache, function);
	uint32_t entry = code_find(other, target);

	code->jumps_out = true;
	mark_jumps_from(cache, code, function);
	if (entry && entry != NO_INDEX)
		links_of(other)[entry].from_outside = true;
}

static void link_jumps(struct code_cache *cache, struct code *code)
{
	for (uint32_t i = 0; i < code->nr; i++)
		links_of(code)[i].first_jump = NO_INDEX;
	code->first_return = NO_INDEX;
	code->jumps_out = falls_through(&code->instructions[code->nr - 1]);
	for (uint32_t i = 0; i < code->nr; i++) {
		const struct instruction *jump = &code->instructions[i];
		uint32_t target;

		code->has_hidden_ways |= jump->undecoded ||
					 (jump->flow == FLOW_JUMP && jump->indirect);
		if (jump->flow == FLOW_RETURN) {
			code->links[i].next_jump = code->first_return;
			code->first_return = i;
		}
		if (!is_direct_jump(jump))
			continue;
		target = code_find(code, jump->target);
		if (target == NO_INDEX) {
			follow_jump_out(cache, code, jump->target);
			continue;
		}
		code->links[i].next_jump = code->links[target].first_jump;
		code->links[target].first_jump = i;
	}
}

/* Padding that nothing leads to never runs, and so is no way into the label behind it. */
static void link_neighbours(struct code *code)
{
	bool previous_runs = false;

	for (uint32_t i = 0; i < code->nr; i++) {
		const struct instruction *previous = i ? &code->instructions[i - 1] : NULL;
		struct links *links = &code->links[i];
		bool labelled = !i || links->first_jump != NO_INDEX || links->from_outside;

		links->after_previous = previous_runs && falls_through(previous);
		links->after_call = previous && previous->flow == FLOW_CALL;
		previous_runs = true;
		if (!labelled && !links->after_previous && !links->after_call) {
			previous_runs = !code->instructions[i].padding;
			links->from_outside = true;
		}
		links->block = labelled || !links->after_previous || is_branch(previous) ?
				       i :
				       code->links[i - 1].block;
		code->links[links->block].block_length++;
	}
}

void code_link(struct code_cache *cache, struct code *code)
{
	if (code->linked || !code->nr)
		return;
	code->linked = true;
	link_jumps(cache, code);
	mark_jumps_from_nearby(cache, code);
	link_neighbours(code);
}
