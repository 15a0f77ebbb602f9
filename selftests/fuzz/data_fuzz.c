// SPDX-License-Identifier: MIT
/* sqtrace.data. */
#include "format/data/layout.h"
#include "fuzz/fuzz.h"
#include "fuzz/records.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	u8 *file;

	if (!data_detect(data, size))
		return 0;
	file = records_forge(data, size);
	fuzz_file(file, size);
	free(file);
	return 0;
}
