// SPDX-License-Identifier: MIT
/* The timeline: checkpoints change nothing, its sums are the views', and finding visits every run. */
#include "unit/support.h"

#include "analyze/place.h"
#include "base/io/packer.h"
#include "format/input.h"
#include "timeline/timeline.h"
#include "traces/assembler.h"
#include "unit/decode/gfx9_program.h"
#include "unit/decode/rdna_program.h"

#define RUN_TOKENS 20000
#define PLACES 12
#define HEADER_BYTES 64
#define SHORT_SEGMENT KIB(1)
#define ONE_SEGMENT GIB(1)
#define ALL_INSNS UINT32_MAX

struct subject {
	struct capture capture;
	struct diag diag;
	struct analysis analysis;
	struct timeline timeline;
	const struct profile *profile;
};

static void analyze(struct subject *subject, u64 segment_bytes)
{
	struct analysis_request request = { .profile = { .parts = TIMELINE_PARTS | PROFILE_SEARCH |
								  PROFILE_WAITS,
							 .segment_bytes = segment_bytes } };

	assert_ok(analysis_build(&subject->analysis, &subject->capture,
				 code_cache_new(&subject->capture), &request, &subject->diag),
		  &subject->diag);
	assert_ok(timeline_open(&subject->timeline, &subject->analysis), &subject->diag);
	subject->profile = &subject->analysis.profile;
}

static void read_capture(struct subject *subject, const char *path)
{
	*subject = (struct subject){ 0 };
	assert_ok(capture_read(&subject->capture, path, &(struct input_hints){ 0 }, &subject->diag),
		  &subject->diag);
}

static void open_subject(struct subject *subject, const char *path, u64 segment_bytes)
{
	read_capture(subject, path);
	analyze(subject, segment_bytes);
}

static void close_subject(struct subject *subject)
{
	struct code_cache *code = subject->profile->code;

	timeline_close(&subject->timeline);
	analysis_free(&subject->analysis);
	code_cache_free(code);
	capture_free(&subject->capture);
}

static void load(struct stretch *stretch, struct subject *subject, struct timeline_place place)
{
	assert_ok(stretch_load(stretch, &subject->timeline, &place, ALL_INSNS), &subject->diag);
}

static struct timeline_place whole_stream(u32 stream, u8 simd)
{
	return (struct timeline_place){ stream,	  0,	UINT64_MAX - 1, SCOPE_CU,
					NO_INDEX, simd, NO_INDEX };
}

static void describe_insn(struct buffer *text, const struct timed_insn *insn)
{
	const u64 fields[] = { insn->address.object,
			       insn->address.vaddr,
			       insn->gap_begin,
			       insn->begin,
			       insn->end,
			       insn->time,
			       insn->issue,
			       insn->duration,
			       insn->busy,
			       insn->barriers,
			       insn->unit,
			       insn->gap,
			       insn->state,
			       insn->came_back,
			       insn->has_load,
			       insn->load_address.vaddr,
			       insn->load_issue };

	buffer_add(text, fields, sizeof(fields));
}

#define describe(text, ...) \
	buffer_add(text, ((const u64[]){ __VA_ARGS__ }), sizeof((const u64[]){ __VA_ARGS__ }))

/* All that a front end can see of it, without the padding of its structs. */
static void describe_stretch(struct buffer *text, struct subject *subject,
			     struct timeline_place place)
{
	struct stretch stretch;

	load(&stretch, subject, place);
	buffer_printf(text, "%s", stretch.title);
	vec_for_each(wave, &stretch.waves)
		describe(text, wave->serial, wave->kernel, wave->dispatch, wave->workgroup,
			 wave->lane, wave->insn_count);
	vec_for_each(insn, &stretch.insns) {
		describe_insn(text, &insn->timed);
		describe(text, insn->wave, insn->load, insn->episode);
	}
	vec_for_each(episode, &stretch.episodes)
		describe(text, episode->cycles, episode->late_wave, episode->late_state);
	vec_for_each(lane, &stretch.lanes) {
		vec_for_each(span, &lane->spans)
			describe(text, span->begin, span->end, span->insn, span->state);
	}
	vec_for_each(time, &stretch.losses)
		describe(text, *time);
	stretch_free(&stretch);
}

static void assert_same_stretch(struct subject *a, struct subject *b, struct timeline_place place)
{
	struct buffer first = { 0 }, second = { 0 };

	describe_stretch(&first, a, place);
	describe_stretch(&second, b, place);
	if (first.size != second.size || memcmp(first.bytes, second.bytes, first.size))
		fail_msg("%s: cycles %" PRIu64 " to %" PRIu64 " differ",
			 a->capture.streams.items[place.stream].source.path, place.begin,
			 place.end);
	buffer_free(&first);
	buffer_free(&second);
}

/* Flips a bit in @count bytes of each stream, past its header. */
static void damage(struct subject *subject, u64 seed, u32 count)
{
	vec_for_each(stream, &subject->capture.streams) {
		u32 size = (u32)stream->source.size;
		u8 *bytes;

		if (!count || size <= HEADER_BYTES)
			continue;
		assert_ok(source_load(&stream->source, size, &bytes, &subject->diag),
			  &subject->diag);
		for (u32 i = 0; i < count; i++)
			bytes[HEADER_BYTES + random_below(&seed, size - HEADER_BYTES)] ^=
				(u8)BIT(random_below(&seed, 8));
		stream->source = source_from_memory(stream->source.path,
						    pool_adopt(&subject->capture.pool, bytes),
						    size);
	}
}

static void check_checkpoints(const char *path, u64 seed, u32 damaged_bytes)
{
	struct subject cut, whole;
	u32 most_segments = 0;

	read_capture(&cut, path);
	read_capture(&whole, path);
	damage(&cut, seed, damaged_bytes);
	damage(&whole, seed, damaged_bytes);
	analyze(&cut, SHORT_SEGMENT);
	analyze(&whole, ONE_SEGMENT);
	for (u32 stream = 0; stream < cut.capture.streams.count; stream++) {
		u32 segments = cut.profile->index->streams[stream].segments.count;
		u64 cycles = cut.profile->summaries[stream].cycles;

		assert_int_equal(whole.profile->index->streams[stream].segments.count, 1);
		most_segments = max(most_segments, segments);
		if (!cut.profile->summaries[stream].rows)
			continue;
		assert_same_stretch(&cut, &whole, whole_stream(stream, 0));
		for (u32 i = 0; i < PLACES; i++) {
			struct timeline_place place = whole_stream(stream, (u8)(i % 4));

			place.begin = random_below(&seed, (u32)cycles);
			place.end = place.begin + 1 + random_below(&seed, 4U << i);
			place.scope = i % 3;
			assert_same_stretch(&cut, &whole, place);
		}
	}
	assert_true(most_segments > 4 || damaged_bytes);
	close_subject(&cut);
	close_subject(&whole);
}

static const char *assemble(const char *name, const struct buffer *text)
{
	const char *folder = scratch_path("%s", name);
	struct diag diag = { 0 };

	assert_ok(assemble_trace(name, (const char *)text->bytes, NULL, folder, &diag), &diag);
	return folder;
}

static void checkpoints_change_nothing_in_random_traces(void **state __maybe_unused)
{
	static const char *const targets[] = { "gfx1030", "gfx1100", "gfx1201" };

	for (u32 i = 0; i < ARRAY_SIZE(targets); i++) {
		struct buffer text = { 0 };
		struct random_run run;

		make_random_run(&run, target_by_name(targets[i]), i + 1, RUN_TOKENS);
		check_checkpoints(assemble(targets[i], &run.text), i + 1, 0);
		check_checkpoints(scratch_path("%s", targets[i]), i + 1, 20);
		random_run_free(&run);

		make_random_gfx9_run(&text, i + 1);
		check_checkpoints(assemble("gfx9", &text), i + 1, 0);
		check_checkpoints(scratch_path("gfx9"), i + 1, 20);
		buffer_free(&text);
	}
}

static void checkpoints_change_nothing_in_real_traces(void **state __maybe_unused)
{
	static const char *const names[] = {
		"corpus/gfx1201-barrier-4096waves",
		"corpus/gfx950-gemm-perfcounters",
		"field/gfx950-triton-before",
		"field/gfx942-viewer-only",
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		check_checkpoints(reference_path("%s", names[i]), i + 1, 0);
}

/* The stream is padded, so that it is long enough to be unpacked into a file. */
static void a_compressed_stream_opens_anywhere(void **state __maybe_unused)
{
	struct subject plain, packed;
	struct packer packer = { 0 };
	struct random_run run;
	struct source *source;
	u8 *bytes;

	make_random_run(&run, target_by_name("gfx1201"), 1, RUN_TOKENS);
	open_subject(&plain, assemble("packed", &run.text), ONE_SEGMENT);
	read_capture(&packed, scratch_path("packed"));
	source = &packed.capture.streams.items->source;
	assert_ok(source_load(source, GIB(1), &bytes, &packed.diag), &packed.diag);
	buffer_add(&packer.plain, bytes, source->size);
	buffer_extend(&packer.plain, MIB(5));
	assert_int_equal(packer_finish(&packer, &packed.capture.pool, "packed", source), 0);
	analyze(&packed, KIB(8));

	assert_same_stretch(&packed, &plain, whole_stream(0, 0));
	assert_non_null(packed.profile->index->streams->unpacked.spill);
	free(bytes);
	close_subject(&plain);
	close_subject(&packed);
	random_run_free(&run);
}

struct sums {
	u64 hits, wave_cycles, trips, load_waits, late_cycles;
	u64 late_states[BUCKET_COUNT], pipes[PIPE_UNITS];
};

static void add_waves(struct sums *sums, const struct stretch *stretch)
{
	sums->hits += stretch->insns.count;
	vec_for_each(insn, &stretch->insns) {
		sums->trips += insn->timed.came_back;
		sums->load_waits += insn->timed.has_load && insn->timed.state == BUCKET_WAIT_MEMORY;
		assert_int_equal(insn->timed.has_load, insn->load != NO_INDEX);
	}
	vec_for_each(episode, &stretch->episodes) {
		sums->late_cycles += episode->cycles;
		for (u32 i = 0; i < BUCKET_COUNT; i++)
			sums->late_states[i] += episode->states[i];
	}
}

static void add_lanes(struct sums *sums, const struct stretch *stretch)
{
	vec_for_each(lane, &stretch->lanes) {
		vec_for_each(span, &lane->spans)
			*(lane->is_pipe ? &sums->pipes[span->state]
					: &sums->wave_cycles) += span->end - span->begin;
	}
}

static struct sums sum_stretches(struct subject *subject)
{
	struct sums sums = { 0 };

	for (u32 stream = 0; stream < subject->capture.streams.count; stream++) {
		for (u8 simd = 0; simd < 4; simd++) {
			struct timeline_place place = whole_stream(stream, simd);
			struct stretch stretch;

			place.scope = SCOPE_SIMD;
			load(&stretch, subject, place);
			if (!simd)
				add_waves(&sums, &stretch);
			if (stretch.place.simd == simd)
				add_lanes(&sums, &stretch);
			stretch_free(&stretch);
		}
	}
	return sums;
}

static struct sums sum_views(const struct profile *profile)
{
	struct sums sums = { .hits = profile->total.hits,
			     .wave_cycles = profile->waves.traced_cycles };

	vec_for_each(loop, &profile->loops)
		sums.trips += loop->trips;
	vec_for_each(wait, &profile->waits)
		sums.load_waits += wait->waits;
	vec_for_each(barrier, &profile->barriers) {
		for (u32 i = 0; i < BUCKET_COUNT; i++) {
			sums.late_states[i] += barrier->states[i];
			sums.late_cycles += barrier->states[i];
		}
	}
	vec_for_each(kernel, &profile->kernels) {
		for (u32 pipe = 0; pipe < PIPE_UNITS; pipe++)
			sums.pipes[pipe] += kernel->topdown.pipes[pipe];
	}
	return sums;
}

static void stretches_sum_to_the_views(void **state __maybe_unused)
{
	static const char *const names[] = {
		"corpus/gfx1100-gemm64",
		"corpus/gfx1200-gemm64-3kernels",
		"corpus/gfx1201-wmma",
		"corpus/gfx1201-barrier-4096waves",
		"corpus/gfx950-gemm-perfcounters",
		"field/gfx950-triton-barrier",
		"field/gfx942-viewer-only",
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		struct subject subject;
		struct sums got, want;

		open_subject(&subject, reference_path("%s", names[i]), KIB(16));
		got = sum_stretches(&subject);
		want = sum_views(subject.profile);
		assert_true(want.hits > 0);
		for (size_t word = 0; word < sizeof(got) / sizeof(u64); word++) {
			if (((u64 *)&got)[word] != ((u64 *)&want)[word])
				fail_msg("%s: sum %zu is %" PRIu64 ", and in the views %" PRIu64,
					 names[i], word, ((u64 *)&got)[word], ((u64 *)&want)[word]);
		}
		close_subject(&subject);
	}
}

/* Steps to the end and back. Gives the number of places, which must be the same both ways. */
static u64 count_places(struct subject *subject, struct timeline_place place,
			const struct code_address *address, u64 time)
{
	u64 counts[2] = { 0 };

	for (u32 leg = 0; leg < 3; leg++) {
		enum timeline_direction direction = leg == 1 ? TIMELINE_BACK : TIMELINE_ON;
		int result;

		counts[leg % 2] = 1;
		while ((result = address ? timeline_find_code(&subject->timeline, &place, &time,
							      *address, direction)
					 : timeline_step_trip(&subject->timeline, &place,
							      direction))) {
			assert_int_equal(result, 1);
			counts[leg % 2]++;
		}
	}
	assert_int_equal(counts[0], counts[1]);
	return counts[0];
}

static void finding_visits_every_trip_and_run(void **state __maybe_unused)
{
	static const char *const names[] = { "corpus/gfx1100-gemm64",
					     "field/gfx950-triton-before" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		const struct profile_site *site;
		const struct profile_loop *loop;
		struct timeline_place place;
		struct subject subject;
		struct stretch stretch;
		u64 time;

		open_subject(&subject, reference_path("%s", names[i]), KIB(4));
		place = subject.timeline.highlights.items->place;
		loop = &subject.profile->loops.items[place.loop];
		assert_in_range(place.end - place.begin, loop->median_cycles * 98 / 100,
				loop->median_cycles * 102 / 100);
		assert_int_equal(count_places(&subject, place, NULL, 0), loop->trips);

		/* This one lies outside the loop. */
		site = subject.profile->sites.items;
		time = place.begin;
		assert_int_equal(timeline_find_code(&subject.timeline, &place, &time, site->address,
						    TIMELINE_NEAR),
				 1);
		load(&stretch, &subject, place);
		assert_int_equal(stretch.insns.items[stretch_find_insn(&stretch, place.wave, time)]
					 .timed.address.vaddr,
				 site->address.vaddr);
		assert_int_equal(count_places(&subject, place, &site->address, time),
				 site->cost.hits);
		stretch_free(&stretch);
		close_subject(&subject);
	}
}

static void a_long_stretch_is_cut_short(void **state __maybe_unused)
{
	struct timeline_place place = whole_stream(0, 0);
	struct stretch cut, same;
	struct subject subject;

	open_subject(&subject, reference_path("field/gfx950-triton-barrier"), 0);
	assert_ok(stretch_load(&cut, &subject.timeline, &place, 10000), &subject.diag);
	assert_true(cut.is_cut);
	assert_in_range(cut.insns.count, 10000, 15000);
	load(&same, &subject, cut.place);
	assert_int_equal(same.insns.count, cut.insns.count);
	stretch_free(&cut);
	stretch_free(&same);
	close_subject(&subject);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(checkpoints_change_nothing_in_random_traces),
		cmocka_unit_test(checkpoints_change_nothing_in_real_traces),
		cmocka_unit_test(a_compressed_stream_opens_anywhere),
		cmocka_unit_test(stretches_sum_to_the_views),
		cmocka_unit_test(finding_visits_every_trip_and_run),
		cmocka_unit_test(a_long_stretch_is_cut_short),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
