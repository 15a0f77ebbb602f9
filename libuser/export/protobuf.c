// SPDX-License-Identifier: MIT
#include "base/text.h"
#include "export/protobuf.h"

enum wire_type {
	WIRE_VARINT = 0,
	WIRE_64_BITS = 1,
	WIRE_SIZED = 2,
};

static size_t put_key(u8 *to, u32 field, enum wire_type type)
{
	return put_varint(to, (u64)field << 3 | type);
}

void proto_number(struct buffer *buffer, u32 field, u64 value)
{
	u8 bytes[2 * VARINT_SIZE_MAX];
	size_t size = put_key(bytes, field, WIRE_VARINT);

	buffer_add(buffer, bytes, size + put_varint(bytes + size, value));
}

void proto_double(struct buffer *buffer, u32 field, double value)
{
	u8 key[VARINT_SIZE_MAX];
	u64 bits;

	memcpy(&bits, &value, sizeof(bits));
	buffer_add(buffer, key, put_key(key, field, WIRE_64_BITS));
	buffer_u64(buffer, bits);
}

/* Leaves one byte for the size, which is enough for most messages. */
size_t proto_begin(struct buffer *buffer, u32 field)
{
	u8 bytes[VARINT_SIZE_MAX + 1] = { 0 };

	buffer_add(buffer, bytes, put_key(bytes, field, WIRE_SIZED) + 1);
	return buffer->size;
}

void proto_end(struct buffer *buffer, size_t begun)
{
	size_t length = buffer->size - begun;
	u8 bytes[VARINT_SIZE_MAX];
	size_t size = put_varint(bytes, length);

	if (size > 1 && buffer_extend(buffer, size - 1))
		memmove(buffer->bytes + begun + size - 1, buffer->bytes + begun, length);
	if (!buffer->failed)
		memcpy(buffer->bytes + begun - 1, bytes, size);
}

void proto_string(struct buffer *buffer, u32 field, const char *text)
{
	size_t begun = proto_begin(buffer, field);

	buffer_text(buffer, text);
	proto_end(buffer, begun);
}
