// SPDX-License-Identifier: GPL-2.0
/* The handle, and a function for each ioctl. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "handle.h"

int pmustall_open(struct pmustall **handle)
{
	int fd = open(PMUSTALL_DEVICE, O_RDWR | O_CLOEXEC);

	*handle = NULL;
	if (fd < 0)
		return -errno;
	*handle = calloc(1, sizeof(**handle));
	if (!*handle) {
		close(fd);
		return -ENOMEM;
	}
	(*handle)->fd = fd;
	return 0;
}

void pmustall_close(struct pmustall *handle)
{
	if (!handle)
		return;
	if (handle->self)
		munmap((void *)handle->self, sizeof(*handle->self));
	pmustall_unmap_rings(handle);
	close(handle->fd);
	free(handle);
}

int pmustall_fd(const struct pmustall *handle)
{
	return handle->fd;
}

int pmustall_call(struct pmustall *handle, unsigned long request, void *argument)
{
	return ioctl(handle->fd, request, argument) < 0 ? -errno : 0;
}

int pmustall_get_info(struct pmustall *handle, struct pmustall_info *info)
{
	return pmustall_call(handle, PMUSTALL_IOC_INFO, info);
}

int pmustall_get_cpu_info(struct pmustall *handle, struct pmustall_cpu_info *info)
{
	return pmustall_call(handle, PMUSTALL_IOC_CPU_INFO, info);
}

int pmustall_configure(struct pmustall *handle, struct pmustall_config *config)
{
	int error = pmustall_call(handle, PMUSTALL_IOC_CONFIGURE, config);

	handle->refusal = config->refusal;
	if (error)
		return error;
	handle->nr_events = config->nr_events;
	return config->ring_bytes ? pmustall_map_rings(handle) : 0;
}

int pmustall_start(struct pmustall *handle)
{
	return pmustall_start_with(handle, PMUSTALL_START_PAUSE_WATCHDOG);
}

int pmustall_start_with(struct pmustall *handle, unsigned int flags)
{
	struct pmustall_start start = { .size = sizeof(start), .flags = flags };
	int error = pmustall_call(handle, PMUSTALL_IOC_START, &start);

	handle->refusal = start.refusal;
	return error;
}

int pmustall_stop(struct pmustall *handle)
{
	return pmustall_call(handle, PMUSTALL_IOC_STOP, NULL);
}

int pmustall_read_counts(struct pmustall *handle, int cpu, struct pmustall_count *counts,
			 unsigned int nr, size_t size)
{
	struct pmustall_read request = {
		.size = sizeof(request),
		.cpu = cpu,
		.counts = (uintptr_t)counts,
		.nr_counts = nr,
		.count_size = size,
	};

	return pmustall_call(handle, PMUSTALL_IOC_READ, &request);
}

const struct pmustall_refusal *pmustall_last_refusal(const struct pmustall *handle)
{
	return &handle->refusal;
}
