// SPDX-License-Identifier: MIT
#include <stdio.h>

#include "base/bytes.h"
#include "base/vec.h"
#include "code/disasm.h"
#include "code/encoding.h"
#include "code/isa.h"
#include "code/llvm.h"

#define RAW_NOTICE "instructions are shown as raw words: %s"

struct dialect {
	const struct target *target;
	bool wave64;
	void *context; /* NULL if LLVM cannot serve it */
};

struct disassembler {
	bool tried, loaded;
	struct llvm llvm;
	VEC(struct dialect) dialects;
};

struct disassembler *disassembler_new(void)
{
	return calloc(1, sizeof(struct disassembler));
}

void disassembler_free(struct disassembler *disassembler)
{
	if (!disassembler)
		return;
	vec_for_each(dialect, &disassembler->dialects) {
		if (dialect->context)
			disassembler->llvm.dispose(dialect->context);
	}
	vec_free(&disassembler->dialects);
	free(disassembler);
}

static void *context_for(struct disassembler *disassembler, const struct target *target,
			 bool wave64, struct diag *diag)
{
	struct dialect *added;

	vec_for_each(dialect, &disassembler->dialects) {
		if (dialect->target == target && (dialect->wave64 == wave64 || !dialect->context))
			return dialect->context;
	}
	if (!disassembler->tried) {
		disassembler->tried = true;
		disassembler->loaded = !llvm_load(&disassembler->llvm, diag);
		if (!disassembler->loaded)
			diag_warn(diag, RAW_NOTICE, diag->error);
	}
	added = vec_push(&disassembler->dialects);
	if (!added)
		return NULL;
	*added = (struct dialect){ target, wave64, NULL };
	if (disassembler->loaded &&
	    llvm_context(&disassembler->llvm, target, wave64, &added->context, diag))
		diag_warn(diag, RAW_NOTICE, diag->error);
	return added->context;
}

static struct insn_text raw_text(struct insn insn, const u8 *bytes, size_t size)
{
	struct insn_text raw;
	char *at = raw.text + sprintf(raw.text, "<%s>", insn_class_name(insn.class));

	for (size_t i = 0; i + WORD_SIZE <= size; i += WORD_SIZE)
		at += sprintf(at, " %08x", get_le32(bytes + i));
	return raw;
}

struct insn_text disassemble(struct disassembler *disassembler, const struct target *target,
			     bool wave64, const u8 *bytes, size_t size, struct diag *diag)
{
	void *context = context_for(disassembler, target, wave64, diag);
	struct insn insn = isa_decode(target, bytes, size);
	struct insn_text result;
	size_t indent, length;

	size = min(size, (size_t)insn.length);
	if (!context || disassembler->llvm.disassemble(context, bytes, size, 0, result.text,
						       sizeof(result.text)) != insn.length)
		return raw_text(insn, bytes, size);

	indent = strspn(result.text, " \t");
	length = strlen(result.text + indent);
	memmove(result.text, result.text + indent, length);
	while (length && result.text[length - 1] == ' ')
		length--;
	result.text[length] = 0;
	return result;
}
