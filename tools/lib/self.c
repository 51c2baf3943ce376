// SPDX-License-Identifier: GPL-2.0
/* A thread's own counts, by RDPMC and the self page where allowed, else by ioctl. */
#include <errno.h>
#include <stdbool.h>
#include <sys/mman.h>

#include "handle.h"

static int map_self_page(struct pmustall *handle)
{
	struct pmustall_layout layout = { .size = sizeof(layout) };
	struct pmustall_info info = { .size = sizeof(info) };
	int error = pmustall_get_info(handle, &info);
	void *page;

	if (error || !(info.features & PMUSTALL_FEATURE_RDPMC))
		return error;
	error = pmustall_call(handle, PMUSTALL_IOC_LAYOUT, &layout);
	if (error)
		return error;
	page = mmap(NULL, sizeof(*handle->self), PROT_READ, MAP_SHARED, handle->fd,
		    (off_t)layout.self_offset);
	if (page == MAP_FAILED)
		return -errno;
	handle->self = page;
	return 0;
}

int pmustall_self_open(struct pmustall **handle, const struct pmustall_event *events,
		       unsigned int nr, size_t size)
{
	struct pmustall_config config = {
		.size = sizeof(config),
		.flags = PMUSTALL_CONFIG_SELF | PMUSTALL_CONFIG_NO_INHERIT,
		.events = (uintptr_t)events,
		.nr_events = nr,
		.event_size = size,
		.target = PMUSTALL_TARGET_THREAD,
	};
	int error = pmustall_open(handle);

	if (!error)
		error = pmustall_configure(*handle, &config);
	if (!error)
		error = map_self_page(*handle);
	return error ? error : pmustall_start(*handle);
}

int pmustall_self_uses_rdpmc(const struct pmustall *handle)
{
	return handle->self && __atomic_load_n(&handle->self->usable, __ATOMIC_RELAXED);
}

/* Kept apart, so that the fast path pays nothing for its large stack frame. */
__attribute__((noinline)) static int read_by_ioctl(struct pmustall *handle, uint64_t *values)
{
	struct pmustall_count counts[PMUSTALL_MAX_EVENTS];
	int error = pmustall_read_counts(handle, PMUSTALL_ALL_CPUS, counts, handle->nr_events,
					 sizeof(*counts));

	for (unsigned int i = 0; i < handle->nr_events && !error; i++) {
		values[i] = counts[i].count;
		if (counts[i].flags & PMUSTALL_COUNT_INVALID)
			error = -EIO;
	}
	return error;
}

#if defined(__x86_64__) || defined(__i386__)
static bool read_by_rdpmc(const struct pmustall_self_page *page, unsigned int nr, uint64_t *values)
{
	uint32_t sequence;

	/* The kernel rewrites the page only while it interrupts this thread: no CPU fence. */
	do {
		sequence = __atomic_load_n(&page->sequence, __ATOMIC_ACQUIRE);
		if (!page->usable)
			return false;
		for (unsigned int i = 0; i < nr; i++) {
			const struct pmustall_self_counter *counter = &page->counters[i];
			uint64_t raw = __builtin_ia32_rdpmc((int)counter->index);

			values[i] = counter->count + ((raw - counter->base) & counter->mask);
		}
		__atomic_signal_fence(__ATOMIC_SEQ_CST);
	} while (sequence != __atomic_load_n(&page->sequence, __ATOMIC_RELAXED));
	return true;
}
#else
static bool read_by_rdpmc(const struct pmustall_self_page *page, unsigned int nr, uint64_t *values)
{
	return false;
}
#endif

int pmustall_self_read(struct pmustall *handle, uint64_t *values)
{
	if (handle->self && read_by_rdpmc(handle->self, handle->nr_events, values))
		return 0;
	return read_by_ioctl(handle, values);
}
