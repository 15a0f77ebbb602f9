/* SPDX-License-Identifier: MIT */
/*
 * A capture's code, opened on first use, so that code which never ran costs almost nothing.
 * Every function here may be called from any thread.
 */
#ifndef CODE_CACHE_H
#define CODE_CACHE_H

#include "capture/capture.h"
#include "code/object/image.h"

/* A place in the code. @object indexes the capture's objects, or is NO_INDEX for no address. */
struct code_address {
	u32 object;
	u64 vaddr;
};

/* Where and when a GPU address was seen. */
struct code_scope {
	u32 origin;
	u32 process; /* NO_INDEX: any of the origin's, as long as they agree on the code */
	u64 begin_time, end_time; /* both 0: whenever */
};

struct code_cache;

/* Covers what @capture holds now. NULL without memory. */
struct code_cache *code_cache_new(const struct capture *capture);
void code_cache_free(struct code_cache *cache);

/* NULL if it cannot be opened. code_cache_report() says why. */
const struct code_image *code_cache_image(struct code_cache *cache, u32 object);

/*
 * Objects with the same content are the same code, whatever their names, numbers or origins.
 * This gives the lowest index among them, and is what a code_address holds.
 */
u32 code_cache_canonical(struct code_cache *cache, u32 object);

/* No address unless @object has code at @vaddr. It is opened only if it may have. */
struct code_address code_cache_address(struct code_cache *cache, u32 object, u64 vaddr);

/*
 * Finds the code at GPU address @pc, comparing only the low bits in @known (GPU_ADDRESS_MASK,
 * unless a trace lacks the high ones). No address if nothing was loaded there, or different things
 * were.
 */
struct code_address code_locate(struct code_cache *cache, const struct code_scope *scope, u64 pc,
				u64 known);

/* The bytes that all the objects take in their files. */
u64 code_cache_stored_size(const struct code_cache *cache);

/*
 * Charges the budget for following the instruction at @address, once however often it is asked.
 * False when the budget is spent. Whether that ever happens does not depend on the threads' order.
 */
bool code_cache_admit(struct code_cache *cache, struct code_address address);

/* The object that a process's in-stream markers call @number, or NO_INDEX. */
u32 code_cache_numbered(struct code_cache *cache, u32 process, u64 number);

/*
 * The process whose address space a PASID was at @time, or NO_INDEX. A recorder learns of a process
 * a little after its first samples, so a PASID's first owner also has it at any earlier time.
 */
u32 code_cache_owner(const struct code_cache *cache, u32 device, u32 pasid, u64 time);

/* The one process that parses this code for all who use the cache. */
struct helper *code_cache_helper(const struct code_cache *cache);

/*
 * A name that is not C++, is malformed or would grow without bound comes back as it is. The result
 * lasts as long as both arguments do, and is NULL only without memory.
 */
const char *code_demangle(struct code_cache *cache, const char *name);

/* Reports, in order and once each, the objects that were wanted and are damaged, and lost names. */
void code_cache_report(struct code_cache *cache, struct diag *diag);

#endif
