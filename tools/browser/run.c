// SPDX-License-Identifier: MIT
/* The whole run: its dispatches, and the waves of every compute unit, against nanoseconds. */
#include "browser/lanes.h"

#define DETAIL_ROWS 4
#define STRETCH_NS 4000 /* zooming in below this leads to instructions */
#define OPENED_CELLS 4	/* around the cursor, that Enter opens */

/* A wave slot of the chosen compute unit. */
struct slot_lane {
	u8 simd, slot;
	bool is_traced;
	char cells[LANE_CELLS_MAX];
};

struct run_pane {
	struct pane pane;
	struct period shown;
	u64 cursor;
	struct scroller cus, slots;
	bool shows_slots; /* of the chosen compute unit, in place of all units */
	VEC(struct slot_lane) slot_lanes;
};

static struct period whole_period(const struct timeline *timeline)
{
	return (struct period){ timeline->begin_ns, timeline->end_ns };
}

static const struct timeline_cu *chosen_cu(const struct run_pane *run)
{
	return &run->pane.browser->timeline.cus.items[run->cus.chosen];
}

static bool overlaps(struct period shown, u64 begin, u64 end)
{
	return begin < shown.end && end >= shown.begin;
}

/* Those of the chosen unit's GPU. Describes the one under the cursor. */
static void draw_dispatches(struct run_pane *run, int y, struct fields *detail)
{
	const struct profile *profile = run->pane.browser->profile;
	u32 cursor = cell_holding(run->shown, run->cursor), drawn = NO_INDEX;

	draw_text(y, 0, LANE_NAME_WIDTH, A_NORMAL, "dispatches");
	compact_for_each(dispatch, &profile->dispatches) {
		u64 end_ns = dispatch->begin_ns + dispatch->duration_ns;
		u32 first, last;
		const char *label;

		if (dispatch->window == NO_INDEX || dispatch->origin != chosen_cu(run)->origin ||
		    dispatch->device != chosen_cu(run)->device ||
		    !overlaps(run->shown, dispatch->begin_ns, end_ns))
			continue;
		first = cell_holding(run->shown, dispatch->begin_ns);
		last = cell_holding(run->shown, end_ns);
		if (last == drawn && first == drawn)
			continue;
		drawn = last;
		label = dispatch->kernel == NO_INDEX
				? ""
				: profile->kernels.items[dispatch->kernel].label;
		mvhline(y, LANE_NAME_WIDTH + (int)first, ' ' | A_REVERSE, (int)(last - first + 1));
		draw_text(y, LANE_NAME_WIDTH + (int)first, 1, A_REVERSE, glyph("▏", "|"));
		draw_text(y, LANE_NAME_WIDTH + (int)first + 1, (int)(last - first), A_REVERSE,
			  label);
		if (first > cursor || last < cursor || detail->packed.size)
			continue;
		run->pane.link.kernel = dispatch->kernel;
		fields_add(detail, STYLE_PLAIN, "Dispatch", "%s: %s from %s, with %s waves", label,
			   duration_text(dispatch->duration_ns).text,
			   duration_text(dispatch->begin_ns).text,
			   count_text(dispatch->waves.seen).text);
	}
}

static void draw_cus(struct run_pane *run, struct area area, struct fields *detail)
{
	const struct timeline *timeline = &run->pane.browser->timeline;
	u32 count = lane_cells(), cursor = cell_holding(run->shown, run->cursor);
	u32 rows = min((u32)area.rows, timeline->cus.count);
	double *waves = calloc((size_t)rows * count, sizeof(*waves)), most = 1;

	scroller_fit(&run->cus, area.rows, timeline->cus.count);
	for (u32 row = 0; waves && row < rows; row++)
		timeline_cu_waves(timeline, &timeline->cus.items[run->cus.first + row],
				  run->shown.begin, run->shown.end, &waves[(size_t)row * count],
				  count);
	for (u32 i = 0; waves && i < rows * count; i++)
		most = fmax(most, round(waves[i]));
	for (u32 row = 0; waves && row < rows; row++) {
		const struct timeline_cu *cu = &timeline->cus.items[run->cus.first + row];
		const double *lane = &waves[(size_t)row * count];
		attr_t attributes = cu->is_traced ? style_attributes(STYLE_CYAN) : A_DIM;
		attr_t chosen = cu == chosen_cu(run) ? A_REVERSE : A_NORMAL;
		int y = area.top + (int)row;

		draw_format(y, 0, chosen, "%s%s", cu->name, cu->is_traced ? " *" : "");
		for (u32 i = 0; i < count; i++)
			draw_level(y, i, attributes | (i == cursor ? chosen : 0), lane[i] / most);
		if (chosen)
			fields_add(detail, STYLE_PLAIN, "Waves",
				   "%.1f on %s; a full bar is %.0f, and * has instructions",
				   lane[cursor], cu->name, most);
	}
	free(waves);
}

static void take_life(void *context, const struct timeline_life *life)
{
	struct run_pane *run = context;
	struct slot_lane *lane = vec_find(known, &run->slot_lanes,
					  known->simd == life->simd && known->slot == life->slot);
	u32 first;
	lane = lane ?: vec_push(&run->slot_lanes);
	if (!lane)
		return;
	lane->simd = life->simd;
	lane->slot = life->slot;
	lane->is_traced |= life->is_traced;
	if (!overlaps(run->shown, life->begin_ns, life->end_ns))
		return;
	first = cell_holding(run->shown, life->begin_ns);
	memset(lane->cells + first, '-', cell_holding(run->shown, life->end_ns) - first + 1);
	if (life->begin_ns >= run->shown.begin)
		lane->cells[first] = '|';
}

static int compare_slots(const void *first, const void *second)
{
	const struct slot_lane *a = first, *b = second;

	return cmp_int(a->simd, b->simd) ?: cmp_int(a->slot, b->slot);
}

/* False if the unit had too many waves for each to be kept. */
static bool find_slots(struct run_pane *run)
{
	bool kept;

	run->slot_lanes.count = 0;
	kept = timeline_cu_lives(&run->pane.browser->timeline, chosen_cu(run), take_life, run);
	vec_sort(&run->slot_lanes, compare_slots);
	return kept;
}

static void draw_slots(struct run_pane *run, struct area area, struct fields *detail)
{
	find_slots(run);
	scroller_fit(&run->slots, area.rows, run->slot_lanes.count);
	for (u32 row = 0; row < min((u32)area.rows, run->slot_lanes.count); row++) {
		u32 index = run->slots.first + row;
		const struct slot_lane *lane = &run->slot_lanes.items[index];
		int y = area.top + (int)row;

		draw_format(y, 0, index == run->slots.chosen ? A_REVERSE : A_NORMAL, "wave %u.%u%s",
			    lane->simd, lane->slot, lane->is_traced ? " *" : "");
		for (u32 i = 0; i < lane_cells(); i++) {
			if (lane->cells[i])
				draw_text(y, LANE_NAME_WIDTH + (int)i, 1,
					  lane->is_traced ? style_attributes(STYLE_CYAN) : A_NORMAL,
					  lane->cells[i] == '|' ? glyph("┣", "|")
								: glyph("━", "-"));
		}
	}
	fields_add(detail, STYLE_PLAIN, "Waves", "the life of each on %s, by SIMD and slot",
		   chosen_cu(run)->name);
}

static void draw(struct pane *pane, struct area area)
{
	struct run_pane *run = (struct run_pane *)pane;
	const struct timeline *timeline = &pane->browser->timeline;
	const struct capture *capture = pane->browser->profile->capture;
	struct area below = take_bottom(&area, DETAIL_ROWS), rule = take_top(&below, 1);
	struct area axis = take_top(&area, 1), dispatches = take_top(&area, 1);
	struct fields detail = { 0 };

	pane->link.kernel = NO_INDEX;
	pane->enter = timeline->why_no_stretch ? NULL : "instructions";
	if (axis.rows)
		draw_axis(axis.top, run->shown,
			  duration_text(run->shown.end - run->shown.begin).text, duration_text);
	if (dispatches.rows)
		draw_dispatches(run, dispatches.top, &detail);
	(run->shows_slots ? draw_slots : draw_cus)(run, area, &detail);
	if (capture->origins.count > 1)
		fields_add(&detail, STYLE_PLAIN, "Input", "%s",
			   capture->origins.items[chosen_cu(run)->origin].path);
	if (timeline->why_no_stretch)
		fields_add(&detail, STYLE_YELLOW, "Note", "%s", timeline->why_no_stretch);
	if (rule.rows) {
		draw_rule(rule.top);
		draw_hidden_lanes(rule.top, run->shows_slots ? &run->slots : &run->cus,
				  run->shows_slots ? run->slot_lanes.count : timeline->cus.count);
		draw_cursor(rule.top, run->shown, run->cursor, duration_text(run->cursor).text);
	}
	fields_draw(&detail, below, 0);
	fields_free(&detail);
}

static int show_instructions(struct run_pane *run, u64 length_ns)
{
	struct browser *browser = run->pane.browser;
	struct period opened = period_around(run->cursor, length_ns, run->shown);
	struct timeline_place place;

	if (!timeline_place_at(&browser->timeline, chosen_cu(run), opened.begin, opened.end,
			       &place))
		return refuse("%s", browser->timeline.why_no_stretch
					    ?: "no wave was traced by instruction at this time");
	return open_stretch(browser, &place);
}

static void move_cursor(struct run_pane *run, int key, struct period whole)
{
	u64 step = max((run->shown.end - run->shown.begin) / lane_cells(), (u64)1);

	if (key == KEY_LEFT)
		run->cursor -= min(step, run->cursor - whole.begin);
	else
		run->cursor += min(step, whole.end - 1 - run->cursor);
	if (run->cursor < run->shown.begin || run->cursor >= run->shown.end)
		run->shown = period_around(run->cursor, run->shown.end - run->shown.begin, whole);
}

static int press(struct pane *pane, int key)
{
	struct run_pane *run = (struct run_pane *)pane;
	const struct timeline *timeline = &pane->browser->timeline;
	u64 length = run->shown.end - run->shown.begin;

	switch (key) {
	case KEY_UP:
	case KEY_DOWN:
		scroller_press(run->shows_slots ? &run->slots : &run->cus, key,
			       run->shows_slots ? run->slot_lanes.count : timeline->cus.count);
		return 0;
	case KEY_LEFT:
	case KEY_RIGHT:
		move_cursor(run, key, whole_period(timeline));
		return 0;
	case KEY_ENTER:
		return show_instructions(run, length / lane_cells() * OPENED_CELLS);
	case 'w':
		if (!run->shows_slots && !find_slots(run))
			return refuse("%s had too many waves to show singly", chosen_cu(run)->name);
		run->shows_slots = !run->shows_slots;
		run->slots.chosen = 0;
		return 0;
	case 'r':
		run->shown = whole_period(timeline);
		return 0;
	default:
		if ((key == '+' || key == '=') && length < STRETCH_NS && !timeline->why_no_stretch)
			return show_instructions(run, length / 2);
		period_press(&run->shown, &run->cursor, whole_period(timeline), key);
		return 0;
	}
}

static void explain(struct pane *pane __maybe_unused, struct fields *help)
{
	fields_add_heading(help, "Lanes");
	fields_add(
		help, STYLE_PLAIN, "",
		"Each compute unit of the traced engines has a lane, whose bars are the waves that "
		"it held. Only those marked * have instructions, so Enter opens the nearest of them.");
}

static void close_run(struct pane *pane)
{
	vec_free(&((struct run_pane *)pane)->slot_lanes);
}

static const struct key_help keys[] = {
	{ "Enter", NULL, "Show the waves' instructions at the cursor" },
	{ "+ -", "zoom", "Zoom in or out" },
	{ "w", "each wave", "Show each wave of the compute unit, or all units again" },
	{ "r", "whole run", "Zoom right out" },
	{ "Arrows", NULL, "Choose a compute unit and a time; PgUp, PgDn, Home and End pan" },
	{ 0 },
};

static const struct pane_type run_type = {
	.size = sizeof(struct run_pane),
	.keys = keys,
	.draw = draw,
	.press = press,
	.explain = explain,
	.close = close_run,
};

int open_run(struct browser *browser, u32 stream, struct period shown, u64 cursor)
{
	const struct timeline *timeline = &browser->timeline;
	struct run_pane *run = pane_new(browser, &run_type, "whole run");
	struct period whole = whole_period(timeline);
	u64 length = shown.end - shown.begin;

	if (!run)
		return diag_no_memory(&ui_diag);
	run->shown = length ? period_around(shown.begin + length / 2, length, whole) : whole;
	run->cursor = min(max(cursor, run->shown.begin), run->shown.end - 1);
	vec_for_each(cu, &timeline->cus) {
		if (cu->is_traced && vec_find(held, &cu->streams, *held == stream))
			run->cus.chosen = vec_index(&timeline->cus, cu);
	}
	return pane_show(&run->pane, 0);
}

int open_dispatch(struct browser *browser, u32 index)
{
	struct profile_dispatch dispatch = compact_get(&browser->profile->dispatches, index);
	const struct capture *capture = browser->profile->capture;
	u64 begin = dispatch.begin_ns, length = dispatch.duration_ns;

	vec_for_each(stream, &capture->streams) {
		if (stream->window == dispatch.window)
			return open_run(browser, vec_index(&capture->streams, stream),
					(struct period){ begin, begin + length },
					begin + length / 2);
	}
	return refuse("this dispatch was not traced");
}
