// SPDX-License-Identifier: MIT
/*
 * Reads a segment again. It uses the worker that read it first, so the sites and outcomes that a
 * checkpoint refers to are still good, and classify.c gives each instruction the same states.
 */
#include "analyze/index/build.h"

/* A compressed stream can only be read from its start. A longer one than this is unpacked, once. */
#define MOST_SKIPPED_BYTES MIB(4)

struct reader_track {
	struct traced_wave wave;
	struct wave_past past;
};

struct index_reader {
	struct worker worker;
	/* Stand-ins for what classify() adds to. */
	struct pass pass;
	struct stream_sums sums;

	const struct profile *profile;
	struct segment_visitor *visitor;
	struct roll roll;
	struct wave_states states;
	struct reader_track tracks[TRACE_TRACKS];
	struct insn_note notes[BATCH_INSNS];
};

struct index_reader *index_reader_new(struct worker *worker)
{
	static const struct profile_filter no_filter;
	struct index_reader *reader = calloc(1, sizeof(*reader));

	if (!reader || !compact_push(&reader->sums.dispatches)) {
		free(reader);
		return NULL;
	}
	reader->pass.parts = worker->pass->parts;
	reader->worker = (struct worker){ .pass = &reader->pass, .sums = &reader->sums };
	swap(reader->worker.decoder, worker->decoder);
	swap(reader->worker.site_sums, worker->site_sums);
	swap(reader->worker.sites, worker->sites);
	swap(reader->worker.outcomes, worker->outcomes);
	reader->worker.site_sums.filter = &no_filter;
	reader->states.roll = &reader->roll;
	return reader;
}

void index_reader_free(struct index_reader *reader)
{
	if (!reader)
		return;
	for (u32 track = 0; track < TRACE_TRACKS; track++)
		vec_free(&reader->tracks[track].wave.history);
	compact_free(&reader->sums.dispatches);
	worker_free(&reader->worker);
	free(reader);
}

bool segment_ran(const struct trace_index *index, u32 stream, const struct segment *segment,
		 struct code_address address)
{
	const struct stream_index *indexed = &index->streams[stream];
	u32 site = trace_find_site(index->readers.items[indexed->reader]->worker.decoder, address);

	return find_first(range, indexed->ranges.items + segment->first_range, segment->range_count,
			  site >= range->first && site < range->end);
}

static struct code_address site_address(const struct index_reader *reader, u32 site)
{
	return reader->worker.site_sums.sites.items[site].address;
}

static u64 dispatch_number(const struct profile *profile, u32 stream, u32 launch)
{
	u32 window = profile->capture->streams.items[stream].window;

	return launch == NO_INDEX ? NO_DISPATCH
				  : profile->clock_map.windows[window].first_dispatch + launch;
}

bool profile_selects_wave(const struct profile *profile, u32 stream, u32 kernel, u32 launch)
{
	return kernel != NO_INDEX && profile->kernels.items[kernel].waves.seen &&
	       profile_selects_dispatch(profile, launch != NO_INDEX,
					dispatch_number(profile, stream, launch));
}

/* False if the filter leaves the wave out. */
static bool describe_wave(const struct index_reader *reader, u32 track, struct timed_wave *timed)
{
	const struct profile *profile = reader->profile;
	const struct roll_wave *rolled = &reader->roll.waves[track];
	const struct traced_wave *wave = reader->states.waves[track];
	u32 stream = reader->worker.stream;

	*timed = (struct timed_wave){
		.serial = rolled->serial,
		.begin = rolled->wave.begin,
		.reached = wave->reached,
		.end = UINT64_MAX,
		.kernel = profile_find_kernel(
			profile, reader->worker.site_sums.sites.items[wave->last->kernel].kernel),
		.dispatch = dispatch_number(profile, stream, rolled->wave.dispatch),
		.workgroup = roll_workgroup(reader->worker.target, rolled,
					    profile->index->streams[stream].group_waves),
		.rank = rolled->rank,
		.simd = rolled->wave.simd,
		.slot = rolled->wave.slot,
	};
	return profile_selects_wave(profile, stream, timed->kernel, rolled->wave.dispatch);
}

static int take_batch(struct index_reader *reader, const struct trace_insn *insns, u32 count)
{
	struct segment_visitor *visitor = reader->visitor;
	struct traced_wave *wave = reader->states.waves[insns->track];
	u32 *barriers = &reader->roll.waves[insns->track].barriers;
	const struct insn_note *notes = reader->notes, *note = notes;
	struct timed_wave timed_wave;
	u64 reached;
	bool is_shown;
	int note_count;

	if (!wave)
		return 0;
	is_shown = describe_wave(reader, insns->track, &timed_wave);
	reached = wave->reached;
	wave->history.count = 0;
	note_count = classify(&reader->worker, wave, insns, count, reader->notes);
	if (note_count < 0)
		return -ENOMEM;

	for (u32 i = 0; i < count; reached = wave_insn(wave, i++)->reached) {
		const struct trace_insn *decoded = &insns[i];
		const struct wave_insn *insn = wave_insn(wave, i);
		const struct outcome *outcome = insn->outcome;
		const struct insn_note *own = note < notes + note_count && note->index == i ? note++
											    : NULL;
		struct timed_insn timed;

		*barriers += outcome->unit == UNIT_BARRIER;
		if (!is_shown || reached >= visitor->end || insn->reached < visitor->begin)
			continue;
		timed = (struct timed_insn){
			.address = site_address(reader, outcome->site),
			.gap_begin = reached,
			.begin = state_begin(insn),
			.end = insn->reached,
			.time = decoded->time,
			.issue = insn->issue,
			.duration = decoded->duration,
			.busy = insn->cost,
			.barriers = *barriers - (outcome->unit == UNIT_BARRIER),
			.unit = outcome->unit,
			.gap = outcome->gap,
			.state = outcome->state,
			.came_back = own && (own->kinds & NOTE_LOOP_HEAD) &&
				     came_backwards(&reader->worker, own->before, outcome),
			.has_load = own && (own->kinds & NOTE_ANY_WAIT),
		};
		if (timed.has_load) {
			timed.load_address = site_address(reader, outcome->access);
			timed.load_issue = own->load_issue;
		}
		if (visitor->take_insn(visitor, &timed_wave, &timed))
			return -ENOMEM;
	}
	return 0;
}

static int begin_wave(struct index_reader *reader, const struct trace_wave *begun)
{
	struct worker *worker = &reader->worker;
	struct traced_wave *wave = &reader->tracks[begun->track].wave;
	u32 site = worker_site(worker, begun->site), entry = NO_INDEX;

	if (site != NO_INDEX)
		entry = site_sums_examine(&worker->site_sums,
					  worker->site_sums.sites.items[site].kernel);
	if (entry == NO_INDEX)
		return -ENOMEM;
	dispatch_at(worker, 0)->entry = entry;
	reader->states.waves[begun->track] = wave;
	wave->reached = begun->begin;
	return classify_begin(worker, wave);
}

/* A wave that never showed an instruction is not traced. */
static int end_wave(struct index_reader *reader, const struct trace_wave *ended)
{
	struct segment_visitor *visitor = reader->visitor;
	struct traced_wave *wave = reader->states.waves[ended->track];
	struct timed_wave timed;
	int err = 0;

	if (wave && visitor->take_end && wave->last->next_gap != BUCKET_LAUNCH &&
	    describe_wave(reader, ended->track, &timed)) {
		timed.end = max(ended->end, ended->begin);
		timed.reached = min(timed.reached, timed.end);
		err = visitor->take_end(visitor, &timed);
	}
	reader->states.waves[ended->track] = NULL;
	return err;
}

static int take_gap(struct index_reader *reader, const struct trace_event *event)
{
	struct segment_visitor *visitor = reader->visitor;

	for (u32 track = 0; track < TRACE_TRACKS; track++) {
		if (event->gap.track == NO_TRACK || event->gap.track == track)
			in_flight_clear(&reader->tracks[track].past.in_flight);
	}
	return event->gap.track == NO_TRACK && visitor->take_loss
		       ? visitor->take_loss(visitor, event->time)
		       : 0;
}

static int take_event(struct index_reader *reader, const struct trace_event *event)
{
	roll_take_event(&reader->roll, event);
	switch (event->kind) {
	case TRACE_INSNS:
		return take_batch(reader, event->insns.items, event->insns.count);
	case TRACE_WAVE_BEGIN:
		return event->wave.track == NO_TRACK ? 0 : begin_wave(reader, &event->wave);
	case TRACE_WAVE_END:
		return event->wave.track == NO_TRACK ? 0 : end_wave(reader, &event->wave);
	case TRACE_GAP:
		return take_gap(reader, event);
	default:
		return 0;
	}
}

static int restore_waves(struct index_reader *reader, const struct segment *segment)
{
	reader->roll = (struct roll){ 0 };
	for (u32 i = 0; i < TRACE_TRACKS; i++) {
		struct reader_track *track = &reader->tracks[i];

		track->wave.past = &track->past;
		reader->states.waves[i] = segment->waves.bytes ? &track->wave : NULL;
	}
	return segment->waves.bytes
		       ? state_restore(&segment->waves, list_wave_states, &reader->states)
		       : 0;
}

struct unpacking {
	struct spill *spill;
	struct source copy;
	struct diag *diag;
};

static int unpack_piece(void *context, const u8 *bytes, size_t size)
{
	struct unpacking *unpacking = context;

	return spill_add(unpacking->spill, &unpacking->copy, bytes, size, unpacking->diag);
}

/* If the copy fails, for damage or a full disk, the stream is read as it is: only more slowly. */
static const struct source *seekable_source(const struct profile *profile, u32 stream)
{
	const struct source *source = &profile->capture->streams.items[stream].source;
	struct source *unpacked = &profile->index->streams[stream].unpacked;
	struct spill *spill = &profile->index->spill;
	struct unpacking unpacking = { spill, spill_begin(spill, source->path),
				       &(struct diag){ 0 } };

	if (!source->zstd_size || source->zstd_skip + source->size <= MOST_SKIPPED_BYTES)
		return source;
	if (!unpacked->path)
		*unpacked = source_for_each_piece(source, unpack_piece, &unpacking, unpacking.diag)
				    ? *source
				    : unpacking.copy;
	return unpacked;
}

int segment_read(const struct profile *profile, u32 stream, const struct segment *segment,
		 struct segment_visitor *visitor, struct diag *diag)
{
	const struct trace_index *index = profile->index;
	struct index_reader *reader = index->readers.items[index->streams[stream].reader];
	struct worker *worker = &reader->worker;
	const struct trace_event *event;
	struct diag quiet = { 0 };
	int result, err;

	reader->profile = profile;
	reader->visitor = visitor;
	worker_set_stream(worker, profile->capture, stream);
	err = restore_waves(reader, segment);
	result = trace_resume(worker->decoder, segment->checkpoint,
			      seekable_source(profile, stream), &quiet);
	while (!err && result >= 0 && (result = trace_next(worker->decoder, &event)) > 0)
		err = take_event(reader, event);
	if (result < 0)
		diag_set(diag, "%s", quiet.error);
	return err ? diag_no_memory(diag) : result;
}
