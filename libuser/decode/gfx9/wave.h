/* SPDX-License-Identifier: MIT */
/*
 * The waves of gfx9's traced compute unit. An ISSUE token says when an instruction left, and opens
 * a record of it. A later INST says what it was, and closes the wave's oldest open record. A record
 * is released to the caller once its successor has closed, since that may still shorten it.
 */
#ifndef DECODE_GFX9_WAVE_H
#define DECODE_GFX9_WAVE_H

#include "decode/gfx9/token.h"

/* Real traces need 4, and one is kept free. More would push a busy unit out of the L1 cache. */
#define GFX9_RING 8

/* The category of a record that no INST has closed yet. */
#define CATEGORY_OPEN CATEGORY_COUNT

/* In place of a record's plain categories: it is a scaled MFMA. */
#define GFX9_PLAIN_ONCE_WIDENED BIT(CATEGORY_OPEN + 1)

enum gfx9_exit {
	GFX9_EXIT_BY_CODE,
	GFX9_EXIT_AWAITED, /* it wrote the PC, and the INST_PC has not come */
	GFX9_EXIT_KNOWN,
};

struct gfx9_record {
	u64 start, issue, end;
	struct gfx9_record *next; /* in its wave's ring */
	u32 site;
	u32 target;  /* the site that follows, with GFX9_EXIT_KNOWN */
	u16 plain;   /* a bit for each category with which it can be released as it is */
	u8 category; /* enum trace_category */
	u8 exit;     /* enum gfx9_exit */
};

enum gfx9_life {
	GFX9_ABSENT,
	GFX9_RUNNING,
	GFX9_SAVE_ASKED, /* still running */
	GFX9_SAVED,
	GFX9_RETURNING, /* restored or in a trap handler, until a write to the PC */
};

struct gfx9_span {
	enum wave_state state;
	u64 begin;
};

/* A finished span is held back, since s_endpgm may still cut it short. */
struct gfx9_spans {
	struct gfx9_span finished, current;
};

struct gfx9_wave {
	struct gfx9_record *head; /* the oldest that is not released yet */
	struct gfx9_record *open; /* the oldest that is open, or @tail */
	struct gfx9_record *tail; /* the first that is free */
	u64 latest;		  /* the latest end of its instructions, or its begin */
	u64 stall;		  /* where a stall began that no issue has ended; else GFX9_NEVER */
	u32 next_site;
	u8 track;

	/*
	 * Nearly always, @head is the only closed record, and each record has a step to itself and
	 * starts after all that were released. The quick way through issue.c relies on that.
	 */
	bool is_plain;
	bool had_insns;
	bool lost_data;
	bool has_gap; /* its lack of addresses has been explained */
	enum gfx9_life life;
	u32 late_pcs; /* INST_PC tokens to come, for records that could wait no longer */
	struct lane *lane;

	u64 earlier_stall;
	u64 message_stall; /* where the latest MESSAGE would have started */
	struct gfx9_record *ring;
	struct gfx9_spans *spans;
};

#define GFX9_NEVER UINT64_MAX

struct gfx9_simd {
	u64 last;    /* the time of its latest ISSUE token */
	u32 careful; /* the bits of ISSUE's codes that cannot take the quick way */
	struct gfx9_wave *waves;
};

struct gfx9_unit {
	struct trace_decoder *decoder;
	const u8 *token; /* the one being decoded, for messages */
	u32 phase;	 /* of the delay of INST tokens, which has to be estimated */
	bool wants_states;
	struct gfx9_simd simds[GFX9_SIMDS];
	struct gfx9_wave waves[TRACE_TRACKS];
	struct gfx9_spans spans[TRACE_TRACKS];
	struct gfx9_record rings[GFX9_SIMDS][GFX9_SLOTS][GFX9_RING];
};

static inline struct gfx9_record *gfx9_before(const struct gfx9_wave *wave,
					      struct gfx9_record *record)
{
	return record == wave->ring ? record + GFX9_RING - 1 : record - 1;
}

static inline bool gfx9_is_running(const struct gfx9_wave *wave)
{
	return wave->life == GFX9_RUNNING || wave->life == GFX9_SAVE_ASKED;
}

/* Ends @record by @limit, though it lasts at least one step. */
static inline void gfx9_clip(struct gfx9_record *record, u64 limit)
{
	record->end = min(record->end, max(limit, record->start + GFX9_STEP));
}

/* The first half of a scaled MFMA has no token, so its record takes the room that there is. */
static inline void gfx9_widen(struct gfx9_record *record, u64 earliest, u64 latest)
{
	if (record->start > earliest) {
		record->start -= GFX9_STEP;
		record->issue -= GFX9_STEP;
		if (record->end < latest)
			record->end += GFX9_STEP;
	} else if (record->end + GFX9_STEP <= latest) {
		record->end += GFX9_STEP;
	}
}

/* issue.c: the two tokens that nearly all the time goes to. False for one that is not valid. */
void gfx9_issue(struct gfx9_unit *unit, u32 token, u64 time);
bool gfx9_inst(struct gfx9_unit *unit, u32 token, u64 time);

/* Decodes a block up to its first token of another kind, or bad one. Gives the bytes used. */
size_t gfx9_run(struct gfx9_unit *unit, const u8 *bytes, struct gfx9_clock *clock);

/* release.c: from records to instructions. */

/* Gives @record the site @site, and those after it what follows from that. */
void gfx9_walk(struct gfx9_unit *unit, struct gfx9_wave *wave, struct gfx9_record *record,
	       u32 site);
u32 gfx9_site_after(struct gfx9_unit *unit, const struct gfx9_record *record);

/* These release the records that are final; the oldest; and all, at @time. */
void gfx9_release(struct gfx9_unit *unit, struct gfx9_wave *wave);
void gfx9_release_oldest(struct gfx9_unit *unit, struct gfx9_wave *wave);
void gfx9_release_all(struct gfx9_unit *unit, struct gfx9_wave *wave, u64 time);

void gfx9_gap(struct gfx9_unit *unit, enum gap_kind kind, u8 track, u64 time);

/* wave.c: what else happens to a wave. */
void gfx9_unit_start(struct gfx9_unit *unit, struct trace_decoder *decoder);
void gfx9_wave_begin(struct gfx9_unit *unit, struct gfx9_wave *wave, u64 time, u32 site);

/* @finished: it was seen to end. */
void gfx9_wave_end(struct gfx9_unit *unit, struct gfx9_wave *wave, u64 time, bool finished);
void gfx9_wave_lose_place(struct gfx9_unit *unit, struct gfx9_wave *wave, u64 time);
void gfx9_wave_set_pc(struct gfx9_unit *unit, struct gfx9_wave *wave, u64 pc);
void gfx9_wave_discard_issue(struct gfx9_unit *unit, struct gfx9_wave *wave);
void gfx9_wave_suspend(struct gfx9_unit *unit, struct gfx9_wave *wave, u64 time,
		       enum gfx9_life life);
void gfx9_wave_resume(struct gfx9_unit *unit, struct gfx9_wave *wave, u64 time);
void gfx9_wave_enter(struct gfx9_unit *unit, struct gfx9_wave *wave, enum wave_state state,
		     u64 time);

/* backend.c: starts a wave whose WAVE_START the trace does not hold. */
void gfx9_adopt_wave(struct gfx9_unit *unit, u32 track, u64 time);

#endif
