// SPDX-License-Identifier: GPL-2.0
/* What the machine under test offers, and the switches that tests turn on it. */
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "machine.h"
#include "measure.h"
#include "must.h"
#include "vm/model/control.h"

const struct pmustall_info *machine(void)
{
	static struct pmustall_info info;

	if (!info.size) {
		struct pmustall *handle = open_device();

		info.size = sizeof(info);
		MUST(!pmustall_get_info(handle, &info));
		pmustall_close(handle);
	}
	return &info;
}

bool has_feature(uint64_t feature)
{
	return machine()->features & feature;
}

bool is_intel(void)
{
	return machine()->backend == PMUSTALL_BACKEND_INTEL;
}

bool is_amd(void)
{
	return machine()->backend == PMUSTALL_BACKEND_AMD;
}

bool is_arm(void)
{
	return machine()->backend == PMUSTALL_BACKEND_ARM;
}

bool on_model(void)
{
	return (is_intel() || is_amd()) && model_present();
}

bool is_profile(const char *name)
{
	return !strcmp(model_profile(), name);
}

bool has_pmuv3(void)
{
	return is_arm() && (sizeof(long) == 8 || first_cpu().version >= 3);
}

bool has_icount(void)
{
	return number_from_environment("PMUSTALL_ICOUNT", 0);
}

bool on_host_clock(void)
{
	return !number_from_environment("PMUSTALL_ICOUNT", 1);
}

bool counts_instructions(void)
{
	struct plan plan = system_plan(instructions());
	struct pmustall_refusal refusal;

	if (!is_arm())
		return has_feature(PMUSTALL_FEATURE_COUNTERS);
	/* ARMv7 does not list its events, so there the guest's own word must do. */
	return !on_host_clock() && try_plan(&plan, &refusal) != ENOENT;
}

struct pmustall_cpu_info cpu_info(struct pmustall *handle, unsigned int cpu)
{
	struct pmustall_cpu_info info = { .size = sizeof(info), .cpu = cpu };

	MUST(!pmustall_get_cpu_info(handle, &info));
	return info;
}

struct pmustall_cpu_info first_cpu(void)
{
	struct pmustall *handle = open_device();
	struct pmustall_cpu_info info = cpu_info(handle, 0);

	pmustall_close(handle);
	return info;
}

uint64_t general_counters(void)
{
	return first_cpu().counters & PMUSTALL_GENERAL_COUNTERS;
}

unsigned int nr_general_counters(void)
{
	return __builtin_popcountll(general_counters());
}

int64_t count_slack(int64_t expected)
{
	return on_model() ? 0 : 200 + expected / 1000;
}

unsigned int nr_online(void)
{
	return sysconf(_SC_NPROCESSORS_ONLN);
}

void pin(unsigned int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	MUST(!sched_setaffinity(0, sizeof(set), &set));
}

void unpin(void)
{
	cpu_set_t set;

	memset(&set, 0xff, sizeof(set));
	MUST(!sched_setaffinity(0, sizeof(set), &set));
}

bool set_online(unsigned int cpu, bool online)
{
	char path[64];

	snprintf(path, sizeof(path), "/sys/devices/system/cpu/cpu%u/online", cpu);
	return write_setting(path, online ? "1" : "0");
}

static bool read_line(const char *path, char *line, int size)
{
	FILE *file = fopen(path, "re");
	bool got = file && fgets(line, size, file);

	if (file)
		fclose(file);
	return got;
}

bool suspend_to_ram(void)
{
	return write_setting("/sys/class/rtc/rtc0/wakealarm", "0") &&
	       write_setting("/sys/power/mem_sleep", "deep") &&
	       write_setting("/sys/class/rtc/rtc0/wakealarm", "+3") &&
	       write_setting("/sys/power/state", "mem");
}

long read_setting(const char *path)
{
	char line[32];

	return read_line(path, line, sizeof(line)) ? strtol(line, NULL, 0) : -1;
}

bool setting_has(const char *path, const char *text)
{
	char line[4096];

	return read_line(path, line, sizeof(line)) && strstr(line, text);
}

bool write_setting(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC);
	bool written = fd >= 0 && write(fd, text, strlen(text)) == (ssize_t)strlen(text);

	if (fd >= 0)
		close(fd);
	return written;
}

unsigned long number_from_environment(const char *name, unsigned long otherwise)
{
	const char *text = getenv(name);

	return text ? strtoul(text, NULL, 0) : otherwise;
}

const char *module_path(void)
{
	return getenv("PMUSTALL_KO");
}

int load_module(void)
{
	int fd = open(module_path(), O_RDONLY | O_CLOEXEC);
	char parameters[32];
	int error;

	MUST(fd >= 0);
	snprintf(parameters, sizeof(parameters), "seed=%lu",
		 number_from_environment("TEST_SEED", 0));
	error = syscall(SYS_finit_module, fd, parameters, 0) ? errno : 0;
	close(fd);
	return error;
}

int unload_module(void)
{
	return syscall(SYS_delete_module, "pmustall", O_NONBLOCK) ? errno : 0;
}
