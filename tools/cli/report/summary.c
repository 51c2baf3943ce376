// SPDX-License-Identifier: GPL-2.0
/* The sections of a report beside its rows: skid, contexts and idle time, in text and JSON. */
#include "cli/report/report.h"
#include "events/event.h"
#include "output/notes.h"

#define BAR_WIDTH 30

/* From these shares on, a section is printed without being asked for. */
#define NOTABLE_SKID 0.5 /* of the mean period, at the 99th percentile */
#define NOTABLE_OUTSIDE_TASKS 0.1
#define NOTABLE_IDLE_EDGES 0.01

static void put_bins(struct printer *printer, const struct overshoot *overshoot)
{
	struct overshoot_bin bins[OVERSHOOT_MAX_BINS];
	size_t nr = overshoot_histogram(overshoot, bins);

	open_array(printer, "histogram");
	for (const struct overshoot_bin *bin = bins; bin < bins + nr; bin++) {
		double share = (double)bin->samples / (double)overshoot->nr;
		const struct column columns[] = {
			{ "low", as_u64(bin->low), "", 17,
			  cell(printer, "%s", overshoot_bin_name(bin).text) },
			{ "high", as_u64(bin->high) },
			{ "samples", as_u64(bin->samples), "", 10 },
			{ .heading = "", 7, cell(printer, "%.1f%%", 100 * share), .gap = 1 },
			{ .heading = "", 0, text_bar(share, BAR_WIDTH), .style = STYLE_GREEN },
		};

		put_row(printer, columns);
	}
	close_array(printer);
}

static void put_distance(struct printer *printer, const struct overshoot *apart)
{
	uint64_t median = overshoot_quantile(apart, 0.5), p99 = overshoot_quantile(apart, 0.99);

	say(printer, "  in the same function: median %s bytes away, 99th percentile %s, most %s\n",
	    text_grouped(median).text, text_grouped(p99).text, text_grouped(apart->max).text);
	open_object(printer, "bytes_apart");
	put(printer, "min", as_u64(apart->min));
	put(printer, "median", as_u64(median));
	put(printer, "p99", as_u64(p99));
	put(printer, "max", as_u64(apart->max));
	close_object(printer);
}

static void say_exact(struct printer *printer, const struct event_summary *event, const char *name)
{
	say(printer, STYLE_BOLD "Exact addresses of %s" STYLE_PLAIN ": %s of %s samples have one\n",
	    name, text_grouped(event->exact - event->one_late).text,
	    text_grouped((uint64_t)event->all.samples).text);
}

static void put_exact(struct printer *printer, const struct event_summary *event, const char *name)
{
	uint64_t compared = event->apart.nr + event->exact_elsewhere;

	say(printer, "\n");
	say_exact(printer, event, name);
	if (compared)
		say(printer,
		    "  of %s interrupts whose address is known, %.1f%% landed in another function\n",
		    text_grouped(compared).text,
		    100 * (double)event->exact_elsewhere / (double)compared);
	open_object(printer, "exact");
	put(printer, "samples", as_u64(event->exact - event->one_late));
	put(printer, "one_late", as_u64(event->one_late));
	put(printer, "landed_in_function", as_u64(event->apart.nr));
	put(printer, "landed_elsewhere", as_u64(event->exact_elsewhere));
	if (event->apart.nr)
		put_distance(printer, &event->apart);
	else
		put(printer, "bytes_apart", NULL_VALUE);
	close_object(printer);
}

void report_put_overshoot(struct printer *printer, const struct samples *samples,
			  unsigned int index)
{
	const struct overshoot *overshoot = &samples->summary.events[index].overshoot;
	uint64_t unmeasured = (uint64_t)samples->summary.events[index].all.samples - overshoot->nr;
	uint64_t median, p99;

	if (request_is_precise(&samples->info->events[index].event))
		put_exact(printer, &samples->summary.events[index],
			  samples->info->events[index].name);
	say(printer, HEADING("Skid: overshoot of %s"), samples->info->events[index].name);
	if (!overshoot->nr) {
		say(printer, " was not measured\n");
		put(printer, "overshoot", NULL_VALUE);
		return;
	}
	median = overshoot_quantile(overshoot, 0.5);
	p99 = overshoot_quantile(overshoot, 0.99);
	say(printer, ", in %s\n  least %s, median %s, 99th percentile %s, most %s",
	    event_is_clock(samples, index) ? "ns" : "events", text_grouped(overshoot->min).text,
	    text_grouped(median).text, text_grouped(p99).text, text_grouped(overshoot->max).text);
	say(printer, unmeasured ? "; not measured in %s samples\n" : "\n",
	    text_grouped(unmeasured).text);
	open_object(printer, "overshoot");
	put(printer, "samples", as_u64(overshoot->nr));
	put(printer, "min", as_u64(overshoot->min));
	put(printer, "median", as_u64(median));
	put(printer, "p99", as_u64(p99));
	put(printer, "max", as_u64(overshoot->max));
	put(printer, "mean", as_real(overshoot->sum / (double)overshoot->nr));
	put_bins(printer, overshoot);
	close_object(printer);
}

void report_put_contexts(struct printer *printer, const struct samples *samples, unsigned int index)
{
	const struct event_summary *event = &samples->summary.events[index];

	if (!has_contexts(event)) {
		put(printer, "contexts", NULL_VALUE);
		return;
	}
	say(printer, HEADING("Contexts of %s") "\n", samples->info->events[index].name);
	open_object(printer, "contexts");
	for (unsigned int context = 0; context < NR_CONTEXTS; context++) {
		const struct tally *tally = &event->by_context[context];
		const struct column columns[] = {
			{ NULL, as_text(trace_context_name(context)), "", -11, .place = -1 },
			{ NULL, as_u64((uint64_t)tally->samples), "", 10, .gap = 1 },
			{ NULL, as_text(context_meaning(context)), "" },
		};

		if (tally->samples <= 0)
			continue;
		open_named_row(printer, trace_context_name(context));
		put_share(printer, tally, event_share(event, tally), "", 0);
		put_columns(printer, columns);
		close_row(printer);
	}
	close_object(printer);
}

/* A @cpu of -1 stands for all. */
static void put_residency(struct printer *printer, const struct residency *residency, int cpu)
{
	double percent = residency_percent(residency);
	const struct column columns[] = {
		{ "cpu", absent_unless(cpu >= 0, as_u64(cpu)), "", -8,
		  cell(printer, "CPU %d", cpu) },
		{ "span", as_u64(residency->span) },
		{ "idle", as_u64(residency->idle) },
		{ "percent", as_real(percent), "", 7, cell(printer, "%.1f%%", percent), .gap = 1 },
		{ .heading = "", 0, text_bar(percent / 100, BAR_WIDTH), .style = STYLE_GREEN },
	};

	put_columns(printer, columns);
}

static void say_idle_time(struct printer *printer, const struct residency *all)
{
	say(printer, STYLE_BOLD "Idle time" STYLE_PLAIN ": %.1f%% of %.3f CPU seconds\n",
	    residency_percent(all), (double)all->span / 1e9);
}

void report_put_idle(struct printer *printer, const struct samples *samples)
{
	const struct residency *all = &samples->summary.residency;
	bool json = printer->format == FORMAT_JSON;

	if (!all->span) {
		put(printer, "idle", NULL_VALUE);
		return;
	}
	say(printer, "\n");
	say_idle_time(printer, all);
	open_object(printer, "idle");
	if (json)
		put_residency(printer, all, -1);
	open_array(printer, "by_cpu");
	for (unsigned int cpu = 0; cpu < samples->info->nr_cpus; cpu++) {
		const struct residency *residency = &samples->summary.residency_by_cpu[cpu];

		/* The text has told of an only CPU already. */
		if (!residency->span || (!json && residency->span == all->span))
			continue;
		open_row(printer);
		put_residency(printer, residency, (int)cpu);
		close_row(printer);
	}
	close_array(printer);
	close_object(printer);
}

static double context_share(const struct event_summary *event, unsigned int context)
{
	return event->by_context[context].weight / event->all.weight;
}

static bool skid_matters(const struct event_summary *event)
{
	return event->one_late ||
	       (event->overshoot.nr && (double)overshoot_quantile(&event->overshoot, 0.99) >
					       NOTABLE_SKID * event->events / event->all.samples);
}

static bool idle_edges_matter(const struct event_summary *event)
{
	return context_share(event, PMUSTALL_CONTEXT_IDLE_ENTRY) +
		       context_share(event, PMUSTALL_CONTEXT_IDLE_WAKEUP) >=
	       NOTABLE_IDLE_EDGES;
}

static bool shows_skid(const struct report *report, unsigned int index)
{
	return report->verbose || skid_matters(&report->samples->summary.events[index]);
}

static bool shows_contexts(const struct report *report, unsigned int index)
{
	const struct event_summary *event = &report->samples->summary.events[index];

	if (!has_contexts(event) ||
	    event->by_context[PMUSTALL_CONTEXT_TASK].samples >= event->all.samples)
		return false;
	return report->verbose ||
	       1 - context_share(event, PMUSTALL_CONTEXT_TASK) >= NOTABLE_OUTSIDE_TASKS;
}

static void say_skid(struct printer *printer, const struct samples *samples, unsigned int index)
{
	const struct event_summary *event = &samples->summary.events[index];
	const char *name = samples->info->events[index].name;

	if (request_is_precise(&samples->info->events[index].event))
		say_exact(printer, event, name);
	else if (event->overshoot.nr)
		say(printer,
		    STYLE_BOLD "Skid of %s" STYLE_PLAIN ": median %s, 99th percentile %s %s\n",
		    name, text_grouped(overshoot_quantile(&event->overshoot, 0.5)).text,
		    text_grouped(overshoot_quantile(&event->overshoot, 0.99)).text,
		    event_is_clock(samples, index) ? "ns" : "events");
}

static void print_in_brief(struct printer *printer, const struct report *report)
{
	const struct samples *samples = report->samples;
	bool lacks_callers = report_has_chains(report) && !report->all_callers &&
			     !report->caller_rows;

	if (!samples->summary.samples && !samples->summary.residency.span)
		return;
	say(printer, "\n");
	for (unsigned int i = 0; i < samples->info->nr_events; i++)
		if (event_has_profile(samples, i) && !shows_skid(report, i))
			say_skid(printer, samples, i);
	if (samples->summary.residency.span)
		say_idle_time(printer, &samples->summary.residency);
	say(printer, STYLE_DIM "%s-v adds details and explanations." STYLE_PLAIN "\n",
	    lacks_callers ? "-g shows the callers; " : "");
}

void report_print_summary(struct printer *printer, const struct report *report)
{
	const struct samples *samples = report->samples;
	bool explain_skid = report->verbose, explain_idle = report->verbose;

	for (unsigned int i = 0; i < samples->info->nr_events; i++) {
		if (event_has_profile(samples, i) && shows_skid(report, i)) {
			report_put_overshoot(printer, samples, i);
			explain_skid = true;
		}
	}
	if (explain_skid)
		notes_print_text(printer->out, &report->notes, NOTE_OVERSHOOT);
	for (unsigned int i = 0; i < samples->info->nr_events; i++) {
		if (!event_has_profile(samples, i))
			continue;
		if (shows_contexts(report, i))
			report_put_contexts(printer, samples, i);
		explain_idle |= idle_edges_matter(&samples->summary.events[i]);
	}
	if (report->verbose)
		report_put_idle(printer, samples);
	if (explain_idle)
		notes_print_text(printer->out, &report->notes, NOTE_IDLE);
	if (!report->verbose)
		print_in_brief(printer, report);
}
