// SPDX-License-Identifier: GPL-2.0
/*
 * Fuzzes the trace reader, and dump and the perf exporter behind it. Checksums would keep
 * mutations from the records, so what follows an input's header also goes into valid blocks.
 */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zstd.h>

#include "cli/dump/dump.h"
#include "output/export/export.h"
#include "trace/format.h"
#include "trace/writer.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void read_every_way(int fd, bool json)
{
	static FILE *nowhere;
	struct trace_reader *reader;
	struct error error;
	int copy;

	nowhere = nowhere ?: fopen("/dev/null", "w");
	lseek(fd, 0, SEEK_SET);
	reader = trace_open_fd(fd, "input", json ? TRACE_SYMBOLS_FIRST : 0, &error);
	if (!reader)
		return;
	dump_print(reader, nowhere, json, &error);
	copy = trace_open_copy(reader, 1);
	if (copy >= 0)
		close(copy);
	trace_rewind(reader);
	export_perf(reader, nowhere, &error);
	trace_close(reader);
}

static int as_it_is(const uint8_t *data, size_t size)
{
	int fd = memfd_create("input", 0);

	if (write(fd, data, size) != (ssize_t)size)
		abort();
	return fd;
}

static int in_a_block(uint32_t kind, const uint8_t *data, size_t size)
{
	const struct trace_info info = {
		.nr_cpus = 4,
		.nr_events = 2,
		.config_flags = PMUSTALL_CONFIG_CALLCHAIN | PMUSTALL_CONFIG_BRANCHES,
	};
	int fd = memfd_create("input", 0);
	struct trace_writer *writer = trace_writer_new(dup(fd), "input", &info);
	struct error error;

	trace_write_block(writer, kind, 1, data, size);
	trace_writer_finish(writer, &error);
	return fd;
}

/* The writer always describes the events itself, so this one is put together here. */
static int as_the_first_block(const uint8_t *data, size_t size)
{
	static char packed[TRACE_PACKED_BYTES];
	struct trace_file_header header = { .version = 1, .nr_cpus = 4, .nr_events = 2 };
	struct trace_block block = { .kind = TRACE_BLOCK_INFO, .size = size };
	int fd;

	memcpy(header.magic, TRACE_MAGIC, sizeof(header.magic));
	header.check = trace_header_check(&header, sizeof(header), 0);
	block.packed_size = ZSTD_compress(packed, sizeof(packed), data, size, 1);
	block.check = trace_header_check(&block, sizeof(block), sizeof(header));
	fd = as_it_is((const uint8_t *)&header, sizeof(header));
	if (write(fd, &block, sizeof(block)) < 0 || write(fd, packed, block.packed_size) < 0)
		abort();
	return fd;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const size_t skip = sizeof(struct pmustall_stream_header);
	uint32_t kind;

	if (size <= skip || size > TRACE_BLOCK_BYTES) {
		read_every_way(as_it_is(data, size), false);
		return 0;
	}
	/* The last byte of either header: free in a stream, and a checksum's in a trace. */
	kind = data[skip - 1] % 8;
	read_every_way(as_it_is(data, size), size & 8);
	if (kind == TRACE_BLOCK_INFO)
		read_every_way(as_the_first_block(data + skip, size - skip), size & 16);
	else
		read_every_way(in_a_block(kind ?: TRACE_BLOCK_RECORDS, data + skip, size - skip),
			       size & 16);
	return 0;
}
