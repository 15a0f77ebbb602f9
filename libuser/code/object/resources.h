/* SPDX-License-Identifier: MIT */
/* What each kernel of a code object asks of the hardware. */
#ifndef CODE_OBJECT_RESOURCES_H
#define CODE_OBJECT_RESOURCES_H

#include "base/vec.h"
#include "code/object/image.h"

/* A size of wave or workgroup is 0 where the file does not say. */
struct kernel_resources {
	u64 vaddr; /* of its first instruction */
	u32 wave_size;
	u32 vgprs; /* without the AGPRs */
	u32 agprs;
	u32 sgprs;
	u32 allocated_vgprs; /* a lane's share of the register file; with AGPRs from CDNA2 on */
	u32 lds_bytes;	     /* a workgroup; a launch may add more */
	u32 scratch_bytes;   /* a lane */
	u32 spilled_vgprs;
	u32 spilled_sgprs;
	u32 workgroup_size; /* where the kernel requires one */
	bool wgp_mode;	    /* RDNA: a workgroup may use both compute units of a processor */
};

/* In address order. All zeros is an empty one. */
struct resource_table {
	VEC(struct kernel_resources) kernels;
};

/* Reads kernel descriptors and metadata. After a failure @table has what was intact. */
int resources_read(const struct code_image *image, struct resource_table *table, struct diag *diag);
void resources_free(struct resource_table *table);

/* NULL if no kernel starts at @vaddr. */
const struct kernel_resources *resources_at(const struct resource_table *table, u64 vaddr);

#endif
