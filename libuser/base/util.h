/* SPDX-License-Identifier: MIT */
/* The kernel's short types and everyday macros. */
#ifndef BASE_UTIL_H
#define BASE_UTIL_H

#include <inttypes.h>
#include <stdbool.h>
#include <stddef.h>

typedef uint8_t u8;
typedef uint16_t u16;
typedef uint32_t u32;
typedef uint64_t u64;
typedef int16_t s16;
typedef int32_t s32;
typedef int64_t s64;

#define __printf(string, first) __attribute__((format(printf, string, first)))
#define __must_check __attribute__((warn_unused_result))
#define __maybe_unused __attribute__((unused))
#define __cold __attribute__((cold))
#define fallthrough __attribute__((fallthrough))

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define container_of(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

#define BIT(n) (UINT32_C(1) << (n))
#define BIT_ULL(n) (UINT64_C(1) << (n))
#define GENMASK(high, low) ((UINT32_MAX >> (31 - (high))) & (UINT32_MAX << (low)))
#define GENMASK_ULL(high, low) ((UINT64_MAX >> (63 - (high))) & (UINT64_MAX << (low)))
#define FIELD_GET(mask, word) (((word) & (mask)) >> __builtin_ctzll(mask))
#define FIELD_PREP(mask, value) (((typeof(mask))(value) << __builtin_ctzll(mask)) & (mask))

#define DIV_ROUND_UP(value, divisor) (((value) + (divisor)-1) / (divisor))
#define round_up(value, step) (DIV_ROUND_UP(value, step) * (step))

#define KIB(n) ((u64)(n) << 10)
#define MIB(n) ((u64)(n) << 20)
#define GIB(n) ((u64)(n) << 30)

#define HZ_PER_MHZ UINT64_C(1000000)
#define NSEC_PER_USEC UINT64_C(1000)
#define NSEC_PER_MSEC UINT64_C(1000000)
#define NSEC_PER_SEC UINT64_C(1000000000)

#define __paste(a, b) a##b
#define __unique(prefix, number) __paste(prefix, number)
#define __choose(a, op, b, x, y)     \
	({                           \
		__auto_type x = (a); \
		__auto_type y = (b); \
		x op y ? x : y;      \
	})
#define min(a, b) __choose(a, <, b, __unique(x, __COUNTER__), __unique(y, __COUNTER__))
#define max(a, b) __choose(a, >, b, __unique(x, __COUNTER__), __unique(y, __COUNTER__))

#define swap(a, b)                     \
	do {                           \
		__auto_type was = (a); \
		(a) = (b);             \
		(b) = was;             \
	} while (0)

/* -1, 0 or 1, for sorting. */
#define cmp_int(a, b) (((a) > (b)) - ((a) < (b)))

/*
 * The first number from @low to @high that is not @too_early, or else @high. That is an expression
 * of the variable @at, which must hold for all the numbers before some point and for none after.
 */
#define bisect(at, low, high, too_early)                                        \
	({                                                                      \
		typeof((high) + 0) at##_low = (low), at##_high = (high);        \
		while (at##_low < at##_high) {                                  \
			__auto_type at = at##_low + (at##_high - at##_low) / 2; \
			if (too_early)                                          \
				at##_low = at + 1;                              \
			else                                                    \
				at##_high = at;                                 \
		}                                                               \
		at##_low;                                                       \
	})

/* The first of @count @items for which @wanted, an expression of the pointer @item, holds; or NULL. */
#define find_first(item, items, count, wanted)                                                  \
	({                                                                                      \
		typeof(*(items)) *item##_found = NULL;                                          \
		for (size_t item##_at = 0; !item##_found && item##_at < (count); item##_at++) { \
			typeof(*(items)) *item = &(items)[item##_at];                           \
			if (wanted)                                                             \
				item##_found = item;                                            \
		}                                                                               \
		item##_found;                                                                   \
	})
#define array_find(item, array, wanted) find_first(item, array, ARRAY_SIZE(array), wanted)

/* An index that refers to nothing. */
#define NO_INDEX UINT32_MAX

/* Whether @size bytes at @offset lie inside @total, for any values. */
static inline bool range_fits(u64 offset, u64 size, u64 total)
{
	return offset <= total && size <= total - offset;
}

#endif
