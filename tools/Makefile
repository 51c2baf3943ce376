# SPDX-License-Identifier: GPL-2.0
# libpmustall, pmustall-read and the examples. O= moves all output; CROSS_COMPILE= works.

include ../scripts/checkout.mk

TOP := $(abspath ..)
VERSION := $(file <$(TOP)/VERSION)
SONAME := libpmustall.so.1

ifdef O
OUT := $(abspath $(O))
READER := $(OUT)/pmustall-read
else
OUT := $(TOP)/build/tools
READER := pmustall-read
endif

ifeq ($(origin CC),default)
CC := $(CROSS_COMPILE)gcc
endif
ifeq ($(origin AR),default)
AR := $(CROSS_COMPILE)ar
endif

CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wno-unused-parameter -Wshadow -Wmissing-prototypes -Wformat=2 \
	-Wno-format-nonliteral -Wno-missing-field-initializers $(if $(WERROR),-Werror)
DEFINES := -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DPMUSTALL_VERSION='"$(VERSION)"'
INCLUDES := -I$(TOP)/uapi -I$(TOP)/tools -I$(TOP)/tools/lib
COMPILE = $(CC) -std=gnu11 $(WARNINGS) $(DEFINES) $(INCLUDES) $(CPPFLAGS) $(CFLAGS) -MMD -MP
READER_LIBS := -ldw -lelf -ljson-c -lz -lzstd -lpfm -lZydis -lcapstone -liberty -lncursesw -lm -pthread

# pmustall_parse_event() takes its tables from the reader.
NAME_OBJS := $(addprefix $(OUT)/,lib/event.o events/generic.o events/identify.o events/known.o \
	util/names.o)
LIB_OBJS := $(filter-out $(NAME_OBJS),$(patsubst %.c,$(OUT)/%.o,$(wildcard lib/*.c))) \
	$(OUT)/lib/names.o
READER_SOURCES := $(sort $(filter-out lib/% examples/%,$(wildcard */*.c */*/*.c */*/*/*.c)))
READER_OBJS := $(READER_SOURCES:%.c=$(OUT)/%.o) $(addprefix $(OUT)/kmod/,assign.o rules.o precise.o)
EXAMPLES := $(patsubst %.c,$(OUT)/%,$(wildcard examples/*.c))

all: $(READER) $(OUT)/libreader.a $(OUT)/libpmustall.a $(OUT)/$(SONAME) $(EXAMPLES)

# A part that needs more than compiling brings its own rules.
include $(wildcard */*.mk)

say = @printf '  %-6s %s\n' $(1) $(patsubst $(OUT)/%,%,$@); mkdir -p $(@D)
Q := $(if $(V),,@)

$(OUT)/%.o: %.c | $(OUT)/dependencies-found
	$(call say,CC)
	$(Q)$(COMPILE) -c -o $@ $<

$(OUT)/kmod/%.o: ../kmod/%.c
	$(call say,CC)
	$(Q)$(COMPILE) -c -o $@ $<

$(OUT)/dependencies-found: $(TOP)/scripts/check-deps.sh
	@$< $(CC) $(CPPFLAGS) && mkdir -p $(@D) && touch $@

$(OUT)/cli/main.o: $(TOP)/VERSION
$(filter-out %/lib/names.o,$(LIB_OBJS)) $(NAME_OBJS): COMPILE += -fPIC

# One object, so that a program that links the archive sees none of the reader's symbols.
$(OUT)/lib/names.o: $(NAME_OBJS)
	$(call say,LD)
	$(Q)$(CC) -r -nostdlib -o $@ $^
	$(Q)$$($(CC) -print-prog-name=objcopy) --keep-global-symbol=pmustall_parse_event $@

$(OUT)/libpmustall.a: $(LIB_OBJS)
# All of the reader but main(), for the tests.
$(OUT)/libreader.a: $(filter-out %/cli/main.o,$(READER_OBJS))
$(OUT)/libpmustall.a $(OUT)/libreader.a:
	$(call say,AR)
	$(Q)rm -f $@ && $(AR) qcs $@ $^

$(OUT)/$(SONAME): $(LIB_OBJS) lib/libpmustall.map
	$(call say,LD)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(SONAME) \
		-Wl,--version-script=lib/libpmustall.map -o $@ $(LIB_OBJS)

$(READER): $(READER_OBJS) $(OUT)/libpmustall.a
	$(call say,LD)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(READER_LIBS)

$(OUT)/examples/%: examples/%.c $(OUT)/libpmustall.a
	$(call say,CC)
	$(Q)$(COMPILE) $(LDFLAGS) -o $@ $< $(OUT)/libpmustall.a

clean:
	rm -rf $(OUT) $(READER) $(if $(O),,share)

-include $(LIB_OBJS:.o=.d) $(OUT)/lib/event.d $(READER_OBJS:.o=.d) $(EXAMPLES:=.d)

.PHONY: all clean
.DELETE_ON_ERROR:
