/* SPDX-License-Identifier: MIT */
/* Pairs the items of two sequences in order, as diff(1) pairs lines. */
#ifndef ANALYZE_ALIGN_H
#define ANALYZE_ALIGN_H

#include "base/util.h"

/* Two items can pair if either key is equal. The strong one counts for more. */
struct align_item {
	u64 strong, weak;
	u32 index;   /* the caller's */
	u32 partner; /* the result: that of the other item, or NO_INDEX */
};

/* Sequences of many thousands are paired piece by piece. Fails only with -ENOMEM. */
int align_items(struct align_item *a, u32 a_count, struct align_item *b, u32 b_count);

#endif
