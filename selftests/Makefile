# SPDX-License-Identifier: GPL-2.0
# Builds the test programs and starts the suites; docs/testing.md is the guide.
#
#   make reader/NAME         build one program; also module/, workloads/ and bench/
#   make run-reader/NAME     build and run a host test; ARGS= goes to the harness
#   make run-module/NAME     the same in a guest; VM= goes to vm/run.sh
#   SANITIZE=1               the reader and the host's tests under ASan and UBSan

include ../scripts/checkout.mk

TOP := $(abspath ..)
MAKEFLAGS += --no-print-directory
.DEFAULT_GOAL := all

# ARCH=arm64, ARCH=armhf and ARCH=sparc64 cross-build for the guests.
TRIPLET-arm64 := aarch64-linux-gnu
TRIPLET-armhf := arm-linux-gnueabihf
TRIPLET-sparc64 := sparc64-linux-gnu
TRIPLET := $(TRIPLET-$(ARCH))
VARIANT := $(if $(TRIPLET),$(ARCH),$(if $(SANITIZE),sanitized))
BUILD := $(TOP)/build$(VARIANT:%=/%)
OUT := $(BUILD)/selftests
TOOLS := $(BUILD)/tools
READER := $(if $(VARIANT),$(TOOLS),$(TOP)/tools)/pmustall-read

# These fetch on first use, so only recipes may expand them.
LINUX = $(eval LINUX := $(shell $(TOP)/scripts/linux-source.sh))$(LINUX)
SYSROOT = $(eval SYSROOT := $(shell vm/path.sh sysroot $(ARCH)))$(SYSROOT)

ifdef TRIPLET
CC = $(TRIPLET)-gcc --sysroot=$(SYSROOT)
TOOLS_ARGS = O=$(TOOLS) CROSS_COMPILE=$(TRIPLET)- CC='$(CC)'
endif

CFLAGS ?= -O2 -g

# Linked statically, both sanitizers obey log_path. Without PIE, ASan's fixed layout fits on
# kernels that randomise more address bits than it knows of. Workloads and lib/ stay plain.
ifdef SANITIZE
SANITIZERS := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all \
	-static-libasan -static-libubsan
TOOLS_ARGS = O=$(TOOLS) CFLAGS='$(SANITIZERS)' LDFLAGS=-no-pie $(READER) \
	$(addprefix $(TOOLS)/,libreader.a share/pmustall/pmu-events/ORIGIN)
$(OUT)/reader/%: private CFLAGS = $(SANITIZERS) -no-pie
endif

WARNINGS := -Wall -Wextra -Wno-unused-parameter -Wno-sign-compare -Wno-missing-field-initializers \
	$(if $(WERROR),-Werror)
DEFINES := -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -DSOURCE_DIR='"$(TOP)"' \
	-DSELFTESTS_DIR='"$(OUT)"' -DTOOLS_DIR='"$(TOOLS)"' -DREADER_PATH='"$(READER)"'
INCLUDES = $(addprefix -I$(TOP)/,uapi tools tools/lib selftests selftests/lib) \
	-isystem $(LINUX)/tools/testing/selftests
COMPILE = $(CC) -std=gnu11 $(WARNINGS) $(DEFINES) $(INCLUDES) $(CPPFLAGS) $(CFLAGS) -MMD -MP
ARCHIVES := $(OUT)/libtest.a $(TOOLS)/libreader.a $(TOOLS)/libpmustall.a
LIBS := -Wl,--as-needed -ldw -lelf -ljson-c -lz -lzstd -lpfm -lZydis -lcapstone -liberty -lncursesw -lm -pthread

programs_in = $(basename $(wildcard $(1)/*.c $(1)/*.S))
TESTS := $(call programs_in,reader) $(call programs_in,module) $(call programs_in,bench)
WORKLOADS := $(call programs_in,workloads)
LIB_OBJS := $(patsubst %.c,$(OUT)/%.o,$(filter-out lib/start.c,$(wildcard lib/*.c)))

say = @printf '  %-7s %s\n' $(1) $(patsubst $(OUT)/%,%,$@); mkdir -p $(@D)
Q := $(if $(V),,@)

# A fragment may set flags for $(OUT)/DIR/NAME, change TESTS or WORKLOADS, and add targets.
include $(wildcard */*.mk)

all: $(TESTS) workloads
workloads: $(WORKLOADS)
$(TESTS) $(WORKLOADS): %: $(OUT)/%
	@:

# The tests need the whole Linux source, so the event lists are not fetched a second time.
tools:
	@PMUSTALL_LINUX_SOURCE=$(LINUX) $(MAKE) -s -C $(TOP)/tools $(TOOLS_ARGS)

$(TOOLS)/libreader.a $(TOOLS)/libpmustall.a: tools ;

$(OUT)/%.o: %.c
	$(call say,CC)
	$(Q)$(COMPILE) -c -o $@ $<

$(OUT)/libtest.a: $(LIB_OBJS)
	$(Q)rm -f $@ && $(AR) qcs $@ $^

$(TESTS:%=$(OUT)/%): $(OUT)/lib/start.o

# A workload links only what it uses, which is usually libc alone.
$(OUT)/%: $(OUT)/%.o $(ARCHIVES)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $(filter %.o,$^) \
		-Wl,--start-group $(ARCHIVES) -Wl,--end-group $(LIBS) $(LDLIBS)

$(OUT)/%: %.S
	$(call say,AS)
	$(Q)$(CC) -g -static -nostdlib -Wl,--build-id $(LDFLAGS) -o $@ $<

FAIL_WITH_SEED = { echo "failed with TEST_SEED=$${TEST_SEED:-1}" >&2; false; }

run-reader/%: reader/% workloads
	@$(OUT)/$< $(ARGS) || $(FAIL_WITH_SEED)

run-module/%:
	@vm/run.sh $(if $(TRIPLET),--arch $(ARCH)) $(VM) -- module/$* $(ARGS) || $(FAIL_WITH_SEED)

# ONLY= picks tests by a regular expression. All but check install what they need.
check:
	@vm/suite.sh $@ '$(ONLY)'

test: guest-packages
	@vm/suite.sh $@ '$(ONLY)'

test-ci test-all stress:
	@$(TOP)/scripts/install-packages.sh build test arm $(if $(filter test-all,$@),real sparc)
	@vm/suite.sh $@ '$(ONLY)'

lint:
	@$(TOP)/scripts/install-packages.sh build test arm lint
	@$(TOP)/scripts/lint.sh

guest-packages:
	@$(TOP)/scripts/install-packages.sh build test $(if $(TRIPLET),$(if $(filter sparc64,$(ARCH)),sparc,arm))

demo: guest-packages
	@vm/demo.sh $(if $(TRIPLET),$(ARCH),amd64)

shell: guest-packages
	@vm/run.sh $(if $(TRIPLET),--arch $(ARCH)) $(VM) --shell

# What clang-tidy needs to parse any program.
print-flags:
	@printf '%s\n' -std=gnu11 $(DEFINES) $(INCLUDES)

-include $(wildcard $(OUT)/*/*.d)

.PHONY: all workloads tools check test test-ci test-all stress lint guest-packages demo shell
.PHONY: print-flags
.PHONY: $(TESTS) $(WORKLOADS)
.PRECIOUS: $(OUT)/%.o
.DELETE_ON_ERROR:
.SUFFIXES:
