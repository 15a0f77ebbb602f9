// SPDX-License-Identifier: MIT
/*
 * Times the trips of loops. A trip opens whenever a wave runs a loop's head, and is timed if the
 * wave next gets there by a backward branch. Only then is it known that its instructions count, so
 * their sums are differences of the wave's running totals, and its history is read again to see
 * in which steps they kept the pipes busy.
 */
#include <string.h>

#include "analyze/index/build.h"
#include "analyze/pass/traced/loops.h"
#include "base/vector.h"

/* No more of a wave's history is kept for a trip. In longer ones, overlaps are estimated. */
#define LONGEST_MEASURED_TRIP 4096

/* Stretches in which a SIMD was in a loop are kept for trips of other waves to be joined with. */
#define MOST_STRETCHES 1024

#define CELLS 16384
#define TAG_SERIAL_SHIFT 40

/* A cell is fetched into the processor's cache this many words before it is needed. */
#define CELLS_AHEAD 16

/* CELLS over the golden ratio: its multiples stay as far apart as any can. */
#define CELL_SPACING 10125

/*
 * A word of the busy steps of one loop on one SIMD, so that two instructions in a step count once.
 * Cells are a cache: each loop and SIMD moves through them with time, from a place of its own. The
 * steps are added to the loop when the cell is needed for something else.
 */
struct cell {
	u64 tag; /* or 0 */
	u32 loop;
	u32 step_shift;
	u64 busy[PIPE_UNITS];
};

struct open_trip {
	u32 head;
	u64 epoch; /* of its wave; with another, there is no trip */
	u64 time;
	u64 number;
	u32 loop; /* or NO_INDEX, until one is timed */
	struct totals before;
};

struct loop_track {
	u64 epoch;   /* of the wave that last opened a trip */
	u64 counted; /* the number of its first instruction that is not in @totals yet */
	struct totals totals;
	u32 latest; /* of @trips */
	struct map index;
	VEC(struct open_trip) trips;
};

struct loops {
	struct loop_table table;
	u64 serials;
	u32 stream_serials;
	struct loop_track tracks[TRACE_TRACKS];
	struct cell cells[CELLS];
};

/* Adds the time from @begin to @end, and gives how much of it is new; or UINT64_MAX without memory. */
static u64 add_stretch(struct loop_simd *simd, u64 begin, u64 end)
{
	struct stretch *stretches = simd->stretches.items,
		       joined = { max(begin, simd->forgotten), end };
	u32 count = simd->stretches.count, after = count, first;
	u64 known = 0;

	if (joined.begin >= end)
		return 0;
	while (after && stretches[after - 1].begin > end)
		after--;
	for (first = after; first && stretches[first - 1].end >= joined.begin; first--) {
		known += stretches[first - 1].end - stretches[first - 1].begin;
		joined.begin = min(joined.begin, stretches[first - 1].begin);
		joined.end = max(joined.end, stretches[first - 1].end);
	}
	if (first == after && !vec_push(&simd->stretches))
		return UINT64_MAX;
	stretches = simd->stretches.items;
	if (after < count)
		memmove(stretches + first + 1, stretches + after,
			(count - after) * sizeof(*stretches));
	stretches[first] = joined;
	simd->stretches.count = first + 1 + count - after;

	if (simd->stretches.count == MOST_STRETCHES) {
		simd->stretches.count /= 2;
		simd->forgotten = stretches[MOST_STRETCHES / 2 - 1].end;
		memmove(stretches, stretches + MOST_STRETCHES / 2,
			MOST_STRETCHES / 2 * sizeof(*stretches));
	}
	return joined.end - joined.begin - known;
}

static __always_inline void empty_cell(struct loops *state, const struct cell *cell)
{
	if (!cell->tag)
		return;
#pragma GCC unroll 4
	for (u32 pipe = UNIT_VALU; pipe < PIPE_UNITS; pipe++)
		state->table.loops.items[cell->loop].busy[pipe] +=
			(u64)__builtin_popcountll(cell->busy[pipe]) << cell->step_shift;
}

/* @first is an empty cell for word 0 of the loop and SIMD. */
static __always_inline void mark_cell(struct loops *state, const struct cell *first, u64 word,
				      size_t pipe, u64 bits)
{
	u64 tag = first->tag + word;
	struct cell *cell = opaque(&state->cells[tag % CELLS]);

	if (unlikely(cell->tag != tag)) {
		empty_cell(state, cell);
		*cell = (struct cell){ .tag = tag,
				       .loop = first->loop,
				       .step_shift = first->step_shift };
		__builtin_prefetch(&state->cells[(tag + CELLS_AHEAD) % CELLS], true);
	}
	cell->busy[pipe] |= bits;
}

static __attribute__((noinline)) void mark_any(struct loops *state, const struct cell *first,
					       const struct wave_insn *insn)
{
	u32 left = insn->way.pipe == UNIT_MATRIX
			   ? 0
			   : min(insn->cost >> first->step_shift, CELLS * (u32)WORD_STEPS);

	for (u64 step = insn->issue >> first->step_shift; left;) {
		u32 count = min(left, WORD_STEPS - (u32)(step % WORD_STEPS));
		u64 bits = UINT64_MAX >> (WORD_STEPS - count) % WORD_STEPS;

		mark_cell(state, first, step / WORD_STEPS, insn->way.pipe,
			  bits << step % WORD_STEPS);
		left -= count;
		step += count;
	}
}

static __always_inline void count_insn(struct totals *totals, const struct wave_insn *insn)
{
	const struct outcome *outcome = insn->outcome;
	size_t unit = outcome->unit, cost = insn->cost, bytes = outcome->access_bytes;

	totals->insns[unit]++;
	totals->cycles[unit] += cost;
	totals->bytes[unit] += bytes;
}

/* Brings the track's totals up to instruction @number. */
static void count_until(struct loop_track *track, const struct traced_wave *wave, u64 number)
{
	for (const struct wave_insn *insn = wave_insn(wave, track->counted),
				    *end = wave_insn(wave, number);
	     insn < end; insn++)
		count_insn(&track->totals, insn);
	track->counted = number;
}

/* Marks the busy steps of some instructions. With @totals it counts them too, for little more. */
static __always_inline void mark_insns(struct loops *state, const struct cell *first,
				       const struct wave_insn *insn, const struct wave_insn *end,
				       struct totals *totals)
{
	const struct cell copy = { .tag = first->tag,
				   .loop = first->loop,
				   .step_shift = first->step_shift };
	u32 word_shift = first->step_shift + (u32)__builtin_ctz(WORD_STEPS);

	for (; insn < end; insn++) {
		if (totals)
			count_insn(totals, insn);
		if (likely(insn->way.is_plain))
			mark_cell(state, &copy, insn->reached >> word_shift, insn->way.pipe,
				  insn->busy_bits);
		else
			mark_any(state, first, insn);
	}
}

static struct loop_simd *find_simd(const struct worker *worker, struct loops *state,
				   struct loop *loop, const struct traced_wave *wave)
{
	struct loop_simd *simd = &loop->simds[wave->wave.simd % SIMDS_PER_CU];

	if (simd->stream != worker->stream + 1) {
		*simd = (struct loop_simd){ .stream = worker->stream + 1,
					    .first_tag = (++state->serials << TAG_SERIAL_SHIFT) +
							 state->stream_serials++ * CELL_SPACING %
								 CELLS,
					    .stretches = simd->stretches };
		simd->stretches.count = 0;
	}
	return simd;
}

static u64 vaddr_of(const struct worker *worker, u32 site)
{
	return worker->site_sums.sites.items[site].address.vaddr;
}

static struct loop *find_loop(struct worker *worker, struct loops *state, struct open_trip *trip,
			      const struct outcome *head, u32 latch)
{
	struct loop *loop = trip->loop == NO_INDEX
				    ? map_item(&state->table.loops, &state->table.index,
					       head->kernel, head->site, { 0 })
				    : &state->table.loops.items[trip->loop];

	if (!loop)
		return NULL;
	trip->loop = vec_index(&state->table.loops, loop);
	if (!loop->lengths.count || vaddr_of(worker, latch) > vaddr_of(worker, loop->latch)) {
		loop->kernel = head->kernel;
		loop->head = worker_name_site(worker, head->site);
		loop->latch = worker_name_site(worker, latch);
	}
	return loop;
}

static __always_inline int time_trip(struct worker *worker, struct loops *state,
				     struct open_trip *trip, const struct wave_batch *batch,
				     const struct insn_note *note)
{
	const struct traced_wave *wave = batch->wave;
	struct loop_track *track = &state->tracks[wave->wave.track];
	struct loop *loop = find_loop(worker, state, trip, batch->insns[note->index].outcome,
				      note->before->site);
	u64 number = batch->first + note->index, insns = number - trip->number;
	u64 length = note->time - min(trip->time, note->time), simd_cycles;
	u32 lanes = wave->wave.size ?: target_is_rdna(worker->target) ? 32 : 64;
	struct loop_simd *simd;

	if (!loop || histogram_add(&loop->lengths, length) ||
	    offer_example(worker, EXAMPLE_TRIP, wave, loop->head, length, trip->time, note->time))
		return -ENOMEM;
	simd = find_simd(worker, state, loop, wave);
	simd_cycles = add_stretch(simd, trip->time, trip->time + length);
	if (simd_cycles == UINT64_MAX)
		return -ENOMEM;
	loop->cycles += length;
	loop->simd_cycles += simd_cycles;
	loop->issue_cycles += insns << worker->step_shift;

	if (insns <= LONGEST_MEASURED_TRIP) {
		const struct cell first = { .tag = simd->first_tag,
					    .loop = trip->loop,
					    .step_shift = worker->step_shift };
		const struct wave_insn *counted = wave_insn(wave, track->counted);

		/* Those before the head of an inner loop are counted already. */
		mark_insns(state, &first, wave_insn(wave, trip->number), counted, NULL);
		mark_insns(state, &first, counted, wave_insn(wave, number), &track->totals);
		track->counted = number;
	} else {
		count_until(track, wave, number);
		for (u32 pipe = 0; pipe < PIPE_UNITS; pipe++)
			loop->unmeasured[pipe] += track->totals.cycles[pipe] -
						  trip->before.cycles[pipe];
	}
	add_totals(&loop->totals, &track->totals, &trip->before, lanes);
	return 0;
}

/* NULL without memory. */
static struct open_trip *find_trip(struct loop_track *track, u32 head)
{
	struct open_trip *trip;

	if (track->latest < track->trips.count && track->trips.items[track->latest].head == head)
		return &track->trips.items[track->latest];
	trip = map_item(&track->trips, &track->index, head, 0, { .head = head });
	if (trip)
		track->latest = vec_index(&track->trips, trip);
	return trip;
}

static __always_inline int take_head(struct worker *worker, struct loops *state,
				     const struct wave_batch *batch, const struct insn_note *note)
{
	const struct outcome *head = batch->insns[note->index].outcome;
	struct loop_track *track = &state->tracks[batch->wave->wave.track];
	struct open_trip *trip = find_trip(track, head->site);
	u64 epoch = batch->wave->epoch, number = batch->first + note->index;

	if (!trip)
		return -ENOMEM;
	/* Totals matter only from a wave's first head on. */
	if (track->epoch != epoch)
		track->counted = number;
	if (trip->epoch != epoch)
		trip->loop = NO_INDEX;
	else if (came_backwards(worker, note->before, head) &&
		 worker_selects_time(worker, trip->time) &&
		 time_trip(worker, state, trip, batch, note))
		return -ENOMEM;
	if (track->counted < number)
		count_until(track, batch->wave, number);
	track->epoch = trip->epoch = epoch;
	trip->time = note->time;
	trip->number = number;
	trip->before = track->totals;
	return 0;
}

static __always_inline int take_heads(struct worker *worker, struct loops *state,
				      const struct wave_batch *batch)
{
	for_each_note(note, batch, NOTE_LOOP_HEAD) {
		if (batch->insns[note->index].outcome->selected &&
		    take_head(worker, state, batch, note))
			return -ENOMEM;
	}
	return 0;
}

static VECTOR_COPY int take_heads_quickly(struct worker *worker, struct loops *state,
					  const struct wave_batch *batch)
{
	return take_heads(worker, state, batch);
}

static int take_batch(struct worker *worker, void *state, const struct wave_batch *batch)
{
	return has_vectors() ? take_heads_quickly(worker, state, batch)
			     : take_heads(worker, state, batch);
}

static int settle(struct worker *worker, void *context, const struct round *round)
{
	struct loops *state = context;

	for (u32 i = 0; i < TRACE_TRACKS; i++) {
		struct traced_wave *wave = worker->tracks[i].wave;
		struct loop_track *track = &state->tracks[i];

		if (round->is_last) {
			map_free(&track->index);
			vec_free(&track->trips);
			state->stream_serials = 0;
		}
		if (!wave || track->epoch != wave->epoch)
			continue;
		if (wave_count(wave) - track->counted > LONGEST_MEASURED_TRIP)
			count_until(track, wave, wave_count(wave));
		wave_keep(wave, track->counted);
		vec_for_each(trip, &track->trips) {
			if (trip->epoch == wave->epoch &&
			    wave_count(wave) - trip->number <= LONGEST_MEASURED_TRIP)
				wave_keep(wave, trip->number);
		}
	}
	return 0;
}

static void free_loops(struct loop_table *table)
{
	vec_for_each(loop, &table->loops) {
		vec_free(&loop->lengths.bins);
		for (u32 simd = 0; simd < SIMDS_PER_CU; simd++)
			vec_free(&loop->simds[simd].stretches);
	}
	vec_free(&table->loops);
	map_free(&table->index);
}

static int join(struct pass *pass, void *states)
{
	struct loop_table all = { 0 };
	int err = 0;

	for (u32 i = 0; i < pass->worker_count; i++) {
		struct loops *state = (struct loops *)states + i;

		for (u32 cell = 0; state->table.loops.count && cell < CELLS; cell++)
			empty_cell(state, &state->cells[cell]);
		vec_for_each(loop, &state->table.loops)
			err = err ?: loops_merge(&all, &pass->workers[i], loop);
	}
	err = err ?: loops_publish(pass->profile, &all);
	free_loops(&all);
	return err;
}

static void free_state(void *context)
{
	struct loops *state = context;

	free_loops(&state->table);
	for (u32 track = 0; track < TRACE_TRACKS; track++) {
		map_free(&state->tracks[track].index);
		vec_free(&state->tracks[track].trips);
	}
}

const struct pass_analysis loop_analysis = {
	.parts = PROFILE_LOOPS,
	.state_size = sizeof(struct loops),
	.take_batch = take_batch,
	.settle = settle,
	.join = join,
	.free = free_state,
};
