// SPDX-License-Identifier: MIT
/* rocprofv3's side files: its CSV and its database. */
#include "fuzz/fuzz.h"

static const char *const names[] = {
	"1_agent_info.csv",
	"1_kernel_trace.csv",
	"1_pc_sampling_stochastic.csv",
	"1_results.db",
};

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	static char folder[] = "/tmp/side_XXXXXX";

	fuzz_folder(folder, names, ARRAY_SIZE(names), data, size);
	return 0;
}
