// SPDX-License-Identifier: MIT
/*
 * Load events and pipelines name their code by a hash, but a classic file does not store it beside
 * the code object. PAL-style objects hold it in their metadata, and the hashes that sqtrace makes
 * hold a position. For the rest, every known writer lists code and hashes in the same order.
 *
 * For HIP and OpenCL, AMD's driver gives the two tables hashes that agree only in their low halves.
 */
#include "base/map.h"
#include "format/rgp/import.h"

struct linker {
	struct rgp_import *import;
	struct code_object *objects; /* the file's */
	u32 count;
	u32 unclaimed;
	struct map by_hash; /* to a position among @objects */
	struct map by_low_half;
	bool no_memory;
};

struct hash_list {
	VEC(struct hash) hashes;
	struct map seen;
};

static bool is_claimed(const struct code_object *object)
{
	return object->driver_hash.low || object->driver_hash.high;
}

static u32 position_of(const struct linker *linker, struct hash hash)
{
	return map_get(&linker->by_hash, hash.low, hash.high);
}

static u32 nearest_position(const struct linker *linker, struct hash hash)
{
	u32 position = position_of(linker, hash);

	return position != NO_INDEX ? position : map_get(&linker->by_low_half, hash.low, 0);
}

static void claim(struct linker *linker, u32 position, struct hash hash)
{
	struct code_object *object = &linker->objects[position];

	object->driver_hash = hash;
	object->number = rgp_bound_hash_number(hash) ?: object->number;
	linker->unclaimed--;
	if (position_of(linker, hash) == NO_INDEX &&
	    (map_set(&linker->by_hash, hash.low, hash.high, position) ||
	     map_set(&linker->by_low_half, hash.low, 0, position)))
		linker->no_memory = true;
}

/* Claims the object of a made hash, or lists a hash that has no object yet. */
static void consider(struct linker *linker, struct hash_list *list, struct hash hash)
{
	u32 position = rgp_made_hash_position(hash);

	if (nearest_position(linker, hash) != NO_INDEX ||
	    map_get(&list->seen, hash.low, hash.high) != NO_INDEX)
		return;
	if (rgp_hash_is_made(hash)) {
		if (position < linker->count && !is_claimed(&linker->objects[position])) {
			linker->objects[position].number = rgp_made_hash_number(hash);
			claim(linker, position, hash);
		}
		return;
	}
	if (vec_add(&list->hashes, hash) || map_set(&list->seen, hash.low, hash.high, 0))
		linker->no_memory = true;
}

static void claim_own_hashes(struct linker *linker)
{
	for (u32 i = 0; i < linker->count; i++) {
		struct hash hash = linker->objects[i].driver_hash;

		if (is_claimed(&linker->objects[i]) ||
		    rgp_object_hash(&linker->objects[i].source, &hash))
			claim(linker, i, hash);
	}
}

static bool claim_in_order(struct linker *linker, const struct hash_list *list)
{
	u32 lost = max(linker->import->stated_objects, linker->count) - linker->count, next = 0;

	if (list->hashes.count != (u64)linker->unclaimed + lost)
		return false;
	for (u32 i = 0; i < linker->count && next < list->hashes.count; i++) {
		if (!is_claimed(&linker->objects[i]))
			claim(linker, i, list->hashes.items[next++]);
	}
	return true;
}

static void claim_objects(struct linker *linker)
{
	struct hash_list piped = { 0 }, loaded = { 0 };

	claim_own_hashes(linker);
	vec_for_each(pipeline, &linker->import->pipelines)
		consider(linker, &piped, pipeline->hash);
	vec_for_each(load, &linker->import->loads)
		consider(linker, &loaded, load->hash);
	if (!linker->no_memory && !claim_in_order(linker, &piped))
		claim_in_order(linker, &loaded);
	vec_free(&piped.hashes);
	vec_free(&loaded.hashes);
	map_free(&piped.seen);
	map_free(&loaded.seen);
}

static u32 object_of(const struct linker *linker, struct hash hash)
{
	u32 position = nearest_position(linker, hash);

	return position == NO_INDEX ? NO_INDEX : linker->import->first_object + position;
}

static int add_loads(const struct linker *linker)
{
	struct rgp_import *import = linker->import;
	struct reading *reading = import->reading;
	u32 orphans = 0;

	vec_for_each(event, &import->loads) {
		struct code_load load = {
			.process = import->process,
			.object = object_of(linker, event->hash),
			.unload = event->unload,
			.base_top = (u16)FIELD_GET(GPU_ADDRESS_TOP, event->address),
			.base = event->address & GPU_ADDRESS_MASK,
			.time = rgp_ticks_to_time(&reading_origin(reading)->host, event->ticks),
		};

		if (load.object == NO_INDEX)
			orphans++;
		else if (reading_add(reading, loads, load))
			return -ENOMEM;
		else
			reading->capture->objects.items[load.object].driver_hash = event->hash;
	}
	if (orphans)
		diag_warn(reading->diag, "%s: %u of its %u load events match no code object in it",
			  import->file->path, orphans, import->loads.count);
	return 0;
}

static int add_pipelines(const struct linker *linker)
{
	struct reading *reading = linker->import->reading;

	vec_for_each(record, &linker->import->pipelines) {
		struct pipeline pipeline = {
			.process = linker->import->process,
			.object = object_of(linker, record->hash),
			.api_hash = record->api_hash,
			.driver_hash = record->hash,
			.name = *record->name ? pool_strdup(&reading->capture->pool, record->name)
					      : "",
		};

		if (!pipeline.name || reading_add(reading, pipelines, pipeline))
			return diag_no_memory(reading->diag);
		if (pipeline.object != NO_INDEX)
			reading->capture->objects.items[pipeline.object].name = pipeline.name;
	}
	return 0;
}

static int name_the_rest(const struct linker *linker)
{
	struct reading *reading = linker->import->reading;

	for (u32 i = 0; i < linker->count; i++) {
		struct code_object *object = &linker->objects[i];

		if (!*object->name)
			object->name = pool_printf(&reading->capture->pool, "code object %" PRIu64,
						   object->number);
		if (!object->name)
			return diag_no_memory(reading->diag);
	}
	return 0;
}

int rgp_link_code(struct rgp_import *import)
{
	struct capture *capture = import->reading->capture;
	struct linker linker = {
		.import = import,
		.count = capture->objects.count - import->first_object,
	};
	int err;

	if (linker.count)
		linker.objects = &capture->objects.items[import->first_object];
	linker.unclaimed = linker.count;
	claim_objects(&linker);
	err = linker.no_memory ? diag_no_memory(import->reading->diag) : add_loads(&linker);
	err = err ?: add_pipelines(&linker) ?: name_the_rest(&linker);
	map_free(&linker.by_hash);
	map_free(&linker.by_low_half);
	return err;
}
