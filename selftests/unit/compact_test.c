// SPDX-License-Identifier: MIT
/* Compact arrays and serial maps against plain ones, at sizes that no longer fit their caches. */
#include "unit/support.h"

#include "base/serial_map.h"

#define ITEMS 5000

struct item {
	u64 key, steady, noise;
	u32 place, sparse;
};

static int compare_items(const void *first, const void *second)
{
	const struct item *a = first, *b = second;

	return cmp_int(a->key, b->key);
}

static int compare_stably(const void *first, const void *second)
{
	const struct item *a = first, *b = second;

	return compare_items(a, b) ?: cmp_int(a->place, b->place);
}

static COMPACT(struct item) array;
static struct item plain[ITEMS];

static void assert_same(void)
{
	u32 count = 0;

	compact_for_each(item, &array) {
		struct item copy = compact_get(&array, count);

		assert_memory_equal(item, &plain[count], sizeof(*item));
		assert_memory_equal(&copy, &plain[count++], sizeof(copy));
	}
	assert_int_equal(count, ITEMS);
}

static void an_array_keeps_changes_and_sorts(void **state __maybe_unused)
{
	u64 seed = 1;

	for (u32 i = 0; i < ITEMS; i++) {
		u32 earlier = random_below(&seed, i + 1);
		u64 noise = random_next(&seed) >> random_below(&seed, 64);

		plain[i] = (struct item){ random_below(&seed, 700), UINT64_MAX - i, .place = i };
		assert_int_equal(compact_add(&array, plain[i]), 0);
		plain[earlier].noise = compact_at(&array, earlier)->noise = noise;
		earlier = random_below(&seed, i + 1);
		assert_memory_equal(compact_peek(&array, earlier), &plain[earlier], sizeof(*plain));
	}
	assert_same();
	assert_int_equal(compact_sort(&array, compare_items), 0);
	qsort(plain, ITEMS, sizeof(*plain), compare_stably);
	assert_same();
	assert_int_equal(compact_seal(&array), 0);
	assert_same();
	compact_free(&array);
}

static void a_serial_map_agrees_with_a_plain_one(void **state __maybe_unused)
{
	struct serial_map map = { 0 };
	struct map model = { 0 };
	u64 seed = 2;

	for (u32 i = 0; i < 4 * ITEMS; i++) {
		struct serial_key key = { random_below(&seed, 2),
					  UINT64_MAX - random_below(&seed, ITEMS / 2),
					  random_below(&seed, 2 * SERIAL_TAGS) };
		u32 known = map_get(&model, key.serial, key.tag << 1 | key.series);

		assert_int_equal(serial_map_get(&map, key), known);
		assert_int_equal(serial_map_add(&map, key, i), min(known, i));
		assert_int_equal(
			map_set(&model, key.serial, key.tag << 1 | key.series, min(known, i)), 0);
	}
	assert_true(map.others.count);
	serial_map_free(&map);
	map_free(&model);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_array_keeps_changes_and_sorts),
		cmocka_unit_test(a_serial_map_agrees_with_a_plain_one),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
