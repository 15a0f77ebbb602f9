/* SPDX-License-Identifier: MIT */
/*
 * Stacks, for the formats that draw flame graphs. A whole one is a call's host frames and ranges,
 * its kernel, and an instruction's source lines and reason.
 */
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

/* Outermost first: the functions, then from @first_range the ranges. Names are short and demangled. */
struct host_stack {
	struct source_frame frames[2 * HOST_DEPTH_MAX];
	u32 frame_count, first_range;
};

/* All zeros is ready for use. */
struct stack_maker {
	struct map by_name; /* from the address of a mangled name */
	VEC(const char *) names;
	struct pool pool;
};

int stack_of_site(struct stack_maker *maker, const struct exporter *exporter, u32 site,
		  struct stack *stack);
int stack_of_call(struct stack_maker *maker, const struct exporter *exporter,
		  const struct profile_call *call, struct host_stack *stack);
void stack_maker_free(struct stack_maker *maker);

/* Then a graph starts from the calls in profile->calls.by_both, and its unit is their GPU time. */
static inline bool stacks_are_timed(const struct profile *profile)
{
	return profile->calls.ns;
}

#define ESTIMATE_NAME "untraced, estimated"

/* Some of a call's time. The parts of a call come together, and add up to its time. */
struct call_part {
	const struct profile_call *call;
	bool is_estimate; /* of untraced launches, and divided as the kernel's traced ones are */
	u32 site;
	enum reason reason;
	const char *rest; /* where @site is NO_INDEX: "not traced" or "other instructions" */
	u64 ns;
};

typedef int call_part_consumer(void *context, const struct call_part *part);

/* Stops if @consume gives anything but 0. */
int for_each_call_part(const struct exporter *exporter, call_part_consumer *consume, void *context);

/* Any other graph has one unit too: exposed cycles where there is a trace, else cycles, else samples. */
static inline u64 stack_weight(const struct profile *profile, struct share share)
{
	if (profile->total.exposed)
		return share.exposed;
	return profile->total.hits ? share.cycles : share.samples;
}

#endif
