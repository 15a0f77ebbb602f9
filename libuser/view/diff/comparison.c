// SPDX-License-Identifier: MIT
#include "view/diff/comparison.h"

#include <math.h>
#include <string.h>

#include "view/caveat.h"
#include "view/diff/gate.h"

/* Clocks and sampling rates closer than this count as the same setting. */
#define SAME_RATE_PERCENT 5.0
/* A damaged capture can have thousands of complaints. */
#define WARNINGS_SIZE_MAX 4096

static const char *const side_names[SIDES] = { "before", "after" };

/* How a side was recorded. What is not known is NAN. */
struct settings {
	const struct device *device;
	double forced;
	double shader_hz;
	double probe_hz;
};

static struct settings settings_of(const struct analysis *analysis)
{
	const struct capture *capture = analysis->profile.capture;
	double forced = 0, probed_ns = 0;

	vec_for_each(window, &capture->windows)
		forced += window->clocks_forced;
	vec_for_each(set, &capture->sample_sets)
		probed_ns += (double)(set->end_time - min(set->begin_time, set->end_time));
	return (struct settings){
		.device = capture->devices.items,
		.forced = forced / capture->windows.count,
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
	const double *engines = comparison->diff.engines;

	if (devices_differ(a.device, b.device))
		diag_warn(diag, "the devices differ: %s before, %s after", device_title(a.device),
			  device_title(b.device));
	if (fabs(a.forced - b.forced) > 0)
		diag_warn(diag, "the settings differ: clocks were forced %s, but not always %s",
			  side_names[b.forced > a.forced], side_names[b.forced < a.forced]);
	if (fabs(engines[BEFORE] - engines[AFTER]) > 0)
		diag_warn(diag, "the settings differ: %.3g engines were traced before, %.3g after",
			  engines[BEFORE], engines[AFTER]);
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

static void add_message(void *text, enum diag_level level __maybe_unused, const char *message)
{
	struct buffer *buffer = text;

	buffer_printf(buffer, "%s%s", buffer->size ? " | " : "", message);
}

static void overhear(void *context, enum diag_level level, const char *message)
{
	struct comparison *comparison = context;

	if (comparison->warnings.size < WARNINGS_SIZE_MAX)
		add_message(&comparison->warnings, level, message);
	diag_notify(&comparison->listener, level, "%s", message);
}

void comparison_init(struct comparison *comparison, double fail_above, struct diag *diag)
{
	*comparison =
		(struct comparison){ .fail_above = fail_above, .diag = diag, .listener = *diag };
	diag->listener = overhear;
	diag->context = comparison;
}

static void stop_listening(struct comparison *comparison)
{
	comparison->diag->listener = comparison->listener.listener;
	comparison->diag->context = comparison->listener.context;
}

/* The recorded launches of kernels that have no trace or sample. */
static u64 unseen_launches(const struct profile *profile)
{
	u64 seen = 0;

	vec_for_each(kernel, &profile->kernels)
		seen += kernel_was_seen(kernel) ? kernel->launches : 0;
	return profile->launches - min(seen, profile->launches);
}

static void warn_of_captures(const struct comparison *comparison, struct diag *diag)
{
	note_conditions(comparison->sides, SIDES);
	warn_of_settings(comparison, diag);
	for (enum side side = 0; side < SIDES; side++) {
		const char *problem = side_problem(&comparison->sides[side]);

		if (problem)
			diag_warn(diag, "the capture %s is no basis for a comparison: %s",
				  side_names[side], problem);
		else if (unseen_launches(&comparison->sides[side].profile))
			diag_note(
				diag,
				"the capture %s also times kernels that were not traced; they are not compared, but 'report' ranks them",
				side_names[side]);
	}
	if (vec_find(pair, &comparison->diff.kernels,
		     pair_changed(pair) && isnan(diff_measure(pair)->noise)))
		diag_note(diag, "one dispatch on each side says nothing of noise; record several, "
				"or repeat --before and --after");
}

int comparison_build(struct comparison *comparison)
{
	struct analysis *sides = comparison->sides;
	int err = diff_build(&comparison->diff, &sides[BEFORE].profile, &sides[AFTER].profile,
			     comparison->diag);

	if (err)
		return err;
	warn_of_captures(comparison, comparison->diag);
	stop_listening(comparison);
	comparison->result = comparison_gate(comparison);
	return comparison->warnings.failed ? diag_no_memory(comparison->diag) : 0;
}

void comparison_free(struct comparison *comparison)
{
	stop_listening(comparison);
	buffer_free(&comparison->warnings);
	diff_free(&comparison->diff);
	vec_free(&comparison->bucket_changes.items);
	vec_free(&comparison->line_changes.items);
	vec_free(&comparison->instruction_changes.items);
	for (enum side side = 0; side < SIDES; side++) {
		profile_lines_free(&comparison->lines[side]);
		analysis_free(&comparison->sides[side]);
	}
}

bool kernels_are_same(const struct diff *diff)
{
	return diff->kernels.count &&
	       !vec_find(pair, &diff->kernels,
			 pair->verdict != DIFF_SAME && pair->verdict != DIFF_CALLED);
}

const char *pair_label(const struct diff *diff, const struct diff_kernel *pair)
{
	enum side side = pair->kernel[AFTER] == NO_INDEX ? BEFORE : AFTER;

	return diff_kernel_on(diff, pair, side)->label;
}

static void explain_pair(const struct comparison *comparison, const struct diff_kernel *pair,
			 struct diag *diag)
{
	const struct diff *diff = &comparison->diff;
	struct gate gate = kernel_gate(comparison, pair);

	if (pair->match == MATCH_BASE_NAME || pair->match == MATCH_ORDER)
		diag_note(diag, "taking '%s' for the new '%s'%s", pair_label(diff, pair),
			  diff_kernel_on(diff, pair, BEFORE)->label,
			  pair->match == MATCH_ORDER ? ", by the order of launch alone" : "");
	if (pair->verdict == DIFF_INCOMPARABLE && diff_has_only_sums(diff, pair))
		diag_note(
			diag,
			"statistics do not give the time of '%s'; --by instruction and --by line compare the cycles of one wave",
			pair_label(diff, pair));
	if (gate.result != GATE_PASS)
		diag_warn(diag, "%s", gate.why);
}

void comparison_explain(const struct comparison *comparison)
{
	vec_for_each(pair, &comparison->diff.kernels)
		explain_pair(comparison, pair, comparison->diag);
}

void pair_warnings(const struct comparison *comparison, const struct diff_kernel *pair,
		   struct buffer *text)
{
	struct diag collector = { .listener = add_message, .context = text };

	if (comparison->warnings.size)
		buffer_printf(text, "%s", (const char *)comparison->warnings.bytes);
	if (diff_work_differs(pair)) {
		add_message(text, DIAG_NOTE, "");
		describe_work(pair, text);
	}
	if (pair_simds_differ(&comparison->diff, pair)) {
		add_message(text, DIAG_NOTE, "the SIMDs used differ: ");
		describe_simds(&comparison->diff, pair, text);
	}
	explain_pair(comparison, pair, &collector);
}
