// SPDX-License-Identifier: MIT
#include "unit/support.h"

#include <linux/sqtrace.h>

#include "decode/pc/sample_record.h"
#include "traces/assembler.h"

#define PC 0x7f0012345678

/* ROCr's record, with a different value in every field of its header. */
static struct sample unpack(const char *target, enum sample_format format, u32 hw_id, u32 snapshot,
			    u32 snapshot1, u32 snapshot2)
{
	const u32 words[] = { (u32)PC,	     PC >> 32,	0xffff0000, 0x80000001, 101,	   102, 103,
			      0x0500 | 0x2a, hw_id,	snapshot,   snapshot1,	snapshot2, 7,	1,
			      0xff234567,    0xfffffe01 };
	u8 record[SAMPLE_RECORD_SIZE];
	struct sample sample;

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		put_le32(record + 4 * i, words[i]);
	sample_unpack(&sample, record, format, target_by_name(target));
	assert_int_equal(sample.exec_mask, 0x80000001ffff0000);
	assert_memory_equal(sample.group, ((u32[]){ 101, 102, 103 }), sizeof(sample.group));
	assert_int_equal(sample.chiplet, 5);
	assert_int_equal(sample.wave_in_group, 0x2a);
	assert_int_equal(sample.timestamp, 0x100000007);
	assert_int_equal(sample.dispatch, 0x1234567);
	assert_int_equal(sample.doorbell, 0x201);
	return sample;
}

static void expect_hw_id(struct sample sample, const u8 want[10])
{
	const u8 got[] = { sample.slot,	 sample.simd,	sample.pipe,	   sample.cu,
			   sample.array, sample.engine, sample.group_slot, sample.vmid,
			   sample.queue, sample.me };

	assert_memory_equal(got, want, sizeof(got));
}

static void host_trap_records_say_where(void **state __maybe_unused)
{
	struct sample gfx9 = unpack("gfx90a", SAMPLES_HOST_TRAP, 0xbdcad9e7, 0, ~0U, ~0U);
	struct sample gfx12 = unpack("gfx1201", SAMPLES_HOST_TRAP, 0xc9a6e571, 0, ~0U, ~0U);

	expect_hw_id(gfx9, (u8[]){ 7, 2, 3, 9, 1, 6, 10, 12, 5, 2 });
	expect_hw_id(gfx12, (u8[]){ 17, 3, 2, 9, 0, 1, 19, 12, 11, 1 });
	assert_true(gfx9.valid && gfx12.valid);
	assert_false((gfx9.fields | gfx12.fields) & (SAMPLE_HAS_ISSUE | SAMPLE_HAS_WAVE_COUNT));
}

static void gfx9_stochastic_records_say_why(void **state __maybe_unused)
{
	u32 snapshot = 1 | 1 << 2 | 5 << 3 | 6 << 7 | 0x41 << 10 | 0x84 << 18;
	struct sample sample = unpack("gfx942", SAMPLES_STOCHASTIC, 0, snapshot, 0xc0 | 33, ~0U);

	assert_true(sample.valid && !sample.issued && sample.dual_issue);
	assert_int_equal(sample.type, ISSUE_FLAT);
	assert_int_equal(sample.reason, NOT_ISSUED_ARBITER_WIN_EX_STALL);
	assert_int_equal(sample.pipes_issued, BIT(PIPE_MATRIX) | BIT(PIPE_MISC));
	assert_int_equal(sample.pipes_stalled, BIT(PIPE_VALU) | BIT(PIPE_FLAT));
	assert_int_equal(sample.wave_count, 33);
	assert_false(sample.fields & SAMPLE_HAS_MEMORY);

	assert_true(unpack("gfx942", SAMPLES_STOCHASTIC, 0, 3, 0, 0).issued);
	assert_false(unpack("gfx942", SAMPLES_STOCHASTIC, 0, snapshot & ~1U, 0, 0).valid);
	assert_false(unpack("gfx942", SAMPLES_STOCHASTIC, 0, snapshot | BIT(26), 0, 0).valid);
}

static void only_gfx950_stochastic_pcs_are_corrected(void **state __maybe_unused)
{
	assert_int_equal(unpack("gfx950", SAMPLES_STOCHASTIC, 0, 1, BIT(31), 0).pc, PC - 8);
	assert_int_equal(unpack("gfx950", SAMPLES_STOCHASTIC, 0, 1, BIT(30), 0).pc, PC);
	assert_int_equal(unpack("gfx950", SAMPLES_HOST_TRAP, 0, 1, BIT(31), 0).pc, PC);
	assert_int_equal(unpack("gfx942", SAMPLES_STOCHASTIC, 0, 1, BIT(31), 0).pc, PC);
}

static void gfx11_records_have_only_their_header(void **state __maybe_unused)
{
	struct sample sample = unpack("gfx1100", SAMPLES_STOCHASTIC, ~0U, 0, ~0U, ~0U);

	assert_true(sample.valid);
	assert_int_equal(sample.fields,
			 SAMPLE_HAS_GROUP | SAMPLE_HAS_DISPATCH | SAMPLE_HAS_DOORBELL);
}

static void the_later_layout_has_memory_counters(void **state __maybe_unused)
{
	u32 snapshot = 1 | 1 << 1 | 14 << 2 | 4 << 6 | BIT(26);
	u32 snapshot1 = 16 | 0x41 << 6 | 0x14 << 14;
	u32 counters = 33 | 34 << 6 | 5 << 12 | 35 << 15 | 36 << 21 | 17U << 27;
	const struct sample samples[] = {
		unpack("gfx1200", SAMPLES_STOCHASTIC, 0, snapshot, snapshot1, counters),
		unpack("gfx1100", SAMPLES_STOCHASTIC_MEMORY, 0, snapshot, snapshot1, counters),
	};

	for (const struct sample *sample = samples; sample < samples + ARRAY_SIZE(samples);
	     sample++) {
		assert_true(sample->valid && sample->issued &&
			    (sample->fields & SAMPLE_HAS_MEMORY));
		assert_int_equal(sample->type, ISSUE_FLAT);
		assert_int_equal(sample->reason, NOT_ISSUED_SLEEP_WAIT);
		assert_int_equal(sample->wave_count, 16);
		assert_int_equal(sample->pipes_issued, BIT(PIPE_VALU) | BIT(PIPE_BRMSG));
		assert_int_equal(sample->pipes_stalled, BIT(PIPE_VMEM_TEX) | BIT(PIPE_LDS_DIRECT));
		assert_memory_equal(sample->memory, ((u8[]){ 33, 34, 5, 35, 36, 17 }),
				    sizeof(sample->memory));
	}
	assert_false(unpack("gfx1200", SAMPLES_STOCHASTIC, 0, snapshot & ~1U, 0, 0).valid);
}

static void any_record_gives_values_that_have_names(void **state __maybe_unused)
{
	u64 seed = 1;

	for (u32 round = 0; round < 20000; round++) {
		u8 record[SAMPLE_RECORD_SIZE];
		struct sample sample;

		random_fill(&seed, record, sizeof(record));
		sample_unpack(&sample, record, random_below(&seed, SAMPLE_FORMAT_COUNT),
			      target_typical(random_below(&seed, GENERATION_COUNT)));
		assert_in_range(sample.type, 0, ISSUE_TYPE_COUNT - 1);
		assert_in_range(sample.reason, 0, NOT_ISSUED_COUNT - 1);
		assert_in_range(sample.pipes_issued | sample.pipes_stalled, 0, BIT(PIPE_COUNT) - 1);
	}
}

struct collected {
	VEC(struct sample) samples;
};

static int collect(void *context, const struct sample *sample)
{
	struct collected *collected = context;

	*vec_push(&collected->samples) = *sample;
	return 0;
}

/* Process 0 has PASID 7 until process 1 takes it. Only process 0 has code, from 100 to 300. */
static void make_processes(struct capture *capture, struct diag *diag)
{
	assert_ok(assemble_trace("code", "target gfx1100\ncode {\nkernel:\ns_endpgm\n}\n", NULL,
				 scratch_path("code"), diag),
		  diag);
	assert_non_null(vec_push(&capture->origins));
	assert_non_null(vec_extend(&capture->processes, 2));
	device_set_typical(vec_push(&capture->devices), target_by_name("gfx1100"));
	*vec_push(&capture->objects) = (struct code_object){ .process = NO_INDEX, .name = "" };
	assert_ok(source_from_file(&capture->objects.items->source,
				   scratch_path("code/code_object_1.out"), diag),
		  diag);
	*vec_push(&capture->loads) = (struct code_load){ .base = 0x10000, .time = 100 };
	*vec_push(&capture->loads) =
		(struct code_load){ .base = 0x10000, .time = 300, .unload = true };
	*vec_push(&capture->pasid_owners) = (struct pasid_owner){ 0, 7, 1, 500 };
	*vec_push(&capture->pasid_owners) = (struct pasid_owner){ 0, 7, 0, 150 };
	*vec_push(&capture->pasid_owners) = (struct pasid_owner){ 1, 8, 0, 0 };
}

static void module_samples_find_their_process_and_code(void **state __maybe_unused)
{
	static const struct {
		u32 pasid, time, process, object;
	} cases[] = {
		{ 7, 120, 0, 0 }, /* before the recorder had found the process */
		{ 7, 200, 0, 0 },
		{ 7, 499, 0, NO_INDEX },
		{ 7, 500, 1, NO_INDEX },
		{ 7, 200, 0, 0 },
		{ 7 + 64, 200, NO_INDEX, NO_INDEX },
		{ 8, 200, NO_INDEX, NO_INDEX }, /* that is another GPU's */
		{ 0, 200, NO_INDEX, NO_INDEX },
	};
	struct sqtrace_wave_sample records[ARRAY_SIZE(cases) + 1] = { 0 };
	struct collected got = { 0 };
	struct capture capture = { 0 };
	struct code_cache *code;
	struct heard heard;

	heard_init(&heard);
	make_processes(&capture, &heard.diag);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		records[i] = (struct sqtrace_wave_sample){ .pc = 0x11000,
							   .pasid = cases[i].pasid,
							   .timestamp_ns = cases[i].time,
							   .cu = 3 };
	*vec_push(&capture.sample_sets) = (struct sample_set){
		.process = NO_INDEX,
		.source = source_from_memory("ring", records, sizeof(records) - 1)
	};
	code = code_cache_new(&capture);
	assert_ok(sample_for_each(&capture, code, 0, collect, &got, &heard.diag), &heard.diag);
	assert_contains(heard.text, "ring: offset 512: the last PC sample is cut short");
	assert_int_equal(got.samples.count, ARRAY_SIZE(cases));
	for (u32 i = 0; i < got.samples.count; i++) {
		const struct sample *sample = &got.samples.items[i];

		assert_int_equal(sample->process, cases[i].process);
		assert_int_equal(sample->address.object, cases[i].object);
		assert_true(sample->address.object == NO_INDEX || sample->address.vaddr == 0x1000);
		assert_int_equal(sample->cu, 3);
	}
	vec_free(&got.samples);
	code_cache_free(code);
	capture_free(&capture);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(host_trap_records_say_where),
		cmocka_unit_test(gfx9_stochastic_records_say_why),
		cmocka_unit_test(only_gfx950_stochastic_pcs_are_corrected),
		cmocka_unit_test(gfx11_records_have_only_their_header),
		cmocka_unit_test(the_later_layout_has_memory_counters),
		cmocka_unit_test(any_record_gives_values_that_have_names),
		cmocka_unit_test(module_samples_find_their_process_and_code),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
