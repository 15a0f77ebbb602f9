// SPDX-License-Identifier: MIT
/* The markers that a trace gets on its way to RGP, case by case. */
#include "unit/rgp/round_trip.h"

#include <stdio.h>

#include "capture/launches.h"
#include "decode/token.h"

/* Hand-assembled code has no metadata, and these traces have few engines and no execution tokens. */
#define TOLERATED "S3 S4 N6 N7"
#define WITHOUT_CODE TOLERATED " S1"

#define TWO_KERNELS                                                                 \
	"target gfx1100\n"                                                          \
	"code base=0x100000 {\nfirst: v_add_f32 v1, v1, v1\ns_endpgm\n.p2align 8\n" \
	"second: s_mov_b32 s0, 0\ns_endpgm\n}\n"
#define LAUNCHED "reg compute=1 reg=0x7e\n"

static const char *const targets[] = { "gfx1010", "gfx1030", "gfx1100", "gfx1151", "gfx1201" };

#define each_target(target)                     \
	const char *const *target = targets;    \
	target < targets + ARRAY_SIZE(targets); \
	target++

static void convert(struct round_trip *trip, const char *text, const char *target)
{
	trip_assemble(trip, text, target);
	trip_convert(trip);
}

/* @want has "ID NAME GROUPS/WAVES" for each dispatch, and a * after one that is bound. */
static void assert_events(const struct round_trip *trip, u32 stream, const char *want)
{
	marked_dispatches list = list_dispatches(&trip->after, stream);
	struct buffer text = { 0 };

	vec_for_each(dispatch, &list)
		buffer_printf(&text, "%s%" PRIu64 " %s %u/%u%s", text.size ? ", " : "",
			      dispatch->id, dispatch->name, dispatch->groups, dispatch->waves,
			      dispatch->pipeline ? "*" : "");
	assert_string_equal(text.bytes, want);
	buffer_free(&text);
	vec_free(&list);
}

static void finish(struct round_trip *trip, const char *tolerated)
{
	assert_same_traces(trip);
	assert_rgp_takes(trip, "--opens", tolerated);
	trip_free(trip);
}

static int spell_token(void *context, const struct token *token)
{
	bool is_register = !strcmp(token->name, "REG");

	if (is_register || strstr("INITIATOR START END EVENT", token->name))
		buffer_printf(context, "@%" PRIu64 " %s", token->time, token->name);
	if (is_register)
		buffer_printf(context, " %" PRIx64 "=%" PRIx64, token->fields[3].value,
			      token->fields[4].value);
	if (is_register || strstr("INITIATOR START END EVENT", token->name))
		buffer_printf(context, "\n");
	return 0;
}

static void the_tokens_are_those_of_amds_runtime(void **state __maybe_unused)
{
	static const char text[] = TWO_KERNELS
		"stream d1_se0\n@20 dispatch second x=32\n"
		"@30 start\n@31 start slot=1\n@40 end\n@41 end slot=1\n";
	struct buffer tokens = { 0 };
	struct round_trip trip;
	struct diag diag = { 0 };

	convert(&trip, text, NULL);
	assert_ok(token_for_each(&trip.after, 0, spell_token, &tokens, &diag), &diag);
	assert_contains(
		(char *)tokens.bytes,
		"@20 REG 9=1\n"
		"@20 REG c342=8c\n@20 REG c343=0\n@20 REG c342=73717472\n"
		"@20 REG c342=3005\n@20 REG c343=6\n@20 REG c342=6f636573\n@20 REG c343=646e\n"
		"@20 REG c342=80000000\n@20 REG c343=0\n@20 REG c342=0\n"
		"@20 REG c343=2\n@20 REG c342=1\n@20 REG c343=1\n"
		"@20 INITIATOR\n@30 START\n@31 START\n"
		"@31 REG 7e=0\n@31 REG ff=35\n@31 EVENT\n@40 END\n");
	buffer_free(&tokens);
	finish(&trip, TOLERATED);
}

static void a_lone_dispatch_has_the_grid_of_its_launch(void **state __maybe_unused)
{
	static const char *const texts[][2] = {
		{ TWO_KERNELS "stream d1_se0\n@20 dispatch first x=32\n@30 start\n@40 end\n",
		  "0 first 105/1*" },
		{ TWO_KERNELS "stream d1_se0\n@20 dispatch first x=32\n@30 start\n@40 end\n"
			      "@50 dispatch second x=32\n@60 start\n@70 end\n",
		  "0 first 1/1*, 1 second 1/1*" },
	};
	const struct launch_record launch = { .grid = { 65, 5, 7 }, .group = { 32, 1, 1 } };

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		struct round_trip trip;

		trip_assemble(&trip, texts[i][0], NULL);
		launch_describe_window(&launch, trip.before.windows.items);
		trip_convert(&trip);
		assert_events(&trip, 0, texts[i][1]);
		finish(&trip, TOLERATED);
	}
}

static void each_queue_has_its_own_events(void **state __maybe_unused)
{
	static const char text[] = TWO_KERNELS
		"stream d1_se0\n"
		"@100 dispatch first pipe=1 x=32\n@110 dispatch second pipe=2 x=16 y=4\n"
		"@120 start pipe=1\n@121 start pipe=2 slot=1\n@122 start pipe=1 slot=2\n"
		"@130 valu\n@131 inst slot=1 op=0\n@140 end\n@141 end slot=1\n@142 valu slot=2\n@150 end slot=2\n"
		"@200 dispatch second me=0 wave64=1\n@210 start me=0 count=63\n@215 inst op=0\n@220 end\n"
		"stream d1_se1 wgp=2\n"
		"@90 dispatch first pipe=1 x=32\n@100 dispatch second pipe=2 x=16 y=4\n"
		"@110 start pipe=2\n@111 start pipe=1 wgp=2 count=99\n@115 valu\n@120 end\n@121 end wgp=2\n"
		"@190 dispatch second me=0 wave64=1\n";

	for (each_target(target)) {
		struct round_trip trip;

		convert(&trip, text, *target);
		assert_events(&trip, 0, "0 first 3/2*, 1 second 1/1*, 2 second 1/1*");
		assert_events(&trip, 1, "0 first 3/1*, 1 second 1/1*, 2 second 1/0*");
		assert_int_equal(trip.after.streams.items[1].detail_cu, 2);
		finish(&trip, TOLERATED);
	}
}

static void a_window_may_open_on_running_work(void **state __maybe_unused)
{
	static const char text[] = TWO_KERNELS
		"stream d1_se0\n@5 end wgp=3\n@10 start\n@11 valu\n@20 end\n" LAUNCHED
		"@100 dispatch first x=32\n@110 start\n@111 valu\n@120 end\n"
		"stream d1_se1\n@100 dispatch first x=32\n";

	for (each_target(target)) {
		struct round_trip trip;

		convert(&trip, text, *target);
		assert_events(&trip, 0, "0 (unknown kernel) 1/1, 1 first 1/1*");
		assert_events(&trip, 1, "0 (unknown kernel) 1/0, 1 first 1/0*");
		finish(&trip, WITHOUT_CODE);
	}
}

static void waves_join_a_dispatch_that_only_another_engine_saw_begin(void **state __maybe_unused)
{
	static const char text[] = TWO_KERNELS
		"stream d1_se0\nstamp realtime=1 value=1000\n@100 dispatch first x=32\n"
		"@110 start wgp=1\n@900 end wgp=1\n" LAUNCHED "@2000 dispatch second\n"
		"stream d1_se1\nstamp realtime=1 value=1020\n"
		"@10 start wgp=1\n@400 end wgp=1\n" LAUNCHED "@1526 dispatch second\n";
	struct round_trip trip;

	convert(&trip, text, NULL);
	assert_events(&trip, 0, "0 first 2/1*, 1 second 1/0*");
	assert_events(&trip, 1, "0 first 2/1*, 1 second 1/0*");
	finish(&trip, TOLERATED);
}

static void waves_whose_dispatch_was_lost_are_not_the_last_ones(void **state __maybe_unused)
{
	static const char text[] = TWO_KERNELS
		"stream d1_se0\n@100 dispatch first x=32\n@110 start wgp=1\n@120 end wgp=1\n" LAUNCHED
		"stamp lost=1 value=0\n@500 start wgp=1\n@510 end wgp=1\n" LAUNCHED
		"@600 dispatch second x=32\n@610 start\n@611 inst op=0\n@620 end\n";
	struct round_trip trip;

	convert(&trip, text, NULL);
	assert_events(&trip, 0, "0 first 1/1*, 1 (unknown kernel) 1/1, 2 second 1/1*");
	finish(&trip, WITHOUT_CODE);
}

static void a_queue_that_resumes_has_its_own_kernel(void **state __maybe_unused)
{
	static const char text[] = TWO_KERNELS
		"stream d1_se0\n@100 dispatch first x=32\n@110 start\n@111 valu\n@120 end\n" LAUNCHED
		"@200 reg compute=1 reg=0xc value=0x1011\ninitiator type=2 value=0x4000\n"
		"@210 start\n@211 inst op=0\n@220 end\n";
	struct round_trip trip;

	convert(&trip, text, NULL);
	assert_events(&trip, 0, "0 first 1/1*, 1 second 1/1*");
	finish(&trip, TOLERATED);
}

static void without_code_an_event_is_named_by_its_address(void **state __maybe_unused)
{
	struct round_trip trip;

	convert(&trip,
		"target gfx1030\nstream d1_se0\ndispatch 0x7f00\n@10 start\n@11 valu\n@20 end\n",
		NULL);
	assert_events(&trip, 0, "0 (kernel at 0x7f00) 1/1");
	finish(&trip, WITHOUT_CODE);
}

static void a_window_with_no_dispatch_still_opens(void **state __maybe_unused)
{
	struct round_trip trip;

	convert(&trip, "target gfx1201\nstream d1_se0\nstream d1_se1\n@10 event\n", NULL);
	assert_events(&trip, 1, "0 (no dispatch was traced) 1/0");
	finish(&trip, TOLERATED);
}

static void rocms_loads_become_tables_in_order(void **state __maybe_unused)
{
	static const char text[] =
		"target gfx1100\n"
		"code base=0x500000 listed=0 {\nnever: s_nop 1\ns_endpgm\n}\n"
		"code base=0x100000 listed=0 {\nreplacement: s_mov_b32 s0, 0\ns_endpgm\n}\n"
		"code base=0x100000 listed=0 {\nreplaced: v_add_f32 v1, v1, v1\ns_endpgm\n}\n"
		"code base=0x900000 listed=0 {\nearly: s_nop 0\ns_endpgm\n}\n"
		"stream d1_se0\n"
		"dispatch early\n@10 start\n@11 immed\n@12 end\n"
		"+3 code_marker 3\ndispatch replaced\n@20 start\n@21 valu\n@22 end\n"
		"+3 code_marker 3 unload=1\n+3 code_marker 2\n"
		"dispatch replacement\n@40 start\n@41 inst op=0\n@42 end\n"
		"+3 code_marker 4 earlier=1\n";
	const u64 numbers[] = { 3, 2, 4 };

	for (each_target(target)) {
		struct round_trip trip;

		convert(&trip, text, *target);
		assert_events(&trip, 0, "0 early 1/1*, 1 replaced 1/1*, 2 replacement 1/1*");
		assert_int_equal(trip.after.objects.count, ARRAY_SIZE(numbers));
		for (u32 i = 0; i < ARRAY_SIZE(numbers); i++) {
			assert_int_equal(trip.after.objects.items[i].number, numbers[i]);
			assert_int_equal(trip.after.loads.items[i].object, i);
			assert_int_equal(trip.after.pipelines.items[i].object, i);
		}
		finish(&trip, TOLERATED);
	}
}

/* Objects 1 and 2 are one library in two processes. Object 3 is for another GPU. */
static void processes_share_their_code(void **state __maybe_unused)
{
	static const char text[] =
		"target gfx1100\n"
		"code base=0x100000 {\nlibrary: v_add_f32 v1, v1, v1\ns_endpgm\n}\n"
		"code base=0x200000 {\nunused: s_endpgm\n}\n"
		"code base=0x300000 {\nforeign: s_endpgm\n}\n"
		"code base=0x400000 {\nown: s_mov_b32 s0, 0\ns_endpgm\n}\n"
		"stream d1_se0\n"
		"dispatch library\n@10 start\n@11 valu\n@12 end\n"
		"dispatch 0x201000\n@20 start\n@21 valu\n@22 end\n"
		"dispatch own\n@30 start\n@31 inst op=0\n@32 end\n"
		"dispatch 0x700000\n@40 start\n@41 valu\n@42 end\n";
	struct round_trip trip, other;
	struct capture *capture = &trip.before;

	trip_assemble(&trip, text, NULL);
	trip_assemble(&other, text, "gfx1030");
	*vec_push(&capture->processes) = (struct process){ .pid = 7, .command = "other" };
	capture->windows.items[0].process = NO_INDEX;
	capture->objects.items[1].source = capture->objects.items[0].source;
	capture->objects.items[2].source = other.before.objects.items[2].source;
	for (u32 i = 1; i < capture->objects.count; i++)
		capture->objects.items[i].process = capture->loads.items[i].process = 1;
	trip_convert(&trip);
	assert_events(&trip, 0,
		      "0 library 1/1*, 1 library 1/1*, 2 own 1/1*, 3 (kernel at 0x700000) 1/1");
	assert_int_equal(trip.after.objects.count, 2);
	assert_int_equal(trip.after.loads.count, 3);
	finish(&trip, WITHOUT_CODE);
	trip_free(&other);
}

static void graphics_waves_are_left_out(void **state __maybe_unused)
{
	static const char text[] = TWO_KERNELS
		"stream d1_se0\n"
		"@10 start me=0 slot=1 count=63\n@11 start me=0 wgp=1 count=63\n"
		"@20 dispatch first me=0 x=32\n@30 start me=0\nreg me=0 compute=1 reg=0x7e\n"
		"@31 start me=0 slot=2 count=63\n@33 valu slot=1\n@34 inst slot=2 op=5\n@35 ready mask=2\n"
		"@37 ready mask=7\n@39 immed_mask mask=6\n@41 immed slot=1\n@43 pc slot=2 pc=first\n"
		"@44 data slot=1 value=3\n@45 valu\n@50 end slot=1\n@52 end slot=2\n@54 end wgp=1\n@60 end\n"
		"@70 dispatch second x=32\n@80 start slot=1\n@81 inst slot=1 op=0\n@90 end slot=1\n";
	static const char compute_alone[] = TWO_KERNELS
		"stream d1_se0\n"
		"@20 dispatch first me=0 x=32\n@30 start me=0\nreg me=0 compute=1 reg=0x7e\n"
		"@37 ready mask=1\n@45 valu\n@60 end\n"
		"@70 dispatch second x=32\n@80 start slot=1\n@81 inst slot=1 op=0\n@90 end slot=1\n";

	for (each_target(target)) {
		struct round_trip trip, want;

		convert(&trip, text, *target);
		assert_contains(trip.heard.text, "left out 3 graphics waves");
		assert_events(&trip, 0, "0 first 1/1*, 1 second 1/1*");
		trip_assemble(&want, compute_alone, *target);
		swap(trip.before, want.before);
		trip_free(&want);
		finish(&trip, TOLERATED);
	}
}

static void markers_on_only_some_dispatches_are_replaced(void **state __maybe_unused)
{
	static const char text[] = TWO_KERNELS
		"stream d1_se0\n@5 user_data 0x8c 7 7\n@9 user_data 0x80000000 0 0 1 1 1\n"
		"@20 dispatch first\n@30 start\n@31 valu\n@32 end\n"
		"@40 dispatch second\n@50 start\n@51 inst op=0\n@52 end\n";
	struct round_trip trip;

	convert(&trip, text, NULL);
	assert_events(&trip, 0, "0 first 1/1*, 1 second 1/1*");
	finish(&trip, TOLERATED);
}

static void damage_ends_only_its_own_stream(void **state __maybe_unused)
{
	static const char text[] = TWO_KERNELS
		"stream d1_se0\ndispatch first\n@10 start\n@11 valu\n@12 end\nraw 0x41 bits=8\n@20 start\n"
		"stream d1_se1\ndispatch first\n"
		"stream d1_se2\ndispatch first\n@10 start\n@11 valu\n@12 end\n";
	struct round_trip trip;

	trip_assemble(&trip, text, NULL);
	trip.before.streams.items[1].source.size = 0;
	trip_convert(&trip);
	assert_int_equal(trip.heard.counts[DIAG_DAMAGE], 1);
	assert_contains(trip.heard.text, "d1_se0.att: offset ");
	assert_int_equal(trip.after.streams.count, 2);
	assert_int_equal(trip.after.losses.list.count, 1);
	finish(&trip, TOLERATED);
}

/* Before gfx12, a READY takes effect ahead of the other tokens of its cycle. */
static void the_longest_name_moves_no_stall(void **state __maybe_unused)
{
	struct buffer text = { 0 };
	struct round_trip trip;

	buffer_printf(
		&text,
		"target gfx1100\ncode base=0x100000 {\nk%05000d: v_add_f32 v1, v1, v1\ns_endpgm\n}\n"
		"stream d1_se0\ndispatch 0x101000\n@10 start\n"
		"@20 dispatch 0x101000 pipe=1\n@20 ready mask=1\n@30 valu\n@40 end\n",
		0);
	convert(&trip, (char *)text.bytes, NULL);
	buffer_free(&text);
	finish(&trip, TOLERATED);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_tokens_are_those_of_amds_runtime),
		cmocka_unit_test(a_lone_dispatch_has_the_grid_of_its_launch),
		cmocka_unit_test(each_queue_has_its_own_events),
		cmocka_unit_test(a_window_may_open_on_running_work),
		cmocka_unit_test(waves_join_a_dispatch_that_only_another_engine_saw_begin),
		cmocka_unit_test(waves_whose_dispatch_was_lost_are_not_the_last_ones),
		cmocka_unit_test(a_queue_that_resumes_has_its_own_kernel),
		cmocka_unit_test(without_code_an_event_is_named_by_its_address),
		cmocka_unit_test(a_window_with_no_dispatch_still_opens),
		cmocka_unit_test(rocms_loads_become_tables_in_order),
		cmocka_unit_test(processes_share_their_code),
		cmocka_unit_test(graphics_waves_are_left_out),
		cmocka_unit_test(markers_on_only_some_dispatches_are_replaced),
		cmocka_unit_test(damage_ends_only_its_own_stream),
		cmocka_unit_test(the_longest_name_moves_no_stall),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
