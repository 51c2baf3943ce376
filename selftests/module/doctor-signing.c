// SPDX-License-Identifier: GPL-2.0
/* Under lockdown the kernel rejects an unsigned module, and doctor says how to sign it. */
#include "lib/reader-test.h"

TEST(a_rejected_module_gets_the_signing_steps)
{
	REQUIRE(setting_has("/sys/kernel/security/lockdown", "[integrity]") && module_path() &&
			access(PMUSTALL_DEVICE, F_OK),
		"needs lockdown at integrity, and the module not loaded");
	struct run run;

	EXPECT_NE(load_module(), 0);
	run = run_reader("doctor", "--via", "module");
	EXPECT_EQ(run.status, 1);
	EXPECT_SAID(run.out, "only signed modules");
	EXPECT_SAID(run.out, "mokutil");
}

TEST_HARNESS_MAIN
