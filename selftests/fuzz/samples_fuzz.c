// SPDX-License-Identifier: MIT
/* PC samples of every layout and target. */
#include "fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct cursor input = cursor_over(data, size);
	struct capture capture;
	struct sample_set *set;

	fuzz_begin_capture(&capture, fuzz_pick_target(&input));
	set = vec_push(&capture.sample_sets);
	check(set && vec_push(&capture.pasid_owners));
	set->format = cursor_u8(&input) % SAMPLE_FORMAT_COUNT;
	set->process = set->format == SAMPLES_MODULE ? NO_INDEX : 0;
	set->source = source_from_memory("fuzz", input.at, input.left);
	fuzz_exercise(&capture);
	return 0;
}
