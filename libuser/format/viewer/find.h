/* SPDX-License-Identifier: MIT */
/* Sorts viewer folders and statistics into dispatches, and pairs those with their traces. */
#ifndef FORMAT_VIEWER_FIND_H
#define FORMAT_VIEWER_FIND_H

#include "format/folder.h"
#include "format/reader.h"

struct viewer_files {
	const struct folder *folder; /* NULL for statistics alone */
	const char *stats;	     /* NULL without */
	const char *path;	     /* the folder's, or else that */
	size_t parent_length;	     /* of @path: the folder of the run */

	bool is_named;	/* as rocprofv3 does, which gives the next two */
	u64 agent;	/* the GPU, by a number that differs from process to process */
	u64 number;	/* of the dispatch */
	bool has_waves; /* the folder has files of traced waves */
	u32 window;	/* of its traces, or NO_INDEX */
	u32 run_window; /* of any traces of its process and GPU, or NO_INDEX */
};

/* Each run's dispatches together, by number. All zeros is an empty list. */
struct viewer_list {
	VEC(struct viewer_files) dispatches;
};

/* Lists what @tree holds, or with no tree the one file @stats. */
int viewer_list(struct viewer_list *list, struct reading *reading, const struct folder_tree *tree,
		const char *stats);

bool same_parent(const struct viewer_files *a, const struct viewer_files *b);
bool same_run(const struct viewer_files *a, const struct viewer_files *b);

#endif
