/* SPDX-License-Identifier: MIT */
/* Finding amdgpu's devices, and opening one through libdrm. */
#ifndef RECORD_AMDGPU_GPU_H
#define RECORD_AMDGPU_GPU_H

#include <amdgpu.h>

#include "base/vec.h"
#include "record/amdgpu/chip.h"
#include "record/amdgpu/discovery.h"

#define DEBUGFS_DRI "/sys/kernel/debug/dri"

/* What sysfs says, which needs no access to the GPU. */
struct gpu_node {
	u32 index;  /* in the order of PCI addresses */
	u32 render; /* N of /dev/dri/renderDN */
	u32 card;   /* N of /dev/dri/cardN and of debugfs, or NO_INDEX */
	char pci_address[sizeof(((struct device *)0)->pci_address)];
};

struct gpu_list {
	VEC(struct gpu_node) nodes;
};

/* An empty list is no failure. Free it with vec_free(). */
int gpu_list_all(struct gpu_list *list, struct diag *diag);

/* Keeps the GPUs that @choice names: indices or PCI addresses, with commas between. */
int gpu_list_choose(struct gpu_list *list, const char *choice, struct diag *diag);

/* Reads the file @name from the GPU's PCI folder in sysfs. False if it cannot. */
bool gpu_read_attribute(const struct gpu_node *node, const char *name, char *text, size_t size);

struct gpu {
	struct gpu_node node;
	amdgpu_device_handle handle;
	struct device device;
	u32 gc_version;
	u32 cu_places; /* in a shader array, fused-off ones included */
	struct discovery discovery;
	u32 compute_rings; /* a bit for each */
	bool virtual_function;
};

int gpu_open(struct gpu *gpu, const struct gpu_node *node, struct diag *diag);

/* Shares the address space of a device that the caller has opened. */
int gpu_share(struct gpu *gpu, amdgpu_device_handle handle, struct diag *diag);

/* Safe on a @gpu that is all zeros, or that failed to open. */
void gpu_close(struct gpu *gpu);

/* Refuses a GPU that we recognise but cannot even sample, such as a virtual function. */
int gpu_check_drivable(const struct gpu *gpu, struct diag *diag);

/* Also refuses one on which our jobs cannot take a thread trace or read counters. */
int gpu_check_traceable(const struct gpu *gpu, struct diag *diag);

/*
 * Fixes the clocks at their peak until @context is freed, or its process dies; tracing can hang
 * without that. -EBUSY if another context has fixed them; -EOPNOTSUPP if that would lose a level
 * that the user has set.
 */
int gpu_fix_clocks(const struct gpu *gpu, amdgpu_context_handle context, struct diag *diag);

/* A field is 0 where amdgpu does not report it. */
struct gpu_clocks {
	u64 time, timestamp; /* one moment on both clocks */
	u64 shader_hz, memory_hz;
};

struct gpu_clocks gpu_read_clocks(const struct gpu *gpu);

#endif
