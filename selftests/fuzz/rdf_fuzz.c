// SPDX-License-Identifier: MIT
/* RGP files in the RDF container. */
#include "fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	if (size < 8 || memcmp(data, "AMD_RDF ", 8))
		return 0;
	fuzz_file(data, size);
	return 0;
}
