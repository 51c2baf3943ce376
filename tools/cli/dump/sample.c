// SPDX-License-Identifier: GPL-2.0
/* A sample and its sections. */
#include <inttypes.h>

#include "cli/dump/describe.h"
#include "trace/sections.h"
#include "util/alloc.h"

static void add_callchain(struct json_object *object, struct callchain chain)
{
	struct json_object *array;

	if (!chain.returns)
		return;
	array = json_add_array(object, "callchain");
	for (size_t i = 0; i < chain.nr; i++) {
		char text[19];

		snprintf(text, sizeof(text), "0x%" PRIx64, chain.returns[i]);
		json_object_array_add(array, allocated(json_object_new_string(text)));
	}
	json_add_u64(object, "kernel_frames", chain.nr_kernel);
}

/* Zero stands for an address that was withheld. */
static void add_address(struct json_object *object, const char *key, uint64_t address)
{
	if (address)
		json_add_hex(object, key, address);
	else
		json_add_null(object, key);
}

static void add_branch(struct json_object *object, const struct pmustall_branch *branch)
{
	add_address(object, "from", branch->from);
	add_address(object, "to", branch->to);
	if (branch->flags & (PMUSTALL_BRANCH_MISPREDICTED | PMUSTALL_BRANCH_PREDICTED))
		json_add_bool(object, "mispredicted", branch->flags & PMUSTALL_BRANCH_MISPREDICTED);
	else
		json_add_null(object, "mispredicted");
	if (branch->cycles)
		json_add_u64(object, "cycles", branch->cycles);
	else
		json_add_null(object, "cycles");
}

static void add_branches(struct json_object *object, struct branch_records records)
{
	struct json_object *array;

	if (!records.branches)
		return;
	array = json_add_array(object, "branches");
	for (size_t i = 0; i < records.nr; i++)
		add_branch(json_append_object(array), &records.branches[i]);
	json_add_bool(object, "branches_frozen", records.frozen);
}

static void add_ibs(struct json_object *object, const struct pmustall_sample *sample)
{
	const struct pmustall_ibs_op *op = sample_ibs_op(sample);

	if (!op)
		return;
	add_address(object, "exact_ip", sample_exact_ip(sample));
	json_add_hex(object, "ibs_op_data", op->data);
}

void describe_sample(struct json_object *object, const struct trace_info *info,
		     const struct pmustall_sample *sample)
{
	static const char *const flags[] = { "no-overshoot", "skid-into-kernel", "ip-withheld",
					     "no-interrupt", "irqs-off",	 "compat" };

	json_add_u64(object, "pid", sample->pid);
	json_add_u64(object, "tid", sample->tid);
	json_add_text(object, "event", info->events[sample->event].name);
	json_add_u64(object, "event_index", sample->event);
	if (sample->flags & PMUSTALL_SAMPLE_IP_WITHHELD && !sample->ip)
		json_add_null(object, "ip");
	else
		json_add_hex(object, "ip", sample->ip);
	json_add_text(object, "mode", trace_mode_name(sample->mode));
	json_add_u64(object, "period", sample->period);
	if (sample->flags & PMUSTALL_SAMPLE_NO_OVERSHOOT)
		json_add_null(object, "overshoot");
	else
		json_add_u64(object, "overshoot", sample->overshoot);
	json_add_text(object, "context", trace_context_name(sample->context));
	describe_flags(object, "flags", sample->flags, flags, ARRAY_SIZE(flags));
	if (sample_cgroup(sample))
		json_add_u64(object, "cgroup", sample_cgroup(sample));
	add_ibs(object, sample);
	add_callchain(object, sample_callchain(sample));
	add_branches(object, sample_branches(sample));
}
