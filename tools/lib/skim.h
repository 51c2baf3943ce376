/* SPDX-License-Identifier: GPL-2.0 */
/* A drain for the recorder, to which a call for each record is a quarter of its cost. Not installed. */
#ifndef LIB_SKIM_H
#define LIB_SKIM_H

#include <libpmustall.h>

/*
 * Takes as many whole records as it likes from the start of the @size bytes at @records, which
 * nobody has checked, and returns their size.
 */
typedef size_t (*pmustall_skim_fn)(const void *records, size_t size, void *data);

/* As pmustall_drain(), but @visit gets only the records that @skim, if it is not NULL, stops at. */
int pmustall_skim(struct pmustall *handle, pmustall_skim_fn skim, pmustall_visit_fn visit,
		  void *data);

#endif
