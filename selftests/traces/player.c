// SPDX-License-Identifier: MIT
#include <stdlib.h>

#include "base/map.h"
#include "code/isa/wait.h"
#include "traces/player.h"

#define OUTSTANDING_MAX 64
#define OTHERS_MAX 31
#define MASKED_SLOTS 16
#define SIMDS_PER_UNIT 4
#define LAUNCH_CYCLES 24
#define BRANCH_CYCLES 12
#define LDS_CYCLES 40
#define SCALAR_CYCLES 60
/* How long an access keeps the next one out of its unit. */
#define LDS_BUSY_CYCLES 4
#define MEMORY_BUSY_CYCLES 16
#define REALTIME_INTERVAL 4096
#define CYCLES_PER_REALTIME_TICK 24
#define REALTIME_AT_START 1000000
#define INSTRUCTIONS_MAX 100000000
/* More than the cycles from any instruction's issue to its execution token. */
#define EXEC_AHEAD 16

struct wave {
	bool alive, stalled, at_barrier;
	u64 pc;
	u64 arrived; /* at its present instruction */
	u64 ready;
	u32 raised[WAIT_COUNTER_COUNT];
	u64 returns[WAIT_COUNTER_COUNT][OUTSTANDING_MAX];
	struct map meetings; /* of each conditional branch, since it last ended a loop */
};

struct player {
	struct encoder *encoder;
	const struct play_options *options;
	play_fetcher *fetch;
	play_observer *observe;
	void *context;
	struct wave *waves;
	unsigned int random;
	u32 alive;
	u64 launched, executed;
	u64 next_launch, port_free, lds_free, memory_free;
	u32 executing[EXEC_AHEAD]; /* a bit for each enum exec_unit, by time */
};

static void emit_everywhere(struct player *player, const char *name, u32 slot)
{
	for (u32 simd = 0; simd <= player->options->others; simd++)
		emit_placed(player->encoder, name,
			    (struct place){ (u32)player->options->first_unit +
						    simd / SIMDS_PER_UNIT,
					    simd % SIMDS_PER_UNIT, slot });
}

static struct wave *group_of(struct player *player, u32 slot)
{
	return &player->waves[slot - slot % player->options->group];
}

static void launch_group(struct player *player, u32 first, u64 entry)
{
	const u64 now = player->encoder->time;

	if (now < player->next_launch || player->launched >= player->options->waves)
		return;
	for (u32 slot = first; slot < first + player->options->group; slot++) {
		if (player->waves[slot].alive)
			return;
	}
	for (u32 slot = first; slot < first + player->options->group; slot++) {
		player->waves[slot] = (struct wave){
			.alive = true,
			.pc = entry,
			.arrived = now,
			.ready = now + LAUNCH_CYCLES,
		};
		emit_everywhere(player, "start", slot);
		player->launched++;
		player->alive++;
	}
	player->next_launch = now + LAUNCH_CYCLES;
	if (player->launched >= player->options->waves && player->options->complete &&
	    player->encoder->dialect->end_launch)
		player->encoder->dialect->end_launch(player->encoder, &(struct launch){ .me = 1 });
}

/* A branch goes its usual way, back or straight on, except on each loop's last trip. */
static bool branch_is_taken(struct player *player, struct wave *wave, struct insn insn)
{
	u32 met = map_get(&wave->meetings, wave->pc, 0);
	bool last_trip;

	if (insn.flags & INSN_UNCONDITIONAL)
		return true;
	met = met == NO_INDEX ? 1 : met + 1;
	last_trip = met >= player->options->trips;
	if (map_set(&wave->meetings, wave->pc, 0, last_trip ? 0 : met))
		encoder_fail(player->encoder, "out of memory");
	return (insn.immediate < 0) != last_trip;
}

static bool counters_allow(const struct wave *wave, const struct wait_effect *effect, u64 now)
{
	for (u32 counter = 0; counter < WAIT_COUNTER_COUNT; counter++) {
		u32 must_return = wave->raised[counter] -
				  min(wave->raised[counter], (u32)effect->thresholds[counter]);

		if (effect->awaits & BIT(counter) && must_return &&
		    wave->returns[counter][(must_return - 1) % OUTSTANDING_MAX] > now)
			return false;
	}
	return true;
}

static void start_access(struct player *player, struct wave *wave, const struct wait_effect *effect)
{
	u64 now = player->encoder->time, latency = player->options->latency;

	if (effect->space == SPACE_LDS)
		latency = LDS_CYCLES;
	else if (effect->space == SPACE_SCALAR || effect->space == SPACE_MESSAGE)
		latency = SCALAR_CYCLES;
	latency += (u64)rand_r(&player->random) % (latency / 4 + 1);

	for (u32 counter = 0; counter < WAIT_COUNTER_COUNT; counter++) {
		u64 *returns = wave->returns[counter];
		u32 count = wave->raised[counter];

		if (effect->raises & BIT(counter))
			returns[wave->raised[counter]++ % OUTSTANDING_MAX] = max(
				now + latency, count ? returns[(count - 1) % OUTSTANDING_MAX] : 0);
	}
}

/* The last wave to arrive lets its whole group through. */
static bool barrier_is_open(struct player *player, u32 slot)
{
	struct wave *group = group_of(player, slot), *wave = &player->waves[slot];

	if (!wave->at_barrier) {
		wave->at_barrier = true;
		wave->ready = UINT64_MAX;
		for (u32 i = 0; i < player->options->group; i++) {
			if (group[i].alive && group[i].ready != UINT64_MAX)
				return false;
		}
		for (u32 i = 0; i < player->options->group; i++)
			group[i].ready = player->encoder->time;
	}
	wave->at_barrier = false;
	return true;
}

static bool claim_unit(struct player *player, struct insn insn)
{
	u64 now = player->encoder->time, *unit = NULL, busy = 0;

	if (insn.class == INSN_LDS) {
		unit = &player->lds_free;
		busy = LDS_BUSY_CYCLES;
	} else if (insn.class == INSN_FLAT || insn.class == INSN_VMEM) {
		unit = &player->memory_free;
		busy = MEMORY_BUSY_CYCLES;
	}
	if (player->port_free > now || (unit && *unit > now))
		return false;
	if (unit)
		*unit = now + busy;
	player->port_free = now + 1;
	return true;
}

static bool can_issue(struct player *player, u32 slot, struct insn insn,
		      const struct wait_effect *effect)
{
	struct wave *wave = &player->waves[slot];

	if (!counters_allow(wave, effect, player->encoder->time))
		return false;
	if (insn.class == INSN_BARRIER || insn.flags & INSN_BARRIER_WAIT)
		return barrier_is_open(player, slot);
	if (insn.class == INSN_WAIT || insn.class == INSN_OPTIONAL || insn.class == INSN_END ||
	    claim_unit(player, insn))
		return true;
	if (!wave->stalled && player->options->detail)
		player->encoder->dialect->stall(player->encoder, slot);
	wave->stalled = true;
	return false;
}

/* The delays are the usual ones in real gfx11 and gfx12 traces. */
static void schedule_execution(struct player *player, struct insn insn)
{
	static const struct {
		u8 unit, delay;
	} classes[INSN_CLASS_COUNT] = {
		[INSN_SALU] = { EXEC_SCALAR, 4 }, [INSN_SMEM] = { EXEC_SCALAR, 4 },
		[INSN_VALU] = { EXEC_VECTOR, 8 }, [INSN_MATRIX] = { EXEC_VECTOR, 8 },
		[INSN_LDS] = { EXEC_LDS, 3 },	  [INSN_FLAT] = { EXEC_MEMORY, 3 },
		[INSN_VMEM] = { EXEC_MEMORY, 3 },
	};
	u64 time = player->encoder->time + classes[insn.class].delay;

	if (classes[insn.class].delay)
		player->executing[time % EXEC_AHEAD] |= BIT(classes[insn.class].unit);
}

static void emit_executions(struct player *player)
{
	const struct dialect *dialect = player->encoder->dialect;
	u32 *units = &player->executing[player->encoder->time % EXEC_AHEAD];

	if (dialect->execute && player->options->complete && player->options->detail)
		dialect->execute(player->encoder, *units);
	*units = 0;
}

static void step_wave(struct player *player, u32 slot)
{
	struct encoder *encoder = player->encoder;
	struct wave *wave = &player->waves[slot];
	struct insn insn = { .class = INSN_SILENT };
	struct wait_effect effect;
	const u8 *code = NULL;
	size_t size = 0;
	bool taken;

	while (insn.class == INSN_SILENT) {
		wave->pc += insn.length;
		code = player->fetch(player->context, wave->pc, &size);
		insn = isa_decode(encoder->target, code, code ? size : 0);
	}
	if (insn.class == INSN_INVALID || insn.class == INSN_CALL || insn.class == INSN_EXPORT) {
		encoder_fail(encoder, "cannot play the instruction at %#" PRIx64, wave->pc);
		return;
	}
	effect = isa_wait_effect(encoder->target, code, size);
	if (!can_issue(player, slot, insn, &effect))
		return;

	taken = insn.class == INSN_BRANCH && branch_is_taken(player, wave, insn);
	if (player->options->detail)
		encoder->dialect->issue(encoder, slot, insn, taken);
	schedule_execution(player, insn);
	start_access(player, wave, &effect);
	if (player->observe)
		player->observe(player->context, wave->pc, encoder->time - wave->arrived);
	if (++player->executed > INSTRUCTIONS_MAX)
		encoder_fail(encoder, "the kernel does not end");

	wave->stalled = false;
	wave->arrived = encoder->time;
	wave->ready = encoder->time + (taken ? BRANCH_CYCLES : 1) +
		      (insn.class == INSN_MATRIX ? insn.matrix_cycles : 0);
	wave->pc += insn.length + (taken ? (u64)(insn.immediate * (s64)sizeof(u32)) : 0);
	if (insn.class == INSN_END) {
		emit_everywhere(player, "end", slot);
		map_free(&wave->meetings);
		wave->alive = false;
		player->alive--;
	}
}

static void run(struct player *player, u64 entry)
{
	const struct play_options *options = player->options;
	struct encoder *encoder = player->encoder;

	for (u64 turn = 0; !encoder->error; turn++) {
		if (encoder->dialect->stamp_realtime && turn % REALTIME_INTERVAL == 0)
			encoder->dialect->stamp_realtime(
				encoder, (options->first_realtime ?: REALTIME_AT_START) +
						 encoder->time / CYCLES_PER_REALTIME_TICK);
		for (u32 first = 0; first < options->resident; first += (u32)options->group)
			launch_group(player, first, entry);
		for (u32 slot = 0; slot < options->resident; slot++) {
			if (player->waves[slot].alive && player->waves[slot].ready <= encoder->time)
				step_wave(player, slot);
		}
		emit_executions(player);
		if (!player->alive && player->launched >= options->waves)
			break;
		encoder->time += encoder->dialect->cycles_per_step;
	}
}

void play_kernel(struct encoder *encoder, u64 entry, const struct play_options *options,
		 play_fetcher *fetch, play_observer *observe, void *context)
{
	struct player player = {
		.encoder = encoder,
		.options = options,
		.fetch = fetch,
		.observe = observe,
		.context = context,
		.random = (unsigned int)options->seed,
	};

	if (!options->group || !options->resident || options->resident % options->group ||
	    options->waves % options->group ||
	    options->resident > encoder->target->waves_per_simd ||
	    options->resident > MASKED_SLOTS || options->others > OTHERS_MAX ||
	    options->trips < 2) {
		encoder_fail(
			encoder,
			"play needs whole groups, waves that fit the SIMD, up to %d others and 2 trips or more",
			OTHERS_MAX);
		return;
	}
	player.waves = calloc(options->resident, sizeof(*player.waves));
	if (!player.waves) {
		encoder_fail(encoder, "out of memory");
		return;
	}
	run(&player, entry);
	for (u32 slot = 0; slot < options->resident; slot++)
		map_free(&player.waves[slot].meetings);
	free(player.waves);
}
