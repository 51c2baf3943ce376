// SPDX-License-Identifier: GPL-2.0
/* Kept apart, since libiberty has an xcalloc() of its own; these calls do not link it in. */
#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#if __has_include(<libiberty/demangle.h>)
#include <libiberty/demangle.h>
#else
#include <demangle.h> /* Fedora's place for it */
#endif

#include "symbols/demangle.h"

/*
 * Rust's legacy mangling spells a character as $uHEX$. libiberty gives up on a name's part at the
 * first that is not ASCII, so these pass through it with this letter for their dollar signs.
 */
#define DISGUISE 'Q'

/* The length of an escape of a character beyond ASCII at @text, or 0. */
static size_t wide_escape(const char *text, char delimiter, unsigned long *code)
{
	char *end;

	if (text[0] != delimiter || text[1] != 'u' || !isxdigit((unsigned char)text[2]))
		return 0;
	*code = strtoul(text + 2, &end, 16);
	return *end == delimiter && *code >= 0x80 && *code <= 0x10ffff ? end + 1 - text : 0;
}

static char *put_utf8(char *to, unsigned long code)
{
	int more = 1 + (code >= 0x800) + (code >= 0x10000);

	*to++ = (char)(0xff80 >> more | code >> 6 * more);
	while (more--)
		*to++ = (char)(0x80 | (code >> 6 * more & 0x3f));
	return to;
}

static void decode_disguised(char *name)
{
	char *to = name;
	unsigned long code;

	for (const char *from = name; *from;) {
		/* A part that begins with an escape has an underscore before it. */
		bool padded = *from == '_' && (to == name || to[-1] == ':');
		size_t length = wide_escape(from + padded, DISGUISE, &code);

		if (length) {
			from += padded + length;
			to = put_utf8(to, code);
		} else {
			*to++ = *from++;
		}
	}
	*to = '\0';
}

static char *demangle_rust(const char *name, int options)
{
	char *copy = strstr(name, "$u") ? strdup(name) : NULL, *plain;
	unsigned long code;

	if (!copy)
		return rust_demangle(name, options);
	for (char *at = copy; *at; at++) {
		size_t length = wide_escape(at, '$', &code);

		if (length) {
			at[0] = DISGUISE;
			at[length - 1] = DISGUISE;
		}
	}
	plain = rust_demangle(copy, options);
	if (plain)
		decode_disguised(plain);
	free(copy);
	return plain;
}

char *demangle_name(const char *name, bool in_full)
{
	/* Rust first, since its older names are valid C++ too. */
	return demangle_rust(name, in_full ? DMGL_VERBOSE : DMGL_NO_OPTS) ?:
		       cplus_demangle_v3(name, in_full ? DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP :
							 DMGL_NO_OPTS);
}

const char *demangle_variant(const char *name)
{
	if (is_gnu_v3_mangled_dtor(name) == gnu_v3_deleting_dtor)
		return " [deleting]";
	if (is_gnu_v3_mangled_dtor(name) == gnu_v3_base_object_dtor ||
	    is_gnu_v3_mangled_ctor(name) == gnu_v3_base_object_ctor)
		return " [base]";
	return "";
}
