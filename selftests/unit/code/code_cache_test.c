// SPDX-License-Identifier: MIT
/* Finding code by address and time. */
#include "unit/code/code_support.h"

#include "base/parallel.h"
#include "code/loads.h"

#define BASE UINT64_C(0x7f1200000000)
#define SHADER_SIZE 64

struct rig {
	struct capture capture;
	struct code_cache *cache;
};

static int set_up(void **state)
{
	struct rig *rig = calloc(1, sizeof(*rig));

	/* Processes 0 and 1 are of origin 0, and process 2 of origin 1. */
	assert_non_null(vec_extend(&rig->capture.processes, 3));
	rig->capture.processes.items[2].origin = 1;
	*state = rig;
	return 0;
}

static int tear_down(void **state)
{
	struct rig *rig = *state;

	code_cache_free(rig->cache);
	capture_free(&rig->capture);
	free(rig);
	return 0;
}

static u32 add_object(struct rig *rig, struct source source)
{
	struct code_object *object = vec_push(&rig->capture.objects);

	*object = (struct code_object){ .number = 100 + rig->capture.objects.count,
					.source = source };
	return vec_index(&rig->capture.objects, object);
}

static u32 add_shader(struct rig *rig, u64 offset, u8 fill)
{
	struct buffer file = { 0 };

	add_relocatable(&file, offset, SHADER_SIZE, fill);
	return add_object(rig,
			  source_from_memory("shader", pool_adopt(&rig->capture.pool, file.bytes),
					     file.size));
}

static void add_load(struct rig *rig, bool unload, u32 process, u32 object, u64 base, u64 time)
{
	assert_non_null(vec_push(&rig->capture.loads));
	*vec_last(&rig->capture.loads) = (struct code_load){
		.process = process, .object = object, .unload = unload, .base = base, .time = time
	};
}

#define LOAD(...) add_load(rig, false, __VA_ARGS__)
#define UNLOAD(...) add_load(rig, true, __VA_ARGS__)

static struct code_cache *cache_of(struct rig *rig)
{
	if (!rig->cache)
		rig->cache = code_cache_new(&rig->capture);
	return rig->cache;
}

static u32 object_at(struct rig *rig, u32 process, u64 pc, u64 begin, u64 end)
{
	return code_locate(cache_of(rig), &(struct code_scope){ 0, process, begin, end }, pc,
			   GPU_ADDRESS_MASK)
		.object;
}

static void addresses_lead_to_code(void **state)
{
	struct rig *rig = *state;
	u32 object = add_object(rig, fixture_source("gfx1100"));
	struct code_address found;
	u64 vaddr;

	LOAD(0, object, BASE, 0);
	vaddr = symbol_named(code_cache_image(cache_of(rig), object), "hungry")->vaddr;
	found = code_locate(rig->cache, &(struct code_scope){ 0 }, BASE + vaddr, GPU_ADDRESS_MASK);
	assert_int_equal(found.object, object);
	assert_int_equal(found.vaddr, vaddr);
	assert_int_equal(object_at(rig, 0, GENMASK_ULL(63, 48) | (BASE + vaddr), 0, 0), object);
	assert_int_equal(object_at(rig, 0, BASE, 0, 0), NO_INDEX);
	assert_int_equal(object_at(rig, 1, BASE + vaddr, 0, 0), NO_INDEX);
	assert_int_equal(code_cache_numbered(rig->cache, 0, 101), object);
	assert_int_equal(code_cache_numbered(rig->cache, 1, 101), NO_INDEX);
}

static void content_is_identity(void **state)
{
	struct rig *rig = *state;
	u32 first = add_shader(rig, 0, 1), other = add_shader(rig, 0, 2),
	    copy = add_shader(rig, 0, 1);

	assert_int_equal(code_cache_canonical(cache_of(rig), copy), first);
	assert_int_equal(code_cache_canonical(rig->cache, other), other);
	assert_ptr_equal(code_cache_image(rig->cache, copy), code_cache_image(rig->cache, first));
	assert_null(code_cache_image(rig->cache, NO_INDEX));
}

static void processes_must_agree(void **state)
{
	struct rig *rig = *state;
	u32 first = add_shader(rig, 0, 1), other = add_shader(rig, 0, 2),
	    copy = add_shader(rig, 0, 1);

	LOAD(0, first, BASE, 0);
	LOAD(1, copy, BASE, 0);
	LOAD(2, other, BASE, 0);
	LOAD(0, first, BASE + KIB(4), 0);
	LOAD(1, other, BASE + KIB(4), 0);
	assert_int_equal(object_at(rig, NO_INDEX, BASE, 0, 0), first);
	assert_int_equal(object_at(rig, NO_INDEX, BASE + KIB(4), 0, 0), NO_INDEX);
	assert_int_equal(object_at(rig, 1, BASE + KIB(4), 0, 0), other);
}

static void time_tells_loads_apart(void **state)
{
	struct rig *rig = *state;
	u32 a = add_shader(rig, 0, 1), b = add_shader(rig, 0, 2), c = add_shader(rig, 0, 3);

	LOAD(0, a, BASE, 10);
	UNLOAD(0, a, BASE, 20);
	LOAD(0, b, BASE, 30);
	LOAD(0, c, BASE, 40);
	assert_int_equal(object_at(rig, 0, BASE, 5, 5), NO_INDEX);
	assert_int_equal(object_at(rig, 0, BASE, 5, 25), a);
	assert_int_equal(object_at(rig, 0, BASE, 25, 25), NO_INDEX);
	assert_int_equal(object_at(rig, 0, BASE, 15, 35), NO_INDEX);
	assert_int_equal(object_at(rig, 0, BASE, 39, 39), b);
	assert_int_equal(object_at(rig, 0, BASE, 40, 99), c);
	assert_int_equal(object_at(rig, 0, BASE, 0, 0), NO_INDEX);
}

static void low_bits_serve_while_they_are_unique(void **state)
{
	struct rig *rig = *state;
	u32 a = add_shader(rig, 0, 1), b = add_shader(rig, 0, 2);
	const struct code_scope scope = { 0 };
	const u64 known = GENMASK_ULL(39, 0);
	struct code_address found;

	LOAD(0, a, BASE, 0);
	LOAD(0, a, BASE + KIB(4), 0);
	LOAD(0, b, BASE + KIB(4) - BIT_ULL(40), 0);
	found = code_locate(cache_of(rig), &scope, (BASE + 8) & known, known);
	assert_int_equal(found.object, a);
	assert_int_equal(found.vaddr, 8);
	assert_int_equal(code_locate(rig->cache, &scope, (BASE + KIB(4)) & known, known).object,
			 NO_INDEX);
}

static void pipelines_interleave_and_share_shaders(void **state)
{
	struct rig *rig = *state;
	u32 wide = add_shader(rig, 512, 1), between = add_shader(rig, 0, 2),
	    sharer = add_shader(rig, 0, 1);

	LOAD(0, sharer, BASE + 512, 0);
	LOAD(0, wide, BASE, 0);
	LOAD(0, between, BASE + 256, 0);
	assert_int_equal(object_at(rig, 0, BASE + 256, 0, 0), between);
	assert_int_equal(object_at(rig, 0, BASE + 516, 0, 0), wide);
}

static void only_wanted_objects_are_reported(void **state)
{
	struct rig *rig = *state;
	struct heard heard;

	LOAD(0, add_object(rig, source_from_memory("unused", "junk", 4)), BASE, 0);
	LOAD(0, add_object(rig, source_from_memory("wanted", "rubbish", 7)), BASE + MIB(1), 0);
	assert_int_equal(object_at(rig, 0, BASE + MIB(1), 0, 0), NO_INDEX);
	heard_init(&heard);
	code_cache_report(rig->cache, &heard.diag);
	code_cache_report(rig->cache, &heard.diag);
	assert_int_equal(heard.counts[DIAG_DAMAGE], 1);
	assert_contains(heard.text, "wanted: offset 0: not an ELF file");
}

enum {
	MANY = 50000,
	SHADERS = 7,
	TASKS = 8
};

static int look_up_many(void *context, u32 worker __maybe_unused, u32 task, struct diag *diag)
{
	for (u32 i = task; i < MANY; i += TASKS) {
		if (object_at(context, 0, BASE + 4, 10 * i + 12, 10 * i + 12) != i % SHADERS ||
		    object_at(context, 0, BASE + KIB(4) * (i + 1), 0, 0) != i % SHADERS ||
		    object_at(context, 1, BASE, 0, 0) != 0)
			return diag_fail(diag, EINVAL, "load %u was not found", i);
	}
	return 0;
}

/* Loads in turn at one address, side by side, and over and over. A linear search would not end. */
static void many_loads_from_many_threads(void **state)
{
	struct rig *rig = *state;
	struct diag diag = { 0 };

	for (u32 i = 0; i < SHADERS; i++)
		add_shader(rig, 0, (u8)i);
	for (u32 i = 0; i < MANY; i++) {
		LOAD(0, i % SHADERS, BASE, 10 * i + 10);
		LOAD(0, i % SHADERS, BASE + KIB(4) * (i + 1), 10 * i + 11);
		UNLOAD(0, i % SHADERS, BASE, 10 * i + 15);
		LOAD(1, 0, BASE, 10 * i + 10);
	}
	cache_of(rig);
	assert_ok(parallel_run(4, TASKS, look_up_many, rig, &diag), &diag);
}

#define RIG_TEST(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

/* Each of these loads spans the address, but has no code there. */
static void a_search_looks_at_only_so_many_loads(void **state)
{
	struct rig *rig = *state;
	u32 wanted = add_shader(rig, 0, 1), hollow = add_shader(rig, MIB(1), 2);

	for (u32 process = 0; process < 2; process++) {
		u32 count = process ? LOAD_SEARCH_MAX : LOAD_SEARCH_MAX / 2;

		LOAD(process, wanted, BASE, 0);
		for (u32 i = 1; i <= count; i++)
			LOAD(process, hollow, BASE - 4 * i, 0);
	}
	assert_int_equal(object_at(rig, 0, BASE, 0, 0), wanted);
	assert_int_equal(object_at(rig, 1, BASE, 0, 0), NO_INDEX);
}

/* The rule, said plainly. */
static u32 expected_owner(const struct capture *capture, u32 device, u32 pasid, u64 time)
{
	const struct pasid_owner *latest = NULL, *first = NULL;

	vec_for_each(owner, &capture->pasid_owners) {
		if (owner->device != device || owner->pasid != pasid)
			continue;
		if (owner->time <= time && (!latest || owner->time >= latest->time))
			latest = owner;
		if (!first || owner->time < first->time)
			first = owner;
	}
	return first && pasid ? (latest ?: first)->process : NO_INDEX;
}

static void a_pasid_belongs_to_its_latest_owner(void **state)
{
	const u32 devices = 2, pasids = 40, times = 8;
	struct rig *rig = *state;
	u64 seed = 1;

	for (u32 i = 0; i < 200; i++) {
		struct pasid_owner *owner = vec_push(&rig->capture.pasid_owners);

		owner->device = random_below(&seed, devices);
		owner->pasid = random_below(&seed, pasids);
		owner->process = i;
		owner->time = random_below(&seed, times);
	}
	for (u32 i = 0; i < devices * pasids * times; i++) {
		u32 device = i % devices, pasid = i / devices % pasids, time = i / devices / pasids;

		assert_int_equal(code_cache_owner(cache_of(rig), device, pasid, time),
				 expected_owner(&rig->capture, device, pasid, time));
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		RIG_TEST(addresses_lead_to_code),
		RIG_TEST(content_is_identity),
		RIG_TEST(processes_must_agree),
		RIG_TEST(time_tells_loads_apart),
		RIG_TEST(low_bits_serve_while_they_are_unique),
		RIG_TEST(pipelines_interleave_and_share_shaders),
		RIG_TEST(only_wanted_objects_are_reported),
		RIG_TEST(many_loads_from_many_threads),
		RIG_TEST(a_search_looks_at_only_so_many_loads),
		RIG_TEST(a_pasid_belongs_to_its_latest_owner),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
