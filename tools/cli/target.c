// SPDX-License-Identifier: GPL-2.0
/* TARGET and the measuring options. */
#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/target.h"
#include "util/file.h"
#include "util/ranges.h"

#define LARGEST_RING (1U << 31)

/* As perf does, takes pages or a size with a unit, and rounds up to a power of two. */
static int parse_ring_size(void *field, const char *text)
{
	static const char units[] = "BKMG";
	uint32_t *bytes = field;
	char *end;
	unsigned long long number = strtoull(text, &end, 10);
	const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;
	uint64_t scale = unit ? 1ULL << 10 * (unit - units) : (uint64_t)getpagesize();

	if (!isdigit((unsigned char)*text) || (*end && (!unit || end[1])) || !number ||
	    number > LARGEST_RING / scale)
		return cli_usage_error(
			"-m takes a number of pages or a size such as 4M, up to 2G, not '%s'",
			text);
	for (*bytes = getpagesize(); *bytes < number * scale;)
		*bytes *= 2;
	return 0;
}

static int parse_tasks(void *field, const char *text)
{
	struct target_options *target = field;
	bool valid = ranges_are_valid(text) && !strchr(text, '-');
	const char *list = text;

	if (target->task_list)
		return cli_usage_error("give one -p or -t; it takes a list, such as 812,907");
	for (struct id_range range; ranges_next(&list, &range);)
		valid &= range.first && range.first <= INT_MAX;
	if (!valid)
		return cli_usage_error("%s takes a number or a list, such as 812,907, not '%s'",
				       cli_option_name, text);
	target->task_list = text;
	target->thread = !strcmp(cli_option_name, "-t");
	return 0;
}

static int parse_cgroup(void *field, const char *text)
{
	const char **cgroup = field;

	if (*cgroup || !*text)
		return cli_usage_error("-G takes one cgroup, such as system.slice/nginx.service");
	*cgroup = text;
	return 0;
}

static int parse_cpus(void *list, const char *text)
{
	*(const char **)list = text;
	if (!ranges_are_valid(text))
		return cli_usage_error("-C takes a list of CPUs such as 0,2-3, not '%s'", text);
	return 0;
}

static int parse_via(void *field, const char *text)
{
	enum via *via = field;

	*via = !strcmp(text, "module") ? VIA_MODULE : !strcmp(text, "perf") ? VIA_PERF : VIA_ANY;
	return *via ? 0 : cli_usage_error("--via takes module or perf, not '%s'", text);
}

#define SET(member) CLI_SET(struct target_options, member)
#define PARSE(member, function) CLI_PARSE(struct target_options, member, function)

const struct cli_option claim_options[] = {
	{ "via", 0, "module|perf",
	  "how to measure (default: the module where it can, else perf events)",
	  PARSE(via, parse_via) },
	{ "wait", 0, NULL, "queue behind another measurement, or perf", SET(wait) },
	{ "keep-watchdog", 0, NULL, "never pause the NMI watchdog", SET(keep_watchdog) },
	{},
};

const struct cli_option target_options[] = {
	{ .help = "TARGET is [--] COMMAND..., from its exec on, with its threads and children. Or it is one of these, which end with Ctrl-C or with a COMMAND beside them:" },
	{ "pid", 'p', "PID,...", "running processes, with their threads and new children",
	  .parse = parse_tasks },
	{ "tid", 't', "TID,...", "running threads, and what they create", .parse = parse_tasks },
	{ "cgroup", 'G', "PATH",
	  "a cgroup and its descendants, by its path below the cgroup v2 mount",
	  PARSE(cgroup, parse_cgroup) },
	{ "all-cpus", 'a', NULL, "everything that runs", SET(all_cpus) },
	{ "cpu", 'C', "LIST", "only on these CPUs, such as 0,2-3", PARSE(cpu_list, parse_cpus) },
	{ .help = "Measuring:", .group = claim_options },
	{ "user", 0, "NAME", "run COMMAND as this user", SET(user) },
	{ "guests", 0, NULL, "include code that runs in KVM's guests", SET(guests) },
	{ "mmap-pages", 'm', "N", "each CPU's ring, in pages or with a unit: 512K, 4M",
	  PARSE(ring_bytes, parse_ring_size) },
	{ "cpu-model", 0, "NAME", "use this model's events, such as ivybridge", SET(cpu_model) },
	{ "events-dir", 0, "DIR", "where the vendors' event lists are", SET(events_dir) },
	{},
};

bool cli_target_given(const struct target_options *target)
{
	return target->command || target_is_named(target) || target->user || target->wait ||
	       target->via || target->keep_watchdog || target->guests || target->ring_bytes;
}

int cli_target_finish(struct target_options *target, char **words)
{
	struct stat program;

	if (*words && strchr(*words, '/') && !stat(*words, &program))
		file_note_input(&program);
	target->command = *words ? words : NULL;
	target->notes = &command_notes;
	if (!target->command && !target_is_named(target))
		return cli_usage_error(
			"nothing to measure: give a command, -p PID, -G CGROUP, -a or -C LIST");
	if (target->task_list && (target->all_cpus || target->cgroup))
		return cli_usage_error("%s and -%c some tasks: choose one",
				       target->cgroup ? "-G measures a cgroup" :
							"-a measures everything",
				       target->thread ? 't' : 'p');
	if (target->user && !target->command)
		return cli_usage_error("--user needs a command to run");
	return 0;
}
