// SPDX-License-Identifier: MIT
#include <string.h>

#include "decode/decoder.h"
#include "decode/rdna/format.h"

#define TICK_BIAS 4

/* A START's count is its lanes less one, from these bases, or else one of the codes between. */
#define COUNT_WAVE64_LAST 63
#define COUNT_WAVE32_FIRST 96

static const struct token_layout {
	u8 kind;
	const char *prefix;	     /* the token's low bits, most significant first */
	u8 bits[RDNA_VERSION_COUNT]; /* 0 where a version lacks it */
	u32 delta;
} tokens[] = {
	{ RDNA_PAD, "0000", { 4, 4, 4 }, 0 },
	{ RDNA_TICK, "1000", { 8, 8, 8 }, GENMASK(7, 4) },
	{ RDNA_STAMP, "0000001", { 64, 48, 64 }, 0 },
	{ RDNA_HEADER, "0010001", { 64, 64, 64 }, 0 },
	{ RDNA_STATUS, "1010001", { 24, 24, 24 }, GENMASK(15, 7) },
	{ RDNA_INST, "010", { 20, 20, 0 }, GENMASK(6, 4) },
	{ RDNA_INST, "010", { 0, 0, 20 }, GENMASK(5, 3) },
	{ RDNA_VALU, "011", { 12, 12, 12 }, GENMASK(5, 3) },
	{ RDNA_IMMED, "1101", { 12, 12, 12 }, GENMASK(6, 4) },
	{ RDNA_IMMED_MASK, "00100", { 24, 24, 24 }, GENMASK(7, 5) },
	{ RDNA_READY, "10100", { 24, 24, 24 }, GENMASK(7, 5) },
	{ RDNA_PC, "0100001", { 64, 64, 72 }, GENMASK(10, 8) },
	{ RDNA_ALU_EXEC, "1110", { 8, 8, 8 }, GENMASK(5, 4) },
	{ RDNA_MEM_EXEC, "1111", { 8, 8, 8 }, GENMASK(5, 4) },
	{ RDNA_START, "01100", { 32, 32, 32 }, GENMASK(6, 5) },
	{ RDNA_START_EXT, "11100", { 48, 48, 40 }, GENMASK(6, 5) },
	{ RDNA_ALLOC, "00101", { 20, 20, 24 }, GENMASK(7, 5) },
	{ RDNA_END, "10101", { 20, 20, 20 }, GENMASK(7, 5) },
	{ RDNA_REG, "1001", { 64, 64, 64 }, GENMASK(6, 4) },
	{ RDNA_INITIATOR, "1110001", { 64, 64, 64 }, GENMASK(9, 7) },
	{ RDNA_EVENT, "01100001", { 24, 24, 24 }, GENMASK(10, 8) },
	{ RDNA_EVENT_SYNC, "11100001", { 32, 32, 32 }, GENMASK(10, 8) },
	{ RDNA_UTIL, "0110001", { 64, 48, 48 }, GENMASK(8, 7) },
	{ RDNA_DATA, "00110", { 52, 52, 0 }, GENMASK(7, 5) },
	{ RDNA_DATA_SHORT, "10110", { 28, 28, 0 }, GENMASK(7, 5) },
	{ RDNA_DATA, "0000110", { 0, 0, 56 }, GENMASK(9, 7) },
	{ RDNA_DATA_SHORT, "1000110", { 0, 0, 32 }, GENMASK(9, 7) },
	{ RDNA_LANES1, "1100110", { 0, 0, 24 }, GENMASK(9, 7) },
	{ RDNA_LANES3, "010110", { 0, 0, 48 }, GENMASK(8, 6) },
};

/* clang-format off */
#define BITS(high, low) GENMASK_ULL(high, low)
#define FLAG(bit) BIT_ULL(bit)
#define NONE 0
#define ALWAYS(mask) { mask, mask, mask }
#define IN(kind) BIT(RDNA_##kind)
#define STARTS (IN(START) | IN(START_EXT))
#define EVENTS (IN(EVENT) | IN(EVENT_SYNC))
#define DATAS (IN(DATA) | IN(DATA_SHORT))
#define COMMON_KINDS (IN(PAD) | IN(TICK) | IN(ALU_EXEC) | IN(MEM_EXEC) | \
		      IN(INST) | IN(VALU) | IN(IMMED) | IN(READY))
/* clang-format on */

const struct rdna_field_layout rdna_fields[RDNA_FIELD_COUNT] = {
	[HEADER_VERSION] = { IN(HEADER), "version", ALWAYS(BITS(12, 7)) },
	[HEADER_SIMD] = { IN(HEADER), "simd", ALWAYS(BITS(14, 13)) },
	[HEADER_WGP] = { IN(HEADER), "wgp", ALWAYS(BITS(17, 15)) },
	[HEADER_ARRAY] = { IN(HEADER), "array", ALWAYS(FLAG(19)) },
	[HEADER_DP_RATE] = { IN(HEADER), "dp_rate", { BITS(31, 28), BITS(30, 28), BITS(30, 28) } },
	[HEADER_DP_DERATE] = { IN(HEADER), "dp_derate", ALWAYS(BITS(35, 33)) },
	[HEADER_NO_BARRIER_WAITS] = { IN(HEADER), "no_barrier_waits", { NONE, NONE, FLAG(59) } },
	[INST_SLOT] = { IN(INST), "slot", { BITS(12, 8), BITS(12, 8), BITS(11, 7) } },
	[INST_OP] = { IN(INST), "op", { BITS(19, 13), BITS(19, 13), BITS(19, 12) } },
	[INST_WAVE64] = { IN(INST), "wave64", { FLAG(7), FLAG(7), FLAG(6) } },
	[VALU_SLOT] = { IN(VALU), "slot", ALWAYS(BITS(11, 7)) },
	[VALU_WAVE64] = { IN(VALU), "wave64", ALWAYS(FLAG(6)) },
	[IMMED_SLOT] = { IN(IMMED), "slot", ALWAYS(BITS(11, 7)) },
	[IMMED_MASK_SLOTS] = { IN(IMMED_MASK), "slots", ALWAYS(BITS(23, 8)) },
	[READY_SLOTS] = { IN(READY), "slots", ALWAYS(BITS(23, 8)) },
	[PC_SLOT] = { IN(PC), "slot", ALWAYS(BITS(15, 11)) },
	[PC_DWORD] = { IN(PC), "dword", ALWAYS(BITS(61, 16)) },
	[PC_ERROR] = { IN(PC), "error", ALWAYS(FLAG(62)) },
	[START_ARRAY] = { STARTS, "array", ALWAYS(FLAG(7)) },
	[START_SIMD] = { STARTS, "simd", ALWAYS(BITS(9, 8)) },
	[START_WGP] = { STARTS, "wgp", { BITS(12, 10), BITS(12, 10), BITS(13, 10) } },
	[START_SLOT] = { STARTS, "slot", { BITS(17, 13), BITS(17, 13), BITS(19, 15) } },
	[START_PIPE] = { STARTS, "pipe", { BITS(22, 21), BITS(22, 21), BITS(21, 20) } },
	[START_ME] = { STARTS, "me", { FLAG(23), FLAG(23), FLAG(22) } },
	[START_COUNT] = { STARTS, "count", ALWAYS(BITS(31, 25)) },
	[END_ARRAY] = { IN(END), "array", ALWAYS(FLAG(8)) },
	[END_SIMD] = { IN(END), "simd", ALWAYS(BITS(10, 9)) },
	[END_WGP] = { IN(END), "wgp", { BITS(13, 11), BITS(13, 11), BITS(14, 11) } },
	[END_SLOT] = { IN(END), "slot", ALWAYS(BITS(19, 15)) },
	[REG_PIPE] = { IN(REG), "pipe", ALWAYS(BITS(8, 7)) },
	[REG_ME] = { IN(REG), "me", ALWAYS(BITS(10, 9)) },
	[REG_IS_COMPUTE] = { IN(REG), "is_compute", ALWAYS(FLAG(15)) },
	[REG_NUMBER] = { IN(REG), "number", ALWAYS(BITS(31, 16)) },
	[REG_VALUE] = { IN(REG), "value", ALWAYS(BITS(63, 32)) },
	[INITIATOR_VMID] = { IN(INITIATOR), "vmid", ALWAYS(BITS(13, 10)) },
	[INITIATOR_PIPE] = { IN(INITIATOR), "pipe", ALWAYS(BITS(15, 14)) },
	[INITIATOR_ME] = { IN(INITIATOR), "me", ALWAYS(BITS(17, 16)) },
	[INITIATOR_TYPE] = { IN(INITIATOR), "type", ALWAYS(BITS(19, 18)) },
	[INITIATOR_VALUE] = { IN(INITIATOR), "value", ALWAYS(BITS(51, 20)) },
	[EVENT_BOTTOM_OF_PIPE] = { EVENTS, "bottom_of_pipe", ALWAYS(FLAG(11)) },
	[EVENT_PIPE] = { EVENTS, "pipe", ALWAYS(BITS(15, 14)) },
	[EVENT_ME] = { EVENTS, "me", ALWAYS(BITS(17, 16)) },
	[EVENT_NUMBER] = { EVENTS, "number", ALWAYS(BITS(23, 18)) },
	[DATA_ARRAY] = { DATAS, "array", { FLAG(8), FLAG(8), FLAG(10) } },
	[DATA_SIMD] = { DATAS, "simd", { BITS(10, 9), BITS(10, 9), BITS(12, 11) } },
	[DATA_WGP] = { DATAS, "wgp", { BITS(13, 11), BITS(13, 11), BITS(16, 13) } },
	[DATA_SLOT] = { DATAS, "slot", { BITS(19, 15), BITS(19, 15), BITS(21, 17) } },
	[DATA_DISCARD] = { DATAS, "discard", { NONE, FLAG(14), NONE } },
	[DATA_VALUE] = { IN(DATA), "value", { BITS(51, 20), BITS(51, 20), BITS(53, 22) } },
	[DATA_SHORT_VALUE] = { IN(DATA_SHORT),
			       "value",
			       { BITS(27, 20), BITS(27, 20), BITS(29, 22) } },
	[STATUS_DATA_LOST] = { IN(STATUS), "data_lost", { FLAG(16), NONE, NONE } },
	[STATUS_CONTEXT_SAVE] = { IN(STATUS), "context_save", ALWAYS(FLAG(19)) },
	[STATUS_STALL_BEGIN] = { IN(STATUS), "stall_begin", ALWAYS(FLAG(20)) },
	[STATUS_STALL_END] = { IN(STATUS), "stall_end", ALWAYS(FLAG(21)) },
	[STATUS_THROTTLE_BEGIN] = { IN(STATUS), "throttle_begin", ALWAYS(FLAG(22)) },
	[STATUS_THROTTLE_END] = { IN(STATUS), "throttle_end", ALWAYS(FLAG(23)) },
	[STAMP_KIND] = { IN(STAMP), "kind", { BITS(15, 14), NONE, NONE } },
	[STAMP_LOST] = { IN(STAMP), "lost", { NONE, FLAG(8), FLAG(8) } },
	[STAMP_REALTIME] = { IN(STAMP), "realtime", { NONE, FLAG(9), FLAG(7) } },
	[STAMP_VALUE] = { IN(STAMP), "value", { BITS(63, 16), BITS(47, 12), BITS(63, 12) } },
};

static const u8 slot_fields[RDNA_KIND_COUNT] = {
	[RDNA_INST] = INST_SLOT,
	[RDNA_VALU] = VALU_SLOT,
	[RDNA_IMMED] = IMMED_SLOT,
};

static void add_shapes(struct rdna_format *format, const struct token_layout *layout)
{
	enum rdna_version version = format->version;
	u32 prefix = (u32)strtoul(layout->prefix, NULL, 2), step = BIT(strlen(layout->prefix));
	struct rdna_shape shape = { .kind = layout->kind,
				    .nibbles = layout->bits[version] / NIBBLE_BITS };

	if (!shape.nibbles)
		return;
	shape.is_common = BIT(shape.kind) & COMMON_KINDS;
	if (slot_fields[shape.kind])
		shape.slot_shift = (u8)rdna_spread_shift(format, slot_fields[shape.kind]);
	if (shape.kind == RDNA_INST)
		shape.op_mask = (u32)rdna_get(format, INST_OP, UINT64_MAX);
	else
		shape.op = RDNA_KIND_OP(shape.kind);

	format->deltas[shape.kind] = layout->delta;
	format->prefixes[shape.kind] = (u8)prefix;
	for (u32 byte = prefix; byte < ARRAY_SIZE(format->shapes); byte += step) {
		if (layout->delta)
			shape.delta = FIELD_GET(layout->delta, byte);
		if (shape.kind == RDNA_TICK)
			shape.delta += TICK_BIAS;
		format->shapes[byte] = shape;
	}
}

static void load_shapes(struct rdna_format *format, u32 kinds)
{
	for (size_t byte = 0; byte < ARRAY_SIZE(format->shapes); byte++)
		format->shapes[byte] = (struct rdna_shape){ .op = RDNA_KIND_OP(RDNA_INVALID) };
	for (size_t i = 0; i < ARRAY_SIZE(tokens); i++) {
		if (kinds & BIT(tokens[i].kind))
			add_shapes(format, &tokens[i]);
	}
}

void rdna_format_reset(struct rdna_format *format)
{
	*format = (struct rdna_format){ 0 };
	load_shapes(format, IN(PAD) | IN(HEADER));
}

bool rdna_format_load(struct rdna_format *format, u64 header)
{
	static const u8 versions[] = {
		[1] = RDNA_GFX10, [2] = RDNA_GFX10, [3] = RDNA_GFX11, [4] = RDNA_GFX12
	};
	u64 number = rdna_get(format, HEADER_VERSION, header);

	if (!number || number >= ARRAY_SIZE(versions))
		return false;
	if (format->header == header)
		return true;
	format->header = header;
	format->version = versions[number];
	load_shapes(format, UINT32_MAX);
	rdna_load_ops(format);
	return true;
}

u32 rdna_traced_simd(const struct rdna_format *format)
{
	return rdna_simd_number((u32)rdna_get(format, HEADER_ARRAY, format->header),
				(u32)rdna_get(format, HEADER_WGP, format->header),
				(u32)rdna_get(format, HEADER_SIMD, format->header));
}

enum rdna_start_meaning rdna_start_meaning(u32 count)
{
	switch (count) {
	case 66 ... 67:
	case 70 ... 71:
		return START_IS_SAVE;
	case 68 ... 69:
	case 72 ... 75:
		return START_IS_RESTORE;
	case 76 ... 89:
		return START_IS_NOTHING;
	default:
		return START_IS_NEW;
	}
}

u8 rdna_start_wave_size(u32 count)
{
	if (count >= COUNT_WAVE32_FIRST)
		return 32;
	return count <= COUNT_WAVE64_LAST ? 64 : 0;
}

u32 rdna_start_lanes(u32 count)
{
	if (count >= COUNT_WAVE32_FIRST)
		return count - COUNT_WAVE32_FIRST + 1;
	return count <= COUNT_WAVE64_LAST ? count + 1 : 0;
}

bool rdna_is_dispatch(const struct rdna_format *format, u64 word)
{
	return rdna_get(format, INITIATOR_TYPE, word) == INITIATOR_TYPE_DISPATCH &&
	       (rdna_get(format, INITIATOR_VALUE, word) & INITIATOR_COMPUTE_SHADER_EN);
}

const char *rdna_kind_name(enum rdna_kind kind)
{
	static const char *const names[RDNA_KIND_COUNT] = {
		[RDNA_INVALID] = "INVALID",
		[RDNA_PAD] = "PAD",
		[RDNA_TICK] = "TICK",
		[RDNA_STAMP] = "STAMP",
		[RDNA_HEADER] = "HEADER",
		[RDNA_STATUS] = "STATUS",
		[RDNA_INST] = "INST",
		[RDNA_VALU] = "VALU",
		[RDNA_IMMED] = "IMMED",
		[RDNA_IMMED_MASK] = "IMMED_MASK",
		[RDNA_READY] = "READY",
		[RDNA_PC] = "PC",
		[RDNA_ALU_EXEC] = "ALU_EXEC",
		[RDNA_MEM_EXEC] = "MEM_EXEC",
		[RDNA_START] = "START",
		[RDNA_START_EXT] = "START_EXT",
		[RDNA_ALLOC] = "ALLOC",
		[RDNA_END] = "END",
		[RDNA_REG] = "REG",
		[RDNA_INITIATOR] = "INITIATOR",
		[RDNA_EVENT] = "EVENT",
		[RDNA_EVENT_SYNC] = "EVENT_SYNC",
		[RDNA_UTIL] = "UTIL",
		[RDNA_DATA] = "DATA",
		[RDNA_DATA_SHORT] = "DATA_SHORT",
		[RDNA_LANES1] = "LANES1",
		[RDNA_LANES3] = "LANES3",
	};

	return names[kind];
}
