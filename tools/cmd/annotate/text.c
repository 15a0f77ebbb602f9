// SPDX-License-Identifier: MIT
#include <ctype.h>
#include <stdio.h>

#include "analyze/flow.h"
#include "base/text.h"
#include "cmd/annotate/annotate.h"
#include "code/symbolize/names.h"
#include "ui/ui.h"
#include "view/rank.h"
#include "view/views.h"

#define LANES_MAX 4U
#define BLOCK_STEPS 128U /* that the search for a lane can pass over at once */
#define FOLD_LEAST 12
#define FOLD_CONTEXT 2
#define FRAMES_SHOWN 8
#define ACCESSES_SHOWN 4U
#define FUNCTION_WIDTH 24
#define INDENT 2
#define LEAST_TEXT_WIDTH ((size_t)24)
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

struct painter {
	struct view *view;
	const struct profile *profile;
	const struct flow_step *steps;
	u32 count;
	const struct cost *whole;
	struct output *output;
	struct listings *sources;
	bool unfolded;
	/* Lane 0 is the nearest to the code. */
	struct margin {
		u8 lanes[LANES_MAX];
		bool arrives;
		u8 block_lanes; /* at a block's first step: a bit for each lane that it uses */
	} * margins;
	u32 lanes;
	int widths[VIEW_COLUMNS_MAX]; /* as printf() takes them; 0 for a column that is not shown */
	int address_width, figures_width;
	struct source_frame shown[FRAMES_SHOWN];
	u32 shown_count;
	struct buffer text;
};

struct arrow {
	u32 top, bottom, branch;
};

static int shortest_first(const void *first, const void *second)
{
	const struct arrow *a = first, *b = second;

	return cmp_int(a->bottom - a->top, b->bottom - b->top) ?: cmp_int(a->branch, b->branch);
}

static bool lane_is_free(const struct painter *painter, u32 lane, u32 top, u32 bottom)
{
	while (top <= bottom) {
		u32 block = top - top % BLOCK_STEPS;

		if (!(painter->margins[block].block_lanes & BIT(lane)))
			top = block + BLOCK_STEPS;
		else if (painter->margins[top++].lanes[lane])
			return false;
	}
	return true;
}

/* A branch for which no lane is left has no arrow; its text still says where it goes. */
static void draw_arrow(struct painter *painter, const struct arrow *arrow)
{
	u32 top = arrow->top, bottom = arrow->bottom, lane = 0;

	while (lane < LANES_MAX && !lane_is_free(painter, lane, top, bottom))
		lane++;
	if (lane == LANES_MAX)
		return;
	for (u32 i = top; i <= bottom; i++) {
		painter->margins[i].lanes[lane] = GLYPH_THROUGH;
		painter->margins[i - i % BLOCK_STEPS].block_lanes |= (u8)BIT(lane);
	}
	painter->margins[top].lanes[lane] = GLYPH_TOP;
	painter->margins[bottom].lanes[lane] = GLYPH_BOTTOM;
	painter->margins[painter->steps[arrow->branch].target].arrives = true;
	painter->lanes = max(painter->lanes, lane + 1);
}

/* Short ones first, so that they lie inside. Those that a trace shows never taken are left out. */
static int draw_arrows(struct painter *painter)
{
	struct arrow *arrows = calloc(painter->count, sizeof(*arrows));
	u32 count = 0;

	painter->margins = calloc((size_t)painter->count + 1, sizeof(*painter->margins));
	if (!arrows || !painter->margins) {
		free(arrows);
		return diag_no_memory(&ui_diag);
	}
	for (u32 i = 0; i < painter->count; i++) {
		const struct flow_step *step = &painter->steps[i];
		bool taken = step->site != NO_INDEX &&
			     painter->profile->sites.items[step->site].taken;

		if (step->target != NO_INDEX && (taken || !painter->whole->hits))
			arrows[count++] = (struct arrow){ min(i, step->target),
							  max(i, step->target), i };
	}
	qsort(arrows, count, sizeof(*arrows), shortest_first);
	for (u32 i = 0; i < count; i++)
		draw_arrow(painter, &arrows[i]);
	free(arrows);
	return 0;
}

static void write_glyph(struct output *output, enum glyph glyph)
{
	static const char *const lines[GLYPH_COUNT] = { " ", "│", "┌", "└", "─", ">" };
	static const char *const plain[GLYPH_COUNT] = { " ", "|", "/", "\\", "-", ">" };

	output_string(output, can_draw() ? lines[glyph] : plain[glyph]);
}

/* Beside step @index, or if @above, beside a line that comes before it. */
static void write_margin(const struct painter *painter, u32 index, bool above)
{
	const struct margin *margin = &painter->margins[index];
	bool crossing = false;

	if (!painter->lanes)
		return;
	for (u32 lane = painter->lanes; lane--;) {
		enum glyph glyph = margin->lanes[lane];

		if (above)
			glyph = glyph == GLYPH_NONE || glyph == GLYPH_TOP ? GLYPH_NONE
									  : GLYPH_THROUGH;
		write_glyph(painter->output,
			    glyph == GLYPH_NONE && crossing ? GLYPH_ACROSS : glyph);
		crossing |= glyph == GLYPH_TOP || glyph == GLYPH_BOTTOM;
	}
	write_glyph(painter->output, !crossing	       ? GLYPH_NONE
				     : margin->arrives ? GLYPH_ARRIVES
						       : GLYPH_ACROSS);
}

/* Ends the line with what painter->text has gathered, which may come from the capture. */
static void end_line(struct painter *painter, enum ui_style style)
{
	size_t used = (size_t)painter->figures_width + painter->lanes + !!painter->lanes;

	ui_style(painter->output, style);
	if (painter->text.failed)
		painter->output->error = ENOMEM;
	else
		output_text_cut(painter->output, (const char *)painter->text.bytes,
				max(ui_width(), used + LEAST_TEXT_WIDTH) - used);
	ui_style(painter->output, STYLE_PLAIN);
	output_char(painter->output, '\n');
	painter->text.size = 0;
}

/* A line with no figures, before step @index. */
static void write_aside(struct painter *painter, u32 index, enum ui_style style)
{
	output_printf(painter->output, "%*s", painter->figures_width, "");
	write_margin(painter, index, true);
	end_line(painter, style);
}

static bool same_line(const struct source_frame *a, const struct source_frame *b)
{
	return a->line == b->line && !strcmp(a->file, b->file);
}

/* Its place goes where an instruction has its figures, and its text beside the code. */
static void write_frame(struct painter *painter, u32 index, const struct source_frame *frame,
			u32 depth)
{
	const char *line = listings_line(painter->sources, frame, &ui_diag);
	const char *full = depth ? code_demangle(painter->profile->code, frame->function) : NULL;
	char *function = full ? name_shorten(full, FUNCTION_WIDTH) : NULL;
	size_t room = (size_t)painter->figures_width, used = 0;

	buffer_printf(&painter->text, "%*s%s", (int)depth * INDENT, "", path_leaf(frame->file));
	if (frame->line)
		buffer_printf(&painter->text, ":%u", frame->line);
	if (function && *function)
		buffer_printf(&painter->text, " in %s", function);
	ui_style(painter->output, STYLE_CYAN);
	if (!painter->text.failed)
		used = output_text_cut(painter->output, (const char *)painter->text.bytes,
				       room - 1);
	ui_style(painter->output, STYLE_PLAIN);
	output_printf(painter->output, "%*s", (int)(room - used), "");
	write_margin(painter, index, true);

	painter->text.size = 0;
	buffer_printf(&painter->text, " ");
	while (line && isspace((u8)*line))
		line++;
	for (; line && *line; line++)
		buffer_printf(&painter->text, "%c", *line == '\t' ? ' ' : *line);
	end_line(painter, STYLE_CYAN);
	free(function);
}

/* The calls that the code was inlined through, outermost first, from where they differ. */
static void write_source(struct painter *painter, u32 index)
{
	struct source_frame frames[SOURCE_FRAMES_MAX];
	u32 count = source_frames(painter->view->analysis->inspector, painter->steps[index].address,
				  frames);
	u32 shown = min(count, (u32)FRAMES_SHOWN);
	bool differs = shown < painter->shown_count;

	if (!count || !frames[0].line)
		return;
	for (u32 depth = 0; depth < shown; depth++) {
		/* Of a deeper chain, the innermost frame takes the last place. */
		const struct source_frame *frame =
			&frames[depth + 1 < shown ? count - 1 - depth : 0];

		if (depth >= painter->shown_count || !same_line(frame, &painter->shown[depth])) {
			painter->shown_count = depth;
			differs = true;
		} else if (depth + 1 < shown || !differs) {
			continue;
		}
		write_frame(painter, index, frame, depth);
		painter->shown[depth] = *frame;
	}
	painter->shown_count = shown;
}

static void write_figures(const struct painter *painter, u32 index)
{
	for (u32 i = 0; i < painter->view->column_count; i++) {
		enum column_style style = painter->view->columns[i].style;
		struct short_text room;
		struct cell cell;
		bool stands_out;

		if (!painter->widths[i])
			continue;
		cell = view_cell(painter->view, index, i);
		stands_out = style == COLUMN_PERCENT && cell.type == CELL_REAL &&
			     cell.real >= NOTABLE_PERCENT;
		if (stands_out)
			ui_style(painter->output,
				 cell.real >= HOT_PERCENT ? STYLE_RED : STYLE_YELLOW);
		output_printf(painter->output, "%*s ", painter->widths[i],
			      cell_format(cell, style, &room));
		if (stands_out)
			ui_style(painter->output, STYLE_PLAIN);
	}
}

static void write_notes(struct painter *painter, u32 index, const struct profile_site *site)
{
	const struct flow_step *step = &painter->steps[index];
	u32 count;
	const struct profile_blame *blames = profile_blame_of(painter->profile, step->site, &count);

	if (count && is_notable(&site->cost, painter->whole)) {
		buffer_printf(&painter->text, "%*s waits for", painter->address_width + 2, "");
		for (u32 i = 0; i < min(count, ACCESSES_SHOWN); i++)
			buffer_printf(
				&painter->text, " %" PRIx64,
				painter->profile->sites.items[blames[i].access].address.vaddr);
		if (count > ACCESSES_SHOWN)
			buffer_printf(&painter->text, " and %u more", count - ACCESSES_SHOWN);
		write_aside(painter, index + 1, STYLE_DIM);
	}
	if (step->trips > 0) {
		buffer_printf(&painter->text, "%*s loop of %.1f trips", painter->address_width + 2,
			      "", step->trips);
		write_aside(painter, index + 1, STYLE_GREEN);
	}
}

static void write_step(struct painter *painter, u32 index)
{
	const struct flow_step *step = &painter->steps[index];
	const struct profile_site *site = step->site == NO_INDEX
						  ? NULL
						  : &painter->profile->sites.items[step->site];
	struct insn_text code = instruction_at(painter->view->analysis, step->address);
	const char *text = code.text;

	write_source(painter, index);
	write_figures(painter, index);
	write_margin(painter, index, false);

	buffer_printf(&painter->text, " %*" PRIx64 " ", painter->address_width,
		      step->address.vaddr);
	if (step->target == NO_INDEX)
		buffer_printf(&painter->text, "%s", text);
	else
		buffer_printf(&painter->text, "%.*s %" PRIx64, (int)strcspn(text, " "), text,
			      painter->steps[step->target].address.vaddr);
	if (site && site->cost.hits && step->target != NO_INDEX &&
	    !(step->insn.flags & INSN_UNCONDITIONAL))
		buffer_printf(&painter->text, " (%.0f%% taken)",
			      percent_of(site->taken, site->cost.hits));
	end_line(painter, site ? STYLE_PLAIN : STYLE_DIM);
	if (site)
		write_notes(painter, index, site);
}

/* Gives the step that follows the stretch with no cost at @first, which may be empty. */
static u32 write_stretch(struct painter *painter, u32 first)
{
	u32 end = first;
	bool folds;

	while (end < painter->count && painter->steps[end].site == NO_INDEX)
		end++;
	folds = end - first >= FOLD_LEAST && !painter->unfolded &&
		(painter->whole->hits || painter->whole->samples);
	for (u32 i = first; i < end; i++) {
		if (folds && i == first + FOLD_CONTEXT) {
			buffer_printf(&painter->text, " ... %u with no cost",
				      end - FOLD_CONTEXT - i);
			write_aside(painter, i, STYLE_DIM);
			i = end - FOLD_CONTEXT;
		}
		write_step(painter, i);
	}
	return end;
}

static int column_width(struct view *view, u32 index)
{
	const struct view_column *column = &view->columns[index];
	size_t width = strlen(column->heading);
	struct short_text room;

	if (column->style == COLUMN_NAME || column->style == COLUMN_PERCENT)
		return column->style == COLUMN_NAME ? -REASON_WIDTH : PERCENT_WIDTH;
	for (u32 row = 0; row < view->rows.count; row++)
		width = max(width,
			    strlen(cell_format(view_cell(view, row, index), column->style, &room)));
	return (int)width;
}

static void write_headings(struct painter *painter)
{
	painter->address_width = snprintf(NULL, 0, "%" PRIx64,
					  painter->steps[painter->count - 1].address.vaddr);
	output_char(painter->output, '\n');
	ui_style(painter->output, STYLE_BOLD);
	for (u32 i = 0; i < painter->view->column_count; i++) {
		if (!view_shows(painter->view, i))
			continue;
		painter->widths[i] = column_width(painter->view, i);
		painter->figures_width += abs(painter->widths[i]) + 1;
		output_printf(painter->output, "%*s ", painter->widths[i],
			      painter->view->columns[i].heading);
	}
	output_string(painter->output, "code");
	ui_style(painter->output, STYLE_PLAIN);
	output_char(painter->output, '\n');
}

int print_annotation(struct output *output, struct view *view, struct listings *sources,
		     bool unfolded)
{
	const struct profile_kernel *kernel = view->request.kernel;
	struct painter painter = { .view = view,
				   .profile = view->profile,
				   .count = view->rows.count,
				   .whole = &kernel->cost,
				   .output = output,
				   .sources = sources,
				   .unfolded = unfolded };
	int err;

	if (output_position(output))
		output_char(output, '\n');
	print_field(output, "Kernel", kernel->label);
	output_char(output, '\n');
	err = print_view(&(struct printer){ .output = output }, as_facts, &kernel_facts_view,
			 &view->request);
	if (!kernel->site_count)
		print_field(output, "Cost", "none: no wave of it was traced by instruction");
	if (err || !painter.count)
		return err;

	painter.steps = view->rows.items[0];
	err = draw_arrows(&painter);
	write_headings(&painter);
	for (u32 i = 0; !err && i < painter.count && !output->error; i++) {
		i = write_stretch(&painter, i);
		if (i < painter.count)
			write_step(&painter, i);
	}
	buffer_free(&painter.text);
	free(painter.margins);
	return err;
}
