// SPDX-License-Identifier: GPL-2.0
/*
 * Samples every CPU for a second by plain ioctl(). The library only names the event:
 *
 *	save-stream > samples.stream && pmustall-read dump samples.stream
 */
#include <err.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <libpmustall.h>

static void configure(int fd)
{
	struct pmustall_info info = { .size = sizeof(info) };
	struct pmustall_event event;
	struct pmustall_config config = {
		.size = sizeof(config),
		.events = (uintptr_t)&event,
		.nr_events = 1,
		.event_size = sizeof(event),
		.target = PMUSTALL_TARGET_CPUS,
		.ring_bytes = 1 << 18,
	};
	const char *name;
	char why[256];
	int error;

	if (ioctl(fd, PMUSTALL_IOC_INFO, &info))
		err(1, "PMUSTALL_IOC_INFO");
	name = info.features & PMUSTALL_FEATURE_COUNTERS ? "cycles" : "cpu-clock";
	error = pmustall_parse_event(name, &event, sizeof(event));
	if (error)
		errx(1, "%s: %s", name, pmustall_describe_error(NULL, error, why, sizeof(why)));
	event.frequency = 1000;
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
