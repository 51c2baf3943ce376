// SPDX-License-Identifier: GPL-2.0
#include <stdio.h>
#include <string.h>

#include "events/known.h"

#if defined(__x86_64__) || defined(__i386__)
#include <cpuid.h>

static enum cpu_vendor vendor_of(const char *maker)
{
	if (!strcmp(maker, "GenuineIntel"))
		return CPU_VENDOR_INTEL;
	if (!strcmp(maker, "AuthenticAMD") || !strcmp(maker, "HygonGenuine"))
		return CPU_VENDOR_AMD;
	return CPU_VENDOR_UNKNOWN;
}

struct cpu_identity identify_cpu(void)
{
	unsigned int words[4] = {}, signature, features, family, number, stepping, unused;
	const char *maker = (const char *)words;
	struct cpu_identity cpu = {};

	__cpuid(0, unused, words[0], words[2], words[1]);
	__cpuid(1, signature, unused, features, unused);
	cpu.guest = features >> 31;
	family = signature >> 8 & 0xf;
	number = signature >> 4 & 0xf;
	stepping = signature & 0xf;
	if (family >= 6)
		number |= signature >> 12 & 0xf0;
	if (family == 0xf)
		family += signature >> 20 & 0xff;

	cpu.known = known_model_by_id(vendor_of(maker), family, number, stepping);
	snprintf(cpu.key, sizeof(cpu.key), "%.12s-%u-%X-%X", maker, family, number, stepping);
	return cpu;
}

void identify_cores(uint32_t *midrs, unsigned int nr_cpus)
{
}
#elif defined(__sparc__)
/* The kernel's name for the PMU groups the parts that count alike. */
struct cpu_identity identify_cpu(void)
{
	FILE *cpuinfo = fopen("/proc/cpuinfo", "re");
	struct cpu_identity cpu = { .key = "sparc" };
	const char *name = "sparc";
	bool first = false;
	char line[256];

	while (cpuinfo && fgets(line, sizeof(line), cpuinfo)) {
		first |= strstr(line, "UltraSparc I ") != NULL;
		if (sscanf(line, "pmu : %32s", cpu.key) == 1)
			break;
	}
	if (cpuinfo)
		fclose(cpuinfo);
	if (!strcmp(cpu.key, "ultra12"))
		name = first ? "ultrasparc-i" : "ultrasparc-ii";
	else if (!strcmp(cpu.key, "ultra3") || !strcmp(cpu.key, "ultra3+") ||
		 !strcmp(cpu.key, "ultra3i"))
		name = "ultrasparc-iii";
	cpu.known = known_model_by_name(name);
	return cpu;
}

void identify_cores(uint32_t *midrs, unsigned int nr_cpus)
{
}
#else
/* A 32-bit kernel has no MIDR in sysfs, but both kinds spell it out in /proc/cpuinfo. */
static bool next_midr(FILE *cpuinfo, unsigned int *cpu, uint32_t *midr)
{
	unsigned int implementer = 0, variant = 0, part = 0, revision;
	char line[256];

	while (cpuinfo && fgets(line, sizeof(line), cpuinfo)) {
		if (sscanf(line, "processor : %u", cpu) == 1 ||
		    sscanf(line, "CPU implementer : %x", &implementer) == 1 ||
		    sscanf(line, "CPU variant : %x", &variant) == 1 ||
		    sscanf(line, "CPU part : %x", &part) == 1 ||
		    sscanf(line, "CPU revision : %u", &revision) != 1)
			continue;
		*midr = implementer << 24 | variant << 20 | 0xf0000 | part << 4 | revision;
		return true;
	}
	if (cpuinfo)
		fclose(cpuinfo);
	return false;
}

void identify_cores(uint32_t *midrs, unsigned int nr_cpus)
{
	FILE *cpuinfo = fopen("/proc/cpuinfo", "re");
	unsigned int cpu = 0;

	for (uint32_t midr; next_midr(cpuinfo, &cpu, &midr);)
		if (cpu < nr_cpus)
			midrs[cpu] = midr;
}

struct cpu_identity identify_cpu(void)
{
	struct cpu_identity cpu = { .known = known_model_by_name("unknown") };
	FILE *cpuinfo = fopen("/proc/cpuinfo", "re");
	unsigned int number;

	for (uint32_t midr; next_midr(cpuinfo, &number, &midr);) {
		unsigned int seen = 0;

		while (seen < cpu.nr_midrs && cpu.midrs[seen] != midr)
			seen++;
		if (seen == cpu.nr_midrs && seen < PMUSTALL_MAX_CORE_TYPES)
			cpu.midrs[cpu.nr_midrs++] = midr;
	}
	if (cpu.nr_midrs) {
		cpu.known = known_model_by_midr(cpu.midrs[0]);
		snprintf(cpu.key, sizeof(cpu.key), "0x%08x", cpu.midrs[0]);
	}
	return cpu;
}
#endif
