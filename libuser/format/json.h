/* SPDX-License-Identifier: MIT */
/* Picks named values out of a JSON file of any size, in one pass. */
#ifndef FORMAT_JSON_H
#define FORMAT_JSON_H

#include "base/source.h"

struct json_key;

/* @text is a string, number or boolean as text, or NULL at the end of an object. */
typedef int json_handler(void *context, const struct json_key *key, const char *text);

/*
 * One wanted member of an object; lists end with zeros. Members that no key names are skipped,
 * and so is null. An array stands for each of its elements in turn.
 */
struct json_key {
	const char *name;
	const struct json_key *members; /* of an object */
	json_handler *handle;		/* may be NULL */
	u32 argument;			/* for the handler */
	u16 offset;			/* where in the context an integer is stored */
	u8 size;			/* and its bytes; 0 if none is */
};

#define JSON_INTEGER(key, type, member)                          \
	{                                                        \
		.name = (key), .offset = offsetof(type, member), \
		.size = sizeof(((type *)NULL)->member)           \
	}

/* Objects that @members describes may be nested this deep. */
#define JSON_MAX_DEPTH 16

/* Stops if a handler gives anything but 0, and passes that on. Bad JSON is -EBADMSG. */
int json_read(const struct source *source, const struct json_key *members, void *context,
	      struct diag *diag);

#endif
