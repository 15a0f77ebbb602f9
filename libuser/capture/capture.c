// SPDX-License-Identifier: MIT
#include "base/bytes.h"
#include "capture/capture.h"

/* clang-format off */
#define FOR_EACH_LIST(action) \
	action(origins) action(devices) action(processes) action(pasid_owners) \
	action(objects) action(loads) action(windows) action(streams) \
	action(snapshots) action(sample_sets) action(counter_sets) action(derived_sets) \
	action(pipelines) action(queues) action(queue_events) action(source_copies) \
	action(names) action(frames) action(launch_sets)
/* clang-format on */

#define FREE_LIST(list) vec_free(&capture->list);
#define REWIND_LIST(list) capture->list.count = earlier->list.count;

void capture_free(struct capture *capture)
{
	FOR_EACH_LIST(FREE_LIST)
	losses_free(&capture->losses);
	vec_free(&capture->files);
	pool_free(&capture->pool);
}

void capture_rewind(struct capture *capture, const struct capture *earlier)
{
	FOR_EACH_LIST(REWIND_LIST)
	REWIND_LIST(losses.list)
}

int losses_add(struct losses *losses, const char *text)
{
	if (losses->list.count >= LOSSES_MAX)
		return 0;
	text = pool_strdup(&losses->texts, text);
	return text ? vec_add(&losses->list, (struct loss){ text }) : -ENOMEM;
}

bool losses_hold(const struct losses *losses, const char *text)
{
	return vec_find(loss, &losses->list, !strcmp(loss->text, text));
}

void losses_free(struct losses *losses)
{
	vec_free(&losses->list);
	pool_free(&losses->texts);
}

int capture_for_each_source(const struct capture *capture, source_visitor *visit, void *context)
{
	int err = 0;

	vec_for_each(object, &capture->objects)
		err = err ?: visit(context, &object->source);
	vec_for_each(stream, &capture->streams)
		err = err ?: visit(context, &stream->source);
	vec_for_each(set, &capture->sample_sets)
		err = err ?: visit(context, &set->source);
	vec_for_each(set, &capture->counter_sets)
		err = err ?: visit(context, &set->source);
	vec_for_each(set, &capture->derived_sets)
		err = err ?: visit(context, &set->source);
	vec_for_each(copy, &capture->source_copies)
		err = err ?: visit(context, &copy->source);
	vec_for_each(set, &capture->launch_sets)
		err = err ?: visit(context, &set->source);
	return err;
}

static int verify_source(void *diag, const struct source *source)
{
	return diag_contain(diag, source_verify(source, diag));
}

int capture_verify(const struct capture *capture, struct diag *diag)
{
	return capture_for_each_source(capture, verify_source, diag);
}

const char *stream_verdict_name(enum stream_verdict verdict)
{
	static const char *const names[VERDICT_COUNT] = {
		[VERDICT_UNKNOWN] = "unknown",
		[VERDICT_COMPLETE] = "complete",
		[VERDICT_FULL] = "full",
		[VERDICT_NEVER_WRITTEN] = "never_written",
		[VERDICT_WRITE_ERROR] = "write_error",
		[VERDICT_POINTER_OUT_OF_RANGE] = "pointer_out_of_range",
	};

	return names[verdict];
}

const char *queue_type_name(u32 type)
{
	static const char *const names[] = {
		[QUEUE_UNKNOWN] = "unknown",
		[QUEUE_GRAPHICS] = "graphics",
		[QUEUE_COMPUTE] = "compute",
		[QUEUE_DMA] = "dma",
	};

	return type < ARRAY_SIZE(names) ? names[type] : "other";
}

const char *derived_unit_name(u32 unit)
{
	static const char *const names[] = {
		[UNIT_PERCENT] = "percent",
		[UNIT_CYCLES] = "cycles",
		[UNIT_BYTES] = "bytes",
		[UNIT_ITEMS] = "items",
	};

	return unit < ARRAY_SIZE(names) && names[unit] ? names[unit] : "";
}

static bool children_exist(const struct derived_item *item, u32 count)
{
	return !find_first(child, item->children, item->child_count, *child >= count);
}

bool derived_set_fits(const struct derived_set *set)
{
	u64 rows = (u64)set->counts[DERIVED_COUNTER] + set->counts[DERIVED_COMPONENT];
	u64 row_size = set->sample_count * sizeof(u64), size;

	for (u32 level = 0; level < DERIVED_LEVEL_COUNT; level++) {
		u32 below = level + 1 < DERIVED_LEVEL_COUNT ? set->counts[level + 1] : 0;

		for (u32 i = 0; i < set->counts[level]; i++) {
			if (!children_exist(&set->items[level][i], below))
				return false;
		}
	}
	return range_fits(set->timestamp_offset, row_size, set->source.size) &&
	       !__builtin_mul_overflow(rows, row_size, &size) &&
	       range_fits(set->value_offset, size, set->source.size);
}

int derived_read_values(const struct derived_set *set, enum derived_level level, u32 index,
			double *values, struct diag *diag)
{
	u64 row = (u64)index + (level == DERIVED_COMPONENT ? set->counts[DERIVED_COUNTER] : 0);
	size_t size = set->sample_count * sizeof(*values);
	int err = source_peek(&set->source, set->value_offset + row * size, values, size, diag);

	for (u32 i = 0; !err && i < set->sample_count; i++)
		memcpy(&values[i], &(u64){ get_le64(&values[i]) }, sizeof(*values));
	return err;
}
