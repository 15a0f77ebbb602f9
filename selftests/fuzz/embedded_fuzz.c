// SPDX-License-Identifier: MIT
/* Offload bundles, and the programs that embed them. */
#include "code/object/image.h"
#include "format/code/embedded.h"
#include "fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct source file = source_from_memory("fuzz", data, size);
	struct embedded_objects found = { 0 };
	struct pool pool = { 0 };
	struct spill spill = { .owner = &pool };
	struct diag diag = { 0 };

	check(!embedded_find(&spill, &file, &found, &diag) || *diag.error);
	vec_for_each(object, &found.list) {
		const struct target *target;
		struct code_image *image;

		check(!image_identify(&object->source, &target, &diag) && target == object->target);
		if (!image_open(&object->source, &image, &diag))
			image_close(image);
	}
	vec_free(&found.list);
	pool_free(&pool);
	return 0;
}
