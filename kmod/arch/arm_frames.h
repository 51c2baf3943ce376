/* SPDX-License-Identifier: GPL-2.0 */
/* Walking the stack of 32-bit user code, which both kernels run. */
#ifndef PMUSTALL_ARM_FRAMES_H
#define PMUSTALL_ARM_FRAMES_H

#include <linux/sizes.h>
#include <linux/uaccess.h>

/* Call with page faults disabled. A size that is constant skips the hardened copy's locks. */
static __always_inline bool read_user(void *to, unsigned long from, size_t size)
{
	const void __user *address = (const void __user *)from;

	return access_ok(address, size) && !__copy_from_user_inatomic(to, address, size);
}

/*
 * These are the frames of GCC's -marm -fno-omit-frame-pointer: fp points at the return
 * address, and the caller's fp lies below it. Thumb code keeps no chain to follow.
 */
static inline unsigned int aarch32_user_frames(u32 fp, u32 sp, u32 lr, u64 *frames,
					       unsigned int max)
{
	struct {
		u32 fp;
		u32 address;
	} frame;
	unsigned int nr = 0;

	pagefault_disable();
	/* Frames climb the stack: anything else is not a frame pointer, and might loop. */
	while (nr < max && fp >= sp && read_user(&frame, fp - 4, sizeof(frame)) && frame.address) {
		sp = fp + 1;
		/* A leaf saves fp alone, so where its return address would be is a stack address. */
		if (!nr && frame.address > fp && frame.address - fp < SZ_1M) {
			frame.fp = frame.address;
			frame.address = lr;
		}
		frames[nr++] = frame.address & ~1U;
		fp = frame.fp;
	}
	pagefault_enable();
	return nr;
}

#endif
