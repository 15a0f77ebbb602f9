// SPDX-License-Identifier: MIT
#include <math.h>

#include "cmd/diff/diff.h"
#include "cmd/report/report.h"
#include "command.h"
#include "ui/ui.h"

#define LABEL_WIDTH 32
/* Clocks and sampling rates closer than this count as the same setting. */
#define SAME_RATE_PERCENT 5.0

static const char *const side_names[SIDES] = { "before", "after" };
static const char *const view_names[] = { "kernel", "line", "instruction", NULL };

static struct string_list paths[SIDES];
static u32 chosen_view = DIFF_SUMMARY;
static double fail_above = NAN;

static const struct option_spec options[] = {
	BY_OPTION(chosen_view, view_names),
	{ .name = "before",
	  .kind = OPTION_LIST,
	  .variable = &paths[BEFORE],
	  .argument = "PATH",
	  .help = "A capture from before the change; repeat it for more runs" },
	{ .name = "after",
	  .kind = OPTION_LIST,
	  .variable = &paths[AFTER],
	  .argument = "PATH",
	  .help = "A capture from after the change; repeat it for more runs" },
	{ .name = "fail-above",
	  .kind = OPTION_REAL,
	  .variable = &fail_above,
	  .argument = "PERCENT",
	  .help = "Exit with 3 if a kernel is slower by more than this, or if a capture is empty, "
		  "cut or has a kernel that the other lacks" },
	{ 0 },
};

/* How a side was recorded. What is not known is NAN. */
struct settings {
	const struct device *device;
	double forced;
	double engines; /* traced in a window */
	double shader_hz;
	double probe_hz;
};

static struct settings settings_of(const struct analysis *analysis)
{
	const struct capture *capture = &analysis->inputs.capture;
	double forced = 0, windows = 0, probed_ns = 0;

	vec_for_each(stream, &capture->streams)
		windows += stream == capture->streams.items || stream[-1].window != stream->window;
	vec_for_each(window, &capture->windows)
		forced += window->clocks_forced;
	vec_for_each(set, &capture->sample_sets)
		probed_ns += (double)(set->end_time - min(set->begin_time, set->end_time));
	return (struct settings){
		.device = capture->devices.items,
		.forced = forced / capture->windows.count,
		.engines = capture->streams.count / windows,
		.shader_hz = profile_mean_clock(&analysis->profile, CLOCK_RECORDED).shader_hz,
		.probe_hz = analysis->health.probes
				    ? (double)analysis->health.probes * NSEC_PER_SEC / probed_ns
				    : NAN,
	};
}

static bool rates_differ(double before, double after)
{
	return 100 * fabs(after - before) / before > SAME_RATE_PERCENT;
}

static const char *device_title(const struct device *device)
{
	return device->facts_are_typical || !*device->name ? device->target->name : device->name;
}

static bool devices_differ(const struct device *a, const struct device *b)
{
	if (!a || !b)
		return false;
	if (a->target_is_guess || b->target_is_guess)
		return a->target->generation != b->target->generation;
	if (a->target != b->target || a->facts_are_typical || b->facts_are_typical)
		return a->target != b->target;
	return strcmp(a->name, b->name) || device_cu_count(a) != device_cu_count(b);
}

static void warn_of_settings(const struct comparison *comparison)
{
	struct settings a = settings_of(&comparison->sides[BEFORE]);
	struct settings b = settings_of(&comparison->sides[AFTER]);

	if (devices_differ(a.device, b.device))
		diag_warn(&ui_diag, "the devices differ: %s before, %s after",
			  device_title(a.device), device_title(b.device));
	if (fabs(a.forced - b.forced) > 0)
		diag_warn(&ui_diag, "the settings differ: clocks were forced %s, but not always %s",
			  side_names[b.forced > a.forced], side_names[b.forced < a.forced]);
	if (fabs(a.engines - b.engines) > 0)
		diag_warn(&ui_diag,
			  "the settings differ: %.3g engines were traced before, %.3g after",
			  a.engines, b.engines);
	if (rates_differ(a.shader_hz, b.shader_hz))
		diag_warn(
			&ui_diag,
			"the clocks differ: %.0f MHz before, %.0f after, so memory latency is not "
			"the same in cycles",
			a.shader_hz / HZ_PER_MHZ, b.shader_hz / HZ_PER_MHZ);
	if (rates_differ(a.probe_hz, b.probe_hz))
		diag_warn(
			&ui_diag,
			"the settings differ: %.0f probes a second before, %.0f after, so samples "
			"do not compare",
			a.probe_hz, b.probe_hz);
}

static void note_doubts(const struct diff *diff)
{
	bool unrepeated = false;

	vec_for_each(pair, &diff->kernels) {
		unrepeated |= (pair->verdict == DIFF_SLOWER || pair->verdict == DIFF_FASTER) &&
			      isnan(diff_measure(pair)->noise);
		if (pair->renamed)
			diag_note(
				&ui_diag, "taking '%s' for the new '%s'", diff_label(diff, pair),
				diff->profiles[BEFORE]->kernels.items[pair->kernel[BEFORE]].label);
	}
	if (unrepeated)
		diag_note(&ui_diag,
			  "one dispatch on each side says nothing of noise; record several, "
			  "or repeat --before and --after");
}

static bool side_fails(const struct analysis *analysis, enum side side)
{
	const char *problem = health_problem(&analysis->health);

	if (!problem && !analysis->profile.kernels.count)
		problem = why_no_cost(analysis);
	if (problem)
		diag_warn(&ui_diag, "the capture %s is no basis for a comparison: %s",
			  side_names[side], problem);
	return problem;
}

static bool kernel_fails(const struct diff *diff, const struct diff_kernel *pair)
{
	const struct estimate *estimate = diff_measure(pair);

	if (diff_is_unmatched(diff, pair)) {
		diag_warn(&ui_diag, "'%s' has nothing to be compared with (%s)",
			  diff_label(diff, pair), diff_verdict_name(pair->verdict));
		return true;
	}
	if (!(estimate->change > fail_above))
		return false;
	if (pair->verdict == DIFF_SLOWER)
		diag_warn(&ui_diag, "'%s' is %.1f%% slower, which is above %g%%",
			  diff_label(diff, pair), estimate->change, fail_above);
	else if (pair->verdict == DIFF_NOISE)
		diag_note(
			&ui_diag,
			"'%s' seems %.1f%% slower, but the noise is %.1f%%; more repeats would tell",
			diff_label(diff, pair), estimate->change, estimate->noise);
	return pair->verdict == DIFF_SLOWER;
}

static int open_side(struct analysis *analysis, const struct string_list *list)
{
	u64 before = ui_message_count(DIAG_DAMAGE);
	int err = inputs_open_paths(&analysis->inputs, list->strings.items, list->strings.count)
			  ?: analysis_build(analysis, PROFILE_WAVES, LABEL_WIDTH);

	/* Damage to the other side is not this one's. */
	analysis->health.damaged = ui_message_count(DIAG_DAMAGE) > before;
	return err;
}

static int compare(struct comparison *comparison, bool *fails)
{
	struct analysis *sides = comparison->sides;
	bool is_text = chosen_format == FORMAT_TEXT;
	enum diff_view view = chosen_view == DIFF_SUMMARY && !is_text ? DIFF_BY_KERNEL
								      : chosen_view;
	int err = open_side(&sides[BEFORE], &paths[BEFORE]);

	if (!err)
		err = open_side(&sides[AFTER], &paths[AFTER]);
	if (!err)
		err = diff_build(&comparison->diff, &sides[BEFORE].profile, &sides[AFTER].profile,
				 &ui_diag);
	if (err)
		return err;

	note_conditions(sides, SIDES);
	warn_of_settings(comparison);
	sides[BEFORE].output = sides[AFTER].output = ui_output_open(false);
	if (!sides[BEFORE].output)
		return -ENOMEM;
	err = ui_output_close(write_comparison(comparison, view, row_limit()));
	note_doubts(&comparison->diff);
	for (enum side side = 0; side < SIDES; side++)
		*fails |= side_fails(&sides[side], side);
	vec_for_each(pair, &comparison->diff.kernels)
		*fails |= !isnan(fail_above) && kernel_fails(&comparison->diff, pair);
	return err;
}

static int run(int argc, char **argv)
{
	struct comparison comparison = { 0 };
	bool fails = false;
	int err, status;

	for (int i = 0; argc == SIDES && i < argc; i++) {
		if (!vec_push(&paths[i].strings))
			return ui_exit_status(diag_no_memory(&ui_diag));
		*vec_last(&paths[i].strings) = argv[i];
	}
	if ((argc && argc != SIDES) || !paths[BEFORE].strings.count || !paths[AFTER].strings.count)
		return ui_usage_error("name two captures, or use --before and --after");

	err = compare(&comparison, &fails);
	diff_free(&comparison.diff);
	analysis_close(&comparison.sides[BEFORE]);
	analysis_close(&comparison.sides[AFTER]);
	status = ui_exit_status(err);
	/* A capture too damaged to open has failed the check as well. */
	return !isnan(fail_above) && (err ? err == -EBADMSG : fails) ? EXIT_CHECK_FAILED : status;
}

const struct command diff_command = {
	.name = "diff",
	.summary = "Say what changed between two captures",
	.operands = "[BEFORE AFTER]",
	.operands_are_files = true,
	.description =
		"Pairs the kernels of two captures by name, and their lines and instructions by "
		"what they do, so that a recompile does not matter.\n"
		"A kernel is judged by the cycles that a dispatch takes, not by those of a wave: a "
		"larger tile makes waves longer and fewer. Every dispatch is a repeat, and a change "
		"within the noise of those repeats, at 95% confidence, is no regression. Without "
		"thread traces, PC samples are compared.",
	.examples = "sqtrace diff sqtrace.data.old sqtrace.data\n"
		    "# In CI, with two runs of each\n"
		    "sqtrace diff --before a1 --before a2 --after b1 --after b2 --fail-above 3",
	.options = { options, filter_options, format_options, view_options, reading_options },
	.run = run,
};
