// SPDX-License-Identifier: GPL-2.0
/*
 * AMD's instruction-based sampling of ops. The CPU tags one op when its count runs
 * out, and interrupts once that op has retired, with its exact address.
 *
 * The count stops while the op is in flight, so there is no overshoot. The core is
 * shown a counter that was loaded with minus the period, and reads 0 once it is over.
 *
 * Nothing reserves IBS, and perf starts it without looking. We then leave it to perf,
 * and report interference until it is free again.
 */
#include <linux/bitfield.h>
#include <asm/perf_event.h>

#include "pmu/ibs_memory.h"
#include "pmu/x86.h"

#define OP_CONTROL 0xc0011033
#define CONTROL_PERIOD_LOW GENMASK_ULL(15, 0) /* in sixteens */
#define CONTROL_ENABLE BIT_ULL(17)
#define CONTROL_VALID BIT_ULL(18)
#define CONTROL_COUNT_OPS BIT_ULL(19)
#define CONTROL_PERIOD_HIGH GENMASK_ULL(26, 20) /* the same bits of the period */
#define CONTROL_COUNT GENMASK_ULL(58, 32)
#define CONTROL_RANDOM GENMASK_ULL(38, 32)
#define OP_RIP 0xc0011034
#define OP_DATA 0xc0011035
#define DATA_RIP_INVALID BIT_ULL(38)
#define OP_DATA_2 0xc0011036
#define OP_DATA_3 0xc0011037
#define OP_DATA_ADDRESS 0xc0011038
#define CAPS_ZEN4 BIT(11)

/* The newest CPUs have a second switch, by which perf stops IBS and leaves it enabled. */
#define OP_CONTROL_2 0xc001103e
#define CONTROL_2_DISABLE BIT_ULL(0)
#define CAPS_HAS_CONTROL_2 BIT(13)
#define LAST_HANDLER "pmustall-last"

#define MIN_IBS_PERIOD 0x90
#define IBS_PERIOD_STEP 16

struct ibs_state {
	u64 value; /* of the counter that the core sees, when IBS was last armed or stopped */
	u64 control; /* as armed; 0 while stopped */
	bool valid; /* op has a sample that is not handled yet */
	bool displaced; /* by someone else, since the last audit */
	struct pmustall_ibs_op op;
	bool wants_memory;
	struct pmustall_memory access; /* of op, if that was asked for and it has one */
	bool hidden; /* from perf's NMI handler */
	u64 hidden_control; /* 0 unless it had the valid bit */
	u64 saved_control;
	u64 saved_control_2;
};

static u32 ibs_features __ro_after_init;
static struct ibs_memory_quirks memory_quirks __ro_after_init;

/*
 * The count starts here, or on average here, and ends as much later. So the random start does
 * not shorten the period, and the register is not what perf writes for the same period.
 * 0 if the count cannot be written.
 */
static u64 lead __ro_after_init;

static enum pmustall_reason ibs_translate(unsigned int cpu, const struct pmustall_event *event,
					  const struct pmustall_encoding *encoding,
					  struct pmustall_setup *setup,
					  struct pmustall_refusal *refusal)
{
	u64 forbidden = encoding->config & ~(ibs_features & IBS_CAPS_OPCNT ? CONTROL_COUNT_OPS : 0);

	if (forbidden)
		return refuse_value(refusal, PMUSTALL_REASON_ENCODING, forbidden);
	if (encoding->extra)
		return refuse_value(refusal, PMUSTALL_REASON_EXTRA, encoding->extra);
	if (!event->period && !event->frequency)
		return PMUSTALL_REASON_MUST_SAMPLE;
	setup->select = encoding->config;
	setup->demand.counters = BIT(0);
	setup->min_period = MIN_IBS_PERIOD;
	setup->period_step = IBS_PERIOD_STEP;
	return PMUSTALL_REASON_NONE;
}

static void ibs_bind(unsigned int cpu, struct pmustall_hw_event *hwc)
{
	hwc->mask = U64_MAX;
	hwc->max_load = BIT(ibs_features & IBS_CAPS_OPCNTEXT ? 27 : 20) - IBS_PERIOD_STEP - lead;
}

static void keep_op(struct ibs_state *ibs, struct pmustall_ibs_op op)
{
	ibs->op = op;
	ibs->access.access = PMUSTALL_ACCESS_UNKNOWN;
	ibs->valid = true;
	ibs->value = 0;
}

static noinline void fetch_access(struct ibs_state *ibs)
{
	u64 data3 = msr_get(OP_DATA_3);

	if (data3 & (DATA3_LOAD | DATA3_STORE))
		ibs->access = ibs_decode_access(data3 & DATA3_L1_MISS ? msr_get(OP_DATA_2) : 0,
						data3, msr_get(OP_DATA_ADDRESS), memory_quirks);
}

static void fetch_op(struct ibs_state *ibs)
{
	struct pmustall_ibs_op op = { .data = msr_get(OP_DATA) };

	if (!(ibs_features & IBS_CAPS_RIPINVALIDCHK && op.data & DATA_RIP_INVALID)) {
		op.ip = msr_get(OP_RIP);
		op.flags = PMUSTALL_IBS_IP_VALID;
	}
	keep_op(ibs, op);
	if (ibs->wants_memory)
		fetch_access(ibs);
}

static bool has_control_2(void)
{
	return ibs_features & CAPS_HAS_CONTROL_2;
}

static bool is_running(u64 control)
{
	return control & CONTROL_ENABLE &&
	       !(has_control_2() && msr_get(OP_CONTROL_2) & CONTROL_2_DISABLE);
}

/* Our last op may have retired just before IBS stopped, and its NMI can be very late. */
static void note_disarmed(struct ibs_state *ibs)
{
	ibs->control = 0;
	/* Only one op is ever tagged, so the debts of many stops do not add up. */
	if (!pmustall_this_hw(PMUSTALL_SOURCE_COUNTER))
		__this_cpu_write(pmustall_nmi.owed, 0);
	pmustall_nmi_settle(1, 0);
}

static bool is_ours(const struct ibs_state *ibs, u64 control)
{
	return (control & ~(CONTROL_VALID | CONTROL_COUNT)) == ibs->control;
}

/* Whether IBS runs as we armed it. If so, @control is its register. */
static bool is_armed(struct ibs_state *ibs, u64 *control)
{
	if (!ibs->control)
		return false;
	*control = msr_get(OP_CONTROL);
	if (likely(is_ours(ibs, *control)))
		return true;
	ibs->displaced = true;
	note_disarmed(ibs);
	return false;
}

static void arm(struct pmustall_hw *hw, u64 first_count)
{
	struct ibs_state *ibs = hw->state;
	u64 period = round_up(max_t(s64, -ibs->value, MIN_IBS_PERIOD), IBS_PERIOD_STEP) + lead;

	ibs->control = hw->loaded[0]->setup.select | CONTROL_ENABLE |
		       (period & CONTROL_PERIOD_HIGH) |
		       (period / IBS_PERIOD_STEP & CONTROL_PERIOD_LOW);
	msr_put(OP_CONTROL, ibs->control | FIELD_PREP(CONTROL_COUNT, first_count));
}

static void ibs_start(struct pmustall_hw *hw)
{
	struct ibs_state *ibs = hw->state;

	if (is_running(msr_get(OP_CONTROL))) {
		ibs->displaced = true;
		return;
	}
	arm(hw, lead);
	if (has_control_2())
		msr_put(OP_CONTROL_2, 0);
}

static void ibs_stop(struct pmustall_hw *hw)
{
	struct ibs_state *ibs = hw->state;
	u64 control, count;

	if (!is_armed(ibs, &control))
		return;
	/* Erratum 420 of family 10h: clear the period first, or an interrupt may come unasked. */
	if (boot_cpu_data.x86 == 0x10)
		msr_put(OP_CONTROL, control & CONTROL_ENABLE);
	count = FIELD_GET(CONTROL_COUNT, control);
	if (control & CONTROL_VALID)
		fetch_op(ibs);
	else if (count > lead)
		ibs->value = min_t(s64, ibs->value + count - lead, -1);
	msr_put(OP_CONTROL, 0);
	note_disarmed(ibs);
}

/* The running count is not added, so between samples the total lags by up to a period. */
static u64 ibs_read(struct pmustall_hw *hw, const struct pmustall_hw_event *hwc)
{
	const struct ibs_state *ibs = hw->state;

	return ibs->value;
}

static void ibs_write(struct pmustall_hw *hw, const struct pmustall_hw_event *hwc, u64 value)
{
	struct ibs_state *ibs = hw->state;

	ibs->value = value;
}

static unsigned int handle_op(struct pmustall_hw *hw)
{
	struct ibs_state *ibs = hw->state;
	enum pmustall_mode mode = hw->site.mode;

	if (!ibs->valid)
		return 0;
	ibs->valid = false;
	if (ibs->op.flags & PMUSTALL_IBS_IP_VALID)
		mode = (s64)ibs->op.ip < 0 ? PMUSTALL_MODE_KERNEL : PMUSTALL_MODE_USER;
	if (mode == PMUSTALL_MODE_KERNEL && hw->loaded[0]->hides_kernel) {
		ibs->op.ip = 0;
		ibs->op.flags = 0;
	}
	return pmustall_filtered_overflow(hw, mode);
}

static void ibs_collect(struct pmustall_hw *hw, unsigned int delivered)
{
	pmustall_nmi_settle(handle_op(hw), delivered);
}

/*
 * Erratum 1215 of family 17h: an op that retires as the core goes into its deepest sleep
 * raises the NMI, but the core may wake without the valid bit.
 */
static bool may_have_lost_op(void)
{
	return boot_cpu_data.x86 == 0x17 && is_idle_task(current);
}

/* When it counts ops, the CPU leaves a random number to start from, so as to miss a loop's beat. */
static u64 next_first_count(u64 control)
{
	return lead && control & CONTROL_COUNT_OPS ? FIELD_GET(CONTROL_RANDOM, control) : lead;
}

static int ibs_interrupt(unsigned int type, struct pt_regs *regs)
{
	struct pmustall_hw *hw = pmustall_this_hw(PMUSTALL_SOURCE_IBS_OP);
	unsigned int handled;
	u64 control;

	if (!hw || hw->busy || !is_armed(hw->state, &control))
		return pmustall_nmi_aside(hw, regs);
	if (likely(control & CONTROL_VALID))
		fetch_op(hw->state);
	else if (may_have_lost_op())
		keep_op(hw->state, (struct pmustall_ibs_op){ .data = DATA_RIP_INVALID });
	else
		return pmustall_nmi_aside(hw, regs);
	pmustall_locate(&hw->site, regs);
	handled = handle_op(hw);
	arm(hw, next_first_count(control));
	return pmustall_nmi_result(hw, regs, handled);
}

/*
 * Where there is a second switch, perf's handler of any NMI goes by that alone. If IBS is on
 * and perf has no event, it warns; if IBS is off, it discards a valid op. So between our handler
 * and one at the end of the chain, IBS looks off and empty.
 */
static void hide_from_perf(struct ibs_state *ibs)
{
	u64 control = msr_get(OP_CONTROL);

	if ((control & CONTROL_ENABLE && !is_ours(ibs, control)) ||
	    msr_get(OP_CONTROL_2) & CONTROL_2_DISABLE)
		return;
	ibs->hidden = true;
	msr_put(OP_CONTROL_2, CONTROL_2_DISABLE);
	control = msr_get(OP_CONTROL);
	ibs->hidden_control = control & CONTROL_VALID ? control : 0;
	if (ibs->hidden_control)
		msr_put(OP_CONTROL, 0);
}

static int interrupt_then_hide(unsigned int type, struct pt_regs *regs)
{
	struct pmustall_hw *hw = pmustall_this_hw(PMUSTALL_SOURCE_IBS_OP);
	int result = ibs_interrupt(type, regs);

	if (hw)
		hide_from_perf(hw->state);
	return result;
}

static int end_hiding(unsigned int type, struct pt_regs *regs)
{
	struct pmustall_hw *hw = pmustall_this_hw(PMUSTALL_SOURCE_IBS_OP);
	struct ibs_state *ibs = hw ? hw->state : NULL;

	if (ibs && ibs->hidden) {
		ibs->hidden = false;
		if (ibs->hidden_control)
			msr_put(OP_CONTROL, ibs->hidden_control);
		msr_put(OP_CONTROL_2, 0);
	}
	return NMI_DONE;
}

static void *ibs_add_section(struct pmustall_hw *hw, const struct pmustall_hw_event *hwc,
			     struct pmustall_sample *sample, void *end)
{
	const struct ibs_state *ibs = hw->state;
	struct pmustall_section *section = end;
	struct pmustall_ibs_op *op = (void *)(section + 1);

	sample->flags |= PMUSTALL_SAMPLE_NO_OVERSHOOT;
	*section = (struct pmustall_section){
		.type = PMUSTALL_SECTION_IBS_OP,
		.size = sizeof(*section) + sizeof(*op),
		.nr = 1,
	};
	*op = ibs->op;
	end = op + 1;
	if (ibs->op.flags & PMUSTALL_IBS_IP_VALID)
		end = pmustall_put_precise(end, ibs->op.ip, 0);
	return ibs->access.access ? pmustall_put_memory(hwc, end, ibs->access) : end;
}

static u64 ibs_update(struct pmustall_hw *hw)
{
	return pmustall_update_all(hw->pmu, hw);
}

/* The core then marks the counts invalid and starts IBS again, unless perf still has it. */
static u32 ibs_audit(struct pmustall_hw *hw)
{
	struct ibs_state *ibs = hw->state;
	u64 control;

	if (!is_armed(ibs, &control) && (ibs->displaced || hw->withheld)) {
		ibs->displaced = false;
		return OP_CONTROL;
	}
	ibs_update(hw);
	return 0;
}

static int register_handlers(void)
{
	int error;

	if (!has_control_2())
		return pmustall_nmi_register(PMUSTALL_SOURCE_IBS_OP, ibs_interrupt);
	error = register_nmi_handler(NMI_LOCAL, end_hiding, 0, LAST_HANDLER);
	if (error)
		return error;
	error = pmustall_nmi_register(PMUSTALL_SOURCE_IBS_OP, interrupt_then_hide);
	if (error)
		unregister_nmi_handler(NMI_LOCAL, LAST_HANDLER);
	return error;
}

static enum pmustall_reason ibs_claim(void)
{
	if (!pmustall_guests_watch() && !register_handlers())
		return PMUSTALL_REASON_NONE;
	pmustall_guests_unwatch();
	return PMUSTALL_REASON_KERNEL;
}

static void ibs_release(void)
{
	pmustall_nmi_unregister(PMUSTALL_SOURCE_IBS_OP);
	if (has_control_2())
		unregister_nmi_handler(NMI_LOCAL, LAST_HANDLER);
	pmustall_guests_unwatch();
}

static void find_held(void *data)
{
	struct pmustall_hw *hw = data;
	u64 control = msr_get(OP_CONTROL);

	if (is_running(control))
		pmustall_note_held(hw, 0, OP_CONTROL, control);
}

static enum pmustall_reason ibs_claim_cpu(struct pmustall_hw *hw)
{
	smp_call_function_single(hw->cpu, find_held, hw, 1);
	return PMUSTALL_REASON_NONE;
}

static void ibs_save(struct pmustall_hw *hw)
{
	struct ibs_state *ibs = hw->state;
	u64 control = msr_get(OP_CONTROL);

	ibs->displaced = false;
	ibs->saved_control = is_running(control) ? 0 : control;
	if (has_control_2())
		ibs->saved_control_2 = msr_get(OP_CONTROL_2);
}

static void ibs_restore(struct pmustall_hw *hw)
{
	const struct ibs_state *ibs = hw->state;

	if (is_running(msr_get(OP_CONTROL)))
		return;
	if (has_control_2())
		msr_put(OP_CONTROL_2, ibs->saved_control_2);
	msr_put(OP_CONTROL, ibs->saved_control);
}

/* The period is part of the one control register, which ibs_start() writes. */
static void ibs_program(struct pmustall_hw *hw)
{
	struct ibs_state *ibs = hw->state;

	ibs->valid = false;
	ibs->wants_memory = hw->nr_loaded && hw->loaded[0]->wants_memory;
}

static const struct pmustall_pmu ibs_pmu = {
	.id = PMUSTALL_BACKEND_IBS,
	.source = PMUSTALL_SOURCE_IBS_OP,
	.state_size = sizeof(struct ibs_state),
	.translate = ibs_translate,
	.bind = ibs_bind,
	.claim = ibs_claim,
	.release = ibs_release,
	.claim_cpu = ibs_claim_cpu,
	.save = ibs_save,
	.restore = ibs_restore,
	.program = ibs_program,
	.start = ibs_start,
	.stop = ibs_stop,
	.read = ibs_read,
	.write = ibs_write,
	.collect = ibs_collect,
	.update = ibs_update,
	.audit = ibs_audit,
	.add_sections = ibs_add_section,
};

static struct ibs_memory_quirks find_memory_quirks(void)
{
	unsigned int family = boot_cpu_data.x86, model = boot_cpu_data.x86_model;
	bool zen4 = ibs_features & CAPS_ZEN4;

	return (struct ibs_memory_quirks){
		.zen4_sources = zen4,
		.has_l2_bit = family >= 0x17,
		.has_line_state = family != 0x19 || zen4, /* Zen 3 lacks it */
		.erratum_1293 = family == 0x19 && model <= 0xf,
	};
}

/* The kernel reports IBS only once it has routed its interrupt to the NMI. */
const struct pmustall_pmu *pmustall_ibs_detect(void)
{
	u64 control;

	ibs_features = get_ibs_caps();
	if (!(ibs_features & IBS_CAPS_OPSAM) || rdmsrq_safe(OP_CONTROL, &control))
		return NULL;
	lead = ibs_features & IBS_CAPS_RDWROPCNT ? (FIELD_MAX(CONTROL_RANDOM) + 1) / 2 : 0;
	memory_quirks = find_memory_quirks();
	return &ibs_pmu;
}
