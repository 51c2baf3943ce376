/* SPDX-License-Identifier: GPL-2.0 */
/* The life cycle's way onto a CPU: contexts go live and stop there, with interrupts off. */
#ifndef PMUSTALL_CPU_H
#define PMUSTALL_CPU_H

#include "context.h"

/* These do nothing unless @ctx is ready, or live. @notice, unless 0, says why in the ring. */
void pmustall_cpu_start(struct pmustall_cpu_context *ctx, enum pmustall_notice_kind notice);
void pmustall_cpu_stop(struct pmustall_cpu_context *ctx, enum pmustall_notice_kind notice);

/* For all the contexts of this CPU. */
void pmustall_cpu_stop_all(void);
void pmustall_cpu_suspend(void);
void pmustall_cpu_resume(void);

#endif
