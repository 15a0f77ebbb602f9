// SPDX-License-Identifier: MIT
/*
 * Times the trips of loops. A trip opens whenever a wave runs a loop's head, and is timed if the
 * wave next gets there by a backward branch. Only then is it known that its instructions count, so
 * their sums are differences of the wave's running totals, and its history is read again to see
 * in which steps they kept the pipes busy.
 */
#include <string.h>

#include "analyze/histogram.h"
#include "analyze/pass/traced/traced.h"

/* No more of a wave's history is kept for a trip. In longer ones, overlaps are estimated. */
#define LONGEST_MEASURED_TRIP 4096

/* Stretches in which a SIMD was in a loop are kept for trips of other waves to be joined with. */
#define MOST_STRETCHES 1024

#define CELL_STEPS 64
#define CELLS 16384
#define TAG_SERIAL_SHIFT 40

/* CELLS over the golden ratio: its multiples stay as far apart as any can. */
#define CELL_SPACING 10125

struct totals {
	struct {
		u64 insns, cycles, bytes;
	} of[UNIT_COUNT];
};

/*
 * The busy steps of one loop on one SIMD, so that two instructions in a step count once. Cells are
 * a cache: each loop and SIMD moves through them with time, from a place of its own.
 */
struct cell {
	u64 tag;
	u64 busy[PIPE_UNITS - UNIT_VALU];
};

struct stretch {
	u64 begin, end;
};

struct loop_simd {
	u32 stream; /* counted from 1; what follows is of that one */
	u32 first_cell;
	u64 serial;
	u64 forgotten;		       /* the end of the last stretch that was dropped */
	VEC(struct stretch) stretches; /* in order, and apart */
};

struct loop {
	u32 kernel, head, latch; /* in the worker's site_sums; when joined, in the profile */
	u64 cycles;
	u64 simd_cycles;
	u64 issue_cycles;
	struct totals totals;
	u64 measured[PIPE_UNITS]; /* the cycles in @totals whose overlaps are known... */
	u64 busy[PIPE_UNITS];	  /* ...and their union */
	struct histogram lengths;
	struct loop_simd simds[SIMDS_PER_CU];
};

struct open_trip {
	u64 epoch; /* of its wave; with another, there is no trip */
	u64 time;
	u64 number;
	u32 loop; /* or NO_INDEX, until one is timed */
	struct totals before;
};

struct loop_track {
	u64 epoch; /* of the wave that last opened a trip */
	struct totals totals;
	struct map index;
	VEC(struct open_trip) trips;
};

struct loop_table {
	struct map index;
	VEC(struct loop) loops;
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

/* Marks @bits of the cell that holds @step, and gives how many of them were busy already. */
static __always_inline u32 mark_cell(struct loops *state, const struct loop_simd *simd,
				     enum unit unit, u64 step, u64 bits)
{
	struct cell *cell = &state->cells[(simd->first_cell + step / CELL_STEPS) % CELLS];
	u64 tag = (simd->serial << TAG_SERIAL_SHIFT) + step / CELL_STEPS, shared;

	if (unlikely(cell->tag != tag))
		*cell = (struct cell){ .tag = tag };
	shared = cell->busy[unit - UNIT_VALU] & bits;
	cell->busy[unit - UNIT_VALU] |= bits;
	return likely(!shared) ? 0 : (u32)__builtin_popcountll(shared);
}

/* Takes from the loop's busy cycles those that two instructions share. Matrix ones never do. */
static __attribute__((noinline)) void measure_busy(struct loops *state, struct loop *loop,
						   const struct loop_simd *of,
						   const struct wave_insn *insn,
						   const struct wave_insn *end, u32 shift)
{
	const struct loop_simd simd = *of;

	for (; insn < end; insn++) {
		u32 unit = insn->outcome->unit, left = insn->cost >> shift, shared = 0;
		u64 step = insn->issue >> shift;

		if (unit == UNIT_MATRIX)
			continue;
		if (likely(left == 1)) {
			shared = mark_cell(state, &simd, unit, step, BIT_ULL(step % CELL_STEPS));
			left = 0;
		}
		for (left = min(left, CELLS * (u32)CELL_STEPS); left;) {
			u32 count = min(left, CELL_STEPS - (u32)(step % CELL_STEPS));
			u64 bits = UINT64_MAX >> (CELL_STEPS - count) % CELL_STEPS;

			shared += mark_cell(state, &simd, unit, step, bits << step % CELL_STEPS);
			left -= count;
			step += count;
		}
		if (unlikely(shared))
			loop->busy[unit] -= (u64)shared << shift;
	}
}

static struct loop_simd *find_simd(const struct worker *worker, struct loops *state,
				   struct loop *loop, const struct traced_wave *wave)
{
	struct loop_simd *simd = &loop->simds[wave->wave.simd % SIMDS_PER_CU];

	if (simd->stream != worker->stream + 1) {
		*simd = (struct loop_simd){ .stream = worker->stream + 1,
					    .first_cell = state->stream_serials++ * CELL_SPACING %
							  CELLS,
					    .serial = ++state->serials,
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
				    ? keyed_item(&state->table.loops, &state->table.index,
						 head->kernel, head->site)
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

static int time_trip(struct worker *worker, struct loops *state, struct open_trip *trip,
		     const struct wave_batch *batch, const struct insn_note *note)
{
	const struct traced_wave *wave = batch->wave;
	const struct totals *now = &state->tracks[wave->wave.track].totals;
	struct loop *loop = find_loop(worker, state, trip, batch->insns[note->index].outcome,
				      note->before->site);
	u64 insns = batch->first + note->index - trip->number;
	u64 length = note->time - min(trip->time, note->time), simd_cycles;
	u32 lanes = wave->wave.size ?: target_is_rdna(worker->target) ? 32 : 64;
	bool measures = insns <= LONGEST_MEASURED_TRIP;
	struct loop_simd *simd;

	if (!loop || histogram_add(&loop->lengths, length))
		return -ENOMEM;
	simd = find_simd(worker, state, loop, wave);
	simd_cycles = add_stretch(simd, trip->time, trip->time + length);
	if (simd_cycles == UINT64_MAX)
		return -ENOMEM;
	loop->cycles += length;
	loop->simd_cycles += simd_cycles;
	loop->issue_cycles += insns << worker->step_shift;

	for (u32 unit = 0; unit < UNIT_COUNT; unit++)
		loop->totals.of[unit].insns += now->of[unit].insns - trip->before.of[unit].insns;
	for (u32 pipe = 0; pipe < PIPE_UNITS; pipe++) {
		u64 cycles = now->of[pipe].cycles - trip->before.of[pipe].cycles;

		loop->totals.of[pipe].cycles += cycles;
		loop->totals.of[pipe].bytes += (now->of[pipe].bytes - trip->before.of[pipe].bytes) *
					       lanes;
		loop->measured[pipe] += measures ? cycles : 0;
		loop->busy[pipe] += measures ? cycles : 0;
	}
	if (measures)
		measure_busy(state, loop, simd, wave_insn(wave, trip->number),
			     &batch->insns[note->index], worker->step_shift);
	return 0;
}

static bool came_backwards(const struct worker *worker, const struct outcome *from,
			   const struct outcome *to)
{
	const struct site_sum *sites = worker->site_sums.sites.items;

	return from->category == CATEGORY_JUMP && sites[from->site].insn.class == INSN_BRANCH &&
	       sites[to->site].address.vaddr <= sites[from->site].address.vaddr;
}

static int take_head(struct worker *worker, struct loops *state, const struct wave_batch *batch,
		     const struct insn_note *note)
{
	const struct outcome *head = batch->insns[note->index].outcome;
	struct loop_track *track = &state->tracks[batch->wave->wave.track];
	struct open_trip *trip = keyed_item(&track->trips, &track->index, head->site, 0);
	u64 epoch = batch->wave->epoch;

	if (!trip)
		return -ENOMEM;
	if (trip->epoch != epoch)
		trip->loop = NO_INDEX;
	else if (came_backwards(worker, note->before, head) &&
		 worker_selects_time(worker, trip->time) &&
		 time_trip(worker, state, trip, batch, note))
		return -ENOMEM;
	track->epoch = trip->epoch = epoch;
	trip->time = note->time;
	trip->number = batch->first + note->index;
	trip->before = track->totals;
	return 0;
}

static void add_to_totals(struct totals *totals, const struct wave_insn *insn,
			  const struct wave_insn *end)
{
	for (; insn < end; insn++) {
		const struct outcome *outcome = insn->outcome;

		totals->of[outcome->unit].insns++;
		totals->of[outcome->unit].cycles += insn->cost;
		totals->of[outcome->unit].bytes += outcome->access_bytes;
	}
}

/* Totals matter only from a wave's first head on. */
static int take_batch(struct worker *worker, void *context, const struct wave_batch *batch)
{
	struct loops *state = context;
	struct loop_track *track = &state->tracks[batch->wave->wave.track];
	const struct wave_insn *counted = batch->insns;

	for (const struct insn_note *note = batch->notes; note < batch->notes + batch->note_count;
	     note++) {
		const struct wave_insn *insn = &batch->insns[note->index];

		if (!insn->outcome->is_loop_head || !insn->outcome->selected)
			continue;
		if (track->epoch == batch->wave->epoch)
			add_to_totals(&track->totals, counted, insn);
		counted = insn;
		if (take_head(worker, state, batch, note))
			return -ENOMEM;
	}
	if (track->epoch == batch->wave->epoch)
		add_to_totals(&track->totals, counted, batch->insns + batch->count);
	return 0;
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
		vec_for_each(trip, &track->trips) {
			if (trip->epoch == wave->epoch &&
			    wave_count(wave) - trip->number <= LONGEST_MEASURED_TRIP)
				wave_keep(wave, trip->number);
		}
	}
	return 0;
}

static int merge_loop(struct loop_table *all, const struct worker *worker, const struct loop *loop)
{
	u32 kernel = joined_kernel(worker, loop->kernel), head = joined_site(worker, loop->head);
	struct loop *sum = keyed_item(&all->loops, &all->index, kernel, head);

	if (!sum)
		return -ENOMEM;
	sum->kernel = kernel;
	sum->head = head;
	sum->latch = max(sum->latch, joined_site(worker, loop->latch));
	sum->cycles += loop->cycles;
	sum->simd_cycles += loop->simd_cycles;
	sum->issue_cycles += loop->issue_cycles;
	for (u32 unit = 0; unit < UNIT_COUNT; unit++) {
		sum->totals.of[unit].insns += loop->totals.of[unit].insns;
		sum->totals.of[unit].cycles += loop->totals.of[unit].cycles;
		sum->totals.of[unit].bytes += loop->totals.of[unit].bytes;
	}
	for (u32 pipe = 0; pipe < PIPE_UNITS; pipe++) {
		sum->measured[pipe] += loop->measured[pipe];
		sum->busy[pipe] += loop->busy[pipe];
	}
	return histogram_merge(&sum->lengths, &loop->lengths);
}

static int compare_loops(const void *first, const void *second)
{
	const struct loop *a = first, *b = second;

	return cmp_int(a->kernel, b->kernel) ?: cmp_int(b->cycles, a->cycles) ?: cmp_int(a->head, b->head);
}

/* Trips that were too long to measure are taken to overlap as the kernel's other trips do. */
static int publish_kernel(struct profile *profile, const struct loop *first, const struct loop *end)
{
	double measured[PIPE_UNITS] = { 0 }, busy[PIPE_UNITS] = { 0 };

	for (const struct loop *loop = first; loop < end; loop++) {
		for (u32 pipe = 0; pipe < PIPE_UNITS; pipe++) {
			measured[pipe] += (double)loop->measured[pipe];
			busy[pipe] += (double)loop->busy[pipe];
		}
	}
	for (const struct loop *loop = first; loop < end; loop++) {
		struct profile_loop out = {
			.kernel = loop->kernel,
			.head = loop->head,
			.latch = loop->latch,
			.trips = loop->lengths.count,
			.cycles = loop->cycles,
			.median_cycles = histogram_median(&loop->lengths),
			.at_once = loop->simd_cycles
					   ? (double)loop->cycles / (double)loop->simd_cycles
					   : 1,
			.lds_bytes = loop->totals.of[UNIT_LDS].bytes,
			.vmem_bytes = loop->totals.of[UNIT_VMEM].bytes,
		};

		for (u32 unit = 0; unit < UNIT_COUNT; unit++)
			out.insns[unit] = loop->totals.of[unit].insns;
		for (u32 pipe = 0; pipe < PIPE_UNITS; pipe++) {
			double rest = (double)(loop->totals.of[pipe].cycles - loop->measured[pipe]);

			rest *= measured[pipe] > 0 ? busy[pipe] / measured[pipe] : 1;
			out.floors[pipe] = out.at_once * ((double)loop->busy[pipe] + rest) /
					   (double)out.trips;
		}
		out.floors[LIMIT_ISSUE] = (double)loop->issue_cycles / (double)out.trips;
		for (u32 limit = 0; limit < LIMIT_COUNT; limit++)
			out.limit = out.floors[limit] > out.floors[out.limit] ? limit : out.limit;
		if (vec_add(&profile->loops, out))
			return -ENOMEM;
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
		vec_for_each(loop, &((struct loops *)states)[i].table.loops)
			err = err ?: merge_loop(&all, &pass->workers[i], loop);
	}
	vec_sort(&all.loops, compare_loops);
	for (u32 first = 0, end = 0; !err && first < all.loops.count; first = end) {
		while (end < all.loops.count &&
		       all.loops.items[end].kernel == all.loops.items[first].kernel)
			end++;
		err = publish_kernel(pass->profile, all.loops.items + first, all.loops.items + end);
	}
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
