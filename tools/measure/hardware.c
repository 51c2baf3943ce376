// SPDX-License-Identifier: GPL-2.0
/* From the module's totals to the parts of a table. */
#include <stdlib.h>
#include <string.h>

#include "measure/hardware.h"
#include "util/alloc.h"

#define ALL_TYPES (-1)

/* Time on a counter, in nanoseconds, after which cycles or instructions cannot still be 0. */
#define SURE_TO_TICK 50000000

#define MISSING_PART "leaves out a CPU or a task that the module could not measure"

/* What one read has found. */
struct reading {
	const struct hardware_counts *hardware;
	unsigned int nr_events;
	struct pmustall_count *deltas; /* CPU after CPU */
	struct pmustall_count whole[PMUSTALL_EVENT_LIMIT]; /* all CPUs, since the start */
	bool *cpus; /* those of the part being filled */
};

void hardware_init(struct hardware_counts *hardware, const struct measurement *measurement)
{
	static uint32_t nr_runs;
	unsigned int nr_cpus = hardware->session->machine.info.nr_cpus;
	unsigned int nr_events = hardware->session->set->nr_requests;

	hardware->estimator = estimator_new(nr_cpus, nr_events, ++nr_runs);
	hardware->measurement = measurement;
	hardware->reported = xcalloc((size_t)nr_cpus * nr_events + 1, sizeof(*hardware->reported));
}

void hardware_free(struct hardware_counts *hardware)
{
	estimator_free(hardware->estimator);
	free(hardware->reported);
}

static int read_deltas(struct hardware_counts *hardware, struct reading *reading,
		       struct error *error)
{
	const struct session *session = hardware->session;

	for (unsigned int cpu = 0; cpu < session->machine.info.nr_cpus; cpu++) {
		struct pmustall_count *before =
			&hardware->reported[(size_t)cpu * reading->nr_events];
		struct pmustall_count *delta = &reading->deltas[(size_t)cpu * reading->nr_events];

		if (target_has_cpu(&session->target, cpu) &&
		    session->ops->read(hardware->measurement, (int)cpu, delta, error))
			return -1;
		for (unsigned int i = 0; i < reading->nr_events; i++) {
			struct pmustall_count now = delta[i];

			delta[i].count -= before[i].count;
			delta[i].enabled -= before[i].enabled;
			delta[i].running -= before[i].running;
			delta[i].invalidations -= before[i].invalidations;
			/* A total that has gone backwards would print as 1.8e19. */
			delta[i].invalidations += delta[i].count > INT64_MAX;
			before[i] = now;
		}
	}
	return session->ops->read(hardware->measurement, PMUSTALL_ALL_CPUS, reading->whole, error);
}

static bool has_row(const struct reading *reading, unsigned int cpu)
{
	bool ran = false;

	for (unsigned int i = 0; i < reading->nr_events; i++)
		ran |= reading->deltas[(size_t)cpu * reading->nr_events + i].enabled > 0;
	return ran || reading->hardware->session->measured[cpu];
}

static struct pmustall_count sum_up(const struct reading *reading, unsigned int event)
{
	struct pmustall_count sum = { .flags = PMUSTALL_COUNT_UNSUPPORTED };

	for (unsigned int cpu = 0; cpu < reading->hardware->session->machine.info.nr_cpus; cpu++) {
		const struct pmustall_count *delta =
			&reading->deltas[(size_t)cpu * reading->nr_events + event];

		if (!reading->cpus[cpu])
			continue;
		sum.count += delta->count;
		sum.enabled += delta->enabled;
		sum.running += delta->running;
		sum.invalidations += delta->invalidations;
		sum.flags &= delta->flags;
	}
	return sum;
}

static bool always_ticks(const struct event_set *set, const struct event *event)
{
	unsigned int type = __builtin_ctz(event->request.core_types ?: 1);

	return event->kind == CAUSE_EVERY_BRANCH ||
	       pmustall_is_dense(known_model_core(set->model->core_types[type].known),
				 event->request.encodings[type].config);
}

/* A hypervisor may offer a counter that works, and filter out the event. */
static bool is_silent(const struct reading *reading, unsigned int index)
{
	const struct session *session = reading->hardware->session;
	const struct event *event = &session->set->events[session->set->rows[index]];
	const struct pmustall_count *whole = &reading->whole[index];
	bool whole_command = target_is_command(&session->target) && session->end_time &&
			     whole->running == whole->enabled && !reading->hardware->unfollowed;

	if (whole->count || !whole->running || !always_ticks(session->set, event))
		return false;
	/* A CPU or a running task may stay in one mode; a command visits both. */
	if (event->request.flags & (PMUSTALL_EVENT_EXCLUDE_USER | PMUSTALL_EVENT_EXCLUDE_KERNEL))
		return whole_command && !(whole->flags & PMUSTALL_COUNT_PARTIAL);
	return session->end_time || whole->running > SURE_TO_TICK;
}

static struct count judge(const struct reading *reading, unsigned int event,
			  const struct pmustall_count *sum)
{
	if (sum->flags & PMUSTALL_COUNT_UNSUPPORTED)
		return count_missing(COUNT_UNSUPPORTED,
				     "this type of core does not have the event");
	if (sum->invalidations && reading->whole[event].flags & PMUSTALL_COUNT_INCOMPLETE)
		return count_missing(COUNT_INVALID, MISSING_PART);
	if (sum->invalidations)
		return count_missing(
			COUNT_INVALID,
			"something else reprogrammed the counter meanwhile; end other tools that use the PMU");
	if (is_silent(reading, event))
		return count_missing(
			COUNT_NOT_COUNTED,
			"it does not count here: it read 0 while code ran, as when a hypervisor filters it; see 'pmustall-read doctor'");
	if (sum->enabled && !sum->running)
		return count_missing(
			COUNT_NOT_COUNTED,
			"the time was over before its first turn on a counter; measure for longer, or fewer events");
	if (sum->running >= sum->enabled)
		return count_exact((double)sum->count);
	return estimator_count(reading->hardware->estimator, reading->cpus, event, sum);
}

/* The estimator numbers events as the module does. */
static void renumber_slice(const struct reading *reading, struct count_slice *slice,
			   unsigned int nr_rows)
{
	struct count_slice renumbered = { .counts = xcalloc(nr_rows, sizeof(*slice->counts)) };

	for (unsigned int row = 0; row < nr_rows; row++)
		renumbered.counts[row] = count_missing(COUNT_NOT_COUNTED, NULL);
	for (unsigned int i = 0; i < reading->nr_events; i++)
		renumbered.counts[reading->hardware->session->set->rows[i]] = slice->counts[i];
	free(slice->counts);
	*slice = renumbered;
}

static void fill_part(const struct reading *reading, struct count_part *part, unsigned int nr_rows)
{
	struct pmustall_count sums[PMUSTALL_EVENT_LIMIT];

	for (unsigned int i = 0; i < reading->nr_events; i++) {
		sums[i] = sum_up(reading, i);
		part->counts[reading->hardware->session->set->rows[i]] =
			judge(reading, i, &sums[i]);
	}
	estimator_add_slices(reading->hardware->estimator, reading->cpus, sums, part);
	for (unsigned int i = 0; i < part->nr_slices; i++)
		renumber_slice(reading, &part->slices[i], nr_rows);
}

/* Returns whether there are any. */
static bool choose_type(struct reading *reading, int type)
{
	const struct session *session = reading->hardware->session;
	bool any = false;

	for (unsigned int cpu = 0; cpu < session->machine.info.nr_cpus; cpu++) {
		reading->cpus[cpu] =
			has_row(reading, cpu) &&
			(type == ALL_TYPES || (int)session->machine.cpus[cpu].core_type == type);
		any |= reading->cpus[cpu];
	}
	return any;
}

/* Core types run at different rates, so each is scaled by itself before they are added. */
static void add_core_types(struct reading *reading, struct count_table *table)
{
	choose_type(reading, ALL_TYPES);
	for (unsigned int i = 0; i < reading->nr_events; i++) {
		unsigned int row = reading->hardware->session->set->rows[i];
		struct count *total = &table->total.counts[row];
		struct pmustall_count sum = sum_up(reading, i);
		bool partial = reading->whole[i].flags & PMUSTALL_COUNT_PARTIAL;

		for (unsigned int type = 0; type < table->nr_core_types; type++)
			count_add(total, &table->by_core_type[type].counts[row]);
		if (!count_has_value(total))
			continue;
		if (sum.enabled)
			total->running = (double)sum.running / (double)sum.enabled;
		if (partial && !reading->whole[i].enabled)
			*total = count_missing(
				COUNT_UNSUPPORTED,
				"the target ran only on a type of core that does not have the event");
		else if (partial)
			total->reason = "leaves out the type of core that does not have the event";
	}
}

static void fill_table(struct reading *reading, struct count_table *table)
{
	const struct hardware_counts *hardware = reading->hardware;
	const struct pmustall_info *info = &hardware->session->machine.info;

	for (unsigned int cpu = 0; cpu < info->nr_cpus; cpu++) {
		reading->cpus[cpu] = has_row(reading, cpu);
		if (reading->cpus[cpu])
			fill_part(reading, count_table_cpu(table, (int)cpu), table->nr_events);
		reading->cpus[cpu] = false;
	}
	if (info->nr_core_types < 2) {
		choose_type(reading, ALL_TYPES);
		fill_part(reading, &table->total, table->nr_events);
		return;
	}
	for (unsigned int type = 0; type < info->nr_core_types; type++)
		if (choose_type(reading, (int)type))
			fill_part(reading,
				  count_table_core_type(
					  table,
					  hardware->session->set->model->core_types[type].name),
				  table->nr_events);
	add_core_types(reading, table);
}

/* What is missing has no row of its own, so only the sum over all CPUs shows it. */
static void heed_flags(struct hardware_counts *hardware, const struct reading *reading,
		       struct count_table *table)
{
	bool incomplete = false, guests = false;

	for (unsigned int i = 0; i < reading->nr_events; i++) {
		const struct pmustall_count *whole = &reading->whole[i];

		guests |= !!(whole->flags & PMUSTALL_COUNT_GUESTS);
		if (whole->flags & PMUSTALL_COUNT_INCOMPLETE &&
		    whole->invalidations != hardware->invalidations[i]) {
			table->total.counts[hardware->session->set->rows[i]] =
				count_missing(COUNT_INVALID, MISSING_PART);
			incomplete = true;
		}
		hardware->invalidations[i] = whole->invalidations;
	}
	if (incomplete)
		notes_add(
			&table->warnings, NOTE_WARNING, "incomplete",
			"There is no total, as a CPU came online with its counters unusable, or there was no memory to follow a new task; measure again.");
	if (guests)
		notes_add(
			&table->warnings, NOTE_WARNING, "guests",
			"The counts include code that ran in virtual machines, as --guests asks.");
}

/* With no @table, it only takes note of the totals. */
static int read_into(struct hardware_counts *hardware, struct count_table *table,
		     struct error *error)
{
	size_t nr_cpus = hardware->session->machine.info.nr_cpus;
	struct reading reading = {
		.hardware = hardware,
		.nr_events = hardware->session->set->nr_requests,
	};
	int result;

	if (!reading.nr_events)
		return 0;
	reading.deltas = xcalloc(nr_cpus * reading.nr_events, sizeof(*reading.deltas));
	reading.cpus = xcalloc(nr_cpus, sizeof(*reading.cpus));
	result = read_deltas(hardware, &reading, error);
	if (!result && table) {
		fill_table(&reading, table);
		heed_flags(hardware, &reading, table);
	}
	estimator_restart(hardware->estimator);
	free(reading.cpus);
	free(reading.deltas);
	return result;
}

int hardware_read(struct hardware_counts *hardware, struct count_table *table, struct error *error)
{
	return read_into(hardware, table, error);
}

static int take_earlier(const struct pmustall_record *record, void *estimator)
{
	estimator_take(estimator, record);
	return 0;
}

int hardware_skip(struct hardware_counts *hardware, struct error *error)
{
	const struct measurement *measurement = hardware->measurement;

	if (measurement->private &&
	    measurement->ops->drain(measurement, take_earlier, hardware->estimator, error))
		return -1;
	return read_into(hardware, NULL, error);
}
