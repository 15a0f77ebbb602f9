/* SPDX-License-Identifier: MIT */
/* What isa.h and wait.h read from an instruction's bytes, read from its text as LLVM prints it. */
#ifndef CODE_ISA_MNEMONIC_H
#define CODE_ISA_MNEMONIC_H

#include "code/isa/isa.h"
#include "code/isa/wait.h"

/* Text does not give the length, which is left 0. Only a branch gets an immediate. */
struct insn text_decode(const struct target *target, const char *text);

struct wait_effect text_wait_effect(const struct target *target, const char *text);

/* Identifies the mnemonic. Not comparable with isa_operation(). */
u32 text_operation(const char *text);

/* The oldest target from MI200 on that spells an instruction so; NULL if the text does not tell. */
const struct target *text_oldest_target(const char *text);

#endif
