// SPDX-License-Identifier: GPL-2.0
/* An i386 program that samples itself. Its exit status is 0, or the step that failed. */
#include <linux/fcntl.h>
#include <linux/mman.h>
#include <pmustall.h>

#define PERIOD 100003
#define TURNS 1000000
#define RING_BYTES 65536
#define PAGE_SHIFT 12

enum {
	CALL_EXIT = 1,
	CALL_OPEN = 5,
	CALL_IOCTL = 54,
	CALL_MMAP2 = 192
};

static struct pmustall_event event = {
	.flags = PMUSTALL_EVENT_EXCLUDE_KERNEL,
	.period = PERIOD,
	.encodings[0].config = 0xc0,
};

static struct pmustall_config config = {
	.size = sizeof(config),
	.flags = PMUSTALL_CONFIG_CALLCHAIN,
	.nr_events = 1,
	.event_size = sizeof(event),
	.target = PMUSTALL_TARGET_THREAD,
	.cpus_size = 1,
	.ring_bytes = RING_BYTES,
};

static struct pmustall_start start = { .size = sizeof(start) };
static struct pmustall_layout layout = { .size = sizeof(layout) };
static struct pmustall_count count;
static struct pmustall_read request = {
	.size = sizeof(request),
	.nr_counts = 1,
	.count_size = sizeof(count),
};

static int call(int number, long a, long b, long c)
{
	asm volatile("int $0x80" : "+a"(number) : "b"(a), "c"(b), "d"(c) : "memory");
	return number;
}

static const void *map_data(int fd)
{
	/* The sixth argument goes in EBP, which no constraint names. */
	static unsigned int page_offset;
	const void *result;

	page_offset = layout.data_offset >> PAGE_SHIFT;
	asm volatile("push %%ebp; mov %1, %%ebp; int $0x80; pop %%ebp"
		     : "=a"(result)
		     : "m"(page_offset), "a"(CALL_MMAP2), "b"(0), "c"(RING_BYTES), "d"(PROT_READ),
		       "S"(MAP_SHARED), "D"(fd)
		     : "memory");
	return result;
}

static int sample_self(void)
{
	static const unsigned char first_cpu = 1;
	int fd = call(CALL_OPEN, (long)PMUSTALL_DEVICE, O_RDWR, 0);
	const struct pmustall_sample *sample;
	unsigned int turns = TURNS;

	config.events = (unsigned long)&event;
	config.cpus = (unsigned long)&first_cpu;
	request.counts = (unsigned long)&count;
	if (call(CALL_IOCTL, fd, PMUSTALL_IOC_CONFIGURE, (long)&config) ||
	    call(CALL_IOCTL, fd, PMUSTALL_IOC_LAYOUT, (long)&layout) ||
	    call(CALL_IOCTL, fd, PMUSTALL_IOC_START, (long)&start))
		return 1;
	asm volatile("1: dec %0; jnz 1b" : "+r"(turns) : : "cc");
	if (call(CALL_IOCTL, fd, PMUSTALL_IOC_STOP, 0) ||
	    call(CALL_IOCTL, fd, PMUSTALL_IOC_READ, (long)&request))
		return 2;
	if (count.count < 2ULL * TURNS || count.count > 2ULL * TURNS + 2000 ||
	    count.samples != (unsigned int)count.count / PERIOD)
		return 3;
	sample = map_data(fd);
	if ((unsigned long)sample % (1 << PAGE_SHIFT))
		return 4;
	if (sample->header.type != PMUSTALL_RECORD_SAMPLE || sample->period != PERIOD ||
	    !(sample->flags & PMUSTALL_SAMPLE_COMPAT))
		return 5;
	return 0;
}

void run(void)
{
	call(CALL_EXIT, sample_self(), 0, 0);
}
