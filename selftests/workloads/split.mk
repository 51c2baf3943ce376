# SPDX-License-Identifier: GPL-2.0
# Unoptimised, so that every function keeps its name and its frame.
WORKLOADS := $(filter-out workloads/split-lib,$(WORKLOADS))
SPLIT_FLAGS = -std=gnu11 $(WARNINGS) -I. -O0 -g -fno-omit-frame-pointer -Wl,--build-id

$(OUT)/workloads/libsplit.so: workloads/split-lib.c workloads/split.h
	$(call say,CC)
	$(Q)$(CC) $(SPLIT_FLAGS) -shared -fPIC -o $@ $<

$(OUT)/workloads/split: workloads/split.c $(OUT)/workloads/libsplit.so
	$(call say,CC)
	$(Q)$(CC) $(SPLIT_FLAGS) -fPIE -pie -o $@ $< -L$(@D) -lsplit -Wl,-rpath,$(@D)
