// SPDX-License-Identifier: GPL-2.0
/* Finds the COPY blocks, and unpacks them into memory files. */
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "trace/copies.h"
#include "trace/writer.h"
#include "util/alloc.h"

#define MAX_COPIES 65536

struct copy {
	uint32_t object;
	uint64_t offset; /* of its first block */
};

static void note_copy(struct copies *copies, uint32_t object, uint64_t offset)
{
	if (copies->nr == MAX_COPIES ||
	    (copies->nr && copies->all[copies->nr - 1].object == object))
		return;
	copies->all = array_grow(copies->all, copies->nr, sizeof(*copies->all));
	copies->all[copies->nr++] = (struct copy){ object, offset };
}

void copies_index(struct copies *copies, struct trace_bytes *input)
{
	struct trace_block block;
	struct error ignored;

	while (input_read_block(input, &block, &ignored) == INPUT_OK) {
		if (block.kind == TRACE_BLOCK_COPY)
			note_copy(copies, block.object, input->block_offset);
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

int copies_open(const struct copies *copies, struct trace_bytes *input, uint32_t object)
{
	uint64_t resume = input->offset;
	size_t i = 0;
	int fd;

	while (i < copies->nr && copies->all[i].object != object)
		i++;
	if (!object || i == copies->nr)
		return -1;
	fd = memfd_create("pmustall-copy", MFD_CLOEXEC);
	input_seek(input, copies->all[i].offset);
	if (fd >= 0 && !unpack_copy(input, object, fd)) {
		close(fd);
		fd = -1;
	}
	input_seek(input, resume);
	return fd;
}

void copies_clear(struct copies *copies)
{
	free(copies->all);
}
