// SPDX-License-Identifier: GPL-2.0
#include <linux/cpu.h>
#include <linux/cpuhotplug.h>
#include <linux/irq_work.h>
#include <linux/reboot.h>

#include "claim.h"
#include "cpu.h"
#include "hotplug.h"
#include "record.h"
#include "share.h"

static unsigned int nr_users;
static int hotplug_state;
static bool rebooting; /* under the hotplug lock */

/* A CPU that joins late cannot refuse the measurement, so it spoils the counts openly. */
static void note_missing(struct pmustall_cpu_context *ctx, enum pmustall_reason reason)
{
	pr_info_ratelimited("cannot measure CPU %u, reason %u\n", ctx->cpu, reason);
	pmustall_set_state(ctx, PMUSTALL_MISSING);
	WRITE_ONCE(ctx->was_missing, true);
	/* It may be gone again before the next READ. */
	for_each_event(hwc, ctx)
		hwc_invalidate(hwc);
	pmustall_sums_outdate(&ctx->m->sums);
	pmustall_notice(ctx, PMUSTALL_NOTICE_CPU_MISSING, reason);
}

static void join(struct pmustall_cpu_context *ctx)
{
	enum pmustall_reason reason = pmustall_admit_cpu(ctx);

	local_irq_disable();
	if (reason)
		note_missing(ctx, reason);
	else if (ctx->m->live && !rebooting)
		pmustall_cpu_start(ctx, PMUSTALL_NOTICE_CPU_ONLINE);
	local_irq_enable();
}

/* These two run on the CPU concerned, while the scheduler keeps user tasks away from it. */
static int cpu_joins(unsigned int id)
{
	struct pmustall_measurement *m;

	list_for_each_entry(m, &pmustall_running, in_running) {
		if (m->contexts[id])
			join(m->contexts[id]);
		cond_resched();
	}
	return 0;
}

static int cpu_leaves(unsigned int id)
{
	struct pmustall_measurement *m;

	list_for_each_entry(m, &pmustall_running, in_running) {
		if (!m->contexts[id])
			continue;
		local_irq_disable();
		pmustall_cpu_stop(m->contexts[id], PMUSTALL_NOTICE_CPU_OFFLINE);
		local_irq_enable();
		pmustall_release_cpu(m->contexts[id]);
	}
	return 0;
}

/* By now tasks are frozen and the other CPUs offline. The registers will not survive. */
static int suspend_last_cpu(SYSCORE_PARAMETERS)
{
	pmustall_cpu_suspend();
	return 0;
}

static void resume_last_cpu(SYSCORE_PARAMETERS)
{
	pmustall_cpu_resume();
	/*
	 * Sleep loses the interrupt for work that was queued on the way down, and the kernel
	 * raises no other while the queue holds anything.
	 */
	irq_work_run();
}

DEFINE_SYSCORE(sleep_hooks, .suspend = suspend_last_cpu, .resume = resume_last_cpu);

static void stop_all_here(void *unused)
{
	pmustall_cpu_stop_all();
}

/* A kernel that kexec starts would take counters that still run for the firmware's. */
static int stop_for_reboot(struct notifier_block *block, unsigned long action, void *unused)
{
	cpus_read_lock();
	rebooting = true;
	on_each_cpu(stop_all_here, NULL, true);
	cpus_read_unlock();
	return NOTIFY_OK;
}

static struct notifier_block reboot_hook = { .notifier_call = stop_for_reboot };

int pmustall_hotplug_watch(void)
{
	if (!nr_users) {
		rebooting = false;
		hotplug_state = cpuhp_setup_state_nocalls(CPUHP_AP_ONLINE_DYN, "pmustall:online",
							  cpu_joins, cpu_leaves);
		if (hotplug_state < 0)
			return hotplug_state;
		register_syscore(&sleep_hooks);
		register_reboot_notifier(&reboot_hook);
	}
	nr_users++;
	return 0;
}

void pmustall_hotplug_unwatch(void)
{
	if (--nr_users)
		return;
	unregister_reboot_notifier(&reboot_hook);
	unregister_syscore(&sleep_hooks);
	cpuhp_remove_state_nocalls(hotplug_state);
}
