/* SPDX-License-Identifier: MIT */
/*
 * With PROFILE_INDEX the pass leaves an index of the thread traces. It cuts each stream into
 * segments that can be read again on their own, and it remembers where to find examples of trips,
 * barriers and waves. Its size does not grow with the length of a trace. Times are a stream's cycles.
 */
#ifndef ANALYZE_INDEX_INDEX_H
#define ANALYZE_INDEX_INDEX_H

#include "analyze/profile.h"
#include "decode/checkpoint.h"
#include "format/packed/spill.h"

/* An executed instruction. Its wave was in @gap from @gap_begin, and in @state from @begin to @end. */
struct timed_insn {
	struct code_address address;
	u64 gap_begin, begin, end;
	u64 time, issue; /* of its first attempt, and of the one that succeeded */
	u32 duration;	 /* it completed at @time + @duration */
	u32 busy;	 /* cycles for which it keeps its pipe busy; 0 if it has none */
	u32 barriers;	 /* that its wave had passed before */
	u8 unit;	 /* enum unit */
	u8 gap, state;	 /* enum bucket */
	bool came_back; /* by a backward branch, so it ends one trip of a loop and begins the next */
	/* Of a wait: the access that held it, which is the youngest that it retired. */
	bool has_load;
	struct code_address load_address;
	u64 load_issue;
};

#define NO_DISPATCH UINT64_MAX

struct timed_wave {
	u32 serial; /* counts the traced waves of its stream */
	u64 begin;
	u64 reached, end; /* once it has ended: its last instruction's end, and its own */
	u32 kernel;	  /* in the profile */
	u64 dispatch;	  /* its number, or NO_DISPATCH */
	u32 workgroup;	  /* counted among its dispatch's on this compute unit; or NO_INDEX */
	u32 rank;	  /* among the waves of its dispatch there */
	u8 simd, slot;
};

/* From one checkpoint to the next. */
struct segment {
	u32 checkpoint;
	struct saved_state waves; /* those that were alive at its start */
	/* The times and serials that its instructions, endings and losses lie within. */
	u64 begin, end;
	u32 first_serial, last_serial;
	u32 first_range, range_count; /* in the stream's: the sites that ran */
};

/* Of a decoder's sites, which are numbered as they first ran, so that those of a loop lie together. */
struct site_range {
	u32 first, end;
};

struct wave_life {
	u64 begin, end;
	u32 kernel; /* in the profile */
	u8 simd, slot;
	bool is_traced;
};

/* The waves of one compute unit that the filter lets through. */
struct cu_index {
	u8 cu;
	bool is_traced;
	u64 begin, end;
	/* Every life, until there are too many; from then on only their number over time. */
	VEC(struct wave_life) lives;
	struct series alive;
};

struct stream_index {
	u32 reader;
	VEC(struct segment) segments;
	VEC(struct site_range) ranges;
	VEC(struct cu_index) cus;
	u32 group_waves;	/* as the barriers suggest, for launches that do not say */
	struct source unpacked; /* of a long compressed stream, once it has been read again */
};

enum example_kind {
	EXAMPLE_TRIP,	 /* at its loop's head; it weighs its length */
	EXAMPLE_BARRIER, /* of the late wave; it weighs the others' wait */
	EXAMPLE_WAVE,	 /* at its kernel's entry; it weighs its life */
};

/* One is kept for each kind, kernel, address and weight, to within 1.6%. */
struct example {
	u32 kernel; /* in the profile */
	enum example_kind kind;
	struct code_address address;
	u64 weight;
	u32 stream, serial;
	u8 simd;
	u64 begin, end;
};

struct trace_index {
	struct stream_index *streams;
	u32 stream_count;
	VEC(struct example) examples; /* by kernel, kind, address and weight */
	VEC(struct index_reader *) readers;
	struct spill spill;
	struct pool pool;
};

void index_free(struct trace_index *index);

/* Whether a wave of this kernel and of the stream's @launch-th dispatch passes the filter, but for time. */
bool profile_selects_wave(const struct profile *profile, u32 stream, u32 kernel, u32 launch);

/* Whether the instruction at @address ran in that segment. Needs PROFILE_SEARCH. */
bool segment_ran(const struct trace_index *index, u32 stream, const struct segment *segment,
		 struct code_address address);

/*
 * Takes what a segment holds of the waves that the filter lets through. Each wave's instructions
 * come in order. The functions fail only with -ENOMEM, and the last two may be NULL.
 */
struct segment_visitor {
	u64 begin, end; /* instructions wholly outside this time are left out; it may shrink */
	int (*take_insn)(struct segment_visitor *visitor, const struct timed_wave *wave,
			 const struct timed_insn *insn);
	int (*take_end)(struct segment_visitor *visitor, const struct timed_wave *wave);
	int (*take_loss)(struct segment_visitor *visitor, u64 time);
};

/* One thread at a time may read a profile's segments. Their damage has been reported already. */
int segment_read(const struct profile *profile, u32 stream, const struct segment *segment,
		 struct segment_visitor *visitor, struct diag *diag);

#endif
