// SPDX-License-Identifier: MIT
#include <time.h>

#include "base/number.h"
#include "record/origin.h"
#include "record/recorder.h"
#include "record/sampler.h"
#include "record/system.h"

#define STEP_NS (20 * NSEC_PER_MSEC)

/* All that belongs to one GPU. */
struct lane {
	struct gpu gpu;
	struct module module;
	struct tracer tracer;
	struct window_timer timer;
	struct sampler sampler;
	bool window_running;
	VEC(struct snapshot) snapshots; /* of that window */
};

struct recorder {
	struct recorder_options options;
	struct capture *capture;
	struct watch watch;
	u64 drained;	   /* when the sample rings were last emptied */
	u64 next_delivery; /* of samples */
	bool sink_failed;
	u32 lane_count;
	struct lane lanes[];
};

#define for_each_lane(lane, recorder)                                \
	for (typeof(&(recorder)->lanes[0]) lane = (recorder)->lanes; \
	     (lane) < (recorder)->lanes + (recorder)->lane_count; (lane)++)

u32 recorder_checks(u32 events)
{
	u32 checks = BIT(CHECK_GPU) | BIT(CHECK_MODULE) | BIT(CHECK_PRIVILEGE) | BIT(CHECK_ACCESS) |
		     BIT(CHECK_CHIP) | BIT(CHECK_DEBUGFS) | BIT(CHECK_QUARANTINE);

	if (events & BIT(EVENT_PC))
		checks |= BIT(CHECK_LOCKDOWN);
	if (events & WINDOW_EVENTS)
		checks |= BIT(CHECK_TRACEABLE) | BIT(CHECK_RINGS) | BIT(CHECK_ISOLATION) |
			  BIT(CHECK_OTHER_TRACER) | BIT(CHECK_POWER_STATE);
	return checks;
}

static int allow_without_registers(const struct lane *lane, u32 events, struct diag *diag)
{
	u32 gpu = lane->gpu.node.index;

	if (lane->module.capabilities & SQTRACE_CAP_SNAPSHOT)
		return 0;
	if (events & BIT(EVENT_PC))
		return diag_fail(diag, EOPNOTSUPP,
				 "sampling needs the register files of GPU %u in debugfs", gpu);
	if ((events & BIT(EVENT_SQTT)) && lane->gpu.device.target->generation >= GFX12)
		return diag_fail(
			diag, EOPNOTSUPP,
			"on gfx12, tracing other processes needs the register files of GPU %u in debugfs, which kernel lockdown withholds",
			gpu);
	diag_warn(
		diag,
		"amdgpu withholds the registers of GPU %u, as under kernel lockdown, so the module cannot stop a trace that a reset cuts short",
		gpu);
	return 0;
}

static int open_lane(struct recorder *recorder, struct lane *lane, const struct gpu_node *node,
		     struct diag *diag)
{
	const struct recorder_options *options = &recorder->options;
	int err = gpu_open(&lane->gpu, node, diag);

	lane->sampler = (struct sampler){ .module = &lane->module,
					  .watch = &recorder->watch,
					  .gpu = (u32)(lane - recorder->lanes) };
	err = err ?: gpu_check_drivable(&lane->gpu, diag);
	err = err ?: module_open(&lane->module, diag);
	err = err ?: module_attach(&lane->module, &lane->gpu, 0, diag);
	err = err ?: allow_without_registers(lane, options->events, diag);
	err = err ?: origin_add_device(recorder->capture, &lane->gpu.device, diag);
	/* Windows are refused there. Sampling only risks a clash over which bank is selected. */
	if (!err && !(options->events & WINDOW_EVENTS) &&
	    find_other_tracer(&lane->module, &lane->gpu, diag) == -EBUSY)
		diag_warn(diag, "%s, and sampling may disturb that", diag->error);
	if (err || !(options->events & WINDOW_EVENTS))
		return err ?: sampler_end_power_gating(&lane->sampler, &lane->gpu, diag);
	return tracer_open(&lane->tracer, &lane->gpu, &lane->module, &options->trace,
			   ARRAY_SIZE(lane->tracer.banks), diag)
		       ?: window_timer_open(&lane->timer, &lane->tracer, diag);
}

static int settle_options(struct recorder_options *options, struct diag *diag)
{
	struct trace_options *trace = &options->trace;
	u32 parts;

	trace->sqtt = options->events & BIT(EVENT_SQTT);
	trace->spm = options->events & BIT(EVENT_SPM);
	trace->all_processes = true;
	trace->window_ns = trace->window_ns ?: DEFAULT_WINDOW_NS;
	options->sample_rate = options->sample_rate ?: DEFAULT_SAMPLE_RATE;

	if (trace->window_ns < MIN_WINDOW_NS || trace->window_ns > MAX_WINDOW_NS)
		return diag_fail(diag, EINVAL, "a window must last from 1 ms to 1 s");
	if (trace->sqtt && !options->experimental)
		return diag_fail(diag, EPERM, "tracing other processes' threads is experimental");

	parts = options->events & WINDOW_EVENTS ? window_parts(trace->window_ns) : 1;
	trace->window_ns /= parts;
	if (parts > 1)
		diag_note(
			diag,
			"each window is split into %u windows of %s, to stay far below amdgpu's lockup_timeout",
			parts, duration_text(trace->window_ns).text);
	return 0;
}

int recorder_open(const struct gpu_list *gpus, const struct recorder_options *options,
		  struct capture *capture, struct recorder **opened, struct diag *diag)
{
	struct recorder *recorder =
		calloc(1, sizeof(*recorder) + gpus->nodes.count * sizeof(*recorder->lanes));
	int err;

	*opened = NULL;
	if (!recorder)
		return diag_no_memory(diag);
	recorder->options = *options;
	recorder->capture = capture;
	recorder->lane_count = gpus->nodes.count;
	recorder->watch =
		(struct watch){ .gpus = gpus,
				.first_device = capture->devices.count,
				.scope = options->scope,
				.code = { .capture = capture, .keep = options->keep_code } };

	err = settle_options(&recorder->options, diag)
		      ?: origin_add_local(capture, options->path ?: "", options->command ?: "",
					  diag);
	for (u32 i = 0; i < recorder->lane_count && !err; i++)
		err = open_lane(recorder, &recorder->lanes[i], &gpus->nodes.items[i], diag);
	if (err)
		recorder_close(recorder, diag);
	else
		*opened = recorder;
	return err;
}

static int deliver(struct recorder *recorder, struct diag *diag)
{
	int err;

	if (recorder->sink_failed)
		return 0;
	err = recorder->options.sink(recorder->options.context, recorder->capture, diag);
	recorder->sink_failed = err;
	code_store_delivered(&recorder->watch.code);
	return err;
}

static int start_window(struct lane *lane, struct diag *diag)
{
	int err = window_timer_start(&lane->timer, diag);

	lane->window_running = !err;
	return err;
}

static int add_window(struct recorder *recorder, struct lane *lane,
		      const struct window_result *result, struct diag *diag)
{
	struct capture *capture = recorder->capture;
	u32 device = recorder->watch.first_device + lane->sampler.gpu;
	int err = tracer_add_window(&lane->tracer, result, capture, device, NO_INDEX, diag);

	vec_for_each(snapshot, &lane->snapshots) {
		snapshot->window = capture->windows.count - 1;
		if (!err && vec_add(&capture->snapshots, *snapshot))
			err = diag_no_memory(diag);
	}
	lane->snapshots.count = 0;
	return err ?: deliver(recorder, diag);
}

/* The next window starts before this one is saved, which keeps the gap between them short. */
static int turn_window(struct recorder *recorder, struct lane *lane, bool again, struct diag *diag)
{
	struct window_result result;
	int err = window_timer_finish(&lane->timer, &result, diag);

	lane->window_running = false;
	if (err)
		return err;
	err = again ? start_window(lane, diag) : 0;
	return add_window(recorder, lane, &result, diag) ?: err;
}

/* Snapshots are optional. A failure is ignored here, and shows again when the window ends. */
static int take_snapshot(struct lane *lane, struct diag *diag)
{
	u32 running = SQTRACE_PHASE(lane->tracer.window, SQTRACE_PHASE_RUNNING);
	struct module_snapshot taken;

	if (!lane->tracer.armed || !lane->tracer.options.sqtt ||
	    tracer_phase(&lane->tracer) != running ||
	    module_snapshot(&lane->module, &taken, diag) || taken.phase != running)
		return 0;
	for (u32 i = 0; i < taken.count; i++) {
		const struct sqtrace_engine_status *engine = &taken.engines[i];

		if (!(lane->tracer.sqtt.engine_mask & BIT(engine->engine)))
			continue;
		if (vec_add(&lane->snapshots, { .engine = engine->engine,
						.time = taken.time,
						.status = module_trace_status(engine) }))
			return diag_no_memory(diag);
	}
	return 0;
}

static int tend_window(struct recorder *recorder, struct lane *lane, struct diag *diag)
{
	bool overdue = monotonic_ns() > lane->tracer.begin_time + WINDOW_DEADLINE_NS;

	if (!lane->window_running)
		return 0;
	/* If the wait fails, turn_window() meets the same failure and reports it. */
	if (overdue || gpu_buffer_wait(&lane->tracer.status, &lane->gpu, 0, diag))
		return turn_window(recorder, lane, true, diag);
	window_timer_tend(&lane->timer);
	return take_snapshot(lane, diag);
}

/* Sleeps for one step, or until the oldest running window ends. */
static void rest(const struct recorder *recorder, struct diag *diag)
{
	u64 step = min(STEP_NS, recorder->options.trace.window_ns);
	const struct lane *oldest = NULL;

	for_each_lane(lane, recorder) {
		if (lane->window_running &&
		    (!oldest || lane->tracer.begin_time < oldest->tracer.begin_time))
			oldest = lane;
	}
	if (oldest)
		gpu_buffer_wait(&oldest->tracer.status, &oldest->gpu, monotonic_ns() + STEP_NS,
				diag);
	else
		nanosleep(&(struct timespec){ .tv_nsec = (long)step }, NULL);
}

/* Collects samples and follows processes. If one GPU fails, what has been read is still saved. */
static int tend_processes(struct recorder *recorder, bool flush, struct diag *diag)
{
	u64 since = recorder->drained;
	struct diag unread = {};
	int drain_err = 0, err;

	recorder->drained = monotonic_ns();
	for_each_lane(lane, recorder)
		drain_err = sampler_drain(&lane->sampler, &unread) ?: drain_err;
	err = watch_refresh(&recorder->watch, since, diag);
	for_each_lane(lane, recorder)
		err = err ?: sampler_sift(&lane->sampler, diag);

	if (!err && (flush || recorder->drained >= recorder->next_delivery)) {
		recorder->next_delivery = recorder->drained + recorder->options.trace.window_ns;
		for_each_lane(lane, recorder)
			err = err ?: sampler_add_set(&lane->sampler, diag);
		err = err ?: deliver(recorder, diag);
	}
	if (!err && drain_err)
		return diag_fail(diag, -drain_err, "%s", unread.error);
	return err;
}

int recorder_start(struct recorder *recorder, struct diag *diag)
{
	const struct recorder_options *options = &recorder->options;
	int err = tend_processes(recorder, true, diag);

	if (!err && (options->events & BIT(EVENT_PC)))
		diag_warn(
			diag,
			"sampling probes the running waves of the whole GPU, which one report suggests can hang it");
	for_each_lane(lane, recorder) {
		if (!err && (options->events & WINDOW_EVENTS))
			err = start_window(lane, diag);
		if (!err && (options->events & BIT(EVENT_PC)))
			err = sampler_set_rate(&lane->sampler, &lane->gpu.device,
					       options->sample_rate, diag);
	}
	return err;
}

int recorder_step(struct recorder *recorder, struct diag *diag)
{
	int err = 0;

	rest(recorder, diag);
	for_each_lane(lane, recorder)
		err = err ?: tend_window(recorder, lane, diag);
	return err ?: tend_processes(recorder, false, diag);
}

/* Stopping goes on after a failure, and only the first one is reported. */
static void keep_first(int *first, int err, const struct diag *from, struct diag *to)
{
	if (err && !*first)
		*first = diag_fail(to, -err, "%s", from->error);
}

int recorder_stop(struct recorder *recorder, struct diag *diag)
{
	struct diag each = { .listener = diag->listener, .context = diag->context };
	int err = 0;

	for_each_lane(lane, recorder) {
		if (lane->sampler.started)
			keep_first(&err,
				   sampler_set_rate(&lane->sampler, &lane->gpu.device, 0, &each),
				   &each, diag);
	}
	keep_first(&err, tend_processes(recorder, true, &each), &each, diag);
	for_each_lane(lane, recorder) {
		sampler_warn_of_bias(&lane->sampler, diag);
		if (lane->window_running)
			keep_first(&err, turn_window(recorder, lane, false, &each), &each, diag);
	}
	return err;
}

u64 recorder_foreign_samples(const struct recorder *recorder)
{
	u64 count = 0;

	for_each_lane(lane, recorder)
		count += lane->sampler.foreign;
	return count;
}

void recorder_close(struct recorder *recorder, struct diag *diag)
{
	if (!recorder)
		return;
	for_each_lane(lane, recorder) {
		window_timer_close(&lane->timer);
		tracer_close(&lane->tracer, diag);
		module_close(&lane->module);
		sampler_free(&lane->sampler);
		gpu_close(&lane->gpu);
		vec_free(&lane->snapshots);
	}
	watch_free(&recorder->watch);
	free(recorder);
}
