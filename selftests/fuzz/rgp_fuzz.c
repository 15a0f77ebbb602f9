// SPDX-License-Identifier: MIT
/* Classic RGP files. */
#include "fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	if (size < 4 || memcmp(data, "B00P", 4))
		return 0;
	fuzz_file(data, size);
	return 0;
}
