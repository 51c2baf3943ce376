/* SPDX-License-Identifier: GPL-2.0 */
/* What the machine under test offers, and the switches that tests turn on it. */
#ifndef SELFTESTS_MACHINE_H
#define SELFTESTS_MACHINE_H

#include <libpmustall.h>
#include <stdbool.h>

#define WATCHDOG_SETTING PMUSTALL_WATCHDOG_SYSCTL

/* As the module described it at the first call. */
const struct pmustall_info *machine(void);
bool has_feature(uint64_t feature);
bool is_intel(void);
bool is_amd(void);
bool is_arm(void);
/* The emulated x86 PMU, which counts exactly and takes the commands of control.h. */
bool on_model(void);
bool is_profile(const char *name);
/* Arm's PMUv3, which lists its events. */
bool has_pmuv3(void);
/* A guest whose clock counts instructions, a nanosecond each. */
bool has_icount(void);
/* A guest without -icount, in which emulation itself takes time. False on real hardware. */
bool on_host_clock(void);
/* False without a PMU, and on Arm under QEMU without -icount. */
bool counts_instructions(void);

struct pmustall_cpu_info cpu_info(struct pmustall *handle, unsigned int cpu);
struct pmustall_cpu_info first_cpu(void);
/* The general counters of CPU 0, as a mask and as a number. */
uint64_t general_counters(void);
unsigned int nr_general_counters(void);

/*
 * How far a count of @expected user instructions may be off: not at all on the
 * model. Hardware adds a few for each interrupt and page fault.
 */
int64_t count_slack(int64_t expected);

/* The tests take the online CPUs to be the first ones. */
unsigned int nr_online(void);
void pin(unsigned int cpu);
void unpin(void);
bool set_online(unsigned int cpu, bool online);
/* For three seconds. A guest needs --kaslr to wake up. */
bool suspend_to_ram(void);

/* A file of /proc or /sys that holds a number; -1 if it cannot be read. */
long read_setting(const char *path);
bool write_setting(const char *path, const char *text);
/* Whether the first line of @path has @text in it. */
bool setting_has(const char *path, const char *text);

/* The number in the environment variable @name, or @otherwise. */
unsigned long number_from_environment(const char *name, unsigned long otherwise);

/* The file that $PMUSTALL_KO names, or NULL. The other two return 0 or an errno. */
const char *module_path(void);
int load_module(void);
int unload_module(void);

#endif
