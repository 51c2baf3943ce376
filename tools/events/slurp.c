// SPDX-License-Identifier: GPL-2.0
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <unistd.h>
#include <zstd.h>

#include "events/mapfile.h"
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

/* A file that was compressed through a pipe does not say how much it holds. */
static char *decompress(const char *packed, const char *path, size_t *size, struct error *error)
{
	ZSTD_DCtx *context = allocated(ZSTD_createDCtx());
	ZSTD_inBuffer in = { .src = packed, .size = *size };
	ZSTD_outBuffer out = { 0 };
	size_t wanted;

	do {
		if (out.pos == out.size) {
			out.size = MIN(2 * out.size + ZSTD_BLOCKSIZE_MAX, MAX_BYTES + 1);
			out.dst = xreallocarray(out.dst, out.size + 1, 1);
		}
		wanted = ZSTD_decompressStream(context, &out, &in);
	} while (!ZSTD_isError(wanted) && out.pos <= MAX_BYTES &&
		 (in.pos < in.size || (wanted && out.pos == out.size)));
	ZSTD_freeDCtx(context);
	*size = out.pos;
	((char *)out.dst)[out.pos] = '\0';
	if (!wanted && out.pos <= MAX_BYTES)
		return out.dst;
	if (out.pos > MAX_BYTES)
		error_set(error, "%s is over the limit of %d MiB when unpacked", path, MAX_MIB);
	else
		error_set(error, "%s is damaged: %s", path,
			  ZSTD_isError(wanted) ? ZSTD_getErrorName(wanted) : "it was cut short");
	free(out.dst);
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
	if (text)
		file_blank_mark(text);
	return text;
}
