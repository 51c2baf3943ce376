// SPDX-License-Identifier: GPL-2.0
/* report [SAMPLES]: our report beside perf's, on a generated trace over real binaries. */
#include <err.h>
#include <fcntl.h>
#include <link.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "run.h"
#include "scratch.h"
#include "symbols/object.h"
#include "synth.h"
#include "util/alloc.h"
#include "util/text.h"

/*
 * The program that is made up: layers of real functions, each with a few calls into
 * the next layer and a few hot instructions. A sample is a random walk from the top.
 */
#define NR_LAYERS 14
#define LAYER_WIDTH 200
#define MIN_DEPTH 6
#define NR_CALLS 4
#define NR_HOT_SPOTS 8
#define MIN_FUNCTION_SIZE 64
#define NR_PROCESSES 8
#define MAX_FILES 32
#define MANY_FUNCTIONS 500000
#define MANY_FUNCTIONS_MB 300 /* the most that their report may take */
#define FILE_BASE(n) (0x7f0000000000ULL + ((uint64_t)(n) << 32))

struct routine {
	uint64_t returns[NR_CALLS];
	unsigned int callees[NR_CALLS];
	uint64_t hot_spots[NR_HOT_SPOTS];
};

static struct routine routines[NR_LAYERS][LAYER_WIDTH];
static const char *files[MAX_FILES];
static size_t nr_files;

static int add_library(struct dl_phdr_info *library, size_t size, void *data)
{
	if (library->dlpi_name[0] == '/' && nr_files < MAX_FILES)
		files[nr_files++] = allocated(realpath(library->dlpi_name, NULL));
	return 0;
}

static void read_functions(struct symtab *symtab, size_t file)
{
	struct search_options search = { 0 };
	struct image *image =
		image_open(open_regular_file(NULL, files[file]), files[file], &search);
	struct object object = { .name = "" };
	struct symtab own = { 0 };

	if (!image)
		errx(EXIT_FAILURE, "cannot read %s", files[file]);
	image_read_functions(image, &own, &object);
	for (size_t i = 0; i < own.nr; i++) {
		const struct function *function = own.functions[i];

		/* perf gives a row to each address without a name, which would be another job. */
		if (function->rank != RANK_UNNAMED && !function->size_unknown &&
		    function->end - function->start >= MIN_FUNCTION_SIZE)
			symtab_add(symtab, NULL, "", FILE_BASE(file) + function->start,
				   FILE_BASE(file) + function->end);
	}
	symtab_clear(&own);
	image_close(image);
}

static uint64_t somewhere_in(const struct function *function)
{
	return function->start + 1 + lrand48() % (function->end - function->start - 1);
}

static void make_up_program(void)
{
	struct symtab real = { 0 };

	files[nr_files++] = reader_path();
	dl_iterate_phdr(add_library, NULL);
	for (size_t file = 0; file < nr_files; file++)
		read_functions(&real, file);
	if (!real.nr)
		errx(EXIT_FAILURE, "found no functions");
	for (size_t i = 0; i < NR_LAYERS * LAYER_WIDTH; i++) {
		const struct function *function = real.functions[lrand48() % real.nr];
		struct routine *routine = &routines[i / LAYER_WIDTH][i % LAYER_WIDTH];

		for (int call = 0; call < NR_CALLS; call++) {
			routine->returns[call] = somewhere_in(function);
			routine->callees[call] = lrand48() % LAYER_WIDTH;
		}
		for (int spot = 0; spot < NR_HOT_SPOTS; spot++)
			routine->hot_spots[spot] = somewhere_in(function);
	}
	symtab_clear(&real);
}

/* Each choice is a quarter as likely as the one before. */
static int skewed_choice(int nr)
{
	return __builtin_ctzl(lrand48() | 1L << 2 * (nr - 1)) / 2;
}

static void walk(uint64_t stack[NR_LAYERS + 1])
{
	int depth = MIN_DEPTH + (int)(lrand48() % (NR_LAYERS - MIN_DEPTH + 1));
	const struct routine *routine = &routines[0][0];

	stack[depth] = 0;
	for (int layer = 1; layer < depth; layer++) {
		int call = skewed_choice(NR_CALLS);

		stack[depth - layer] = routine->returns[call];
		routine = &routines[layer][routine->callees[call]];
	}
	stack[0] = routine->hot_spots[lrand48() % NR_HOT_SPOTS];
}

static void run_as(struct synth *synth, unsigned int process)
{
	synth->pid = SYNTH_PID + process;
	synth->tid = synth->pid;
}

static const char *generate(uint64_t nr_samples)
{
	struct synth synth = synth_begin("trace", NULL);
	uint64_t stack[NR_LAYERS + 1];

	for (size_t file = 0; file < nr_files; file++)
		synth_map(&synth, files[file], FILE_BASE(file));
	for (unsigned int process = 1; process < NR_PROCESSES; process++) {
		run_as(&synth, process);
		synth_task(&synth, TRACE_RECORD_FORK, SYNTH_PID);
	}
	for (uint64_t i = 0; i < nr_samples; i++) {
		synth.cpu = i % synth_info().nr_cpus;
		run_as(&synth, (synth.cpu + i / 256) % NR_PROCESSES);
		synth.sample.period = 750000 + lrand48() % 4096;
		synth.sample.overshoot = 200 + lrand48() % 128;
		walk(stack);
		synth_stack(&synth, 1, stack);
		synth.time += lrand48() % 2048;
		if (i % 4096 == 0)
			trace_write_round(synth.writer, synth.time);
	}
	return synth_end(&synth);
}

static double seconds(struct timeval time)
{
	return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

static double last_peak_mb;

/* Prints and returns the CPU time of @argv, which is fair on a busy machine too. */
static double measure(const char *label, const char *const argv[])
{
	pid_t child = fork();
	struct rusage usage;
	double used;
	int status;

	if (!child) {
		int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);

		dup2(nowhere, STDOUT_FILENO);
		dup2(nowhere, STDERR_FILENO);
		execvp(argv[0], (char *const *)argv);
		_exit(127);
	}
	if (child < 0 || wait4(child, &status, 0, &usage) < 0 || status)
		errx(EXIT_FAILURE, "%s failed", label);
	used = seconds(usage.ru_utime) + seconds(usage.ru_stime);
	last_peak_mb = (double)usage.ru_maxrss * 1024 / 1e6;
	printf("  %-58s %8.2f s %7.0f MB\n", label, used, last_peak_mb);
	return used;
}

#define MEASURE(label, ...) measure(label, (const char *const[]){ __VA_ARGS__, NULL })

static double megabytes(const char *path)
{
	struct stat status;

	if (stat(path, &status))
		err(EXIT_FAILURE, "%s", path);
	return (double)status.st_size / 1e6;
}

static void compare_with_perf(const char *trace, double ours)
{
	const char *data = scratch_path("perf.data");
	double with_callers, without;

	MEASURE("pmustall-read export --format perf", reader_path(), "export", trace, "-o", data);
	with_callers = MEASURE("perf report --stdio --no-children -g callee", "perf", "report",
			       "--stdio", "-i", data, "--sort", "dso,sym", "--no-children", "-g",
			       "callee");
	without = MEASURE("perf report --stdio --children -g none", "perf", "report", "--stdio",
			  "-i", data, "--sort", "dso,sym", "--children", "-g", "none");
	printf("  report is %.1f times as fast as perf with callers only, %.1f with totals only\n",
	       with_callers / ours, without / ours);
	printf("  the trace is %.1f MB, %.1f%% of the perf.data's %.1f MB\n", megabytes(trace),
	       100 * megabytes(trace) / megabytes(data), megabytes(data));
	unlink(data);
}

static double measure_report(uint64_t nr_samples, const char **trace)
{
	printf("%s samples over %zu files; CPU time and peak memory\n",
	       text_grouped(nr_samples).text, nr_files);
	*trace = generate(nr_samples);
	return MEASURE("pmustall-read report (self, totals and callers)", reader_path(), "report",
		       *trace);
}

/* A JIT's functions, each with one sample and one caller, so that the output is the large part. */
static void measure_many_functions(void)
{
	struct synth synth = synth_begin("functions", NULL);
	const uint64_t base = 0x10000000, size = 64;
	char name[32];

	printf("%s functions\n", text_grouped(MANY_FUNCTIONS).text);
	for (uint64_t i = 0; i < MANY_FUNCTIONS; i++) {
		synth_samples(&synth, 1, base + i * size + 8, base + 8);
		if (i % 4096 == 0)
			trace_write_round(synth.writer, synth.time);
	}
	for (uint64_t i = 0; i < MANY_FUNCTIONS; i++) {
		snprintf(name, sizeof(name), "function_%u", (unsigned int)i);
		synth_symbol(&synth, SYNTH_PID, base + i * size, size, name, "/tmp/perf-100.map");
	}
	MEASURE("pmustall-read report --json", reader_path(), "report", "--json",
		synth_end(&synth));
	if (last_peak_mb > MANY_FUNCTIONS_MB)
		errx(EXIT_FAILURE, "that is more than %d MB", MANY_FUNCTIONS_MB);
}

int main(int argc, char **argv)
{
	uint64_t nr_samples = argc > 1 ? strtoull(argv[1], NULL, 10) : 10000000;
	const char *trace;
	double ours;

	if (!nr_samples)
		errx(2, "usage: bench/report [SAMPLES]");
	setlinebuf(stdout);
	measure_many_functions();
	make_up_program();
	ours = measure_report(nr_samples, &trace);
	compare_with_perf(trace, ours);
	/* One row only: a child's peak memory starts from ours. */
	if (json_object_array_length(
		    json_at(report_json(trace, "--time", ",100", "--top", "1"), "/warnings")))
		errx(EXIT_FAILURE, "the binaries changed meanwhile, so these figures are void");
	printf("  ten times the samples take %.1f times as long\n",
	       measure_report(10 * nr_samples, &trace) / ours);
	return EXIT_SUCCESS;
}
