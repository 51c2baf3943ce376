// SPDX-License-Identifier: GPL-2.0
/* Arm PMUs that QEMU does not emulate: Cortex-A9's, and an unknown Armv8.0 core's. */
#include "kselftest_harness.h"

#include "doctor/doctor.h"
#include "staged.h"

#define BRAHMA_B53 0x420f1000
#define A9_INSTRUCTIONS 0x68
#define CYCLES 0x11

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker chooses these names. */

static uint64_t configured, total, count_per_read;
static bool has_retired_branches;

/* PMUv1 has no filter for the modes. */
int __wrap_session_configure(struct session *session, struct event_set *set, struct error *error)
{
	bool filters = set->events->request.flags;

	session->refusal = (struct pmustall_refusal){
		.reason = filters ? PMUSTALL_REASON_ENCODING : PMUSTALL_REASON_NONE,
	};
	configured = set->events->request.encodings[0].config;
	return filters ? error_set(error, "the encoding is refused") : 0;
}

int __wrap_session_start(struct session *session, struct error *error)
{
	return 0;
}

bool __wrap_move_to_cpu(unsigned int cpu)
{
	return true;
}

unsigned int __wrap_skid_sample(struct measurement *measurement, struct overshoots *overshoots)
{
	return 100;
}

/* NOLINTEND(bugprone-reserved-identifier) */

/* The A9 takes the architecture's code for instructions, and counts nothing. */
static int read_a9(const struct measurement *measurement, int cpu, struct pmustall_count *counts,
		   struct error *error)
{
	if (configured == A9_INSTRUCTIONS || configured == CYCLES)
		total += count_per_read;
	counts->count = total;
	return 0;
}

static bool has_event(unsigned int cpu, uint64_t config)
{
	return config != 0x21 || has_retired_branches;
}

static struct machine machine_of(struct pmustall_cpu_info *cpu)
{
	return (struct machine){
		.info = { .backend = PMUSTALL_BACKEND_ARM, .nr_cpus = 1, .nr_core_types = 1 },
		.cpus = cpu,
		.has_event = has_event,
	};
}

/* The loop has 200,000 instructions, and the counters show @count. */
static struct diagnosis try_cortex_a9(uint64_t count)
{
	struct pmustall_cpu_info cpu = {
		.online = 1,
		.version = 1,
		.counters = 0x3e | 1ULL << PMUSTALL_COUNTER_FIXED,
	};
	const struct measurement_ops ops = { .read = read_a9 };
	struct session session = { .ops = &ops, .machine = machine_of(&cpu) };
	struct diagnosis diagnosis = { 0 };
	struct event_set set;

	count_per_read = count;
	event_set_init(&set, open_staged("cortex-a9"), NULL);
	try_counters(&diagnosis, &session, &set);
	target_free(&session.target);
	return diagnosis;
}

TEST(doctor_passes_a_pmu_that_cannot_leave_out_the_kernel)
{
	struct diagnosis healthy = try_cortex_a9(230000), short_count = try_cortex_a9(150000);

	EXPECT_EQ(VERDICT_OK, diagnosis_verdict(&healthy));
	EXPECT_STREQ("6 of 6 pass the known loop", healthy.findings[0].detail);
	EXPECT_EQ(VERDICT_FAILED, diagnosis_verdict(&short_count));
}

TEST(branches_on_an_unknown_core_are_those_that_it_has)
{
	struct pmustall_cpu_info cpu = { .online = 1, .core_id = BRAHMA_B53 };
	const struct machine machine = machine_of(&cpu);

	for (int i = 0; i < 2; i++) {
		struct cpu_model *model = open_staged("armv8");
		struct event_set list = {};
		struct error error;

		has_retired_branches = i;
		cpu_model_match_machine(model, &machine);
		ASSERT_EQ(0, parse_into(&list, model, "branches", &error));
		EXPECT_EQ(i ? 0x21 : 0x0c, list.events->request.encodings[0].config);
	}
}

TEST_HARNESS_MAIN
