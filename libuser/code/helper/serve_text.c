// SPDX-License-Identifier: MIT
#include "code/helper/llvm.h"
#include "code/helper/services.h"

/* Loading takes more than a request may, and reads nothing of a stranger's. */
#define LLVM_LOAD_MEMORY GIB(4)

static int find_context(const struct text_request *request, struct llvm *llvm, void **context,
			struct diag *diag)
{
	int err;

	if (!llvm->disassemble) {
		limit_growth(LLVM_LOAD_MEMORY);
		err = llvm_load(llvm, diag);
		errno = 0; /* a library that was too large to load is no crash */
		if (err) {
			llvm->disassemble = NULL;
			return -ENOENT;
		}
	}
	return llvm_context(llvm, target_by_elf_mach(request->elf_mach), request->wave64, context,
			    diag);
}

int serve_text(struct cursor request, struct buffer *reply, struct diag *diag)
{
	static void *contexts[UINT8_MAX + 1][2];
	static struct llvm llvm;
	const struct text_request *head = (const void *)cursor_take(&request, sizeof(*head));
	void **context = &contexts[head->elf_mach][head->wave64];
	int err = *context ? 0 : find_context(head, &llvm, context, diag);

	while (!err && request.left) {
		u8 length = cursor_u8(&request);
		char text[DIAG_TEXT_MAX];

		if (llvm.disassemble(*context, cursor_take(&request, length), length, 0, text,
				     sizeof(text)) != length)
			*text = 0;
		buffer_add(reply, text, strlen(text) + 1);
	}
	return err;
}
