// SPDX-License-Identifier: MIT
#include "unit/support.h"

#include <glob.h>
#include <stdio.h>

#include "decode/spm.h"
#include "format/input.h"

#define HEADER 32
#define STRIDE 64
#define SLOTS 5
#define MAX_SERIES 4096

struct fixture {
	struct capture capture;
	struct counter_set *set;
	struct heard heard;
	struct spm_reader *reader;
	u8 ring[HEADER + SLOTS * STRIDE];
};

static void fixture_init(struct fixture *fixture, const char *target)
{
	*fixture = (struct fixture){ 0 };
	heard_init(&fixture->heard);
	device_set_typical(vec_push(&fixture->capture.devices), target_by_name(target));
	assert_non_null(vec_push(&fixture->capture.windows));
	fixture->set = vec_push(&fixture->capture.counter_sets);
}

static void fixture_open(struct fixture *fixture)
{
	assert_ok(spm_open(&fixture->capture, 0, &fixture->reader, &fixture->heard.diag),
		  &fixture->heard.diag);
}

static void fixture_free(struct fixture *fixture)
{
	spm_close(fixture->reader);
	capture_free(&fixture->capture);
}

/* Does what the hardware does with @count samples. Series 0 has 16 bits, and series 1 has 32. */
static void fill_ring(struct fixture *fixture, u32 count, u32 pointer)
{
	static const struct counter_series series[] = {
		{ .width = 2, .offset = HEADER + 8, .stride = STRIDE },
		{ .width = 4, .offset = HEADER + 10, .high_offset = HEADER + 42, .stride = STRIDE },
	};

	put_le32(fixture->ring, pointer);
	for (u32 sample = 0; sample < count; sample++) {
		u8 *slot = fixture->ring + HEADER + sample % SLOTS * STRIDE;

		put_le64(slot, 1000 + sample);
		put_le16(slot + 8, (u16)(0xff00 + sample));
		put_le16(slot + 10, (u16)sample);
		put_le16(slot + 42, 0x8001);
	}
	*fixture->set = (struct counter_set){
		.source = source_from_memory("ring", fixture->ring, sizeof(fixture->ring)),
		.is_ring = true,
		.ring_size = sizeof(fixture->ring),
		.timestamp_offset = HEADER,
		.timestamp_stride = STRIDE,
		.series = series,
		.series_count = ARRAY_SIZE(series),
	};
}

static void expect_samples(struct fixture *fixture, u32 first, u32 count)
{
	fixture_open(fixture);
	assert_int_equal(spm_sample_count(fixture->reader), count);
	for (u32 i = 0; i < count; i++) {
		assert_int_equal(spm_timestamp(fixture->reader, i), 1000 + first + i);
		assert_int_equal(spm_value(fixture->reader, 0, i), 0xff00 + first + i);
		assert_int_equal(spm_value(fixture->reader, 1, i), 0x80010000 + first + i);
	}
}

static void keeps_the_newest_samples_in_order(void **state __maybe_unused)
{
	static const struct {
		const char *target;
		u32 pointer_unit;
	} chips[] = { { "gfx1010", 1 },
		      { "gfx1030", 1 },
		      { "gfx1100", 32 },
		      { "gfx1151", 32 },
		      { "gfx1201", 1 } };

	for (size_t chip = 0; chip < ARRAY_SIZE(chips); chip++) {
		for (u32 count = 0; count <= 3 * SLOTS; count++) {
			u32 kept = min(count, (u32)SLOTS);
			struct fixture fixture;

			fixture_init(&fixture, chips[chip].target);
			fill_ring(&fixture, count,
				  count % SLOTS * STRIDE / chips[chip].pointer_unit);
			expect_samples(&fixture, count - kept, kept);
			assert_int_equal(spm_wrapped(fixture.reader), count >= SLOTS);
			assert_int_equal(fixture.heard.counts[DIAG_DAMAGE], 0);
			fixture_free(&fixture);
		}
	}
}

static void drops_a_sample_that_was_half_overwritten(void **state __maybe_unused)
{
	for (u32 count = SLOTS; count < 2 * SLOTS; count++) {
		struct fixture fixture;

		fixture_init(&fixture, "gfx1030");
		fill_ring(&fixture, count, count % SLOTS * STRIDE + STRIDE / 2);
		expect_samples(&fixture, count - (SLOTS - 1), SLOTS - 1);
		fixture_free(&fixture);
	}
}

static void does_not_trust_the_write_pointer(void **state __maybe_unused)
{
	struct fixture fixture;

	fixture_init(&fixture, "gfx1100");
	fill_ring(&fixture, 3, UINT32_MAX);
	expect_samples(&fixture, 0, 3);
	assert_contains(fixture.heard.text, "ring: offset 0: the counter ring's write pointer");
	fixture_free(&fixture);
}

static void gives_what_a_cut_source_holds(void **state __maybe_unused)
{
	for (int is_ring = 0; is_ring < 2; is_ring++) {
		struct fixture fixture;

		fixture_init(&fixture, "gfx1030");
		fill_ring(&fixture, 4, 4 * STRIDE);
		fixture.set->is_ring = is_ring;
		fixture.set->sample_count = 4;
		/* One byte short of the third sample's last value. */
		fixture.set->source.size = HEADER + 2 * STRIDE + 43;
		expect_samples(&fixture, 0, 2);
		assert_contains(fixture.heard.text, "cut short: 2 of 4 samples");
		fixture_free(&fixture);
	}
}

static u64 random_size(u64 *seed)
{
	return random_below(seed, 8) ? random_below(seed, 400) : random_next(seed);
}

/* It is the sanitizers that would notice. */
static void stays_inside_any_layout(void **state __maybe_unused)
{
	u64 seed = 1, values = 0;

	for (u32 round = 0; round < 20000; round++) {
		struct counter_series series = { .width = 2U << random_below(&seed, 2),
						 .offset = random_size(&seed),
						 .high_offset = random_size(&seed),
						 .stride = (u32)random_size(&seed) };
		struct fixture fixture;

		fixture_init(&fixture, "gfx1030");
		random_fill(&seed, fixture.ring, sizeof(fixture.ring));
		fill_ring(&fixture, 0, (u32)random_size(&seed));
		fixture.set->is_ring = round % 2;
		fixture.set->ring_size = random_size(&seed);
		fixture.set->sample_count = (u32)random_size(&seed);
		fixture.set->timestamp_offset = random_size(&seed);
		fixture.set->timestamp_stride = (u32)random_size(&seed);
		fixture.set->series = &series;
		fixture.set->series_count = 1;
		if (!spm_open(&fixture.capture, 0, &fixture.reader, &fixture.heard.diag)) {
			assert_in_range(spm_sample_count(fixture.reader), 0, sizeof(fixture.ring));
			for (u32 i = 0; i < spm_sample_count(fixture.reader); i++)
				values += spm_timestamp(fixture.reader, i) !=
					  spm_value(fixture.reader, 0, i);
		}
		fixture_free(&fixture);
	}
	assert_true(values > 1000);
}

static u32 setting(const char *text, const char *name)
{
	const char *line = strstr(text, name);

	assert_non_null(line);
	return (u32)strtoul(line + strlen(name), NULL, 0);
}

/* Opens the ring that Mesa read, by the layout that lies beside it. */
static void open_mesa_ring(struct fixture *fixture, const char *layout)
{
	static const char *const targets[][2] = {
		{ "(gfx10)", "gfx1010" },  { "(gfx103)", "gfx1030" }, { "(gfx11)", "gfx1100" },
		{ "(gfx115)", "gfx1151" }, { "(gfx12)", "gfx1201" },
	};
	const char *text = (const char *)read_file(layout, NULL), *target = NULL, *path;
	u32 stride = setting(text, "\nsample_bytes ="), count = 0;
	struct counter_series *series;

	for (size_t i = 0; i < ARRAY_SIZE(targets); i++)
		target = strstr(text, targets[i][0]) ? targets[i][1] : target;
	assert_non_null(target);
	fixture_init(fixture, target);
	series = pool_alloc(&fixture->capture.pool, MAX_SERIES, sizeof(*series));
	for (const char *line = strstr(text, "[counters]"); line; line = strchr(line + 1, '\n')) {
		struct counter_series one = { .width = 2, .stride = stride };
		char row[128];
		u32 word;

		snprintf(row, sizeof(row), "%.100s", line);
		if (sscanf(row, "%*u %u %*s %u %x %*s %u", &one.block, &one.instance, &one.event,
			   &word) != 4 ||
		    count == MAX_SERIES)
			continue;
		one.offset = HEADER + 2 * word;
		series[count++] = one;
	}
	assert_int_equal(count, setting(text, "\ncounters ="));
	*fixture->set = (struct counter_set){ .is_ring = true,
					      .ring_size = setting(text, "\nprogrammed_size ="),
					      .timestamp_offset = HEADER,
					      .timestamp_stride = stride,
					      .series = series,
					      .series_count = count };
	path = pool_printf(&fixture->capture.pool, "%.*s_ring.bin",
			   (int)(strlen(layout) - strlen(".txt")), layout);
	assert_ok(source_from_file(&fixture->set->source, path, &fixture->heard.diag),
		  &fixture->heard.diag);
	fixture_open(fixture);
	assert_int_equal(spm_sample_count(fixture->reader), setting(text, "\nsamples ="));
	assert_false(spm_wrapped(fixture->reader));
}

static void decodes_the_rings_that_mesa_read(void **state __maybe_unused)
{
	glob_t found;

	assert_int_equal(glob(reference_path("mesa/*.spm.txt"), 0, NULL, &found), 0);
	assert_int_equal(glob(reference_path("mesa/*/*.spm.txt"), GLOB_APPEND, NULL, &found), 0);
	for (size_t file = 0; file < found.gl_pathc; file++) {
		struct fixture fixture;

		open_mesa_ring(&fixture, found.gl_pathv[file]);
		for (u32 s = 0; s < spm_sample_count(fixture.reader); s++) {
			assert_int_equal(spm_timestamp(fixture.reader, s),
					 0x12300000000 + 4096ULL * s);
			for (u32 i = 0; i < fixture.set->series_count; i++) {
				u64 w = (fixture.set->series[i].offset - HEADER) / 2;

				assert_int_equal(spm_value(fixture.reader, i, s),
						 50000 - 16 * w + s * (1 + w % 7));
			}
		}
		fixture_free(&fixture);
	}
	globfree(&found);
}

static void a_ring_equals_what_mesa_wrote_from_it(void **state __maybe_unused)
{
	const char *path = reference_path("mesa/mesa-25.0.7/navi31.rgp");
	struct fixture ring, file = { 0 };

	open_mesa_ring(&ring, reference_path("mesa/mesa-25.0.7/navi31.spm.txt"));
	assert_ok(capture_read(&file.capture, path, &(struct input_hints){ 0 }, &file.heard.diag),
		  &file.heard.diag);
	assert_int_equal(file.capture.counter_sets.count, 1);
	file.set = file.capture.counter_sets.items;
	fixture_open(&file);
	assert_int_equal(file.set->series_count, ring.set->series_count);
	assert_int_equal(spm_sample_count(file.reader), spm_sample_count(ring.reader));
	for (u32 i = 0; i < ring.set->series_count; i++) {
		assert_int_equal(file.set->series[i].block, ring.set->series[i].block);
		assert_int_equal(file.set->series[i].instance, ring.set->series[i].instance);
		assert_int_equal(file.set->series[i].event, ring.set->series[i].event);
		for (u32 s = 0; s < spm_sample_count(ring.reader); s++) {
			assert_int_equal(spm_timestamp(file.reader, s),
					 spm_timestamp(ring.reader, s));
			assert_int_equal(spm_value(file.reader, i, s),
					 spm_value(ring.reader, i, s));
		}
	}
	fixture_free(&ring);
	fixture_free(&file);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(keeps_the_newest_samples_in_order),
		cmocka_unit_test(drops_a_sample_that_was_half_overwritten),
		cmocka_unit_test(does_not_trust_the_write_pointer),
		cmocka_unit_test(gives_what_a_cut_source_holds),
		cmocka_unit_test(stays_inside_any_layout),
		cmocka_unit_test(decodes_the_rings_that_mesa_read),
		cmocka_unit_test(a_ring_equals_what_mesa_wrote_from_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
