/* SPDX-License-Identifier: MIT */
/* What goes into the RGP file of one window. */
#ifndef FORMAT_RGP_PLAN_H
#define FORMAT_RGP_PLAN_H

#include "format/rgp/layout.h"
#include "format/rgp/rgp.h"
#include "format/rgp/series.h"
#include "format/window_parts.h"

#define PRESCAN_BINDS_MAX 64

/* What the start of a window's streams shows. */
struct prescan {
	bool has_waves;
	bool may_hide_waves; /* it has none, but a stream is damaged or faulty */
	bool has_events;     /* RGP's markers for draws and dispatches */
	struct {
		u64 api_hash;
		u64 pc;
	} binds[PRESCAN_BINDS_MAX]; /* dispatches, with the pipeline that was bound for each */
	u32 bind_count;
};

/* Tells @diag only of damage that may hide all the waves; any other is met again in the copy. */
int prescan_window(const struct window_parts *parts, struct prescan *prescan, struct diag *diag);

struct planned_object {
	const struct code_object *object;
	struct hash hash;
	bool holds_hash;
	bool has_pipeline;
};

struct planned_pipeline {
	u32 position; /* of its object, or NO_INDEX */
	u32 order;
	struct rgp_pipeline record;
};

struct code_plan {
	VEC(struct planned_object) objects;
	VEC(struct rgp_load) loads;
	VEC(struct planned_pipeline) pipelines;
};

int code_plan_make(struct code_plan *plan, const struct window_parts *parts,
		   const struct prescan *prescan, struct diag *diag);
void code_plan_free(struct code_plan *plan);

/* Appends the window's SPM chunks. */
int rgp_put_counters(struct buffer *out, const struct window_parts *parts, enum rgp_spm kind,
		     struct diag *diag);

/* @incomplete marks the file, whatever it holds itself. */
int rgp_write_file(const struct window_parts *parts, const struct prescan *prescan,
		   enum rgp_spm spm, bool incomplete, const struct rgp_target *target,
		   struct diag *diag);

#endif
