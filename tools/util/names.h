/* SPDX-License-Identifier: GPL-2.0 */
/* Tools disagree on letter case and on '.', ':', '_' and '-'. Here those make no difference. */
#ifndef UTIL_NAMES_H
#define UTIL_NAMES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Whole files are folded, so this has no branch to mispredict. */
static inline char name_fold_letter(char letter)
{
	bool separator = (letter == '.') | (letter == ':') | (letter == '-');
	bool upper = (unsigned char)(letter - 'A') <= 'Z' - 'A';

	return (char)(letter + upper * ('a' - 'A') + separator * ('_' - letter));
}

bool names_equal(const char *one, const char *other);
bool names_begin_alike(const char *one, const char *other, size_t length);

/* Equal for names that are, in their first @length letters. */
uint64_t name_hash(const char *name, size_t length);

/* Rewrites @text in lower case, with '_' for every separator. Returns it. */
char *name_fold(char *text);

#endif
