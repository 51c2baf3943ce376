// SPDX-License-Identifier: GPL-2.0
#include <string.h>

#include "cli/counting.h"
#include "util/procfs.h"

#define LONGEST_INTERVAL_MS (24 * 3600 * 1000)

static int parse_from(void *options, const char *path)
{
	struct counting *counting = options;

	if (counting->from)
		return cli_usage_error(
			"--from reads one file. 'pmustall-read diff A B' compares two. For several, each as a run of its own: cat A B | pmustall-read %s --from -",
			cli_command->name);
	counting->from = path;
	counting->short_from = !strcmp(cli_option_name, "-i");
	return 0;
}

const struct cli_option counting_options[] = {
	{ "interval", 'I', "MS", "a result for every MS milliseconds",
	  CLI_SET(struct counting, interval_ms), .min = 1, .max = LONGEST_INTERVAL_MS },
	{ "interval-print", .flags = OPTION_ALIAS },
	{ "from", 0, "FILE", "read the output of perf stat, or our JSON or CSV; also -i FILE",
	  .parse = parse_from },
	{ NULL, 'i', "FILE", .parse = parse_from },
	{ "output", 'o', "FILE",
	  "write there (default: standard error while a COMMAND runs, else standard output)",
	  CLI_SET(struct counting, output_path) },
	{ CLI_GROUP(struct counting, format, format_options) },
	{ CLI_GROUP(struct counting, target, target_options) },
	{},
};

static void explain_short_from(struct counting *counting)
{
	if (counting->short_from)
		cli_note(
			"-i is short for --from FILE, not perf's --no-inherit; to measure a command, leave it out");
	counting->short_from = false;
}

int counting_finish(struct counting *counting, char **words)
{
	if (!counting->from)
		return cli_target_finish(&counting->target, words);
	if (!*words && !cli_target_given(&counting->target) && !counting->interval_ms)
		return 0;
	explain_short_from(counting);
	return cli_usage_error(
		"--from reads one file of saved counts, so it takes no target or -I");
}

enum smt_mode counting_machine_smt(const struct counting *counting)
{
	const struct target_options *target = &counting->target;

	if (*proc_read("/sys/devices/system/cpu/smt/active").text != '1')
		return SMT_OFF;
	/* A list of CPUs may have one thread of a core and not the other. */
	return target_is_cpus(target) && !target->cpu_list ? SMT_CORE : SMT_THREAD;
}

int counting_open_output(struct counting *counting, struct error *error)
{
	if (!counting->out)
		counting->out = cli_open_output(counting->output_path,
						counting->target.command ? stderr : stdout, error);
	return counting->out ? 0 : -1;
}

int counting_close_output(struct counting *counting, int status)
{
	struct error error;

	if (!counting->out) {
		if (status)
			explain_short_from(counting);
	} else if (status && !cli_flush_output(counting->out, false) && !ftell(counting->out)) {
		cli_discard_output(counting->out);
	} else if (cli_close_output(counting->out, counting->output_path, &error)) {
		return cli_fail(&error);
	}
	return status;
}
