// SPDX-License-Identifier: GPL-2.0
/*
 * Samples every CPU for a second with nothing but the header and ioctl():
 *
 *	save-stream > samples.stream && pmustall-read dump samples.stream
 */
#include <err.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <pmustall.h>

static const __u64 cycles[] = {
	[PMUSTALL_BACKEND_INTEL] = 0x3c,
	[PMUSTALL_BACKEND_AMD] = 0x76,
	[PMUSTALL_BACKEND_ARM] = 0x11,
};

static void configure(int fd)
{
	struct pmustall_info info = { .size = sizeof(info) };
	struct pmustall_event event = { .frequency = 1000 };
	struct pmustall_config config = {
		.size = sizeof(config),
		.events = (uintptr_t)&event,
		.nr_events = 1,
		.event_size = sizeof(event),
		.target = PMUSTALL_TARGET_CPUS,
		.ring_bytes = 1 << 18,
	};

	if (ioctl(fd, PMUSTALL_IOC_INFO, &info))
		err(1, "PMUSTALL_IOC_INFO");
	if (info.backend && info.backend < sizeof(cycles) / sizeof(*cycles))
		event.encodings[0].config = cycles[info.backend];
	else
		event.source = PMUSTALL_SOURCE_CLOCK;
	if (ioctl(fd, PMUSTALL_IOC_CONFIGURE, &config))
		err(1, "PMUSTALL_IOC_CONFIGURE, reason %u", config.refusal.reason);
}

int main(void)
{
	struct pmustall_start start = {
		.size = sizeof(start),
		.flags = PMUSTALL_START_PAUSE_WATCHDOG,
	};
	int fd = open(PMUSTALL_DEVICE, O_RDWR | O_CLOEXEC);
	char buffer[65536];
	ssize_t got;

	if (fd < 0)
		err(1, "%s", PMUSTALL_DEVICE);
	configure(fd);
	if (ioctl(fd, PMUSTALL_IOC_START, &start))
		err(1, "PMUSTALL_IOC_START, reason %u%s", start.refusal.reason,
		    start.refusal.reason == PMUSTALL_REASON_WATCHDOG_OR_PERF ?
			    " (perf, or an NMI watchdog that only root can pause)" :
			    "");
	sleep(1);
	if (ioctl(fd, PMUSTALL_IOC_STOP, 0))
		err(1, "PMUSTALL_IOC_STOP");

	while ((got = read(fd, buffer, sizeof(buffer))) > 0)
		fwrite(buffer, 1, got, stdout);
	if (got < 0 || fflush(stdout) || ferror(stdout))
		err(1, "saving the stream");
	return 0;
}
