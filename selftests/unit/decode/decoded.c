// SPDX-License-Identifier: MIT
#include "unit/support.h"

#include "base/map.h"
#include "decode/decoder.h"
#include "unit/decode/decoded.h"

#define PLACES (UINT8_MAX + 1)

struct collector {
	struct decoded *decoded;
	const struct trace_decoder *decoder;
	struct map by_place;
	u32 by_track[TRACE_TRACKS];
	u32 ended;
};

static u64 place_of(const struct trace_wave *wave)
{
	return ((u64)wave->cu * PLACES + wave->simd) * PLACES + wave->slot;
}

static u32 wave_on_track(const struct collector *collector, u8 track)
{
	assert_in_range(track, 0, TRACE_TRACKS - 1);
	assert_int_not_equal(collector->by_track[track], NO_INDEX);
	return collector->by_track[track];
}

static void begin_wave(struct collector *collector, const struct trace_wave *wave)
{
	u32 index = collector->decoded->waves.count;

	*vec_push(&collector->decoded->waves) = *wave;
	if (wave->track == NO_TRACK) {
		assert_int_equal(map_set(&collector->by_place, place_of(wave), 0, index), 0);
		return;
	}
	assert_int_equal(collector->by_track[wave->track], NO_INDEX);
	collector->by_track[wave->track] = index;
}

static void end_wave(struct collector *collector, const struct trace_wave *wave)
{
	u32 index = wave->track == NO_TRACK ? map_get(&collector->by_place, place_of(wave), 0)
					    : wave_on_track(collector, wave->track);

	assert_int_not_equal(index, NO_INDEX);
	assert_int_equal(collector->decoded->waves.items[index].begin, wave->begin);
	assert_true(wave->end >= wave->begin);
	collector->decoded->waves.items[index] = *wave;
	collector->ended++;
	if (wave->track != NO_TRACK)
		collector->by_track[wave->track] = NO_INDEX;
}

static void add_row(struct collector *collector, const struct trace_insn *row)
{
	assert_true(row->site < collector->decoder->sites.sites.count);
	assert_in_range(row->category, 0, CATEGORY_COUNT - 1);
	assert_true(row->stall <= row->duration);
	assert_int_equal(vec_add(&collector->decoded->rows,
				 { *row, trace_site(collector->decoder, row->site),
				   wave_on_track(collector, row->track),
				   collector->decoded->rows.count }),
			 0);
}

static void add_rows(struct collector *collector, const struct trace_insn *rows, u32 count)
{
	assert_in_range(count, 1, BATCH_INSNS);
	for (u32 i = 0; i < count; i++) {
		if (collector->decoder->wanted & TRACE_BY_WAVE)
			assert_int_equal(rows[i].track, rows->track);
		add_row(collector, &rows[i]);
	}
}

static void add_other(struct collector *collector, const struct trace_event *event)
{
	struct buffer *text = &collector->decoded->others;

	buffer_printf(text, "\n%d at %" PRIu64 ": ", event->kind, event->time);
	if (event->kind == TRACE_STATE)
		buffer_printf(text, "%u %u %" PRIu64, wave_on_track(collector, event->state.track),
			      event->state.state, event->state.duration);
	else if (event->kind == TRACE_MARKER)
		buffer_printf(text, "%s %s %" PRIu64, marker_kind_name(event->marker.kind),
			      event->marker.name, event->marker.id);
	else if (event->kind == TRACE_REALTIME)
		buffer_printf(text, "%" PRIu64, event->realtime);
	else if (event->kind == TRACE_GAP)
		buffer_printf(text, "%s %" PRIu64, gap_kind_name(event->gap.kind),
			      event->gap.offset);
}

void decode_all(struct decoded *decoded, struct trace_decoder *decoder)
{
	struct collector collector = { .decoded = decoded, .decoder = decoder };
	const struct trace_event *event;
	u64 unresolved = 0;
	int result;

	*decoded = (struct decoded){ 0 };
	memset(collector.by_track, UINT8_MAX, sizeof(collector.by_track));
	buffer_printf(&decoded->others, "events");
	while ((result = trace_next(decoder, &event)) > 0) {
		if (event->kind == TRACE_INSNS) {
			add_rows(&collector, event->insns.items, event->insns.count);
		} else if (event->kind == TRACE_WAVE_BEGIN) {
			begin_wave(&collector, &event->wave);
		} else if (event->kind == TRACE_WAVE_END) {
			end_wave(&collector, &event->wave);
		} else if (event->kind != TRACE_ROUND) {
			add_other(&collector, event);
		}
	}
	map_free(&collector.by_place);
	assert_int_equal(result, 0);

	decoded->summary = *trace_summary(decoder);
	vec_for_each(row, &decoded->rows)
		unresolved += row->row.site == NO_SITE;
	assert_int_equal(decoded->summary.unresolved_rows, unresolved);
	assert_int_equal(decoded->summary.rows, decoded->rows.count);
	assert_int_equal(decoded->summary.waves, decoded->waves.count);
	assert_int_equal(collector.ended, decoded->waves.count);
}

void decoded_free(struct decoded *decoded)
{
	vec_free(&decoded->waves);
	vec_free(&decoded->rows);
	buffer_free(&decoded->others);
}

void assert_same_rows(const struct decoded *a, const struct decoded *b)
{
	assert_int_equal(a->rows.count, b->rows.count);
	for (u32 i = 0; i < a->rows.count; i++) {
		const struct decoded_row *x = &a->rows.items[i], *y = &b->rows.items[i];

		assert_int_equal(x->wave, y->wave);
		assert_int_equal(x->row.time, y->row.time);
		assert_int_equal(x->row.stall, y->row.stall);
		assert_int_equal(x->row.duration, y->row.duration);
		assert_int_equal(x->row.idle, y->row.idle);
		assert_int_equal(x->row.category, y->row.category);
		assert_int_equal(x->site.address.object, y->site.address.object);
		assert_int_equal(x->site.address.vaddr, y->site.address.vaddr);
	}
}

void assert_same_decoding(const struct decoded *a, const struct decoded *b)
{
	assert_same_rows(a, b);
	assert_memory_equal(&a->summary, &b->summary, sizeof(a->summary));
	for (u32 i = 0; i < a->waves.count; i++) {
		assert_int_equal(place_of(&a->waves.items[i]), place_of(&b->waves.items[i]));
		assert_int_equal(a->waves.items[i].begin, b->waves.items[i].begin);
		assert_int_equal(a->waves.items[i].end, b->waves.items[i].end);
	}
	assert_string_equal(a->others.bytes, b->others.bytes);
}

static int by_wave(const void *left, const void *right)
{
	const struct decoded_row *a = left, *b = right;

	return cmp_int(a->wave, b->wave) ?: cmp_int(a->order, b->order);
}

void assert_same_by_wave(struct decoded *a, struct decoded *b)
{
	vec_sort(&a->rows, by_wave);
	vec_sort(&b->rows, by_wave);
	assert_same_decoding(a, b);
}
