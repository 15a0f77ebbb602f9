/* SPDX-License-Identifier: MIT */
/*
 * A capture's contents: the waves and timed instructions of its thread traces, its PC samples and
 * its counters. Damage is told to the capture's listener. It is a failure only where the rest of a
 * stream cannot be read.
 */
#ifndef SQTRACE_DECODE_H
#define SQTRACE_DECODE_H

#include <sqtrace/capture.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A place in the code. All of it is zero where the place is not certain. */
struct sqtrace_address {
	uint64_t known;	 /* 1 or 0 */
	uint64_t object; /* tells the capture's code objects apart; equal contents share one */
	uint64_t number; /* the object's label, which the command prints as code_object */
	uint64_t vaddr;	 /* in that ELF file */
};

/* The mangled name of the function at @address, or NULL. Valid until the capture is closed. */
SQTRACE_API const char *sqtrace_capture_symbol(const struct sqtrace_capture *capture,
					       const struct sqtrace_address *address);

enum sqtrace_event_kind {
	SQTRACE_EVENT_WAVE_BEGIN,
	SQTRACE_EVENT_INSTRUCTION,
	SQTRACE_EVENT_WAVE_END,
	SQTRACE_EVENT_GAP, /* tokens were lost, or cannot be tied to code; it has no wave */
};

/*
 * Times are shader cycles from the start of the stream. The events of one wave are in order;
 * those of different waves interleave. Skip kinds that you do not know.
 */
struct sqtrace_event {
	uint32_t kind; /* enum sqtrace_event_kind */
	uint32_t cu, simd, slot;
	uint64_t wave_begin;
	uint64_t time;	   /* for an instruction, when it first tried to issue */
	uint64_t stall;	   /* it issued at time + stall */
	uint64_t duration; /* and was complete at time + duration */
	const char *name;  /* an instruction's category, such as "VALU"; a gap's cause; else "" */
	struct sqtrace_address address; /* of the instruction, or of the wave's first */
};

/* For one thread at a time. Its memory grows with the code that ran, not the trace's length. */
struct sqtrace_decoder;

/*
 * -ERANGE      no such stream
 * -EOPNOTSUPP  its tokens are of a version that is not known
 * or an error of open(2) or read(2).
 */
SQTRACE_API int sqtrace_decoder_open(const struct sqtrace_capture *capture, size_t stream,
				     struct sqtrace_decoder **decoder, struct sqtrace_error *error);

/*
 * Gives 1 and an event, which lasts until the next call, or 0 at the end.
 *
 * -EBADMSG  the file has shrunk, or fails its checksum
 * or an error of read(2).
 */
SQTRACE_API int sqtrace_decoder_next(struct sqtrace_decoder *decoder,
				     const struct sqtrace_event **event,
				     struct sqtrace_error *error);

/* NULL is allowed. */
SQTRACE_API void sqtrace_decoder_close(struct sqtrace_decoder *decoder);

struct sqtrace_pc_sample {
	uint64_t timestamp; /* on the clock of whatever took the sample */
	uint64_t pid;	    /* 0 if not known */
	uint64_t pc;
	uint64_t exec_mask;
	/* Why the wave did not issue; NULL if it did, or if the sample does not say. */
	const char *reason;
	struct sqtrace_address address;
};

struct sqtrace_counter_value {
	uint64_t timestamp; /* on the GPU's realtime clock */
	uint64_t value;	    /* since the sample before */
	uint32_t block;	    /* as RGP numbers them */
	uint32_t instance;
	uint32_t event;
	const char *name; /* such as "l2_misses", or NULL */
};

/*
 * Each calls @visit for every valid sample or raw value, and stops if that gives anything but 0.
 *
 * -ECANCELED  @visit stopped it
 */
SQTRACE_API int sqtrace_capture_pc_samples(const struct sqtrace_capture *capture,
					   int (*visit)(void *context,
							const struct sqtrace_pc_sample *sample),
					   void *context, struct sqtrace_error *error);
SQTRACE_API int sqtrace_capture_counters(const struct sqtrace_capture *capture,
					 int (*visit)(void *context,
						      const struct sqtrace_counter_value *value),
					 void *context, struct sqtrace_error *error);

#ifdef __cplusplus
}
#endif

#endif
