/* SPDX-License-Identifier: GPL-2.0 */
/*
 * libpmustall: measurements through /dev/pmustall. See libpmustall(3).
 *
 * Functions that return int give 0 or more on success, and a negative errno on
 * failure. None prints, and a handle is for one thread at a time.
 */
#ifndef LIBPMUSTALL_H
#define LIBPMUSTALL_H

#include <stddef.h>
#include <stdint.h>

#include <pmustall.h>

#ifdef __cplusplus
extern "C" {
#endif

struct pmustall;

/* Opens the device, close-on-exec. pmustall_close() undoes everything, and takes NULL. */
int pmustall_open(struct pmustall **handle);
void pmustall_close(struct pmustall *handle);

/* The descriptor, for poll(). */
int pmustall_fd(const struct pmustall *handle);

/* The caller sets the struct's size, as for the ioctl, and cpu for the second. */
int pmustall_get_info(struct pmustall *handle, struct pmustall_info *info);
int pmustall_get_cpu_info(struct pmustall *handle, struct pmustall_cpu_info *info);

/*
 * Overwrites the @size bytes of @event with what counts @name here: "instructions:u", "cpu-clock",
 * "r00c4". -EINVAL: no such name. -EOPNOTSUPP: not on this CPU. See pmustall_parse_event(3).
 */
int pmustall_parse_event(const char *name, struct pmustall_event *event, size_t size);

/* Configures the measurement and maps its rings. The caller sets size and event_size. */
int pmustall_configure(struct pmustall *handle, struct pmustall_config *config);

/*
 * Claims the counters and starts; stops and gives them back. pmustall_start() asks for
 * PMUSTALL_START_PAUSE_WATCHDOG, and pmustall_start_with() for @flags alone.
 */
int pmustall_start(struct pmustall *handle);
int pmustall_start_with(struct pmustall *handle, unsigned int flags);
int pmustall_stop(struct pmustall *handle);

/* Totals of the first @nr events on @cpu, or on PMUSTALL_ALL_CPUS. @size is that of one count. */
int pmustall_read_counts(struct pmustall *handle, int cpu, struct pmustall_count *counts,
			 unsigned int nr, size_t size);

/*
 * Waits up to @timeout_ms (-1: for ever) for a ring to reach its watermark.
 * Returns 1 once the measurement has stopped or its last task has gone, else 0.
 */
int pmustall_wait(struct pmustall *handle, int timeout_ms);

/*
 * Passes every record that the rings hold now to @visit, one CPU after another.
 * A record is valid only during the call. A non-zero result of @visit ends the
 * pass after that record, and is returned.
 */
typedef int (*pmustall_visit_fn)(const struct pmustall_record *record, void *data);
int pmustall_drain(struct pmustall *handle, pmustall_visit_fn visit, void *data);

/* The section of @type in @sample, or NULL. Its payload follows it. Sizes are checked. */
const struct pmustall_section *pmustall_find_section(const struct pmustall_sample *sample,
						     unsigned int type);

/* Why the last configure or start failed. */
const struct pmustall_refusal *pmustall_last_refusal(const struct pmustall *handle);

/*
 * Writes the cause and remedy of @error into @text, and returns @text. @handle is
 * NULL for an error of pmustall_open() or pmustall_parse_event(). The text names no event.
 */
const char *pmustall_describe_error(const struct pmustall *handle, int error, char *text,
				    size_t size);

/*
 * Self-measurement: opens and starts a measurement of the calling thread with
 * @nr events of @size bytes each. On failure *handle may still be set, for
 * pmustall_describe_error(); close it either way.
 */
int pmustall_self_open(struct pmustall **handle, const struct pmustall_event *events,
		       unsigned int nr, size_t size);

/*
 * Stores each event's total in @values; only for the thread that opened @handle.
 * Makes no system call if pmustall_self_uses_rdpmc(). -EIO: the counts are invalid.
 */
int pmustall_self_read(struct pmustall *handle, uint64_t *values);
int pmustall_self_uses_rdpmc(const struct pmustall *handle);

#ifdef __cplusplus
}
#endif

#endif
