// SPDX-License-Identifier: MIT
/*
 * Gives each instance of each counter a select register and a word of the sample. Instances are
 * numbered as in AMD's PAL. Mesa's numbers reach only about half of the CUs and WGPs.
 */
#include "record/pm4/spm.h"

#define LINE_BYTES (SPM_LINE_WORDS * sizeof(u16))
#define RING_HEADER_BYTES LINE_BYTES
#define TIMESTAMP_WORDS 4

#define SELECT_SQ_ALL_BANKS GENMASK(15, 12)
#define SELECT_16_BITS (1 << 20)
#define SELECT_32_BITS (3 << 20)
#define SELECT_EVENT_BITS 10

#define GL1C_PER_ARRAY 4
#define CUS_PER_WGP 2
/* GRBM_GFX_INDEX names a CU by its place in its WGP, and that by its place on a side of the array. */
#define INSTANCE_WGP GENMASK(4, 2)
#define INSTANCE_SECOND_SIDE BIT(5)

enum spread {
	PER_L2_CHANNEL,
	PER_ENGINE,
	PER_GL1C,
	PER_WGP,
	PER_CU,
};

/*
 * In the order in which a sample holds them. A @paired block selects two events with one register,
 * and no block needs more for the counters that have names.
 */
static const struct block {
	enum counter_block id;
	enum spread spread;
	u16 mux_id;
	u32 first_select, select_bits;
	bool paired;
	u32 width;
} blocks[] = {
	{ BLOCK_TCP, PER_CU, 7, 0x36d00, SELECT_16_BITS, true, 2 },
	{ BLOCK_SQ, PER_ENGINE, 9, 0x36700, SELECT_32_BITS | SELECT_SQ_ALL_BANKS, false, 4 },
	{ BLOCK_SQ_WGP, PER_WGP, 17, 0x36700, SELECT_16_BITS, false, 2 },
	{ BLOCK_GL1C, PER_GL1C, 12, 0x36e80, SELECT_16_BITS, true, 2 },
	{ BLOCK_GL2C, PER_L2_CHANNEL, 8, 0x36e00, SELECT_16_BITS, true, 2 },
};

/* An entry of the multiplexer's RAM names one 16-bit output of one instance. */
static const struct mux_format {
	u32 output, block, array, instance;
	u16 timestamp, timestamp_step;
} gfx10_mux = { GENMASK(5, 0), GENMASK(9, 6), BIT(10), GENMASK(15, 11), 0xf0f0, 0 },
  gfx11_mux = { GENMASK(4, 0), GENMASK(15, 11), BIT(10), GENMASK(9, 5), 0xf840, 1 };

struct instance {
	u32 segment, array, index;
};

struct layout {
	struct spm_plan *plan;
	const struct device *device;
	const struct mux_format *mux;
	VEC(struct instance) instances; /* of the block being laid out */
	VEC(u32) segment_of_series;
	bool too_long;
};

u32 spm_counters_of(enum generation generation)
{
	struct counter_event event;
	u32 counters = 0;

	for (enum counter_id id = 0; id < COUNTER_ID_COUNT; id++) {
		if (counter_event_of(id, generation, &event))
			counters |= BIT(id);
	}
	return counters;
}

static int add_instances(struct layout *layout, u32 segment, u32 arrays, u32 per_array)
{
	for (u32 i = 0; i < arrays * per_array; i++) {
		if (vec_add(&layout->instances,
			    (struct instance){ segment, i / per_array, i % per_array }))
			return -ENOMEM;
	}
	return 0;
}

/* A CU that is fused off keeps its number, so this can be more than any array has. */
static u32 cu_places(const struct device *device)
{
	u32 all = 1;

	for (u32 engine = 0; engine < device->engines; engine++) {
		for (u32 array = 0; array < device->arrays_per_engine; array++)
			all |= device->cu_mask[engine][array];
	}
	return 32 - (u32)__builtin_clz(all);
}

static int list_instances(struct layout *layout, enum spread spread)
{
	const struct device *device = layout->device;
	const u32 per_array[] = { [PER_ENGINE] = 1,
				  [PER_GL1C] = GL1C_PER_ARRAY,
				  [PER_WGP] = cu_places(device) / CUS_PER_WGP,
				  [PER_CU] = cu_places(device) };
	u32 arrays = spread == PER_ENGINE ? 1 : device->arrays_per_engine;
	int err = 0;

	layout->instances.count = 0;
	if (spread == PER_L2_CHANNEL)
		return add_instances(layout, SPM_GLOBAL_SEGMENT, 1, device->l2_channels);
	for (u32 engine = 0; engine < MAX_ENGINES && !err; engine++) {
		if (device_has_engine(device, engine))
			err = add_instances(layout, engine, arrays, per_array[spread]);
	}
	return err;
}

static u32 wgp_instance(const struct spm_plan *plan, u32 wgp)
{
	if (wgp < plan->wgps_per_side)
		return FIELD_PREP(INSTANCE_WGP, wgp);
	return INSTANCE_SECOND_SIDE | FIELD_PREP(INSTANCE_WGP, wgp - plan->wgps_per_side);
}

static u32 bank_of(const struct spm_plan *plan, const struct block *block,
		   const struct instance *instance)
{
	u32 engine = FIELD_PREP(GRBM_ENGINE, instance->segment);
	u32 index = instance->index;

	if (block->spread == PER_L2_CHANNEL)
		return GRBM_ALL_ENGINES | GRBM_ALL_ARRAYS | index;
	if (block->spread == PER_ENGINE)
		return engine | GRBM_ALL_ARRAYS | GRBM_ALL_INSTANCES;
	if (block->spread == PER_WGP)
		index = wgp_instance(plan, index);
	else if (block->spread == PER_CU)
		index = wgp_instance(plan, index / CUS_PER_WGP) | index % CUS_PER_WGP;
	return engine | FIELD_PREP(GRBM_ARRAY, instance->array) | index;
}

static int add_write(struct spm_plan *plan, u32 reg, u32 value)
{
	return vec_add(&plan->writes, (struct spm_write){ reg, value });
}

static int select_events(struct spm_plan *plan, const struct block *block,
			 const struct instance *instance, const u32 *events, u32 count)
{
	int err = add_write(plan, GRBM_GFX_INDEX, bank_of(plan, block, instance));
	u32 pair = block->select_bits;

	if (!block->paired) {
		for (u32 i = 0; i < count && !err; i++)
			err = add_write(plan, block->first_select + 4 * i,
					block->select_bits | events[i]);
		return err;
	}
	for (u32 i = 0; i < count; i++)
		pair |= events[i] << (i * SELECT_EVENT_BITS);
	if (!err)
		err = add_write(plan, block->first_select, pair);
	return err ?: add_write(plan, block->first_select + 4, 0);
}

/* Gives the word's offset within its segment. */
static u64 add_word(struct layout *layout, u32 segment_index, bool odd, u32 select)
{
	struct spm_segment *segment = &layout->plan->segments[segment_index];
	u32 position = odd ? segment->odd_words++ : segment->even_words++;
	u32 line = position / SPM_LINE_WORDS * 2 + odd;
	u32 column = position % SPM_LINE_WORDS;

	if (line >= SPM_MAX_SEGMENT_LINES) {
		layout->too_long = true;
		return 0;
	}
	put_le16(&segment->selects[line][column], (u16)select);
	segment->lines = max(segment->lines, line + 1);
	return line * LINE_BYTES + column * sizeof(u16);
}

static u64 add_output(struct layout *layout, const struct block *block,
		      const struct instance *instance, u32 output)
{
	const struct mux_format *mux = layout->mux;
	/* The multiplexer knows a WGP by the number of its first CU. */
	u32 index = instance->index * (block->spread == PER_WGP ? CUS_PER_WGP : 1);

	if (index > FIELD_GET(mux->instance, UINT32_MAX))
		layout->too_long = true;
	return add_word(layout, instance->segment, output % 2,
			FIELD_PREP(mux->output, output) | FIELD_PREP(mux->block, block->mux_id) |
				FIELD_PREP(mux->array, instance->array) |
				FIELD_PREP(mux->instance, index));
}

static int add_series(struct layout *layout, const struct block *block, u32 slot, u32 event)
{
	bool wide = block->width == sizeof(u32);

	vec_for_each(instance, &layout->instances) {
		struct counter_series *series = vec_push(&layout->plan->series);

		if (!series || vec_add(&layout->segment_of_series, instance->segment))
			return -ENOMEM;
		*series = (struct counter_series){
			.block = block->id,
			.instance = vec_index(&layout->instances, instance),
			.event = event,
			.width = block->width,
			.offset = add_output(layout, block, instance, wide ? 2 * slot : slot),
		};
		if (wide)
			series->high_offset = add_output(layout, block, instance, 2 * slot + 1);
	}
	return 0;
}

static int add_block(struct layout *layout, const struct block *block, u32 counters)
{
	u32 events[COUNTER_ID_COUNT], count = 0;
	struct counter_event event;
	int err;

	for (enum counter_id id = 0; id < COUNTER_ID_COUNT; id++) {
		if ((counters & BIT(id)) &&
		    counter_event_of(id, layout->device->target->generation, &event) &&
		    event.block == block->id)
			events[count++] = event.event;
	}
	if (!count)
		return 0;

	err = list_instances(layout, block->spread);
	for (u32 slot = 0; slot < count && !err; slot++)
		err = add_series(layout, block, slot, events[slot]);
	vec_for_each(instance, &layout->instances) {
		if (!err)
			err = select_events(layout->plan, block, instance, events, count);
	}
	return err;
}

/* From gfx11 on one size serves every engine, and even a fused-off one takes up its share. */
static void pad_engines(struct spm_plan *plan, u32 engines)
{
	u32 longest = 0;

	for (u32 engine = 0; engine < engines; engine++)
		longest = max(longest, plan->segments[engine].lines);
	for (u32 engine = 0; engine < engines; engine++)
		plan->segments[engine].lines = longest;
}

static void place_segments(struct layout *layout)
{
	struct spm_plan *plan = layout->plan;
	u64 starts[MAX_ENGINES + 1] = { [SPM_GLOBAL_SEGMENT] = RING_HEADER_BYTES };

	plan->sample_lines = plan->segments[SPM_GLOBAL_SEGMENT].lines;
	for (u32 engine = 0; engine < MAX_ENGINES; engine++) {
		starts[engine] = RING_HEADER_BYTES + plan->sample_lines * LINE_BYTES;
		plan->sample_lines += plan->segments[engine].lines;
	}
	vec_for_each(segment, &layout->segment_of_series) {
		struct counter_series *series =
			&plan->series.items[vec_index(&layout->segment_of_series, segment)];

		series->offset += starts[*segment];
		if (series->width == sizeof(u32))
			series->high_offset += starts[*segment];
		series->stride = plan->sample_lines * (u32)LINE_BYTES;
	}
}

int spm_plan_counters(struct spm_plan *plan, const struct device *device, u32 counters,
		      struct diag *diag)
{
	bool gfx11 = device->target->generation >= GFX11;
	struct layout layout = { plan, device, .mux = gfx11 ? &gfx11_mux : &gfx10_mux };
	int err = 0;

	for (u32 i = 0; i < TIMESTAMP_WORDS; i++)
		add_word(&layout, SPM_GLOBAL_SEGMENT, false,
			 layout.mux->timestamp + i * layout.mux->timestamp_step);
	for (size_t i = 0; i < ARRAY_SIZE(blocks) && !err; i++)
		err = add_block(&layout, &blocks[i], counters);
	if (gfx11)
		pad_engines(plan, device->engines);
	if (!err)
		place_segments(&layout);

	vec_free(&layout.instances);
	vec_free(&layout.segment_of_series);
	if (err)
		return diag_no_memory(diag);
	if (layout.too_long)
		return diag_fail(diag, EOPNOTSUPP,
				 "these counters have too many instances on %s; choose fewer",
				 device->name);
	return 0;
}

void spm_plan_free(struct spm_plan *plan)
{
	vec_free(&plan->writes);
	vec_free(&plan->series);
}

static u64 sample_bytes(const struct spm_plan *plan)
{
	return plan->sample_lines * LINE_BYTES;
}

u64 spm_ring_size(const struct spm_plan *plan, u64 samples)
{
	return RING_HEADER_BYTES + samples * sample_bytes(plan);
}

/* Zeroes each slot's timestamp. Any that is set later was written; the last one shows a wrap. */
void spm_clear_ring(const struct spm_plan *plan, u8 *ring)
{
	memset(ring, 0, RING_HEADER_BYTES);
	for (u64 at = RING_HEADER_BYTES; at < plan->ring_size; at += sample_bytes(plan))
		put_le64(ring + at, 0);
}

void spm_describe_ring(const struct spm_plan *plan, const u8 *ring, struct counter_set *set)
{
	u64 used = plan->ring_size;

	while (used > spm_ring_size(plan, 1) && !get_le64(ring + used - sample_bytes(plan)))
		used -= sample_bytes(plan);

	set->interval = plan->interval;
	set->source = source_from_memory("counter ring", ring, used);
	set->is_ring = true;
	set->ring_size = plan->ring_size;
	set->timestamp_offset = RING_HEADER_BYTES;
	set->timestamp_stride = (u32)sample_bytes(plan);
}
