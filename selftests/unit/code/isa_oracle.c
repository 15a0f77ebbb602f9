// SPDX-License-Identifier: MIT
#include "unit/code/isa_oracle.h"

#include <signal.h>
#include <stdio.h>

#include "code/isa/mnemonic.h"
#include "code/helper/llvm.h"

static struct llvm llvm;
/* LLVM's contexts are never freed, so they are kept where a leak checker sees them. */
static void *contexts[UINT8_MAX + 1];

/* The bytes are read by opcode and LLVM's text by spelling, so each reading checks the other. */
static void check_text(const struct target *target, const u8 *bytes, size_t size, const char *text)
{
	struct insn insn = isa_decode(target, bytes, size), spelled = text_decode(target, text);
	struct wait_effect effect = isa_wait_effect(target, bytes, size);
	struct wait_effect spelled_effect = text_wait_effect(target, text);
	const struct target *oldest = text_oldest_target(text);

	if (insn.class != spelled.class || insn.flags != spelled.flags ||
	    insn.matrix_cycles != spelled.matrix_cycles ||
	    insn.access_bytes != spelled.access_bytes ||
	    (insn.class == INSN_BRANCH && insn.immediate != spelled.immediate))
		fail_msg("%s: %s is not %s with flags %#x, %u cycles, %u bytes and immediate %d",
			 target->name, text, insn_class_name(insn.class), insn.flags,
			 insn.matrix_cycles, insn.access_bytes, insn.immediate);
	/* LLVM hides the GDS bit from MI200 on, and has no name for some policies of atomics. */
	if (memcmp(&effect, &spelled_effect, sizeof(effect)) && !strstr(text, "th:0x") &&
	    !(target->cdna >= CDNA2 && effect.space == SPACE_LDS &&
	      (effect.raises & BIT(WAIT_EXPORT))) &&
	    !strstr(text, "ATOMIC_0x") && !strstr(text, "CASCADE"))
		fail_msg("%s: %s is not of space %u and kind %u, raising %#x and awaiting %#x",
			 target->name, text, effect.space, effect.kind, effect.raises,
			 effect.awaits);
	if (oldest && !target_is_rdna(target) &&
	    (target_is_rdna(oldest) || oldest->cdna > max(target->cdna, (enum cdna)CDNA2)))
		fail_msg("%s: %s is older than %s", target->name, text, oldest->name);
}

static sigjmp_buf before_llvm;
static volatile sig_atomic_t inside_llvm;

static void leave_llvm(int number)
{
	if (inside_llvm)
		siglongjmp(before_llvm, 1);
	signal(number, SIG_DFL);
}

/*
 * LLVM's complaint of a register out of range points into a dead stack frame, so whether it crashes
 * depends on how the caller was compiled. A crash counts as a rejection.
 */
static size_t ask_llvm(struct oracle *oracle, const u8 *bytes, size_t size)
{
	volatile size_t length = 0;

	inside_llvm = true;
	if (!sigsetjmp(before_llvm, false))
		length = llvm.disassemble(oracle->context, bytes, size, 0, oracle->text,
					  sizeof(oracle->text));
	inside_llvm = false;
	return length;
}

size_t oracle_check(struct oracle *oracle, const u8 *bytes, size_t size)
{
	const struct target *target = oracle->target;
	struct insn insn = isa_decode(target, bytes, size);
	struct encoding encoding = encoding_of(target, bytes, size);
	char *text = oracle->text;
	size_t length = ask_llvm(oracle, bytes, size);

	/* LLVM marks an operand that the hardware would not take with a comment. */
	if (!length || strstr(text, "/*") || !text[strspn(text, " \t")])
		return 0;
	if (insn.length != length)
		fail_msg("%s: %08x %08x: %s has %zu bytes, not %u", target->name, encoding.words[0],
			 encoding.words[1], text, length, insn.length);
	check_text(target, bytes, size, text + strspn(text, " \t"));

	oracle->agreed++;
	oracle->lengths[encoding.format] |= BIT(length / WORD_SIZE);
	return length;
}

struct oracle oracle_for(const struct target *target)
{
	struct oracle oracle = { .target = target };
	struct diag diag = { 0 };

	if (!llvm.create)
		assert_ok(llvm_load(&llvm, &diag), &diag);
	assert_true(llvm.version >= ORACLE_VERSION);
	sigaction(SIGSEGV, &(struct sigaction){ .sa_handler = leave_llvm, .sa_flags = SA_NODEFER },
		  NULL);
	if (!contexts[target->elf_mach])
		assert_ok(llvm_context(&llvm, target, false, &contexts[target->elf_mach], &diag),
			  &diag);
	oracle.context = contexts[target->elf_mach];
	return oracle;
}

struct words pack_words(const u32 words[INSN_MAX_LENGTH / WORD_SIZE])
{
	struct words packed;

	for (size_t i = 0; i < INSN_MAX_LENGTH / WORD_SIZE; i++)
		put_le32(packed.bytes + i * WORD_SIZE, words[i]);
	return packed;
}
