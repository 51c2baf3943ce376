// SPDX-License-Identifier: GPL-2.0
/* A CPU that is over its budget (throttle.h) goes on counting, but takes no samples. */
#include "measurement.h"
#include "sample.h"

static void record_throttle(struct pmustall_cpu *cpu, u16 type, u64 now)
{
	struct pmustall_throttle *record = pmustall_reserve(cpu, type, sizeof(*record), now);

	if (!record)
		return;
	record->duration = now - cpu->throttled_at;
	pmustall_commit(cpu, sizeof(*record));
}

void pmustall_throttle_begin(struct pmustall_cpu *cpu)
{
	cpu->throttled = true;
	cpu->throttled_at = cpu->site.time;
	record_throttle(cpu, PMUSTALL_RECORD_THROTTLE, cpu->site.time);
	irq_work_queue(&cpu->deferred);
}

/* Not from the tick, which may be stopped. */
void pmustall_throttle_arm(struct pmustall_cpu *cpu)
{
	unsigned long flags;

	local_irq_save(flags);
	if (pmustall_cpu_is_live(cpu) && READ_ONCE(cpu->throttled))
		hrtimer_start(&cpu->unthrottle_timer, throttle_end(&cpu->throttle),
			      HRTIMER_MODE_ABS_PINNED_HARD);
	local_irq_restore(flags);
}

/* The events of the throttled time belong to no sample, so each period starts afresh. */
static void end_throttle(struct pmustall_cpu *cpu)
{
	u64 now = pmustall_now();

	for (unsigned int i = 0; i < cpu->m->nr_events; i++) {
		cpu->slots[i].left = cpu->slots[i].period;
		cpu->slots[i].sampled_at = pmustall_enabled_time(cpu, now);
	}
	throttle_resume(&cpu->throttle, now);
	cpu->throttled = false;
	record_throttle(cpu, PMUSTALL_RECORD_UNTHROTTLE, now);
}

static enum hrtimer_restart throttle_expired(struct hrtimer *timer)
{
	struct pmustall_cpu *cpu = container_of(timer, struct pmustall_cpu, unthrottle_timer);

	pmustall_cpu_enter(cpu);
	pmustall_cpu_sync(cpu);
	pmustall_cpu_halt(cpu);
	end_throttle(cpu);
	pmustall_cpu_load(cpu);
	pmustall_cpu_leave(cpu);
	return HRTIMER_NORESTART;
}

void pmustall_throttle_stop(struct pmustall_cpu *cpu)
{
	hrtimer_try_to_cancel(&cpu->unthrottle_timer);
	if (cpu->throttled)
		end_throttle(cpu);
}

void pmustall_throttle_init(struct pmustall_cpu *cpu)
{
	hrtimer_setup(&cpu->unthrottle_timer, throttle_expired, CLOCK_MONOTONIC,
		      HRTIMER_MODE_ABS_PINNED_HARD);
}
