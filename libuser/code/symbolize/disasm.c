// SPDX-License-Identifier: MIT
#include <stdio.h>

#include "base/bytes.h"
#include "base/hash.h"
#include "base/map.h"
#include "base/vec.h"
#include "code/isa/encoding.h"
#include "code/symbolize/disasm.h"
#include "code/symbolize/llvm.h"
#include "code/symbolize/llvm_child.h"

#define RAW_NOTICE "instructions are shown as raw words: "
/* Each costs the time that LLVM takes to load. */
#define CRASHES_MAX 64

struct disassembler {
	struct child child;
	bool given_up;
	u32 crashes;
	struct map supported; /* by target */
	struct map offsets;   /* into @texts, by a request's hash */
	struct buffer texts;
};

struct disassembler *disassembler_new(void)
{
	return calloc(1, sizeof(struct disassembler));
}

void disassembler_free(struct disassembler *disassembler)
{
	if (!disassembler)
		return;
	child_stop(&disassembler->child);
	map_free(&disassembler->supported);
	map_free(&disassembler->offsets);
	buffer_free(&disassembler->texts);
	free(disassembler);
}

/* Gives whether there is text in @reply. */
static bool ask(struct disassembler *disassembler, const struct llvm_request *request,
		struct llvm_reply *reply, struct diag *diag)
{
	if (disassembler->given_up)
		return false;
	llvm_child_ask(&disassembler->child, request, reply);
	if (reply->status >= LLVM_UNSUPPORTED)
		diag_warn(diag, RAW_NOTICE "%s", reply->text);
	if (reply->status == LLVM_CRASHED && !request->size)
		diag_warn(diag, RAW_NOTICE "LLVM does not know %s: " LLVM_FIX,
			  request->target->name);
	if (reply->status == LLVM_CRASHED && ++disassembler->crashes == CRASHES_MAX)
		diag_warn(diag, "further " RAW_NOTICE "LLVM has crashed on %u of them",
			  CRASHES_MAX);
	disassembler->given_up = reply->status == LLVM_MISSING ||
				 disassembler->crashes == CRASHES_MAX;
	return reply->status == LLVM_DONE;
}

static bool is_supported(struct disassembler *disassembler, const struct target *target,
			 struct diag *diag)
{
	u32 supported = map_get(&disassembler->supported, target->elf_mach, 0);
	struct llvm_request request;
	struct llvm_reply reply;

	if (supported != NO_INDEX)
		return supported;
	memset(&request, 0, sizeof(request));
	request.target = target;
	supported = ask(disassembler, &request, &reply, diag);
	return !map_set(&disassembler->supported, target->elf_mach, 0, supported) && supported;
}

static struct insn_text raw_text(struct insn insn, const u8 *bytes, size_t size)
{
	struct insn_text raw;
	char *at = raw.text + sprintf(raw.text, "<%s>", insn_class_name(insn.class));

	for (size_t i = 0; i + WORD_SIZE <= min(size, (size_t)insn.length); i += WORD_SIZE)
		at += sprintf(at, " %08x", get_le32(bytes + i));
	return raw;
}

static struct insn_text trimmed(const char *text)
{
	struct insn_text result;
	size_t length;

	text += strspn(text, " \t");
	length = strnlen(text, sizeof(result.text) - 1);
	while (length && text[length - 1] == ' ')
		length--;
	memcpy(result.text, text, length);
	result.text[length] = 0;
	return result;
}

/* Text does not depend on an instruction's address, so the child is asked about each only once. */
struct insn_text disassemble(struct disassembler *disassembler, const struct target *target,
			     bool wave64, const u8 *bytes, size_t size, struct diag *diag)
{
	struct insn insn = isa_decode(target, bytes, size);
	struct buffer *texts = &disassembler->texts;
	struct llvm_request request;
	struct llvm_reply reply;
	struct insn_text result;
	struct hash key;
	u32 offset;

	if (size < insn.length || !is_supported(disassembler, target, diag))
		return raw_text(insn, bytes, size);

	memset(&request, 0, sizeof(request));
	request.target = target;
	request.wave64 = wave64;
	request.size = insn.length;
	memcpy(request.bytes, bytes, insn.length);
	key = hash_bytes(&request, sizeof(request));
	offset = map_get(&disassembler->offsets, key.low, key.high);
	if (offset != NO_INDEX)
		return trimmed((const char *)texts->bytes + offset);

	result = ask(disassembler, &request, &reply, diag) ? trimmed(reply.text)
							   : raw_text(insn, bytes, size);
	offset = (u32)texts->size;
	buffer_add(texts, result.text, strlen(result.text) + 1);
	if (!texts->failed && texts->size < NO_INDEX)
		texts->failed = map_set(&disassembler->offsets, key.low, key.high, offset);
	return result;
}
