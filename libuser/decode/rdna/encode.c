// SPDX-License-Identifier: MIT
#include "decode/decoder.h"
#include "decode/rdna/encode.h"

#define INITIATOR_CS_W32_EN BIT(15)

/* The meaning of these bits is not known. Every THREAD_TRACE_MARKER of a real trace has this. */
#define EVENT_CLASS GENMASK(13, 12)
#define EVENT_CLASS_OF_MARKER 2

u64 rdna_longest_time(const struct rdna_format *format)
{
	return rdna_get(format, STAMP_VALUE, UINT64_MAX);
}

u64 rdna_encode_time(const struct rdna_format *format, u64 cycles)
{
	return format->prefixes[RDNA_STAMP] | rdna_prep(format, STAMP_KIND, GFX10_STAMP_DELTA) |
	       rdna_prep(format, STAMP_VALUE, cycles);
}

u64 rdna_encode_register(const struct rdna_format *format, struct user_data write, bool is_compute)
{
	return format->prefixes[RDNA_REG] | rdna_prep(format, REG_ME, write.me) |
	       rdna_prep(format, REG_PIPE, write.pipe) |
	       rdna_prep(format, REG_IS_COMPUTE, is_compute) |
	       rdna_prep(format, REG_NUMBER, write.reg) | rdna_prep(format, REG_VALUE, write.value);
}

u64 rdna_encode_dispatch(const struct rdna_format *format, u32 me, u32 pipe, bool is_wave32)
{
	u32 initiator = INITIATOR_COMPUTE_SHADER_EN | (is_wave32 ? INITIATOR_CS_W32_EN : 0);

	return format->prefixes[RDNA_INITIATOR] | rdna_prep(format, INITIATOR_ME, me) |
	       rdna_prep(format, INITIATOR_PIPE, pipe) |
	       rdna_prep(format, INITIATOR_TYPE, INITIATOR_TYPE_DISPATCH) |
	       rdna_prep(format, INITIATOR_VALUE, initiator);
}

u64 rdna_encode_event(const struct rdna_format *format, u32 me, u32 pipe, u32 number)
{
	return format->prefixes[RDNA_EVENT] | FIELD_PREP(EVENT_CLASS, EVENT_CLASS_OF_MARKER) |
	       rdna_prep(format, EVENT_ME, me) | rdna_prep(format, EVENT_PIPE, pipe) |
	       rdna_prep(format, EVENT_NUMBER, number);
}
