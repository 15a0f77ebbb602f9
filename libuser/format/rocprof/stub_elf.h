/* SPDX-License-Identifier: MIT */
/* A code object with symbols and no code, for inputs that name their kernels but lack them. */
#ifndef FORMAT_ROCPROF_STUB_ELF_H
#define FORMAT_ROCPROF_STUB_ELF_H

#include "base/bytes.h"
#include "code/object/image.h"

/* Appends the ELF file to an empty @elf. Its code would end at @end; the symbols' sizes are unused. */
void stub_elf_build(struct buffer *elf, const struct target *target,
		    const struct code_symbol *symbols, u32 count, u64 end);

#endif
