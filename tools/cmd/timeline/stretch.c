// SPDX-License-Identifier: MIT
/* A stretch as lanes of letters with a legend, or as a table of its spans. */
#include <stdio.h>

#include "cmd/timeline/print.h"
#include "ui/ui.h"

#define CELLS_PER_MARK 16U
#define BARRIERS_SHOWN 4

void print_axis(const struct canvas *canvas, const char *name, u64 length,
		struct short_text (*label)(u64 distance))
{
	size_t used = 0;

	ui_style(canvas->output, STYLE_DIM);
	output_printf(canvas->output, "\n%-*s", LANE_NAME_WIDTH, name);
	for (u32 cell = 0; cell < canvas->cells; cell += CELLS_PER_MARK) {
		struct short_text mark = label(cell_time(0, length, canvas->cells, cell));

		if (used > cell || cell + strlen(mark.text) >= canvas->cells)
			continue;
		output_printf(canvas->output, "%*s|%s", (int)(cell - used), "", mark.text);
		used = cell + 1 + strlen(mark.text);
	}
	ui_style(canvas->output, STYLE_PLAIN);
	output_char(canvas->output, '\n');
}

static void print_lane(const struct canvas *canvas, const struct stretch *stretch, u32 index)
{
	const struct stretch_lane *lane = &stretch->lanes.items[index];
	struct lane_cell cells[MOST_CELLS];
	u32 count = canvas->cells, colour = NO_INDEX;

	stretch_draw(stretch, index, stretch->place.begin, stretch->place.end, cells, count);
	while (count && cells[count - 1].letter == ' ')
		count--;
	output_printf(canvas->output, "%s%-*s", lane->is_pipe ? "  " : "",
		      !count ? 0 : LANE_NAME_WIDTH - (lane->is_pipe ? 2 : 0), lane->name);
	for (u32 i = 0; i < count; i++) {
		if (colour != state_look(cells[i].state)->xterm) {
			colour = state_look(cells[i].state)->xterm;
			ui_colour(canvas->output, (u8)colour);
		}
		output_char(canvas->output, cells[i].letter);
	}
	ui_style(canvas->output, STYLE_PLAIN);
	output_char(canvas->output, '\n');
}

/* A row that has @letter at each of the times. */
static void print_marks(const struct canvas *canvas, const struct stretch *stretch,
			const char *name, char letter, const u64 *times, u32 count)
{
	u32 used = 0;

	if (!count)
		return;
	output_printf(canvas->output, "%-*s", LANE_NAME_WIDTH, name);
	for (u32 i = 0; i < count; i++) {
		u32 cell = cell_at(stretch->place.begin, stretch->place.end, canvas->cells,
				   times[i]);

		if (cell >= used)
			output_printf(canvas->output, "%*c", (int)(cell + 1 - used), letter);
		used = max(used, cell + 1);
	}
	output_char(canvas->output, '\n');
}

static void print_legend(struct output *output, const struct stretch *stretch, bool has_late_wave)
{
	u64 cycles[BUCKET_COUNT] = { 0 }, total = 0;

	vec_for_each(lane, &stretch->lanes) {
		for (u32 i = 0; !lane->is_pipe && i < lane->spans.count; i++) {
			const struct stretch_span *span = &lane->spans.items[i];

			cycles[span->state] += span->end - span->begin;
			total += span->end - span->begin;
		}
	}
	print_heading(output,
		      "Each letter is a wave's commonest state, with its share of the time above",
		      "");
	for (enum bucket state = 0; state < BUCKET_COUNT; state++) {
		if (!cycles[state])
			continue;
		ui_colour(output, state_look(state)->xterm);
		output_printf(output, "  %c", state_look(state)->letter);
		ui_style(output, STYLE_PLAIN);
		output_printf(output, " %5.1f%%  %-13s %s\n", percent_of(cycles[state], total),
			      bucket_info(state)->name, state_look(state)->description);
	}
	if (has_late_wave)
		output_printf(output, "  %c the late wave reaches a barrier\n", LATE_LETTER);
	output_string(output, "  " LEVEL_LETTERS
			      " a pipe is busy for up to 1/4, 1/2, 3/4 or all of a cell\n");
	output_string(output, "  wave 2.0 is the one in slot 0 of SIMD 2\n");
}

/* Those of the waves in the lanes. Gives their number, and in @shown the costliest. */
static u32 choose_episodes(const struct stretch *stretch,
			   const struct stretch_episode *shown[BARRIERS_SHOWN])
{
	u32 count = 0;

	vec_for_each(episode, &stretch->episodes) {
		const struct stretch_episode *moved = episode;

		if (!episode->is_in_scope)
			continue;
		for (u32 i = 0; moved && i < BARRIERS_SHOWN; i++) {
			if (!shown[i] || moved->cycles > shown[i]->cycles)
				swap(shown[i], moved);
		}
		count++;
	}
	return count;
}

static void print_episodes(const struct canvas *canvas, const struct stretch *stretch,
			   const struct stretch_episode *const shown[BARRIERS_SHOWN], u32 count)
{
	if (count)
		print_heading(canvas->output, "Barriers, the longest wait first", "");
	for (u32 i = 0; i < BARRIERS_SHOWN && shown[i]; i++) {
		u64 time = shown[i]->last_arrival;
		struct short_text label = { "later" };

		if (time < stretch->place.end)
			snprintf(label.text, sizeof(label.text), "%c %.20s", LATE_LETTER,
				 count_text(time - min(time, stretch->place.begin)).text);
		print_field(canvas->output, label.text,
			    stretch_explain_episode(canvas->timeline, stretch,
						    vec_index(&stretch->episodes, shown[i]))
				    .text);
	}
	if (count > BARRIERS_SHOWN)
		output_printf(canvas->output, "and %s more\n",
			      count_text(count - BARRIERS_SHOWN).text);
}

static void print_insn(const struct canvas *canvas, const struct stretch *stretch,
		       const char *heading, u32 index)
{
	const struct timed_insn *insn = &stretch->insns.items[index].timed;
	struct sentence line = timeline_source_line(canvas->timeline, insn->address);
	struct short_text label = { "?" };

	print_heading(canvas->output, heading, "");
	if (insn->address.object != NO_INDEX) {
		snprintf(label.text, sizeof(label.text), "%#" PRIx64, insn->address.vaddr);
		print_field(canvas->output, label.text,
			    instruction_at(canvas->timeline->analysis, insn->address).text);
	}
	if (*line.text)
		print_field(canvas->output, "Source", line.text);
	print_field(canvas->output, "There",
		    stretch_explain(canvas->timeline, stretch, index).text);
}

static void print_header(const struct canvas *canvas, const struct stretch *stretch,
			 const char *subject)
{
	const struct timeline_place *place = &stretch->place;
	u64 begin_ns = timeline_ns(canvas->timeline, place->stream, place->begin);
	u64 end_ns = timeline_ns(canvas->timeline, place->stream, place->end);
	struct sentence time;

	snprintf(time.text, sizeof(time.text),
		 "cycles %" PRIu64 " to %" PRIu64 " (%s long, %s into the run), %.1f in a cell",
		 place->begin, place->end, duration_text(end_ns - begin_ns).text,
		 duration_text(begin_ns).text, (double)(place->end - place->begin) / canvas->cells);
	print_field(canvas->output, "Kernel",
		    canvas->timeline->profile->kernels.items[stretch->kernel].label);
	if (subject)
		print_field(canvas->output, "Shows", subject);
	print_field(canvas->output, "Where", stretch->title);
	print_field(canvas->output, "When", time.text);
}

static void print_text(const struct canvas *canvas, const struct stretch *stretch,
		       const char *subject, u32 chosen)
{
	const struct stretch_episode *shown[BARRIERS_SHOWN] = { 0 };
	u32 episodes = choose_episodes(stretch, shown), main = stretch_main_insn(stretch);

	print_header(canvas, stretch, subject);
	print_axis(canvas, "cycles", stretch->place.end - stretch->place.begin, count_text);
	print_marks(canvas, stretch, "trip begins", 'v', stretch->trips.items,
		    stretch->trips.count);
	print_marks(canvas, stretch, "data lost", '?', stretch->losses.items,
		    stretch->losses.count);
	if (chosen != NO_INDEX)
		print_marks(canvas, stretch, "found", 'v', &stretch->insns.items[chosen].timed.time,
			    1);
	vec_for_each(lane, &stretch->lanes) {
		if (lane->is_pipe && !lane[-1].is_pipe)
			output_printf(canvas->output, "SIMD %u's pipes\n", stretch->place.simd);
		print_lane(canvas, stretch, vec_index(&stretch->lanes, lane));
	}
	if (chosen != NO_INDEX)
		print_insn(canvas, stretch, "The instruction that was found", chosen);
	print_episodes(canvas, stretch, shown, episodes);
	if (chosen == NO_INDEX && !episodes && main != NO_INDEX)
		print_insn(canvas, stretch, "The longest instruction", main);
	print_legend(canvas->output, stretch, episodes);
}

static void add_span(struct table *table, const struct canvas *canvas,
		     const struct stretch *stretch, const struct stretch_lane *lane,
		     const struct stretch_span *span)
{
	static const struct stretch_insn none = { .timed.address.object = NO_INDEX,
						  .episode = NO_INDEX };
	const struct stretch_wave *wave = &stretch->waves.items[span->wave];
	const struct stretch_insn *insn = span->insn == NO_INDEX
						  ? &none
						  : &stretch->insns.items[span->insn];
	const struct stretch_episode *episode = insn->episode == NO_INDEX ||
								span->state != BUCKET_BARRIER
							? NULL
							: &stretch->episodes.items[insn->episode];
	bool has_load = insn->timed.has_load && span->state == insn->timed.state;

	table_text(table, lane->name);
	table_label(table, bucket_info(span->state)->name);
	table_u64(table, span->begin);
	table_u64(table, span->end);
	table_u64(table, timeline_ns(canvas->timeline, stretch->place.stream, span->begin));
	table_label(table, canvas->timeline->profile->kernels.items[wave->kernel].name);
	table_u64_if(table, wave->dispatch != NO_DISPATCH, wave->dispatch);
	table_u64_if(table, wave->workgroup != NO_INDEX, wave->workgroup);
	table_u64(table, wave->serial);
	table_u64(table, wave->simd);
	table_u64(table, wave->slot);
	table_u64_if(table, insn->timed.address.object != NO_INDEX, insn->timed.address.vaddr);
	table_u64_if(table, has_load && insn->timed.load_address.object != NO_INDEX,
		     insn->timed.load_address.vaddr);
	table_u64_if(table, has_load, insn->timed.load_issue);
	table_text(table, episode ? stretch->waves.items[episode->late_wave].name : NULL);
	table_text(table, episode ? bucket_info(episode->late_state)->name : NULL);
}

int print_stretch(const struct canvas *canvas, const struct stretch *stretch, const char *subject,
		  u32 chosen)
{
	static const struct column columns[] = {
		{ .name = "lane" },	  { .name = "state" },	    { .name = "begin" },
		{ .name = "end" },	  { .name = "begin_ns" },   { .name = "kernel" },
		{ .name = "dispatch" },	  { .name = "workgroup" },  { .name = "wave" },
		{ .name = "simd" },	  { .name = "slot" },	    { .name = "vaddr" },
		{ .name = "load_vaddr" }, { .name = "load_issue" }, { .name = "late_lane" },
		{ .name = "late_state" },
	};
	struct table *table;

	if (canvas->format == FORMAT_TEXT) {
		if (stretch->lanes.count)
			print_text(canvas, stretch, subject, chosen);
		return 0;
	}
	table = table_begin(canvas->output, canvas->format, columns, ARRAY_SIZE(columns));
	if (!table)
		return diag_no_memory(&ui_diag);
	vec_for_each(lane, &stretch->lanes) {
		vec_for_each(span, &lane->spans)
			add_span(table, canvas, stretch, lane, span);
	}
	return table_end(table, 0, &ui_diag);
}
