// SPDX-License-Identifier: MIT
/* The PC samples in rocprofv3's JSON. */
#include "fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	if (size && data[0] == '{')
		fuzz_file(data, size);
	return 0;
}
