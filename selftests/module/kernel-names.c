// SPDX-License-Identifier: GPL-2.0
/* The kernel's names: the ioctl, who may use it, and code that goes away during a recording. */
#include <fcntl.h>
#include <linux/bpf.h>
#include <linux/capability.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "dumped.h"
#include "kernel.h"
#include "reader-test.h"
#include "scratch.h"
#include "synth.h"
#include "util/alloc.h"

#define KPTR_RESTRICT "/proc/sys/kernel/kptr_restrict"

/* The errno, or 0. */
static int ask(uint64_t address, struct pmustall_symbol *symbol)
{
	struct pmustall *handle;
	int failure;

	*symbol = (struct pmustall_symbol){ .size = sizeof(*symbol), .address = address };
	MUST(!pmustall_open(&handle));
	failure = ioctl(pmustall_fd(handle), PMUSTALL_IOC_SYMBOL, symbol) ? errno : 0;
	pmustall_close(handle);
	return failure;
}

TEST(the_ioctl_agrees_with_kallsyms)
{
	struct address_range core = kernel_function("vfs_read");
	uint64_t own =
		strtoull(run_shell("grep ' pmustall_find_symbol\t' /proc/kallsyms").out, NULL, 16);
	struct pmustall_symbol symbol;

	ASSERT_EQ(0, ask(core.start + 8, &symbol));
	EXPECT_STREQ("vfs_read", symbol.name);
	EXPECT_STREQ("", symbol.module);
	EXPECT_EQ(core.start, symbol.start);
	EXPECT_EQ(core.end, symbol.start + symbol.length);
	ASSERT_EQ(0, ask(own + 8, &symbol));
	EXPECT_STREQ("pmustall_find_symbol", symbol.name);
	EXPECT_STREQ("pmustall", symbol.module);
	EXPECT_EQ(ENOENT, ask((uintptr_t)&symbol, &symbol));
}

TEST(only_those_who_may_see_names_get_them)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[2];
	uint64_t address = kernel_function("vfs_read").start;
	long before = read_setting(KPTR_RESTRICT);
	struct pmustall_symbol symbol;

	for (int level = 0; level <= 2; level++) {
		ASSERT_TRUE(write_setting(KPTR_RESTRICT, xasprintf("%d", level)));
		EXPECT_EQ(level == 2 ? EPERM : 0, ask(address, &symbol));
	}
	ASSERT_TRUE(write_setting(KPTR_RESTRICT, xasprintf("%ld", before)));
	ASSERT_EQ(0, syscall(SYS_capget, &header, sets));
	sets[CAP_TO_INDEX(CAP_SYSLOG)].effective &= ~CAP_TO_MASK(CAP_SYSLOG);
	ASSERT_EQ(0, syscall(SYS_capset, &header, sets));
	EXPECT_EQ(EPERM, ask(address, &symbol));
	EXPECT_STREQ("", symbol.name);
}

FIXTURE(names)
{
	const char *trace;
	struct run recorder;
};

FIXTURE_VARIANT(names)
{
	const char *via;
};

/* clang-format off */
FIXTURE_VARIANT_ADD(names, module) { "module" };
FIXTURE_VARIANT_ADD(names, perf) { "perf" };
/* clang-format on */

FIXTURE_SETUP(names)
{
	self->trace = scratch_path("trace");
}

FIXTURE_TEARDOWN(names)
{
}

static void start_recorder(FIXTURE_DATA(names) * self, const char *via)
{
	self->recorder = start_reader("record", "--via", via, "-e", "cpu-clock", "-c", "100003",
				      "-o", self->trace, "-p", xasprintf("%d", getpid()));
	wait_until_recorded(self->trace, "comm");
}

static struct json_object *finish(FIXTURE_DATA(names) * self)
{
	interrupt(&self->recorder);
	return report_json(self->trace);
}

static long samples_with(struct json_object *report, const char *part)
{
	struct json_object *rows = json_at(report, "/rows");
	long sum = 0;

	for (size_t i = 0; i < json_object_array_length(rows); i++)
		if (strstr(json_string_at(rows, "/%zu/symbol", i), part))
			sum += (long)json_u64_at(rows, "/%zu/samples", i);
	return sum;
}

/* A socket filter that only counts down, and is attached to nothing. */
static int load_program(const char *name)
{
	static const struct bpf_insn code[] = {
		{ BPF_ALU64 | BPF_MOV | BPF_K, .imm = 2000 },
		{ BPF_ALU64 | BPF_SUB | BPF_K, .imm = 1 },
		{ BPF_JMP | BPF_JNE | BPF_K, .off = -2 },
		{ BPF_JMP | BPF_EXIT },
	};
	union bpf_attr attr;

	memset(&attr, 0, sizeof(attr));
	attr.prog_type = BPF_PROG_TYPE_SOCKET_FILTER;
	attr.insn_cnt = ARRAY_SIZE(code);
	attr.insns = (uintptr_t)code;
	attr.license = (uintptr_t) "GPL";
	strcpy(attr.prog_name, name);
	return (int)syscall(SYS_bpf, BPF_PROG_LOAD, &attr, sizeof(attr));
}

/* It is freed some time after the close. */
static void run_and_unload(int program, unsigned int times)
{
	char packet[64] = { 0 };
	union bpf_attr attr;

	memset(&attr, 0, sizeof(attr));
	attr.test.prog_fd = program;
	attr.test.data_in = (uintptr_t)packet;
	attr.test.data_size_in = sizeof(packet);
	attr.test.repeat = times;
	MUST(!syscall(SYS_bpf, BPF_PROG_TEST_RUN, &attr, sizeof(attr)));
	close(program);
	usleep(300000);
}

/* The recorder is stopped, so all three have come and gone by the time that it sees a sample. */
TEST_F_TIMEOUT(names, bpf_programs_that_take_turns_keep_their_samples, 120)
{
	int program = load_program("was_there");
	struct json_object *report;

	REQUIRE(program >= 0 && read_setting("/proc/sys/net/core/bpf_jit_enable") > 0,
		"needs BPF's JIT");
	start_recorder(self, variant->via);
	kill(self->recorder.pid, SIGSTOP);
	run_and_unload(program, 5000);
	run_and_unload(load_program("came_later"), 5000);
	load_program("never_ran");
	kill(self->recorder.pid, SIGCONT);
	report = finish(self);
	EXPECT_GT(samples_with(report, "was_there"), 100);
	EXPECT_GT(samples_with(report, "came_later"), 100);
	EXPECT_EQ(0, samples_with(report, "never_ran"));
	EXPECT_EQ(samples_with(report, "was_there") + samples_with(report, "came_later"),
		  report_samples(report, "object", "[bpf]"));
}

TEST_F_TIMEOUT(names, a_module_that_is_unloaded_keeps_its_samples, 120)
{
	struct json_object *report, *unnamed;
	uint64_t values[512];
	int fd;

	REQUIRE(!run_command("modprobe", "msr").status, "needs the msr module");
	start_recorder(self, variant->via);
	fd = open("/dev/cpu/0/msr", O_RDONLY);
	for (int i = 0; i < 1600; i++)
		ASSERT_EQ(sizeof(values), pread(fd, values, sizeof(values), 0x10));
	close(fd);
	/* Names are taken at the next pass. Through perf events, /proc/kallsyms takes several. */
	usleep(strcmp(variant->via, "perf") ? 300000 : 5000000);
	ASSERT_EQ(0, run_command("rmmod", "msr").status);
	report = finish(self);
	EXPECT_GT(report_samples(report, "symbol", "msr_read"), 5);
	/* rmmod itself runs the module's exit, which is gone before anyone can ask for its name. */
	report = parse_json(run_reader("report", "--json", "--top", "0", "-p",
				       xasprintf("%d", getpid()), self->trace)
				    .out);
	unnamed = having(json_at(report, "/rows"), "symbol", "[unknown]");
	for (size_t i = 0; i < json_object_array_length(unnamed); i++)
		EXPECT_EQ('/', *json_string_at(unnamed, "/%zu/object", i));
	EXPECT_NE(NULL, json_at(having(dumped(self->trace), "path", "[msr]"), "/0/build_id"));
}

TEST_F_TIMEOUT(names, hidden_names_stay_out_of_the_trace, 120)
{
	struct run run;

	REQUIRE(read_setting("/proc/sys/kernel/perf_event_paranoid") > 1,
		"needs a paranoid kernel");
	ASSERT_EQ(0, prctl(PR_CAPBSET_DROP, CAP_SYSLOG));
	run = run_reader("record", "--via", variant->via, "-e", "cpu-clock", "-c", "100003", "-o",
			 self->trace, "dd", "if=/dev/zero", "of=/dev/null", "count=20000");
	EXPECT_SAID(run.err, "kernel samples will have no symbols");
	EXPECT_EQ(0, count_having(dumped(self->trace), "type", "symbol"));
}

TEST_HARNESS_MAIN
