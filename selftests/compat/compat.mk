# SPDX-License-Identifier: GPL-2.0
# make compat [DIRS='DIRECTORY...']: today's reader beside the released one.

compat: guest-packages tools
	@compat/run.sh $(DIRS)

test-all: compat

.PHONY: compat
