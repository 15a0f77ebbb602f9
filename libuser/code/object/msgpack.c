// SPDX-License-Identifier: MIT
#include "code/object/msgpack.h"

enum type {
	TYPE_INVALID,
	TYPE_NUMBER,
	TYPE_STRING,
	TYPE_ARRAY,
	TYPE_MAP,
	TYPE_OPAQUE, /* a counted run of bytes */
	TYPE_FIXED,  /* one of a size that its tag gives */
};

/* A value, or the count that goes with it, is either in the tag or in the bytes after it. */
/* clang-format off */
static const struct tag_row {
	u8 first, last;
	u8 type;
	u8 size;  /* of what follows the first of these tags; it doubles with each later one */
	u8 extra; /* an extension's type byte */
} tags[] = {
	{ 0x00, 0x7f, TYPE_NUMBER, 0, 0 },
	{ 0x80, 0x8f, TYPE_MAP,    0, 0 },
	{ 0x90, 0x9f, TYPE_ARRAY,  0, 0 },
	{ 0xa0, 0xbf, TYPE_STRING, 0, 0 },
	{ 0xc0, 0xc0, TYPE_FIXED,  0, 0 }, /* nil */
	{ 0xc2, 0xc3, TYPE_NUMBER, 0, 0 }, /* false, true */
	{ 0xc4, 0xc6, TYPE_OPAQUE, 1, 0 },
	{ 0xc7, 0xc9, TYPE_OPAQUE, 1, 1 },
	{ 0xca, 0xcb, TYPE_FIXED,  4, 0 }, /* floating point */
	{ 0xcc, 0xcf, TYPE_NUMBER, 1, 0 },
	{ 0xd0, 0xd3, TYPE_NUMBER, 1, 0 }, /* signed, which no size or count needs to be */
	{ 0xd4, 0xd8, TYPE_FIXED,  1, 1 },
	{ 0xd9, 0xdb, TYPE_STRING, 1, 0 },
	{ 0xdc, 0xdd, TYPE_ARRAY,  2, 0 },
	{ 0xde, 0xdf, TYPE_MAP,    2, 0 },
	{ 0xe0, 0xff, TYPE_FIXED,  0, 0 }, /* negative */
};
/* clang-format on */

struct head {
	enum type type;
	u64 value;
	const u8 *bytes;
};

static struct head read_head(struct cursor *cursor)
{
	const struct tag_row *row = tags;
	u8 tag = cursor_u8(cursor);
	struct head head = { 0 };
	size_t size;

	while (tag > row->last)
		row++;
	cursor->overrun |= tag < row->first;
	if (cursor->overrun)
		return head;

	size = row->size ? (size_t)row->size << (tag - row->first) : 0;
	head = (struct head){ row->type, size ? 0 : (u64)(tag - row->first), NULL };
	for (size_t i = 0; i < size; i++)
		head.value = head.value << 8 | cursor_u8(cursor);
	cursor_take(cursor, row->extra);
	if (head.type == TYPE_STRING || head.type == TYPE_OPAQUE)
		head.bytes = cursor_take(cursor, head.value);
	/* Every item takes a byte, which bounds the callers' loops. */
	if (head.type == TYPE_ARRAY || head.type == TYPE_MAP)
		cursor->overrun |= head.value > cursor->left;
	return cursor->overrun ? (struct head){ 0 } : head;
}

static u64 items_in(struct head head)
{
	return head.type == TYPE_MAP ? 2 * head.value : head.type == TYPE_ARRAY ? head.value : 0;
}

static void skip_values(struct cursor *cursor, u64 count)
{
	for (; count && !cursor->overrun; count--)
		count += items_in(read_head(cursor));
}

static struct head expect(struct cursor *cursor, enum type type)
{
	struct head head = read_head(cursor);

	if (head.type == type)
		return head;
	skip_values(cursor, items_in(head));
	return (struct head){ .bytes = (const u8 *)"" };
}

u64 msgpack_map(struct cursor *cursor)
{
	return expect(cursor, TYPE_MAP).value;
}

u64 msgpack_array(struct cursor *cursor)
{
	return expect(cursor, TYPE_ARRAY).value;
}

u64 msgpack_number(struct cursor *cursor)
{
	return expect(cursor, TYPE_NUMBER).value;
}

struct msgpack_string msgpack_string(struct cursor *cursor)
{
	struct head head = expect(cursor, TYPE_STRING);

	return (struct msgpack_string){ (const char *)head.bytes, head.value };
}

void msgpack_skip(struct cursor *cursor)
{
	skip_values(cursor, 1);
}
