/* SPDX-License-Identifier: GPL-2.0 */
/* read() and poll(): the rings as one stream of bytes behind a header. */
#ifndef PMUSTALL_STREAM_H
#define PMUSTALL_STREAM_H

#include <linux/mutex.h>
#include <linux/poll.h>

struct pmustall_measurement;

struct pmustall_stream {
	struct mutex lock; /* taken before the measurement's */
	void *preamble; /* the header and the EVENT records */
	size_t preamble_size;
	loff_t preamble_sent;
	unsigned int cpu; /* whose ring is being sent, */
	u32 until; /* up to this position, which is between two records */
};

ssize_t pmustall_stream_read(struct pmustall_measurement *m, char __user *to, size_t size,
			     bool may_block);
__poll_t pmustall_stream_poll(struct pmustall_measurement *m);
void pmustall_stream_free(struct pmustall_stream *stream);

#endif
