// SPDX-License-Identifier: GPL-2.0
/* What can be checked without the module's help. */
#include <errno.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>
#ifdef __x86_64__
#include <cpuid.h>
#endif

#include "doctor/doctor.h"
#include "events/catalog.h"
#include "events/mapfile.h"
#include "measure/measurement.h"
#include "util/alloc.h"
#include "util/procfs.h"

#define MODULE_DIR "/sys/module/pmustall"
#define SECURE_BOOT "/sys/firmware/efi/efivars/SecureBoot-8be4df61-93ca-11d2-aa0d-00e098032b8c"
#define EFI_ATTRIBUTE_BYTES 4
#define MOST_OWNERS_NAMED 8

#define SIGNING_STEPS                                                                        \
	"Sign the module with a key that the firmware trusts. With DKMS: run 'sudo mokutil " \
	"--import /var/lib/dkms/mok.pub', reboot, and confirm the key. By hand: enrol your " \
	"own key the same way, then run the kernel's 'scripts/sign-file sha256 KEY CERT "    \
	"pmustall.ko'."

static bool module_is_loaded(void)
{
	return !access(MODULE_DIR, F_OK);
}

void check_system(struct diagnosis *diagnosis, const struct cpu_model *model)
{
	struct proc_text microcode = proc_read("/sys/devices/system/cpu/cpu0/microcode/version");
	struct proc_text smt = proc_read("/sys/devices/system/cpu/smt/active");
	struct utsname system;

	uname(&system);
	add_finding(diagnosis, "system", VERDICT_OK, NULL, "pmustall-read %s, Linux %s on %s",
		    PMUSTALL_VERSION, system.release, system.machine);
	add_finding(diagnosis, "cpu", VERDICT_OK, NULL, "%s (%s), %ld online%s%s%s",
		    model ? model->name : "unknown", model ? model->cpuid : "",
		    sysconf(_SC_NPROCESSORS_ONLN), *smt.text == '1' ? ", SMT on" : "",
		    *microcode.text ? ", microcode " : "", microcode.text);
}

void check_event_lists(struct diagnosis *diagnosis, struct cpu_model *model)
{
	struct error error;
	const struct catalog *catalog = catalog_get(model, 0, &error);
	char *staged = find_staged_dir();

	if (!catalog)
		add_finding(diagnosis, "event lists", VERDICT_WARNING, NULL, "%s", error.text);
	else if (staged || catalog->from_events_dir)
		add_finding(diagnosis, "event lists", VERDICT_OK, NULL, "%s",
			    catalog->source ?: "none is for this CPU, so only built-in names");
	else
		add_finding(
			diagnosis, "event lists", VERDICT_WARNING,
			"They are in the Linux source, 6.12 or later. Get a tarball from kernel.org, run 'make tools PMUSTALL_LINUX_SOURCE=/path/to/linux-6.12.tar.xz', and install again. Or set PMUSTALL_EVENTS_DIR to an unpacked tree.",
			"not installed; 'stalls', 'stat -M' and most event names need them");
	free(staged);
}

void check_module(struct diagnosis *diagnosis, enum verdict without)
{
	struct proc_text version = proc_read(MODULE_DIR "/version");

	if (!module_is_loaded())
		add_finding(
			diagnosis, "module", without,
			"Run 'sudo modprobe pmustall', or 'sudo insmod pmustall.ko' where you built it.",
			"not loaded");
	else if (access(PMUSTALL_DEVICE, F_OK))
		add_finding(diagnosis, "module", without,
			    "In a container, pass the device in: --device " PMUSTALL_DEVICE ".",
			    "loaded, but there is no " PMUSTALL_DEVICE);
	else if (*version.text && strcmp(version.text, PMUSTALL_VERSION) != 0)
		add_finding(
			diagnosis, "module", VERDICT_WARNING,
			"After an upgrade, run 'sudo rmmod pmustall && sudo modprobe pmustall'.",
			"version %s is loaded, and this reader is %s", version.text,
			PMUSTALL_VERSION);
	else
		add_finding(diagnosis, "module", VERDICT_OK, NULL, "loaded");
}

void check_permissions(struct diagnosis *diagnosis, enum verdict without)
{
	static const char remedy[] =
		"Run as root. Anyone else needs both access to the device and CAP_PERFMON.";
	int code = module_access();

	if (!code)
		add_finding(diagnosis, "permissions", VERDICT_OK, NULL, PMUSTALL_DEVICE " opens");
	else if (code == EACCES)
		add_finding(diagnosis, "permissions", without, remedy,
			    "user %u may not open " PMUSTALL_DEVICE, geteuid());
	else if (code == EPERM)
		add_finding(diagnosis, "permissions", without, remedy,
			    "this process lacks CAP_PERFMON, or its container forbids the device");
	else if (code != ENOENT)
		add_finding(diagnosis, "permissions", without, "Reload the module.",
			    PMUSTALL_DEVICE " does not open: %s", strerror(code));
	else if (geteuid())
		add_finding(diagnosis, "permissions", VERDICT_WARNING, remedy, "not root");
}

void check_signing(struct diagnosis *diagnosis)
{
	struct proc_text modes = proc_read("/sys/kernel/security/lockdown");
	bool secure_boot = proc_read(SECURE_BOOT).text[EFI_ATTRIBUTE_BYTES] == 1;
	bool hidden = strstr(modes.text, "[confidentiality]");
	bool lockdown = hidden || strstr(modes.text, "[integrity]");
	bool enforced = *proc_read("/sys/module/module/parameters/sig_enforce").text == 'Y';
	const char *state = secure_boot ? "on" : "off";

	if ((secure_boot || lockdown || enforced) && !module_is_loaded())
		add_finding(diagnosis, "secure boot", VERDICT_WARNING, SIGNING_STEPS,
			    "%s%s: this kernel loads only signed modules", state,
			    lockdown ? ", lockdown on" : "");
	else if (hidden)
		add_finding(diagnosis, "secure boot", VERDICT_WARNING,
			    "To see kernel addresses, boot with lockdown=integrity.",
			    "%s, lockdown for confidentiality: kernel addresses are withheld",
			    state);
	else
		add_finding(diagnosis, "secure boot", VERDICT_OK, NULL, "%s%s", state,
			    lockdown ? ", lockdown on" : "");
}

/* The hypervisor's signature, or "". */
static struct proc_text hypervisor_signature(void)
{
#ifdef __x86_64__
	struct proc_text signature = { 0 };
	unsigned int eax, words[3];

	__cpuid(1, eax, words[0], words[1], words[2]);
	if (words[1] >> 31) {
		__cpuid(0x40000000, eax, words[0], words[1], words[2]);
		memcpy(signature.text, words, sizeof(words));
	}
	return signature;
#else
	struct proc_text vendor = proc_read("/sys/class/dmi/id/sys_vendor");
	struct proc_text board = proc_read("/sys/firmware/devicetree/base/compatible");

	if (strstr(vendor.text, "QEMU") || strstr(board.text, "dummy-virt"))
		return (struct proc_text){ "QEMU" };
	return proc_read("/sys/hypervisor/type");
#endif
}

const char *check_hypervisor(struct diagnosis *diagnosis)
{
	static const struct {
		const char *signature, *name, *remedy;
	} known[] = {
		{ "KVM", "KVM",
		  "Start the guest with '-cpu host,pmu=on' (libvirt: host-passthrough and <pmu state='on'/>). In a cloud, choose a metal instance or one with a virtual PMU." },
		{ "QEMU", "QEMU", "Start the guest with '-cpu host,pmu=on'." },
		{ "TCG", "QEMU's emulator", "Run the guest under KVM, with '-cpu host,pmu=on'." },
		{ "VMware", "VMware",
		  "Turn on 'Virtualize CPU performance counters' in the VM's settings." },
		{ "Microsoft", "Hyper-V", "On the host, run 'Set-VMProcessor NAME -Perfmon pmu'." },
		{ "Xen", "Xen", "Boot Xen with vpmu=on." },
	};
	struct proc_text signature = hypervisor_signature();

	for (unsigned int i = 0; i < ARRAY_SIZE(known); i++) {
		if (strncasecmp(signature.text, known[i].signature, strlen(known[i].signature)) !=
		    0)
			continue;
		add_finding(diagnosis, "hypervisor", VERDICT_OK, NULL, "%s", known[i].name);
		return known[i].remedy;
	}
	add_finding(diagnosis, "hypervisor", VERDICT_OK, NULL, "%s",
		    *signature.text ? signature.text : "none seen");
	return *signature.text ? "Enable the hypervisor's virtual PMU for this guest." : NULL;
}

void check_watchdog(struct diagnosis *diagnosis, const struct session *session)
{
	if (session && session->ops == &perf_ops)
		add_finding(diagnosis, "watchdog", VERDICT_OK, NULL, "left alone by perf events");
	else if (session && session->machine.info.features & PMUSTALL_FEATURE_WATCHDOG_PAUSED)
		add_finding(diagnosis, "watchdog", VERDICT_OK, NULL,
			    "paused for a measurement that is running");
	else if (*proc_read(PMUSTALL_WATCHDOG_SYSCTL).text != '1')
		add_finding(diagnosis, "watchdog", VERDICT_OK, NULL, "off");
	else if (!eaccess(PMUSTALL_WATCHDOG_SYSCTL, W_OK))
		add_finding(diagnosis, "watchdog", VERDICT_OK, NULL,
			    "on; the module pauses it while a measurement needs its counter");
	else
		add_finding(
			diagnosis, "watchdog", VERDICT_WARNING,
			"If it holds the counters, perf events stand in. For the module, measure as root with a writable /proc/sys, or write 0 to " PMUSTALL_WATCHDOG_SYSCTL
			" on the host.",
			"on, and you may not pause it");
}

/* Names the processes that have a descriptor of @kind. Returns NULL if there are none. */
static char *holders_of(const glob_t *links, const char *kind)
{
	unsigned int named = 0;
	char *list = NULL;
	long last = 0;

	for (size_t i = 0; i < links->gl_pathc && named < MOST_OWNERS_NAMED; i++) {
		long pid = strtol(links->gl_pathv[i] + strlen("/proc/"), NULL, 10);
		struct proc_text target = { 0 };

		if (pid == last ||
		    readlink(links->gl_pathv[i], target.text, sizeof(target.text) - 1) < 0 ||
		    strcmp(target.text, kind) != 0)
			continue;
		list_append(&list, ", ", "%s (pid %ld)",
			    proc_read_comm((pid_t)pid, (pid_t)pid).text, pid);
		last = pid;
		named++;
	}
	return list;
}

void check_owners(struct diagnosis *diagnosis, pid_t owner)
{
	static const char queue[] =
		"Other measurements get the counters that it leaves. If those are too few, end it or use --wait.";
	glob_t links = { 0 };
	char *perf, *kvm;

	glob("/proc/[0-9]*/fd/*", GLOB_NOSORT, NULL, &links);
	perf = holders_of(&links, "anon_inode:[perf_event]");
	kvm = holders_of(&links, "anon_inode:kvm-vm");
	globfree(&links);
	if (owner > 0)
		add_finding(diagnosis, "owners", VERDICT_WARNING, queue, "pid %d is measuring",
			    owner);
	else if (owner)
		add_finding(diagnosis, "owners", VERDICT_WARNING, queue,
			    "a task in another pid namespace is measuring");
	else if (perf)
		add_finding(
			diagnosis, "owners", VERDICT_WARNING,
			"If these are hardware events, measurements go through perf events too, on the counters that are left.",
			"perf events are open in %s", perf);
	if (kvm)
		add_finding(
			diagnosis, "owners", VERDICT_WARNING,
			"A guest that uses its counters holds ours, and its own do not count while we measure.",
			"KVM guests run in %s", kvm);
	if (!owner && !perf && !kvm)
		add_finding(diagnosis, "owners", VERDICT_OK, NULL,
			    "no other user of the counters%s",
			    geteuid() ? " among this user's processes" : "");
	free(perf);
	free(kvm);
}
