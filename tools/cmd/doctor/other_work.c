// SPDX-License-Identifier: MIT
/* The self-test's steps that record what other programs run. */
#include <fcntl.h>
#include <unistd.h>

#include "analyze/health.h"
#include "analyze/hot_spots.h"
#include "base/number.h"
#include "cmd/doctor/steps.h"
#include "record/flight.h"
#include "record/system.h"

#define WANTED_PROBES 2000
#define WANTED_WINDOWS 10
#define TRIAL_LIMIT_NS (30 * NSEC_PER_SEC)
#define RUN_A_PROGRAM "keep a GPU program running, and try again"

/* A position in debugfs's amdgpu_wave, and the first words of the record that it gives. */
#define WAVE_POS_ENGINE GENMASK_ULL(14, 7)
#define WAVE_POS_INSTANCE GENMASK_ULL(30, 23)
#define WAVE_POS_SLOT GENMASK_ULL(36, 31)
#define WAVE_STATUS_VALID BIT(16)
#define WAVE_UNREADABLE 0xbebebeef
#define WAVE_RECORDS_SHOWN 4
#define PAGE_OFFSET GENMASK(11, 0)

struct wave_record {
	u32 format, status, pc_low, pc_high, exec_low, exec_high, id, id2;
	u32 rest[24];
};

/* A short recording of every process, in memory. */
struct excerpt {
	struct capture capture;
	struct flight flight;
	struct code_cache *code;
};

static bool is_enough(const struct capture *capture)
{
	struct health health;

	health_init(&health, capture);
	return health.probes >= WANTED_PROBES || capture->windows.count >= WANTED_WINDOWS;
}

/* A PC would tell where another program lies in memory, so most of a sound one is left out. */
static void show_wave_record(struct trial *trial, const struct wave_record *wave, ssize_t size,
			     u32 slot, bool has_id2)
{
	trial_fact(
		trial, "wave",
		"slot %u: %zd bytes of format %u; status %#x, PC %s and %#x, EXEC %08x%08x, ids %#x %#x",
		slot, size, wave->format, wave->status,
		wave->pc_high == WAVE_UNREADABLE ? "unreadable"
		: wave->pc_high			 ? "high"
						 : "low",
		wave->pc_low == WAVE_UNREADABLE ? wave->pc_low : wave->pc_low & PAGE_OFFSET,
		wave->exec_high, wave->exec_low, wave->id, has_id2 ? wave->id2 : 0);
}

/*
 * The module passes on only the records that it accepts, so this reads the first SIMD's slots as
 * they are. Call it while the sampler runs, which keeps the GPU fit to be read.
 */
static void show_wave_records(struct trial *trial, const struct device *device)
{
	u32 engine = (u32)__builtin_ctz(chip_engine_mask(device)), shown = 0;
	u32 cu = (u32)__builtin_ctz(device->cu_mask[engine][0] ?: 1);
	bool rdna = target_is_rdna(device->target);
	/* RDNA numbers SIMDs, of which each CU has two. */
	u64 simd = FIELD_PREP(WAVE_POS_ENGINE, engine) |
		   FIELD_PREP(WAVE_POS_INSTANCE, rdna ? 2 * cu : cu);
	int fd = module_open_debugfs(&trial->node, "amdgpu_wave", O_RDONLY);

	if (fd < 0)
		return;
	for (u32 slot = 0; slot < device->target->waves_per_simd && shown < WAVE_RECORDS_SHOWN;
	     slot++) {
		struct wave_record wave = {};
		ssize_t size = pread(fd, &wave, sizeof(wave),
				     (off_t)(simd | FIELD_PREP(WAVE_POS_SLOT, slot)));

		if (slot && !(wave.status & WAVE_STATUS_VALID))
			continue;
		show_wave_record(trial, &wave, size, slot, rdna);
		shown++;
	}
	close(fd);
}

static int excerpt_record(struct excerpt *excerpt, struct trial *trial, enum recorder_event event)
{
	struct gpu_list gpus = { .nodes = { .items = &trial->node, .count = 1 } };
	struct recorder_options options = {
		.events = BIT(event),
		.experimental = true,
		.trace = { .window_ns = TRIAL_WINDOW_NS, .buffer_size = TRIAL_BUFFER_SIZE },
		.keep_code = true,
		.sink = flight_keep,
		.context = &excerpt->flight,
	};
	u64 deadline = monotonic_ns() + TRIAL_LIMIT_NS;
	struct diag *diag = &trial->diag;
	struct recorder *recorder;
	int err;

	*excerpt = (struct excerpt){ .flight = { .windows = 2 * WANTED_WINDOWS,
						 .samples_ns = 2 * TRIAL_LIMIT_NS } };
	err = recorder_open(&gpus, &options, &excerpt->capture, &recorder, diag);
	err = err ?: recorder_start(recorder, diag);
	while (!err && !is_enough(&excerpt->capture) && monotonic_ns() < deadline)
		err = recorder_step(recorder, diag);
	if (!err && event == EVENT_PC)
		show_wave_records(trial, excerpt->capture.devices.items);
	err = err ?: recorder_stop(recorder, diag);
	recorder_close(recorder, diag);
	excerpt->code = code_cache_new(&excerpt->capture);
	return err ?: excerpt->code ? 0 : diag_no_memory(diag);
}

static void excerpt_free(struct excerpt *excerpt)
{
	code_cache_free(excerpt->code);
	flight_free(&excerpt->flight, &excerpt->capture);
	capture_free(&excerpt->capture);
}

static bool has_code(const struct capture *capture, u32 process)
{
	return vec_find(load, &capture->loads, load->process == process);
}

static enum doctor_result judge_samples(struct trial *trial, const struct capture *capture,
					const struct hot_spots *hot)
{
	u64 owned = 0, checkable = 0, inside = 0;
	bool sound;

	vec_for_each(spot, &hot->kernels.spots) {
		if (spot->process == NO_INDEX || !capture->processes.items[spot->process].pid)
			continue;
		owned += spot->samples;
		checkable += has_code(capture, spot->process) ? spot->samples : 0;
		inside += spot->kernel ? spot->samples : 0;
	}
	if (!hot->samples && hot->lost <= hot->probes / 2)
		return trial_result(trial, RESULT_SKIPPED,
				    "%s probes found no wave; " RUN_A_PROGRAM,
				    count_text(hot->probes).text);
	trial->saw_waves = hot->samples;
	/* A wave can end between two reads, and a process between two polls: allow a tenth. */
	sound = hot->lost <= hot->probes / 2 && owned >= hot->samples - hot->samples / 10 &&
		inside >= checkable - checkable / 10;
	return trial_result(trial, sound ? RESULT_OK : RESULT_FAILED,
			    "%" PRIu64 " probes, %" PRIu64 " lost, %" PRIu64 " samples; %" PRIu64
			    " have a process; %" PRIu64 " of ROCm programs' %" PRIu64
			    " lie in a kernel",
			    hot->probes, hot->lost, hot->samples, owned, inside, checkable);
}

enum doctor_result try_samples(struct trial *trial)
{
	enum doctor_result result = RESULT_FAILED;
	struct hot_spots hot = {};
	struct excerpt excerpt;

	if (!excerpt_record(&excerpt, trial, EVENT_PC) &&
	    !hot_spots_build(&hot, &excerpt.capture, excerpt.code, &trial->diag))
		result = judge_samples(trial, &excerpt.capture, &hot);
	hot_spots_free(&hot);
	excerpt_free(&excerpt);
	return result;
}

static enum doctor_result judge_waves(struct trial *trial, const struct health *health)
{
	const struct trace_summary *trace = &health->trace;

	if (trace->waves)
		return trial_result(trial, RESULT_OK,
				    "%" PRIu64 " waves of other processes, %" PRIu64
				    " with instructions; %" PRIu64 " of %" PRIu64
				    " instructions have an address",
				    trace->waves, trace->traced_waves,
				    trace->rows - trace->unresolved_rows, trace->rows);
	if (trial->saw_waves)
		return trial_result(trial, RESULT_FAILED,
				    "sampling found waves, but %s of trace holds none",
				    size_text(health->trace_bytes).text);
	return trial_result(trial, RESULT_SKIPPED, "the trace holds no wave; " RUN_A_PROGRAM);
}

enum doctor_result try_other_processes(struct trial *trial)
{
	enum doctor_result result = RESULT_FAILED;
	struct excerpt excerpt;
	struct health health;

	if (!excerpt_record(&excerpt, trial, EVENT_SQTT) &&
	    !health_scan(&health, &excerpt.capture, excerpt.code, 1, &trial->diag))
		result = judge_waves(trial, &health);
	excerpt_free(&excerpt);
	return result;
}
