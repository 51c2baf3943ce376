// SPDX-License-Identifier: GPL-2.0
/* The order of the checks, and what the module says of the PMU. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "doctor/doctor.h"
#include "metrics/topdown/stalls.h"
#include "util/alloc.h"

#define FIXED_COUNTERS ((1ULL << PMUSTALL_COUNTER_METRICS) - (1ULL << PMUSTALL_COUNTER_FIXED))

void add_finding(struct diagnosis *diagnosis, const char *check, enum verdict verdict,
		 const char *remedy, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	diagnosis->findings = array_grow(diagnosis->findings, diagnosis->nr_findings,
					 sizeof(*diagnosis->findings));
	diagnosis->findings[diagnosis->nr_findings++] =
		(struct finding){ check, verdict, xvasprintf(format, args), remedy };
	va_end(args);
}

static void describe_pmu(struct diagnosis *diagnosis, const struct session *session,
			 const struct pmustall_cpu_info *cpu, const char *type)
{
	static const char *const versions[] = {
		[PMUSTALL_BACKEND_INTEL] = "Intel perfmon v",
		[PMUSTALL_BACKEND_AMD] = "AMD PerfMon v",
		[PMUSTALL_BACKEND_ARM] = "Arm PMUVer ",
	};
	unsigned int backend = session->machine.info.backend;
	const char *no_lbr = backend == PMUSTALL_BACKEND_INTEL ? ", no LBR for 'record -b'" : "";
	/* Perf events tell neither. */
	char *version = cpu->version ?
				xasprintf("%s%u, ",
					  backend < ARRAY_SIZE(versions) ? versions[backend] : "v",
					  cpu->version) :
				NULL;
	char *bits = cpu->counter_bits ? xasprintf(" of %u bits", cpu->counter_bits) : NULL;

	add_finding(diagnosis, "pmu", VERDICT_OK, NULL,
		    "%s%s%s%d general and %d fixed counters%s%s%s%s", type ?: "", type ? ": " : "",
		    version ?: "", __builtin_popcountll(cpu->counters & PMUSTALL_GENERAL_COUNTERS),
		    __builtin_popcountll(cpu->counters & FIXED_COUNTERS), bits ?: "",
		    cpu->counters >> PMUSTALL_COUNTER_METRICS ? ", PERF_METRICS" : "",
		    cpu->branch_depth ? ", LBR" : no_lbr,
		    session->machine.info.features & PMUSTALL_FEATURE_IBS_OP  ? ", IBS" :
		    session->machine.info.features & PMUSTALL_FEATURE_PRECISE ? ", PEBS" :
										"");
	free(version);
	free(bits);
}

static void describe_stalls(struct diagnosis *diagnosis, const struct stalls_request *request,
			    const struct builtin_model *entry)
{
	if (request->lacks)
		add_finding(
			diagnosis, "stalls", VERDICT_WARNING,
			"A hypervisor may be withholding these events; 'stalls' needs them for a breakdown.",
			"only rates, for lack of %s", request->lacks);
	else if (builtin_is(entry, "generic"))
		add_finding(diagnosis, "stalls", VERDICT_OK, NULL,
			    "only rates: there is no top-down model for this CPU");
	else
		add_finding(diagnosis, "stalls", VERDICT_OK, NULL, "%s%s", entry->title,
			    request->options.smt == SMT_THREAD ?
				    "; no AnyThread events, so with SMT the slots are an estimate" :
				    "");
}

static void check_pmu(struct diagnosis *diagnosis, const struct session *session,
		      struct event_set *set)
{
	const struct cpu_model *model = set->model;
	struct stalls_request request = { .options.smt = SMT_CORE };
	struct error error;
	bool planned = !plan_groups(set, &request, &error);

	if (!planned)
		add_finding(diagnosis, "stalls", VERDICT_WARNING, NULL, "%s", error.text);
	for (unsigned int type = 0; type < model->nr_core_types; type++) {
		if (!set->counters[type])
			continue;
		describe_pmu(diagnosis, session, &session->machine.cpus[set->cpus[type]],
			     model->nr_core_types > 1 ? model->core_types[type].name : NULL);
		if (planned)
			describe_stalls(diagnosis, &request, request.models[type]);
	}
	free(request.lacks);
}

static void check_coverage(struct diagnosis *diagnosis, const struct session *session)
{
	char *covered = NULL;
	bool all = true;

	for (unsigned int cpu = 0; cpu < session->machine.info.nr_cpus; cpu++) {
		if (session->machine.cpus[cpu].online && session->machine.cpus[cpu].counters)
			list_append(&covered, ",", "%u", cpu);
		else if (session->machine.cpus[cpu].online)
			all = false;
	}
	if (!all && covered)
		add_finding(
			diagnosis, "pmu", VERDICT_WARNING,
			"The device tree gives the others no PMU interrupt. Measure these with -C.",
			"the kernel can use the counters of CPUs %s only", covered);
	free(covered);
}

static void check_counters(struct diagnosis *diagnosis, struct session *session,
			   struct cpu_model *model, const char *virtual_pmu)
{
	struct event_set set;

	if (!(session->machine.info.features & PMUSTALL_FEATURE_COUNTERS)) {
		if (why_no_sparc_counters(model)) {
			add_finding(diagnosis, "pmu", VERDICT_FAILED, NULL, "%s",
				    why_no_sparc_counters(model));
			return;
		}
		add_finding(diagnosis, "pmu", VERDICT_FAILED,
			    virtual_pmu ?: "Look in dmesg for why the kernel found no PMU.",
			    "no performance counters; 'record' still works, by the clock");
		return;
	}
	event_set_init(&set, model, &session->machine);
	check_pmu(diagnosis, session, &set);
	check_coverage(diagnosis, session);
	try_counters(diagnosis, session, &set);
	event_set_clear(&set);
}

static void check_way(struct diagnosis *diagnosis, const struct session *session)
{
	const char *why = session->why_perf;

	diagnosis->via = session->ops->name;
	if (session->ops == &module_ops) {
		add_finding(diagnosis, "via", VERDICT_OK, NULL, "the module");
		return;
	}
	add_finding(
		diagnosis, "via", why ? VERDICT_WARNING : VERDICT_OK,
		"The module would add each sample's context and overshoot, idle time, intervals for multiplexing on whole CPUs, and the watchdog's counter, at a lower cost.",
		"perf events%s%s%s", why ? ", as " : "", why ?: "",
		session->machine.user_only ?
			"; user mode only, until kernel.perf_event_paranoid is 1" :
			"");
}

void diagnose(struct diagnosis *diagnosis, const struct target_options *target)
{
	char *tid = xasprintf("%d", gettid());
	const struct target_options self = {
		.task_list = tid,
		.thread = true,
		.via = target->via,
		.wait = target->wait,
		.keep_watchdog = target->keep_watchdog,
	};
	struct error error;
	struct cpu_model *model = cpu_model_open(NULL, NULL, &error);
	struct session *session = model ? session_open(&self, &error) : NULL;
	enum verdict without_module = session ? VERDICT_WARNING : VERDICT_FAILED;
	const char *virtual_pmu;

	check_system(diagnosis, model);
	if (model)
		check_event_lists(diagnosis, model);
	if (target->via != VIA_PERF) {
		check_module(diagnosis, without_module);
		check_permissions(diagnosis, without_module);
		check_signing(diagnosis);
	}
	virtual_pmu = check_hypervisor(diagnosis);
	check_watchdog(diagnosis, session);
	check_owners(diagnosis, session ? session->machine.info.owner_pid : 0);
	if (session) {
		check_counters(diagnosis, session, model, virtual_pmu);
		check_way(diagnosis, session);
	} else {
		add_finding(diagnosis, model ? "via" : "cpu", VERDICT_FAILED, NULL, "%s",
			    error.text);
	}
	session_close(session, 0);
	cpu_model_close(model);
	free(tid);
}

enum verdict diagnosis_verdict(const struct diagnosis *diagnosis)
{
	enum verdict worst = VERDICT_OK;

	for (unsigned int i = 0; i < diagnosis->nr_findings; i++)
		if (diagnosis->findings[i].verdict > worst)
			worst = diagnosis->findings[i].verdict;
	return worst;
}

void diagnosis_free(struct diagnosis *diagnosis)
{
	for (unsigned int i = 0; i < diagnosis->nr_findings; i++)
		free(diagnosis->findings[i].detail);
	for (unsigned int i = 0; i < diagnosis->nr_trials; i++)
		free(diagnosis->trials[i].problem);
	free(diagnosis->findings);
	free(diagnosis->trials);
	free(diagnosis->instructions.values);
	free(diagnosis->cycles.values);
}
