// SPDX-License-Identifier: MIT
/* Checks the user's trace options against a GPU, and turns them into register plans. */
#include "base/number.h"
#include "record/amdgpu/tracer.h"

#define RDNA_SIMDS_PER_WGP 4

#define USUAL_SPM_INTERVAL 4096
#define USUAL_SPM_SAMPLES 2048
/* A window can run long, and clocks can boost past the figure that amdgpu gives. */
#define SPM_RING_MARGIN 2
/* Van Gogh has been seen to give 0 as its highest clock. No GPU is faster than this. */
#define FASTEST_SHADER_HZ (3500 * HZ_PER_MHZ)
#define SPM_MIN_SAMPLES 64
#define SPM_MAX_RING_SIZE MIB(256)

static int choose_engines(struct trace_options *options, const struct device *device,
			  struct diag *diag)
{
	u32 present = chip_engine_mask(device);
	u32 missing = options->engines & ~present;

	if (missing) {
		u32 engine = (u32)__builtin_ctz(missing);

		return diag_fail(diag, EINVAL, "shader engine %u of %s %s", engine, device->name,
				 engine < device->engines ? "is fused off" : "does not exist");
	}
	options->engines = options->engines ?: present;
	if (!options->detail_engines)
		options->detail_engines = BIT(__builtin_ctz(options->engines));
	if (!(options->detail_engines & options->engines))
		return diag_fail(diag, EINVAL,
				 "none of the engines chosen for detail is traced on %s",
				 device->name);
	return 0;
}

static int plan_sqtt(struct sqtt_plan *plan, struct trace_options *options,
		     const struct device *device, struct diag *diag)
{
	const char *unit = target_is_rdna(device->target) ? "workgroup processor" : "compute unit";
	u32 tokens = options->tokens ?: ALL_TOKEN_CLASSES;
	int err = choose_engines(options, device, diag);

	if (err)
		return err;
	if (options->buffer_size > SQTT_MAX_BUFFER_SIZE)
		return diag_fail(diag, EINVAL, "a trace buffer can be %s at most",
				 size_text(SQTT_MAX_BUFFER_SIZE).text);
	if (options->detail_simd >= RDNA_SIMDS_PER_WGP)
		return diag_fail(diag, EINVAL, "there is no SIMD %u; they count from 0 to %u",
				 options->detail_simd, RDNA_SIMDS_PER_WGP - 1);

	*plan = (struct sqtt_plan){
		.engine_mask = options->engines,
		.buffer_size = round_up(options->buffer_size ?: DEFAULT_BUFFER_SIZE,
					SQTT_PAGE_SIZE),
		.simd = options->detail_simd,
		.all_processes = options->all_processes,
		.compute_only = device->target->cdna != NOT_CDNA,
		.bad_finish = sqtt_has_bad_finish(device->target),
	};
	for_each_engine(engine, plan->engine_mask) {
		bool detail = options->detail_engines & BIT(engine);
		u32 wanted = detail && options->detail_cu_given ? options->detail_cu : NO_INDEX;

		plan->engines[engine].tokens = detail ? tokens : tokens & ~DETAIL_TOKEN_CLASSES;
		if (!sqtt_choose_cu(&plan->engines[engine], device, engine, wanted))
			return diag_fail(diag, EINVAL,
					 "shader engine %u of %s has no %s %u, or it is fused off",
					 engine, device->name, unit, wanted);
	}
	return 0;
}

static int plan_spm(struct spm_plan *plan, const struct trace_options *options,
		    const struct device *device, struct diag *diag)
{
	u32 available = spm_counters_of(device->target->generation);
	u32 missing = options->counters & ~available;
	u64 cycles = options->window_ns / NSEC_PER_USEC *
		     (device->max_shader_hz ?: FASTEST_SHADER_HZ) / HZ_PER_MHZ;
	u64 usual = min(max(cycles / USUAL_SPM_SAMPLES, (u64)USUAL_SPM_INTERVAL),
			(u64)SPM_MAX_INTERVAL);
	int err;

	if (!available)
		return diag_fail(diag, EOPNOTSUPP,
				 "counters over time need gfx10 or later, and %s is %s",
				 device->name, generation_name(device->target->generation));
	if (missing)
		return diag_fail(diag, EINVAL, "%s has no counter %s", device->name,
				 counter_name((enum counter_id)__builtin_ctz(missing)));
	plan->interval = options->spm_interval ?: (u32)usual;
	if (plan->interval < SPM_MIN_INTERVAL || plan->interval > SPM_MAX_INTERVAL)
		return diag_fail(diag, EINVAL, "the counters' interval must be %u to %u cycles",
				 SPM_MIN_INTERVAL, SPM_MAX_INTERVAL);

	plan->wgps_per_side = chip_wgps_per_side(device->target);
	err = spm_plan_counters(plan, device, options->counters ?: available, diag);
	if (err)
		return err;
	plan->ring_size =
		spm_ring_size(plan, cycles / plan->interval * SPM_RING_MARGIN + SPM_MIN_SAMPLES);
	if (plan->ring_size > SPM_MAX_RING_SIZE)
		return diag_fail(
			diag, EFBIG,
			"a window's counters would need %s, and the limit is %s; use a longer interval, a shorter window or fewer counters",
			size_text(plan->ring_size).text, size_text(SPM_MAX_RING_SIZE).text);
	return 0;
}

int tracer_plan(struct tracer *tracer, const struct device *device,
		const struct trace_options *options, struct diag *diag)
{
	int err = 0;

	*tracer = (struct tracer){ .options = *options };
	if (options->sqtt)
		err = plan_sqtt(&tracer->sqtt, &tracer->options, device, diag);
	if (options->spm && !err)
		err = plan_spm(&tracer->spm, options, device, diag);
	return err;
}
