// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#include "events/slurp.h"
#include "util/alloc.h"

#define MAX_MIB 64
#define MAX_BYTES (MAX_MIB << 20)

static char *read_bytes(int fd, const char *path, size_t *size, struct error *error)
{
	struct stat status;
	char *bytes;

	if (fstat(fd, &status) || !S_ISREG(status.st_mode) || status.st_size > MAX_BYTES) {
		error_set(error, "%s is not a regular file of at most %d MiB", path, MAX_MIB);
		return NULL;
	}
	*size = status.st_size;
	bytes = xcalloc(*size + 1, 1);
	if (read(fd, bytes, *size) == (ssize_t)*size)
		return bytes;
	error_set(error, "cannot read all of %s", path);
	free(bytes);
	return NULL;
}

static char *decompress(const char *packed, const char *path, size_t *size, struct error *error)
{
	unsigned long long length = ZSTD_getFrameContentSize(packed, *size);
	char *text = length <= MAX_BYTES ? xcalloc(length + 1, 1) : NULL;

	if (text && ZSTD_decompress(text, length, packed, *size) == length) {
		*size = length;
		return text;
	}
	error_set(error, "%s is damaged, or holds more than %d MiB", path, MAX_MIB);
	free(text);
	return NULL;
}

char *slurp(const char *path, struct error *error)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	size_t size = 0;
	char *text;

	if (fd < 0) {
		error_set(error, "cannot read %s: %s", path, strerror(errno));
		return NULL;
	}
	text = read_bytes(fd, path, &size, error);
	close(fd);
	if (text && !fnmatch("*.zst", path, 0)) {
		char *packed = text;

		text = decompress(packed, path, &size, error);
		free(packed);
	}
	if (text && strlen(text) != size) {
		error_set(error, "%s is not UTF-8 text; save it as that", path);
		free(text);
		return NULL;
	}
	if (text && !strncmp(text, "\xef\xbb\xbf", 3))
		memset(text, ' ', 3);
	return text;
}
