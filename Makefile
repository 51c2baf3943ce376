# SPDX-License-Identifier: GPL-2.0
# `make` gives ./pmustall.ko and tools/pmustall-read; `make tools` needs no kernel headers.

include scripts/checkout.mk

KDIR ?= /lib/modules/$(shell uname -r)/build
MAKEFLAGS += --no-print-directory

all: module tools

# Without BTF the build needs no pahole.
module:
	@test -f $(KDIR)/Makefile || { echo "No kernel headers in $(KDIR): install" \
		"linux-headers-$$(uname -r), set KDIR, or run 'make tools' for the reader alone." >&2; \
		exit 1; }
	$(MAKE) -C $(KDIR) M=$(CURDIR) CONFIG_DEBUG_INFO_BTF_MODULES= modules

tools:
	@$(MAKE) -C tools

check test test-ci test-all compat demo shell stress bench fuzz lint:
	@$(MAKE) -C selftests $@

clean:
	rm -rf build tools/pmustall-read tools/share
	rm -f pmustall.ko pmustall-kunit.ko Module.symvers modules.order
	find . -path ./.git -prune -o -type f \( -name '*.o' -o -name '.*.cmd' -o -name '*.mod' \
		-o -name '*.mod.c' \) -exec rm -f {} +

include scripts/install.mk

.PHONY: all module tools check test test-ci test-all compat demo shell stress bench fuzz lint clean
