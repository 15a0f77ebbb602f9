// SPDX-License-Identifier: MIT
#include "code/isa/access.h"

#define GFX12_FLAT_SEGMENT GENMASK(25, 24)
#define GFX12_ATOMIC_RETURNS BIT(20) /* in the second word */

/* The bits of a wait's immediate that hold one counter's threshold. */
struct wait_field {
	u16 low, high;
};

/* clang-format off */
#define FIELD(high, low) { GENMASK(high, low), 0 }
#define SPLIT_VMCNT { GENMASK(3, 0), GENMASK(15, 14) }
#define WHOLE FIELD(15, 0)

static const struct wait_row {
	struct opcode_range opcodes;
	struct wait_field fields[WAIT_COUNTER_COUNT];
} waits[] = {
	{ { ON_GFX9,    FORMAT_SOPP, 12, 12 }, { [WAIT_LOAD] = SPLIT_VMCNT,
		[WAIT_EXPORT] = FIELD(6, 4), [WAIT_LDS] = FIELD(11, 8) } },
	{ { ON_GFX10,   FORMAT_SOPP, 12, 12 }, { [WAIT_LOAD] = SPLIT_VMCNT,
		[WAIT_EXPORT] = FIELD(6, 4), [WAIT_LDS] = FIELD(13, 8) } },
	{ { ON_GFX11,   FORMAT_SOPP,  9,  9 }, { [WAIT_LOAD] = FIELD(15, 10),
		[WAIT_EXPORT] = FIELD(2, 0), [WAIT_LDS] = FIELD(9, 4) } },

	{ { ON_GFX10,   FORMAT_SOPK, 23, 23 }, { [WAIT_STORE] = WHOLE } },
	{ { ON_GFX10,   FORMAT_SOPK, 24, 24 }, { [WAIT_LOAD] = WHOLE } },
	{ { ON_GFX10,   FORMAT_SOPK, 25, 25 }, { [WAIT_EXPORT] = WHOLE } },
	{ { ON_GFX10,   FORMAT_SOPK, 26, 26 }, { [WAIT_LDS] = WHOLE } },
	{ { ON_GFX11,   FORMAT_SOPK, 24, 24 }, { [WAIT_STORE] = WHOLE } },
	{ { ON_GFX11,   FORMAT_SOPK, 25, 25 }, { [WAIT_LOAD] = WHOLE } },
	{ { ON_GFX11,   FORMAT_SOPK, 26, 26 }, { [WAIT_EXPORT] = WHOLE } },
	{ { ON_GFX11,   FORMAT_SOPK, 27, 27 }, { [WAIT_LDS] = WHOLE } },

	{ { ON_GFX12,   FORMAT_SOPP, 64, 64 }, { [WAIT_LOAD] = WHOLE } },
	{ { ON_GFX12,   FORMAT_SOPP, 65, 65 }, { [WAIT_STORE] = WHOLE } },
	{ { ON_GFX12,   FORMAT_SOPP, 66, 66 }, { [WAIT_SAMPLE] = WHOLE } },
	{ { ON_GFX12,   FORMAT_SOPP, 67, 67 }, { [WAIT_BVH] = WHOLE } },
	{ { ON_GFX12,   FORMAT_SOPP, 68, 68 }, { [WAIT_EXPORT] = WHOLE } },
	{ { ON_GFX12,   FORMAT_SOPP, 70, 70 }, { [WAIT_LDS] = WHOLE } },
	{ { ON_GFX12,   FORMAT_SOPP, 71, 71 }, { [WAIT_SCALAR] = WHOLE } },
	{ { ON_GFX12,   FORMAT_SOPP, 72, 72 }, { [WAIT_LOAD] = { PAIRED_WAIT_OTHER, 0 },
		[WAIT_LDS] = { PAIRED_WAIT_LDS, 0 } } },
	{ { ON_GFX12,   FORMAT_SOPP, 73, 73 }, { [WAIT_STORE] = { PAIRED_WAIT_OTHER, 0 },
		[WAIT_LDS] = { PAIRED_WAIT_LDS, 0 } } },
};

/* s_wait_idle, and gfx12's s_waitcnt, which ignores its operand. */
static const struct opcode_range waits_for_all[] = {
	{ ON_GFX10, FORMAT_SOPP, 34, 34 },
	{ ON_GFX11, FORMAT_SOPP, 10, 10 },
	{ ON_GFX12, FORMAT_SOPP,  9, 10 },
};

/* The highest value of each counter; 0 where a family lacks it. */
static const u8 counter_maxima[ISA_FAMILY_COUNT][WAIT_COUNTER_COUNT] = {
	/*              load store LDS export scalar sample BVH */
	[ISA_GFX9]  = { 63,   0,   15, 7 },
	[ISA_GFX10] = { 63,  63,   63, 7 },
	[ISA_GFX11] = { 63,  63,   63, 7 },
	[ISA_GFX12] = { 63,  63,   63, 7,     31,    63,    7 },
};
/* clang-format on */

/* Masks in an instruction's first word: an atomic returns a value, FLAT's segment, DS uses GDS. */
static const struct {
	u32 buffer_returns, flat_returns, image_returns, flat_segment, gds;
} modifiers[ISA_FAMILY_COUNT] = {
	[ISA_GFX9] = { BIT(14), BIT(16), BIT(13), GENMASK(15, 14), BIT(16) },
	[ISA_GFX10] = { BIT(14), BIT(16), BIT(13), GENMASK(15, 14), BIT(17) },
	[ISA_GFX11] = { BIT(14), BIT(14), BIT(14), GENMASK(17, 16), BIT(17) },
	[ISA_GFX12] = { 0, 0, 0, GFX12_FLAT_SEGMENT, 0 },
};

static u32 field_value(struct wait_field field, u32 immediate)
{
	u32 value = FIELD_GET(field.low, immediate);

	if (field.high)
		value |= FIELD_GET(field.high, immediate) << __builtin_popcount(field.low);
	return value;
}

/* A threshold that the counter cannot pass is how assembly says "do not wait for this one". */
void wait_effect_await(struct wait_effect *effect, enum isa_family family, u32 counter,
		       u32 threshold)
{
	if (threshold >= counter_maxima[family][counter])
		return;
	effect->awaits |= (u8)BIT(counter);
	effect->thresholds[counter] = (u8)threshold;
}

static void find_waits(const struct encoding *encoding, struct wait_effect *effect)
{
	u32 immediate = FIELD_GET(SCALAR_IMMEDIATE, encoding->words[0]);

	if (encoding_among(encoding, waits_for_all, ARRAY_SIZE(waits_for_all))) {
		for (u32 i = 0; i < WAIT_COUNTER_COUNT; i++)
			wait_effect_await(effect, encoding->family, i, 0);
		return;
	}
	for (const struct wait_row *row = waits; row < waits + ARRAY_SIZE(waits); row++) {
		if (!encoding_in(encoding, &row->opcodes))
			continue;
		for (u32 i = 0; i < WAIT_COUNTER_COUNT; i++) {
			if (row->fields[i].low)
				wait_effect_await(effect, encoding->family, i,
						  field_value(row->fields[i], immediate));
		}
	}
}

static enum access_space space_of(const struct encoding *encoding, enum memory_operation operation)
{
	static const u8 segments[] = { SPACE_FLAT, SPACE_SCRATCH, SPACE_GLOBAL, SPACE_GLOBAL };
	static const u8 by_format[FORMAT_COUNT] = {
		[FORMAT_SMEM] = SPACE_SCALAR,	[FORMAT_DS] = SPACE_LDS,
		[FORMAT_LDSDIR] = SPACE_LDS,	[FORMAT_MUBUF] = SPACE_BUFFER,
		[FORMAT_MTBUF] = SPACE_BUFFER,	[FORMAT_MIMG] = SPACE_IMAGE,
		[FORMAT_VSAMPLE] = SPACE_IMAGE, [FORMAT_EXP] = SPACE_EXPORT,
	};

	if (operation == MEMORY_MESSAGE)
		return SPACE_MESSAGE;
	if (encoding->format == FORMAT_FLAT)
		return segments[FIELD_GET(modifiers[encoding->family].flat_segment,
					  encoding->words[0])];
	return by_format[encoding->format];
}

static bool atomic_returns(const struct encoding *encoding)
{
	if (encoding->family == ISA_GFX12)
		return encoding->words[1] & GFX12_ATOMIC_RETURNS;
	if (encoding->format == FORMAT_FLAT)
		return encoding->words[0] & modifiers[encoding->family].flat_returns;
	if (encoding->format == FORMAT_MIMG)
		return encoding->words[0] & modifiers[encoding->family].image_returns;
	return encoding->words[0] & modifiers[encoding->family].buffer_returns;
}

static enum wait_counter vector_counter(const struct access *access)
{
	enum memory_operation operation = access->operation;

	if (access->family == ISA_GFX9)
		return WAIT_LOAD;
	if (operation == MEMORY_STORE || operation == MEMORY_WRITE_BACK ||
	    (operation == MEMORY_ATOMIC && !access->returns))
		return WAIT_STORE;
	if (access->family != ISA_GFX12)
		return WAIT_LOAD;
	if (access->uses_sampler)
		return WAIT_SAMPLE;
	return operation == MEMORY_BVH ? WAIT_BVH : WAIT_LOAD;
}

static u32 counters_raised(const struct access *access)
{
	if (access->operation == MEMORY_UNCOUNTED)
		return 0;
	switch (access->space) {
	case SPACE_NONE:
		return 0;
	case SPACE_SCALAR:
	case SPACE_MESSAGE:
		return BIT(access->family == ISA_GFX12 ? WAIT_SCALAR : WAIT_LDS);
	case SPACE_LDS:
		if (access->uses_gds)
			return BIT(WAIT_LDS) | BIT(WAIT_EXPORT);
		return BIT(access->is_direct ? WAIT_EXPORT : WAIT_LDS);
	case SPACE_EXPORT:
		return BIT(WAIT_EXPORT);
	case SPACE_FLAT:
		return BIT(vector_counter(access)) | BIT(WAIT_LDS);
	default:
		return BIT(vector_counter(access));
	}
}

struct wait_effect access_effect(const struct access *access)
{
	static const u8 kinds[MEMORY_COUNT] = { [MEMORY_LOAD] = ACCESS_LOAD,
						[MEMORY_BVH] = ACCESS_LOAD,
						[MEMORY_STORE] = ACCESS_STORE,
						[MEMORY_ATOMIC] = ACCESS_ATOMIC };

	return (struct wait_effect){ .space = (u8)access->space,
				     .kind = kinds[access->operation],
				     .raises = (u8)counters_raised(access) };
}

struct wait_effect isa_wait_effect(const struct target *target, const u8 *bytes, size_t size)
{
	struct encoding encoding = encoding_of(target, bytes, size);
	enum memory_operation operation = memory_operation_of(&encoding);
	struct wait_effect effect = access_effect(&(struct access){
		.family = encoding.family,
		.space = space_of(&encoding, operation),
		.operation = operation,
		.returns = atomic_returns(&encoding),
		.uses_gds = encoding.format == FORMAT_DS &&
			    (encoding.words[0] & modifiers[encoding.family].gds),
		.uses_sampler = encoding.format == FORMAT_VSAMPLE,
		.is_direct = encoding.format == FORMAT_LDSDIR,
	});

	find_waits(&encoding, &effect);
	return effect;
}
