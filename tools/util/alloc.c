// SPDX-License-Identifier: GPL-2.0
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "util/alloc.h"

#define HUGE_PAGE (2U << 20)

#define CHUNK_BYTES (64 << 10)

void *allocated(void *memory)
{
	if (!memory)
		errx(EXIT_FAILURE, "out of memory");
	return memory;
}

void *xcalloc(size_t nr, size_t size)
{
	return allocated(calloc(nr ? nr : 1, size));
}

static void *new_chunk(long size)
{
	return allocated(malloc(size));
}

void xobstack_init(struct obstack *memory)
{
	obstack_specify_allocation(memory, CHUNK_BYTES, 0, new_chunk, free);
}

void *xcalloc_table(size_t size)
{
	void *table = NULL;

	if (posix_memalign(&table, size < HUGE_PAGE ? CACHE_LINE : HUGE_PAGE, size))
		table = NULL;
	if (size >= HUGE_PAGE)
		madvise(allocated(table), size, MADV_HUGEPAGE);
	return memset(allocated(table), 0, size);
}

void *xreallocarray(void *memory, size_t nr, size_t size)
{
	return allocated(reallocarray(memory, nr ? nr : 1, size));
}

char *xstrdup(const char *text)
{
	return allocated(strdup(text));
}

char *xvasprintf(const char *format, va_list args)
{
	char *text;

	return allocated(vasprintf(&text, format, args) < 0 ? NULL : text);
}

char *xasprintf(const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	text = xvasprintf(format, args);
	va_end(args);
	return text;
}

void *array_grow(void *array, size_t nr, size_t size)
{
	/* The capacity is the next power of two, so it need not be stored. */
	if (!(nr & (nr - 1)))
		array = xreallocarray(array, 2 * nr, size);
	memset((char *)array + nr * size, 0, size);
	return array;
}

void list_take(char **text, const char *separator, char *item)
{
	char *longer = xasprintf("%s%s%s", *text ?: "", *text ? separator : "", item);

	free(*text);
	free(item);
	*text = longer;
}
