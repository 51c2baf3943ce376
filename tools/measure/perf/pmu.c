// SPDX-License-Identifier: GPL-2.0
/*
 * sysfs says what a PMU takes, but not how many counters it has or who holds them. So a group
 * is grown on the calling thread: the kernel refuses a member for which there is no counter,
 * and does not run a group that others leave no room for. A task's group displaces nobody.
 */
#include <errno.h>
#include <glob.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "measure/affinity.h"
#include "measure/perf/pmu.h"
#include "util/alloc.h"
#include "util/procfs.h"
#include "util/ranges.h"

/* Events that only general counters take. Their counts are not looked at. */
#define X86_FILLER 0xc4
#define ARM_FILLER 0x10

#define ARM_CYCLES 0x11
#define ARM_V7_CYCLES 0xff
#define ARM_COMMON_EVENTS 64

#define DEVICES "/sys/bus/event_source/devices"

static const uint64_t intel_fixed_events[] = { 0xc0, 0x3c, 0x300, INTEL_SLOTS };

static struct perf_pmu pmus[PMUSTALL_MAX_CORE_TYPES];
static const struct perf_pmu **pmu_of_cpu;
static unsigned int nr_cpus;

const struct perf_pmu *perf_pmu_of(unsigned int cpu)
{
	return cpu < nr_cpus ? pmu_of_cpu[cpu] : NULL;
}

void perf_pmu_encode(const struct perf_pmu *pmu, const struct pmustall_encoding *encoding,
		     struct perf_event_attr *attr)
{
	uint64_t fixed = pmustall_fixed_counter(&pmu->core, encoding->config);

	attr->type = pmu->type;
	attr->config = encoding->config;
	attr->config1 = encoding->extra;
	/* Linux has other codes than the vendors' lists for some fixed counters. */
	if (pmu->armv7 && fixed)
		attr->config = ARM_V7_CYCLES;
	for (unsigned int n = 0; pmu->core.backend == PMUSTALL_BACKEND_INTEL && n < 2; n++)
		if (fixed == PMUSTALL_FIXED(n))
			attr->config = intel_fixed_events[n] |
				       (encoding->config & INTEL_SELECT_ANY_THREAD);
}

static bool runs(int leader)
{
	uint64_t before = perf_read(leader).running;

	return perf_read(leader).running > before;
}

struct probe {
	const struct perf_pmu *pmu;
	bool must_run;
	int fds[64];
	unsigned int nr;
	bool busy; /* the module has shut perf out */
};

static bool try_member(struct probe *probe, uint64_t config)
{
	struct perf_event_attr attr = perf_dummy();
	int fd;

	perf_pmu_encode(probe->pmu, &(struct pmustall_encoding){ config }, &attr);
	/* The kernel checks that a group fits without the members that are off and will stay so. */
	attr.disabled = !probe->must_run && !probe->nr;
	attr.enable_on_exec = attr.disabled;
	attr.exclude_guest = 1;
	if (probe->pmu->core.backend == PMUSTALL_BACKEND_ARM &&
	    probe->pmu->core.version == PMUSTALL_ARM_V1)
		attr.exclude_kernel = attr.exclude_hv = 0;
	fd = perf_open(&attr, 0, -1, probe->nr ? *probe->fds : -1, 0);
	probe->busy |= fd == -EBUSY;
	if (fd >= 0 && (!probe->must_run || runs(fd))) {
		probe->fds[probe->nr++] = fd;
		return true;
	}
	close(fd);
	return false;
}

/* With the general counters full, only its fixed counter can take one of these events. */
static uint64_t try_fixed_counters(struct probe *probe)
{
	const struct pmustall_core *core = &probe->pmu->core;
	uint64_t found = 0;

	for (unsigned int n = 0; n < ARRAY_SIZE(intel_fixed_events); n++)
		if (core->counters & PMUSTALL_FIXED(n) &&
		    try_member(probe, core->backend == PMUSTALL_BACKEND_ARM ?
					      ARM_CYCLES :
					      intel_fixed_events[n]))
			found |= PMUSTALL_FIXED(n);
	return found | (found & SLOTS_COUNTER ? core->counters & METRIC_COUNTERS : 0);
}

/* Which general counters they are is the kernel's business; they are numbered from 0. */
static uint64_t find_counters(const struct perf_pmu *pmu, bool must_run)
{
	uint64_t filler = pmu->core.backend == PMUSTALL_BACKEND_ARM ? ARM_FILLER : X86_FILLER;
	struct probe probe = { pmu, must_run };
	uint64_t found;

	while (probe.nr < PMUSTALL_COUNTER_FIXED && try_member(&probe, filler))
		;
	found = (1ULL << probe.nr) - 1;
	found |= try_fixed_counters(&probe);
	while (probe.nr)
		close(probe.fds[--probe.nr]);
	return probe.busy && !must_run ? pmu->core.counters : found;
}

uint64_t perf_pmu_free_counters(const struct machine *machine, unsigned int cpu)
{
	const struct perf_pmu *pmu = perf_pmu_of(cpu);
	struct affinity before = affinity_save(machine->info.nr_cpus);
	/* A CPU that we may not run on is reserved for someone, and taken to be free. */
	uint64_t left = affinity_allows(&before, cpu) && move_to_cpu(cpu) ?
				find_counters(pmu, true) :
				pmu->core.counters;

	affinity_restore(&before);
	return left;
}

static struct proc_text attribute(const char *directory, const char *name)
{
	char *path = xasprintf("%s/%s", directory, name);
	struct proc_text text = proc_read(path);

	free(path);
	return text;
}

static unsigned int max_precision(const char *directory)
{
	return strtoul(attribute(directory, "caps/max_precise").text, NULL, 10);
}

bool perf_has_pebs(void)
{
	return max_precision(DEVICES "/cpu") || max_precision(DEVICES "/cpu_core");
}

const struct perf_pmu *perf_ibs_pmu(void)
{
	static struct perf_pmu ibs = { .core.backend = PMUSTALL_BACKEND_IBS };

	ibs.type = strtoul(attribute(DEVICES "/ibs_op", "type").text, NULL, 10);
	ibs.filters_modes = attribute(DEVICES "/ibs_op", "format/swfilt").found;
	return ibs.type ? &ibs : NULL;
}

/* The kernel silently drops the bits and the extra value that it has no format for. */
static void describe_intel(struct perf_pmu *pmu, const char *directory)
{
	struct pmustall_core *core = &pmu->core;
	uint64_t metrics = attribute(directory, "events/topdown-heavy-ops").found ? 0xff :
			   attribute(directory, "events/topdown-retiring").found  ? 0x0f :
										    0;

	core->optional_bits = 0;
	if (attribute(directory, "format/any").found)
		core->optional_bits |= INTEL_SELECT_ANY_THREAD;
	if (attribute(directory, "format/eq").found)
		core->optional_bits |= INTEL_SELECT_EQUAL;
	if (strstr(attribute(directory, "format/umask").text, "40-47"))
		core->optional_bits |= INTEL_SELECT_UMASK2;
	pmu->max_precision = max_precision(directory);
	pmu->has_extras = attribute(directory, "format/offcore_rsp").found;
	core->counters &= ~(METRIC_COUNTERS | SLOTS_COUNTER);
	if (attribute(directory, "events/slots").found)
		core->counters |= SLOTS_COUNTER | metrics << PMUSTALL_COUNTER_METRICS;
}

/* An event that the core lacks opens, and counts nothing. sysfs lists the common ones it has. */
static void describe_arm(struct perf_pmu *pmu, const char *directory)
{
	char *pattern = xasprintf("%s/events/*", directory);
	glob_t files = { 0 };
	unsigned int code;

	pmu->armv7 = !strncmp(strrchr(directory, '/'), "/armv7", strlen("/armv7"));
	if (!pmu->armv7 && !glob(pattern, GLOB_NOSORT, NULL, &files))
		pmu->core.absent_events[0] = ~0ULL;
	for (size_t i = 0; i < files.gl_pathc; i++)
		if (sscanf(proc_read(files.gl_pathv[i]).text, "event=%x", &code) == 1 &&
		    code < ARM_COMMON_EVENTS)
			pmu->core.absent_events[0] &= ~(1ULL << code);
	globfree(&files);
	free(pattern);
}

static void describe_pmu(struct perf_pmu *pmu, const char *directory, uint32_t core_id)
{
	*pmu = (struct perf_pmu){
		.type = strtoul(attribute(directory, "type").text, NULL, 10),
		.core = *known_model_core(known_model_of_core(identify_cpu().known, core_id)),
		.branch_depth = strtoul(attribute(directory, "caps/branches").text, NULL, 10),
	};
	if (pmu->core.backend == PMUSTALL_BACKEND_INTEL)
		describe_intel(pmu, directory);
	if (pmu->core.backend == PMUSTALL_BACKEND_ARM)
		describe_arm(pmu, directory);
	/* Nothing says how such a CPU encodes events. */
	pmu->core.counters = pmu->core.backend ? find_counters(pmu, false) : 0;
}

/* A hybrid x86 has a PMU for each type of core, whose name stands in for CPUID's number. */
static uint32_t hybrid_core_id(const char *name)
{
	if (!strcmp(name, "cpu_core"))
		return CORE_KIND_CORE << 24;
	if (!strcmp(name, "cpu_atom"))
		return CORE_KIND_ATOM << 24 | 1;
	return strcmp(name, "cpu_lowpower") ? 0 : CORE_KIND_ATOM << 24;
}

static void add_pmu(struct perf_pmu *pmu, const char *directory, uint32_t *core_ids)
{
	char *path = xasprintf("%s/cpus", directory);
	bool *cpus = proc_read_cpus(path, nr_cpus), described = false;

	for (unsigned int cpu = 0; cpu < nr_cpus; cpu++) {
		if (cpus && !cpus[cpu])
			continue;
		core_ids[cpu] = core_ids[cpu] ?: hybrid_core_id(strrchr(directory, '/') + 1);
		if (!described)
			describe_pmu(pmu, directory, core_ids[cpu]);
		described = true;
		pmu_of_cpu[cpu] = pmu->core.counters & PMUSTALL_GENERAL_COUNTERS ? pmu : NULL;
	}
	free(cpus);
	free(path);
}

static void number_core_types(struct machine *machine, const uint32_t *core_ids)
{
	uint32_t seen[PMUSTALL_MAX_CORE_TYPES], *nr = &machine->info.nr_core_types;

	for (unsigned int cpu = 0; cpu < nr_cpus; cpu++) {
		unsigned int type = 0;

		while (type < *nr && seen[type] != core_ids[cpu])
			type++;
		if (!pmu_of_cpu[cpu] || type == PMUSTALL_MAX_CORE_TYPES) {
			pmu_of_cpu[cpu] = NULL;
			continue;
		}
		seen[type] = core_ids[cpu];
		*nr += type == *nr;
		machine->cpus[cpu].core_type = type;
		machine->cpus[cpu].core_id = core_ids[cpu];
	}
	*nr = *nr ?: 1;
}

void perf_pmus_find(struct machine *machine)
{
	uint32_t *core_ids = xcalloc(machine->info.nr_cpus, sizeof(*core_ids));
	glob_t found = { 0 };

	nr_cpus = machine->info.nr_cpus;
	free(pmu_of_cpu);
	pmu_of_cpu = xcalloc(nr_cpus, sizeof(const struct perf_pmu *));
	identify_cores(core_ids, nr_cpus);
	/* The kernel calls a core's PMU "cpu", or lists its CPUs where there may be several. */
	glob(DEVICES "/{cpu/type,*/cpus}", GLOB_BRACE, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc && i < ARRAY_SIZE(pmus); i++)
		add_pmu(&pmus[i], dirname(found.gl_pathv[i]), core_ids);
	/* Events that were encoded for the module's numbers keep them. */
	if (!machine->info.nr_core_types)
		number_core_types(machine, core_ids);
	globfree(&found);
	free(core_ids);
}
