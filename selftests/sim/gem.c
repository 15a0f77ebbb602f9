// SPDX-License-Identifier: GPL-2.0 OR MIT
/* Buffers, and their export as dma-bufs that can be pinned. */
#include <linux/dma-buf.h>
#include <linux/sizes.h>
#include <linux/vmalloc.h>

#include <drm/drm_prime.h>
#include <drm/drm_utils.h>

#include "sim.h"

static struct page *bo_page(struct sim_bo *bo, pgoff_t index)
{
	struct page *page = xa_load(&bo->pages, index);
	struct page *other;

	if (page)
		return page;
	page = alloc_page(GFP_KERNEL | __GFP_ZERO);
	if (!page)
		return NULL;
	other = xa_cmpxchg(&bo->pages, index, NULL, page, GFP_KERNEL);
	if (!other)
		return page;
	__free_page(page);
	return xa_is_err(other) ? NULL : other;
}

int sim_bo_copy(struct sim_bo *bo, u64 offset, void *data, size_t size, bool write)
{
	while (size) {
		struct page *page = bo_page(bo, offset >> PAGE_SHIFT);
		size_t part = min_t(size_t, size, PAGE_SIZE - offset_in_page(offset));
		void *memory;

		if (!page)
			return -ENOMEM;
		memory = page_address(page) + offset_in_page(offset);
		memcpy(write ? memory : data, write ? data : memory, part);
		offset += part;
		data += part;
		size -= part;
	}
	return 0;
}

static int dmabuf_pin(struct dma_buf_attachment *attachment)
{
	struct sim_bo *bo = to_sim_bo(attachment->dmabuf->priv);
	struct sim_gpu *gpu = to_sim_gpu(bo->gem.dev);
	int err;

	mutex_lock(&gpu->lock);
	err = -sim_fault_take(gpu, SIM_FAULT_PIN_ERROR);
	if (!err) {
		bo->pins++;
		gpu->state.pins++;
		atomic_inc(&sim_pins);
	}
	mutex_unlock(&gpu->lock);
	return err;
}

static void dmabuf_unpin(struct dma_buf_attachment *attachment)
{
	struct sim_bo *bo = to_sim_bo(attachment->dmabuf->priv);
	struct sim_gpu *gpu = to_sim_gpu(bo->gem.dev);

	mutex_lock(&gpu->lock);
	if (!bo->pins) {
		sim_violation(gpu, SIM_VIOLATION_MISUSE, "unpinned a buffer that had no pin");
	} else {
		gpu->state.pins--;
		atomic_dec(&sim_pins);
		if (!--bo->pins)
			sim_judge_unpin(gpu, bo);
	}
	mutex_unlock(&gpu->lock);
}

/* No other device does DMA to these buffers. */
static struct sg_table *dmabuf_map(struct dma_buf_attachment *attachment,
				   enum dma_data_direction direction)
{
	return ERR_PTR(-EOPNOTSUPP);
}

static void dmabuf_unmap(struct dma_buf_attachment *attachment, struct sg_table *table,
			 enum dma_data_direction direction)
{
}

static int dmabuf_vmap(struct dma_buf *dmabuf, struct iosys_map *map)
{
	struct sim_bo *bo = to_sim_bo(dmabuf->priv);
	pgoff_t count = bo->gem.size >> PAGE_SHIFT, filled = 0;
	struct page **pages = kvmalloc_array(count, sizeof(*pages), GFP_KERNEL);
	void *address = NULL;

	for (; pages && filled < count; filled++) {
		pages[filled] = bo_page(bo, filled);
		if (!pages[filled])
			break;
	}
	if (filled == count)
		address = vmap(pages, count, VM_MAP, PAGE_KERNEL);
	kvfree(pages);
	iosys_map_set_vaddr(map, address);
	return address ? 0 : -ENOMEM;
}

static void dmabuf_vunmap(struct dma_buf *dmabuf, struct iosys_map *map)
{
	vunmap(map->vaddr);
}

static const struct dma_buf_ops dmabuf_ops = {
	.pin = dmabuf_pin,
	.unpin = dmabuf_unpin,
	.map_dma_buf = dmabuf_map,
	.unmap_dma_buf = dmabuf_unmap,
	.release = drm_gem_dmabuf_release,
	.mmap = drm_gem_dmabuf_mmap,
	.vmap = dmabuf_vmap,
	.vunmap = dmabuf_vunmap,
};

static struct dma_buf *bo_export(struct drm_gem_object *object, int flags)
{
	struct dma_buf *dmabuf;

	if (to_sim_bo(object)->always_valid)
		return ERR_PTR(-EPERM);
	dmabuf = drm_gem_prime_export(object, flags);
	if (!IS_ERR(dmabuf))
		dmabuf->ops = &dmabuf_ops;
	return dmabuf;
}

/* A buffer's mappings go with its handle, however many other references it has. */
static void bo_close(struct drm_gem_object *object, struct drm_file *file)
{
	struct sim_client *client = file->driver_priv;

	mutex_lock(&client->gpu->lock);
	sim_vm_unmap_bo(client, to_sim_bo(object));
	mutex_unlock(&client->gpu->lock);
}

static void bo_free(struct drm_gem_object *object)
{
	struct sim_bo *bo = to_sim_bo(object);
	unsigned long index;
	struct page *page;

	xa_for_each(&bo->pages, index, page)
		__free_page(page);
	xa_destroy(&bo->pages);
	drm_gem_object_release(object);
	kfree(bo);
	atomic_dec(&sim_buffers);
}

static vm_fault_t bo_fault(struct vm_fault *fault)
{
	struct sim_bo *bo = to_sim_bo(fault->vma->vm_private_data);
	pgoff_t index = fault->pgoff - drm_vma_node_start(&bo->gem.vma_node);
	struct page *page;

	if (is_cow_mapping(fault->vma->vm_flags) || index >= bo->gem.size >> PAGE_SHIFT)
		return VM_FAULT_SIGBUS;
	page = bo_page(bo, index);
	return page ? vmf_insert_pfn(fault->vma, fault->address, page_to_pfn(page)) : VM_FAULT_OOM;
}

static const struct vm_operations_struct bo_vm_ops = {
	.fault = bo_fault,
	.open = drm_gem_vm_open,
	.close = drm_gem_vm_close,
};

static const struct drm_gem_object_funcs bo_funcs = {
	.free = bo_free,
	.close = bo_close,
	.export = bo_export,
	.vm_ops = &bo_vm_ops,
};

int sim_ioctl_gem_create(struct drm_device *drm, void *data, struct drm_file *file)
{
	union drm_amdgpu_gem_create *args = data;
	struct drm_amdgpu_gem_create_in in = args->in;
	struct sim_bo *bo;
	int err;

	if (!in.bo_size || in.domains & ~AMDGPU_GEM_DOMAIN_MASK)
		return -EINVAL;
	if (in.bo_size > (u64)to_sim_gpu(drm)->chip->gtt_mib * SZ_1M)
		return -ENOMEM;
	bo = kzalloc(sizeof(*bo), GFP_KERNEL);
	if (!bo)
		return -ENOMEM;

	atomic_inc(&sim_buffers);
	xa_init(&bo->pages);
	bo->always_valid = in.domain_flags & AMDGPU_GEM_CREATE_VM_ALWAYS_VALID;
	bo->gem.funcs = &bo_funcs;
	drm_gem_private_object_init(drm, &bo->gem, PAGE_ALIGN(in.bo_size));
	memset(args, 0, sizeof(*args));
	err = drm_gem_create_mmap_offset(&bo->gem);
	err = err ?: drm_gem_handle_create(file, &bo->gem, &args->out.handle);
	drm_gem_object_put(&bo->gem);
	return err;
}

int sim_ioctl_gem_mmap(struct drm_device *drm, void *data, struct drm_file *file)
{
	union drm_amdgpu_gem_mmap *args = data;
	struct drm_gem_object *object = drm_gem_object_lookup(file, args->in.handle);

	if (!object)
		return -ENOENT;
	args->out.addr_ptr = drm_vma_node_offset_addr(&object->vma_node);
	drm_gem_object_put(object);
	return 0;
}

int sim_ioctl_gem_wait_idle(struct drm_device *drm, void *data, struct drm_file *file)
{
	union drm_amdgpu_gem_wait_idle *args = data;
	long timeout = drm_timeout_abs_to_jiffies(min_t(u64, args->in.timeout, S64_MAX));
	long err = drm_gem_dma_resv_wait(file, args->in.handle, true, timeout);

	if (err && err != -ETIME)
		return err;
	memset(args, 0, sizeof(*args));
	args->out.status = err == -ETIME;
	return 0;
}
