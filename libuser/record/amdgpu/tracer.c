// SPDX-License-Identifier: MIT
#include "record/amdgpu/tracer.h"

#include "capture/status.h"
#include "record/system.h"

#define COMMANDS_SIZE KIB(256)

static int create_pinned(struct tracer *tracer, struct gpu_buffer *buffer, u64 size,
			 enum buffer_use use, struct diag *diag)
{
	u32 phase = use == BUFFER_STATUS ? offsetof(struct status_page, phase) : NO_INDEX;
	int err = gpu_buffer_create(buffer, tracer->gpu, size, use, diag);

	if (err)
		return err;
	if (use == BUFFER_STATUS)
		memset(buffer->cpu, 0, size);
	return tracer->module->open ? module_pin(tracer->module, buffer, phase, diag) : 0;
}

static int create_bank(struct tracer *tracer, struct trace_bank *bank, struct diag *diag)
{
	int err = 0;

	for_each_engine(engine, tracer->sqtt.engine_mask)
		err = err
			      ?: create_pinned(tracer, &bank->engines[engine],
					       tracer->sqtt.buffer_size, BUFFER_DATA, diag);
	if (err || !tracer->options.spm)
		return err;
	err = create_pinned(tracer, &bank->ring, tracer->spm.ring_size, BUFFER_DATA, diag);
	/* Takes the page faults now, and not in the gap between two windows. */
	if (!err)
		spm_clear_ring(&tracer->spm, bank->ring.cpu);
	return err;
}

static int take_gpu(struct tracer *tracer, struct diag *diag)
{
	const struct gpu *gpu = tracer->gpu;
	int err = amdgpu_cs_ctx_create(gpu->handle, &tracer->context);

	if (err)
		return diag_fail(diag, -diag_negative(err), "cannot create a context on GPU %u: %s",
				 gpu->node.index, strerror(-err));
	err = gpu_fix_clocks(gpu, tracer->context, diag);
	/* A program that traces itself may well have fixed them through a context of its own. */
	if (err && (err != -EBUSY || tracer->options.all_processes))
		return err;

	/*
	 * amdgpu points the counters' writes at our address space only if we reserve a VMID. And a
	 * ring reset leaves a trace running, when any other VMID could pass to another process.
	 */
	err = amdgpu_vm_reserve_vmid(gpu->handle, 0);
	if (err)
		return diag_fail(
			diag, EBUSY,
			"cannot reserve a VMID on GPU %u (%s); another profiler may hold it",
			gpu->node.index, strerror(-err));
	tracer->vmid_reserved = true;
	if (tracer->options.spm && tracer->options.all_processes)
		return counter_lock_take(&tracer->counter_lock, &gpu->node, diag);
	return 0;
}

int tracer_open(struct tracer *tracer, const struct gpu *gpu, struct module *module,
		const struct trace_options *options, u32 bank_count, struct diag *diag)
{
	int err = gpu_check_traceable(gpu, diag)
			  ?: tracer_plan(tracer, &gpu->device, options, diag);

	tracer->gpu = gpu;
	tracer->module = module;
	tracer->bank_count = bank_count;
	err = err ?: take_gpu(tracer, diag);
	err = err
		      ?: gpu_buffer_create(&tracer->commands, gpu, COMMANDS_SIZE, BUFFER_COMMANDS,
					   diag);
	err = err
		      ?: create_pinned(tracer, &tracer->status, sizeof(struct status_page),
				       BUFFER_STATUS, diag);
	for (u32 i = 0; i < bank_count && !err; i++)
		err = create_bank(tracer, &tracer->banks[i], diag);
	tracer->begin_time = monotonic_ns();
	return err;
}

static void release(struct tracer *tracer)
{
	const struct gpu *gpu = tracer->gpu;

	for (u32 i = 0; i < tracer->bank_count; i++) {
		for (u32 engine = 0; engine < MAX_ENGINES; engine++)
			gpu_buffer_free(&tracer->banks[i].engines[engine], gpu);
		gpu_buffer_free(&tracer->banks[i].ring, gpu);
	}
	gpu_buffer_free(&tracer->status, gpu);
	gpu_buffer_free(&tracer->commands, gpu);
	counter_lock_release(&tracer->counter_lock);
	if (tracer->vmid_reserved)
		amdgpu_vm_unreserve_vmid(gpu->handle, 0);
	if (tracer->context)
		amdgpu_cs_ctx_free(tracer->context);
}

void tracer_close(struct tracer *tracer, struct diag *diag)
{
	struct window_result ignored;
	struct diag why = {};

	if (tracer->in_window)
		tracer_end(tracer, &ignored, &why);
	if (!tracer->in_window)
		release(tracer);
	else if (tracer->armed)
		diag_warn(
			diag,
			"%s, so the module keeps its buffers in quarantine; run \"sudo sqtrace doctor --recover\"",
			why.error);
	else
		diag_warn(diag, "%s, so its buffers stay allocated until this process ends",
			  why.error);
	spm_plan_free(&tracer->spm);
	*tracer = (struct tracer){};
}

static void prepare_bank(struct tracer *tracer, struct window_job *job)
{
	const struct trace_bank *bank = tracer_bank(tracer, tracer->window);

	for_each_engine(engine, tracer->sqtt.engine_mask) {
		tracer->sqtt.engines[engine].address = bank->engines[engine].address;
		memset(bank->engines[engine].cpu, 0, TRACE_LINE_BYTES);
		job->buffers[job->buffer_count++] = &bank->engines[engine];
	}
	if (tracer->options.spm) {
		tracer->spm.address = bank->ring.address;
		spm_clear_ring(&tracer->spm, bank->ring.cpu);
		job->buffers[job->buffer_count++] = &bank->ring;
	}
}

static int build_packets(struct tracer *tracer, enum queue_type queue, u32 settle_packets,
			 struct window_job *job, struct diag *diag)
{
	struct pm4 pm4 = { .generation = tracer->gpu->device.target->generation, .queue = queue };
	struct program program = { .sqtt = tracer->options.sqtt ? &tracer->sqtt : NULL,
				   .spm = tracer->options.spm ? &tracer->spm : NULL,
				   .status_page = tracer->status.address,
				   .window = tracer->window,
				   .settle_packets = settle_packets };
	int err = 0;

	program_emit_start(&pm4, &program);
	job->start = (struct command_range){ tracer->commands.address, (u32)pm4.packets.size };
	program_emit_stop(&pm4, &program);
	job->stop = (struct command_range){ job->start.address + job->start.bytes,
					    (u32)pm4.packets.size - job->start.bytes };

	if (pm4.packets.failed || pm4.packets.size > tracer->commands.size)
		err = diag_no_memory(diag);
	else
		memcpy(tracer->commands.cpu, pm4.packets.bytes, pm4.packets.size);
	buffer_free(&pm4.packets);
	return err;
}

static int arm(struct tracer *tracer, struct diag *diag)
{
	const struct trace_options *options = &tracer->options;
	u32 flags = options->spm ? SQTRACE_ARM_SPM : 0;
	int err;

	/* Without the module or its register files, only the job's own stop packets remain. */
	if (!(tracer->module->capabilities & SQTRACE_CAP_SQTT))
		return 0;
	if (options->sqtt)
		flags |= SQTRACE_ARM_SQTT | (options->all_processes ? SQTRACE_ARM_ALL_VMID : 0);
	err = module_arm(tracer->module, flags, WINDOW_DEADLINE_NS / NSEC_PER_MSEC, diag);
	tracer->armed = !err;
	return err;
}

int tracer_begin(struct tracer *tracer, enum queue_type queue, u32 settle_packets,
		 struct window_job *job, struct diag *diag)
{
	int err;

	tracer->window++;
	*job = (struct window_job){ .buffers = { &tracer->status, &tracer->commands },
				    .buffer_count = 2 };
	prepare_bank(tracer, job);
	err = build_packets(tracer, queue, settle_packets, job, diag) ?: arm(tracer, diag);
	tracer->in_window = !err;
	tracer->begin_time = monotonic_ns();
	return err;
}

static u32 *phase_word(const struct tracer *tracer)
{
	return &((struct status_page *)tracer->status.cpu)->phase;
}

u32 tracer_phase(const struct tracer *tracer)
{
	return __atomic_load_n(phase_word(tracer), __ATOMIC_ACQUIRE);
}

int tracer_wait(const struct tracer *tracer, struct diag *diag)
{
	int done = gpu_buffer_wait(&tracer->status, tracer->gpu,
				   tracer->begin_time + WINDOW_DEADLINE_NS, diag);

	if (!done)
		return diag_fail(diag, ETIMEDOUT, "GPU %u has not finished the job that traces it",
				 tracer->gpu->node.index);
	return min(done, 0);
}

static bool was_reset(const struct tracer *tracer)
{
	u64 flags;

	return !amdgpu_cs_query_reset_state2(tracer->context, &flags) &&
	       (flags & AMDGPU_CTX_QUERY2_FLAGS_RESET);
}

static int judge(const struct tracer *tracer, u32 phase, const struct sqtrace_disarm *stop,
		 struct diag *diag)
{
	u32 gpu = tracer->gpu->node.index;

	if (was_reset(tracer))
		return diag_fail(diag, ECONNRESET, "GPU %u was reset, which voids window %u", gpu,
				 tracer->window);
	if (stop->cause == SQTRACE_STOP_SUSPEND)
		return diag_fail(diag, ECONNRESET,
				 "the machine was suspended, which voids window %u",
				 tracer->window);
	if (phase != SQTRACE_PHASE(tracer->window, SQTRACE_PHASE_IDLE))
		return diag_fail(diag, ECONNRESET,
				 "the job of window %u on GPU %u was cut short, or never ran",
				 tracer->window, gpu);
	if (stop->forced)
		return diag_fail(diag, EIO,
				 "the module had to stop GPU %u by force, which voids window %u",
				 gpu, tracer->window);
	return 0;
}

/* Without the module, a stop is known only from the job's last packet or from a reset. */
static int check_stopped_itself(const struct tracer *tracer, struct diag *diag)
{
	if (tracer->armed || (tracer_phase(tracer) & SQTRACE_PHASE_MASK) == SQTRACE_PHASE_IDLE ||
	    was_reset(tracer))
		return 0;
	return diag_fail(diag, EBUSY, "window %u on GPU %u was started and not stopped",
			 tracer->window, tracer->gpu->node.index);
}

int tracer_end(struct tracer *tracer, struct window_result *result, struct diag *diag)
{
	struct sqtrace_disarm stop = {};
	int err = tracer_wait(tracer, diag) ?: check_stopped_itself(tracer, diag);

	if (!err) {
		*result = (struct window_result){ tracer->window, tracer->begin_time,
						  monotonic_ns(),
						  *(struct status_page *)tracer->status.cpu };
		/* A job that was cut short may have left a phase in which the module will not read. */
		__atomic_store_n(phase_word(tracer),
				 SQTRACE_PHASE(tracer->window, SQTRACE_PHASE_IDLE),
				 __ATOMIC_RELEASE);
		if (tracer->armed)
			err = module_disarm(tracer->module, &stop, diag);
	}
	if (err && err != -ENODEV)
		return err;
	tracer->armed = tracer->in_window = false;
	return err ?: judge(tracer, result->page.phase, &stop, diag);
}
