/* SPDX-License-Identifier: MIT */
/* A code object with symbols and no code, for inputs that name kernels but lack their code. */
#ifndef FORMAT_ROCPROF_STUB_ELF_H
#define FORMAT_ROCPROF_STUB_ELF_H

#include "base/bytes.h"
#include "code/object/image.h"

/* Builds it in the empty @elf. Its .text runs from 0 to @end. The symbols' sizes are ignored. */
void stub_elf_build(struct buffer *elf, const struct target *target,
		    const struct code_symbol *symbols, u32 count, u64 end);

#endif
