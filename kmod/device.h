/* SPDX-License-Identifier: GPL-2.0 */
#ifndef PMUSTALL_DEVICE_H
#define PMUSTALL_DEVICE_H

#include <linux/miscdevice.h>

extern struct miscdevice pmustall_device;

#endif
