/* SPDX-License-Identifier: MIT */
/* What the views share that list some items of each kernel in turn. */
#ifndef VIEW_BY_KERNEL_H
#define VIEW_BY_KERNEL_H

#include "view/columns.h"

/* For NO_INDEX or an empty profile, one of all zeros. */
const struct profile_kernel *view_kernel(const struct view *view, u32 kernel);

/* A find_rows() that calls @add for the requested kernel, or else for each in order of GPU time. */
int add_rows_by_kernel(struct view *view, void (*add)(struct view *view, u32 kernel));

/* Says which kernels' traced waves are unlike their others. For one kernel, its facts do. */
void note_untypical_waves(struct view *view);

/* Largest first, leaving out those that have no cycles. Gives their number. */
u32 rank_buckets(const struct topdown *topdown, enum bucket order[BUCKET_COUNT]);

/* The site that is charged the most of a kernel's bucket, or NO_INDEX. */
u32 bucket_main_site(const struct profile *profile, u32 kernel, enum bucket bucket);

/* "memory 50%, issue 28%"; nothing without a top-down. */
void add_verdict(struct buffer *text, const struct topdown *topdown);

/* Adds to the cell's text the host function and the range that launched most of a kernel's time. */
void describe_caller(struct view *view, u32 kernel);

/* Each takes an index in the profile's sites, and gives nothing for NO_INDEX. */
struct cell site_vaddr_cell(const struct view *view, u32 site);
void site_line_columns(struct view *view, u32 site);

/* People get the kernel's name at the end of a row, and only if there are several. */
void last_kernel_column(struct view *view, u32 kernel);

#endif
