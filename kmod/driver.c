// SPDX-License-Identifier: GPL-2.0 OR MIT
/* What only amdgpu's ioctls can tell or do: resets, and the stable pstate. */
#include <drm/amdgpu_drm.h>
#include <drm/drm_drv.h>
#include <drm/drm_ioctl.h>
#include <linux/delay.h>
#include <linux/fs.h>

#include "session.h"

/* AMDGPU_VM_MAX_NUM_CTX. Ids begin at 1. */
#define CONTEXT_IDS 4096
#define RESET_POLL_MS 20
#define RESET_POLLS 500

/*
 * Calls the handler itself, on the owner's DRM file. drm_ioctl() would hand that file to whichever
 * thread calls it, at the cost of an RCU grace period each time.
 */
static int call_amdgpu(const struct sqtrace_gpu *gpu, unsigned int number, void *args)
{
	int index, err;

	if (!drm_dev_enter(gpu->drm, &index))
		return -ENODEV;
	err = gpu->drm->driver->ioctls[number].func(gpu->drm, args, gpu->drm_file->private_data);
	drm_dev_exit(index);
	return err;
}

/*
 * amdgpu's debugfs files ignore a reset, in which a register access can hang the machine. This
 * query waits for the reset's lock; some kernels only try it and give -ENOENT, and 6.1 ignores it.
 * Its answer, which goes to @scratch, is of no interest. Returns false if the reset does not end.
 */
bool sqtrace_wait_for_reset(const struct sqtrace_gpu *gpu, u32 __user *scratch)
{
	struct drm_amdgpu_info query = {
		.return_pointer = (uintptr_t)scratch,
		.return_size = sizeof(*scratch),
		.query = AMDGPU_INFO_READ_MMR_REG,
		.read_mmr_reg = { .dword_offset = GB_ADDR_CONFIG / sizeof(u32), .count = 1 },
	};

	for (unsigned int poll = 0; poll < RESET_POLLS; poll++) {
		if (call_amdgpu(gpu, DRM_AMDGPU_INFO, &query) != -ENOENT)
			return true;
		msleep(RESET_POLL_MS);
	}
	return false;
}

static int call_context(const struct sqtrace_gpu *gpu, u32 op, u32 id, u32 flags,
			union drm_amdgpu_ctx *args)
{
	*args = (union drm_amdgpu_ctx){ .in = { .op = op, .ctx_id = id, .flags = flags } };
	return call_amdgpu(gpu, DRM_AMDGPU_CTX, args);
}

/* Returns the context's id, or a negative errno. */
int sqtrace_context_create(const struct sqtrace_gpu *gpu)
{
	union drm_amdgpu_ctx args;

	return call_context(gpu, AMDGPU_CTX_OP_ALLOC_CTX, 0, 0, &args) ?: args.out.alloc.ctx_id;
}

void sqtrace_context_free(const struct sqtrace_gpu *gpu, u32 id)
{
	union drm_amdgpu_ctx args;

	call_context(gpu, AMDGPU_CTX_OP_FREE_CTX, id, 0, &args);
}

/* Whether any reset has begun since the context was made. It does not wait, and is cheap. */
bool sqtrace_context_saw_reset(const struct sqtrace_gpu *gpu, u32 id)
{
	union drm_amdgpu_ctx args;

	return call_context(gpu, AMDGPU_CTX_OP_QUERY_STATE2, id, 0, &args) ||
	       args.out.state.flags & AMDGPU_CTX_QUERY2_FLAGS_RESET;
}

/*
 * A stable pstate forbids GFXOFF as a veto does, so the owner's is given up for a suspend. libdrm
 * hides the ids of contexts, but amdgpu lets only the one that holds the pstate end it.
 */
void sqtrace_pstate_suspend(struct sqtrace_gpu *gpu)
{
	union drm_amdgpu_ctx args;

	for (u32 id = 1; id < CONTEXT_IDS && !gpu->pstate_context; id++) {
		if (call_context(gpu, AMDGPU_CTX_OP_GET_STABLE_PSTATE, id, 0, &args))
			continue;
		gpu->pstate = args.out.pstate.flags;
		if (gpu->pstate == AMDGPU_CTX_STABLE_PSTATE_NONE)
			return;
		if (!call_context(gpu, AMDGPU_CTX_OP_SET_STABLE_PSTATE, id,
				  AMDGPU_CTX_STABLE_PSTATE_NONE, &args))
			gpu->pstate_context = id;
	}
}

int sqtrace_pstate_resume(struct sqtrace_gpu *gpu)
{
	u32 id = gpu->pstate_context;
	union drm_amdgpu_ctx args;

	gpu->pstate_context = 0;
	return id ? call_context(gpu, AMDGPU_CTX_OP_SET_STABLE_PSTATE, id, gpu->pstate, &args) : 0;
}
