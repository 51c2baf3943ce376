// SPDX-License-Identifier: GPL-2.0
/*
 * Counts the instructions of a region of this thread's own code:
 *
 *	cc count-region.c $(pkg-config --cflags --libs libpmustall)
 *
 * With 2 in /sys/bus/event_source/devices/cpu/rdpmc, the reads make no system call.
 */
#include <err.h>
#include <inttypes.h>
#include <stdio.h>

#include <libpmustall.h>

static unsigned int collatz_steps(uint64_t n)
{
	unsigned int steps = 0;

	for (; n != 1; steps++)
		n = n % 2 ? 3 * n + 1 : n / 2;
	return steps;
}

int main(int argc, char **argv)
{
	struct pmustall *handle = NULL;
	struct pmustall_event event;
	uint64_t before, after;
	unsigned int steps;
	char why[256];
	int error = pmustall_parse_event("instructions:u", &event, sizeof(event));

	if (!error)
		error = pmustall_self_open(&handle, &event, 1, sizeof(event));
	if (error)
		errx(1, "%s", pmustall_describe_error(handle, error, why, sizeof(why)));

	error = pmustall_self_read(handle, &before);
	steps = collatz_steps(26 + argc);
	if (error || pmustall_self_read(handle, &after))
		errx(1, "something else rewrote the counters; measure again");

	printf("%u steps took %" PRIu64 " instructions, read by %s\n", steps, after - before,
	       pmustall_self_uses_rdpmc(handle) ? "RDPMC" : "ioctl");
	pmustall_close(handle);
	return 0;
}
