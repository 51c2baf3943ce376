# SPDX-License-Identifier: GPL-2.0
# Static, so that little runs before main(), which the printed truth cannot include.
$(OUT)/workloads/bound: workloads/bound.c vm/model/control.h
	$(call say,CC)
	$(Q)$(CC) -std=gnu11 $(WARNINGS) -I. -O2 -g -static -o $@ $<
