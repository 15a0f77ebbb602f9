// SPDX-License-Identifier: MIT
#include "view/diff/gate.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/number.h"
#include "view/caveat.h"

__printf(2, 3) static struct gate gate_of(enum gate_result result, const char *format, ...)
{
	struct gate gate = { .result = result };
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(gate.why, sizeof(gate.why), format, arguments);
	va_end(arguments);
	return gate;
}

/* @measure follows "slower" in a sentence. */
static struct gate estimate_gate(const struct comparison *comparison,
				 const struct diff_kernel *pair, const struct estimate *estimate,
				 const char *measure)
{
	const struct diff *diff = &comparison->diff;
	double limit = comparison->fail_above;
	u32 factor, runs = max(diff_runs(diff, BEFORE), diff_runs(diff, AFTER));
	struct gate gate = { .result = estimate_against(estimate, limit) };

	if (gate.result == GATE_FAIL)
		return gate_of(GATE_FAIL, "'%s' is %.1f%% slower%s, which is above %g%%",
			       pair_label(diff, pair), estimate->change, measure, limit);
	if (gate.result == GATE_PASS || diff_is_stray(diff, pair))
		return (struct gate){ .result = GATE_PASS };

	factor = estimate_repeats_needed(estimate, limit);
	gate = gate_of(
		GATE_UNDECIDED,
		"cannot tell whether '%s' is over %g%% slower%s: it changed by %+.1f%%, and the "
		"noise is %.1f%%; that needs %s %s runs like these on each side",
		pair_label(diff, pair), limit, measure, estimate->change, estimate->noise,
		factor < REPEATS_MAX ? "about" : "over", count_text((u64)factor * runs).text);
	gate.runs_needed = factor * runs;
	return gate;
}

static struct gate unmatched_gate(const struct diff *diff, const struct diff_kernel *pair)
{
	if (diff_is_stray(diff, pair))
		return (struct gate){ .result = GATE_PASS };
	if (pair->verdict == DIFF_INCOMPARABLE && diff_lacks_code(diff, pair))
		return gate_of(GATE_UNDECIDED,
			       "cannot tell whether '%s' is the same kernel on both sides: the "
			       "captures lack its code",
			       pair_label(diff, pair));
	return gate_of(GATE_UNDECIDED, "'%s' has nothing to be compared with (%s)",
		       pair_label(diff, pair), diff_verdict_name(pair->verdict));
}

/* Less time for less work may be a smaller problem that hides a regression. */
static struct gate work_gate(const struct comparison *comparison, const struct diff_kernel *pair)
{
	struct estimate per_work = diff_per_work(pair);

	if (estimate_against(&per_work, comparison->fail_above) != GATE_FAIL)
		return (struct gate){ .result = GATE_PASS };
	return gate_of(GATE_UNDECIDED,
		       "cannot tell whether '%s' is slower: it does different work, with %+.1f%% "
		       "matrix cycles and %+.1f%% time for each",
		       pair_label(&comparison->diff, pair), pair->matrix_cycles.change,
		       per_work.change);
}

struct gate kernel_gate(const struct comparison *comparison, const struct diff_kernel *pair)
{
	struct gate gate, total;

	if (isnan(comparison->fail_above) || pair->verdict == DIFF_CALLED)
		return (struct gate){ .result = GATE_PASS };
	if (pair->verdict == DIFF_ADDED || pair->verdict == DIFF_REMOVED ||
	    pair->verdict == DIFF_INCOMPARABLE)
		return unmatched_gate(&comparison->diff, pair);
	gate = estimate_gate(comparison, pair, diff_measure(pair), "");
	if (pair->by_samples)
		return gate;
	total = estimate_gate(comparison, pair, &pair->total, " in total");
	if (total.result > gate.result)
		return total;
	return gate.result == GATE_PASS ? work_gate(comparison, pair) : gate;
}

const char *side_problem(const struct analysis *side)
{
	return health_problem(&side->health)
		       ?: side->profile.kernels.count ? NULL
						      : why_no_cost(side);
}

enum gate_result comparison_gate(const struct comparison *comparison)
{
	enum gate_result result = GATE_PASS;

	if (isnan(comparison->fail_above))
		return result;
	if (side_problem(&comparison->sides[BEFORE]) || side_problem(&comparison->sides[AFTER]))
		result = GATE_UNDECIDED;
	vec_for_each(pair, &comparison->diff.kernels)
		result = max(result, kernel_gate(comparison, pair).result);
	return result;
}
