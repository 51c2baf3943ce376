/* SPDX-License-Identifier: GPL-2.0 */
/* One value of a result, before any format is chosen. */
#ifndef OUTPUT_VALUE_H
#define OUTPUT_VALUE_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

struct value {
	enum {
		VALUE_ABSENT, /* JSON leaves out its key */
		VALUE_NULL,
		VALUE_TEXT,
		VALUE_U64,
		VALUE_ID, /* it names something, as a pid or a line does, so its digits are not grouped */
		VALUE_HEX,
		VALUE_REAL,
		VALUE_BOOL,
	} type;
	union {
		const char *text; /* any bytes; it is not copied */
		uint64_t number;
		double real;
	};
};

#define NULL_VALUE ((struct value){ .type = VALUE_NULL })
#define as_u64(n) ((struct value){ VALUE_U64, .number = (n) })
#define as_id(n) ((struct value){ VALUE_ID, .number = (int64_t)(n) })
#define as_hex(n) ((struct value){ VALUE_HEX, .number = (n) })
#define as_bool(truth) ((struct value){ VALUE_BOOL, .number = !!(truth) })

/* These evaluate the value only if the condition holds. */
#define null_unless(known, it) ((known) ? (it) : NULL_VALUE)
#define absent_unless(present, it) ((present) ? (it) : (struct value){ .type = VALUE_ABSENT })

static inline struct value as_text(const char *text)
{
	return null_unless(text, ((struct value){ VALUE_TEXT, .text = text }));
}

static inline struct value as_nonzero(uint64_t number)
{
	return null_unless(number, as_u64(number));
}

/* NAN stands for "unknown". */
static inline struct value as_real(double real)
{
	return null_unless(isfinite(real), ((struct value){ VALUE_REAL, .real = real }));
}

/* An integer with all its digits, if it is one. */
static inline struct value as_count(double count)
{
	return count >= 0 && count < 0x1p64 && count == floor(count) ? as_u64((uint64_t)count) :
								       as_real(count);
}

/* @value as programs read it, without quotes; NULL if there is none. It may be put in @buffer. */
#define VALUE_TEXT_SIZE 32
const char *value_text(const struct value *value, char buffer[VALUE_TEXT_SIZE]);

#endif
