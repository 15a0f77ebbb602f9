// SPDX-License-Identifier: MIT
/* The facts in words: of the capture, and of one kernel. */
#include <math.h>

#include "analyze/counters.h"
#include "cmd/report/report.h"
#include "ui/ui.h"

#define HZ_PER_GHZ 1e9
#define SHAPE_BARS 16

#define SIMULATED "simulated, so nothing here was measured on a GPU"
#define FORCED "forced to a stable level, so times differ from a normal run's"

static void add_count(struct buffer *text, const char *before, u64 count, const char *noun)
{
	buffer_printf(text, "%s%s %s%s", before, count_text(count).text, noun,
		      count == 1		 ? ""
		      : strstr(noun, "dispatch") ? "es"
						 : "s");
}

static void add_if_any(struct buffer *text, u64 count, const char *what)
{
	if (count)
		buffer_printf(text, ", %s %s", count_text(count).text, what);
}

static bool is_simulated(const struct capture *capture)
{
	vec_for_each(device, &capture->devices) {
		if (device_is_simulated(device))
			return true;
	}
	return false;
}

static bool has_forced_clocks(const struct capture *capture)
{
	vec_for_each(window, &capture->windows) {
		if (window->clocks_forced)
			return true;
	}
	return false;
}

void note_conditions(const struct analysis *analyses, u32 count)
{
	bool simulated = false, forced = false;

	for (u32 i = 0; i < count; i++) {
		simulated |= is_simulated(&analyses[i].inputs.capture);
		forced |= has_forced_clocks(&analyses[i].inputs.capture);
	}
	if (simulated)
		diag_note(&ui_diag, "the device is " SIMULATED);
	if (forced)
		diag_note(&ui_diag, "clocks were " FORCED);
}

static void describe_devices(const struct capture *capture, struct buffer *text)
{
	const struct device *device = capture->devices.items;
	bool alike = true;
	const char *target;

	if (!capture->devices.count)
		return;
	vec_for_each(other, &capture->devices)
		alike &= other->target == device->target;
	target = device->target_is_guess ? generation_name(device->target->generation)
					 : device->target->name;
	if (device->facts_are_typical || !*device->name)
		buffer_printf(text, "%s", target);
	else
		buffer_printf(text, "%s, %s, %u CUs", device->name, target,
			      device_cu_count(device));
	if (capture->devices.count > 1)
		buffer_printf(text, ", and %u more%s", capture->devices.count - 1,
			      alike ? " like it" : ", not all alike");
	if (is_simulated(capture))
		buffer_printf(text, "; " SIMULATED);
}

static void describe_trace(const struct analysis *analysis, struct buffer *text)
{
	const struct capture *capture = &analysis->inputs.capture;
	const struct health *health = &analysis->health;

	if (!capture->streams.count)
		return;
	add_count(text, "", health->trace.waves, "wave");
	buffer_printf(text, " seen, %s traced (%.1f%%)",
		      count_text(health->trace.traced_waves).text,
		      percent_of(health->trace.traced_waves, health->trace.waves));
	add_count(text, ", ", health->trace.rows, "instruction");
	add_if_any(text, health->trace.unresolved_rows, "of them with no address");
	if (health->uncovered_ns)
		buffer_printf(text, "; %u windows cover %.0f%% of %s", capture->windows.count,
			      percent_of(health->covered_ns,
					 health->covered_ns + health->uncovered_ns),
			      duration_text(health->covered_ns + health->uncovered_ns).text);
}

static void describe_samples(const struct analysis *analysis, struct buffer *text)
{
	const struct health *health = &analysis->health;

	if (!analysis->inputs.capture.sample_sets.count)
		return;
	buffer_printf(text, "%s valid", count_text(health->valid_samples).text);
	add_if_any(text, health->invalid_samples, "invalid");
	add_if_any(text, health->rejected_samples, "rejected");
	add_if_any(text, health->dropped_samples, "lost");
	add_if_any(text, health->empty_probes, "probes found no wave");
}

static void describe_clock(const struct profile *profile, struct buffer *text)
{
	static const char *const bases[] = {
		[CLOCK_MEASURED] = "measured in the trace",
		[CLOCK_RECORDED] = "as recorded",
		[CLOCK_NOMINAL] = "assumed, so times are estimates",
	};
	struct mean_clock clock = profile_mean_clock(profile, CLOCK_NOMINAL);
	bool forced = has_forced_clocks(profile->capture);

	if (isfinite(clock.shader_hz))
		buffer_printf(text, "%.2f GHz, %s%s", clock.shader_hz / HZ_PER_GHZ,
			      bases[clock.basis], forced ? "; " : "");
	if (forced)
		buffer_printf(text, FORCED);
}

static int describe_caches(struct analysis *analysis, struct buffer *text)
{
	const struct capture *capture = &analysis->inputs.capture;
	struct counter_request request = { .steps = 1,
					   .begin_ns = chosen_filter.begin_ns,
					   .end_ns = chosen_filter.end_ns };
	struct counter_table table;
	int err;

	if (!capture->counter_sets.count && !capture->derived_sets.count)
		return 0;
	if (chosen_filter.by_time)
		request.clock_map = &analysis->profile.clock_map;
	err = counter_table_build(&table, capture, analysis->inputs.code, &request, &ui_diag);
	health_add_counters(&analysis->health, &table);
	vec_for_each(counter, &table.counters) {
		if (counter->source == COUNTER_RATE && isfinite(counter->value))
			buffer_printf(text, "%s%.*s %.0f%%%s", text->size ? ", " : "hit rates: ",
				      (int)strcspn(counter->name, "_"), counter->name,
				      counter->value, counter->suspect ? " (suspect)" : "");
	}
	if (!text->size)
		buffer_printf(text, "%u, which 'report --by counter' shows", table.counters.count);
	counter_table_free(&table);
	return err;
}

static void describe_health(const struct analysis *analysis, struct buffer *text)
{
	const struct profile *profile = &analysis->profile;
	const char *problem = health_problem(&analysis->health);

	buffer_printf(text, "%s%s", problem ? "NOT WHOLE: " : "ok", problem ?: "");
	if (profile->kernels.count && vec_last(&profile->kernels)->entry.object == NO_INDEX)
		buffer_printf(text, "; what is listed as %s has no code in the capture",
			      vec_last(&profile->kernels)->label);
}

static void describe_filter(const struct analysis *analysis, struct buffer *text)
{
	const struct profile *profile = &analysis->profile;

	if (!profile_filter_is_set(&chosen_filter))
		return;
	buffer_printf(text, "what follows is %s of the instructions and %s of the samples",
		      count_text(profile->total.hits).text,
		      count_text(profile->total.samples).text);
}

int write_overview(struct analysis *analysis)
{
	struct buffer text = { 0 };
	int err;

	describe_devices(&analysis->inputs.capture, &text);
	write_field(analysis, "Device", &text);
	describe_clock(&analysis->profile, &text);
	write_field(analysis, "Clock", &text);
	describe_trace(analysis, &text);
	write_field(analysis, "Trace", &text);
	describe_samples(analysis, &text);
	write_field(analysis, "PC samples", &text);
	err = describe_caches(analysis, &text);
	write_field(analysis, "Counters", &text);
	describe_health(analysis, &text);
	write_field(analysis, "Health", &text);
	describe_filter(analysis, &text);
	write_field(analysis, "Filter", &text);
	buffer_free(&text);
	return err;
}

static void describe_dispatches(const struct profile_kernel *kernel, struct buffer *text)
{
	if (!kernel->dispatches)
		return;
	add_count(text, "", kernel->dispatches, "dispatch");
	buffer_printf(text, " of %s%s",
		      duration_text(kernel->dispatch_ns / kernel->dispatches).text,
		      kernel->dispatches > 1 ? " on average" : "");
	add_count(text, ", ", kernel->waves.seen, "wave");
	add_count(text, " of ", kernel->waves.cycles / kernel->waves.seen, "cycle");
	buffer_printf(text, ", %s traced", count_text(kernel->waves.traced).text);
}

static void describe_occupancy(struct analysis *analysis, const struct profile_kernel *kernel,
			       const struct occupancy *occupancy, struct buffer *text)
{
	static const char *const limits[LIMITER_COUNT] = {
		[LIMITER_SLOTS] = "room for",
		[LIMITER_VGPRS] = "VGPRs allow",
		[LIMITER_SGPRS] = "SGPRs allow",
		[LIMITER_LDS] = "LDS allows",
		[LIMITER_WORKGROUP] = "the workgroup size allows",
	};
	u32 allowed = occupancy->limits[occupancy->limiter];

	if (isfinite(occupancy->mean))
		buffer_printf(text, "%s %.1f waves a SIMD, peak %u%s",
			      shape_text(analysis, kernel, occupancy, SHAPE_BARS), occupancy->mean,
			      kernel->peak_waves, occupancy->known ? "; " : "");
	if (!occupancy->known)
		return;
	buffer_printf(text, "%s %u", limits[occupancy->limiter], allowed);
	if (occupancy->limiter != LIMITER_SLOTS)
		buffer_printf(text, " of %u", occupancy->limits[LIMITER_SLOTS]);
	if (!isfinite(occupancy->mean))
		buffer_printf(text, " waves a SIMD");
	else if (is_underfilled(kernel, occupancy))
		buffer_printf(text, ", never reached");
}

static void describe_resources(const struct occupancy *occupancy, struct buffer *text)
{
	const struct kernel_resources *resources = &occupancy->resources;

	if (!occupancy->known)
		return;
	add_count(text, "", resources->vgprs, "VGPR");
	add_if_any(text, resources->agprs, "AGPRs");
	add_if_any(text, resources->sgprs, "SGPRs");
	buffer_printf(text, ", %s LDS",
		      resources->lds_bytes ? size_text(resources->lds_bytes).text : "no");
	if (!occupancy->from_launch)
		buffer_printf(text, ", %s scratch",
			      resources->scratch_bytes ? size_text(resources->scratch_bytes).text
						       : "no");
	add_if_any(text, resources->spilled_vgprs, "VGPRs spilled");
	add_if_any(text, resources->spilled_sgprs, "SGPRs spilled");
	buffer_printf(text, ", wave%u", resources->wave_size);
	if (resources->workgroup_size)
		buffer_printf(text, ", workgroups of %u", resources->workgroup_size);
}

void write_kernel_facts(struct analysis *analysis, u32 index)
{
	const struct profile *profile = &analysis->profile;
	const struct profile_kernel *kernel = &profile->kernels.items[index];
	struct occupancy occupancy = kernel_occupancy(profile, analysis->inspector, index);
	struct buffer text = { 0 };

	output_char(analysis->output, '\n');
	describe_dispatches(kernel, &text);
	write_field(analysis, "Ran as", &text);
	describe_occupancy(analysis, kernel, &occupancy, &text);
	write_field(analysis, "Occupancy", &text);
	describe_resources(&occupancy, &text);
	write_field(analysis, "Resources", &text);
	if (kernel->matrix_cycles && kernel->traced_simd_cycles)
		buffer_printf(&text, "pipe busy for %.1f%% of the time that a SIMD held its waves",
			      kernel_matrix_percent(kernel));
	write_field(analysis, "Matrix", &text);
	if (kernel->cost.samples)
		buffer_printf(&text, "%s, which is %.1f%% +/- %.1f of all",
			      count_text(kernel->cost.samples).text,
			      percent_of(kernel->cost.samples, profile->total.samples),
			      sample_margin(kernel->cost.samples, profile->total.samples));
	write_field(analysis, "PC samples", &text);
	buffer_free(&text);
}
