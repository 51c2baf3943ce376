// SPDX-License-Identifier: GPL-2.0
/* record and report --sort cgroup, while cgroups come and go. */
#include <err.h>
#include <sys/mount.h>
#include <sys/stat.h>

#include "cgroup.h"
#include "reader-test.h"
#include "scratch.h"
#include "synth.h"
#include "util/alloc.h"

#define TIME_LIMIT 200
#define PERIOD "10000" /* so a loop of N iterations has N / 5,000 samples */

/*
 * `within CGROUP ITERATIONS` runs a loop there, and `briefly` also makes and removes the cgroup.
 * After `unseen` the recorder reads nothing until the script ends.
 */
#define FUNCTIONS                                                                  \
	"within() { sh -c 'echo $$ >$0/cgroup.procs; exec $1 $2' $1 $LOOP $2; }\n" \
	"briefly() { mkdir $1; within $1 $2; rmdir $1; }\n"                        \
	"unseen() { trap 'kill -CONT $PPID' EXIT; kill -STOP $PPID; }\n"           \
	"LOOP=" WORKLOAD("loop") "\n"

FIXTURE(cgroups)
{
	char *top;
	const char *trace;
};

FIXTURE_SETUP(cgroups)
{
	if (!has_cgroups())
		SKIP(return, "the kernel has no cgroup v2");
	self->top = cgroup_create(NULL);
	self->trace = scratch_path("trace");
	MUST(!chdir(self->top));
	/* As an init system does. Until the first such write, the side band hears of no cgroup. */
	MUST(write_setting("../../cgroup.subtree_control", "+pids"));
}

FIXTURE_TEARDOWN(cgroups)
{
}

static struct json_object *record_and_report(const char *trace, const char *script)
{
	/* QEMU's Arm interrupts in time only for cycles, and takes one for each instruction. */
	const char *event = USER_WORK;
	struct run record = run_reader("record", "-e", event, "-c", PERIOD, "-o", trace, "--", "sh",
				       "-ec", script);

	if (record.status)
		errx(EXIT_FAILURE, "record ended with %d: %s", record.status, record.err);
	return report_json(trace, "--sort", "cgroup,object");
}

/* The loop's samples in the cgroups whose names begin with @prefix, or equal it with @whole. */
static uint64_t loop_samples(struct json_object *report, const char *name, bool whole)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < json_object_array_length(json_at(report, "/rows")); i++)
		if (!strncmp(json_string_at(report, "/rows/%zu/cgroup", i), name,
			     strlen(name) + whole) &&
		    !strcmp(json_string_at(report, "/rows/%zu/object", i), WORKLOAD("loop")))
			sum += json_u64_at(report, "/rows/%zu/samples", i);
	return sum;
}

/* Where the period begins, and skid, can move a sample at either end of a loop. */
#define EXPECT_ABOUT(expected, samples) \
	EXPECT_GE(2, llabs((long long)(samples) - (expected))) TH_LOG("%d samples", (int)(samples))

static uint64_t samples_in(struct json_object *report, const char *top, const char *below)
{
	return loop_samples(report, xasprintf("%s/%s", strstr(top, "/test-"), below), true);
}

TEST_F_TIMEOUT(cgroups, those_that_come_and_go_keep_their_paths, TIME_LIMIT)
{
	struct json_object *report;

	MUST(!mkdir("stays", 0755) && !mkdir("goes", 0755));
	report = record_and_report(self->trace,
				   FUNCTIONS "within stays 500000\n"
					     "mkdir stays/comes; within stays/comes 1000000\n"
					     "unseen; within goes 1500000; rmdir goes\n"
					     "briefly brief 1500000; briefly brief 500000");
	EXPECT_ABOUT(100, samples_in(report, self->top, "stays"));
	EXPECT_ABOUT(200, samples_in(report, self->top, "stays/comes"));
	EXPECT_ABOUT(300, samples_in(report, self->top, "goes"));
	EXPECT_ABOUT(400, samples_in(report, self->top, "brief"));
	EXPECT_EQ(0, loop_samples(report, "[", false));
}

/*
 * The side band then tells of that hierarchy, whose IDs are also those of cgroups of v2.
 * A cgroup's files take IDs too, five in v1, so it takes five of v2 for one to be the same.
 */
TEST_F_TIMEOUT(cgroups, none_takes_the_path_of_a_v1_cgroup, TIME_LIMIT)
{
	const char *v1 = scratch_path("v1");
	struct json_object *report;

	MUST(!mkdir(v1, 0755) && !mount("none", v1, "cgroup", 0, "perf_event"));
	MUST(!setenv("V1", v1, 1));
	report = record_and_report(self->trace, FUNCTIONS
				   "mkdir comes; within comes 500000\n"
				   "unseen; for i in 1 2 3 4 5; do briefly brief 200000; done\n"
				   "mkdir last; last=$(stat -c %i last); id=0; cd $V1\n"
				   "while [ $id -lt $last ]; do\n"
				   "	mkdir wrong; id=$(stat -c %i wrong); rmdir wrong\n"
				   "done");
	MUST(!umount(v1));
	EXPECT_ABOUT(100, samples_in(report, self->top, "comes"));
	EXPECT_LE(5 * 39, loop_samples(report, "[cgroup ", false));
	EXPECT_EQ(0, report_samples(report, "cgroup", "/wrong"));
}

TEST_HARNESS_MAIN
