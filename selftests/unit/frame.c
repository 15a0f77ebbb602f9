// SPDX-License-Identifier: MIT
#include "unit/frame.h"

#include "capture/counter.h"
#include "format/input.h"
#include "traces/assembler.h"

void read_capture(struct capture *capture, const char *path)
{
	struct diag diag = { 0 };

	*capture = (struct capture){ 0 };
	assert_ok(capture_read(capture, path, &(struct input_hints){ 0 }, &diag), &diag);
}

void read_frame(struct capture *capture)
{
	const char *path = tree_path("selftests/traces/cases/frame-markers.trace");
	struct diag diag = { 0 };

	assert_ok(assemble_trace(path, (const char *)read_file(path, NULL), NULL,
				 scratch_path("frame"), &diag),
		  &diag);
	read_capture(capture, scratch_path("frame"));
}

void add_counters(struct capture *capture)
{
	static const struct {
		enum counter_id id;
		u16 values[2];
	} counters[] = {
		{ COUNTER_L2_REQUESTS, { 60, 100 } }, { COUNTER_L2_REQUESTS, { 40, 200 } },
		{ COUNTER_L2_MISSES, { 10, 150 } },   { COUNTER_L0_REQUESTS, { 5, 5 } },
		{ COUNTER_L0_MISSES, { 0, 0 } },
	};
	static struct counter_series series[ARRAY_SIZE(counters)];
	static u8 bytes[2 * sizeof(u64) + ARRAY_SIZE(counters) * sizeof(counters->values)];

	for (u32 i = 0; i < ARRAY_SIZE(counters); i++) {
		u64 offset = 2 * sizeof(u64) + i * sizeof(counters->values);
		struct counter_event event;

		assert_true(counter_event_of(counters[i].id, GFX11, &event));
		series[i] = (struct counter_series){ .block = event.block,
						     .instance = i == 1,
						     .event = event.event,
						     .width = sizeof(u16),
						     .offset = offset,
						     .stride = sizeof(u16) };
		put_le16(bytes + offset, counters[i].values[0]);
		put_le16(bytes + offset + sizeof(u16), counters[i].values[1]);
	}
	capture->windows.items->shader_hz = NSEC_PER_SEC;
	*push(&capture->counter_sets) = (struct counter_set){
		.interval = 1000,
		.source = source_from_memory("counters", bytes, sizeof(bytes)),
		.sample_count = 2,
		.timestamp_stride = sizeof(u64),
		.series = series,
		.series_count = ARRAY_SIZE(series),
	};
}
