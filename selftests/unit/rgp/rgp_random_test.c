// SPDX-License-Identifier: MIT
/* Properties of the markers that a trace gets, on seeded random traces. */
#include "unit/rgp/round_trip.h"

#include "unit/decode/rdna_program.h"

#define RUN_TOKENS 60000 /* more than one window of the reader */
#define CUTS 12
#define WINDOWS 40
#define ENGINES 3
#define PIPES 3
#define KERNELS 3
#define DISPATCHES 40
#define MANY_DISPATCHES 6000 /* on each engine: more than are kept in memory */
#define CYCLES_A_TICK 25

static const char *const targets[] = { "gfx1010", "gfx1030", "gfx1100", "gfx1151", "gfx1201" };

/* Between a run's lines go dispatches, their ends, and words that are no marker. */
static void add_noise(struct buffer *text, const char *run, u64 *seed)
{
	const char *body = strstr(run, "dispatch kernel\n");

	buffer_add(text, run, (size_t)(body - run));
	for (const char *line = body; *line; line = strchr(line, '\n') + 1) {
		u32 choice = random_below(seed, 100);

		buffer_add(text, line, strcspn(line, "\n") + 1);
		if (choice == 0)
			buffer_printf(text, "dispatch kernel pipe=%u\n", random_below(seed, PIPES));
		else if (choice == 1)
			buffer_printf(text, "reg compute=1 reg=0x7e pipe=%u\n",
				      random_below(seed, PIPES));
		else if (choice < 5 && strchr(line, '\n')[1] == '@')
			buffer_printf(text, "@%llu reg reg=%u value=%u\n",
				      strtoull(strchr(line, '\n') + 2, NULL, 10),
				      0xc342 + random_below(seed, 2), (u32)random_next(seed) | 1);
	}
	buffer_u8(text, 0);
}

static void no_time_moves_wherever_a_stream_ends(void **state __maybe_unused)
{
	for (u64 i = 0, seed = 1; i < ARRAY_SIZE(targets); i++) {
		struct buffer text = { 0 };
		struct random_run run;
		struct round_trip trip;

		make_random_run(&run, target_by_name(targets[i]), i + 1, RUN_TOKENS);
		add_noise(&text, (char *)run.text.bytes, &seed);
		trip_assemble(&trip, (char *)text.bytes, NULL);
		assert_true(trip.before.streams.items->source.size > KIB(64));
		for (u32 cut = 0; cut < CUTS; cut++) {
			trip_convert(&trip);
			assert_same_traces(&trip);
			if (cut < 2)
				assert_rgp_takes(&trip, "--opens", "S3 S4 N7");
			capture_free(&trip.after);
			trip.before.streams.items->source.size = KIB(1) +
								 random_below(&seed, KIB(4));
		}
		trip_free(&trip);
		random_run_free(&run);
		buffer_free(&text);
	}
}

struct true_dispatch {
	u64 time;
	u32 pipe, kernel;
	u32 waves[ENGINES];
};

/* An engine sees dispatches @first to @end, less those from @lost to @found. */
struct true_engine {
	u32 first, lost, found, end;
	u64 start;
};

struct true_window {
	VEC(struct true_dispatch) dispatches;
	struct true_engine engines[ENGINES];
	bool has_stamps;
};

static bool sees(const struct true_engine *engine, u32 index)
{
	return index >= engine->first && index < engine->end &&
	       (index < engine->lost || index >= engine->found);
}

/* Engine 0 sees all. Each dispatch comes after a gap of its own, so that they can be told apart. */
static void make_window(struct true_window *window, u32 count, u64 *seed)
{
	u32 kernels = 1 + random_below(seed, KERNELS), pipes = 1 + random_below(seed, PIPES);
	u64 time = 0;

	*window = (struct true_window){ .has_stamps = random_below(seed, 2) };
	for (u32 i = 0; i < count; i++) {
		struct true_dispatch *dispatch = vec_push(&window->dispatches);

		time += 500 + random_below(seed, 20000);
		*dispatch = (struct true_dispatch){ .time = time,
						    .pipe = random_below(seed, pipes),
						    .kernel = random_below(seed, kernels) };
		for (u32 engine = 0; engine < ENGINES; engine++)
			dispatch->waves[engine] = random_below(seed, 3) + !engine;
	}
	window->engines[0] = (struct true_engine){ .end = count };
	for (struct true_engine *engine = window->engines + 1; engine < window->engines + ENGINES;
	     engine++) {
		engine->first = random_below(seed, 4);
		engine->lost = 10 + random_below(seed, 10);
		engine->found = engine->lost + random_below(seed, 5);
		engine->end = count - random_below(seed, 4);
		engine->start = window->dispatches.items[engine->first].time - 100 -
				random_below(seed, 300);
	}
}

static void write_engine(struct buffer *text, const struct true_window *window, u32 index,
			 bool is_gfx10, u64 *seed)
{
	const struct true_engine *engine = &window->engines[index];

	buffer_printf(text, "stream d1_se%u\n", index);
	vec_for_each(dispatch, &window->dispatches) {
		u32 place = vec_index(&window->dispatches, dispatch);
		u64 time = dispatch->time - engine->start + random_below(seed, 20);

		if (place == engine->lost && engine->found > place)
			buffer_printf(text,
				      is_gfx10 ? "status lost=1\n" : "stamp lost=1 value=0\n");
		if (!sees(engine, place))
			continue;
		if (window->has_stamps)
			buffer_printf(text, "@%" PRIu64 " stamp %s value=%" PRIu64 "\n", time,
				      is_gfx10 ? "kind=2" : "realtime=1",
				      (time + engine->start) / CYCLES_A_TICK);
		buffer_printf(text, "@%" PRIu64 " dispatch k%u pipe=%u x=32\n", time,
			      dispatch->kernel, dispatch->pipe);
		for (u32 wave = 0; wave < dispatch->waves[index]; wave++)
			buffer_printf(text, "+9 start pipe=%u\n+9 end\n", dispatch->pipe);
	}
}

static void assert_true_events(const struct true_window *window, const struct capture *capture)
{
	for (u32 engine = 0; engine < ENGINES; engine++) {
		marked_dispatches list = list_dispatches(capture, engine);
		const struct marked_dispatch *got = list.items;

		vec_for_each(want, &window->dispatches) {
			u32 index = vec_index(&window->dispatches, want), groups = 0;

			if (!sees(&window->engines[engine], index))
				continue;
			for (u32 other = 0; other < ENGINES; other++)
				groups += sees(&window->engines[other], index) ? want->waves[other]
									       : 0;
			assert_int_equal(got->id, index);
			assert_int_equal(got->groups, groups);
			assert_int_equal(got->name[1], '0' + want->kernel);
			got++;
		}
		assert_int_equal(vec_index(&list, got), list.count);
		vec_free(&list);
	}
}

static void check_window(u32 dispatches, u64 seed)
{
	const char *target = targets[seed % ARRAY_SIZE(targets)];
	struct true_window window;
	struct buffer text = { 0 };
	struct round_trip trip;

	make_window(&window, dispatches, &seed);
	buffer_printf(&text, "target %s\ncode {\n", target);
	for (u32 kernel = 0; kernel < KERNELS; kernel++)
		buffer_printf(&text, ".p2align 8\nk%u: s_endpgm\n", kernel);
	buffer_printf(&text, "}\n");
	for (u32 engine = 0; engine < ENGINES; engine++)
		write_engine(&text, &window, engine, target_by_name(target)->generation < GFX11,
			     &seed);
	trip_assemble(&trip, (char *)text.bytes, NULL);
	trip_convert(&trip);
	assert_true_events(&window, &trip.after);
	assert_same_traces(&trip);
	trip_free(&trip);
	buffer_free(&text);
	vec_free(&window.dispatches);
}

static void engines_agree_on_a_dispatch_whatever_they_missed(void **state __maybe_unused)
{
	for (u64 seed = 1; seed <= WINDOWS; seed++)
		check_window(DISPATCHES, seed);
}

static void dispatches_beyond_memory_keep_their_events(void **state __maybe_unused)
{
	check_window(MANY_DISPATCHES, 2);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(no_time_moves_wherever_a_stream_ends),
		cmocka_unit_test(engines_agree_on_a_dispatch_whatever_they_missed),
		cmocka_unit_test(dispatches_beyond_memory_keep_their_events),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
