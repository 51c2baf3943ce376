// SPDX-License-Identifier: GPL-2.0
/* The names of a trace's numbers. */
#include <elf.h>
#include <stdio.h>

#include "trace/info.h"
#include "util/alloc.h"

static const char *name_of(const char *const *names, size_t nr, unsigned int value)
{
	return value < nr ? names[value] : "unknown";
}

const char *trace_property_name(unsigned int key)
{
	static const char *const names[] = {
		[TRACE_HOST] = "host",		 [TRACE_RELEASE] = "release",
		[TRACE_CPU_MODEL] = "cpu_model", [TRACE_COMMAND] = "command",
		[TRACE_DATE] = "date",		 [TRACE_BOOT_ID] = "boot_id",
		[TRACE_RECORDER] = "recorder",	 [TRACE_VIA] = "via",
		[TRACE_TOPDOWN] = "topdown",
	};

	return name_of(names, ARRAY_SIZE(names), key);
}

const char *trace_machine_name(unsigned int machine)
{
	switch (machine) {
	case EM_X86_64:
		return "x86_64";
	case EM_386:
		return "i686";
	case EM_AARCH64:
		return "aarch64";
	case EM_ARM:
		return "armv7l";
	default:
		return "unknown";
	}
}

const char *trace_mode_name(unsigned int mode)
{
	static const char *const names[] = {
		[PMUSTALL_MODE_USER] = "user",
		[PMUSTALL_MODE_KERNEL] = "kernel",
	};

	return name_of(names, ARRAY_SIZE(names), mode);
}

const char *trace_context_name(unsigned int context)
{
	static const char *const names[] = {
		[PMUSTALL_CONTEXT_TASK] = "task",
		[PMUSTALL_CONTEXT_IRQ] = "irq",
		[PMUSTALL_CONTEXT_IDLE_ENTRY] = "idle-entry",
		[PMUSTALL_CONTEXT_IDLE_WAKEUP] = "idle-wakeup",
		[PMUSTALL_CONTEXT_IDLE_LOOP] = "idle-loop",
		[PMUSTALL_CONTEXT_GUEST] = "guest",
	};

	return context == TRACE_NO_CONTEXT ? NULL : name_of(names, ARRAY_SIZE(names), context);
}

struct build_id_text trace_build_id_text(const void *bytes, size_t size)
{
	struct build_id_text hex = { "" };

	for (size_t i = 0; i < size && i < sizeof(hex.text) / 2; i++)
		snprintf(hex.text + 2 * i, 3, "%02x", ((const uint8_t *)bytes)[i]);
	return hex;
}
