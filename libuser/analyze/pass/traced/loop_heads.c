// SPDX-License-Identifier: MIT
/*
 * A trace shows that an instruction heads a loop only at the end of the first trip, which is too
 * late to time it. So a kernel's code is read once for the targets of its backward branches.
 */
#include "analyze/pass/traced/traced.h"

#define BRANCH_UNIT 4

/* Far more instructions without a token than any compiler puts together. */
#define LONGEST_SILENCE 16

/* A trace has no token for some instructions, so what follows one of those may stand for the head. */
static int add_head(struct site_sums *sums, struct code_address address)
{
	struct insn insn;

	for (u32 i = 0; i < LONGEST_SILENCE; i++, address.vaddr += insn.length) {
		if (map_set(&sums->loop_heads, address.object, address.vaddr, 0))
			return -ENOMEM;
		if (!code_insn(sums->capture, sums->code, address, &insn, NULL) ||
		    (insn.class != INSN_SILENT && insn.class != INSN_OPTIONAL &&
		     insn.class != INSN_EXPORT))
			break;
	}
	return 0;
}

static int find_heads(struct site_sums *sums, struct code_address kernel)
{
	const struct code_symbol *symbol = kernel_symbol(sums->code, kernel);
	struct code_extent extent =
		symbol ? (struct code_extent){ symbol->vaddr, symbol->size }
		       : image_code_extent(code_cache_image(sums->code, kernel.object));
	struct insn insn;

	for (u64 offset = 0; offset < min(extent.size, LONGEST_WALK); offset += insn.length) {
		struct code_address address = { kernel.object, extent.vaddr + offset };

		if (!code_insn(sums->capture, sums->code, address, &insn, NULL))
			break;
		address.vaddr += insn.length + (u64)((s64)insn.immediate * BRANCH_UNIT);
		if (insn.class == INSN_BRANCH && insn.immediate < 0 && add_head(sums, address))
			return -ENOMEM;
	}
	return map_set(&sums->searched_kernels, kernel.object, kernel.vaddr, 0);
}

int is_loop_head(struct site_sums *sums, const struct site_sum *site)
{
	if (site->insn.class == INSN_INVALID)
		return 0;
	if (map_get(&sums->searched_kernels, site->kernel.object, site->kernel.vaddr) == NO_INDEX &&
	    find_heads(sums, site->kernel))
		return -ENOMEM;
	return map_get(&sums->loop_heads, site->address.object, site->address.vaddr) != NO_INDEX;
}
