/* SPDX-License-Identifier: MIT */
/* One value of a table, and how it reads to a person. */
#ifndef VIEW_CELL_H
#define VIEW_CELL_H

#include <math.h>

#include "base/number.h"

enum cell_type {
	CELL_NONE, /* the capture does not say, or it does not apply */
	CELL_INTEGER,
	CELL_REAL, /* always finite */
	CELL_TEXT, /* may come from the capture, so whoever shows it must escape it */
};

struct cell {
	enum cell_type type;
	union {
		u64 integer;
		double real;
		const char *text;
	};
};

/* From here on a real is written with an exponent, since all its digits would not fit. */
#define HUGE_REAL 1e20

enum column_style {
	COLUMN_NUMBER,
	COLUMN_COUNT,	       /* 1,234,567 */
	COLUMN_HEX,	       /* 0x1a00 */
	COLUMN_DURATION,       /* 12.3 ms, from nanoseconds */
	COLUMN_PERCENT,	       /* 12.3%, from a real of 12.3 */
	COLUMN_WHOLE_PERCENT,  /* 12% */
	COLUMN_CHANGE,	       /* +12.3 */
	COLUMN_CHANGE_PERCENT, /* +12.3% */
	COLUMN_NAME,	       /* to the left; cut if the terminal is too narrow */
};

/* Empty for CELL_NONE. A number is written into @room. */
const char *cell_format(struct cell cell, enum column_style style, struct short_text *room);

static inline struct cell integer_cell(u64 value)
{
	return (struct cell){ CELL_INTEGER, .integer = value };
}

static inline struct cell real_cell(double value)
{
	return (struct cell){ isfinite(value) ? CELL_REAL : CELL_NONE, .real = value };
}

static inline struct cell text_cell(const char *text)
{
	return (struct cell){ text ? CELL_TEXT : CELL_NONE, .text = text };
}

static inline struct cell same_cell(struct cell cell)
{
	return cell;
}

/* The cell for a value of any type. NULL and NAN give none. */
/* clang-format off */
#define CELL(value) _Generic((value), struct cell: same_cell, double: real_cell, \
	char *: text_cell, const char *: text_cell, default: integer_cell)(value)
/* clang-format on */

/* Evaluates @value only if it is @known. */
#define CELL_IF(known, value) ((known) ? CELL(value) : text_cell(NULL))

#endif
