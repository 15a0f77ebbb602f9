// SPDX-License-Identifier: MIT
#include "decode/pc/sample_record.h"

#include <linux/sqtrace.h>

#include "base/bytes.h"

/* Byte offsets in ROCr's record. */
enum {
	AT_PC = 0x00,
	AT_EXEC = 0x08,
	AT_GROUP = 0x10,
	AT_WAVE = 0x1c,
	AT_HW_ID = 0x20,
	AT_SNAPSHOT = 0x24,
	AT_SNAPSHOT1 = 0x28,
	AT_SNAPSHOT2 = 0x2c,
	AT_TIMESTAMP = 0x30,
	AT_DISPATCH = 0x38,
	AT_DOORBELL = 0x3c,
};

/* A SAMPLES_RESOLVED record keeps the rest of ROCr's, and gives these words new meanings. */
enum {
	AT_OBJECT = 0x04,
	AT_FIELDS = 0x1c,
	AT_PLACE = 0x20,
	AT_ISSUE = 0x24,
	AT_PIPES = 0x28,
	AT_QUEUE = 0x3c,
};

#define SNAPSHOT_VALID BIT(0)
#define SNAPSHOT_GFX9_ERROR BIT(26)

/* gfx950 caught the wave between the halves of a 16-byte instruction, and reports the second. */
#define SNAPSHOT1_MID_MACRO BIT(31)
#define MACRO_HALF_SIZE 8

/* Bits of a record's 32-bit word that go to one member of struct sample. Lists end with zeros. */
struct bit_field {
	u8 member, size;
	u8 word, low, bits;
};

#define BITS(name, at, high, low)                                                              \
	{                                                                                      \
		offsetof(struct sample, name), sizeof(((struct sample *)NULL)->name), at, low, \
			(high) - (low) + 1                                                     \
	}

#define GROUP_BITS                                                            \
	BITS(group[0], AT_GROUP, 31, 0), BITS(group[1], AT_GROUP + 4, 31, 0), \
		BITS(group[2], AT_GROUP + 8, 31, 0)

static const struct bit_field rocr_header[] = {
	GROUP_BITS,
	BITS(wave_in_group, AT_WAVE, 5, 0),
	BITS(chiplet, AT_WAVE, 15, 8),
	BITS(dispatch, AT_DISPATCH, 24, 0),
	BITS(doorbell, AT_DOORBELL, 9, 0),
	{},
};

static const struct bit_field gfx9_hw_id[] = {
	BITS(slot, AT_HW_ID, 3, 0),
	BITS(simd, AT_HW_ID, 5, 4),
	BITS(pipe, AT_HW_ID, 7, 6),
	BITS(cu, AT_HW_ID, 11, 8),
	BITS(array, AT_HW_ID, 12, 12),
	BITS(engine, AT_HW_ID, 15, 13),
	BITS(group_slot, AT_HW_ID, 19, 16),
	BITS(vmid, AT_HW_ID, 23, 20),
	BITS(queue, AT_HW_ID, 26, 24),
	BITS(me, AT_HW_ID, 31, 30),
	{},
};

/* Not a register's layout: ROCr's trap handler packs HW_ID1 and HW_ID2 into one word. */
static const struct bit_field gfx12_hw_id[] = {
	BITS(slot, AT_HW_ID, 4, 0),
	BITS(queue, AT_HW_ID, 8, 5),
	BITS(cu, AT_HW_ID, 13, 10),
	BITS(simd, AT_HW_ID, 15, 14),
	BITS(array, AT_HW_ID, 16, 16),
	BITS(me, AT_HW_ID, 17, 17),
	BITS(engine, AT_HW_ID, 19, 18),
	BITS(pipe, AT_HW_ID, 21, 20),
	BITS(group_slot, AT_HW_ID, 27, 23),
	BITS(vmid, AT_HW_ID, 31, 28),
	{},
};

static const struct bit_field gfx9_snapshot_bits[] = {
	BITS(issued, AT_SNAPSHOT, 1, 1),	 BITS(dual_issue, AT_SNAPSHOT, 2, 2),
	BITS(type, AT_SNAPSHOT, 6, 3),		 BITS(reason, AT_SNAPSHOT, 9, 7),
	BITS(pipes_issued, AT_SNAPSHOT, 17, 10), BITS(pipes_stalled, AT_SNAPSHOT, 25, 18),
	BITS(wave_count, AT_SNAPSHOT1, 5, 0),	 {},
};

static const struct bit_field gfx12_snapshot_bits[] = {
	BITS(issued, AT_SNAPSHOT, 1, 1),
	BITS(type, AT_SNAPSHOT, 5, 2),
	BITS(reason, AT_SNAPSHOT, 8, 6),
	BITS(wave_count, AT_SNAPSHOT1, 5, 0),
	BITS(pipes_issued, AT_SNAPSHOT1, 12, 6),
	BITS(pipes_stalled, AT_SNAPSHOT1, 20, 14),
	{},
};

static const struct bit_field memory_bits[] = {
	BITS(memory[MEMORY_LOAD], AT_SNAPSHOT2, 5, 0),
	BITS(memory[MEMORY_STORE], AT_SNAPSHOT2, 11, 6),
	BITS(memory[MEMORY_BVH], AT_SNAPSHOT2, 14, 12),
	BITS(memory[MEMORY_SAMPLE], AT_SNAPSHOT2, 20, 15),
	BITS(memory[MEMORY_DS], AT_SNAPSHOT2, 26, 21),
	BITS(memory[MEMORY_KM], AT_SNAPSHOT2, 31, 27),
	{},
};

/* Part of the sqtrace.data format. */
static const struct bit_field resolved_bits[] = {
	GROUP_BITS,
	BITS(fields, AT_FIELDS, 15, 0),
	BITS(valid, AT_FIELDS, 16, 16),
	BITS(wave_in_group, AT_FIELDS, 31, 24),
	BITS(chiplet, AT_PLACE, 5, 0),
	BITS(engine, AT_PLACE, 10, 6),
	BITS(array, AT_PLACE, 11, 11),
	BITS(cu, AT_PLACE, 16, 12),
	BITS(simd, AT_PLACE, 18, 17),
	BITS(slot, AT_PLACE, 25, 19),
	BITS(vmid, AT_PLACE, 31, 26),
	BITS(issued, AT_ISSUE, 0, 0),
	BITS(dual_issue, AT_ISSUE, 1, 1),
	BITS(type, AT_ISSUE, 15, 8),
	BITS(reason, AT_ISSUE, 23, 16),
	BITS(wave_count, AT_ISSUE, 31, 24),
	BITS(pipes_issued, AT_PIPES, 9, 0),
	BITS(pipes_stalled, AT_PIPES, 25, 16),
	BITS(dispatch, AT_DISPATCH, 31, 0),
	BITS(me, AT_QUEUE, 7, 0),
	BITS(pipe, AT_QUEUE, 15, 8),
	BITS(queue, AT_QUEUE, 23, 16),
	BITS(group_slot, AT_QUEUE, 31, 24),
	{},
};

/* A stochastic record's snapshot words, and what the hardware's numbers in them stand for. */
struct snapshot_layout {
	const struct bit_field *bits;
	u32 error;
	bool has_memory;
	u8 types[16];
	u8 reasons[8];
	u8 pipes[8];
};

static const struct snapshot_layout gfx9_snapshot = {
	.bits = gfx9_snapshot_bits,
	.error = SNAPSHOT_GFX9_ERROR,
	.types = { ISSUE_VALU, ISSUE_MATRIX, ISSUE_SCALAR, ISSUE_TEX, ISSUE_LDS, ISSUE_FLAT,
		   ISSUE_EXPORT, ISSUE_MESSAGE, ISSUE_BARRIER, ISSUE_BRANCH_NOT_TAKEN,
		   ISSUE_BRANCH_TAKEN, ISSUE_JUMP, ISSUE_OTHER, ISSUE_NO_INST },
	.reasons = { NOT_ISSUED_NO_INSTRUCTION_AVAILABLE, NOT_ISSUED_ALU_DEPENDENCY,
		     NOT_ISSUED_WAITCNT, NOT_ISSUED_INTERNAL_INSTRUCTION, NOT_ISSUED_BARRIER_WAIT,
		     NOT_ISSUED_ARBITER_NOT_WIN, NOT_ISSUED_ARBITER_WIN_EX_STALL,
		     NOT_ISSUED_OTHER_WAIT },
	.pipes = { PIPE_MISC, PIPE_EXP, PIPE_FLAT, PIPE_LDS, PIPE_VMEM_TEX, PIPE_SCALAR,
		   PIPE_MATRIX, PIPE_VALU },
};

static const struct snapshot_layout gfx12_snapshot = {
	.bits = gfx12_snapshot_bits,
	.has_memory = true,
	.types = { ISSUE_VALU, ISSUE_SCALAR, ISSUE_TEX, ISSUE_LDS, ISSUE_LDS_DIRECT, ISSUE_EXPORT,
		   ISSUE_MESSAGE, ISSUE_BARRIER, ISSUE_BRANCH_NOT_TAKEN, ISSUE_BRANCH_TAKEN,
		   ISSUE_JUMP, ISSUE_OTHER, ISSUE_NO_INST, ISSUE_DUAL_VALU, ISSUE_FLAT,
		   ISSUE_MATRIX },
	.reasons = { NOT_ISSUED_NO_INSTRUCTION_AVAILABLE, NOT_ISSUED_ALU_DEPENDENCY,
		     NOT_ISSUED_WAITCNT, NOT_ISSUED_ARBITER_NOT_WIN, NOT_ISSUED_SLEEP_WAIT,
		     NOT_ISSUED_BARRIER_WAIT, NOT_ISSUED_OTHER_WAIT,
		     NOT_ISSUED_INTERNAL_INSTRUCTION },
	.pipes = { PIPE_BRMSG, PIPE_EXP, PIPE_LDS_DIRECT, PIPE_LDS, PIPE_VMEM_TEX, PIPE_SCALAR,
		   PIPE_VALU },
};

/* For other generations, ROCm defines only the fields of rocr_header. */
static const struct {
	const struct bit_field *hw_id;
	const struct snapshot_layout *snapshot;
} rocr_layouts[GENERATION_COUNT] = {
	[GFX9] = { gfx9_hw_id, &gfx9_snapshot },
	[GFX12] = { gfx12_hw_id, &gfx12_snapshot },
};

static void unpack_bits(struct sample *sample, const u8 *record, const struct bit_field *field)
{
	for (; field->size; field++) {
		u32 value = get_le32(record + field->word) >> field->low &
			    GENMASK(field->bits - 1, 0);
		void *member = (u8 *)sample + field->member;

		if (field->size == sizeof(u8))
			*(u8 *)member = (u8)value;
		else if (field->size == sizeof(u16))
			*(u16 *)member = (u16)value;
		else
			*(u32 *)member = value;
	}
}

static void pack_bits(u8 *record, const struct sample *sample, const struct bit_field *field)
{
	for (; field->size; field++) {
		const void *member = (const u8 *)sample + field->member;
		u8 *word = record + field->word;
		u32 value;

		if (field->size == sizeof(u8))
			value = *(const u8 *)member;
		else if (field->size == sizeof(u16))
			value = *(const u16 *)member;
		else
			value = *(const u32 *)member;
		put_le32(word, get_le32(word) | (value & GENMASK(field->bits - 1, 0))
							<< field->low);
	}
}

static u16 translate_pipes(const struct snapshot_layout *layout, u32 bits)
{
	u32 pipes = 0;

	for (; bits; bits &= bits - 1)
		pipes |= BIT(layout->pipes[__builtin_ctz(bits)]);
	return (u16)pipes;
}

static void unpack_snapshot(struct sample *sample, const u8 *record,
			    const struct snapshot_layout *layout)
{
	u32 flags = get_le32(record + AT_SNAPSHOT);

	sample->valid = (flags & SNAPSHOT_VALID) && !(flags & layout->error);
	sample->fields |= SAMPLE_HAS_ISSUE | SAMPLE_HAS_WAVE_COUNT;
	unpack_bits(sample, record, layout->bits);
	sample->type = layout->types[sample->type];
	sample->reason = layout->reasons[sample->reason];
	sample->pipes_issued = translate_pipes(layout, sample->pipes_issued);
	sample->pipes_stalled = translate_pipes(layout, sample->pipes_stalled);
	if (layout->has_memory) {
		sample->fields |= SAMPLE_HAS_MEMORY;
		unpack_bits(sample, record, memory_bits);
	}
}

static void unpack_rocr(struct sample *sample, const u8 *record, enum sample_format format,
			const struct target *target)
{
	const struct bit_field *hw_id = rocr_layouts[target->generation].hw_id;
	const struct snapshot_layout *snapshot = rocr_layouts[target->generation].snapshot;

	sample->fields = SAMPLE_HAS_GROUP | SAMPLE_HAS_DISPATCH | SAMPLE_HAS_DOORBELL;
	unpack_bits(sample, record, rocr_header);
	if (hw_id) {
		sample->fields |= SAMPLE_HAS_PLACE | SAMPLE_HAS_QUEUE;
		unpack_bits(sample, record, hw_id);
	}
	if (format == SAMPLES_STOCHASTIC_MEMORY)
		unpack_snapshot(sample, record, &gfx12_snapshot);
	if (format != SAMPLES_STOCHASTIC || !snapshot)
		return;
	unpack_snapshot(sample, record, snapshot);
	if (target->cdna == CDNA4 && (get_le32(record + AT_SNAPSHOT1) & SNAPSHOT1_MID_MACRO))
		sample->pc -= MACRO_HALF_SIZE;
}

static void unpack_module(struct sample *sample, const u8 *record, const struct target *target)
{
	sample->fields = SAMPLE_HAS_PLACE | (target->cdna >= CDNA3 ? SAMPLE_HAS_CHIPLET : 0);
	if (get_le32(record + AT_EXEC) == SQTRACE_UNREADABLE ||
	    get_le32(record + AT_EXEC + sizeof(u32)) == SQTRACE_UNREADABLE) {
		sample->fields |= SAMPLE_LACKS_EXEC;
		sample->exec_mask = 0;
	}
	sample->chiplet = record[offsetof(struct sqtrace_wave_sample, xcc)];
	sample->time = sample->timestamp;
	sample->vmid = record[offsetof(struct sqtrace_wave_sample, vmid)];
	sample->engine = record[offsetof(struct sqtrace_wave_sample, engine)];
	sample->array = record[offsetof(struct sqtrace_wave_sample, array)];
	sample->cu = record[offsetof(struct sqtrace_wave_sample, cu)];
	sample->simd = record[offsetof(struct sqtrace_wave_sample, simd)];
	sample->slot = record[offsetof(struct sqtrace_wave_sample, slot)];
}

static void unpack_resolved(struct sample *sample, const u8 *record)
{
	sample->time = sample->timestamp;
	unpack_bits(sample, record, resolved_bits);
	unpack_bits(sample, record, memory_bits);
	if (sample->type >= ISSUE_TYPE_COUNT)
		sample->type = ISSUE_NONE;
	if (sample->reason >= NOT_ISSUED_COUNT)
		sample->reason = NOT_ISSUED_NONE;
	if (sample->fields & SAMPLE_HAS_OBJECT) {
		sample->pc = get_le32(record + AT_PC);
		sample->object_number = get_le32(record + AT_OBJECT);
	}
}

_Static_assert(sizeof(struct sqtrace_wave_sample) == SAMPLE_RECORD_SIZE &&
		       offsetof(struct sqtrace_wave_sample, pc) == AT_PC &&
		       offsetof(struct sqtrace_wave_sample, exec) == AT_EXEC &&
		       offsetof(struct sqtrace_wave_sample, timestamp_ns) == AT_TIMESTAMP,
	       "every layout shares these fields");

void sample_unpack(struct sample *sample, const u8 *record, enum sample_format format,
		   const struct target *target)
{
	*sample = (struct sample){
		.valid = true,
		.pc = get_le64(record + AT_PC),
		.exec_mask = get_le64(record + AT_EXEC),
		.timestamp = get_le64(record + AT_TIMESTAMP),
	};
	if (format == SAMPLES_MODULE)
		unpack_module(sample, record, target);
	else if (format == SAMPLES_RESOLVED)
		unpack_resolved(sample, record);
	else
		unpack_rocr(sample, record, format, target);
}

u32 sample_pasid(const u8 *record)
{
	return get_le32(record + offsetof(struct sqtrace_wave_sample, pasid));
}

void sample_pack(u8 *record, const struct sample *sample)
{
	memset(record, 0, SAMPLE_RECORD_SIZE);
	put_le64(record + AT_PC, sample->pc);
	if (sample->fields & SAMPLE_HAS_OBJECT)
		put_le32(record + AT_OBJECT, sample->object_number);
	put_le64(record + AT_EXEC, sample->exec_mask);
	put_le64(record + AT_TIMESTAMP, sample->timestamp);
	pack_bits(record, sample, resolved_bits);
	pack_bits(record, sample, memory_bits);
}
