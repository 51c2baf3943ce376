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
#else
/* A 32-bit kernel has no MIDR in sysfs, but both kinds spell it out here. */
static unsigned int read_midrs(uint32_t *midrs)
{
	FILE *cpuinfo = fopen("/proc/cpuinfo", "re");
	unsigned int nr = 0, implementer = 0, variant = 0, part = 0, revision;
	char line[256];

	if (!cpuinfo)
		return 0;
	while (nr < PMUSTALL_MAX_CORE_TYPES && fgets(line, sizeof(line), cpuinfo)) {
		unsigned int seen = 0;

		if (sscanf(line, "CPU implementer : %x", &implementer) == 1 ||
		    sscanf(line, "CPU variant : %x", &variant) == 1 ||
		    sscanf(line, "CPU part : %x", &part) == 1 ||
		    sscanf(line, "CPU revision : %u", &revision) != 1)
			continue;
		midrs[nr] = implementer << 24 | variant << 20 | 0xf0000 | part << 4 | revision;
		while (midrs[seen] != midrs[nr])
			seen++;
		nr += seen == nr;
	}
	fclose(cpuinfo);
	return nr;
}

struct cpu_identity identify_cpu(void)
{
	struct cpu_identity cpu = { .known = known_model_by_name("unknown") };

	cpu.nr_midrs = read_midrs(cpu.midrs);
	if (cpu.nr_midrs) {
		cpu.known = known_model_by_midr(cpu.midrs[0]);
		snprintf(cpu.key, sizeof(cpu.key), "0x%08x", cpu.midrs[0]);
	}
	return cpu;
}
#endif
