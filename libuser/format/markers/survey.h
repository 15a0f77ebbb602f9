/* SPDX-License-Identifier: MIT */
/*
 * RGP lists the dispatches that a driver has marked inside the trace, and refuses a trace with
 * none. This folder adds those markers to one that lacks them, without moving any time:
 *
 *   survey.c   reads each stream of a window for its clock and its code
 *   follow.c   finds a stream's launches, and what RGP would hold against it
 *   match.c    joins the engines' launches into dispatches
 *   edit.c     writes a stream with its markers
 */
#ifndef FORMAT_MARKERS_SURVEY_H
#define FORMAT_MARKERS_SURVEY_H

#include "decode/clock.h"
#include "decode/rdna/format.h"
#include "format/markers/launch.h"
#include "format/window_parts.h"

/* Why RGP would not take an RDNA stream as it is. */
enum stream_fault {
	FAULT_NO_EVENTS,
	FAULT_UNMARKED_WAVES,
	FAULT_ROCM_WORDS,
	FAULT_STRAY_WORDS,
	FAULT_NO_HEADER,
	FAULT_BAD_TOKEN,
	FAULT_PARTIAL_LINE,
	STREAM_FAULT_COUNT,
};

struct engine_survey {
	u32 stream;
	struct stream_clock clock;
	bool has_instructions, has_executions; /* tokens of these kinds */
	bool has_header;
	enum rdna_version version; /* as that header says */
	u32 wgp;

	u32 first_launch, launch_count; /* in the stream's order */
	u32 first_on_queue[QUEUE_COUNT];

	/* Dispatches from before the trace began, whose waves only other engines saw. */
	u32 opening_queues; /* a bit for each that has one */
	struct dispatch_event openings[QUEUE_COUNT];
};

/* A stream's own bind marker, and the code that ran under it. */
struct bound_code {
	u64 pipeline;
	u32 object;
};

struct window_survey {
	const struct window_parts *parts;
	struct code_cache *code; /* may be NULL */
	VEC(struct engine_survey) engines;
	struct window_clock clock;
	VEC(struct stream_load) loads; /* by ROCm's markers, each once */
	u64 events;		       /* that the streams have markers for */
	u32 faults;		       /* a bit for each enum stream_fault */

	/* The rest is for RDNA only. */
	struct launch_table launches;
	VEC(struct bound_code) binds; /* each pipeline once */
	struct map objects_run;	      /* has a key of (canonical object, 0) for each */
	u64 graphics_waves;
	bool knows_grid; /* it has one dispatch, and the window has that launch's grid */

	struct map loads_seen, binds_seen;
};

/* Reads all of the window's streams. Damage is not reported. Free @survey even after a failure. */
int survey_window(struct window_survey *survey, const struct window_parts *parts,
		  struct code_cache *code, struct diag *diag);
void survey_free(struct window_survey *survey);

/* Completes each launch's event. A window with no dispatch gets one, so that RGP opens it. */
int survey_match_launches(struct window_survey *survey, struct diag *diag);

/* Between the files of the survey. Fails only with -ENOMEM. */
int survey_follow_tokens(struct window_survey *survey, struct engine_survey *engine);

/* No real program comes near this many objects or pipelines. Those past it are not listed. */
#define SURVEY_CODE_MAX BIT(18)

#endif
