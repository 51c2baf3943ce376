/* SPDX-License-Identifier: GPL-2.0 */
/* Events' names in formulas and in files, made comparable with no event list. */
#ifndef METRICS_SPELLING_H
#define METRICS_SPELLING_H

#include <stdbool.h>
#include <stdint.h>

enum {
	COUNTS_USER = 1,
	COUNTS_KERNEL = 2,
	COUNTS_BOTH = COUNTS_USER | COUNTS_KERNEL,
};

/* "cpu_core/NAME,cmask=1/u", "NAME:c1:u", "r19c" or "cpu/event=0x9c,umask=1/", taken apart. */
struct spelling {
	const char *core_type; /* "cpu_core", "cpu_atom", "cpu_lowpower" or NULL */
	char name[160]; /* empty if there is only an encoding; all of the text if it is foreign */
	uint64_t stem; /* a hash of the name, which is the same for NAME_P */
	uint64_t config, config_mask; /* the bits that terms gave */
	uint64_t extra;
	unsigned int modes; /* COUNTS_* */
	bool foreign; /* it is of another PMU than the core's, or has a term that we do not know */
};

/* A generic event gets its usual name. */
struct spelling spelling_parse(const char *text);

/* By name and terms, whatever the modes and the core types. */
bool spellings_agree(const struct spelling *one, const struct spelling *other);

/* As -e takes it: "NAME:c1:k", or with a @core_type "cpu_core/NAME:c1:k/". Free it. */
char *spelling_text(const struct spelling *spelling, const char *core_type);

/* Whether @word is among @words, which may be NULL, in any case and with any separators. */
bool match_word(const char *words, const char *word);

#endif
