// SPDX-License-Identifier: GPL-2.0
/* START and STOP: the order in which a measurement takes what it needs, and gives it back. */
#include <linux/cpu.h>
#include <linux/cred.h>
#include <linux/security.h>

#include "claim.h"
#include "cpu.h"
#include "hotplug.h"
#include "idle.h"
#include "rotate.h"
#include "share.h"
#include "watchdog.h"

static void start_here(void *data)
{
	struct pmustall_measurement *m = data;

	pmustall_cpu_start(m->contexts[smp_processor_id()], 0);
}

static void stop_here(void *data)
{
	struct pmustall_measurement *m = data;

	pmustall_cpu_stop(m->contexts[smp_processor_id()], 0);
}

/* The counters start last and stop first, so that they count little of our own set-up. */
static void set_live(struct pmustall_measurement *m, bool live)
{
	cpus_read_lock();
	m->live = live;
	on_each_cpu_mask(m->cpu_mask, live ? start_here : stop_here, m, true);
	cpus_read_unlock();
}

/* After the plans, since it may be a dead or a taken counter that makes the events take turns. */
static int watch_idle(struct pmustall_measurement *m)
{
	int error = pmustall_residency_watch(m);

	if (error)
		return error;
	error = pmustall_rotation_watch_idle(m);
	if (error)
		pmustall_residency_unwatch(m);
	return error;
}

static void leave_cpus(struct pmustall_measurement *m)
{
	cpus_read_lock();
	pmustall_dismiss(m);
	cpus_read_unlock();
}

static enum pmustall_reason take_cpus(struct pmustall_measurement *m,
				      struct pmustall_refusal *refusal)
{
	enum pmustall_reason reason;
	int error;

	cpus_read_lock();
	reason = pmustall_admit(m, refusal);
	cpus_read_unlock();
	if (reason)
		return reason;
	error = watch_idle(m);
	if (!error)
		return PMUSTALL_REASON_NONE;
	leave_cpus(m);
	return refuse_error(refusal, error);
}

static enum pmustall_reason take_all(struct pmustall_measurement *m,
				     struct pmustall_refusal *refusal)
{
	enum pmustall_reason reason = pmustall_claim(m, refusal);
	int error;

	if (reason)
		return reason;
	error = pmustall_hotplug_watch();
	if (error) {
		reason = refuse_error(refusal, error);
		goto release;
	}
	reason = m->target.ops->attach(m, refusal);
	if (reason)
		goto unwatch;
	reason = take_cpus(m, refusal);
	if (!reason)
		return PMUSTALL_REASON_NONE;

	m->target.ops->detach(m);
unwatch:
	pmustall_hotplug_unwatch();
release:
	pmustall_release(m);
	return reason;
}

/* perf tests the current task's privilege for a placeholder, and a tool may have dropped it. */
static enum pmustall_reason take_all_as(const struct cred *opener, struct pmustall_measurement *m,
					struct pmustall_refusal *refusal)
{
	const struct cred *caller = override_creds(opener);
	enum pmustall_reason reason = take_all(m, refusal);

	revert_creds(caller);
	return reason;
}

static void give_all_back(struct pmustall_measurement *m)
{
	pmustall_rotation_unwatch_idle(m);
	pmustall_residency_unwatch(m);
	leave_cpus(m);
	m->target.ops->detach(m);
	pmustall_hotplug_unwatch();
	pmustall_release(m);
}

static void restore_watchdog(bool measured)
{
	if (!pmustall_is_claimed(PMUSTALL_SOURCE_COUNTER))
		pmustall_watchdog_restore(measured);
}

static enum pmustall_reason start_locked(struct pmustall_measurement *m, const struct cred *opener,
					 u32 flags, struct pmustall_refusal *refusal)
{
	enum pmustall_reason reason;

	m->hide_kernel = security_locked_down(LOCKDOWN_PERF);
	reason = take_all_as(opener, m, refusal);
	if (pmustall_watchdog_pause(reason, flags, refusal))
		reason = take_all_as(opener, m, refusal);
	if (reason) {
		restore_watchdog(false);
		return reason;
	}
	m->running = true;
	WRITE_ONCE(m->stopped, false);
	set_live(m, true);
	return PMUSTALL_REASON_NONE;
}

enum pmustall_reason pmustall_start(struct pmustall_measurement *m, const struct cred *opener,
				    u32 flags, struct pmustall_refusal *refusal)
{
	enum pmustall_reason reason = PMUSTALL_REASON_STATE;

	mutex_lock(&m->lock);
	if (!m->running) {
		mutex_lock(&pmustall_claim_lock);
		reason = start_locked(m, opener, flags, refusal);
		mutex_unlock(&pmustall_claim_lock);
	}
	mutex_unlock(&m->lock);
	return reason;
}

void pmustall_stop(struct pmustall_measurement *m)
{
	mutex_lock(&m->lock);
	if (m->running) {
		/* Before the lock, or the counts would include the wait for someone else's START. */
		set_live(m, false);
		mutex_lock(&pmustall_claim_lock);
		give_all_back(m);
		restore_watchdog(m->pmu->source == PMUSTALL_SOURCE_COUNTER);
		mutex_unlock(&pmustall_claim_lock);
		m->running = false;
		/* Pairs with the barrier in pmustall_stream_read(): the last records come first. */
		smp_store_release(&m->stopped, true);
		wake_up_interruptible_all(&m->readers);
	}
	mutex_unlock(&m->lock);
}
