// SPDX-License-Identifier: MIT
#include "decode/locate.h"

#define PROGRAM_LOW_SHIFT 8
#define PROGRAM_HIGH_SHIFT 40
#define PROGRAM_LOW_BITS GENMASK_ULL(PROGRAM_HIGH_SHIFT - 1, 0)

static const struct code_address nowhere = { .object = NO_INDEX };

u64 program_pc(const struct program_address *program)
{
	return ((u64)program->high << PROGRAM_HIGH_SHIFT | (u64)program->low << PROGRAM_LOW_SHIFT) &
	       GPU_ADDRESS_MASK;
}

u64 program_known_bits(const struct program_address *program)
{
	return program->has_high ? GPU_ADDRESS_MASK : PROGRAM_LOW_BITS;
}

void locator_start(struct locator *locator, u32 stream)
{
	const struct capture *capture = locator->capture;
	const struct window *window = stream_window(capture, &capture->streams.items[stream]);

	load_set_free(&locator->loaded);
	load_set_free(&locator->later);
	locator->stream = stream;
	locator->scope = (struct code_scope){ window->origin, window->process, window->begin_time,
					      window->end_time };
	locator->searched = false;
}

void locator_free(struct locator *locator)
{
	load_set_free(&locator->loaded);
	load_set_free(&locator->later);
	map_free(&locator->pipeline_loads);
}

static void add_load(struct locator *locator, struct load_set *set,
		     const struct trace_marker *marker)
{
	if (load_set_add(set, (struct stream_load){ marker->id, marker->address, marker->size }))
		locator->failed = true;
}

bool locator_apply(struct locator *locator, const struct trace_marker *marker)
{
	if (marker->kind == MARKER_CODE_LOAD) {
		add_load(locator, &locator->loaded, marker);
	} else if (marker->kind == MARKER_CODE_UNLOAD) {
		load_set_remove(&locator->loaded, marker->id);
		load_set_remove(&locator->later, marker->id);
	} else {
		return false;
	}
	return true;
}

static struct code_address address_in(struct locator *locator, const struct stream_load *load,
				      u64 pc, u64 known)
{
	u32 process = locator->scope.process, object = NO_INDEX;

	if (load && process != NO_INDEX)
		object = code_cache_numbered(locator->code, process, load->number);
	if (object == NO_INDEX)
		return nowhere;
	return code_cache_address(locator->code, object, (pc - load->address) & known);
}

/*
 * ROCm may announce an object after waves have run it. Looking ahead for that costs a second pass,
 * so it is done only in a stream where some address has no other explanation.
 */
static void search_ahead(struct locator *locator)
{
	struct trace_decoder *decoder;
	const struct trace_event *event;
	struct diag ignored = { 0 };
	int result;

	if (locator->searched || locator->scope.process == NO_INDEX)
		return;
	locator->searched = true;
	decoder = trace_decoder_new(locator->capture, NULL);
	result = decoder ? trace_start(decoder, locator->stream, BIT(TRACE_MARKER) | TRACE_SKIM,
				       &ignored)
			 : -ENOMEM;
	while (result >= 0 && (result = trace_next(decoder, &event)) > 0) {
		if (event->marker.kind == MARKER_CODE_LOAD && event->marker.preloaded)
			add_load(locator, &locator->later, &event->marker);
	}
	locator->failed |= result == -ENOMEM;
	trace_decoder_free(decoder);
}

struct code_address locator_find(struct locator *locator, u64 pc, u64 known)
{
	const struct stream_load *load;
	struct code_address address;

	if (!locator->code || !locator->capture->objects.count)
		return nowhere;
	load = load_set_find(&locator->loaded, pc, known);
	address = address_in(locator, load, pc, known);
	if (address.object == NO_INDEX)
		address = code_locate(locator->code, &locator->scope, pc, known);
	if (address.object != NO_INDEX || load)
		return address;
	search_ahead(locator);
	return address_in(locator, load_set_find(&locator->later, pc, known), pc, known);
}

static void index_pipelines(struct locator *locator)
{
	const struct capture *capture = locator->capture;
	struct map by_object = { 0 };
	int err = 0;

	locator->indexed = true;
	vec_for_each(load, &capture->loads)
		err = err ?: map_set(&by_object, load->object, 0, vec_index(&capture->loads, load));
	vec_for_each(pipeline, &capture->pipelines) {
		u32 load = map_get(&by_object, pipeline->object, 0);

		if (!err && load != NO_INDEX)
			err = map_set(&locator->pipeline_loads, pipeline->process,
				      pipeline->api_hash, load);
	}
	locator->failed |= err != 0;
	map_free(&by_object);
}

struct code_address locator_find_bound(struct locator *locator,
				       const struct program_address *program)
{
	const struct code_load *load;
	u32 index;

	if (!locator->code || !program->pipeline)
		return nowhere;
	if (!locator->indexed)
		index_pipelines(locator);
	index = map_get(&locator->pipeline_loads, locator->scope.process, program->pipeline);
	if (index == NO_INDEX)
		return nowhere;
	load = &locator->capture->loads.items[index];
	return code_cache_address(locator->code, load->object,
				  (program_pc(program) - load->base) & program_known_bits(program));
}
