// SPDX-License-Identifier: MIT
/* The top-down against a model that visits every step, on seeded random traces and on real ones. */
#include "unit/support.h"

#include <math.h>

#include "analyze/profile.h"
#include "format/input.h"
#include "traces/assembler.h"
#include "unit/decode/gfx9_program.h"
#include "unit/decode/rdna_program.h"

#define SIMDS 4
#define RUN_TOKENS 20000
#define ALL_PARTS (PROFILE_REASONS | PROFILE_LOOPS | PROFILE_BARRIERS | PROFILE_WAITS)

/* The model does not tell one stall, wait or no-op from another. */
#define BUCKET_HELD BUCKET_NOP

struct model {
	const struct profile *profile;
	const struct decoded *decoded;
	bool is_rdna;
	u64 step, begin, steps;
	double buckets[BUCKET_COUNT], pipes[PIPE_UNITS];
	double *sites; /* by the profile's numbers */
	/* For each step of the SIMD at hand: */
	u32 (*holders)[PIPE_UNITS]; /* a site, plus 1 */
	u32 (*waves)[2];	    /* active and passive */
};

static enum unit unit_of(const struct decoded_row *row)
{
	static const u8 units[CATEGORY_COUNT] = {
		[CATEGORY_VALU] = UNIT_VALU, [CATEGORY_LDS] = UNIT_LDS,
		[CATEGORY_VMEM] = UNIT_VMEM, [CATEGORY_FLAT] = UNIT_VMEM,
		[CATEGORY_BVH] = UNIT_VMEM,  [CATEGORY_IMMED] = UNIT_WAIT,
	};
	struct insn insn = row->site.insn;

	if (insn.class == INSN_BARRIER || (insn.flags & INSN_BARRIER_WAIT))
		return UNIT_BARRIER;
	if (insn.class == INSN_END)
		return UNIT_END;
	if (row->row.category == CATEGORY_VALU && insn.class == INSN_MATRIX)
		return UNIT_MATRIX;
	return units[row->row.category] ?: UNIT_SCALAR;
}

static u32 site_of(const struct model *model, const struct decoded_row *row)
{
	u32 site = profile_find_site(model->profile, row->site.address);

	assert_int_not_equal(site, NO_INDEX);
	return site;
}

static u64 step_at(const struct model *model, u64 time)
{
	return min((time - model->begin) / model->step, model->steps);
}

static bool is_busy(const struct model *model, u64 step)
{
	for (u32 pipe = 0; pipe < PIPE_UNITS; pipe++) {
		if (model->holders[step][pipe])
			return true;
	}
	return false;
}

static void hold_pipe(struct model *model, const struct decoded_row *row)
{
	u64 step = step_at(model, row->row.time + row->row.stall);
	enum unit unit = unit_of(row);
	u64 left = unit == UNIT_MATRIX ? row->site.insn.matrix_cycles
				       : max(row->row.duration - row->row.stall, model->step);

	for (; unit < PIPE_UNITS && left && step < model->steps; step++) {
		u32 *holder = &model->holders[step][unit];

		left -= unit == UNIT_MATRIX && *holder ? 0 : model->step;
		*holder = *holder ?: site_of(model, row) + 1;
	}
}

/* Puts a wave in @state from *@at up to @end. It is first counted there, and then charged. */
static void spend(struct model *model, u64 *at, u64 end, enum bucket state, u32 site, bool charges)
{
	bool passive = state == BUCKET_BARRIER || state == BUCKET_ENDING;

	for (u64 step = step_at(model, *at); step < step_at(model, max(end, *at)); step++) {
		u32 *waves = model->waves[step];

		if (!charges) {
			waves[passive]++;
		} else if (!is_busy(model, step) && !(passive && waves[false])) {
			model->buckets[state] += (double)model->step / waves[passive];
			model->sites[site] += (double)model->step / waves[passive];
		}
	}
	*at = max(*at, end);
}

/* Gives whether the wave ran any instruction. */
static bool walk_wave(struct model *model, const struct trace_wave *wave, bool charges)
{
	enum bucket gap = BUCKET_LAUNCH;
	u32 site = NO_INDEX;
	u64 at = wave->begin;

	vec_for_each(row, &model->decoded->rows) {
		enum bucket state = BUCKET_HELD;
		u64 end = row->row.time + row->row.duration;

		if (&model->decoded->waves.items[row->wave] != wave)
			continue;
		site = site_of(model, row);
		if (unit_of(row) < PIPE_UNITS)
			end = row->row.time + row->row.stall + model->step;
		else if (unit_of(row) == UNIT_END)
			state = BUCKET_ENDING;
		else if (unit_of(row) == UNIT_BARRIER ||
			 (gap == BUCKET_BARRIER && (row->site.insn.flags & INSN_NO_OPERATION)))
			state = BUCKET_BARRIER;
		if (!charges)
			hold_pipe(model, row);
		spend(model, &at, min(row->row.time, wave->end), gap, site, charges);
		spend(model, &at, min(end, wave->end), state, site, charges);
		gap = row->row.category == CATEGORY_JUMP ? BUCKET_BRANCH : BUCKET_DEPENDENCY;
		if (model->is_rdna && row->site.insn.class == INSN_BARRIER)
			gap = BUCKET_BARRIER;
	}
	if (site != NO_INDEX)
		spend(model, &at, wave->end, BUCKET_ENDING, site, charges);
	return site != NO_INDEX;
}

static void model_simd(struct model *model, u32 dispatch, u32 simd)
{
	bool traced = false;

	model->holders = calloc(model->steps + 1, sizeof(*model->holders));
	model->waves = calloc(model->steps + 1, sizeof(*model->waves));
	assert_true(model->holders && model->waves);
	for (int charges = 0; charges < 2; charges++) {
		vec_for_each(wave, &model->decoded->waves) {
			if (wave->track != NO_TRACK && wave->dispatch == dispatch &&
			    wave->simd == simd)
				traced |= walk_wave(model, wave, charges);
		}
	}
	for (u64 step = 0; traced && step < model->steps; step++) {
		bool taken = false;

		for (u32 pipe = 0; pipe < PIPE_UNITS; pipe++) {
			u32 holder = model->holders[step][pipe];

			model->pipes[pipe] += holder ? (double)model->step : 0;
			if (!holder || taken)
				continue;
			model->buckets[pipe] += (double)model->step;
			model->sites[holder - 1] += (double)model->step;
			taken = true;
		}
		if (!taken && !model->waves[step][false] && !model->waves[step][true])
			model->buckets[BUCKET_EMPTY] += (double)model->step;
	}
	free(model->holders);
	free(model->waves);
}

static void model_stream(struct model *model, u32 stream)
{
	const struct capture *capture = model->profile->capture;
	struct trace_decoder *decoder = trace_decoder_new(capture, model->profile->code);
	struct diag diag = { 0 };
	struct decoded decoded;

	assert_ok(trace_start(decoder, stream, ALL_EVENTS & ~BIT(TRACE_STATE), &diag), &diag);
	decode_all(&decoded, decoder);
	model->decoded = &decoded;
	model->is_rdna =
		target_is_rdna(stream_device(capture, &capture->streams.items[stream])->target);
	model->step = model->is_rdna ? 1 : 4;
	for (u32 dispatch = 0; dispatch < decoded.summary.dispatches; dispatch++) {
		u64 end = 0;

		model->begin = UINT64_MAX;
		vec_for_each(wave, &decoded.waves) {
			if (wave->dispatch != dispatch)
				continue;
			model->begin = min(model->begin, wave->begin);
			end = max(end, wave->end);
		}
		model->steps = end ? (end - model->begin) / model->step : 0;
		for (u32 simd = 0; end && simd < SIMDS; simd++)
			model_simd(model, dispatch, simd);
	}
	model->decoded = NULL;
	decoded_free(&decoded);
	trace_decoder_free(decoder);
}

static void assert_close(const char *what, double got, double want, double tolerance)
{
	if (fabs(got - want) > tolerance)
		fail_msg("%s: %.2f, and the model has %.2f", what, got, want);
}

/* Each bucket and each part of a site is rounded to a cycle. */
static void check_against_model(const struct profile *profile)
{
	struct model model = { .profile = profile,
			       .sites = calloc(profile->sites.count + 1, sizeof(double)) };
	double buckets[BUCKET_COUNT] = { 0 }, pipes[PIPE_UNITS] = { 0 }, span = 0, cycles = 0;

	assert_non_null(model.sites);
	for (u32 stream = 0; stream < profile->capture->streams.count; stream++)
		model_stream(&model, stream);
	vec_for_each(kernel, &profile->kernels) {
		for (u32 i = 0; i < BUCKET_COUNT; i++)
			buckets[i >= BUCKET_STALL_MEMORY && i < BUCKET_BARRIER ? BUCKET_HELD : i] +=
				(double)kernel->topdown.buckets[i];
		for (u32 i = 0; i < PIPE_UNITS; i++)
			pipes[i] += (double)kernel->topdown.pipes[i];
		cycles += (double)kernel->topdown.cycles;
	}
	for (u32 i = 0; i < BUCKET_COUNT; i++) {
		assert_close(bucket_info(i)->name, buckets[i], model.buckets[i],
			     i < PIPE_UNITS ? 0 : profile->kernels.count);
		span += model.buckets[i];
	}
	assert_close("the span", cycles, span, 0.01);
	for (u32 i = 0; i < PIPE_UNITS; i++)
		assert_close(unit_name(i), pipes[i], model.pipes[i], 0);
	for (u32 i = 0; i < profile->sites.count; i++)
		assert_close("a site", (double)profile->sites.items[i].cost.exposed, model.sites[i],
			     4);
	free(model.sites);
}

static void check_sums(const struct profile *profile)
{
	u64 charged = 0, by_reason = 0, by_dispatch = 0;

	vec_for_each(kernel, &profile->kernels) {
		u64 left[BUCKET_COUNT], sum = 0;

		for (u32 i = 0; i < BUCKET_COUNT; i++)
			sum += left[i] = kernel->topdown.buckets[i];
		assert_int_equal(sum, kernel->topdown.cycles);
		for_each_of_kernel(charge, &profile->charges, vec_index(&profile->kernels, kernel))
			left[charge->bucket] -= charge->cycles;
		for (u32 i = 0; i < BUCKET_EMPTY; i++)
			assert_int_equal(left[i], 0);
		charged += sum - left[BUCKET_EMPTY];
	}
	for (u32 i = 0; i < REASON_COUNT; i++)
		by_reason += profile->reasons.of[i].exposed;
	compact_for_each(dispatch, &profile->dispatches)
		by_dispatch += dispatch->cost.exposed;
	assert_true(charged > 0);
	assert_int_equal(profile->total.exposed, charged);
	assert_int_equal(by_reason, charged);
	assert_int_equal(by_dispatch, charged);
}

struct subject {
	struct capture capture;
	struct profile profile;
};

static const struct profile *open_subject(struct subject *subject, const char *path,
					  struct profile_request request)
{
	struct diag diag = { 0 };

	subject->capture = (struct capture){ 0 };
	request.parts = ALL_PARTS;
	assert_ok(capture_read(&subject->capture, path, &(struct input_hints){ 0 }, &diag), &diag);
	assert_ok(profile_build(&subject->profile, &subject->capture,
				code_cache_new(&subject->capture), &request, &diag),
		  &diag);
	return &subject->profile;
}

static void close_subject(struct subject *subject)
{
	struct code_cache *code = subject->profile.code;

	profile_free(&subject->profile);
	code_cache_free(code);
	capture_free(&subject->capture);
}

static bool add_exposed(void *sum, const struct listed_insn *listed)
{
	*(u64 *)sum += listed->exposed;
	return true;
}

static void check_capture(const char *path)
{
	struct subject subject;
	const struct profile *profile = open_subject(&subject, path, (struct profile_request){ 0 });
	u64 exposed = profile->total.exposed, middle = profile->clock_map.end_ns / 2, sum = 0;

	check_sums(profile);
	check_against_model(profile);
	close_subject(&subject);

	open_subject(&subject, path,
		     (struct profile_request){ .list = add_exposed, .context = &sum });
	assert_int_equal(sum, exposed);
	close_subject(&subject);

	/* Two stretches of time divide the whole between them. */
	sum = 0;
	for (u32 half = 0; half < 2; half++) {
		struct profile_filter filter = { .by_time = true,
						 .begin_ns = half * middle,
						 .end_ns = half ? UINT64_MAX : middle };

		sum += open_subject(&subject, path, (struct profile_request){ .filter = filter })
			       ->total.exposed;
		close_subject(&subject);
	}
	assert_int_equal(sum, exposed);
}

static const char *assemble(const char *name, const struct buffer *text)
{
	const char *folder = scratch_path("%s", name);
	struct diag diag = { 0 };

	assert_ok(assemble_trace(name, (const char *)text->bytes, NULL, folder, &diag), &diag);
	return folder;
}

static void random_rdna_traces(void **state __maybe_unused)
{
	static const char *const targets[] = { "gfx1030", "gfx1100", "gfx1201" };

	for (u32 i = 0; i < ARRAY_SIZE(targets); i++) {
		struct random_run run;

		make_random_run(&run, target_by_name(targets[i]), i + 1, RUN_TOKENS);
		check_capture(assemble(targets[i], &run.text));
		random_run_free(&run);
	}
}

static void random_gfx9_traces(void **state __maybe_unused)
{
	for (u64 seed = 1; seed <= 3; seed++) {
		struct buffer text = { 0 };

		make_random_gfx9_run(&text, seed);
		check_capture(assemble("gfx9", &text));
		buffer_free(&text);
	}
}

static void real_traces(void **state __maybe_unused)
{
	static const char *const names[] = {
		"corpus/gfx1100-barrier-heavy",
		"corpus/gfx1200-gemm64-3kernels",
		"corpus/gfx1201-wmma",
		"corpus/gfx1201-lds-sync",
		"corpus/gfx950-gemm-perfcounters",
		"field/gfx950-triton-barrier",
		"field/gfx942-viewer-only",
	};

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		check_capture(reference_path("%s", names[i]));
}

/* Far more instructions go by than can wait to be settled, while two waves show nothing. */
static void waves_that_fall_behind_keep_their_share(void **state __maybe_unused)
{
	struct buffer text = { 0 };
	const struct topdown *topdown;
	struct subject subject;

	buffer_printf(&text,
		      "target gfx1201\ncode {\nkernel:\n"
		      "s_cbranch_scc1 .Lloop\ns_cbranch_scc1 .Lsync\ns_wait_loadcnt 0\ns_endpgm\n"
		      ".Lsync: s_barrier_signal -1\ns_barrier_wait -1\nv_mov_b32 v0, v1\ns_endpgm\n"
		      ".Lloop: s_branch .Lloop\n}\n"
		      "stream d1_se0\ndispatch kernel\n@10 start\nstart slot=1\nstart slot=2\n"
		      "inst op=4\ninst slot=1 op=4\ninst slot=2 op=3\n"
		      "+1 inst op=4\ninst slot=1 op=3\n+1 inst slot=1 op=122\n"
		      "repeat 400000 {\n+3 inst slot=2 op=3\n}\n"
		      "+1 end slot=2\n+1000000000 immed\nvalu slot=1\n+1 end\nend slot=1\n");
	topdown = &open_subject(&subject, assemble("behind", &text), (struct profile_request){ 0 })
			   ->kernels.items->topdown;
	check_sums(&subject.profile);
	/* The loop's wave and the waiting one share two cycles of every three; the third is at a barrier. */
	assert_in_range(topdown->buckets[BUCKET_BRANCH], 400000, 400002);
	assert_in_range(topdown->buckets[BUCKET_WAIT_MEMORY], 1000399998, 1000400002);
	assert_int_equal(topdown->buckets[BUCKET_BARRIER], 0);
	assert_int_equal(topdown->buckets[BUCKET_EMPTY], 0);
	close_subject(&subject);
	buffer_free(&text);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(random_rdna_traces),
		cmocka_unit_test(random_gfx9_traces),
		cmocka_unit_test(real_traces),
		cmocka_unit_test(waves_that_fall_behind_keep_their_share),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
