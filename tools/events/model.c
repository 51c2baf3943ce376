// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "events/catalog.h"
#include "events/known.h"
#include "events/mapfile.h"
#include "util/alloc.h"
#include "util/suggest.h"

#define ARM_PC_WRITE_RETIRED 0x0c
#define ARM_BR_RETIRED 0x21

static void forget_core_types(struct cpu_model *model)
{
	for (unsigned int i = 0; i < model->nr_core_types; i++) {
		catalog_free(model->core_types[i].catalog);
		model->core_types[i].catalog = NULL;
	}
}

static void set_single_type(struct cpu_model *model, const struct known_model *known)
{
	model->name = model->name_in_data ?: known->name;
	model->vendor = known_model_vendor(known);
	model->nr_core_types = 1;
	model->core_types[0] =
		(struct core_type){ .name = "cpu", .model = model->name, .known = known };
}

static const char *hybrid_type_name(uint32_t id, const uint32_t *ids, unsigned int nr)
{
	if (CORE_KIND(id) != CORE_KIND_ATOM)
		return "cpu_core";
	for (unsigned int i = 0; i < nr; i++)
		if (CORE_KIND(ids[i]) == CORE_KIND_ATOM && ids[i] > id)
			return "cpu_lowpower";
	return "cpu_atom";
}

static void set_hybrid_types(struct cpu_model *model, const uint32_t *ids, unsigned int nr)
{
	const struct known_model *cpu = known_model_by_name(model->name) ?:
						known_model_by_name("intel");

	for (unsigned int i = 0; i < nr; i++) {
		model->core_types[i].name = hybrid_type_name(ids[i], ids, nr);
		model->core_types[i].known = known_model_of_core(cpu, ids[i]);
	}
}

static void set_arm_types(struct cpu_model *model, const uint32_t *midrs, unsigned int nr)
{
	for (unsigned int i = 0; i < nr; i++) {
		struct core_type *type = &model->core_types[i];

		type->known = known_model_by_midr(midrs[i]);
		type->model = type->known->name;
		type->name = nr > 1 ? type->model : "cpu";
		snprintf(type->map_key, sizeof(type->map_key), "0x%08x", midrs[i]);
	}
	model->name = model->core_types[0].model;
	memcpy(model->cpuid, model->core_types[0].map_key, sizeof(model->cpuid));
}

void cpu_model_match_cores(struct cpu_model *model, const uint32_t *core_ids, unsigned int nr)
{
	bool hybrid = model->vendor == CPU_VENDOR_INTEL &&
		      (nr > 1 || strcmp(model->core_types[0].name, "cpu") != 0);

	if (!nr || nr > PMUSTALL_MAX_CORE_TYPES)
		return;
	forget_core_types(model);
	model->nr_core_types = nr;
	for (unsigned int i = 0; i < nr; i++) {
		model->core_types[i] = model->core_types[0];
		model->core_types[i].core_id = core_ids[i];
	}
	if (hybrid)
		set_hybrid_types(model, core_ids, nr);
	else if (model->vendor == CPU_VENDOR_ARM && *model->cpuid && core_ids[0])
		set_arm_types(model, core_ids, nr);
}

/* Armv8.0 need not count retired branches. Linux then takes the writes to the PC, too. */
static void refine_unknown_arm_core(struct core_type *type, const struct machine *machine,
				    unsigned int cpu)
{
	if (type->known == known_model_by_name("armv8") &&
	    !machine->has_event(cpu, ARM_BR_RETIRED) &&
	    machine->has_event(cpu, ARM_PC_WRITE_RETIRED))
		type->known = known_model_by_name("armv8.0");
}

void cpu_model_match_machine(struct cpu_model *model, const struct machine *machine)
{
	uint32_t core_ids[PMUSTALL_MAX_CORE_TYPES] = {}, cpus[PMUSTALL_MAX_CORE_TYPES] = {};

	for (uint32_t number = 0; number < machine->info.nr_cpus; number++) {
		const struct pmustall_cpu_info *cpu = &machine->cpus[number];

		if (!cpu->core_id || cpu->core_type >= PMUSTALL_MAX_CORE_TYPES)
			continue;
		core_ids[cpu->core_type] = cpu->core_id;
		if (cpu->online)
			cpus[cpu->core_type] = number;
	}
	cpu_model_match_cores(model, core_ids, machine->info.nr_core_types);
	for (unsigned int i = 0; i < model->nr_core_types; i++)
		refine_unknown_arm_core(&model->core_types[i], machine, cpus[i]);
}

/* The event files may know of hybrids, or of core types, that our table does not. */
static void add_small_cores(struct cpu_model *model)
{
	static const uint32_t ids[] = { CORE_KIND_CORE << 24, CORE_KIND_ATOM << 24 | 1,
					CORE_KIND_ATOM << 24 };
	const struct known_model *known = model->core_types[0].known;
	bool ask_files = known->family & (INTEL_OTHER | INTEL_LION_COVE);

	if (!known->small_core && !(ask_files && catalog_has_core_type(model, "cpu_atom")))
		return;
	cpu_model_match_cores(model, ids,
			      ask_files && catalog_has_core_type(model, "cpu_lowpower") ? 3 : 2);
}

static void detect(struct cpu_model *model)
{
	struct cpu_identity cpu = identify_cpu();

	set_single_type(model, cpu.known);
	model->guest = cpu.guest;
	memcpy(model->cpuid, cpu.key, sizeof(cpu.key));
	memcpy(model->core_types[0].map_key, cpu.key, sizeof(cpu.key));
	cpu_model_match_cores(model, cpu.midrs, cpu.nr_midrs);
	add_small_cores(model);
}

static int refuse_name(const char *name, bool has_dir, struct error *error)
{
	struct suggestions near = { .typed = name };
	char *hint;

	for (size_t i = 0; i < nr_known_models; i++)
		suggestions_offer(&near, known_models[i].name);
	hint = suggestions_text(&near);
	error_set(error,
		  "unknown CPU model '%.200s'.%s%s 'pmustall-read list --models' has them all",
		  name, has_dir ? " The directory's mapfile.csv has no row for it." : "", hint);
	free(hint);
	return -1;
}

/* The event files may be newer than our table, and have names for pairs of Arm cores. */
static int find_in_event_files(struct cpu_model *model, const char *name, struct error *error)
{
	struct event_files files;
	int found = event_files_find(&files, model->events_dir, "", name, "cpu", error);

	if (found <= 0)
		return found ? -1 : refuse_name(name, model->events_dir, error);
	model->name_in_data = xstrdup(name);
	if (!strncmp(files.key, "0x", 2))
		set_single_type(model, known_model_by_midr(strtoull(files.key, NULL, 16)));
	else
		set_single_type(model,
				known_model_by_name(strstr(files.key, "AMD") ? "amd" : "intel"));
	event_files_free(&files);
	add_small_cores(model);
	return 0;
}

static int find_by_name(struct cpu_model *model, const char *name, struct error *error)
{
	const struct known_model *known = known_model_by_any_name(name);
	struct core_type *type = &model->core_types[0];

	if (!known)
		return find_in_event_files(model, name, error);
	set_single_type(model, known);
	known_model_map_key(known, type->map_key, sizeof(type->map_key));
	add_small_cores(model);
	return 0;
}

static const char *or_environment(const char *value, const char *variable)
{
	if (value)
		return value;
	value = getenv(variable);
	return value && *value ? value : NULL;
}

const char *cpu_model_named(const char *name)
{
	return or_environment(name, "PMUSTALL_CPU_MODEL");
}

struct cpu_model *cpu_model_open(const char *name, const char *events_dir, struct error *error)
{
	struct cpu_model *model;

	name = cpu_model_named(name);
	events_dir = or_environment(events_dir, "PMUSTALL_EVENTS_DIR");
	if (events_dir && events_dir_check(events_dir, error))
		return NULL;

	model = xcalloc(1, sizeof(*model));
	model->events_dir = events_dir ? xstrdup(events_dir) : NULL;
	if (!name) {
		detect(model);
	} else if (find_by_name(model, name, error)) {
		cpu_model_close(model);
		return NULL;
	}
	return model;
}

void cpu_model_close(struct cpu_model *model)
{
	if (!model)
		return;
	forget_core_types(model);
	free(model->events_dir);
	free(model->name_in_data);
	free(model);
}

const char *why_no_sparc_counters(const struct cpu_model *model)
{
	if (model->vendor != CPU_VENDOR_SPARC || !*model->cpuid)
		return NULL;
	if (model->core_types[0].known->family & SPARC_II)
		return "perf has no driver for UltraSPARC I and II, so only the module can count; load it, and run as root";
	return "of SPARC's counters, only those of UltraSPARC I and II are supported; on this CPU use 'perf stat'";
}
