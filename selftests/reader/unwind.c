// SPDX-License-Identifier: GPL-2.0
/*
 * `record -g` on a program without frame pointers. The host measures it through perf events, and a
 * guest through the module, unless $VIA says otherwise.
 */
#include <fnmatch.h>
#include <math.h>
#include <zstd.h>

#include "lib/reader-test.h"
#include "lib/scratch.h"
#include "lib/synth.h"
#include "trace/format.h"
#include "util/alloc.h"

#define SIGMAS 5
#define IN_MAIN "stacks;_start;*;main;repeat;"

FIXTURE(chains)
{
	const char *trace;
	char *folded;
};

FIXTURE_SETUP(chains)
{
	REQUIRE(sizeof(long) == 8, "needs a 64-bit system");
	REQUIRE(!run_reader("record", "-e", "cpu-clock:u", "-o", "/dev/null", "true").status,
		"needs perf events or the module");
	self->trace = scratch_path("trace");
}

FIXTURE_TEARDOWN(chains)
{
}

/* Some hundred samples for each of @length. A guest's millisecond is a million instructions. */
static void record_for(FIXTURE_DATA(chains) * self, const char *options, const char *name,
		       int length)
{
	bool in_guest = getenv("PMUSTALL_PROFILE");
	struct run run = run_shell("$READER record ${VIA:+--via $VIA} -e %s %s -o %s %s %s %d",
				   in_guest ? "cycles:u -c 40009" : "cpu-clock:u -c 250007",
				   options, self->trace, WORKLOAD("stacks"), name,
				   length * (in_guest ? 15 : 100));

	if (run.status)
		errx(EXIT_FAILURE, "record: %s", run.err);
	self->folded = run_reader("export", "-f", "folded", "--samples", self->trace).out;
}

#define record(self, options, name) record_for(self, options, name, 2)

/* The samples of the stacks that match the shell's @pattern. */
static double samples_of(const FIXTURE_DATA(chains) * self, const char *pattern)
{
	char *copy = xstrdup(self->folded), *rest = copy;
	double samples = 0;

	for (char *line; (line = strsep(&rest, "\n")) && *line;) {
		char *count = strrchr(line, ' ');

		*count++ = 0;
		samples += fnmatch(pattern, line, 0) ? 0 : atof(count);
	}
	free(copy);
	return samples;
}

static double share_that_ends(const FIXTURE_DATA(chains) * self, const char *reason)
{
	return json_double_at(report_json(self->trace), "/events/0/chains/%s", reason);
}

/* There are samples that match @some, and every one of them matches @all. */
#define EXPECT_ALL(some, all)                                                         \
	do {                                                                          \
		EXPECT_GT(samples_of(self, some), 0) TH_LOG("%.2000s", self->folded); \
		EXPECT_EQ(samples_of(self, some), samples_of(self, all))              \
		TH_LOG("%.2000s", self->folded);                                      \
	} while (0)

static char *times(unsigned int nr, const char *frame)
{
	char *frames = NULL;

	while (nr--)
		list_append(&frames, ";", "%s", frame);
	return frames;
}

TEST_F(chains, a_known_split_is_reported)
{
	const struct {
		const char *stack, *function;
		double share;
	} parts[] = {
		{ IN_MAIN "split;*qsort*;compare;burn", "compare", 0.4 },
		{ IN_MAIN "split;*raise*;handler;burn", "handler", 0.3 },
		{ xasprintf(IN_MAIN "split;%s;burn", times(250, "descend")), "descend", 0.2 },
		{ IN_MAIN "split;inlined_caller_\\[i\\];burn", "inlined_caller", 0.1 },
	};
	double all, found = 0;
	struct json_object *report;

	record_for(self, "-g", "split", 10);
	report = report_json("--total", "--sort", "symbol", self->trace);
	all = samples_of(self, "*;burn");
	ASSERT_GT(all, 500);
	for (size_t i = 0; i < ARRAY_SIZE(parts); i++) {
		struct json_object *row = json_find(report, "/rows", "symbol", parts[i].function);
		double samples = samples_of(self, parts[i].stack), share = parts[i].share;

		printf("# %-15s %4.1f%%\n", parts[i].function, 100 * samples / all);
		EXPECT_TRUE(fabs(samples - share * all) <=
			    SIGMAS * sqrt(all * share * (1 - share)));
		ASSERT_NE(row, NULL);
		EXPECT_EQ(json_double_at(row, "/total/samples"),
			  samples_of(self, xasprintf("*;%s*", parts[i].function)));
		found += samples;
	}
	EXPECT_EQ(found, all);
	EXPECT_TRUE(json_double_at(report, "/events/0/chains/complete") >= 0.99);
}

TEST_F(chains, a_signal_may_interrupt_a_leaf)
{
	record(self, "-g", "interrupted");
	EXPECT_ALL("*;burn;*;handler;burn", IN_MAIN "interrupted;burn;*;handler;burn");
}

/* Its system call is the trampoline's last instruction. */
TEST_F(chains, a_task_in_sigreturn_has_its_callers)
{
	const char *clock = getenv("PMUSTALL_PROFILE") ? "cycles:k -c 20011" :
							 "cpu-clock:k -c 50021";

	REQUIRE(!geteuid(), "needs root");
	ASSERT_EQ(0,
		  run_shell("$READER record ${VIA:+--via $VIA} -g -e %s -o %s %s returns %d", clock,
			    self->trace, WORKLOAD("stacks"), getenv("PMUSTALL_PROFILE") ? 20 : 200)
			  .status);
	self->folded = run_reader("export", "-f", "folded", "--samples", self->trace).out;
	/* In the few instructions where the kernel restores the registers, they do not match. */
	EXPECT_GT(samples_of(self, IN_MAIN "returns;*sys_rt_sigreturn*"),
		  samples_of(self, "*sys_rt_sigreturn*") * 4 / 5)
	TH_LOG("%.2000s", self->folded);
}

TEST_F(chains, a_thread_has_its_own_start)
{
	record(self, "-g", "thread");
	EXPECT_ALL("*;burn", "stacks;[!\\[]*;in_thread;burn");
	EXPECT_EQ(samples_of(self, "*;main;*;burn"), 0);
}

TEST_F(chains, the_vdso_has_its_callers)
{
	uint64_t in_vdso;

	record(self, "-g", "vdso");
	in_vdso = report_samples(report_json("--sort", "object", self->trace), "object", "[vdso]");
	EXPECT_GT(in_vdso, 10);
	/* The C library's function lies between. */
	EXPECT_GE(samples_of(self, IN_MAIN "*clock_gettime*;*"), in_vdso)
	TH_LOG("%.2000s", self->folded);
}

TEST_F(chains, a_plt_stub_has_its_caller)
{
	record(self, "-g", "plt");
	EXPECT_ALL("*;labs@plt", IN_MAIN "plt;labs@plt");
}

TEST_F(chains, jit_code_is_crossed_with_a_frame_pointer_or_without_a_frame)
{
	record(self, "-g", "jit");
	EXPECT_ALL("*;burn", IN_MAIN "jit;\\[anonymous\\]_\\[j\\];called_back;burn");
	EXPECT_GT(samples_of(self, IN_MAIN "jit;\\[anonymous\\]_\\[j\\]"),
		  samples_of(self, "*") / 10);
	EXPECT_TRUE(share_that_ends(self, "complete") >= 0.99);
}

/* Through perf events, only from the first such sample that the recorder sees. */
TEST_F(chains, the_copy_goes_past_pages_that_were_never_touched)
{
	record_for(self, "-g", "hole", 20);
	if (strcmp(json_string_at(report_json(self->trace), "/via"), "perf") != 0)
		EXPECT_ALL("*;burn", IN_MAIN "hole;burn");
	EXPECT_GT(samples_of(self, IN_MAIN "hole;burn"), samples_of(self, "*;burn") / 4);
}

TEST_F(chains, a_stack_beyond_the_copy_is_said_to_be_cut)
{
	record(self, "-g", "too_deep");
	EXPECT_ALL("*;burn", "stacks;\\[incomplete\\];descend;*;burn");
	EXPECT_TRUE(share_that_ends(self, "out_of_stack") > 0.5);
}

TEST_F(chains, frame_pointers_lead_beyond_the_copy)
{
	record(self, "-g", "pointers");
	EXPECT_ALL("*;burn", xasprintf("*;pointers;%s;burn", times(61, "beyond")));
}

TEST_F(chains, the_limit_cuts_chains_and_says_so)
{
	record(self, "--max-stack 2", "plt");
	EXPECT_ALL("*;labs@plt", "stacks;\\[incomplete\\];repeat;plt;labs@plt");
	EXPECT_TRUE(share_that_ends(self, "max_stack") > 0.9);
}

/* In any block, once unpacked. */
static bool trace_has(const char *path, const char *text)
{
	struct run file = run_command("cat", path);
	char *unpacked = xcalloc(1, TRACE_BLOCK_BYTES);
	bool found = false;

	for (size_t at = sizeof(struct trace_file_header); at < file.out_size && !found;) {
		struct trace_block block;

		memcpy(&block, file.out + at, sizeof(block));
		at += sizeof(block);
		MUST(ZSTD_decompress(unpacked, TRACE_BLOCK_BYTES, file.out + at,
				     block.packed_size) == block.size);
		found = memmem(unpacked, block.size, text, strlen(text));
		at += block.packed_size;
	}
	return found;
}

TEST_F(chains, no_byte_of_the_stack_reaches_the_trace)
{
	record(self, "-g", "split");
	EXPECT_TRUE(trace_has(self->trace, "stacks"));
	EXPECT_FALSE(trace_has(self->trace, "marker"));

	/*
	 * Here the text is what a frame pointer leads to, as the kernel's own walk shows. With
	 * pointer authentication that keeps only the low six bytes of a word.
	 */
	record(self, "--call-graph fp", "garbage");
	EXPECT_TRUE(trace_has(self->trace, "ermark"));
	record(self, "-g", "garbage");
	EXPECT_FALSE(trace_has(self->trace, "ermark"));
	EXPECT_TRUE(share_that_ends(self, "complete") < 0.5);
}

TEST_F(chains, frame_pointers_alone_are_not_trusted)
{
	struct json_object *report, *row;

	record(self, "--call-graph fp", "split");
	report = report_json("--total", "--sort", "symbol", self->trace);
	row = json_find(report, "/rows", "symbol", "burn");
	EXPECT_TRUE(json_double_at(report, "/events/0/chains/complete") < 0.1);
	EXPECT_NE(json_find(report, "/warnings", "code", "incomplete-chains"), NULL);
	ASSERT_NE(row, NULL);
	EXPECT_TRUE(json_double_at(row, "/total/high") > 99);
}

TEST_HARNESS_MAIN
