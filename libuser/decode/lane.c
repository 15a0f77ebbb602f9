// SPDX-License-Identifier: MIT
#include "decode/decoder.h"

#define CACHE_LINE 64

static int add_block(struct lanes *lanes)
{
	struct trace_insn *block = aligned_alloc(CACHE_LINE, BATCH_INSNS * sizeof(*block));

	if (block && !vec_add(&lanes->blocks, block))
		return 0;
	free(block);
	return -ENOMEM;
}

int lanes_init(struct lanes *lanes)
{
	return add_block(lanes);
}

void lanes_free(struct lanes *lanes)
{
	vec_for_each(block, &lanes->blocks)
		free(*block);
	vec_free(&lanes->blocks);
}

void lanes_clear(struct lanes *lanes)
{
	for (; lanes->used; lanes->used &= lanes->used - 1)
		lanes->of[__builtin_ctzll(lanes->used)] = (struct lane){ 0 };
	lanes->blocks_used = 0;
}

u32 lanes_pending(const struct lanes *lanes)
{
	u32 count = 0;

	for (u64 used = lanes->used; used; used &= used - 1) {
		const struct lane *lane = &lanes->of[__builtin_ctzll(used)];

		count += (u32)(lane->next - lane->first);
	}
	return count;
}

void lane_flush(struct trace_decoder *decoder, struct lane *lane)
{
	struct trace_event event;

	if (lane->first == lane->next)
		return;
	event = (struct trace_event){ .kind = TRACE_INSNS,
				      .insns = { lane->first, (u32)(lane->next - lane->first) } };
	decoder->summary.rows += event.insns.count;
	for (u32 i = 0; decoder->lanes.has_unresolved && i < event.insns.count; i++)
		decoder->summary.unresolved_rows += lane->first[i].site == NO_SITE;
	lane->first = lane->next;
	queue_push(decoder, &event);
}

void lanes_flush(struct trace_decoder *decoder)
{
	for (u64 used = decoder->lanes.used; used; used &= used - 1)
		lane_flush(decoder, &decoder->lanes.of[__builtin_ctzll(used)]);
}

void lane_renew(struct trace_decoder *decoder, struct lane *lane)
{
	struct lanes *lanes = &decoder->lanes;

	lane_flush(decoder, lane);
	/* Nothing more will be delivered then, so old instructions can make room. */
	if (lanes->blocks_used == lanes->blocks.count && add_block(lanes)) {
		decoder->failed = true;
		lanes->blocks_used = 0;
	}
	lane->first = lane->next = lanes->blocks.items[lanes->blocks_used++];
	lane->end = lane->next + BATCH_INSNS;
	lanes->used |= BIT_ULL(lane - lanes->of);
}
