// SPDX-License-Identifier: MIT
/*
 * Our SPM set-up against RADV's. Each of our counters is followed from its offset in a sample,
 * through the sizes and multiplexer RAM that our packets wrote, to RADV's entry for that counter.
 */
#include "unit/support.h"

#include "unit/record/radv_files.h"

#define GLOBAL MAX_ENGINES
#define LINE_WORDS 16
#define RING_HEADER 32
#define BANK_ENGINE GENMASK(23, 16)
#define BANK_ALL_ARRAYS BIT(29)
#define BANK_ALL_ENGINES BIT(31)

/* The sampling unit, as packets have left it. */
struct unit {
	u32 lines[GLOBAL + 1];
	u32 total_lines;
	u16 ram[GLOBAL + 1][64 * LINE_WORDS];
};

static void set_sizes(struct unit *unit, const struct device *device, const struct step *step)
{
	if (device->target->generation >= GFX11 && step->reg == 0x3721c) {
		unit->total_lines = step->value & 0xffff;
		unit->lines[GLOBAL] = step->value >> 16 & 0xff;
		for (u32 engine = 0; engine < device->engines; engine++)
			unit->lines[engine] = step->value >> 24;
	} else if (step->reg == 0x3727c) {
		for (u32 engine = 0; engine < 4; engine++)
			unit->lines[engine] = step->value >> 8 * engine & 0xff;
	} else if (step->reg == 0x37280) {
		unit->total_lines = step->value & 0xff;
		unit->lines[GLOBAL] = step->value >> 8 & 0xff;
	}
}

static void program_unit(struct unit *unit, const struct device *device, const struct steps *steps)
{
	bool gfx11 = device->target->generation >= GFX11;
	u32 engine_mux = gfx11 ? 0x37228 : 0x3721c, global_mux = gfx11 ? 0x37220 : 0x37224;
	u32 address = 0;

	*unit = (struct unit){};
	vec_for_each(step, &steps->list) {
		u32 segment = step->reg == global_mux + 4 ? GLOBAL
							  : FIELD_GET(BANK_ENGINE, step->bank);

		if (step->kind != STEP_WRITE)
			continue;
		set_sizes(unit, device, step);
		if (step->reg == engine_mux || step->reg == global_mux)
			address = 2 * step->value;
		if (step->reg == engine_mux + 4 || step->reg == global_mux + 4) {
			unit->ram[segment][address++] = (u16)step->value;
			unit->ram[segment][address++] = (u16)(step->value >> 16);
		}
	}
}

struct word {
	u32 segment;
	u32 select;
};

static struct word word_at(const struct unit *unit, u64 offset)
{
	u64 index = (offset - RING_HEADER) / sizeof(u16);
	u32 segment = GLOBAL;

	assert_in_range(index, 0, unit->total_lines * LINE_WORDS - 1);
	for (; index >= unit->lines[segment] * LINE_WORDS; segment = (segment + 1) % (GLOBAL + 1))
		index -= unit->lines[segment] * LINE_WORDS;
	return (struct word){ segment, unit->ram[segment][index] };
}

/* RADV counts the engines that are present, so it programs a fused-off one and skips the last. */
static u32 radv_engine(const struct device *device, u32 engine)
{
	return engine == GLOBAL
		       ? GLOBAL
		       : (u32)__builtin_popcount(chip_engine_mask(device) & (BIT(engine) - 1));
}

struct row {
	u32 block, instance, event, segment, word, select;
};

/* A line of spm.txt: index block_id block instance event segment word muxsel. */
static struct row parse_row(const char *line)
{
	char *at = strchr(line, ' ');
	struct row row = { .block = (u32)strtoul(at, &at, 10) };

	row.instance = (u32)strtoul(strchr(at + 1, ' '), &at, 10);
	row.event = (u32)strtoul(at, &at, 16);
	row.segment = at[1] == 'g' ? GLOBAL : (u32)strtoul(at + strlen(" SE"), NULL, 10);
	row.word = (u32)strtoul(strchr(at + 1, ' '), &at, 10);
	row.select = (u32)strtoul(at, NULL, 16);
	return row;
}

static struct row find_row(const char *table, const struct counter_series *series)
{
	for (const char *line = table; (line = strchr(line, '\n')) && *++line;) {
		struct row row = *line == '#' ? (struct row){} : parse_row(line);

		if (row.block == series->block && row.instance == series->instance &&
		    row.event == series->event)
			return row;
	}
	fail_msg("RADV has no instance %u of event %#x in block %u", series->instance,
		 series->event, series->block);
	return (struct row){};
}

static u32 count_rows(const char *table, enum generation generation)
{
	u32 count = 0;

	for (const char *line = table; (line = strchr(line, '\n')) && *++line;) {
		struct row row = *line == '#' ? (struct row){} : parse_row(line);

		count += counter_by_event(generation, row.block, row.event) != COUNTER_ID_COUNT;
	}
	return count;
}

/* RADV puts a WGP's number in the multiplexer's bits 9:5. We follow PAL, which has it in 9:6. */
static u32 pal_select(const struct counter_series *series, u32 select)
{
	return series->block == BLOCK_SQ_WGP ? select + (select & GENMASK(9, 5)) : select;
}

static void compare_words(const struct radv_pair *pair)
{
	const char *table = strstr(radv_text(pair->run, "spm.txt"), "[counters]");
	const struct spm_plan *plan = &pair->tracer.spm;
	enum generation generation = pair->device.target->generation;
	static struct unit unit;

	program_unit(&unit, &pair->device, &pair->ours[0]);
	assert_int_equal(plan->series.count, count_rows(table, generation));
	vec_for_each(series, &plan->series) {
		struct word word = word_at(&unit, series->offset);
		struct row row = find_row(table, series);

		assert_int_equal(word.select, pal_select(series, row.select));
		assert_int_equal(radv_engine(&pair->device, word.segment), row.segment);
		assert_int_equal(series->stride, unit.total_lines * LINE_WORDS * sizeof(u16));
		/* RADV leaves out the high halves, which PAL takes from the wire's odd output. */
		if (series->width == sizeof(u32))
			assert_int_equal(word_at(&unit, series->high_offset).select,
					 row.select + 1);
		/* With the same counters and no 32-bit ones, the samples are laid out alike. */
		if (pair->run->release == 25 && generation == GFX11)
			assert_int_equal(series->offset, RING_HEADER + row.word * sizeof(u16));
	}
}

static u32 radv_bank(const struct radv_pair *pair, const struct step *select)
{
	u32 bank = select->bank;

	/* RADV numbers an array's L0 caches straight through. We follow PAL: side, WGP, then CU. */
	if (select->reg >= 0x36d00 && select->reg < 0x36d40) {
		u32 wgp = (bank >> 2 & 7) + (bank >> 5 & 1) * pair->tracer.spm.wgps_per_side;

		bank = (bank & ~0xffU) | (2 * wgp + (bank & 3));
	}
	/* L2 is in no array, and Mesa 25 does not bother to say "all". */
	if (bank & BANK_ALL_ENGINES)
		return pair->run->release == 25 ? bank & ~BANK_ALL_ARRAYS : bank;
	return (bank & ~BANK_ENGINE) |
	       FIELD_PREP(BANK_ENGINE, radv_engine(&pair->device, FIELD_GET(BANK_ENGINE, bank)));
}

static void compare_selects(const struct radv_pair *pair)
{
	u32 compared = 0;

	vec_for_each(ours, &pair->ours[0].list) {
		bool found = false;

		if (ours->kind != STEP_WRITE || !((ours->reg >= 0x36700 && ours->reg < 0x36760) ||
						  (ours->reg >= 0x36d00 && ours->reg < 0x37000)))
			continue;
		/* Mesa 26 puts further events where we select none. */
		vec_for_each(theirs, &pair->theirs[0].list)
			found |= theirs->kind == STEP_WRITE && theirs->reg == ours->reg &&
				 theirs->bank == radv_bank(pair, ours) &&
				 theirs->resets_filter == ours->resets_filter &&
				 (theirs->value == ours->value || !ours->value);
		if (!found)
			fail_msg("%s/%s: RADV does not write %#x to %#x in bank %#x",
				 pair->run->folder, pair->run->chip, ours->value, ours->reg,
				 ours->bank);
		compared++;
	}
	assert_true(compared >= pair->tracer.spm.series.count / 2);
}

/* Mesa 22 samples only the first instance of each block. */
static void selects_and_places_each_counter_as_radv_does(void **state __maybe_unused)
{
	static struct radv_pair pair;
	u32 compared = 0;

	for (size_t i = 0; i < RADV_RUN_COUNT; i++) {
		for (enum queue_type queue = QUEUE_GRAPHICS; queue <= QUEUE_COMPUTE; queue++) {
			radv_pair_load(&pair, &radv_runs[i], queue);
			if (pair.tracer.options.spm && pair.run->release > 22) {
				compare_words(&pair);
				compare_selects(&pair);
				compared++;
			}
			radv_pair_free(&pair);
		}
	}
	assert_int_equal(compared, 14);
}

/* No recording has such a chip. PAL gives the fused-off engine a segment like any other. */
static void leaves_room_for_a_fused_off_engine_from_gfx11_on(void **state __maybe_unused)
{
	static struct spm_plan whole, harvested;
	struct diag diag = {};
	struct device device;

	device_set_typical(&device, target_by_name("gfx1100"));
	assert_ok(spm_plan_counters(&whole, &device, BIT(COUNTER_L0_MISSES), &diag), &diag);
	device.cu_mask[0][0] = device.cu_mask[0][1] = 0;
	assert_ok(spm_plan_counters(&harvested, &device, BIT(COUNTER_L0_MISSES), &diag), &diag);

	assert_int_equal(harvested.sample_lines, whole.sample_lines);
	assert_int_equal(harvested.series.count, 5 * 16);
	assert_int_equal(harvested.series.items[0].offset, whole.series.items[16].offset);
	spm_plan_free(&whole);
	spm_plan_free(&harvested);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(selects_and_places_each_counter_as_radv_does),
		cmocka_unit_test(leaves_room_for_a_fused_off_engine_from_gfx11_on),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
