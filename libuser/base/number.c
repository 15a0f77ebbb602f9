// SPDX-License-Identifier: MIT
#include <ctype.h>
#include <stdio.h>
#include <strings.h>

#include "base/bytes.h"
#include "base/number.h"

#define EIGHT_DIGITS UINT64_C(100000000)
#define ASCII_ZEROS UINT64_C(0x3030303030303030)

struct unit {
	const char *name;
	u64 factor;
};

/*
 * The eight digits of @value, one to a byte, the first in the lowest. Each step splits every lane
 * in two at once: x * 10486 >> 20 is x / 100 below 10,000, and x * 103 >> 10 is x / 10 below 100.
 */
static inline u64 spread_digits(u64 value)
{
	u64 fours = value / 10000 | value % 10000 << 32;
	u64 hundreds = (fours * 10486 >> 20) & UINT64_C(0x0000007f0000007f);
	u64 pairs = hundreds | (fours - 100 * hundreds) << 16;
	u64 tens = (pairs * 103 >> 10) & UINT64_C(0x000f000f000f000f);

	return tens | (pairs - 10 * tens) << 8;
}

char *format_long_u64(char *to, u64 value)
{
	u32 zeros;
	u64 digits;

	if (value >= EIGHT_DIGITS) {
		to = format_u64(to, value / EIGHT_DIGITS);
		put_le64(to, spread_digits(value % EIGHT_DIGITS) | ASCII_ZEROS);
		return to + sizeof(digits);
	}
	digits = spread_digits(value);
	zeros = (u32)__builtin_ctzll(digits) / 8;
	put_le64(to, (digits | ASCII_ZEROS) >> 8 * zeros);
	return to + sizeof(digits) - zeros;
}

struct short_text count_text(u64 count)
{
	struct short_text result = { 0 };
	char digits[U64_TEXT_MAX], *to = result.text;
	size_t length = (size_t)(format_u64(digits, count) - digits);

	for (size_t i = 0; i < length; i++) {
		if (i && (length - i) % 3 == 0)
			*to++ = ',';
		*to++ = digits[i];
	}
	return result;
}

/* @units go from smallest to largest, and the first has a factor of 1. */
static struct short_text scaled_text(u64 value, const struct unit *units, size_t count)
{
	const struct unit *unit = &units[count - 1];
	struct short_text result;

	while (unit > units && value < unit->factor)
		unit--;
	snprintf(result.text, sizeof(result.text), "%.*f %s", value % unit->factor ? 1 : 0,
		 (double)value / (double)unit->factor, unit->name);
	return result;
}

struct short_text size_text(u64 bytes)
{
	static const struct unit units[] = {
		{ "B", 1 },
		{ "KiB", KIB(1) },
		{ "MiB", MIB(1) },
		{ "GiB", GIB(1) },
	};

	return scaled_text(bytes, units, ARRAY_SIZE(units));
}

struct short_text duration_text(u64 nanoseconds)
{
	static const struct unit units[] = {
		{ "ns", 1 },
		{ "us", NSEC_PER_USEC },
		{ "ms", NSEC_PER_MSEC },
		{ "s", NSEC_PER_SEC },
	};

	return scaled_text(nanoseconds, units, ARRAY_SIZE(units));
}

/* Gives what follows the digits, or NULL if there are none or too many. */
static const char *take_digits(const char *text, u32 base, u64 *value)
{
	const char *start = text;

	for (*value = 0; base == 16 ? isxdigit((u8)*text) : isdigit((u8)*text); text++) {
		int digit = isdigit((u8)*text) ? *text - '0' : tolower((u8)*text) - 'a' + 10;

		if (__builtin_mul_overflow(*value, base, value) ||
		    __builtin_add_overflow(*value, digit, value))
			return NULL;
	}
	return text == start ? NULL : text;
}

static bool has_hex_prefix(const char *text)
{
	return !strncasecmp(text, "0x", strlen("0x"));
}

bool parse_hex(const char *text, u64 *value)
{
	text = take_digits(has_hex_prefix(text) ? text + strlen("0x") : text, 16, value);
	return text && !*text;
}

bool parse_u64(const char *text, u64 *value)
{
	if (has_hex_prefix(text))
		return parse_hex(text, value);
	text = take_digits(text, 10, value);
	return text && !*text;
}

/* By hand, because strtod() follows the caller's locale. */
static bool parse_scaled(const char *text, const struct unit *units, size_t count, u64 *value)
{
	double fraction = 0, weight = 1;
	u64 whole;

	text = take_digits(text, 10, &whole);
	if (!text)
		return false;
	if (*text == '.') {
		for (text++; isdigit((u8)*text); text++) {
			weight /= 10;
			fraction += weight * (*text - '0');
		}
	}
	text += *text == ' ';
	for (const struct unit *unit = units; unit < units + count; unit++) {
		if (!strcasecmp(text, unit->name))
			return !__builtin_mul_overflow(whole, unit->factor, value) &&
			       !__builtin_add_overflow(*value,
						       (u64)(fraction * (double)unit->factor + 0.5),
						       value);
	}
	return false;
}

bool parse_size(const char *text, u64 *bytes)
{
	static const struct unit units[] = {
		{ "", 1 },	   { "B", 1 },	     { "K", KIB(1) },	{ "KB", KIB(1) },
		{ "KiB", KIB(1) }, { "M", MIB(1) },  { "MB", MIB(1) },	{ "MiB", MIB(1) },
		{ "G", GIB(1) },   { "GB", GIB(1) }, { "GiB", GIB(1) },
	};

	return parse_scaled(text, units, ARRAY_SIZE(units), bytes);
}

bool parse_duration(const char *text, u64 *nanoseconds)
{
	static const struct unit units[] = {
		{ "ns", 1 },
		{ "us", NSEC_PER_USEC },
		{ "ms", NSEC_PER_MSEC },
		{ "s", NSEC_PER_SEC },
		{ "", NSEC_PER_SEC },
		{ "m", 60 * NSEC_PER_SEC },
		{ "h", 3600 * NSEC_PER_SEC },
	};

	return parse_scaled(text, units, ARRAY_SIZE(units), nanoseconds);
}
