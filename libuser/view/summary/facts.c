// SPDX-License-Identifier: MIT
/* The facts in words: of the capture, and of one kernel. */
#include "view/by_kernel.h"
#include "view/caveat.h"
#include "view/columns.h"
#include "view/resources.h"
#include "view/views.h"

#define HZ_PER_GHZ 1e9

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

static void describe_devices(const struct analysis *analysis, struct buffer *text)
{
	const struct capture *capture = analysis->profile.capture;
	u32 gpus = analysis->provenances.gpus.devices.count;
	const struct device *device = capture->devices.items;
	bool alike = !vec_find(other, &capture->devices, other->target != device->target);
	const char *target;

	if (!capture->devices.count)
		return;
	target = device_target_text(device);
	if (device->facts_are_typical || !*device->name)
		buffer_printf(text, "%s", target);
	else
		buffer_printf(text, "%s, %s", device->name, target);
	if (!device->facts_are_typical)
		add_if_any(text, device_cu_count(device), "CUs");
	if (gpus > 1)
		buffer_printf(text, ", and %u more%s", gpus - 1,
			      alike ? " like it" : ", not all alike");
	if (is_simulated(capture))
		buffer_printf(text, "; " SIMULATED);
}

static void describe_trace(const struct analysis *analysis, struct buffer *text)
{
	const struct capture *capture = analysis->profile.capture;
	const struct health *health = &analysis->health;

	if (!capture->streams.count)
		return;
	if (health->trace.summed_insns)
		add_count(text, "totals of ", health->trace.summed_insns, "instruction");
	if (health->trace.summed_insns && !health->trace.waves)
		return;
	add_count(text, text->size ? "; " : "", health->trace.waves, "wave");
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

	if (!analysis->profile.capture->sample_sets.count)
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

static void describe_counters(const struct counter_table *table, struct buffer *text)
{
	vec_for_each(counter, &table->counters) {
		if (counter->source == COUNTER_RATE && isfinite(counter->value))
			buffer_printf(text, "%s%.*s %.0f%%%s", text->size ? ", " : "hit rates: ",
				      (int)strcspn(counter->name, "_"), counter->name,
				      counter->value, counter->suspect ? " (suspect)" : "");
	}
	if (!text->size && table->counters.count &&
	    table->counters.items->source != COUNTER_IN_TRACE)
		buffer_printf(text, "%u, which 'report --by counter' shows", table->counters.count);
}

static void describe_health(const struct analysis *analysis, struct buffer *text)
{
	const struct profile *profile = &analysis->profile;
	const char *problem = health_problem(&analysis->health);
	u32 seen = profile->kernels.count - profile->launched_only;
	const struct profile_kernel *last = seen ? &profile->kernels.items[seen - 1] : NULL;

	buffer_printf(text, "%s%s", problem ? "NOT WHOLE: " : "",
		      problem ?: why_no_instructions(&analysis->health) ?: "ok");
	if (last && last->entry.object == NO_INDEX)
		buffer_printf(text, "; what is listed as %s has no code in the capture",
			      last->label);
}

static void describe_filter(const struct analysis *analysis, struct buffer *text)
{
	const struct profile *profile = &analysis->profile;

	if (!profile_filter_is_set(&analysis->request.profile.filter))
		return;
	add_filter(text, &analysis->request.profile.filter);
	buffer_printf(text, ": what follows is %s of the instructions and %s of the samples",
		      count_text(profile->total.hits).text,
		      count_text(profile->total.samples).text);
}

static int find_capture(struct view *view)
{
	view_add_row(view, view->analysis);
	return analysis_sum_counters(view->analysis);
}

static void capture_columns(struct view *view, const void *item)
{
	const struct analysis *analysis = item;

	FACT(view, "device", "Device", describe_devices(analysis, &view->text));
	FACT(view, "clock", "Clock", describe_clock(&analysis->profile, &view->text));
	FACT(view, "trace", "Trace", describe_trace(analysis, &view->text));
	FACT(view, "samples", "PC samples", describe_samples(analysis, &view->text));
	FACT(view, "counters", "Counters", describe_counters(&analysis->counters, &view->text));
	FACT(view, "health", "Health", describe_health(analysis, &view->text));
	FACT(view, "lacks", "Lacks",
	     buffer_printf(&view->text, "%s", health_lack(&analysis->health) ?: ""));
	FACT(view, "filter", "Filter", describe_filter(analysis, &view->text));
}

const struct view_spec capture_facts_view = {
	.parts = PROFILE_WAVES,
	.item_size = sizeof(struct analysis),
	.find_rows = find_capture,
	.columns = capture_columns,
};

static void describe_dispatches(const struct profile *profile, const struct profile_kernel *kernel,
				struct buffer *text)
{
	if (!kernel->dispatches)
		return;
	add_count(text, "", kernel->dispatches, "dispatch");
	buffer_printf(text, " of %s%s on ",
		      duration_text(kernel->dispatch_ns / kernel->dispatches).text,
		      kernel->dispatches > 1 ? " on average" : "");
	add_simds(text, profile, kernel);
	add_count(text, ", ", kernel->waves.seen, "wave");
	add_count(text, " of ", kernel->waves.cycles / kernel->waves.seen, "cycle");
	buffer_printf(text, ", %s traced", count_text(kernel->waves.traced).text);
}

static void describe_typical(const struct wave_sums *waves, struct buffer *text)
{
	if (waves_are_untypical(waves))
		buffer_printf(
			text,
			"the traced waves lived %.2f times as long as the average one, so what their instructions show may not hold for the others",
			waves_typical(waves));
}

static void describe_occupancy(struct view *view, const struct profile_kernel *kernel)
{
	struct occupancy occupancy = occupancy_of(view, kernel);
	struct buffer *text = &view->text;

	if (isfinite(occupancy.mean)) {
		shape_text(view, kernel, SHAPE_BARS);
		buffer_printf(text, " %.1f waves a SIMD, peak %u%s", occupancy.mean,
			      kernel->peak_waves, occupancy.known ? "; " : "");
	}
	if (!occupancy.known)
		return;
	add_limit(text, &occupancy);
	if (!isfinite(occupancy.mean))
		buffer_printf(text, " waves a SIMD");
	if (is_underfilled(kernel, &occupancy)) {
		buffer_printf(text, ", never reached");
	} else if (occupancy.next.waves) {
		buffer_printf(text, "; %u need ", occupancy.next.waves);
		add_next_needs(text, &occupancy);
	}
}

static void describe_resources(struct occupancy occupancy, struct buffer *text)
{
	const struct kernel_resources *resources = &occupancy.resources;

	if (!occupancy.known)
		return;
	add_count(text, "", resources->vgprs, "VGPR");
	add_if_any(text, resources->agprs, "AGPRs");
	add_if_any(text, resources->sgprs, "SGPRs");
	buffer_printf(text, ", %s LDS",
		      resources->lds_bytes ? size_text(resources->lds_bytes).text : "no");
	if (!occupancy.from_launch)
		buffer_printf(text, ", %s scratch",
			      resources->scratch_bytes ? size_text(resources->scratch_bytes).text
						       : "no");
	add_if_any(text, resources->spilled_vgprs, "VGPRs spilled");
	add_if_any(text, resources->spilled_sgprs, "SGPRs spilled");
	buffer_printf(text, ", wave%u", resources->wave_size);
	if (resources->workgroup_size)
		buffer_printf(text, ", workgroups of %u", resources->workgroup_size);
	if (has_idle_lanes(&occupancy))
		buffer_printf(text, ", which use %u of %" PRIu64 " lanes",
			      resources->workgroup_size,
			      round_up((u64)resources->workgroup_size, resources->wave_size));
}

static void describe_registers(const struct register_pressure *registers, struct buffer *text)
{
	if (registers->known && registers->touched)
		buffer_printf(text, "%u live at the peak, before %#" PRIx64 "; %u touched",
			      registers->peak, registers->peak_address.vaddr, registers->touched);
}

static void describe_share(u64 samples, u64 total, struct buffer *text)
{
	if (samples)
		buffer_printf(text, "%s, which is %.1f%% +/- %.1f of all", count_text(samples).text,
			      percent_of(samples, total), sample_margin(samples, total));
}

static void kernel_columns(struct view *view, const void *item)
{
	const struct profile_kernel *kernel = item;

	FACT(view, "caution", "Caution", describe_typical(&kernel->waves, &view->text));
	FACT(view, "launches", "Ran as", describe_dispatches(view->profile, kernel, &view->text));
	FACT(view, "occupancy", "Occupancy", describe_occupancy(view, kernel));
	FACT(view, "resources", "Resources",
	     describe_resources(occupancy_of(view, kernel), &view->text));
	FACT(view, "registers", "Registers", describe_registers(&kernel->registers, &view->text));
	FACT(view, "samples", "PC samples",
	     describe_share(kernel->cost.samples, view->profile->total.samples, &view->text));
	FACT(view, "caller", "Called by",
	     describe_caller(view, vec_index(&view->profile->kernels, kernel)));
}

const struct view_spec kernel_facts_view = {
	.parts = PROFILE_OCCUPANCY | PROFILE_CALLS,
	.item_size = sizeof(struct profile_kernel),
	.find_rows = find_requested_kernel,
	.columns = kernel_columns,
};
