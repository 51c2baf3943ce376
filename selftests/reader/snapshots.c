// SPDX-License-Identifier: GPL-2.0
/* The recorder's copies of mapped files, on a disk that is as slow as the test wants. */
#include <fcntl.h>
#include <semaphore.h>
#include <sys/uio.h>

#include "lib/reader-test.h"
#include "lib/scratch.h"
#include "record/snapshots.h"
#include "util/alloc.h"

#define LARGE (16 << 20)

static sem_t disk;

/* Takes the place of libc's. */
ssize_t pread(int fd, void *buffer, size_t size, off_t offset)
{
	if (size == LARGE)
		sem_wait(&disk);
	return preadv(fd, &(struct iovec){ buffer, size }, 1, offset);
}

FIXTURE(large_file)
{
	struct snapshots snapshots;
	struct binary binary;
	char *contents;
	int fd;
};

FIXTURE_SETUP(large_file)
{
	struct binary *binary = &self->binary;

	*binary = (struct binary){ .path = (char *)scratch_path("large"), .is_elf = true };
	self->contents = memset(xcalloc(1, LARGE), 'x', LARGE);
	self->fd = open(binary->path, O_RDWR | O_CREAT, 0600);
	MUST(write(self->fd, self->contents, LARGE) == LARGE && !fstat(self->fd, &binary->status));
	sem_init(&disk, 0, 0);
	snapshots_init(&self->snapshots, NULL);
	snapshots_take(&self->snapshots, binary, dup(self->fd), true);
}

FIXTURE_TEARDOWN(large_file)
{
	snapshots_free(&self->snapshots);
	free(self->contents);
}

/* The rings would fill if snapshots_take() waited for the disk. Here it would never return. */
TEST_F(large_file, is_read_while_the_recorder_goes_on)
{
	MUST(!unlink(self->binary.path) && !close(self->fd));
	sem_post(&disk);
	ASSERT_TRUE(snapshots_wait(&self->snapshots, &self->binary));
	ASSERT_EQ(LARGE, self->binary.size);
	EXPECT_EQ(0, memcmp(self->contents, self->binary.bytes, LARGE));
}

TEST_F(large_file, that_shrinks_meanwhile_has_no_copy_and_takes_no_room)
{
	MUST(!ftruncate(self->fd, LARGE / 2));
	sem_post(&disk);
	EXPECT_FALSE(snapshots_wait(&self->snapshots, &self->binary));
	EXPECT_EQ(0, self->snapshots.bytes);
}

TEST_HARNESS_MAIN
