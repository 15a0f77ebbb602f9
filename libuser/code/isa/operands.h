/* SPDX-License-Identifier: MIT */
/* The vector registers that an instruction reads and writes, taken from its disassembly. */
#ifndef CODE_ISA_OPERANDS_H
#define CODE_ISA_OPERANDS_H

#include "base/util.h"

/* A wave can name this many VGPRs, and as many AGPRs. */
#define REGISTER_FILE_SIZE 256U
#define REGISTER_SET_WORDS (2 * REGISTER_FILE_SIZE / 64)

/* A bit for each VGPR, then one for each AGPR. */
struct register_set {
	u64 words[REGISTER_SET_WORDS];
};

/* A register that is only partly written, or added to, counts as read. */
struct operands {
	struct register_set written, read;
};

struct operands operands_of_text(const char *text);

#endif
