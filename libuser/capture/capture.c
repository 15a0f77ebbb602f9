// SPDX-License-Identifier: MIT
#include "base/bytes.h"
#include "capture/capture.h"

void capture_free(struct capture *capture)
{
	vec_free(&capture->origins);
	vec_free(&capture->devices);
	vec_free(&capture->processes);
	vec_free(&capture->pasid_owners);
	vec_free(&capture->objects);
	vec_free(&capture->loads);
	vec_free(&capture->windows);
	vec_free(&capture->streams);
	vec_free(&capture->snapshots);
	vec_free(&capture->sample_sets);
	vec_free(&capture->counter_sets);
	vec_free(&capture->derived_sets);
	vec_free(&capture->pipelines);
	vec_free(&capture->queues);
	vec_free(&capture->queue_events);
	pool_free(&capture->pool);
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

const char *queue_event_kind_name(enum queue_event_kind kind)
{
	static const char *const names[QUEUE_EVENT_KIND_COUNT] = {
		[QUEUE_SUBMIT] = "submit",
		[QUEUE_SIGNAL] = "signal",
		[QUEUE_WAIT] = "wait",
		[QUEUE_PRESENT] = "present",
	};

	return names[kind];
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

const char *api_name(enum api api)
{
	static const char *const names[] = {
		[API_DIRECTX_12] = "DirectX 12",
		[API_VULKAN] = "Vulkan",
		[API_OPENCL] = "OpenCL",
		[API_HIP] = "HIP",
	};

	return api < ARRAY_SIZE(names) && names[api] ? names[api] : "";
}

static int read_words(const struct derived_set *set, u64 offset, void *to, struct diag *diag)
{
	int err = source_peek(&set->source, offset, to, set->sample_count * sizeof(u64), diag);
	u8 *at = to;

	for (u32 i = 0; !err && i < set->sample_count; i++, at += sizeof(u64))
		memcpy(at, &(u64){ get_le64(at) }, sizeof(u64));
	return err;
}

int derived_read_timestamps(const struct derived_set *set, u64 *timestamps, struct diag *diag)
{
	return read_words(set, set->timestamp_offset, timestamps, diag);
}

int derived_read_values(const struct derived_set *set, enum derived_level level, u32 index,
			double *values, struct diag *diag)
{
	u64 row = (u64)index + (level == DERIVED_COMPONENT ? set->counts[DERIVED_COUNTER] : 0);

	return read_words(set, set->value_offset + row * set->sample_count * sizeof(double), values,
			  diag);
}
