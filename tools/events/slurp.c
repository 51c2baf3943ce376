// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zstd.h>

#include "events/slurp.h"
#include "util/alloc.h"
#include "util/file.h"

#define MAX_MIB 64
#define MAX_BYTES (MAX_MIB << 20)

static char *read_bytes(const char *path, size_t *size, struct error *error)
{
	/* A FIFO among the files must not keep us waiting. */
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	char *bytes = fd < 0 ? NULL : file_read_whole(fd, MAX_BYTES, size);

	if (!bytes && errno == EFBIG)
		error_set(error, "%s is over the limit of %d MiB", path, MAX_MIB);
	else if (!bytes)
		error_set(error, "cannot read %s: %s", path, strerror(errno));
	if (fd >= 0)
		close(fd);
	return bytes;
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
	size_t size = 0;
	char *text = read_bytes(path, &size, error);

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
