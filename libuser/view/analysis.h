/* SPDX-License-Identifier: MIT */
/* What views are drawn from: a capture's profile, with its health, its code and its counters. */
#ifndef VIEW_ANALYSIS_H
#define VIEW_ANALYSIS_H

#include "analyze/health.h"
#include "analyze/lines.h"
#include "view/provenance.h"

/* What a front end has room for. All zeros suits programs. */
struct display {
	size_t label_width; /* of kernels' short names: at least 16, or 0 for a usual one */
	u32 counter_steps;  /* in a counter's plot over time; 0 for COUNTER_BARS */
	bool narrow;	    /* a kernel's plot of waves has half as many bars */
	bool ascii;	    /* plots use no block characters */
};

#define COUNTER_BARS 24U

struct analysis_request {
	struct profile_request profile;
	struct display display;
	bool shows_code; /* a hint that instructions will be disassembled */
};

struct analysis {
	struct analysis_request request;
	struct diag *diag;
	struct profile profile;
	struct health health;	       /* whoever counts the diag's damage sets .damaged */
	struct inspector *inspector;   /* loads nothing until it is asked */
	struct counter_table counters; /* after analysis_sum_counters() */
	bool has_counters;
	struct provenances provenances;
};

/* Keeps @diag, for its views to speak through. Leaves @analysis fit to free. */
int analysis_build(struct analysis *analysis, const struct capture *capture,
		   struct code_cache *code, const struct analysis_request *request,
		   struct diag *diag);
void analysis_free(struct analysis *analysis);

/* Reads the counters the first time that it is called, and adds what they say to the health. */
int analysis_sum_counters(struct analysis *analysis);

/* Its disassembly, which is empty where there is no code. */
struct insn_text instruction_at(const struct analysis *analysis, struct code_address address);

#endif
