// SPDX-License-Identifier: GPL-2.0
/* Asks perf events for samples, and turns those into the module's records. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <unistd.h>

#include "measure/perf/perf.h"
#include "trace/records.h"

/* Before Linux 6.12 inherited events give no count; under lockdown none gives registers. */
#define WITH_COUNT (PERF_SAMPLE_READ | PERF_SAMPLE_STREAM_ID)

/* Throttling ends at the next tick, but a task that sleeps is told only when it wakes. */
#define LONGEST_TICK 10000000

/* Each thread has a counter on each CPU, and nothing here says when one has gone. */
#define MOST_COUNTERS 65536

struct ring_state {
	uint64_t time; /* of its latest record */
	uint64_t throttled_at; /* or 0 */
	uint64_t gaps; /* losses so far */
};

struct source {
	unsigned int event;
	uint64_t sample_type;
};

struct counter_state {
	uint64_t overflowed_at, gaps;
	bool out_of_step;
};

int perf_samples_open(struct perf_measurement *perf, struct error *error)
{
	const struct measurement *measurement = perf->measurement;
	unsigned int nr_cpus = measurement->machine->info.nr_cpus;
	bool *wanted = xcalloc(nr_cpus, sizeof(*wanted));
	int failure;

	for (unsigned int cpu = 0; cpu < nr_cpus; cpu++)
		wanted[cpu] = measurement_has_cpu(measurement, cpu);
	failure = perf_rings_open(&perf->rings, wanted, nr_cpus, measurement->ring_bytes, 0);
	free(wanted);
	perf->ring_states = xcalloc(nr_cpus, sizeof(*perf->ring_states));
	perf->sample = xcalloc(2, UINT16_MAX);
	if (failure == ENOMEM)
		return error_set(
			error,
			"this user may lock no more memory for rings; end other recordings, or raise ulimit -l or kernel.perf_event_mlock_kb");
	return failure ? perf_refuse_open(perf->measurement, -1, failure, error) : 0;
}

void perf_samples_close(struct perf_measurement *perf)
{
	perf_rings_close(&perf->rings);
	hash_clear(&perf->sources, free);
	hash_clear(&perf->counters, free);
	free(perf->ring_states);
	free(perf->sample);
	perf->ring_states = NULL;
	perf->sample = NULL;
}

static void ask_for_samples(const struct pmustall_event *event, struct perf_event_attr *attr)
{
	attr->freq = event->frequency > 0;
	attr->sample_period = event->frequency ?: event->period;
	attr->sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
			    PERF_SAMPLE_TIME;
	if (attr->freq)
		attr->sample_type |= PERF_SAMPLE_PERIOD;
	else if (event->source == PMUSTALL_SOURCE_COUNTER && !request_is_precise(event))
		attr->sample_type |= WITH_COUNT;
}

int perf_open_sampled(struct perf_measurement *perf, const struct perf_pmu *pmu, unsigned int index,
		      struct perf_event_attr attr, pid_t pid, int cpu, int leader,
		      unsigned long flags)
{
	const struct pmustall_event *event = &perf->measurement->set->requests[index];
	struct source *source;
	int fd, failure;
	uint64_t id;

	ask_for_samples(event, &attr);
	perf_ask_for_sections(perf, event, &attr);
	if (request_is_precise(event))
		perf_ask_for_precision(pmu, event, &attr);
	while ((fd = perf_open(&attr, pid, cpu, leader, flags)) < 0) {
		uint64_t doubtful = fd == -EINVAL ? WITH_COUNT :
				    fd == -EPERM  ? PERF_SAMPLE_REGS_INTR :
						    0;

		if (!(attr.sample_type & doubtful))
			return fd;
		attr.sample_type &= ~doubtful;
	}
	failure = ioctl(fd, PERF_EVENT_IOC_ID, &id) ? errno :
						      perf_rings_attach(&perf->rings, cpu, fd);
	if (failure) {
		close(fd);
		return -failure;
	}
	source = hash_get_or_add(&perf->sources, id, 0, sizeof(*source));
	*source = (struct source){ index, attr.sample_type };
	return fd;
}

/*
 * With a fixed period a counter overflows at its multiples, and the sample has its value. But an
 * overshoot of a whole period makes the kernel start over, and looks like a skipped sample: after
 * that nothing says where the overflows are. Samples that a full ring has lost explain a leap.
 */
static void find_overshoot(struct perf_measurement *perf, struct pmustall_sample *sample,
			   uint64_t stream, uint64_t count)
{
	uint64_t gaps = perf->ring_states[sample->header.cpu].gaps, late;
	struct counter_state *counter;

	if (perf->counters.nr == MOST_COUNTERS)
		hash_clear(&perf->counters, free);
	counter = hash_get_or_add(&perf->counters, stream, 0, sizeof(*counter));
	late = count - counter->overflowed_at - sample->period;
	counter->out_of_step |= late >= sample->period && counter->gaps == gaps;
	counter->overflowed_at = count - count % sample->period;
	counter->gaps = gaps;
	if (counter->out_of_step)
		return;
	sample->overshoot = count % sample->period;
	sample->flags &= ~PMUSTALL_SAMPLE_NO_OVERSHOOT;
}

/* perf gives -1 for a task whose ID has been freed, at the very end of its exit. */
static uint32_t id_of(uint32_t id)
{
	return id == UINT32_MAX ? 0 : id;
}

static bool is_excluded(const struct pmustall_event *event, enum pmustall_mode mode)
{
	return event->flags & (mode == PMUSTALL_MODE_USER ? PMUSTALL_EVENT_EXCLUDE_USER :
							    PMUSTALL_EVENT_EXCLUDE_KERNEL);
}

/* Returns false for an op that IBS has tagged in a mode that was not asked for. */
static bool decode_sample(struct perf_measurement *perf, unsigned int cpu,
			  const struct perf_event_header *record)
{
	const struct {
		uint64_t id, ip;
		uint32_t pid, tid;
		uint64_t time, rest[];
	} *from = (const void *)(record + 1);
	struct source *source = hash_get(&perf->sources, from->id, 0);
	const struct pmustall_event *event = &perf->measurement->set->requests[source->event];
	unsigned int mode = record->misc & PERF_RECORD_MISC_CPUMODE_MASK;
	struct pmustall_sample *sample = perf->sample;
	const uint64_t *at = from->rest;
	uint64_t data_address = source->sample_type & PERF_SAMPLE_ADDR ? *at++ : 0;

	*sample = (struct pmustall_sample){
		.header = { PMUSTALL_RECORD_SAMPLE, sizeof(*sample), cpu, from->time },
		.ip = from->ip,
		.period = source->sample_type & PERF_SAMPLE_PERIOD ? *at++ : event->period,
		.pid = id_of(from->pid),
		.tid = id_of(from->tid),
		.event = source->event,
		.mode = mode == PERF_RECORD_MISC_USER ? PMUSTALL_MODE_USER : PMUSTALL_MODE_KERNEL,
		.context = mode >= PERF_RECORD_MISC_GUEST_KERNEL ? PMUSTALL_CONTEXT_GUEST :
								   TRACE_NO_CONTEXT,
		.flags = PMUSTALL_SAMPLE_NO_OVERSHOOT,
	};
	if (event->source == PMUSTALL_SOURCE_IBS_OP && is_excluded(event, sample->mode))
		return false;
	if (source->sample_type & PERF_SAMPLE_READ) {
		find_overshoot(perf, sample, at[0], at[1]);
		at += 1 + sizeof(struct perf_reading) / sizeof(*at);
	}
	if (request_is_precise(event))
		perf_add_precise(sample, event, source->sample_type, record->misc, at);
	if (sample->mode == PMUSTALL_MODE_KERNEL && sample->context != PMUSTALL_CONTEXT_GUEST &&
	    is_excluded(event, sample->mode))
		sample->flags |= PMUSTALL_SAMPLE_SKID_INTO_KERNEL;
	perf_add_sections(perf, sample, source->sample_type, data_address, at);
	perf->delivered[source->event]++;
	return true;
}

/* Leaves ours in perf->sample's place. Returns false if it has none. */
static bool decode(struct perf_measurement *perf, unsigned int cpu,
		   const struct perf_event_header *record)
{
	struct ring_state *ring = &perf->ring_states[cpu];
	const uint64_t *words = (const void *)(record + 1);
	struct pmustall_throttle *throttle = (void *)perf->sample;
	struct pmustall_lost *lost = (void *)perf->sample;

	if (record->type == PERF_RECORD_SAMPLE) {
		if (!decode_sample(perf, cpu, record))
			return false;
	} else if (record->type == PERF_RECORD_LOST) {
		*lost = (struct pmustall_lost){
			{ PMUSTALL_RECORD_LOST, sizeof(*lost), cpu, ring->time }, words[1]
		};
		ring->gaps++;
	} else if (record->type == PERF_RECORD_THROTTLE && !ring->throttled_at) {
		*throttle = (struct pmustall_throttle){ { PMUSTALL_RECORD_THROTTLE,
							  sizeof(*throttle), cpu, *words } };
		ring->throttled_at = *words;
	} else if (record->type == PERF_RECORD_UNTHROTTLE && ring->throttled_at) {
		*throttle = (struct pmustall_throttle){
			{ PMUSTALL_RECORD_UNTHROTTLE, sizeof(*throttle), cpu, *words },
			MIN(*words - ring->throttled_at, LONGEST_TICK)
		};
		ring->throttled_at = 0;
	} else {
		return false;
	}
	ring->time = perf->sample->header.time;
	return true;
}

int perf_drain_samples(struct perf_measurement *perf, pmustall_visit_fn visit, void *data)
{
	const struct perf_rings *rings = &perf->rings;

	if (rings->all)
		perf_rings_rearm(rings);
	for (unsigned int cpu = 0; cpu < rings->nr; cpu++) {
		for (size_t left = perf_rings_waiting(rings, cpu); left;) {
			const struct perf_event_header *record = perf_rings_peek(rings, cpu);
			bool decoded = decode(perf, cpu, record);

			left -= record->size;
			perf_rings_release(rings, cpu, record->size);
			if (decoded && visit(&perf->sample->header, data))
				return -1;
		}
	}
	return 0;
}
