// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Reads and stops the SQTT and SPM units. Only a job can start them, since they take its VMID. */
#include <linux/bitfield.h>
#include <linux/delay.h>
#include <linux/nospec.h>
#include <linux/timekeeping.h>
#include <linux/uaccess.h>

#include "regs.h"

#define SNAPSHOT_TRIES 50
#define SNAPSHOT_RETRY_US 1000
#define STOP_TRIES 50
/* Long enough for the RLC's last SPM writes, which no status bit covers. */
#define STOP_SETTLE_US 3000
#define JOB_GRACE (2 * HZ)

static void read_engine(struct sqtrace_io *io, int engine, struct sqtrace_engine_status *status)
{
	const struct sqtrace_sqtt_regs *regs = &io->gpu->chip->sqtt;

	status->engine = engine;
	status->control = sqtrace_io_read_checked(io, engine, regs->mode.reg);
	status->status = sqtrace_io_read_checked(io, engine, regs->busy.reg);
	status->status2 = regs->status2 ? sqtrace_io_read(io, engine, regs->status2) : 0;
	status->write_pointer = sqtrace_io_read(io, engine, regs->write_pointer);
	status->counter = sqtrace_io_read(io, engine, regs->counter);
	status->buffer_size = sqtrace_io_read(io, engine, regs->buffer_size);
	status->mask = sqtrace_io_read(io, engine, regs->mask);
}

/* Fills in one entry for each engine, and returns CP_PERFMON_CNTL. */
static u32 read_units(struct sqtrace_io *io, struct sqtrace_engine_status *engines)
{
	unsigned int engine;
	u32 perfmon;

	sqtrace_io_require_response(io);
	for_each_set_bit(engine, &io->gpu->engine_mask, SQTRACE_MAX_ENGINES)
		read_engine(io, engine, engines++);
	perfmon = sqtrace_io_read_checked(io, SQTRACE_UNBANKED, CP_PERFMON_CNTL);
	sqtrace_io_require_response(io);
	return perfmon;
}

static int read_between_packets(struct sqtrace_io *io, struct sqtrace_engine_status *engines,
				struct sqtrace_snapshot *args)
{
	unsigned int try;

	for (try = 0; try < SNAPSHOT_TRIES && !io->error; try++) {
		args->phase = sqtrace_gpu_phase(io->gpu);
		if (sqtrace_phase_is_quiet(args->phase)) {
			args->timestamp_ns = ktime_get_ns();
			args->perfmon_control = read_units(io, engines);
			if (sqtrace_gpu_phase(io->gpu) == args->phase)
				return 0;
		}
		fsleep(SNAPSHOT_RETRY_US);
		sqtrace_io_wait_for_reset(io);
	}
	return -EAGAIN;
}

int sqtrace_snapshot(struct sqtrace_gpu *gpu, struct sqtrace_snapshot *args)
{
	struct sqtrace_engine_status engines[SQTRACE_MAX_ENGINES];
	unsigned int count = hweight_long(gpu->engine_mask);
	struct sqtrace_io io;
	int err;

	if (args->reserved || args->reserved2 || args->xcc >= (gpu->xcc_count ?: 1))
		return -EINVAL;
	if (!(gpu->capabilities & SQTRACE_CAP_SNAPSHOT))
		return -EOPNOTSUPP;
	args->count = count;
	if (args->capacity < count)
		return -ENOSPC;

	sqtrace_io_begin(&io, gpu);
	io.xcc = array_index_nospec(args->xcc, SQTRACE_MAX_XCCS);
	err = read_between_packets(&io, engines, args);
	err = sqtrace_io_end(&io) ?: err;
	if (!err && copy_to_user(u64_to_user_ptr(args->engines), engines, count * sizeof(*engines)))
		err = -EFAULT;
	return err;
}

/* Returns SQTRACE_ARM_SQTT and SQTRACE_ARM_SPM, for the units that may be writing. */
static u32 running_units(struct sqtrace_io *io, struct sqtrace_engine_status *engines)
{
	const struct sqtrace_sqtt_regs *regs = &io->gpu->chip->sqtt;
	u32 perfmon = read_units(io, engines);
	u32 running = 0;
	unsigned int i;

	for (i = 0; i < hweight_long(io->gpu->engine_mask); i++) {
		if (engines[i].control & regs->mode.mask || engines[i].status & regs->busy.mask)
			running |= SQTRACE_ARM_SQTT;
	}
	if (FIELD_GET(SPM_PERFMON_STATE, perfmon) == PERFMON_COUNTING)
		running |= SQTRACE_ARM_SPM;
	return running;
}

/* Plain counters, as of rocprofv3 --pmc. Starting SPM would reset them. */
static bool counters_run(struct sqtrace_io *io)
{
	u32 perfmon = sqtrace_io_read_checked(io, SQTRACE_UNBANKED, CP_PERFMON_CNTL);

	return FIELD_GET(PERFMON_STATE, perfmon) == PERFMON_COUNTING;
}

/* Checks that nobody else is tracing, and saves the switches so that the stop can restore them. */
int sqtrace_trace_prepare(struct sqtrace_session *session, u32 flags)
{
	const struct sqtrace_field *switches = session->gpu.chip->switches;
	const struct sqtrace_field *all_vmid = &switches[SQTRACE_SWITCH_ALL_VMID];
	u32 *saved = session->trace.switches_at_arm;
	struct sqtrace_io io;
	unsigned int i;
	bool busy;

	sqtrace_io_begin(&io, &session->gpu);
	for (i = 0; i < SQTRACE_SWITCH_COUNT; i++) {
		if (switches[i].reg)
			saved[i] = sqtrace_io_read_checked(&io, SQTRACE_UNBANKED, switches[i].reg);
	}
	busy = (flags & SQTRACE_ARM_SPM && counters_run(&io)) ||
	       running_units(&io, session->trace.engines) & flags;
	if (!busy && flags & SQTRACE_ARM_ALL_VMID && all_vmid->reg)
		sqtrace_io_write(&io, SQTRACE_UNBANKED, all_vmid->reg,
				 saved[SQTRACE_SWITCH_ALL_VMID] | all_vmid->mask);
	return sqtrace_io_end(&io) ?: (busy ? -EBUSY : 0);
}

static void switch_off(struct sqtrace_io *io, const struct sqtrace_engine_status *engines,
		       u32 units)
{
	const struct sqtrace_field *mode = &io->gpu->chip->sqtt.mode;
	unsigned int i;

	if (units & SQTRACE_ARM_SPM)
		sqtrace_io_write(io, SQTRACE_UNBANKED, CP_PERFMON_CNTL, 0);
	if (!(units & SQTRACE_ARM_SQTT))
		return;
	for (i = 0; i < hweight_long(io->gpu->engine_mask); i++) {
		if (engines[i].control & mode->mask)
			sqtrace_io_write(io, engines[i].engine, mode->reg,
					 engines[i].control & ~mode->mask);
	}
}

static int halt_units(struct sqtrace_io *io, struct sqtrace_trace *trace)
{
	unsigned int try;

	for (try = 0; try < STOP_TRIES; try++) {
		u32 running = running_units(io, trace->engines) & trace->units;

		if (!running || io->error)
			return io->error;
		trace->forced |= running;
		switch_off(io, trace->engines, running);
		fsleep(STOP_SETTLE_US);
		sqtrace_io_wait_for_reset(io);
	}
	return -EBUSY;
}

static void restore_switches(struct sqtrace_io *io, const struct sqtrace_trace *trace)
{
	const struct sqtrace_field *switches = io->gpu->chip->switches;
	unsigned int i;

	for (i = 0; i < SQTRACE_SWITCH_COUNT; i++) {
		u32 value, left_on;

		if (!switches[i].reg)
			continue;
		value = sqtrace_io_read_checked(io, SQTRACE_UNBANKED, switches[i].reg);
		left_on = value & switches[i].mask & ~trace->switches_at_arm[i];
		if (left_on)
			sqtrace_io_write(io, SQTRACE_UNBANKED, switches[i].reg, value & ~left_on);
	}
	sqtrace_io_require_response(io);
}

/*
 * The one stop routine. It returns 0 only if the hardware was seen to be off, or the GPU is gone.
 * It releases nothing, and may be repeated.
 *
 * The jobs come first. One that is still queued would start the hardware after we saw it idle,
 * and one that runs may hang in its own stop packets if a unit is switched off under it.
 */
int sqtrace_trace_stop(struct sqtrace_session *session)
{
	struct sqtrace_trace *trace = &session->trace;
	long until_deadline = (long)(trace->deadline - jiffies);
	struct sqtrace_io io;
	int err;

	err = sqtrace_pins_wait(&session->pins, max(until_deadline, 0L) + JOB_GRACE);
	if (!err) {
		sqtrace_io_begin(&io, &session->gpu);
		err = halt_units(&io, trace);
		if (!err)
			restore_switches(&io, trace);
		err = sqtrace_io_end(&io) ?: err;
	}
	return err && sqtrace_gpu_is_gone(&session->gpu) ? 0 : err;
}
