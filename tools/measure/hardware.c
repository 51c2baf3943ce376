// SPDX-License-Identifier: GPL-2.0
/* From the measurements' totals to the parts of a table. */
#include <stdlib.h>
#include <string.h>

#include "measure/hardware.h"
#include "util/alloc.h"

#define ANY (-1)

/* Time on a counter, in nanoseconds, after which cycles or instructions cannot still be 0. */
#define SURE_TO_TICK 50000000

#define MISSING_PART "leaves out a CPU or a task that could not be measured"

void hardware_init(struct hardware_counts *hardware, const struct session *session)
{
	static uint32_t nr_runs;
	size_t nr_contexts = (size_t)session->nr_measurements * session->machine.info.nr_cpus;
	size_t nr_events = session->set->nr_requests;
	size_t size = (nr_events ?: 1) * sizeof(struct pmustall_count);

	*hardware = (struct hardware_counts){
		.session = session,
		.estimator = estimator_new(nr_contexts, nr_events, ++nr_runs),
		.nr_events = nr_events,
		.nr_cpus = session->machine.info.nr_cpus,
		.nr_contexts = nr_contexts,
		.reported = xcalloc(nr_contexts, size),
		.deltas = xcalloc(nr_contexts, size),
		.wholes = xcalloc(session->nr_measurements, size),
		.earlier_wholes = xcalloc(session->nr_measurements, size),
		.present = xcalloc(nr_contexts, sizeof(bool)),
		.chosen = xcalloc(nr_contexts, sizeof(bool)),
	};
	if (session->ops->misses_ends)
		estimator_doubt_ends(hardware->estimator);
}

void hardware_free(struct hardware_counts *hardware)
{
	estimator_free(hardware->estimator);
	free(hardware->reported);
	free(hardware->deltas);
	free(hardware->wholes);
	free(hardware->earlier_wholes);
	free(hardware->present);
	free(hardware->chosen);
}

void hardware_take(struct hardware_counts *hardware, unsigned int from,
		   const struct pmustall_record *record)
{
	estimator_take(hardware->estimator, from * hardware->nr_cpus + record->cpu, record);
}

static int read_context(struct hardware_counts *hardware, size_t context, struct error *error)
{
	const struct session *session = hardware->session;
	const struct measurement *measurement = &session->measurements[context / hardware->nr_cpus];
	struct pmustall_count *before = &hardware->reported[context * hardware->nr_events];
	struct pmustall_count *delta = &hardware->deltas[context * hardware->nr_events];
	unsigned int cpu = context % hardware->nr_cpus;

	if (!measurement->private || !target_has_cpu(&session->target, cpu))
		return 0;
	if (session->ops->read(measurement, (int)cpu, delta, error))
		return -1;
	hardware->present[context] = session->measured[cpu];
	for (unsigned int i = 0; i < hardware->nr_events; i++) {
		struct pmustall_count now = delta[i];

		delta[i].count -= before[i].count;
		delta[i].enabled -= before[i].enabled;
		delta[i].running -= before[i].running;
		delta[i].invalidations -= before[i].invalidations;
		/* A total that has gone backwards would print as 1.8e19. */
		delta[i].invalidations += delta[i].count > INT64_MAX;
		before[i] = now;
		hardware->present[context] |= delta[i].enabled > 0;
	}
	return 0;
}

static int read_whole(struct hardware_counts *hardware, size_t index, struct error *error)
{
	const struct measurement *measurement = &hardware->session->measurements[index];
	const struct measurement_ops *ops = measurement->ops;

	hardware->lumps_cpus |= measurement->lumps_cpus;
	if (ops->why_no_interval && !hardware->no_interval)
		hardware->no_interval = ops->why_no_interval(measurement);
	return ops->read(measurement, PMUSTALL_ALL_CPUS,
			 &hardware->wholes[index * hardware->nr_events], error);
}

static bool matches(int wanted, size_t number)
{
	return wanted == ANY || (size_t)wanted == number;
}

/* Each of the three may be ANY. Returns whether there are such contexts. */
static bool choose(struct hardware_counts *hardware, int measurement, int cpu, int type)
{
	const struct pmustall_cpu_info *cpus = hardware->session->machine.cpus;
	bool any = false;

	for (size_t i = 0; i < hardware->nr_contexts; i++) {
		hardware->chosen[i] = hardware->present[i] &&
				      matches(measurement, i / hardware->nr_cpus) &&
				      matches(cpu, i % hardware->nr_cpus) &&
				      matches(type, cpus[i % hardware->nr_cpus].core_type);
		any |= hardware->chosen[i];
	}
	return any;
}

static void add_count(struct pmustall_count *sum, const struct pmustall_count *part)
{
	sum->count += part->count;
	sum->enabled += part->enabled;
	sum->running += part->running;
	sum->invalidations += part->invalidations;
}

/* Of the chosen contexts. It is unsupported if it is so in all of them. */
static struct pmustall_count sum_up(const struct hardware_counts *hardware, unsigned int event)
{
	struct pmustall_count sum = { .flags = PMUSTALL_COUNT_UNSUPPORTED };

	for (size_t i = 0; i < hardware->nr_contexts; i++) {
		if (!hardware->chosen[i])
			continue;
		add_count(&sum, &hardware->deltas[i * hardware->nr_events + event]);
		sum.flags &= hardware->deltas[i * hardware->nr_events + event].flags;
	}
	return sum;
}

/* The total in @wholes of one measurement, or of ANY with the flags that any has. */
static struct pmustall_count whole_of(const struct hardware_counts *hardware,
				      const struct pmustall_count *wholes, int measurement,
				      unsigned int event)
{
	struct pmustall_count sum = { 0 };

	for (size_t i = 0; i < hardware->session->nr_measurements; i++) {
		if (!matches(measurement, i))
			continue;
		add_count(&sum, &wholes[i * hardware->nr_events + event]);
		sum.flags |= wholes[i * hardware->nr_events + event].flags;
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
static bool is_silent(const struct hardware_counts *hardware, unsigned int index,
		      const struct pmustall_count *whole)
{
	const struct session *session = hardware->session;
	const struct event *event = &session->set->events[session->set->rows[index]];
	bool whole_command = target_is_command(&session->target) && session->end_time &&
			     whole->running == whole->enabled && !hardware->unfollowed;

	if (whole->count || !whole->running || !always_ticks(session->set, event))
		return false;
	/* A CPU or a running task may stay in one mode; a command visits both. */
	if (event->request.flags & (PMUSTALL_EVENT_EXCLUDE_USER | PMUSTALL_EVENT_EXCLUDE_KERNEL))
		return whole_command && !(whole->flags & PMUSTALL_COUNT_PARTIAL);
	return session->end_time || whole->running > SURE_TO_TICK;
}

static struct count scale(const struct pmustall_count *sum, const char *reason)
{
	double running = (double)sum->running / (double)sum->enabled;
	struct count count = count_scaled((double)sum->count / running, running);

	count.reason = reason;
	return count;
}

static struct count judge(const struct hardware_counts *hardware, unsigned int event,
			  const struct pmustall_count *sum)
{
	struct pmustall_count whole = whole_of(hardware, hardware->wholes, ANY, event);

	if (sum->flags & PMUSTALL_COUNT_UNSUPPORTED)
		return count_missing(COUNT_UNSUPPORTED,
				     "this type of core does not have the event");
	if (sum->invalidations && whole.flags & PMUSTALL_COUNT_INCOMPLETE)
		return count_missing(COUNT_INVALID, MISSING_PART);
	if (sum->invalidations)
		return count_missing(
			COUNT_INVALID,
			"something else reprogrammed the counter meanwhile; end other tools that use the PMU");
	if (is_silent(hardware, event, &whole))
		return count_missing(
			COUNT_NOT_COUNTED,
			"it does not count here: it read 0 while code ran, as when a hypervisor filters it; see 'pmustall-read doctor'");
	if (sum->enabled && !sum->running)
		return count_missing(
			COUNT_NOT_COUNTED,
			hardware->no_interval ?
				"it had no turn on a counter; measure for longer, or fewer events, or end other users of perf events" :
				"the time was over before its first turn on a counter; measure for longer, or fewer events");
	if (sum->running >= sum->enabled)
		return count_exact((double)sum->count);
	if (hardware->no_interval)
		return scale(sum, hardware->no_interval);
	return estimator_count(hardware->estimator, hardware->chosen, event, sum);
}

/* The estimator numbers events as the module does. */
static void renumber_slice(const struct hardware_counts *hardware, struct count_slice *slice)
{
	unsigned int nr_rows = hardware->session->set->nr;
	struct count_slice renumbered = { .counts = xcalloc(nr_rows, sizeof(*slice->counts)) };

	for (unsigned int row = 0; row < nr_rows; row++)
		renumbered.counts[row] = count_missing(COUNT_NOT_COUNTED, NULL);
	for (unsigned int i = 0; i < hardware->nr_events; i++)
		renumbered.counts[hardware->session->set->rows[i]] = slice->counts[i];
	free(slice->counts);
	*slice = renumbered;
}

static void fill_part(const struct hardware_counts *hardware, struct count_part *part)
{
	struct pmustall_count sums[PMUSTALL_EVENT_LIMIT];

	for (unsigned int i = 0; i < hardware->nr_events; i++) {
		sums[i] = sum_up(hardware, i);
		part->counts[hardware->session->set->rows[i]] = judge(hardware, i, &sums[i]);
	}
	if (!hardware->no_interval)
		estimator_add_slices(hardware->estimator, hardware->chosen, sums, part);
	for (unsigned int i = 0; i < part->nr_slices; i++)
		renumber_slice(hardware, &part->slices[i]);
}

/* Core types run at different rates, so each is scaled by itself before they are added. */
static struct count add_core_types(struct hardware_counts *hardware, int measurement,
				   unsigned int event)
{
	struct pmustall_count whole = whole_of(hardware, hardware->wholes, measurement, event);
	struct count total = count_missing(COUNT_NOT_COUNTED, NULL);
	struct pmustall_count all = { 0 };

	for (int type = 0; type < (int)hardware->session->machine.info.nr_core_types; type++) {
		struct pmustall_count sum;
		struct count count;

		if (!choose(hardware, measurement, ANY, type))
			continue;
		sum = sum_up(hardware, event);
		count = judge(hardware, event, &sum);
		count_add(&total, &count);
		add_count(&all, &sum);
	}
	if (!count_has_value(&total))
		return total;
	if (all.enabled)
		total.running = (double)all.running / (double)all.enabled;
	if (whole.flags & PMUSTALL_COUNT_PARTIAL && !whole.enabled)
		return count_missing(
			COUNT_UNSUPPORTED,
			"the target ran only on a type of core that does not have the event");
	if (whole.flags & PMUSTALL_COUNT_PARTIAL)
		total.reason = "leaves out the type of core that does not have the event";
	return total;
}

/* What is missing has no context of its own, so only the sum over all CPUs shows it. */
static void heed_flags(const struct hardware_counts *hardware, int measurement,
		       struct count_part *part, struct notes *warnings)
{
	for (unsigned int i = 0; i < hardware->nr_events; i++) {
		struct pmustall_count now = whole_of(hardware, hardware->wholes, measurement, i);
		struct pmustall_count before =
			whole_of(hardware, hardware->earlier_wholes, measurement, i);

		if (now.flags & PMUSTALL_COUNT_INCOMPLETE &&
		    now.invalidations != before.invalidations) {
			part->counts[hardware->session->set->rows[i]] =
				count_missing(COUNT_INVALID, MISSING_PART);
			notes_add(
				warnings, NOTE_WARNING, "incomplete",
				"There is no total, as a CPU came online and could not be measured, or there was no memory to follow a new task; measure again.");
		}
		if (now.flags & PMUSTALL_COUNT_GUESTS)
			notes_add(
				warnings, NOTE_WARNING, "guests",
				"The counts include code that ran in virtual machines, as --guests asks.");
	}
}

/* Fills a part that spans all CPUs: the total, or a thread's. */
static void fill_whole(struct hardware_counts *hardware, int measurement, struct count_part *part,
		       struct notes *warnings)
{
	bool hybrid = hardware->session->machine.info.nr_core_types > 1;

	if (!hybrid && choose(hardware, measurement, ANY, ANY))
		fill_part(hardware, part);
	for (unsigned int i = 0; hybrid && i < hardware->nr_events; i++)
		part->counts[hardware->session->set->rows[i]] =
			add_core_types(hardware, measurement, i);
	heed_flags(hardware, measurement, part, warnings);
}

static void fill_table(struct hardware_counts *hardware, struct count_table *table)
{
	const struct core_type *types = hardware->session->set->model->core_types;
	int nr_types = (int)hardware->session->machine.info.nr_core_types;

	for (int cpu = 0; cpu < (int)hardware->nr_cpus; cpu++)
		if (!hardware->lumps_cpus && choose(hardware, ANY, cpu, ANY))
			fill_part(hardware, count_table_cpu(table, cpu));
	for (int type = 0; nr_types > 1 && type < nr_types; type++)
		if (choose(hardware, ANY, ANY, type))
			fill_part(hardware, count_table_core_type(table, types[type].name));
	for (int thread = 0; thread < (int)table->nr_threads; thread++)
		fill_whole(hardware, thread, &table->by_thread[thread], NULL);
	fill_whole(hardware, ANY, &table->total, &table->warnings);
}

int hardware_read(struct hardware_counts *hardware, struct count_table *table, struct error *error)
{
	const struct session *session = hardware->session;
	size_t nr_events = hardware->nr_events;

	hardware->no_interval = NULL;
	memcpy(hardware->earlier_wholes, hardware->wholes,
	       session->nr_measurements * nr_events * sizeof(*hardware->wholes));
	for (size_t context = 0; context < hardware->nr_contexts; context++)
		if (read_context(hardware, context, error))
			return -1;
	for (size_t i = 0; i < session->nr_measurements; i++)
		if (session->measurements[i].private && read_whole(hardware, i, error))
			return -1;
	if (table && nr_events)
		fill_table(hardware, table);
	estimator_restart(hardware->estimator);
	return 0;
}
