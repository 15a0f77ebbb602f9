/* SPDX-License-Identifier: MIT */
/* What goes into the RGP file of one window. */
#ifndef FORMAT_RGP_PLAN_H
#define FORMAT_RGP_PLAN_H

#include "format/markers/survey.h"
#include "format/rgp/layout.h"
#include "format/rgp/rgp.h"
#include "format/rgp/series.h"

/* What the start of a window's streams shows. */
struct prescan {
	bool has_waves;
	bool may_hide_waves; /* it has none, but a stream is damaged or faulty */
	bool has_events;     /* RGP's markers for draws and dispatches */
};

/* Tells @diag only of damage that may hide all the waves; any other is met again in the copy. */
int prescan_window(const struct window_parts *parts, struct prescan *prescan, struct diag *diag);

enum rgp_treatment {
	RGP_KEEP_ALL,	  /* the window came from an RGP file, and stays as its writer had it */
	RGP_KEEP_STREAMS, /* they have their markers, or are gfx9's; the tables are ours */
	RGP_ADD_MARKERS,
};

struct planned_object {
	const struct code_object *object;
	struct source source; /* as it is written */
	struct hash hash;
	u64 api_hash; /* of its first pipeline, or 0 */
	bool holds_hash;
};

struct planned_pipeline {
	u32 position; /* of its object, or NO_INDEX */
	u32 order;
	struct rgp_pipeline record;
};

/* RGP pairs the three lists by their order, so that of the objects is that of their first loads. */
struct code_plan {
	enum api api;
	VEC(struct planned_object) objects;
	VEC(struct rgp_load) loads;
	VEC(struct planned_pipeline) pipelines;
	struct map canonical_positions; /* from a canonical object to the first with its code */
	struct pool pool;
};

/* For RGP_KEEP_ALL, @survey needs only its parts and its code. */
int code_plan_make(struct code_plan *plan, const struct window_survey *survey,
		   enum rgp_treatment treatment, struct diag *diag);
void code_plan_free(struct code_plan *plan);

/* A pipeline_finder, whose context is a plan. */
u64 code_plan_pipeline(const void *context, u32 object);

/* Appends the window's SPM chunks. */
int rgp_put_counters(struct buffer *out, const struct window_parts *parts, enum rgp_spm kind,
		     struct diag *diag);

/* What the files of one conversion share. */
struct rgp_conversion {
	struct code_cache *code;
	enum rgp_spm spm;
	bool incomplete; /* marks each file, whatever it holds itself */
	struct diag *diag;

	/* What the user should know of the RDNA files so far. */
	u64 graphics_waves; /* left out */
	bool lacks_events;
	bool lacks_executions;
	bool lacks_engines;
};

int rgp_write_file(struct rgp_conversion *conversion, const struct window_parts *parts,
		   const struct prescan *prescan, const struct rgp_target *target);

#endif
