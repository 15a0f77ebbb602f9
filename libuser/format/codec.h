/* SPDX-License-Identifier: MIT */
/*
 * Reads or writes little-endian fields, so that one function states a layout for both directions.
 * Fields past the end of the input read as zeros.
 */
#ifndef FORMAT_CODEC_H
#define FORMAT_CODEC_H

#include "base/bytes.h"
#include "base/hash.h"

struct codec {
	struct buffer *out; /* NULL when reading */
	struct cursor in;
};

static inline struct codec codec_reading(const void *bytes, size_t size)
{
	return (struct codec){ .in = cursor_over(bytes, size) };
}

static inline struct codec codec_writing(struct buffer *out)
{
	return (struct codec){ .out = out };
}

#define DEFINE_CODEC(bits)                                                    \
	static inline void codec_u##bits(struct codec *codec, u##bits *value) \
	{                                                                     \
		if (codec->out)                                               \
			buffer_u##bits(codec->out, *value);                   \
		else                                                          \
			*value = cursor_u##bits(&codec->in);                  \
	}

DEFINE_CODEC(8)
DEFINE_CODEC(16)
DEFINE_CODEC(32)
DEFINE_CODEC(64)

/* Padding: written as zeros, and skipped when read. */
static inline void codec_skip(struct codec *codec, size_t size)
{
	if (codec->out)
		buffer_extend(codec->out, size);
	else
		cursor_take(&codec->in, size);
}

static inline void codec_hash(struct codec *codec, struct hash *hash)
{
	codec_u64(codec, &hash->low);
	codec_u64(codec, &hash->high);
}

/* A field of @size bytes that ends with NULs unless it is full. @text has room for one more. */
static inline void codec_chars(struct codec *codec, char *text, size_t size)
{
	size_t length = codec->out ? strnlen(text, size) : size;
	const u8 *bytes;

	if (codec->out) {
		buffer_add(codec->out, text, length);
		codec_skip(codec, size - length);
		return;
	}
	bytes = cursor_take(&codec->in, size);
	memset(text, 0, size + 1);
	if (bytes)
		memcpy(text, bytes, size);
}

#endif
