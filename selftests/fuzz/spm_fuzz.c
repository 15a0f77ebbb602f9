// SPDX-License-Identifier: MIT
/* SPM rings and arrays, under any layout. */
#include "fuzz/fuzz.h"

#define SERIES 3

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct cursor input = cursor_over(data, size);
	struct counter_series series[SERIES] = { 0 };
	struct capture capture;
	struct counter_set *set;

	fuzz_begin_capture(&capture, fuzz_pick_target(&input));
	set = vec_push(&capture.counter_sets);
	check(set);
	set->is_ring = cursor_u8(&input) & 1;
	set->ring_size = cursor_u64(&input);
	set->sample_count = cursor_u32(&input);
	set->timestamp_offset = cursor_u64(&input);
	set->timestamp_stride = cursor_u32(&input);
	for (int i = 0; i < SERIES; i++) {
		series[i].width = cursor_u8(&input) & 1 ? sizeof(u32) : sizeof(u16);
		series[i].offset = cursor_u64(&input);
		series[i].high_offset = cursor_u64(&input);
		series[i].stride = cursor_u32(&input);
	}
	set->series = series;
	set->series_count = SERIES;
	set->source = source_from_memory("fuzz", input.at, input.left);
	fuzz_exercise(&capture);
	return 0;
}
