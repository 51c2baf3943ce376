/* SPDX-License-Identifier: GPL-2.0 */
/* Following CPUs through hotplug, suspend and reboot, for all the running measurements. */
#ifndef PMUSTALL_HOTPLUG_H
#define PMUSTALL_HOTPLUG_H

/* Counted, under the claim's lock. */
int pmustall_hotplug_watch(void);
void pmustall_hotplug_unwatch(void);

#endif
