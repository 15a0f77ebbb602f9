// SPDX-License-Identifier: MIT
#include <errno.h>
#include <stdlib.h>

#include "analyze/diff/align.h"
#include "base/map.h"

#define STRONG_SCORE 3U
#define WEAK_SCORE 2U
#define BEST_SCORE (STRONG_SCORE + WEAK_SCORE)
/* Of each sequence at once. The table of scores then takes 8 MiB. */
#define PIECE 2048U

static u32 score_of(const struct align_item *a, const struct align_item *b)
{
	return (a->strong == b->strong) * STRONG_SCORE + (a->weak == b->weak) * WEAK_SCORE;
}

static void pair(struct align_item *a, u32 i, struct align_item *b, u32 j)
{
	if (a[i].partner != NO_INDEX)
		b[a[i].partner].partner = NO_INDEX;
	if (b[j].partner != NO_INDEX)
		a[b[j].partner].partner = NO_INDEX;
	a[i].partner = j;
	b[j].partner = i;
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

struct sequences {
	struct align_item *a, *b;
	u32 a_count, b_count;
};

/*
 * Pairs from a[*@a_at] and b[*@b_at] on, and moves both past what it did. Where more follows it
 * stops half-way, since the pairs near a piece's end would lack their context.
 */
static void align_piece(u16 *scores, const struct sequences *all, u32 *a_at, u32 *b_at)
{
	const struct align_item *a = all->a + *a_at, *b = all->b + *b_at;
	u32 rows = min(all->a_count - *a_at, PIECE), columns = min(all->b_count - *b_at, PIECE);
	bool is_last = *a_at + rows == all->a_count && *b_at + columns == all->b_count;
	u32 i = 0, j = 0;

	fill_scores(scores, a, rows, b, columns);
	while (i < rows && j < columns && (is_last || max(i, j) < PIECE / 2)) {
		const u16 *here = &scores[(size_t)i * (columns + 1) + j],
			  *below = here + columns + 1;
		u32 score = score_of(&a[i], &b[j]);

		if (score && *here == below[1] + score)
			pair(all->a, *a_at + i++, all->b, *b_at + j++);
		else if (*here == *below)
			i++;
		else
			j++;
	}
	*a_at += i;
	*b_at += j;
}

static int pair_in_order(const struct sequences *all)
{
	u16 *scores =
		calloc((size_t)(min(all->a_count, PIECE) + 1) * (min(all->b_count, PIECE) + 1),
		       sizeof(*scores));
	u32 i = 0, j = 0;

	if (!scores)
		return -ENOMEM;
	while (i < all->a_count && j < all->b_count) {
		if (score_of(&all->a[i], &all->b[j]) == BEST_SCORE)
			pair(all->a, i++, all->b, j++);
		else
			align_piece(scores, all, &i, &j);
	}
	free(scores);
	return 0;
}

/* Signs that an item moved, the surest first. */
enum move {
	MOVED_IN_LOOP, /* the same strong key and trips; it overrules a pair that is only weak */
	MOVED_ANYWHERE,
	MOVED_AND_CHANGED, /* the same weak key and trips */
	MOVES,
};

static bool is_free(const struct align_item *item, const struct align_item *others, enum move move)
{
	return item->partner == NO_INDEX ||
	       (move == MOVED_IN_LOOP && others[item->partner].strong != item->strong);
}

/* Those that show the same sign pair in their order. @next chains the free items of b that do. */
static int pair_moved(const struct sequences *all, enum move move, u32 *next)
{
	struct map first = { 0 };
	int err = 0;

	for (u32 j = all->b_count; !err && j--;) {
		const struct align_item *b = &all->b[j];
		u64 key = move == MOVED_AND_CHANGED ? b->weak : b->strong;
		u64 trips = move == MOVED_ANYWHERE ? 0 : b->trips;

		next[j] = map_get(&first, key, trips);
		if (is_free(b, all->a, move))
			err = map_set(&first, key, trips, j);
	}
	for (u32 i = 0; !err && i < all->a_count; i++) {
		const struct align_item *a = &all->a[i];
		u64 key = move == MOVED_AND_CHANGED ? a->weak : a->strong;
		u64 trips = move == MOVED_ANYWHERE ? 0 : a->trips;
		u32 j = map_get(&first, key, trips);

		if (j != NO_INDEX && is_free(a, all->b, move)) {
			pair(all->a, i, all->b, j);
			err = map_set(&first, key, trips, next[j]);
		}
	}
	map_free(&first);
	return err;
}

int align_items(struct align_item *a, u32 a_count, struct align_item *b, u32 b_count)
{
	const struct sequences all = { a, b, a_count, b_count };
	u32 *next = calloc((size_t)b_count + 1, sizeof(*next));
	int err;

	for (u32 i = 0; i < a_count; i++)
		a[i].partner = NO_INDEX;
	for (u32 j = 0; j < b_count; j++)
		b[j].partner = NO_INDEX;
	err = next ? pair_in_order(&all) : -ENOMEM;
	for (enum move move = 0; !err && move < MOVES; move++)
		err = pair_moved(&all, move, next);
	free(next);
	return err;
}
