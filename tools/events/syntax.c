// SPDX-License-Identifier: GPL-2.0
#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "events/syntax.h"
#include "util/alloc.h"

#define MAX_EVENT_LENGTH 512
#define MAX_SPECS 1024
#define MODIFIERS "ukhpUKP"
/* What perf has counted may also be for guests or hosts, pinned, or in a weak group. */
#define SAVED_MODIFIERS MODIFIERS "GHSDWIb"
#define BLANKS " \t\r\n"
#define HEX_DIGITS "0123456789abcdefABCDEF"

/* Terms that may stand without a value. Any other lone word is the event's name. */
static const char *const flag_terms[] = {
	"edge", "inv", "any", "eq", "in_tx", "in_tx_cp", "cnt_ctl", "long", "percore",
};

/* libpfm4's :c=1, and Intel's :c1 and :ocr_msr_val=. */
static const char *const short_terms[][2] = {
	{ "c", "cmask" },
	{ "e", "edge" },
	{ "i", "inv" },
	{ "t", "any" },
	{ "ocr_msr_val", "offcore_rsp" },
};

static char *trim(char *text)
{
	size_t length;

	text += strspn(text, BLANKS);
	length = strlen(text);
	while (length && strchr(BLANKS, text[length - 1]))
		text[--length] = '\0';
	return text;
}

static int add_term(struct event_spec *spec, const char *name, const char *value, int base,
		    struct error *error)
{
	struct term *term = &spec->terms[spec->nr_terms];
	char *end;

	if (spec->nr_terms == MAX_TERMS)
		return error_set(error, "%s has more than %d terms", spec->text, MAX_TERMS);
	if (strlen(name) >= sizeof(term->name))
		return error_set(error, "%s: there is no term '%s'", spec->text, name);
	errno = 0;
	term->value = strtoull(value, &end, strncasecmp(value, "0x", 2) ? base : 16);
	if (!isxdigit((unsigned char)*value) || *end || errno)
		return error_set(error,
				 "%s: %s takes a 64-bit number, decimal or with 0x, not '%s'",
				 spec->text, name, value);
	memcpy(term->name, name, strlen(name) + 1);
	spec->nr_terms++;
	return 0;
}

/* r00c4, or 0x00c4 as explain prints it. */
static const char *raw_digits(const char *word)
{
	const char *digits = word + (*word == 'r' || *word == 'R');

	if (!strncasecmp(digits, "0x", 2))
		digits += 2;
	return digits > word && *digits && !digits[strspn(digits, HEX_DIGITS)] ? digits : NULL;
}

static int set_name(struct event_spec *spec, const char *word, struct error *error)
{
	if (raw_digits(word))
		return add_term(spec, "config", raw_digits(word), 16, error);
	if (spec->name)
		return error_set(error, "%s names two events; '%s' is no term", spec->text, word);
	spec->name = xstrdup(word);
	return 0;
}

/* Returns false, and changes nothing, unless all of @word is modifiers that we honour. */
static bool take_modifiers(struct event_spec *spec, const char *word)
{
	if (!strcasecmp(word, "USER") || !strcasecmp(word, "SUP"))
		word = tolower((unsigned char)*word) == 'u' ? "u" : "k";
	/* Linux is its own hypervisor, so h adds nothing to k, and has no meaning alone. */
	if (!*word || word[strspn(word, spec->saved ? SAVED_MODIFIERS : MODIFIERS)] ||
	    (strchr(word, 'h') && !strpbrk(word, "uk")))
		return false;
	spec->user |= !!strpbrk(word, "uU");
	spec->kernel |= !!strpbrk(word, "kK");
	spec->most_precise |= !!strchr(word, 'P');
	for (; *word; word++)
		spec->precision += *word == 'p';
	return true;
}

static int parse_modifiers(struct event_spec *spec, const char *word, struct error *error)
{
	word += *word == ':';
	if (!*word || take_modifiers(spec, word))
		return 0;
	return error_set(error, "%s: cannot honour the modifier '%s'; there are u, k and p",
			 spec->text, word);
}

/* Returns 1 if @word, the last after a colon, is no part of the event's name; 0; or -1. */
static int parse_suffix(struct event_spec *spec, char *word, struct error *error)
{
	char *value = strchr(word, '=');
	char letter[] = { (char)tolower((unsigned char)*word), '\0' };
	const char *name = word;

	/* Intel's :perf_metrics asks for the fixed counter, which the slots take anyway. */
	if (take_modifiers(spec, word) || !strcasecmp(word, "perf_metrics"))
		return 1;
	if (!strcasecmp(word, "percore"))
		return add_term(spec, word, "1", 10, error) ?: 1;
	if (!strncasecmp(word, "u0x", 3))
		return add_term(spec, "umask", word + 1, 16, error) ?: 1;
	if (!strcasecmp(word, "eq1"))
		return add_term(spec, "eq", "1", 10, error) ?: 1;
	if (value) {
		*value++ = '\0';
	} else if (*word && word[1] >= '1' && word[1] <= '9' && strchr("cei", *letter) &&
		   !word[1 + strspn(word + 1, "0123456789")]) {
		value = word + 1;
		name = letter;
	} else if ((!strcmp(word, "e") || !strcmp(word, "i")) && strstr(spec->text, ":c")) {
		/* Without a counter mask these would be perf's modifiers, or unit masks. */
		value = "1";
	} else {
		return 0;
	}

	if (!strcasecmp(name, "u") || !strcasecmp(name, "k"))
		return strcmp(value, "0") ? take_modifiers(spec, name) : 1;
	for (size_t i = 0; i < ARRAY_SIZE(short_terms); i++)
		if (!strcasecmp(name, short_terms[i][0]))
			name = short_terms[i][1];
	return add_term(spec, name, value, 10, error) ?: 1;
}

static int parse_name(struct event_spec *spec, char *word, struct error *error)
{
	char *colon = strstr(word, "::");

	if (colon) {
		spec->pfm_pmu = allocated(strndup(word, colon - word));
		word = colon + 2;
	}
	while ((colon = strrchr(word, ':'))) {
		int taken = parse_suffix(spec, colon + 1, error);

		if (taken < 0)
			return -1;
		if (!taken)
			break;
		*colon = '\0';
	}
	if (!*word)
		return error_set(error, "%s names no event", spec->text);
	return set_name(spec, word, error);
}

static int parse_term(struct event_spec *spec, char *word, struct error *error)
{
	char *value = word, *name = trim(strsep(&value, "="));

	if (!value) {
		for (size_t i = 0; i < ARRAY_SIZE(flag_terms); i++)
			if (!strcasecmp(name, flag_terms[i]))
				return add_term(spec, name, "1", 10, error);
		return *name ? parse_name(spec, name, error) : 0;
	}
	value = trim(value);
	if (!strcasecmp(name, "event") && isalpha((unsigned char)*value) &&
	    value[strspn(value, HEX_DIGITS)])
		return set_name(spec, value, error);
	if (!strcasecmp(name, "metric-id"))
		return 0;
	if (strcasecmp(name, "name") != 0)
		return add_term(spec, name, value, 10, error);
	value += *value == '\'';
	free(spec->label);
	spec->label = allocated(strndup(value, strcspn(value, "'")));
	return 0;
}

/* The length of @text up to one of @stops that is outside quotes, and outside slashes. */
static size_t span_to(const char *text, const char *stops)
{
	bool quoted = false, in_terms = false;
	size_t length = 0;

	for (; text[length]; length++) {
		if (text[length] == '\'')
			quoted = !quoted;
		if (quoted)
			continue;
		if (!in_terms && strchr(stops, text[length]))
			break;
		if (text[length] == '/')
			in_terms = !in_terms;
	}
	return length;
}

static int parse_terms(struct event_spec *spec, char *terms, struct error *error)
{
	for (char stop = ','; stop == ',';) {
		size_t length = span_to(terms, ",/");

		stop = terms[length];
		if (!stop)
			return error_set(error, "%s lacks its closing '/'", spec->text);
		terms[length] = '\0';
		if (parse_term(spec, terms, error))
			return -1;
		terms += length + 1;
	}
	return parse_modifiers(spec, terms, error);
}

static bool is_pmu(const char *word)
{
	return !strcasecmp(word, "cpu") || !strncasecmp(word, "armv", 4) ||
	       !strcasecmp(word, "cpu_core") || !strcasecmp(word, "cpu_atom") ||
	       !strcasecmp(word, "cpu_lowpower");
}

static int parse_event(struct event_spec *spec, char *word, struct error *error)
{
	char *terms = word, *head = strsep(&terms, "/");

	if (!terms)
		return parse_name(spec, head, error);
	if (parse_terms(spec, terms, error))
		return -1;
	if (!is_pmu(head) && !spec->name &&
	    !(spec->nr_terms && !strcmp(spec->terms->name, "event")))
		return parse_name(spec, head, error);
	spec->pmu = xstrdup(head);
	if (!spec->name && !spec->nr_terms)
		return error_set(error, "%s names no event", spec->text);
	return 0;
}

static int add_event(struct spec_list *list, const char **at, unsigned int group,
		     struct error *error)
{
	size_t length = span_to(*at, ",{}");
	struct event_spec *spec;
	char *word;
	int status;

	if (length > MAX_EVENT_LENGTH)
		return error_set(error, "the event %.40s... is longer than %d characters", *at,
				 MAX_EVENT_LENGTH);
	if (list->nr == MAX_SPECS)
		return error_set(error, "the list has more than %d events", MAX_SPECS);
	word = allocated(strndup(*at, length));
	*at += length;
	list->specs = array_grow(list->specs, list->nr, sizeof(*spec));
	spec = &list->specs[list->nr++];
	spec->text = xstrdup(trim(word));
	spec->group = group;
	if (*spec->text)
		status = parse_event(spec, trim(word), error);
	else if (**at == '{')
		status = error_set(error, "a group of events cannot hold another group");
	else
		status = error_set(error, "the event list has an empty place; check its commas");
	free(word);
	return status;
}

/* Two members that differ in their group's modifiers alone must not get the same label. */
static int apply_group_modifiers(struct event_spec *spec, const char *word, struct error *error)
{
	char *typed = spec->text;
	bool joins = typed[strlen(typed) - 1] == '/';

	if (!*word)
		return 0;
	spec->text = xasprintf("%s%s%s", typed, joins ? "" : ":", word + (*word == ':'));
	free(typed);
	return parse_modifiers(spec, word, error);
}

static int add_group(struct spec_list *list, const char **at, struct error *error)
{
	unsigned int first = list->nr, group = ++list->nr_groups;
	char *modifiers;
	int status = 0;

	do {
		++*at;
		if (add_event(list, at, group, error))
			return -1;
	} while (**at == ',');
	if (**at != '}')
		return error_set(error, "a group of events lacks its closing '}'");

	modifiers = allocated(strndup(*at + 1, strcspn(*at + 1, ",")));
	*at += 1 + strlen(modifiers);
	for (unsigned int i = first; !status && i < list->nr; i++)
		status = apply_group_modifiers(&list->specs[i], trim(modifiers), error);
	free(modifiers);
	return status;
}

int spec_list_parse(struct spec_list *list, const char *text, struct error *error)
{
	int status;

	*list = (struct spec_list){};
	do {
		text += strspn(text, BLANKS);
		status = *text == '{' ? add_group(list, &text, error) :
					add_event(list, &text, 0, error);
		if (!status && *text && *text != ',')
			status = error_set(error, "the event list has a stray '%c'", *text);
	} while (!status && *text++);
	if (status)
		spec_list_free(list);
	return status;
}

bool spec_parse_saved(struct event_spec *spec, const char *name)
{
	char *word = xstrdup(name);
	struct error ignored;
	int status;

	*spec = (struct event_spec){ .text = xstrdup(name), .saved = true };
	status = parse_event(spec, word, &ignored);
	free(word);
	return !status;
}

void spec_free(struct event_spec *spec)
{
	free(spec->text);
	free(spec->pmu);
	free(spec->pfm_pmu);
	free(spec->name);
	free(spec->label);
}

void spec_list_free(struct spec_list *list)
{
	for (unsigned int i = 0; i < list->nr; i++)
		spec_free(&list->specs[i]);
	free(list->specs);
	*list = (struct spec_list){};
}
