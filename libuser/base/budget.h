/* SPDX-License-Identifier: MIT */
/*
 * Compression, shared strings and repeated references let a small file stand for a huge one. One
 * rule bounds them all: no part of a capture may grow to more than 256 times the bytes that it is
 * stored in, plus 64 MiB.
 */
#ifndef BASE_BUDGET_H
#define BASE_BUDGET_H

#include "base/util.h"

#define BUDGET_BASE MIB(64)
/* It cannot be lowered: released versions wrote files in which 256 objects share their bytes. */
#define BUDGET_FACTOR 256

/* The bytes that @stored bytes of a capture may become. */
static inline u64 budget_for(u64 stored)
{
	return BUDGET_BASE + BUDGET_FACTOR * stored;
}

/* The same for one of @parts that are worked on in any order, and so have equal shares of the base. */
static inline u64 budget_share(u64 stored, u64 parts)
{
	return BUDGET_BASE / parts + BUDGET_FACTOR * stored;
}

/* What @stored bytes that have become @size take of the base. */
static inline u64 budget_excess(u64 stored, u64 size)
{
	return size - min(size, BUDGET_FACTOR * stored);
}

#endif
