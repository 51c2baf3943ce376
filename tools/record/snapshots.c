// SPDX-License-Identifier: GPL-2.0
/* Which files are kept in memory, and which give way. */
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#include "record/snapshots.h"
#include "util/alloc.h"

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

void snapshots_free(struct snapshots *snapshots)
{
	for (size_t i = 0; i < snapshots->nr; i++)
		free(snapshots->kept[i]->bytes);
	free(snapshots->kept);
}

void snapshots_write(struct snapshots *snapshots, struct binary *binary)
{
	if (!binary->bytes || binary->copied)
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
		snapshots->bytes -= binary->size;
		free(binary->bytes);
		binary->bytes = NULL;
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

/* Running out of memory costs this copy, not the recording. */
static void read_file(struct snapshots *snapshots, struct binary *binary, int fd)
{
	off_t size = lseek(fd, 0, SEEK_END);
	void *bytes = size > 0 && size <= TRACE_MAX_COPY ? malloc(size) : NULL;

	if (!bytes || pread(fd, bytes, size, 0) != size) {
		free(bytes);
		return;
	}
	binary->bytes = bytes;
	binary->size = size;
	snapshots->bytes += size;
	snapshots->kept = array_grow(snapshots->kept, snapshots->nr, sizeof(struct binary *));
	snapshots->kept[snapshots->nr++] = binary;
}

void snapshots_take(struct snapshots *snapshots, struct binary *binary, int fd, bool new_map)
{
	if (fd < 0)
		return;
	if (binary->is_elf && !binary->bytes && !binary->copied &&
	    binary->status.st_size <= TRACE_MAX_COPY && find_room(snapshots, binary, new_map))
		read_file(snapshots, binary, fd);
	close(fd);
	/* A file beyond the limit stays only until it is written. */
	make_room(snapshots, 0, WORTH_WRITING);
}
