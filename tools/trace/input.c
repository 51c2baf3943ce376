// SPDX-License-Identifier: GPL-2.0
/* Reads and verifies the container, and keeps track of the offset for messages. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "trace/input.h"
#include "util/alloc.h"

void input_init(struct trace_bytes *input, int fd, const char *name)
{
	struct stat status;

	*input = (struct trace_bytes){
		.fd = fd,
		.name = xstrdup(name),
		.zstd = allocated(ZSTD_createDCtx()),
		.packed = allocated(malloc(TRACE_PACKED_BYTES)),
	};
	if (!fstat(fd, &status) && S_ISREG(status.st_mode))
		input->size = status.st_size;
}

void input_close(struct trace_bytes *input)
{
	close(input->fd);
	ZSTD_freeDCtx(input->zstd);
	hash_clear(&input->texts, free);
	hash_clear(&input->copies, free);
	free(input->packed);
	free(input->name);
}

ssize_t input_read_some(struct trace_bytes *input, void *bytes, size_t size, struct error *error)
{
	ssize_t got = TEMP_FAILURE_RETRY(read(input->fd, bytes, size));

	if (got < 0)
		return error_set(error, "cannot read %s at offset %" PRIu64 ": %s", input->name,
				 input->offset, strerror(errno));
	input->offset += got;
	return got;
}

enum input_result input_read(struct trace_bytes *input, void *bytes, size_t size,
			     struct error *error)
{
	for (size_t done = 0; done < size;) {
		ssize_t got = input_read_some(input, (char *)bytes + done, size - done, error);

		if (got <= 0)
			return got ? INPUT_FAILED : INPUT_ENDED;
		done += got;
	}
	return INPUT_OK;
}

bool input_is_pausing(const struct trace_bytes *input, int wait_ms)
{
	struct pollfd readable = { .fd = input->fd, .events = POLLIN };

	return !input->size && poll(&readable, 1, wait_ms) == 0;
}

int input_make_seekable(struct trace_bytes *input, struct error *error)
{
	uint64_t offset = input->offset;
	ssize_t got = 0;
	FILE *copy;

	if (input->size)
		return 0;
	copy = tmpfile();
	while (copy && (got = input_read_some(input, input->packed, TRACE_PACKED_BYTES, error)) > 0)
		if (fwrite(input->packed, got, 1, copy) != 1)
			break;
	if (got > 0 || !copy ||
	    (!got && (fflush(copy) || dup3(fileno(copy), input->fd, O_CLOEXEC) < 0)))
		got = error_set(error, "cannot keep %s in /tmp: %s; save it to a file first",
				input->name, strerror(errno));
	if (copy)
		fclose(copy);
	input->size = input->offset;
	input_seek(input, offset);
	return (int)got;
}

/* Relative, as a saved pipe lacks the bytes that had been read before. */
void input_seek(struct trace_bytes *input, uint64_t offset)
{
	lseek(input->fd, (off_t)(offset - input->offset), SEEK_CUR);
	input->offset = offset;
}

enum input_result input_damaged(const struct trace_bytes *input, uint64_t offset,
				const char *problem, struct error *error)
{
	if (!offset)
		return error_set(error, "%s is damaged at offset 0: %s; copy or record it again",
				 input->name, problem);
	error_set(error,
		  "%s is damaged at offset %" PRIu64
		  ": %s; copy it again, or keep what comes before with 'head -c %" PRIu64 "'",
		  input->name, offset, problem, offset);
	return INPUT_FAILED;
}

enum input_result input_read_block(struct trace_bytes *input, struct trace_block *block,
				   struct error *error)
{
	enum input_result result;

	input->block_offset = input->offset;
	result = input_read(input, block, sizeof(*block), error);
	if (result != INPUT_OK)
		return result;
	if (block->check != trace_header_check(block, sizeof(*block), input->block_offset) ||
	    block->size > TRACE_BLOCK_BYTES || block->packed_size > TRACE_PACKED_BYTES)
		return input_damaged(input, input->block_offset, "a block's header is wrong",
				     error);
	return INPUT_OK;
}

enum input_result input_unpack(struct trace_bytes *input, const struct trace_block *block,
			       void *bytes, struct error *error)
{
	enum input_result result = input_read(input, input->packed, block->packed_size, error);

	if (result == INPUT_OK &&
	    ZSTD_decompressDCtx(input->zstd, bytes, TRACE_BLOCK_BYTES, input->packed,
				block->packed_size) != block->size)
		return input_damaged(input, input->block_offset, "a block fails its checksum",
				     error);
	return result;
}
