// SPDX-License-Identifier: MIT
#include "unit/support.h"

#include "unit/record/pm4_machine.h"

#define GRBM_GFX_INDEX 0x30800
#define SH_REGISTERS 0xb000
#define UCONFIG_REGISTERS 0x30000
#define LONE_NOP 0xffff1000

struct machine {
	struct steps *steps;
	u32 bank;
	u32 header;
	const u8 *body;
	u32 words;
};

static u32 word(const struct machine *machine, u32 index)
{
	assert_in_range(index, 0, machine->words - 1);
	return get_le32(machine->body + index * sizeof(u32));
}

static void add(struct machine *machine, struct step step)
{
	if (step.kind == STEP_WRITE && step.reg == GRBM_GFX_INDEX) {
		machine->bank = step.value;
		return;
	}
	step.bank = machine->bank;
	step.resets_filter = machine->header & BIT(2);
	assert_non_null(vec_push(&machine->steps->list));
	*vec_last(&machine->steps->list) = step;
}

static void write_register(struct machine *machine, u32 reg, u32 value)
{
	add(machine, (struct step){ STEP_WRITE, .reg = reg, .value = value });
}

static void set_run(struct machine *machine, u32 space)
{
	for (u32 i = 1; i < machine->words; i++)
		write_register(machine, space + 4 * ((word(machine, 0) & 0xffff) + i - 1),
			       word(machine, i));
}

static void set_pairs(struct machine *machine, u32 space)
{
	for (u32 i = 0; i < machine->words; i += 2)
		write_register(machine, space + 4 * word(machine, i), word(machine, i + 1));
}

static void write_data(struct machine *machine)
{
	bool to_register = !FIELD_GET(GENMASK(11, 8), word(machine, 0));
	u32 stride = word(machine, 0) & BIT(16) ? 0 : 1;

	if (!to_register)
		add(machine, (struct step){ STEP_STORE, .value = word(machine, 3) });
	for (u32 i = 3; to_register && i < machine->words; i++)
		write_register(machine, 4 * (word(machine, 1) + stride * (i - 3)),
			       word(machine, i));
}

static void copy_data(struct machine *machine)
{
	enum {
		PRIVILEGED = 4,
		IMMEDIATE = 5
	};
	u32 from = FIELD_GET(GENMASK(3, 0), word(machine, 0));
	u32 to = FIELD_GET(GENMASK(11, 8), word(machine, 0));

	if (from == IMMEDIATE && to == PRIVILEGED)
		add(machine, (struct step){ STEP_WRITE, .reg = 4 * word(machine, 3),
					    .value = word(machine, 1), .privileged = true });
	else if (from == PRIVILEGED)
		add(machine, (struct step){ STEP_READ, .reg = 4 * word(machine, 1),
					    .value = word(machine, 0) });
	else
		add(machine, (struct step){ .kind = STEP_STORE });
}

static void wait_reg_mem(struct machine *machine)
{
	enum {
		EQUAL = 3,
		NOT_EQUAL = 4
	};
	u32 test = word(machine, 0);

	if ((test == EQUAL || test == NOT_EQUAL) && !word(machine, 3))
		add(machine, (struct step){ STEP_WAIT, .reg = 4 * word(machine, 1),
					    .value = test == NOT_EQUAL, .mask = word(machine, 4) });
	else
		add(machine, (struct step){ STEP_OTHER, .value = 0x3c });
}

static void run_packet(struct machine *machine)
{
	u32 opcode = FIELD_GET(GENMASK(15, 8), machine->header);

	switch (opcode) {
	case 0x10: /* NOP */
		break;
	case 0x37:
		write_data(machine);
		break;
	case 0x3c:
		wait_reg_mem(machine);
		break;
	case 0x40:
		copy_data(machine);
		break;
	case 0x46: /* EVENT_WRITE */
		add(machine, (struct step){ STEP_EVENT, .value = word(machine, 0) });
		break;
	case 0x58: /* ACQUIRE_MEM, which grew a word with gfx10 */
		add(machine, (struct step){ STEP_FLUSH,
					    .value = word(machine, machine->words == 7 ? 6 : 0) });
		break;
	case 0x76:
	case 0x79:
		set_run(machine, opcode == 0x76 ? SH_REGISTERS : UCONFIG_REGISTERS);
		break;
	case 0xba:
	case 0xbe:
		set_pairs(machine, opcode == 0xba ? SH_REGISTERS : UCONFIG_REGISTERS);
		break;
	default:
		add(machine, (struct step){ STEP_OTHER, .value = opcode });
	}
}

void pm4_run(const struct buffer *packets, struct steps *steps)
{
	struct cursor cursor = cursor_over(packets->bytes, packets->size);
	struct machine machine = { .steps = steps, .bank = BANK_ALL };

	while (cursor.left) {
		machine.header = cursor_u32(&cursor);
		assert_int_equal(machine.header >> 30, 3);
		if (machine.header == LONE_NOP)
			continue;
		machine.words = FIELD_GET(GENMASK(29, 16), machine.header) + 1;
		machine.body = cursor_take(&cursor, machine.words * sizeof(u32));
		assert_false(cursor.overrun);
		run_packet(&machine);
	}
	assert_int_equal(machine.bank, BANK_ALL);
}

void step_describe(const struct step *step, struct buffer *text)
{
	static const char *const names[] = { "write", "read",  "wait", "event",
					     "flush", "store", "other" };

	buffer_printf(text, "%s bank %08x reg %05x value %08x mask %08x%s", names[step->kind],
		      step->bank, step->reg, step->value, step->mask,
		      step->privileged ? " privileged" : "");
}
