// SPDX-License-Identifier: MIT
#include "cmd/top/top.h"

#include <unistd.h>

#include "base/text.h"
#include "cli/record_options.h"
#include "command.h"
#include "record/flight.h"
#include "record/system.h"
#include "ui/screen.h"
#include "ui/ui.h"

#define MIN_DELAY_NS (100 * NSEC_PER_MSEC)
#define MAX_DELAY_NS (60 * NSEC_PER_SEC)
#define DELIVERY_NS (10 * NSEC_PER_MSEC)
#define PLAIN_LINES 40

static u64 delay_ns = NSEC_PER_SEC, iterations;

static const struct option_spec options[] = {
	{ .letter = 'd',
	  .name = "delay",
	  .kind = OPTION_DURATION,
	  .variable = &delay_ns,
	  .least = MIN_DELAY_NS,
	  .most = MAX_DELAY_NS,
	  .help = "How long each picture covers [1s]" },
	{ .letter = 'n',
	  .name = "iterations",
	  .kind = OPTION_NUMBER,
	  .variable = &iterations,
	  .least = 1,
	  .most = UINT32_MAX,
	  .help = "Stop after this many pictures" },
	{ 0 },
};

struct top {
	struct live live;
	struct flight flight; /* holds the samples of the interval under way */
	struct code_cache *code;
	u64 code_covers; /* how many of the items that it indexes there were when that was made */
	struct top_view view;
	u64 interval_start;

	struct output *output;
	struct printer printer; /* for CSV and JSON */
	bool full_screen, paused, quit;
};

static int refresh_code(struct top *top)
{
	const struct capture *capture = &top->live.capture;
	u64 items = (u64)capture->processes.count + capture->pasid_owners.count +
		    capture->objects.count + capture->loads.count;

	if (top->code && items == top->code_covers)
		return 0;
	code_cache_free(top->code);
	top->code = code_cache_new(capture);
	top->code_covers = items;
	return top->code ? 0 : diag_no_memory(&ui_diag);
}

static int draw(struct top *top)
{
	struct output *output = top->output;
	int err;

	screen_clear(output);
	err = top_write_text(output, &top->view, screen_rows() - 1);
	screen_move_to_last_row(output);
	ui_style(output, STYLE_DIM);
	output_string(output, top->paused ? "q quit  space resume  " : "q quit  space pause  ");
	ui_style(output, STYLE_YELLOW);
	output_text_cut(output, screen_message() ?: "", ui_width());
	ui_style(output, STYLE_PLAIN);
	return err;
}

static int show(struct top *top)
{
	int err = 0;

	if (top->full_screen) {
		err = draw(top);
	} else if (chosen_format != FORMAT_TEXT) {
		top_add_rows(&top->printer, &top->view);
	} else {
		output_string(top->output, top->view.number > 1 ? "\n" : "");
		err = top_write_text(top->output, &top->view, PLAIN_LINES);
	}
	output_flush(top->output);
	return err ?: output_status(top->output, &ui_diag);
}

static int end_interval(struct top *top)
{
	struct capture *capture = &top->live.capture;
	struct top_view *view = &top->view;
	u64 now = monotonic_ns();
	int err = 0;

	if (!top->paused) {
		view->number++;
		view->end_time = now;
		view->length_ns = now - top->interval_start;
		err = refresh_code(top);
		err = err ?: hot_spots_build(&view->hot, capture, top->code, &ui_diag);
		err = err ?: show(top);
	}
	flight_free(&top->flight, capture);
	capture->sample_sets.count = 0;
	top->interval_start = now;
	top->quit |= iterations && view->number >= iterations;
	return err;
}

static int tend_screen(struct top *top)
{
	char key = screen_key();

	top->quit |= key == 'q' || key == 'Q';
	top->paused ^= key == ' ';
	return screen_is_stale() || key == ' ' ? show(top) : 0;
}

static int watch(struct top *top)
{
	int err = 0;

	top->interval_start = top->live.start_time;
	while (!err && !top->quit && !recording_is_over(top->live.start_time)) {
		err = recorder_step(top->live.recorder, &ui_diag);
		if (!err && monotonic_ns() - top->interval_start >= delay_ns)
			err = end_interval(top);
		if (!err && top->full_screen)
			err = tend_screen(top);
	}
	return err;
}

static int present(struct top *top)
{
	int err;

	top->output = ui_output_open(false);
	if (!top->output)
		return -ENOMEM;
	top->full_screen = chosen_format == FORMAT_TEXT && ui_is_terminal(STDOUT_FILENO);
	top->printer = (struct printer){ .output = top->output, .format = chosen_format };
	if (chosen_format != FORMAT_TEXT)
		top_add_rows(&top->printer, &top->view);
	if (top->full_screen)
		screen_open();
	err = watch(top);
	screen_close();

	err = live_stop(&top->live, err);
	/* What is left of an interval would vanish with the screen, but belongs in a log. */
	if (!err && !top->full_screen && !top->quit && top->live.capture.sample_sets.count)
		err = end_interval(top);
	return ui_output_close(print_end(&top->printer, err));
}

static int run(int argc __maybe_unused, char **argv __maybe_unused)
{
	struct top top = { .view.live = &top.live, .flight.samples_ns = 2 * MAX_DELAY_NS };
	struct recorder_options wanted = { .events = BIT(EVENT_PC),
					   .keep_code = true,
					   .sink = flight_keep,
					   .context = &top.flight };
	int err;

	if (recording_usage_problem())
		return ui_usage_error("%s", recording_usage_problem());
	/* Samples arrive once a window, so a short one keeps them in their own interval. */
	recording.trace.window_ns = recording.trace.window_ns ?: DELIVERY_NS;
	err = live_start(&top.live, &wanted, false) ?: present(&top);
	err = live_stop(&top.live, err);

	hot_spots_free(&top.view.hot);
	code_cache_free(top.code);
	flight_free(&top.flight, &top.live.capture);
	live_free(&top.live);
	return ui_exit_status(err);
}

const struct command top_command = {
	.name = "top",
	.summary = "Show live hot spots by process and kernel",
	.description =
		"Samples the program counters of running waves, without halting them, and shows "
		"each process's and each kernel's share of the last interval. q quits and space "
		"pauses. When standard output is not a terminal it prints one picture after another; "
		"CSV and JSON have a row for each interval and kernel.\n"
		"It needs the module and root, and fixes an APU's clocks. Even with -p it probes the "
		"whole GPU, which one report suggests can hang it. Only ROCm programs' kernels have "
		"names.",
	.examples = "sudo sqtrace top\n"
		    "sudo sqtrace top -p 4242 -d 5s -n 12 --format csv",
	.options = { options, scope_options, sampling_options, format_options },
	.run = run,
};
