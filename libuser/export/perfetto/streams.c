// SPDX-License-Identifier: MIT
/* What the thread traces show: waves, their states and instructions, markers, counters and losses. */
#include <stdio.h>

#include "analyze/place.h"
#include "base/number.h"
#include "base/progress.h"
#include "capture/counter.h"
#include "export/perfetto/perfetto.h"

#define STREAM_EVENTS                                                                         \
	(BIT(TRACE_WAVE_BEGIN) | BIT(TRACE_WAVE_END) | BIT(TRACE_STATE) | BIT(TRACE_MARKER) | \
	 BIT(TRACE_COUNTERS) | BIT(TRACE_GAP))

/* These make about 50 MB, which Perfetto opens quickly. */
#define MOST_INSNS 500000U

/* Markers that are no region, and so no slice already. The end of a call would only repeat its name. */
#define OTHER_MARKERS                                                            \
	(BIT(MARKER_API_BEGIN) | BIT(MARKER_PIPELINE_BIND) | BIT(MARKER_OTHER) | \
	 BIT(MARKER_CODE_LOAD) | BIT(MARKER_CODE_UNLOAD))

/* The tracks under an engine. */
enum {
	KEY_TRACED,
	KEY_UNTRACED,
	KEY_ENGINE_COUNTERS
};

/* Slices on a track must nest, so each wave slot has a track for each of these. */
enum slot_part {
	SLOT_WAVES,
	SLOT_STATES,
	SLOT_INSNS,
	SLOT_PARTS,
};

struct stream_writer {
	struct perfetto *perfetto;
	struct tracks *tracks;
	struct trace_decoder *decoder;
	struct timeline timeline; /* open if instructions are shown */
	u32 *marker_streams;	  /* for each window, the one whose markers are shown, plus 1 */

	u32 index;
	const struct stream *stream;
	u32 state_tracks[TRACE_TRACKS]; /* NO_INDEX for a wave that the filter leaves out */
};

static u64 time_of(const struct stream_writer *writer, u64 cycle)
{
	return whole_ns(clock_map_ns(&writer->perfetto->profile->clock_map, writer->index, cycle));
}

static u32 engine_group(struct stream_writer *writer, u32 key, const char *name)
{
	return track_of(writer->tracks,
			window_track(writer->perfetto, writer->stream->window,
				     KEY_ENGINES + writer->stream->engine, "Engine"),
			key, "%s", name);
}

static u32 slot_track(struct stream_writer *writer, const struct trace_wave *wave,
		      enum slot_part part)
{
	static const char *const endings[SLOT_PARTS] = { "", " state", " instructions" };
	u32 group = wave->track != NO_TRACK ? engine_group(writer, KEY_TRACED, "Traced waves")
					    : engine_group(writer, KEY_UNTRACED, "Other waves");
	u32 key = (u32)(wave->cu << 16 | wave->simd << 8 | wave->slot) * SLOT_PARTS + part;

	return track_of(writer->tracks, group, key, "CU %u SIMD %u slot %u%s", wave->cu, wave->simd,
			wave->slot, endings[part]);
}

static u32 kernel_of(const struct stream_writer *writer, const struct trace_wave *wave)
{
	const struct profile *profile = writer->perfetto->profile;

	return profile_find_kernel(profile,
				   kernel_entry(profile->code,
						trace_site(writer->decoder, wave->site).address));
}

static bool shows_wave(const struct stream_writer *writer, const struct trace_wave *wave)
{
	const struct profile *profile = writer->perfetto->profile;
	const struct profile_filter *filter = &profile->filter;

	return !(filter->kernel || filter->pid_count || filter->by_dispatch) ||
	       profile_selects_wave(profile, writer->index, kernel_of(writer, wave),
				    wave->dispatch);
}

static void write_wave(struct stream_writer *writer, const struct trace_wave *wave)
{
	u64 begin = time_of(writer, wave->begin), end = time_of(writer, wave->end);

	if (shows_wave(writer, wave) && shows_time(writer->perfetto, begin, end))
		track_slice(writer->tracks, slot_track(writer, wave, SLOT_WAVES), begin, end,
			    kernel_label(writer->perfetto->profile, kernel_of(writer, wave)),
			    wave->incomplete ? DETAILS({ "incomplete", 1, NULL }) : NULL);
}

static void write_state(struct stream_writer *writer, const struct trace_event *event)
{
	u64 begin = time_of(writer, event->time),
	    end = time_of(writer, event->time + event->state.duration);
	u32 track = writer->state_tracks[event->state.track];

	/* A cycle is shorter than the format's nanosecond. */
	if (end > begin && track != NO_INDEX && shows_time(writer->perfetto, begin, end))
		track_slice(writer->tracks, track, begin, end, wave_state_name(event->state.state),
			    NULL);
}

static void write_trace_counters(struct stream_writer *writer, const struct trace_event *event,
				 u64 time)
{
	u32 group = engine_group(writer, KEY_ENGINE_COUNTERS, "Counters");

	for (u32 i = 0; i < ARRAY_SIZE(event->counters.values); i++) {
		u32 key = (u32)(event->counters.cu << 16 | event->counters.bank << 8) | i;
		struct short_text name;

		snprintf(name.text, sizeof(name.text), "CU %u sq_bank%u_counter%u",
			 event->counters.cu, event->counters.bank, i);
		track_value(writer->tracks,
			    counter_track_of(writer->tracks, group, key, name.text,
					     derived_unit_name(UNIT_ITEMS)),
			    time, event->counters.values[i]);
	}
}

static void write_marker(struct stream_writer *writer, const struct trace_marker *marker, u64 time)
{
	const char *kind = marker_kind_name(marker->kind);
	u32 window = writer->stream->window;

	if (writer->marker_streams[window] == writer->index + 1 &&
	    (OTHER_MARKERS & BIT(marker->kind)))
		track_instant(writer->tracks,
			      window_track(writer->perfetto, window, KEY_OTHER_MARKERS,
					   "Other markers"),
			      time, *marker->name ? marker->name : kind,
			      DETAILS({ "kind", 0, kind }, { "id", marker->id, NULL }));
}

static void write_instant(struct stream_writer *writer, const struct trace_event *event)
{
	u64 time = time_of(writer, event->time);

	if (!shows_time(writer->perfetto, time, time))
		return;
	if (event->kind == TRACE_MARKER)
		write_marker(writer, &event->marker, time);
	else if (event->kind == TRACE_COUNTERS)
		write_trace_counters(writer, event, time);
	else
		track_instant(writer->tracks,
			      losses_track(writer->perfetto, writer->stream->window), time,
			      gap_kind_name(event->gap.kind),
			      DETAILS({ "stream", 0, writer->stream->name },
				      { "offset", event->gap.offset, NULL }));
}

static void write_event(struct stream_writer *writer, const struct trace_event *event)
{
	if (event->kind == TRACE_STATE)
		write_state(writer, event);
	else if (event->kind == TRACE_WAVE_END)
		write_wave(writer, &event->wave);
	else if (event->kind != TRACE_WAVE_BEGIN)
		write_instant(writer, event);
	else if (event->wave.track != NO_TRACK)
		writer->state_tracks[event->wave.track] = shows_wave(writer, &event->wave)
								  ? slot_track(writer, &event->wave,
									       SLOT_STATES)
								  : NO_INDEX;
}

static void write_insn(struct stream_writer *writer, const struct stretch *stretch, u32 index,
		       u32 track)
{
	const struct timed_insn *insn = &stretch->insns.items[index].timed;
	struct insn_text text = instruction_at(writer->timeline.analysis, insn->address);
	struct sentence line = timeline_source_line(&writer->timeline, insn->address), why;
	u64 stall = insn->issue - insn->time;
	struct detail details[6] = {
		{ "state", 0,
		  bucket_info(insn->unit < PIPE_UNITS && !stall ? insn->unit : insn->state)->name },
		{ "cycles", insn->end - insn->begin, NULL },
	}, *next = details + 2;
	struct short_text address;

	snprintf(address.text, sizeof(address.text), "%#" PRIx64, insn->address.vaddr);
	if (insn->address.object != NO_INDEX)
		*next++ = (struct detail){ "vaddr", 0, address.text };
	if (*line.text)
		*next++ = (struct detail){ "line", 0, line.text };
	if (insn->has_load || insn->state == BUCKET_BARRIER) {
		why = stretch_explain(&writer->timeline, stretch, index);
		*next = (struct detail){ "why", 0, why.text };
	}
	track_slice(writer->tracks, track, time_of(writer, insn->begin), time_of(writer, insn->end),
		    *text.text ? text.text : unit_name(insn->unit), details);
}

/* A slot's waves follow each other in its lane, but not always in the stretch's order. */
static void write_lane(struct stream_writer *writer, const struct stretch *stretch,
		       const struct stretch_lane *lane, u8 cu)
{
	u32 last = NO_INDEX;

	vec_for_each(span, &lane->spans) {
		const struct stretch_wave *wave = &stretch->waves.items[span->wave];
		u32 track;

		if (span->wave == last)
			continue;
		last = span->wave;
		track = slot_track(writer,
				   &(struct trace_wave){
					   .cu = cu, .simd = wave->simd, .slot = wave->slot },
				   SLOT_INSNS);
		for (u32 i = 0; i < wave->insn_count; i++)
			write_insn(writer, stretch, wave->first_insn + i, track);
	}
}

static int write_insns(struct stream_writer *writer, const struct cu_index *cu)
{
	struct timeline_place place = { .stream = writer->index,
					.begin = cu->begin,
					.end = cu->end,
					.scope = SCOPE_CU,
					.wave = NO_INDEX,
					.loop = NO_INDEX };
	struct stretch stretch;
	int err = stretch_load(&stretch, &writer->timeline, &place, UINT32_MAX);

	vec_for_each(lane, &stretch.lanes) {
		if (!err && !lane->is_pipe)
			write_lane(writer, &stretch, lane, cu->cu);
	}
	stretch_free(&stretch);
	return err;
}

/* The profile has reported this stream's damage already. */
static int write_stream(struct stream_writer *writer)
{
	const struct profile *profile = writer->perfetto->profile;
	const struct stream *stream = writer->stream;
	const struct trace_event *event;
	struct diag quiet = { 0 };
	int result = trace_start(writer->decoder, writer->index, STREAM_EVENTS, &quiet), err = 0;

	while (result >= 0 && !writer->tracks->output->error &&
	       (result = trace_next(writer->decoder, &event)) > 0)
		write_event(writer, event);
	if (result < 0 || stream->verdict > VERDICT_COMPLETE)
		track_instant(writer->tracks, losses_track(writer->perfetto, stream->window),
			      time_of(writer, profile->summaries[writer->index].cycles),
			      result < 0 ? "unreadable" : stream_verdict_name(stream->verdict),
			      DETAILS({ "stream", 0, stream->name }));
	if (result == -ENOMEM)
		return diag_no_memory(writer->perfetto->exporter->diag);
	if (!writer->timeline.analysis)
		return 0;
	vec_for_each(cu, &profile->index->streams[writer->index].cus) {
		if (cu->is_traced && !err)
			err = write_insns(writer, cu);
	}
	return err;
}

/* Every engine sees every marker, so they are taken from the one whose trace went on longest. */
static int choose_marker_streams(struct stream_writer *writer)
{
	const struct capture *capture = writer->perfetto->capture;
	const struct trace_summary *summaries = writer->perfetto->profile->summaries;

	writer->marker_streams = calloc(capture->windows.count + 1, sizeof(u32));
	for (u32 i = 0; writer->marker_streams && i < capture->streams.count; i++) {
		u32 *chosen = &writer->marker_streams[capture->streams.items[i].window];

		if (!*chosen ||
		    (cmp_int(summaries[i].event_markers, summaries[*chosen - 1].event_markers)
			     ?: cmp_int(summaries[i].cycles, summaries[*chosen - 1].cycles)) > 0)
			*chosen = i + 1;
	}
	return writer->marker_streams ? 0 : -ENOMEM;
}

static int open_timeline(struct stream_writer *writer)
{
	const struct exporter *exporter = writer->perfetto->exporter;
	u64 insns = exporter->profile->total.hits;

	if (!exporter->profile->index)
		return 0;
	if (insns <= MOST_INSNS)
		return timeline_open(&writer->timeline, exporter->analysis);
	diag_note(
		exporter->diag,
		"single instructions are left out: the filter lets %s through, and --time can bring that down to %s",
		count_text(insns).text, count_text(MOST_INSNS).text);
	return 0;
}

int write_streams(struct perfetto *perfetto)
{
	const struct exporter *exporter = perfetto->exporter;
	struct stream_writer writer = {
		.perfetto = perfetto,
		.tracks = &perfetto->tracks,
		.decoder = trace_decoder_new(perfetto->capture, perfetto->profile->code),
	};
	int err = !writer.decoder || choose_marker_streams(&writer) ? diag_no_memory(exporter->diag)
								    : open_timeline(&writer);

	progress_begin(PHASE_TIMELINE, TALLY_DECODED, exporter->analysis->health.trace_bytes);
	for (; !err && writer.index < perfetto->capture->streams.count; writer.index++) {
		writer.stream = &perfetto->capture->streams.items[writer.index];
		if (perfetto->shown_windows[writer.stream->window])
			err = write_stream(&writer);
	}
	timeline_close(&writer.timeline);
	free(writer.marker_streams);
	trace_decoder_free(writer.decoder);
	return err;
}
