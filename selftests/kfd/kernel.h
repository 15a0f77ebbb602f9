/* SPDX-License-Identifier: MIT */
/*
 * As much of the kernel's headers as it takes to compile the simulated GPU's command processor,
 * registers and trace units (selftests/sim) for user space. rules.mk makes each kernel header that
 * those files include stand for this one.
 */
#ifndef KFD_KERNEL_H
#define KFD_KERNEL_H

#include <amdgpu_drm.h>
#include <endian.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"

/* The shared code can follow Linux 6.1's amdgpu_drm.h. Debian 12's libdrm has a slightly older one. */
#ifndef AMDGPU_FAMILY_GC_11_0_0
#define AMDGPU_FAMILY_GC_11_0_0 145
#define ip_discovery_version _pad
#endif
#define LINUX_VERSION_MAJOR 6
#define LINUX_VERSION_PATCHLEVEL 1

#define PAGE_SIZE 4096
#define SZ_1M MIB(1)
#define SZ_2M MIB(2)
#define U32_MAX UINT32_MAX

#define __ffs(word) ((u32)__builtin_ctzll(word))
#define hweight32(word) __builtin_popcount(word)
#define min_t(type, a, b) min((type)(a), (type)(b))
#define max_t(type, a, b) max((type)(a), (type)(b))
#define mul_u64_u32_div(a, b, divisor) ((u64)((unsigned __int128)(a) * (b) / (divisor)))
#define FIELD_MAX(mask) ((mask) >> __ffs(mask))
#define le64_to_cpu(value) le64toh(value)
#define for_each_set_bit(bit, word, count)        \
	for ((bit) = 0; (bit) < (count); (bit)++) \
		if (*(word) >> (bit)&1)

#define kvmalloc_array(count, size, flags) calloc(count, size)
#define kvfree(memory) free(memory)
#define ktime_get_ns() clock_ns(CLOCK_MONOTONIC)
#define u64_to_user_ptr(address) ((void *)(uintptr_t)(address))
#define copy_to_user(to, from, size) (!memcpy(to, from, size))

static inline void memset32(u32 *words, u32 value, size_t count)
{
	while (count--)
		words[count] = value;
}

/* The shared structures hold these, but the shared code never uses them. */
#define UNUSED_IN_USER_SPACE(type) \
	struct type {              \
		char unused;       \
	}

UNUSED_IN_USER_SPACE(drm_device);
UNUSED_IN_USER_SPACE(drm_file);
UNUSED_IN_USER_SPACE(drm_gem_object);
UNUSED_IN_USER_SPACE(kref);
UNUSED_IN_USER_SPACE(list_head);
UNUSED_IN_USER_SPACE(mutex);
UNUSED_IN_USER_SPACE(pci_dev);
UNUSED_IN_USER_SPACE(work_struct);
UNUSED_IN_USER_SPACE(xarray);
typedef char atomic_t, wait_queue_head_t;
typedef int drm_ioctl_t(struct drm_device *drm, void *data, struct drm_file *file);

#endif
