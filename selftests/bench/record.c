// SPDX-License-Identifier: GPL-2.0
/*
 * record [--no-perf] EXAMPLES TEXT: the whole cost of `record` beside `perf record`, as every
 * instruction that the emulated machine retires from the recorder's start to its end. EXAMPLES
 * is a folder with zlib's programs minigzip, which packs TEXT, and enough.
 */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "must.h"
#include "run.h"
#include "util/alloc.h"
#include "vm/model/control.h"

#define SHORT_PERIOD 20000
#define LONG_PERIOD 200000
/* perf's start and end vary by millions of instructions, which must be small beside the samples. */
#define COPIES 24
#define TRACE "/tmp/trace"
#define TEXT "/tmp/text"

/* perf is spared the build IDs and the BPF programs, which we are not. */
#define PERF "perf record -B -N --no-bpf-event"
#define OURS "$READER record"

struct cost {
	double all, nmi, user; /* instructions; the rest of all is the kernel's */
	double samples, bytes;
};

static bool with_perf = true;

static struct cost meter(void)
{
	return (struct cost){
		.all = model_instructions(0, MODEL_BOTH_MODES),
		.nmi = model_tally(0, MODEL_NMI_INSTRUCTIONS),
		.user = model_instructions(0, MODEL_USER),
		.samples = model_tally(0, MODEL_NMIS),
	};
}

static struct cost difference(struct cost after, struct cost before, double units)
{
	return (struct cost){
		(after.all - before.all) / units,     (after.nmi - before.nmi) / units,
		(after.user - before.user) / units,   after.samples - before.samples,
		(after.bytes - before.bytes) / units,
	};
}

static struct cost recording_cost(const char *tool, const char *options, const char *command)
{
	struct cost before = meter(), after;
	struct run run =
		run_shell("exec %s -o " TRACE " %s -- %s >/dev/null", tool, options, command);
	struct stat status;

	after = meter();
	if (run.status)
		errx(EXIT_FAILURE, "%s failed: %s", tool, run.err);
	/* A sample that is dropped would look cheap. */
	if (!strcmp(tool, OURS) && !strstr(run.err, " 0 lost, throttled 0 times"))
		errx(EXIT_FAILURE, "%s", run.err);
	MUST(stat(TRACE, &status) == 0 && unlink(TRACE) == 0);
	after.bytes = status.st_size;
	run_free(&run);
	return difference(after, before, 1);
}

/* The command's own work, and the recorder's start and end, are the same at both periods. */
static struct cost sample_cost(const char *tool, const char *options, const char *command)
{
	static const int periods[] = { LONG_PERIOD, SHORT_PERIOD };
	struct cost costs[2];

	for (int i = 0; i < 2; i++) {
		char *all = xasprintf("-e instructions:u -c %d %s", periods[i], options);

		costs[i] = recording_cost(tool, all, command);
		free(all);
	}
	return difference(costs[1], costs[0], costs[1].samples - costs[0].samples);
}

static void print_parts(const char *tool, struct cost cost)
{
	printf("  %-9s %6.0f %6.0f %7.0f %6.0f %6.1f %8.0f", tool, cost.all, cost.nmi,
	       cost.all - cost.nmi - cost.user, cost.user, cost.bytes, cost.samples);
}

static void compare_samples(const char *work, const char *options, const char *command)
{
	struct cost ours = sample_cost(OURS, options, command), perf;

	printf("%s %s\n", work, options);
	print_parts("pmustall", ours);
	if (with_perf) {
		perf = sample_cost(PERF, options, command);
		printf(" %6.3f  0.50\n", ours.all / perf.all);
		print_parts("perf", perf);
	}
	putchar('\n');
}

static void compare_start_and_end(void)
{
	double ours = recording_cost(OURS, "", "true").all, perf;

	printf("record -- true: %.1f million", ours / 1e6);
	if (with_perf) {
		perf = recording_cost(PERF, "", "true").all;
		printf(", perf %.1f million; ratio %.3f, target 0.05", perf / 1e6, ours / perf);
	}
	putchar('\n');
}

int main(int argc, char **argv)
{
	char *gzip, *enough;

	with_perf = argc < 2 || strcmp(argv[1], "--no-perf");
	argv += !with_perf;
	if (argc != 3 + !with_perf || !model_present())
		errx(2, "run this through 'make bench ONLY=record'");
	enough = xasprintf("%s/enough 210 9 15", argv[1]);
	gzip = xasprintf("%s/minigzip -9 -c " TEXT, argv[1]);
	MUST(!run_shell("for i in $(seq %d); do cat %s; done >" TEXT, COPIES, argv[2]).status);
	setlinebuf(stdout);
	/* The first recording of a file also copies it to the build-ID cache. */
	recording_cost(OURS, "-e cpu-clock", gzip);
	recording_cost(OURS, "-e cpu-clock", enough);
	model_force_tracing(true);
	printf("\nEmulated %s: all instructions of the machine, for each sample\n",
	       model_profile());
	printf("  %-9s %6s %6s %7s %6s %6s %8s %6s  %s\n", "", "whole", "NMI", "kernel", "user",
	       "bytes", "samples", "ratio", "target");
	compare_samples("minigzip", "", gzip);
	compare_samples("minigzip, whose library has no frame pointers,", "--call-graph fp", gzip);
	compare_samples("enough, which has them and recurses,", "--call-graph fp", enough);
	compare_start_and_end();
	return 0;
}
