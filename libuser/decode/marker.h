/* SPDX-License-Identifier: MIT */
/*
 * Drivers and profilers annotate a trace by writing words to SQ_THREAD_TRACE_USERDATA_2 and 3.
 * This puts the words back together, in RGP's language and in ROCm's, and makes those that RGP
 * needs before a dispatch.
 */
#ifndef DECODE_MARKER_H
#define DECODE_MARKER_H

#include "decode/trace.h"

#define REG_USERDATA_2 0xc342
#define REG_USERDATA_3 0xc343

static inline bool is_marker_register(u32 reg)
{
	return reg == REG_USERDATA_2 || reg == REG_USERDATA_3;
}

#define MARKER_QUEUES 16
#define MARKER_MAX_WORDS 6
#define MARKER_LABEL_MAX 1024

enum rocm_field {
	ROCM_COMMIT,
	ROCM_SIZE_LOW,
	ROCM_ADDRESS_LOW,
	ROCM_ADDRESS_HIGH,
	ROCM_SIZE_HIGH,
	ROCM_ID_LOW,
	ROCM_ID_HIGH,
	ROCM_FIELD_COUNT,
};

/* The marker that one hardware queue is in the middle of. */
struct marker_queue {
	u32 count; /* of its words so far */
	u32 words[MARKER_MAX_WORDS];
	bool is_realtime;
	u32 fields[ROCM_FIELD_COUNT];
	u32 fields_seen;
	char label[MARKER_LABEL_MAX + 1];
};

struct marker_parser {
	struct marker_queue queues[MARKER_QUEUES];
	bool has_realtime_words; /* gfx9, which has no token for the realtime clock */
	bool rocm_enabled;	 /* ROCm's enable word has come */
	bool is_rocm;		 /* or a whole load has, which only ROCm writes */
	bool has_stray_words;	 /* some were out of turn, or part of no marker that RGP has */
	u32 counter_interval;	 /* cycles between gfx9's in-trace counters, or 0 */
	u64 realtime_hz;
};

struct user_data {
	u32 reg, value;
	u8 me, pipe; /* two bits each */
};

void marker_parser_start(struct marker_parser *parser, bool has_realtime_words);

/* Forgets markers that are half read, after lost data. */
void marker_parser_resync(struct marker_parser *parser);

/*
 * True if the write completes a TRACE_MARKER or TRACE_REALTIME, which then is in @event, less its
 * time. A marker's name lasts until the next call.
 */
bool marker_parse(struct marker_parser *parser, struct user_data write, struct trace_event *event);

/* What RGP is told of a dispatch. */
struct dispatch_markers {
	u8 me, pipe;
	bool is_vulkan; /* which numbers its commands otherwise than HIP and OpenCL */
	bool binds;
	u64 pipeline;
	const char *name; /* of the kernel */
	u32 id;
	u32 groups[3];
};

typedef void user_data_consumer(void *context, struct user_data write);

/* Passes on the writes of a bind, a name and an event marker, as AMD's HIP runtime makes them. */
void marker_write_dispatch(const struct dispatch_markers *markers, user_data_consumer *consume,
			   void *context);

/* The Vulkan commands behind RGP's two lists of numbers; "" for one that is not known. */
const char *rgp_event_name(u32 type);
const char *rgp_api_name(u32 type);

#endif
