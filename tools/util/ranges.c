// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <stdlib.h>

#include "util/ranges.h"

/* Returns what follows the number, or NULL. */
static const char *parse_id(const char *text, uint32_t *id)
{
	char *end;
	unsigned long long value = strtoull(text, &end, 10);

	*id = value;
	return isdigit((unsigned char)*text) && value <= UINT32_MAX ? end : NULL;
}

bool ranges_next(const char **list, struct id_range *range)
{
	const char *at = parse_id(*list, &range->first);

	range->last = range->first;
	if (at && *at == '-')
		at = parse_id(at + 1, &range->last);
	if (!at || range->last < range->first)
		return false;
	*list = at + (*at == ',' && at[1]);
	return true;
}

bool ranges_are_valid(const char *list)
{
	struct id_range range;

	while (ranges_next(&list, &range))
		if (!*list)
			return true;
	return false;
}
