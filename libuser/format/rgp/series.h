/* SPDX-License-Identifier: MIT */
/*
 * An RGP file holds one window, so a capture becomes a series: x.rgp, x.2.rgp, x.3.rgp. The user
 * names only the first. Each file has a mark that ties it to that one, so that a new series can
 * replace an earlier one whole, and leave alone whatever else has such a name.
 */
#ifndef FORMAT_RGP_SERIES_H
#define FORMAT_RGP_SERIES_H

#include "format/writer.h"

/* Where one file goes. */
struct rgp_target {
	const char *path;
	const char *first; /* of its series, whose permissions a new file takes */
	u32 padding;	   /* for the API chunk's header */
};

/* What a file says of its place. All zeros is another tool's file, or none. */
struct rgp_mark {
	bool is_ours;
	bool is_writable;
	u32 padding;
};

struct rgp_series {
	/* Set by the caller. */
	const char *first;
	u32 count;
	u32 serial; /* differs from one series to the next */
	struct overwrite_guard inputs;
	struct diag *diag;

	struct rgp_mark earlier; /* of the file that @first replaces */
	struct pool names;
};

/* Fails, with nothing touched, if an input or another capture has one of the names. */
int rgp_series_begin(struct rgp_series *series);

/* Makes way for file @index, counted from 0. */
int rgp_series_next(struct rgp_series *series, u32 index, struct rgp_target *target);

/* Once all are written, clears away the rest of an earlier series that was longer. */
int rgp_series_end(struct rgp_series *series);
void rgp_series_free(struct rgp_series *series);

/* Whether @path is named as part of a series whose first file is now another run's. */
bool rgp_is_leftover(const char *path);

/* Notes it if "x.rgp" was read without the rest of its series. */
void rgp_tell_of_unread_files(const struct capture *capture, struct diag *diag);

#endif
