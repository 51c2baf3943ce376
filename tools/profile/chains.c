// SPDX-License-Identifier: GPL-2.0
/* A function that keeps no frame pointer hides its caller from a chain of them, or ends it. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "profile/chains.h"
#include "symbols/unwind_table.h"
#include "util/alloc.h"

#define GOOD_SHARE 0.99

/* For struct function's role. */
enum {
	ROLE_KNOWN = 1 << 0,
	ROLE_STARTS_THREAD = 1 << 1, /* only start-up code calls it */
	ROLE_CALLS_CHECKED = 1 << 2,
	ROLE_CALLS_WITHOUT_FRAME = 1 << 3,
};

struct chain_judge {
	const struct unwind_machine *machine; /* NULL if no tables can be read */
	struct unwind_rules *rules;
	struct function *missing;
};

static struct unwind_table *borrow_table(void *context, void *object)
{
	const struct chain_judge *judge = context;

	return unwind_table_borrow(judge->machine, object_image(object)->elf);
}

struct chain_judge *chain_judge_new(unsigned int machine, struct function *missing)
{
	struct chain_judge *judge = xcalloc(1, sizeof(*judge));

	judge->machine = unwind_machine(machine);
	judge->rules = unwind_rules_new(borrow_table, judge);
	judge->missing = missing;
	return judge;
}

void chain_judge_free(struct chain_judge *judge)
{
	unwind_rules_free(judge->rules);
	free(judge);
}

static bool is_named(const struct function *function, const char *const *names)
{
	size_t length = function ? strcspn(function->linkage_name, "@") : 0;

	for (; length && *names; names++)
		if (strlen(*names) == length && !strncmp(function->linkage_name, *names, length))
			return true;
	return false;
}

static bool holds_entry_point(const struct function *function)
{
	const struct image *image = object_image(function->object);
	GElf_Ehdr header;

	return image && gelf_getehdr(image->elf, &header) && header.e_entry >= function->start &&
	       header.e_entry < function->end;
}

static bool starts_thread(struct function *function)
{
	static const char *const starts[] = {
		"main",
		"_start",
		"__libc_start_main",
		"__libc_start_call_main",
		"start_thread",
		"clone",
		"__clone",
		"clone3",
		"__clone3",
		"runtime.goexit",
		"runtime.goexit.abi0",
		NULL,
	};
	/* A stripped glibc has no names for the callers of main() and of threads. These follow them. */
	static const char *const followers[] = { "__libc_start_main", "pthread_create", NULL };

	if (!(function->role & ROLE_KNOWN)) {
		bool unnamed = function->end && function->rank == RANK_UNNAMED &&
			       function->object->kind == OBJECT_FILE;

		function->role |= ROLE_KNOWN;
		if (is_named(function, starts) || holds_entry_point(function) ||
		    (unnamed &&
		     is_named(symtab_neighbour(&function->object->symtab, function, 1), followers)))
			function->role |= ROLE_STARTS_THREAD;
	}
	return function->role & ROLE_STARTS_THREAD;
}

/* Code without unwind tables gets the benefit of the doubt. */
static bool lacks_frame(const struct chain_judge *judge, const struct place *place)
{
	struct object *object = place->function->object;
	const struct unwind_rule *rule;

	if (!judge->machine || !object_image(object))
		return false;
	rule = unwind_rule_at(judge->rules, object, place->address);
	return unwind_has_cfi(rule) && !rule->keeps_frame_pointer;
}

/* A function has the same frame at all of its calls, so one look serves. */
static bool calls_without_frame(const struct chain_judge *judge, const struct place *place)
{
	struct function *function = place->function;

	if (!(function->role & ROLE_CALLS_CHECKED) && function->end)
		function->role |= ROLE_CALLS_CHECKED |
				  (lacks_frame(judge, place) ? ROLE_CALLS_WITHOUT_FRAME : 0);
	return function->role & ROLE_CALLS_WITHOUT_FRAME;
}

/* @inner is where user code stood, and its callers begin at @at. */
static enum chain_end judge_pointers(const struct chain_judge *judge, struct place inner,
				     struct callchain *chain, struct place *places, size_t at)
{
	enum chain_end end = CHAIN_COMPLETE;

	for (bool first = true; !starts_thread(inner.function); first = false) {
		if (at == chain->nr || places[at].function->object->kind == OBJECT_NONE)
			return CHAIN_NO_FRAME_POINTER;
		if (first ? lacks_frame(judge, &inner) : calls_without_frame(judge, &inner)) {
			end = CHAIN_SKIPS_CALLERS;
			if (chain->nr + 1 < MAX_CALLERS) {
				memmove(places + at + 1, places + at,
					(chain->nr++ - at) * sizeof(*places));
				places[at++] = (struct place){ judge->missing };
			}
		}
		inner = places[at++];
	}
	return end;
}

enum chain_end chain_judge(struct chain_judge *judge, const struct sample *sample,
			   struct callchain *chain, struct place *places)
{
	enum chain_end end = sample_chain_end(sample->raw);
	size_t first_user = chain->nr_kernel;

	if (end != CHAIN_UNCHECKED)
		return end;
	if (sample->raw->mode == PMUSTALL_MODE_USER)
		return judge_pointers(judge, sample->landed, chain, places, first_user);
	if (first_user < chain->nr)
		return judge_pointers(judge, places[first_user], chain, places, first_user + 1);
	/* A kernel thread, or a task that has given up its memory. The idle task has pid 0. */
	return chain->nr || !sample->raw->pid ? CHAIN_COMPLETE : CHAIN_NO_REGISTERS;
}

uint64_t chain_judge_facts(const struct chain_judge *judge, const struct sample *sample)
{
	enum chain_end end = sample_chain_end(sample->raw);
	bool in_user = sample->raw->mode == PMUSTALL_MODE_USER;
	bool hides_caller = end == CHAIN_UNCHECKED && in_user &&
			    lacks_frame(judge, &sample->landed);

	return end << 3 | in_user << 2 | hides_caller << 1 | !sample->raw->pid;
}

double chains_share(const struct event_summary *event, enum chain_end end)
{
	double all = 0;

	for (unsigned int i = 0; i < NR_CHAIN_ENDS; i++)
		all += event->chains[i];
	return all > 0 ? event->chains[end] / all : NAN;
}

static double complete_percent(const struct event_summary *event)
{
	return floor(1000 * chains_share(event, CHAIN_COMPLETE)) / 10;
}

struct coverage_text chains_text(const struct event_summary *event)
{
	struct coverage_text text = { "" };

	if (!isnan(complete_percent(event)))
		snprintf(text.text, sizeof(text.text), "%.1f%% of call chains complete",
			 complete_percent(event));
	return text;
}

void chains_warn(struct notes *notes, const struct event_summary *event, const char *name)
{
	static const char *const causes[NR_CHAIN_ENDS] = {
		[CHAIN_OUT_OF_STACK] =
			"go beyond the 48 KiB of stack that are copied, or on to another stack",
		[CHAIN_SHORTENED] =
			"had their stacks shortened so that no sample would be lost. Lower the rate (-F), or raise -m and ulimit -l",
		[CHAIN_NO_CFI] =
			"end in code with neither unwind tables nor frame pointers. A JVM needs -XX:+PreserveFramePointer",
		[CHAIN_BAD_FRAME] = "end where the unwind tables do not match the stack",
		[CHAIN_MAX_STACK] = "end at --max-stack",
		[CHAIN_NO_FRAME_POINTER] =
			"end in code without frame pointers. On a 64-bit system, record with -g, which needs none",
		[CHAIN_SKIPS_CALLERS] =
			"leave out callers, at [missing]. On a 64-bit system, record with -g, which needs no frame pointers",
		[CHAIN_NO_REGISTERS] = "were taken where the task's registers were not to be had",
	};
	double complete = chains_share(event, CHAIN_COMPLETE);
	unsigned int worst = CHAIN_COMPLETE + 1;

	/* In a short run, the few samples that fall into the exec are a large part, and no news. */
	if (!(complete < GOOD_SHARE) || (complete > 0.5 && (1 - complete) * event->all.samples < 5))
		return;
	for (unsigned int i = worst; i < NR_CHAIN_ENDS; i++)
		if (event->chains[i] > event->chains[worst])
			worst = i;
	notes_add(
		notes, NOTE_WARNING, "incomplete-chains",
		"Only %.1f%% of the call chains of %s are complete, so totals are lower bounds, and their intervals allow for the rest. %.1f%% %s.",
		complete_percent(event), name, 100 * chains_share(event, worst), causes[worst]);
}
