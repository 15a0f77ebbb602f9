// SPDX-License-Identifier: MIT
/*
 * No shader computes anything here. The trace assembler's player walks a dispatch's real
 * instructions, as the runtime loaded them, and that gives its duration and its thread trace.
 */
#include <err.h>

#include "base/map.h"
#include "kfd/kfd.h"
#include "traces/player.h"

#define SIMDS_PER_UNIT 4
#define MOST_SIMDS 32
#define MOST_WAVES 16 /* on one SIMD */
#define RESIDENT_WAVES 4
#define LOOP_TRIPS 4
#define MEMORY_LATENCY 600
#define LAUNCH_CYCLES 200
/* One fewer than gfx11's token has, since the player does not wrap the clock. */
#define REALTIME_BITS GENMASK_ULL(34, 0)
/* Real gfx11 and gfx12 captures have the first workgroup there. */
#define FIRST_ENGINE 1

struct code {
	const u8 *bytes;
	u64 address, size;
};

static const u8 *fetch_code(void *context, u64 address, size_t *size)
{
	const struct code *code = context;

	if (address - code->address >= code->size)
		return NULL;
	*size = code->size - (address - code->address);
	return code->bytes + (address - code->address);
}

static u64 engine_count(const struct kfd_gpu *gpu)
{
	return gpu->model->xccs * (u64)hweight32(gpu->chip->engines);
}

/* Workgroups go round the engines that are present. @rank counts those. */
static u64 groups_on(const struct kfd_gpu *gpu, u64 rank, u64 groups)
{
	u64 engines = engine_count(gpu);

	return groups / engines + ((rank + engines - FIRST_ENGINE) % engines < groups % engines);
}

/* Fills an engine's SIMDs evenly from @machine.first_cu on, as far as the player goes. */
static struct play_options spread_waves(const struct kfd_gpu *gpu, const struct dispatch *dispatch,
					u64 groups)
{
	bool rdna = gpu->chip->generation->has_wgps;
	u64 lanes = (u64)dispatch->group_size[0] * dispatch->group_size[1] *
		    dispatch->group_size[2];
	u64 waves = groups * DIV_ROUND_UP(lanes, rdna ? 32 : 64);
	u64 units = gpu->chip->cus_per_array / (rdna ? 2 : 1) - kfd.machine.first_cu;
	u64 simds = min(min(waves, units * SIMDS_PER_UNIT), (u64)MOST_SIMDS);
	u64 each = min(waves / simds, (u64)MOST_WAVES), group = each % 2 ? 1 : 2;

	return (struct play_options){ .waves = each,
				      .resident = min(each, (u64)RESIDENT_WAVES),
				      .group = group,
				      .trips = LOOP_TRIPS,
				      .latency = MEMORY_LATENCY,
				      .others = simds - 1,
				      .first_unit = kfd.machine.first_cu,
				      .complete = true };
}

static struct encoder new_encoder(const struct kfd_gpu *gpu, struct diag *diag)
{
	const struct target *target = target_by_name(gpu->model->target);

	return (struct encoder){ .target = target,
				 .dialect = target_is_rdna(target) ? &rdna_dialect : &gfx9_dialect,
				 .diag = diag };
}

static void play(struct kfd_gpu *gpu, struct encoder *encoder, u64 entry,
		 const struct play_options *options)
{
	struct kfd_buffer *buffer = kfd_find_buffer(gpu, entry, sizeof(u32));

	if (buffer)
		play_kernel(encoder, entry, options, fetch_code, NULL,
			    &(struct code){ buffer->bytes, buffer->mapping.va,
					    buffer->mapping.size });
}

u64 shader_duration(struct kfd_gpu *gpu, const struct dispatch *dispatch)
{
	static struct map known_cycles;
	u64 groups = max(DIV_ROUND_UP(dispatch->groups, engine_count(gpu)), (u64)1);
	u64 cycles = map_get(&known_cycles, dispatch->entry, groups);

	if (cycles == NO_INDEX) {
		struct play_options options = spread_waves(gpu, dispatch, groups);
		struct diag ignored = {};
		struct encoder encoder = new_encoder(gpu, &ignored);

		if (!kfd.machine.tape[0])
			play(gpu, &encoder, dispatch->entry, &options);
		buffer_free(&encoder.bytes);
		cycles = LAUNCH_CYCLES + encoder.time;
		if (map_set(&known_cycles, dispatch->entry, groups, (u32)cycles))
			err(1, "timing a dispatch");
	}
	return DIV_ROUND_UP(cycles * NSEC_PER_USEC, CYCLES_PER_USEC);
}

static void move_to(struct encoder *encoder, const struct kfd_xcc *xcc, u64 time)
{
	u64 cycles = (time - xcc->trace_start) * CYCLES_PER_USEC / NSEC_PER_USEC;

	encoder->time = max(encoder->time, round_up(cycles, encoder->dialect->cycles_per_step));
}

/* The words that packets wrote before the dispatch, or after it. */
static void emit_words(struct encoder *encoder, const struct kfd_xcc *xcc, bool before)
{
	vec_for_each(word, &xcc->words) {
		if ((word->time <= xcc->traced.start) != before)
			continue;
		move_to(encoder, xcc, word->time);
		emit_token(encoder, "reg",
			   FIELDS({ "reg", word->address / sizeof(u32) },
				  { "value", word->value }));
	}
}

static void emit_waves(struct encoder *encoder, struct kfd_xcc *xcc, u32 engine, u64 groups)
{
	struct play_options options = spread_waves(xcc->gpu, &xcc->traced, groups);
	struct unit_settings unit = trace_unit_settings(xcc, engine);
	u64 watched = (unit.cu - options.first_unit) * SIMDS_PER_UNIT + unit.simd;

	/* All SIMDs run the same waves, so the player's instructions fit whichever is watched. */
	options.detail = unit.instructions && unit.cu >= options.first_unit &&
			 watched <= options.others;
	options.first_realtime = sim_gpu_clock(&xcc->sim, xcc->trace_start) & REALTIME_BITS;
	encoder->time += LAUNCH_CYCLES;
	play(xcc->gpu, encoder, xcc->traced.entry, &options);
}

struct sim_stream shader_stream(struct kfd_xcc *xcc, u32 engine)
{
	const struct dispatch *dispatch = &xcc->traced;
	u32 present = xcc->sim.chip->engines;
	u64 groups = groups_on(xcc->gpu,
			       xcc->index * (u32)hweight32(present) +
				       (u32)hweight32(present & (BIT(engine) - 1)),
			       dispatch->groups);
	struct unit_settings unit = trace_unit_settings(xcc, engine);
	struct diag diag = {};
	struct encoder encoder = new_encoder(xcc->gpu, &diag);

	if (target_is_rdna(encoder.target))
		emit_token(&encoder, "header", FIELDS({ "wgp", unit.cu }, { "simd", unit.simd }));
	else
		emit_bits(&encoder, xcc->sim.chip->generation->sqtt->header, 64);
	emit_words(&encoder, xcc, true);
	move_to(&encoder, xcc, dispatch->start);
	emit_dispatch(&encoder,
		      &(struct launch){ .pc = dispatch->entry,
					.me = 1,
					.group = { dispatch->group_size[0], dispatch->group_size[1],
						   dispatch->group_size[2] } });
	if (groups)
		emit_waves(&encoder, xcc, engine, groups);
	emit_words(&encoder, xcc, false);
	if (encoder.error)
		kfd_violation(xcc->gpu, SIM_VIOLATION_HANG, "a shader: %s", diag.error);
	return (struct sim_stream){ encoder.bytes.bytes, (u32)encoder.bytes.size };
}
