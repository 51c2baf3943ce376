// SPDX-License-Identifier: GPL-2.0
/* Every output of report, annotate and export, on traces that are well formed and make no sense. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cli/annotate/print.h"
#include "cli/report/report.h"
#include "output/export/export.h"
#include "trace/check.h"
#include "trace/writer.h"
#include "util/alloc.h"

#define RECORD_WORDS 24
#define REAL_CODE_BYTES 0x8000
#define INSTRUCTIONS 0xc0
#define BRANCH_MISSES 0xc5

#define USER_EVENT(code)                                                            \
	{                                                                           \
		.flags = PMUSTALL_EVENT_EXCLUDE_KERNEL, .period = 1, .encodings = { \
			{ .config = (code) }                                        \
		}                                                                   \
	}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const struct trace_info info = {
	.machine = EM_X86_64,
	.nr_cpus = 4,
	.nr_events = 3,
	.config_flags = PMUSTALL_CONFIG_CALLCHAIN | PMUSTALL_CONFIG_BRANCHES,
	.events = { { "first", USER_EVENT(INSTRUCTIONS) },
		    { "second", USER_EVENT(BRANCH_MISSES) },
		    { "third", { .flags = PMUSTALL_EVENT_MEMORY, .period = 1 } } },
};

union any_record {
	uint64_t words[RECORD_WORDS];
	struct pmustall_record header;
	struct trace_map map;
	struct trace_comm comm;
	struct trace_symbol symbol;
	struct trace_data_map data_map;
	struct trace_variable variable;
	struct {
		struct pmustall_sample sample;
		struct pmustall_section chain; /* or the memory section */
		struct pmustall_memory access;
	};
};

struct analysis {
	struct ranking *ranking, *by_data;
	struct sharing sharing;
	struct attributor *attributor;
	struct mispredicts mispredicts;
	struct tallies tallies;
	struct stacks stacks;
	struct lines lines;
	struct timeline timeline;
};

/* Mends what the trace reader would refuse, which its own fuzzer covers. */
static void write_record(struct trace_writer *writer, union any_record *record)
{
	static const char *const paths[] = { "/bin/true", "/missing", "//anon", "[vdso]", "/" };
	struct pmustall_record *header = &record->header;
	char text[9] = "";

	memcpy(text, &record->words[RECORD_WORDS - 1], sizeof(text) - 1);
	header->type = header->type & 16 ? TRACE_RECORD_MAP + header->type % 16 :
					   header->type % 8 + 1;
	header->size = sizeof(*record);
	header->cpu %= info.nr_cpus;
	if (header->type == PMUSTALL_RECORD_SAMPLE) {
		record->sample.event %= info.nr_events;
		if (!record->sample.pid)
			record->sample.ip %= REAL_CODE_BYTES;
		record->chain.size = sizeof(*record) - sizeof(record->sample);
		record->chain.nr %= record->chain.size / sizeof(uint64_t);
		record->chain.info %= record->chain.nr + 1;
		if (event_samples_memory(&info, record->sample.event)) {
			record->chain.type = PMUSTALL_SECTION_MEMORY;
			record->access.address %= record->sample.pid ? UINT64_MAX :
								       2 * REAL_CODE_BYTES;
		}
	}
	if (header->type == TRACE_RECORD_MAP)
		trace_write_map(writer, &record->map, paths[record->map.path % ARRAY_SIZE(paths)]);
	else if (header->type == TRACE_RECORD_COMM)
		trace_write_comm(writer, &record->comm, text);
	else if (header->type == TRACE_RECORD_SYMBOL)
		trace_write_symbol(writer, &record->symbol, text, text + 4);
	else if (header->type == TRACE_RECORD_DATA_MAP)
		trace_write_data_map(writer, &record->data_map,
				     paths[record->data_map.path % ARRAY_SIZE(paths)]);
	else if (header->type == TRACE_RECORD_VARIABLE)
		trace_write_variable(writer, &record->variable, text, text + 4);
	else if (!trace_check_record(&info, header))
		trace_write(writer, header);
}

static struct trace_reader *make_trace(const uint8_t *data, size_t size)
{
	int fd = memfd_create("trace", MFD_CLOEXEC);
	struct trace_writer *writer = trace_writer_new(dup(fd), "trace", &info);
	union any_record record;
	struct error error;

	/* Mutations would hardly ever bring a sample and a map of real code together. */
	trace_write_map(writer, &(struct trace_map){ .length = REAL_CODE_BYTES }, "/bin/true");
	for (size_t at = 0; at + sizeof(record) <= size; at += sizeof(record)) {
		memcpy(&record, data + at, sizeof(record));
		write_record(writer, &record);
	}
	if (trace_writer_finish(writer, &error) || lseek(fd, 0, SEEK_SET))
		abort();
	return trace_open_fd(fd, "trace", TRACE_SYMBOLS_FIRST, &error);
}

static void take_sample(struct analysis *analysis, const struct sample *sample, bool by_cause)
{
	struct attribution causes = attribute(analysis->attributor, sample);
	struct samples *samples = analysis->ranking->samples;

	tallies_add(&analysis->tallies, sample, &causes);
	if (by_cause)
		ranking_add_blamed(analysis->ranking, sample, causes.blames, causes.nr,
				   causes.complete);
	else
		ranking_add(analysis->ranking, sample);
	mispredicts_add(&analysis->mispredicts, samples, sample);
	if (sample->access)
		ranking_add(analysis->by_data, sample);
	sharing_add(&analysis->sharing, samples, sample);
	lines_add(&analysis->lines, sample);
	stacks_add(&analysis->stacks, samples, sample);
}

static void print_annotation(FILE *out, struct analysis *analysis, struct notes notes)
{
	struct annotate_output output = { .attributor = analysis->attributor, .notes = notes };
	struct error error;

	if (!annotation_make(&output.annotation, analysis->attributor, &analysis->tallies, NULL,
			     NULL, &error)) {
		for (enum format format = FORMAT_TEXT; format <= FORMAT_CSV; format++)
			annotate_print(out, format, &output);
	}
	annotation_clear(&output.annotation);
}

static void print_everything(struct analysis *analysis)
{
	const struct ranking *ranking = analysis->ranking;
	struct report report = {
		.samples = ranking->samples,
		.ranking = ranking,
		.mispredicts = &analysis->mispredicts,
		.sharing = &analysis->sharing,
		.caller_rows = 5,
		.verbose = ranking->options.by_total,
		.screen_width = ranking->options.keys & KEY_CPU ? 0 : 80,
		.notes = notes_gather(ranking->samples, ranking),
	};
	struct export_view view = {
		.samples = ranking->samples,
		.stacks = &analysis->stacks,
		.ranking = ranking,
		.by_data = analysis->by_data,
		.sharing = &analysis->sharing,
		.lines = &analysis->lines,
		.timeline = &analysis->timeline,
		.notes = &report.notes,
	};
	FILE *out = allocated(fopen("/dev/null", "we"));

	attribution_notes(&report.notes, analysis->attributor, 0);
	for (enum format format = FORMAT_TEXT; format <= FORMAT_CSV; format++)
		report_print(out, format, &report);
	print_annotation(out, analysis, report.notes);
	export_folded(out, &view);
	export_svg(out, &view);
	if (ranking->options.keys == (KEY_SYMBOL | KEY_CONTEXT))
		export_html(out, &view);
	fclose(out);
	notes_clear(&report.notes);
}

static void free_analysis(struct analysis *analysis)
{
	timeline_clear(&analysis->timeline);
	lines_clear(&analysis->lines);
	stacks_clear(&analysis->stacks);
	tallies_clear(&analysis->tallies);
	mispredicts_clear(&analysis->mispredicts);
	attributor_free(analysis->attributor);
	ranking_free(analysis->ranking);
	ranking_free(analysis->by_data);
	sharing_clear(&analysis->sharing);
	free(analysis);
}

/* The first two bytes choose the options. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct trace_reader *reader = size > 2 ? make_trace(data + 2, size - 2) : NULL;
	struct samples_options options = { 0 };
	struct ranking_options keys = { .caller_depth = 3 };
	struct analysis *analysis;
	struct samples *samples;
	struct sample sample;
	struct error error;

	if (!reader)
		return 0;
	keys.keys = data[0] && data[1] & 2 ? data[0] : KEY_SYMBOL | KEY_CONTEXT;
	keys.keys |= data[1] & 8 ? KEYS_OF_MEMORY : 0;
	keys.by_total = data[1] & 1;
	analysis = xcalloc(1, sizeof(*analysis));
	samples = samples_open(reader, &options, &error);
	analysis->ranking = ranking_new(samples, &keys);
	analysis->by_data = ranking_new(samples, &(struct ranking_options){ KEYS_OF_MEMORY });
	analysis->attributor = attributor_new(samples, MEASURED_SKID);
	timeline_observe(&analysis->timeline, samples);
	while (samples_next(samples, &sample, &error) > 0)
		take_sample(analysis, &sample, data[1] & 4);
	ranking_snapshot(analysis->ranking);
	ranking_snapshot(analysis->by_data);
	sharing_finish(&analysis->sharing);
	mispredicts_finish(&analysis->mispredicts);
	tallies_finish(&analysis->tallies);
	timeline_finish(&analysis->timeline);
	stacks_snapshot(&analysis->stacks);
	print_everything(analysis);
	free_analysis(analysis);
	samples_close(samples);
	return 0;
}
