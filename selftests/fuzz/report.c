// SPDX-License-Identifier: GPL-2.0
/* Every output of report and export, on traces that are well formed and make no sense. */
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "cli/report/report.h"
#include "export/export.h"
#include "trace/check.h"
#include "trace/writer.h"
#include "util/alloc.h"

#define RECORD_WORDS 16

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const struct trace_info info = {
	.machine = EM_X86_64,
	.nr_cpus = 4,
	.nr_events = 2,
	.config_flags = PMUSTALL_CONFIG_CALLCHAIN,
	.events = { { "first", { .period = 1 } }, { "second", { .period = 1 } } },
};

union any_record {
	uint64_t words[RECORD_WORDS];
	struct pmustall_record header;
	struct trace_map map;
	struct trace_comm comm;
	struct trace_symbol symbol;
	struct {
		struct pmustall_sample sample;
		struct pmustall_section chain;
	};
};

/* Mends what the trace reader would refuse, which its own fuzzer covers. */
static void write_record(struct trace_writer *writer, union any_record *record)
{
	static const char *const paths[] = { "/bin/true", "/missing", "//anon", "[vdso]", "/" };
	struct pmustall_record *header = &record->header;
	char text[9] = "";

	memcpy(text, &record->words[RECORD_WORDS - 1], sizeof(text) - 1);
	header->type = header->type % 8 + (header->type & 8 ? TRACE_RECORD_MAP : 1);
	header->size = sizeof(*record);
	header->cpu %= info.nr_cpus;
	if (header->type == PMUSTALL_RECORD_SAMPLE) {
		record->sample.event %= info.nr_events;
		record->chain.size = sizeof(*record) - sizeof(record->sample);
		record->chain.nr %= record->chain.size / sizeof(uint64_t);
		record->chain.info %= record->chain.nr + 1;
	}
	if (header->type == TRACE_RECORD_MAP)
		trace_write_map(writer, &record->map, paths[record->map.path % ARRAY_SIZE(paths)]);
	else if (header->type == TRACE_RECORD_COMM)
		trace_write_comm(writer, &record->comm, text);
	else if (header->type == TRACE_RECORD_SYMBOL)
		trace_write_symbol(writer, &record->symbol, text, text + 4);
	else if (!trace_check_record(&info, header))
		trace_write(writer, header);
}

static struct trace_reader *make_trace(const uint8_t *data, size_t size)
{
	int fd = memfd_create("trace", MFD_CLOEXEC);
	struct trace_writer *writer = trace_writer_new(dup(fd), "trace", &info);
	union any_record record;
	struct error error;

	for (size_t at = 0; at + sizeof(record) <= size; at += sizeof(record)) {
		memcpy(&record, data + at, sizeof(record));
		write_record(writer, &record);
	}
	if (trace_writer_finish(writer, &error) || lseek(fd, 0, SEEK_SET))
		abort();
	return trace_open_fd(fd, "trace", TRACE_SYMBOLS_FIRST, &error);
}

static void print_everything(const struct ranking *ranking, const struct stacks *stacks,
			     const struct timeline *timeline)
{
	struct notes notes = notes_gather(ranking->samples, ranking);
	struct report report = { .samples = ranking->samples, .ranking = ranking, .notes = notes };
	struct export_view view = { ranking->samples, stacks, ranking, timeline, &notes };
	FILE *out = allocated(fopen("/dev/null", "we"));

	report_print_text(out, &report);
	report_print_json(out, &report);
	report_print_csv(out, &report);
	export_folded(out, &view);
	export_svg(out, &view);
	if (ranking->options.keys == (KEY_SYMBOL | KEY_CONTEXT))
		export_html(out, &view);
	fclose(out);
	notes_clear(&notes);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct trace_reader *reader = size > 2 ? make_trace(data + 2, size - 2) : NULL;
	struct samples_options options = { .observe = timeline_add };
	struct ranking_options keys = { .caller_depth = 3 };
	struct stacks stacks = { 0 };
	struct ranking *ranking;
	struct samples *samples;
	struct sample sample;
	struct error error;

	if (!reader)
		return 0;
	keys.keys = data[0] && data[1] & 2 ? data[0] : KEY_SYMBOL | KEY_CONTEXT;
	keys.by_total = data[1] & 1;
	options.observer = xcalloc(1, sizeof(struct timeline));
	samples = samples_open(reader, &options, &error);
	ranking = ranking_new(samples, &keys);
	while (samples_next(samples, &sample, &error) > 0) {
		ranking_add(ranking, &sample);
		stacks_add(&stacks, samples, &sample);
	}
	ranking_finish(ranking);
	stacks_finish(&stacks);
	print_everything(ranking, &stacks, options.observer);

	stacks_clear(&stacks);
	ranking_free(ranking);
	samples_close(samples);
	timeline_clear(options.observer);
	free(options.observer);
	return 0;
}
