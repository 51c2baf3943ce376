// SPDX-License-Identifier: GPL-2.0
/* A sample and its sections. An address of zero was withheld. */
#include "cli/dump/dump.h"
#include "events/event.h"
#include "trace/memory.h"
#include "trace/sections.h"

static void put_callchain(struct printer *printer, struct callchain chain)
{
	open_array(printer, "callchain");
	for (size_t i = 0; i < chain.nr; i++)
		put(printer, NULL, as_hex(chain.returns[i]));
	close_array(printer);
}

static void put_branches(struct printer *printer, struct branch_records records)
{
	open_array(printer, "branches");
	for (size_t i = 0; i < records.nr; i++) {
		const struct pmustall_branch *branch = &records.branches[i];
		bool missed = branch->flags & PMUSTALL_BRANCH_MISPREDICTED;
		const struct column columns[] = {
			{ "from", null_unless(branch->from, as_hex(branch->from)) },
			{ "to", null_unless(branch->to, as_hex(branch->to)) },
			{ "mispredicted",
			  null_unless(missed || branch->flags & PMUSTALL_BRANCH_PREDICTED,
				      as_bool(missed)) },
			{ "cycles", as_nonzero(branch->cycles) },
		};

		put_row(printer, columns);
	}
	close_array(printer);
}

/* The first value of each of these enums is "unknown". */
#define name_of(value, ...) name_among(value, (const char *const[]){ NULL, __VA_ARGS__, NULL })

static struct value name_among(unsigned int value, const char *const *names)
{
	for (unsigned int i = 1; names[i]; i++)
		if (i == value)
			return as_text(names[i]);
	return NULL_VALUE;
}

static void put_memory(struct printer *printer, const struct pmustall_memory *access)
{
	bool withheld = access->flags & PMUSTALL_MEMORY_WITHHELD;

	put(printer, "access",
	    access->flags & PMUSTALL_MEMORY_ALSO_STORES ? as_text("load-store") :
							  name_of(access->access, "load", "store"));
	put(printer, "data_address", null_unless(access->address, as_hex(access->address)));
	put(printer, "data_withheld", absent_unless(withheld, as_bool(true)));
	put(printer, "level", as_text(access_level_name(access)));
	put(printer, "latency", as_nonzero(access->latency));
	put(printer, "tlb", name_of(access->tlb, "hit", "miss"));
	put(printer, "snoop", name_of(access->snoop, "none", "hit", "modified"));
	put(printer, "locked", as_bool(access->flags & PMUSTALL_MEMORY_LOCKED));
}

static void put_precise(struct printer *printer, const struct pmustall_sample *sample)
{
	struct precise_ip precise = sample_precise_ip(sample);
	uint64_t exact_ip = sample_exact_ip(sample);

	put(printer, "exact_ip", null_unless(exact_ip, as_hex(exact_ip)));
	put(printer, "next_ip", absent_unless(precise.ip != exact_ip, as_hex(precise.ip)));
	put(printer, "landing_known",
	    absent_unless(precise.flags & PMUSTALL_PRECISE_NO_LANDING, as_bool(false)));
}

void describe_sample(struct printer *printer, const struct trace_info *info,
		     const struct pmustall_sample *sample)
{
	static const char *const flags[] = { "no-overshoot", "skid-into-kernel", "ip-withheld",
					     "no-interrupt", "irqs-off",	 "compat" };
	const struct pmustall_ibs_op *op = sample_ibs_op(sample);
	struct branch_records branches = sample_branches(sample);
	struct callchain chain = sample_callchain(sample);
	enum chain_end end = sample_chain_end(sample);
	const struct pmustall_section *stack =
		pmustall_find_section(sample, PMUSTALL_SECTION_USER_STACK);
	uint64_t cgroup = sample_cgroup(sample);

	put(printer, "pid", as_u64(sample->pid));
	put(printer, "tid", as_u64(sample->tid));
	put(printer, "event", as_text(info->events[sample->event].name));
	put(printer, "event_index",
	    absent_unless(printer->format == FORMAT_JSON, as_u64(sample->event)));
	put(printer, "ip",
	    null_unless(sample->ip || !(sample->flags & PMUSTALL_SAMPLE_IP_WITHHELD),
			as_hex(sample->ip)));
	put(printer, "mode", as_text(trace_mode_name(sample->mode)));
	put(printer, "period", as_u64(sample->period));
	put(printer, "overshoot",
	    null_unless(!(sample->flags & PMUSTALL_SAMPLE_NO_OVERSHOOT),
			as_u64(sample->overshoot)));
	put(printer, "context", as_text(trace_context_name(sample->context)));
	put_flags(printer, sample->flags, flags, ARRAY_SIZE(flags));
	put(printer, "cgroup", absent_unless(cgroup, as_u64(cgroup)));
	if (op || request_is_precise(&info->events[sample->event].event))
		put_precise(printer, sample);
	put(printer, "ibs_op_data", absent_unless(op, as_hex(op->data)));
	if (sample_memory(sample))
		put_memory(printer, sample_memory(sample));
	put(printer, "kernel_frames", absent_unless(chain.returns, as_u64(chain.nr_kernel)));
	put(printer, "chain_end", absent_unless(end, as_text(chain_end_name(end))));
	put(printer, "stack_bytes", absent_unless(stack, as_u64(stack->nr)));
	put(printer, "branches_frozen", absent_unless(branches.branches, as_bool(branches.frozen)));
	if (chain.returns)
		put_callchain(printer, chain);
	if (branches.branches)
		put_branches(printer, branches);
}
