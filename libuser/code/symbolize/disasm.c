// SPDX-License-Identifier: MIT
#include <stdio.h>

#include "code/helper/llvm.h"
#include "code/isa/encoding.h"
#include "code/isa/isa.h"
#include "code/symbolize/disasm.h"

/* Listings go on from where they start, so each request brings some instructions in advance. */
#define BATCH_MAX 32

int disassembler_check(struct helper *helper, const struct target *target, struct diag *diag)
{
	struct text_request request = { .elf_mach = target->elf_mach };
	struct buffer message = { 0 };
	int err;

	buffer_add(&message, &request, sizeof(request));
	err = helper_ask(helper, SERVICE_TEXT, 0, &message, diag);
	if (err == -ECHILD)
		diag_set(diag, "LLVM does not know %s: " LLVM_FIX, target->name);
	buffer_free(&message);
	return err;
}

void disassembler_preload(struct helper *helper, const struct target *target)
{
	struct text_request request = { .elf_mach = target->elf_mach };
	struct buffer message = { 0 };

	buffer_add(&message, &request, sizeof(request));
	helper_tell(helper, SERVICE_TEXT, &message);
	buffer_free(&message);
}

static bool is_supported(struct disassembler *disassembler, const struct target *target,
			 struct diag *diag)
{
	if (!disassembler->given_up && !disassembler->checked[target->elf_mach]) {
		int err = disassembler_check(disassembler->helper, target, diag);

		if (err)
			diag_warn(diag, "instructions are shown as raw words: %s", diag->error);
		disassembler->checked[target->elf_mach] = true;
		disassembler->supported[target->elf_mach] = !err;
		disassembler->given_up = err == -ENOENT || err == -ESRCH;
	}
	return disassembler->supported[target->elf_mach];
}

/* Text does not depend on an instruction's address. */
static struct hash key_of(const struct target *target, bool wave64, const u8 *bytes, size_t length)
{
	struct hash key = hash_bytes(bytes, length);

	key.high += (u64)target->elf_mach << 1 | wave64;
	return key;
}

/* Learns the text of the first instruction of @code, and of some after it. */
static void fetch(struct disassembler *disassembler, const struct target *target, bool wave64,
		  struct cursor code, struct diag *diag)
{
	struct text_request request = { target->elf_mach, wave64 };
	/* LLVM crashes on some invalid words. Asked about alone, each costs only its own text. */
	u32 limit = disassembler->has_crashed ? 1 : BATCH_MAX, count = 0;
	struct buffer message = { 0 };
	struct hash keys[BATCH_MAX];
	int err;

	buffer_add(&message, &request, sizeof(request));
	for (u32 i = 0; i < limit && code.left; i++) {
		u8 length = isa_decode(target, code.at, code.left).length;
		const u8 *bytes = cursor_take(&code, length);

		if (!bytes)
			break;
		keys[count] = key_of(target, wave64, bytes, length);
		if (memo_get(&disassembler->texts, keys[count]))
			continue;
		buffer_u8(&message, length);
		buffer_add(&message, bytes, length);
		count++;
	}
	err = helper_ask(disassembler->helper, SERVICE_TEXT, message.size, &message, diag);
	for (size_t i = 0, at = 0; !err && i < count && at < message.size; i++) {
		size_t size = strlen((char *)message.bytes + at) + 1;

		memo_put(&disassembler->texts, keys[i], message.bytes + at, size);
		at += size;
	}
	if (err == -ECHILD && count == 1)
		memo_put(&disassembler->texts, keys[0], "", 1);
	disassembler->has_crashed |= err == -ECHILD;
	disassembler->given_up = err && err != -ECHILD;
	if (disassembler->given_up)
		diag_warn(diag, "further instructions are shown as raw words: %s", diag->error);
	buffer_free(&message);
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

struct insn_text disassemble(struct disassembler *disassembler, const struct target *target,
			     bool wave64, const u8 *bytes, size_t size, struct diag *diag)
{
	struct insn insn = isa_decode(target, bytes, size);
	const char *text;
	struct hash key;

	if (size < insn.length || !is_supported(disassembler, target, diag))
		return raw_text(insn, bytes, size);
	key = key_of(target, wave64, bytes, insn.length);
	text = memo_get(&disassembler->texts, key);
	/* The second try follows a batch that crashed. */
	for (u32 tries = 0; !text && !disassembler->given_up && tries < 2; tries++) {
		fetch(disassembler, target, wave64, cursor_over(bytes, size), diag);
		text = memo_get(&disassembler->texts, key);
	}
	return text && *text ? trimmed(text) : raw_text(insn, bytes, size);
}
