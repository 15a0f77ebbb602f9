/* SPDX-License-Identifier: MIT */
/*
 * What rocprofv3 makes of each dispatch that it traces: a folder of JSON for AMD's viewer, and a
 * CSV file of statistics. Where the traces are there too, these add only what the traces lack.
 */
#ifndef FORMAT_VIEWER_VIEWER_H
#define FORMAT_VIEWER_VIEWER_H

#include "format/folder.h"
#include "format/reader.h"

#define ENGINE_INFIX "_shader_engine_" /* in the names of rocprofv3's traces */

/* The length of @path before its last name, even if slashes follow that. */
size_t path_parent_length(const char *path);

bool is_viewer_folder(const struct folder *folder);

/* Whether @tree has any viewer folder or statistics. */
bool viewer_found(const struct folder_tree *tree);

/* Adds those. If @tree @has_traces, they and their code must have been added already. */
int viewer_read(struct reading *reading, const struct folder_tree *tree, bool has_traces);

/* A file of statistics that the user has named. */
bool viewer_is_stats(const struct source *source);
int viewer_read_stats(struct reading *reading, const struct source *source);

#endif
