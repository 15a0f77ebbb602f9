// SPDX-License-Identifier: MIT
#include "analyze/place.h"

#include <fnmatch.h>

#include "code/object/transcript.h"

static const struct code_image *image_of(struct code_cache *code, struct code_address address)
{
	return address.object == NO_INDEX ? NULL : code_cache_image(code, address.object);
}

const struct code_symbol *kernel_symbol(struct code_cache *code, struct code_address address)
{
	const struct code_image *image = image_of(code, address);

	return image && address.vaddr != NO_SYMBOL_VADDR ? image_symbol_at(image, address.vaddr)
							 : NULL;
}

struct code_address kernel_entry(struct code_cache *code, struct code_address address)
{
	const struct code_symbol *symbol = kernel_symbol(code, address);

	address.vaddr = symbol ? symbol->vaddr : NO_SYMBOL_VADDR;
	return address;
}

const struct target *code_target(const struct capture *capture, struct code_cache *code,
				 struct code_address address)
{
	const struct code_image *image = image_of(code, address);

	if (image && image_target(image))
		return image_target(image);
	return capture->devices.count ? capture->devices.items->target : NULL;
}

const u8 *code_bytes(const struct capture *capture, struct code_cache *code,
		     struct code_address address, size_t *size, const struct target **target)
{
	const struct code_image *image = image_of(code, address);

	*target = code_target(capture, code, address);
	return image && *target ? image_code_at(image, address.vaddr, size) : NULL;
}

bool code_insn(const struct capture *capture, struct code_cache *code, struct code_address address,
	       struct insn *insn, struct wait_effect *waits)
{
	const struct code_image *image = image_of(code, address);
	const struct target *target = code_target(capture, code, address);

	return image && target && image_insn(image, target, address.vaddr, insn, waits);
}

const char *code_transcribed(struct code_cache *code, struct code_address address)
{
	const struct code_image *image = image_of(code, address);
	const struct transcript_insn *insn = image ? image_text_at(image, address.vaddr) : NULL;

	return insn ? insn->text : NULL;
}

bool is_shader_symbol(const char *name)
{
	return !fnmatch("_amdgpu_??_main", name, 0);
}
