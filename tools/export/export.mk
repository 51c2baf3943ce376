# SPDX-License-Identifier: GPL-2.0
# The compiler does not see what the assembler includes.
$(OUT)/export/markup.o: $(wildcard export/*.css export/*.js)
