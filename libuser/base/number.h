/* SPDX-License-Identifier: MIT */
/* Numbers as text, and back. */
#ifndef BASE_NUMBER_H
#define BASE_NUMBER_H

#include "base/io/output.h"

/* The room that format_u64() needs; it may write past the end that it returns. */
#define U64_TEXT_MAX 24

char *format_long_u64(char *to, u64 value);

/*
 * Writes @value in decimal, with no NUL, and gives the end. Most numbers in a trace are below 100,
 * so that case is inline.
 */
static inline char *format_u64(char *to, u64 value)
{
	u32 small = (u32)value, tens = small / 10;

	if (value >= 100)
		return format_long_u64(to, value);
	*to = (char)('0' + tens);
	to += tens != 0;
	*to = (char)('0' + small % 10);
	return to + 1;
}

static inline void output_u64(struct output *output, u64 value)
{
	output->at = format_u64(output_reserve(output, U64_TEXT_MAX), value);
}

/* Short text for people, returned by value: printf("%s", count_text(n).text). */
struct short_text {
	char text[32];
};

struct short_text count_text(u64 count);	  /* 1,234,567 */
struct short_text size_text(u64 bytes);		  /* 1.5 MiB */
struct short_text duration_text(u64 nanoseconds); /* 12.3 ms */

static inline const char *plural(u64 count)
{
	return count == 1 ? "" : "s";
}

/* Each gives false if the number is too large, or if @text holds anything besides it. */
bool parse_u64(const char *text, u64 *value);		 /* decimal, or hexadecimal after 0x */
bool parse_hex(const char *text, u64 *value);		 /* with or without 0x */
bool parse_size(const char *text, u64 *bytes);		 /* 4096, 64K, 1.5M, 2GiB */
bool parse_duration(const char *text, u64 *nanoseconds); /* 100ms, 2.5s, 50us, 3m; bare is s */

#endif
