// SPDX-License-Identifier: MIT
/* The three tables by which RGP finds a dispatch's code: objects, load events and pipelines. */
#include <stdio.h>

#include "base/text.h"
#include "code/object/elf_file.h"
#include "format/att/att.h"
#include "format/rgp/plan.h"

/* The position of an object that is left out. */
#define LEFT_OUT (NO_INDEX - 1)

struct planner {
	struct code_plan *plan;
	const struct window_survey *survey;
	const struct capture *capture;
	const struct window *window;
	enum rgp_treatment treatment;
	struct diag *diag;
	struct window_code code;
	struct map first_binds; /* from a canonical object to one of the survey's binds */
	struct map positions;	/* by index in the capture */
	struct map loaded;	/* by position and address */
};

static u32 canonical(const struct planner *planner, u32 object)
{
	return code_cache_canonical(planner->survey->code, object);
}

static bool has_run(const struct planner *planner, u32 object)
{
	return map_get(&planner->survey->objects_run, canonical(planner, object), 0) != NO_INDEX;
}

static bool is_for_pal(const struct code_object *object)
{
	return rgp_object_abi(&object->source) == OSABI_AMDGPU_PAL;
}

/* RGP takes ROCm's objects under HIP, and Mesa's under Vulkan. Code that ran decides. */
static enum api choose_api(const struct planner *planner)
{
	const struct code_object *model = NULL;
	enum api stated = planner->capture->origins.items[planner->window->origin].api;

	if (stated)
		return stated;
	vec_for_each(object, &planner->code.objects) {
		if (!model || has_run(planner, *object))
			model = &planner->capture->objects.items[*object];
	}
	return model && is_for_pal(model) ? API_VULKAN : API_HIP;
}

/* A process may have loaded code for another GPU, or through another runtime. */
static bool suits_file(const struct planner *planner, const struct code_object *object)
{
	const struct target *traced = window_device(planner->capture, planner->window)->target;
	bool wants_pal = planner->plan->api != API_HIP && planner->plan->api != API_OPENCL;
	const struct target *target = NULL;
	struct diag ignored = { 0 };

	if (!image_identify(&object->source, &target, &ignored) && target &&
	    !same_trace_format(target, traced))
		return false;
	return is_for_pal(object) == wants_pal;
}

static void choose_hash(const struct planner *planner, struct planned_object *planned, u32 original)
{
	const struct code_object *object = planned->object;
	struct hash own = { 0 }, known = object->driver_hash;
	u32 position = vec_index(&planner->plan->objects, planned);
	u32 bind = map_get(&planner->first_binds, original, 0);
	bool has_own = rgp_object_hash(&object->source, &own);

	if (!hash_equal(known, (struct hash){ 0 }) && !rgp_hash_is_made(known))
		planned->hash = known;
	else if (has_own)
		planned->hash = own;
	else if (bind != NO_INDEX &&
		 map_get(&planner->plan->canonical_positions, original, 0) == position)
		planned->hash = rgp_bound_hash(planner->survey->binds.items[bind].pipeline,
					       object->number);
	else
		planned->hash = rgp_made_hash(position, object->number);
	planned->holds_hash = has_own && own.low == planned->hash.low;
}

/* Leaves *@position as it is for an object that is left out. */
static int add_object(struct planner *planner, u32 index, u32 *position)
{
	const struct code_object *object = &planner->capture->objects.items[index];
	struct code_plan *plan = planner->plan;
	u32 original = canonical(planner, index);
	struct source source = object->source;
	struct planned_object *planned;
	int err;

	if (planner->treatment == RGP_ADD_MARKERS && !has_run(planner, index) &&
	    !suits_file(planner, object))
		return 0;
	err = source_verify(&object->source, planner->diag);
	if (!err && object->source.size < RGP_OBJECT_SIZE_MIN)
		err = bad_data(planner->diag, &object->source, 0, "too short for a code object");
	if (!err && planner->treatment != RGP_KEEP_ALL)
		err = elf_rebuild_stub(&source,
				       window_device(planner->capture, planner->window)->target,
				       &plan->pool, planner->diag);
	if (err)
		return diag_contain(planner->diag, err);

	*position = plan->objects.count;
	planned = vec_push(&plan->objects);
	if (!planned || (map_get(&plan->canonical_positions, original, 0) == NO_INDEX &&
			 map_set(&plan->canonical_positions, original, 0, *position)))
		return diag_no_memory(planner->diag);
	planned->object = object;
	planned->source = source;
	choose_hash(planner, planned, original);
	return 0;
}

/* Processes that load the same code share one copy, unless their streams name it by number. */
static u32 copy_in_file(const struct planner *planner, u32 object)
{
	return planner->treatment == RGP_ADD_MARKERS ? canonical(planner, object) : object;
}

/* NO_INDEX if it is not in the file, or not yet. */
static u32 position_of(const struct planner *planner, u32 object)
{
	u32 position = map_get(&planner->positions, copy_in_file(planner, object), 0);

	return position == LEFT_OUT ? NO_INDEX : position;
}

static int place_object(struct planner *planner, u32 object)
{
	u32 index = copy_in_file(planner, object), position = LEFT_OUT;
	int err;

	if (map_get(&planner->positions, index, 0) != NO_INDEX)
		return 0;
	err = add_object(planner, index, &position);
	if (!err && map_set(&planner->positions, index, 0, position))
		return diag_no_memory(planner->diag);
	return err;
}

static int add_load(struct planner *planner, const struct code_load *load)
{
	const struct host *host = &planner->capture->origins.items[planner->window->origin].host;
	bool brings_object = !load->unload || planner->treatment == RGP_KEEP_ALL;
	int err = brings_object ? place_object(planner, load->object) : 0;
	u32 position = position_of(planner, load->object);
	struct rgp_load *event;

	if (err || position == NO_INDEX)
		return err;
	event = vec_push(&planner->plan->loads);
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

/* RGP does not read ROCm's markers, so the addresses in them become load events. */
static int add_marked_load(struct planner *planner, const struct stream_load *marked)
{
	struct code_load load = {
		.object = code_cache_numbered(planner->survey->code, planner->window->process,
					      marked->number),
		.base = marked->address,
	};

	if (load.object == NO_INDEX ||
	    map_get(&planner->loaded, position_of(planner, load.object), load.base) != NO_INDEX)
		return 0;
	return add_load(planner, &load);
}

/* Only a file that is kept as it was has code that was never loaded. */
static int add_code(struct planner *planner)
{
	int err = 0;

	vec_for_each(index, &planner->code.loads)
		err = err ?: add_load(planner, &planner->capture->loads.items[*index]);
	vec_for_each(marked, &planner->survey->loads)
		err = err ?: add_marked_load(planner, marked);
	vec_for_each(object, &planner->code.objects) {
		if (!err && planner->treatment == RGP_KEEP_ALL)
			err = place_object(planner, *object);
	}
	return err;
}

static int add_pipeline(struct planner *planner, u32 position, const struct pipeline *pipeline)
{
	struct code_plan *plan = planner->plan;
	struct planned_pipeline *planned = vec_push(&plan->pipelines);
	struct planned_object *object;

	if (!planned)
		return diag_no_memory(planner->diag);
	planned->position = position;
	planned->order = plan->pipelines.count;
	planned->record.api_hash = pipeline->api_hash;
	planned->record.hash = pipeline->driver_hash;
	snprintf(planned->record.name, RGP_PIPELINE_NAME_SIZE, "%s", pipeline->name);
	if (position == NO_INDEX)
		return 0;
	object = &plan->objects.items[position];
	object->api_hash = object->api_hash ?: pipeline->api_hash;
	/* AMD's driver gives the two tables different high halves. */
	if (pipeline->driver_hash.low != object->hash.low)
		planned->record.hash = object->hash;
	return 0;
}

/* One without code would upset the order by which a reader ties hashes to the other objects. */
static bool may_lack_code(const struct planner *planner)
{
	return planner->treatment == RGP_KEEP_ALL &&
	       !vec_find(planned, &planner->plan->objects,
			 !planned->holds_hash && !rgp_hash_is_made(planned->hash));
}

static int add_known_pipelines(struct planner *planner)
{
	bool keeps_all = may_lack_code(planner);
	int err = 0;

	vec_for_each(pipeline, &planner->capture->pipelines) {
		u32 position = position_of(planner, pipeline->object);
		/* With new markers, hashes that an earlier conversion made up are made anew. */
		bool is_stale = planner->treatment == RGP_ADD_MARKERS &&
				rgp_hash_is_made(pipeline->driver_hash);

		if (!err && !is_stale && (position != NO_INDEX || keeps_all) &&
		    window_has_process(planner->capture, planner->window, pipeline->process))
			err = add_pipeline(planner, position, pipeline);
	}
	return err;
}

static int add_own_pipeline(struct planner *planner, u32 position, u64 api_hash)
{
	const struct planned_object *planned = &planner->plan->objects.items[position];

	return add_pipeline(planner, position,
			    &(struct pipeline){ .api_hash = api_hash,
						.driver_hash = planned->hash,
						.name = path_leaf(planned->object->name) });
}

/* RGP finds a dispatch's code through the pipeline that the stream's markers bind. */
static int add_missing_pipelines(struct planner *planner)
{
	struct code_plan *plan = planner->plan;
	bool keeps_binds = planner->treatment == RGP_KEEP_STREAMS && !plan->pipelines.count;
	int err = 0;

	vec_for_each(bind, &planner->survey->binds) {
		u32 position = map_get(&plan->canonical_positions, bind->object, 0);

		if (!err && keeps_binds && position != NO_INDEX)
			err = add_own_pipeline(planner, position, bind->pipeline);
	}
	vec_for_each(planned, &plan->objects) {
		bool is_findable = planned->holds_hash && planner->treatment == RGP_KEEP_ALL;

		if (!err && !planned->api_hash && !is_findable)
			err = add_own_pipeline(planner, vec_index(&plan->objects, planned),
					       planned->hash.low);
	}
	return err;
}

static int index_binds(struct planner *planner)
{
	const struct window_survey *survey = planner->survey;

	for (u32 i = survey->binds.count; planner->treatment == RGP_KEEP_STREAMS && i--;) {
		if (map_set(&planner->first_binds, survey->binds.items[i].object, 0, i))
			return diag_no_memory(planner->diag);
	}
	return 0;
}

static int compare_pipelines(const void *left, const void *right)
{
	const struct planned_pipeline *a = left, *b = right;

	return cmp_int(a->position, b->position) ?: cmp_int(a->order, b->order);
}

int code_plan_make(struct code_plan *plan, const struct window_survey *survey,
		   enum rgp_treatment treatment, struct diag *diag)
{
	struct planner planner = {
		.plan = plan,
		.survey = survey,
		.capture = survey->parts->capture,
		.window = survey->parts->window,
		.treatment = treatment,
		.diag = diag,
	};
	int err = window_code_find(&planner.code, planner.capture, planner.window, diag);

	plan->api = choose_api(&planner);
	err = err ?: index_binds(&planner) ?: add_code(&planner);
	err = err ?: add_known_pipelines(&planner) ?: add_missing_pipelines(&planner);
	vec_sort(&plan->pipelines, compare_pipelines);
	window_code_free(&planner.code);
	map_free(&planner.first_binds);
	map_free(&planner.positions);
	map_free(&planner.loaded);
	return err;
}

void code_plan_free(struct code_plan *plan)
{
	vec_free(&plan->objects);
	vec_free(&plan->loads);
	vec_free(&plan->pipelines);
	map_free(&plan->canonical_positions);
	pool_free(&plan->pool);
}

u64 code_plan_pipeline(const void *context, u32 object)
{
	const struct code_plan *plan = context;
	u32 position = map_get(&plan->canonical_positions, object, 0);

	return position == NO_INDEX ? 0 : plan->objects.items[position].api_hash;
}
