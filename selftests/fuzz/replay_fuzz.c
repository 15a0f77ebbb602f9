// SPDX-License-Identifier: MIT
/* What sqtrace.data keeps of a viewer folder: a target, a transcript's size, it, and a replay. */
#include "fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct cursor in = cursor_over(data, size);
	const struct target *target = fuzz_pick_target(&in);
	size_t wanted = cursor_u8(&in), code_size = min(wanted, in.left);
	struct source code = source_from_memory("code", cursor_take(&in, code_size), code_size);
	struct stream stream = { .name = "fuzz",
				 .source = source_from_memory("fuzz", in.at, in.left),
				 .format = STREAM_REPLAY };
	struct capture capture;

	fuzz_begin_capture(&capture, target);
	check(!vec_add(&capture.objects, (struct code_object){ .name = "code", .source = code }));
	check(!vec_add(&capture.streams, stream));
	fuzz_exercise(&capture);
	return 0;
}
