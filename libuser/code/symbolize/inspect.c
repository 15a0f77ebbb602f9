// SPDX-License-Identifier: MIT
#include "code/symbolize/inspect.h"

#include <stdio.h>

#include "code/object/transcript.h"

struct inspected {
	bool resources_tried;
	struct resource_table resources;
	struct line_cache lines;
};

struct inspector {
	struct code_cache *cache;
	struct diag *diag;
	struct disassembler disassembler;
	VEC(struct inspected) objects; /* by the capture's index */
};

struct inspector *inspector_new(struct code_cache *cache, struct diag *diag)
{
	struct inspector *inspector = calloc(1, sizeof(*inspector));

	if (!inspector)
		return NULL;
	inspector->cache = cache;
	inspector->diag = diag;
	inspector->disassembler.helper = code_cache_helper(cache);
	return inspector;
}

void inspector_free(struct inspector *inspector)
{
	if (!inspector)
		return;
	vec_for_each(object, &inspector->objects) {
		resources_free(&object->resources);
		memo_free(&object->lines.spans);
	}
	vec_free(&inspector->objects);
	memo_free(&inspector->disassembler.texts);
	free(inspector);
}

/* NULL if it does not open. */
static struct inspected *find_object(struct inspector *inspector, u32 index)
{
	const struct code_image *image = code_cache_image(inspector->cache, index);
	u32 count = inspector->objects.count;
	struct inspected *object;

	if (!image || (index >= count && !vec_extend(&inspector->objects, index + 1 - count)))
		return NULL;
	object = &inspector->objects.items[index];
	if (!object->lines.image)
		object->lines = (struct line_cache){ .helper = code_cache_helper(inspector->cache),
						     .image = image,
						     .object = index };
	return object;
}

const struct kernel_resources *inspect_resources(struct inspector *inspector,
						 struct code_address address)
{
	struct inspected *object = find_object(inspector, address.object);
	const struct code_symbol *symbol;

	if (!object || image_transcript(object->lines.image))
		return NULL;
	if (!object->resources_tried) {
		struct diag diag = { 0 };

		object->resources_tried = true;
		if (resources_read(object->lines.image, &object->resources, &diag))
			diag_warn(inspector->diag, "%s; some kernels' resources are not known",
				  diag.error);
	}
	symbol = image_symbol_at(object->lines.image, address.vaddr);
	return resources_at(&object->resources, symbol ? symbol->vaddr : address.vaddr);
}

u32 inspect_frames(struct inspector *inspector, struct code_address address,
		   struct source_frame *frames, u32 limit)
{
	struct inspected *object = find_object(inspector, address.object);
	const struct code_image *image = object ? object->lines.image : NULL;

	if (image && image_transcript(image))
		return transcript_frames(image_transcript(image), address.vaddr, frames, limit);
	return object ? line_cache_frames(&object->lines, address.vaddr, frames, limit,
					  inspector->diag)
		      : 0;
}

/* A function that is no kernel has no descriptor, and is built as the object's kernels are. */
static bool runs_wave64(struct inspector *inspector, struct code_address address)
{
	const struct kernel_resources *kernel = inspect_resources(inspector, address);
	const struct inspected *object = find_object(inspector, address.object);

	if (!kernel && object && object->resources.kernels.count)
		kernel = object->resources.kernels.items;
	return kernel && kernel->wave_size == 64;
}

struct insn_text inspect_text(struct inspector *inspector, struct code_address address,
			      const struct target *target)
{
	const struct code_image *image = code_cache_image(inspector->cache, address.object);
	const struct transcript_insn *insn = image ? image_text_at(image, address.vaddr) : NULL;
	struct insn_text text;
	const u8 *bytes = NULL;
	size_t size;

	if (image) {
		bytes = image_code_at(image, address.vaddr, &size);
		target = image_target(image) ?: target;
	}
	if (!bytes || !target) {
		snprintf(text.text, sizeof(text.text), "%s", insn ? insn->text : "");
		return text;
	}
	return disassemble(&inspector->disassembler, target,
			   target_is_rdna(target) && runs_wave64(inspector, address), bytes, size,
			   inspector->diag);
}
