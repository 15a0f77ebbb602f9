// SPDX-License-Identifier: MIT
#include "browser/stretch.h"

#define LEGEND_ROWS 2
#define DETAIL_ROWS 7
#define LEGEND_GAP 2
#define TRIP_MARK "["
#define LOSS_MARK "x"
#define LATE_LABEL "late"
#define LATE_BIT ((u32)BIT(BUCKET_COUNT)) /* among those of states */

static attr_t late_attributes(void)
{
	return A_BOLD | style_attributes(STYLE_RED);
}

/* The barrier that the chosen instruction waited at, or else the next that its wave was late for. */
static u32 chosen_episode(const struct stretch_pane *pane)
{
	const struct stretch_insn *insn = chosen_insn(pane);

	if (!insn || insn->episode != NO_INDEX)
		return insn ? insn->episode : NO_INDEX;
	vec_for_each(episode, &pane->stretch.episodes) {
		if (episode->late_wave == insn->wave && episode->last_arrival >= insn->timed.time &&
		    episode->longest.barriers == insn->timed.barriers)
			return vec_index(&pane->stretch.episodes, episode);
	}
	return NO_INDEX;
}

/* Colour shows how far a state lasts, so its letter is needed once. Stalls keep theirs as a hatch. */
static char letter_of(const struct lane_cell *cell, bool continues)
{
	bool is_stall = cell->state >= BUCKET_STALL_MEMORY && cell->state <= BUCKET_STALL_ALU;

	return terminal_has_colour() && continues && !is_stall ? ' ' : cell->letter;
}

static void draw_name(const struct stretch_pane *pane, u32 index, int y)
{
	const struct stretch *stretch = &pane->stretch;
	const struct stretch_lane *lane = &stretch->lanes.items[index];
	attr_t attributes = index == pane->lanes.chosen ? A_REVERSE : A_NORMAL;
	u32 episode = chosen_episode(pane);

	if (lane->is_pipe)
		draw_format(y, 0, attributes, "SIMD %u %s", stretch->place.simd, lane->name);
	else
		draw_text(y, 0, LANE_NAME_WIDTH, attributes, lane->name);
	if (episode != NO_INDEX &&
	    stretch->waves.items[stretch->episodes.items[episode].late_wave].lane == index)
		draw_text(y, LANE_NAME_WIDTH - (int)sizeof(LATE_LABEL), LANE_NAME_WIDTH,
			  late_attributes(), LATE_LABEL);
}

/* Gives a bit for each state that it drew in a wave's lane. */
static u32 draw_lane(const struct stretch_pane *pane, u32 index, int y)
{
	struct period shown = shown_period(pane);
	struct lane_cell cells[LANE_CELLS_MAX];
	u32 cursor = cell_holding(shown, pane->cursor), states = 0;

	draw_name(pane, index, y);
	stretch_draw(&pane->stretch, index, shown.begin, shown.end, cells, lane_cells());
	for (u32 i = 0; i < lane_cells(); i++) {
		const struct lane_cell *cell = &cells[i];
		bool chosen = index == pane->lanes.chosen &&
			      (i == cursor || (cell->insn == pane->insn && cell->insn != NO_INDEX));
		attr_t attributes = chosen ? A_REVERSE | A_BOLD : A_NORMAL;
		bool continues = i && cell->letter == cell[-1].letter && !chosen;

		if (pane->stretch.lanes.items[index].is_pipe) {
			draw_level(y, i, attributes | state_attributes(cell->state, false),
				   cell->percent / 100.0);
			continue;
		}
		if (cell->letter == LATE_LETTER)
			attributes = A_BOLD | (chosen ? A_NORMAL : A_REVERSE);
		else
			attributes |= state_attributes(cell->state, true);
		draw_text(y, LANE_NAME_WIDTH + (int)i, 1,
			  attributes | (cell->is_late ? A_UNDERLINE : 0),
			  (char[]){ letter_of(cell, continues), '\0' });
		states |= cell->letter == LATE_LETTER ? LATE_BIT : (u32)BIT(cell->state);
	}
	return states;
}

struct legend {
	struct area area;
	int y, x;
};

static void add_to_legend(struct legend *legend, attr_t attributes, const char *mark,
			  const char *name)
{
	if (legend->x + 2 + text_columns(name) > COLS) {
		legend->y++;
		legend->x = 0;
	}
	if (legend->y >= legend->area.top + legend->area.rows)
		return;
	legend->x += draw_text(legend->y, legend->x, 1, attributes, mark) + 1;
	legend->x += draw_text(legend->y, legend->x, COLS, A_NORMAL, name) + LEGEND_GAP;
}

static void draw_legend(const struct stretch *stretch, u32 states, struct area area)
{
	struct legend legend = { area, area.top, 0 };

	if (stretch->losses.count)
		add_to_legend(&legend, late_attributes(), LOSS_MARK, "lost data");
	if (states & LATE_BIT)
		add_to_legend(&legend, A_BOLD | A_REVERSE, (char[]){ LATE_LETTER, '\0' },
			      "late wave");
	for (enum bucket state = BUCKET_EMPTY; state--;) {
		if (states & BIT(state))
			add_to_legend(&legend, state_attributes(state, true),
				      (char[]){ state_look(state)->letter, '\0' },
				      bucket_info(state)->name);
	}
	if (stretch->trips.count)
		add_to_legend(&legend, style_attributes(STYLE_GREEN), TRIP_MARK, "trip");
}

static void draw_marks(const struct stretch_pane *pane, int y)
{
	struct period shown = shown_period(pane);

	draw_rule(y);
	vec_for_each(time, &pane->stretch.trips)
		draw_text(y, LANE_NAME_WIDTH + (int)cell_holding(shown, *time), 1,
			  style_attributes(STYLE_GREEN), TRIP_MARK);
	vec_for_each(time, &pane->stretch.losses)
		draw_text(y, LANE_NAME_WIDTH + (int)cell_holding(shown, *time), 1,
			  late_attributes(), LOSS_MARK);
	draw_hidden_lanes(y, &pane->lanes, pane->stretch.lanes.count);
	draw_cursor(y, shown, pane->cursor, count_text(pane->cursor).text);
}

static void draw_detail(const struct stretch_pane *pane, struct area area)
{
	const struct browser *browser = pane->pane.browser;
	const struct stretch_insn *insn = chosen_insn(pane);
	u32 episode = chosen_episode(pane);
	struct fields detail = { 0 };

	if (!insn) {
		draw_wrapped(area, area.top, 0, COLS, A_DIM,
			     pane->stretch.lanes.count ? "No instruction is under the cursor."
						       : "No traced wave ran in these cycles.");
		return;
	}
	fields_add_code(&detail, browser->analysis, "Code", insn->timed.address);
	fields_add_source(&detail, browser->analysis, insn->timed.address);
	fields_add(&detail, STYLE_PLAIN, "Here", "%s.",
		   stretch_explain(&browser->timeline, &pane->stretch, pane->insn).text);
	if (episode != NO_INDEX && insn->episode == NO_INDEX)
		fields_add(
			&detail, STYLE_PLAIN, "Late", "%s.",
			stretch_explain_episode(&browser->timeline, &pane->stretch, episode).text);
	fields_draw(&detail, area, 0);
	fields_free(&detail);
}

static void draw_heading(const struct stretch_pane *pane, int y)
{
	int x = pane->subject ? draw_format(y, 0, A_BOLD, "%s  ", pane->subject) : 0;

	draw_format(y, x, A_NORMAL, "%s%s", pane->stretch.title,
		    pane->stretch.is_cut ? " (cut short)" : "");
}

static void describe_choice(struct stretch_pane *pane)
{
	const struct stretch_insn *insn = chosen_insn(pane);
	struct pane *base = &pane->pane;

	base->link = (struct view_link){ pane->stretch.kernel, NO_INDEX, NO_INDEX };
	base->enter = NULL;
	if (!insn)
		return;
	base->link.kernel = pane->stretch.waves.items[insn->wave].kernel;
	if (insn->timed.address.object != NO_INDEX)
		base->link.site = profile_find_site(base->browser->profile, insn->timed.address);
	if (insn->episode != NO_INDEX)
		base->enter = "go to late wave";
	else if (insn->timed.has_load)
		base->enter = "go to load";
	else if (base->link.site != NO_INDEX)
		base->enter = "code";
}

void draw_stretch(struct pane *base, struct area area)
{
	struct stretch_pane *pane = (struct stretch_pane *)base;
	struct period shown = shown_period(pane);
	struct area heading = take_top(&area, 1), axis = take_top(&area, 1);
	int bottom = area.top + area.rows, count = (int)pane->stretch.lanes.count;
	struct short_text length;
	u32 states = 0;

	if (heading.rows)
		draw_heading(pane, heading.top);
	snprintf(length.text, sizeof(length.text), "%.20s cycles",
		 count_text(shown.end - shown.begin).text);
	if (text_columns(length.text) >= LANE_NAME_WIDTH)
		length = count_text(shown.end - shown.begin);
	if (axis.rows)
		draw_axis(axis.top, shown, length.text, count_text);

	take_bottom(&area, 1 + LEGEND_ROWS + DETAIL_ROWS);
	area.rows = min(area.rows, count);
	scroller_fit(&pane->lanes, area.rows, (u32)count);
	/* The first lanes are waves, which matter more than the pipes below. */
	if (pane->lanes.chosen < (u32)area.rows)
		pane->lanes.first = 0;
	for (int i = 0; i < area.rows; i++)
		states |= draw_lane(pane, pane->lanes.first + (u32)i, area.top + i);

	area = (struct area){ area.top + area.rows, bottom - area.top - area.rows };
	if (area.rows > 1)
		draw_marks(pane, take_top(&area, 1).top);
	draw_legend(&pane->stretch, states,
		    take_top(&area, area.rows > DETAIL_ROWS ? LEGEND_ROWS : 0));
	take_top(&area, area.rows > DETAIL_ROWS + 1);
	draw_detail(pane, area);
	describe_choice(pane);
}

void explain_stretch(struct pane *base __maybe_unused, struct fields *help)
{
	fields_add_heading(help, "Lanes");
	fields_add(help, STYLE_PLAIN, "",
		   "A wave is named by its SIMD and slot. A cell shows what the wave mostly did in "
		   "its cycles. Below the waves, bars show how busy the pipes of one SIMD were.");
	fields_add(help, STYLE_PLAIN, (char[]){ LATE_LETTER, '\0' },
		   "the last wave reaches a barrier; it is underlined while others wait for it");
	for (enum bucket state = 0; state < BUCKET_EMPTY; state++)
		fields_add(help, STYLE_PLAIN, (char[]){ state_look(state)->letter, '\0' }, "%s: %s",
			   bucket_info(state)->name, state_look(state)->description);
}
