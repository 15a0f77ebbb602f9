// SPDX-License-Identifier: MIT
/* From a GPU address to a site, through the loads that the stream or the capture knows of. */
#include "decode/decoder.h"

#define PROGRAM_LOW_SHIFT 8
#define PROGRAM_HIGH_SHIFT 40
#define PROGRAM_LOW_BITS GENMASK_ULL(PROGRAM_HIGH_SHIFT - 1, 0)

#define LEADING_READ_SIZE KIB(4)

void locator_start(struct trace_decoder *decoder)
{
	const struct window *window = stream_window(decoder->capture, decoder->stream);
	struct locator *locator = &decoder->locator;

	locator_free(locator);
	locator->scope = (struct code_scope){ window->origin, window->process, window->begin_time,
					      window->end_time };
	locator->searched = false;
	locator->cached = 0;
}

void locator_free(struct locator *locator)
{
	load_set_free(&locator->loaded);
	load_set_free(&locator->later);
}

static struct stream_load marked_load(const struct trace_marker *marker)
{
	return (struct stream_load){ marker->id, marker->address, marker->size, marker->preloaded };
}

void locator_apply(struct trace_decoder *decoder, const struct trace_marker *marker)
{
	struct locator *locator = &decoder->locator;

	if (marker->kind != MARKER_CODE_LOAD && marker->kind != MARKER_CODE_UNLOAD)
		return;
	locator->cached = 0;
	if (marker->kind == MARKER_CODE_UNLOAD) {
		load_set_remove(&locator->loaded, marker->id);
		load_set_remove(&locator->later, marker->id);
	} else if (load_set_add(&locator->loaded, marked_load(marker))) {
		decoder->failed = true;
	}
}

static int collect_loads(struct trace_decoder *decoder, u32 stream, enum load_search search,
			 struct stream_loads *loads, struct diag *diag)
{
	u32 wanted = BIT(TRACE_MARKER);
	const struct trace_event *event;
	int result;

	if (search == LOADS_BEFORE_WAVES) {
		wanted |= BIT(TRACE_WAVE_BEGIN);
		trace_set_read_size(decoder, LEADING_READ_SIZE);
	}
	result = trace_start(decoder, stream, wanted, diag);
	if (result)
		return result;
	while ((result = trace_next(decoder, &event)) > 0) {
		if (event->kind == TRACE_WAVE_BEGIN) {
			/* Waves may already be running when the trace starts. */
			if (event->wave.dispatch != NO_INDEX)
				return 0;
		} else if (event->marker.kind == MARKER_CODE_LOAD &&
			   loads->list.count < MAX_STREAM_LOADS) {
			if (!vec_push(&loads->list))
				return diag_no_memory(diag);
			*vec_last(&loads->list) = marked_load(&event->marker);
		}
	}
	return result;
}

int trace_list_loads(const struct capture *capture, u32 stream, enum load_search search,
		     struct stream_loads *loads, struct diag *diag)
{
	struct trace_decoder *decoder = trace_decoder_new(capture, NULL, NULL);
	struct diag quiet = { 0 };
	int result;

	if (!decoder)
		return diag_no_memory(diag);
	result = collect_loads(decoder, stream, search, loads, &quiet);
	if (result)
		diag_set(diag, "%s", quiet.error);
	trace_decoder_free(decoder);
	return result;
}

static struct code_address address_in(struct trace_decoder *decoder, const struct stream_load *load,
				      u64 pc, u64 known)
{
	u32 process = decoder->locator.scope.process, object = NO_INDEX;

	if (load && process != NO_INDEX)
		object = code_cache_numbered(decoder->sites.code, process, load->number);
	if (object == NO_INDEX)
		return (struct code_address){ NO_INDEX, 0 };
	return code_cache_address(decoder->sites.code, object, (pc - load->address) & known);
}

/*
 * ROCm may announce an object after waves have run it. Looking ahead for that costs a second pass,
 * so it is done only in a stream where some address has no other explanation.
 */
static void search_ahead(struct trace_decoder *decoder)
{
	const struct capture *capture = decoder->capture;
	struct locator *locator = &decoder->locator;
	struct stream_loads all = { 0 };
	struct diag ignored = { 0 };

	if (locator->searched || locator->scope.process == NO_INDEX)
		return;
	locator->searched = true;
	if (trace_list_loads(capture, vec_index(&capture->streams, decoder->stream), LOADS_ANYWHERE,
			     &all, &ignored) == -ENOMEM)
		decoder->failed = true;
	vec_for_each(load, &all.list) {
		if (load->preloaded && load_set_add(&locator->later, *load))
			decoder->failed = true;
	}
	vec_free(&all.list);
}

static struct code_address locate(struct trace_decoder *decoder, u64 pc, u64 known)
{
	struct locator *locator = &decoder->locator;
	const struct stream_load *load = load_set_find(&locator->loaded, pc, known);
	struct code_address address = address_in(decoder, load, pc, known);

	if (address.object == NO_INDEX)
		address = code_locate(decoder->sites.code, &locator->scope, pc, known);
	if (address.object != NO_INDEX || load)
		return address;
	search_ahead(decoder);
	return address_in(decoder, load_set_find(&locator->later, pc, known), pc, known);
}

static u32 cached_site(struct trace_decoder *decoder, u64 pc, u64 known)
{
	struct locator *locator = &decoder->locator;
	u64 key = pc | ~known;
	u32 entry = (u32)((pc >> 2 ^ pc >> PROGRAM_LOW_SHIFT) % PC_CACHE_SIZE);

	if (!decoder->sites.code || !decoder->capture->objects.count)
		return NO_SITE;
	if (!(locator->cached & BIT_ULL(entry)) || locator->cache[entry].key != key) {
		locator->cache[entry].site = site_at(&decoder->sites, decoder->target,
						     locate(decoder, pc, known));
		locator->cache[entry].key = key;
		locator->cached |= BIT_ULL(entry);
	}
	return locator->cache[entry].site;
}

u32 decoder_site_at(struct trace_decoder *decoder, u64 pc)
{
	return cached_site(decoder, pc & GPU_ADDRESS_MASK, GPU_ADDRESS_MASK);
}

u64 program_pc(const struct program_address *program)
{
	return ((u64)program->high << PROGRAM_HIGH_SHIFT | (u64)program->low << PROGRAM_LOW_SHIFT) &
	       GPU_ADDRESS_MASK;
}

/* Mesa sets the high register once, usually before the trace begins. */
u32 decoder_program_site(struct trace_decoder *decoder, const struct program_address *program)
{
	if (!program->has_low)
		return NO_SITE;
	return cached_site(decoder, program_pc(program),
			   program->has_high ? GPU_ADDRESS_MASK : PROGRAM_LOW_BITS);
}
