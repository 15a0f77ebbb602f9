// SPDX-License-Identifier: MIT
/* The analysis that builds the index. It runs last, and ends by taking over the pass's workers. */
#include <math.h>

#include "analyze/index/build.h"

#include "base/histogram.h"

/* A segment is read again in a few milliseconds, and all the checkpoints take some megabytes. */
#define LEAST_SEGMENT_BYTES KIB(128)
#define MOST_SEGMENTS 4096

/* The cost of a checkpoint in bytes decoded, over the number of segments that a page reads again. */
#define CHECKPOINT_BYTES_PER_READ KIB(1)

/* What all streams together keep of their waves: single lives, or else steps of a series. */
#define ALL_LIVES (1U << 18)
#define ALL_STEPS (1U << 19)
#define USUAL_CUS 16
#define LEAST_KEPT 8U

/* 2^64 over the golden ratio. */
#define SCATTER UINT64_C(0x9e3779b97f4a7c15)

struct index_builder {
	struct stream_index *stream;
	struct roll roll;
	u64 since[TRACE_TRACKS]; /* what each wave had reached when it last showed in a segment */
	VEC(u8) ran; /* for each of the decoder's sites: whether it did in this segment */
	struct map example_index;
	VEC(struct example) examples; /* with the worker's site of their kernel */
};

int index_create(struct pass *pass)
{
	struct trace_index *index = calloc(1, sizeof(*index));
	u32 streams = pass->profile->capture->streams.count;

	if (!index)
		return -ENOMEM;
	pass->profile->index = index;
	index->spill.owner = &index->pool;
	index->streams = pool_alloc(&index->pool, streams + 1, sizeof(*index->streams));
	index->stream_count = index->streams ? streams : 0;
	return index->streams ? 0 : -ENOMEM;
}

void index_free(struct trace_index *index)
{
	if (!index)
		return;
	for (u32 i = 0; i < index->stream_count; i++) {
		struct stream_index *stream = &index->streams[i];

		vec_for_each(segment, &stream->segments)
			free(segment->waves.bytes);
		vec_for_each(cu, &stream->cus) {
			vec_free(&cu->lives);
			vec_free(&cu->alive.wave_cycles);
		}
		vec_free(&stream->segments);
		vec_free(&stream->ranges);
		vec_free(&stream->cus);
	}
	vec_for_each(reader, &index->readers)
		index_reader_free(*reader);
	vec_free(&index->readers);
	vec_free(&index->examples);
	pool_free(&index->pool);
	free(index);
}

/* An order that favours no part of the run, and does not depend on the threads. */
static int compare_chances(const struct example *a, const struct example *b)
{
	return cmp_int((a->begin + a->stream + 1) * SCATTER, (b->begin + b->stream + 1) * SCATTER)
		       ?: cmp_int(a->stream, b->stream) ?: cmp_int(a->serial, b->serial);
}

/* Of two that are alike the heavier is kept, so that the heaviest of all is among the examples. */
int index_add_example(struct worker *worker, struct example example, u32 kernel, u32 site)
{
	struct index_builder *builder = worker->index_builder;
	struct example *kept =
		map_item(&builder->examples, &builder->example_index, (u64)kernel << 32 | site,
			 (u64)example.kind << 32 | histogram_bin(example.weight), { 0 });

	if (!kept)
		return -ENOMEM;
	example.kernel = kernel;
	example.address = worker->site_sums.sites.items[site].address;
	example.stream = worker->stream;
	example.end = max(example.end, example.begin + 1);
	if (!kept->end ||
	    (cmp_int(kept->weight, example.weight) ?: compare_chances(&example, kept)) < 0)
		*kept = example;
	return 0;
}

static void cover_time(struct index_builder *builder, u64 begin, u64 end)
{
	struct segment *segment = vec_last(&builder->stream->segments);

	segment->begin = min(segment->begin, begin);
	segment->end = max(segment->end, end);
}

/* The wave has run in this segment, up to @time. No state lasts beyond a wave's end. */
static void cover_wave(struct index_builder *builder, u32 track, u64 time)
{
	struct segment *segment = vec_last(&builder->stream->segments);
	u32 serial = builder->roll.waves[track].serial;

	cover_time(builder, min(builder->since[track], time), max(builder->since[track], time) + 1);
	builder->since[track] = time;
	segment->first_serial = min(segment->first_serial, serial);
	segment->last_serial = max(segment->last_serial, serial);
}

static int end_segment(struct index_builder *builder)
{
	struct stream_index *stream = builder->stream;
	struct segment *segment = vec_last(&stream->segments);
	u8 *ran = builder->ran.items, *first;

	segment->first_range = stream->ranges.count;
	for (u32 site = 0; site < builder->ran.count &&
			   (first = memchr(ran + site, true, builder->ran.count - site));) {
		for (site = (u32)(first - ran); site < builder->ran.count && ran[site]; site++)
			ran[site] = false;
		if (vec_add(&stream->ranges, { (u32)(first - ran), site }))
			return -ENOMEM;
		segment->range_count++;
	}
	return 0;
}

/* traced.c has classified every instruction so far. */
static int begin_segment(struct worker *worker, struct index_builder *builder, u32 checkpoint)
{
	struct stream_index *stream = builder->stream;
	struct wave_states states = { .roll = &builder->roll };
	bool is_first = !stream->segments.count;

	for (u32 track = 0; track < TRACE_TRACKS; track++)
		states.waves[track] = worker->tracks[track].wave;
	if ((!is_first && end_segment(builder)) ||
	    vec_add(&stream->segments,
		    { .checkpoint = checkpoint, .begin = UINT64_MAX, .first_serial = NO_INDEX }))
		return -ENOMEM;
	return is_first
		       ? 0
		       : state_save(&vec_last(&stream->segments)->waves, list_wave_states, &states);
}

static int mark_sites(struct index_builder *builder, const struct trace_insn *insns, u32 count)
{
	u32 sites = builder->ran.count;
	u8 *ran = builder->ran.items;

	for (const struct trace_insn *insn = insns; insn < insns + count; insn++) {
		if (unlikely(insn->site >= sites)) {
			if (!vec_extend(&builder->ran, insn->site + 1 - sites))
				return -ENOMEM;
			sites = builder->ran.count;
			ran = builder->ran.items;
		}
		ran[insn->site] = true;
	}
	return 0;
}

static int take_batch(struct worker *worker __maybe_unused, void *state,
		      const struct wave_batch *batch)
{
	struct index_builder *builder = state;
	u32 track = batch->wave->wave.track;

	cover_wave(builder, track, batch->wave->reached);
	for_each_note(note, batch, NOTE_BARRIER)
		builder->roll.waves[track].barriers += batch->insns[note->index].outcome->unit ==
						       UNIT_BARRIER;
	return 0;
}

static struct cu_index *find_cu(struct stream_index *stream, const struct trace_wave *wave)
{
	vec_for_each(cu, &stream->cus) {
		if (cu->cu == wave->cu)
			return cu;
	}
	return vec_add(&stream->cus, { .cu = wave->cu, .begin = UINT64_MAX })
		       ? NULL
		       : vec_last(&stream->cus);
}

static int add_life(const struct worker *worker, struct cu_index *cu, struct wave_life life)
{
	u32 streams = worker->pass->profile->index->stream_count;
	int err;

	cu->is_traced |= life.is_traced;
	cu->begin = min(cu->begin, life.begin);
	cu->end = max(cu->end, life.end);
	if (!cu->alive.most_steps &&
	    cu->lives.count < max(ALL_LIVES / USUAL_CUS / streams, LEAST_KEPT))
		return vec_add(&cu->lives, life);

	cu->alive.most_steps = max(ALL_STEPS / USUAL_CUS / streams, LEAST_KEPT);
	/* The latest first, so that the others do not pass through steps that are about to double. */
	err = series_add(&cu->alive, life.begin, life.end);
	vec_for_each(kept, &cu->lives)
		err = err ?: series_add(&cu->alive, kept->begin, kept->end);
	vec_free(&cu->lives);
	return err;
}

static int end_wave(struct worker *worker, struct index_builder *builder,
		    const struct trace_wave *wave)
{
	u64 end = max(wave->end, wave->begin);
	struct wave_life life = {
		.begin = max(wave->begin, worker->first_cycle),
		.end = min(end, worker->end_cycle),
		.kernel = wave_dispatch(worker)->entry,
		.simd = wave->simd,
		.slot = wave->slot,
		.is_traced = wave->track != NO_TRACK && worker->tracks[wave->track].had_insns,
	};
	struct cu_index *cu;

	if (life.is_traced)
		cover_wave(builder, wave->track, end);
	if (!wave_dispatch(worker)->kernel_selected || !wave_is_selected(worker, wave))
		return 0;
	cu = find_cu(builder->stream, wave);
	if (!cu || add_life(worker, cu, life))
		return -ENOMEM;
	if (!life.is_traced)
		return 0;
	return index_add_example(worker,
				 (struct example){
					 .kind = EXAMPLE_WAVE,
					 .weight = end - wave->begin,
					 .serial = builder->roll.waves[wave->track].serial,
					 .simd = wave->simd,
					 .begin = life.begin,
					 .end = life.end },
				 life.kernel, life.kernel);
}

static int take_event(struct worker *worker, void *state, const struct trace_event *event)
{
	struct index_builder *builder = state;
	struct traced_wave *wave;

	roll_take_event(&builder->roll, event);
	switch (event->kind) {
	case TRACE_INSNS:
		return worker->pass->parts & PROFILE_SEARCH
			       ? mark_sites(builder, event->insns.items, event->insns.count)
			       : 0;
	case TRACE_CHECKPOINT:
		return begin_segment(worker, builder, event->checkpoint);
	case TRACE_WAVE_BEGIN:
		wave = worker_wave(worker, &event->wave);
		if (wave) {
			wave->serial = builder->roll.waves[event->wave.track].serial;
			builder->since[event->wave.track] = event->wave.begin;
		}
		return 0;
	case TRACE_WAVE_END:
		return end_wave(worker, builder, &event->wave);
	case TRACE_GAP:
		if (event->gap.track == NO_TRACK)
			cover_time(builder, event->time, event->time + 1);
		return 0;
	default:
		return 0;
	}
}

/* Where only a few are read again, that should cost as much as all the checkpoints did. */
static u64 segment_bytes(const struct pass *pass)
{
	u64 bytes = capture_trace_bytes(pass->profile->capture);
	u64 wanted = pass->parts & PROFILE_SEARCH
			     ? 0
			     : (u64)sqrt((double)bytes * CHECKPOINT_BYTES_PER_READ);

	return pass->request->segment_bytes
		       ?: max(wanted, max(bytes / MOST_SEGMENTS, LEAST_SEGMENT_BYTES));
}

static void begin_stream(struct worker *worker, void *state)
{
	struct index_builder *builder = state;

	if (!worker->index_builder)
		trace_set_checkpoint_spacing(worker->decoder, segment_bytes(worker->pass));
	worker->index_builder = builder;
	builder->roll = (struct roll){ 0 };
	builder->stream = &worker->pass->profile->index->streams[worker->stream];
	builder->stream->reader = (u32)(worker - worker->pass->workers);
}

static int end_stream(struct worker *worker __maybe_unused, void *state)
{
	struct index_builder *builder = state;
	struct stream_index *stream = builder->stream;
	int err = stream->segments.count ? end_segment(builder) : 0;

	vec_shrink(&stream->segments);
	vec_shrink(&stream->ranges);
	vec_shrink(&stream->cus);
	vec_for_each(cu, &stream->cus)
		vec_shrink(&cu->lives);
	return err;
}

static int compare_keys(const struct example *a, const struct example *b)
{
	return cmp_int(a->kernel, b->kernel) ?: cmp_int(a->kind, b->kind) ?:
	       address_compare(a->address, b->address) ?:
	       cmp_int(histogram_bin(a->weight), histogram_bin(b->weight));
}

static int compare_examples(const void *first, const void *second)
{
	const struct example *a = first, *b = second;

	return compare_keys(a, b) ?: cmp_int(b->weight, a->weight) ?: compare_chances(a, b);
}

static int join_examples(struct pass *pass, struct index_builder *builders)
{
	struct trace_index *index = pass->profile->index;
	u32 kept = 0;

	for (u32 i = 0; i < pass->worker_count; i++) {
		vec_for_each(example, &builders[i].examples) {
			example->kernel = joined_kernel(&pass->workers[i], example->kernel);
			if (vec_add(&index->examples, *example))
				return -ENOMEM;
		}
	}
	vec_sort(&index->examples, compare_examples);
	vec_for_each(example, &index->examples) {
		if (!kept || compare_keys(&index->examples.items[kept - 1], example))
			index->examples.items[kept++] = *example;
	}
	index->examples.count = kept;
	return 0;
}

static int join(struct pass *pass, void *states)
{
	struct trace_index *index = pass->profile->index;

	if (join_examples(pass, states) || !vec_extend(&index->readers, pass->worker_count))
		return -ENOMEM;
	for (u32 i = 0; i < index->stream_count; i++) {
		const struct worker *worker = &pass->workers[index->streams[i].reader];

		vec_for_each(cu, &index->streams[i].cus) {
			vec_for_each(life, &cu->lives)
				life->kernel = joined_kernel(worker, life->kernel);
		}
	}
	for (u32 i = 0; i < pass->worker_count; i++) {
		if (pass->workers[i].decoder &&
		    !(index->readers.items[i] = index_reader_new(&pass->workers[i])))
			return -ENOMEM;
	}
	return 0;
}

static void free_state(void *state)
{
	struct index_builder *builder = state;

	vec_free(&builder->ran);
	vec_free(&builder->examples);
	map_free(&builder->example_index);
}

const struct pass_analysis index_analysis = {
	.parts = PROFILE_INDEX,
	.events = BIT(TRACE_CHECKPOINT) | BIT(TRACE_INSNS) | BIT(TRACE_GAP) | ROLL_EVENTS,
	.state_size = sizeof(struct index_builder),
	.begin_stream = begin_stream,
	.take_event = take_event,
	.take_batch = take_batch,
	.end_stream = end_stream,
	.join = join,
	.free = free_state,
};
