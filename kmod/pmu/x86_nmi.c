// SPDX-License-Identifier: GPL-2.0
/*
 * The NMI and the APIC entry that raises it.
 *
 * An NMI carries no cause. A PMI whose overflow was already handled finds nothing, and
 * the kernel would report it as unknown, or panic. So we count how many may still come,
 * and claim that many. Claiming all for a while would hide other sources' NMIs.
 */
#include <linux/delay.h>

#include "pmu/x86.h"

/* As long as Linux's AMD driver allows for a late NMI. */
#define OWED_WINDOW (100 * NSEC_PER_MSEC)
/* Someone else's NMI may have handled an overflow whose own PMI was just behind it. */
#define GRACE (20 * NSEC_PER_USEC)
/* Longer than any overflow takes to become an NMI. */
#define PMI_LATENCY_US 200

DEFINE_PER_CPU(struct pmustall_nmi_state, pmustall_nmi);

static struct nmiaction actions[PMUSTALL_NR_SOURCES] = {
	[PMUSTALL_SOURCE_COUNTER] = { .name = "pmustall", .flags = NMI_FLAG_FIRST },
	[PMUSTALL_SOURCE_IBS_OP] = { .name = "pmustall-ibs", .flags = NMI_FLAG_FIRST },
};

static unsigned int nr_handlers;

static unsigned int still_owed(const struct pmustall_nmi_state *nmi, u64 now)
{
	return now < READ_ONCE(nmi->owed_until) ? READ_ONCE(nmi->owed) : 0;
}

void pmustall_nmi_settle(unsigned int handled, unsigned int delivered)
{
	struct pmustall_nmi_state *nmi = this_cpu_ptr(&pmustall_nmi);
	u64 now = pmustall_now();

	nmi->handled_at = now;
	if (handled <= delivered)
		return;
	/* Overflows that shared one PMI leave debts that are never collected. */
	nmi->owed = min_t(u32, still_owed(nmi, now) + handled - delivered, PMUSTALL_MAX_COUNTERS);
	nmi->owed_until = now + OWED_WINDOW;
}

bool pmustall_nmi_comes(const struct pmustall_hw *hw)
{
	for (int waited = 0; !READ_ONCE(hw->missed) && !READ_ONCE(hw->stranded); waited++) {
		if (waited == PMI_LATENCY_US)
			return false;
		udelay(1);
	}
	return true;
}

int pmustall_nmi_aside(struct pmustall_hw *hw, struct pt_regs *regs)
{
	struct pmustall_nmi_state *nmi = this_cpu_ptr(&pmustall_nmi);
	u64 now = pmustall_now();

	if (nmi->lvtpc)
		apic->write(APIC_LVTPC, nmi->lvtpc);
	if (hw && hw->busy) {
		pmustall_defer_interrupt(hw, regs);
		return NMI_HANDLED;
	}
	if (still_owed(nmi, now)) {
		/* With two sources, each one's handler also gets here for the other's NMIs. */
		nmi->owed -= READ_ONCE(nr_handlers) == 1;
		return NMI_HANDLED;
	}
	return now - nmi->handled_at < GRACE ? NMI_HANDLED : NMI_DONE;
}

void pmustall_lvtpc_save(void)
{
	struct pmustall_nmi_state *nmi = this_cpu_ptr(&pmustall_nmi);

	nmi->saved_lvtpc = lvtpc_read();
	WRITE_ONCE(nmi->lvtpc, APIC_DM_NMI);
	lvtpc_unmask();
}

void pmustall_lvtpc_restore(void)
{
	struct pmustall_nmi_state *nmi = this_cpu_ptr(&pmustall_nmi);

	/* A late PMI masks the entry again, and pmustall_nmi_aside() then restores this. */
	WRITE_ONCE(nmi->lvtpc, nmi->saved_lvtpc);
	apic->write(APIC_LVTPC, nmi->saved_lvtpc);
}

bool pmustall_lvtpc_repair(const struct pmustall_hw *hw)
{
	if (likely(lvtpc_read() == APIC_DM_NMI))
		return false;
	/* It is masked from a PMI's delivery until the overflow is handled. */
	if (pmustall_nmi_comes(hw))
		return false;
	lvtpc_unmask();
	return true;
}

static bool any_owed(void)
{
	u64 now = pmustall_now();
	unsigned int id;

	for_each_online_cpu(id)
		if (still_owed(per_cpu_ptr(&pmustall_nmi, id), now))
			return true;
	return false;
}

/* register_nmi_handler() takes only a constant. */
int pmustall_nmi_register(enum pmustall_source source, nmi_handler_t handler)
{
	int error;

	actions[source].handler = handler;
	INIT_LIST_HEAD(&actions[source].list);
	WRITE_ONCE(nr_handlers, nr_handlers + 1);
	error = __register_nmi_handler(NMI_LOCAL, &actions[source]);
	WRITE_ONCE(nr_handlers, nr_handlers - !!error);
	return error;
}

void pmustall_nmi_unregister(enum pmustall_source source)
{
	unsigned int id;

	/* The other source's handler, if it stays, claims them as well. */
	while (nr_handlers == 1 && any_owed())
		usleep_range(500, 2000);
	unregister_nmi_handler(NMI_LOCAL, actions[source].name);
	WRITE_ONCE(nr_handlers, nr_handlers - 1);
	for_each_possible_cpu(id) {
		struct pmustall_nmi_state *nmi = per_cpu_ptr(&pmustall_nmi, id);

		if (!nr_handlers)
			*nmi = (struct pmustall_nmi_state){};
		else if (source == PMUSTALL_SOURCE_COUNTER)
			WRITE_ONCE(nmi->lvtpc, 0);
	}
}
