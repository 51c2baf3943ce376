// SPDX-License-Identifier: GPL-2.0
/* Who may measure, and what they may learn. */
#include <fcntl.h>
#include <linux/capability.h>
#include <sched.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "lib/module-test.h"
#include "lib/scratch.h"

#define NOBODY 65534
#define SELECT_ANY_THREAD (1ULL << 21)
#define TURNS 1000000

static const char *setuid_program;

static void keep_capabilities(uint64_t kept)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct data[2];

	MUST(!syscall(SYS_capget, &header, data));
	data[0].effective = data[0].permitted & (uint32_t)kept;
	data[1].effective = data[1].permitted & (uint32_t)(kept >> 32);
	MUST(!syscall(SYS_capset, &header, data));
}

TEST_F(pmu, the_device_is_roots_alone)
{
	struct pmustall *handle;
	struct stat status;

	ASSERT_EQ(stat(PMUSTALL_DEVICE, &status), 0);
	EXPECT_EQ(status.st_uid, 0);
	EXPECT_EQ(status.st_mode, S_IFCHR | 0600);
	MUST(!setuid(NOBODY));
	EXPECT_EQ(pmustall_open(&handle), -EACCES);
}

TEST_F(pmu, each_open_needs_cap_perfmon)
{
	struct plan plan = system_plan(every(NS_PER_MS, clock_event()));
	struct pmustall_refusal refusal;
	struct pmustall *handle;

	keep_capabilities(~(1ULL << CAP_PERFMON | 1ULL << CAP_SYS_ADMIN));
	EXPECT_EQ(pmustall_open(&handle), -EPERM);
	keep_capabilities(1ULL << CAP_PERFMON);
	EXPECT_EQ(try_plan(&plan, &refusal), 0);
	if (has_feature(PMUSTALL_FEATURE_COUNTERS)) {
		plan = thread_plan(cycles());
		EXPECT_EQ(try_plan(&plan, &refusal), 0);
	}
}

TEST_F(pmu, a_tool_may_drop_its_privilege_before_it_starts)
{
	REQUIRE_COUNTERS();
	struct plan plan = thread_plan(cycles());
	struct pmustall *handle = configure(&plan);

	MUST(!setuid(NOBODY));
	ASSERT_EQ(pmustall_start(handle), 0);
	EXPECT_GT(count_of_spin(handle, 0, TURNS), 0);
}

TEST_F(pmu, a_user_namespace_grants_nothing)
{
	struct pmustall *handle;

	REQUIRE(!unshare(CLONE_NEWUSER), "needs user namespaces");
	EXPECT_EQ(pmustall_open(&handle), -EPERM);
}

TEST_F(pmu, seeing_the_sibling_thread_needs_cap_sys_admin)
{
	struct plan plan = system_plan(raw_event(0x3c | SELECT_ANY_THREAD));
	struct pmustall_refusal refusal;

	REQUIRE(is_intel() && first_cpu().version >= 3 && first_cpu().version <= 4,
		"needs Intel's AnyThread");
	EXPECT_EQ(try_plan(&plan, &refusal), 0);
	keep_capabilities(1ULL << CAP_PERFMON);
	EXPECT_EQ(try_plan(&plan, &refusal), EPERM);
	EXPECT_EQ(refusal.reason, PMUSTALL_REASON_PRIVILEGE);
}

static void exec_setuid_job(unsigned long turns)
{
	worker_pause();
	spin(turns);
	exec_spin(setuid_program, 4 * turns);
}

TEST_F(pmu, following_ends_at_an_exec_that_changes_the_user)
{
	REQUIRE_INSTRUCTIONS();
	struct plan plan = thread_plan(user_only(instructions()));
	const struct pmustall_notice *notice;
	struct pmustall *handle;
	struct records records;
	size_t size;
	char *image = read_whole_file("/proc/self/exe", &size);

	setuid_program = scratch_file("setuid", image, size);
	MUST(!chown(setuid_program, NOBODY, NOBODY) && !chmod(setuid_program, 04755));
	plan.ring_bytes = BIG_RING;
	plan.pid = worker_create(exec_setuid_job, TURNS);
	handle = measure(&plan);
	worker_finish(plan.pid);
	EXPECT_EQ(pmustall_wait(handle, 5000), 1);
	records = stop_and_collect(handle);

	EXPECT_NEAR(total(handle, 0).count, SPIN_INSTRUCTIONS * TURNS, 50000);
	notice = find_notice(&records, PMUSTALL_NOTICE_UNFOLLOWED);
	ASSERT_NE(notice, NULL);
	EXPECT_EQ(notice->tid, plan.pid);
}

/* Runs as pid 1 of a namespace, while @outsider measures and a task outside spins. */
static void look_from_inside(struct __test_metadata *_metadata, struct pmustall *outsider,
			     pid_t outside)
{
	struct plan plan = thread_plan(every(NS_PER_MS / 4, clock_event()));
	struct pmustall_info info = { .size = sizeof(info) };
	struct pmustall_refusal refusal;
	struct pmustall *handle;
	struct records records;
	size_t own = 0;

	MUST(!pmustall_get_info(open_device(), &info));
	EXPECT_EQ(info.owner_pid, -1);
	stop(outsider);
	plan.pid = outside;
	EXPECT_EQ(try_plan(&plan, &refusal), ESRCH);

	plan = system_plan(plan.events[0]);
	plan.cpus = 1;
	handle = measure(&plan);
	spin_for_ms(30);
	records = stop_and_collect(handle);
	for (size_t i = 0; i < records.nr_samples; i++) {
		EXPECT_LE(records.samples[i]->pid, 1);
		EXPECT_LE(records.samples[i]->tid, 1);
		own += records.samples[i]->pid;
	}
	EXPECT_WITHIN(own, 1, records.nr_samples - 1);
}

TEST_F(pmu, pids_are_those_of_the_openers_namespace)
{
	struct plan plan = thread_plan(clock_event());
	pid_t outside = worker_create(endless_job, 1000000);
	struct pmustall *outsider = measure(&plan);
	pid_t inside;

	REQUIRE(!unshare(CLONE_NEWPID), "needs pid namespaces");
	worker_release(outside);
	inside = fork();
	if (!inside) {
		look_from_inside(_metadata, outsider, outside);
		_exit(0);
	}
	worker_wait(inside);
	worker_kill(outside);
}

TEST_HARNESS_MAIN
