// SPDX-License-Identifier: GPL-2.0
#include "record.h"

void *pmustall_reserve(struct pmustall_cpu_context *ctx, u16 type, u16 size, u64 time)
{
	return pmustall_begin_record(&ctx->buffer,
				     (struct pmustall_record){ type, size, ctx->cpu, time });
}

void pmustall_notice(struct pmustall_cpu_context *ctx, enum pmustall_notice_kind kind, u64 value)
{
	struct pmustall_notice *notice =
		pmustall_reserve(ctx, PMUSTALL_RECORD_NOTICE, sizeof(*notice), pmustall_now());

	if (!notice)
		return;
	notice->kind = kind;
	notice->tid = task_pid_nr_ns(current, ctx->pid_ns);
	notice->value = value;
	pmustall_commit(&ctx->buffer, sizeof(*notice));
}
