/* SPDX-License-Identifier: MIT */
/*
 * The instructions that a decoder has met, each decoded once and linked to what follows it.
 * Instructions that leave no token are stepped over, so they are never sites.
 */
#ifndef DECODE_SITE_H
#define DECODE_SITE_H

#include <pthread.h>

#include "base/map.h"
#include "decode/trace.h"

enum site_exit {
	EXIT_NEXT,
	EXIT_TAKEN,
	EXIT_COUNT,
};

/* All that a hot loop needs of a site. NO_SITE leads to itself and is INSN_INVALID. */
struct site_link {
	u32 exits[EXIT_COUNT]; /* NO_INDEX until site_follow() has been there */
	u8 class, flags;       /* as in struct insn */
	u32 note;	       /* the back end's own, at first 0 */
};

/* Adding a site moves both arrays. */
struct site_table {
	VEC(struct site_link) links;
	VEC(struct trace_site) sites;
	pthread_mutex_t lock; /* held while @sites moves, and by other threads that read it */
	struct map by_address;
	struct code_cache *code;
	bool failed; /* memory ran out, and some site became NO_SITE */
	bool full;   /* that was because the budget for the code is spent */
};

/* Fails only with -ENOMEM. */
__must_check int site_table_init(struct site_table *table, struct code_cache *code);
void site_table_free(struct site_table *table);

/* NO_SITE if there is no code there. @target serves for an object that names none. */
u32 site_at(struct site_table *table, const struct target *target, struct code_address address);

u32 site_link_exit(struct site_table *table, const struct target *target, u32 site,
		   enum site_exit exit);

/* The site after @site, or its branch target. NO_SITE if that is outside the code. */
static inline u32 site_follow(struct site_table *table, const struct target *target, u32 site,
			      enum site_exit exit)
{
	u32 next = table->links.items[site].exits[exit];

	return likely(next != NO_INDEX) ? next : site_link_exit(table, target, site, exit);
}

#endif
