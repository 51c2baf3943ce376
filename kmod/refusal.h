/* SPDX-License-Identifier: GPL-2.0 */
/* Code that can refuse returns a reason, and the device turns that into the errno. */
#ifndef PMUSTALL_REFUSAL_H
#define PMUSTALL_REFUSAL_H

#include <pmustall.h>

#define PMUSTALL_NO_REFUSAL \
	((struct pmustall_refusal){ .event = -1, .cpu = -1, .counter = -1, .pid = -1 })

static inline enum pmustall_reason refuse_value(struct pmustall_refusal *refusal,
						enum pmustall_reason reason, u64 value)
{
	refusal->value = value;
	return reason;
}

/* A kernel facility failed with @error, which becomes the errno. */
static inline enum pmustall_reason refuse_error(struct pmustall_refusal *refusal, int error)
{
	return refuse_value(refusal, PMUSTALL_REASON_KERNEL, -error);
}

#endif
