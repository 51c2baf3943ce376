/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A CPU's enum tracing is part of the flags that select a translation block. So the traced and the
 * untraced translation of the same code are both kept, and switching costs no flush.
 */
#ifndef PMU_MODEL_TRACING_H
#define PMU_MODEL_TRACING_H

#define TB_TRACING_SHIFT 29 /* two bits that QEMU's hflags leave free */

#endif
