// SPDX-License-Identifier: GPL-2.0
/* The recorder's maps: right for each sample's time, and freed when no sample can need them. */
#include <malloc.h>

#include "lib/reader-test.h"
#include "record/spaces.h"

/* Above the kernel's limit, so no process has these. */
#define GONE_PID (1U << 23)

static char shell[] = "shell", compiler[] = "compiler", library[] = "library";

static void map_at(struct spaces *spaces, uint32_t pid, uint64_t time, uint64_t start, char *name)
{
	spaces_map(spaces, pid, time, &(struct map){ start, start + 0x1000, 0, name });
}

static const char *name_at(const struct spaces *spaces, uint32_t pid, uint64_t time,
			   uint64_t address)
{
	const struct map *map = maps_find(spaces_at(spaces, pid, time), address);

	return map ? map->object : "nothing";
}

TEST(a_late_sample_sees_the_maps_of_its_time)
{
	struct spaces spaces = { 0 };

	map_at(&spaces, 1, 0, 0x1000, shell);
	spaces_fork(&spaces, 2, 10, 1);
	map_at(&spaces, 1, 15, 0x2000, library);
	spaces_exec(&spaces, 2, 20);
	map_at(&spaces, 2, 30, 0x1000, compiler);
	spaces_fork(&spaces, 2, 40, 1);
	spaces_forget(&spaces, 12, 50);

	EXPECT_STREQ(name_at(&spaces, 1, 14, 0x2000), "nothing");
	EXPECT_STREQ(name_at(&spaces, 1, 15, 0x2000), "library");
	EXPECT_STREQ(name_at(&spaces, 2, 19, 0x1000), "shell");
	EXPECT_STREQ(name_at(&spaces, 2, 19, 0x2000), "nothing");
	EXPECT_STREQ(name_at(&spaces, 2, 25, 0x1000), "nothing");
	EXPECT_STREQ(name_at(&spaces, 2, 39, 0x1000), "compiler");
	EXPECT_STREQ(name_at(&spaces, 2, 40, 0x2000), "library");
	EXPECT_STREQ(name_at(&spaces, 3, 40, 0x1000), "nothing");
	spaces_clear(&spaces);
}

TEST(memory_grows_neither_with_time_nor_with_processes_that_have_ended)
{
	struct spaces spaces = { 0 };
	uint32_t living = getpid();
	size_t early = 0;

	for (uint64_t pass = 1; pass <= 5000; pass++) {
		map_at(&spaces, living, pass, 0x1000, shell);
		for (uint32_t pid = GONE_PID + pass * 10; pid < GONE_PID + pass * 10 + 10; pid++) {
			spaces_fork(&spaces, pid, pass, living);
			spaces_exec(&spaces, pid, pass);
			map_at(&spaces, pid, pass, 0x2000, compiler);
		}
		spaces_forget(&spaces, pass - 1, pass);
		/* Its last samples come with the next pass. */
		ASSERT_STREQ(name_at(&spaces, GONE_PID + pass * 10, pass, 0x2000), "compiler");
		ASSERT_LT(spaces.by_pid.nr, 200);
		if (pass == 100)
			early = mallinfo2().uordblks;
	}
	EXPECT_LE(mallinfo2().uordblks, early + 50000);
	EXPECT_STREQ(name_at(&spaces, living, 5000, 0x1000), "shell");
	spaces_clear(&spaces);
}

TEST_HARNESS_MAIN
