// SPDX-License-Identifier: MIT
/* The loads that a stream's markers announce. */
#include "unit/support.h"

#include "decode/load_set.h"

#define LOW_BITS GENMASK_ULL(39, 0)
#define NONE 0

static void add(struct load_set *set, u64 number, u64 address, u64 size)
{
	assert_int_equal(load_set_add(set, (struct stream_load){ number, address, size }), 0);
}

static u64 number_at(const struct load_set *set, u64 pc, u64 known)
{
	const struct stream_load *load = load_set_find(set, pc, known);

	return load ? load->number : NONE;
}

static void erase(u64 *numbers, size_t count, u64 number)
{
	for (size_t i = 0; i < count; i++) {
		if (numbers[i] == number)
			numbers[i] = NONE;
	}
}

static void a_load_replaces_its_number_and_its_place(void **state __maybe_unused)
{
	const u32 largest = 16;
	struct load_set set = { 0 };
	u64 numbers[256] = { NONE }, seed = 1;

	for (u32 round = 0; round < 2000; round++) {
		u64 number = 1 + random_below(&seed, 30), size = random_below(&seed, largest + 1);
		u64 address = random_below(&seed, ARRAY_SIZE(numbers) - largest);

		erase(numbers, ARRAY_SIZE(numbers), number);
		if (random_below(&seed, 4)) {
			add(&set, number, address, size);
			for (u64 at = address; at < address + size; at++) {
				erase(numbers, ARRAY_SIZE(numbers), numbers[at]);
				numbers[at] = number;
			}
		} else {
			load_set_remove(&set, number);
		}
		for (u64 at = 0; at < ARRAY_SIZE(numbers); at++)
			assert_int_equal(number_at(&set, at, GPU_ADDRESS_MASK), numbers[at]);
	}
	load_set_free(&set);
}

static void low_bits_serve_while_they_are_unique(void **state __maybe_unused)
{
	struct load_set set = { 0 };

	add(&set, 1, 0xff0000001000, UINT64_MAX);
	assert_int_equal(number_at(&set, 0x1000, LOW_BITS), 1);
	assert_int_equal(number_at(&set, 0x1000, GPU_ADDRESS_MASK), NONE);
	add(&set, 2, 0x010000001000, 0x100);
	assert_int_equal(number_at(&set, 0x1000, LOW_BITS), NONE);
	assert_int_equal(number_at(&set, 0x1100, LOW_BITS), 1);
	load_set_free(&set);
}

static void a_full_set_takes_no_more(void **state __maybe_unused)
{
	const u64 last = MAX_STREAM_LOADS;
	struct load_set set = { 0 };

	for (u64 number = 1; number <= last + 1; number++)
		add(&set, number, number, 1);
	assert_int_equal(number_at(&set, last, GPU_ADDRESS_MASK), last);
	assert_int_equal(number_at(&set, last + 1, GPU_ADDRESS_MASK), NONE);
	load_set_free(&set);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_load_replaces_its_number_and_its_place),
		cmocka_unit_test(low_bits_serve_while_they_are_unique),
		cmocka_unit_test(a_full_set_takes_no_more),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
