/* SPDX-License-Identifier: GPL-2.0 */
/* The columns that describe the loads and stores of a row or an instruction. */
#ifndef OUTPUT_ACCESSES_H
#define OUTPUT_ACCESSES_H

#include "output/printer.h"
#include "profile/accesses.h"

#define SHARING_ADVICE                                                                        \
	"A transfer is a sample that shows the line to have come from another CPU. In false " \
	"sharing the threads write different addresses, and 64 bytes of alignment part them."

struct column latency_column(struct printer *printer, const struct accesses *accesses,
			     const char *heading, int place);

/* What a row is sorted by, which also one without samples of its own has; else NULL. */
struct access_key {
	struct function *data;
	const char *level;
};

/* @accesses is NULL for a row that has none. The text has figures at @place, and names at @names_place. */
void put_accesses(struct printer *printer, const struct accesses *accesses, struct access_key key,
		  int place, int names_place);

#endif
