// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "util/alloc.h"
#include "util/json.h"
#include "util/text.h"

struct json_object *json_new_document(const char *kind)
{
	struct json_object *document = allocated(json_object_new_object());
	char *schema = xasprintf("pmustall.%s/1", kind);

	json_add_text(document, "schema", schema);
	free(schema);
	return document;
}

struct json_object *json_new_text(const char *bytes)
{
	struct json_object *string;
	char *text;

	if (!bytes)
		return NULL;
	text = text_printable(bytes);
	string = allocated(json_object_new_string(text));
	free(text);
	return string;
}

static struct json_object *add(struct json_object *object, const char *key,
			       struct json_object *member)
{
	json_object_object_add(object, key, allocated(member));
	return member;
}

void json_add_text(struct json_object *object, const char *key, const char *bytes)
{
	json_object_object_add(object, key, json_new_text(bytes));
}

void json_add_u64(struct json_object *object, const char *key, uint64_t value)
{
	add(object, key, json_object_new_uint64(value));
}

void json_add_hex(struct json_object *object, const char *key, uint64_t value)
{
	char text[19];

	snprintf(text, sizeof(text), "0x%" PRIx64, value);
	add(object, key, json_object_new_string(text));
}

void json_add_bool(struct json_object *object, const char *key, bool value)
{
	add(object, key, json_object_new_boolean(value));
}

void json_add_null(struct json_object *object, const char *key)
{
	json_object_object_add(object, key, NULL);
}

void json_add_u64_if(struct json_object *object, const char *key, bool known, uint64_t value)
{
	if (known)
		json_add_u64(object, key, value);
	else
		json_add_null(object, key);
}

void json_add_double(struct json_object *object, const char *key, double value)
{
	char text[32];

	if (!isfinite(value)) {
		json_add_null(object, key);
		return;
	}
	snprintf(text, sizeof(text), "%.15g", value);
	add(object, key, json_object_new_double_s(value, text));
}

struct json_object *json_add_array(struct json_object *object, const char *key)
{
	return add(object, key, json_object_new_array());
}

struct json_object *json_add_object(struct json_object *object, const char *key)
{
	return add(object, key, json_object_new_object());
}

struct json_object *json_append_object(struct json_object *array)
{
	struct json_object *element = allocated(json_object_new_object());

	json_object_array_add(array, element);
	return element;
}

static void print_and_free(FILE *out, struct json_object *object, int layout)
{
	fputs(json_object_to_json_string_ext(object, layout | JSON_C_TO_STRING_NOSLASHESCAPE), out);
	fputc('\n', out);
	json_object_put(object);
}

void json_print(FILE *out, struct json_object *object)
{
	print_and_free(out, object, JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED);
}

void json_print_line(FILE *out, struct json_object *object)
{
	print_and_free(out, object, JSON_C_TO_STRING_PLAIN);
}

static void print_cell(FILE *out, struct json_object *value)
{
	bool is_array = json_object_is_type(value, json_type_array);
	char *joined = NULL;

	for (size_t i = 0; is_array && i < json_object_array_length(value); i++)
		list_append(&joined, " ",
			    json_object_get_string(json_object_array_get_idx(value, i)));
	text_print_csv(out, (is_array ? joined : json_object_get_string(value)) ?: "");
	free(joined);
}

void json_print_as_csv(FILE *out, struct json_object *document, const char *member,
		       const char *const *columns)
{
	struct json_object *rows = json_object_object_get(document, member);

	for (const char *const *key = columns; *key; key++)
		fprintf(out, "%s%c", *key, key[1] ? ',' : '\n');
	for (size_t i = 0; i < json_object_array_length(rows); i++) {
		for (const char *const *key = columns; *key; key++) {
			print_cell(out, json_object_object_get(json_object_array_get_idx(rows, i),
							       *key));
			fputc(key[1] ? ',' : '\n', out);
		}
	}
	json_object_put(document);
}
