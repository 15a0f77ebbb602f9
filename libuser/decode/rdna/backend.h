/* SPDX-License-Identifier: MIT */
/*
 * The back end for gfx10, gfx11 and gfx12. A batch of tokens goes through these files in turn:
 *
 *   scan.c      finds the tokens and their times
 *   timing.c    works out when each instruction began and ended; this is the hot loop
 *   path.c      gives an instruction its address, wherever that takes more than a step
 *   wave.c      starts and ends waves
 *   backend.c   takes every other token
 */
#ifndef DECODE_RDNA_BACKEND_H
#define DECODE_RDNA_BACKEND_H

#include "decode/decoder.h"
#include "decode/rdna/scan.h"

#define RDNA_PLACES (RDNA_SIMDS * RDNA_SLOTS)

/* Instructions of one wave that can wait for their addresses. */
#define RDNA_MAX_HELD 256

#define NEVER UINT64_MAX

/* The moments from which a wave's next instruction may turn out to have been waiting. */
enum rdna_start {
	WHEN_STALLED, /* its latest READY, or NEVER if none has come since its last instruction */
	WHEN_DONE,    /* the end of its last instruction, or NEVER */
	WHEN_COUNT,
};

/* What the hot loop needs of a traced wave. */
struct rdna_timing {
	u64 starts[WHEN_COUNT];
	u64 last_ends[WHEN_COUNT]; /* of the latest instruction that began at each kind of start */
	u64 latest_end;		   /* of any of its instructions; at first, its begin */
	u32 site;		   /* of its next instruction, or of the first that is held */
	u32 quick;		   /* all ones while the hot loop may take its instructions */
	struct lane *lane;
	u64 padding; /* to a size that takes one shift to index */
};

/* What an op means for timing, laid out so that the hot loop needs no branch. */
struct rdna_step {
	u32 cycles;
	u16 fit;
	u8 start; /* enum rdna_start */
	u8 exit;  /* enum site_exit */
	u8 category;
} __attribute__((aligned(16)));

/* A timed instruction that has no address yet. */
struct held_insn {
	struct trace_insn insn;
	u64 offset;	  /* of its token */
	u64 previous_end; /* of the instruction before it, or NEVER */
	u16 fit;
};

struct state_span {
	u64 begin, end;
	enum wave_state state;
};

/* A wave's newest states, which may yet be joined or split. */
struct state_log {
	enum wave_state state;
	u64 since;
	u32 count;
	struct state_span spans[2];
};

enum graphics_stage {
	STAGE_PIXEL,
	STAGE_GEOMETRY,
	STAGE_HULL,
	STAGE_VERTEX,
	STAGE_COUNT,
};

/* Register writes run ahead of waves, so a stage's last few programs may all still start some. */
#define STAGE_HISTORY 4

/* A compute program is a candidate too. */
#define RDNA_MAX_CANDIDATES (STAGE_COUNT * STAGE_HISTORY + 1)

struct graphics_programs {
	struct program_address history[STAGE_COUNT][STAGE_HISTORY]; /* newest first */
	bool seen;
	bool dispatching; /* the graphics queue is launching a compute dispatch */
};

enum track_phase {
	TRACK_FREE,
	TRACK_RUNNING,
	TRACK_IN_HANDLER,
	TRACK_ENDED, /* but instructions still wait for a PC token */
};

/* The rest of a traced wave. Its track number is its slot. */
struct rdna_track {
	struct trace_wave wave;
	enum track_phase phase;
	u32 place;
	bool had_insns;
	bool explained; /* if it has no address, a gap has said why, or none needs to */
	bool awaits_pc; /* the held instructions start where a PC token will say */
	u32 stale_pcs;	/* PC tokens still to come for instructions that went out without them */
	u32 candidate_count; /* of start sites, while it is not known which one is the wave's */
	u32 candidates[RDNA_MAX_CANDIDATES];
	struct state_log states;
	u32 held_count;
	struct held_insn held[RDNA_MAX_HELD];
};

enum place_use {
	PLACE_FREE,
	PLACE_UNTRACED,
	PLACE_TRACED,
	PLACE_SAVED, /* its wave has been switched out, and may yet send an END */
};

struct realtime_sample {
	u64 time, value;
};

struct rdna {
	struct trace_decoder *decoder;
	u32 traced_simd; /* as a place, over RDNA_SLOTS */
	u64 header;	 /* the one that the steps and the traced SIMD come from */
	u64 quick_since; /* no wave that the hot loop takes last issued before this cycle */
	u64 last_loss;	 /* when data was last lost, or 0 */
	u64 walk_steps;	 /* that trial walks through the code have taken */
	struct rdna_timing timing[RDNA_SLOTS];
	struct graphics_programs graphics;
	struct realtime_sample realtime; /* held back, as the next may be merged into it */
	bool has_realtime;
	u64 realtime_unwrapped; /* the last as it came, with its wraps counted */

	u8 uses[RDNA_PLACES]; /* enum place_use */

	/* From here on, nothing is cleared between streams. */
	struct rdna_scan scan;
	struct rdna_step steps[RDNA_OP_COUNT];
	struct trace_wave waves[RDNA_PLACES];
	struct rdna_track tracks[RDNA_SLOTS];
};

static inline u32 rdna_field_of(const struct rdna *rdna, const struct rdna_token *token,
				enum rdna_field field)
{
	return (u32)rdna_get(&rdna->scan.format, field, token->word);
}

static inline u64 token_offset(const struct rdna_token *token)
{
	return token->at / 2;
}

static inline u8 rdna_cu(u32 array, u32 wgp)
{
	return (u8)(wgp + array * SECOND_ARRAY_CU);
}

/* timing.c */
void rdna_run_tokens(struct rdna *rdna, const struct rdna_token *token,
		     const struct rdna_token *end);
void rdna_load_steps(struct rdna *rdna);
void rdna_start_timing(struct rdna *rdna, u32 slot, u64 time, u32 site);
void rdna_end_insn(struct rdna *rdna, u32 slot, const struct rdna_token *token);

/* state.c: each does nothing unless states are wanted. */
void rdna_enter_state(struct rdna *rdna, u32 slot, enum wave_state state, u64 time);
void rdna_mark_barrier(struct rdna *rdna, u32 slot, u64 begin, u64 end);
void rdna_flush_states(struct rdna *rdna, u32 slot);

/* path.c */
void rdna_place_insn(struct rdna *rdna, u32 slot, const struct held_insn *insn);
void rdna_take_pc(struct rdna *rdna, u32 slot, u32 site);

/* Releases what is held, with the addresses to be had. What follows has none until a PC token. */
void rdna_lose_path(struct rdna *rdna, u32 slot);

/* wave.c */
void rdna_follow_header(struct rdna *rdna, u64 time);
void rdna_wave_start(struct rdna *rdna, const struct rdna_token *token);
void rdna_wave_end(struct rdna *rdna, const struct rdna_token *token);
void rdna_wave_pc(struct rdna *rdna, const struct rdna_token *token);
void rdna_enter_handler(struct rdna *rdna, u32 slot);
void rdna_leave_handler(struct rdna *rdna, u32 slot);
void rdna_lose_waves(struct rdna *rdna, u64 time);
void rdna_cut_waves(struct rdna *rdna, u64 time);

/* graphics.c */
void rdna_graphics_write(struct rdna *rdna, u32 reg, u32 value);
void rdna_list_candidates(struct rdna *rdna, struct rdna_track *track,
			  const struct program_address *compute);

/* backend.c: any token that is not an instruction or a READY. */
void rdna_take_other(struct rdna *rdna, const struct rdna_token *token);

/* cursor.c */
const char *rdna_unreadable_cause(const struct rdna_format *format, enum scan_stop stop);

/* list.c */
int rdna_list_tokens(struct trace_input *input, token_consumer *consume, void *context,
		     struct diag *diag);

#endif
