// SPDX-License-Identifier: GPL-2.0
#include <stdarg.h>
#include <stdio.h>

#include "util/error.h"

int error_set(struct error *error, const char *format, ...)
{
	struct error fresh; /* An argument may be the text that is being replaced. */
	va_list args;

	va_start(args, format);
	vsnprintf(fresh.text, sizeof(fresh.text), format, args);
	va_end(args);
	*error = fresh;
	return -1;
}
