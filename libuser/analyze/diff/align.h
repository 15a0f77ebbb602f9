/* SPDX-License-Identifier: MIT */
/* Pairs the items of two sequences in order, as diff(1) pairs lines, and then those that moved. */
#ifndef ANALYZE_DIFF_ALIGN_H
#define ANALYZE_DIFF_ALIGN_H

#include "base/util.h"

/* Two items can pair if either key is equal. The strong one counts for more. */
struct align_item {
	u64 strong, weak;
	u32 index;   /* the caller's */
	u32 partner; /* the result: its place in the other sequence, or NO_INDEX */
	u64 trips;   /* how often it ran, which tells one loop's items from another's */
};

/* Sequences of many thousands are paired piece by piece. Fails only with -ENOMEM. */
int align_items(struct align_item *a, u32 a_count, struct align_item *b, u32 b_count);

#endif
