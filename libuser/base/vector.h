/* SPDX-License-Identifier: MIT */
/* Vector code is chosen at run time. Where VECTOR_TARGET is not defined, there is none. */
#ifndef BASE_VECTOR_H
#define BASE_VECTOR_H

#include "base/util.h"

/* Keeps a pointer in one register. GCC would otherwise work it out anew for each member. */
#define opaque(pointer)                       \
	({                                    \
		__auto_type kept = (pointer); \
		asm("" : "+r"(kept));         \
		kept;                         \
	})

#ifdef __x86_64__
#define VECTOR_TARGET __attribute__((target("avx2,bmi,bmi2,popcnt")))

/* For a second copy of portable code, which gains from the bit instructions that come with AVX2. */
#define VECTOR_COPY VECTOR_TARGET

/* Whether this processor can run a VECTOR_TARGET or VECTOR_COPY function. */
static inline bool has_vectors(void)
{
	return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
	       __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("popcnt");
}
#else
#define VECTOR_COPY

static inline bool has_vectors(void)
{
	return false;
}
#endif

#endif
