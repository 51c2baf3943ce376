// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <limits.h>
#include <locale.h>
#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <wchar.h>
#include <wctype.h>

#include "util/alloc.h"
#include "util/text.h"

#define LINE_WIDTH 80
#define ELLIPSIS "..."
#define DEEPEST_FOLD 4

/* The program stays in the C locale, so that numbers read the same everywhere. */
static locale_t use_utf8(void)
{
	static locale_t utf8;

	if (!utf8)
		utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
	return uselocale(utf8);
}

/* iswprint() accepts these, but they turn the text around them or cannot be seen. */
static bool is_deceptive(wchar_t character)
{
	static const wchar_t ranges[][2] = {
		{ 0x061c, 0x061c }, { 0x200b, 0x200b }, { 0x200e, 0x200f }, { 0x2028, 0x202e },
		{ 0x2060, 0x206f }, { 0xfeff, 0xfeff }, { 0xfff9, 0xfffb }, { 0xe0000, 0xe007f },
	};

	for (size_t i = 0; i < ARRAY_SIZE(ranges); i++)
		if (character >= ranges[i][0] && character <= ranges[i][1])
			return true;
	return false;
}

/* Nearly all text is, and decoding it would take most of the time of a long report. */
static bool is_plain_ascii(const char *bytes)
{
	while (*bytes >= ' ' && *bytes <= '~')
		bytes++;
	return !*bytes;
}

static char *make_printable(const char *bytes, int *columns)
{
	size_t left = strlen(bytes);
	char *text = xcalloc(left + 1, sizeof("\\xNN"));
	locale_t before = use_utf8();
	char *end = text;

	for (*columns = 0; left;) {
		mbstate_t state = { 0 };
		wchar_t character;
		size_t length = mbrtowc(&character, bytes, left, &state);

		if (length <= left && iswprint(character) && !is_deceptive(character)) {
			end = mempcpy(end, bytes, length);
			*columns += wcwidth(character);
		} else {
			length = 1;
			end += sprintf(end, "\\x%02x", (unsigned char)*bytes);
			*columns += 4;
		}
		bytes += length;
		left -= length;
	}
	uselocale(before);
	return text;
}

char *text_printable(const char *bytes)
{
	int columns;

	return is_plain_ascii(bytes) ? xstrdup(bytes) : make_printable(bytes, &columns);
}

int text_width(const char *bytes)
{
	int columns;

	if (is_plain_ascii(bytes))
		return (int)strlen(bytes);
	free(make_printable(bytes, &columns));
	return columns;
}

/* The length of an operator's name at @at, whose angle brackets are none; else 0. */
static size_t operator_length(const char *at)
{
	size_t word = strlen("operator");

	if (!strncmp(at, "->", 2))
		return 2;
	return strncmp(at, "operator", word) ? 0 : word + strspn(at + word, "<>=-");
}

/* Where the bracket at @at closes, or NULL. */
static const char *closing(const char *at, const char brackets[2])
{
	for (int depth = 0; *at; at += operator_length(at) ?: 1) {
		depth += (*at == brackets[0]) - (*at == brackets[1]);
		if (!depth)
			return at;
	}
	return NULL;
}

/* Empties the brackets within @kept others. Rust's "<T as Trait>" follows no name, and stays. */
static void fold(char *name, const char brackets[2], int kept)
{
	int depth = 0;

	for (char *at = name; *at; at += operator_length(at) ?: 1) {
		const char *end;

		depth += (*at == brackets[0]) - (*at == brackets[1]);
		if (*at != brackets[0] || depth <= kept || at == name || at[-1] == ':')
			continue;
		end = closing(at, brackets);
		if (end && end - at > (ptrdiff_t)sizeof(ELLIPSIS))
			memmove(mempcpy(at + 1, ELLIPSIS, strlen(ELLIPSIS)), end, strlen(end) + 1);
	}
}

/* Namespaces and a stripped file's name go first, as what follows says most; and then the end. */
static char *cut(const char *name, int columns)
{
	const char *at = name, *next;
	int room = columns - (int)strlen(ELLIPSIS);
	size_t length;
	char *text;

	while (text_width(at) > room && (next = strstr(at + 1, "::") ?: strstr(at + 1, "+0x")))
		at = next;
	text = xasprintf("%s%s", at == name ? "" : ELLIPSIS, at);
	if (text_width(text) <= columns)
		return text;
	for (length = strnlen(text, MB_LEN_MAX * (size_t)columns); length; length--) {
		/* No character of UTF-8 is cut in two. */
		if ((text[length] & 0xc0) == 0x80)
			continue;
		text[length] = '\0';
		if (text_width(text) <= room)
			break;
	}
	list_append(&text, "", ELLIPSIS);
	return text;
}

char *text_shortened(const char *name, int columns)
{
	char *text = text_printable(name), *shorter;

	for (int kept = DEEPEST_FOLD; kept >= 0 && text_width(text) > columns; kept--)
		fold(text, "<>", kept);
	if (text_width(text) > columns)
		fold(text, "()", 0);
	if (text_width(text) <= columns)
		return text;
	shorter = cut(text, columns);
	free(text);
	return shorter;
}

struct screen_size text_screen(FILE *out)
{
	struct winsize size = { 0 };

	ioctl(fileno(out), TIOCGWINSZ, &size);
	return (struct screen_size){ size.ws_row, size.ws_col };
}

const char *text_style(FILE *out, const char *style)
{
	return isatty(fileno(out)) && !getenv("NO_COLOR") ? style : "";
}

/* Prints what the first @length bytes of @format give, less the @skip bytes that are out already. */
static size_t print_up_to(FILE *out, const char *format, size_t length, size_t skip, va_list args)
{
	char *head = allocated(strndup(format, length));
	char *text = xvasprintf(head, args), *printable = text_printable(text + skip);
	size_t total = strlen(text);

	fputs(printable, out);
	free(printable);
	free(text);
	free(head);
	return total;
}

void text_printf(FILE *out, const char *format, ...)
{
	size_t done = 0, control;
	va_list args;

	for (const char *at = format; *at; at += control, done += control) {
		at += strcspn(at, "\n\033");
		va_start(args, format);
		done = print_up_to(out, format, at - format, done, args);
		va_end(args);
		control = *at == '\033' ? strcspn(at, "m") + 1 : *at == '\n';
		if (*at == '\n' || *text_style(out, at))
			fwrite(at, 1, control, out);
	}
}

/* The most whole words of @text that fit in @room, and at least one. */
static size_t words_that_fit(const char *text, size_t room)
{
	const char *space;

	if (strlen(text) <= room)
		return strlen(text);
	space = memrchr(text, ' ', room + 1);
	return space ? (size_t)(space - text) : strcspn(text, " ");
}

void text_wrap(FILE *out, int indent, const char *format, ...)
{
	char *text, *printable;
	va_list args;

	va_start(args, format);
	text = xvasprintf(format, args);
	va_end(args);
	printable = text_printable(text);
	for (const char *at = printable; *at; at += strspn(at, " ")) {
		size_t length = words_that_fit(at, indent < 60 ? LINE_WIDTH - indent : 20);

		fprintf(out, "%*s%.*s\n", indent, "", (int)length, at);
		at += length;
	}
	free(printable);
	free(text);
}

struct grouped text_grouped(uint64_t value)
{
	struct grouped grouped = { 0 };
	char *end = grouped.text;
	char digits[21];
	int nr = snprintf(digits, sizeof(digits), "%" PRIu64, value);

	for (int i = 0; i < nr; i++) {
		if (i && (nr - i) % 3 == 0)
			*end++ = ',';
		*end++ = digits[i];
	}
	return grouped;
}

const char *text_bar(double share, int width)
{
	static const char longest[] = "########################################";

	return longest + strlen(longest) - lround(fmin(fmax(share, 0), 1) * width);
}
