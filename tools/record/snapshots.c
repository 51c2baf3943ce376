// SPDX-License-Identifier: GPL-2.0
/* Which files are kept in memory, and which give way. */
#include <pthread.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "record/snapshots.h"
#include "util/alloc.h"
#include "util/signals.h"

/* From here on a thread reads the file. LLVM takes a quarter of a second, which no ring lasts. */
#define LARGE_FILE (4 << 20)

struct file_read {
	pthread_t thread;
	int fd;
	void *bytes;
	size_t size;
};

/* How much a snapshot is missed, from least to most. */
enum worth {
	WORTH_WRITING, /* the trace needs it in any case, so it can go there now */
	WORTH_LITTLE, /* no sample has hit it */
	WORTH_KEEPING, /* it was hit, and is still in place */
};

void snapshots_init(struct snapshots *snapshots, struct trace_writer *writer)
{
	uint64_t memory = (uint64_t)sysconf(_SC_PHYS_PAGES) * getpagesize();

	*snapshots = (struct snapshots){
		.writer = writer,
		.limit = MIN(memory / 16, TRACE_MAX_COPY),
	};
}

/* Returns NULL unless it read the whole file. */
static void *read_and_close(void *data)
{
	struct file_read *read = data;
	bool whole = pread(read->fd, read->bytes, read->size, 0) == (ssize_t)read->size;

	close(read->fd);
	return whole ? read : NULL;
}

/* Returns false if a thread has failed to read @binary. */
static bool finish_reading(struct binary *binary)
{
	void *whole = binary;

	if (binary->read)
		pthread_join(binary->read->thread, &whole);
	free(binary->read);
	binary->read = NULL;
	return whole;
}

static void drop(struct snapshots *snapshots, struct binary *binary)
{
	finish_reading(binary);
	snapshots->bytes -= binary->size;
	free(binary->bytes);
	binary->bytes = NULL;
	binary->size = 0;
}

bool snapshots_wait(struct snapshots *snapshots, struct binary *binary)
{
	if (!finish_reading(binary))
		drop(snapshots, binary);
	return binary->bytes;
}

void snapshots_free(struct snapshots *snapshots)
{
	for (size_t i = 0; i < snapshots->nr; i++)
		drop(snapshots, snapshots->kept[i]);
	free(snapshots->kept);
}

void snapshots_write(struct snapshots *snapshots, struct binary *binary)
{
	if (binary->copied || !snapshots_wait(snapshots, binary))
		return;
	trace_write_copy(snapshots->writer, binary->id, binary->bytes, binary->size);
	binary->copied = true;
}

static enum worth worth_of(const struct binary *binary)
{
	if (!binary->hit)
		return WORTH_LITTLE;
	return binary_is_in_place(binary) ? WORTH_KEEPING : WORTH_WRITING;
}

/* Drops snapshots of @worth until @size more bytes fit. */
static void make_room(struct snapshots *snapshots, size_t size, enum worth worth)
{
	size_t nr = 0;

	for (size_t i = 0; i < snapshots->nr; i++) {
		struct binary *binary = snapshots->kept[i];

		if (snapshots->bytes + size <= snapshots->limit || worth_of(binary) != worth) {
			snapshots->kept[nr++] = binary;
			continue;
		}
		if (worth == WORTH_WRITING)
			snapshots_write(snapshots, binary);
		drop(snapshots, binary);
	}
	snapshots->nr = nr;
}

static bool find_room(struct snapshots *snapshots, const struct binary *binary, bool new_map)
{
	size_t size = binary->status.st_size;
	enum worth worth = worth_of(binary);

	/*
	 * Most files are never hit, so few bytes are read on the chance that they will be. But a
	 * container's may be out of reach by then.
	 */
	if (worth == WORTH_LITTLE && !(new_map && binary->in_other_mounts) &&
	    (new_map ? 0 : snapshots->bytes) + size > snapshots->limit / 4)
		return false;
	if (size <= snapshots->limit) {
		make_room(snapshots, size, WORTH_WRITING);
		make_room(snapshots, size, WORTH_LITTLE);
		if (binary->hit)
			make_room(snapshots, size, WORTH_KEEPING);
	}
	return worth == WORTH_WRITING || snapshots->bytes + size <= snapshots->limit;
}

/* Closes @fd. Running out of memory costs this copy, not the recording. */
static void read_file(struct snapshots *snapshots, struct binary *binary, int fd)
{
	off_t size = lseek(fd, 0, SEEK_END);
	struct file_read *read;

	binary->bytes = size > 0 && size <= TRACE_MAX_COPY ? malloc(size) : NULL;
	if (!binary->bytes) {
		close(fd);
		return;
	}
	read = xcalloc(1, sizeof(*read));
	*read = (struct file_read){ .fd = fd, .bytes = binary->bytes, .size = size };
	binary->size = size;
	snapshots->bytes += size;
	snapshots->kept = array_grow(snapshots->kept, snapshots->nr, sizeof(struct binary *));
	snapshots->kept[snapshots->nr++] = binary;
	if (size >= LARGE_FILE && !signals_start_thread(&read->thread, read_and_close, read)) {
		binary->read = read;
		return;
	}
	if (!read_and_close(read))
		drop(snapshots, binary);
	free(read);
}

void snapshots_take(struct snapshots *snapshots, struct binary *binary, int fd, bool new_map)
{
	if (fd < 0)
		return;
	if (binary->is_elf && !binary->bytes && !binary->copied &&
	    binary->status.st_size <= TRACE_MAX_COPY && find_room(snapshots, binary, new_map))
		read_file(snapshots, binary, fd);
	else
		close(fd);
	/* A file beyond the limit stays only until it is written. */
	make_room(snapshots, 0, WORTH_WRITING);
}
