// SPDX-License-Identifier: GPL-2.0
/* The ring's writer. selftests/reader/ring-threads.c runs it against a parallel reader. */
#include <kunit/test.h>

#include "ring.h"

#define BYTES 256
#define SAMPLE sizeof(struct pmustall_sample)
#define LOST sizeof(struct pmustall_lost)

static int make_ring(struct kunit *test)
{
	struct pmustall_ring *ring = kunit_kzalloc(test, sizeof(*ring), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, ring);
	ring->bytes = BYTES;
	ring->data = kunit_kzalloc(test, 2 * BYTES, GFP_KERNEL);
	ring->control = kunit_kzalloc(test, sizeof(*ring->control), GFP_KERNEL);
	if (!ring->data || !ring->control)
		return -ENOMEM;
	ring->tail = &ring->control->tail;
	test->priv = ring;
	return 0;
}

static bool put(struct pmustall_ring *ring, u16 type)
{
	struct pmustall_record header = { .type = type, .size = SAMPLE };

	if (!ring_reserve(ring, header))
		return false;
	ring_commit(ring, SAMPLE);
	return true;
}

static void record_is_hidden_until_committed(struct kunit *test)
{
	struct pmustall_ring *ring = test->priv;
	struct pmustall_record header = { PMUSTALL_RECORD_SAMPLE, 128, 3, 42 };

	KUNIT_EXPECT_PTR_EQ(test, ring_reserve(ring, header), (void *)ring->data);
	KUNIT_EXPECT_EQ(test, ring->control->head, 0);
	ring_commit(ring, SAMPLE);
	KUNIT_EXPECT_EQ(test, ring->control->head, SAMPLE);
}

static void last_loss_always_fits(struct kunit *test)
{
	struct pmustall_ring *ring = test->priv;
	const struct pmustall_lost *lost;
	unsigned int delivered = 0;

	for (int i = 0; i < 10; i++)
		delivered += put(ring, PMUSTALL_RECORD_SAMPLE);
	put(ring, PMUSTALL_RECORD_SLICE);
	lost = ring_next(ring);
	ring_report_loss(ring, 0, 0);
	KUNIT_EXPECT_EQ(test, ring->control->head, delivered * SAMPLE + LOST);
	KUNIT_EXPECT_LE(test, ring->control->head, BYTES);
	KUNIT_EXPECT_EQ(test, lost->header.type, PMUSTALL_RECORD_LOST);
	KUNIT_EXPECT_EQ(test, delivered + lost->samples, 10);
	KUNIT_EXPECT_EQ(test, lost->others, 1);
}

static void loss_comes_before_the_next_record(struct kunit *test)
{
	struct pmustall_ring *ring = test->priv;
	const struct pmustall_lost *lost;

	while (put(ring, PMUSTALL_RECORD_SAMPLE))
		continue;
	lost = ring_next(ring);
	ring->control->tail = ring->head;
	KUNIT_EXPECT_TRUE(test, put(ring, PMUSTALL_RECORD_SAMPLE));
	KUNIT_EXPECT_EQ(test, lost->samples, 1);
	KUNIT_EXPECT_EQ(test, ring->head - ring->control->tail, LOST + SAMPLE);
}

static void positions_wrap(struct kunit *test)
{
	struct pmustall_ring *ring = test->priv;

	ring->head = -8;
	ring->control->tail = -8;
	KUNIT_EXPECT_TRUE(test, put(ring, PMUSTALL_RECORD_SAMPLE));
	KUNIT_EXPECT_EQ(test, ring_room(ring), BYTES - SAMPLE);
	KUNIT_EXPECT_PTR_EQ(test, ring_next(ring), (void *)ring->data + SAMPLE - 8);
}

static void shared_page_is_not_trusted(struct kunit *test)
{
	static const u32 tails[] = { 1, BYTES, 0x80000000, -BYTES - 1 };
	struct pmustall_ring *ring = test->priv;

	for (int i = 0; i < ARRAY_SIZE(tails); i++) {
		ring->control->tail = tails[i];
		KUNIT_EXPECT_FALSE(test, put(ring, PMUSTALL_RECORD_SAMPLE));
	}
	ring->control->tail = 0;
	ring->control->head = 12345;
	KUNIT_EXPECT_TRUE(test, put(ring, PMUSTALL_RECORD_SAMPLE));
	KUNIT_EXPECT_EQ(test, ring->control->head, LOST + SAMPLE);
}

static struct kunit_case ring_cases[] = {
	KUNIT_CASE(record_is_hidden_until_committed),  KUNIT_CASE(last_loss_always_fits),
	KUNIT_CASE(loss_comes_before_the_next_record), KUNIT_CASE(positions_wrap),
	KUNIT_CASE(shared_page_is_not_trusted),	       {},
};

static struct kunit_suite ring_suite = {
	.name = "pmustall-ring",
	.init = make_ring,
	.test_cases = ring_cases,
};

kunit_test_suite(ring_suite);
