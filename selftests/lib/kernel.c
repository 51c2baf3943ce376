// SPDX-License-Identifier: GPL-2.0
/* A look into the running kernel. */
#include <fcntl.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <sys/klog.h>
#include <sys/param.h>
#include <unistd.h>

#include "kernel.h"
#include "machine.h"
#include "must.h"
#include "util/alloc.h"

#define SYSLOG_ACTION_READ_ALL 3
#define SYSLOG_ACTION_SIZE_BUFFER 10

bool is_kernel_address(uint64_t address)
{
#ifdef __arm__
	/* Modules begin here under the usual 3 GiB split. */
	return address >= 0xbf000000;
#else
	return address >> 63;
#endif
}

static bool read_core(int core, uint64_t address, void *bytes, size_t size)
{
	ElfW(Ehdr) header;
	ElfW(Phdr) part;

	MUST(pread(core, &header, sizeof(header), 0) == sizeof(header));
	for (size_t i = 0; i < header.e_phnum; i++) {
		MUST(pread(core, &part, sizeof(part), (off_t)(header.e_phoff + i * sizeof(part))) ==
		     sizeof(part));
		if (part.p_type == PT_LOAD && address - part.p_vaddr < part.p_memsz)
			return pread(core, bytes, size,
				     (off_t)(part.p_offset + address - part.p_vaddr)) ==
			       (ssize_t)size;
	}
	return false;
}

bool read_kernel(uint64_t address, void *bytes, size_t size)
{
	int core = open("/proc/kcore", O_RDONLY | O_CLOEXEC);
	bool found = core >= 0 && read_core(core, address, bytes, size);

	if (core >= 0)
		close(core);
	return found;
}

struct address_range kernel_function(const char *name)
{
	FILE *symbols = fopen("/proc/kallsyms", "re");
	char *ending = xasprintf(" %s\n", name);
	struct address_range range = {};
	char line[640];

	MUST(symbols);
	while (range.end <= range.start && fgets(line, sizeof(line), symbols)) {
		if (range.start)
			range.end = strtoull(line, NULL, 16);
		else if (strstr(line, ending))
			range.start = strtoull(line, NULL, 16);
	}
	free(ending);
	fclose(symbols);
	MUST(range.end > range.start);
	return range;
}

unsigned int unknown_nmis(void)
{
	static const char text[] = "NMI received for unknown reason";
	int size = klogctl(SYSLOG_ACTION_SIZE_BUFFER, NULL, 0);
	unsigned int times = 0;
	char *log;

	MUST(size > 0);
	log = xcalloc(size + 1, 1);
	MUST(klogctl(SYSLOG_ACTION_READ_ALL, log, size) >= 0);
	for (const char *at = strstr(log, text); at; at = strstr(at + 1, text))
		times++;
	free(log);
	return times;
}

long perf_pebs_precision(void)
{
	long plain = read_setting("/sys/bus/event_source/devices/cpu/caps/max_precise");
	long hybrid = read_setting("/sys/bus/event_source/devices/cpu_core/caps/max_precise");

	return is_amd() ? 0 : MAX(MAX(plain, hybrid), 0);
}

void expect_unknown_nmi(void)
{
	MUST(write_setting("/dev/kmsg", "<4>selftest: expect an unknown NMI\n"));
}
