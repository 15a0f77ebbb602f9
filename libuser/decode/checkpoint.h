/* SPDX-License-Identifier: MIT */
/*
 * Saving and restoring state. One function lists a state's parts with carry(), and serves for both
 * directions, so the two cannot drift apart. A count must be carried before what it counts.
 */
#ifndef DECODE_CHECKPOINT_H
#define DECODE_CHECKPOINT_H

#include "base/bytes.h"

struct carrier {
	bool restoring;
	bool failed; /* for lack of memory */
	struct buffer saved;
	struct cursor left; /* of @saved, while restoring */
};

void carry(struct carrier *carrier, void *bytes, size_t size);

#define carry_value(carrier, value) carry(carrier, &(value), sizeof(value))

/* Carries the members of *@pointer that come before @member. */
#define carry_before(carrier, pointer, member) \
	carry(carrier, pointer, offsetof(typeof(*(pointer)), member))

/* Saved state, compressed. It holds pointers, so it fits only the objects that it was taken from. */
struct saved_state {
	void *bytes; /* for free() */
	size_t size;
};

typedef void state_lister(struct carrier *carrier, void *state);

/* Both fail only with -ENOMEM. */
int state_save(struct saved_state *saved, state_lister *list, void *state);
int state_restore(const struct saved_state *saved, state_lister *list, void *state);

#endif
