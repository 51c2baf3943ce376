# SPDX-License-Identifier: GPL-2.0
# make fuzz [FUZZ=NAME] [FUZZ_SECONDS=600]: each fuzz/NAME.c under libFuzzer, ASan and UBSan.
# It starts from fuzz/seeds/NAME/ and from what fuzz/NAME-seeds.sh DIRECTORY writes.
# The corpus and any input that fails stay in build/fuzz/.

FUZZ ?= $(notdir $(basename $(wildcard fuzz/*.c)))
FUZZ_SECONDS ?= 600
FUZZ_OUT := $(BUILD)/fuzz
FUZZ_FLAGS := -O1 -g -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all
FUZZ_ARCHIVES := $(addprefix $(FUZZ_OUT)/tools/,libreader.a libpmustall.a)

fuzz: $(FUZZ:%=run-fuzz/%)

fuzz-archives:
	@$(TOP)/scripts/install-packages.sh build fuzz
	@$(MAKE) -s -C $(TOP)/tools O=$(FUZZ_OUT)/tools CC=clang CFLAGS='$(FUZZ_FLAGS)' $(FUZZ_ARCHIVES)

$(FUZZ_OUT)/%-fuzzer: fuzz/%.c fuzz-archives
	$(call say,CC)
	$(Q)clang -std=gnu11 $(DEFINES) $(INCLUDES) $(FUZZ_FLAGS) -fsanitize=fuzzer -o $@ $< \
		$(FUZZ_ARCHIVES) $(LIBS) $(LDLIBS)

run-fuzz/%: $(FUZZ_OUT)/%-fuzzer
	@mkdir -p $(FUZZ_OUT)/$*-corpus
	$(Q)$(if $(wildcard fuzz/$*-seeds.sh),fuzz/$*-seeds.sh $(FUZZ_OUT)/$*-corpus)
	$(Q)$< -max_total_time=$(FUZZ_SECONDS) -timeout=20 -verbosity=0 -print_final_stats=1 \
		-artifact_prefix=$(FUZZ_OUT)/$*- $(FUZZ_OUT)/$*-corpus $(wildcard fuzz/seeds/$*)

.PHONY: fuzz fuzz-archives
.PRECIOUS: $(FUZZ_OUT)/%-fuzzer
