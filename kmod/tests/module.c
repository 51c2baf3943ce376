// SPDX-License-Identifier: GPL-2.0
/* pmustall-kunit.ko is the suites of this directory, which run when it is loaded. */
#include <linux/module.h>

MODULE_DESCRIPTION("KUnit tests of pmustall");
MODULE_LICENSE("GPL");
