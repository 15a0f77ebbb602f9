/* SPDX-License-Identifier: MIT */
/* Holds our reading of an instruction against what LLVM makes of the same bytes. */
#ifndef UNIT_CODE_ISA_ORACLE_H
#define UNIT_CODE_ISA_ORACLE_H

#include "unit/support.h"

#include "code/isa/encoding.h"
#include "code/isa/isa.h"

#define ORACLE_VERSION 22

struct oracle {
	const struct target *target;
	void *context;
	char text[512]; /* LLVM's, for the latest check */
	u32 agreed;
	u32 lengths[FORMAT_COUNT]; /* a bit for each length in words that was seen */
};

struct oracle oracle_for(const struct target *target);

/* Checks length, class and wait counters. Gives LLVM's length, or 0 if it rejects the bytes. */
size_t oracle_check(struct oracle *oracle, const u8 *bytes, size_t size);

struct words {
	u8 bytes[INSN_MAX_LENGTH];
};

struct words pack_words(const u32 words[INSN_MAX_LENGTH / WORD_SIZE]);

/* An instruction from its first words; the rest are zeros. */
#define WORDS(...) pack_words((u32[INSN_MAX_LENGTH / WORD_SIZE]){ __VA_ARGS__ })
#define DECODE(name, ...) \
	isa_decode(target_by_name(name), WORDS(__VA_ARGS__).bytes, INSN_MAX_LENGTH)

#endif
