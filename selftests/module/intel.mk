# SPDX-License-Identifier: GPL-2.0
# These are for x86 alone.
ifdef TRIPLET
TESTS := $(filter-out module/intel module/guests module/pebs,$(TESTS))
endif
