// SPDX-License-Identifier: GPL-2.0
/* Tells traces from streams and from other files, and reads what they say about themselves. */
#include <byteswap.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "events/generic.h"
#include "trace/check.h"
#include "trace/input.h"
#include "util/alloc.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "traces are little-endian");

#define MAGIC_SIZE 8
#define MAX_STREAM_HEADER 4096

/* The two kinds of header have these fields alike. */
#define TAKE_COMMON_FIELDS(info, header)                       \
	do {                                                   \
		(info)->machine = (header)->machine;           \
		(info)->backend = (header)->backend;           \
		(info)->nr_cpus = (header)->nr_cpus;           \
		(info)->nr_events = (header)->nr_events;       \
		(info)->config_flags = (header)->config_flags; \
		(info)->target = (header)->target;             \
	} while (0)

static void take_property(struct trace_bytes *input, struct trace_info *info,
			  const struct trace_property *property)
{
	const char *key = trace_text(property, property->key);
	const char *value = hash_intern(&input->texts, trace_text(property, property->value));

	if (property->index < info->nr_events) {
		struct trace_event *event = &info->events[property->index];

		if (!strcmp(key, TRACE_EVENT_PROPERTY))
			event->name = value;
		if (!strcmp(key, TRACE_KIND_PROPERTY)) {
			event->kind = event_kind_parse(value);
			event->kind_is_recorded = true;
		}
	}
	if (property->index < PMUSTALL_MAX_CORE_TYPES && !strcmp(key, TRACE_CORE_TYPE_PROPERTY))
		info->core_types[property->index].name = value;
	if (property->index < PMUSTALL_MAX_CORE_TYPES && !strcmp(key, TRACE_CORE_CPUS_PROPERTY))
		info->core_types[property->index].cpus = value;
	for (unsigned int i = 0; i < TRACE_NR_PROPERTIES; i++)
		if (!strcmp(key, trace_property_name(i)))
			info->properties[i] = value;
}

/* Returns what is wrong, or NULL. */
static const char *take_record(struct trace_bytes *input, struct trace_info *info,
			       const struct pmustall_record *record)
{
	const struct pmustall_event_record *described = (const void *)record;
	const char *problem = trace_check_record(info, record);

	if (problem)
		return problem;
	if (record->type == PMUSTALL_RECORD_EVENT)
		info->events[described->index].event = described->event;
	else if (record->type == TRACE_RECORD_PROPERTY)
		take_property(input, info, (const void *)record);
	return NULL;
}

static unsigned long long first_config(const struct pmustall_event *event)
{
	return event->encodings[__builtin_ctz(event->core_types ?: 1) % PMUSTALL_MAX_CORE_TYPES]
		.config;
}

static const char *name_by_encoding(struct trace_bytes *input, const struct pmustall_event *event)
{
	const char *mode = event->flags & PMUSTALL_EVENT_EXCLUDE_KERNEL ? "u" :
			   event->flags & PMUSTALL_EVENT_EXCLUDE_USER	? "k" :
									  "";
	int precision = PMUSTALL_PRECISION_OF(event->flags);
	char modifier[8] = "", name[32];

	if (*mode || precision)
		snprintf(modifier, sizeof(modifier), ":%s%.*s", mode, precision, "ppp");
	if (event->source == PMUSTALL_SOURCE_CLOCK)
		snprintf(name, sizeof(name), "cpu-clock%s", modifier);
	else if (event->source == PMUSTALL_SOURCE_IBS_OP)
		snprintf(name, sizeof(name), "ibs_op%s", modifier);
	else
		snprintf(name, sizeof(name), "r%04llx%s", first_config(event), modifier);
	return hash_intern(&input->texts, name);
}

/* For streams and the first traces. No event list is asked, so any host gives the same answer. */
static enum event_kind infer_kind(const struct trace_info *info, const struct trace_event *event)
{
	const struct known_model *known =
		known_model_by_name(info->properties[TRACE_CPU_MODEL] ?: "");
	uint64_t config = first_config(&event->event);
	bool vendors_name = strchr(event->name, '.');

	if (event->event.source != PMUSTALL_SOURCE_COUNTER)
		return CAUSE_ANY;
	if (!known && info->backend == PMUSTALL_BACKEND_ARM)
		known = known_model_by_name("armv8");
	known = known ?:
			known_model_by_name(info->backend == PMUSTALL_BACKEND_AMD ? "amd" :
										    "intel");
	return event_kind_of(known, config,
			     vendors_name || !generic_by_config(known, config) ? event->name :
										 NULL);
}

static bool counts_are_possible(uint32_t nr_cpus, uint32_t nr_events)
{
	return nr_cpus && nr_cpus <= TRACE_MAX_CPUS && nr_events &&
	       nr_events <= PMUSTALL_EVENT_LIMIT;
}

static enum input_result read_info_block(struct trace_bytes *input, struct trace_info *info,
					 char *bytes, struct error *error)
{
	struct trace_block block;
	enum input_result result = input_read_block(input, &block, error);
	const char *problem = NULL;

	if (result == INPUT_OK)
		result = input_unpack(input, &block, bytes, error);
	if (result != INPUT_OK)
		return result;
	if (block.kind != TRACE_BLOCK_INFO)
		problem = "the events are not described";
	for (size_t at = 0; at < block.size && !problem;) {
		const struct pmustall_record *record = (const void *)(bytes + at);

		if (!trace_record_fits(record, block.size - at)) {
			problem = "a record overruns its block";
		} else {
			problem = take_record(input, info, record);
			at += record->size;
		}
	}
	return problem ? input_damaged(input, input->block_offset, problem, error) : INPUT_OK;
}

static enum input_result read_trace_header(struct trace_bytes *input, struct trace_info *info,
					   char *bytes, struct error *error)
{
	const struct trace_file_header *header = (const void *)bytes;
	enum input_result result;

	result = input_read(input, bytes + MAGIC_SIZE, sizeof(*header) - MAGIC_SIZE, error);
	if (result != INPUT_OK)
		return result;
	if (header->check != trace_header_check(header, sizeof(*header), 0) || !header->version)
		return input_damaged(input, 0, "the header fails its checksum", error);
	if (header->version > TRACE_VERSION)
		return error_set(
			error,
			"%s has format version %u, and this reader knows up to %u; use a newer pmustall-read",
			input->name, header->version, TRACE_VERSION);
	if (!counts_are_possible(header->nr_cpus, header->nr_events))
		return input_damaged(input, 0, "the number of CPUs or events is impossible", error);

	info->version = header->version;
	TAKE_COMMON_FIELDS(info, header);
	return read_info_block(input, info, bytes, error);
}

static enum input_result read_stream_event(struct trace_bytes *input, struct trace_info *info,
					   char *bytes, struct error *error)
{
	const struct pmustall_record *record = (const void *)bytes;
	uint64_t offset = input->offset;
	enum input_result result = input_read(input, bytes, sizeof(*record), error);
	const char *problem = "an event is not described";

	if (result == INPUT_OK && record->size > sizeof(*record))
		result = input_read(input, bytes + sizeof(*record), record->size - sizeof(*record),
				    error);
	if (result != INPUT_OK)
		return result;
	if (record->type == PMUSTALL_RECORD_EVENT)
		problem = take_record(input, info, record);
	return problem ? input_damaged(input, offset, problem, error) : INPUT_OK;
}

static enum input_result read_stream_header(struct trace_bytes *input, struct trace_info *info,
					    char *bytes, struct error *error)
{
	const struct pmustall_stream_header *header = (const void *)bytes;
	const size_t known = TRACE_SIZE_UP_TO(pmustall_stream_header, target);
	enum input_result result;

	result = input_read(input, bytes + MAGIC_SIZE, known - MAGIC_SIZE, error);
	if (result != INPUT_OK)
		return result;
	if (header->size > MAX_STREAM_HEADER && bswap_32(header->size) >= known &&
	    bswap_32(header->size) <= MAX_STREAM_HEADER &&
	    counts_are_possible(bswap_32(header->nr_cpus), bswap_32(header->nr_events)))
		return error_set(
			error,
			"%s is a stream from a big-endian machine, such as an UltraSPARC, and only little-endian ones can be read; count there with 'pmustall-read stat', and bring its output to 'stat --from'",
			input->name);
	if (header->size < known || header->size > MAX_STREAM_HEADER ||
	    !counts_are_possible(header->nr_cpus, header->nr_events))
		return input_damaged(input, 0, "the header's numbers are impossible", error);

	TAKE_COMMON_FIELDS(info, header);
	result = input_read(input, bytes + known, header->size - known, error);
	for (uint32_t i = 0; i < info->nr_events && result == INPUT_OK; i++)
		result = read_stream_event(input, info, bytes, error);
	return result;
}

static enum input_result read_any_header(struct trace_bytes *input, struct trace_info *info,
					 char *bytes, struct error *error)
{
	enum input_result result = input_read(input, bytes, MAGIC_SIZE, error);

	if (result == INPUT_FAILED)
		return result;
	if (!input->offset)
		return error_set(error, "%s is empty; 'pmustall-read record' makes a trace",
				 input->name);
	if (!memcmp(bytes, TRACE_MAGIC, input->offset))
		return result == INPUT_OK ? read_trace_header(input, info, bytes, error) : result;
	if (!memcmp(bytes, PMUSTALL_STREAM_MAGIC, input->offset))
		return result == INPUT_OK ? read_stream_header(input, info, bytes, error) : result;
	if (result == INPUT_OK && !memcmp(bytes, "PERFILE2", MAGIC_SIZE))
		return error_set(error,
				 "%s is a perf.data, not a pmustall trace; open it with perf",
				 input->name);
	return error_set(error, "%s is not a pmustall trace; 'pmustall-read record' makes one",
			 input->name);
}

int input_read_header(struct trace_bytes *input, struct trace_info *info, struct error *error)
{
	char *bytes = allocated(malloc(TRACE_BLOCK_BYTES));
	enum input_result result = read_any_header(input, info, bytes, error);

	free(bytes);
	if (result == INPUT_ENDED)
		return error_set(error,
				 "%s ends within its header, before any sample; record again",
				 input->name);
	if (result == INPUT_FAILED)
		return -1;
	for (struct trace_event *event = info->events; event < info->events + info->nr_events;
	     event++) {
		event->name = event->name ?: name_by_encoding(input, &event->event);
		if (!event->kind_is_recorded)
			event->kind = infer_kind(info, event);
	}
	return 0;
}
