// SPDX-License-Identifier: MIT
/* The command's options, and the place that they choose. */
#include <stdio.h>

#include "analyze/lines.h"
#include "cli/analysis.h"
#include "cli/filter.h"
#include "cmd/timeline/print.h"
#include "command.h"
#include "ui/ui.h"
#include "view/caveat.h"

#define NOT_GIVEN UINT64_MAX
#define LEAST_CELLS 16U
#define DATA_CELLS 100U
#define MOST_TRIPS 10000

/* Nobody waits for a key here, so this is a limit of memory: about 300 MB. */
#define MOST_INSNS 1000000U

/* The highlights, in their order, and then the whole run. */
static const char *const subjects[] = { "trip", "slowest", "barrier", "wave", "run", NULL };
#define SUBJECT_RUN (HIGHLIGHT_WAVE + 1)

static u32 chosen_subject = NO_INDEX, chosen_scope = NO_INDEX;
static u64 chosen_loop = NOT_GIVEN, chosen_engine = NOT_GIVEN, chosen_start = NOT_GIVEN;
static u64 chosen_cycles, chosen_cells;
static s64 chosen_trip;

/* --find: an address, or else a line of a file. */
static struct wanted_code {
	const char *text;
	u64 number;
	size_t file_length;
} wanted_code;

static int parse_trip(const char *text, void *variable, struct diag *diag)
{
	u64 count;

	if (!parse_u64(text + (*text == '-' || *text == '+'), &count) || count > MOST_TRIPS)
		return diag_fail(diag, EINVAL, "'%s' is no number from -%d to %d", text, MOST_TRIPS,
				 MOST_TRIPS);
	*(s64 *)variable = *text == '-' ? -(s64)count : (s64)count;
	return 0;
}

static int parse_address(const char *text, void *variable, struct diag *diag)
{
	if (!parse_hex(text, variable) || *(u64 *)variable == NOT_GIVEN)
		return diag_fail(diag, EINVAL, "'%s' is no address, such as 0x1a00", text);
	return 0;
}

static int parse_code(const char *text, void *variable, struct diag *diag)
{
	const char *colon = strrchr(text, ':');
	struct wanted_code *code = variable;

	*code = (struct wanted_code){ text, 0, colon ? (size_t)(colon - text) : 0 };
	if (code->file_length ? parse_u64(colon + 1, &code->number)
			      : parse_hex(text, &code->number))
		return 0;
	return diag_fail(diag, EINVAL, "'%s' is no address or line, such as 0x1a00 or gemm.py:41",
			 text);
}

static const struct option_spec options[] = {
	{ .name = "show",
	  .kind = OPTION_CHOICE,
	  .variable = &chosen_subject,
	  .argument = "WHAT",
	  .help = "The main loop's median or slowest trip, the longest wait at a barrier, a typical "
		  "wave, or the whole run [trip, else wave]",
	  .choices = subjects },
	{ .name = "loop",
	  .kind = OPTION_CUSTOM,
	  .variable = &chosen_loop,
	  .argument = "VADDR",
	  .help = "The median trip of the loop with this head, as in 'report --by loop'",
	  .parse = parse_address },
	{ .name = "trip",
	  .kind = OPTION_CUSTOM,
	  .variable = &chosen_trip,
	  .argument = "N",
	  .help = "Step this many trips on from there, or back if negative",
	  .parse = parse_trip },
	{ .name = "find",
	  .kind = OPTION_CUSTOM,
	  .variable = &wanted_code,
	  .argument = "VADDR|FILE:LINE",
	  .help = "Go to a run of this instruction or source line, and explain it",
	  .parse = parse_code },
	{ .name = "engine",
	  .kind = OPTION_NUMBER,
	  .variable = &chosen_engine,
	  .help = "The traced compute unit of this shader engine, from its first wave on",
	  .most = UINT32_MAX },
	{ .name = "start",
	  .kind = OPTION_NUMBER,
	  .variable = &chosen_start,
	  .argument = "CYCLE",
	  .help = "Begin at this cycle of the engine's trace",
	  .most = INT64_MAX },
	{ .name = "cycles",
	  .kind = OPTION_NUMBER,
	  .variable = &chosen_cycles,
	  .help = "Show this many cycles",
	  .least = 1,
	  .most = INT64_MAX },
	{ .name = "waves",
	  .kind = OPTION_CHOICE,
	  .variable = &chosen_scope,
	  .argument = "OF",
	  .help = "Whose waves get lanes [simd; if they meet at barriers, workgroup, or cu with --engine "
		  "or --time]",
	  .choices = (const char *const[]){ "simd", "workgroup", "cu", NULL } },
	{ .name = "cells",
	  .kind = OPTION_NUMBER,
	  .variable = &chosen_cells,
	  .help = "The characters in a lane [to fill the terminal]",
	  .least = LEAST_CELLS,
	  .most = MOST_CELLS },
	{ 0 },
};

struct choice {
	struct timeline *timeline;
	struct timeline_place place;
	struct sentence subject;
	u64 found_time; /* of --find's instruction */
};

static int choose_highlight(struct choice *choice)
{
	static const char *const lacks[] = {
		[HIGHLIGHT_MEDIAN_TRIP] = "no traced wave ran a whole trip of a loop in known code",
		[HIGHLIGHT_SLOWEST_TRIP] = "no loop has a trip that is much slower than its median",
		[HIGHLIGHT_BARRIER] = "no wave was seen to be late; see 'report --by barrier'",
		[HIGHLIGHT_WAVE] = "no wave was traced",
	};

	vec_for_each(highlight, &choice->timeline->highlights) {
		if (chosen_subject != NO_INDEX && chosen_subject != highlight->kind)
			continue;
		choice->place = highlight->place;
		snprintf(choice->subject.text, sizeof(choice->subject.text), "%s",
			 highlight->title);
		return 0;
	}
	return diag_fail(&ui_diag, ENOENT, "%s", lacks[chosen_subject]);
}

static int choose_loop(struct choice *choice)
{
	const struct profile *profile = choice->timeline->profile;
	u64 most = 0;

	vec_for_each(loop, &profile->loops) {
		if (profile->sites.items[loop->head].address.vaddr == chosen_loop &&
		    loop->cycles > most &&
		    timeline_place_of_loop(choice->timeline, vec_index(&profile->loops, loop),
					   &choice->place))
			most = loop->cycles;
	}
	snprintf(choice->subject.text, sizeof(choice->subject.text),
		 "the median trip of the loop at %#" PRIx64, chosen_loop);
	return most ? 0
		    : diag_fail(&ui_diag, ENOENT,
				"no loop has its head at %#" PRIx64 "; see 'report --by loop'",
				chosen_loop);
}

/* All that --engine and the filter of time leave. One workgroup would fill only a part of that. */
static int choose_time(struct choice *choice)
{
	const struct timeline *timeline = choice->timeline;
	const struct timeline_cu *wanted = vec_find(cu, &timeline->cus,
						    cu->is_traced && cu->engine == chosen_engine);
	enum timeline_scope scope = timeline->highlights.items->place.scope;
	bool found;

	found = (wanted || chosen_engine == NOT_GIVEN) &&
		timeline_place_at(timeline, wanted, timeline->begin_ns, timeline->end_ns + 1,
				  &choice->place);
	choice->place.scope = scope == SCOPE_WORKGROUP ? SCOPE_CU : scope;
	return found ? 0
		     : diag_fail(&ui_diag, ENOENT,
				 "no wave was traced there; '--show run' marks the traced units");
}

static int step_trips(struct choice *choice)
{
	enum timeline_direction direction = chosen_trip < 0 ? TIMELINE_BACK : TIMELINE_ON;
	struct sentence from = choice->subject;
	s64 done = 0;
	int result = 1;

	for (; done != chosen_trip && result > 0; done += result > 0 ? direction : 0)
		result = timeline_step_trip(choice->timeline, &choice->place, direction);
	if (!result)
		return diag_fail(&ui_diag, ENOENT, "only %" PRId64 " trips come %s %s",
				 done * direction, done < 0 || chosen_trip < 0 ? "before" : "after",
				 from.text);
	snprintf(choice->subject.text, sizeof(choice->subject.text),
		 "trip %+" PRId64 " from %.400s", done, from.text);
	return min(result, 0);
}

static bool is_wanted(const struct analysis *analysis, struct code_address address)
{
	struct source_frame source;
	const char *tail;

	if (address.object == NO_INDEX || !wanted_code.file_length)
		return address.object != NO_INDEX && address.vaddr == wanted_code.number;
	source = source_of(analysis->inspector, address);
	/* Whole parts of the path must fit: "gemm.py" is not "batched_gemm.py". */
	tail = source.file + strlen(source.file) -
	       min(strlen(source.file), wanted_code.file_length);
	return source.line == wanted_code.number && (tail == source.file || tail[-1] == '/') &&
	       !strncmp(tail, wanted_code.text, wanted_code.file_length);
}

/* Of several instructions that fit, the costliest is taken. */
static int find_code(struct choice *choice)
{
	const struct profile_site *best = NULL;
	int result = 0;

	vec_for_each(site, &choice->timeline->profile->sites) {
		if (site->cost.hits && (!best || cost_compare(&site->cost, &best->cost) < 0) &&
		    is_wanted(choice->timeline->analysis, site->address))
			best = site;
	}
	choice->found_time = choice->place.begin;
	if (best)
		result = timeline_find_code(choice->timeline, &choice->place, &choice->found_time,
					    best->address, TIMELINE_NEAR);
	snprintf(choice->subject.text, sizeof(choice->subject.text), "a run of %s",
		 wanted_code.text);
	return result ? min(result, 0)
		      : diag_fail(&ui_diag, ENOENT, "no traced wave ran %s", wanted_code.text);
}

static bool shows_time(void)
{
	return chosen_engine != NOT_GIVEN ||
	       (chosen_filter.by_time && chosen_subject == NO_INDEX && !chosen_trip);
}

static int choose_place(struct choice *choice)
{
	struct timeline_place *place = &choice->place;
	int err = chosen_loop != NOT_GIVEN ? choose_loop(choice)
		  : shows_time()	   ? choose_time(choice)
					   : choose_highlight(choice);

	if (!err && chosen_trip)
		err = step_trips(choice);
	if (chosen_start != NOT_GIVEN) {
		place->end += chosen_start - place->begin;
		place->begin = chosen_start;
		*choice->subject.text = '\0';
	}
	if (chosen_cycles)
		place->end = place->begin + chosen_cycles;
	if (chosen_scope != NO_INDEX)
		place->scope = chosen_scope;
	return err ?: wanted_code.text ? find_code(choice) : 0;
}

static int show_stretch(const struct canvas *canvas, struct choice *choice)
{
	struct stretch stretch;
	int err = stretch_load(&stretch, choice->timeline, &choice->place, MOST_INSNS);

	if (!err && stretch.is_cut)
		diag_warn(&ui_diag, "the stretch ends early, after about %s instructions",
			  count_text(MOST_INSNS).text);
	if (!err && !stretch.lanes.count)
		diag_note(&ui_diag, "no traced wave was alive then; '--show run' has their times");
	else if (!err && chosen_scope != NO_INDEX && stretch.place.scope != chosen_scope)
		diag_note(&ui_diag,
			  "the trace does not show whole workgroups, so this is one SIMD");
	err = err
		      ?: print_stretch(canvas, &stretch,
				       *choice->subject.text ? choice->subject.text : NULL,
				       wanted_code.text
					       ? stretch_find_insn(&stretch, choice->place.wave,
								   choice->found_time)
					       : NO_INDEX);
	stretch_free(&stretch);
	return err;
}

static int show(struct timeline *timeline)
{
	size_t room = ui_width() - min(ui_width(), (size_t)LANE_NAME_WIDTH);
	struct canvas canvas = { .format = chosen_format, .timeline = timeline };
	bool whole = chosen_subject == SUBJECT_RUN || timeline->why_no_stretch;
	struct choice choice = { .timeline = timeline };
	int err = whole ? 0 : choose_place(&choice);

	if (err)
		return err;
	canvas.cells = (u32)(chosen_cells
				     ?: chosen_format != FORMAT_TEXT
					? DATA_CELLS
					: min(max(room, (size_t)LEAST_CELLS), (size_t)MOST_CELLS));
	note_conditions(timeline->analysis, 1);
	if (timeline->why_no_stretch)
		diag_note(&ui_diag, "no instructions to show: %s", timeline->why_no_stretch);
	canvas.output = ui_output_open(chosen_format == FORMAT_TEXT);
	if (!canvas.output)
		return -ENOMEM;
	if (whole && (chosen_subject == SUBJECT_RUN || chosen_format == FORMAT_TEXT))
		return ui_output_close(print_run(&canvas));
	/* A program that asked for spans gets their columns, even if there are none. */
	return ui_output_close(
		whole ? print_stretch(&canvas, &(struct stretch){ 0 }, NULL, NO_INDEX)
		      : show_stretch(&canvas, &choice));
}

static const char *usage_problem(void)
{
	if ((chosen_subject != NO_INDEX) + (chosen_loop != NOT_GIVEN) +
		    (chosen_engine != NOT_GIVEN) >
	    1)
		return "give only one of --show, --loop and --engine";
	if (chosen_trip && chosen_engine != NOT_GIVEN)
		return "--trip steps from the place of --show or --loop, not of --engine";
	if (chosen_subject == SUBJECT_RUN &&
	    (chosen_trip || wanted_code.text || chosen_cycles || chosen_start != NOT_GIVEN ||
	     chosen_scope != NO_INDEX))
		return "only the filters, such as --time, narrow '--show run'";
	return NULL;
}

static int run(int argc __maybe_unused, char **argv __maybe_unused)
{
	u32 search = chosen_trip || wanted_code.text ? PROFILE_SEARCH : 0;
	struct analysis_request request = {
		.profile = { .parts = TIMELINE_PARTS | search, .filter = chosen_filter },
		.display = display_for(chosen_format, 0),
	};
	struct analysis analysis = { 0 };
	struct timeline timeline = { 0 };
	struct inputs inputs;
	int err;

	if (usage_problem())
		return ui_usage_error("%s", usage_problem());
	err = inputs_open(&inputs) ?: analyze_inputs(&analysis, &inputs, request);
	err = err ?: timeline_open(&timeline, &analysis) ?: show(&timeline);
	timeline_close(&timeline);
	analysis_free(&analysis);
	inputs_close(&inputs);
	return ui_exit_status(err);
}

const struct command timeline_command = {
	.name = "timeline",
	.summary = "Print a stretch of waves against time",
	.operands = PATH_OPERANDS,
	.operands_are_files = true,
	.description =
		"Prints a lane for each wave of a SIMD or workgroup, with a letter for its state, "
		"and a lane for each pipe. It shows the median trip of the costliest kernel's main "
		"loop, or a typical wave's life if loops are a small part of that; with --time, that "
		"time. At each barrier it names the late wave and what that was doing, which only "
		"gfx9 traces show.\n"
		"CSV and JSON have a row for each span of each lane, in cycles of the engine's "
		"trace; with '--show run', the mean waves of each compute unit in each cell.",
	.examples = "sqtrace timeline\n"
		    "# Dispatches, and the waves of every compute unit\n"
		    "sqtrace timeline --show run\n"
		    "# The trip after the median one, for another kernel\n"
		    "sqtrace timeline --kernel softmax --trip 1\n"
		    "# One wait, close up, and the load that held it\n"
		    "sqtrace timeline --find 0x184c --cycles 400",
	.options = { options, input_options, filter_options, format_options, reading_options },
	.run = run,
};
