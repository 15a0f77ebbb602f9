// SPDX-License-Identifier: MIT
#include <string.h>

#include "capture/status.h"

#define RDNA_FIELDS                                                                      \
	.mode = GENMASK(1, 0), .finish_pending = GENMASK(11, 0), .write_error = BIT(24), \
	.busy = BIT(25), .offset = GENMASK(28, 0)
#define RDNA2_FIELDS \
	RDNA_FIELDS, .owner = GENMASK(31, 28), .buffer_full = BIT(0), .packet_lost = BIT(4)

static const struct status_layout layouts[GENERATION_COUNT] = {
	[GFX9] = { .mode = GENMASK(22, 21),
		   .finish_pending = GENMASK(9, 0),
		   .write_error = BIT(28),
		   .busy = BIT(30),
		   .full = BIT(31),
		   .offset = GENMASK(29, 0) },
	[GFX10] = { RDNA_FIELDS },
	[GFX10_3] = { RDNA2_FIELDS },
	[GFX11] = { RDNA2_FIELDS },
	[GFX11_5] = { RDNA2_FIELDS },
	[GFX12] = { RDNA2_FIELDS },
};

const struct status_layout *status_layout_of(enum generation generation)
{
	return &layouts[generation];
}

struct status_fields status_decode(enum generation generation, const struct trace_status *status)
{
	const struct status_layout *layout = &layouts[generation];

	return (struct status_fields){
		.on = status->control & layout->mode,
		.busy = status->status & layout->busy,
		.finish_pending = status->status & layout->finish_pending,
		.write_error = status->status & layout->write_error,
		.full = (status->status & layout->full) || (status->status2 & layout->buffer_full),
		.packet_lost = status->status2 & layout->packet_lost,
		.owner_vmid = layout->owner ? FIELD_GET(layout->owner, status->status) : NO_INDEX,
		.written_bytes = (u64)(status->write_pointer & layout->offset) * TRACE_LINE_BYTES,
	};
}

/* gfx9 counts the lines that it produced; later generations, the bytes that they dropped. */
static u64 produced_bytes(enum generation generation, const struct trace_status *status)
{
	if (generation == GFX9)
		return (u64)status->counter * TRACE_LINE_BYTES;
	return status_decode(generation, status).written_bytes + status->counter;
}

enum stream_verdict status_verdict(enum generation generation, const struct trace_status *status,
				   const u8 *buffer, u64 size)
{
	static const u8 untouched[TRACE_LINE_BYTES];
	struct status_fields fields = status_decode(generation, status);
	bool full;

	if (fields.write_error)
		return VERDICT_WRITE_ERROR;
	if (fields.written_bytes > size)
		return VERDICT_POINTER_OUT_OF_RANGE;
	/* An engine has been seen to claim a full buffer, and leave it all zeros. */
	if (!fields.written_bytes || !memcmp(buffer, untouched, sizeof(untouched)))
		return VERDICT_NEVER_WRITTEN;

	/* RDNA's dropped count can rise with room left, so there only the pointer is believed. */
	if (generation == GFX9)
		full = fields.full || produced_bytes(generation, status) > fields.written_bytes;
	else
		full = fields.written_bytes + TRACE_LINE_BYTES >= size;
	return full ? VERDICT_FULL : VERDICT_COMPLETE;
}

u64 status_size_to_try(enum generation generation, const struct trace_status *status, u64 size)
{
	u64 needed = max(produced_bytes(generation, status) + 2 * TRACE_LINE_BYTES, size + 1);

	return BIT_ULL(63 - __builtin_clzll(needed - 1)) * 2;
}
