// SPDX-License-Identifier: MIT
/*
 * Finds a function's caller from the .eh_frame tables of x86-64. backtrace() would load libgcc,
 * parse those tables again for each frame of each launch, and follow a wrong one into a crash.
 * Here a table is read once for each address, and no read leaves its segment or the thread's stack.
 */
#include "unwind.h"

enum {
	REGISTER_FP = 6,
	REGISTER_SP = 7,
	REGISTER_RETURN = 16
};

/* From DWARF and the Linux Standard Base. The first three hold an operand in their low bits. */
enum {
	CFA_ADVANCE = 0x40,
	CFA_OFFSET = 0x80,
	CFA_RESTORE = 0xc0,
	CFA_NOP = 0x00,
	CFA_ADVANCE1 = 0x02,
	CFA_ADVANCE2,
	CFA_ADVANCE4,
	CFA_OFFSET_EXTENDED,
	CFA_RESTORE_EXTENDED,
	CFA_UNDEFINED,
	CFA_SAME_VALUE,
	CFA_REGISTER,
	CFA_REMEMBER_STATE,
	CFA_RESTORE_STATE,
	CFA_DEFINE,
	CFA_DEFINE_REGISTER,
	CFA_DEFINE_OFFSET,
	CFA_DEFINE_EXPRESSION,
	CFA_EXPRESSION,
	CFA_OFFSET_SIGNED,
	CFA_ARGUMENTS_SIZE = 0x2e,
};

#define CFA_OPERAND 0x3f
#define OP_DEREF 0x06
#define OP_FP_PLUS (0x70 + REGISTER_FP)
/* Version 1, and the 4-byte pointer, count and sorted table that every linker writes. */
#define USUAL_INDEX_HEADER 0x3b031b01
#define POINTER_WIDTH_BITS 0x07
#define REMEMBERED_MAX 8

/* A function's table, while it is run from the function's start as far as @pc. */
struct program {
	uintptr_t at, pc;
	u64 code_step;
	s64 data_step;
	size_t pointer_size;
	struct unwind_rule rule, initial, remembered[REMEMBERED_MAX];
	u32 remembered_count;
};

struct cursor module_memory(const struct dl_phdr_info *module, uintptr_t address)
{
	for (u32 i = 0; i < module->dlpi_phnum; i++) {
		const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
		uintptr_t offset = address - module->dlpi_addr - segment->p_vaddr;

		if (segment->p_type == PT_LOAD && (segment->p_flags & PF_R) &&
		    offset < segment->p_memsz)
			return cursor_over((const void *)address, segment->p_memsz - offset);
	}
	return (struct cursor){ .overrun = true };
}

static struct cursor take_block(struct cursor *in, u64 size)
{
	const u8 *bytes = cursor_take(in, size);

	return bytes ? cursor_over(bytes, size) : (struct cursor){ .overrun = true };
}

static s64 take_signed(struct cursor *in)
{
	size_t before = in->left;
	u64 value = cursor_varint(in), bits = (before - in->left) * VARINT_BITS;

	return (s64)(bits && bits < 64 && value >> (bits - 1) ? value | UINT64_MAX << bits : value);
}

static s32 scaled(const struct program *program, u64 steps)
{
	return (s32)(steps * (u64)program->data_step);
}

static size_t pointer_size(u8 encoding)
{
	return encoding & POINTER_WIDTH_BITS ? BIT((encoding & POINTER_WIDTH_BITS) - 1) : 8;
}

static enum unwind_base base_of(u64 number)
{
	return number == REGISTER_SP ? BASE_SP : number == REGISTER_FP ? BASE_FP : BASE_UNKNOWN;
}

static void save(struct unwind_rule *rule, u64 number, enum unwind_base base, s32 offset)
{
	if (number == REGISTER_FP)
		rule->fp = (struct unwind_slot){ base, offset };
	else if (number == REGISTER_RETURN)
		rule->pc = (struct unwind_slot){ base, offset };
}

static void restore(struct program *program, u64 number)
{
	struct unwind_slot slot = number == REGISTER_FP ? program->initial.fp : program->initial.pc;

	save(&program->rule, number, slot.base, slot.offset);
}

/* Compilers write one kind, in a function that aligns its stack: "fp + offset", perhaps loaded. */
static struct unwind_slot take_expression(struct cursor *in)
{
	struct cursor code = take_block(in, cursor_varint(in));
	struct unwind_slot slot = { cursor_u8(&code) == OP_FP_PLUS ? BASE_FP : BASE_UNKNOWN, 0 };

	slot.offset = (s32)take_signed(&code);
	if (slot.base == BASE_FP && code.left == 1 && *code.at == OP_DEREF)
		slot.base = BASE_LOADED_FROM_FP;
	else if (code.left)
		slot.base = BASE_UNKNOWN;
	return slot;
}

/* These start with the number of the register whose place they give. */
static void run_register_step(struct program *program, u8 code, struct cursor *in)
{
	struct unwind_slot slot = { BASE_UNKNOWN, 0 };
	u64 number = cursor_varint(in);

	if (code == CFA_RESTORE_EXTENDED) {
		restore(program, number);
		return;
	}
	if (code == CFA_OFFSET_EXTENDED)
		slot = (struct unwind_slot){ BASE_CFA, scaled(program, cursor_varint(in)) };
	else if (code == CFA_OFFSET_SIGNED)
		slot = (struct unwind_slot){ BASE_CFA, scaled(program, (u64)take_signed(in)) };
	else if (code == CFA_EXPRESSION)
		slot = take_expression(in);
	else if (code == CFA_REGISTER)
		cursor_varint(in);
	else
		slot.base = code == CFA_SAME_VALUE ? BASE_UNCHANGED : BASE_UNDEFINED;
	save(&program->rule, number, slot.base, slot.offset);
}

/* False for what is not understood. */
static bool run_step(struct program *program, struct cursor *in)
{
	struct unwind_rule *rule = &program->rule;
	u8 code = cursor_u8(in);

	switch (code & ~CFA_OPERAND ?: code) {
	case CFA_NOP:
		break;
	case CFA_ADVANCE:
		program->at += (code & CFA_OPERAND) * program->code_step;
		break;
	case CFA_ADVANCE1:
		program->at += cursor_u8(in) * program->code_step;
		break;
	case CFA_ADVANCE2:
		program->at += cursor_u16(in) * program->code_step;
		break;
	case CFA_ADVANCE4:
		program->at += cursor_u32(in) * program->code_step;
		break;
	case CFA_OFFSET:
		save(rule, code & CFA_OPERAND, BASE_CFA, scaled(program, cursor_varint(in)));
		break;
	case CFA_RESTORE:
		restore(program, code & CFA_OPERAND);
		break;
	case CFA_OFFSET_EXTENDED ... CFA_REGISTER:
	case CFA_EXPRESSION:
	case CFA_OFFSET_SIGNED:
		run_register_step(program, code, in);
		break;
	case CFA_REMEMBER_STATE:
		if (program->remembered_count == REMEMBERED_MAX)
			return false;
		program->remembered[program->remembered_count++] = *rule;
		break;
	case CFA_RESTORE_STATE:
		if (!program->remembered_count)
			return false;
		*rule = program->remembered[--program->remembered_count];
		break;
	case CFA_DEFINE:
		rule->cfa.base = base_of(cursor_varint(in));
		fallthrough;
	case CFA_DEFINE_OFFSET:
		rule->cfa.offset = (s32)cursor_varint(in);
		break;
	case CFA_DEFINE_REGISTER:
		rule->cfa.base = base_of(cursor_varint(in));
		break;
	case CFA_DEFINE_EXPRESSION:
		rule->cfa = take_expression(in);
		break;
	case CFA_ARGUMENTS_SIZE:
		cursor_varint(in);
		break;
	default:
		return false;
	}
	return true;
}

static bool run(struct program *program, struct cursor in)
{
	while (in.left && program->at <= program->pc) {
		if (!run_step(program, &in))
			return false;
	}
	return !in.overrun;
}

/* The CIE, which many functions share. A signal handler's return ('S') is not followed. */
static bool run_common_part(struct program *program, struct cursor memory)
{
	struct cursor in = take_block(&memory, cursor_u32(&memory)), extras;
	const char *letters;

	cursor_take(&in, sizeof(u32) + sizeof(u8));
	letters = (const char *)in.at;
	if (cursor_u8(&in) != 'z')
		return false;
	while (cursor_u8(&in))
		;
	program->code_step = cursor_varint(&in);
	program->data_step = take_signed(&in);
	if (cursor_u8(&in) != REGISTER_RETURN)
		return false;
	extras = take_block(&in, cursor_varint(&in));
	while (*++letters) {
		size_t size = pointer_size(cursor_u8(&extras));

		if (*letters == 'R')
			program->pointer_size = size;
		else if (*letters == 'P')
			cursor_take(&extras, size);
		else if (*letters != 'L')
			return false;
	}
	return run(program, in);
}

/* The FDE of the last function that starts no later than the pc. Notes that start. */
static struct cursor find_function(const struct dl_phdr_info *module, struct program *program)
{
	const struct {
		s32 start, entry;
	} * table;
	uintptr_t index = 0;
	struct cursor in;
	u32 count, after;

	for (u32 i = 0; i < module->dlpi_phnum; i++) {
		if (module->dlpi_phdr[i].p_type == PT_GNU_EH_FRAME)
			index = module->dlpi_addr + module->dlpi_phdr[i].p_vaddr;
	}
	in = module_memory(module, index);
	if (cursor_u32(&in) != USUAL_INDEX_HEADER)
		return (struct cursor){ .overrun = true };
	cursor_u32(&in);
	count = cursor_u32(&in);
	table = (const void *)cursor_take(&in, count * sizeof(*table));
	after = bisect(at, 0, table ? count : 0, index + (uintptr_t)table[at].start <= program->pc);
	if (!after)
		return (struct cursor){ .overrun = true };
	program->at = index + (uintptr_t)table[after - 1].start;
	in = module_memory(module, index + (uintptr_t)table[after - 1].entry);
	return take_block(&in, cursor_u32(&in));
}

struct unwind_rule unwind_find_rule(const struct dl_phdr_info *module, uintptr_t pc)
{
	struct program program = { .pc = pc, .pointer_size = 8, .rule.fp.base = BASE_UNCHANGED };
	struct cursor in = find_function(module, &program), length;
	uintptr_t common = (uintptr_t)in.at;

	common -= cursor_u32(&in);
	if (in.overrun || !run_common_part(&program, module_memory(module, common)))
		return (struct unwind_rule){};
	program.initial = program.rule;
	cursor_take(&in, program.pointer_size);
	length = take_block(&in, program.pointer_size);
	take_block(&in, cursor_varint(&in));
	if (pc - program.at >= cursor_u32(&length) || !run(&program, in))
		return (struct unwind_rule){};
	return program.rule;
}

/* Everything from @frame's stack pointer to the stack's end is mapped. Gives 0 for any other place. */
__attribute__((no_sanitize("address", "thread"))) static uintptr_t load(
	const struct unwind_frame *frame, uintptr_t address)
{
	if (address < frame->sp || address >= frame->stack_end || address % sizeof(uintptr_t))
		return 0;
	return *(const uintptr_t *)address;
}

static uintptr_t address_of(const struct unwind_frame *frame, struct unwind_slot slot,
			    uintptr_t cfa)
{
	switch (slot.base) {
	case BASE_CFA:
		return cfa + (uintptr_t)slot.offset;
	case BASE_SP:
		return frame->sp + (uintptr_t)slot.offset;
	case BASE_FP:
		return frame->fp + (uintptr_t)slot.offset;
	case BASE_LOADED_FROM_FP:
		return load(frame, frame->fp + (uintptr_t)slot.offset);
	default:
		return 0;
	}
}

bool unwind_step(struct unwind_frame *frame, const struct unwind_rule *rule)
{
	uintptr_t cfa = address_of(frame, rule->cfa, 0);

	if (cfa <= frame->sp || cfa > frame->stack_end)
		return false;
	frame->pc = load(frame, address_of(frame, rule->pc, cfa));
	if (rule->fp.base != BASE_UNCHANGED)
		frame->fp = load(frame, address_of(frame, rule->fp, cfa));
	frame->sp = cfa;
	return frame->pc;
}
