// SPDX-License-Identifier: MIT
/* The render node: enough for libdrm to open it, describe the GPU and fix its clocks. */
#include <sys/ioctl.h>
#include <unistd.h>

#include "kfd/kfd.h"

#define DRM_MINOR_VERSION 49

static void give_text(char *to, __kernel_size_t *length, const char *text)
{
	size_t size = strlen(text);

	if (to)
		strncpy(to, text, *length);
	*length = size;
}

static int get_version(struct drm_version *version)
{
	version->version_major = 3;
	version->version_minor = DRM_MINOR_VERSION;
	give_text(version->name, &version->name_len, "amdgpu");
	give_text(version->date, &version->date_len, "0");
	give_text(version->desc, &version->desc_len, "simulated");
	return 0;
}

static void release_pstate(struct kfd_gpu *gpu, u32 context)
{
	if (gpu->pstate_lock < 0 || gpu->pstate_context != context)
		return;
	close(gpu->pstate_lock);
	gpu->pstate_lock = -1;
}

static int operate_context(struct kfd_gpu *gpu, union drm_amdgpu_ctx *args)
{
	static u32 last_context;
	struct drm_amdgpu_ctx_in in = args->in;

	memset(args, 0, sizeof(*args));
	switch (in.op) {
	case AMDGPU_CTX_OP_ALLOC_CTX:
		args->out.alloc.ctx_id = ++last_context;
		return 0;
	case AMDGPU_CTX_OP_FREE_CTX:
		release_pstate(gpu, in.ctx_id);
		return 0;
	case AMDGPU_CTX_OP_SET_STABLE_PSTATE:
		release_pstate(gpu, in.ctx_id);
		if (in.flags == AMDGPU_CTX_STABLE_PSTATE_NONE)
			return 0;
		if (render_has_stable_pstate(gpu))
			return -EBUSY;
		gpu->pstate_lock = kfd_take_lock(gpu, "pstate");
		gpu->pstate_context = in.ctx_id;
		return gpu->pstate_lock < 0 ? -EBUSY : 0;
	default:
		return -EINVAL;
	}
}

bool render_has_stable_pstate(struct kfd_gpu *gpu)
{
	int lock = kfd_take_lock(gpu, "pstate");

	if (lock >= 0)
		close(lock);
	return lock < 0;
}

int render_ioctl(struct kfd_gpu *gpu, u32 number, void *data)
{
	switch (number) {
	case _IOC_NR(DRM_IOCTL_VERSION):
		return get_version(data);
	case _IOC_NR(DRM_IOCTL_AMDGPU_INFO):
		return sim_ioctl_info(&gpu->xccs[0].sim.drm, data, NULL);
	case _IOC_NR(DRM_IOCTL_AMDGPU_CTX):
		return operate_context(gpu, data);
	default:
		return -ENOTTY;
	}
}
