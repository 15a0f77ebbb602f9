// SPDX-License-Identifier: MIT
/*
 * json-c can only build a whole value in memory. So the brackets and commas of the outer levels
 * are stepped over here, and json-c parses what lies between them.
 */
#include <ctype.h>
#include <stdio.h>

#include "base/io/text_file.h"
#include "base/number.h"
#include "base/text.h"
#include "format/json.h"

#define DEPTH_MAX 64
/* json-c can take 300 bytes of memory for each byte of an array or object. */
#define RECORD_SIZE_MAX KIB(256)
#define PLAIN_DIGITS_MAX 18
#define CUT_SHORT "the file is cut short"
#define SPACE " \t\r\n"

struct json_reader {
	struct text_file file;
	struct json_tokener *tokener;
	void *context;
	struct diag *diag;
	int err; /* the first failure, after which nothing is read */

	char piece[BUFSIZ + 1]; /* of the text, with a NUL after it */
	size_t at, size;
	u64 piece_offset;
};

static void refuse(struct json_reader *reader, const char *subject, const char *cause)
{
	if (!reader->err)
		reader->err = bad_data(reader->diag, &reader->file.reader.source,
				       reader->piece_offset + reader->at, "%s: %s", subject, cause);
}

/* Reads the next piece if this one is used up. False at the end, or after a failure. */
static bool has_text(struct json_reader *reader)
{
	if (!reader->err && reader->at == reader->size) {
		ssize_t size = text_file_read(&reader->file, reader->piece, BUFSIZ, reader->diag);

		reader->err = (int)min(size, 0);
		reader->piece_offset += reader->size;
		reader->at = 0;
		reader->size = (size_t)max(size, 0);
		reader->piece[reader->size] = '\0';
	}
	return !reader->err && reader->size;
}

/* Steps over white space, and gives the next character; NUL if there is none. */
static char peek(struct json_reader *reader)
{
	while (has_text(reader)) {
		if (reader->piece[reader->at] <= ' ')
			reader->at += strspn(reader->piece + reader->at, SPACE);
		if (reader->at < reader->size)
			return reader->piece[reader->at];
	}
	return '\0';
}

static bool take(struct json_reader *reader, char mark)
{
	if (peek(reader) != mark)
		return false;
	reader->at++;
	return true;
}

static void expect(struct json_reader *reader, char mark)
{
	if (!take(reader, mark))
		refuse(reader, "bad JSON", has_text(reader) ? "unexpected character" : CUT_SHORT);
}

/* Gives NULL for null, and after a failure. */
static struct json_object *parse_value(struct json_reader *reader)
{
	/* A slash starts a comment, which json-c allows before any value. */
	bool is_record = strchr("{[/", peek(reader));
	u64 start = reader->piece_offset + reader->at;

	while (has_text(reader)) {
		struct json_object *value = json_tokener_parse_ex(reader->tokener,
								  reader->piece + reader->at,
								  (int)(reader->size - reader->at));
		enum json_tokener_error status = json_tokener_get_error(reader->tokener);

		reader->at += json_tokener_get_parse_end(reader->tokener);
		if (status == json_tokener_success)
			return value;
		if (status != json_tokener_continue)
			refuse(reader, "bad JSON", json_tokener_error_desc(status));
		else if (is_record && reader->piece_offset > start + RECORD_SIZE_MAX)
			refuse(reader, "bad JSON", "a record is over the limit of 256 KiB");
	}
	refuse(reader, "bad JSON", CUT_SHORT);
	return NULL;
}

/* Also takes a boolean, and digits in quotes. A negative number fills all 64 bits. */
static bool get_integer(struct json_object *value, u64 *number)
{
	if (json_object_is_type(value, json_type_string))
		return parse_u64(json_object_get_string(value), number);
	*number = json_object_get_uint64(value) ?: (u64)json_object_get_int64(value);
	return json_object_is_type(value, json_type_int) ||
	       json_object_is_type(value, json_type_boolean);
}

static void store_integer(struct json_reader *reader, const struct json_key *key,
			  struct json_object *value)
{
	void *member = (u8 *)reader->context + key->offset;
	u64 number;

	if (!get_integer(value, &number) || number > GENMASK_ULL(key->size * 8 - 1, 0))
		refuse(reader, key->name, "not an integer in its range");
	else if (key->size == sizeof(u8))
		*(u8 *)member = (u8)number;
	else if (key->size == sizeof(u32))
		*(u32 *)member = (u32)number;
	else
		*(u64 *)member = number;
}

/* NOLINTNEXTLINE(misc-no-recursion): the table of keys bounds it */
static void use_value(struct json_reader *reader, const struct json_key *key,
		      struct json_object *value)
{
	if (!key || !value || (key->members && !json_object_is_type(value, json_type_object)))
		return;
	for (const struct json_key *member = key->members; member && member->name; member++)
		use_value(reader, member, json_object_object_get(value, member->name));
	if (key->size)
		store_integer(reader, key, value);
	else if (key->handle && !reader->err)
		reader->err = key->handle(reader->context, key, value);
}

/* Takes a short, plain integer that lies within the piece. json-c is slow on so small a value. */
static bool take_plain_integer(struct json_reader *reader, u64 *number)
{
	const char *start, *at;

	if (!isdigit((u8)peek(reader)))
		return false;
	start = reader->piece + reader->at;
	for (at = start, *number = 0; isdigit((u8)*at) && at - start < PLAIN_DIGITS_MAX; at++)
		*number = *number * 10 + (u64)(*at - '0');
	if (*at != ',' && *at != ']' && !isspace((u8)*at))
		return false;
	reader->at += (size_t)(at - start);
	return true;
}

static void read_row(struct json_reader *reader, const struct json_key *key)
{
	bool is_array = take(reader, '['), all_integers = true;
	u64 row[JSON_ROW_MAX] = { 0 }, number;
	u32 count = 0;
	int result;

	do {
		if (!take_plain_integer(reader, &number)) {
			struct json_object *value = parse_value(reader);

			if (!value && !is_array)
				return;
			all_integers &= get_integer(value, &number);
			json_object_put(value);
		}
		if (all_integers && count < JSON_ROW_MAX)
			row[count++] = number;
	} while (is_array && take(reader, ','));
	if (is_array)
		expect(reader, ']');
	result = reader->err ?: key->handle_row(reader->context, row, count);
	if (result == JSON_SHORT_ROW)
		refuse(reader, *key->name ? key->name : "bad JSON", "a row has too few integers");
	else
		reader->err = result;
}

static bool has_name(struct json_reader *reader, const struct json_key *key, const char *name)
{
	u64 number;

	if (!key->numbered)
		return !strcmp(key->name, name);
	if (!starts_with(name, key->name) || !parse_u64(name + strlen(key->name), &number) ||
	    number > UINT32_MAX)
		return false;
	*(u32 *)((u8 *)reader->context + key->offset) = (u32)number;
	return true;
}

/* Reads a member's name and colon. Gives its key among @keys, or NULL. */
static const struct json_key *read_name(struct json_reader *reader, const struct json_key *keys)
{
	struct json_object *name = parse_value(reader);

	if (!json_object_is_type(name, json_type_string))
		refuse(reader, "bad JSON", "a member has no name");
	expect(reader, ':');
	while (!reader->err && keys && keys->name &&
	       !has_name(reader, keys, json_object_get_string(name)))
		keys++;
	json_object_put(name);
	return keys && keys->name ? keys : NULL;
}

/* With no @key, it skips the value. NOLINTNEXTLINE(misc-no-recursion): @depth bounds it */
static void read_value(struct json_reader *reader, const struct json_key *key, bool in_array,
		       u32 depth)
{
	bool whole = key && (!key->members || key->record);
	u64 skipped;

	if (depth > DEPTH_MAX) {
		refuse(reader, "bad JSON", "nesting too deep");
	} else if (!(whole && in_array) && take(reader, '[')) {
		if (take(reader, ']'))
			return;
		do
			read_value(reader, key, true, depth + 1);
		while (take(reader, ','));
		expect(reader, ']');
	} else if (!whole && take(reader, '{')) {
		if (!take(reader, '}')) {
			do
				read_value(reader, read_name(reader, key ? key->members : NULL),
					   false, depth + 1);
			while (take(reader, ','));
			expect(reader, '}');
		}
		if (!reader->err && key && key->handle)
			reader->err = key->handle(reader->context, key, NULL);
	} else if (key && key->handle_row) {
		read_row(reader, key);
	} else if (key || !take_plain_integer(reader, &skipped)) {
		struct json_object *value = parse_value(reader);

		use_value(reader, key, value);
		json_object_put(value);
	}
}

static int read_file(const struct source *source, const struct json_key *root, void *context,
		     struct diag *diag)
{
	struct json_reader reader = { .context = context, .diag = diag };
	int err = text_file_open(&reader.file, source, diag);

	if (err)
		return err;
	reader.tokener = json_tokener_new();
	if (reader.tokener) {
		read_value(&reader, root, false, 0);
		if (peek(&reader) || has_text(&reader))
			refuse(&reader, "bad JSON", "text follows the end");
		json_tokener_free(reader.tokener);
	}
	text_file_close(&reader.file);
	return reader.tokener ? reader.err : diag_no_memory(diag);
}

int json_read(const struct source *source, const struct json_key *members, void *context,
	      struct diag *diag)
{
	return read_file(source, &(struct json_key){ .members = members }, context, diag);
}

static int keep_value(void *context, const struct json_key *key __maybe_unused,
		      struct json_object *value)
{
	struct json_object **kept = context;

	json_object_put(*kept);
	*kept = json_object_get(value);
	return 0;
}

int json_load(const struct source *source, struct json_object **value, struct diag *diag)
{
	*value = NULL;
	return read_file(source, &(struct json_key){ .handle = keep_value }, value, diag);
}
