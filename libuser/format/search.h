/* SPDX-License-Identifier: MIT */
/* What lies behind a path that the user gave, before any of it is read. */
#ifndef FORMAT_SEARCH_H
#define FORMAT_SEARCH_H

#include "format/detect.h"
#include "format/rocprof/side.h"

struct found_file {
	const char *path;
	const char *stem; /* the path without its ending */
	enum rank rank;
	bool by_name; /* only its name speaks for it, so it displaces no other kind */
	u32 folder;
};

struct findings {
	const char *path;
	bool is_tree;		      /* a folder or an archive */
	bool is_code;		      /* it holds code for the other inputs, and no capture */
	bool is_gathered;	      /* an earlier input's findings include it */
	struct folder_tree tree;      /* for a single trace, its folder */
	VEC(struct found_file) files; /* the captures in @tree, but for traces and viewer folders */
	VEC(struct side_file) side_files;
	enum rank best;
};

/* Lists a folder, or unpacks an archive or a pipe. @found starts as all zeros. */
int search_input(struct reading *reading, const char *path, struct findings *found);

/*
 * A shell's pattern names a run's traces, viewer folders and statistics one by one. Makes those
 * that lie beside the first of @paths one input, so that no dispatch is split or counted twice.
 * Leaves @inputs as they are if there are none.
 */
int search_run_parts(struct reading *reading, const char *const *paths, struct findings *inputs,
		     size_t count);
void findings_free(struct findings *found);

bool holds_traces(const struct folder *folder);

static inline bool found_no_capture(const struct findings *found)
{
	return found->best >= RANK_NONE && !found->files.count;
}

#endif
