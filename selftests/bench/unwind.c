// SPDX-License-Identifier: GPL-2.0
/* unwind: what `record -g` and `report` cost beside perf's, on sqlite3, with this host's clock. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "must.h"
#include "run.h"
#include "scratch.h"
#include "synth.h"

#define MOST_SIZE (1.0 / 50)
#define MOST_TIME (1.0 / 5)

#define SAMPLING "-e", "cpu-clock", "-F", "4000"
#define JOB                                                                                         \
	"sqlite3", ":memory:",                                                                      \
		"CREATE TABLE t AS WITH RECURSIVE c(x) AS (SELECT 1 UNION ALL SELECT x + 1 FROM c " \
		"LIMIT 4500000) SELECT x, hex(x * 2654435761 % 4294967291) AS key FROM c; "         \
		"CREATE INDEX i ON t(key); SELECT count(*) FROM t a JOIN t b USING(key);"

/* In seconds. The job's has the kernel's work for each sample in it. */
struct cost {
	double tool, job;
};

static double of_children(void)
{
	struct rusage usage;

	getrusage(RUSAGE_CHILDREN, &usage);
	return (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
	       (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
}

/* A process's clock can be read until it is reaped, and leaves out its children. */
static struct cost cost_of(struct run run)
{
	double before = of_children(), own;
	struct timespec time;
	clockid_t clock;
	siginfo_t info;

	MUST(!waitid(P_PID, run.pid, &info, WEXITED | WNOWAIT));
	MUST(!clock_getcpuclockid(run.pid, &clock) && !clock_gettime(clock, &time));
	run_wait(&run);
	if (run.status)
		errx(EXIT_FAILURE, "%s", run.err);
	run_free(&run);
	own = (double)time.tv_sec + (double)time.tv_nsec / 1e9;
	return (struct cost){ own, of_children() - before - own };
}

struct result {
	double megabytes, seconds;
};

static double seconds_of(struct run report)
{
	struct cost cost = cost_of(report);

	return cost.tool + cost.job;
}

/* Both tools show inlined functions by default, which perf does by running addr2line. */
static struct result print_row(const char *label, const char *tool, const char *file,
			       struct cost record)
{
	double report = seconds_of(start_command(tool, "report", "--stdio"));
	double plain = seconds_of(start_command(tool, "report", "--stdio", "--no-inline"));
	struct stat status;

	MUST(!stat(file, &status));
	printf("  %-30s %8.2f MB %6.2f s %6.2f s %9.2f s %6.2f s\n", label,
	       (double)status.st_size / 1e6, record.tool, report, plain, record.job);
	return (struct result){ (double)status.st_size / 1e6, record.tool + report };
}

/* Every sample has a full 48 KiB of stack. */
static bool loses_nothing(void)
{
	struct run run = run_reader("record", "-g", SAMPLING, "sh", "-c",
				    "$0 too_deep 3000 & $0 too_deep 3000; wait",
				    WORKLOAD("stacks"));
	struct json_object *report = report_json("pmustall.data");

	MUST(!run.status);
	printf("Two busy processes at 4,000 Hz: %lu samples, %lu lost\n",
	       (unsigned long)json_u64_at(report, "/samples"),
	       (unsigned long)json_u64_at(report, "/lost"));
	return !json_u64_at(report, "/lost");
}

int main(void)
{
	struct result ours, perfs;
	double size, time;

	MUST(!chdir(scratch_path("")));
	printf("  %-30s %11s %8s %8s %11s %8s\n", "", "trace", "record", "report", "--no-inline",
	       "the job");
	ours = print_row("pmustall-read record -g", reader_path(), "pmustall.data",
			 cost_of(start_reader("record", "-g", SAMPLING, JOB)));
	perfs = print_row("perf record --call-graph dwarf", "perf", "perf.data",
			  cost_of(start_command("perf", "record", "-N", SAMPLING, "--call-graph",
						"dwarf", JOB)));
	size = ours.megabytes / perfs.megabytes;
	time = ours.seconds / perfs.seconds;
	printf("Ours has 1/%.0f of perf's size, and takes 1/%.1f of its CPU time\n", 1 / size,
	       1 / time);
	if (!loses_nothing() || size > MOST_SIZE || time > MOST_TIME)
		errx(EXIT_FAILURE, "the limits are no loss, 1/%.0f and 1/%.0f", 1 / MOST_SIZE,
		     1 / MOST_TIME);
	return 0;
}
