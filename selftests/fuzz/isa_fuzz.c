// SPDX-License-Identifier: MIT
/* Instruction lengths, classes and wait counters. */
#include "code/isa/isa.h"
#include "code/isa/wait.h"
#include "fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct cursor input = cursor_over(data, size);
	const struct target *target = fuzz_pick_target(&input);

	while (input.left) {
		struct insn insn = isa_decode(target, input.at, input.left);
		struct wait_effect effect = isa_wait_effect(target, input.at, input.left);

		check(insn.length && insn.length % sizeof(u32) == 0 &&
		      insn.length <= INSN_MAX_LENGTH);
		check(insn.class < INSN_CLASS_COUNT &&
		      (insn.class == INSN_INVALID || insn.length <= input.left));
		check(effect.space < SPACE_COUNT && effect.kind < ACCESS_KIND_COUNT);
		check((effect.raises | effect.awaits) < BIT(WAIT_COUNTER_COUNT));
		cursor_take(&input, insn.length);
	}
	return 0;
}
