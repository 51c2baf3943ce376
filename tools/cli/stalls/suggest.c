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
		fprintf(out, "%s/%s/", breakdown->core_type, breakdown->event_to_sample);
	else
		fputs(breakdown->event_to_sample, out);
	print_target(out, target);
	if (!target->command && !target_is_named(target))
		fputs(" -- COMMAND", out);
	fclose(out);
	return text;
}

/*
 * Encodings work with any perf, whatever events it knows. A name brings the file back
 * readable, but would replace a hybrid part's core type. Slots go by the kernel's names.
 */
static void print_perf_event(FILE *out, const struct stalls_event *event, enum role role,
			     const char *core_type)
{
	if (!event->config)
		fputs(event->name, out);
	else if (role <= EV_METRIC_MEMORY && !(event->config & 0xff))
		fprintf(out, "%s/%s/", core_type ?: "cpu", event->name);
	else if (core_type)
		fprintf(out, "%s/config=%#" PRIx64 "/", core_type, event->config);
	else
		fprintf(out, "r%" PRIx64 "/name=%s/", event->config, event->name);
}

static void print_perf_group(FILE *out, const struct stalls_model *model, uint64_t roles,
			     const char *core_type)
{
	/* perf drops a whole group for one event that the CPU lacks. */
	bool grouped = model != &generic_model && (roles & (roles - 1));
	const char *before = grouped ? " -e '{" : " -e '";

	for_each_role(role, roles) {
		fputs(before, out);
		print_perf_event(out, model_event_for(model, role), role, core_type);
		before = ",";
	}
	if (roles)
		fputs(grouped ? "}'" : "'", out);
}

/*
 * The NMI watchdog usually holds the cycle counter, and perf never schedules a group that
 * then needs one counter more. Beside it, a full group leaves its cycles to be counted apart,
 * at the price that they are of other turns.
 */
static void print_perf_groups(FILE *out, const struct stalls_request *request, unsigned int type,
			      bool beside_watchdog)
{
	const struct event_set *set = request->set;
	const struct stalls_model *model = request->models[type];
	const char *core_type = set->model->nr_core_types > 1 ? set->model->core_types[type].name :
								NULL;
	uint64_t apart = 0;

	for (unsigned int group = 1; group <= set->nr_groups; group++) {
		int vacant = __builtin_popcountll(set->counters[type] & PMUSTALL_GENERAL_COUNTERS);
		uint64_t roles = 0, cycles = 0;

		for (const struct event *event = set->events; event < set->events + set->nr;
		     event++) {
			if (event->request.group != group ||
			    (model != &generic_model && !event_encoding(&event->request, type)))
				continue;
			roles |= MEMBER(event->role);
			vacant -= !event->fixed;
		}
		if (beside_watchdog && model != &generic_model && vacant <= 0)
			cycles = roles & (MEMBER(EV_CYCLES) | MEMBER(EV_CYCLES_ANY));
		print_perf_group(out, model, roles & ~cycles, core_type);
		apart |= cycles;
	}
	for_each_role(role, apart)
		print_perf_group(out, model, MEMBER(role), core_type);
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
	bool whole_cores = request.smt == SMT_CORE;
	struct event_set set;
	int status;

	event_set_init(&set, model, NULL);
	if (model->guest && !access(PERF_PMU, F_OK))
		set.has_event = perf_has_event;
	status = plan_groups(&set, &request, error);
	if (!status) {
		bool generic = request.models[0] == &generic_model;

		fputs("perf stat", out);
		for (unsigned int type = 0; type < (generic ? 1 : model->nr_core_types); type++)
			print_perf_groups(out, &request, type, beside_watchdog);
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
