// SPDX-License-Identifier: MIT
/* A kernel's annotated code. */
#include "browser/pane.h"
#include "cli/sources.h"
#include "ui/annotation.h"
#include "view/columns.h"
#include "view/views.h"

#define DETAIL_ROWS 3

struct code_pane {
	struct pane pane;
	u32 kernel;
	struct view listing;
	struct view hottest; /* its instructions, ranked */
	u32 rank;	     /* of the one that was last jumped to */
	struct annotation annotation;
	struct scroller scroller;
	u32 jumps[JUMPS_KEPT], jump_count; /* the steps to come back to */
	char sought[SEARCH_MAX];
};

struct screen_pen {
	struct pen pen;
	int y, x;
};

struct search_pen {
	struct pen pen;
	const char *sought;
	bool found;
};

static void draw_piece(struct pen *pen, enum ui_style style, const char *text, size_t width)
{
	struct screen_pen *at = (struct screen_pen *)pen;
	int room = (int)min(width, (size_t)COLS);

	draw_text(at->y, at->x, room, style_attributes(style), text);
	at->x += room;
}

static void search_piece(struct pen *pen, enum ui_style style __maybe_unused, const char *text,
			 size_t width __maybe_unused)
{
	struct search_pen *search = (struct search_pen *)pen;

	search->found |= !!strcasestr(text, search->sought);
}

static const struct annotation_line *chosen_line(const struct code_pane *code)
{
	return &code->annotation.lines.items[code->scroller.chosen];
}

static const struct flow_step *chosen_step(const struct code_pane *code)
{
	return &code->annotation.steps[chosen_line(code)->step];
}

/* Of a source line, that of its first instruction that ran. */
static u32 chosen_site(const struct code_pane *code)
{
	const struct annotation_line *line = chosen_line(code),
				     *last = vec_last(&code->annotation.lines);

	if (line->kind == LINE_SOURCE) {
		while (line->kind == LINE_SOURCE)
			line++;
		while (line < last && line[1].kind == LINE_STEP &&
		       code->annotation.steps[line->step].site == NO_INDEX)
			line++;
	}
	return code->annotation.steps[line->step].site;
}

static u32 step_of_site(const struct code_pane *code, u32 site)
{
	for (u32 step = 0; site != NO_INDEX && step < code->listing.rows.count; step++) {
		if (code->annotation.steps[step].site == site)
			return step;
	}
	return NO_INDEX;
}

/* The load or store that the chosen instruction waited for longest, or NO_INDEX. */
static u32 awaited_site(const struct code_pane *code)
{
	u32 count;
	const struct profile_blame *blames = profile_blame_of(code->listing.profile,
							      chosen_step(code)->site, &count);

	return count ? blames->access : NO_INDEX;
}

static int lay_out(struct code_pane *code, bool unfolded)
{
	struct annotation fresh;
	int err = annotation_build(&fresh, &code->listing, &source_files, unfolded);

	if (err)
		return annotation_free(&fresh, err);
	annotation_free(&code->annotation, 0);
	code->annotation = fresh;
	return 0;
}

static bool choose_step(struct code_pane *code, u32 step)
{
	vec_for_each(line, &code->annotation.lines) {
		if (line->kind == LINE_STEP && line->step == step) {
			code->scroller.chosen = vec_index(&code->annotation.lines, line);
			return true;
		}
	}
	return false;
}

static int go_to(struct code_pane *code, u32 step)
{
	int err;

	if (step == NO_INDEX || choose_step(code, step))
		return 0;
	err = lay_out(code, true);
	choose_step(code, step);
	return err;
}

static int jump_to(struct code_pane *code, u32 step)
{
	if (code->jump_count == JUMPS_KEPT)
		memmove(code->jumps, code->jumps + 1, --code->jump_count * sizeof(*code->jumps));
	code->jumps[code->jump_count++] = chosen_line(code)->step;
	return go_to(code, step);
}

static u32 hot_step(struct code_pane *code, u32 rank)
{
	code->rank = rank % max(code->hottest.rows.count, 1U);
	return step_of_site(code, view_link(&code->hottest, code->rank).site);
}

static int follow(struct code_pane *code)
{
	u32 load = awaited_site(code);

	if (chosen_line(code)->kind == LINE_FOLD)
		return go_to(code, chosen_line(code)->step);
	if (chosen_step(code)->target != NO_INDEX)
		return jump_to(code, chosen_step(code)->target);
	if (load == NO_INDEX)
		return 0;
	/* A function's wait may be for its caller's load. */
	if (step_of_site(code, load) == NO_INDEX)
		return open_code(code->pane.browser,
				 (struct view_link){ NO_INDEX, load, NO_INDEX });
	return jump_to(code, step_of_site(code, load));
}

static const char *follow_words(const struct code_pane *code)
{
	if (chosen_line(code)->kind == LINE_FOLD)
		return "unfold";
	if (chosen_step(code)->target != NO_INDEX)
		return "follow branch";
	return awaited_site(code) != NO_INDEX ? "go to load" : NULL;
}

static int find(struct code_pane *code, bool backwards)
{
	struct search_pen search = { { search_piece }, code->sought, false };
	u32 count = code->annotation.lines.count, line = code->scroller.chosen;

	if (!*code->sought)
		return refuse("there is nothing to look for: press '/' first");
	for (u32 i = 0; i < count && !search.found; i++) {
		line = (line + (backwards ? count - 1 : 1)) % count;
		annotation_put_line(&code->annotation, line, &search.pen);
	}
	code->scroller.chosen = line;
	return search.found ? 0 : refuse("no line holds '%s'", code->sought);
}

/* The figures leave little room for code in a narrow terminal, so the chosen line's is repeated. */
static void draw_detail(struct code_pane *code, struct area area)
{
	const struct analysis *analysis = code->listing.analysis;
	struct fields detail = { 0 };

	fields_add_code(&detail, analysis, "Code", chosen_step(code)->address);
	if (awaited_site(code) != NO_INDEX)
		fields_add_code(&detail, analysis, "Waits for",
				view_site(&code->listing, awaited_site(code))->address);
	fields_add_source(&detail, analysis, chosen_step(code)->address);
	fields_draw(&detail, area, 0);
	fields_free(&detail);
}

static void draw(struct pane *pane, struct area area)
{
	struct code_pane *code = (struct code_pane *)pane;
	struct area detail = take_bottom(&area, DETAIL_ROWS), rule = take_bottom(&area, 1);
	struct area headings = take_top(&area, 1);
	struct screen_pen pen = { { draw_piece }, headings.top, 0 };
	struct scroller *scroller = &code->scroller;
	u32 count = code->annotation.lines.count;

	if (headings.rows)
		annotation_put_headings(&code->annotation, &pen.pen);
	scroller_fit(scroller, area.rows, count);
	for (u32 i = 0; i < min((u32)area.rows, count - scroller->first); i++) {
		pen = (struct screen_pen){ { draw_piece }, area.top + (int)i, 0 };
		annotation_put_line(&code->annotation, scroller->first + i, &pen.pen);
	}
	highlight_row(area.top + (int)(scroller->chosen - scroller->first));
	if (rule.rows) {
		draw_rule(rule.top);
		draw_format(rule.top, 0, A_DIM, "%s of %s in %s ",
			    count_text(chosen_line(code)->step + 1).text,
			    count_text(code->listing.rows.count).text,
			    code->listing.request.kernel->label);
	}
	draw_detail(code, detail);
	pane->link = (struct view_link){ code->kernel, chosen_site(code), NO_INDEX };
	pane->why_untimed = pane->link.site == NO_INDEX ? "no trace shows this code running" : NULL;
	pane->enter = follow_words(code);
}

static int press(struct pane *pane, int key)
{
	struct code_pane *code = (struct code_pane *)pane;

	switch (key) {
	case KEY_ENTER:
	case KEY_RIGHT:
		return follow(code);
	case KEY_BACKSPACE:
	case KEY_LEFT:
		return code->jump_count ? go_to(code, code->jumps[--code->jump_count]) : 0;
	case 'H':
		return jump_to(code, hot_step(code, 0));
	case '\t':
		return jump_to(code, hot_step(code, code->rank + 1));
	case KEY_BTAB:
		return jump_to(code, hot_step(code, code->rank - !!code->rank));
	case 'n':
	case 'N':
		return find(code, key == 'N');
	default:
		scroller_press(&code->scroller, key, code->annotation.lines.count);
		return 0;
	}
}

static int search(struct pane *pane, const char *text)
{
	struct code_pane *code = (struct code_pane *)pane;

	if (*text)
		snprintf(code->sought, sizeof(code->sought), "%s", text);
	return find(code, false);
}

static void explain(struct pane *pane, struct fields *help)
{
	fields_add_meanings(help, &((struct code_pane *)pane)->listing);
}

static void close_code(struct pane *pane)
{
	struct code_pane *code = (struct code_pane *)pane;

	annotation_free(&code->annotation, 0);
	view_close(&code->hottest, 0);
	view_close(&code->listing, 0);
}

static const struct key_help keys[] = {
	{ "Enter Right", NULL, "Follow a branch, go to the load that a wait was for, or unfold" },
	{ "t", "timeline", NULL },
	{ "Left", "return", "Return to where the last jump came from" },
	{ "H", "hottest", "Jump to the costliest instruction" },
	{ "Tab", NULL, "Jump to the next costliest; Shift-Tab to the one before" },
	{ "/", "search", "Search the code and its source" },
	{ "n N", NULL, "Find the next match, or the one before" },
	{ 0 },
};

static const struct pane_type code_type = {
	.size = sizeof(struct code_pane),
	.keys = keys,
	.draw = draw,
	.press = press,
	.search = search,
	.explain = explain,
	.close = close_code,
};

int open_code(struct browser *browser, struct view_link link)
{
	const struct profile *profile = browser->profile;
	u32 kernel = link.site != NO_INDEX ? profile->sites.items[link.site].kernel : link.kernel;
	struct view_request request = { .analysis = browser->analysis };
	struct code_pane *code;
	int err;

	if (kernel == NO_INDEX)
		return refuse("this row stands for no code");
	request.kernel = &profile->kernels.items[kernel];
	if (request.kernel->entry.object == NO_INDEX)
		return refuse("the capture does not hold the code of %s", request.kernel->label);
	code = pane_new(browser, &code_type, "code");
	if (!code)
		return diag_no_memory(&ui_diag);
	code->kernel = kernel;
	err = view_open(&code->listing, &listing_view, &request);
	err = err ?: view_open(&code->hottest, &instruction_view, &request);
	if (!err && !code->listing.rows.count)
		err = refuse("%s has no instructions", request.kernel->label);
	err = err ?: lay_out(code, false);
	if (!err && code->listing.warning)
		diag_warn(&ui_diag, "%s", code->listing.warning);
	return pane_show(&code->pane, err
					      ?: go_to(code, link.site != NO_INDEX
								     ? step_of_site(code, link.site)
								     : hot_step(code, 0)));
}
