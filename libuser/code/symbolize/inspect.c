// SPDX-License-Identifier: MIT
#include "base/map.h"
#include "code/symbolize/inspect.h"

struct inspected {
	const struct code_image *image;
	bool resources_tried;
	struct resource_table resources;
	struct line_cache lines;
};

struct inspector {
	struct code_cache *cache;
	struct diag *diag;
	struct disassembler disassembler;
	VEC(struct inspected) objects;
	struct map by_object;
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
	map_free(&inspector->by_object);
	memo_free(&inspector->disassembler.texts);
	free(inspector);
}

static struct inspected *find_object(struct inspector *inspector, u32 object)
{
	u32 index = map_get(&inspector->by_object, object, 0);
	const struct code_image *image;

	if (index != NO_INDEX)
		return &inspector->objects.items[index];
	image = code_cache_image(inspector->cache, object);
	if (!image || !vec_push(&inspector->objects) ||
	    map_set(&inspector->by_object, object, 0, inspector->objects.count - 1))
		return NULL;
	vec_last(&inspector->objects)->image = image;
	vec_last(&inspector->objects)->lines = (struct line_cache){
		.helper = code_cache_helper(inspector->cache), .image = image, .object = object
	};
	return vec_last(&inspector->objects);
}

const struct kernel_resources *inspect_resources(struct inspector *inspector,
						 struct code_address address)
{
	struct inspected *object = find_object(inspector, address.object);
	const struct code_symbol *symbol;

	if (!object)
		return NULL;
	if (!object->resources_tried) {
		struct diag diag = { 0 };

		object->resources_tried = true;
		if (resources_read(object->image, &object->resources, &diag))
			diag_warn(inspector->diag, "%s; some kernels' resources are not known",
				  diag.error);
	}
	symbol = image_symbol_at(object->image, address.vaddr);
	return resources_at(&object->resources, symbol ? symbol->vaddr : address.vaddr);
}

u32 inspect_frames(struct inspector *inspector, struct code_address address,
		   struct source_frame *frames, u32 limit)
{
	struct inspected *object = find_object(inspector, address.object);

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
	const u8 *bytes = NULL;
	size_t size;

	if (image) {
		bytes = image_code_at(image, address.vaddr, &size);
		target = image_target(image) ?: target;
	}
	if (!bytes || !target)
		return (struct insn_text){ "" };
	return disassemble(&inspector->disassembler, target,
			   target_is_rdna(target) && runs_wave64(inspector, address), bytes, size,
			   inspector->diag);
}
