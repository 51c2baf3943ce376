# SPDX-License-Identifier: GPL-2.0
TESTS += $(call programs_in,real)

# For lib/other_unwinders.c.
$(OUT)/real/programs: LDFLAGS += -Wl,--wrap=chains_new,--wrap=unwind_stack
