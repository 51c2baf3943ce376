# SPDX-License-Identifier: GPL-2.0
# The compiler does not see what the assembler includes.
$(OUT)/output/export/markup.o: $(wildcard output/export/*.css output/export/*.js)
