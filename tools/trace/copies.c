// SPDX-License-Identifier: GPL-2.0
/* Finds the COPY blocks, and unpacks them into memory files. */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "trace/input.h"
#include "trace/writer.h"
#include "util/alloc.h"

#define MAX_COPIES 65536

void input_find_copies(struct trace_bytes *input)
{
	struct trace_block block;
	struct error ignored;

	while (input_read_block(input, &block, &ignored) == INPUT_OK) {
		if (block.kind == TRACE_BLOCK_COPY && input->copies.nr < MAX_COPIES) {
			uint64_t *first =
				hash_get_or_add(&input->copies, block.object, 0, sizeof(*first));

			*first = *first ?: input->block_offset;
		}
		input_seek(input, input->offset + block.packed_size);
	}
}

static bool unpack_copy(struct trace_bytes *input, uint32_t object, int fd)
{
	char *bytes = allocated(malloc(TRACE_BLOCK_BYTES));
	struct trace_block block;
	struct error ignored;
	bool whole = false;

	/* A copy that no other block follows may have been cut short. */
	for (size_t size = 0; size <= TRACE_MAX_COPY; size += block.size) {
		if (input_read_block(input, &block, &ignored) != INPUT_OK)
			break;
		whole = block.kind != TRACE_BLOCK_COPY || block.object != object;
		if (whole || input_unpack(input, &block, bytes, &ignored) != INPUT_OK ||
		    write(fd, bytes, block.size) != (ssize_t)block.size)
			break;
	}
	free(bytes);
	return whole && !lseek(fd, 0, SEEK_SET);
}

int input_open_copy(struct trace_bytes *input, uint32_t object)
{
	const uint64_t *first = hash_get(&input->copies, object, 0);
	uint64_t resume = input->offset;
	int fd;

	if (!object || !first)
		return -1;
	fd = memfd_create("pmustall-copy", MFD_CLOEXEC);
	input_seek(input, *first);
	if (fd >= 0 && !unpack_copy(input, object, fd)) {
		close(fd);
		fd = -1;
	}
	input_seek(input, resume);
	return fd;
}
