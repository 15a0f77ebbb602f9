// SPDX-License-Identifier: MIT
#include "decode/spm.h"

#include "base/bytes.h"
#include "base/number.h"

/* A ring starts with one line of header, whose first word is the write pointer. */
#define LINE_SIZE 32
#define RING_HEADER_SIZE LINE_SIZE
#define TIMESTAMP_SIZE sizeof(u64)

/* Series may share their bytes, but not so widely that a small file stands for a huge table. */
#define MAX_VALUES_PER_BYTE 8

struct spm_reader {
	const struct counter_set *set;
	u8 *bytes;
	u32 slots;  /* samples that the bytes hold in full */
	u32 oldest; /* the slot of the oldest sample */
	u32 count;
	bool wrapped;
};

/* How many items of @width bytes, the first at @offset, lie within @size bytes. */
static u64 items_within(u64 size, u64 offset, u32 width, u32 stride)
{
	if (!range_fits(offset, width, size))
		return 0;
	return stride ? (size - offset - width) / stride + 1 : 1;
}

static u32 slots_within(const struct counter_set *set, u64 size)
{
	u64 slots = items_within(size, set->timestamp_offset, TIMESTAMP_SIZE,
				 set->timestamp_stride);

	for (u32 i = 0; i < set->series_count; i++) {
		const struct counter_series *series = &set->series[i];
		u64 last = series->offset;

		if (series->width == sizeof(u32))
			last = max(last, series->high_offset);
		slots = min(slots, items_within(size, last, sizeof(u16), series->stride));
	}
	return (u32)slots;
}

static u64 slot_timestamp(const struct spm_reader *reader, u32 slot)
{
	const struct counter_set *set = reader->set;

	return get_le64(reader->bytes + set->timestamp_offset + (u64)slot * set->timestamp_stride);
}

static void report_cut(const struct spm_reader *reader, u64 expected, struct diag *diag)
{
	const struct source *source = &reader->set->source;

	report_bad_data(diag, source, source->size,
			"counter data is cut short: %u of %" PRIu64 " samples", reader->slots,
			expected);
}

static u32 rising_timestamps(const struct spm_reader *reader)
{
	u64 previous = 0;
	u32 slot = 0;

	for (; slot < reader->slots && slot_timestamp(reader, slot) > previous; slot++)
		previous = slot_timestamp(reader, slot);
	return slot;
}

static u64 write_pointer(const struct spm_reader *reader, enum generation generation)
{
	u64 pointer = get_le32(reader->bytes);

	return generation == GFX11 || generation == GFX11_5 ? pointer * LINE_SIZE : pointer;
}

/*
 * The hardware overwrites a full ring silently. Whoever starts a trace zeroes the last slot's
 * timestamp, so one found there, beyond the write pointer, shows that the ring wrapped.
 */
static int order_ring(struct spm_reader *reader, enum generation generation, struct diag *diag)
{
	const struct counter_set *set = reader->set;
	const struct source *source = &set->source;
	u64 pointer, capacity, written;

	if (source->size < RING_HEADER_SIZE || set->ring_size < RING_HEADER_SIZE ||
	    set->timestamp_stride < LINE_SIZE)
		return bad_data(diag, source, 0, "the counter ring is too small to be one");
	pointer = write_pointer(reader, generation);
	capacity = (set->ring_size - RING_HEADER_SIZE) / set->timestamp_stride;
	written = pointer / set->timestamp_stride;
	reader->slots = (u32)min(reader->slots, capacity);

	if (pointer > set->ring_size - RING_HEADER_SIZE) {
		reader->count = rising_timestamps(reader);
		report_bad_data(diag, source, 0,
				"the counter ring's write pointer, %" PRIu64
				", is outside it; keeping the %u samples whose timestamps rise",
				pointer, reader->count);
	} else if (written > reader->slots) {
		reader->count = reader->slots;
		report_cut(reader, written, diag);
	} else if (written < capacity && reader->slots == capacity &&
		   slot_timestamp(reader, reader->slots - 1)) {
		/* A sample that was being written has spoilt the oldest one. */
		u32 torn = pointer % set->timestamp_stride != 0;

		reader->wrapped = true;
		reader->oldest = (u32)written + torn;
		reader->count = reader->slots - torn;
	} else {
		reader->count = (u32)written;
	}
	return 0;
}

static int order_samples(struct spm_reader *reader, const struct capture *capture,
			 struct diag *diag)
{
	const struct counter_set *set = reader->set;
	const struct window *window = &capture->windows.items[set->window];

	reader->slots = slots_within(set, set->source.size);
	if ((u64)reader->slots * set->series_count > set->source.size * MAX_VALUES_PER_BYTE)
		return bad_data(diag, &set->source, 0,
				"%u counters cannot fit in %" PRIu64 " bytes", set->series_count,
				set->source.size);
	if (set->is_ring)
		return order_ring(reader, window_device(capture, window)->target->generation, diag);

	reader->count = min(set->sample_count, reader->slots);
	if (reader->count < set->sample_count)
		report_cut(reader, set->sample_count, diag);
	return 0;
}

int spm_open(const struct capture *capture, u32 counter_set, struct spm_reader **opened,
	     struct diag *diag)
{
	struct spm_reader *reader = calloc(1, sizeof(*reader));
	int err;

	*opened = NULL;
	if (!reader)
		return diag_no_memory(diag);
	reader->set = &capture->counter_sets.items[counter_set];
	err = source_load(&reader->set->source, SPM_MAX_SIZE, &reader->bytes, diag);
	if (!err)
		err = order_samples(reader, capture, diag);
	if (err) {
		spm_close(reader);
		return err;
	}
	*opened = reader;
	return 0;
}

int spm_open_to_show(const struct capture *capture, u32 counter_set, struct spm_reader **opened,
		     struct diag *diag)
{
	const struct source *source = &capture->counter_sets.items[counter_set].source;
	int err = spm_open(capture, counter_set, opened, diag);

	if (!err && spm_wrapped(*opened))
		report_bad_data(diag, source, 0,
				"the counter ring wrapped, so only its last %s samples are left",
				count_text(spm_sample_count(*opened)).text);
	return err;
}

void spm_close(struct spm_reader *reader)
{
	if (reader)
		free(reader->bytes);
	free(reader);
}

u32 spm_sample_count(const struct spm_reader *reader)
{
	return reader->count;
}

bool spm_wrapped(const struct spm_reader *reader)
{
	return reader->wrapped;
}

static u32 slot_of(const struct spm_reader *reader, u32 sample)
{
	u32 slot = reader->oldest + sample;

	return slot < reader->slots ? slot : slot - reader->slots;
}

u64 spm_timestamp(const struct spm_reader *reader, u32 sample)
{
	return slot_timestamp(reader, slot_of(reader, sample));
}

u32 spm_value(const struct spm_reader *reader, u32 index, u32 sample)
{
	const struct counter_series *series = &reader->set->series[index];
	const u8 *slot = reader->bytes + (u64)slot_of(reader, sample) * series->stride;
	u32 value = get_le16(slot + series->offset);

	if (series->width == sizeof(u32))
		value |= (u32)get_le16(slot + series->high_offset) << 16;
	return value;
}
