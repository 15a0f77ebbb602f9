// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Buffer lists and command submission: from an ioctl to a queued job. */
#include <linux/dma-fence-chain.h>
#include <linux/dma-resv.h>
#include <linux/uaccess.h>

#include <drm/drm_syncobj.h>

#include "sim.h"

#define MAX_CHUNKS 1024
#define MAX_CHUNK_DWORDS 4096
#define MAX_BUFFERS 4096
#define MAX_SIGNALS 32

struct signal {
	struct drm_syncobj *syncobj;
	struct dma_fence_chain *chain; /* For a point on a timeline. */
	u64 point;
};

struct submission {
	struct drm_file *file;
	struct sim_job *job;
	u32 signal_count;
	struct signal signals[MAX_SIGNALS];
};

void sim_bo_list_clear(struct sim_bo_list *list)
{
	while (list->count)
		drm_gem_object_put(list->objects[--list->count]);
	kfree(list->objects);
	list->objects = NULL;
}

/* Takes a reference. An object is listed once, as it can be locked only once. */
static int list_add_object(struct sim_bo_list *list, struct drm_gem_object *object)
{
	struct drm_gem_object **objects;

	for (u32 i = 0; i < list->count; i++)
		if (list->objects[i] == object)
			return 0;
	objects = krealloc_array(list->objects, list->count + 1, sizeof(*objects), GFP_KERNEL);
	if (!objects)
		return -ENOMEM;
	drm_gem_object_get(object);
	objects[list->count++] = object;
	list->objects = objects;
	return 0;
}

static int list_add_handle(struct sim_bo_list *list, struct drm_file *file, u32 handle)
{
	struct drm_gem_object *object = drm_gem_object_lookup(file, handle);
	int err;

	if (!object)
		return -ENOENT;
	err = list_add_object(list, object);
	drm_gem_object_put(object);
	return err;
}

static int list_read(struct sim_bo_list *list, struct drm_file *file,
		     const struct drm_amdgpu_bo_list_in *in)
{
	int err = in->bo_number > MAX_BUFFERS ? -EINVAL : 0;

	for (u32 i = 0; i < in->bo_number && !err; i++) {
		u32 __user *entry = u64_to_user_ptr(in->bo_info_ptr + (u64)i * in->bo_info_size);
		u32 handle;

		err = get_user(handle, entry) ?: list_add_handle(list, file, handle);
	}
	return err;
}

static void list_free(struct sim_bo_list *list)
{
	sim_bo_list_clear(list);
	kfree(list);
}

void sim_bo_lists_free(struct sim_client *client)
{
	struct sim_bo_list *list;
	unsigned long id;

	xa_for_each(&client->bo_lists, id, list)
		list_free(list);
	xa_destroy(&client->bo_lists);
}

int sim_ioctl_bo_list(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct sim_client *client = file->driver_priv;
	union drm_amdgpu_bo_list *args = data;
	struct sim_bo_list *list;
	int err;

	if (args->in.operation == AMDGPU_BO_LIST_OP_DESTROY) {
		mutex_lock(&client->gpu->lock);
		list = xa_erase(&client->bo_lists, args->in.list_handle);
		mutex_unlock(&client->gpu->lock);
		if (list)
			list_free(list);
		return 0;
	}
	if (args->in.operation != AMDGPU_BO_LIST_OP_CREATE)
		return -EINVAL;

	list = kzalloc(sizeof(*list), GFP_KERNEL);
	if (!list)
		return -ENOMEM;
	err = list_read(list, file, &args->in);
	err = err
		      ?: xa_alloc(&client->bo_lists, &args->out.list_handle, list, xa_limit_16b,
				  GFP_KERNEL);
	if (err)
		list_free(list);
	return err;
}

static int use_bo_list(struct sim_job *job, u32 handle)
{
	struct sim_bo_list *list;
	int err;

	mutex_lock(&job->client->gpu->lock);
	list = xa_load(&job->client->bo_lists, handle);
	err = list ? 0 : -ENOENT;
	for (u32 i = 0; !err && i < list->count; i++)
		err = list_add_object(&job->bos, list->objects[i]);
	mutex_unlock(&job->client->gpu->lock);
	return err;
}

static int parse_ib(struct submission *submission, const void *entry)
{
	const struct drm_amdgpu_cs_chunk_ib *ib = entry;
	struct sim_job *job = submission->job;
	int ring = sim_ring_index(ib->ip_type, ib->ring);

	if (ring < 0 || !sim_available_rings(job->client->gpu, ib->ip_type) || ib->ip_instance ||
	    (job->ib_count && ring != job->ring) ||
	    job->ib_count == (ring == SIM_GFX_RING ? SIM_MAX_GFX_IBS : SIM_MAX_COMPUTE_IBS))
		return -EINVAL;
	job->ring = ring;
	job->ibs[job->ib_count++] = (struct sim_ib){ ib->va_start, ib->ib_bytes / 4 };
	return 0;
}

static int parse_user_fence(struct submission *submission, const void *entry)
{
	const struct drm_amdgpu_cs_chunk_fence *fence = entry;
	struct drm_gem_object *object = drm_gem_object_lookup(submission->file, fence->handle);
	struct sim_job *job = submission->job;
	int err = -EINVAL;

	if (object && object->size == PAGE_SIZE && fence->offset <= PAGE_SIZE - sizeof(u64))
		err = list_add_object(&job->bos, object);
	if (!err) {
		job->user_fence = to_sim_bo(object);
		job->user_fence_offset = fence->offset;
	}
	drm_gem_object_put(object);
	return err;
}

static int parse_buffers(struct submission *submission, const void *entry)
{
	return list_read(&submission->job->bos, submission->file, entry);
}

/* Takes over the reference. */
static int depend_on(struct sim_job *job, struct dma_fence *fence)
{
	u32 id;
	int err = xa_alloc(&job->dependencies, &id, fence, xa_limit_16b, GFP_KERNEL);

	if (err)
		dma_fence_put(fence);
	return err;
}

static int parse_dependency(struct submission *submission, const void *entry)
{
	const struct drm_amdgpu_cs_chunk_dep *dep = entry;
	struct dma_fence *fence = sim_context_fence(submission->job->client, dep->ctx_id,
						    dep->ip_type, dep->ring, dep->handle);

	return IS_ERR(fence) ? PTR_ERR(fence) : depend_on(submission->job, fence);
}

static int parse_timeline_wait(struct submission *submission, const void *entry)
{
	const struct drm_amdgpu_cs_chunk_syncobj *wait = entry;
	struct dma_fence *fence;
	int err = drm_syncobj_find_fence(submission->file, wait->handle, wait->point, wait->flags,
					 &fence);

	return err ?: depend_on(submission->job, fence);
}

static int parse_timeline_signal(struct submission *submission, const void *entry)
{
	const struct drm_amdgpu_cs_chunk_syncobj *request = entry;
	struct signal *signal = &submission->signals[submission->signal_count];

	if (submission->signal_count == MAX_SIGNALS)
		return -EINVAL;
	signal->syncobj = drm_syncobj_find(submission->file, request->handle);
	if (!signal->syncobj)
		return -EINVAL;
	submission->signal_count++;
	signal->point = request->point;
	if (signal->point)
		signal->chain = dma_fence_chain_alloc();
	return signal->point && !signal->chain ? -ENOMEM : 0;
}

static int parse_wait(struct submission *submission, const void *entry)
{
	const struct drm_amdgpu_cs_chunk_sem *semaphore = entry;
	struct drm_amdgpu_cs_chunk_syncobj wait = { .handle = semaphore->handle };

	return parse_timeline_wait(submission, &wait);
}

static int parse_signal(struct submission *submission, const void *entry)
{
	const struct drm_amdgpu_cs_chunk_sem *semaphore = entry;
	struct drm_amdgpu_cs_chunk_syncobj request = { .handle = semaphore->handle };

	return parse_timeline_signal(submission, &request);
}

#define CHUNK(id, type, parser) \
	[AMDGPU_CHUNK_ID_##id] = { sizeof(struct drm_amdgpu_##type), parser }

static const struct chunk_kind {
	size_t entry_size;
	int (*parse)(struct submission *submission, const void *entry);
} chunk_kinds[] = {
	CHUNK(IB, cs_chunk_ib, parse_ib),
	CHUNK(FENCE, cs_chunk_fence, parse_user_fence),
	CHUNK(BO_HANDLES, bo_list_in, parse_buffers),
	CHUNK(DEPENDENCIES, cs_chunk_dep, parse_dependency),
	CHUNK(SYNCOBJ_IN, cs_chunk_sem, parse_wait),
	CHUNK(SYNCOBJ_OUT, cs_chunk_sem, parse_signal),
	CHUNK(SYNCOBJ_TIMELINE_WAIT, cs_chunk_syncobj, parse_timeline_wait),
	CHUNK(SYNCOBJ_TIMELINE_SIGNAL, cs_chunk_syncobj, parse_timeline_signal),
};

static int parse_chunk(struct submission *submission, u64 __user *pointer)
{
	const struct chunk_kind *kind;
	struct drm_amdgpu_cs_chunk chunk;
	u64 address;
	void *data;
	int err = 0;

	if (get_user(address, pointer) ||
	    copy_from_user(&chunk, u64_to_user_ptr(address), sizeof(chunk)))
		return -EFAULT;
	if (chunk.chunk_id >= ARRAY_SIZE(chunk_kinds) || !chunk_kinds[chunk.chunk_id].parse ||
	    chunk.length_dw > MAX_CHUNK_DWORDS)
		return -EINVAL;
	data = memdup_user(u64_to_user_ptr(chunk.chunk_data), chunk.length_dw * 4);
	if (IS_ERR(data))
		return PTR_ERR(data);

	kind = &chunk_kinds[chunk.chunk_id];
	for (size_t i = 0; i < chunk.length_dw * 4 / kind->entry_size && !err; i++)
		err = kind->parse(submission, data + i * kind->entry_size);
	kfree(data);
	return err;
}

static int parse(struct submission *submission, const struct drm_amdgpu_cs_in *in)
{
	u64 __user *chunks = u64_to_user_ptr(in->chunks);
	int err = in->num_chunks > MAX_CHUNKS ? -EINVAL : 0;

	for (u32 i = 0; i < in->num_chunks && !err; i++)
		err = parse_chunk(submission, chunks + i);
	if (!err && in->bo_list_handle)
		err = use_bo_list(submission->job, in->bo_list_handle);
	return !err && !submission->job->ib_count ? -EINVAL : err;
}

static void publish_fence(struct submission *submission)
{
	struct sim_job *job = submission->job;

	for (u32 i = 0; i < job->bos.count; i++)
		dma_resv_add_fence(job->bos.objects[i]->resv, job->fence, DMA_RESV_USAGE_WRITE);
	for (u32 i = 0; i < submission->signal_count; i++) {
		struct signal *signal = &submission->signals[i];

		if (signal->chain)
			drm_syncobj_add_point(signal->syncobj, signal->chain, job->fence,
					      signal->point);
		else
			drm_syncobj_replace_fence(signal->syncobj, job->fence);
		signal->chain = NULL;
	}
}

/* On success the ring owns the job. */
static int commit(struct submission *submission, u32 context, u64 *handle)
{
	struct sim_job *job = submission->job;
	struct sim_gpu *gpu = job->client->gpu;
	struct ww_acquire_ctx ticket;
	int err = drm_gem_lock_reservations(job->bos.objects, job->bos.count, &ticket);

	if (err)
		return err;
	for (u32 i = 0; i < job->bos.count && !err; i++)
		err = dma_resv_reserve_fences(job->bos.objects[i]->resv, 1);

	mutex_lock(&gpu->lock);
	if (!err)
		err = gpu->gone ? -ENODEV : sim_context_init_fence(job, context);
	if (!err) {
		*handle = job->fence->seqno;
		publish_fence(submission);
		sim_job_queue(job);
	}
	/* The job cannot end, and free its list, until the GPU is unlocked. */
	drm_gem_unlock_reservations(job->bos.objects, job->bos.count, &ticket);
	mutex_unlock(&gpu->lock);
	return err;
}

static struct sim_job *job_create(struct sim_client *client)
{
	struct sim_job *job = kzalloc(sizeof(*job), GFP_KERNEL);

	if (job) {
		kref_get(&client->ref);
		job->client = client;
		xa_init_flags(&job->dependencies, XA_FLAGS_ALLOC);
	}
	return job;
}

int sim_ioctl_cs(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct submission *submission = kzalloc(sizeof(*submission), GFP_KERNEL);
	union drm_amdgpu_cs *args = data;
	int err = -ENOMEM;

	if (!submission)
		return err;
	submission->file = file;
	submission->job = job_create(file->driver_priv);
	if (submission->job) {
		err = parse(submission, &args->in);
		err = err ?: commit(submission, args->in.ctx_id, &args->out.handle);
		if (err)
			sim_job_free(submission->job);
	}
	for (u32 i = 0; i < submission->signal_count; i++) {
		drm_syncobj_put(submission->signals[i].syncobj);
		dma_fence_chain_free(submission->signals[i].chain);
	}
	kfree(submission);
	return err;
}
