/* SPDX-License-Identifier: MIT */
/* The rules of the wait counters, for an instruction that was read from its bytes or its text. */
#ifndef CODE_ISA_ACCESS_H
#define CODE_ISA_ACCESS_H

#include "code/isa/encoding.h"
#include "code/isa/wait.h"

/* The two thresholds of gfx12's s_wait_loadcnt_dscnt and s_wait_storecnt_dscnt. */
#define PAIRED_WAIT_OTHER GENMASK(13, 8)
#define PAIRED_WAIT_LDS GENMASK(5, 0)

struct access {
	enum isa_family family;
	enum access_space space;
	enum memory_operation operation;
	bool returns; /* of an atomic */
	bool uses_gds;
	bool uses_sampler;
	bool is_direct; /* a load of shader parameters from LDS */
};

struct wait_effect access_effect(const struct access *access);

/* Adds a wait until @counter has fallen to @threshold. */
void wait_effect_await(struct wait_effect *effect, enum isa_family family, u32 counter,
		       u32 threshold);

#endif
