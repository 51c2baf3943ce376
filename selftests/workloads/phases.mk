# SPDX-License-Identifier: GPL-2.0
# phases is freestanding, and for x86 only. Its inline calls would overwrite a red zone.

ifdef TRIPLET
WORKLOADS := $(filter-out workloads/phases,$(WORKLOADS))
else
$(OUT)/workloads/phases: workloads/phases.c workloads/phases.h vm/model/control.h
	$(call say,CC)
	$(Q)$(CC) -O2 $(WARNINGS) -mno-red-zone -fno-pie -no-pie -fno-stack-protector -static \
		-nostdlib -Wl,-e,run -I. -o $@ $<
endif
