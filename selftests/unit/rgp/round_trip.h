/* SPDX-License-Identifier: MIT */
/* A capture beside what comes back from its RGP files. */
#ifndef UNIT_RGP_ROUND_TRIP_H
#define UNIT_RGP_ROUND_TRIP_H

#include "unit/support.h"

#include "unit/decode/decoded.h"

struct round_trip {
	struct capture before, after;
	struct heard heard; /* while the files were written */
};

/* Fills @trip->before, from a folder or from text in the trace language. */
void trip_read(struct round_trip *trip, const char *path);
void trip_assemble(struct round_trip *trip, const char *text, const char *target);

/* Writes the files and fills @trip->after. */
void trip_convert(struct round_trip *trip);
void trip_free(struct round_trip *trip);

void decode_stream(struct decoded *decoded, const struct capture *capture, u32 stream);

/* The same waves, instructions, times and addresses, in every stream that the files hold. */
void assert_same_traces(const struct round_trip *trip);

/*
 * Runs the independent checker on each file, with "--opens" or "--shows". It may print only the
 * conditions in @tolerated, such as "N6 N7". Does nothing without the reference folder.
 */
void assert_rgp_takes(const struct round_trip *trip, const char *mode, const char *tolerated);

/* A dispatch with the markers that come before it on its queue. */
struct marked_dispatch {
	char name[64];
	u64 id, pipeline;
	u32 groups, waves;
	u64 time;
};

typedef VEC(struct marked_dispatch) marked_dispatches;

/* Fails if a dispatch has no event marker, or a wave no dispatch. For vec_free(). */
marked_dispatches list_dispatches(const struct capture *capture, u32 stream);

#endif
