// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Pins dma-bufs, so that amdgpu neither moves nor frees what the trace hardware writes to. */
#include <drm/drm_gem.h>
#include <drm/drm_prime.h>
#include <linux/dma-resv.h>
#include <linux/moduleparam.h>
#include <linux/sizes.h>

#include "compat.h"
#include "session.h"

static unsigned int max_pinned_mb = 4096;
module_param(max_pinned_mb, uint, 0644);
MODULE_PARM_DESC(max_pinned_mb, "Most memory that all users together may pin, in MiB");

static DEFINE_SPINLOCK(account_lock);
static u64 pinned_bytes;

static u64 max_pinned_bytes(void)
{
	return (u64)READ_ONCE(max_pinned_mb) * SZ_1M;
}

static int charge(u64 bytes)
{
	int err = 0;

	spin_lock(&account_lock);
	if (pinned_bytes + bytes > max_pinned_bytes())
		err = -ENOSPC;
	else
		pinned_bytes += bytes;
	spin_unlock(&account_lock);
	return err;
}

static void uncharge(u64 bytes)
{
	spin_lock(&account_lock);
	pinned_bytes -= bytes;
	spin_unlock(&account_lock);
}

void sqtrace_pins_info(struct sqtrace_info *args)
{
	args->max_buffers = SQTRACE_MAX_BUFFERS;
	args->max_pinned_bytes = max_pinned_bytes();
	spin_lock(&account_lock);
	args->pinned_bytes = pinned_bytes;
	spin_unlock(&account_lock);
}

static void never_moves(struct dma_buf_attachment *attachment)
{
}

static const struct dma_buf_attach_ops importer_ops = SQTRACE_IMPORTER_OPS(never_moves);

static int check_buffer(const struct sqtrace_session *session, const struct dma_buf *buffer,
			const struct sqtrace_pin *args)
{
	const struct sqtrace_pins *pins = &session->pins;
	const struct drm_gem_object *object = buffer->priv;
	unsigned int i;

	/* Attaching to an exporter that cannot pin would map the buffer for DMA at once. */
	if (!buffer->ops->pin)
		return -EOPNOTSUPP;
	if (buffer->ops->release != drm_gem_dmabuf_release || object->dev != session->gpu.drm)
		return -EXDEV;
	if ((u64)args->phase_offset + sizeof(u32) > buffer->size)
		return -EINVAL;
	if (args->flags & SQTRACE_PIN_STATUS && pins->status)
		return -EEXIST;
	for (i = 0; i < pins->count; i++) {
		if (pins->buffers[i]->dmabuf == buffer)
			return -EEXIST;
	}
	return pins->count < SQTRACE_MAX_BUFFERS ? 0 : -ENOSPC;
}

/* The attachment is dynamic, because a static one would also map the buffer for DMA. */
static struct dma_buf_attachment *pin_buffer(struct dma_buf *buffer, struct device *importer)
{
	struct dma_buf_attachment *attachment;
	int err = charge(buffer->size);

	if (err)
		return ERR_PTR(err);
	attachment = dma_buf_dynamic_attach(buffer, importer, &importer_ops, NULL);
	if (IS_ERR(attachment)) {
		err = PTR_ERR(attachment);
		goto uncharge;
	}
	dma_resv_lock(buffer->resv, NULL);
	err = dma_buf_pin(attachment);
	dma_resv_unlock(buffer->resv);
	if (err)
		goto detach;
	get_dma_buf(buffer);
	return attachment;

detach:
	dma_buf_detach(buffer, attachment);
uncharge:
	uncharge(buffer->size);
	return ERR_PTR(err);
}

static void unpin_buffer(struct dma_buf_attachment *attachment)
{
	struct dma_buf *buffer = attachment->dmabuf;

	dma_resv_lock(buffer->resv, NULL);
	dma_buf_unpin(attachment);
	dma_resv_unlock(buffer->resv);
	dma_buf_detach(buffer, attachment);
	uncharge(buffer->size);
	dma_buf_put(buffer);
}

/* Calls amdgpu's vmap directly, because dma_buf_vmap() warns if memory is short. */
static int vmap_buffer(struct dma_buf *buffer, struct iosys_map *map)
{
	int err;

	if (SQTRACE_VMAP_NEEDS_LOCK)
		dma_resv_lock(buffer->resv, NULL);
	err = buffer->ops->vmap(buffer, map);
	if (SQTRACE_VMAP_NEEDS_LOCK)
		dma_resv_unlock(buffer->resv);
	return err;
}

static void vunmap_buffer(struct dma_buf *buffer, struct iosys_map *map)
{
	if (SQTRACE_VMAP_NEEDS_LOCK)
		dma_resv_lock(buffer->resv, NULL);
	buffer->ops->vunmap(buffer, map);
	if (SQTRACE_VMAP_NEEDS_LOCK)
		dma_resv_unlock(buffer->resv);
}

static int map_phase_word(struct sqtrace_session *session, struct dma_buf *buffer, u32 offset)
{
	struct sqtrace_pins *pins = &session->pins;
	struct iosys_map word;
	int err = vmap_buffer(buffer, &pins->status_map);

	if (err)
		return err;
	pins->status = buffer;
	word = pins->status_map;
	iosys_map_incr(&word, offset);
	sqtrace_gpu_set_phase_word(&session->gpu, &word);
	return 0;
}

static int add_buffer(struct sqtrace_session *session, struct dma_buf *buffer,
		      struct device *importer, struct sqtrace_pin *args)
{
	struct dma_buf_attachment *attachment = pin_buffer(buffer, importer);
	struct sqtrace_pins *pins = &session->pins;

	if (IS_ERR(attachment))
		return PTR_ERR(attachment);
	if (args->flags & SQTRACE_PIN_STATUS) {
		int err = map_phase_word(session, buffer, args->phase_offset);

		if (err) {
			unpin_buffer(attachment);
			return err;
		}
	}
	pins->buffers[pins->count++] = attachment;
	pins->bytes += buffer->size;
	args->bytes = buffer->size;
	args->total_bytes = pins->bytes;
	return 0;
}

int sqtrace_pin(struct sqtrace_session *session, struct device *importer, struct sqtrace_pin *args)
{
	struct dma_buf *buffer;
	int err;

	if (args->flags & ~SQTRACE_PIN_STATUS || !IS_ALIGNED(args->phase_offset, sizeof(u32)) ||
	    (args->phase_offset && !(args->flags & SQTRACE_PIN_STATUS)))
		return -EINVAL;
	if (!(session->gpu.capabilities & SQTRACE_CAP_PIN))
		return -EOPNOTSUPP;
	if (session->trace.units)
		return -EBUSY;

	buffer = dma_buf_get(args->dmabuf_fd);
	if (IS_ERR(buffer))
		return -EBADF;
	err = check_buffer(session, buffer, args);
	if (!err)
		err = add_buffer(session, buffer, importer, args);
	dma_buf_put(buffer);
	return err;
}

/* Waits for every job that lists a pinned buffer, queued ones included. */
int sqtrace_pins_wait(const struct sqtrace_pins *pins, long timeout)
{
	unsigned int i;

	for (i = 0; i < pins->count && timeout > 0; i++)
		timeout = dma_resv_wait_timeout(pins->buffers[i]->dmabuf->resv,
						DMA_RESV_USAGE_BOOKKEEP, true, timeout);
	if (timeout > 0)
		return 0;
	return timeout ?: -ETIMEDOUT;
}

static bool failed_since(struct dma_fence *fence, ktime_t since)
{
	return test_bit(DMA_FENCE_FLAG_TIMESTAMP_BIT, &fence->flags) && fence->error &&
	       ktime_after(fence->timestamp, since);
}

/* Passes over a buffer that is locked, so the caller must ask again. */
bool sqtrace_pins_job_failed(const struct sqtrace_pins *pins, ktime_t since)
{
	bool failed = false;

	for (unsigned int i = 0; i < pins->count; i++) {
		struct dma_resv *resv = pins->buffers[i]->dmabuf->resv;
		struct dma_resv_iter cursor;
		struct dma_fence *fence;

		/* The walk that needs no lock leaves out the fences that have ended. */
		if (!dma_resv_trylock(resv))
			continue;
		dma_resv_for_each_fence(&cursor, resv, DMA_RESV_USAGE_BOOKKEEP, fence)
			failed |= failed_since(fence, since);
		dma_resv_unlock(resv);
	}
	return failed;
}

void sqtrace_unpin_all(struct sqtrace_session *session)
{
	struct sqtrace_pins *pins = &session->pins;
	const struct iosys_map none = {};

	if (pins->status) {
		sqtrace_gpu_set_phase_word(&session->gpu, &none);
		vunmap_buffer(pins->status, &pins->status_map);
		pins->status = NULL;
	}
	while (pins->count)
		unpin_buffer(pins->buffers[--pins->count]);
	pins->bytes = 0;
}
