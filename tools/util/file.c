// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

#include "util/alloc.h"
#include "util/file.h"
#include "util/hash.h"

static struct hash_table inputs;
static pthread_mutex_t inputs_lock = PTHREAD_MUTEX_INITIALIZER;

/* A file that is deleted may leave its inode number to another, which has another time. */
static uint64_t device_and_time(const struct stat *file)
{
	return (uint64_t)file->st_dev << 32 ^
	       (file->st_mtim.tv_sec * 1000000000ULL + file->st_mtim.tv_nsec);
}

void file_note_input(const struct stat *file)
{
	if (!S_ISREG(file->st_mode))
		return;
	pthread_mutex_lock(&inputs_lock);
	hash_set(&inputs, file->st_ino, device_and_time(file), &inputs);
	pthread_mutex_unlock(&inputs_lock);
}

bool file_is_input(const struct stat *file)
{
	bool found;

	pthread_mutex_lock(&inputs_lock);
	found = hash_get(&inputs, file->st_ino, device_and_time(file));
	pthread_mutex_unlock(&inputs_lock);
	return found;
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

int file_from_bytes(const void *bytes, size_t size)
{
	int fd = memfd_create("pmustall-bytes", MFD_CLOEXEC);

	if (fd < 0 || write(fd, bytes, size) == (ssize_t)size)
		return fd;
	close(fd);
	return -1;
}
