// SPDX-License-Identifier: MIT
#include "view/caveat.h"

#include <math.h>
#include <stdio.h>

#include "base/number.h"

bool is_simulated(const struct capture *capture)
{
	return vec_find(device, &capture->devices, device_is_simulated(device));
}

bool has_forced_clocks(const struct capture *capture)
{
	return vec_find(window, &capture->windows, window->clocks_forced);
}

void note_conditions(const struct analysis *analyses, u32 count)
{
	bool simulated = false, forced = false;
	const char *lack = NULL;

	for (u32 i = 0; i < count; i++) {
		simulated |= is_simulated(analyses[i].profile.capture);
		forced |= has_forced_clocks(analyses[i].profile.capture);
		lack = lack ?: health_lack(&analyses[i].health);
	}
	if (lack)
		diag_note(analyses->diag, "%s", lack);
	if (simulated)
		diag_note(analyses->diag, "the device is " SIMULATED);
	if (forced)
		diag_note(analyses->diag, "clocks were " FORCED);
}

const char *why_no_cost(const struct analysis *analysis)
{
	const struct capture *capture = analysis->profile.capture;
	const struct health *health = &analysis->health;

	if (health->trace.summed_insns && !profile_filter_is_set(&analysis->profile.filter))
		return "the input has no timed instructions";
	if (health->trace.rows || health->trace.summed_insns || health->valid_samples)
		return "no traced instruction or sample passes the filter";
	if (health->trace.waves || health->only_launches)
		return why_no_instructions(health);
	if (health->invalid_samples)
		return "every PC sample is invalid";
	if (capture->streams.count)
		return "no wave ran while the trace did";
	if (capture->sample_sets.count)
		return "no wave was running when the GPU was sampled";
	return "the capture holds no thread trace and no PC samples";
}

static void add_option(struct buffer *text, const char *name)
{
	buffer_printf(text, "%s--%s ", text->size ? " " : "", name);
}

void add_filter(struct buffer *text, const struct profile_filter *filter)
{
	if (filter->kernel) {
		add_option(text, "kernel");
		buffer_printf(text, "%s", filter->kernel);
	}
	if (filter->pid_count)
		add_option(text, "pid");
	for (u32 i = 0; i < filter->pid_count; i++)
		buffer_printf(text, "%s%u", i ? "," : "", filter->pids[i]);
	if (filter->by_dispatch) {
		add_option(text, "dispatch");
		buffer_printf(text, "%" PRIu64 "%s", filter->first_dispatch,
			      filter->last_dispatch > filter->first_dispatch ? "-" : "");
		if (filter->last_dispatch > filter->first_dispatch &&
		    filter->last_dispatch != UINT64_MAX)
			buffer_printf(text, "%" PRIu64, filter->last_dispatch);
	}
	if (filter->by_time) {
		add_option(text, "time");
		buffer_printf(text, "%s,%s", duration_text(filter->begin_ns).text,
			      filter->end_ns == UINT64_MAX ? ""
							   : duration_text(filter->end_ns).text);
	}
}

bool has_assumed_clock(const struct profile *profile)
{
	struct mean_clock clock = profile_mean_clock(profile, CLOCK_NOMINAL);

	return isfinite(clock.shader_hz) && clock.basis == CLOCK_NOMINAL;
}

u32 list_caveats(const struct analysis *analysis, const char *caveats[CAVEATS_MAX])
{
	const struct profile *profile = &analysis->profile;
	const char *all[CAVEATS_MAX] = {
		is_simulated(profile->capture) ? "the device is " SIMULATED : NULL,
		has_forced_clocks(profile->capture) ? "clocks were " FORCED : NULL,
		has_assumed_clock(profile) ? "the clock is assumed, so times are estimates" : NULL,
		health_problem(&analysis->health),
		health_lack(&analysis->health),
		why_no_instructions(&analysis->health),
	};
	u32 count = 0;

	if (vec_find(kernel, &profile->kernels, waves_are_untypical(&kernel->waves)))
		all[CAVEATS_MAX - 1] =
			"the traced waves of some kernels are not typical of their others";
	for (u32 i = 0; i < CAVEATS_MAX; i++) {
		if (all[i])
			caveats[count++] = all[i];
	}
	return count;
}

static void add(struct caveat *caveat, const char *first, const char *second)
{
	size_t used = strlen(caveat->text);

	snprintf(caveat->text + used, sizeof(caveat->text) - used, "%s%s%s", used ? " | " : "",
		 first, second);
}

struct caveat analysis_caveat(const struct analysis *analysis)
{
	const char *problem = health_problem(&analysis->health);
	struct caveat caveat = { "" };

	if (is_simulated(analysis->profile.capture))
		add(&caveat, "simulated GPU", "");
	if (problem)
		add(&caveat, "not whole: ", problem);
	if (analysis->health.uncovered_ns && !analysis->profile.calls.ns)
		add(&caveat, duration_text(analysis->health.uncovered_ns).text,
		    " not recorded between windows");
	return caveat;
}
