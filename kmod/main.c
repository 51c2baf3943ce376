// SPDX-License-Identifier: GPL-2.0
/* Loading only registers the device: no register is touched and no path gains a hook. */
#include <linux/module.h>

#include "buffer.h"
#include "device.h"
#include "topology.h"
#include "watchdog.h"

static int __init pmustall_init(void)
{
	int error = pmustall_buffers_init();

	if (error)
		return error;
	pmustall_topology_init();
	pmustall_watchdog_init();
	error = misc_register(&pmustall_device);
	if (error)
		pmustall_buffers_exit();
	return error;
}

static void __exit pmustall_exit(void)
{
	misc_deregister(&pmustall_device);
	pmustall_buffers_exit();
	/* The records of followed tasks are freed by a callback of ours. */
	rcu_barrier();
}

module_init(pmustall_init);
module_exit(pmustall_exit);

MODULE_DESCRIPTION("Performance counter samples with their skid and idle context");
MODULE_VERSION(PMUSTALL_VERSION);
MODULE_LICENSE("GPL");
