// SPDX-License-Identifier: GPL-2.0
/* From a generic name to an event, with the reader's own tables of models and encodings. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "events/generic.h"
#include "libpmustall.h"

/* The model of each core type, as the module numbers them. Returns how many, or an error. */
static int find_core_types(const struct known_model **types)
{
	const struct known_model *known = identify_cpu().known;
	struct pmustall_info info = { .size = sizeof(info) };
	struct pmustall *handle;
	int error = pmustall_open(&handle) ?: pmustall_get_info(handle, &info);

	types[0] = known;
	for (uint32_t number = 0; !error && info.nr_core_types > 1 && number < info.nr_cpus;
	     number++) {
		struct pmustall_cpu_info cpu = { .size = sizeof(cpu), .cpu = number };

		error = pmustall_get_cpu_info(handle, &cpu);
		if (!error && cpu.core_id && cpu.core_type < PMUSTALL_MAX_CORE_TYPES)
			types[cpu.core_type] = known_model_of_core(known, cpu.core_id);
	}
	pmustall_close(handle);
	return error ?: (int)info.nr_core_types;
}

static int set_generic(struct pmustall_event *event, const char *name)
{
	const struct known_model *types[PMUSTALL_MAX_CORE_TYPES] = { 0 };
	int nr_types = find_core_types(types);

	if (nr_types < 0)
		return nr_types;
	for (unsigned int type = 0; type < PMUSTALL_MAX_CORE_TYPES; type++) {
		const struct generic_event *generic =
			types[type] ? generic_by_name(types[type], name) : NULL;

		if (!generic)
			continue;
		event->core_types |= 1U << type;
		event->encodings[type].config = generic->config;
		event->encodings[type].counters = generic->counters;
	}
	if (!event->core_types)
		return -EOPNOTSUPP;
	if (nr_types < 2)
		event->core_types = 0;
	return 0;
}

static int set_name(struct pmustall_event *event, const char *name)
{
	const struct software_event *software = software_by_name(name);
	size_t digits = *name == 'r' ? strspn(name + 1, "0123456789abcdefABCDEF") : 0;

	if (software) {
		event->source = software->source;
		return software->source ? 0 : -EOPNOTSUPP;
	}
	if (digits && digits <= 16 && !name[1 + digits]) {
		event->encodings[0].config = strtoull(name + 1, NULL, 16);
		return 0;
	}
	return generic_name(name) ? set_generic(event, generic_name(name)) : -EINVAL;
}

int pmustall_parse_event(const char *text, struct pmustall_event *event, size_t size)
{
	size_t length = strcspn(text, ":");
	const char *modes = text[length] ? text + length + 1 : "uk";
	struct pmustall_event parsed = { 0 };
	char name[64];
	int error;

	if (size < sizeof(parsed) || length >= sizeof(name) || !*modes ||
	    modes[strspn(modes, "uk")])
		return -EINVAL;
	snprintf(name, length + 1, "%s", text);
	error = set_name(&parsed, name);
	if (error)
		return error;
	parsed.flags = (strchr(modes, 'u') ? 0 : PMUSTALL_EVENT_EXCLUDE_USER) |
		       (strchr(modes, 'k') ? 0 : PMUSTALL_EVENT_EXCLUDE_KERNEL);
	memcpy(memset(event, 0, size), &parsed, sizeof(parsed));
	return 0;
}
