/* SPDX-License-Identifier: GPL-2.0 */
/* The bytes and blocks of a trace, from a file or a pipe. */
#ifndef TRACE_INPUT_H
#define TRACE_INPUT_H

#include <sys/types.h>
#include <zstd.h>

#include "trace/format.h"
#include "util/error.h"
#include "util/hash.h"

struct trace_bytes {
	int fd;
	char *name;
	uint64_t offset;
	uint64_t size; /* 0 for a pipe */
	uint64_t block_offset; /* of the last block header */
	ZSTD_DCtx *zstd;
	char *packed;
	struct hash_table texts; /* the header's */
	struct hash_table copies; /* by object: the u64 offset of its first block */
};

/* What a read gives. */
enum input_result {
	INPUT_FAILED = -1,
	INPUT_ENDED,
	INPUT_OK
};

void input_init(struct trace_bytes *input, int fd, const char *name);
void input_close(struct trace_bytes *input);

/* Reads what is there, waiting only for the first byte. Returns the bytes, 0 at the end, or -1. */
ssize_t input_read_some(struct trace_bytes *input, void *bytes, size_t size, struct error *error);
enum input_result input_read(struct trace_bytes *input, void *bytes, size_t size,
			     struct error *error);

/* Whether this is a pipe whose writer has nothing more within @wait_ms. */
bool input_is_pausing(const struct trace_bytes *input, int wait_ms);

/* Saves the rest of a pipe to a temporary file, so that input_seek() works. Returns 0 or -1. */
int input_make_seekable(struct trace_bytes *input, struct error *error);
void input_seek(struct trace_bytes *input, uint64_t offset);

/* Reads a block's header, and then its contents into TRACE_BLOCK_BYTES at @bytes. */
enum input_result input_read_block(struct trace_bytes *input, struct trace_block *block,
				   struct error *error);
enum input_result input_unpack(struct trace_bytes *input, const struct trace_block *block,
			       void *bytes, struct error *error);

/* Reads up to the first record into a zeroed @info, whose texts @input keeps. Returns 0 or -1. */
int input_read_header(struct trace_bytes *input, struct trace_info *info, struct error *error);

/* Walks the rest of @input. Damage stops it quietly: reading the records reports it. */
void input_find_copies(struct trace_bytes *input);

/* A descriptor with the bytes of @object, or -1. @input keeps its position. */
int input_open_copy(struct trace_bytes *input, uint32_t object);

/* Reports damage at @offset. */
enum input_result input_damaged(const struct trace_bytes *input, uint64_t offset,
				const char *problem, struct error *error);

#endif
