// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdlib.h>

#include "analyze/align.h"

#define STRONG_SCORE 3U
#define WEAK_SCORE 2U
#define BEST_SCORE (STRONG_SCORE + WEAK_SCORE)
/* Of each sequence at once. The table of scores then takes 8 MiB. */
#define PIECE 2048U

static u32 score_of(const struct align_item *a, const struct align_item *b)
{
	return (a->strong == b->strong) * STRONG_SCORE + (a->weak == b->weak) * WEAK_SCORE;
}

static void pair(struct align_item *a, struct align_item *b)
{
	a->partner = b->index;
	b->partner = a->index;
}

/* The best score of a[i...] and b[j...] goes to scores[i * (b_count + 1) + j]. */
static void fill_scores(u16 *scores, const struct align_item *a, u32 a_count,
			const struct align_item *b, u32 b_count)
{
	for (u32 j = 0; j <= b_count; j++)
		scores[(size_t)a_count * (b_count + 1) + j] = 0;
	for (u32 i = a_count; i--;) {
		u16 *row = &scores[(size_t)i * (b_count + 1)], *below = row + b_count + 1;

		row[b_count] = 0;
		for (u32 j = b_count; j--;) {
			u32 paired = below[j + 1] + score_of(&a[i], &b[j]);
			u32 skipped = max((u32)below[j], (u32)row[j + 1]);

			row[j] = (u16)max(paired, skipped);
		}
	}
}

/*
 * Pairs from the start of both, and gives how far it came in each. Where more follows it stops
 * half-way, since the pairs near a piece's end would lack their context.
 */
static void align_piece(u16 *scores, struct align_item *a, u32 *a_count, struct align_item *b,
			u32 *b_count)
{
	u32 rows = min(*a_count, PIECE), columns = min(*b_count, PIECE), i = 0, j = 0;
	bool is_last = rows == *a_count && columns == *b_count;

	fill_scores(scores, a, rows, b, columns);
	while (i < rows && j < columns && (is_last || max(i, j) < PIECE / 2)) {
		const u16 *here = &scores[(size_t)i * (columns + 1) + j],
			  *below = here + columns + 1;
		u32 score = score_of(&a[i], &b[j]);

		if (score && *here == below[1] + score)
			pair(&a[i++], &b[j++]);
		else if (*here == *below)
			i++;
		else
			j++;
	}
	*a_count = i;
	*b_count = j;
}

int align_items(struct align_item *a, u32 a_count, struct align_item *b, u32 b_count)
{
	u16 *scores = calloc((size_t)(min(a_count, PIECE) + 1) * (min(b_count, PIECE) + 1),
			     sizeof(*scores));
	u32 i = 0, j = 0;

	if (!scores)
		return -ENOMEM;
	for (u32 k = 0; k < a_count; k++)
		a[k].partner = NO_INDEX;
	for (u32 k = 0; k < b_count; k++)
		b[k].partner = NO_INDEX;

	while (i < a_count && j < b_count) {
		u32 a_left = a_count - i, b_left = b_count - j;

		if (score_of(&a[i], &b[j]) == BEST_SCORE) {
			pair(&a[i++], &b[j++]);
			continue;
		}
		align_piece(scores, &a[i], &a_left, &b[j], &b_left);
		i += a_left;
		j += b_left;
	}
	free(scores);
	return 0;
}
