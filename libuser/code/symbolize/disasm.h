/* SPDX-License-Identifier: MIT */
/* Instructions as text, through LLVM if it is there. One thread at a time may use each. */
#ifndef CODE_SYMBOLIZE_DISASM_H
#define CODE_SYMBOLIZE_DISASM_H

#include "capture/target.h"
#include "code/symbolize/helper.h"
#include "code/symbolize/memo.h"

struct insn_text {
	char text[256];
};

/* Set @helper, and free @texts at the end. */
struct disassembler {
	struct helper *helper;
	struct memo texts;
	bool checked[UINT8_MAX + 1], supported[UINT8_MAX + 1]; /* by the target's elf_mach */
	bool has_crashed, given_up;
};

/* Fails, with the fix in the reason, if LLVM is missing (-ENOENT) or too old for @target. */
int disassembler_check(struct helper *helper, const struct target *target, struct diag *diag);

/* Has LLVM loaded for @target while the caller does something else, as that takes some 25 ms. */
void disassembler_preload(struct helper *helper, const struct target *target);

/*
 * Always gives text: where that check fails, which gets one warning, or LLVM rejects the words, it
 * is the class and the raw words, as in "<valu> 7e000280".
 */
struct insn_text disassemble(struct disassembler *disassembler, const struct target *target,
			     bool wave64, const u8 *bytes, size_t size, struct diag *diag);

#endif
