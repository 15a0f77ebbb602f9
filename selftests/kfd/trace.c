// SPDX-License-Identifier: MIT
/*
 * Joins the queues to the simulated GPU's command processor and trace units, and stands in for
 * the parts of that simulator which only the kernel has.
 */
#include <err.h>
#include <unistd.h>

#include "kfd/kfd.h"

#define COMPUTE_THREAD_TRACE_ENABLE 0xb878
#define SQ_THREAD_TRACE_USERDATA_2 0x30d08
#define SQ_THREAD_TRACE_USERDATA_3 0x30d0c

#define GFX9_MASK 0x30cc8
#define GFX9_MASK_CU GENMASK(4, 0)
#define GFX9_TOKEN_MASK 0x30ccc
#define GFX9_INCLUDE_INSTRUCTIONS BIT(10)
#define RDNA_MASK_SIMD GENMASK(1, 0)
#define RDNA_MASK_WGP GENMASK(7, 4)
#define RDNA_EXCLUDE_INSTRUCTIONS BIT(8)

#define COMPUTE_RING 1
/* The kernel's simulator makes packets far slower than real ones. */
#define PACKET_SPEEDUP 64

static struct kfd_xcc *xcc_of(struct sim_gpu *gpu)
{
	return container_of(gpu, struct kfd_xcc, sim);
}

/* Each queue counts as a process of its own, so that the judge sees one take another's trace. */
static u32 pasid_of(u32 queue_id)
{
	return 1 + queue_id;
}

int sim_job_spend(struct sim_job *job, u64 ns)
{
	job->time += ns / PACKET_SPEEDUP;
	return 0;
}

int sim_job_stall(struct sim_job *job __maybe_unused)
{
	return 0;
}

void sim_spm_write(const struct sim_access *access __maybe_unused, u32 address __maybe_unused,
		   u32 value __maybe_unused)
{
}

struct unit_settings trace_unit_settings(struct kfd_xcc *xcc, u32 engine)
{
	const struct sim_sqtt_layout *layout = xcc->sim.chip->generation->sqtt;
	bool rdna = xcc->sim.chip->generation->has_wgps;
	u32 mask = sim_sqtt_read(&xcc->sim, (int)engine, rdna ? layout->mask : GFX9_MASK);
	u32 tokens = sim_sqtt_read(&xcc->sim, (int)engine,
				   rdna ? layout->token_mask : GFX9_TOKEN_MASK);

	if (!rdna)
		return (struct unit_settings){ FIELD_GET(GFX9_MASK_CU, mask), 0,
					       tokens & GFX9_INCLUDE_INSTRUCTIONS };
	return (struct unit_settings){ FIELD_GET(RDNA_MASK_WGP, mask),
				       FIELD_GET(RDNA_MASK_SIMD, mask),
				       !(tokens & RDNA_EXCLUDE_INSTRUCTIONS) };
}

static struct sim_queued_tape tape;

/* A stream is made up when its trace ends, since only then is all that it holds known. */
struct sim_queued_tape *sim_tape_play(struct sim_gpu *gpu, u32 pasid __maybe_unused,
				      bool all_vmids __maybe_unused)
{
	struct kfd_xcc *xcc = xcc_of(gpu);

	if (!xcc->traced.entry)
		return NULL;
	for (u32 engine = 0; engine < gpu->chip->engine_count; engine++) {
		if (!(sim_sqtt_engines_on(gpu) & BIT(engine)))
			continue;
		if (kfd.machine.tape[0])
			tape.streams[engine] = tape_stream(
				xcc->index * gpu->chip->engine_count + engine, xcc->traced.entry);
		else
			tape.streams[engine] = shader_stream(xcc, engine);
	}
	return &tape;
}

void sim_tape_eject(struct sim_gpu *gpu)
{
	for (u32 engine = 0; engine < SIM_MAX_ENGINES; engine++)
		free(tape.streams[engine].data);
	tape = (struct sim_queued_tape){};
	xcc_of(gpu)->traced.entry = 0;
	xcc_of(gpu)->words.count = 0;
}

/* The linker sends the command processor's writes here: see rules.mk. */
typeof(sim_register_write) __wrap_sim_register_write, __real_sim_register_write;

void __wrap_sim_register_write(const struct sim_access *access, u32 address, u32 value)
{
	struct kfd_xcc *xcc = xcc_of(access->gpu);

	if (!sim_sqtt_engines_on(access->gpu)) {
		xcc->trace_start = access->job->time;
	} else if (address == SQ_THREAD_TRACE_USERDATA_2 || address == SQ_THREAD_TRACE_USERDATA_3) {
		if (!vec_push(&xcc->words))
			err(1, "keeping a marker");
		*vec_last(&xcc->words) = (struct user_word){ access->job->time, address, value };
	} else if (address == COMPUTE_THREAD_TRACE_ENABLE && !value) {
		/* This is where an RDNA trace ends; gfx9's ends as its units are switched off. */
		access->gpu->hw->tracing_waves = false;
		sim_sqtt_enable(access->gpu);
	}
	__real_sim_register_write(access, address, value);
}

static bool is_tracing(const struct kfd_gpu *gpu)
{
	for (u32 i = 0; i < gpu->model->xccs; i++) {
		if (sim_sqtt_engines_on(&gpu->xccs[i].sim))
			return true;
	}
	return false;
}

static void judge_change(struct kfd_gpu *gpu, bool was_tracing)
{
	if (is_tracing(gpu) == was_tracing)
		return;
	if (!was_tracing) {
		gpu->tracing_lock = kfd_take_lock(gpu, "tracing");
		if (gpu->tracing_lock < 0)
			kfd_violation(gpu, SIM_VIOLATION_MISUSE,
				      "a trace was started over another process's");
		return;
	}
	if (gpu->tracing_lock >= 0)
		close(gpu->tracing_lock);
	gpu->tracing_lock = -1;
	for (u32 i = 0; i < gpu->model->xccs; i++) {
		if (sim_selected_engine(&gpu->xccs[i].sim) != SIM_ALL_ENGINES)
			kfd_violation(gpu, SIM_VIOLATION_STATE, "a trace left a bank selected");
	}
}

u64 trace_run_packets(struct kfd_gpu *gpu, u32 queue_id, struct sim_ib ib, u64 start)
{
	bool was_tracing = is_tracing(gpu);
	u64 end = start;

	for (u32 i = 0; i < gpu->model->xccs; i++) {
		struct sim_client client = { .gpu = &gpu->xccs[i].sim,
					     .pasid = pasid_of(queue_id) };
		struct sim_job job = { .client = &client,
				       .ring = COMPUTE_RING,
				       .xcc_bit = gpu->model->xccs > 1 ? BIT(i) : 0,
				       .time = start };

		sim_pm4_run(&job, ib);
		end = max(end, job.time);
	}
	judge_change(gpu, was_tracing);
	return end;
}

/* A trace holds the first dispatch of the queue that started it. */
static bool sees_queue(struct kfd_xcc *xcc, u32 queue_id)
{
	u32 engines = sim_sqtt_engines_on(&xcc->sim);

	if (!engines || xcc->traced.entry ||
	    xcc->sim.hw->sqtt[__ffs(engines)].target.pasid != pasid_of(queue_id))
		return false;
	return !xcc->sim.chip->generation->sqtt->needs_enable ||
	       *sim_register(&xcc->sim, COMPUTE_THREAD_TRACE_ENABLE);
}

void trace_dispatch(struct kfd_gpu *gpu, u32 queue_id, const struct dispatch *dispatch)
{
	struct unit_settings unit = {};
	u32 detailed = 0;
	bool seen = false;

	for (u32 i = 0; i < gpu->model->xccs; i++) {
		struct kfd_xcc *xcc = &gpu->xccs[i];

		if (!sees_queue(xcc, queue_id))
			continue;
		xcc->traced = *dispatch;
		seen = true;
		for (u32 engine = 0; engine < gpu->chip->engine_count; engine++) {
			if (!(sim_sqtt_engines_on(&xcc->sim) & BIT(engine)) ||
			    !trace_unit_settings(xcc, engine).instructions)
				continue;
			unit = trace_unit_settings(xcc, engine);
			detailed |= BIT(i * gpu->chip->engine_count + engine);
		}
	}
	if (seen)
		kfd_log("traced detail_engines=%#x cu=%u simd=%u stable_pstate=%d", detailed,
			unit.cu, unit.simd, render_has_stable_pstate(gpu));
}

static void check_unit(struct kfd_xcc *xcc, u32 engine, struct kfd_buffer *buffer)
{
	struct sim_target *target = &xcc->sim.hw->sqtt[engine].target;

	if (target->mapping != &buffer->mapping)
		return;
	target->mapping = NULL;
	if (sim_sqtt_engines_on(&xcc->sim) & BIT(engine))
		sim_violation(&xcc->sim, SIM_VIOLATION_MEMORY,
			      "a unit still writes to %#" PRIx64 ", which was unmapped",
			      target->va);
}

void trace_check_unmap(struct kfd_buffer *buffer)
{
	for (struct kfd_gpu *gpu = kfd.gpus; gpu < kfd.gpus + kfd.machine.gpu_count; gpu++) {
		for (u32 i = 0; i < gpu->model->xccs * SIM_MAX_ENGINES; i++)
			check_unit(&gpu->xccs[i / SIM_MAX_ENGINES], i % SIM_MAX_ENGINES, buffer);
	}
}
