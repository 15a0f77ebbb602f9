// SPDX-License-Identifier: MIT
/*
 * Merges one engine's files into a replay, in order of time. Each traced wave has a file, and only
 * one wave of each slot is in memory at once. occupancy.json adds the waves that were not traced.
 */
#include "base/text.h"
#include "format/viewer/dispatch.h"

/* Waves take turns of so many cycles, which is faster than a strict order and packs better. */
#define TURN_CYCLES 256
#define SLOTS (FIELD_GET(REPLAY_PLACE_SIMD | REPLAY_PLACE_SLOT, UINT32_MAX) + 1)
#define NEVER UINT64_MAX

/* Of all replays, compressed. The rest go to a temporary file, which most folders never need. */
#define MOST_BYTES_IN_MEMORY MIB(4)

enum insn_column {
	INSN_TIME,
	INSN_CATEGORY,
	INSN_STALL,
	INSN_DURATION,
	INSN_LINE,
	INSN_COLUMNS,
};

#define COUNTER_COLUMNS 7 /* the time, then the fields of REPLAY_COUNTERS */

/* Records in order of time, to be written once and then read. */
struct record_queue {
	struct buffer bytes;
	u64 written_time;
	struct cursor unread;
	struct replay_record next;
	u64 start;     /* is added to their times */
	u64 next_time; /* NEVER at the end */
};

struct traced_wave {
	struct merger *merger;
	const struct wave_file *next_file, *end_file; /* of its slot */
	bool loaded, begun, incomplete;
	u64 begin, end;
	u32 cu;
	u16 place;
	u64 stated_insns, insn_count;
	u64 insns_end, states_end;
	struct viewer_place kernel; /* that holds its first instruction */
	struct record_queue insns, states;
};

struct merger {
	struct viewer_dispatch *dispatch;
	const struct viewer_engine *engine;
	struct packer packer;
	struct source spilled; /* the packer's bytes so far, once they are too many to keep */
	int spill_error;
	u64 time;
	u32 launches; /* of the dispatch's, how many are in the stream */
	u32 detail_cu;
	struct record_queue stamps, counters;
	struct traced_wave slots[SLOTS];
	struct traced_wave *used[SLOTS];
	u32 used_count;
};

/* Takes the next bytes of the packed replay, unless it may still stay in memory. */
static bool spill_packed(struct merger *merger, const u8 *bytes, size_t size)
{
	struct reading *reading = merger->dispatch->reading;

	if (!merger->spilled.size && reading->replay_bytes_in_memory + size <= MOST_BYTES_IN_MEMORY)
		return false;
	if (!merger->spill_error)
		merger->spill_error = spill_add(&reading->replays, &merger->spilled, bytes, size,
						reading->diag);
	return true;
}

static void put(struct merger *merger, const struct replay_record *record)
{
	struct buffer *packed = &merger->packer.packed;

	replay_put(&merger->packer.plain, &merger->time, record);
	packer_drain(&merger->packer);
	if (!merger->packer.plain.size && spill_packed(merger, packed->bytes, packed->size))
		packed->size = 0;
}

static void queue_add(struct record_queue *queue, const struct replay_record *record)
{
	replay_put(&queue->bytes, &queue->written_time, record);
}

static void queue_advance(struct record_queue *queue)
{
	queue->next_time = replay_get(&queue->unread, &queue->next)
				   ? queue->start + queue->next.time
				   : NEVER;
}

static void queue_start_reading(struct merger *merger, struct record_queue *queue, u64 start)
{
	merger->packer.plain.failed |= queue->bytes.failed;
	queue->unread = cursor_over(queue->bytes.bytes, queue->bytes.size);
	queue->next = (struct replay_record){ 0 };
	queue->start = start;
	queue_advance(queue);
}

/* Moves the records before @end to the stream. Those of a @wave get its place. */
static void queue_put(struct merger *merger, struct record_queue *queue, u64 end,
		      const struct traced_wave *wave)
{
	for (; queue->next_time < end; queue_advance(queue)) {
		struct replay_record record = queue->next;

		record.time = queue->next_time;
		if (wave)
			record.fields[0] = wave->place;
		put(merger, &record);
	}
}

static int on_insn(void *context, const u64 *row, u32 count)
{
	struct traced_wave *wave = context;
	const struct viewer_dispatch *dispatch = wave->merger->dispatch;
	struct viewer_place place = { 0 };
	u32 line;

	if (count < INSN_COLUMNS)
		return JSON_SHORT_ROW;
	line = map_get(&dispatch->by_line_number, row[INSN_LINE], 0);
	if (line != NO_INDEX) {
		place = dispatch->lines.items[line].place;
		if (!wave->kernel.object_plus_one)
			wave->kernel = (struct viewer_place){
				place.object_plus_one, dispatch->lines.items[line].kernel_vaddr
			};
	}
	queue_add(&wave->insns,
		  &(struct replay_record){ REPLAY_INSN,
					   row[INSN_TIME],
					   { 0, place.object_plus_one, place.vaddr,
					     row[INSN_CATEGORY], (u64)max((s64)row[INSN_STALL], 0),
					     (u64)max((s64)row[INSN_DURATION], 0) } });
	wave->insns_end = max(wave->insns_end, row[INSN_TIME] + row[INSN_DURATION]);
	wave->insn_count++;
	return 0;
}

static int on_state(void *context, const u64 *row, u32 count)
{
	struct traced_wave *wave = context;

	if (count < 2)
		return JSON_SHORT_ROW;
	queue_add(&wave->states,
		  &(struct replay_record){ REPLAY_STATE, wave->states_end, { 0, row[0], row[1] } });
	wave->states_end += row[1];
	return 0;
}

/* Of a file that is cut short, the instructions before the cut are kept. */
static int read_wave(struct traced_wave *wave, const struct wave_file *file)
{
	static const struct json_key wave_keys[] = {
		JSON_INTEGER("begin", struct traced_wave, begin),
		JSON_INTEGER("end", struct traced_wave, end),
		JSON_INTEGER("cu", struct traced_wave, cu),
		{ "instructions", .handle_row = on_insn },
		{ "timeline", .handle_row = on_state },
		{},
	};
	static const struct json_key keys[] = {
		JSON_INTEGER("num_insts", struct traced_wave, stated_insns),
		{ "wave", .members = wave_keys },
		{},
	};
	struct merger *merger = wave->merger;
	struct reading *reading = merger->dispatch->reading;
	struct source source;
	int err;

	buffer_free(&wave->insns.bytes);
	buffer_free(&wave->states.bytes);
	*wave = (struct traced_wave){ merger, wave->next_file, wave->end_file, .begin = NEVER };
	err = reading_open(reading, file->path, &source)
		      ?: json_read(&source, keys, wave, reading->diag);
	if (!err && wave->begin == NEVER)
		err = diag_fail(reading->diag, EBADMSG, "%s: holds no wave", file->path);
	wave->loaded = wave->begin != NEVER && (!err || wave->insn_count);
	wave->incomplete = err && wave->insn_count != wave->stated_insns;
	wave->begin &= REPLAY_TIME_MASK;
	wave->end = max((wave->incomplete ? wave->insns_end : wave->end) & REPLAY_TIME_MASK,
			wave->begin);
	wave->place = replay_place(wave->cu, file->simd, file->slot);
	queue_start_reading(merger, &wave->insns, 0);
	queue_start_reading(merger, &wave->states, wave->begin);
	return diag_contain(reading->diag, err);
}

static int load_next_wave(struct traced_wave *wave)
{
	int err = 0;

	wave->loaded = false;
	while (!err && !wave->loaded && wave->next_file < wave->end_file)
		err = read_wave(wave, wave->next_file++);
	return err;
}

static struct viewer_place kernel_of(const struct viewer_dispatch *dispatch,
				     const struct wave_edge *edge)
{
	u32 index = edge ? map_get(&dispatch->kernels_by_number, edge->kernel, 0) : NO_INDEX;

	return index == NO_INDEX ? (struct viewer_place){ 0 } : dispatch->kernels.items[index];
}

/* The files do not show launches, so all the waves of one kernel count as one. */
static int put_begin(struct merger *merger, u64 time, u16 place, struct viewer_place kernel,
		     bool traced)
{
	struct viewer_dispatch *dispatch = merger->dispatch;
	u32 launch = NO_INDEX;

	if (kernel.object_plus_one) {
		launch = map_index(&dispatch->launches, &dispatch->launches_by_entry,
				   kernel.object_plus_one, kernel.vaddr, kernel);
		if (launch == NO_INDEX)
			return diag_no_memory(dispatch->reading->diag);
	}
	while (launch != NO_INDEX && merger->launches <= launch) {
		struct viewer_place entry = dispatch->launches.items[merger->launches++];

		put(merger, &(struct replay_record){ REPLAY_DISPATCH,
						     time,
						     { entry.object_plus_one, entry.vaddr } });
	}
	put(merger, &(struct replay_record){
			    REPLAY_BEGIN,
			    time,
			    { place, kernel.object_plus_one, kernel.vaddr, launch + 1, traced } });
	return 0;
}

/* @edge is the first that has not been passed. */
static int begin_traced_wave(struct traced_wave *wave, const struct wave_edge *edge,
			     const struct wave_edge *end)
{
	struct viewer_place kernel = { 0 };

	for (; edge < end && edge->time <= wave->begin && !kernel.object_plus_one; edge++) {
		if (edge->begins && edge->place == wave->place)
			kernel = kernel_of(wave->merger->dispatch, edge);
	}
	wave->begun = true;
	wave->merger->detail_cu = FIELD_GET(REPLAY_PLACE_CU, wave->place);
	return put_begin(wave->merger, wave->begin, wave->place,
			 kernel.object_plus_one ? kernel : wave->kernel, true);
}

static int end_traced_wave(struct traced_wave *wave)
{
	queue_put(wave->merger, &wave->insns, NEVER, wave);
	queue_put(wave->merger, &wave->states, NEVER, wave);
	put(wave->merger,
	    &(struct replay_record){ REPLAY_END, wave->end, { wave->place, wave->incomplete } });
	return load_next_wave(wave);
}

/* The latest that it can have been. */
static u64 edge_time(const struct wave_edge *edge)
{
	return edge->time + (edge->rounded ? EDGE_ROUNDING - 1 : 0);
}

/* A wave's own file has the better times. */
static int put_edge(struct merger *merger, const struct wave_edge *edge)
{
	const struct traced_wave *wave = &merger->slots[edge->place % SLOTS];

	if (wave->loaded && wave->begun && wave->place == edge->place)
		return 0;
	if (edge->begins)
		return put_begin(merger, edge->time, edge->place, kernel_of(merger->dispatch, edge),
				 false);
	put(merger, &(struct replay_record){ REPLAY_END, edge->time, { edge->place } });
	return 0;
}

/* Puts all that happens before @end, which is the next time that a wave begins or ends. */
static void put_until(struct merger *merger, u64 end)
{
	for (u64 turn = 0, next = 0; turn < end;
	     turn = next < end ? min(next + TURN_CYCLES, end) : end) {
		next = NEVER;
		for (u32 i = 0; i < merger->used_count; i++) {
			struct traced_wave *wave = merger->used[i];

			if (!wave->loaded || !wave->begun)
				continue;
			queue_put(merger, &wave->insns, min(turn + TURN_CYCLES, end), wave);
			queue_put(merger, &wave->states, min(turn + TURN_CYCLES, end), wave);
			next = min(next, min(wave->insns.next_time, wave->states.next_time));
		}
		if (next >= end)
			break;
	}
	queue_put(merger, &merger->stamps, end, NULL);
	queue_put(merger, &merger->counters, end, NULL);
}

/* The traced wave that is the next to begin or end, or NULL. Ends come first. */
static struct traced_wave *next_traced_wave(const struct merger *merger, u64 *time)
{
	struct traced_wave *next = NULL;

	*time = NEVER;
	for (u32 i = 0; i < merger->used_count; i++) {
		struct traced_wave *wave = merger->used[i];
		u64 at = wave->begun ? wave->end : wave->begin;

		if (wave->loaded && (at < *time || (at == *time && wave->begun))) {
			next = wave;
			*time = at;
		}
	}
	return next;
}

static int merge(struct merger *merger)
{
	static const struct wave_edge none;
	const struct wave_edge *edge = merger->engine->edges.items ?: &none;
	const struct wave_edge *end = edge + merger->engine->edges.count;
	int err = 0;

	while (!err && !merger->spill_error) {
		u64 time;
		struct traced_wave *wave = next_traced_wave(merger, &time);

		if (edge < end && edge_time(edge) < time) {
			put_until(merger, edge->time);
			err = put_edge(merger, edge++);
			continue;
		}
		put_until(merger, time);
		if (!wave)
			break;
		err = wave->begun ? end_traced_wave(wave) : begin_traced_wave(wave, edge, end);
	}
	return err;
}

static int on_counters(void *queue, const u64 *row, u32 count)
{
	struct replay_record record = { .kind = REPLAY_COUNTERS, .time = row[0] };

	if (count < COUNTER_COLUMNS)
		return JSON_SHORT_ROW;
	memcpy(record.fields, row + 1, sizeof(u64[COUNTER_COLUMNS - 1]));
	queue_add(queue, &record);
	return 0;
}

static int load(struct merger *merger)
{
	static const struct json_key keys[] = { { "data", .handle_row = on_counters }, {} };
	const struct viewer_engine *engine = merger->engine;
	int err = engine->counters ? viewer_read_json(merger->dispatch, path_leaf(engine->counters),
						      keys, &merger->counters)
				   : 0;

	vec_for_each(stamp, &engine->stamps) {
		stamp->fields[1] = merger->dispatch->realtime_hz;
		queue_add(&merger->stamps, stamp);
	}
	queue_start_reading(merger, &merger->stamps, 0);
	queue_start_reading(merger, &merger->counters, 0);
	vec_for_each(file, &engine->waves) {
		struct traced_wave *wave = &merger->slots[replay_place(0, file->simd, file->slot)];

		if (!wave->merger) {
			*wave = (struct traced_wave){ .merger = merger, .next_file = file };
			merger->used[merger->used_count++] = wave;
		}
		wave->end_file = file + 1;
	}
	for (u32 i = 0; !err && i < merger->used_count; i++)
		err = load_next_wave(merger->used[i]);
	return err;
}

static void put_totals(struct merger *merger)
{
	vec_for_each(line, &merger->dispatch->lines) {
		if (line->hits)
			put(merger,
			    &(struct replay_record){
				    REPLAY_TOTALS,
				    merger->time,
				    { line->place.object_plus_one, line->place.vaddr, line->hits,
				      line->latency, line->has_stall, line->stall, line->idle } });
	}
}

static int finish(struct merger *merger, struct source *source)
{
	struct reading *reading = merger->dispatch->reading;
	struct pool tail = { 0 };
	int err = packer_finish(&merger->packer, &tail, merger->dispatch->path, source);

	if (!err && spill_packed(merger, source->memory, source->zstd_size)) {
		merger->spilled.zstd_size = merger->spilled.size;
		merger->spilled.size = source->size;
		*source = merger->spilled;
	} else if (!err) {
		reading->replay_bytes_in_memory += source->zstd_size;
		source->memory = pool_copy(&reading->capture->pool, source->memory,
					   source->zstd_size);
		err = source->memory ? 0 : -ENOMEM;
	}
	pool_free(&tail);
	return merger->spill_error ?: err ? diag_no_memory(reading->diag) : 0;
}

int viewer_add_stream(struct viewer_dispatch *dispatch, u32 engine, bool totals)
{
	struct reading *reading = dispatch->reading;
	const char *name = pool_printf(&reading->capture->pool, "dispatch_%" PRIu64 "_se%u",
				       reading->capture->windows.items[dispatch->window].number,
				       engine);
	struct stream stream = { dispatch->window, engine, name, .format = STREAM_REPLAY };
	struct merger *merger = name ? calloc(1, sizeof(*merger)) : NULL;
	int err;

	if (!merger)
		return diag_no_memory(reading->diag);
	merger->dispatch = dispatch;
	merger->engine = &dispatch->engines[engine];
	merger->detail_cu = NO_INDEX;
	merger->spilled = spill_begin(&reading->replays, dispatch->path);
	err = load(merger) ?: merge(merger);
	if (totals)
		put_totals(merger);
	err = err ?: finish(merger, &stream.source);
	stream.detail_cu = merger->detail_cu;

	for (u32 i = 0; i < merger->used_count; i++) {
		buffer_free(&merger->used[i]->insns.bytes);
		buffer_free(&merger->used[i]->states.bytes);
	}
	buffer_free(&merger->stamps.bytes);
	buffer_free(&merger->counters.bytes);
	packer_free(&merger->packer);
	free(merger);
	return err ?: reading_add(reading, streams, stream);
}
