/* SPDX-License-Identifier: MIT */
/* Kernels' short names, and the way back from any name that was printed to its kernel. */
#ifndef VIEW_LABELS_H
#define VIEW_LABELS_H

#include "analyze/profile.h"
#include "base/map.h"

#define DEFAULT_LABEL_WIDTH 64
#define LEAST_LABEL_WIDTH ((size_t)16)

/*
 * As profile_build(), and gives each kernel a label of about @width bytes that no other has. @width
 * is at least 16, or 0 for a usual one. The filter's kernel is taken as choose_kernels() takes it,
 * which may need a first pass to learn the names.
 */
int labelled_profile_build(struct profile *profile, const struct capture *capture,
			   struct code_cache *code, const struct profile_request *request,
			   size_t width, struct diag *diag);

/*
 * Adds to @entries the entry of each kernel that @text names, by the first of these that fits any:
 * its label at any width; its whole name or symbol; a part of those, or a regular expression; the
 * words of a label that was made among other kernels. Fails only with -ENOMEM.
 */
int choose_kernels(struct map *entries, const struct profile *profile, const char *text);

static inline bool is_chosen(const struct map *entries, struct code_address entry)
{
	return map_get(entries, entry.object, entry.vaddr) != NO_INDEX;
}

#endif
