// SPDX-License-Identifier: MIT
/*
 * Every column of every view, by name. A profile of the sample kernel is overwritten with figures
 * that all differ, so a column that takes another's value fails.
 */
#include "unit/frame.h"

#include <limits.h>
#include <stdio.h>

#include "analyze/flow.h"
#include "analyze/queues.h"
#include "view/diff/comparison.h"
#include "view/views.h"

static const struct cost cost = { .hits = 11,
				  .latency = 700,
				  .stall = 130,
				  .idle = 70,
				  .exposed = 300,
				  .samples = 40,
				  .issued = 17 };
static const struct cost total = {
	.hits = 99, .latency = 7000, .idle = 700, .exposed = 1000, .samples = 160
};
static const struct share blamed = { .cycles = 154, .exposed = 50, .samples = 32 };
static const struct wave_sums waves = {
	.seen = 20, .traced = 6, .cycles = 90000, .traced_cycles = 29700
};

/* Parts of formats for check_row(). */
#define NAMED_COST                                                                    \
	"hitcount=11 latency=700 stall=130 idle=70 exposed=300 samples=40 issued=17 " \
	"sample_percent=25.0%% sample_margin=6.7 "
#define COST "(of exposed)=30.0%% (exposed)=300 (latency)=700 " NAMED_COST
#define SHARE "cycles=154 exposed=50 samples=32 sample_percent=20.0%% sample_margin=6.2 "
#define EFFECT "change_per_work= effect_percent=+15.0%% "
#define CHANGE \
	"(effect)=+15.0%% (for equal work)= change=+150.0 noise=6.0 unit=cycles before=200 after=350 "
#define BLAMED "blamed_cycles=154 blamed_exposed=50 blamed_samples=32 "
#define WAVES "waves=20 traced_waves=6 wave_cycles=90,000 "
#define RESOURCES                                                                                \
	"mean_occupancy=4.5 peak_occupancy=5 max_occupancy=8 limiter=vgprs vgprs=181 agprs=3 "   \
	"sgprs=33 lds_bytes=1536 scratch_bytes=48 spilled_vgprs=7 spilled_sgprs=9 wave_size=32 " \
	"workgroup_size=64 "
#define NAMES "kernel=short symbol=_Z5whole name=whole() "
#define INPUT "(input)=rank0 input=job/rank0 rank=6 gpu=0 "
#define LONE_INPUT "(input)= input= rank= gpu= "
#define NOT_INLINED "call_file= call_line= "

static struct diag diag;
static struct capture capture;
static struct code_cache *code;
static struct comparison comparison;
static struct analysis *const analysis = &comparison.sides[AFTER];
static struct profile *const profile = &comparison.sides[AFTER].profile;
static struct profile_kernel *kernel;
static struct profile_site *load, *wait;
/* What the compiler decides: the entry, the load's address and its code, as columns. */
static char entry_columns[64], load_columns[64], code_columns[PATH_MAX + 256];

static void overwrite_kernel(void)
{
	struct kernel_resources *resources;

	kernel = profile->kernels.items;
	*kernel = (struct profile_kernel){
		.entry = kernel->entry,
		.symbol = "_Z5whole",
		.name = "whole()",
		.label = "short",
		.site_count = kernel->site_count,
		.cost = cost,
		.reasons.of[REASON_BARRIER] = blamed,
		.matrix_cycles = 1200,
		.registers = { true, 170, 175, { 0, 0x1a0 } },
		.waves = waves,
		.dispatches = 2,
		.dispatch_cycles = 8000,
		.dispatch_ns = 3500,
		.launches = 13,
		.launch_ns = 9500,
		.traced_simd_cycles = 1600,
		.used_simd_cycles = 20000,
		.time_percent = 12.5,
		.simds = 14,
		.fill = { 5000, 4100, 350 },
		.topdown = { 2000,
			     { [BUCKET_WAIT_LDS] = 1100, [BUCKET_VALU] = 900 },
			     { [UNIT_VALU] = 960 } },
		.barriers = { 21, 4, 800, 120 },
		.peak_waves = 5,
		.longest_dispatch = NO_INDEX,
		.shape = { 8, 8, 4, 4 },
	};
	resources = (void *)inspect_resources(analysis->inspector, kernel->entry);
	*resources = (struct kernel_resources){
		.vaddr = resources->vaddr,
		.wave_size = 32,
		.vgprs = 181,
		.agprs = 3,
		.sgprs = 33,
		.allocated_vgprs = 184,
		.lds_bytes = 1536,
		.scratch_bytes = 48,
		.spilled_vgprs = 7,
		.spilled_sgprs = 9,
		.workgroup_size = 64,
	};
	snprintf(entry_columns, sizeof(entry_columns), "code_object=77 vaddr=%#" PRIx64 " ",
		 kernel->entry.vaddr);
}

/* Leaves one load with a cost, and one wait that blames it. */
static void overwrite_sites(void)
{
	struct source_frame source;

	profile->blames.count = 1;
	*profile->blamed.items = blamed;
	load = &profile->sites.items[profile->blames.items->access];
	wait = &profile->sites.items[profile->blames.items->wait];
	vec_for_each(site, &profile->sites) {
		site->cost = site == load ? cost : (struct cost){ 0 };
		site->blamed = site == load;
		site->reasons = 0;
		site->rest_reason = site == load ? REASON_STALL_SCALAR : REASON_COUNT;
	}

	source = source_of(analysis->inspector, load->address);
	snprintf(load_columns, sizeof(load_columns), "code_object=77 vaddr=%#" PRIx64 " ",
		 load->address.vaddr);
	snprintf(code_columns, sizeof(code_columns),
		 "instruction=%s (line)=matmul.cl:%u file=%s line=%u ",
		 instruction_at(analysis, load->address).text, source.line, source.file,
		 source.line);
	assert_contains(code_columns, "instruction=s_load");
}

static int set_up(void **state __maybe_unused)
{
	struct analysis_request request = { .profile.parts = SUMMARY_PARTS, .display.ascii = true };

	read_capture(&capture, build_path("tapes/navi31"));
	code = code_cache_new(&capture);
	comparison_init(&comparison, 7, &diag);
	for (enum side side = 0; side < SIDES; side++)
		assert_ok(analysis_build(&comparison.sides[side], &capture, code, &request, &diag),
			  &diag);
	assert_ok(comparison_build(&comparison), &diag);

	capture.objects.items->number = 77;
	capture.windows.items->number = 88;
	capture.origins.items->path = "job/rank0";
	capture.origins.items->job.rank_plus_one = 7;
	analysis->provenances.shared_folder = strlen("job/");
	*vec_last(&capture.processes) = (struct process){ .pid = 4242, .command = "train" };
	profile->total = total;
	profile->samples.with_reason = 1;
	profile->reasons = (struct breakdown){ .of[REASON_WAIT_LDS] = blamed };
	overwrite_kernel();
	overwrite_sites();
	return 0;
}

static int tear_down(void **state __maybe_unused)
{
	comparison_free(&comparison);
	code_cache_free(code);
	capture_free(&capture);
	return 0;
}

/* Checks the row for @item, or else the first. A column that has no name goes by "(heading)". */
__printf(3, 4) static void check_row(const struct view_spec *spec, const void *item,
				     const char *format, ...)
{
	struct view_request request = { .analysis = analysis,
					.kernel = kernel,
					.comparison = &comparison };
	struct buffer row = { 0 };
	struct short_text room;
	va_list arguments;
	struct view view;
	char *wanted;

	assert_ok(view_open(&view, spec, &request), &diag);
	if (item) {
		*(view.rows.count ? view.rows.items : push(&view.rows)) = item;
		view.compact = NULL;
	}
	assert_true(view.rows.count);
	for (u32 i = 0; i < view.column_count; i++) {
		const struct view_column *column = &view.columns[i];

		if (column->name || column->heading)
			buffer_printf(&row, column->name ? "%s=%s " : "(%s)=%s ",
				      column->name ?: column->heading,
				      cell_format(view_cell(&view, 0, i), column->style, &room));
	}
	va_start(arguments, format);
	assert_true(vasprintf(&wanted, format, arguments) > 0);
	va_end(arguments);
	assert_string_equal((const char *)row.bytes, wanted);
	free(wanted);
	buffer_free(&row);
	assert_ok(view_close(&view, 0), &diag);
}

static void kernels(void **state __maybe_unused)
{
	check_row(
		&kernel_view, NULL,
		"%s(share)=12.5%% (time)=9.5 us (runs)=13 " COST
		"dispatches=2 duration_ns=3.5 us dispatch_cycles=8,000 " WAVES
		"matrix_cycles=1,200 matrix_percent=75.0%% (SIMDs)=14 (tail)=7.0%% (bound)=lds main_reason=barrier " RESOURCES
			NAMES LONE_INPUT
		"time_percent=12.5%% simds=14 occupied_percent=82.0%% tail_percent=7.0%% bound=lds typical=1.1 launches=13 total_ns=9.5 us ",
		entry_columns);
	check_row(
		&occupancy_view, NULL,
		"%s" WAVES "(waves)=#=______________ " RESOURCES
		"occupancy_over_time=8.00 8.00 4.00 4.00 0.00 0.00 0.00 0.00 0.00 0.00 0.00 0.00 "
		"0.00 0.00 0.00 0.00 "
		"0.00 0.00 0.00 0.00 0.00 0.00 0.00 0.00 0.00 0.00 0.00 0.00 0.00 0.00 0.00 0.00 " NAMES
		"limiters=vgprs next_occupancy=9 next_needs=at most 168 VGPRs ",
		entry_columns);
}

static void dispatches_and_processes(void **state __maybe_unused)
{
	u32 process = capture.processes.count - 1;
	struct profile_dispatch dispatch = { .numbered = true,
					     .number = 55,
					     .process = process,
					     .cost = cost,
					     .waves = waves,
					     .cycles = 6000,
					     .duration_ns = 2500,
					     .launch_ns = 2700,
					     .work_items = 960,
					     .begin_ns = 900,
					     .basis = CLOCK_RECORDED,
					     .group_size = { 2, 3, 16 } };

	check_row(
		&dispatch_view, &dispatch,
		"dispatch=55 window=88 pid=4242 begin_ns=900 ns duration_ns=2.5 us (time)=2.7 us cycles=6,000 "
		"clock=recorded " WAVES "cycles_per_wave=4,500 workgroup_size=96 " COST
		"kernel=short " INPUT "launch_ns=2.7 us grid_size=960 ");
	check_row(&process_view, &(struct profile_process){ process, cost, waves },
		  "pid=4242 command=train " COST WAVES INPUT);
}

static void markers_and_queues(void **state __maybe_unused)
{
	struct profile_region region = { .kind = REGION_EVENT,
					 .name = "draw",
					 .id = 55,
					 .depth = 2,
					 .cost = cost,
					 .waves = waves,
					 .begin_ns = 900,
					 .duration_ns = 2500,
					 .idle_ns = 400 };
	struct profile_queue queue = { .name = "compute 0",
				       .timed = true,
				       .id = 55,
				       .events = { [QUEUE_SUBMIT] = 2,
						   [QUEUE_SIGNAL] = 3,
						   [QUEUE_WAIT] = 4,
						   [QUEUE_PRESENT] = 5 },
				       .dispatches = 9,
				       .span_ns = 2500,
				       .busy_ns = 2100,
				       .cost = cost,
				       .waves = waves };

	check_row(
		&marker_view, &region,
		"window=88 kind=event id=55 depth=2 begin_ns=900 ns duration_ns=2.5 us idle_ns=400 ns " WAVES
			COST
		"(visits)= (cycles/visit)= (marker)=    draw short name=draw kernel=short " INPUT
		"visits= visit_cycles= ");
	check_row(
		&queue_view, &queue,
		"queue=compute 0 id=55 submits=2 signals=3 waits=4 presents=5 dispatches= busy_ns=2.1 us idle_ns=400 ns " WAVES
			COST);
	queue.timed = false;
	check_row(
		&queue_view, &queue,
		"queue=compute 0 id= submits= signals= waits= presents= dispatches=9 busy_ns=2.1 us idle_ns=400 ns " WAVES
			COST);
}

static void code_and_reasons(void **state __maybe_unused)
{
	struct profile_line line = { .source = { .function = "_Z4tilev",
						 .file = "src/gemm.hip",
						 .line = 55,
						 .call_file = "src/main.hip",
						 .call_line = 66 },
				     .cost = cost,
				     .main_reason = REASON_IDLE,
				     .blamed = blamed };

	check_row(
		&line_view, &line,
		COST
		"(blamed)=5.0%% " BLAMED
		"main_reason=idle line=55 (line)=gemm.hip:55 from main.hip:66 file=src/gemm.hip function=tile() "
		"kernel=short call_file=src/main.hip call_line=66 ");
	check_row(&instruction_view, NULL, "%s" COST "%skernel=short " NOT_INLINED, load_columns,
		  code_columns);
	check_row(&blame_view, NULL,
		  "%s(of exposed)=5.0%% " SHARE
		  "hitcount=11 wait_code_object=77 wait_vaddr=%#" PRIx64
		  " %skernel=short " NOT_INLINED,
		  load_columns, wait->address.vaddr, code_columns);
	check_row(&reason_view, NULL,
		  "reason=wait_lds group=lds (of exposed)=5.0%% (of waves)=2.0%% " SHARE
		  "description=waiting for LDS ");
}

static void counters(void **state __maybe_unused)
{
	struct counter_sums counter = { .name = "l2_hit_rate",
					.description = "hits",
					.unit = "percent",
					.source = COUNTER_RATE,
					.value = 62.5,
					.requests = 800,
					.samples = 3,
					.suspect = true,
					.steps = (double[]){ 100, NAN, 0 } };

	assert_ok(analysis_sum_counters(analysis), &diag);
	analysis->counters.steps = 3;
	check_row(
		&counter_view, &counter,
		"counter=l2_hit_rate (value)=62.5%% value=62.5 unit=percent requests=800 samples=3 "
		"source=rate suspect=1 (over time)=# _ (note)=suspect description=hits ");
}

static void listing(void **state __maybe_unused)
{
	struct flow_step step = { .address = load->address,
				  .insn = { .class = INSN_BRANCH, .length = 4, .immediate = -9 },
				  .site = vec_index(&profile->sites, load),
				  .target = 1,
				  .trips = 12.5 };
	struct source_frame source = source_of(analysis->inspector, load->address);

	load->taken = 9;
	load->has_live_registers = true;
	load->live_registers = 23;
	kernel->cost = (struct cost){ .hits = 22, .exposed = 400, .samples = 80 };
	check_row(
		&listing_view, &step,
		"(share)=15.0%% (blame)=2.5%% (hits)=11 (cycles)=70 (samples)=40 (+/-)=10.7 "
		"(live)=23 (mostly)=stall_scalar "
		"%sclass=branch " NAMED_COST BLAMED
		"main_reason=stall_scalar branch_target=%#" PRIx64
		" taken=9 trips=12.5 instruction=%s file=%s line=%u kernel=short live_registers=23 " NOT_INLINED,
		load_columns, load->address.vaddr - 32,
		instruction_at(analysis, load->address).text, source.file, source.line);
	kernel->cost = cost;
}

static void summary(void **state __maybe_unused)
{
	static const enum reason reasons[] = { REASON_EXECUTING, REASON_WAIT_LOAD, REASON_WAIT_LDS,
					       REASON_BARRIER,	 REASON_STALL_ALU, REASON_IDLE };

	for (size_t i = 0; i < ARRAY_SIZE(reasons); i++)
		kernel->reasons.of[reasons[i]].cycles = (i + 1) * 77;
	check_row(
		&top_kernels_view, kernel,
		"(share)=12.5%% (time)=9.5 us (runs)=13 (samples)=40 (waves)=20 (bound)=lds 55%%, valu 45%% (exec)=10%% (mem)=20%% (LDS)=30%% (sync)=40%% (stall)=50%% (other)=60%% " NAMES
			LONE_INPUT);
	check_row(&top_processes_view,
		  &(struct profile_process){ capture.processes.count - 1, cost, waves },
		  "(of exposed)=30.0%% (+/-)=6.7 (samples)=40 pid=4242 command=train ");
	check_row(&top_instructions_view, NULL,
		  "(share)=15.0%% (+/-)=4.4 (samples)=40 (cycles/hit)=70.0 %s(line)=matmul.cl:%u "
		  "(instruction)=%s kernel=short ",
		  load_columns, source_of(analysis->inspector, load->address).line,
		  instruction_at(analysis, load->address).text);
	check_row(
		&kernel_facts_view, NULL,
		"caution= launches=2 dispatches of 1.8 us on average on 14 SIMDs, 20 waves of 4,500 cycles, 6 traced "
		"occupancy=#=______________ 4.5 waves a SIMD, peak 5; VGPRs allow 8 of 16; 9 need at most 168 VGPRs "
		"resources=181 VGPRs, 3 AGPRs, 33 SGPRs, 1.5 KiB LDS, 48 B scratch, 7 VGPRs "
		"spilled, 9 SGPRs spilled, wave32, workgroups of 64 "
		"registers=170 live at the peak, before 0x1a0; 175 touched "
		"samples=40, which is 25.0%% +/- 6.7 of all caller= ");
}

static void differences(void **state __maybe_unused)
{
	struct diff_kernel pair = { .verdict = DIFF_SLOWER,
				    .cycles = { { 1000, 1250 }, 25, 3, 9 },
				    .duration_ns = { { 400, 520 }, 30, 4, 9 },
				    .waves = { 64, 32 },
				    .matrix_cycles = { { 70, 140 }, 100, NAN, 0 },
				    .bytes = { { 512, 512 }, 0, NAN, 0 },
				    .total = { { 2000, 3000 }, 50, 6, 9 },
				    .wave_cycles = { { 90, 135 }, 50, 5, 9 } };
	struct diff_item item = { .index = { vec_index(&profile->sites, wait),
					     vec_index(&profile->sites, load) },
				  .cost = { 200, 350 },
				  .change_per_work = 150,
				  .noise = 6 };
	struct profile_lines *lines = comparison.lines;

	comparison.sides[BEFORE].profile.kernels.items->simds = 4;
	kernel->simds = 9;
	comparison.diff.kernels.items->cycles = pair.cycles;
	check_row(
		&diff_kernel_view, &pair,
		"verdict=slower change=+25.0%% noise=3.0%% unit=cycles before=1,000 after=1,250 (total)=+50.0%% (per work)=-37.5%% "
		"dispatches_before=1 dispatches_after=2 waves_before=64.0 waves_after=32.0 "
		"duration_ns_before=400.0 duration_ns_after=520.0 duration_ns_change=+30.0%% "
		"duration_ns_noise=4.0 "
		"cycles_per_wave_before=90.0 cycles_per_wave_after=135.0 "
		"cycles_per_wave_change=+50.0%% cycles_per_wave_noise=5.0 (remarks)=identical code, different work kernel=short "
		"total_before=2,000 total_after=3,000 total_change=+50.0%% identical_code=1 "
		"matrix_cycles_before=70.0 matrix_cycles_after=140 bytes_before=512 bytes_after=512 "
		"change_per_work=-37.5%% simds_before=4 simds_after=9 "
		"gate=fail "
		"runs_needed= result=pass warnings="
		"different work: +100.0%% matrix cycles, and -37.5%% time for each; the same memory bytes | "
		"the SIMDs used differ: 4 before and 9 after | 'short' is 25.0%% slower, which is above 7%% ");
	check_row(&diff_instruction_view, &item,
		  CHANGE "vaddr_before=%" PRIu64 " vaddr_after=%" PRIu64 " (address)=%#" PRIx64
			 " %skernel=short " EFFECT,
		  wait->address.vaddr, load->address.vaddr, load->address.vaddr, code_columns);

	for (enum side side = 0; side < SIDES; side++) {
		assert_ok(profile_lines_build(&lines[side], &comparison.sides[side].profile,
					      analysis->inspector, &diag),
			  &diag);
		lines[side].lines.items->source =
			(struct source_frame){ .function = "",
					       .file = side == AFTER ? "new/b.hip" : "old/a.hip",
					       .line = 55 + side };
		item.index[side] = 0;
	}
	check_row(
		&diff_line_view, &item,
		CHANGE
		"line_before=55 line_after=56 (line)=b.hip:56 file=new/b.hip kernel=short " EFFECT);
	item.index[AFTER] = BUCKET_WAIT_LDS;
	check_row(&diff_topdown_view, &item, CHANGE "bucket=wait_lds kernel=short " EFFECT);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(kernels),
		cmocka_unit_test(dispatches_and_processes),
		cmocka_unit_test(markers_and_queues),
		cmocka_unit_test(code_and_reasons),
		cmocka_unit_test(counters),
		cmocka_unit_test(listing),
		cmocka_unit_test(summary),
		cmocka_unit_test(differences),
	};

	return cmocka_run_group_tests(tests, set_up, tear_down);
}
