/* SPDX-License-Identifier: MIT */
/* Steps from a function to its caller. Nothing here allocates or takes a lock. */
#ifndef AGENT_UNWIND_H
#define AGENT_UNWIND_H

#include <link.h>

#include "base/bytes.h"

/* The CFA, or canonical frame address, is the caller's stack pointer. */
enum unwind_base {
	BASE_UNKNOWN,
	BASE_UNDEFINED, /* of the return address: nothing called this function */
	BASE_UNCHANGED,
	BASE_CFA,
	BASE_SP,
	BASE_FP,
	BASE_LOADED_FROM_FP,
};

struct unwind_slot {
	enum unwind_base base;
	s32 offset;
};

/* What the CFA is at one instruction, and where the caller's registers lie. All zeros is unknown. */
struct unwind_rule {
	struct unwind_slot cfa, pc, fp;
};

struct unwind_frame {
	uintptr_t pc; /* a return address */
	uintptr_t sp, fp;
	uintptr_t stack_end;
};

/* From @address to the end of its segment; overrun if @module has nothing readable there. */
struct cursor module_memory(const struct dl_phdr_info *module, uintptr_t address);

struct unwind_rule unwind_find_rule(const struct dl_phdr_info *module, uintptr_t pc);

/* Makes @frame its caller's. False if that cannot be found on the stack. */
bool unwind_step(struct unwind_frame *frame, const struct unwind_rule *rule);

#endif
