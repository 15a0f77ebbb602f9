// SPDX-License-Identifier: MIT
#include <stdio.h>

#include "base/map.h"
#include "base/text.h"
#include "decode/trace.h"
#include "format/reader.h"
#include "format/rgp/plan.h"

/* Up to this size, a window's streams are searched to their ends for ROCm's load markers. */
#define FULL_SEARCH_SIZE MIB(8)

struct planner {
	struct code_plan *plan;
	const struct window_parts *parts;
	const struct capture *capture;
	struct diag *diag;
	struct map positions; /* by index in the capture */
	struct map numbers;   /* to positions */
	struct map loaded;    /* by position and address */
};

static u32 position_of(const struct planner *planner, u32 object)
{
	return map_get(&planner->positions, object, 0);
}

static int add_object(struct planner *planner, u32 index)
{
	const struct code_object *object = &planner->capture->objects.items[index];
	u32 position = planner->plan->objects.count;
	struct planned_object *planned;
	struct hash own;
	int err = source_verify(&object->source, planner->diag);

	if (!err && object->source.size < RGP_OBJECT_SIZE_MIN)
		err = bad_data(planner->diag, &object->source, 0, "too short for a code object");
	if (err)
		return diag_contain(planner->diag, err);
	planned = vec_push(&planner->plan->objects);
	if (!planned || map_set(&planner->positions, index, 0, position) ||
	    map_set(&planner->numbers, object->process, object->number, position))
		return diag_no_memory(planner->diag);
	planned->object = object;
	planned->hash = object->driver_hash;
	if (hash_equal(planned->hash, (struct hash){ 0 }) || rgp_hash_is_made(planned->hash))
		planned->hash = rgp_made_hash(position, object->number);
	else
		planned->holds_hash = rgp_object_hash(&object->source, &own) &&
				      hash_equal(own, planned->hash);
	return 0;
}

static int add_load(struct planner *planner, u32 position, const struct code_load *load)
{
	const struct capture *capture = planner->capture;
	const struct host *host = &capture->origins.items[planner->parts->window->origin].host;
	struct rgp_load *event = vec_push(&planner->plan->loads);

	if (!event || map_set(&planner->loaded, position, load->base, 0))
		return diag_no_memory(planner->diag);
	*event = (struct rgp_load){
		.unload = load->unload,
		.address = load->base | FIELD_PREP(GPU_ADDRESS_TOP, load->base_top),
		.hash = planner->plan->objects.items[position].hash,
		.ticks = rgp_time_to_ticks(host, load->time),
	};
	return 0;
}

static int add_listed_code(struct planner *planner)
{
	struct window_code code = { 0 };
	int err = window_code_find(&code, planner->capture, planner->parts->window, planner->diag);

	vec_for_each(object, &code.objects)
		err = err ?: add_object(planner, *object);
	vec_for_each(index, &code.loads) {
		const struct code_load *load = &planner->capture->loads.items[*index];
		u32 position = position_of(planner, load->object);

		if (!err && position != NO_INDEX)
			err = add_load(planner, position, load);
	}
	window_code_free(&code);
	return err;
}

/* RGP does not read ROCm's markers, so the addresses in them become load events. */
static int add_marked_loads(struct planner *planner)
{
	const struct window_parts *parts = planner->parts;
	struct stream_loads loads = { 0 };
	u64 size = 0;
	int err = 0;

	if (planner->loaded.count >= planner->plan->objects.count)
		return 0;
	for (u32 i = 0; i < parts->stream_count; i++)
		size += parts_stream(parts, i)->source.size;
	for (u32 i = 0; err != -ENOMEM && i < parts->stream_count; i++)
		err = trace_list_loads(planner->capture, parts->streams[i],
				       size <= FULL_SEARCH_SIZE ? LOADS_ANYWHERE
								: LOADS_BEFORE_WAVES,
				       &loads, planner->diag);
	err = err == -ENOMEM ? err : 0;
	vec_for_each(marked, &loads.list) {
		u32 position = map_get(&planner->numbers, parts->window->process, marked->number);
		struct code_load load = { .base = marked->address & GPU_ADDRESS_MASK };

		if (!err && position != NO_INDEX &&
		    map_get(&planner->loaded, position, load.base) == NO_INDEX)
			err = add_load(planner, position, &load);
	}
	vec_free(&loads.list);
	return err;
}

static int add_pipeline(struct planner *planner, u32 position, const struct pipeline *pipeline)
{
	struct code_plan *plan = planner->plan;
	struct planned_pipeline *planned = vec_push(&plan->pipelines);

	if (!planned)
		return diag_no_memory(planner->diag);
	planned->position = position;
	planned->order = plan->pipelines.count;
	planned->record.api_hash = pipeline->api_hash;
	planned->record.hash = pipeline->driver_hash;
	snprintf(planned->record.name, RGP_PIPELINE_NAME_SIZE, "%s", pipeline->name);
	if (position != NO_INDEX) {
		planned->record.hash = plan->objects.items[position].hash;
		plan->objects.items[position].has_pipeline = true;
	}
	return 0;
}

/* One without code would upset the order by which a reader ties hashes to the other objects. */
static int add_known_pipelines(struct planner *planner)
{
	bool order_matters = false;
	int err = 0;

	vec_for_each(planned, &planner->plan->objects)
		order_matters |= !planned->holds_hash && !rgp_hash_is_made(planned->hash);
	vec_for_each(pipeline, &planner->capture->pipelines) {
		u32 position = position_of(planner, pipeline->object);

		if (!err && (position != NO_INDEX || !order_matters) &&
		    window_has_process(planner->capture, planner->parts->window, pipeline->process))
			err = add_pipeline(planner, position, pipeline);
	}
	return err;
}

/* The hash of what was loaded nearest below @pc. */
static struct hash hash_at(const struct code_plan *plan, u64 pc)
{
	struct hash hash = { 0 };
	u64 nearest = 0;

	vec_for_each(load, &plan->loads) {
		u64 base = load->address & GPU_ADDRESS_MASK;

		if (base <= (pc & GPU_ADDRESS_MASK) && base >= nearest) {
			nearest = base;
			hash = load->hash;
		}
	}
	return hash;
}

static int add_own_pipeline(struct planner *planner, u32 position, u64 api_hash)
{
	const char *name = planner->plan->objects.items[position].object->name;

	return add_pipeline(planner, position,
			    &(struct pipeline){ .api_hash = api_hash, .name = path_leaf(name) });
}

/* RGP finds a dispatch's code through the pipeline that the stream's markers bind. */
static int add_missing_pipelines(struct planner *planner, const struct prescan *prescan)
{
	struct code_plan *plan = planner->plan;
	bool none_known = !plan->pipelines.count;
	int err = 0;

	for (u32 i = 0; !err && none_known && i < prescan->bind_count; i++) {
		struct hash hash = hash_at(plan, prescan->binds[i].pc);

		if (rgp_hash_is_made(hash))
			err = add_own_pipeline(planner, rgp_made_hash_position(hash),
					       prescan->binds[i].api_hash);
	}
	vec_for_each(planned, &plan->objects) {
		if (!err && !planned->has_pipeline && !planned->holds_hash)
			err = add_own_pipeline(planner, vec_index(&plan->objects, planned),
					       planned->hash.low);
	}
	return err;
}

static int compare_pipelines(const void *left, const void *right)
{
	const struct planned_pipeline *a = left, *b = right;

	return cmp_int(a->position, b->position) ?: cmp_int(a->order, b->order);
}

int code_plan_make(struct code_plan *plan, const struct window_parts *parts,
		   const struct prescan *prescan, struct diag *diag)
{
	struct planner planner = {
		.plan = plan,
		.parts = parts,
		.capture = parts->capture,
		.diag = diag,
	};
	int err = add_listed_code(&planner) ?: add_marked_loads(&planner);

	err = err ?: add_known_pipelines(&planner) ?: add_missing_pipelines(&planner, prescan);
	vec_sort(&plan->pipelines, compare_pipelines);
	map_free(&planner.positions);
	map_free(&planner.numbers);
	map_free(&planner.loaded);
	return err;
}

void code_plan_free(struct code_plan *plan)
{
	vec_free(&plan->objects);
	vec_free(&plan->loads);
	vec_free(&plan->pipelines);
}
