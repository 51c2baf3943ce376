/* SPDX-License-Identifier: GPL-2.0 */
/* Numbers in any locale's spelling. Each function gives NAN for text that is no number. */
#ifndef COUNTS_IMPORT_NUMBER_H
#define COUNTS_IMPORT_NUMBER_H

#include <stdbool.h>
#include <stddef.h>

#define DIGITS "0123456789"
#define BLANKS " \t"

/* For what may have a fraction: a lone point or comma is the decimal mark. */
double number_decimal(const char *text);

/* For counts: a lone point or comma before exactly three digits groups them. */
double number_count(const char *text);

/* The decimal that @text begins with, after blanks. */
double number_leading(const char *text);

/* The length of the number that starts @text, single spaces between its groups included. */
size_t number_length(const char *text);

bool number_is_digits(const char *text);

#endif
