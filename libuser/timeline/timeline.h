/* SPDX-License-Identifier: MIT */
/*
 * Waves against time, for every front end. The whole run is a lane for each compute unit, in
 * nanoseconds. A stretch is a part of one stream in its own cycles, down to single instructions.
 * It is decoded on demand from the checkpoints that the analysis left.
 *
 * A timeline belongs to one thread. Failures are negative errnos, with the reason in the analysis's
 * diag. docs/internals/timeline.md has the rules.
 */
#ifndef TIMELINE_TIMELINE_H
#define TIMELINE_TIMELINE_H

#include "analyze/index/index.h"
#include "view/analysis.h"

/* What the analysis must have been built with. */
#define TIMELINE_PARTS (PROFILE_INDEX | PROFILE_LOOPS | PROFILE_BARRIERS)

/* One compute unit (on RDNA, a workgroup processor) over all the windows of its input. */
struct timeline_cu {
	u32 origin, device, engine;
	u8 cu;
	bool is_traced; /* it has instructions, so stretches can be opened on it */
	char name[32];	/* "SE 0 CU 1" */
	VEC(u32) streams;
};

enum timeline_scope {
	SCOPE_SIMD,
	SCOPE_WORKGROUP, /* where that is not known, as on RDNA, the SIMD */
	SCOPE_CU,	 /* every traced wave */
};

/* Where to look. Copy one and change its times to pan or zoom. */
struct timeline_place {
	u32 stream;
	u64 begin, end; /* cycles */
	enum timeline_scope scope;
	/*
	 * The serial of the wave whose SIMD or workgroup is shown. If that is NO_INDEX or is not alive
	 * then, the wave of @simd that is there longest stands in.
	 */
	u32 wave;
	u8 simd;
	u32 loop; /* in the profile: the one whose trips are stepped through; or NO_INDEX */
};

enum highlight_kind {
	HIGHLIGHT_MEDIAN_TRIP, /* of the kernel's main loop */
	HIGHLIGHT_SLOWEST_TRIP,
	HIGHLIGHT_BARRIER, /* the longest wait for a late wave */
	HIGHLIGHT_WAVE,	   /* the life of a typical one */
};

/* A stretch that is worth a look. */
struct timeline_highlight {
	struct timeline_place place;
	enum highlight_kind kind;
	u32 kernel;
	const char *title; /* "the median trip of the loop at 0x1a00" */
};

struct timeline {
	struct analysis *analysis;
	const struct profile *profile; /* its dispatches are the whole run's first lane */
	u64 begin_ns, end_ns;	       /* of the waves and samples that the filter lets through */
	bool has_run;		       /* there are some */
	VEC(struct timeline_cu) cus;
	VEC(struct timeline_highlight) highlights; /* the most telling first: open on that one */
	const char *why_no_stretch; /* the cause and remedy if there is no highlight; else NULL */
	struct pool pool;
};

/* Reads no trace. Leaves @timeline fit to close. */
int timeline_open(struct timeline *timeline, struct analysis *analysis);
void timeline_close(struct timeline *timeline);

/* The whole run. */

u64 timeline_ns(const struct timeline *timeline, u32 stream, u64 cycle);

/* The mean number of waves on @cu in each of @count equal steps. */
void timeline_cu_waves(const struct timeline *timeline, const struct timeline_cu *cu, u64 begin_ns,
		       u64 end_ns, double *waves, u32 count);

/* The same for the dispatches of one of the profile's kernels. */
void timeline_kernel_dispatches(const struct timeline *timeline, u32 kernel, u64 begin_ns,
				u64 end_ns, double *dispatches, u32 count);

struct timeline_life {
	u64 begin_ns, end_ns;
	u32 kernel; /* in the profile, or NO_INDEX */
	u8 simd, slot;
	bool is_traced;
};

/* Gives each wave of @cu to @take. False, with no call, if there were too many to keep singly. */
bool timeline_cu_lives(const struct timeline *timeline, const struct timeline_cu *cu,
		       void (*take)(void *context, const struct timeline_life *life),
		       void *context);

/* The stretch of that time on @cu, or if it is NULL or not traced on one that is. False if none. */
bool timeline_place_at(const struct timeline *timeline, const struct timeline_cu *cu, u64 begin_ns,
		       u64 end_ns, struct timeline_place *place);

/* The median trip of one of the profile's loops. */
bool timeline_place_of_loop(const struct timeline *timeline, u32 loop,
			    struct timeline_place *place);

/* Finding needs PROFILE_SEARCH. Each gives 1 and moves @place, 0 if nothing is there, or a failure. */

enum timeline_direction {
	TIMELINE_BACK = -1,
	TIMELINE_NEAR, /* the first from there on, else the last before */
	TIMELINE_ON,
};

/* To the next or previous trip of the place's loop: its wave's, or else another's. */
int timeline_step_trip(struct timeline *timeline, struct timeline_place *place,
		       enum timeline_direction direction);

/*
 * To a run of the instruction at @address. Starts from *@time in the place's wave, and goes on to
 * other waves and streams. Then *@time and @place->wave name the instruction, for
 * stretch_find_insn(). The place keeps its length.
 */
int timeline_find_code(struct timeline *timeline, struct timeline_place *place, u64 *time,
		       struct code_address address, enum timeline_direction direction);

/* A stretch. Its items refer to each other by index, and NO_INDEX is none. */

struct stretch_wave {
	u32 serial;    /* counts the traced waves of its stream */
	u32 kernel;    /* in the profile */
	u64 dispatch;  /* its number, or NO_DISPATCH */
	u32 workgroup; /* counted among its dispatch's on this compute unit */
	u8 simd, slot;
	char name[16]; /* "wave 2.0": its SIMD and slot */
	u32 lane;      /* NO_INDEX outside the place's scope */
	u32 first_insn, insn_count;
};

struct stretch_insn {
	struct timed_insn
		timed; /* analyze/index/index.h: its address, times, states and awaited load */
	u32 wave;
	u32 load;    /* the awaited access, if it lies in the stretch */
	u32 episode; /* of a barrier whose late wave is known */
};

/* One barrier of one workgroup. */
struct stretch_episode {
	struct code_address address; /* at which the late wave arrived */
	u64 first_arrival, last_arrival, release;
	u32 waves;
	bool is_in_scope; /* one of those has a lane */
	u64 cycles;	  /* that the others waited for the late wave, summed */
	u32 late_wave;	  /* it may have no lane */
	u32 late_insn;	  /* its barrier, if that lies in the stretch */
	/* As in 'report --by barrier': @cycles by what it was doing, and the largest of those. */
	u64 states[BUCKET_COUNT];
	enum bucket late_state;
	struct timed_insn longest; /* the instruction that held it longest in that state */
};

/*
 * An instruction makes up to three spans in its wave's lane: its gap, its state, and the step in
 * which it issued, under its pipe's name. A pipe's lane has a span for each that keeps it busy.
 */
struct stretch_span {
	u64 begin, end;
	u32 insn; /* NO_INDEX for a wave's ending, or for one that issued before the stretch */
	u32 wave;
	u8 state; /* enum bucket */
};

/* A wave slot, which holds one wave after another, or a pipe of the place's SIMD. */
struct stretch_lane {
	bool is_pipe;
	char name[16];			/* "wave 2.0", "matrix" */
	VEC(struct stretch_span) spans; /* in order, apart, and cut to the stretch */
};

struct stretch {
	struct timeline_place place; /* as it came out: its wave, SIMD, scope and end may differ */
	bool is_cut;		     /* it ends early, to stay within the limit */
	u32 kernel;		     /* of the place's wave */
	char title[96];		     /* "dispatch 20, SE 0 CU 1, workgroup 3" */
	VEC(struct stretch_wave) waves;
	VEC(struct stretch_insn) insns; /* by wave, then time; also of waves that have no lane */
	VEC(struct stretch_episode) episodes; /* by workgroup, then time */
	VEC(struct stretch_lane) lanes;	      /* the waves, then the pipes */
	VEC(u64) trips;	 /* when the place's wave began a trip of the place's loop */
	VEC(u64) losses; /* when the trace lost data */
};

/* Holds about @most_insns at most. Leaves @stretch fit to free. */
int stretch_load(struct stretch *stretch, struct timeline *timeline,
		 const struct timeline_place *place, u32 most_insns);
void stretch_free(struct stretch *stretch);

/* The first span of @lane that ends after @time, or NULL. */
const struct stretch_span *stretch_span_from(const struct stretch_lane *lane, u64 time);

/* The instruction of the wave with this serial that was first tried at @time, or NO_INDEX. */
u32 stretch_find_insn(const struct stretch *stretch, u32 serial, u64 time);

/* The instruction to choose at first: the longest, with a preference for barriers. */
u32 stretch_main_insn(const struct stretch *stretch);

/* Words. They may hold text from the capture, so whoever shows them must escape them. */

struct sentence {
	char text[512];
};

/* What the instruction did: how long it took, the load that it waited for, or who was late. */
struct sentence stretch_explain(const struct timeline *timeline, const struct stretch *stretch,
				u32 index);

/* "wave 2.0 was late: it reached the barrier at 0x1c40 412 cycles after the first of ..." */
struct sentence stretch_explain_episode(const struct timeline *timeline,
					const struct stretch *stretch, u32 episode);

/* "gemm.py:41"; empty if it is not known. instruction_at() gives the disassembly. */
struct sentence timeline_source_line(const struct timeline *timeline, struct code_address address);

/* A state as it shows in a wave's lane. Its name is bucket_info()'s. */
struct state_look {
	char letter;		 /* ASCII, and different for each */
	const char *description; /* "waiting for vector memory" */
	u8 xterm, ansi;		 /* its colour among a terminal's 256, and among its 8 */
};

const struct state_look *state_look(enum bucket state);

/* Lanes as character cells. */

struct lane_cell {
	char letter;  /* its state's; LATE_LETTER; ' ' for nothing; in a pipe's lane, how busy */
	u8 state;     /* enum bucket: the commonest; BUCKET_EMPTY for nothing */
	u8 percent;   /* of the cell that any span covers */
	bool is_late; /* others were waiting for this wave at a barrier */
	u32 insn;     /* with the longest span in that state, or NO_INDEX */
};

/* Where the late wave reaches its barrier. */
#define LATE_LETTER '!'

/* The first cycle of cell @index, when @count of them cover @begin to @end. */
u64 cell_time(u64 begin, u64 end, u32 count, u32 index);

/* The last cell that begins by @time, which lies between @begin and @end. */
u32 cell_at(u64 begin, u64 end, u32 count, u64 time);

/* Draws any part of a lane. If cells are shorter than a cycle, several show the same one. */
void stretch_draw(const struct stretch *stretch, u32 lane, u64 begin, u64 end,
		  struct lane_cell *cells, u32 count);

/* For a pipe that is busy, or a compute unit that is full, up to each quarter; ' ' for 0. */
#define LEVEL_LETTERS ":+*#"

char level_letter(double part);

#endif
