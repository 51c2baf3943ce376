// SPDX-License-Identifier: GPL-2.0
/* Draws a strip for each CPU: its events over time, and below them when it was awake. */
#include <math.h>

#include "output/export/markup.h"
#include "util/text.h"

/* In the units of the strip's viewBox, where a bin is 1 wide. */
#define BARS_HEIGHT 40
#define AWAKE_TOP 42
#define AWAKE_HEIGHT 8
#define NR_TICKS 5

static const struct {
	const char *class, *legend;
} activities[NR_ACTIVITIES] = {
	[ACTIVITY_USER] = { "user", "user" },
	[ACTIVITY_KERNEL] = { "kernel", "kernel" },
	[ACTIVITY_IRQ] = { "irq", "interrupts" },
	[ACTIVITY_IDLE] = { "idle", "idle task" },
};

static double fullest_bin(const struct timeline *timeline)
{
	double most = 0;

	for (size_t cpu = 0; cpu < TRACE_MAX_CPUS; cpu++)
		for (size_t i = 0; timeline->cpus[cpu] && i < timeline->nr_bins; i++)
			most = fmax(most, events_below(&timeline->cpus[cpu][i], NR_ACTIVITIES));
	return most;
}

static void print_column(FILE *out, size_t bin, double bottom, double height)
{
	if (height > 0)
		fprintf(out, "M%zu %.1fh1v%.1fh-1z", bin, bottom, -height);
}

static void print_strip(FILE *out, const struct time_bin *bins, size_t nr, double scale)
{
	fprintf(out, "<svg viewBox=\"0 0 %zu %d\" preserveAspectRatio=\"none\">", nr,
		AWAKE_TOP + AWAKE_HEIGHT);
	fputs("<path class=\"gap\" d=\"", out);
	for (size_t i = 0; i < nr; i++)
		print_column(out, i, BARS_HEIGHT, bins[i].gap ? BARS_HEIGHT : 0);
	for (int activity = 0; activity < NR_ACTIVITIES; activity++) {
		fprintf(out, "\"/><path class=\"%s\" d=\"", activities[activity].class);
		for (size_t i = 0; i < nr; i++)
			print_column(out, i, BARS_HEIGHT - scale * events_below(&bins[i], activity),
				     scale * bins[i].events[activity]);
	}
	fputs("\"/><path class=\"awake\" d=\"", out);
	for (size_t i = 0; i < nr; i++)
		if (bins[i].span > 0)
			print_column(out, i, AWAKE_TOP + AWAKE_HEIGHT,
				     AWAKE_HEIGHT * (1 - bins[i].idle / bins[i].span));
	fputs("\"/></svg>", out);
}

static void print_legend(FILE *out, const struct summary *summary)
{
	fputs("<p class=\"legend\">", out);
	for (int activity = 0; activity < NR_ACTIVITIES; activity++)
		fprintf(out, "<i class=\"%s\"></i>%s", activities[activity].class,
			activities[activity].legend);
	if (summary->residency.span)
		fputs("<i class=\"awake\"></i>time awake, measured", out);
	if (summary->losses.samples || summary->losses.others || summary->losses.throttles)
		fputs("<i class=\"gap\"></i>lost or throttled", out);
	fputs("</p>\n", out);
}

static void print_scale(FILE *out, const struct export_view *view, double bin_seconds, double most)
{
	const char *separator = "";
	bool is_clock = false;

	fputs("<p class=\"note\">A column holds the ", out);
	for (unsigned int i = 0; i < view->samples->info->nr_events; i++) {
		if (!view->timeline->has_event[i])
			continue;
		markup_element(out, separator, view->samples->info->events[i].name, "");
		is_clock = event_is_clock(view->samples, i);
		separator = " or ";
	}
	fprintf(out, " of %.3g ms; the tallest has ", 1e3 * bin_seconds);
	if (is_clock)
		fprintf(out, "%.3g ms.</p>\n", most / 1e6);
	else
		fprintf(out, "%s.</p>\n", text_grouped((uint64_t)round(fmin(most, 1e19))).text);
}

void timeline_print(FILE *out, const struct export_view *view)
{
	const struct summary *summary = &view->samples->summary;
	const struct timeline *timeline = view->timeline;
	double bin_seconds = ldexp(1e-9, (int)timeline->shift);
	double first = (double)(timeline->start - summary->start) / 1e9;
	double most = fullest_bin(timeline);

	print_legend(out, summary);
	fputs("<div class=\"timeline\">\n", out);
	for (unsigned int cpu = 0; cpu < view->samples->info->nr_cpus; cpu++) {
		const struct residency *residency = &summary->residency_by_cpu[cpu];

		if (!timeline->cpus[cpu])
			continue;
		fprintf(out, "<b>CPU %u</b>", cpu);
		print_strip(out, timeline->cpus[cpu], timeline->nr_bins,
			    BARS_HEIGHT / fmax(most, 1));
		fprintf(out, residency->span ? "<span>%.1f%% idle</span>\n" : "<span></span>\n",
			residency_percent(residency));
	}
	fputs("<b></b><div class=\"axis\">", out);
	for (int tick = 0; tick < NR_TICKS; tick++)
		fprintf(out, "<span>%.3f s</span>",
			first + bin_seconds * (double)timeline->nr_bins * tick / (NR_TICKS - 1));
	fputs("</div></div>\n", out);
	print_scale(out, view, bin_seconds, most);
}
