/* SPDX-License-Identifier: MIT */
/* GPU architectures: what follows from a name such as gfx1100. */
#ifndef CAPTURE_TARGET_H
#define CAPTURE_TARGET_H

#include "base/util.h"

/* Oldest first, so that < and > work. Files store a target's name, never these numbers. */
enum generation {
	GFX9,
	GFX10,
	GFX10_3,
	GFX11,
	GFX11_5,
	GFX12,
	GENERATION_COUNT,
};

/* The data-centre line of gfx9, which adds matrix instructions and their registers. */
enum cdna {
	NOT_CDNA,
	CDNA1, /* MI100 */
	CDNA2, /* MI200 */
	CDNA3, /* MI300 */
	CDNA4, /* MI350 */
};

/* The runtime that a code object is for, as its ELF header says. Not in every <elf.h>. */
#define OSABI_AMDGPU_HSA 64
#define OSABI_AMDGPU_PAL 65

/* A typical product with this target, for captures that do not describe their device. */
struct typical_device {
	u16 pci_id;
	u8 engines;
	u8 arrays_per_engine;
	u8 cus_per_array;
	u16 shader_mhz;
	u16 memory_mhz;
	bool integrated;
};

struct target {
	const char *name;
	u8 elf_mach; /* the low byte of e_flags */
	enum generation generation;
	enum cdna cdna;
	u8 waves_per_simd;
	/* For each lane at the native wave size; includes AGPRs from CDNA2 on. */
	u16 vgprs_per_simd;
	u8 vgpr_granule; /* allocation step at the native wave size */
	struct typical_device typical;
};

static inline bool target_is_rdna(const struct target *target)
{
	return target->generation >= GFX10;
}

static inline bool target_is_newer(const struct target *a, const struct target *b)
{
	return a->generation != b->generation ? a->generation > b->generation : a->cdna > b->cdna;
}

static inline u32 target_simds_per_cu(const struct target *target)
{
	return target_is_rdna(target) ? 2 : 4;
}

/* Bytes of LDS in a compute unit; an RDNA workgroup processor has two. */
static inline u32 target_lds_per_cu(const struct target *target)
{
	return (u32)KIB(target->cdna == CDNA4 ? 160 : 64);
}

/* Each gives NULL for one that is not known. A name may carry features: "gfx90a:xnack-". */
const struct target *target_by_name(const char *name);
const struct target *target_by_elf_mach(u8 elf_mach);
const struct target *target_at(size_t index);

/* The target to assume where only the generation is known. */
const struct target *target_typical(enum generation generation);

const char *generation_name(enum generation generation);

#endif
