// SPDX-License-Identifier: GPL-2.0
/* CONFIGURE: checks what user space asks for, and allocates all that measuring needs. */
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "measurement.h"
#include "plan.h"
#include "rotate.h"
#include "sample.h"
#include "stack.h"
#include "topology.h"

#define TASK_FLAGS (PMUSTALL_CONFIG_ON_EXEC | PMUSTALL_CONFIG_NO_INHERIT | PMUSTALL_CONFIG_SELF)
#define COMMON_FLAGS                                                     \
	(PMUSTALL_CONFIG_BRANCHES | PMUSTALL_CONFIG_GUESTS |             \
	 (PMUSTALL_WALKS_STACKS ? PMUSTALL_CONFIG_CALLCHAIN : 0) |       \
	 (IS_ENABLED(CONFIG_CGROUPS) ? PMUSTALL_CONFIG_CGROUP_IDS : 0) | \
	 (PMUSTALL_COPIES_STACKS ? PMUSTALL_CONFIG_USER_STACK : 0))
#define EXCLUDE_BOTH (PMUSTALL_EVENT_EXCLUDE_USER | PMUSTALL_EVENT_EXCLUDE_KERNEL)
#define PRECISE_FLAGS (PMUSTALL_EVENT_PRECISION | PMUSTALL_EVENT_MEMORY)
#define EVENT_FLAGS (EXCLUDE_BOTH | PMUSTALL_EVENT_ALONE | PRECISE_FLAGS)
#define EVENT_SIZE_VER1 128

/* Small, so that a rare event is sampled at all; for a frequent one it grows in a few steps. */
#define FIRST_PERIOD 2000

/* A ring that may never be used begins with a part of its memory; see buffer.c. */
#define FIRST_RING_SHARE 16
#define FIRST_RING_BYTES SZ_64K
#define FIRST_RING_SAMPLES 256
#define FIRST_RING_STACKS 64

/* Whether the fields and flags that describe the target are those of its kind. */
static bool is_target_well_formed(const struct pmustall_config *config)
{
	u32 flags = config->flags & ~COMMON_FLAGS;
	bool has_pids = config->pid || config->pids || config->nr_pids;

	switch (config->target) {
	case PMUSTALL_TARGET_CPUS:
		return !(flags & ~PMUSTALL_CONFIG_IDLE) && !has_pids && !config->cgroup_fd;
	case PMUSTALL_TARGET_PROCESS:
	case PMUSTALL_TARGET_THREAD:
		return !(flags & ~TASK_FLAGS) && config->pid >= 0 && !config->cgroup_fd &&
		       config->nr_pids <= PMUSTALL_MAX_PIDS && !config->pids == !config->nr_pids &&
		       !(config->pids && config->pid);
	case PMUSTALL_TARGET_CGROUP:
		return !flags && !has_pids;
	default:
		return false;
	}
}

static enum pmustall_reason check_config(struct pmustall_config *config)
{
	u32 ring = config->ring_bytes;

	if (!is_target_well_formed(config) || config->max_stack > PMUSTALL_MAX_STACK ||
	    !config->cpus != !config->cpus_size || config->cpus_size > PAGE_SIZE)
		return PMUSTALL_REASON_MALFORMED;
	if (!config->nr_events || config->nr_events > PMUSTALL_EVENT_LIMIT)
		return refuse_value(&config->refusal, PMUSTALL_REASON_EVENT_LIMIT,
				    PMUSTALL_EVENT_LIMIT);
	if (config->event_size < EVENT_SIZE_VER1 || config->event_size > PAGE_SIZE)
		return PMUSTALL_REASON_MALFORMED;
	if (ring && (!is_power_of_2(ring) || ring < PAGE_SIZE || ring > PMUSTALL_MAX_RING_BYTES))
		return refuse_value(&config->refusal, PMUSTALL_REASON_RING_SIZE,
				    PMUSTALL_MAX_RING_BYTES);
	return config->watermark > ring ? PMUSTALL_REASON_MALFORMED : PMUSTALL_REASON_NONE;
}

static bool is_precise(const struct pmustall_event *event)
{
	return event->source == PMUSTALL_SOURCE_IBS_OP || event->flags & PMUSTALL_EVENT_PRECISION;
}

static enum pmustall_reason check_precision(const struct pmustall_event *event,
					    const struct pmustall_pmu *pmu,
					    struct pmustall_refusal *refusal)
{
	if (!is_precise(event))
		return event->flags & PMUSTALL_EVENT_MEMORY ? PMUSTALL_REASON_MALFORMED :
							      PMUSTALL_REASON_NONE;
	if (!event->period && !event->frequency)
		return PMUSTALL_REASON_MUST_SAMPLE;
	if (pmu->precise || event->source == PMUSTALL_SOURCE_IBS_OP)
		return PMUSTALL_REASON_NONE;
	return refuse_value(refusal, PMUSTALL_REASON_NOT_PRECISE,
			    event->source == PMUSTALL_SOURCE_CLOCK ? PMUSTALL_IMPRECISE_EVENT :
								     PMUSTALL_IMPRECISE_CPU);
}

static enum pmustall_reason check_event(const struct pmustall_event *event, u32 source,
					struct pmustall_config *config)
{
	bool samples = event->period || event->frequency;
	const struct pmustall_pmu *pmu;

	if (event->source > PMUSTALL_SOURCE_IBS_OP || event->flags & ~EVENT_FLAGS ||
	    (event->flags & EXCLUDE_BOTH) == EXCLUDE_BOTH || event->reserved ||
	    event->core_types >> PMUSTALL_MAX_CORE_TYPES || event->period > PMUSTALL_MAX_PERIOD)
		return PMUSTALL_REASON_MALFORMED;
	if (event->source != source || (source != PMUSTALL_SOURCE_COUNTER && config->nr_events > 1))
		return PMUSTALL_REASON_MIXED_SOURCES;
	if (event->frequency > PMUSTALL_MAX_SAMPLE_RATE)
		return refuse_value(&config->refusal, PMUSTALL_REASON_SAMPLE_RATE,
				    PMUSTALL_MAX_SAMPLE_RATE);
	if (samples && config->flags & PMUSTALL_CONFIG_SELF)
		return PMUSTALL_REASON_SELF;
	if (samples && !config->ring_bytes)
		return refuse_value(&config->refusal, PMUSTALL_REASON_RING_SIZE,
				    PMUSTALL_MAX_RING_BYTES);
	pmu = pmustall_find_pmu(source);
	return pmu ? check_precision(event, pmu, &config->refusal) : PMUSTALL_REASON_NO_PMU;
}

static enum pmustall_reason copy_events(struct pmustall_measurement *m,
					struct pmustall_config *config)
{
	char __user *from = u64_to_user_ptr(config->events);

	for (unsigned int i = 0; i < m->nr_events; i++, from += config->event_size) {
		struct pmustall_event *event = &m->events[i];
		int error = copy_struct_from_user(event, sizeof(*event), from, config->event_size);
		enum pmustall_reason reason = PMUSTALL_REASON_MALFORMED;

		if (error == -EFAULT)
			return refuse_error(&config->refusal, error);
		if (!error)
			reason = check_event(event, m->events[0].source, config);
		if (reason) {
			config->refusal.event = i;
			return reason;
		}
		m->samples |= event->period || event->frequency;
		m->backend_sections |= is_precise(event);
	}
	m->pmu = pmustall_find_pmu(m->events[0].source);
	return PMUSTALL_REASON_NONE;
}

/* "All" includes the CPUs that are offline, which are measured should they come back. */
static enum pmustall_reason copy_cpu_mask(struct pmustall_measurement *m,
					  struct pmustall_config *config)
{
	enum pmustall_reason reason = PMUSTALL_REASON_NONE;
	u8 *bytes;

	if (!config->cpus) {
		cpumask_copy(m->cpu_mask, cpu_possible_mask);
		return PMUSTALL_REASON_NONE;
	}
	bytes = memdup_user(u64_to_user_ptr(config->cpus), config->cpus_size);
	if (IS_ERR(bytes))
		return refuse_error(&config->refusal, PTR_ERR(bytes));
	for (unsigned int id = 0; id < config->cpus_size * BITS_PER_BYTE && !reason; id++) {
		if (!(bytes[id / BITS_PER_BYTE] & BIT(id % BITS_PER_BYTE)))
			continue;
		if (id < nr_cpu_ids && cpu_online(id)) {
			cpumask_set_cpu(id, m->cpu_mask);
		} else {
			config->refusal.cpu = id;
			reason = PMUSTALL_REASON_CPU_OFFLINE;
		}
	}
	kfree(bytes);
	return !reason && cpumask_empty(m->cpu_mask) ? PMUSTALL_REASON_MALFORMED : reason;
}

static enum pmustall_reason size_samples(struct pmustall_measurement *m,
					 const struct pmustall_config *config)
{
	bool branches = m->flags & PMUSTALL_CONFIG_BRANCHES;

	if (branches && !m->pmu->clear_branches)
		return PMUSTALL_REASON_NO_BRANCHES;
	m->max_stack = config->max_stack ?: PMUSTALL_MAX_STACK;
	m->backend_sections |= branches;
	m->max_sample_bytes = sizeof(struct pmustall_sample);
	if (m->flags & PMUSTALL_CONFIG_CALLCHAIN)
		m->max_sample_bytes += sizeof(struct pmustall_section) + m->max_stack * sizeof(u64);
	if (m->flags & PMUSTALL_CONFIG_CGROUP_IDS)
		m->max_sample_bytes += sizeof(struct pmustall_section) + sizeof(u64);
	if (m->backend_sections) {
		m->max_sample_bytes += PMUSTALL_MAX_BACKEND_BYTES;
		m->add_rare_sections = m->pmu->add_sections;
	}
	if (PMUSTALL_COPIES_STACKS && m->flags & PMUSTALL_CONFIG_USER_STACK) {
		m->max_sample_bytes += PMUSTALL_EMPTY_STACK_BYTES;
		m->add_rare_sections = pmustall_add_user_stack;
	}
	return PMUSTALL_REASON_NONE;
}

static enum pmustall_reason offer_self_page(struct pmustall_measurement *m,
					    struct pmustall_config *config)
{
	if (!(m->flags & PMUSTALL_CONFIG_SELF))
		return PMUSTALL_REASON_NONE;
	if (m->flags != (PMUSTALL_CONFIG_SELF | PMUSTALL_CONFIG_NO_INHERIT) ||
	    m->target.kind != PMUSTALL_TARGET_THREAD || m->target.nr_roots != 1 ||
	    m->target.roots[0] != task_pid(current) || m->nr_events > PMUSTALL_MAX_EVENTS)
		return PMUSTALL_REASON_SELF;
	if (pmustall_self_init(&m->self))
		return refuse_error(&config->refusal, -ENOMEM);
	return PMUSTALL_REASON_NONE;
}

static void init_event(struct pmustall_cpu_context *ctx, unsigned int number)
{
	const struct pmustall_event *event = &ctx->m->events[number];
	struct pmustall_hw_event *hwc = &ctx->events[number];

	hwc->context = ctx;
	hwc->number = number;
	hwc->user_only = event->flags & PMUSTALL_EVENT_EXCLUDE_KERNEL;
	hwc->kernel_only = event->flags & PMUSTALL_EVENT_EXCLUDE_USER;
	hwc->counts_guests = ctx->flags & PMUSTALL_CONFIG_GUESTS;
	hwc->precision = PMUSTALL_PRECISION_OF(event->flags);
	hwc->wants_memory = event->flags & PMUSTALL_EVENT_MEMORY;
	hwc->period = event->period;
	if (event->frequency && event->source == PMUSTALL_SOURCE_CLOCK) {
		hwc->period = NSEC_PER_SEC / event->frequency;
	} else if (event->frequency) {
		hwc->interval = NSEC_PER_SEC / event->frequency;
		hwc->period = event->period ?: FIRST_PERIOD;
	}
	hwc->left = hwc->period;
	hwc->sampling = hwc->period;
}

static struct pmustall_buffer_size size_ring(const struct pmustall_measurement *m,
					     const struct pmustall_config *config, unsigned int id)
{
	u32 largest = max_t(u32, m->max_sample_bytes,
			    pmustall_slice_bytes(m->nr_events) +
				    min_t(u32, m->nr_events, PMUSTALL_MAX_COUNTERS) * sizeof(u64));
	/* A VM may have hundreds of possible CPUs. One that is plugged in later loses its records. */
	u32 wanted = cpu_present(id) ? config->ring_bytes : 0;
	/* The ring is mapped twice in a row, and both must have the same colour. */
	u32 bytes = round_up(wanted, PMUSTALL_COLOUR_BYTES);
	u32 first =
		max3(bytes / FIRST_RING_SHARE, (u32)FIRST_RING_BYTES, FIRST_RING_SAMPLES * largest);
	bool will_be_used = m->target.kind == PMUSTALL_TARGET_CPUS || m->target.home == id;

	if (m->flags & PMUSTALL_CONFIG_USER_STACK)
		first += FIRST_RING_STACKS * PMUSTALL_USER_STACK_BYTES;
	return (struct pmustall_buffer_size){
		.bytes = bytes,
		.first_bytes = will_be_used ? bytes : PAGE_ALIGN(first),
		/* A ring that is nearly full takes no more, and would never reach a higher one. */
		.watermark = min_t(u32, config->watermark ?: bytes / 4,
				   bytes - largest - 2 * sizeof(struct pmustall_lost)),
	};
}

static int alloc_context(struct pmustall_measurement *m, const struct pmustall_config *config,
			 unsigned int id)
{
	int node = cpu_to_node(id);
	struct pmustall_cpu_context *ctx =
		kvzalloc_node(struct_size(ctx, events, m->nr_events), GFP_KERNEL_ACCOUNT, node);

	if (!ctx)
		return -ENOMEM;
	m->contexts[id] = ctx;
	ctx->m = m;
	ctx->cpu = id;
	ctx->flags = m->flags;
	ctx->nr_events = m->nr_events;
	ctx->max_sample_bytes = m->max_sample_bytes;
	ctx->max_stack = m->max_stack;
	ctx->has_rare_sections = m->add_rare_sections;
	ctx->pid_ns = m->pid_ns;
	ctx->samples = m->samples;
	for (unsigned int i = 0; i < m->nr_events; i++)
		init_event(ctx, i);
	pmustall_throttle_init(ctx);
	pmustall_rotation_init(ctx);
	return pmustall_buffer_alloc(&ctx->buffer, size_ring(m, config, id), node, &m->readers);
}

static enum pmustall_reason alloc_contexts(struct pmustall_measurement *m,
					   struct pmustall_config *config)
{
	unsigned int id;

	pmustall_topology_update();
	for_each_cpu(id, m->cpu_mask) {
		enum pmustall_reason reason = PMUSTALL_REASON_NONE;
		int error = alloc_context(m, config, id);

		if (error == -EDQUOT)
			return refuse_value(&config->refusal, PMUSTALL_REASON_RING_MEMORY,
					    pmustall_buffer_limit());
		if (error)
			return refuse_error(&config->refusal, error);
		/* START plans again; this is to refuse early what can never work. */
		if (pmustall_cpu_facts(id))
			reason = pmustall_plan(m->contexts[id], &(struct pmustall_others){},
					       &config->refusal);
		if (reason)
			return reason;
		cond_resched();
	}
	return PMUSTALL_REASON_NONE;
}

static struct pmustall_measurement *alloc_measurement(const struct pmustall_config *config,
						      struct pid_namespace *pid_ns)
{
	struct pmustall_measurement *m =
		kvzalloc(struct_size(m, contexts, nr_cpu_ids), GFP_KERNEL_ACCOUNT);

	if (!m)
		return NULL;
	m->pid_ns = pid_ns;
	m->flags = config->flags;
	m->nr_events = config->nr_events;
	mutex_init(&m->lock);
	mutex_init(&m->stream.lock);
	init_waitqueue_head(&m->readers);
	m->events = kvcalloc(m->nr_events, sizeof(*m->events), GFP_KERNEL_ACCOUNT);
	if (m->events && !pmustall_sums_init(&m->sums, m->nr_events) &&
	    zalloc_cpumask_var(&m->cpu_mask, GFP_KERNEL_ACCOUNT))
		return m;
	pmustall_free(m);
	return NULL;
}

enum pmustall_reason pmustall_configure(struct pmustall_config *config,
					struct pid_namespace *pid_ns,
					struct pmustall_measurement **result)
{
	enum pmustall_reason reason = check_config(config);
	struct pmustall_measurement *m;

	if (reason)
		return reason;
	m = alloc_measurement(config, pid_ns);
	if (!m)
		return refuse_error(&config->refusal, -ENOMEM);
	reason = copy_events(m, config);
	reason = reason ?: copy_cpu_mask(m, config);
	reason = reason ?: size_samples(m, config);
	reason = reason ?: pmustall_target_init(m, config);
	reason = reason ?: offer_self_page(m, config);
	reason = reason ?: alloc_contexts(m, config);
	if (reason)
		pmustall_free(m);
	else
		*result = m;
	return reason;
}

void pmustall_free(struct pmustall_measurement *m)
{
	for (unsigned int id = 0; id < nr_cpu_ids; id++) {
		struct pmustall_cpu_context *ctx = m->contexts[id];

		if (!ctx)
			continue;
		pmustall_throttle_free(ctx);
		pmustall_buffer_free(&ctx->buffer);
		kvfree_rcu(ctx, rcu);
	}
	pmustall_self_free(&m->self);
	pmustall_target_free(m);
	pmustall_stream_free(&m->stream);
	free_cpumask_var(m->cpu_mask);
	pmustall_sums_free(&m->sums);
	kvfree(m->events);
	kvfree_rcu(m, rcu);
}
