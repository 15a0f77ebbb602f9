/* SPDX-License-Identifier: MIT */
/*
 * The tokens of gfx10, gfx11 and gfx12. A stream is a little-endian string of nibbles, and the low
 * byte of a token gives its kind and length. Each token first adds its delta to the clock.
 */
#ifndef DECODE_RDNA_FORMAT_H
#define DECODE_RDNA_FORMAT_H

#include "base/bytes.h"
#include "decode/trace.h"

#define RDNA_SLOTS 32
#define RDNA_WGPS_PER_ARRAY 16
#define RDNA_SIMDS_PER_WGP 4
#define RDNA_SIMDS (DEVICE_MAX_ARRAYS * RDNA_WGPS_PER_ARRAY * RDNA_SIMDS_PER_WGP) /* an engine */
#define RDNA_MAX_TOKEN_NIBBLES 18
#define NIBBLE_BITS 4

/* The micro engine that runs draws. */
#define GRAPHICS_ME 0

#define INITIATOR_TYPE_DISPATCH 2

enum rdna_version {
	RDNA_GFX10,
	RDNA_GFX11,
	RDNA_GFX12,
	RDNA_VERSION_COUNT,
};

static inline enum rdna_version rdna_version_of(enum generation generation)
{
	return generation >= GFX12 ? RDNA_GFX12 : generation >= GFX11 ? RDNA_GFX11 : RDNA_GFX10;
}

enum rdna_kind {
	RDNA_INVALID,
	RDNA_PAD,
	RDNA_TICK,
	RDNA_ALU_EXEC,
	RDNA_MEM_EXEC,
	RDNA_INST,
	RDNA_VALU,
	RDNA_IMMED,
	RDNA_READY,
	RDNA_IMMED_MASK,
	RDNA_STAMP,
	RDNA_HEADER,
	RDNA_STATUS,
	RDNA_PC,
	RDNA_START,
	RDNA_START_EXT,
	RDNA_ALLOC,
	RDNA_END,
	RDNA_REG,
	RDNA_INITIATOR,
	RDNA_EVENT,
	RDNA_EVENT_SYNC,
	RDNA_UTIL,
	RDNA_DATA,
	RDNA_DATA_SHORT,
	RDNA_LANES1,
	RDNA_LANES3,
	RDNA_KIND_COUNT,
};

enum rdna_field {
	HEADER_VERSION,
	HEADER_SIMD,
	HEADER_WGP,
	HEADER_ARRAY,
	HEADER_DP_RATE,
	HEADER_DP_DERATE,
	HEADER_NO_BARRIER_WAITS,
	INST_SLOT,
	INST_OP,
	INST_WAVE64,
	VALU_SLOT,
	VALU_WAVE64,
	IMMED_SLOT,
	IMMED_MASK_SLOTS,
	READY_SLOTS,
	PC_SLOT,
	PC_DWORD,
	PC_ERROR,
	START_ARRAY,
	START_SIMD,
	START_WGP,
	START_SLOT,
	START_PIPE,
	START_ME,
	START_COUNT,
	END_ARRAY,
	END_SIMD,
	END_WGP,
	END_SLOT,
	REG_PIPE,
	REG_ME,
	REG_IS_COMPUTE,
	REG_NUMBER,
	REG_VALUE,
	INITIATOR_VMID,
	INITIATOR_PIPE,
	INITIATOR_ME,
	INITIATOR_TYPE,
	INITIATOR_VALUE,
	EVENT_BOTTOM_OF_PIPE,
	EVENT_PIPE,
	EVENT_ME,
	EVENT_NUMBER,
	DATA_ARRAY,
	DATA_SIMD,
	DATA_WGP,
	DATA_SLOT,
	DATA_DISCARD,
	DATA_VALUE,
	DATA_SHORT_VALUE,
	STATUS_DATA_LOST,
	STATUS_CONTEXT_SAVE,
	STATUS_STALL_BEGIN,
	STATUS_STALL_END,
	STATUS_THROTTLE_BEGIN,
	STATUS_THROTTLE_END,
	STAMP_KIND,
	STAMP_LOST,
	STAMP_REALTIME,
	STAMP_VALUE,
	RDNA_FIELD_COUNT,
};

struct rdna_field_layout {
	u32 kinds; /* a bit for each kind of token that has it */
	const char *name;
	u64 masks[RDNA_VERSION_COUNT]; /* 0 where a version lacks it */
};

extern const struct rdna_field_layout rdna_fields[RDNA_FIELD_COUNT];

/* What an instruction can be, as far as the code is concerned. */
enum rdna_fit {
	FIT_IMMED = BIT(0),
	FIT_SALU = BIT(1),
	FIT_SMEM = BIT(2),
	FIT_VALU = BIT(3),
	FIT_MEMORY = BIT(4),
	FIT_TAKEN = BIT(5),
	FIT_NOT_TAKEN = BIT(6),
	FIT_MESSAGE = BIT(7),
	FIT_HALT = BIT(8),
	FIT_SET_PC = BIT(9),	 /* a PC token will say where to */
	FIT_SUBVECTOR = BIT(10), /* gfx10: it may branch, and nothing says whether it did */
	FIT_END = BIT(11),
};

enum rdna_action {
	ACTION_NONE, /* only its delta matters */
	ACTION_INSN,
	ACTION_OTHER_SIMD,
	ACTION_ENTER_HANDLER,
	ACTION_LEAVE_HANDLER,
	ACTION_BY_KIND, /* not an instruction */
};

/* An INST token's op is in the token. Every other kind has one of its own, after those. */
#define RDNA_INST_OPS 256
#define RDNA_KIND_OP(kind) (RDNA_INST_OPS + (kind))
#define RDNA_OP_COUNT RDNA_KIND_OP(RDNA_KIND_COUNT)

struct rdna_op {
	u32 cycles;
	u16 fit; /* one enum rdna_fit, if it is an instruction */
	u8 category;
	u8 action;
};

/*
 * A common token is handled "spread": byte n of the word is the byte that starts at its nibble n.
 * Any field of up to five bits then lies in one byte, and needs no shift for an odd start.
 */
#define SPREAD_BYTES 5
#define SPREAD_BIT(bit) ((bit) / NIBBLE_BITS * 8 + (bit) % NIBBLE_BITS)

static inline u64 spread_token(u64 word)
{
	u64 spread = 0;

#pragma GCC unroll 8
	for (u32 nibble = 0; nibble < SPREAD_BYTES; nibble++)
		spread |= (u64)(u8)(word >> nibble * NIBBLE_BITS) << nibble * 8;
	return spread;
}

/* Bits 23:8 of a spread READY: a bit for each of the first 16 slots. */
static inline u32 ready_slots(u64 spread)
{
	return (u32)(u8)(spread >> SPREAD_BIT(8)) | (u32)(u8)(spread >> SPREAD_BIT(16)) << 8;
}

/* What a token's low byte says. */
struct rdna_shape {
	u32 op_mask; /* the op is (the INST_OP field & @op_mask) | @op */
	u32 op;
	u32 delta; /* as far as the low byte holds it */
	u8 kind;
	u8 nibbles;
	u8 slot_shift;	/* in a spread INST, VALU or IMMED */
	bool is_common; /* its delta is in its low byte, and it is one event at most */
};

/* The format that a header announces. */
struct rdna_format {
	u64 header; /* 0 before the first, when only padding and a header are valid */
	enum rdna_version version;
	u32 deltas[RDNA_KIND_COUNT]; /* the field of each kind */
	u8 prefixes[RDNA_KIND_COUNT];
	struct rdna_shape shapes[256];
	struct rdna_op ops[RDNA_OP_COUNT];
};

/* Sets up for the start of a stream. */
void rdna_format_reset(struct rdna_format *format);

/* False if the header's version is not known. */
bool rdna_format_load(struct rdna_format *format, u64 header);

/* Between the files of the format. */
void rdna_load_ops(struct rdna_format *format);

static inline u64 rdna_get(const struct rdna_format *format, enum rdna_field field, u64 word)
{
	u64 mask = rdna_fields[field].masks[format->version];

	return mask ? FIELD_GET(mask, word) : 0;
}

static inline u64 rdna_prep(const struct rdna_format *format, enum rdna_field field, u64 value)
{
	u64 mask = rdna_fields[field].masks[format->version];

	return mask ? FIELD_PREP(mask, value) : 0;
}

static inline u32 rdna_spread_shift(const struct rdna_format *format, enum rdna_field field)
{
	return SPREAD_BIT((u32)__builtin_ctzll(rdna_fields[field].masks[format->version]));
}

#define GFX10_STAMP_DELTA 1
#define GFX10_STAMP_REALTIME 2
#define GFX12_PC_ERROR_BIT 71

/* Stamps drive the clock no further than this, so that no sum of times can wrap. */
#define CLOCK_LIMIT BIT_ULL(62)

/* The token at nibble @at, and what follows it, up to 64 bits. Reads 10 bytes. */
static inline u64 rdna_read(const struct rdna_format *format, const u8 *bytes, size_t at)
{
	const u8 *first = bytes + at / 2;
	u64 word = get_le64(first), error = rdna_fields[PC_ERROR].masks[format->version];
	u32 beyond = get_le16(first + sizeof(word));

	if (at % 2) {
		word = word >> NIBBLE_BITS | (u64)beyond << (64 - NIBBLE_BITS);
		beyond >>= NIBBLE_BITS;
	}
	/* gfx12's PC token is longer only by address bits that no GPU has. */
	if (format->version == RDNA_GFX12 && format->shapes[(u8)word].kind == RDNA_PC)
		word = beyond & BIT(GFX12_PC_ERROR_BIT - 64) ? word | error : word & ~error;
	return word;
}

enum rdna_stamp {
	STAMP_IS_NOTHING,
	STAMP_IS_DELTA,
	STAMP_IS_DELTA_AFTER_LOSS,
	STAMP_IS_REALTIME,
};

static inline enum rdna_stamp rdna_stamp_meaning(const struct rdna_format *format, u64 word)
{
	bool lost = rdna_get(format, STAMP_LOST, word);

	if (format->version == RDNA_GFX10) {
		u64 kind = rdna_get(format, STAMP_KIND, word);

		if (kind == GFX10_STAMP_DELTA)
			return STAMP_IS_DELTA;
		return kind == GFX10_STAMP_REALTIME ? STAMP_IS_REALTIME : STAMP_IS_NOTHING;
	}
	if (rdna_get(format, STAMP_REALTIME, word))
		return lost ? STAMP_IS_NOTHING : STAMP_IS_REALTIME;
	return lost ? STAMP_IS_DELTA_AFTER_LOSS : STAMP_IS_DELTA;
}

/* The time of a token that comes at @clock. */
static inline u64 rdna_advance(const struct rdna_format *format, u64 clock, u64 word)
{
	const struct rdna_shape *shape = &format->shapes[(u8)word];
	u32 mask = format->deltas[shape->kind];

	if (shape->kind == RDNA_STAMP && clock < CLOCK_LIMIT) {
		enum rdna_stamp meaning = rdna_stamp_meaning(format, word);

		if (meaning == STAMP_IS_DELTA || meaning == STAMP_IS_DELTA_AFTER_LOSS)
			return clock + rdna_get(format, STAMP_VALUE, word);
	}
	return clock + (mask > UINT8_MAX ? FIELD_GET(mask, word) : shape->delta);
}

/* Numbers an engine's SIMDs, below RDNA_SIMDS. */
static inline u32 rdna_simd_number(u32 array, u32 wgp, u32 simd)
{
	return (array * RDNA_WGPS_PER_ARRAY + wgp) * RDNA_SIMDS_PER_WGP + simd;
}

/* The one that instruction tokens come from. */
u32 rdna_traced_simd(const struct rdna_format *format);

enum rdna_start_meaning {
	START_IS_NEW,
	START_IS_SAVE,
	START_IS_RESTORE,
	START_IS_NOTHING,
};

/* Each takes a START's count. A size or number of lanes is 0 if the count does not give it. */
enum rdna_start_meaning rdna_start_meaning(u32 count);
u8 rdna_start_wave_size(u32 count);
u32 rdna_start_lanes(u32 count);

#define COMPUTE_REGISTER_BASE 0x2e00
#define COMPUTE_REGISTER_SPAN 0x100

/* The register of a REG, counted from COMPUTE_DISPATCH_INITIATOR; NO_INDEX for any other. */
static inline u32 rdna_compute_register(const struct rdna_format *format, u64 word)
{
	u32 reg = (u32)rdna_get(format, REG_NUMBER, word);

	if (!rdna_get(format, REG_IS_COMPUTE, word))
		reg -= COMPUTE_REGISTER_BASE;
	return reg < COMPUTE_REGISTER_SPAN ? reg : NO_INDEX;
}

/* Whether an INITIATOR launches a dispatch. Many only restore a queue's state. */
bool rdna_is_dispatch(const struct rdna_format *format, u64 word);

const char *rdna_kind_name(enum rdna_kind kind);

#endif
