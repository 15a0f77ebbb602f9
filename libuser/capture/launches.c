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
	VALUE_COUNT,
};

struct launch_batch {
	u32 process, device;
	u64 begin_time;
	u64 last[VALUE_COUNT];
	struct buffer bytes;
	VEC(u32) names;
	struct map slots; /* from the capture's index of a name to its place in @names */
};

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

static int find_name(struct launch_writer *writer, struct capture *capture, const char *text,
		     u32 *name)
{
	struct hash hash = hash_bytes(text, strlen(text));

	*name = map_get(&writer->name_by_hash, hash.low, hash.high);
	if (*name != NO_INDEX)
		return 0;
	*name = capture->names.count;
	text = pool_strdup(&capture->pool, text);
	if (!text || vec_add(&capture->names, text))
		return -ENOMEM;
	return map_set(&writer->name_by_hash, hash.low, hash.high, *name);
}

static int find_slot(struct launch_batch *batch, u32 name, u64 *slot)
{
	*slot = map_get(&batch->slots, name, 0);
	if (*slot != NO_INDEX)
		return 0;
	*slot = batch->names.count;
	return vec_add(&batch->names, name) ?: map_set(&batch->slots, name, 0, (u32)*slot);
}

static struct launch_batch *find_batch(struct launch_writer *writer, u32 process, u32 device)
{
	u32 index = map_get(&writer->batch_of, process, device);

	if (index != NO_INDEX)
		return &writer->batches.items[index];
	if (vec_add(&writer->batches,
		    (struct launch_batch){ .process = process, .device = device }) ||
	    map_set(&writer->batch_of, process, device, writer->batches.count - 1))
		return NULL;
	return vec_last(&writer->batches);
}

static void empty_batch(struct launch_batch *batch)
{
	buffer_free(&batch->bytes);
	vec_free(&batch->names);
	map_free(&batch->slots);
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
		.names = pool_copy(&capture->pool, batch->names.items,
				   batch->names.count * sizeof(*set.names)),
		.name_count = batch->names.count,
		.begin_time = batch->begin_time,
	};
	bool failed = batch->bytes.failed || !bytes || !set.names;

	empty_batch(batch);
	return failed ? -ENOMEM : vec_add(&capture->launch_sets, set);
}

int launch_writer_add(struct launch_writer *writer, struct capture *capture,
		      const struct launch_record *launch)
{
	struct launch_batch *batch = find_batch(writer, launch->process, launch->device);
	u64 values[VALUE_COUNT], changed = 0;
	u32 name;

	if (!batch || find_name(writer, capture, launch->kernel, &name) ||
	    find_slot(batch, name, &values[VALUE_KERNEL]))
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

		if (!take_values(&in, values) || values[VALUE_KERNEL] >= set->name_count) {
			report_bad_data(diag, &set->source, offset,
					"a launch is damaged; left out the rest of its batch");
			break;
		}
		from_values(&launch, values);
		launch.kernel = capture->names.items[set->names[values[VALUE_KERNEL]]];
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
