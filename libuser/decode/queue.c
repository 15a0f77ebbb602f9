// SPDX-License-Identifier: MIT
/* The events of one step or round, held until the caller has pulled them. */
#include "decode/decoder.h"

/* Kernels start at multiples of 256 bytes, and other code at multiples of 4. */
#define PC_CACHE_ENTRY(pc) ((u32)(((pc) >> 2 ^ (pc) >> 8) % PC_CACHE_SIZE))

void queue_clear(struct trace_decoder *decoder)
{
	decoder->events.count = 0;
	decoder->events_delivered = 0;
	decoder->names.size = 0;
	lanes_clear(&decoder->lanes);
}

void queue_push(struct trace_decoder *decoder, const struct trace_event *event)
{
	struct queued_event *queued;

	if (!decoder_wants(decoder, event->kind))
		return;
	queued = vec_append(&decoder->events, 1);
	if (queued)
		*queued = (struct queued_event){ *event, decoder->names.size };
	if (event->kind == TRACE_MARKER)
		buffer_add(&decoder->names, event->marker.name, strlen(event->marker.name) + 1);
	decoder->failed |= !queued || decoder->names.failed;
}

const struct trace_event *queue_pop(struct trace_decoder *decoder)
{
	struct queued_event *queued;

	if (decoder->failed || decoder->events_delivered == decoder->events.count)
		return NULL;
	queued = &decoder->events.items[decoder->events_delivered++];
	if (queued->event.kind == TRACE_MARKER)
		queued->event.marker.name = (const char *)decoder->names.bytes + queued->offset;
	return &queued->event;
}

void decoder_emit(struct trace_decoder *decoder, const struct trace_event *event)
{
	if (decoder_wants(decoder, event->kind) && !(decoder->wanted & TRACE_BY_WAVE))
		lanes_flush(decoder);
	queue_push(decoder, event);
}

void decoder_insn(struct trace_decoder *decoder, const struct trace_insn *insn)
{
	*lane_append(decoder, decoder_lane(decoder, insn->track)) = *insn;
	decoder->lanes.has_unresolved |= insn->site == NO_SITE;
}

void decoder_wave_begin(struct trace_decoder *decoder, const struct trace_wave *wave)
{
	struct trace_event event = { .kind = TRACE_WAVE_BEGIN, .time = wave->begin, .wave = *wave };

	decoder->summary.waves++;
	decoder_emit(decoder, &event);
}

void decoder_wave_end(struct trace_decoder *decoder, const struct trace_wave *wave, bool had_insns)
{
	struct trace_event event = { .kind = TRACE_WAVE_END, .time = wave->end, .wave = *wave };

	decoder->summary.traced_waves += had_insns;
	if (!had_insns && wave->track != NO_TRACK && !wave->incomplete) {
		/* On RDNA an s_endpgm leaves no token, so an empty kernel looks untimed too. */
		u8 first = decoder->sites.links.items[wave->site].class;

		decoder->summary.silent_waves++;
		decoder->summary.untimed_waves += first != INSN_END && first != INSN_INVALID;
	}
	decoder->summary.incomplete_waves += wave->incomplete;
	if (wave->track != NO_TRACK)
		lane_flush(decoder, decoder_lane(decoder, wave->track));
	decoder_emit(decoder, &event);
}

void decoder_state(struct trace_decoder *decoder, u8 track, enum wave_state state, u64 begin,
		   u64 end)
{
	struct trace_event event = { .kind = TRACE_STATE, .time = begin };

	event.state = (struct trace_state){ end - begin, track, (u8)state };
	lane_flush(decoder, decoder_lane(decoder, track));
	decoder_emit(decoder, &event);
}

void decoder_gap(struct trace_decoder *decoder, u64 time, struct trace_gap gap)
{
	struct trace_event event = { .kind = TRACE_GAP, .time = time, .gap = gap };

	if (!decoder->summary.gaps[gap.kind]++)
		decoder->first_gaps[gap.kind] = gap.offset;
	if (gap.kind == GAP_DATA_LOST)
		marker_parser_resync(&decoder->markers);
	lanes_flush(decoder);
	decoder_emit(decoder, &event);
}

void decoder_user_data(struct trace_decoder *decoder, u64 time, struct user_data write)
{
	struct trace_event event;

	if (!marker_parse(&decoder->markers, write, &event))
		return;
	event.time = time;
	if (event.kind == TRACE_MARKER) {
		decoder->summary.event_markers += event.marker.kind == MARKER_EVENT;
		if (locator_apply(&decoder->locator, &event.marker))
			decoder->pc_cache.valid = 0;
		if (event.marker.kind == MARKER_PIPELINE_BIND)
			decoder_pipe(decoder, write.me, write.pipe)->program.pipeline =
				event.marker.id;
	}
	decoder_emit(decoder, &event);
}

static u32 cached_site(struct trace_decoder *decoder, u64 pc, u64 known)
{
	struct pc_cache *cache = &decoder->pc_cache;
	u32 entry = PC_CACHE_ENTRY(pc);
	u64 key = pc | ~known;

	if (!(cache->valid & BIT_ULL(entry)) || cache->entries[entry].key != key) {
		cache->entries[entry].site = site_at(&decoder->sites, decoder->target,
						     locator_find(&decoder->locator, pc, known));
		cache->entries[entry].key = key;
		cache->valid |= BIT_ULL(entry);
	}
	return cache->entries[entry].site;
}

u32 decoder_site_at(struct trace_decoder *decoder, u64 pc)
{
	return cached_site(decoder, pc & GPU_ADDRESS_MASK, GPU_ADDRESS_MASK);
}

u32 decoder_program_site(struct trace_decoder *decoder, const struct program_address *program)
{
	u32 site;

	if (!program->has_low)
		return NO_SITE;
	site = cached_site(decoder, program_pc(program), program_known_bits(program));
	if (site != NO_SITE)
		return site;
	return site_at(&decoder->sites, decoder->target,
		       locator_find_bound(&decoder->locator, program));
}

void compute_pipe_write(struct compute_pipe *pipe, u32 reg, u32 value)
{
	if (reg == COMPUTE_PGM_LO) {
		pipe->program.low = value;
		pipe->program.has_low = true;
	} else if (reg == COMPUTE_PGM_HI) {
		pipe->program.high = value;
		pipe->program.has_high = true;
	} else if (reg < COMPUTE_REGISTER_COUNT) {
		pipe->registers[reg] = value;
	}
}

void decoder_dispatch(struct trace_decoder *decoder, u64 time, u32 me, u32 pipe)
{
	struct compute_pipe *from = decoder_pipe(decoder, me, pipe);
	struct trace_event event = { .kind = TRACE_DISPATCH, .time = time };

	from->dispatch = (u32)decoder->summary.dispatches++;
	if (!decoder_wants(decoder, TRACE_DISPATCH))
		return;
	event.dispatch = (struct trace_dispatch){
		.index = from->dispatch,
		.site = decoder_program_site(decoder, &from->program),
		.pc = program_pc(&from->program),
		.rsrc1 = from->registers[COMPUTE_PGM_RSRC1],
		.rsrc2 = from->registers[COMPUTE_PGM_RSRC2],
		.me = (u8)me,
		.pipe = (u8)pipe,
	};
	for (u32 axis = 0; axis < ARRAY_SIZE(event.dispatch.group_size); axis++)
		event.dispatch.group_size[axis] =
			FIELD_GET(NUM_THREAD_FULL, from->registers[COMPUTE_NUM_THREAD_X + axis]);
	decoder_emit(decoder, &event);
}
