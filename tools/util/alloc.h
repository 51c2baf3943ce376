/* SPDX-License-Identifier: GPL-2.0 */
/* Allocation that ends the program when memory runs out, and growing arrays and text. */
#ifndef UTIL_ALLOC_H
#define UTIL_ALLOC_H

#include <obstack.h>
#include <stdarg.h>
#include <stddef.h>

#ifndef ARRAY_SIZE
#define ARRAY_SIZE(array) (sizeof(array) / sizeof(*(array)))
#endif

/* -1, 0 or 1, as qsort() wants it, for numbers of any type. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))

/* Passes on what an allocating call returned, unless that is NULL. */
__attribute__((returns_nonnull)) void *allocated(void *memory);

__attribute__((returns_nonnull)) void *xcalloc(size_t nr, size_t size);
__attribute__((returns_nonnull)) void *xreallocarray(void *memory, size_t nr, size_t size);
__attribute__((returns_nonnull)) char *xstrdup(const char *text);
__attribute__((returns_nonnull, format(printf, 1, 2))) char *xasprintf(const char *format, ...);
__attribute__((returns_nonnull, format(printf, 1, 0))) char *xvasprintf(const char *format,
									va_list args);

#define CACHE_LINE 64

/* Zeroed memory for a table that is read at random: aligned, and in huge pages if it is large. */
__attribute__((returns_nonnull)) void *xcalloc_table(size_t size);

/*
 * Makes room for element @nr of an array that has only ever grown this way, and
 * zeroes it: `rows = array_grow(rows, nr_rows, sizeof(*rows)); row = &rows[nr_rows++];`
 */
__attribute__((returns_nonnull)) void *array_grow(void *array, size_t nr, size_t size);

/* For many small things that end together, with obstack_free(). They take no header each. */
void xobstack_init(struct obstack *memory);

/* Appends a formatted item to the allocated *@text, after @separator unless *@text is NULL. */
#define list_append(text, separator, ...) list_take(text, separator, xasprintf(__VA_ARGS__))
void list_take(char **text, const char *separator, char *item);

#endif
