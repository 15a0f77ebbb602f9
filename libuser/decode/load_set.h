/* SPDX-License-Identifier: MIT */
/* The code objects that a stream's markers have loaded, by number and by address. */
#ifndef DECODE_LOAD_SET_H
#define DECODE_LOAD_SET_H

#include "decode/checkpoint.h"
#include "decode/trace.h"

/* Code objects that one stream may have loaded at once. The rest have no addresses. */
#define MAX_STREAM_LOADS 16384

/* A code object as ROCm's markers announce it inside a stream. */
struct stream_load {
	u64 number; /* as in struct code_object */
	u64 address, size;
};

/* All zeros is an empty one. */
struct load_set {
	void *by_number, *by_address; /* tsearch() trees of the same loads */
	u32 count;
};

/* @load replaces the one with its number, and those that it overlaps. Fails only with -ENOMEM. */
__must_check int load_set_add(struct load_set *set, struct stream_load load);
void load_set_remove(struct load_set *set, u64 number);

/* The load that holds @pc, or NULL unless exactly one does. @known is as for code_locate(). */
const struct stream_load *load_set_find(const struct load_set *set, u64 pc, u64 known);

/* Restores only into an empty set. */
void load_set_carry(struct carrier *carrier, struct load_set *set);

/* Leaves an empty set. */
void load_set_free(struct load_set *set);

#endif
