/* SPDX-License-Identifier: GPL-2.0 */
/* Writing a context's records other than samples, with its PMU entered or from its interrupt. */
#ifndef PMUSTALL_RECORD_H
#define PMUSTALL_RECORD_H

#include "context.h"

/* Begins a record, or returns NULL. pmustall_commit() ends it. */
void *pmustall_reserve(struct pmustall_cpu_context *ctx, u16 type, u16 size, u64 time);
void pmustall_notice(struct pmustall_cpu_context *ctx, enum pmustall_notice_kind kind, u64 value);

#endif
