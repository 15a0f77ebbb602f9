// SPDX-License-Identifier: MIT
#include "ui/annotation.h"

#include <ctype.h>
#include <stdio.h>

#include "base/text.h"
#include "code/symbolize/names.h"
#include "ui/print.h"
#include "view/columns.h"

#define LANES_MAX 4U
#define BLOCK_STEPS 128U /* that the search for a lane can pass over at once */
#define FOLD_LEAST 12
#define FOLD_CONTEXT 2
#define FRAMES_SHOWN 8U
#define ACCESSES_SHOWN 4U
#define FUNCTION_WIDTH 24
#define INDENT 2
#define REASON_WIDTH 12
#define PERCENT_WIDTH 6
#define HOT_PERCENT 10.0

enum glyph {
	GLYPH_NONE,
	GLYPH_THROUGH,
	GLYPH_TOP,
	GLYPH_BOTTOM,
	GLYPH_ACROSS,
	GLYPH_ARRIVES,
	GLYPH_COUNT,
};

/* The arrows beside one step. Lane 0 is the nearest to the code. */
struct margin {
	u8 lanes[LANES_MAX];
	bool arrives;
	u8 block_lanes; /* at a block's first step: a bit for each lane that it uses */
};

/* The calls that the last instruction was inlined through, outermost first. */
struct call_chain {
	struct source_frame frames[FRAMES_SHOWN];
	u32 count;
};

static const struct cost *whole_cost(const struct annotation *annotation)
{
	return &annotation->view->request.kernel->cost;
}

struct arrow {
	u32 top, bottom, branch;
};

static int shortest_first(const void *first, const void *second)
{
	const struct arrow *a = first, *b = second;

	return cmp_int(a->bottom - a->top, b->bottom - b->top) ?: cmp_int(a->branch, b->branch);
}

static bool lane_is_free(const struct annotation *annotation, u32 lane, u32 top, u32 bottom)
{
	while (top <= bottom) {
		u32 block = top - top % BLOCK_STEPS;

		if (!(annotation->margins[block].block_lanes & BIT(lane)))
			top = block + BLOCK_STEPS;
		else if (annotation->margins[top++].lanes[lane])
			return false;
	}
	return true;
}

/* A branch for which no lane is left has no arrow; its text still says where it goes. */
static void draw_arrow(struct annotation *annotation, const struct arrow *arrow)
{
	u32 top = arrow->top, bottom = arrow->bottom, lane = 0;

	while (lane < LANES_MAX && !lane_is_free(annotation, lane, top, bottom))
		lane++;
	if (lane == LANES_MAX)
		return;
	for (u32 i = top; i <= bottom; i++) {
		annotation->margins[i].lanes[lane] = GLYPH_THROUGH;
		annotation->margins[i - i % BLOCK_STEPS].block_lanes |= (u8)BIT(lane);
	}
	annotation->margins[top].lanes[lane] = GLYPH_TOP;
	annotation->margins[bottom].lanes[lane] = GLYPH_BOTTOM;
	annotation->margins[annotation->steps[arrow->branch].target].arrives = true;
	annotation->lanes = max(annotation->lanes, lane + 1);
}

/* Short ones first, so that they lie inside. Those that a trace shows never taken are left out. */
static int draw_arrows(struct annotation *annotation)
{
	u32 steps = annotation->view->rows.count, count = 0;
	struct arrow *arrows = calloc(steps, sizeof(*arrows));

	annotation->margins = calloc((size_t)steps + 1, sizeof(*annotation->margins));
	if (!arrows || !annotation->margins) {
		free(arrows);
		return diag_no_memory(&ui_diag);
	}
	for (u32 i = 0; i < steps; i++) {
		const struct flow_step *step = &annotation->steps[i];
		bool taken = step->site != NO_INDEX &&
			     annotation->view->profile->sites.items[step->site].taken;

		if (step->target != NO_INDEX && (taken || !whole_cost(annotation)->hits))
			arrows[count++] = (struct arrow){ min(i, step->target),
							  max(i, step->target), i };
	}
	qsort(arrows, count, sizeof(*arrows), shortest_first);
	for (u32 i = 0; i < count; i++)
		draw_arrow(annotation, &arrows[i]);
	free(arrows);
	return 0;
}

static bool same_line(const struct source_frame *a, const struct source_frame *b)
{
	return a->line == b->line && !strcmp(a->file, b->file);
}

/* Adds the lines of the step's chain of calls, from where it differs from the one that is @shown. */
static int add_source(struct annotation *annotation, u32 step, struct call_chain *shown)
{
	struct source_frame frames[SOURCE_FRAMES_MAX];
	u32 count = source_frames(annotation->view->analysis->inspector,
				  annotation->steps[step].address, frames);
	u32 depths = min(count, FRAMES_SHOWN);
	bool differs = depths < shown->count;
	int err = 0;

	if (!count || !frames[0].line)
		return 0;
	for (u32 depth = 0; !err && depth < depths; depth++) {
		/* Of a deeper chain, the innermost frame takes the last place. */
		u32 frame = depth + 1 < depths ? count - 1 - depth : 0;

		if (depth >= shown->count || !same_line(&frames[frame], &shown->frames[depth])) {
			shown->count = depth;
			differs = true;
		} else if (depth + 1 < depths || !differs) {
			continue;
		}
		err = vec_add(&annotation->lines, (struct annotation_line){ LINE_SOURCE, step, 0,
									    (u8)frame, (u8)depth });
		shown->frames[depth] = frames[frame];
	}
	shown->count = depths;
	return err;
}

static int add_line(struct annotation *annotation, enum line_kind kind, u32 step, u32 folded)
{
	return vec_add(&annotation->lines, (struct annotation_line){ kind, step, folded, 0, 0 });
}

static int add_step(struct annotation *annotation, u32 index, struct call_chain *shown)
{
	const struct flow_step *step = &annotation->steps[index];
	int err = add_source(annotation, index, shown) ?: add_line(annotation, LINE_STEP, index, 0);
	u32 accesses;

	if (err || step->site == NO_INDEX)
		return err;
	profile_blame_of(annotation->view->profile, step->site, &accesses);
	if (accesses &&
	    is_notable(&view_site(annotation->view, step->site)->cost, whole_cost(annotation)))
		err = add_line(annotation, LINE_WAITS_FOR, index, 0);
	if (!err && step->trips > 0)
		err = add_line(annotation, LINE_TRIPS, index, 0);
	return err;
}

static int add_lines(struct annotation *annotation, bool folds)
{
	u32 count = annotation->view->rows.count, first = 0, end = 0;
	struct call_chain shown = { 0 };
	int err = 0;

	for (u32 i = 0; !err && i < count; i++) {
		/* The steps from @first to @end have no cost. */
		if (i >= end) {
			for (first = end = i;
			     end < count && annotation->steps[end].site == NO_INDEX;)
				end++;
		}
		if (folds && end - first >= FOLD_LEAST && i == first + FOLD_CONTEXT) {
			err = add_line(annotation, LINE_FOLD, i, end - FOLD_CONTEXT - i);
			i = end - FOLD_CONTEXT;
		}
		err = err ?: add_step(annotation, i, &shown);
	}
	return err;
}

static size_t column_width(struct view *view, u32 index)
{
	const struct view_column *column = &view->columns[index];
	size_t width = strlen(column->heading);
	struct short_text room;

	if (column->style == COLUMN_NAME || column->style == COLUMN_PERCENT)
		return max(width,
			   (size_t)(column->style == COLUMN_NAME ? REASON_WIDTH : PERCENT_WIDTH));
	for (u32 row = 0; row < view->rows.count; row++)
		width = max(width,
			    strlen(cell_format(view_cell(view, row, index), column->style, &room)));
	return width;
}

int annotation_build(struct annotation *annotation, struct view *view, struct listings *sources,
		     bool unfolded)
{
	const struct cost *whole = &view->request.kernel->cost;

	*annotation = (struct annotation){ .view = view, .sources = sources };
	if (!view->rows.count)
		return 0;
	annotation->steps = view->rows.items[0];
	annotation->address_width = snprintf(NULL, 0, "%" PRIx64,
					     annotation->steps[view->rows.count - 1].address.vaddr);
	for (u32 i = 0; i < view->column_count; i++) {
		if (!view_shows(view, i))
			continue;
		annotation->widths[i] = (u8)column_width(view, i);
		annotation->figures_width += annotation->widths[i] + 1U;
	}
	if (add_lines(annotation, !unfolded && (whole->hits || whole->samples)))
		return diag_no_memory(&ui_diag);
	return draw_arrows(annotation);
}

int annotation_free(struct annotation *annotation, int result)
{
	if (!result && annotation->text.failed)
		result = diag_no_memory(&ui_diag);
	vec_free(&annotation->lines);
	buffer_free(&annotation->text);
	free(annotation->margins);
	return result;
}

/* Puts what annotation->text has gathered, and empties it. */
static void put_text(struct annotation *annotation, struct pen *pen, enum ui_style style,
		     size_t width)
{
	struct buffer *text = &annotation->text;

	pen->put(pen, style, text->size && !text->failed ? (const char *)text->bytes : "", width);
	text->size = 0;
}

static void put_glyph(struct pen *pen, enum glyph glyph)
{
	static const char *const lines[GLYPH_COUNT] = { " ", "│", "┌", "└", "─", ">" };
	static const char *const plain[GLYPH_COUNT] = { " ", "|", "/", "\\", "-", ">" };

	pen->put(pen, STYLE_PLAIN, can_draw() ? lines[glyph] : plain[glyph], 1);
}

/* Beside @step, or if @above, beside a line that comes before it. */
static void put_margin(const struct annotation *annotation, struct pen *pen, u32 step, bool above)
{
	const struct margin *margin = &annotation->margins[step];
	bool crossing = false;

	if (!annotation->lanes)
		return;
	for (u32 lane = annotation->lanes; lane--;) {
		enum glyph glyph = margin->lanes[lane];

		if (above)
			glyph = glyph == GLYPH_NONE || glyph == GLYPH_TOP ? GLYPH_NONE
									  : GLYPH_THROUGH;
		put_glyph(pen, glyph == GLYPH_NONE && crossing ? GLYPH_ACROSS : glyph);
		crossing |= glyph == GLYPH_TOP || glyph == GLYPH_BOTTOM;
	}
	put_glyph(pen, !crossing ? GLYPH_NONE : margin->arrives ? GLYPH_ARRIVES : GLYPH_ACROSS);
}

/* Puts annotation->text as a line with no figures, which comes before @step. */
static void put_aside(struct annotation *annotation, struct pen *pen, u32 step, enum ui_style style)
{
	pen->put(pen, STYLE_PLAIN, "", annotation->figures_width);
	put_margin(annotation, pen, step, true);
	put_text(annotation, pen, style, REST_OF_LINE);
}

void add_source_line(struct buffer *text, struct listings *sources,
		     const struct source_frame *frame)
{
	const char *line = listings_line(sources, frame, &ui_diag);

	while (line && isspace((u8)*line))
		line++;
	for (; line && *line; line++)
		buffer_printf(text, "%c", *line == '\t' ? ' ' : *line);
}

/* Its place goes where an instruction has its figures, and its text beside the code. */
static void put_source(struct annotation *annotation, const struct annotation_line *line,
		       struct pen *pen)
{
	struct source_frame frames[SOURCE_FRAMES_MAX], *frame = &frames[line->frame];
	struct buffer *text = &annotation->text;
	struct view *view = annotation->view;
	const char *full;
	char *function;

	/* The helper that reads DWARF may have died since the line was laid out. */
	if (line->frame >=
	    source_frames(view->analysis->inspector, annotation->steps[line->step].address, frames))
		return;
	full = line->depth ? code_demangle(view->profile->code, frame->function) : NULL;
	function = full ? name_shorten(full, FUNCTION_WIDTH) : NULL;
	buffer_printf(text, "%*s%s", line->depth * INDENT, "", path_leaf(frame->file));
	if (frame->line)
		buffer_printf(text, ":%u", frame->line);
	if (function && *function)
		buffer_printf(text, " in %s", function);
	free(function);
	put_text(annotation, pen, STYLE_CYAN, annotation->figures_width - 1);
	pen->put(pen, STYLE_PLAIN, "", 1);
	put_margin(annotation, pen, line->step, true);

	buffer_printf(text, " ");
	add_source_line(text, annotation->sources, frame);
	put_text(annotation, pen, STYLE_CYAN, REST_OF_LINE);
}

static void put_figure(struct annotation *annotation, struct pen *pen, u32 column,
		       enum ui_style style, const char *text)
{
	int width = annotation->widths[column];

	buffer_printf(&annotation->text, "%*s ",
		      annotation->view->columns[column].style == COLUMN_NAME ? -width : width,
		      text);
	put_text(annotation, pen, style, annotation->text.size);
}

static enum ui_style percent_style(double percent)
{
	if (percent < NOTABLE_PERCENT)
		return STYLE_PLAIN;
	return percent < HOT_PERCENT ? STYLE_YELLOW : STYLE_RED;
}

static void put_figures(struct annotation *annotation, struct pen *pen, u32 step)
{
	for (u32 i = 0; i < annotation->view->column_count; i++) {
		enum column_style style = annotation->view->columns[i].style;
		struct short_text room;
		struct cell cell;
		double percent;

		if (!annotation->widths[i])
			continue;
		cell = view_cell(annotation->view, step, i);
		percent = style == COLUMN_PERCENT && cell.type == CELL_REAL ? cell.real : 0;
		put_figure(annotation, pen, i, percent_style(percent),
			   cell_format(cell, style, &room));
	}
}

static void put_step(struct annotation *annotation, u32 index, struct pen *pen)
{
	const struct flow_step *step = &annotation->steps[index];
	const struct profile_site *site = view_site(annotation->view, step->site);
	struct insn_text code = instruction_at(annotation->view->analysis, step->address);
	struct buffer *text = &annotation->text;

	put_figures(annotation, pen, index);
	put_margin(annotation, pen, index, false);

	buffer_printf(text, " %*" PRIx64 " ", annotation->address_width, step->address.vaddr);
	if (step->target == NO_INDEX)
		buffer_printf(text, "%s", code.text);
	else
		buffer_printf(text, "%.*s %" PRIx64, (int)strcspn(code.text, " "), code.text,
			      annotation->steps[step->target].address.vaddr);
	if (site->cost.hits && step->target != NO_INDEX && !(step->insn.flags & INSN_UNCONDITIONAL))
		buffer_printf(text, " (%.0f%% taken)", percent_of(site->taken, site->cost.hits));
	put_text(annotation, pen, step->site == NO_INDEX ? STYLE_DIM : STYLE_PLAIN, REST_OF_LINE);
}

static void put_waits_for(struct annotation *annotation, u32 step, struct pen *pen)
{
	struct buffer *text = &annotation->text;
	u32 count;
	const struct profile_blame *blames = profile_blame_of(annotation->view->profile,
							      annotation->steps[step].site, &count);

	buffer_printf(text, "%*s waits for", annotation->address_width + 2, "");
	for (u32 i = 0; i < min(count, ACCESSES_SHOWN); i++)
		buffer_printf(text, " %" PRIx64,
			      view_site(annotation->view, blames[i].access)->address.vaddr);
	if (count > ACCESSES_SHOWN)
		buffer_printf(text, " and %u more", count - ACCESSES_SHOWN);
	put_aside(annotation, pen, step + 1, STYLE_DIM);
}

void annotation_put_line(struct annotation *annotation, u32 index, struct pen *pen)
{
	const struct annotation_line *line = &annotation->lines.items[index];

	switch (line->kind) {
	case LINE_SOURCE:
		put_source(annotation, line, pen);
		break;
	case LINE_STEP:
		put_step(annotation, line->step, pen);
		break;
	case LINE_WAITS_FOR:
		put_waits_for(annotation, line->step, pen);
		break;
	case LINE_TRIPS:
		buffer_printf(&annotation->text, "%*s loop of %.1f trips",
			      annotation->address_width + 2, "",
			      annotation->steps[line->step].trips);
		put_aside(annotation, pen, line->step + 1, STYLE_GREEN);
		break;
	case LINE_FOLD:
		buffer_printf(&annotation->text, " ... %u with no cost", line->folded);
		put_aside(annotation, pen, line->step, STYLE_DIM);
		break;
	}
}

void annotation_put_headings(struct annotation *annotation, struct pen *pen)
{
	for (u32 i = 0; i < annotation->view->column_count; i++) {
		if (annotation->widths[i])
			put_figure(annotation, pen, i, STYLE_BOLD,
				   annotation->view->columns[i].heading);
	}
	pen->put(pen, STYLE_BOLD, "code", REST_OF_LINE);
}
