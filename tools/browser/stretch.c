// SPDX-License-Identifier: MIT
#include "browser/stretch.h"

#include "analyze/place.h"

/* Few enough to decode and draw between two keys. */
#define MOST_INSNS 50000U

static struct timeline *timeline_of(const struct stretch_pane *pane)
{
	return &pane->pane.browser->timeline;
}

/* The cycles in which the stream has traced waves. */
static struct period whole_period(const struct stretch_pane *pane)
{
	const struct trace_index *index = pane->pane.browser->profile->index;
	struct period whole = shown_period(pane);

	vec_for_each(cu, &index->streams[pane->stretch.place.stream].cus) {
		if (cu->is_traced)
			whole = (struct period){ min(whole.begin, cu->begin),
						 max(whole.end, cu->end) };
	}
	return whole;
}

static struct bookmark bookmark(const struct stretch_pane *pane)
{
	const struct stretch_insn *insn = chosen_insn(pane);

	return (struct bookmark){ pane->stretch.place, pane->subject,
				  insn ? pane->stretch.waves.items[insn->wave].serial : NO_INDEX,
				  insn ? insn->timed.time : 0,
				  insn ? insn->timed.address.vaddr : 0 };
}

/* The instruction that @mark names, or NO_INDEX. A wave may try several in one cycle. */
static u32 marked_insn(const struct stretch *stretch, const struct bookmark *mark)
{
	u32 first = stretch_find_insn(stretch, mark->serial, mark->time);

	for (u32 i = first;
	     i < stretch->insns.count && stretch->insns.items[i].timed.time == mark->time; i++) {
		if (stretch->insns.items[i].timed.address.vaddr == mark->vaddr)
			return i;
	}
	return first;
}

static void remember(struct stretch_pane *pane)
{
	if (pane->jump_count == JUMPS_KEPT)
		memmove(pane->jumps, pane->jumps + 1, --pane->jump_count * sizeof(*pane->jumps));
	pane->jumps[pane->jump_count++] = bookmark(pane);
}

/* False if the chosen lane does not exist. */
static bool read_cells(const struct stretch_pane *pane, struct lane_cell cells[LANE_CELLS_MAX])
{
	struct period shown = shown_period(pane);

	if (!pane->stretch.lanes.count)
		return false;
	stretch_draw(&pane->stretch, pane->lanes.chosen, shown.begin, shown.end, cells,
		     lane_cells());
	return true;
}

static void choose_under_cursor(struct stretch_pane *pane)
{
	struct lane_cell cells[LANE_CELLS_MAX];

	pane->insn = read_cells(pane, cells)
			     ? cells[cell_holding(shown_period(pane), pane->cursor)].insn
			     : NO_INDEX;
}

/* False if there is no such instruction in a lane. */
static bool choose(struct stretch_pane *pane, u32 index)
{
	const struct stretch *stretch = &pane->stretch;
	const struct timed_insn *timed;
	u64 begin, end;

	if (index == NO_INDEX ||
	    stretch->waves.items[stretch->insns.items[index].wave].lane == NO_INDEX)
		return false;
	timed = &stretch->insns.items[index].timed;
	begin = min(max(timed->begin, stretch->place.begin), stretch->place.end - 1);
	end = max(min(timed->end, stretch->place.end), begin);
	pane->insn = index;
	pane->lanes.chosen = stretch->waves.items[stretch->insns.items[index].wave].lane;
	pane->cursor = begin + (end - begin) / 2;
	return true;
}

/* Takes over @fresh. The cursor keeps its lane and cycle as far as it can. */
static void adopt(struct stretch_pane *pane, const struct stretch *fresh, const char *subject)
{
	const struct stretch *old = &pane->stretch;
	u32 chosen = 0;

	vec_for_each(lane, &fresh->lanes) {
		if (old->lanes.count &&
		    !strcmp(lane->name, old->lanes.items[pane->lanes.chosen].name))
			chosen = vec_index(&fresh->lanes, lane);
	}
	stretch_free(&pane->stretch);
	pane->stretch = *fresh;
	pane->subject = subject;
	pane->lanes.chosen = chosen;
	pane->cursor = min(max(pane->cursor, fresh->place.begin), fresh->place.end - 1);
	choose_under_cursor(pane);
}

/* Goes to @to, and chooses the instruction that it names or else the most telling one. */
static int go_to(struct stretch_pane *pane, struct bookmark to)
{
	struct stretch fresh;
	int err = stretch_load(&fresh, timeline_of(pane), &to.place, MOST_INSNS);

	if (err) {
		stretch_free(&fresh);
		return err;
	}
	adopt(pane, &fresh, to.subject);
	if (!choose(pane, marked_insn(&pane->stretch, &to)))
		choose(pane, stretch_main_insn(&pane->stretch));
	return 0;
}

/* Shows the instruction that @place's wave first tried at @time, panning only if it must. */
static int reveal(struct stretch_pane *pane, struct timeline_place place, u64 time, u64 vaddr)
{
	u64 length = place.end - place.begin;
	bool stays;

	if (time - place.begin >= length) {
		place.begin = time - min(time, length / 2);
		place.end = place.begin + length;
	}
	stays = place.stream == pane->stretch.place.stream &&
		place.begin == pane->stretch.place.begin;
	return go_to(pane, (struct bookmark){ place, stays ? pane->subject : NULL, place.wave, time,
					      vaddr });
}

static int show_run(struct stretch_pane *pane, struct period cycles)
{
	const struct timeline *timeline = timeline_of(pane);
	u32 stream = pane->stretch.place.stream;

	return open_run(pane->pane.browser, stream,
			(struct period){ timeline_ns(timeline, stream, cycles.begin),
					 timeline_ns(timeline, stream, cycles.end) },
			timeline_ns(timeline, stream, pane->cursor));
}

/* Acts on a key that period_press() takes. Zooming out too far leads to the whole run. */
static int zoom_or_pan(struct stretch_pane *pane, int key)
{
	struct period old = shown_period(pane), shown = old;
	struct bookmark kept = bookmark(pane);
	u64 cursor = pane->cursor;
	struct stretch fresh;
	bool zooms = key == '+' || key == '=' || key == '-';
	int err;

	if (!period_press(&shown, &cursor, whole_period(pane), key))
		return 0;
	if (shown.begin == old.begin && shown.end == old.end)
		return key == '-' ? show_run(pane, shown) : 0;
	kept.place.begin = shown.begin;
	kept.place.end = shown.end;
	err = stretch_load(&fresh, timeline_of(pane), &kept.place, MOST_INSNS);
	if (err || (fresh.is_cut && key == '-')) {
		stretch_free(&fresh);
		return err ?: show_run(pane, shown);
	}
	pane->cursor = cursor;
	adopt(pane, &fresh, NULL);
	if (zooms && marked_insn(&pane->stretch, &kept) != NO_INDEX)
		pane->insn = marked_insn(&pane->stretch, &kept);
	return 0;
}

/* To the nearest cell that shows another instruction. */
static int move_cursor(struct stretch_pane *pane, enum timeline_direction direction)
{
	struct period shown = shown_period(pane);
	struct lane_cell cells[LANE_CELLS_MAX];
	u32 cell = cell_holding(shown, pane->cursor);
	bool has_cells = read_cells(pane, cells);
	u64 edge = direction == TIMELINE_ON ? shown.end - 1 : shown.begin;
	int err;

	while (has_cells && (cell += (u32)direction) < lane_cells()) {
		if (cells[cell].insn != pane->insn && cells[cell].insn != NO_INDEX) {
			pane->cursor = cell_middle(shown, cell);
			pane->insn = cells[cell].insn;
			return 0;
		}
	}
	err = zoom_or_pan(pane, direction == TIMELINE_ON ? KEY_NPAGE : KEY_PPAGE);
	pane->cursor = min(max(edge, pane->stretch.place.begin), pane->stretch.place.end - 1);
	choose_under_cursor(pane);
	return err;
}

/* To the wave's very next instruction, which may be too short to have a cell. */
static int step_insn(struct stretch_pane *pane, enum timeline_direction direction)
{
	const struct stretch_insn *insn = chosen_insn(pane);
	u32 next = pane->insn + (u32)direction;

	if (insn && next < pane->stretch.insns.count &&
	    pane->stretch.insns.items[next].wave == insn->wave && choose(pane, next))
		return 0;
	return move_cursor(pane, direction);
}

static int step_trip(struct stretch_pane *pane, enum timeline_direction direction)
{
	struct timeline_place place = pane->stretch.place;
	int found = timeline_step_trip(timeline_of(pane), &place, direction);

	if (found > 0)
		return go_to(pane, (struct bookmark){ place, "one trip", NO_INDEX, 0, 0 });
	return found
		       ?: refuse(place.loop == NO_INDEX ? "this kernel's waves go round no loop"
							: "there is no further trip");
}

/* From @time in the wave of @place. */
static int find(struct stretch_pane *pane, struct timeline_place place, u64 time,
		struct code_address address, enum timeline_direction direction)
{
	int found = timeline_find_code(timeline_of(pane), &place, &time, address, direction);

	if (found > 0)
		return reveal(pane, place, time, address.vaddr);
	return found
		       ?: refuse(direction == TIMELINE_NEAR ? "no traced wave ran this instruction"
							    : "there is no further run of it");
}

static struct timeline_place place_of_wave(const struct stretch_pane *pane, u32 wave)
{
	struct timeline_place place = pane->stretch.place;

	place.wave = pane->stretch.waves.items[wave].serial;
	return place;
}

static int find_again(struct stretch_pane *pane, enum timeline_direction direction)
{
	const struct stretch_insn *insn = chosen_insn(pane);

	if (!insn || insn->timed.address.object == NO_INDEX)
		return refuse("choose an instruction whose code is known first");
	return find(pane, place_of_wave(pane, insn->wave), insn->timed.time, insn->timed.address,
		    direction);
}

/* To the next barrier of the stretch, in the wave that waited longest at it. */
static int next_barrier(struct stretch_pane *pane)
{
	const struct stretch *stretch = &pane->stretch;
	u32 count = stretch->episodes.count, first = 0;

	if (chosen_insn(pane) && chosen_insn(pane)->episode != NO_INDEX)
		first = chosen_insn(pane)->episode + 1;
	while (first < count && stretch->episodes.items[first].release <= pane->cursor)
		first++;
	for (u32 i = 0; i < count; i++) {
		u32 episode = (first + i) % count;
		const struct stretch_insn *earliest = NULL;

		vec_for_each(insn, &stretch->insns) {
			if (insn->episode == episode &&
			    stretch->waves.items[insn->wave].lane != NO_INDEX &&
			    (!earliest || insn->timed.time < earliest->timed.time))
				earliest = insn;
		}
		if (earliest && choose(pane, vec_index(&stretch->insns, earliest)))
			return 0;
	}
	return refuse("no barrier in these cycles shows a late wave");
}

static int follow(struct stretch_pane *pane)
{
	const struct stretch_insn *insn = chosen_insn(pane);
	const struct stretch_episode *episode;

	if (!insn)
		return 0;
	if (insn->episode == NO_INDEX && !insn->timed.has_load)
		return open_code(pane->pane.browser, pane->pane.link);
	remember(pane);
	if (insn->episode == NO_INDEX && choose(pane, insn->load))
		return 0;
	if (insn->episode == NO_INDEX)
		return find(pane, place_of_wave(pane, insn->wave), insn->timed.load_issue + 1,
			    insn->timed.load_address, TIMELINE_BACK);
	episode = &pane->stretch.episodes.items[insn->episode];
	return reveal(pane, place_of_wave(pane, episode->late_wave), episode->longest.time,
		      episode->longest.address.vaddr);
}

static int change_scope(struct stretch_pane *pane)
{
	struct bookmark to = bookmark(pane);
	enum timeline_scope old = to.place.scope;
	int err;

	to.place.wave = to.serial == NO_INDEX ? to.place.wave : to.serial;
	to.place.scope = old == SCOPE_CU ? SCOPE_SIMD : old + 1;
	err = go_to(pane, to);
	/* Where workgroups are not known, theirs comes out as the SIMD again. */
	to.place.scope = SCOPE_CU;
	return err || pane->stretch.place.scope != old ? err : go_to(pane, to);
}

static int show_highlight(struct stretch_pane *pane, u32 index)
{
	const struct timeline_highlight *highlight = &timeline_of(pane)->highlights.items[index];

	pane->highlight = index;
	return go_to(pane, (struct bookmark){ highlight->place, highlight->title, NO_INDEX, 0, 0 });
}

/* The first of @kernel's, going round from @from; NO_INDEX if it has none. */
static u32 highlight_of(const struct timeline *timeline, u32 kernel, u32 from)
{
	for (u32 i = 0; i < timeline->highlights.count; i++) {
		u32 index = (from + i) % timeline->highlights.count;

		if (kernel == NO_INDEX || timeline->highlights.items[index].kernel == kernel)
			return index;
	}
	return NO_INDEX;
}

static int next_highlight(struct stretch_pane *pane)
{
	u32 index = highlight_of(timeline_of(pane), pane->stretch.kernel, pane->highlight + 1);

	return index == NO_INDEX ? refuse("nothing stands out in this kernel")
				 : show_highlight(pane, index);
}

static int press(struct pane *base, int key)
{
	struct stretch_pane *pane = (struct stretch_pane *)base;

	switch (key) {
	case KEY_UP:
	case KEY_DOWN:
		scroller_press(&pane->lanes, key, pane->stretch.lanes.count);
		choose_under_cursor(pane);
		return 0;
	case KEY_LEFT:
	case KEY_RIGHT:
		return move_cursor(pane, key == KEY_LEFT ? TIMELINE_BACK : TIMELINE_ON);
	case ',':
	case '.':
		return step_insn(pane, key == ',' ? TIMELINE_BACK : TIMELINE_ON);
	case '[':
	case ']':
		return step_trip(pane, key == '[' ? TIMELINE_BACK : TIMELINE_ON);
	case 'N':
	case 'n':
		return find_again(pane, key == 'N' ? TIMELINE_BACK : TIMELINE_ON);
	case KEY_ENTER:
		return follow(pane);
	case KEY_BACKSPACE:
		return pane->jump_count ? go_to(pane, pane->jumps[--pane->jump_count]) : 0;
	case 'b':
		return next_barrier(pane);
	case 'w':
		return change_scope(pane);
	case '\t':
		return next_highlight(pane);
	case 'r':
		return show_run(pane, (struct period){ 0 });
	default:
		return zoom_or_pan(pane, key);
	}
}

static void close_stretch(struct pane *base)
{
	stretch_free(&((struct stretch_pane *)base)->stretch);
}

static const struct key_help keys[] = {
	{ "Enter", NULL,
	  "At a barrier, go to what held the late wave; at a wait, to its load; else to the code" },
	{ "Backspace", NULL, "Return from there" },
	{ "+ -", "zoom", "Zoom in to single instructions, or out to the whole run" },
	{ "[ ]", "trip", "The previous or next trip of the loop" },
	{ "b", "barrier", "The next barrier that has a late wave" },
	{ "a", "code", NULL },
	{ "Tab", "highlights", "The next stretch that stands out, such as the slowest trip" },
	{ "r", "whole run", "The whole run" },
	{ "w", "waves", "Show the waves of the SIMD, of the workgroup or of the compute unit" },
	{ "Arrows", NULL, "Choose a lane and an instruction; PgUp, PgDn, Home and End pan" },
	{ ", .", NULL, "The wave's previous or next instruction, however short" },
	{ "n N", NULL, "The next or previous run of this instruction" },
	{ 0 },
};

static const struct pane_type stretch_type = {
	.size = sizeof(struct stretch_pane),
	.keys = keys,
	.draw = draw_stretch,
	.press = press,
	.explain = explain_stretch,
	.close = close_stretch,
};

static struct stretch_pane *new_pane(struct browser *browser)
{
	struct stretch_pane *pane = pane_new(browser, &stretch_type, "timeline");

	if (pane)
		pane->insn = pane->highlight = NO_INDEX;
	return pane;
}

int open_stretch(struct browser *browser, const struct timeline_place *place)
{
	struct stretch_pane *pane = new_pane(browser);

	if (!pane)
		return diag_no_memory(&ui_diag);
	return pane_show(&pane->pane,
			 go_to(pane, (struct bookmark){ *place, NULL, NO_INDEX, 0, 0 }));
}

/* The innermost loop of the site's kernel that holds it, or NO_INDEX. */
static u32 loop_around(const struct profile *profile, u32 site)
{
	const struct profile_loop *inner = NULL;

	for_each_of_kernel(loop, &profile->loops, profile->sites.items[site].kernel) {
		if (loop->head <= site && site <= loop->latch &&
		    (!inner || loop->head > inner->head))
			inner = loop;
	}
	return inner ? vec_index(&profile->loops, inner) : NO_INDEX;
}

/* Of the runs of the code at @address that the stretch shows, the longest. */
static bool choose_longest(struct stretch_pane *pane, struct code_address address)
{
	const struct stretch *stretch = &pane->stretch;
	u32 longest = NO_INDEX;
	u64 most = 0;

	vec_for_each(insn, &stretch->insns) {
		u64 begin = max(insn->timed.gap_begin, stretch->place.begin);
		u64 cycles = max(min(insn->timed.end, stretch->place.end), begin) - begin;

		if (cycles > most && !address_compare(insn->timed.address, address) &&
		    stretch->waves.items[insn->wave].lane != NO_INDEX) {
			most = cycles;
			longest = vec_index(&stretch->insns, insn);
		}
	}
	return choose(pane, longest);
}

/* Near where the timeline stands if it is open; else in a typical trip, or near a highlight. */
static int show_site(struct stretch_pane *pane, u32 site, u32 highlight)
{
	struct browser *browser = pane->pane.browser;
	struct code_address address = browser->profile->sites.items[site].address;
	const struct pane *open = browser->top;
	struct bookmark to = { .subject = "the median trip of its loop", .serial = NO_INDEX };
	u32 loop = loop_around(browser->profile, site);
	int err;

	while (open && open->type != &stretch_type)
		open = open->below;
	if (open)
		err = go_to(pane, bookmark((const struct stretch_pane *)open));
	else if (loop != NO_INDEX && timeline_place_of_loop(&browser->timeline, loop, &to.place))
		err = go_to(pane, to);
	else
		err = show_highlight(pane, highlight);
	if (err ||
	    (chosen_insn(pane) && !address_compare(chosen_insn(pane)->timed.address, address)))
		return err;
	return choose_longest(pane, address)
		       ? 0
		       : find(pane, pane->stretch.place, pane->cursor, address, TIMELINE_NEAR);
}

int open_timeline(struct browser *browser, struct view_link link)
{
	const struct timeline *timeline = &browser->timeline;
	u32 highlight = highlight_of(timeline, link.kernel, 0);
	struct stretch_pane *pane;

	if (!timeline->cus.count)
		return refuse("there is no timeline: %s", timeline->why_no_stretch);
	if (link.dispatch != NO_INDEX)
		return open_dispatch(browser, link.dispatch);
	if (!timeline->highlights.count)
		return open_run(browser, NO_INDEX, (struct period){ 0 }, 0);
	if (highlight == NO_INDEX && link.site == NO_INDEX)
		return refuse("no wave that began in %s was traced by instruction",
			      browser->profile->kernels.items[link.kernel].label);
	pane = new_pane(browser);
	if (!pane)
		return diag_no_memory(&ui_diag);
	highlight = highlight == NO_INDEX ? 0 : highlight;
	return pane_show(&pane->pane, link.site == NO_INDEX
					      ? show_highlight(pane, highlight)
					      : show_site(pane, link.site, highlight));
}
