// SPDX-License-Identifier: MIT
#include "view/cell.h"

#include <float.h>
#include <stdio.h>

/* A mean that is at least this large is shown as a whole count. */
#define LARGE_COUNT 100

static void format_real(double value, enum column_style style, char *text, size_t size)
{
	bool is_change = style == COLUMN_CHANGE || style == COLUMN_CHANGE_PERCENT;
	bool is_percent = style == COLUMN_PERCENT || style == COLUMN_WHOLE_PERCENT ||
			  style == COLUMN_CHANGE_PERCENT;

	if (fabs(value) >= HUGE_REAL)
		snprintf(text, size, "%.*g", DBL_DIG, value);
	else if (style == COLUMN_COUNT && fabs(value) >= LARGE_COUNT &&
		 fabs(value) < (double)INT64_MAX)
		snprintf(text, size, "%s%.30s", value < 0 ? "-" : "",
			 count_text((u64)llround(fabs(value))).text);
	else
		snprintf(text, size, is_change ? "%+.*f%s" : "%.*f%s",
			 style == COLUMN_WHOLE_PERCENT ? 0 : 1, value, is_percent ? "%" : "");
}

const char *cell_format(struct cell cell, enum column_style style, struct short_text *room)
{
	if (cell.type == CELL_NONE || cell.type == CELL_TEXT)
		return cell.type == CELL_TEXT ? cell.text : "";
	if (cell.type == CELL_REAL)
		format_real(cell.real, style, room->text, sizeof(room->text));
	else if (style == COLUMN_COUNT)
		*room = count_text(cell.integer);
	else if (style == COLUMN_DURATION)
		*room = duration_text(cell.integer);
	else
		snprintf(room->text, sizeof(room->text),
			 style == COLUMN_HEX ? "0x%" PRIx64 : "%" PRIu64, cell.integer);
	return room->text;
}
