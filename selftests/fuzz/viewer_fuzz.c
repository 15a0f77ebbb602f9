// SPDX-License-Identifier: MIT
/* A viewer folder and its statistics. A NUL ends each file, and an empty one is left out. */
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#include "base/tree.h"
#include "fuzz/fuzz.h"

static const char *const names[] = {
	"code.json",	  "filenames.json",	  "occupancy.json",	  "realtime.json",
	"snapshots.json", "se0_perfcounter.json", "se0_sm2_sl1_wv0.json", "se0_sm2_sl1_wv1.json",
	"att_output.csv", "source_0_scale.hip",
};

static char folder[] = "/tmp/ui_output_XXXXXX";

static void remove_folder(void)
{
	tree_remove(folder);
}

static void put_file(const char *name, const u8 *bytes, size_t size)
{
	char path[PATH_MAX];
	FILE *file;

	snprintf(path, sizeof(path), "%s/%s", folder, name);
	unlink(path);
	if (!size)
		return;
	file = fopen(path, "wb");
	check(file && fwrite(bytes, size, 1, file) && !fclose(file));
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	static bool has_folder;
	struct cursor in = cursor_over(data, size);
	struct capture capture = { 0 };
	struct diag diag = { 0 };

	check(has_folder || (mkdtemp(folder) && !atexit(remove_folder)));
	has_folder = true;
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		size_t length = in.left ? strnlen((const char *)in.at, in.left) : 0;

		put_file(names[i], in.at, length);
		cursor_take(&in, min(length + 1, in.left));
	}
	check(!capture_read(&capture, folder, &(struct input_hints){ 0 }, &diag) || *diag.error);
	fuzz_exercise(&capture);
	return 0;
}
