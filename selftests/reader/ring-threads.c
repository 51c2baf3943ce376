// SPDX-License-Identifier: GPL-2.0
/*
 * The module's ring writer and the library's reader on two host threads, under
 * ThreadSanitizer. No guest can run that.
 */
#include <pthread.h>
#include <sched.h>

#include "kselftest_harness.h"

/* The kernel's two barriers, as ThreadSanitizer knows them: this for A in ring.h, */
#define smp_load_acquire(pointer) __atomic_load_n(pointer, __ATOMIC_ACQUIRE)
/* and this for B. */
#define smp_store_release(pointer, value) __atomic_store_n(pointer, value, __ATOMIC_RELEASE)
#include "../kmod/ring.h"
#include "handle.h"

#define RING_BYTES 4096
#define SAMPLES 300000

struct shared {
	struct pmustall_ring ring;
	struct pmustall_ring_control control;
	/* Not mapped twice, so that the sanitizer sees each byte under one address. */
	_Alignas(8) char data[2 * RING_BYTES];
	int finished;
};

struct tally {
	uint64_t next; /* delivered plus lost */
	uint64_t delivered;
	uint64_t wrong;
};

static void *write_samples(void *data)
{
	struct shared *shared = data;

	for (uint64_t i = 0; i < SAMPLES; i++) {
		struct pmustall_record header = { PMUSTALL_RECORD_SAMPLE,
						  sizeof(struct pmustall_sample) + 8 * (i % 7), 0,
						  i };
		struct pmustall_sample *sample = ring_reserve(&shared->ring, header);

		if (sample) {
			sample->ip = ~i;
			ring_commit(&shared->ring, header.size);
		} else if (i % 256 == 0) {
			sched_yield();
		}
	}
	ring_report_loss(&shared->ring, 0, SAMPLES);
	__atomic_store_n(&shared->finished, 1, __ATOMIC_RELEASE);
	return NULL;
}

static int check_record(const struct pmustall_record *record, void *data)
{
	const struct pmustall_sample *sample = (const void *)record;
	struct tally *tally = data;

	if (record->type == PMUSTALL_RECORD_LOST) {
		tally->next += ((const struct pmustall_lost *)record)->samples;
		return 0;
	}
	tally->wrong += record->time != tally->next || sample->ip != ~tally->next;
	tally->next++;
	tally->delivered++;
	return 0;
}

TEST(every_sample_is_whole_or_counted_as_lost)
{
	static struct shared shared;
	struct mapped_ring mapped = {
		.data = shared.data,
		.head = &shared.control.head,
		.tail = &shared.control.tail,
		.bytes = RING_BYTES,
	};
	struct pmustall handle = { .rings = &mapped, .nr_rings = 1 };
	struct tally tally = { 0 };
	pthread_t writer;
	int finished;

	shared.ring = (struct pmustall_ring){ shared.data, &shared.control, &shared.control.tail,
					      RING_BYTES };
	ASSERT_EQ(0, pthread_create(&writer, NULL, write_samples, &shared));
	do {
		finished = __atomic_load_n(&shared.finished, __ATOMIC_ACQUIRE);
		ASSERT_EQ(0, pmustall_drain(&handle, check_record, &tally));
		sched_yield();
	} while (!finished);
	ASSERT_EQ(0, pthread_join(writer, NULL));
	EXPECT_EQ(SAMPLES, tally.next);
	EXPECT_EQ(0, tally.wrong);
	EXPECT_GT(tally.delivered, RING_BYTES / sizeof(struct pmustall_sample));
}

/* A race ends the test as failed, and not merely with a report. */
const char *__tsan_default_options(void)
{
	return "halt_on_error=1";
}

TEST_HARNESS_MAIN
