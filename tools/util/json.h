/* SPDX-License-Identifier: GPL-2.0 */
/* The conventions of our JSON output, on top of json-c. */
#ifndef UTIL_JSON_H
#define UTIL_JSON_H

#include <json-c/json.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* An object whose "schema" is "pmustall.@kind/1". */
struct json_object *json_new_document(const char *kind);

/* A string of text_printable(@bytes); null for NULL. */
struct json_object *json_new_text(const char *bytes);

void json_add_text(struct json_object *object, const char *key, const char *bytes);
void json_add_u64(struct json_object *object, const char *key, uint64_t value);
void json_add_hex(struct json_object *object, const char *key, uint64_t value);
void json_add_bool(struct json_object *object, const char *key, bool value);
void json_add_null(struct json_object *object, const char *key);

/* Null unless @known. */
void json_add_u64_if(struct json_object *object, const char *key, bool known, uint64_t value);

/* Null unless @value is finite, so NAN stands for "unknown". */
void json_add_double(struct json_object *object, const char *key, double value);

/* These return the new, empty member. */
struct json_object *json_add_array(struct json_object *object, const char *key);
struct json_object *json_add_object(struct json_object *object, const char *key);
struct json_object *json_append_object(struct json_object *array);

/* Prints @object, indented or on one line, and frees it. */
void json_print(FILE *out, struct json_object *object);
void json_print_line(FILE *out, struct json_object *object);

/*
 * Prints the array @member of @document as CSV, and frees the document. @columns are keys, and
 * end with NULL. An array in a cell is joined with spaces.
 */
void json_print_as_csv(FILE *out, struct json_object *document, const char *member,
		       const char *const *columns);

#endif
