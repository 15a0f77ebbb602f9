/* SPDX-License-Identifier: MIT */
/* Picks named values out of a JSON file of any size, in one pass, with one record in memory. */
#ifndef FORMAT_JSON_H
#define FORMAT_JSON_H

#include <json.h>

#include "base/io/source.h"

struct json_key;

/* @value is freed when the handler returns. */
typedef int json_handler(void *context, const struct json_key *key, struct json_object *value);

/* Gets a row's first integers. A negative one fills all 64 bits. */
typedef int json_row_handler(void *context, const u64 *row, u32 count);

#define JSON_ROW_MAX 8
/* From a json_row_handler, for a row that lacks a column. */
#define JSON_SHORT_ROW 1

/*
 * One wanted member of an object; lists end with zeros. Members that no key names are skipped,
 * and so is null. If the member is an array, the key applies to each of its elements in turn.
 * What becomes of the value depends on which of these the key has:
 *
 *   @members  It is an object, read member by member. @handle, if set, is called at its end.
 *   @size     It is an integer, and is stored in the context: see JSON_INTEGER().
 *   @handle_row  It is an array of integers, or one integer. This is much faster than @handle.
 *   none      @handle gets it whole, such as one row of an array of arrays.
 */
struct json_key {
	const char *name;
	const struct json_key *members;
	json_handler *handle;
	json_row_handler *handle_row;
	u32 argument; /* for the handler */
	u16 offset;
	u8 size;
	bool record; /* a small object of which there are many: parsing it whole is faster */
	bool numbered;
};

#define JSON_INTEGER(key, type, member)                          \
	{                                                        \
		.name = (key), .offset = offsetof(type, member), \
		.size = sizeof(((type *)NULL)->member)           \
	}

/* For the members named @prefix and a number, which is first stored in the u32 @member. */
#define JSON_NUMBERED(prefix, type, member) \
	.name = (prefix), .numbered = true, .offset = offsetof(type, member)

/* Stops if a handler gives anything but 0, and passes that on. Bad JSON is -EBADMSG. */
int json_read(const struct source *source, const struct json_key *members, void *context,
	      struct diag *diag);

/* Parses a small file whole. The caller puts *@value. */
int json_load(const struct source *source, struct json_object **value, struct diag *diag);

#endif
