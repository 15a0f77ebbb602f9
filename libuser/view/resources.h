/* SPDX-License-Identifier: MIT */
/* What a kernel takes of the GPU, in the words that the facts, the tables and the advice share. */
#ifndef VIEW_RESOURCES_H
#define VIEW_RESOURCES_H

#include "analyze/occupancy.h"
#include "base/bytes.h"

/* "VGPRs and LDS allow 2 of 8": every resource that keeps the next wave out. */
void add_limit(struct buffer *text, const struct occupancy *occupancy);

/* "at most 168 VGPRs and 53 KiB LDS"; nothing if no more waves can fit. */
void add_next_needs(struct buffer *text, const struct occupancy *occupancy);

/* "2 SIMDs of 64", on the engines that were traced. */
void add_simds(struct buffer *text, const struct profile *profile,
	       const struct profile_kernel *kernel);

#endif
