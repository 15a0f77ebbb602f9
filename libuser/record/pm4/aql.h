/* SPDX-License-Identifier: MIT */
/*
 * The packets that trace one dispatch on a ROCm (AQL) queue. They are those of AMD's aqlprofile,
 * dword for dword, since only those are known to work there. selftests/unit/record/aql_test.c compares
 * the two, and lists what we do differently.
 */
#ifndef RECORD_PM4_AQL_H
#define RECORD_PM4_AQL_H

#include "record/pm4/sqtt.h"
#include "record/rocm/protocol.h"

struct aql_plan {
	enum generation generation;
	bool bad_finish;  /* see sqtt_has_bad_finish() */
	u32 engine_count; /* of all XCCs together, fused-off ones included */
	u32 xccs;
	u32 engines;	    /* a bit for each that is traced */
	u32 detail_engines; /* those of them that trace instructions */
	u32 cu, simd; /* for detail: on RDNA a workgroup processor, and on gfx9 all its SIMDs */
	u32 tokens;   /* a bit for each token_class */
	u64 detail_size, other_size; /* of an engine's buffer, in whole pages */
};

/* Of all the engines' buffers together. Every engine has one, traced or not. */
u64 aql_data_size(const struct aql_plan *plan);

/* @data_size is that of the allocation at @addresses.data. Fails only with -ENOMEM. */
int aql_build(const struct aql_plan *plan, struct trace_addresses addresses, u64 data_size,
	      struct trace_packets *packets);

#endif
