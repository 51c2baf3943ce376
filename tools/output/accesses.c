// SPDX-License-Identifier: GPL-2.0
/* docs/memory.md lists the keys. */
#include "output/accesses.h"

static const char *figure_cell(struct printer *printer, double figure, const char *unit)
{
	return isnan(figure) ? "" : cell(printer, "%.0f%s", figure, unit);
}

struct column latency_column(struct printer *printer, const struct accesses *accesses,
			     const char *heading, int place)
{
	double latency = accesses_latency(accesses);

	return (struct column){
		"latency", as_real(latency), heading,	      7, figure_cell(printer, latency, ""),
		.gap = 1,  .place = place,   .digits = "%.2f"
	};
}

/* A name that does not hold for all of the row says for how much it does. */
static const char *part_cell(struct printer *printer, const char *name, double percent)
{
	if (percent < 99.5)
		return cell(printer, "%s (%.0f%%)", name, percent);
	return name ?: "";
}

void put_accesses(struct printer *printer, const struct accesses *known, struct access_key key,
		  int place, int names_place)
{
	const struct accesses none = { 0 }, *accesses = known ?: &none;
	struct function *data = key.data ?: (struct function *)accesses->data.which;
	const char *name = data ? function_name(data) : NULL;
	const char *level = key.level ?: accesses->level.which;
	double data_percent = accesses_percent(accesses, accesses->data);
	double level_percent = accesses_percent(accesses, accesses->level);
	double walked = accesses_tlb_miss_percent(accesses);
	const struct column columns[] = {
		{ "data", as_text(name), "Data", -16, part_cell(printer, name, data_percent),
		  .gap = 1, .place = names_place },
		{ "data_object", null_unless(data && data->end, as_text(data->object->path)) },
		{ "data_percent", as_real(data_percent), .digits = "%.4f" },
		{ "level", as_text(level), "Level", -10, part_cell(printer, level, level_percent),
		  .gap = 1, .place = names_place },
		{ "level_percent", as_real(level_percent), .digits = "%.4f" },
		latency_column(printer, accesses, "Latency", place),
		{ "tlb_miss_percent", as_real(walked), "TLB miss", 8,
		  figure_cell(printer, walked, "%"), .gap = 1, .place = place, .digits = "%.4f" },
		{ "loads", as_count(accesses->loads), .digits = "%.15g" },
		{ "stores", as_count(accesses->stores), .digits = "%.15g" },
	};

	put_columns(printer, columns);
}
