# SPDX-License-Identifier: GPL-2.0
# Stages the vendors' event lists. STAGE_EVENTS=no builds without them.

ifneq ($(STAGE_EVENTS),no)
all: $(OUT)/share/pmustall/pmu-events/ORIGIN $(if $(O),,share)
endif

# The reader looks beside itself.
share: | $(OUT)/share/pmustall/pmu-events/ORIGIN
	@ln -sfn ../build/tools/share $@

$(OUT)/share/pmustall/pmu-events/ORIGIN: events/stage.sh
	@events/stage.sh $(@D) || echo "warning: no vendor event lists were staged, so only" \
		"built-in events have names; see docs/events.md" >&2
