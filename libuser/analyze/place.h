/* SPDX-License-Identifier: MIT */
/* What lies at a place in a capture's code. Any thread may ask. */
#ifndef ANALYZE_PLACE_H
#define ANALYZE_PLACE_H

#include "code/cache.h"

/* The address of the kernel that stands for an object's code outside every symbol. */
#define NO_SYMBOL_VADDR UINT64_MAX

/* The entry of the kernel that holds @address. */
struct code_address kernel_entry(struct code_cache *code, struct code_address address);

/* The symbol that holds @address, or NULL. */
const struct code_symbol *kernel_symbol(struct code_cache *code, struct code_address address);

/* Whether it is what Vulkan drivers call every shader: "_amdgpu_", its stage, and "_main". */
bool is_shader_symbol(const char *name);

/* That which its object names, else the first device's; NULL with neither. */
const struct target *code_target(const struct capture *capture, struct code_cache *code,
				 struct code_address address);

/* The code at @address and its target, or NULL. */
const u8 *code_bytes(const struct capture *capture, struct code_cache *code,
		     struct code_address address, size_t *size, const struct target **target);

/* As image_insn(). Unlike code_bytes(), it also serves for code that is known only as text. */
bool code_insn(const struct capture *capture, struct code_cache *code, struct code_address address,
	       struct insn *insn, struct wait_effect *waits);

/* The text at @address of code that is known only as text; else NULL. */
const char *code_transcribed(struct code_cache *code, struct code_address address);

static inline int address_compare(struct code_address a, struct code_address b)
{
	return a.object != b.object ? cmp_int(a.object, b.object) : cmp_int(a.vaddr, b.vaddr);
}

#endif
