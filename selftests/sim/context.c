// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Contexts: their fences, the stable pstate, and what they know of resets. */
#include <linux/dma-fence.h>

#include <drm/drm_utils.h>

#include "sim.h"

/* A submission older than this many on its ring is taken as done. */
#define FENCE_HISTORY 256

struct timeline {
	u64 last;
	struct dma_fence *fences[FENCE_HISTORY];
};

struct sim_context {
	u64 first_fence_context;
	u32 resets; /* The GPU's count when the context was made. */
	struct timeline timelines[SIM_RINGS];
};

struct job_fence {
	struct dma_fence base;
	spinlock_t lock; /* For the fence alone, which may outlive all else. */
};

static const char *fence_name(struct dma_fence *fence)
{
	return "sim";
}

static const struct dma_fence_ops fence_ops = {
	.get_driver_name = fence_name,
	.get_timeline_name = fence_name,
};

int sim_ring_index(u32 ip, u32 ring)
{
	if (ip == AMDGPU_HW_IP_GFX && ring == 0)
		return SIM_GFX_RING;
	if (ip == AMDGPU_HW_IP_COMPUTE && ring < SIM_COMPUTE_RINGS)
		return SIM_GFX_RING + 1 + ring;
	return -EINVAL;
}

/* Gives the job the next fence of its ring. Nothing may fail after this. */
int sim_context_init_fence(struct sim_job *job, u32 id)
{
	struct sim_context *context = xa_load(&job->client->contexts, id);
	struct timeline *timeline;
	struct job_fence *fence;
	struct dma_fence **slot;

	if (!context)
		return -EINVAL;
	if (context->resets != job->client->gpu->state.resets)
		return -ECANCELED;
	timeline = &context->timelines[job->ring];
	slot = &timeline->fences[(timeline->last + 1) % FENCE_HISTORY];
	if (*slot && !dma_fence_is_signaled(*slot))
		return -EBUSY;
	fence = kzalloc(sizeof(*fence), GFP_KERNEL);
	if (!fence)
		return -ENOMEM;

	spin_lock_init(&fence->lock);
	dma_fence_init(&fence->base, &fence_ops, &fence->lock,
		       context->first_fence_context + job->ring, ++timeline->last);
	job->fence = &fence->base;
	job->context = id;
	dma_fence_put(*slot);
	*slot = dma_fence_get(job->fence);
	return 0;
}

static struct dma_fence *timeline_fence(struct timeline *timeline, u64 seq)
{
	if (seq == U64_MAX)
		seq = timeline->last;
	if (seq > timeline->last)
		return ERR_PTR(-EINVAL);
	if (!seq || timeline->last - seq >= FENCE_HISTORY)
		return dma_fence_get_stub();
	return dma_fence_get(timeline->fences[seq % FENCE_HISTORY]);
}

struct dma_fence *sim_context_fence(struct sim_client *client, u32 id, u32 ip, u32 ring, u64 seq)
{
	struct dma_fence *fence = ERR_PTR(-EINVAL);
	int index = sim_ring_index(ip, ring);
	struct sim_context *context;

	mutex_lock(&client->gpu->lock);
	context = xa_load(&client->contexts, id);
	if (context && index >= 0)
		fence = timeline_fence(&context->timelines[index], seq);
	mutex_unlock(&client->gpu->lock);
	return fence;
}

int sim_ioctl_wait_cs(struct drm_device *drm, void *data, struct drm_file *file)
{
	union drm_amdgpu_wait_cs *args = data;
	long left = drm_timeout_abs_to_jiffies(min_t(u64, args->in.timeout, S64_MAX));
	struct dma_fence *fence = sim_context_fence(file->driver_priv, args->in.ctx_id,
						    args->in.ip_type, args->in.ring,
						    args->in.handle);

	if (IS_ERR(fence))
		return PTR_ERR(fence);
	left = dma_fence_wait_timeout(fence, true, left);
	if (left > 0 && fence->error)
		left = fence->error;
	dma_fence_put(fence);
	if (left < 0)
		return left;
	memset(args, 0, sizeof(*args));
	args->out.status = left == 0;
	return 0;
}

static int context_create(struct sim_client *client, u32 *id)
{
	struct sim_context *context = kzalloc(sizeof(*context), GFP_KERNEL);
	int err;

	if (!context)
		return -ENOMEM;
	context->first_fence_context = dma_fence_context_alloc(SIM_RINGS);
	context->resets = client->gpu->state.resets;
	err = xa_alloc(&client->contexts, id, context, xa_limit_16b, GFP_KERNEL);
	if (err)
		kfree(context);
	return err;
}

static void context_free(struct sim_client *client, u32 id)
{
	struct sim_context *context = xa_erase(&client->contexts, id);
	struct sim_gpu *gpu = client->gpu;

	if (gpu->pstate_owner == context) {
		gpu->pstate_owner = NULL;
		gpu->state.pstate = AMDGPU_CTX_STABLE_PSTATE_NONE;
	}
	for (int ring = 0; ring < SIM_RINGS; ring++)
		for (int i = 0; i < FENCE_HISTORY; i++)
			dma_fence_put(context->timelines[ring].fences[i]);
	kfree(context);
}

void sim_context_free_all(struct sim_client *client)
{
	struct sim_context *context;
	unsigned long id;

	xa_for_each(&client->contexts, id, context)
		context_free(client, id);
	xa_destroy(&client->contexts);
}

static int set_pstate(struct sim_gpu *gpu, struct sim_context *context, u32 pstate)
{
	/* MI300's power firmware has no profiling levels. */
	if (pstate > AMDGPU_CTX_STABLE_PSTATE_PEAK || (pstate && gpu->xcc_count))
		return -EINVAL;
	if (gpu->pstate_owner && gpu->pstate_owner != context)
		return -EBUSY;
	gpu->pstate_owner = pstate == AMDGPU_CTX_STABLE_PSTATE_NONE ? NULL : context;
	gpu->state.pstate = pstate;
	gpu->level_lost |= pstate != AMDGPU_CTX_STABLE_PSTATE_NONE;
	return 0;
}

static int context_operate(struct sim_client *client, const struct drm_amdgpu_ctx_in *in,
			   union drm_amdgpu_ctx_out *out)
{
	struct sim_context *context = xa_load(&client->contexts, in->ctx_id);
	struct sim_gpu *gpu = client->gpu;

	if (in->op == AMDGPU_CTX_OP_ALLOC_CTX)
		return context_create(client, &out->alloc.ctx_id);
	if (!context)
		return -EINVAL;

	switch (in->op) {
	case AMDGPU_CTX_OP_FREE_CTX:
		context_free(client, in->ctx_id);
		return 0;
	case AMDGPU_CTX_OP_QUERY_STATE:
		if (context->resets != gpu->state.resets)
			out->state.reset_status = AMDGPU_CTX_UNKNOWN_RESET;
		return 0;
	case AMDGPU_CTX_OP_QUERY_STATE2:
		if (context->resets != gpu->state.resets)
			out->state.flags = AMDGPU_CTX_QUERY2_FLAGS_RESET;
		return 0;
	case AMDGPU_CTX_OP_GET_STABLE_PSTATE:
		out->pstate.flags = gpu->state.pstate;
		return 0;
	case AMDGPU_CTX_OP_SET_STABLE_PSTATE:
		return set_pstate(gpu, context, in->flags);
	default:
		return -EINVAL;
	}
}

int sim_ioctl_ctx(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct sim_client *client = file->driver_priv;
	union drm_amdgpu_ctx *args = data;
	struct drm_amdgpu_ctx_in in = args->in;
	int err;

	memset(args, 0, sizeof(*args));
	mutex_lock(&client->gpu->lock);
	err = context_operate(client, &in, &args->out);
	mutex_unlock(&client->gpu->lock);
	return err;
}
