/* SPDX-License-Identifier: MIT */
/*
 * As much MessagePack as code object metadata needs. Each call takes one whole value, or only the
 * head of the map or array that it asks for. A value of another type is skipped and reads as 0 or
 * empty; bytes that are cut or invalid set the cursor's @overrun.
 */
#ifndef CODE_OBJECT_MSGPACK_H
#define CODE_OBJECT_MSGPACK_H

#include "base/bytes.h"

struct msgpack_string {
	const char *text; /* with no NUL */
	size_t length;
};

u64 msgpack_map(struct cursor *cursor);	   /* the number of pairs */
u64 msgpack_array(struct cursor *cursor);  /* the number of items */
u64 msgpack_number(struct cursor *cursor); /* true is 1 */
struct msgpack_string msgpack_string(struct cursor *cursor);
void msgpack_skip(struct cursor *cursor);

static inline bool msgpack_is(struct msgpack_string string, const char *text)
{
	return string.length == strlen(text) && !memcmp(string.text, text, string.length);
}

#endif
