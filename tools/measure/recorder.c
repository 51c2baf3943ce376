// SPDX-License-Identifier: GPL-2.0
/* The recording loop: the module's rings and the side band, in rounds. */
#include <errno.h>
#include <string.h>

#include "measure/recorder.h"
#include "trace/sections.h"
#include "util/clock.h"
#include "util/procfs.h"

/* The most that SIGKILL loses, against waking an idle machine for nothing. */
#define FLUSH_MS 250

static void write_record(struct recorder *recorder, const struct pmustall_record *record)
{
	trace_write(recorder->writer, record);
	losses_add(&recorder->losses, record);
}

static void follow_tasks(struct recorder *recorder, uint64_t now)
{
	struct trace_tasks_lost lost = {
		.header = { .type = TRACE_RECORD_TASKS_LOST, .size = sizeof(lost), .time = now },
	};

	recorder->follower.date_offset = date_now() - (int64_t)now;
	if (recorder->sideband)
		lost.count = sideband_drain(recorder->sideband, now, sideband_decode,
					    &recorder->follower);
	if (lost.count)
		write_record(recorder, &lost.header);
	if (lost.count || recorder->must_scan)
		follower_scan(&recorder->follower, recorder->sideband ? now : recorder->last_pass,
			      true);
	recorder->must_scan = false;
	recorder->followed_until = now;
}

static void rejoin_cpu(struct recorder *recorder, unsigned int cpu)
{
	follow_tasks(recorder, session_now());
	sideband_reopen(recorder->sideband, cpu);
	recorder->must_scan = true;
}

/* With the last round's time, the name sorts before every sample that is still to come. */
static void name_cgroup(struct recorder *recorder, uint64_t id)
{
	if (!cgroups_is_unwritten(&recorder->follower.cgroups, id))
		return;
	follow_tasks(recorder, session_now());
	cgroups_write(&recorder->follower.cgroups, id, recorder->last_round, recorder->writer);
}

static size_t skim(const void *records, size_t size, void *data)
{
	struct recorder *recorder = data;

	return follower_skim(&recorder->follower, records, size, recorder->followed_until,
			     &recorder->samples);
}

static void take_sample(struct recorder *recorder, const struct pmustall_sample *sample)
{
	/* From here on, spaces_at() has the maps as they were at the sample's time. */
	if (sample->header.time > recorder->followed_until)
		follow_tasks(recorder, session_now());
	if (recorder->chains) {
		follower_check_mapped(&recorder->follower, sample);
		sample = chains_unwind(recorder->chains, sample);
	}
	if (skim(sample, sample->header.size, recorder))
		return;
	name_cgroup(recorder, sample_cgroup(sample));
	if (!recorder->chains)
		follower_check_mapped(&recorder->follower, sample);
	recorder->samples++;
	follower_sample(&recorder->follower, sample);
}

static int take_record(void *data, unsigned int from, const struct pmustall_record *record,
		       struct error *error)
{
	const struct pmustall_notice *notice = (const void *)record;
	struct recorder *recorder = data;

	if (record->type == PMUSTALL_RECORD_SAMPLE)
		take_sample(recorder, (const void *)record);
	else
		write_record(recorder, record);
	if (record->type == PMUSTALL_RECORD_NOTICE && notice->kind == PMUSTALL_NOTICE_CPU_ONLINE &&
	    recorder->sideband)
		rejoin_cpu(recorder, record->cpu);
	return 0;
}

static int check_writer(const struct recorder *recorder, struct error *error)
{
	int failure = trace_writer_errno(recorder->writer);

	return failure ? error_set(error, "cannot write the trace: %s", strerror(failure)) : 0;
}

static int publish(void *data, struct error *error)
{
	struct recorder *recorder = data;

	if (check_writer(recorder, error) ||
	    (recorder->output && output_commit(recorder->output, recorder->fd, error)))
		return -1;
	recorder->started = true;
	return 0;
}

static int end_pass(void *data, struct error *error)
{
	struct recorder *recorder = data;
	uint64_t now = session_now();

	follow_tasks(recorder, now);
	if (recorder->viewed)
		kernel_names_catch_up(recorder->follower.kernel, recorder->session->options->notes);
	else
		kernel_names_pass(recorder->follower.kernel, now - recorder->last_pass);
	jit_pass(&recorder->follower.jit, recorder->last_pass, session_now(),
		 recorder->session->options->notes);
	/* What was stamped before the last pass ended was in its ring before this one began. */
	trace_write_round(recorder->writer, recorder->last_pass);
	spaces_forget(&recorder->follower.spaces, recorder->last_pass, now);
	spaces_forget(&recorder->follower.data.spaces, recorder->last_pass, now);
	recorder->last_round = recorder->last_pass;
	recorder->last_pass = now;
	return check_writer(recorder, error);
}

/* A CPU that stays busy or asleep tells its idle time only when it is read. */
static void ask_for_idle_time(const struct session *session)
{
	struct pmustall_count counts[PMUSTALL_EVENT_LIMIT];
	struct error ignored;

	for (unsigned int cpu = 0; cpu < session->machine.info.nr_cpus; cpu++)
		if (target_has_cpu(&session->target, cpu))
			session->ops->read(session->measurements, (int)cpu, counts, &ignored);
}

static int flush(void *data, struct error *error)
{
	const struct recorder *recorder = data;
	const struct session *session = recorder->session;

	if (recorder->viewed && session->ops == &module_ops &&
	    session->set->flags & PMUSTALL_CONFIG_IDLE)
		ask_for_idle_time(session);
	trace_flush(recorder->writer);
	return check_writer(recorder, error);
}

static void write_totals(struct recorder *recorder)
{
	const struct session *session = recorder->session;
	struct pmustall_count counts[PMUSTALL_EVENT_LIMIT];
	struct error ignored;
	unsigned int nr = session->set->nr_requests;
	uint64_t now = session_now();

	if (session->ops->read(session->measurements, PMUSTALL_ALL_CPUS, counts, &ignored))
		nr = 0;
	for (unsigned int i = 0; i < nr; i++) {
		struct trace_total total = {
			.header = { .type = TRACE_RECORD_TOTAL,
				    .size = sizeof(total),
				    .time = now },
			.count = counts[i].count,
			.enabled = counts[i].enabled,
			.running = counts[i].running,
			.samples = counts[i].samples,
			.lost = counts[i].lost,
			.event = i,
			.flags = counts[i].flags,
		};

		recorder->starved |= total.enabled && !total.running;
		write_record(recorder, &total.header);
	}
	trace_write_round(recorder->writer, now);
	trace_flush(recorder->writer);
}

int recorder_run(struct recorder *recorder, struct error *error)
{
	const struct trace_skid skid = {
		.header = { .type = TRACE_RECORD_SKID, .size = sizeof(skid) },
		.most = recorder->session->skid.most,
		.samples = recorder->session->skid.samples,
	};
	const struct session_hooks hooks = {
		.data = recorder,
		.started = publish,
		.record = take_record,
		.skim = recorder->chains ? NULL : skim,
		.drained = end_pass,
		.interval = flush,
		.interval_ms = FLUSH_MS,
		.fd = recorder->sideband ? sideband_fd(recorder->sideband) : -1,
	};

	if (skid.samples)
		write_record(recorder, &skid.header);
	if (session_run(recorder->session, &hooks, error))
		return -1;
	write_totals(recorder);
	return 0;
}

void recorder_write_symbols(struct recorder *recorder)
{
	struct notes *notes = recorder->session->options->notes;

	kernel_names_finish(recorder->follower.kernel, notes);
	jit_finish(&recorder->follower.jit, session_now(), notes);
	binaries_finish(recorder->follower.binaries, notes);
}

/* The way to measure is settled only once the session has started. */
static int find_kernel_symbol(void *data, struct pmustall_symbol *symbol)
{
	const struct session *session = data;

	return session->ops->find_symbol ?
		       session->ops->find_symbol(session->measurements, symbol) :
		       -ENOTTY;
}

static bool samples_kernel_code(const struct session *session)
{
	bool any = false;

	for (unsigned int i = 0; i < session->set->nr_requests; i++)
		any |= !(session->set->requests[i].flags & PMUSTALL_EVENT_EXCLUDE_KERNEL);
	return any && session->machine.info.features & PMUSTALL_FEATURE_KERNEL_ADDRESSES;
}

static bool samples_data(const struct session *session)
{
	bool any = false;

	for (unsigned int i = 0; i < session->set->nr_requests; i++)
		any |= session->set->requests[i].flags & PMUSTALL_EVENT_MEMORY;
	return any;
}

static void prepare_names(struct recorder *recorder)
{
	struct follower *follower = &recorder->follower;

	follower->kernel =
		kernel_names_new(recorder->writer, find_kernel_symbol, recorder->session);
	follower->has_kernel_code = samples_kernel_code(recorder->session);
	follower->has_no_sideband = !recorder->sideband;
	follower->has_data = samples_data(recorder->session);
	follower->jit.start = session_now();
	follower->jit.epoll = recorder->sideband ? sideband_fd(recorder->sideband) : -1;
}

void recorder_follow(struct recorder *recorder)
{
	const struct session *session = recorder->session;
	bool from_exec = target_is_command(&session->target);

	recorder->sideband =
		sideband_of_target(&session->target, &session->machine, samples_data(session));
	if (!recorder->sideband) {
		notes_add(
			recorder->session->options->notes, NOTE_WARNING, "no-side-band",
			"cannot follow new processes and libraries, so they may lack symbols (perf_event_open: %s); run as root, or set kernel.perf_event_paranoid to 2 and raise ulimit -l",
			strerror(errno));
		recorder->must_scan = from_exec;
	}
	if (!proc_is_available())
		notes_add(
			recorder->session->options->notes, NOTE_WARNING, "no-proc",
			"processes that run already will lack names and symbols, as /proc is of another pid namespace; mount this one's, as 'unshare --mount-proc' does");
	follower_init(&recorder->follower, session->target.tasks, session->target.nr_tasks,
		      recorder->writer);
	if (recorder->viewed)
		binaries_keep_none(recorder->follower.binaries);
	prepare_names(recorder);
	if (session->set->flags & PMUSTALL_CONFIG_USER_STACK)
		recorder->chains = chains_new(&recorder->follower, session->set->max_stack);
	if (session->set->flags & PMUSTALL_CONFIG_CGROUP_IDS)
		cgroups_scan(&recorder->follower.cgroups);
	if (!from_exec)
		follower_scan(&recorder->follower, 0, false);
	/* A JIT's map can be long, and is best read before the rings begin to fill. */
	jit_pass(&recorder->follower.jit, 0, session_now(), session->options->notes);
}

void recorder_free(struct recorder *recorder)
{
	if (!recorder->follower.writer)
		return;
	sideband_close(recorder->sideband);
	chains_free(recorder->chains);
	follower_free(&recorder->follower);
}
