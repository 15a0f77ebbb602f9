// SPDX-License-Identifier: MIT
/* A viewer folder and its statistics. */
#include "fuzz/fuzz.h"

static const char *const names[] = {
	"code.json",	  "filenames.json",	  "occupancy.json",	  "realtime.json",
	"snapshots.json", "se0_perfcounter.json", "se0_sm2_sl1_wv0.json", "se0_sm2_sl1_wv1.json",
	"att_output.csv", "source_0_scale.hip",
};

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	static char folder[] = "/tmp/ui_output_XXXXXX";

	fuzz_folder(folder, names, ARRAY_SIZE(names), data, size);
	return 0;
}
