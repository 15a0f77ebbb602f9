// SPDX-License-Identifier: MIT
/* A capture as a Perfetto timeline, in nanoseconds, written while it is decoded. */
#include <math.h>

#include "analyze/counters.h"
#include "analyze/place.h"
#include "base/number.h"
#include "decode/sample.h"
#include "export/export.h"
#include "export/track.h"

#define COUNTER_STEPS_MAX 4096
#define STREAM_EVENTS                                                                         \
	(BIT(TRACE_WAVE_BEGIN) | BIT(TRACE_WAVE_END) | BIT(TRACE_STATE) | BIT(TRACE_MARKER) | \
	 BIT(TRACE_COUNTERS) | BIT(TRACE_GAP))

/* The tracks under a device, from the top. */
enum {
	KEY_LOSSES,
	KEY_WINDOWS,
	KEY_MARKERS,
	KEY_DISPATCHES,
	KEY_SAMPLES,
	KEY_COUNTERS,
	KEY_ENGINES
};
/* Under an engine. */
enum {
	KEY_ENGINE_MARKERS,
	KEY_TRACED,
	KEY_UNTRACED,
	KEY_ENGINE_COUNTERS
};

struct perfetto {
	const struct exporter *exporter;
	const struct profile *profile;
	const struct capture *capture;
	struct tracks tracks;

	/* The stream being written. */
	struct trace_decoder *decoder;
	u32 stream;
	u32 engine_track;
	u32 state_tracks[TRACE_TRACKS];
};

static u32 device_track(struct perfetto *perfetto, u32 origin, u32 index, u32 key, const char *name)
{
	const struct capture *capture = perfetto->capture;
	const struct device *device = &capture->devices.items[index];
	u32 input = track_of(&perfetto->tracks, NO_TRACK_PARENT, origin, TRACK_SLICES, "%s",
			     capture->origins.items[origin].path);
	u32 gpu = track_of(&perfetto->tracks, input, index, TRACK_SLICES, "%s %s", device->name,
			   device->pci_address);

	if (key >= KEY_ENGINES)
		return track_of(&perfetto->tracks, gpu, key, TRACK_SLICES, "%s %u", name,
				key - KEY_ENGINES);
	return track_of(&perfetto->tracks, gpu, key, TRACK_SLICES, "%s", name);
}

static u32 window_track(struct perfetto *perfetto, u32 index, u32 key, const char *name)
{
	const struct window *window = &perfetto->capture->windows.items[index];

	return device_track(perfetto, window->origin, window->device, key, name);
}

static u32 losses_track(struct perfetto *perfetto, u32 window)
{
	return window_track(perfetto, window, KEY_LOSSES, "Losses");
}

static void write_windows(struct perfetto *perfetto)
{
	const struct window_span *spans = perfetto->profile->clock_map.windows;
	struct tracks *tracks = &perfetto->tracks;

	for (u32 i = 0; i < perfetto->capture->windows.count && !tracks->output->error; i++) {
		const struct window *window = &perfetto->capture->windows.items[i];
		u32 track = window_track(perfetto, i, KEY_WINDOWS, "Windows");
		u64 last_end = tracks->output->error ? 0 : tracks->busy_until.items[track - 1];

		if (last_end && last_end < spans[i].begin_ns)
			track_slice(tracks, track, last_end, spans[i].begin_ns, "not recorded",
				    NULL);
		track_slice(tracks, track, spans[i].begin_ns, spans[i].end_ns, "window",
			    DETAILS({ "number", window->number, NULL },
				    { "start", 0,
				      spans[i].placed ? "known"
						      : "not known: put after the one before" }));
	}
}

static const char *kernel_label(const struct profile *profile, u32 kernel)
{
	return kernel == NO_INDEX ? "wave" : profile->kernels.items[kernel].label;
}

static const char *label_at(const struct profile *profile, struct code_address address)
{
	return kernel_label(profile,
			    profile_find_kernel(profile, kernel_entry(profile->code, address)));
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
		if (region->kind == REGION_UNMARKED || region->visits)
			continue;
		track_slice_in_lane(&perfetto->tracks,
				    window_track(perfetto, region->window, KEY_MARKERS, "Markers"),
				    region->begin_ns, region->begin_ns + region->duration_ns,
				    *region->name ? region->name : region_kind_name(region->kind),
				    DETAILS({ "kind", 0, region_kind_name(region->kind) },
					    { "id", region->id, NULL }));
	}
}

static u64 time_of(const struct perfetto *perfetto, u64 cycle)
{
	return whole_ns(clock_map_ns(&perfetto->profile->clock_map, perfetto->stream, cycle));
}

/* Slices on a track must nest, so each wave slot has its own, and another for its states. */
static u32 slot_track(struct perfetto *perfetto, const struct trace_wave *wave, bool states)
{
	bool traced = wave->track != NO_TRACK;
	u32 group = track_of(&perfetto->tracks, perfetto->engine_track,
			     traced ? KEY_TRACED : KEY_UNTRACED, TRACK_SLICES, "%s",
			     traced ? "Traced waves" : "Other waves");
	u32 key = (u32)(wave->cu << 16 | wave->simd << 9 | wave->slot << 1 | states);

	return track_of(&perfetto->tracks, group, key, TRACK_SLICES, "CU %u SIMD %u slot %u%s",
			wave->cu, wave->simd, wave->slot, states ? " state" : "");
}

static void write_wave(struct perfetto *perfetto, const struct trace_wave *wave)
{
	track_slice(&perfetto->tracks, slot_track(perfetto, wave, false),
		    time_of(perfetto, wave->begin), time_of(perfetto, wave->end),
		    label_at(perfetto->profile, trace_site(perfetto->decoder, wave->site).address),
		    wave->incomplete ? DETAILS({ "incomplete", 1, NULL }) : NULL);
}

static void write_state(struct perfetto *perfetto, const struct trace_event *event)
{
	u64 begin = time_of(perfetto, event->time),
	    end = time_of(perfetto, event->time + event->state.duration);

	/* A cycle is shorter than the format's nanosecond. */
	if (end > begin)
		track_slice(&perfetto->tracks, perfetto->state_tracks[event->state.track], begin,
			    end, wave_state_name(event->state.state), NULL);
}

static void write_trace_counters(struct perfetto *perfetto, const struct trace_event *event)
{
	u32 group = track_of(&perfetto->tracks, perfetto->engine_track, KEY_ENGINE_COUNTERS,
			     TRACK_SLICES, "Counters");

	for (u32 i = 0; i < ARRAY_SIZE(event->counters.values); i++) {
		u32 key = (u32)(event->counters.cu << 16 | event->counters.bank << 8) | i;

		track_value(&perfetto->tracks,
			    track_of(&perfetto->tracks, group, key, TRACK_COUNTER,
				     "CU %u sq_bank%u_counter%u", event->counters.cu,
				     event->counters.bank, i),
			    time_of(perfetto, event->time), event->counters.values[i]);
	}
}

static void write_event(struct perfetto *perfetto, const struct trace_event *event)
{
	const struct stream *stream = &perfetto->capture->streams.items[perfetto->stream];
	struct tracks *tracks = &perfetto->tracks;

	switch (event->kind) {
	case TRACE_WAVE_BEGIN:
		if (event->wave.track != NO_TRACK)
			perfetto->state_tracks[event->wave.track] = slot_track(perfetto,
									       &event->wave, true);
		break;
	case TRACE_WAVE_END:
		write_wave(perfetto, &event->wave);
		break;
	case TRACE_STATE:
		write_state(perfetto, event);
		break;
	case TRACE_MARKER:
		track_instant(tracks,
			      track_of(tracks, perfetto->engine_track, KEY_ENGINE_MARKERS,
				       TRACK_SLICES, "Markers"),
			      time_of(perfetto, event->time), marker_kind_name(event->marker.kind),
			      DETAILS({ "name", 0, event->marker.name },
				      { "id", event->marker.id, NULL }));
		break;
	case TRACE_COUNTERS:
		write_trace_counters(perfetto, event);
		break;
	default:
		track_instant(tracks, losses_track(perfetto, stream->window),
			      time_of(perfetto, event->time), gap_kind_name(event->gap.kind),
			      DETAILS({ "stream", 0, stream->name },
				      { "offset", event->gap.offset, NULL }));
	}
}

/* The profile has reported this stream's damage already. */
static int write_stream(struct perfetto *perfetto)
{
	const struct stream *stream = &perfetto->capture->streams.items[perfetto->stream];
	const struct trace_event *event;
	struct diag quiet = { 0 };
	int result = trace_start(perfetto->decoder, perfetto->stream, STREAM_EVENTS, &quiet);

	perfetto->engine_track = window_track(perfetto, stream->window,
					      KEY_ENGINES + stream->engine, "Engine");
	while (result >= 0 && !perfetto->tracks.output->error &&
	       (result = trace_next(perfetto->decoder, &event)) > 0)
		write_event(perfetto, event);
	if (result < 0 || stream->verdict > VERDICT_COMPLETE)
		track_instant(&perfetto->tracks, losses_track(perfetto, stream->window),
			      time_of(perfetto,
				      perfetto->profile->summaries[perfetto->stream].cycles),
			      result < 0 ? "unreadable" : stream_verdict_name(stream->verdict),
			      DETAILS({ "stream", 0, stream->name }));
	return result == -ENOMEM ? diag_no_memory(perfetto->exporter->diag) : 0;
}

static int write_streams(struct perfetto *perfetto)
{
	struct progress *progress = perfetto->exporter->progress;
	int err = 0;

	perfetto->decoder = trace_decoder_new(perfetto->capture, perfetto->profile->code, progress);
	if (!perfetto->decoder)
		return diag_no_memory(perfetto->exporter->diag);
	progress_expect(progress, perfetto->exporter->analysis->health.trace_bytes);
	for (; !err && perfetto->stream < perfetto->capture->streams.count; perfetto->stream++)
		err = write_stream(perfetto);
	trace_decoder_free(perfetto->decoder);
	return err;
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
		u32 track = track_of(&perfetto->tracks, group, key, TRACK_COUNTER, "%s (%s)",
				     counter->name, counter->unit);

		for (u32 step = 0; step < table->steps; step++) {
			if (isfinite(counter->steps[step]))
				track_value(&perfetto->tracks, track,
					    whole_ns(begin + length * step / table->steps),
					    counter->steps[step]);
		}
	}
}

static int write_counter_set(struct perfetto *perfetto, enum counter_source source, u32 set,
			     u32 window, u32 interval)
{
	const struct exporter *exporter = perfetto->exporter;
	struct counter_table table;
	int err = counter_table_of_set(&table, perfetto->capture, source, set, COUNTER_STEPS_MAX,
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
	u32 group;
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

	writer->untimed += sample->valid && !sample->time;
	if (!sample->valid || !sample->time)
		return 0;
	track_instant(&perfetto->tracks,
		      track_of(&perfetto->tracks, writer->group, sample->process, TRACK_SLICES,
			       "%s %u", process ? process->command : "unknown process",
			       process ? process->pid : 0),
		      sample->time - min(sample->time, writer->zero),
		      label_at(perfetto->profile, sample->address),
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

int export_perfetto(const struct exporter *exporter)
{
	struct perfetto perfetto = {
		.exporter = exporter,
		.profile = exporter->profile,
		.capture = exporter->profile->capture,
		.tracks.output = exporter->output,
	};
	struct caveat caveat;
	int err;

	write_windows(&perfetto);
	write_dispatches_and_regions(&perfetto);
	err = write_counters(&perfetto) ?: write_samples(&perfetto) ?: write_streams(&perfetto);

	/* Only now is the counters' health known. */
	caveat = analysis_caveat(exporter->analysis);
	if (*caveat.text)
		track_instant(&perfetto.tracks,
			      track_of(&perfetto.tracks, NO_TRACK_PARENT, NO_INDEX, TRACK_SLICES,
				       "%s", caveat.text),
			      0, caveat.text, NULL);
	tracks_free(&perfetto.tracks);
	return err;
}
