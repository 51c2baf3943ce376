// SPDX-License-Identifier: GPL-2.0
/* Feeds a trace's blocks, or a stream's bytes, through the checks and into time order. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "trace/check.h"
#include "trace/input.h"
#include "trace/order.h"
#include "trace/reader.h"
#include "trace/unpack.h"
#include "util/alloc.h"

#define PAUSE_MS 100

enum phase {
	PHASE_SYMBOLS, /* a first walk over the blocks, with TRACE_SYMBOLS_FIRST */
	PHASE_RECORDS,
	PHASE_UNPACKING, /* a SAMPLES block, which can fill many chunks */
	PHASE_COMPLETE,
	PHASE_CUT_SHORT,
	PHASE_FAILED,
};

struct trace_reader {
	struct order order;
	struct trace_bytes input;
	struct trace_info info;
	bool symbols_first, no_wait;
	enum phase phase;
	uint64_t first_offset; /* behind the header */
	struct error outcome; /* why it is cut short or has failed */
	/* A stream's record that has arrived in part. */
	size_t nr_partial;
	char partial[UINT16_MAX];
	struct unpacker unpacker;
};

/*
 * Checks the whole records among a chunk's first @size bytes, and adds them as runs.
 * Returns the bytes taken, and sets *problem if a bad record stopped it.
 */
static size_t admit(struct trace_reader *reader, struct chunk *chunk, size_t size,
		    const char **problem)
{
	size_t start = 0, at = 0;
	uint64_t time = 0;

	for (*problem = NULL;;) {
		const struct pmustall_record *record = (const void *)(chunk->bytes + at);

		if (!trace_record_fits(record, size - at))
			break;
		*problem = trace_check_record(&reader->info, record);
		if (*problem)
			break;
		if (record->type == TRACE_RECORD_ROUND) {
			order_add_run(&reader->order, chunk, start, at);
			start = at + record->size;
			if (record->time > reader->order.horizon)
				reader->order.horizon = record->time;
		} else if (record->time < time) {
			order_add_run(&reader->order, chunk, start, at);
			start = at;
		}
		time = record->time;
		at += record->size;
	}
	order_add_run(&reader->order, chunk, start, at);
	return at;
}

/* Unpacks @block, which verifies it, and passes on its records if they are @wanted. */
static enum input_result load_block(struct trace_reader *reader, const struct trace_block *block,
				    bool wanted)
{
	struct chunk *chunk = order_get_chunk(&reader->order);
	struct trace_bytes *input = &reader->input;
	enum input_result result = input_unpack(input, block, chunk->bytes, &reader->outcome);
	const char *problem;

	if (result == INPUT_OK && wanted &&
	    admit(reader, chunk, block->size, &problem) < block->size)
		result = input_damaged(input, input->block_offset,
				       problem ?: "a record overruns its block", &reader->outcome);
	order_put_chunk(&reader->order, chunk);
	return result;
}

static enum input_result load_samples(struct trace_reader *reader, const struct trace_block *block)
{
	struct trace_bytes *input = &reader->input;
	enum input_result result =
		input_unpack(input, block, reader->unpacker.block, &reader->outcome);
	const char *problem = result == INPUT_OK ? unpack_begin(&reader->unpacker, block->size) :
						   NULL;

	return problem ? input_damaged(input, input->block_offset, problem, &reader->outcome) :
			 result;
}

static enum phase step_unpacking(struct trace_reader *reader)
{
	struct chunk *chunk = order_get_chunk(&reader->order);
	const char *misfit, *problem;

	admit(reader, chunk, unpack_some(&reader->unpacker, chunk->bytes, &misfit), &problem);
	order_put_chunk(&reader->order, chunk);
	if (!problem && !misfit)
		return unpack_has_more(&reader->unpacker) ? PHASE_UNPACKING : PHASE_RECORDS;
	input_damaged(&reader->input, reader->input.block_offset, problem ?: misfit,
		      &reader->outcome);
	return PHASE_FAILED;
}

static void step_symbols(struct trace_reader *reader)
{
	struct trace_bytes *input = &reader->input;
	struct trace_block block;
	enum input_result result = input_read_block(input, &block, &reader->outcome);

	if (result != INPUT_OK) {
		input_seek(input, reader->first_offset);
		reader->order.horizon = 0;
		reader->phase = PHASE_RECORDS;
	} else if (block.kind != TRACE_BLOCK_SYMBOLS) {
		input_seek(input, input->offset + block.packed_size);
	} else if (load_block(reader, &block, true) == INPUT_FAILED) {
		reader->phase = PHASE_FAILED;
	}
}

static enum phase check_nothing_follows(struct trace_reader *reader)
{
	uint64_t offset = reader->input.offset;
	char byte;

	switch (input_read(&reader->input, &byte, 1, &reader->outcome)) {
	case INPUT_ENDED:
		return PHASE_COMPLETE;
	case INPUT_OK:
		input_damaged(&reader->input, offset, "bytes follow its end", &reader->outcome);
		return PHASE_FAILED;
	default:
		return PHASE_FAILED;
	}
}

static enum phase step_trace(struct trace_reader *reader)
{
	struct trace_block block;
	enum input_result result = input_read_block(&reader->input, &block, &reader->outcome);

	if (result == INPUT_OK && block.kind == TRACE_BLOCK_SAMPLES)
		result = load_samples(reader, &block);
	else if (result == INPUT_OK)
		result = load_block(reader, &block,
				    block.kind == TRACE_BLOCK_RECORDS ||
					    (block.kind == TRACE_BLOCK_SYMBOLS &&
					     !reader->symbols_first));
	if (result == INPUT_FAILED)
		return PHASE_FAILED;
	if (result == INPUT_OK && block.kind == TRACE_BLOCK_SAMPLES)
		return PHASE_UNPACKING;
	if (result == INPUT_OK)
		return block.kind == TRACE_BLOCK_END ? check_nothing_follows(reader) :
						       PHASE_RECORDS;
	error_set(&reader->outcome,
		  "%s was cut short, and is read up to its last whole block, at offset %" PRIu64
		  "; later samples are missing, and so may be the kernel's symbols",
		  reader->input.name, reader->input.block_offset);
	return PHASE_CUT_SHORT;
}

static enum phase read_stream(struct trace_reader *reader, struct chunk *chunk)
{
	struct trace_bytes *input = &reader->input;
	uint64_t offset = input->offset - reader->nr_partial;
	size_t size = reader->nr_partial, taken;
	const char *problem;
	ssize_t got;

	memcpy(chunk->bytes, reader->partial, size);
	got = input_read_some(input, chunk->bytes + size, TRACE_BLOCK_BYTES - size,
			      &reader->outcome);
	if (got < 0)
		return PHASE_FAILED;
	if (!got) {
		error_set(&reader->outcome, "%s was cut short within a record, at offset %" PRIu64,
			  input->name, offset);
		return size ? PHASE_CUT_SHORT : PHASE_COMPLETE;
	}
	size += got;
	taken = admit(reader, chunk, size, &problem);
	if (problem) {
		input_damaged(input, offset + taken, problem, &reader->outcome);
		return PHASE_FAILED;
	}
	reader->nr_partial = size - taken;
	memcpy(reader->partial, chunk->bytes + taken, reader->nr_partial);
	return PHASE_RECORDS;
}

/* A stream has no rounds. A live one pauses between its writer's passes over the CPUs. */
static enum phase step_stream(struct trace_reader *reader)
{
	struct chunk *chunk = order_get_chunk(&reader->order);
	enum phase phase = read_stream(reader, chunk);

	order_put_chunk(&reader->order, chunk);
	reader->order.horizon = input_is_pausing(&reader->input, PAUSE_MS) ? UINT64_MAX : 0;
	return phase;
}

int trace_next(struct trace_reader *reader, const struct pmustall_record **record,
	       struct error *error)
{
	while (!(*record = order_take(&reader->order))) {
		if (reader->phase == PHASE_SYMBOLS) {
			step_symbols(reader);
		} else if (reader->phase == PHASE_RECORDS) {
			if (reader->no_wait && input_is_pausing(&reader->input, 0))
				return TRACE_NOT_YET;
			reader->phase = reader->info.version ? step_trace(reader) :
							       step_stream(reader);
		} else if (reader->phase == PHASE_UNPACKING) {
			reader->phase = step_unpacking(reader);
		} else if (reader->order.nr_runs) {
			reader->order.horizon = UINT64_MAX;
		} else if (reader->phase == PHASE_FAILED) {
			*error = reader->outcome;
			return -1;
		} else {
			return 0;
		}
	}
	return 1;
}

const struct pmustall_record *trace_peek(const struct trace_reader *reader)
{
	return order_peek(&reader->order);
}

uint64_t trace_horizon(const struct trace_reader *reader)
{
	return reader->order.horizon;
}

void trace_rewind(struct trace_reader *reader)
{
	order_clear(&reader->order);
	input_seek(&reader->input, reader->first_offset);
	reader->nr_partial = 0;
	shapes_forget(&reader->unpacker.shapes);
	reader->phase = PHASE_RECORDS;
	if (reader->symbols_first) {
		reader->order.horizon = UINT64_MAX;
		reader->phase = PHASE_SYMBOLS;
	}
}

int trace_open_copy(struct trace_reader *reader, uint32_t object)
{
	return input_open_copy(&reader->input, object);
}

struct trace_reader *trace_open_fd(int fd, const char *name, unsigned int flags,
				   struct error *error)
{
	struct trace_reader *reader = xcalloc_table(sizeof(*reader));

	input_init(&reader->input, fd, name);
	if (input_read_header(&reader->input, &reader->info, error))
		goto fail;
	reader->first_offset = reader->input.offset;
	reader->no_wait = flags & TRACE_NO_WAIT;
	/* A stream of the device has no symbols to wait for. */
	reader->symbols_first = flags & TRACE_SYMBOLS_FIRST && reader->info.version;
	if (reader->symbols_first) {
		if (input_make_seekable(&reader->input, error))
			goto fail;
		input_find_copies(&reader->input);
	}
	trace_rewind(reader);
	return reader;
fail:
	trace_close(reader);
	return NULL;
}

struct trace_reader *trace_open(const char *path, unsigned int flags, struct error *error)
{
	bool standard = !strcmp(path, "-");
	int fd;

	if (standard && isatty(STDIN_FILENO)) {
		error_set(error, "standard input is a terminal; name a trace, or pipe one in");
		return NULL;
	}
	fd = standard ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0) : open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0) {
		error_set(error, "cannot open %s: %s; %s", path, strerror(errno),
			  errno == EACCES ?
				  "a trace is private to the user who recorded it" :
				  "name a trace, or make one with 'pmustall-read record'");
		return NULL;
	}
	return trace_open_fd(fd, standard ? "standard input" : path, flags, error);
}

void trace_close(struct trace_reader *reader)
{
	if (!reader)
		return;
	order_clear(&reader->order);
	input_close(&reader->input);
	free(reader);
}

const struct trace_info *trace_info(const struct trace_reader *reader)
{
	return &reader->info;
}

const char *trace_warning(const struct trace_reader *reader)
{
	return reader && reader->phase == PHASE_CUT_SHORT ? reader->outcome.text : NULL;
}

bool trace_is_pipe(const struct trace_reader *reader)
{
	return !reader->input.size;
}

double trace_progress(const struct trace_reader *reader)
{
	const struct trace_bytes *input = &reader->input;

	if (!input->size || reader->phase == PHASE_SYMBOLS)
		return 0;
	return input->offset < input->size ? (double)input->offset / (double)input->size : 1;
}
