/* SPDX-License-Identifier: MIT */
/* PC samples of every layout, as one structure, each traced to its process and code. */
#ifndef DECODE_PC_SAMPLE_H
#define DECODE_PC_SAMPLE_H

#include "code/cache.h"

/* Why a wave did not issue, in rocprofiler's order. SAMPLES_RESOLVED stores these numbers. */
enum stall_reason {
	NOT_ISSUED_NONE,
	NOT_ISSUED_NO_INSTRUCTION_AVAILABLE,
	NOT_ISSUED_ALU_DEPENDENCY,
	NOT_ISSUED_WAITCNT,
	NOT_ISSUED_INTERNAL_INSTRUCTION,
	NOT_ISSUED_BARRIER_WAIT,
	NOT_ISSUED_ARBITER_NOT_WIN,
	NOT_ISSUED_ARBITER_WIN_EX_STALL,
	NOT_ISSUED_OTHER_WAIT,
	NOT_ISSUED_SLEEP_WAIT,
	NOT_ISSUED_COUNT,
};

/* What a wave issued, in rocprofiler's order. SAMPLES_RESOLVED stores these numbers too. */
enum issue_type {
	ISSUE_NONE,
	ISSUE_VALU,
	ISSUE_MATRIX,
	ISSUE_SCALAR,
	ISSUE_TEX,
	ISSUE_LDS,
	ISSUE_LDS_DIRECT,
	ISSUE_FLAT,
	ISSUE_EXPORT,
	ISSUE_MESSAGE,
	ISSUE_BARRIER,
	ISSUE_BRANCH_NOT_TAKEN,
	ISSUE_BRANCH_TAKEN,
	ISSUE_JUMP,
	ISSUE_OTHER,
	ISSUE_NO_INST,
	ISSUE_DUAL_VALU,
	ISSUE_TYPE_COUNT,
};

/* The pipes that the issue arbiter feeds, also as stored. No generation has them all. */
enum arbiter_pipe {
	PIPE_VALU,
	PIPE_MATRIX,
	PIPE_LDS,
	PIPE_LDS_DIRECT,
	PIPE_SCALAR,
	PIPE_VMEM_TEX,
	PIPE_FLAT,
	PIPE_EXP,
	PIPE_MISC,
	PIPE_BRMSG,
	PIPE_COUNT,
};

/* A wave's counts of memory instructions in flight. */
enum memory_counter {
	MEMORY_LOAD,
	MEMORY_STORE,
	MEMORY_BVH,
	MEMORY_SAMPLE,
	MEMORY_DS,
	MEMORY_KM,
	MEMORY_COUNTER_COUNT,
};

/* The groups of fields that a sample can have. SAMPLES_RESOLVED stores these bits. */
enum sample_field {
	SAMPLE_HAS_PLACE = BIT(0), /* engine, array, cu, simd, slot, vmid */
	SAMPLE_HAS_ISSUE = BIT(1), /* issued, reason, type, dual_issue, pipes_* */
	SAMPLE_HAS_WAVE_COUNT = BIT(2),
	SAMPLE_HAS_GROUP = BIT(3),  /* chiplet, group, wave_in_group */
	SAMPLE_HAS_QUEUE = BIT(4),  /* me, pipe, queue, group_slot */
	SAMPLE_HAS_MEMORY = BIT(5), /* memory */
	SAMPLE_HAS_DISPATCH = BIT(6),
	SAMPLE_HAS_DOORBELL = BIT(7),
	SAMPLE_HAS_OBJECT = BIT(8),  /* object_number; @pc is then an ELF address in that object */
	SAMPLE_HAS_CHIPLET = BIT(9), /* without the rest of SAMPLE_HAS_GROUP */
	SAMPLE_LACKS_EXEC = BIT(10), /* @exec_mask could not be read, and is 0 */
};

struct sample {
	u32 fields;    /* enum sample_field */
	bool valid;    /* if not, count the sample and use none of its fields */
	u64 timestamp; /* on the clock of whatever took the sample */
	u64 time;      /* the same in nanoseconds, or 0 where that clock's rate is not known */
	u64 pc;
	u64 exec_mask;
	u32 process; /* or NO_INDEX */
	struct code_address address;
	u32 object_number;

	u8 engine, array, cu, simd, slot, vmid;
	u8 me, pipe, queue, group_slot;
	u8 chiplet;
	u8 wave_in_group;
	u32 group[3];
	u32 dispatch; /* ROCr: the packet's index in its queue; rocprofv3: its dispatch id */
	u16 doorbell; /* of that queue */

	bool issued;
	bool dual_issue;	  /* two VALU instructions issued in that cycle */
	enum stall_reason reason; /* means nothing if @issued */
	enum issue_type type;	  /* means nothing unless @issued */
	u16 pipes_issued;	  /* a bit for each arbiter_pipe that any wave issued to */
	u16 pipes_stalled;
	u8 wave_count;
	u8 memory[MEMORY_COUNTER_COUNT];
};

typedef int sample_consumer(void *context, const struct sample *sample);

/* Calls @consume for each sample of a set. Stops if that gives anything but 0, and passes it on. */
int sample_for_each(const struct capture *capture, struct code_cache *code, u32 sample_set,
		    sample_consumer *consume, void *context, struct diag *diag);

/* rocprofiler's names, in lower case. */
const char *stall_reason_name(enum stall_reason reason); /* "waitcnt" */
const char *issue_type_name(enum issue_type type);	 /* "branch_taken" */
const char *arbiter_pipe_name(enum arbiter_pipe pipe);	 /* "vmem_tex" */

#endif
