// SPDX-License-Identifier: MIT
/* The files that cover all engines: when waves began and ended, and the realtime stamps. */
#include "format/viewer/dispatch.h"

/* ROCm 6.4 packs each row of occupancy.json into one number. */
#define PACKED_KERNEL GENMASK_ULL(11, 0)
#define PACKED_SIMD GENMASK_ULL(13, 12)
#define PACKED_SLOT GENMASK_ULL(17, 14)
#define PACKED_BEGINS BIT_ULL(18)
#define PACKED_CU GENMASK_ULL(22, 19)
#define PACKED_TIME GENMASK_ULL(63, 23)

enum edge_column {
	EDGE_TIME,
	EDGE_CU,
	EDGE_SIMD,
	EDGE_SLOT,
	EDGE_BEGINS,
	EDGE_KERNEL,
	EDGE_COLUMNS,
};

struct engine_reader {
	struct viewer_dispatch *dispatch;
	u32 number; /* in the name of the member being read */
	u64 realtime_hz;
	struct map used_kernels;
};

/* NULL if its rows are not needed. */
static struct viewer_engine *current_engine(const struct engine_reader *reader)
{
	struct viewer_engine *engines = reader->dispatch->engines;

	return reader->number < STREAM_ENGINE_LIMIT && !engines[reader->number].has_trace
		       ? &engines[reader->number]
		       : NULL;
}

static int on_edge(void *context, const u64 *row, u32 count)
{
	struct engine_reader *reader = context;
	struct viewer_engine *engine = current_engine(reader);
	const u64 unpacked[EDGE_COLUMNS] = {
		FIELD_GET(PACKED_TIME, *row) * EDGE_ROUNDING,
		FIELD_GET(PACKED_CU, *row),
		FIELD_GET(PACKED_SIMD, *row),
		FIELD_GET(PACKED_SLOT, *row),
		FIELD_GET(PACKED_BEGINS, *row),
		FIELD_GET(PACKED_KERNEL, *row),
	};
	struct wave_edge edge = { .rounded = count == 1 };

	if (!edge.rounded && count < EDGE_COLUMNS)
		return JSON_SHORT_ROW;
	row = edge.rounded ? unpacked : row;
	edge.time = row[EDGE_TIME] & REPLAY_TIME_MASK;
	edge.place = replay_place(row[EDGE_CU], row[EDGE_SIMD], row[EDGE_SLOT]);
	edge.begins = row[EDGE_BEGINS] & 1;
	edge.kernel = (u32)row[EDGE_KERNEL];
	if (engine &&
	    (vec_add(&engine->edges, edge) || map_set(&reader->used_kernels, edge.kernel, 0, 0)))
		return diag_no_memory(reader->dispatch->reading->diag);
	return 0;
}

/* The names come after the engines, and include the kernels of all earlier dispatches. */
static int on_kernel(void *context, const struct json_key *key __maybe_unused,
		     struct json_object *name)
{
	struct engine_reader *reader = context;
	struct viewer_dispatch *dispatch = reader->dispatch;
	struct viewer_place entry;
	int err;

	if (reader->used_kernels.count &&
	    map_get(&reader->used_kernels, reader->number, 0) == NO_INDEX)
		return 0;
	err = viewer_find_kernel(dispatch, json_object_get_string(name), &entry);
	if (!err &&
	    (map_set(&dispatch->kernels_by_number, reader->number, 0, dispatch->kernels.count) ||
	     vec_add(&dispatch->kernels, entry)))
		return diag_no_memory(dispatch->reading->diag);
	return err;
}

static int on_stamp(void *context, const u64 *row, u32 count)
{
	struct engine_reader *reader = context;
	struct viewer_engine *engine = current_engine(reader);

	if (count < 2)
		return JSON_SHORT_ROW;
	if (engine &&
	    vec_add(&engine->stamps, (struct replay_record){ REPLAY_REALTIME, row[0], { row[1] } }))
		return diag_no_memory(reader->dispatch->reading->diag);
	return 0;
}

/* At one time, a slot's old wave ends before its new one begins. */
static int compare_edges(const void *left, const void *right)
{
	const struct wave_edge *a = left, *b = right;

	return cmp_int(a->time, b->time) ?: cmp_int(a->begins, b->begins) ?: cmp_int(a->place, b->place);
}

int viewer_read_engines(struct viewer_dispatch *dispatch)
{
	/* clang-format off */
	static const struct json_key kernels[] = {
		{ JSON_NUMBERED("", struct engine_reader, number), .handle = on_kernel },
		{},
	};
	static const struct json_key occupancy[] = {
		{ JSON_NUMBERED("", struct engine_reader, number), .handle_row = on_edge },
		{ "dispatches", .members = kernels },
		{},
	};
	static const struct json_key metadata[] = {
		JSON_INTEGER("frequency", struct engine_reader, realtime_hz),
		{},
	};
	static const struct json_key realtime[] = {
		{ JSON_NUMBERED("SE", struct engine_reader, number), .handle_row = on_stamp },
		{ "metadata", .members = metadata },
		{},
	};
	/* clang-format on */
	struct engine_reader reader = { .dispatch = dispatch };
	int err = viewer_read_json(dispatch, OCCUPANCY_FILE, occupancy, &reader)
			  ?: viewer_read_json(dispatch, "realtime.json", realtime, &reader);

	dispatch->realtime_hz = reader.realtime_hz;
	for (u32 i = 0; i < STREAM_ENGINE_LIMIT; i++)
		vec_sort(&dispatch->engines[i].edges, compare_edges);
	map_free(&reader.used_kernels);
	return err;
}
