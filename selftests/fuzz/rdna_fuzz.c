// SPDX-License-Identifier: MIT
/* The tokens of gfx10 to gfx12, against real code of the generation that the header names. */
#include "fuzz/fuzz.h"

#define HEADER_VERSION GENMASK(12, 7)

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct cursor header = cursor_over(data, size);
	u32 version = FIELD_GET(HEADER_VERSION, cursor_u16(&header));

	fuzz_stream(version < 3 ? "navi21" : version == 3 ? "navi31" : "gfx1201", data, size);
	return 0;
}
