/* SPDX-License-Identifier: MIT */
/*
 * A thread trace as events: waves, their timed instructions, and what happened around them.
 * The caller pulls them in one pass; memory follows the code that ran, not the trace's length.
 *
 * Times are shader cycles from the start of the stream. A wave's events are in order: its begin,
 * its instructions and states, its end. Those of different waves interleave in no promised order.
 */
#ifndef DECODE_TRACE_H
#define DECODE_TRACE_H

#include "code/cache.h"
#include "code/isa/isa.h"

/* Waves traced by instruction that can be alive at once. */
#define TRACE_TRACKS 64

/* The most instructions in one event. */
#define BATCH_INSNS 256

/* A round has about this many: few enough to stay in the L2 cache. */
#define ROUND_INSNS 4096

/* gfx9's in-trace counters. */
#define TRACE_BANKS 4
#define TRACE_BANK_COUNTERS 4

/* What the hardware says of an instruction. The numbers are those of AMD's viewer. */
enum trace_category {
	CATEGORY_NONE,
	CATEGORY_SMEM,
	CATEGORY_SALU,
	CATEGORY_VMEM,
	CATEGORY_FLAT,
	CATEGORY_LDS,
	CATEGORY_VALU,
	CATEGORY_JUMP,
	CATEGORY_NEXT,
	CATEGORY_IMMED,
	CATEGORY_CONTEXT,
	CATEGORY_MESSAGE,
	CATEGORY_BVH,
	CATEGORY_COUNT,
};

/* An instruction that a decoder has met. Sites are numbered densely, and 0 has no address. */
struct trace_site {
	struct code_address address;
	struct insn insn;
};

#define NO_SITE 0

/* One executed instruction. Counts of cycles stop at UINT32_MAX. */
struct trace_insn {
	u64 time;     /* of the first attempt */
	u32 stall;    /* it issued at time + stall */
	u32 duration; /* it completed at time + duration */
	u32 idle;     /* the gap before @time, after all that its wave had done */
	u32 site;
	u8 track;    /* its wave's */
	u8 category; /* enum trace_category */
};

#define NO_TRACK UINT8_MAX

struct trace_wave {
	u64 begin;
	u64 end;      /* at its end only */
	u32 site;     /* where it starts; on the graphics queue, the end may know better */
	u32 dispatch; /* a trace_dispatch's index, or NO_INDEX */
	u8 cu;	      /* RDNA: the workgroup processor, plus 128 in the second shader array */
	u8 simd;
	u8 slot;
	u8 track;	 /* its slot among the traced ones, below TRACE_TRACKS; else NO_TRACK */
	u8 size;	 /* 32 or 64 lanes, or 0 if not known */
	bool incomplete; /* at its end: the stream did not hold all of its life */
};

enum wave_state {
	STATE_EMPTY,
	STATE_IDLE,
	STATE_EXECUTING,
	STATE_WAITING,
	STATE_STALLED,
	STATE_COUNT,
};

struct trace_state {
	u64 duration;
	u8 track;
	u8 state; /* enum wave_state */
};

/* A compute dispatch. It comes before its waves. */
struct trace_dispatch {
	u32 index; /* counts from 0 in the stream; every engine sees every dispatch */
	u32 site;  /* the kernel's entry */
	u64 pc;
	u32 group_size[3];
	u32 rsrc1, rsrc2; /* COMPUTE_PGM_RSRC1 and 2 */
	u8 me, pipe;
};

enum marker_kind {
	MARKER_EVENT, /* RGP: a draw, dispatch or copy */
	MARKER_COMMAND_BUFFER_BEGIN,
	MARKER_COMMAND_BUFFER_END,
	MARKER_BARRIER_BEGIN,
	MARKER_BARRIER_END,
	MARKER_LABEL_PUSH,
	MARKER_LABEL_POP,
	MARKER_LABEL, /* a single point */
	MARKER_API_BEGIN,
	MARKER_API_END,
	MARKER_PIPELINE_BIND,
	MARKER_OTHER,	  /* an RGP marker of another kind */
	MARKER_CODE_LOAD, /* ROCm */
	MARKER_CODE_UNLOAD,
	MARKER_KIND_COUNT,
};

struct trace_marker {
	enum marker_kind kind;
	const char *name;  /* the label, or the API call; may be empty */
	u64 id;		   /* of the event, command buffer, pipeline or code object */
	u64 address, size; /* of a code object */
	u32 grid[3];	   /* of a dispatch event, where given */
	u8 me, pipe;
	bool preloaded; /* of a code object: it was there before the trace began */
};

enum gap_kind {
	GAP_DATA_LOST, /* the hardware dropped tokens */
	GAP_BAD_TOKEN, /* nothing from here to the end of the stream can be read */
	GAP_MISFIT,    /* a wave's tokens do not fit its code */
	GAP_NO_CODE,   /* a wave is at an address with no code object */
	GAP_KIND_COUNT,
};

struct trace_gap {
	enum gap_kind kind;
	u64 offset; /* in the stream */
	u8 track;   /* NO_TRACK: the whole stream */
};

/* All the runs of one instruction, from an input that has no times. */
struct trace_totals {
	u32 site;
	u64 hits, latency, stall, idle;
};

enum trace_event_kind {
	TRACE_INSNS,
	TRACE_WAVE_BEGIN,
	TRACE_WAVE_END,
	TRACE_STATE,
	TRACE_DISPATCH,
	TRACE_MARKER,
	TRACE_REALTIME,	   /* the GPU's realtime clock at this cycle, unwrapped */
	TRACE_OTHER_SIMD,  /* a memory instruction of the neighbouring SIMD */
	TRACE_SHADER_DATA, /* s_ttracedata */
	TRACE_COUNTERS,	   /* gfx9's in-trace counters */
	TRACE_GAP,
	TRACE_TOTALS,
	TRACE_CHECKPOINT, /* see trace_resume(); each stream begins with one */
	TRACE_ROUND,	  /* all that has been decoded has now been delivered */
	TRACE_EVENT_KIND_COUNT,
};

/* What it points to lasts until the next call of trace_next(). */
struct trace_event {
	enum trace_event_kind kind;
	u64 time; /* not for instructions, which have their own */
	union {
		struct {
			const struct trace_insn *items;
			u32 count;
		} insns;
		struct trace_wave wave;
		struct trace_state state;
		struct trace_dispatch dispatch;
		struct trace_marker marker;
		u64 realtime;
		struct {
			u32 cycles;
			u8 cu;
			u8 category;
		} other_simd;
		struct {
			u32 value;
			u8 cu, simd, slot;
		} shader_data;
		struct {
			u16 values[TRACE_BANK_COUNTERS];
			u8 cu, bank;
		} counters;
		struct trace_gap gap;
		struct trace_totals totals;
		u32 checkpoint;
	};
};

/* What a stream held. It is whole once trace_next() has returned 0, whatever was wanted. */
struct trace_summary {
	u64 cycles;
	u64 waves;
	u64 traced_waves;  /* with at least one instruction */
	u64 silent_waves;  /* with none, though their whole life was on the traced unit */
	u64 untimed_waves; /* of those: their code has instructions that leave tokens */
	u64 incomplete_waves;
	u64 rows;
	u64 unresolved_rows; /* with no address */
	u64 dispatches;
	u64 event_markers;
	u64 gaps[GAP_KIND_COUNT];
	u64 realtime_hz; /* if the stream gives it */

	u64 summed_insns;  /* that it has only as totals */
	bool lacks_stalls; /* those totals have no stall or idle cycles */
};

/* Belongs to one thread, and decodes one stream after another. Its sites outlast the streams. */
struct trace_decoder;

/* With no @code, nothing has an address. NULL without memory. */
struct trace_decoder *trace_decoder_new(const struct capture *capture, struct code_cache *code);
void trace_decoder_free(struct trace_decoder *decoder);

/* How much of a stream to read at once, if less than the default. It changes no result. */
void trace_set_read_size(struct trace_decoder *decoder, size_t bytes);

/* Passes over instructions as if the stream had none, for the summary too. Several times quicker. */
#define TRACE_SKIM BIT(TRACE_EVENT_KIND_COUNT)

/*
 * Gives each TRACE_INSNS the instructions of a single wave. They then keep their order only with
 * that wave's other events, gaps, checkpoints and rounds.
 */
#define TRACE_BY_WAVE BIT(TRACE_EVENT_KIND_COUNT + 1)

/*
 * @wanted has BIT(kind) for each kind of event to deliver, and may have the flags above. @diag serves
 * until the next start.
 */
int trace_start(struct trace_decoder *decoder, u32 stream, u32 wanted, struct diag *diag);

/*
 * Gives 1 with an event, 0 at the end, or a negative errno. Damage is no failure: it becomes a
 * gap, and one message for the stream that names file, offset and cause.
 */
int trace_next(struct trace_decoder *decoder, const struct trace_event **event);

/* Roughly how many bytes of a stream lie between two checkpoints, if those are wanted. */
void trace_set_checkpoint_spacing(struct trace_decoder *decoder, u64 bytes);

/*
 * Goes back to one of this decoder's checkpoints. trace_next() then repeats the events from there
 * up to the next checkpoint. @source has the stream's bytes: its own, or a copy that is quicker to seek.
 */
int trace_resume(struct trace_decoder *decoder, u32 number, const struct source *source,
		 struct diag *diag);

const struct trace_summary *trace_summary(const struct trace_decoder *decoder);

struct trace_site trace_site(const struct trace_decoder *decoder, u32 site);

/* NO_INDEX if the decoder has not met it. */
u32 trace_find_site(const struct trace_decoder *decoder, struct code_address address);

const char *trace_category_name(enum trace_category category); /* "VALU" */
const char *wave_state_name(enum wave_state state);	       /* "executing" */
const char *marker_kind_name(enum marker_kind kind);	       /* "pipeline_bind" */
const char *gap_kind_name(enum gap_kind kind);		       /* "data_lost" */

#endif
