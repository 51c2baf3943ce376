// SPDX-License-Identifier: GPL-2.0
/* What a function is called: the shortest name that tells it from the others of its file. */
#include <stdlib.h>
#include <string.h>

#include "symbols/demangle.h"
#include "symbols/symtab.h"
#include "util/hash.h"

/* The demangler gets no "@plt" or "@@VERSION", nor C++'s ".cold" or ".isra.0". Rust has dots within. */
static size_t mangled_length(const char *name)
{
	const char *hash = strstr(name, "17h");

	while (hash && (strspn(hash + 3, "0123456789abcdef") != 16 || hash[19] != 'E'))
		hash = strstr(hash + 1, "17h");
	return hash ? (size_t)(hash + 20 - name) : strcspn(name, ".@");
}

char *function_spell(const struct function *function, unsigned int details)
{
	const char *name = function->linkage_name, *suffix = name + mangled_length(name);
	char *mangled = *name == '_' ? allocated(strndup(name, suffix - name)) : NULL;
	char *plain = mangled ? demangle_name(mangled, details & DETAIL_PARAMETERS) : NULL;
	char *whole;

	if (plain)
		whole = xasprintf("%s%s%s", plain,
				  details & DETAIL_VARIANT ? demangle_variant(mangled) : "",
				  details & DETAIL_CLONE ? suffix : strchrnul(suffix, '@'));
	else
		whole = xstrdup(name);
	if (details & DETAIL_SOURCE && function->source)
		list_append(&whole, " ", "(%s)", basename(function->source));
	free(plain);
	free(mangled);
	return whole;
}

const char *function_name(struct function *function)
{
	if (!function->name && function->linkage_name[0] != '_' && !function->details)
		return function->linkage_name;
	if (!function->name)
		function->name = function_spell(function, function->details);
	return function->name;
}

struct namesake {
	const char *plain; /* interned */
	struct function *function;
};

static int compare_namesakes(const void *left, const void *right)
{
	const struct namesake *a = left, *b = right;

	return COMPARE((uintptr_t)a->plain, (uintptr_t)b->plain) ?:
		       strcmp(a->function->linkage_name, b->function->linkage_name);
}

/* The least that tells @b from @a. */
static unsigned int difference(const struct function *a, const struct function *b)
{
	const char *one = a->linkage_name, *other = b->linkage_name;
	size_t length = mangled_length(one), same = 0;

	if (!strcmp(one, other))
		return DETAIL_SOURCE;
	if (length == mangled_length(other) && !strncmp(one, other, length))
		return DETAIL_CLONE;
	while (one[same] == other[same])
		same++;
	/* The versions of a constructor or destructor differ in the digit of C1, D0 and so on. */
	if (same && strchr("CD", one[same - 1]) &&
	    strcmp(demangle_variant(one), demangle_variant(other)))
		return DETAIL_VARIANT;
	return DETAIL_PARAMETERS;
}

static void tell_apart(const struct namesake *group, size_t nr)
{
	unsigned int details = DETAIL_CLONE;

	for (size_t i = 1; i < nr; i++) {
		unsigned int detail = difference(group[i - 1].function, group[i].function);

		/* Overloaded constructors sort by their version first. */
		if (detail == DETAIL_VARIANT && nr > 2)
			detail |= DETAIL_PARAMETERS;
		if (detail != DETAIL_SOURCE) {
			details |= detail;
			continue;
		}
		group[i - 1].function->details = detail;
		group[i].function->details = detail;
	}
	for (size_t i = 0; i < nr; i++)
		group[i].function->details |= details;
}

void symtab_tell_apart(struct symtab *symtab)
{
	size_t nr = symtab_sort(symtab);
	struct namesake *all = xcalloc(nr + 1, sizeof(*all));
	struct hash_table names = { 0 }, firsts = { 0 };
	size_t nr_namesakes = 0;

	/* Most names are unique, and stay out of the sort. */
	for (size_t i = 0; i < nr; i++) {
		struct function *function = symtab->functions[i];
		char *spelled = function->linkage_name[0] == '_' ? function_spell(function, 0) :
								   NULL;
		const char *plain = hash_intern(&names, spelled ?: function->linkage_name);
		struct function *first = hash_get(&firsts, (uintptr_t)plain, 0);

		free(spelled);
		if (!first) {
			hash_set(&firsts, (uintptr_t)plain, 0, function);
			continue;
		}
		if (!first->details)
			all[nr_namesakes++] = (struct namesake){ plain, first };
		first->details = DETAIL_CLONE;
		all[nr_namesakes++] = (struct namesake){ plain, function };
	}
	qsort(all, nr_namesakes, sizeof(*all), compare_namesakes);
	for (size_t first = 0, end = 0; first < nr_namesakes; first = end) {
		while (end < nr_namesakes && all[end].plain == all[first].plain)
			end++;
		tell_apart(all + first, end - first);
	}
	hash_clear(&firsts, NULL);
	hash_clear(&names, free);
	free(all);
}
