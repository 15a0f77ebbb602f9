/* SPDX-License-Identifier: MIT */
/* An instruction as a call stack, for the formats that draw flame graphs. */
#ifndef EXPORT_STACK_H
#define EXPORT_STACK_H

#include "export/export.h"

struct stack {
	const struct profile_site *site;
	const struct profile_kernel *kernel;
	/* Outermost first, which is the kernel's own line. Names are short and demangled. */
	struct source_frame frames[SOURCE_FRAMES_MAX];
	u32 frame_count;
	struct insn_text instruction; /* empty with no address */
};

/* All zeros is ready for use. */
struct stack_maker {
	struct map by_name; /* from the address of a mangled name */
	VEC(const char *) names;
	struct pool pool;
};

int stack_of_site(struct stack_maker *maker, const struct exporter *exporter, u32 site,
		  struct stack *stack);
void stack_maker_free(struct stack_maker *maker);

/* A graph has one unit: exposed cycles where there is a trace, else cycles, else samples. */
static inline u64 stack_weight(const struct profile *profile, struct share share)
{
	if (profile->total.exposed)
		return share.exposed;
	return profile->total.hits ? share.cycles : share.samples;
}

#endif
