// SPDX-License-Identifier: MIT
#include "view/diff/comparison.h"

#include <math.h>
#include <string.h>

#include "view/caveat.h"

/* Clocks and sampling rates closer than this count as the same setting. */
#define SAME_RATE_PERCENT 5.0

static const char *const side_names[SIDES] = { "before", "after" };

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
	const struct capture *capture = analysis->profile.capture;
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

static void warn_of_settings(const struct comparison *comparison, struct diag *diag)
{
	struct settings a = settings_of(&comparison->sides[BEFORE]);
	struct settings b = settings_of(&comparison->sides[AFTER]);

	if (devices_differ(a.device, b.device))
		diag_warn(diag, "the devices differ: %s before, %s after", device_title(a.device),
			  device_title(b.device));
	if (fabs(a.forced - b.forced) > 0)
		diag_warn(diag, "the settings differ: clocks were forced %s, but not always %s",
			  side_names[b.forced > a.forced], side_names[b.forced < a.forced]);
	if (fabs(a.engines - b.engines) > 0)
		diag_warn(diag, "the settings differ: %.3g engines were traced before, %.3g after",
			  a.engines, b.engines);
	if (rates_differ(a.shader_hz, b.shader_hz))
		diag_warn(
			diag,
			"the clocks differ: %.0f MHz before, %.0f after, so memory latency is not "
			"the same in cycles",
			a.shader_hz / HZ_PER_MHZ, b.shader_hz / HZ_PER_MHZ);
	if (rates_differ(a.probe_hz, b.probe_hz))
		diag_warn(
			diag,
			"the settings differ: %.0f probes a second before, %.0f after, so samples "
			"do not compare",
			a.probe_hz, b.probe_hz);
}

int comparison_build(struct comparison *comparison, struct diag *diag)
{
	struct analysis *sides = comparison->sides;
	int err = diff_build(&comparison->diff, &sides[BEFORE].profile, &sides[AFTER].profile,
			     diag);

	if (!err) {
		note_conditions(sides, SIDES);
		warn_of_settings(comparison, diag);
	}
	return err;
}

void comparison_free(struct comparison *comparison)
{
	diff_free(&comparison->diff);
	vec_free(&comparison->line_changes.items);
	vec_free(&comparison->instruction_changes.items);
	for (enum side side = 0; side < SIDES; side++) {
		profile_lines_free(&comparison->lines[side]);
		analysis_free(&comparison->sides[side]);
	}
}

bool kernels_are_same(const struct diff *diff)
{
	vec_for_each(pair, &diff->kernels) {
		if (pair->verdict != DIFF_SAME && pair->verdict != DIFF_CALLED)
			return false;
	}
	return diff->kernels.count;
}

const char *pair_label(const struct diff *diff, const struct diff_kernel *pair)
{
	enum side side = pair->kernel[AFTER] == NO_INDEX ? BEFORE : AFTER;

	return diff->profiles[side]->kernels.items[pair->kernel[side]].label;
}

static void note_doubts(const struct diff *diff, struct diag *diag)
{
	bool unrepeated = false;

	vec_for_each(pair, &diff->kernels) {
		unrepeated |= pair_changed(pair) && isnan(diff_measure(pair)->noise);
		if (pair->renamed)
			diag_note(
				diag, "taking '%s' for the new '%s'", pair_label(diff, pair),
				diff->profiles[BEFORE]->kernels.items[pair->kernel[BEFORE]].label);
	}
	if (unrepeated)
		diag_note(diag, "one dispatch on each side says nothing of noise; record several, "
				"or repeat --before and --after");
}

static bool side_fails(const struct analysis *analysis, enum side side)
{
	const char *problem = health_problem(&analysis->health);

	if (!problem && !analysis->profile.kernels.count)
		problem = why_no_cost(analysis);
	if (problem)
		diag_warn(analysis->diag, "the capture %s is no basis for a comparison: %s",
			  side_names[side], problem);
	return problem;
}

static bool kernel_fails(const struct diff *diff, const struct diff_kernel *pair, double fail_above,
			 struct diag *diag)
{
	const struct estimate *estimate = diff_measure(pair);

	if (diff_is_unmatched(diff, pair)) {
		diag_warn(diag, "'%s' has nothing to be compared with (%s)", pair_label(diff, pair),
			  diff_verdict_name(pair->verdict));
		return true;
	}
	if (!(estimate->change > fail_above))
		return false;
	if (pair->verdict == DIFF_SLOWER)
		diag_warn(diag, "'%s' is %.1f%% slower, which is above %g%%",
			  pair_label(diff, pair), estimate->change, fail_above);
	else if (pair->verdict == DIFF_NOISE)
		diag_note(
			diag,
			"'%s' seems %.1f%% slower, but the noise is %.1f%%; more repeats would tell",
			pair_label(diff, pair), estimate->change, estimate->noise);
	return pair->verdict == DIFF_SLOWER;
}

bool comparison_fails(const struct comparison *comparison, double fail_above, struct diag *diag)
{
	bool fails = false;

	note_doubts(&comparison->diff, diag);
	for (enum side side = 0; side < SIDES; side++)
		fails |= side_fails(&comparison->sides[side], side);
	if (isnan(fail_above))
		return false;
	vec_for_each(pair, &comparison->diff.kernels)
		fails |= kernel_fails(&comparison->diff, pair, fail_above, diag);
	return fails;
}
