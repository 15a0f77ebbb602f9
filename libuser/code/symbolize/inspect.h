/* SPDX-License-Identifier: MIT */
/*
 * What people are shown about a place in the code. Each object's metadata and DWARF are read on
 * first use and kept; damage goes to the diag's listener, once. One thread at a time may use an
 * inspector, and what it gives lasts until it is freed.
 */
#ifndef CODE_SYMBOLIZE_INSPECT_H
#define CODE_SYMBOLIZE_INSPECT_H

#include "code/cache.h"
#include "code/object/resources.h"
#include "code/symbolize/disasm.h"
#include "code/symbolize/lines.h"

struct inspector;

/* NULL without memory. */
struct inspector *inspector_new(struct code_cache *cache, struct diag *diag);
void inspector_free(struct inspector *inspector);

/* Empty where there is no code. @target serves for an object that names none; it may be NULL. */
struct insn_text inspect_text(struct inspector *inspector, struct code_address address,
			      const struct target *target);

/* As line_cache_frames(); 0 without debugging information. */
u32 inspect_frames(struct inspector *inspector, struct code_address address,
		   struct source_frame *frames, u32 limit);

/* Those of the kernel that holds @address, or NULL. */
const struct kernel_resources *inspect_resources(struct inspector *inspector,
						 struct code_address address);

#endif
