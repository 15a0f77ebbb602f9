// SPDX-License-Identifier: MIT
/* Lanes as rows of characters, for the text command and the terminal browser. */
#include <math.h>

#include "timeline/timeline.h"

char level_letter(double part)
{
	if (part > 0)
		return LEVEL_LETTERS[(u32)ceil(min(part, 1.0) * (sizeof(LEVEL_LETTERS) - 1)) - 1];
	return ' ';
}

u64 cell_time(u64 begin, u64 end, u32 count, u32 index)
{
	u64 cycles = end - begin;

	return begin + cycles / count * index + cycles % count * index / count;
}

static struct lane_cell draw_cell(const struct stretch_lane *lane, u64 begin, u64 end)
{
	struct lane_cell cell = { .letter = ' ', .state = BUCKET_EMPTY, .insn = NO_INDEX };
	u64 cycles[BUCKET_COUNT] = { 0 }, longest[BUCKET_COUNT] = { 0 }, covered = 0;
	u32 insns[BUCKET_COUNT] = { 0 };

	for (const struct stretch_span *span = stretch_span_from(lane, begin);
	     span && span <= vec_last(&lane->spans) && span->begin < end; span++) {
		u64 length = min(span->end, end) - max(span->begin, begin);

		covered += length;
		cycles[span->state] += length;
		if (length > longest[span->state]) {
			longest[span->state] = length;
			insns[span->state] = span->insn;
		}
		if (cycles[span->state] > cycles[cell.state])
			cell.state = span->state;
	}
	if (!covered)
		return cell;
	cell.insn = insns[cell.state];
	cell.percent = (u8)max(percent_of(covered, end - begin), 1.0);
	cell.letter = lane->is_pipe ? level_letter((double)covered / (double)(end - begin))
				    : state_look(cell.state)->letter;
	return cell;
}

u32 cell_at(u64 begin, u64 end, u32 count, u64 time)
{
	u32 index = min((u32)((double)(time - begin) / (double)(end - begin) * count), count - 1);

	while (index && cell_time(begin, end, count, index) > time)
		index--;
	while (index + 1 < count && cell_time(begin, end, count, index + 1) <= time)
		index++;
	return index;
}

void stretch_draw(const struct stretch *stretch, u32 lane, u64 begin, u64 end,
		  struct lane_cell *cells, u32 count)
{
	for (u32 i = 0; i < count; i++) {
		u64 from = cell_time(begin, end, count, i);

		cells[i] = draw_cell(&stretch->lanes.items[lane], from,
				     max(cell_time(begin, end, count, i + 1), from + 1));
	}
	vec_for_each(episode, &stretch->episodes) {
		u32 last;

		if (stretch->waves.items[episode->late_wave].lane != lane || !count ||
		    episode->last_arrival < begin || episode->first_arrival >= end)
			continue;
		last = cell_at(begin, end, count, min(episode->last_arrival, end - 1));
		for (u32 i = cell_at(begin, end, count, max(episode->first_arrival, begin));
		     i <= last; i++)
			cells[i].is_late = true;
		if (episode->last_arrival < end) {
			cells[last].letter = LATE_LETTER;
			cells[last].state = BUCKET_BARRIER;
			cells[last].insn = episode->late_insn;
		}
	}
}
