/* SPDX-License-Identifier: MIT */
/*
 * Traced waves, as the analyses of instructions see them. The decoder gives instructions in batches
 * of one wave, classify.c gives each its outcome and its times, and traced.c keeps them and passes
 * them on to the analyses.
 *
 * What involves several waves has to wait until all of them have got that far. So after each round
 * of a few thousand instructions the analyses are asked to settle what they can, and a wave's
 * instructions stay in its history for as long as one of them needs them.
 */
#ifndef ANALYZE_PASS_TRACED_TRACED_H
#define ANALYZE_PASS_TRACED_TRACED_H

#include "analyze/pass/in_flight.h"
#include "analyze/pass/pass.h"

/* A gfx9 SIMD has its turn to issue every four cycles. */
#define GFX9_STEP_SHIFT 2

/* A cycle is shared among up to 16 waves. This many parts divide evenly among any such number. */
#define PARTS_PER_CYCLE UINT64_C(720720)

/* What an analysis may want a note of. */
enum note_kind {
	NOTE_LOOP_HEAD = BIT(0),
	NOTE_LOAD_WAIT = BIT(1), /* for a vector load, or on gfx9 any vector access */
	NOTE_BARRIER = BIT(2),	 /* in its gap or its state */
	NOTE_ANY_WAIT = BIT(3),	 /* PROFILE_INDEX: it has a critical access of any kind */
};

/* In the order of a trace_insn's members, so that they can be added as a vector. */
struct insn_sums {
	u64 stall, latency, idle, hits;
};

static inline void add_insn_sums(struct cost *cost, const struct insn_sums *sums)
{
	cost_add(cost, &(struct cost){ .hits = sums->hits,
				       .latency = sums->latency,
				       .stall = sums->stall,
				       .idle = sums->idle });
}

/*
 * How an instruction goes through the hot loops. Nearly all are plain, and take the short way: the
 * outcome is selected, neither its gap nor its state is passive, and any busy steps lie in the word
 * where its state ends.
 */
struct insn_way {
	u16 queued; /* cycles of matrix work for which the top-down has yet to find steps */
	u8 pipe;    /* its unit, or UNIT_MATRIX if that is no pipe */
	bool is_plain;
};

/*
 * One way in which an instruction ran: in which kernel's waves, how they got there, and what held
 * them. It carries the sums of all such executions on one thread. Most instructions have just one.
 */
struct outcome {
	/* The two that came next most recently, which spares looking them up. Never NULL. */
	struct outcome *next[2];
	u32 decoder_site;
	u8 category;	     /* enum trace_category */
	u8 unit;	     /* enum unit */
	bool is_notable;     /* it touches a wait counter, or needs a note */
	u8 word_room;	     /* WORD_STEPS - 1 if it keeps a pipe busy from its issue on; else 0 */
	struct insn_way way; /* as far as the outcome tells */
	u8 notes;	     /* enum note_kind */
	bool selected;	     /* by the filter of kernels */
	u8 gap;		     /* enum bucket: the wave's state before the first attempt */
	u8 state;	     /* enum bucket: from then on */
	u8 reason;	     /* enum reason: a finer name for @state */
	u8 next_gap;	     /* enum bucket */
	u8 access_bytes;

	struct insn_sums sums;
	u64 gap_charge, state_charge, busy_charge; /* by the top-down, in parts of a cycle */

	/* These index the worker's site_sums. */
	u32 kernel; /* the entry of the wave's kernel */
	u32 site;
	u32 access; /* of a wait: its critical access, or NO_INDEX */
	struct raises raises;
};

#define BLOCK_OUTCOMES 2048U

static inline struct outcome *outcome_at(const struct outcomes *outcomes, u32 number)
{
	return &outcomes->blocks.items[number / BLOCK_OUTCOMES][number % BLOCK_OUTCOMES];
}

/* Between streams: packs them away, and leaves none to be found. Fails only with -ENOMEM. */
int outcomes_retire(struct worker *worker);
void outcomes_free(struct outcomes *outcomes);

/* A wave in such a state waits for others, and is charged only when no other is on its SIMD. */
static inline bool is_passive(enum bucket state)
{
	return state >= BUCKET_BARRIER;
}

/* Busy pipes are kept as bitmaps, with a bit for each step. */
#define WORD_STEPS 64

/*
 * An executed instruction. The states of a wave cover its life without overlap: from where the one
 * before had reached comes the outcome's gap, and then its state for the last @held cycles.
 */
struct wave_insn {
	u64 issue;
	u64 reached;
	u32 held;
	u32 cost; /* cycles for which it keeps its pipe busy; 0 if it has none */
	struct outcome *outcome;
	u64 busy_bits; /* if it is plain; none for matrix work */
	struct insn_way way;
};

static inline u64 state_begin(const struct wave_insn *insn)
{
	return insn->reached - insn->held;
}

/* More about a loop's head, a barrier or a wait for a load, so that nobody has to search for them. */
struct insn_note {
	u32 index;     /* in the batch */
	u8 kinds;      /* enum note_kind */
	u64 time, end; /* of its first attempt and its completion */
	u64 load_issue;
	const struct outcome *before;
	u64 reached_before;
};

struct traced_wave {
	struct trace_wave wave; /* as it began, and with its end once @ended */
	u32 dispatch;		/* in the stream's sums */
	bool ended;
	u32 serial;		/* PROFILE_INDEX: counts the traced waves of its stream */
	struct wave_past *past; /* until it has ended */
	u64 epoch;		/* unique on the thread, and new after each loss of data */

	/* Its instructions are numbered from 0, and these are the ones from @first on. Never NULL. */
	VEC(struct wave_insn) history;
	u64 first;
	u64 reached;	      /* by the newest; at first its begin */
	u64 last_issue;	      /* likewise */
	struct outcome *last; /* at first a stand-in for the launch; once @ended, for the ending */
	u64 needed;	      /* see wave_keep() */

	/* Only when instructions are listed: the top-down's charge for each in @history. */
	VEC(u64) charges;
	u64 charged; /* how many instructions have all of it */
};

static inline u64 wave_count(const struct traced_wave *wave)
{
	return wave->first + wave->history.count;
}

static inline struct wave_insn *wave_insn(const struct traced_wave *wave, u64 number)
{
	return wave->history.items + (number - wave->first);
}

/*
 * While settling: keeps @wave, and its instructions from @number on, for another round. An ended
 * wave that nobody keeps is gone.
 */
static inline void wave_keep(struct traced_wave *wave, u64 number)
{
	wave->needed = min(wave->needed, max(number, wave->first));
}

#define GFX9_WAVE_SIZE 64

/* The waves in each of its workgroups; 0 if the launch does not say. */
static inline u64 gfx9_group_waves(const struct trace_dispatch *launch)
{
	const u32 *size = launch->group_size;

	return DIV_ROUND_UP((u64)size[0] * size[1] * size[2], GFX9_WAVE_SIZE);
}

/* The newest instructions of one wave. */
struct wave_batch {
	struct traced_wave *wave;
	u64 first; /* the number of insns[0] */
	const struct wave_insn *insns;
	u32 count;
	const struct insn_note *notes;
	u32 note_count;
};

#define for_each_note(note, batch, kind)                                     \
	for (const struct insn_note *note = (batch)->notes,                  \
				    *notes_end = note + (batch)->note_count; \
	     note < notes_end; note++)                                       \
		if (note->kinds & (kind))

struct round {
	/*
	 * A wave may be silent for as long as it waits, while others run on. To bound memory, what
	 * happened before this time must be settled now, without the waves that are behind.
	 */
	u64 deadline;
	bool is_last; /* every wave has ended */
};

/* pass.c: each calls all the analyses. */
int pass_take_batch(struct worker *worker, const struct wave_batch *batch);
int pass_settle(struct worker *worker, const struct round *round);

/* outcomes.c: each gives NULL without memory. */

/* The outcome with the kernel, site, category, unit, gap, reason and access of @key. */
struct outcome *find_outcome(struct worker *worker, const struct outcome *key);

/* The outcome of @insn after @before, as far as the code tells. */
struct outcome *outcome_after(struct worker *worker, const struct outcome *before,
			      const struct trace_insn *insn);

/* classify.c */

/* What classifying a wave's next instruction needs to know of those before. */
struct wave_past {
	u64 lds_issue, smem_issue; /* of the latest of each, plus 1; 0 if there was none */
	struct in_flight in_flight;
};

/* Each fails only with -ENOMEM. */
int classify_begin(struct worker *worker, struct traced_wave *wave);
int classify_end(struct worker *worker, struct traced_wave *wave);

/*
 * Appends 1 to BATCH_INSNS instructions to the wave's history, and adds them to the sums of their outcomes
 * and their dispatch. Gives the number of @notes, which has room for @count, or -ENOMEM.
 */
int classify(struct worker *worker, struct traced_wave *wave, const struct trace_insn *insns,
	     u32 count, struct insn_note *notes);

/* loop_heads.c: 1 if a backward branch of its kernel leads to @site, 0 if none does, or -ENOMEM. */
int is_loop_head(struct site_sums *site_sums, const struct site_sum *site);

/* Whether a wave that ran @from and then @to has ended a trip of a loop. */
static inline bool came_backwards(const struct worker *worker, const struct outcome *from,
				  const struct outcome *to)
{
	const struct site_sum *sites = worker->site_sums.sites.items;

	return from->category == CATEGORY_JUMP && sites[from->site].insn.class == INSN_BRANCH &&
	       sites[to->site].address.vaddr <= sites[from->site].address.vaddr;
}

/* charges.c: makes the profile's sites, kernels and charges from every worker's outcomes. */
int join_outcomes(struct pass *pass, void *states);

#endif
