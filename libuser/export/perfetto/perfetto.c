// SPDX-License-Identifier: MIT
/* A capture as a Perfetto timeline, in nanoseconds, written while it is decoded. */
#include <math.h>

#include "analyze/counters.h"
#include "analyze/place.h"
#include "base/number.h"
#include "decode/pc/sample.h"
#include "export/perfetto/perfetto.h"

#define COUNTER_STEPS_MAX 4096

static u32 device_track(struct perfetto *perfetto, u32 origin, u32 index, u32 key, const char *name)
{
	const struct capture *capture = perfetto->capture;
	const struct device *device = &capture->devices.items[index];
	u32 input = track_of(&perfetto->tracks, NO_TRACK_PARENT, origin, "%s",
			     capture->origins.items[origin].path);
	u32 gpu = track_of(&perfetto->tracks, input, index, "%s %s", device->name,
			   device->pci_address);

	if (key >= KEY_ENGINES)
		return track_of(&perfetto->tracks, gpu, key, "%s %u", name, key - KEY_ENGINES);
	return track_of(&perfetto->tracks, gpu, key, "%s", name);
}

u32 window_track(struct perfetto *perfetto, u32 index, u32 key, const char *name)
{
	const struct window *window = &perfetto->capture->windows.items[index];

	return device_track(perfetto, window->origin, window->device, key, name);
}

u32 losses_track(struct perfetto *perfetto, u32 window)
{
	return window_track(perfetto, window, KEY_LOSSES, "Losses");
}

/* Counters cover the whole GPU, so a filter of waves keeps those of the windows with such waves. */
static int choose_windows(struct perfetto *perfetto)
{
	const struct profile *profile = perfetto->profile;
	const struct profile_filter *filter = &profile->filter;
	bool by_waves = filter->kernel || filter->pid_count || filter->by_dispatch;

	perfetto->shown_windows = calloc(perfetto->capture->windows.count + 1, sizeof(bool));
	if (!perfetto->shown_windows)
		return diag_no_memory(perfetto->exporter->diag);
	for (u32 i = 0; !by_waves && i < perfetto->capture->windows.count; i++)
		perfetto->shown_windows[i] = shows_time(perfetto,
							profile->clock_map.windows[i].begin_ns,
							profile->clock_map.windows[i].end_ns);
	compact_for_each(dispatch, &profile->dispatches) {
		if (dispatch->window != NO_INDEX && dispatch->waves.seen)
			perfetto->shown_windows[dispatch->window] = true;
	}
	return 0;
}

static void write_windows(struct perfetto *perfetto)
{
	const struct window_span *spans = perfetto->profile->clock_map.windows;
	struct tracks *tracks = &perfetto->tracks;

	for (u32 i = 0; i < perfetto->capture->windows.count && !tracks->output->error; i++) {
		const struct window *window = &perfetto->capture->windows.items[i];
		u32 track;
		u64 last_end;

		if (!perfetto->shown_windows[i])
			continue;
		track = window_track(perfetto, i, KEY_WINDOWS, "Windows");
		last_end = tracks->output->error ? 0 : tracks->busy_until.items[track - 1];
		if (last_end && perfetto->shown_windows[i - 1] && last_end < spans[i].begin_ns)
			track_slice(tracks, track, last_end, spans[i].begin_ns, "not recorded",
				    NULL);
		track_slice(tracks, track, spans[i].begin_ns, spans[i].end_ns, "window",
			    DETAILS({ "number", window->number, NULL },
				    { "start", 0,
				      spans[i].placed ? "known"
						      : "not known: put after the one before" }));
	}
}

const char *kernel_label(const struct profile *profile, u32 kernel)
{
	return kernel == NO_INDEX ? "wave" : profile->kernels.items[kernel].label;
}

static void write_dispatches_and_regions(struct perfetto *perfetto)
{
	const struct profile *profile = perfetto->profile;

	compact_for_each(dispatch, &profile->dispatches) {
		if (dispatch->window == NO_INDEX || !dispatch->waves.seen)
			continue;
		track_slice_in_lane(&perfetto->tracks,
				    window_track(perfetto, dispatch->window, KEY_DISPATCHES,
						 "Dispatches"),
				    dispatch->begin_ns, dispatch->begin_ns + dispatch->duration_ns,
				    kernel_label(profile, dispatch->kernel),
				    DETAILS({ "dispatch", dispatch->number,
					      dispatch->numbered ? NULL : "not known" },
					    { "waves", dispatch->waves.seen, NULL },
					    { "cycles", dispatch->cycles, NULL },
					    { "clock", 0, clock_basis_name(dispatch->basis) }));
	}
	compact_for_each(region, &profile->regions) {
		if (region->kind == REGION_UNMARKED || region->visits ||
		    !perfetto->shown_windows[region->window] ||
		    !shows_time(perfetto, region->begin_ns, region->begin_ns + region->duration_ns))
			continue;
		track_slice_in_lane(&perfetto->tracks,
				    window_track(perfetto, region->window, KEY_MARKERS, "Markers"),
				    region->begin_ns, region->begin_ns + region->duration_ns,
				    *region->name ? region->name : region_kind_name(region->kind),
				    DETAILS({ "kind", 0, region_kind_name(region->kind) },
					    { "id", region->id, NULL }));
	}
}

static void write_counter_table(struct perfetto *perfetto, const struct counter_table *table,
				u32 window, u32 interval)
{
	const struct window_span *span = &perfetto->profile->clock_map.windows[window];
	double length = (double)table->samples * interval * (double)NSEC_PER_SEC / span->shader_hz;
	double begin = table->wrapped_rings ? fmax((double)span->end_ns - length, 0)
					    : (double)span->begin_ns;
	u32 group = window_track(perfetto, window, KEY_COUNTERS, "Counters");

	if (table->damaged)
		track_instant(&perfetto->tracks, losses_track(perfetto, window), whole_ns(begin),
			      table->wrapped_rings ? "counter_ring_wrapped" : "counters_damaged",
			      NULL);
	vec_for_each(counter, &table->counters) {
		u32 key = (u32)hash_bytes(counter->name, strlen(counter->name)).low;
		u32 track = counter_track_of(&perfetto->tracks, group, key, counter->name,
					     counter->unit);

		for (u32 step = 0; step < table->steps; step++) {
			u64 time = whole_ns(begin + length * step / table->steps);

			if (isfinite(counter->steps[step]) &&
			    shows_time(perfetto, time, time + whole_ns(length / table->steps)))
				track_value(&perfetto->tracks, track, time, counter->steps[step]);
		}
	}
}

static int write_counter_set(struct perfetto *perfetto, enum counter_source source, u32 set,
			     u32 window, u32 interval)
{
	const struct exporter *exporter = perfetto->exporter;
	struct counter_table table;
	int err;

	if (!perfetto->shown_windows[window])
		return 0;
	err = counter_table_of_set(&table, perfetto->capture, source, set, COUNTER_STEPS_MAX,
				   exporter->diag);
	if (!err) {
		health_add_counters(&exporter->analysis->health, &table);
		write_counter_table(perfetto, &table, window, interval);
	}
	counter_table_free(&table);
	return err;
}

static int write_counters(struct perfetto *perfetto)
{
	const struct capture *capture = perfetto->capture;
	const struct counter_set *raw = capture->counter_sets.items;
	const struct derived_set *derived = capture->derived_sets.items;
	int err = 0;

	for (u32 i = 0; !err && i < capture->counter_sets.count; i++)
		err = write_counter_set(perfetto, COUNTER_RAW, i, raw[i].window, raw[i].interval);
	for (u32 i = 0; !err && i < capture->derived_sets.count; i++)
		err = write_counter_set(perfetto, COUNTER_DRIVER, i, derived[i].window,
					derived[i].interval);
	return err;
}

struct sample_writer {
	struct perfetto *perfetto;
	u32 set, group;
	u64 zero;
	u64 untimed;
};

static int write_sample(void *context, const struct sample *sample)
{
	struct sample_writer *writer = context;
	struct perfetto *perfetto = writer->perfetto;
	const struct process *process =
		sample->process == NO_INDEX ? NULL
					    : &perfetto->capture->processes.items[sample->process];
	const struct profile *profile = perfetto->profile;
	u32 kernel;

	if (!sample->valid || !profile_selects_sample(profile, writer->set, sample))
		return 0;
	kernel = profile_find_kernel(profile, kernel_entry(profile->code, sample->address));
	if (profile->filter.kernel &&
	    (kernel == NO_INDEX || !profile->kernels.items[kernel].cost.samples))
		return 0;
	writer->untimed += !sample->time;
	if (!sample->time)
		return 0;
	track_instant(&perfetto->tracks,
		      track_of(&perfetto->tracks, writer->group, sample->process, "%s %u",
			       process ? process->command : "unknown process",
			       process ? process->pid : 0),
		      sample->time - min(sample->time, writer->zero), kernel_label(profile, kernel),
		      DETAILS({ "pc", sample->pc, NULL }));
	return perfetto->tracks.output->error ? -ECANCELED : 0;
}

/* The profile has reported the sets' damage already. */
static int write_samples(struct perfetto *perfetto)
{
	const struct capture *capture = perfetto->capture;
	struct sample_writer writer = { .perfetto = perfetto };

	for (u32 i = 0; i < capture->sample_sets.count; i++) {
		const struct sample_set *set = &capture->sample_sets.items[i];

		writer.set = i;
		writer.group = device_track(perfetto, set->origin, set->device, KEY_SAMPLES,
					    "PC samples");
		writer.zero = perfetto->profile->sample_zeros[set->origin];
		if (sample_for_each(capture, perfetto->profile->code, i, write_sample, &writer,
				    &(struct diag){ 0 }) == -ENOMEM)
			return diag_no_memory(perfetto->exporter->diag);
		if (set->dropped)
			track_instant(&perfetto->tracks,
				      device_track(perfetto, set->origin, set->device, KEY_LOSSES,
						   "Losses"),
				      set->end_time - min(set->end_time, writer.zero),
				      "samples_lost", DETAILS({ "count", set->dropped, NULL }));
	}
	if (writer.untimed)
		diag_warn(perfetto->exporter->diag,
			  "%s PC sample%s left out, for lack of a time in nanoseconds",
			  count_text(writer.untimed).text, plural(writer.untimed));
	return 0;
}

/* A narrowed export shows single instructions, which it reads through the timeline. */
u32 perfetto_parts(const struct profile_filter *filter)
{
	return PROFILE_MARKERS | (profile_filter_is_set(filter) ? TIMELINE_PARTS : 0);
}

int export_perfetto(const struct exporter *exporter)
{
	struct perfetto perfetto = {
		.exporter = exporter,
		.profile = exporter->profile,
		.capture = exporter->profile->capture,
		.tracks.output = exporter->output,
	};
	struct caveat caveat;
	int err = choose_windows(&perfetto);

	if (err)
		return err;
	write_windows(&perfetto);
	write_dispatches_and_regions(&perfetto);
	err = write_counters(&perfetto) ?: write_samples(&perfetto) ?: write_streams(&perfetto);

	/* Only now is the counters' health known. */
	caveat = analysis_caveat(exporter->analysis);
	if (*caveat.text)
		track_instant(&perfetto.tracks,
			      track_of(&perfetto.tracks, NO_TRACK_PARENT, NO_INDEX, "%s",
				       caveat.text),
			      0, caveat.text, NULL);
	tracks_free(&perfetto.tracks);
	free(perfetto.shown_windows);
	return err;
}
