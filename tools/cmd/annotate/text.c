// SPDX-License-Identifier: MIT
#include <ctype.h>
#include <stdio.h>

#include "analyze/lines.h"
#include "base/text.h"
#include "cli/sources.h"
#include "cmd/annotate/annotate.h"
#include "cmd/report/report.h"
#include "code/symbolize/names.h"
#include "ui/ui.h"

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
#define NOTABLE_PERCENT 1.0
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
	const struct annotation *annotation;
	const struct profile *profile;
	const struct flow_step *steps;
	struct output *output;
	struct share whole;
	bool by_samples;
	/* Lane 0 is the nearest to the code. */
	struct margin {
		u8 lanes[LANES_MAX];
		bool arrives;
		u8 block_lanes; /* at a block's first step: a bit for each lane that it uses */
	} * margins;
	u32 lanes;
	int count_width, address_width, figures_width;
	struct source_frame shown[FRAMES_SHOWN];
	u32 shown_count;
	struct buffer text;
};

static u32 span_of(const struct flow_step *steps, u32 branch)
{
	return max(branch, steps[branch].target) - min(branch, steps[branch].target);
}

static int compare_spans(const void *first, const void *second, void *steps)
{
	u32 a = *(const u32 *)first, b = *(const u32 *)second;

	return cmp_int(span_of(steps, a), span_of(steps, b)) ?: cmp_int(a, b);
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
static void draw_arrow(struct painter *painter, u32 branch)
{
	u32 target = painter->steps[branch].target, lane = 0;
	u32 top = min(branch, target), bottom = max(branch, target);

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
	painter->margins[target].arrives = true;
	painter->lanes = max(painter->lanes, lane + 1);
}

/* Short ones first, so that they lie inside. Those that a trace shows never taken are left out. */
static int draw_arrows(struct painter *painter)
{
	u32 count = painter->annotation->flow.steps.count;
	u32 *order = sort_indices(count, compare_spans, painter->steps);

	painter->margins = calloc((size_t)count + 1, sizeof(*painter->margins));
	for (u32 i = 0; order && painter->margins && i < count; i++) {
		const struct flow_step *step = &painter->steps[order[i]];
		bool taken = step->site != NO_INDEX &&
			     painter->profile->sites.items[step->site].taken;

		if (step->target != NO_INDEX && (taken || !painter->whole.cycles))
			draw_arrow(painter, order[i]);
	}
	free(order);
	return order && painter->margins ? 0 : diag_no_memory(&ui_diag);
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
	const struct annotation *annotation = painter->annotation;
	const char *line = listings_line(&source_files, frame, &ui_diag);
	const char *full =
		depth ? code_demangle(annotation->analysis->profile.code, frame->function) : NULL;
	char *function = full ? name_shorten(full, FUNCTION_WIDTH) : NULL;
	size_t room = (size_t)painter->figures_width, used = 0;

	buffer_printf(&painter->text, "%*s%s", (int)depth * INDENT, "",
		      source_text(annotation->analysis, frame));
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
	u32 count = source_frames(painter->annotation->analysis->inspector,
				  painter->steps[index].address, frames);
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

static void write_percent(const struct painter *painter, struct share part)
{
	double percent = rank_percent(part, painter->whole);

	if (percent == 0) {
		output_printf(painter->output, "%6s ", "");
		return;
	}
	ui_style(painter->output, percent >= HOT_PERCENT       ? STYLE_RED
				  : percent >= NOTABLE_PERCENT ? STYLE_YELLOW
							       : STYLE_PLAIN);
	output_printf(painter->output, "%5.1f%% ", percent);
	ui_style(painter->output, STYLE_PLAIN);
}

static bool is_notable(const struct painter *painter, const struct profile_site *site)
{
	return time_percent(share_of(&site->cost), painter->whole) >= NOTABLE_PERCENT ||
	       rank_percent(share_of(&site->cost), painter->whole) >= NOTABLE_PERCENT;
}

static void write_figures(const struct painter *painter, const struct profile_site *site)
{
	u64 count = painter->by_samples ? site->cost.samples : site->cost.hits;
	struct short_text each = { "" };

	if (count && painter->by_samples)
		snprintf(each.text, sizeof(each.text), "%.1f",
			 sample_margin(count, painter->whole.samples));
	else if (count)
		each = count_text((cost_cycles(&site->cost) + count / 2) / count);
	write_percent(painter, share_of(&site->cost));
	write_percent(painter, site->blamed);
	output_printf(painter->output, "%*s %6s %-*s ", painter->count_width,
		      count ? count_text(count).text : "", each.text, REASON_WIDTH,
		      is_notable(painter, site) ? main_reason_name(site->reasons) ?: "" : "");
}

static void write_notes(struct painter *painter, u32 index, const struct profile_site *site)
{
	const struct flow_step *step = &painter->steps[index];
	u32 count;
	const struct profile_blame *blames = profile_blame_of(painter->profile, step->site, &count);

	if (count && is_notable(painter, site)) {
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
	const char *text;

	write_source(painter, index);
	if (site)
		write_figures(painter, site);
	else
		output_printf(painter->output, "%*s", painter->figures_width, "");
	write_margin(painter, index, false);

	text = instruction_text(painter->annotation->analysis, step->address);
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
	u32 count = painter->annotation->flow.steps.count, end = first;
	bool folds;

	while (end < count && painter->steps[end].site == NO_INDEX)
		end++;
	folds = end - first >= FOLD_LEAST && !painter->annotation->unfolded &&
		(painter->whole.cycles || painter->whole.samples);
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

static void write_headings(struct painter *painter)
{
	const struct flow *flow = &painter->annotation->flow;
	const char *counted = painter->by_samples ? "samples" : "hits";
	u64 most = 0, start;

	vec_for_each(step, &flow->steps) {
		const struct cost *cost;

		if (step->site == NO_INDEX)
			continue;
		cost = &painter->profile->sites.items[step->site].cost;
		most = max(most, painter->by_samples ? cost->samples : cost->hits);
	}
	painter->count_width = (int)max(strlen(count_text(most).text), strlen(counted));
	painter->address_width = snprintf(NULL, 0, "%" PRIx64,
					  vec_last(&flow->steps)->address.vaddr);

	output_char(painter->output, '\n');
	ui_style(painter->output, STYLE_BOLD);
	start = output_position(painter->output);
	output_printf(painter->output, "%6s %6s %*s %6s %-*s ", "share", "blame",
		      painter->count_width, counted, painter->by_samples ? "+/-" : "cycles",
		      REASON_WIDTH, "mostly");
	painter->figures_width = (int)(output_position(painter->output) - start);
	output_string(painter->output, "code");
	ui_style(painter->output, STYLE_PLAIN);
	output_char(painter->output, '\n');
}

int write_annotation(const struct annotation *annotation)
{
	struct analysis *analysis = annotation->analysis;
	const struct profile_kernel *kernel = &analysis->profile.kernels.items[annotation->kernel];
	u32 count = annotation->flow.steps.count;
	struct painter painter = {
		.annotation = annotation,
		.profile = &analysis->profile,
		.steps = annotation->flow.steps.items,
		.output = analysis->output,
		.whole = share_of(&kernel->cost),
		.by_samples = !kernel->cost.hits && kernel->cost.samples,
	};
	int err = draw_arrows(&painter);

	if (output_position(analysis->output))
		output_char(analysis->output, '\n');
	buffer_printf(&painter.text, "%s", kernel->label);
	write_field(analysis, "Kernel", &painter.text);
	write_kernel_facts(analysis, annotation->kernel);
	if (!kernel->site_count)
		buffer_printf(&painter.text, "none: no wave of it was traced by instruction");
	write_field(analysis, "Cost", &painter.text);

	if (!err && count)
		write_headings(&painter);
	for (u32 i = 0; !err && i < count && !painter.output->error; i++) {
		i = write_stretch(&painter, i);
		if (i < count)
			write_step(&painter, i);
	}
	buffer_free(&painter.text);
	free(painter.margins);
	return err;
}
