/* SPDX-License-Identifier: GPL-2.0 */
/* What to sample, for `record` and for a live `dump`. */
#ifndef CLI_RECORD_OPTIONS_H
#define CLI_RECORD_OPTIONS_H

#include "cli/target.h"

#define RECORD_SHORT_OPTIONS "e:c:F:gb" TARGET_SHORT_OPTIONS

/* Above a command's own long options, and below TARGET's. */
enum {
	OPTION_CALL_GRAPH = 512,
	OPTION_MAX_STACK,
};

/* clang-format off */
#define RECORD_LONG_OPTIONS						\
	{ "event", required_argument, NULL, 'e' },			\
	{ "count", required_argument, NULL, 'c' },			\
	{ "freq", required_argument, NULL, 'F' },			\
	{ "call-graph", required_argument, NULL, OPTION_CALL_GRAPH },	\
	{ "max-stack", required_argument, NULL, OPTION_MAX_STACK },	\
	{ "branch-any", no_argument, NULL, 'b' },			\
	TARGET_LONG_OPTIONS
/* clang-format on */

#define RECORD_HELP                                                                         \
	"Sampling:\n"                                                                       \
	"  -e, --event EV,...    what to sample; cycles, or without a PMU cpu-clock\n"      \
	"  -c, --count PERIOD    a sample every PERIOD events\n"                            \
	"  -F, --freq HZ         adapt the period to HZ samples a second; 4000, or 'max'\n" \
	"  -g, --call-graph fp   call chains; user code needs frame pointers\n"             \
	"      --max-stack N     the most frames in a call chain\n"                         \
	"  -b, --branch-any      the last taken branches, where the CPU records them\n\n" TARGET_HELP

#define FREQUENCY_MAX UINT32_MAX

/* Starts zeroed. */
struct record_options {
	struct target_options target;
	const char *events[PMUSTALL_MAX_EVENTS]; /* the arguments of -e */
	unsigned int nr_events;
	uint64_t period;
	uint64_t frequency;
	uint64_t max_stack;
	uint32_t flags; /* PMUSTALL_CONFIG_* */
};

/* Takes one option, or passes it to cli_target_option(). Returns 0 or EXIT_USAGE. */
int record_option(struct record_options *options, int option, char **argv);

/* Whether any option that asks for a measurement was given. */
bool record_options_given(const struct record_options *options);

#endif
