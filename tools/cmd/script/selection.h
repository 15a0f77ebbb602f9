/* SPDX-License-Identifier: MIT */
/*
 * Which rows the filters let through, and what their kernels are called. Rows are written while
 * the capture is read, so what depends on all of it comes from a first pass. That is made only
 * for a filter, or once a shader is met, whose name is a debug label.
 */
#ifndef TOOLS_CMD_SCRIPT_SELECTION_H
#define TOOLS_CMD_SCRIPT_SELECTION_H

#include "analyze/profile.h"
#include "cli/inputs.h"
#include "decode/pc/sample.h"

struct selection {
	struct inputs *inputs;
	struct profile_filter filter; /* with its kernels as entries */
	int error;		      /* from looking for a name */

	bool has_profile;
	struct profile profile;
	struct map entries;
	struct map dispatches; /* those that pass, by window, number and kernel */

	VEC(const char *) names;
	struct map name_index;	/* by a kernel's entry */
	struct map short_names; /* to the whole name that each stands for */
	struct pool pool;
};

/* Leaves @selection fit to free. */
int selection_init(struct selection *selection, struct inputs *inputs,
		   const struct profile_filter *filter);
void selection_free(struct selection *selection);

/* For a wave or a launch: @dispatch is an index in @stream, and @start is in its kernel. */
bool selects_waves(const struct selection *selection, u32 stream, u32 dispatch,
		   struct code_address start);

/* Whether the filter lets through any cycle from @first to @last. */
bool selects_cycles(const struct selection *selection, u32 stream, u64 first, u64 last);

bool selects_sample(const struct selection *selection, u32 set, const struct sample *sample);

/* That of the kernel which holds @address, or NULL. It lasts as long as @selection. */
const char *selection_kernel_name(struct selection *selection, struct code_address address);

#endif
