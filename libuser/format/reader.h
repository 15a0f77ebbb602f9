/* SPDX-License-Identifier: MIT */
/* What the readers of every format share. */
#ifndef FORMAT_READER_H
#define FORMAT_READER_H

#include "format/input.h"
#include "format/packed/unpacked.h"

/* One input being added to a capture. */
struct reading {
	struct capture *capture;
	const struct input_hints *hints;
	struct diag *diag;
	u32 origin;
	struct unpacked *unpacked;
	const char *unsupported;       /* why traces of too new a GPU were left out, or NULL */
	struct loose_code *named_code; /* the inputs that hold only code, or NULL */
	bool repeats_traces;	       /* it has viewer files for the traces of another input */
	/* Not the spill of @unpacked, to which a file may go while a replay is half made. */
	struct spill replays;
	u64 replay_bytes_in_memory;
};

/* Appends an item, given as its value, to one of the capture's lists. Gives 0 or -ENOMEM. */
#define reading_add(reading, list, ...) \
	(vec_add(&(reading)->capture->list, __VA_ARGS__) ? diag_no_memory((reading)->diag) : 0)

/* The index that the next item will have. */
#define reading_next(reading, list) ((reading)->capture->list.count)

/* Adds the input's origin, with copies of @path and @format. Call it before adding items. */
int reading_begin(struct reading *reading, const char *path, const char *format);

static inline struct origin *reading_origin(const struct reading *reading)
{
	return &reading->capture->origins.items[reading->origin];
}

/* Like source_from_file(), but @path may also be a file in an archive that is being read. */
int reading_look(struct reading *reading, const char *path, struct source *source,
		 struct diag *diag);

/* The same, and lists @path as an input, which no output may replace. */
int reading_open(struct reading *reading, const char *path, struct source *source);

int reading_add_process(struct reading *reading, u32 pid, u32 *process);

#endif
