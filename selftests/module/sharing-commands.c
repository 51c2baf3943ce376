// SPDX-License-Identifier: GPL-2.0
/* Several readers at once, as two people on one machine would run them. */
#include <fcntl.h>
#include <limits.h>
#include <sys/personality.h>
#include <sys/stat.h>

#include "lib/reader-test.h"
#include "lib/scratch.h"
#include "util/alloc.h"

#define NO_VICTIM 3

/* A count of a checksum, which runs for as long as its input stays open. */
struct job {
	struct run reader;
	int input;
	const char *result;
};

static struct job start_job(const char *name)
{
	const char *fifo = scratch_path(name);
	struct job job = { .result = xasprintf("%s.json", fifo) };

	MUST(!mkfifo(fifo, 0600) || errno == EEXIST);
	job.reader = start_reader("stat", "--json", "-o", job.result, "-e", "instructions:u",
				  "sha256sum", fifo);
	/* This succeeds once the command has opened the other end. */
	WAIT_UNTIL((job.input = open(fifo, O_WRONLY | O_NONBLOCK | O_CLOEXEC)) >= 0);
	return job;
}

static int64_t finish_job(struct job *job)
{
	/* It fits the pipe, so the command reads it in the same pieces each time. */
	static const char block[8 * PIPE_BUF];
	struct json_object *result;

	MUST(write(job->input, block, sizeof(block)) == sizeof(block) && !close(job->input));
	run_wait(&job->reader);
	MUST(!job->reader.status);
	result = parse_json(read_whole_file(job->result, NULL));
	MUST(!json_object_array_length(json_at(result, "/warnings")));
	return (int64_t)json_u64_at(result, "/events/0/count");
}

static void run_three(struct __test_metadata *_metadata, int victim, int signal, int64_t alone)
{
	const char *trace = scratch_path("trace");
	struct run recorder =
		start_reader("record", "-a", "-e", "cycles:u", "-c", "100003", "-o", trace);
	struct job jobs[2];

	wait_until_measuring(&recorder);
	jobs[0] = start_job("a");
	jobs[1] = start_job("b");
	EXPECT_EQ(current_info().nr_measurements, 3);
	if (victim != NO_VICTIM) {
		struct run *reader = victim < 2 ? &jobs[victim].reader : &recorder;

		MUST(!kill(reader->pid, signal));
		if (victim < 2)
			close(jobs[victim].input);
		run_wait(reader);
		EXPECT_EQ(current_info().nr_measurements, 2);
	}
	for (int i = 0; i < 2; i++)
		if (i != victim)
			EXPECT_COUNT(finish_job(&jobs[i]), alone);
	if (victim == 2)
		return;
	interrupt(&recorder);
	EXPECT_EQ(recorder.status, 0);
	EXPECT_SAID(run_reader("report", "--sort", "comm", trace).out, "sha256sum");
}

static int64_t count_alone(void)
{
	struct job job;

	/* The command's count must not depend on where its stack lands. */
	MUST(personality(ADDR_NO_RANDOMIZE) >= 0);
	unpin();
	job = start_job("a");
	return finish_job(&job);
}

TEST_F_TIMEOUT(pmu, two_commands_beside_a_recording_count_what_each_counts_alone, 300)
{
	REQUIRE_INSTRUCTIONS();
	run_three(_metadata, NO_VICTIM, 0, count_alone());
}

TEST_F_TIMEOUT(pmu, stopping_or_killing_any_one_leaves_the_others_exact, 1200)
{
	REQUIRE_INSTRUCTIONS();
	int64_t alone = count_alone();

	for (int victim = 0; victim < 3; victim++) {
		run_three(_metadata, victim, SIGTERM, alone);
		run_three(_metadata, victim, SIGKILL, alone);
	}
}

TEST_F(pmu, a_reader_for_which_nothing_is_left_is_refused_or_queues)
{
	REQUIRE_COUNTERS();
	struct plan plan = every_counter_plan();
	struct pmustall *holder;
	struct run run;
	char name[32];

	plan.target = PMUSTALL_TARGET_CPUS;
	holder = measure(&plan);
	snprintf(name, sizeof(name), "pid %d ", getpid());
	run = run_reader("stat", "-e", "cycles", "echo", "ran");
	EXPECT_EQ(run.status, 1);
	EXPECT_STREQ(run.out, "");
	EXPECT_SAID(run.err, name);
	EXPECT_SAID(run.err, "--wait");

	run = start_reader("stat", "--wait", "-e", "cycles", "echo", "ran");
	WAIT_UNTIL(has_said(&run, name));
	stop(holder);
	run_wait(&run);
	EXPECT_EQ(run.status, 0);
	EXPECT_STREQ(run.out, "ran\n");
}

TEST_HARNESS_MAIN
