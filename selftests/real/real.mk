# SPDX-License-Identifier: GPL-2.0
TESTS += $(call programs_in,real)
