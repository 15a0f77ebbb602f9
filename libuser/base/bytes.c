// SPDX-License-Identifier: MIT
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/bytes.h"

#define BUFFER_FIRST_CAPACITY ((size_t)64)

const u8 *cursor_take(struct cursor *cursor, size_t size)
{
	const u8 *start = cursor->at;

	if (size > cursor->left) {
		cursor->left = 0;
		cursor->overrun = true;
		return NULL;
	}
	if (size) {
		cursor->at += size;
		cursor->left -= size;
	}
	return start;
}

static const u8 *take_or_zeros(struct cursor *cursor, size_t size)
{
	static const u8 zeros[sizeof(u64)];

	return cursor_take(cursor, size) ?: zeros;
}

u8 cursor_u8(struct cursor *cursor)
{
	return *take_or_zeros(cursor, sizeof(u8));
}

u16 cursor_u16(struct cursor *cursor)
{
	return get_le16(take_or_zeros(cursor, sizeof(u16)));
}

u32 cursor_u32(struct cursor *cursor)
{
	return get_le32(take_or_zeros(cursor, sizeof(u32)));
}

u64 cursor_u64(struct cursor *cursor)
{
	return get_le64(take_or_zeros(cursor, sizeof(u64)));
}

static u8 *reserve(struct buffer *buffer, size_t size)
{
	if (buffer->failed || size > SIZE_MAX / 2 - buffer->size)
		goto fail;
	if (!buffer->bytes || size > buffer->capacity - buffer->size) {
		size_t doubled = max(2 * buffer->capacity, BUFFER_FIRST_CAPACITY);
		size_t capacity = max(doubled, buffer->size + size);
		u8 *bytes = realloc(buffer->bytes, capacity);

		if (!bytes)
			goto fail;
		buffer->bytes = bytes;
		buffer->capacity = capacity;
	}
	buffer->size += size;
	return buffer->bytes + buffer->size - size;

fail:
	buffer->failed = true;
	return NULL;
}

u8 *buffer_extend(struct buffer *buffer, size_t size)
{
	u8 *start = reserve(buffer, size);

	return start ? memset(start, 0, size) : NULL;
}

void buffer_add(struct buffer *buffer, const void *bytes, size_t size)
{
	u8 *start = reserve(buffer, size);

	if (start && size)
		memcpy(start, bytes, size);
}

static void add_little_endian(struct buffer *buffer, u64 value, size_t size)
{
	u8 bytes[sizeof(value)];

	put_le64(bytes, value);
	buffer_add(buffer, bytes, size);
}

void buffer_u8(struct buffer *buffer, u8 value)
{
	add_little_endian(buffer, value, sizeof(value));
}

void buffer_u16(struct buffer *buffer, u16 value)
{
	add_little_endian(buffer, value, sizeof(value));
}

void buffer_u32(struct buffer *buffer, u32 value)
{
	add_little_endian(buffer, value, sizeof(value));
}

void buffer_u64(struct buffer *buffer, u64 value)
{
	add_little_endian(buffer, value, sizeof(value));
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
	va_list arguments;
	char *text;
	int length;

	va_start(arguments, format);
	length = vasprintf(&text, format, arguments);
	va_end(arguments);
	if (length < 0) {
		buffer->failed = true;
		return;
	}
	buffer_add(buffer, text, (size_t)length + 1);
	buffer->size -= !buffer->failed;
	free(text);
}

void buffer_free(struct buffer *buffer)
{
	free(buffer->bytes);
	*buffer = (struct buffer){ 0 };
}

size_t put_varint(u8 *to, u64 value)
{
	size_t size = 0;

	for (; value >= VARINT_MORE; value >>= VARINT_BITS)
		to[size++] = (u8)(value | VARINT_MORE);
	to[size++] = (u8)value;
	return size;
}

void buffer_varint(struct buffer *buffer, u64 value)
{
	u8 bytes[VARINT_SIZE_MAX];

	buffer_add(buffer, bytes, put_varint(bytes, value));
}

u64 cursor_varint(struct cursor *cursor)
{
	u64 value = 0;

	for (u32 i = 0; i < VARINT_SIZE_MAX; i++) {
		u8 byte = cursor_u8(cursor);

		value |= (u64)(byte & ~VARINT_MORE) << i * VARINT_BITS;
		if (!(byte & VARINT_MORE))
			return value;
	}
	cursor->overrun = true;
	return 0;
}
