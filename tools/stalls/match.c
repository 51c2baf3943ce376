// SPDX-License-Identifier: GPL-2.0
/* Works from the models' own tables, so that a file reads the same with no event catalog. */
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "stalls/match.h"
#include "util/alloc.h"

#define EVENT_BITS 0xf000000ffULL /* AMD's upper four stand apart */
#define CMASK_SHIFT 24

static const struct {
	const char *name;
	unsigned int shift;
	uint64_t mask;
} fields[] = {
	{ "umask", 8, 0xff },
	{ "edge", 18, 1 },
	{ "any", 21, 1 },
	{ "inv", 23, 1 },
	{ "cmask", CMASK_SHIFT, 0xff },
	{ "config", 0, ~0ULL },
	{ "c", CMASK_SHIFT, 0xff },
};

static void set_bits(struct spelling *spelling, uint64_t value, uint64_t mask)
{
	spelling->config = (spelling->config & ~mask) | (value & mask);
	spelling->config_mask |= mask;
}

static bool read_modes(struct spelling *spelling, const char *letters)
{
	if (letters[strspn(letters, "ukhpPGHSDWIeb")])
		return false;
	if (strpbrk(letters, "uk"))
		spelling->modes = (strchr(letters, 'u') ? COUNTS_USER : 0) |
				  (strchr(letters, 'k') ? COUNTS_KERNEL : 0);
	return true;
}

/* Takes "cmask=1", "edge", "r19c" and the like. False for any other word. */
static bool read_term(struct spelling *spelling, const char *term)
{
	size_t length = strcspn(term, "=");
	uint64_t value = term[length] ? strtoull(term + length + 1, NULL, 0) : 1;
	char *end;

	if (*term == 'r' && isxdigit((unsigned char)term[1])) {
		uint64_t raw = strtoull(term + 1, &end, 16);

		/* Old examples have the enable, interrupt and privilege bits set. */
		if (!*end)
			set_bits(spelling, raw & ~0x530000ULL, ~0ULL);
		return !*end;
	}
	if (*term == 'c' && isdigit((unsigned char)term[1])) {
		set_bits(spelling, strtoull(term + 1, NULL, 10) << CMASK_SHIFT,
			 0xffULL << CMASK_SHIFT);
		return true;
	}
	if (!strncasecmp(term, "event=", 6)) {
		set_bits(spelling, (value & 0xff) | value >> 8 << 32, EVENT_BITS);
		return true;
	}
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		if (strlen(fields[i].name) == length &&
		    !strncasecmp(term, fields[i].name, length)) {
			set_bits(spelling, value << fields[i].shift,
				 fields[i].mask << fields[i].shift);
			return true;
		}
	}
	if (term[length] && strncmp(term, "period=", 7) && strncmp(term, "name=", 5) &&
	    strncmp(term, "metric-id=", 10))
		spelling->foreign = true;
	return term[length];
}

/* libpfm4 writes NAME:UMASK where others write NAME.UMASK. */
static void read_word(struct spelling *spelling, const char *word)
{
	size_t length = strlen(spelling->name);

	if (read_term(spelling, word) ||
	    ((length || spelling->config_mask) && read_modes(spelling, word)))
		return;
	snprintf(spelling->name + length, sizeof(spelling->name) - length, "%s%s",
		 length ? "." : "", word);
}

struct spelling match_parse(const char *text)
{
	struct spelling spelling = { .modes = COUNTS_USER | COUNTS_KERNEL };
	char *copy = xstrdup(text), *rest = copy, *word;

	if (strstr(copy, "::"))
		rest = strstr(copy, "::") + 2;
	if (strchr(rest, '/')) {
		word = strsep(&rest, "/");
		if (!strcasecmp(word, "cpu_core"))
			spelling.core_type = "cpu_core";
		else if (!strcasecmp(word, "cpu_atom"))
			spelling.core_type = "cpu_atom";
		else if (strcasecmp(word, "cpu") && strncasecmp(word, "armv", 4))
			spelling.foreign = true;
	}
	while ((word = strsep(&rest, ",:/")))
		if (*word)
			read_word(&spelling, word);
	free(copy);
	return spelling;
}

/* NAME_P is NAME on a programmable counter. */
static size_t stem_length(const char *name, size_t length)
{
	return length > 2 && !strncasecmp(name + length - 2, "_P", 2) ? length - 2 : length;
}

bool match_word(const char *words, const char *word)
{
	size_t wanted = stem_length(word, strlen(word));

	while (words && *words) {
		size_t length = strcspn(words, " ");

		if (stem_length(words, length) == wanted && !strncasecmp(words, word, wanted))
			return true;
		words += length + !!words[length];
	}
	return false;
}

static enum role role_by_name(const struct stalls_model *model, const char *name)
{
	for_each_role(role, ~0ULL) {
		const struct stalls_event *event = model_event_for(model, role);

		if (event && (match_word(event->name, name) || match_word(event->aliases, name)))
			return role;
	}
	return NR_ROLES;
}

static enum role role_by_config(const struct stalls_model *model, uint64_t config)
{
	for_each_role(role, config ? ~0ULL : 0) {
		const struct stalls_event *event = model_event_for(model, role);

		if (event && event->config == config)
			return role;
	}
	return NR_ROLES;
}

enum role match_role(const struct stalls_model *model, const struct spelling *spelling, bool known)
{
	char masked[sizeof(spelling->name) + 8];
	enum role role;

	if (spelling->foreign)
		return NR_ROLES;
	if (!*spelling->name)
		return known ? role_by_config(model, spelling->config) : NR_ROLES;
	role = role_by_name(model, spelling->name);
	if (!spelling->config_mask)
		return role;
	if (role < NR_ROLES)
		return role_by_config(model, (model_event_for(model, role)->config &
					      ~spelling->config_mask) |
						     spelling->config);
	/* The model may have this event only with a counter mask. */
	snprintf(masked, sizeof(masked), "%s:c%u", spelling->name,
		 (uint8_t)(spelling->config >> CMASK_SHIFT));
	return spelling->config & ~(0xffULL << CMASK_SHIFT) ? NR_ROLES :
							      role_by_name(model, masked);
}
