// SPDX-License-Identifier: GPL-2.0
/* Which lines of a JIT map name which samples, however they are spelled and whenever they came. */
#include <sys/stat.h>
#include <time.h>

#include "dumped.h"
#include "kselftest_harness.h"
#include "record/jit.h"
#include "run.h"
#include "synth.h"
#include "util/alloc.h"

/* The test is the JIT. Its trace has a clock of its own, on which each step is long. */
FIXTURE(jit)
{
	struct synth synth;
	struct jit jit;
	struct notes notes;
	const char *path;
};

static void begin_process(FIXTURE_DATA(jit) * self)
{
	synth_task(&self->synth, TRACE_RECORD_FORK, SYNTH_PID);
	jit_begin_process(&self->jit, getpid(), self->synth.time);
	jit_watch(&self->jit, getpid(), self->synth.time);
}

FIXTURE_SETUP(jit)
{
	self->synth = synth_begin("trace", NULL);
	self->synth.pid = getpid();
	self->synth.tid = getpid();
	self->jit = (struct jit){ self->synth.writer, self->synth.time, geteuid(), -1 };
	self->path = xasprintf("/tmp/perf-%d.map", getpid());
	unlink(self->path);
	begin_process(self);
}

FIXTURE_TEARDOWN(jit)
{
	unlink(xasprintf("/tmp/perf-%d.map", getpid()));
}

static void look(FIXTURE_DATA(jit) * self)
{
	jit_pass(&self->jit, 0, self->synth.time, &self->notes);
}

/* The date is set, so that the host's speed plays no part: one in the future counts as now. */
static void put(FIXTURE_DATA(jit) * self, const char *mode, const char *text)
{
	FILE *file = allocated(fopen(self->path, mode));

	fputs(text, file);
	fflush(file);
	futimens(fileno(file), (struct timespec[]){ { 0 }, { time(NULL) + 3600, 1 } });
	fclose(file);
	look(self);
}

static void run(FIXTURE_DATA(jit) * self, unsigned int samples, uint64_t address)
{
	jit_hit(&self->jit, getpid(), self->synth.time, address, true);
	synth_samples(&self->synth, samples, address);
}

static struct json_object *finish(FIXTURE_DATA(jit) * self)
{
	jit_finish(&self->jit, self->synth.time, &self->notes);
	jit_free(&self->jit);
	return report_json(synth_end(&self->synth));
}

#define NAMED(report, name) report_samples(report, "symbol", name)

TEST_F(jit, lines_that_were_hit_are_kept)
{
	struct json_object *report;

	run(self, 3, 0x1010);
	run(self, 2, 0x10bf);
	put(self, "w",
	    "1000 40 LazyCompile:*hot loop.js:1\r\n"
	    "\n"
	    "no numbers here\n"
	    "1010 0 empty\n"
	    "1020 40\n"
	    "9000 40 never hit\n"
	    "0x1040\t0x80  Ljava/lang/Größe;::run  ");
	report = finish(self);
	EXPECT_EQ(3, NAMED(report, "LazyCompile:*hot loop.js:1"));
	EXPECT_EQ(2, NAMED(report, "Ljava/lang/Größe;::run"));
	EXPECT_EQ(2, count_having(dumped(self->synth.path), "type", "symbol"));
}

TEST_F(jit, a_reused_address_has_each_name_in_its_time)
{
	struct json_object *report;

	put(self, "w", "1000 40 first\n");
	run(self, 5, 0x1010);
	put(self, "a", "1008 20 sec");
	put(self, "a", "ond\n");
	run(self, 95, 0x1010);
	put(self, "a", "1000 40 first\n");
	run(self, 2, 0x1010);
	report = finish(self);
	EXPECT_EQ(7, NAMED(report, "first"));
	EXPECT_EQ(95, NAMED(report, "second"));
	EXPECT_EQ(2, json_object_array_length(json_at(report, "/rows")));
}

TEST_F(jit, dead_code_gets_no_samples)
{
	put(self, "w",
	    "1000 100 dead_code_of_an_earlier_tier\n"
	    "1010 8 a\n1018 8 b\n1020 8 c\n1028 8 d\n1030 8 e\n"
	    "1000 100 live\n");
	self->synth.time += SYNTH_STEP;
	run(self, 4, 0x1014);
	run(self, 5, 0x1080);
	EXPECT_EQ(9, NAMED(finish(self), "live"));
}

TEST_F(jit, a_map_that_is_written_anew_is_read_anew)
{
	struct json_object *report;

	put(self, "w", "1000 40 kept\n");
	run(self, 3, 0x1010);
	run(self, 2, 0x2010);
	put(self, "w", "2000 40 added\n1000 40 kept\n");
	report = finish(self);
	EXPECT_EQ(3, NAMED(report, "kept"));
	EXPECT_EQ(2, NAMED(report, "added"));
}

TEST_F(jit, a_map_older_than_its_process_names_nothing)
{
	ASSERT_EQ(0, run_shell("echo 1000 40 last_weeks >%s; touch -d 2001-01-01 %s", self->path,
			       self->path)
			     .status);
	run(self, 3, 0x1010);
	look(self);
	EXPECT_EQ(0, NAMED(finish(self), "last_weeks"));
	EXPECT_EQ(1, self->notes.nr);
}

TEST_F(jit, a_reused_pid_has_its_own_names)
{
	struct json_object *report;

	put(self, "w", "1000 40 alpha\n2000 40 only alpha's\n");
	run(self, 4, 0x1010);
	run(self, 1, 0x2010);
	unlink(self->path);
	begin_process(self);
	put(self, "w", "1000 40 beta\n");
	run(self, 6, 0x1010);
	run(self, 2, 0x2010);
	report = finish(self);
	EXPECT_EQ(4, NAMED(report, "alpha"));
	EXPECT_EQ(6, NAMED(report, "beta"));
	EXPECT_EQ(1, NAMED(report, "only alpha's"));
}

TEST_HARNESS_MAIN
