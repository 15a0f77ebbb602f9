// SPDX-License-Identifier: MIT
#include "format/json.h"

#include <stdlib.h>
#include <yajl/yajl_parse.h>

#include "base/bytes.h"
#include "base/number.h"

struct json_reader {
	yajl_handle parser;
	const struct source *source;
	u64 offset; /* of the piece being parsed */
	void *context;
	struct diag *diag;
	int err;

	/* The open objects, then the member being read, which is NULL if it is not wanted. */
	const struct json_key *path[JSON_MAX_DEPTH + 1];
	u32 depth;
	u64 skipped_depth;
	struct buffer text;
};

static int refuse(struct json_reader *reader, const char *subject, const char *cause)
{
	u64 offset = min(reader->offset + yajl_get_bytes_consumed(reader->parser),
			 reader->source->size);

	return diag_fail(reader->diag, EBADMSG, "%s: offset %" PRIu64 ": %s: %.*s",
			 reader->source->path, source_file_offset(reader->source, offset), subject,
			 (int)strcspn(cause, ".\n"), cause);
}

static const struct json_key *current_key(const struct json_reader *reader)
{
	return reader->skipped_depth ? NULL : reader->path[reader->depth];
}

/* Only a 64-bit member may be negative. */
static int store_integer(struct json_reader *reader, const struct json_key *key, const char *text)
{
	void *member = (u8 *)reader->context + key->offset;
	bool negative = text[0] == '-' && key->size == sizeof(u64);
	u64 value;

	if (!parse_u64(text + negative, &value) || value > GENMASK_ULL(key->size * 8 - 1, 0))
		return refuse(reader, key->name, "not an integer in its range");
	if (key->size == sizeof(u8))
		*(u8 *)member = (u8)value;
	else if (key->size == sizeof(u32))
		*(u32 *)member = (u32)value;
	else
		*(u64 *)member = negative ? -value : value;
	return 0;
}

/* yajl's callbacks give 1 to go on. */
static int on_number(void *context, const char *bytes, size_t size)
{
	struct json_reader *reader = context;
	const struct json_key *key = current_key(reader);

	if (!key || key->members)
		return 1;
	reader->text.size = 0;
	buffer_add(&reader->text, bytes, size);
	buffer_u8(&reader->text, 0);
	if (reader->text.failed)
		reader->err = diag_no_memory(reader->diag);
	else if (key->size)
		reader->err = store_integer(reader, key, (char *)reader->text.bytes);
	else
		reader->err = key->handle(reader->context, key, (char *)reader->text.bytes);
	return !reader->err;
}

static int on_string(void *context, const unsigned char *bytes, size_t size)
{
	return on_number(context, (const char *)bytes, size);
}

static int on_boolean(void *context, int value)
{
	return on_number(context, value ? "1" : "0", 1);
}

static int on_object(void *context)
{
	struct json_reader *reader = context;
	const struct json_key *key = current_key(reader);

	if (key && key->members && reader->depth < JSON_MAX_DEPTH)
		reader->path[++reader->depth] = NULL;
	else
		reader->skipped_depth++;
	return 1;
}

static int on_key(void *context, const unsigned char *name, size_t size)
{
	struct json_reader *reader = context;
	const struct json_key *key;

	if (reader->skipped_depth)
		return 1;
	key = reader->path[reader->depth - 1]->members;
	while (key->name && (strlen(key->name) != size || memcmp(key->name, name, size)))
		key++;
	reader->path[reader->depth] = key->name ? key : NULL;
	return 1;
}

static int on_object_end(void *context)
{
	struct json_reader *reader = context;
	const struct json_key *key;

	if (reader->skipped_depth) {
		reader->skipped_depth--;
		return 1;
	}
	key = reader->path[--reader->depth];
	if (key->handle)
		reader->err = key->handle(reader->context, key, NULL);
	return !reader->err;
}

static int check_status(struct json_reader *reader, yajl_status status)
{
	unsigned char *cause;
	int err;

	if (status != yajl_status_error)
		return reader->err;
	cause = yajl_get_error(reader->parser, 0, NULL, 0);
	if (!cause)
		return diag_no_memory(reader->diag);
	err = refuse(reader, "bad JSON", (char *)cause);
	yajl_free_error(reader->parser, cause);
	return err;
}

static int parse_piece(void *context, const u8 *bytes, size_t size)
{
	struct json_reader *reader = context;
	int err = check_status(reader, yajl_parse(reader->parser, bytes, size));

	reader->offset += size;
	return err;
}

int json_read(const struct source *source, const struct json_key *members, void *context,
	      struct diag *diag)
{
	static const yajl_callbacks callbacks = {
		.yajl_boolean = on_boolean,
		.yajl_number = on_number,
		.yajl_string = on_string,
		.yajl_start_map = on_object,
		.yajl_map_key = on_key,
		.yajl_end_map = on_object_end,
	};
	const struct json_key root = { .members = members };
	struct json_reader reader = {
		.source = source, .context = context, .diag = diag, .path = { &root }
	};
	int err;

	reader.parser = yajl_alloc(&callbacks, NULL, &reader);
	if (!reader.parser)
		return diag_no_memory(diag);
	/* A name in another encoding is no reason to lose a file. */
	yajl_config(reader.parser, yajl_dont_validate_strings, 1);
	err = source_for_each_piece(source, parse_piece, &reader, diag);
	if (!err)
		err = check_status(&reader, yajl_complete_parse(reader.parser));
	yajl_free(reader.parser);
	buffer_free(&reader.text);
	return err;
}
