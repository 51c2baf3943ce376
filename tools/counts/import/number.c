// SPDX-License-Identifier: GPL-2.0
/*
 * Numbers in any locale's spelling. The locale need not be known: perf prints a
 * count with no, two or six decimals and never three, so 575.803 is an integer.
 */
#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "counts/import/number.h"

#define LONGEST_NUMBER 64

bool number_is_digits(const char *text)
{
	return *text && !text[strspn(text, DIGITS)];
}

size_t number_length(const char *text)
{
	size_t length = strspn(text, DIGITS);

	while (length && text[length] && strchr(".,' ", text[length])) {
		size_t digits = strspn(text + length + 1, DIGITS);

		if (!digits || (text[length] == ' ' && digits != 3))
			break;
		length += 1 + digits;
	}
	return length;
}

/* The decimal mark among the first @length characters, or their end. */
static const char *find_mark(const char *text, size_t length, bool is_count)
{
	const char *first = text + strspn(text, DIGITS), *end = text + length, *last = end;

	while (last > first && isdigit((unsigned char)*--last))
		;
	if (first == end || !strchr(".,", *last))
		return end;
	if (first != last)
		return *first == *last ? end : last;
	return is_count && end - last == 4 && first - text <= 3 && *text != '0' ? end : last;
}

/* Groups have three digits; India's have two before the last, and Taiwan's four. */
static bool is_well_grouped(const char *text, const char *end)
{
	const char *first = text + strspn(text, DIGITS);
	size_t digits = 3;

	for (const char *at = first; at < end; at += 1 + digits) {
		digits = strspn(at + 1, DIGITS);
		if (*at != *first || digits < 2 || digits > 4)
			return false;
	}
	return digits > 2;
}

static double parse_unsigned(const char *text, bool is_count)
{
	size_t length = number_length(text);
	const char *mark = find_mark(text, length, is_count && !text[length]);
	char plain[LONGEST_NUMBER + 1], *end = plain;
	double value;

	/* Only an exponent may follow, as a spreadsheet writes it. */
	if (!length || strlen(text) > LONGEST_NUMBER || !strchr("eE", text[length]) ||
	    !is_well_grouped(text, mark))
		return NAN;
	for (const char *at = text; *at; at++) {
		if (at >= text + length || isdigit((unsigned char)*at))
			*end++ = *at;
		else if (at == mark)
			*end++ = '.';
	}
	*end = '\0';
	value = strtod(plain, &end);
	return *end || !isfinite(value) ? NAN : value;
}

static double parse(const char *text, bool is_count)
{
	return *text == '-' ? -parse_unsigned(text + 1, is_count) : parse_unsigned(text, is_count);
}

double number_decimal(const char *text)
{
	return parse(text, false);
}

double number_count(const char *text)
{
	return parse(text, true);
}

double number_leading(const char *text)
{
	char number[LONGEST_NUMBER];

	text += strspn(text, BLANKS);
	snprintf(number, sizeof(number), "%.*s", (int)strspn(text, DIGITS "-.,"), text);
	return number_decimal(number);
}
