// SPDX-License-Identifier: GPL-2.0
/* Unless the emulated PMU forgets its registers in S3, a module with no resume code would pass. */
#include "model_test.h"

TEST_F_TIMEOUT(model, suspend_to_ram_clears_the_registers, 90)
{
	uint64_t select = 0xc0;

	ASSERT_TRUE(model_poke(MODEL_THIS_CPU, this_core()->select_msr, select));
	ASSERT_TRUE(write_setting("/sys/power/mem_sleep", "deep"));
	ASSERT_TRUE(write_setting("/sys/class/rtc/rtc0/wakealarm", "+3"));
	ASSERT_TRUE(write_setting("/sys/power/state", "mem"));
	ASSERT_TRUE(model_peek(MODEL_THIS_CPU, this_core()->select_msr, &select));
	EXPECT_EQ(0, select);
}

TEST_HARNESS_MAIN
