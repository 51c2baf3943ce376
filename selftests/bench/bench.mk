# SPDX-License-Identifier: GPL-2.0
# ONLY= picks one of record, overhead, multiplex, idle, report and unwind.

$(OUT)/bench/overhead.o: CFLAGS += -fno-omit-frame-pointer
# Lazy binding would overrun the small stacks of its threads.
$(OUT)/bench/overhead: LDFLAGS += -Wl,-z,now

bench: guest-packages
	@bench/run.sh $(ONLY)

.PHONY: bench
