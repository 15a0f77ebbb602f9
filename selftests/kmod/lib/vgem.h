/* SPDX-License-Identifier: MIT */
/* A DRM device that is not amdgpu, and whose buffers cannot be pinned. */
#ifndef KMOD_VGEM_H
#define KMOD_VGEM_H

/* Returns -1 if vgem is not loaded. */
int vgem_open(void);
int vgem_export_buffer(int vgem);

#endif
