/* SPDX-License-Identifier: GPL-2.0 */
/* Users' bytes as harmless text, and the pieces that output for people is made of. */
#ifndef UTIL_TEXT_H
#define UTIL_TEXT_H

#include <stdint.h>
#include <stdio.h>

/* A copy in valid UTF-8, with controls, also of direction, and stray bytes as \xNN. Free it. */
char *text_printable(const char *bytes);

/* The columns of a terminal that text_printable(@bytes) takes. */
int text_width(const char *bytes);

/*
 * text_printable(@name) in at most @columns. Template arguments go first, from the innermost on,
 * then parameters, namespaces, and the name's end.
 */
char *text_shortened(const char *name, int columns);

/* The size of the terminal that @out is, else zeroes. */
struct screen_size {
	int rows, columns;
};

struct screen_size text_screen(FILE *out);

/* For formats: `text_printf(out, STYLE_BOLD "%s" STYLE_PLAIN "\n", name)`. */
#define STYLE_PLAIN "\033[0m"
#define STYLE_BOLD "\033[1m"
#define STYLE_DIM "\033[2m"
#define STYLE_RED "\033[31m"
#define STYLE_GREEN "\033[32m"
#define STYLE_YELLOW "\033[33m"

/* @style if @out is a terminal and NO_COLOR is unset, else "". */
const char *text_style(FILE *out, const char *style);

/* Like fprintf(), but the arguments are made printable: only @format can hold \n or a style. */
__attribute__((format(printf, 2, 3))) void text_printf(FILE *out, const char *format, ...);

/* Prints a paragraph, made printable, in lines of at most 80 columns indented by @indent. */
__attribute__((format(printf, 3, 4))) void text_wrap(FILE *out, int indent, const char *format,
						     ...);

/* "1,234,567" in every locale: `printf("%s", text_grouped(count).text)`. */
struct grouped {
	char text[28];
};

struct grouped text_grouped(uint64_t value);

/* A bar that fills @share (0 to 1) of @width columns, which are at most 40. */
const char *text_bar(double share, int width);

#endif
