// SPDX-License-Identifier: MIT
#include "browser/lanes.h"

#define TICK_CELLS 10 /* at least, from one tick to the next */
#define LEAST_LENGTH ((u64)16)

u32 lane_cells(void)
{
	return (u32)min(max(COLS - LANE_NAME_WIDTH, 1), LANE_CELLS_MAX);
}

u32 cell_holding(struct period shown, u64 time)
{
	return cell_at(shown.begin, shown.end, lane_cells(),
		       min(max(time, shown.begin), shown.end - 1));
}

u64 cell_middle(struct period shown, u32 cell)
{
	return cell_time(shown.begin, shown.end, 2 * lane_cells(), 2 * cell + 1);
}

struct period period_around(u64 middle, u64 length, struct period whole)
{
	u64 begin;

	length = min(max(length, LEAST_LENGTH), whole.end - whole.begin);
	begin = min(max(middle - min(middle, length / 2), whole.begin), whole.end - length);
	return (struct period){ begin, begin + length };
}

bool period_press(struct period *shown, u64 *cursor, struct period whole, int key)
{
	u64 length = shown->end - shown->begin, middle;
	u64 offset = *cursor - shown->begin;

	switch (key) {
	case '+':
	case '=':
		*shown = period_around(*cursor, length / 2, whole);
		return true;
	case '-':
		*shown = period_around(*cursor, length + min(length, UINT64_MAX - length), whole);
		return true;
	case KEY_PPAGE:
		middle = shown->begin;
		break;
	case KEY_NPAGE:
		middle = shown->end;
		break;
	case KEY_HOME:
		middle = whole.begin;
		break;
	case KEY_END:
		middle = whole.end;
		break;
	default:
		return false;
	}
	*shown = period_around(middle, length, whole);
	*cursor = min(shown->begin + offset, shown->end - 1);
	return true;
}

/* The least of 1, 2, 5, 10, 20... that is not below @least. */
static double round_step(double least)
{
	double power = pow(10, floor(log10(fmax(least, 1))));

	return power * (least <= power ? 1 : least <= 2 * power ? 2 : least <= 5 * power ? 5 : 10);
}

void draw_axis(int y, struct period shown, const char *name, struct short_text (*format)(u64))
{
	u64 length = shown.end - shown.begin;
	double step = round_step((double)length / lane_cells() * TICK_CELLS);

	draw_text(y, 0, LANE_NAME_WIDTH - 1, A_DIM, name);
	for (u32 tick = 0; tick * step < (double)length; tick++) {
		u64 offset = (u64)(tick * step);
		int x = LANE_NAME_WIDTH + (int)cell_holding(shown, shown.begin + offset);

		if (x + 2 + text_columns(format(offset).text) <= COLS)
			draw_format(y, x, A_DIM, "%s+%s", glyph("╷", "|"), format(offset).text);
	}
}

void draw_cursor(int y, struct period shown, u64 cursor, const char *name)
{
	draw_format(y, 0, A_DIM, "%s ", name);
	draw_text(y, LANE_NAME_WIDTH + (int)cell_holding(shown, cursor), 1,
		  A_BOLD | style_attributes(STYLE_CYAN), glyph("▲", "^"));
}

void draw_hidden_lanes(int y, const struct scroller *lanes, u32 count)
{
	u32 hidden = count - min(count, (u32)lanes->rows);
	struct short_text words;

	snprintf(words.text, sizeof(words.text), " %u more lane%s", hidden, plural(hidden));
	if (hidden)
		draw_text(y, max(COLS - text_columns(words.text), 0), COLS, A_DIM, words.text);
}

void draw_level(int y, u32 cell, attr_t attributes, double part)
{
	static const char *const blocks[] = { " ", "▁", "▂", "▃", "▄", "▅", "▆", "▇" };
	const size_t highest = ARRAY_SIZE(blocks) - 1;
	size_t level = (size_t)ceil(fmin(part, 1) * (double)highest);

	draw_text(y, LANE_NAME_WIDTH + (int)cell, 1, attributes,
		  glyph(blocks[level], (char[]){ level_letter(part), '\0' }));
}
