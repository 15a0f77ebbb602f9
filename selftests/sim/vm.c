// SPDX-License-Identifier: GPL-2.0 OR MIT
/*
 * GPU address spaces. As in amdgpu, an unmap takes effect only after the jobs that were submitted
 * before it.
 */
#include "sim.h"

static bool overlaps(const struct sim_mapping *mapping, u64 va, u64 size)
{
	return !mapping->unmapped && va < mapping->va + mapping->size && mapping->va < va + size;
}

bool sim_has_jobs(const struct sim_client *client, u64 up_to)
{
	struct sim_job *job;

	list_for_each_entry(job, &client->gpu->jobs, node)
		if (job->client == client && job->serial <= up_to)
			return true;
	return false;
}

void sim_vm_reap(struct sim_client *client)
{
	struct sim_mapping *mapping, *next;

	list_for_each_entry_safe(mapping, next, &client->mappings, node) {
		if (!mapping->unmapped || sim_has_jobs(client, mapping->last_job))
			continue;
		sim_judge_unmap(mapping);
		list_del(&mapping->node);
		drm_gem_object_put(&mapping->bo->gem);
		kfree(mapping);
	}
}

static void unmap(struct sim_mapping *mapping)
{
	mapping->unmapped = true;
	mapping->last_job = mapping->client->gpu->last_job;
}

void sim_vm_unmap_bo(struct sim_client *client, struct sim_bo *bo)
{
	struct sim_mapping *mapping;

	list_for_each_entry(mapping, &client->mappings, node)
		if (mapping->bo == bo && !mapping->unmapped)
			unmap(mapping);
	sim_vm_reap(client);
}

static int unmap_address(struct sim_client *client, struct sim_bo *bo, u64 va)
{
	struct sim_mapping *mapping;

	list_for_each_entry(mapping, &client->mappings, node) {
		if (mapping->bo == bo && mapping->va == va && !mapping->unmapped) {
			unmap(mapping);
			sim_vm_reap(client);
			return 0;
		}
	}
	return -ENOENT;
}

static int map(struct sim_client *client, struct sim_bo *bo, const struct drm_amdgpu_gem_va *args)
{
	u64 va = args->va_address & SIM_VA_MASK;
	struct sim_mapping *mapping;

	if (!args->map_size || !PAGE_ALIGNED(va | args->map_size | args->offset_in_bo) ||
	    args->map_size > bo->gem.size || args->offset_in_bo > bo->gem.size - args->map_size ||
	    va + args->map_size > sim_va_end(client->gpu))
		return -EINVAL;
	list_for_each_entry(mapping, &client->mappings, node)
		if (overlaps(mapping, va, args->map_size))
			return -EINVAL;

	mapping = kmalloc(sizeof(*mapping), GFP_KERNEL);
	if (!mapping)
		return -ENOMEM;
	*mapping = (struct sim_mapping){
		.client = client,
		.bo = bo,
		.va = va,
		.size = args->map_size,
		.offset = args->offset_in_bo,
		.writable = args->flags & AMDGPU_VM_PAGE_WRITEABLE,
	};
	drm_gem_object_get(&bo->gem);
	list_add_tail(&mapping->node, &client->mappings);
	return 0;
}

int sim_ioctl_gem_va(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct sim_client *client = file->driver_priv;
	struct drm_amdgpu_gem_va *args = data;
	struct drm_gem_object *object;
	int err = -EINVAL;

	/* Addresses are sign-extended from 48 bits. */
	if (sign_extend64(args->va_address, 47) != args->va_address)
		return -EINVAL;
	object = drm_gem_object_lookup(file, args->handle);
	if (!object)
		return -ENOENT;

	mutex_lock(&client->gpu->lock);
	/* The handle may have been closed meanwhile, and then nothing would ever unmap this. */
	if (!READ_ONCE(object->handle_count))
		err = -ENOENT;
	else if (args->operation == AMDGPU_VA_OP_MAP)
		err = map(client, to_sim_bo(object), args);
	else if (args->operation == AMDGPU_VA_OP_UNMAP)
		err = unmap_address(client, to_sim_bo(object), args->va_address & SIM_VA_MASK);
	mutex_unlock(&client->gpu->lock);
	drm_gem_object_put(object);
	return err;
}

static int reserve_vmid(struct sim_client *client)
{
	struct sim_state *state = &client->gpu->state;

	if (client->reserved_vmid)
		return 0;
	/* Later kernels let processes share the one reserved VMID. */
	if (SIM_OLD_KERNEL && state->reserved_vmids)
		return -EINVAL;
	client->reserved_vmid = true;
	state->reserved_vmids++;
	return 0;
}

void sim_vm_release_vmid(struct sim_client *client)
{
	struct sim_gpu *gpu = client->gpu;
	const struct sim_spm_unit *spm = &gpu->hw->spm;

	if (!client->reserved_vmid)
		return;
	if (spm->on && spm->target.mapping && spm->target.pasid == client->pasid &&
	    !sim_has_jobs(client, U64_MAX))
		sim_violation(gpu, SIM_VIOLATION_MEMORY, "SPM runs on in a VMID that was given up");
	client->reserved_vmid = false;
	gpu->state.reserved_vmids--;
}

int sim_ioctl_vm(struct drm_device *drm, void *data, struct drm_file *file)
{
	struct sim_client *client = file->driver_priv;
	union drm_amdgpu_vm *args = data;
	int err = 0;

	mutex_lock(&client->gpu->lock);
	if (args->in.op == AMDGPU_VM_OP_RESERVE_VMID)
		err = reserve_vmid(client);
	else if (args->in.op == AMDGPU_VM_OP_UNRESERVE_VMID)
		sim_vm_release_vmid(client);
	else
		err = -EINVAL;
	mutex_unlock(&client->gpu->lock);
	return err;
}

static bool holds(const struct sim_job *job, const struct sim_mapping *mapping, u64 va, u64 size)
{
	return va >= mapping->va && va + size <= mapping->va + mapping->size &&
	       (!mapping->unmapped || job->serial <= mapping->last_job);
}

/* Any other buffer may have been evicted. */
static bool is_resident(const struct sim_job *job, const struct sim_bo *bo)
{
	for (u32 i = 0; i < job->bos.count; i++)
		if (job->bos.objects[i] == &bo->gem)
			return true;
	return bo->always_valid || bo->pins;
}

static struct sim_mapping *find_mapping(struct sim_job *job, u64 va, u64 size)
{
	struct sim_mapping *mapping;

	if (job->recent && holds(job, job->recent, va, size))
		return job->recent;
	list_for_each_entry(mapping, &job->client->mappings, node) {
		if (holds(job, mapping, va, size) && is_resident(job, mapping->bo)) {
			job->recent = mapping;
			return mapping;
		}
	}
	return NULL;
}

static struct sim_mapping *translate(struct sim_job *job, u64 va, u64 size, bool write)
{
	struct sim_mapping *mapping = find_mapping(job, va, size);

	if (mapping && (mapping->writable || !write))
		return mapping;
	sim_violation(job->client->gpu, SIM_VIOLATION_MEMORY, "%s of %llu bytes at %#llx, %s",
		      write ? "write" : "read", size, va,
		      mapping ? "which is read-only"
			      : "which is unmapped or not in the job's list");
	return NULL;
}

int sim_vm_copy(struct sim_job *job, u64 va, void *data, size_t size, bool write)
{
	struct sim_mapping *mapping;

	va &= SIM_VA_MASK;
	mapping = translate(job, va, size, write);
	if (!mapping)
		return -EFAULT;
	return sim_bo_copy(mapping->bo, mapping->offset + va - mapping->va, data, size, write);
}

void sim_target_aim(struct sim_target *target, struct sim_job *job, u64 va, u64 size)
{
	target->va = va & SIM_VA_MASK;
	target->size = size;
	target->pasid = job->client->pasid;
	target->mapping = translate(job, target->va, size, true);
}

int sim_target_write(const struct sim_target *target, u64 offset, void *data, size_t size)
{
	struct sim_mapping *mapping = target->mapping;

	if (!mapping || WARN_ON(offset + size > target->size))
		return -EFAULT;
	offset += mapping->offset + target->va - mapping->va;
	return sim_bo_copy(mapping->bo, offset, data, size, true);
}
