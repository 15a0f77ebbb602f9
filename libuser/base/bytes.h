/* SPDX-License-Identifier: MIT */
/*
 * Little-endian bytes. A cursor reads and a buffer writes; both remember a failure, so a run of
 * calls needs one check at its end.
 */
#ifndef BASE_BYTES_H
#define BASE_BYTES_H

#include <endian.h>
#include <string.h>

#include "base/util.h"

#define DEFINE_LITTLE_ENDIAN(bits)                               \
	static inline u##bits get_le##bits(const void *from)     \
	{                                                        \
		u##bits value;                                   \
		memcpy(&value, from, sizeof(value));             \
		return le##bits##toh(value);                     \
	}                                                        \
	static inline void put_le##bits(void *to, u##bits value) \
	{                                                        \
		value = htole##bits(value);                      \
		memcpy(to, &value, sizeof(value));               \
	}

DEFINE_LITTLE_ENDIAN(16)
DEFINE_LITTLE_ENDIAN(32)
DEFINE_LITTLE_ENDIAN(64)

/* A varint has 7 bits in each byte, lowest first. A byte's top bit says that another follows. */
#define VARINT_SIZE_MAX 10
#define VARINT_BITS 7
#define VARINT_MORE 0x80U

/* Gives the bytes used. */
size_t put_varint(u8 *to, u64 value);

/* Reading past the end gives zeros and sets @overrun. */
struct cursor {
	const u8 *at;
	size_t left;
	bool overrun;
};

static inline struct cursor cursor_over(const void *bytes, size_t size)
{
	return (struct cursor){ .at = bytes, .left = size };
}

/* Steps over @size bytes and gives their start, or NULL past the end. */
const u8 *cursor_take(struct cursor *cursor, size_t size);
u8 cursor_u8(struct cursor *cursor);
u16 cursor_u16(struct cursor *cursor);
u32 cursor_u32(struct cursor *cursor);
u64 cursor_u64(struct cursor *cursor);
u64 cursor_varint(struct cursor *cursor);

/* All zeros is an empty buffer. Once memory has run out, writes do nothing and @failed is set. */
struct buffer {
	u8 *bytes;
	size_t size;
	size_t capacity;
	bool failed;
};

/* Appends @size zero bytes and gives their start, or NULL. */
u8 *buffer_extend(struct buffer *buffer, size_t size);
void buffer_add(struct buffer *buffer, const void *bytes, size_t size);
void buffer_u8(struct buffer *buffer, u8 value);
void buffer_u16(struct buffer *buffer, u16 value);
void buffer_u32(struct buffer *buffer, u32 value);
void buffer_u64(struct buffer *buffer, u64 value);
void buffer_varint(struct buffer *buffer, u64 value);

/* Leaves a NUL after the text, which @size does not count. */
__printf(2, 3) void buffer_printf(struct buffer *buffer, const char *format, ...);

void buffer_free(struct buffer *buffer);

#endif
