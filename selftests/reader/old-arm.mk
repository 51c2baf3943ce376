# SPDX-License-Identifier: GPL-2.0
# The test stands in for the module behind these functions.
OLD_ARM_STAND_INS := session_configure session_start skid_sample move_to_cpu
$(OUT)/reader/old-arm: private LDFLAGS += $(OLD_ARM_STAND_INS:%=-Wl,--wrap=%)
