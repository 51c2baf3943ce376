/* SPDX-License-Identifier: GPL-2.0 */
/* Recognises a model's events, however a file spells them. */
#ifndef STALLS_MATCH_H
#define STALLS_MATCH_H

#include "metrics/topdown/model.h"

enum {
	COUNTS_USER = 1,
	COUNTS_KERNEL = 2,
};

/* "cpu_core/NAME,cmask=1/u", "NAME:c1:u", "r19c" or "cpu/event=0x9c,umask=1/", taken apart. */
struct spelling {
	const char *core_type; /* "cpu_core", "cpu_atom", "cpu_lowpower" or NULL */
	char name[96]; /* empty if there is only an encoding */
	uint64_t config, config_mask; /* the bits that terms gave */
	unsigned int modes; /* COUNTS_* */
	bool foreign; /* has a term that no model's event has */
};

struct spelling match_parse(const char *text);

/* NR_ROLES if it plays none. A bare encoding means nothing unless the CPU is @known. */
enum role match_role(const struct stalls_model *model, const struct spelling *spelling, bool known);

/* Whether @word is among @words, which may be NULL, in any case and with any separators. */
bool match_word(const char *words, const char *word);

#endif
