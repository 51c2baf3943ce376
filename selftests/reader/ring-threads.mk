# SPDX-License-Identifier: GPL-2.0
# The library's reader must be instrumented too, so it is compiled in. Without address
# randomisation of the executable, the sanitizer's fixed memory layout holds on any kernel.
ifdef TRIPLET
TESTS := $(filter-out reader/ring-threads,$(TESTS))
else
$(OUT)/reader/ring-threads: private CFLAGS = -O2 -g
$(OUT)/reader/ring-threads: reader/ring-threads.c $(TOP)/tools/lib/ring.c $(TOP)/tools/lib/device.c \
		$(TOP)/kmod/ring.h $(TOP)/tools/lib/handle.h
	$(call say,CC)
	$(Q)$(filter-out -MMD -MP,$(COMPILE)) -fsanitize=thread -no-pie -pthread -o $@ $(filter %.c,$^)
endif
