# SPDX-License-Identifier: GPL-2.0
# Stages the vendors' event lists. STAGE_EVENTS=no builds without them.

ifneq ($(STAGE_EVENTS),no)
all: $(OUT)/share/pmustall/pmu-events/ORIGIN $(if $(O),,share)
endif

# The reader looks beside itself.
share: | $(OUT)/share/pmustall/pmu-events/ORIGIN
	@ln -sfn ../build/tools/share $@

$(OUT)/share/pmustall/pmu-events/ORIGIN: events/stage.sh
	@events/stage.sh $(@D) || printf '%s\n' >&2 \
		"warning: built without the vendors' event lists, which 'stalls', 'stat -M' and most event names need." \
		"They are in the Linux source, 6.12 or later. Get a tarball from kernel.org, or a tree, and run:" \
		"    make tools PMUSTALL_LINUX_SOURCE=/path/to/linux-6.12.tar.xz"
