// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/file.h"

/* A file that is deleted may leave its inode number to another, which has another time. */
static struct input_file {
	dev_t device;
	ino_t inode;
	struct timespec modified;
} * inputs;
static size_t nr_inputs;

void file_note_input(const struct stat *file)
{
	if (!S_ISREG(file->st_mode))
		return;
	inputs = array_grow(inputs, nr_inputs, sizeof(*inputs));
	inputs[nr_inputs++] = (struct input_file){ file->st_dev, file->st_ino, file->st_mtim };
}

bool file_is_input(const struct stat *file)
{
	for (const struct input_file *input = inputs; input < inputs + nr_inputs; input++)
		if (input->device == file->st_dev && input->inode == file->st_ino &&
		    input->modified.tv_sec == file->st_mtim.tv_sec &&
		    input->modified.tv_nsec == file->st_mtim.tv_nsec)
			return true;
	return false;
}

char *file_read_whole(int fd, size_t limit, size_t *size)
{
	struct stat status;
	size_t room = 0;
	char *bytes = NULL;

	if (fstat(fd, &status))
		return NULL;
	file_note_input(&status);
	for (*size = 0; *size <= limit && (uint64_t)status.st_size <= limit;) {
		ssize_t length;

		if (*size == room) {
			room = MIN(MAX(2 * room, (size_t)status.st_size) + BUFSIZ, limit + 1);
			bytes = xreallocarray(bytes, room, 1);
		}
		length = read(fd, bytes + *size, room - *size);
		if (length < 0) {
			free(bytes);
			return NULL;
		}
		if (!length) {
			bytes[*size] = '\0';
			return bytes;
		}
		*size += length;
	}
	free(bytes);
	errno = EFBIG;
	return NULL;
}

int file_open_regular(const char *path)
{
	/* O_PATH opens nothing, so a device or a FIFO feels no effect. */
	int handle = open(path, O_PATH | O_CLOEXEC);
	struct stat status;
	char again[32];
	int fd = -1;

	if (handle < 0)
		return -1;
	snprintf(again, sizeof(again), "/proc/self/fd/%d", handle);
	errno = EINVAL;
	if (!fstat(handle, &status) && S_ISREG(status.st_mode)) {
		file_note_input(&status);
		fd = open(again, O_RDONLY | O_CLOEXEC);
	}
	close(handle);
	return fd;
}
