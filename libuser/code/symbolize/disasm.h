/* SPDX-License-Identifier: MIT */
/* Instructions as text, through LLVM if it is there. One thread at a time may use each. */
#ifndef CODE_SYMBOLIZE_DISASM_H
#define CODE_SYMBOLIZE_DISASM_H

#include "base/diag.h"
#include "capture/target.h"

struct insn_text {
	char text[256];
};

struct disassembler;

/* LLVM is loaded, in a child process, when text is first asked for. NULL without memory. */
struct disassembler *disassembler_new(void);
void disassembler_free(struct disassembler *disassembler);

/*
 * Always gives text: where LLVM is missing or too old, which gets one warning with the fix, or
 * rejects the words, that is the class and the raw words, as in "<valu> 7e000280".
 */
struct insn_text disassemble(struct disassembler *disassembler, const struct target *target,
			     bool wave64, const u8 *bytes, size_t size, struct diag *diag);

#endif
