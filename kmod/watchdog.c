// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel exports no switch for the NMI watchdog, so we write its sysctl.
 *
 * The task that closes the file may be dying, in a container or no longer root. A kernel worker
 * therefore does the writing, through a private mount of procfs. The caller of START is only
 * tested: it must be able to open the sysctl for writing itself.
 */
#include <linux/cred.h>
#include <linux/ctype.h>
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <linux/module.h>
#include <linux/mount.h>
#include <linux/sysctl.h>
#include <linux/workqueue.h>

#include "watchdog.h"

#define SYSCTL_DIR "sys/kernel/"
#define SWITCH_NAME "nmi_watchdog"
#define SWITCH (SYSCTL_DIR SWITCH_NAME)

static bool paused;

/* The variable behind kernel.watchdog, which switches all detectors off. NULL if not found. */
static const int *main_switch __ro_after_init;

static const struct ctl_table *entry_of(const struct rb_node *link)
{
	const struct ctl_node *node = rb_entry(link, struct ctl_node, node);

	return &node->header->ctl_table[node - node->header->node];
}

static int compare_name(const void *name, const struct rb_node *link)
{
	return strcmp(name, entry_of(link)->procname);
}

/*
 * Until Linux 6.13, reading a watchdog's sysctl stores its effective value as the administrator's
 * choice: nmi_watchdog becomes 0 if kernel.watchdog is 0, and kernel.watchdog if no detector is on.
 * So kernel.watchdog is read from its variable. A directory of our own leads to its table.
 */
void __init pmustall_watchdog_init(void)
{
	struct ctl_table_header *ours;
	const struct rb_node *link;

	if (!IS_ENABLED(CONFIG_HARDLOCKUP_DETECTOR_PERF))
		return;
	ours = register_sysctl_mount_point("kernel/" KBUILD_MODNAME);
	if (!ours)
		return;
	rcu_read_lock();
	link = rb_find("watchdog", &ours->parent->header.parent->root, compare_name);
	if (link)
		main_switch = entry_of(link)->data;
	rcu_read_unlock();
	unregister_sysctl_table(ours);
}

/* Reads or writes the first character of a sysctl. Returns 0 or a negative errno. */
static int access_sysctl(const char *path, int mode, char *character)
{
	struct file_system_type *type = get_fs_type("proc");
	struct vfsmount *proc;
	struct file *file;
	loff_t position = 0;
	ssize_t done;

	if (!type)
		return -ENODEV;
	proc = vfs_kern_mount(type, SB_KERNMOUNT, type->name, NULL);
	module_put(type->owner);
	if (IS_ERR(proc))
		return PTR_ERR(proc);
	file = file_open_root_mnt(proc, path, mode, 0);
	mntput(proc);
	if (IS_ERR(file))
		return PTR_ERR(file);
	done = mode == O_RDONLY ? kernel_read(file, character, 1, &position) :
				  kernel_write(file, character, 1, &position);
	fput(file);
	return min_t(ssize_t, done, 0);
}

struct access {
	struct work_struct work;
	const char *path;
	int mode;
	char character;
	int error;
};

static void access_in_worker(struct work_struct *work)
{
	struct access *access = container_of(work, struct access, work);

	access->error = access_sysctl(access->path, access->mode, &access->character);
}

/* Returns the character, or a negative errno. */
static int ask_worker(const char *path, int mode, char character)
{
	struct access access = { .path = path, .mode = mode, .character = character };

	INIT_WORK_ONSTACK(&access.work, access_in_worker);
	queue_work(system_dfl_wq, &access.work);
	flush_work(&access.work);
	destroy_work_on_stack(&access.work);
	return access.error ?: access.character;
}

static int first_character(const char *path)
{
	return ask_worker(path, O_RDONLY, 0);
}

static bool set_watchdog(bool on)
{
	int result = ask_worker(SWITCH, O_WRONLY, on ? '1' : '0');

	if (result < 0)
		pr_warn_ratelimited("cannot set " SWITCH_NAME " to %d: error %d\n", on, result);
	return result >= 0;
}

/* The other detectors need no counter, and this one has none without a threshold or a CPU. */
static bool wants_counters(void)
{
	if (main_switch && !READ_ONCE(*main_switch))
		return false;
	return IS_ENABLED(CONFIG_HARDLOCKUP_DETECTOR_PERF) && first_character(SWITCH) == '1' &&
	       first_character(SYSCTL_DIR "watchdog_thresh") != '0' &&
	       isdigit(first_character(SYSCTL_DIR "watchdog_cpumask"));
}

/* A read-only or masked /proc/sys, or a security module, says no to us as it would to a write. */
static bool caller_may_switch(void)
{
	struct file *file;
	bool genuine;

	/* The sysctl's own test comes first, so that only root can make us wait for a mount. */
	if (!uid_eq(current_euid(), GLOBAL_ROOT_UID))
		return false;
	file = filp_open(PMUSTALL_WATCHDOG_SYSCTL, O_WRONLY | O_NONBLOCK, 0);
	if (IS_ERR(file))
		return false;
	genuine = file_inode(file)->i_sb->s_magic == PROC_SUPER_MAGIC &&
		  !strcmp(file_dentry(file)->d_name.name, SWITCH_NAME);
	fput(file);
	return genuine;
}

bool pmustall_watchdog_pause(enum pmustall_reason reason, u32 flags,
			     struct pmustall_refusal *refusal)
{
	/* A rival that has been named would still be there. */
	if (reason != PMUSTALL_REASON_WATCHDOG_OR_PERF || refusal->value || !wants_counters())
		return false;
	if (!(flags & PMUSTALL_START_PAUSE_WATCHDOG) || !caller_may_switch() ||
	    !set_watchdog(false)) {
		refusal->value = PMUSTALL_RIVAL_WATCHDOG;
		return false;
	}
	WRITE_ONCE(paused, true);
	*refusal = PMUSTALL_NO_REFUSAL;
	return true;
}

/*
 * If someone switched it on while we had the counters, it got none and reads 1 all the same.
 * Only a change of the value makes the kernel try again.
 */
void pmustall_watchdog_restore(bool measured)
{
	if (paused || (measured && wants_counters()))
		WRITE_ONCE(paused, !(set_watchdog(false) && set_watchdog(true)));
}

bool pmustall_watchdog_is_paused(void)
{
	return READ_ONCE(paused);
}
