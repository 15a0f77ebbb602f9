// SPDX-License-Identifier: MIT
/* The PC samples in rocprofv3's JSON. */
#include "format/rocprof/results.h"
#include "fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	if (rocprof_json_detect(data, size))
		fuzz_file(data, size);
	return 0;
}
