# SPDX-License-Identifier: GPL-2.0
# The compiler does not see what the assembler includes.
$(OUT)/metrics/builtin.o $(OUT)/metrics/vendor.o: $(wildcard metrics/data/*.json)
