/* SPDX-License-Identifier: MIT */
/*
 * LLVM crashes on some invalid instructions, prints, and exits when it does not know a GPU. So it
 * runs in a child process, where that costs only one answer.
 */
#ifndef CODE_SYMBOLIZE_LLVM_CHILD_H
#define CODE_SYMBOLIZE_LLVM_CHILD_H

#include "base/diag.h"
#include "code/isa/isa.h"
#include "code/symbolize/child.h"

struct llvm_request {
	const struct target *target;
	bool wave64;
	u8 size; /* 0 asks only whether LLVM can serve the target */
	u8 bytes[INSN_MAX_LENGTH];
};

enum llvm_status {
	LLVM_DONE,
	LLVM_REJECTED, /* no instruction, or one of another length */
	LLVM_CRASHED,
	LLVM_UNSUPPORTED, /* for this and the next, the text says why */
	LLVM_MISSING,
};

struct llvm_reply {
	enum llvm_status status;
	char text[DIAG_TEXT_MAX];
};

/* Starts the child if none is running. */
void llvm_child_ask(struct child *child, const struct llvm_request *request,
		    struct llvm_reply *reply);

#endif
