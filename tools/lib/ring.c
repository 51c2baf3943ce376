// SPDX-License-Identifier: GPL-2.0
/* The reader's side of the rings. The writer's side, with the barriers' partners: kmod/ring.h. */
#include <errno.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "handle.h"
#include "section.h"
#include "skim.h"

static int map_ring(int fd, const struct pmustall_layout *layout, struct mapped_ring *ring)
{
	char *control = mmap(NULL, getpagesize(), PROT_READ | PROT_WRITE, MAP_SHARED, fd,
			     (off_t)layout->control_offset);

	if (control == MAP_FAILED)
		return -errno;
	ring->data = mmap(NULL, (size_t)2 * layout->data_bytes, PROT_READ, MAP_SHARED, fd,
			  (off_t)layout->data_offset);
	if (ring->data == MAP_FAILED) {
		int error = -errno;

		munmap(control, getpagesize());
		return error;
	}
	ring->control = control;
	ring->head = (uint32_t *)(control + layout->head_offset);
	ring->tail = (uint32_t *)(control + layout->tail_offset);
	ring->bytes = layout->data_bytes;
	return 0;
}

int pmustall_map_rings(struct pmustall *handle)
{
	struct pmustall_info info = { .size = sizeof(info) };
	int error = pmustall_get_info(handle, &info);

	if (error)
		return error;
	handle->rings = calloc(info.nr_cpus, sizeof(*handle->rings));
	if (!handle->rings)
		return -ENOMEM;
	for (unsigned int cpu = 0; cpu < info.nr_cpus && !error; cpu++) {
		struct pmustall_layout layout = { .size = sizeof(layout), .cpu = cpu };

		error = pmustall_call(handle, PMUSTALL_IOC_LAYOUT, &layout);
		if (error || !layout.data_bytes)
			continue;
		error = map_ring(handle->fd, &layout, &handle->rings[handle->nr_rings]);
		handle->nr_rings += !error;
	}
	return error;
}

void pmustall_unmap_rings(struct pmustall *handle)
{
	for (unsigned int i = 0; i < handle->nr_rings; i++) {
		munmap(handle->rings[i].control, getpagesize());
		munmap((void *)handle->rings[i].data, (size_t)2 * handle->rings[i].bytes);
	}
	free(handle->rings);
}

int pmustall_wait(struct pmustall *handle, int timeout_ms)
{
	struct pollfd watch = { .fd = handle->fd, .events = POLLIN };

	if (poll(&watch, 1, timeout_ms) < 0)
		return -errno;
	return !!(watch.revents & POLLHUP);
}

static int drain_ring(const struct mapped_ring *ring, pmustall_skim_fn skim,
		      pmustall_visit_fn visit, void *data)
{
	/* Pairs with the release in ring_commit(): the records before head are whole. */
	uint32_t head = __atomic_load_n(ring->head, __ATOMIC_ACQUIRE);
	uint32_t tail = __atomic_load_n(ring->tail, __ATOMIC_RELAXED);
	int result = 0;

	if (head - tail > ring->bytes)
		return -EBADMSG;
	/* Most of a large machine's rings are empty, and their cache lines can stay where they are. */
	if (tail == head)
		return 0;
	while (tail != head && !result) {
		const struct pmustall_record *record =
			(const void *)(ring->data + (tail & (ring->bytes - 1)));
		size_t skimmed = skim ? skim(record, head - tail, data) : 0;

		tail += skimmed;
		if (tail == head)
			break;
		record = (const void *)((const char *)record + skimmed);
		if (record->size < sizeof(*record) || record->size > head - tail)
			return -EBADMSG;
		result = visit(record, data);
		tail += record->size;
	}
	/* Pairs with the acquire in ring_room(): we have finished reading before tail. */
	__atomic_store_n(ring->tail, tail, __ATOMIC_RELEASE);
	return result;
}

int pmustall_skim(struct pmustall *handle, pmustall_skim_fn skim, pmustall_visit_fn visit,
		  void *data)
{
	int result = 0;

	for (unsigned int i = 0; i < handle->nr_rings && !result; i++)
		result = drain_ring(&handle->rings[i], skim, visit, data);
	return result;
}

int pmustall_drain(struct pmustall *handle, pmustall_visit_fn visit, void *data)
{
	return pmustall_skim(handle, NULL, visit, data);
}

const struct pmustall_section *pmustall_find_section(const struct pmustall_sample *sample,
						     unsigned int type)
{
	const struct pmustall_section *section;
	size_t at = sizeof(*sample);

	while ((section = section_next(sample, &at)))
		if (section->type == type)
			return section;
	return NULL;
}
