// SPDX-License-Identifier: GPL-2.0
#include <stdint.h>

#include "util/names.h"

bool names_begin_alike(const char *one, const char *other, size_t length)
{
	for (; length && name_fold_letter(*one) == name_fold_letter(*other);
	     one++, other++, length--)
		if (!*one)
			return true;
	return !length;
}

bool names_equal(const char *one, const char *other)
{
	return names_begin_alike(one, other, SIZE_MAX);
}

char *name_fold(char *text)
{
	for (char *at = text; *at; at++)
		*at = name_fold_letter(*at);
	return text;
}

uint64_t name_hash(const char *name, size_t length)
{
	uint64_t hash = 0xcbf29ce484222325ULL;

	while (length--)
		hash = (hash ^ (unsigned char)name_fold_letter(*name++)) * 0x100000001b3ULL;
	return hash;
}
