// SPDX-License-Identifier: GPL-2.0
/*
 * START and STOP: owning the counters, and following CPUs through hotplug and suspend.
 *
 * START first claims and plans every CPU without writing a register, so that a
 * refusal leaves the machine untouched, and only then tests and starts them.
 *
 * It reaches other CPUs by IPI alone. A real-time task that never yields would keep any
 * thread of theirs waiting, the hotplug thread included.
 */
#include <linux/cpu.h>
#include <linux/cpuhotplug.h>
#include <linux/reboot.h>
#include <linux/security.h>

#include "idle.h"
#include "measurement.h"
#include "rivals.h"
#include "rotate.h"
#include "topology.h"
#include "watchdog.h"

/* The one measurement that has the counters. The hotplug lock guards the last two. */
static struct {
	struct mutex lock;
	struct pmustall_measurement *m;
	struct pid *pid;
	int hotplug_state;
	bool live; /* CPUs that come online start measuring */
} owner = { .lock = __MUTEX_INITIALIZER(owner.lock) };

pid_t pmustall_owner(struct pid_namespace *ns)
{
	pid_t pid = 0;

	mutex_lock(&owner.lock);
	if (owner.m)
		pid = pid_nr_ns(owner.pid, ns) ?: -1;
	mutex_unlock(&owner.lock);
	return pid;
}

static enum pmustall_reason take_ownership(struct pmustall_measurement *m,
					   struct pmustall_refusal *refusal)
{
	enum pmustall_reason reason = PMUSTALL_REASON_NONE;

	mutex_lock(&owner.lock);
	if (owner.m) {
		refusal->pid = pid_nr_ns(owner.pid, m->pid_ns) ?: -1;
		reason = PMUSTALL_REASON_OWNED;
	} else {
		owner.m = m;
		owner.pid = get_pid(task_tgid(current));
	}
	mutex_unlock(&owner.lock);
	return reason;
}

static void drop_ownership(bool measured)
{
	mutex_lock(&owner.lock);
	pmustall_watchdog_restore(measured);
	put_pid(owner.pid);
	owner.m = NULL;
	mutex_unlock(&owner.lock);
}

static enum pmustall_reason claim_cpu(struct pmustall_cpu *cpu, struct pmustall_refusal *refusal)
{
	enum pmustall_reason reason = PMUSTALL_REASON_NONE;

	pmustall_topology_probe(cpu->id);
	cpu->held = 0;
	cpu->dead = 0;
	cpu->host_held = 0;
	if (cpu->pmu->claim_cpu)
		reason = cpu->pmu->claim_cpu(cpu);
	if (reason) {
		refusal->cpu = cpu->id;
		return reason;
	}
	cpu->claimed = true;
	return pmustall_find_cpu_rival(cpu, refusal) ?: pmustall_plan(cpu, refusal);
}

static void release_cpu(struct pmustall_cpu *cpu)
{
	WRITE_ONCE(cpu->missing, false);
	if (!cpu->claimed)
		return;
	timer_delete_sync(&cpu->audit_timer);
	if (cpu->pmu->release_cpu)
		cpu->pmu->release_cpu(cpu);
	cpu->claimed = false;
	cpu->usable = false;
}

static void find_dead_here(void *data)
{
	struct pmustall_cpu *cpu = data;

	cpu->pmu->take(cpu);
	cpu->dead = cpu->pmu->find_dead(cpu);
	cpu->pmu->give_back(cpu);
}

static enum pmustall_reason test_cpu(struct pmustall_cpu *cpu, struct pmustall_refusal *refusal)
{
	enum pmustall_reason reason;

	if (cpu->pmu->find_dead)
		smp_call_function_single(cpu->id, find_dead_here, cpu, true);
	reason = cpu->dead ? pmustall_plan(cpu, refusal) : PMUSTALL_REASON_NONE;
	cpu->usable = !reason;
	return reason;
}

/* A CPU that joins late cannot refuse the measurement, so it spoils the counts openly. */
static void note_missing(struct pmustall_cpu *cpu, enum pmustall_reason reason)
{
	pr_info_ratelimited("cannot measure CPU %u, reason %u\n", cpu->id, reason);
	WRITE_ONCE(cpu->missing, true);
	WRITE_ONCE(cpu->was_missing, true);
	/* It may be gone again before the next READ. */
	for (unsigned int i = 0; i < cpu->m->nr_events; i++)
		pmustall_invalidate(cpu, &cpu->slots[i]);
	pmustall_sums_outdate(&cpu->m->sums);
	pmustall_notice(cpu, PMUSTALL_NOTICE_CPU_MISSING, reason);
}

/* These two run on the CPU concerned, while the scheduler keeps user tasks away from it. */
static int cpu_joins(unsigned int id)
{
	struct pmustall_refusal refusal = PMUSTALL_NO_REFUSAL;
	struct pmustall_cpu *cpu = owner.m->cpus[id];
	enum pmustall_reason reason;

	if (!cpu)
		return 0;
	reason = claim_cpu(cpu, &refusal) ?: test_cpu(cpu, &refusal);
	if (reason)
		release_cpu(cpu);
	local_irq_disable();
	if (reason)
		note_missing(cpu, reason);
	else if (owner.live)
		pmustall_cpu_start(cpu, PMUSTALL_NOTICE_CPU_ONLINE);
	local_irq_enable();
	return 0;
}

static int cpu_leaves(unsigned int id)
{
	struct pmustall_cpu *cpu = owner.m->cpus[id];

	if (!cpu)
		return 0;
	local_irq_disable();
	pmustall_cpu_stop(cpu, PMUSTALL_NOTICE_CPU_OFFLINE);
	local_irq_enable();
	release_cpu(cpu);
	return 0;
}

/* By now tasks are frozen and the other CPUs offline. The registers will not survive. */
static int suspend_last_cpu(SYSCORE_PARAMETERS)
{
	struct pmustall_cpu *cpu = __this_cpu_read(pmustall_live_cpu);

	if (cpu) {
		pmustall_cpu_stop(cpu, PMUSTALL_NOTICE_SUSPEND);
		cpu->suspended = true;
	}
	return 0;
}

static void resume_last_cpu(SYSCORE_PARAMETERS)
{
	struct pmustall_cpu *cpu = owner.m->cpus[smp_processor_id()];

	if (cpu && cpu->suspended) {
		cpu->suspended = false;
		pmustall_cpu_start(cpu, PMUSTALL_NOTICE_RESUME);
	}
}

DEFINE_SYSCORE(sleep_hooks, .suspend = suspend_last_cpu, .resume = resume_last_cpu);

static void start_here(void *data)
{
	struct pmustall_measurement *m = data;
	struct pmustall_cpu *cpu = m->cpus[smp_processor_id()];

	if (cpu->usable)
		pmustall_cpu_start(cpu, 0);
}

static void stop_here(void *data)
{
	struct pmustall_measurement *m = data;

	pmustall_cpu_stop(m->cpus[smp_processor_id()], 0);
}

/* The counters start last and stop first, so that they count little of our own set-up. */
static void set_live(struct pmustall_measurement *m, bool live)
{
	cpus_read_lock();
	owner.live = live;
	on_each_cpu_mask(m->cpu_mask, live ? start_here : stop_here, m, true);
	cpus_read_unlock();
}

/* A kernel that kexec starts would take counters that still run for the firmware's. */
static int stop_for_reboot(struct notifier_block *block, unsigned long action, void *unused)
{
	set_live(owner.m, false);
	return NOTIFY_OK;
}

static struct notifier_block reboot_hook = { .notifier_call = stop_for_reboot };

/* The next two need the hotplug lock. */
static void release_cpus(struct pmustall_measurement *m)
{
	unsigned int id;

	cpuhp_remove_state_nocalls_cpuslocked(owner.hotplug_state);
	for_each_cpu(id, m->cpu_mask)
		release_cpu(m->cpus[id]);
}

static enum pmustall_reason claim_cpus(struct pmustall_measurement *m,
				       struct pmustall_refusal *refusal)
{
	enum pmustall_reason reason = PMUSTALL_REASON_NONE;
	unsigned int id;

	owner.hotplug_state = cpuhp_setup_state_nocalls_cpuslocked(
		CPUHP_AP_ONLINE_DYN, "pmustall:online", cpu_joins, cpu_leaves);
	if (owner.hotplug_state < 0)
		return refuse_error(refusal, owner.hotplug_state);
	for_each_cpu_and(id, m->cpu_mask, cpu_online_mask)
		reason = reason ?: claim_cpu(m->cpus[id], refusal);
	for_each_cpu_and(id, m->cpu_mask, cpu_online_mask)
		reason = reason ?: test_cpu(m->cpus[id], refusal);
	if (reason)
		release_cpus(m);
	return reason;
}

/* After the counters' test, since it may be a dead one that makes the events take turns. */
static enum pmustall_reason watch_idle(struct pmustall_measurement *m,
				       struct pmustall_refusal *refusal)
{
	int error = pmustall_residency_watch(m);

	if (error)
		return refuse_error(refusal, error);
	error = pmustall_rotation_watch_idle(m);
	if (!error)
		return PMUSTALL_REASON_NONE;
	pmustall_residency_unwatch(m);
	return refuse_error(refusal, error);
}

static enum pmustall_reason run_on_cpus(struct pmustall_measurement *m,
					struct pmustall_refusal *refusal)
{
	enum pmustall_reason reason = pmustall_tasks_attach(m, refusal);

	if (reason)
		return reason;
	cpus_read_lock();
	reason = claim_cpus(m, refusal);
	cpus_read_unlock();
	if (reason)
		goto detach;
	reason = watch_idle(m, refusal);
	if (reason)
		goto release;
	register_syscore(&sleep_hooks);
	register_reboot_notifier(&reboot_hook);
	set_live(m, true);
	return PMUSTALL_REASON_NONE;

release:
	cpus_read_lock();
	release_cpus(m);
	cpus_read_unlock();
detach:
	pmustall_tasks_detach(m);
	return reason;
}

static enum pmustall_reason claim_and_run(struct pmustall_measurement *m,
					  struct pmustall_refusal *refusal)
{
	enum pmustall_reason reason = m->pmu->claim ? m->pmu->claim() : PMUSTALL_REASON_NONE;

	if (reason)
		return reason;
	m->hide_kernel = security_locked_down(LOCKDOWN_PERF);
	reason = pmustall_find_task_rival(m, refusal) ?: run_on_cpus(m, refusal);
	if (reason && m->pmu->release)
		m->pmu->release();
	return reason;
}

enum pmustall_reason pmustall_start(struct pmustall_measurement *m, u32 flags,
				    struct pmustall_refusal *refusal)
{
	enum pmustall_reason reason;

	mutex_lock(&m->lock);
	reason = m->running ? PMUSTALL_REASON_STATE : take_ownership(m, refusal);
	if (!reason) {
		reason = claim_and_run(m, refusal);
		if (pmustall_watchdog_pause(reason, flags, refusal))
			reason = claim_and_run(m, refusal);
		if (reason)
			drop_ownership(false);
	}
	if (!reason) {
		m->running = true;
		WRITE_ONCE(m->stopped, false);
	}
	mutex_unlock(&m->lock);
	return reason;
}

static void stop_locked(struct pmustall_measurement *m)
{
	set_live(m, false);
	unregister_reboot_notifier(&reboot_hook);
	unregister_syscore(&sleep_hooks);
	pmustall_rotation_unwatch_idle(m);
	pmustall_residency_unwatch(m);
	pmustall_tasks_detach(m);
	cpus_read_lock();
	release_cpus(m);
	cpus_read_unlock();
	if (m->pmu->release)
		m->pmu->release();
	drop_ownership(m->pmu == pmustall_find_pmu(PMUSTALL_SOURCE_COUNTER));

	m->running = false;
	/* Pairs with the barrier in pmustall_stream_read(): the last records come first. */
	smp_store_release(&m->stopped, true);
	wake_up_interruptible_all(&m->readers);
}

void pmustall_stop(struct pmustall_measurement *m)
{
	mutex_lock(&m->lock);
	if (m->running)
		stop_locked(m);
	mutex_unlock(&m->lock);
}
