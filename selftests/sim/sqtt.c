// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * The thread-trace unit of each shader engine. It writes a header when it starts, and a tape's
 * stream once waves are let in.
 */
#include "sim.h"

#define LINE_BYTES 32
#define BASE_SHIFT 12
#define BASE_HI_SIGN BIT(3) /* Bit 47 of the address. */
#define REWIND BIT(31)
#define WPTR_MASK GENMASK(28, 0)
#define WILD_WPTR 0x0ffffff0
#define STATUS2_BUF0_FULL BIT(0)

static const struct sim_sqtt_layout *layout_of(const struct sim_gpu *gpu)
{
	return gpu->chip->generation->sqtt;
}

static bool has_fault(const struct sim_gpu *gpu, enum sim_fault_kind kind, int engine)
{
	return gpu->faults[kind].value & BIT(engine);
}

bool sim_sqtt_is_banked(const struct sim_gpu *gpu, u32 address)
{
	return address - layout_of(gpu)->first < SIM_BANKED_BYTES;
}

static u32 *unit_register(struct sim_gpu *gpu, int engine, u32 address)
{
	if (!sim_sqtt_is_banked(gpu, address))
		return sim_register(gpu, address);
	return &gpu->hw->sqtt[engine].registers[(address - layout_of(gpu)->first) / 4];
}

u32 sim_sqtt_engines_on(const struct sim_gpu *gpu)
{
	u32 engines = 0;

	for (int engine = 0; engine < SIM_MAX_ENGINES; engine++)
		if (gpu->hw->sqtt[engine].on || gpu->hw->sqtt[engine].stuck)
			engines |= BIT(engine);
	return engines;
}

/* Makes this the whole stream since the start. The buffer's last line is never used. */
static void emit(struct sim_gpu *gpu, int engine, void *data, u32 size)
{
	struct sim_sqtt_unit *unit = &gpu->hw->sqtt[engine];
	u32 capacity = max_t(u64, unit->target.size / LINE_BYTES, 1) - 1;
	u32 lines = DIV_ROUND_UP(size, LINE_BYTES);
	u32 fits = min(lines, capacity - min(capacity, unit->start));
	u64 offset = (u64)unit->start * LINE_BYTES;
	u8 padding[LINE_BYTES] = {};

	if (has_fault(gpu, SIM_FAULT_NEVER_WRITTEN, engine))
		return;
	unit->failed = has_fault(gpu, SIM_FAULT_WRITE_ERROR, engine);
	if (fits && !unit->failed)
		unit->failed = sim_target_write(&unit->target, offset + (fits - 1) * LINE_BYTES,
						padding, LINE_BYTES) ||
			       sim_target_write(&unit->target, offset, data,
						min(size, fits * LINE_BYTES));
	unit->wptr = unit->start + fits;
	unit->produced = unit->start + lines;
	unit->full = fits < lines;
}

static u64 header_of(struct sim_gpu *gpu, int engine)
{
	const struct sim_sqtt_layout *layout = layout_of(gpu);

	return sim_tokens_header(layout,
				 layout->mask ? *unit_register(gpu, engine, layout->mask) : 0);
}

static void play(struct sim_gpu *gpu, int engine, const struct sim_stream *stream)
{
	const struct sim_sqtt_layout *layout = layout_of(gpu);
	struct sim_stream traced;

	if (!sim_tokens_fit(layout, stream)) {
		if (stream->size)
			emit(gpu, engine, stream->data, stream->size);
	} else if (sim_tokens_trace(stream, header_of(gpu, engine),
				    *unit_register(gpu, engine, layout->token_mask), &traced)) {
		gpu->hw->sqtt[engine].failed = true;
	} else {
		emit(gpu, engine, traced.data, traced.size);
		kvfree(traced.data);
	}
}

static void start(struct sim_job *job, int engine)
{
	struct sim_gpu *gpu = job->client->gpu;
	const struct sim_sqtt_layout *layout = layout_of(gpu);
	struct sim_sqtt_unit *unit = &gpu->hw->sqtt[engine];
	u64 high = *unit_register(gpu, engine, layout->base_hi) & layout->base_hi_mask;
	u64 base = high << 32 | *unit_register(gpu, engine, layout->base);
	u64 pages = sim_field(layout->size_mask, *unit_register(gpu, engine, layout->size));
	u64 header = header_of(gpu, engine);
	u64 extension = layout->base_hi_mask & ~(2 * BASE_HI_SIGN - 1);

	if ((high & extension) != (high & BASE_HI_SIGN ? extension : 0))
		sim_violation(gpu, SIM_VIOLATION_MEMORY, "SE%d's address is not sign-extended",
			      engine);
	sim_target_aim(&unit->target, job, base << BASE_SHIFT, pages << BASE_SHIFT);
	unit->on = true;
	unit->stuck = false;
	unit->finish_pending = false;
	unit->finished = false;
	unit->full = false;
	unit->failed = false;
	if (!layout->keeps_wptr)
		unit->wptr = 0;
	unit->start = unit->wptr;
	unit->produced = unit->wptr;
	emit(gpu, engine, &header, sizeof(header));
}

/* The start event, or the compute enable: waves are traced from here on. */
void sim_sqtt_enable(struct sim_gpu *gpu)
{
	const struct sim_sqtt_layout *layout = layout_of(gpu);
	unsigned long engines = sim_sqtt_engines_on(gpu);
	struct sim_queued_tape *tape;
	bool all_vmids = true;
	int engine;

	if (!engines || gpu->hw->tracing_waves)
		return;
	gpu->hw->tracing_waves = true;

	for_each_set_bit(engine, &engines, SIM_MAX_ENGINES)
		all_vmids &= (*unit_register(gpu, engine, layout->all_vmid) &
			      layout->all_vmid_mask) == layout->all_vmid_value;
	tape = sim_tape_play(gpu, gpu->hw->sqtt[__ffs(engines)].target.pasid, all_vmids);
	if (!tape)
		return;
	for_each_set_bit(engine, &engines, SIM_MAX_ENGINES)
		play(gpu, engine,
		     tape->streams[engine].size ? &tape->streams[engine] : &tape->idle);
}

/*
 * The finish event. A unit that is off never reports that it is done. With a bad finish, Mesa
 * trusts FINISH_DONE unless a backend is fused off, and no driver trusts FINISH_PENDING.
 */
void sim_sqtt_finish(struct sim_gpu *gpu)
{
	bool never_done = gpu->chip->bad_finish && gpu->flags & SIM_PLUG_FUSED_RB;

	for (int engine = 0; engine < SIM_MAX_ENGINES; engine++) {
		struct sim_sqtt_unit *unit = &gpu->hw->sqtt[engine];

		unit->finish_pending = unit->on && gpu->chip->bad_finish;
		unit->finished = unit->on && !never_done;
	}
}

void sim_sqtt_end_window(struct sim_gpu *gpu)
{
	gpu->hw->tracing_waves = false;
	gpu->state.windows++;
	sim_tape_eject(gpu);
}

static void stop(struct sim_gpu *gpu, int engine)
{
	struct sim_sqtt_unit *unit = &gpu->hw->sqtt[engine];

	if (!layout_of(gpu)->needs_enable)
		sim_sqtt_enable(gpu);
	unit->on = false;
	unit->stuck = has_fault(gpu, SIM_FAULT_STUCK_BUSY, engine);
	if (!sim_sqtt_engines_on(gpu))
		sim_sqtt_end_window(gpu);
}

void sim_sqtt_unstick(struct sim_gpu *gpu)
{
	for (int engine = 0; engine < SIM_MAX_ENGINES; engine++)
		if (gpu->hw->sqtt[engine].stuck)
			stop(gpu, engine);
}

static void set_mode(const struct sim_access *access, int engine, bool on)
{
	struct sim_gpu *gpu = access->gpu;
	struct sim_sqtt_unit *unit = &gpu->hw->sqtt[engine];

	if (!on) {
		if (unit->on)
			stop(gpu, engine);
	} else if (!access->job) {
		if (!unit->on)
			sim_violation(gpu, SIM_VIOLATION_MISUSE, "SE%d started by MMIO", engine);
	} else if (!unit->on) {
		start(access->job, engine);
	} else if (unit->target.pasid != access->job->client->pasid) {
		sim_violation(gpu, SIM_VIOLATION_MISUSE, "SE%d started over another trace", engine);
	}
}

void sim_sqtt_write(const struct sim_access *access, int engine, u32 address, u32 value)
{
	struct sim_gpu *gpu = access->gpu;
	const struct sim_sqtt_layout *layout = layout_of(gpu);
	struct sim_sqtt_unit *unit = &gpu->hw->sqtt[engine];

	if (address == layout->control && has_fault(gpu, SIM_FAULT_COMPETING_TRACER, engine)) {
		sim_violation(gpu, SIM_VIOLATION_MISUSE, "SE%d belongs to another tracer", engine);
		return;
	}
	/* The mode goes first: a stop still sees the settings that the trace ran with. */
	if (address == layout->control)
		set_mode(access, engine, value & layout->mode_mask);
	else if (address == layout->wptr)
		unit->wptr = value & WPTR_MASK;
	else if (address == layout->rewind && value & REWIND)
		unit->wptr = 0;
	*unit_register(gpu, engine, address) = value;
}

static u32 read_status(const struct sim_gpu *gpu, int engine)
{
	const struct sim_sqtt_layout *layout = layout_of(gpu);
	const struct sim_sqtt_unit *unit = &gpu->hw->sqtt[engine];
	bool busy = unit->on || unit->stuck || has_fault(gpu, SIM_FAULT_COMPETING_TRACER, engine);

	return (busy ? layout->busy : 0) | (unit->finish_pending ? layout->pending : 0) |
	       (unit->finished ? layout->done : 0) | (unit->failed ? layout->error : 0) |
	       (unit->full ? layout->full : 0);
}

static u32 read_wptr(const struct sim_gpu *gpu, int engine)
{
	const struct sim_sqtt_unit *unit = &gpu->hw->sqtt[engine];
	u32 wptr = has_fault(gpu, SIM_FAULT_WILD_POINTER, engine) ? WILD_WPTR : unit->wptr;

	if (gpu->chip->generation->wptr_is_address)
		wptr += unit->target.va / LINE_BYTES;
	return wptr & WPTR_MASK;
}

u32 sim_sqtt_read(struct sim_gpu *gpu, int engine, u32 address)
{
	const struct sim_sqtt_layout *layout = layout_of(gpu);
	const struct sim_sqtt_unit *unit = &gpu->hw->sqtt[engine];

	if (address == layout->status)
		return read_status(gpu, engine);
	if (address == layout->status2)
		return unit->full ? STATUS2_BUF0_FULL : 0;
	if (address == layout->wptr)
		return read_wptr(gpu, engine);
	if (address == layout->counter)
		return layout->counts_produced ? unit->produced : unit->produced - unit->wptr;
	if (address == layout->control && has_fault(gpu, SIM_FAULT_COMPETING_TRACER, engine))
		return BIT(__ffs(layout->mode_mask));
	return *unit_register(gpu, engine, address);
}
