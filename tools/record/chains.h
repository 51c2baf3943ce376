/* SPDX-License-Identifier: GPL-2.0 */
/* Replaces a sample's copy of the user stack with the calls that it shows. */
#ifndef RECORD_CHAINS_H
#define RECORD_CHAINS_H

#include <elf.h>

#include "record/follower.h"

/* What this reader can unwind. */
#if defined(__x86_64__)
#define CHAINS_MACHINE EM_X86_64
#elif defined(__aarch64__)
#define CHAINS_MACHINE EM_AARCH64
#else
#define CHAINS_MACHINE EM_NONE
#endif

struct chains;

/* For the tasks of @follower. @max_frames is 0 for no limit. */
struct chains *chains_new(struct follower *follower, unsigned int max_frames);
void chains_free(struct chains *chains);

/* The follower must know all up to @sample's time. The result is valid until the next call. */
const struct pmustall_sample *chains_unwind(struct chains *chains,
					    const struct pmustall_sample *sample);

#endif
