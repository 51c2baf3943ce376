// SPDX-License-Identifier: GPL-2.0
/* Command lines for the user to run next: record, and perf stat. */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/cli.h"
#include "cli/stalls/stalls.h"
#include "metrics/topdown/stalls.h"
#include "util/alloc.h"
#include "util/procfs.h"

#define PERF_PMU "/sys/bus/event_source/devices/cpu"
#define SAFE_IN_SHELL "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789%+,-./:=@_"

static void print_word(FILE *out, const char *word)
{
	if (*word && !word[strspn(word, SAFE_IN_SHELL)]) {
		fprintf(out, " %s", word);
		return;
	}
	fputs(" '", out);
	for (; *word; word++)
		fprintf(out, *word == '\'' ? "'\\%c'" : "%c", *word);
	fputc('\'', out);
}

/* perf and record spell a target alike. */
static void print_target(FILE *out, const struct target_options *target)
{
	if (target->task_list)
		fprintf(out, " -%c %s", target->thread ? 't' : 'p', target->task_list);
	if (target->all_cpus || (target->cgroup && !target->cpu_list))
		fputs(" -a", out);
	if (target->cgroup) {
		fputs(" -G", out);
		print_word(out, target->cgroup);
	}
	if (target->cpu_list)
		fprintf(out, " -C %s", target->cpu_list);
	if (target->command)
		fputs(" --", out);
	for (char **word = target->command; word && *word; word++)
		print_word(out, *word);
}

char *stalls_record_command(const struct breakdown *breakdown, const struct target_options *target)
{
	size_t length;
	char *text;
	FILE *out;

	if (!breakdown->event_to_sample)
		return NULL;
	out = allocated(open_memstream(&text, &length));
	fputs("pmustall-read record -g -e ", out);
	if (breakdown->core_type && !strncmp(breakdown->core_type, "cpu_", 4))
		fprintf(out, "%s/%s/%s", breakdown->core_type, breakdown->event_to_sample,
			breakdown->precision ?: "");
	else
		fprintf(out, "%s%s%s", breakdown->event_to_sample, breakdown->precision ? ":" : "",
			breakdown->precision ?: "");
	print_target(out, target);
	if (!target->command && !target_is_named(target))
		fputs(" -- COMMAND", out);
	fclose(out);
	return text;
}

/* perf wants the slots first in a group, and the bytes of PERF_METRICS next. */
enum perf_rank {
	SLOTS_EVENT,
	METRICS_EVENT,
	OTHER_EVENT
};

static enum perf_rank perf_rank(const struct event *event)
{
	if (!strcmp(event->generic ?: "", "slots"))
		return SLOTS_EVENT;
	return strncmp(event->generic ?: "", "topdown-", 8) ? OTHER_EVENT : METRICS_EVENT;
}

/*
 * Encodings work with any perf, whatever events it knows. A name brings the file back
 * readable, but would replace a hybrid part's core type. Slots go by the kernel's names.
 */
static void print_perf_event(FILE *out, const struct event *event, unsigned int type)
{
	const struct pmustall_encoding *encoding = &event->request.encodings[type];
	struct spelling spelling = spelling_parse(event->name);
	char extra[40] = "";

	if (encoding->extra)
		snprintf(extra, sizeof(extra), ",config1=%#" PRIx64, (uint64_t)encoding->extra);
	if (perf_rank(event) != OTHER_EVENT)
		fprintf(out, "%s/%s/", spelling.core_type ?: "cpu", spelling.name);
	else if (spelling.core_type || strchr(event->name, '/'))
		fprintf(out, "%s/config=%#" PRIx64 "%s/", spelling.core_type ?: "cpu",
			(uint64_t)encoding->config, extra);
	else
		fprintf(out, "r%" PRIx64 "/name=%s%s/", (uint64_t)encoding->config, event->name,
			extra);
	if (spelling.modes != COUNTS_BOTH)
		fputc(spelling.modes == COUNTS_USER ? 'u' : 'k', out);
}

static void print_perf_group(FILE *out, const struct event *const *events, unsigned int nr,
			     unsigned int type)
{
	const char *before = nr > 1 ? " -e '{" : " -e '";

	for (enum perf_rank rank = SLOTS_EVENT; rank <= OTHER_EVENT; rank++) {
		for (unsigned int i = 0; i < nr; i++) {
			if (perf_rank(events[i]) != rank)
				continue;
			fputs(before, out);
			print_perf_event(out, events[i], type);
			before = ",";
		}
	}
	if (nr)
		fputs(nr > 1 ? "}'" : "'", out);
}

static bool is_in_group(const struct event *event, unsigned int group, unsigned int type)
{
	return event->request.group == group && event_encoding(&event->request, type);
}

static bool is_full(const struct event_set *set, unsigned int group, unsigned int type)
{
	int vacant = __builtin_popcountll(set->counters[type] & PMUSTALL_GENERAL_COUNTERS);

	for (const struct event *event = set->events; event < set->events + set->nr; event++)
		vacant -= is_in_group(event, group, type) && !event->fixed;
	return vacant <= 0;
}

/* Their place among those that are counted apart: of one thread, or of the whole core. Else -1. */
static int cycles_index(const struct event *event)
{
	if (event->generic && !strcmp(event->generic, "cycles"))
		return 0;
	return strstr(event->name, "CPU_CLK_UNHALTED.THREAD_ANY") ? 1 : -1;
}

/*
 * The NMI watchdog usually holds the cycle counter, and perf never schedules a group that
 * then needs one counter more. Beside it, a full group leaves its cycles to be counted apart,
 * at the price that they are of other turns.
 */
static void print_perf_groups(FILE *out, const struct event_set *set, unsigned int type,
			      bool beside_watchdog)
{
	const struct event *members[PMUSTALL_EVENT_LIMIT], *apart[2] = { 0 };

	for (unsigned int group = 1; group <= set->nr_groups; group++) {
		bool crowded = beside_watchdog && is_full(set, group, type);
		unsigned int nr = 0;

		for (const struct event *event = set->events; event < set->events + set->nr;
		     event++) {
			if (!is_in_group(event, group, type))
				continue;
			if (crowded && cycles_index(event) >= 0)
				apart[cycles_index(event)] = event;
			else
				members[nr++] = event;
		}
		print_perf_group(out, members, nr, type);
	}
	print_perf_group(out, &apart[0], !!apart[0], type);
	print_perf_group(out, &apart[1], !!apart[1], type);
}

/* perf drops a whole group for one event that the CPU lacks, so generic ones stand alone. */
static void print_by_name(FILE *out, const struct event_set *set, bool generic)
{
	for (unsigned int group = 0; group <= (generic ? set->nr_groups : 0); group++) {
		char *names = NULL;

		for (const struct event *event = set->events; event < set->events + set->nr;
		     event++)
			if (event->request.group == group)
				list_append(&names, ",", "%s",
					    strcmp(event->name, "TSC") ? event->name : "msr/tsc/");
		if (names)
			fprintf(out, " -e '%s'", names);
		free(names);
	}
}

/* In a guest. Linux lists the term "any" also where it refuses it, so that is never used. */
static bool perf_has_event(unsigned int cpu, uint64_t config)
{
	if (config & INTEL_SELECT_ANY_THREAD)
		return false;
	return config & 0xff || !access(PERF_PMU "/events/topdown-retiring", F_OK);
}

int stalls_print_perf_command(FILE *out, struct cpu_model *model, struct stalls_request request,
			      const struct target_options *target, struct error *error)
{
	/* A model that was named is another machine, whose watchdog we cannot see. */
	bool beside_watchdog = !*model->cpuid || *proc_read(PMUSTALL_WATCHDOG_SYSCTL).text == '1';
	bool whole_cores = request.options.smt == SMT_CORE;
	struct event_set set;
	int status;

	event_set_init(&set, model, NULL);
	if (model->guest && !access(PERF_PMU, F_OK))
		set.has_event = perf_has_event;
	status = plan_groups(&set, &request, error);
	if (!status) {
		bool generic = builtin_is(request.models[0], "generic");

		if (!request.options.smt && request.depends_on_smt)
			cli_note(
				"this is for SMT off; if that machine has it on, add --smt thread or core");
		fputs("perf stat", out);
		for (unsigned int type = 0; !generic && type < model->nr_core_types; type++)
			print_perf_groups(out, &set, type, beside_watchdog);
		print_by_name(out, &set, generic);
		if (whole_cores && !target_is_cpus(target))
			fputs(" -a", out);
		print_target(out, target);
		fputc('\n', out);
		if (generic)
			cli_note(
				"there is no top-down model for %s or for what it offers, so these are generic events",
				model->name);
	}
	event_set_clear(&set);
	free(request.lacks);
	return status;
}
