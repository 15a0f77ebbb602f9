/* SPDX-License-Identifier: MIT */
/*
 * LLVM's disassembler, found and loaded at run time so that nothing depends on it. These calls may
 * crash or exit, and free nothing: they are for the helper program.
 */
#ifndef CODE_HELPER_LLVM_H
#define CODE_HELPER_LLVM_H

#include <limits.h>

#include "base/diag.h"
#include "capture/target.h"

#define LLVM_FIX "install a newer libllvm package, or set SQTRACE_LLVM to the library's path"

struct llvm {
	char path[PATH_MAX];
	u32 version;
	void *(*create)(const char *triple, const char *cpu, const char *features, void *info,
			int tag_type, void *get_operand_info, void *look_up_symbol);
	size_t (*disassemble)(void *context, const u8 *bytes, u64 size, u64 pc, char *text,
			      size_t text_size);
};

/* The library that SQTRACE_LLVM names, else the newest that is installed. */
int llvm_load(struct llvm *llvm, struct diag *diag);

/* A context for llvm->disassemble(). */
int llvm_context(const struct llvm *llvm, const struct target *target, bool wave64, void **context,
		 struct diag *diag);

#endif
