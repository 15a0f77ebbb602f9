// SPDX-License-Identifier: MIT
/* The page's timeline: the whole run, and the stretches that the timeline highlights. */
#include "export/html/html.h"

/* Percentages of the room that is left. */
#define RUN_SHARE 30
#define STRETCH_SHARE 50

/* What each usually takes. */
#define DISPATCH_BYTES 32
#define LIFE_BYTES 20
#define STEP_BYTES 5
#define INSN_BYTES 64

#define MAGNITUDE_MAX 64 /* the bits of a duration */
#define RUN_STEPS_MAX 1024U
/* So many windows are each given their own steps, since they may lie far apart. */
#define WINDOWS_APART_MAX 16

#define KERNELS_DETAILED 12U
#define FIRST_STRETCH_INSNS 16000U
#define OTHER_STRETCH_INSNS 4000U

static bool has_lane(const struct profile_dispatch *dispatch)
{
	return dispatch->kernel != NO_INDEX && (dispatch->waves.seen || dispatch->cost.samples);
}

static u32 magnitude(u64 value)
{
	return value ? MAGNITUDE_MAX - (u32)__builtin_clzll(value) : 0;
}

/* If not all fit, the longest, to within a factor of two. */
static void write_dispatches(struct page *page, const struct profile *profile, u64 most)
{
	u64 by_magnitude[MAGNITUDE_MAX + 1] = { 0 }, left_out = 0;
	struct output *output = page->output;

	compact_for_each(dispatch, &profile->dispatches)
		by_magnitude[magnitude(dispatch->duration_ns)] += has_lane(dispatch);
	for (size_t i = ARRAY_SIZE(by_magnitude); i--; most -= by_magnitude[i]) {
		left_out += by_magnitude[i] - min(by_magnitude[i], most);
		by_magnitude[i] = min(by_magnitude[i], most);
	}
	json_u64(json_key(output, "dispatchesLeftOut"), left_out);
	output_char(json_key(output, "dispatches"), '[');
	compact_for_each(dispatch, &profile->dispatches) {
		u64 *room = &by_magnitude[magnitude(dispatch->duration_ns)];

		if (!has_lane(dispatch) || !*room)
			continue;
		--*room;
		output_char(output, '[');
		json_u64(output, dispatch->begin_ns);
		json_u64(output, dispatch->duration_ns);
		page_text(page, profile->kernels.items[dispatch->kernel].label);
		if (dispatch->numbered)
			json_u64(output, dispatch->number);
		json_close(output, ']');
	}
	json_close(output, ']');
}

struct run_writer {
	struct page *page;
	const struct timeline *timeline;
	bool has_room_for_lives;
	u32 pieces, steps; /* of each */
};

static void write_life(void *context, const struct timeline_life *life)
{
	const struct run_writer *writer = context;
	const struct profile *profile = writer->timeline->profile;
	struct output *output = writer->page->output;

	output_char(output, '[');
	json_u64(output, life->begin_ns);
	json_u64(output, life->end_ns - life->begin_ns);
	page_text(writer->page,
		  life->kernel == NO_INDEX ? NULL : profile->kernels.items[life->kernel].label);
	json_u64(output, life->simd);
	json_u64(output, life->slot);
	json_close(output, ']');
}

static void write_levels(const struct run_writer *writer, const struct timeline_cu *cu, u32 piece)
{
	const struct timeline *timeline = writer->timeline;
	const struct window_span *window = &timeline->profile->clock_map.windows[piece];
	u64 begin_ns = writer->pieces > 1 ? window->begin_ns : timeline->begin_ns;
	u64 end_ns = writer->pieces > 1 ? window->end_ns : timeline->end_ns;
	struct output *output = writer->page->output;
	double waves[RUN_STEPS_MAX];

	timeline_cu_waves(timeline, cu, begin_ns, end_ns, waves, writer->steps);
	output_char(output, '[');
	json_u64(output, begin_ns);
	json_u64(output, end_ns);
	output_char(output, '[');
	for (u32 i = 0; i < writer->steps; i++)
		json_digits(output, waves[i], 3);
	json_close(output, ']');
	json_close(output, ']');
}

static void write_cu(struct run_writer *writer, const struct timeline_cu *cu)
{
	struct output *output = writer->page->output;
	bool has_lives;

	output_char(output, '{');
	json_text(json_key(output, "name"), cu->name);
	json_u64(json_key(output, "isTraced"), cu->is_traced);
	output_char(json_key(output, "lives"), '[');
	has_lives = writer->has_room_for_lives &&
		    timeline_cu_lives(writer->timeline, cu, write_life, writer);
	json_close(output, ']');
	output_char(json_key(output, "levels"), '[');
	for (u32 piece = 0; !has_lives && piece < writer->pieces; piece++)
		write_levels(writer, cu, piece);
	json_close(output, ']');
	json_close(output, '}');
}

static void write_run(struct page *page, const struct timeline *timeline)
{
	const struct profile *profile = timeline->profile;
	u32 windows = profile->capture->windows.count;
	u64 room = page_room(page) * RUN_SHARE / 100, end = page_size(page) + room, steps;
	struct run_writer writer = { page, timeline,
				     .pieces = windows <= WINDOWS_APART_MAX ? max(windows, 1U)
									    : 1 };
	struct output *output = page->output;

	json_u64(json_key(output, "begin"), timeline->begin_ns);
	json_u64(json_key(output, "end"), timeline->end_ns);
	write_dispatches(page, profile, room / 2 / DISPATCH_BYTES);

	room = end - min(end, page_size(page));
	steps = min(room / STEP_BYTES / max(timeline->cus.count, 1U), (u64)RUN_STEPS_MAX);
	writer.steps = max((u32)steps / writer.pieces, 1U);
	writer.has_room_for_lives = profile->waves.seen <= room / LIFE_BYTES;
	json_u64(json_key(output, "cuCount"), timeline->cus.count);
	output_char(json_key(output, "cus"), '[');
	vec_for_each(cu, &timeline->cus) {
		if (page_room(page))
			write_cu(&writer, cu);
	}
	json_close(output, ']');
}

static bool is_detailed(const struct view *kernels, u32 kernel)
{
	return find_first(row, kernels->rows.items, min(kernels->rows.count, KERNELS_DETAILED),
			  *row == &kernels->profile->kernels.items[kernel]);
}

static int write_stretches(struct page *page, struct timeline *timeline, const struct view *kernels)
{
	u32 wanted = FIRST_STRETCH_INSNS, left_out = 0;
	int err = 0;

	output_char(json_key(page->output, "stretches"), '[');
	vec_for_each(highlight, &timeline->highlights) {
		u64 fit = page_room(page) * STRETCH_SHARE / 100 / INSN_BYTES;

		if (err || fit < OTHER_STRETCH_INSNS / 2 ||
		    !is_detailed(kernels, highlight->kernel))
			left_out++;
		else
			err = html_write_stretch(page, timeline, highlight,
						 (u32)min(fit, (u64)wanted));
		wanted = OTHER_STRETCH_INSNS;
	}
	json_close(page->output, ']');
	json_u64(json_key(page->output, "stretchesLeftOut"), left_out);
	return err;
}

int html_write_timeline(struct page *page, const struct view *kernels)
{
	struct output *output = page->output;
	struct timeline timeline;
	int err = timeline_open(&timeline, kernels->analysis);

	output_char(json_key(output, "timeline"), '{');
	page_text_member(page, "whyNoStretch", timeline.why_no_stretch);
	if (!err)
		write_run(page, &timeline);
	err = err ?: write_stretches(page, &timeline, kernels);
	json_close(output, '}');
	timeline_close(&timeline);
	return err;
}
