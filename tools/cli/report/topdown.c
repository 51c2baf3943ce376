// SPDX-License-Identifier: GPL-2.0
/* The columns that a row gains in a trace of record --topdown. */
#include <string.h>

#include "cli/report/report.h"

#define HEADING_WIDTH 8
#define DIGITS "%.4f"

/* "Backend" of "Backend bound", and "Bad spec" of "Bad speculation". */
static const char *heading_of(struct printer *printer, const char *label)
{
	return cell(printer, "%.*s",
		    HEADING_WIDTH -
			    (strlen(label) > HEADING_WIDTH && label[HEADING_WIDTH - 1] == ' '),
		    label);
}

/* Errors are rounded up, so that no figure looks exact. */
static const char *figure_cell(struct printer *printer, struct bounded figure, int decimals)
{
	double unit = pow(10, -decimals);

	if (isnan(figure.value))
		return "-";
	return cell(printer, "%3.*f +-%.*f", decimals, figure.value, decimals,
		    ceil(bounded_error(figure) / unit) * unit);
}

static void put_bounds(struct printer *printer, const struct row_breakdown *breakdown, bool high)
{
	open_object(printer, high ? "stalls_high" : "stalls_low");
	for (unsigned int i = 0; i < breakdown->nr_nodes; i++) {
		const struct level1_node *node = &breakdown->nodes[i];
		double bound = high ? node->percent.high : node->percent.low;

		put_some_columns(printer,
				 &(struct column){ node->key, as_real(bound), .digits = DIGITS },
				 1);
	}
	close_object(printer);
}

static void put_nodes(struct printer *printer, const struct row_breakdown *breakdown, int place)
{
	const struct level1_node *nodes = breakdown->nodes, *end = nodes + breakdown->nr_nodes;

	open_object(printer, "stalls");
	for (const struct level1_node *node = nodes; node < end; node++) {
		const struct column column[] = {
			{ node->key, as_real(node->percent.value), heading_of(printer, node->label),
			  -HEADING_WIDTH, figure_cell(printer, node->percent, 0), .place = place,
			  .digits = DIGITS },
		};

		put_columns(printer, column);
	}
	close_object(printer);
	put_bounds(printer, breakdown, false);
	put_bounds(printer, breakdown, true);
}

void report_put_topdown(struct printer *printer, const struct row_breakdown *breakdown, int place)
{
	const struct column columns[] = {
		{ "ipc", as_real(breakdown->ipc.value), "IPC", -1,
		  figure_cell(printer, breakdown->ipc, 2), .place = place, .digits = DIGITS },
		{ "ipc_low", as_real(breakdown->ipc.low), .digits = DIGITS },
		{ "ipc_high", as_real(breakdown->ipc.high), .digits = DIGITS },
		{ "skid_percent", as_real(breakdown->skid_percent), "", 1,
		  breakdown->skid_percent >= LARGE_SKID_PERCENT ? "~" : "", .place = place,
		  .style = STYLE_YELLOW, .digits = DIGITS },
	};

	put_nodes(printer, breakdown, place);
	put_columns(printer, columns);
}
