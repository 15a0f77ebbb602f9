// SPDX-License-Identifier: MIT
/* The text files that say where code was loaded. */
#include "format/att/load_list.h"
#include "fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct source source = source_from_memory("fuzz", data, size);
	struct load_list list = { 0 };
	struct diag diag = { 0 };

	check(!load_list_read(&list, &source, &diag) || *diag.error);
	load_list_free(&list);
	check(!load_list_read_rocprofv2(&list, &source, &diag) || *diag.error);
	load_list_free(&list);
	return 0;
}
