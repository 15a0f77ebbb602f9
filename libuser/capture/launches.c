// SPDX-License-Identifier: MIT
#include "capture/launches.h"

/* A batch is read whole. Its writer ends it at the first size, and a reader refuses the second. */
#define BATCH_SIZE KIB(256)
#define BATCH_SIZE_MAX MIB(16)

/* The stored values, those that change most often first. New ones go last. */
enum value {
	VALUE_NUMBER,
	VALUE_BEGIN,
	VALUE_DURATION,
	VALUE_SUBMIT,
	VALUE_KERNEL, /* an index into the set's names */
	VALUE_QUEUE,
	VALUE_THREAD,
	VALUE_GRID,
	VALUE_GROUP = VALUE_GRID + 3,
	VALUE_LDS = VALUE_GROUP + 3,
	VALUE_SCRATCH,
	VALUE_STACK, /* one more than an index into the set's frames */
	VALUE_RANGE,
	VALUE_COUNT,
};

/* The capture's names or frames that a batch uses. */
struct used {
	VEC(u32) indices;
	struct map slots; /* from an index to its place in that list */
};

struct launch_batch {
	u32 process, device;
	u64 begin_time;
	u64 last[VALUE_COUNT];
	struct buffer bytes;
	struct used names, frames;
};

void launch_describe_window(const struct launch_record *launch, struct window *window)
{
	u32 groups[ARRAY_SIZE(window->groups)];

	for (size_t axis = 0; axis < ARRAY_SIZE(groups); axis++) {
		if (!launch->grid[axis] || !launch->group[axis])
			return;
		groups[axis] = (u32)DIV_ROUND_UP(launch->grid[axis], launch->group[axis]);
	}
	memcpy(window->groups, groups, sizeof(groups));
}

static void to_values(const struct launch_record *launch, u64 values[VALUE_COUNT])
{
	values[VALUE_NUMBER] = launch->number;
	values[VALUE_BEGIN] = launch->begin_time;
	values[VALUE_DURATION] = launch->end_time - launch->begin_time;
	values[VALUE_SUBMIT] = launch->submit_time;
	values[VALUE_QUEUE] = launch->queue;
	values[VALUE_THREAD] = launch->thread;
	memcpy(&values[VALUE_GRID], launch->grid, sizeof(launch->grid));
	memcpy(&values[VALUE_GROUP], launch->group, sizeof(launch->group));
	values[VALUE_LDS] = launch->lds_bytes;
	values[VALUE_SCRATCH] = launch->scratch_bytes;
}

static void from_values(struct launch_record *launch, const u64 values[VALUE_COUNT])
{
	launch->number = values[VALUE_NUMBER];
	launch->begin_time = values[VALUE_BEGIN];
	launch->end_time = values[VALUE_BEGIN] + values[VALUE_DURATION];
	launch->submit_time = values[VALUE_SUBMIT];
	launch->queue = values[VALUE_QUEUE];
	launch->thread = values[VALUE_THREAD];
	memcpy(launch->grid, &values[VALUE_GRID], sizeof(launch->grid));
	memcpy(launch->group, &values[VALUE_GROUP], sizeof(launch->group));
	launch->lds_bytes = values[VALUE_LDS];
	launch->scratch_bytes = values[VALUE_SCRATCH];
}

/* Moves the sign to the lowest bit, so that a small step back is a small number too. */
static u64 zigzag(u64 step)
{
	return step << 1 ^ -(step >> 63);
}

static u64 unzigzag(u64 stored)
{
	return stored >> 1 ^ -(stored & 1);
}

int launch_writer_name(struct launch_writer *writer, struct capture *capture, const char *text,
		       u32 *name)
{
	*name = map_get_text(&writer->name_by_hash, text);
	if (*name != NO_INDEX)
		return 0;
	*name = capture->names.count;
	text = pool_strdup(&capture->pool, text);
	if (!text || vec_add(&capture->names, text))
		return -ENOMEM;
	return map_set_text(&writer->name_by_hash, text, *name);
}

int launch_writer_frame(struct launch_writer *writer, struct capture *capture,
			struct host_frame frame, u32 *index)
{
	struct hash key = hash_bytes(&frame, sizeof(frame));

	*index = map_index(&capture->frames, &writer->frame_by_hash, key.low, key.high, frame);
	return *index == NO_INDEX ? -ENOMEM : 0;
}

static int find_slot(struct used *used, u32 index, u64 *slot)
{
	*slot = map_index(&used->indices, &used->slots, index, 0, index);
	return *slot == NO_INDEX ? -ENOMEM : 0;
}

static int find_frame_slot(struct launch_batch *batch, u32 plus_one, u64 *value)
{
	int err = plus_one ? find_slot(&batch->frames, plus_one - 1, value) : 0;

	*value = plus_one ? *value + 1 : 0;
	return err;
}

/* Gives whether there was memory. */
static bool keep_used(const struct used *used, struct pool *pool, const u32 **list, u32 *count)
{
	*count = used->indices.count;
	*list = *count ? pool_copy(pool, used->indices.items, *count * sizeof(**list)) : NULL;
	return *list || !*count;
}

static void free_used(struct used *used)
{
	vec_free(&used->indices);
	map_free(&used->slots);
}

static void empty_batch(struct launch_batch *batch)
{
	buffer_free(&batch->bytes);
	free_used(&batch->names);
	free_used(&batch->frames);
	memset(batch->last, 0, sizeof(batch->last));
	batch->begin_time = 0;
}

static int end_batch(struct launch_batch *batch, struct capture *capture)
{
	const void *bytes = pool_copy(&capture->pool, batch->bytes.bytes, batch->bytes.size);
	struct launch_set set = {
		.process = batch->process,
		.device = batch->device,
		.source = source_from_memory("launches", bytes, batch->bytes.size),
		.begin_time = batch->begin_time,
	};
	bool failed = batch->bytes.failed || !bytes ||
		      !keep_used(&batch->names, &capture->pool, &set.names, &set.name_count) ||
		      !keep_used(&batch->frames, &capture->pool, &set.frames, &set.frame_count);

	empty_batch(batch);
	return failed ? -ENOMEM : vec_add(&capture->launch_sets, set);
}

int launch_writer_add(struct launch_writer *writer, struct capture *capture,
		      const struct launch_record *launch)
{
	struct launch_batch *batch =
		map_item(&writer->batches, &writer->batch_of, launch->process, launch->device,
			 { .process = launch->process, .device = launch->device });
	u64 values[VALUE_COUNT], changed = 0;
	u32 name;

	if (!batch || launch_writer_name(writer, capture, launch->kernel, &name) ||
	    find_slot(&batch->names, name, &values[VALUE_KERNEL]) ||
	    find_frame_slot(batch, launch->stack_plus_one, &values[VALUE_STACK]) ||
	    find_frame_slot(batch, launch->range_plus_one, &values[VALUE_RANGE]))
		return -ENOMEM;
	to_values(launch, values);
	keep_earliest(&batch->begin_time, launch->begin_time);
	for (u32 i = 0; i < VALUE_COUNT; i++)
		changed |= values[i] != batch->last[i] ? BIT(i) : 0;
	buffer_varint(&batch->bytes, changed);
	for (u32 i = 0; i < VALUE_COUNT; i++) {
		if (changed & BIT(i))
			buffer_varint(&batch->bytes, zigzag(values[i] - batch->last[i]));
		batch->last[i] = values[i];
	}
	return batch->bytes.size >= BATCH_SIZE || batch->bytes.failed ? end_batch(batch, capture)
								      : 0;
}

int launch_writer_flush(struct launch_writer *writer, struct capture *capture)
{
	vec_for_each(batch, &writer->batches) {
		if (batch->bytes.size && end_batch(batch, capture))
			return -ENOMEM;
	}
	return 0;
}

void launch_writer_free(struct launch_writer *writer)
{
	vec_for_each(batch, &writer->batches)
		empty_batch(batch);
	vec_free(&writer->batches);
	map_free(&writer->batch_of);
	map_free(&writer->name_by_hash);
	map_free(&writer->frame_by_hash);
}

/* Values that only a later version knows are skipped. */
static bool take_values(struct cursor *in, u64 values[VALUE_COUNT])
{
	u64 changed = cursor_varint(in);

	for (u64 left = changed; left; left &= left - 1) {
		int value = __builtin_ctzll(left);
		u64 step = unzigzag(cursor_varint(in));

		if (value < VALUE_COUNT)
			values[value] += step;
	}
	return !in->overrun;
}

static u32 frame_plus_one(const struct launch_set *set, u64 value)
{
	return value ? set->frames[value - 1] + 1 : 0;
}

static int read_set(const struct capture *capture, const struct launch_set *set,
		    launch_consumer *consume, void *context, struct diag *diag)
{
	struct launch_record launch = { .process = set->process, .device = set->device };
	u64 values[VALUE_COUNT] = { 0 };
	struct cursor in;
	u8 *bytes;
	int err = source_load(&set->source, BATCH_SIZE_MAX, &bytes, diag);

	if (err)
		return diag_contain(diag, err);
	for (in = cursor_over(bytes, set->source.size); !err && in.left;) {
		u64 offset = set->source.size - in.left;

		if (!take_values(&in, values) || values[VALUE_KERNEL] >= set->name_count ||
		    max(values[VALUE_STACK], values[VALUE_RANGE]) > set->frame_count) {
			report_bad_data(diag, &set->source, offset,
					"a launch is damaged; left out the rest of its batch");
			break;
		}
		from_values(&launch, values);
		launch.kernel = capture->names.items[set->names[values[VALUE_KERNEL]]];
		launch.stack_plus_one = frame_plus_one(set, values[VALUE_STACK]);
		launch.range_plus_one = frame_plus_one(set, values[VALUE_RANGE]);
		err = consume(context, &launch);
	}
	free(bytes);
	return err;
}

int launch_for_each(const struct capture *capture, launch_consumer *consume, void *context,
		    struct diag *diag)
{
	int err = 0;

	vec_for_each(set, &capture->launch_sets)
		err = err ?: read_set(capture, set, consume, context, diag);
	return err;
}
