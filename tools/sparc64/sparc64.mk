# SPDX-License-Identifier: GPL-2.0
# The reader for sparc64 only counts: it has no traces, symbols or disassembly, nor their libraries.

COUNTING_SOURCES := $(filter-out measure/begin.c measure/recorder.c output/accesses.c output/export/%, \
	$(filter $(addsuffix /%,counts doctor events measure metrics output util cli/events cli/stat), \
	$(READER_SOURCES))) $(addprefix cli/,cli.c counting.c doctor.c options.c target.c) record/sideband.c
COUNTING_OBJS := $(COUNTING_SOURCES:%.c=$(OUT)/%.o) $(filter $(OUT)/kmod/%,$(READER_OBJS))
COUNTING_LIBS := -ljson-c -lzstd -lpfm -lm -pthread

ifneq ($(filter sparc%,$(shell $(CC) -dumpmachine 2>/dev/null)),)
READER_OBJS := $(COUNTING_OBJS) $(OUT)/cli/main.o
READER_LIBS := $(COUNTING_LIBS)
$(OUT)/cli/main.o: INCLUDES := -Isparc64 $(INCLUDES)
# objcopy makes the PIC thunk local, so the final link must not discard it as a duplicate.
$(OUT)/lib/names.o: override private CC += -Wl,--force-group-allocation
endif

# The same parts for any machine, so that the lint sees a symbol that they lack.
$(OUT)/counting-reader: cli/main.c $(COUNTING_OBJS) $(OUT)/libpmustall.a
	$(call say,LD)
	$(Q)$(CC) -std=gnu11 $(DEFINES) -Isparc64 $(INCLUDES) $(LDFLAGS) -o $@ $^ $(COUNTING_LIBS)
