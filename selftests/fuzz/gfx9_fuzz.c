// SPDX-License-Identifier: MIT
/* The tokens of gfx9. */
#include "fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	fuzz_stream("vega10", data, size);
	return 0;
}
