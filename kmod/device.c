// SPDX-License-Identifier: GPL-2.0
/* /dev/pmustall: who may open it, and the ioctls' way in and out. */
#include <linux/compat.h>
#include <linux/fs.h>
#include <linux/module.h>
#include <linux/security.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "arch/arch.h"
#include "device.h"
#include "mmap.h"
#include "sample.h"
#include "stack.h"
#include "share.h"
#include "symbol.h"
#include "topology.h"
#include "watchdog.h"

struct pmustall_file {
	struct pid_namespace *pid_ns;
	struct mutex configuring;
	struct pmustall_measurement *m; /* set once, and then lives as long as the file */
};

static const u16 errno_of_reason[] = {
	[PMUSTALL_REASON_MALFORMED] = EINVAL,
	[PMUSTALL_REASON_STATE] = EINVAL,
	[PMUSTALL_REASON_EVENT_LIMIT] = E2BIG,
	[PMUSTALL_REASON_RING_SIZE] = EINVAL,
	[PMUSTALL_REASON_RING_MEMORY] = ENOMEM,
	[PMUSTALL_REASON_SAMPLE_RATE] = ERANGE,
	[PMUSTALL_REASON_NO_PMU] = ENODEV,
	[PMUSTALL_REASON_MIXED_SOURCES] = EINVAL,
	[PMUSTALL_REASON_ENCODING] = EINVAL,
	[PMUSTALL_REASON_EXTRA] = EINVAL,
	[PMUSTALL_REASON_EVENT_ABSENT] = ENOENT,
	[PMUSTALL_REASON_CANNOT_SAMPLE] = EOPNOTSUPP,
	[PMUSTALL_REASON_MUST_SAMPLE] = EOPNOTSUPP,
	[PMUSTALL_REASON_NO_COUNTER] = ENOSPC,
	[PMUSTALL_REASON_GROUP_TOO_BIG] = ENOSPC,
	[PMUSTALL_REASON_NO_BRANCHES] = EOPNOTSUPP,
	[PMUSTALL_REASON_CPU_OFFLINE] = ENXIO,
	[PMUSTALL_REASON_NO_TASK] = ESRCH,
	[PMUSTALL_REASON_OWNED] = EBUSY,
	[PMUSTALL_REASON_WATCHDOG_OR_PERF] = EBUSY,
	[PMUSTALL_REASON_COUNTER_HELD] = EBUSY,
	[PMUSTALL_REASON_COUNTER_DEAD] = EIO,
	[PMUSTALL_REASON_PRIVILEGE] = EPERM,
	[PMUSTALL_REASON_SELF] = EINVAL,
	[PMUSTALL_REASON_KERNEL] = ENOMEM,
	[PMUSTALL_REASON_SIBLING] = ENOSPC,
	[PMUSTALL_REASON_MEASUREMENT_LIMIT] = EBUSY,
	[PMUSTALL_REASON_NO_CGROUP] = EBADF,
	[PMUSTALL_REASON_NOT_PRECISE] = EOPNOTSUPP,
};

static struct pmustall_measurement *measurement_of(const struct file *file)
{
	struct pmustall_file *state = file->private_data;

	/* Pairs with the release in configure(). */
	return smp_load_acquire(&state->m);
}

/* Copies in a struct of the size that it states. Returns how much of it to copy back. */
static long copy_sized(void *to, size_t our_size, void __user *from)
{
	int error;
	u32 size;

	if (get_user(size, (u32 __user *)from))
		return -EFAULT;
	if (size < sizeof(size))
		return -EINVAL;
	if (size > PAGE_SIZE)
		return -E2BIG;
	error = copy_struct_from_user(to, our_size, from, size);
	return error ?: min_t(size_t, size, our_size);
}

static long copy_back(void __user *to, const void *from, size_t our_size, size_t size)
{
	return copy_to_user(to, from, min(size, our_size)) ? -EFAULT : 0;
}

static long conclude(struct pmustall_refusal *refusal, enum pmustall_reason reason)
{
	refusal->reason = reason;
	if (reason == PMUSTALL_REASON_KERNEL && refusal->value)
		return -(long)refusal->value;
	return -(long)errno_of_reason[reason];
}

static u64 features(void)
{
	u64 found = PMUSTALL_FEATURE_CLOCK;
	const struct pmustall_cpu_facts *facts = pmustall_cpu_facts(cpumask_first(cpu_online_mask));

	if (pmustall_find_pmu(PMUSTALL_SOURCE_COUNTER))
		found |= PMUSTALL_FEATURE_COUNTERS;
	if (pmustall_find_pmu(PMUSTALL_SOURCE_IBS_OP))
		found |= PMUSTALL_FEATURE_IBS_OP;
	if (facts && facts->caps.branch_depth)
		found |= PMUSTALL_FEATURE_BRANCHES;
	if (facts && facts->caps.precise)
		found |= PMUSTALL_FEATURE_PRECISE;
	if (pmustall_arch_user_can_read())
		found |= PMUSTALL_FEATURE_RDPMC;
	if (!security_locked_down(LOCKDOWN_PERF))
		found |= PMUSTALL_FEATURE_KERNEL_ADDRESSES;
	if (IS_ENABLED(CONFIG_CGROUPS))
		found |= PMUSTALL_FEATURE_CGROUPS;
	if (PMUSTALL_WALKS_STACKS)
		found |= PMUSTALL_FEATURE_CALLCHAIN;
	if (PMUSTALL_COPIES_STACKS)
		found |= PMUSTALL_FEATURE_USER_STACK;
	if (pmustall_watchdog_is_paused())
		found |= PMUSTALL_FEATURE_WATCHDOG_PAUSED;
	return found;
}

static noinline long get_info(struct pmustall_file *state, void __user *argument)
{
	const struct pmustall_pmu *pmu = pmustall_find_pmu(PMUSTALL_SOURCE_COUNTER);
	struct pmustall_info info;
	long size = copy_sized(&info, sizeof(info), argument);

	if (size < 0)
		return size;
	pmustall_topology_update();
	info = (struct pmustall_info){
		.size = size,
		.abi_version = PMUSTALL_ABI_VERSION,
		.features = features(),
		.backend = pmu ? pmu->id : PMUSTALL_BACKEND_NONE,
		.nr_cpus = nr_cpu_ids,
		.nr_core_types = pmustall_nr_core_types(),
		.max_events = PMUSTALL_EVENT_LIMIT,
		.max_sample_rate = PMUSTALL_MAX_SAMPLE_RATE,
		.max_stack = PMUSTALL_MAX_STACK,
		.max_ring_bytes = PMUSTALL_MAX_RING_BYTES,
		.max_total_ring_bytes = pmustall_buffer_limit(),
	};
	pmustall_describe_running(&info, state->pid_ns);
	return copy_back(argument, &info, sizeof(info), size);
}

static noinline long get_cpu_info(const struct pmustall_measurement *m, void __user *argument)
{
	const struct pmustall_cpu_facts *facts;
	struct pmustall_cpu_info info;
	long size = copy_sized(&info, sizeof(info), argument);

	if (size < 0)
		return size;
	if (info.cpu >= nr_cpu_ids)
		return -ENXIO;
	if (!pmustall_cpu_facts(info.cpu))
		pmustall_topology_update();
	facts = pmustall_cpu_facts(info.cpu);
	info = (struct pmustall_cpu_info){ .size = size, .cpu = info.cpu };
	if (facts) {
		info.online = cpu_online(info.cpu);
		info.core_type = facts->core_type;
		info.core_id = facts->caps.core_id;
		info.version = facts->caps.version;
		info.counter_bits = facts->caps.counter_bits;
		info.branch_depth = facts->caps.branch_depth;
		info.counters = facts->caps.counters;
	}
	if (m && m->contexts[info.cpu]) {
		const struct pmustall_cpu_context *ctx = m->contexts[info.cpu];

		info.held_counters = ctx->unusable.held;
		info.dead_counters = ctx->unusable.dead;
		info.host_counters = ctx->unusable.host_held;
		info.taken_counters = ctx->taken;
	}
	return copy_back(argument, &info, sizeof(info), size);
}

static noinline long configure(struct pmustall_file *state, void __user *argument)
{
	enum pmustall_reason reason = PMUSTALL_REASON_STATE;
	struct pmustall_measurement *m;
	struct pmustall_config config;
	long error, size = copy_sized(&config, sizeof(config), argument);

	if (size < 0)
		return size;
	config.refusal = PMUSTALL_NO_REFUSAL;
	if (mutex_lock_killable(&state->configuring))
		return -EINTR;
	if (!state->m)
		reason = pmustall_configure(&config, state->pid_ns, &m);
	if (!reason)
		/* Pairs with the acquire in measurement_of(). */
		smp_store_release(&state->m, m);
	mutex_unlock(&state->configuring);
	error = conclude(&config.refusal, reason);
	return copy_back(argument, &config, sizeof(config), size) ?: error;
}

static noinline long start(struct file *file, void __user *argument)
{
	struct pmustall_measurement *m = measurement_of(file);
	enum pmustall_reason reason = PMUSTALL_REASON_STATE;
	struct pmustall_start request;
	long error, size = copy_sized(&request, sizeof(request), argument);

	if (size < 0)
		return size;
	request.refusal = PMUSTALL_NO_REFUSAL;
	if (request.flags & ~PMUSTALL_START_PAUSE_WATCHDOG)
		reason = PMUSTALL_REASON_MALFORMED;
	else if (m)
		reason = pmustall_start(m, file->f_cred, request.flags, &request.refusal);
	error = conclude(&request.refusal, reason);
	return copy_back(argument, &request, sizeof(request), size) ?: error;
}

/* A caller built against another version of the header has counts of another size. */
static noinline int put_resized_counts(const struct pmustall_count *counts,
				       const struct pmustall_read *request)
{
	size_t known = min_t(size_t, request->count_size, sizeof(*counts));
	char __user *to = u64_to_user_ptr(request->counts);

	if (!request->count_size || request->count_size > PAGE_SIZE)
		return -EINVAL;
	for (unsigned int i = 0; i < request->nr_counts; i++, to += request->count_size)
		if (copy_to_user(to, &counts[i], known) ||
		    clear_user(to + known, request->count_size - known))
			return -EFAULT;
	return 0;
}

/*
 * READ lies inside the regions that people measure. For so few bytes, the checks and
 * loops of copy_to_user() and copy_from_user() would be a third of its cost.
 */
static __always_inline int put_counts(const struct pmustall_count *counts,
				      const struct pmustall_read *request)
{
	struct pmustall_count __user *to = u64_to_user_ptr(request->counts);
	const struct pmustall_count *end = counts + request->nr_counts;

	BUILD_BUG_ON(sizeof(*counts) != offsetof(struct pmustall_count, flags) + sizeof(u64));
	if (unlikely(request->count_size != sizeof(*counts)))
		return put_resized_counts(counts, request);
	if (!user_write_access_begin(to, request->nr_counts * sizeof(*counts)))
		return -EFAULT;
	for (; counts < end; counts++, to++) {
		unsafe_put_user(counts->count, &to->count, fault);
		unsafe_put_user(counts->enabled, &to->enabled, fault);
		unsafe_put_user(counts->running, &to->running, fault);
		unsafe_put_user(counts->samples, &to->samples, fault);
		unsafe_put_user(counts->lost, &to->lost, fault);
		/* With the invalidations that follow them. */
		unsafe_put_user(*(const u64 *)&counts->flags, (u64 __user *)&to->flags, fault);
	}
	user_write_access_end();
	return 0;
fault:
	user_write_access_end();
	return -EFAULT;
}

/* False unless @from is a whole request of this version. */
static __always_inline bool get_request(struct pmustall_read *request,
					const struct pmustall_read __user *from)
{
	const unsigned long __user *words = (const unsigned long __user *)from;

	if (!user_read_access_begin(from, sizeof(*from)))
		return false;
#pragma GCC unroll 6
	for (int i = 0; i < sizeof(*request) / sizeof(*words); i++)
		unsafe_get_user(((unsigned long *)request)[i], &words[i], fault);
	user_read_access_end();
	return request->size == sizeof(*request);
fault:
	user_read_access_end();
	return false;
}

static noinline long read_counts(struct pmustall_measurement *m, void __user *argument)
{
	struct pmustall_read request;
	long error = 0;

	if (unlikely(!get_request(&request, argument)))
		error = copy_sized(&request, sizeof(request), argument);
	if (error < 0)
		return error;
	if (request.nr_counts > m->nr_events)
		return -EINVAL;
	mutex_lock(&m->lock);
	error = pmustall_gather(m, request.cpu) ?: put_counts(m->sums.totals, &request);
	mutex_unlock(&m->lock);
	return error;
}

static noinline long get_layout(struct pmustall_measurement *m, void __user *argument)
{
	struct pmustall_layout layout;
	long size = copy_sized(&layout, sizeof(layout), argument);

	if (size < 0)
		return size;
	return pmustall_layout(m, &layout) ?: copy_back(argument, &layout, sizeof(layout), size);
}

static noinline long get_symbol(const struct file *file, void __user *argument)
{
	struct pmustall_symbol symbol;
	long size = copy_sized(&symbol, sizeof(symbol), argument);

	if (size < 0)
		return size;
	return pmustall_find_symbol(file, &symbol) ?:
		       copy_back(argument, &symbol, sizeof(symbol), size);
}

static long device_ioctl(struct file *file, unsigned int command, unsigned long value)
{
	struct pmustall_measurement *m = measurement_of(file);
	void __user *argument = (void __user *)value;

	if (likely(command == PMUSTALL_IOC_READ))
		return m ? read_counts(m, argument) : -EINVAL;
	switch (command) {
	case PMUSTALL_IOC_INFO:
		return get_info(file->private_data, argument);
	case PMUSTALL_IOC_CPU_INFO:
		return get_cpu_info(m, argument);
	case PMUSTALL_IOC_CONFIGURE:
		return configure(file->private_data, argument);
	case PMUSTALL_IOC_START:
		return start(file, argument);
	case PMUSTALL_IOC_STOP:
		if (!m || value)
			return -EINVAL;
		pmustall_stop(m);
		return 0;
	case PMUSTALL_IOC_LAYOUT:
		return m ? get_layout(m, argument) : -EINVAL;
	case PMUSTALL_IOC_SYMBOL:
		return get_symbol(file, argument);
	default:
		return -ENOTTY;
	}
}

static ssize_t device_read(struct file *file, char __user *to, size_t size, loff_t *position)
{
	struct pmustall_measurement *m = measurement_of(file);

	return m ? pmustall_stream_read(m, to, size, !(file->f_flags & O_NONBLOCK)) : -EINVAL;
}

static __poll_t device_poll(struct file *file, poll_table *table)
{
	struct pmustall_measurement *m = measurement_of(file);

	if (!m)
		return EPOLLERR;
	poll_wait(file, &m->readers, table);
	return pmustall_stream_poll(m);
}

static int device_mmap(struct file *file, struct vm_area_struct *vma)
{
	struct pmustall_measurement *m = measurement_of(file);

	return m ? pmustall_mmap(m, vma) : -EINVAL;
}

static int device_open(struct inode *inode, struct file *file)
{
	struct pmustall_file *state;

	if (!perfmon_capable())
		return -EPERM;
	state = kzalloc(sizeof(*state), GFP_KERNEL_ACCOUNT);
	if (!state)
		return -ENOMEM;
	state->pid_ns = get_pid_ns(task_active_pid_ns(current));
	mutex_init(&state->configuring);
	file->private_data = state;
	return stream_open(inode, file);
}

/* A mapping holds the file open, and the file the module, so nothing is in use any more. */
static int device_release(struct inode *inode, struct file *file)
{
	struct pmustall_file *state = file->private_data;

	if (state->m) {
		pmustall_stop(state->m);
		pmustall_free(state->m);
	}
	put_pid_ns(state->pid_ns);
	kfree(state);
	return 0;
}

static const struct file_operations device_operations = {
	.owner = THIS_MODULE,
	.open = device_open,
	.release = device_release,
	.unlocked_ioctl = device_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
	.read = device_read,
	.poll = device_poll,
	.mmap = device_mmap,
};

struct miscdevice pmustall_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "pmustall",
	.fops = &device_operations,
	.mode = 0600,
};
