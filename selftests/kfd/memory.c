// SPDX-License-Identifier: MIT
/*
 * GPU memory. A buffer is a range of one sparse file, which the runtime maps through its device
 * files. The simulator maps it too, since the runtime maps most VRAM without access.
 */
#include <fcntl.h>
#include <linux/kfd_ioctl.h>
#include <sys/mman.h>

#include "kfd/kfd.h"

#define DOORBELLS_OF_GPU GIB(4)

static VEC(struct kfd_buffer *) buffers;
static struct kfd_buffer *recent;

/* The runtime takes the low 32 bits of a doorbell's offset for its place in the page. */
u64 kfd_doorbell_offset(const struct kfd_gpu *gpu)
{
	return (1 + gpu->index) * DOORBELLS_OF_GPU;
}

int kfd_allocate(void *data)
{
	static u64 next_offset = (1 + SIM_MAX_GPUS) * DOORBELLS_OF_GPU;
	struct kfd_ioctl_alloc_memory_of_gpu_args *args = data;
	struct kfd_buffer *buffer;

	if (args->flags & KFD_IOC_ALLOC_MEM_FLAGS_VRAM && kfd.machine.largest_mib &&
	    args->size > MIB(kfd.machine.largest_mib))
		return -ENOMEM;
	buffer = calloc(1, sizeof(*buffer));
	if (!buffer || !vec_push(&buffers)) {
		free(buffer);
		return -ENOMEM;
	}
	*vec_last(&buffers) = buffer;
	*buffer = (struct kfd_buffer){ .mapping = { .va = args->va_addr, .size = args->size },
				       .flags = args->flags };
	args->handle = (uintptr_t)buffer;
	if (args->flags & KFD_IOC_ALLOC_MEM_FLAGS_USERPTR) {
		buffer->bytes = u64_to_user_ptr(args->mmap_offset);
		return 0;
	}
	args->mmap_offset = buffer->file_offset = next_offset;
	next_offset += round_up(args->size, SZ_2M);
	buffer->bytes = mmap(NULL, args->size, PROT_READ | PROT_WRITE, MAP_SHARED, kfd.memory_file,
			     (off_t)buffer->file_offset);
	return buffer->bytes == MAP_FAILED ? -ENOMEM : 0;
}

static struct kfd_buffer **find_handle(u64 handle)
{
	vec_for_each(buffer, &buffers) {
		if ((uintptr_t)*buffer == handle)
			return buffer;
	}
	return NULL;
}

int kfd_free(void *data)
{
	struct kfd_buffer **slot =
		find_handle(((struct kfd_ioctl_free_memory_of_gpu_args *)data)->handle);
	struct kfd_buffer *buffer;

	if (!slot)
		return -EINVAL;
	buffer = *slot;
	trace_check_unmap(buffer);
	if (buffer->file_offset) {
		munmap(buffer->bytes, buffer->mapping.size);
		fallocate(kfd.memory_file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE,
			  (off_t)buffer->file_offset, (off_t)buffer->mapping.size);
	}
	*slot = buffers.items[--buffers.count];
	recent = NULL;
	free(buffer);
	return 0;
}

/* Mapping and unmapping take the same arguments. */
static int change_mapping(struct kfd_ioctl_map_memory_to_gpu_args *args, bool mapped)
{
	const u32 *ids = u64_to_user_ptr(args->device_ids_array_ptr);
	struct kfd_buffer **buffer = find_handle(args->handle);

	if (!buffer)
		return -EINVAL;
	for (; args->n_success < args->n_devices; args->n_success++) {
		struct kfd_gpu *gpu = kfd_gpu_by_id(ids[args->n_success]);

		if (!gpu)
			return -EINVAL;
		(*buffer)->mapped_on &= ~BIT(gpu->index);
		(*buffer)->mapped_on |= (u32)mapped << gpu->index;
	}
	if (!mapped)
		trace_check_unmap(*buffer);
	return 0;
}

int kfd_map(void *data)
{
	return change_mapping(data, true);
}

int kfd_unmap(void *data)
{
	return change_mapping(data, false);
}

static bool reaches(const struct kfd_gpu *gpu, const struct kfd_buffer *buffer, u64 va, u64 size)
{
	return buffer->mapped_on & BIT(gpu->index) &&
	       range_fits(va - buffer->mapping.va, size, buffer->mapping.size);
}

struct kfd_buffer *kfd_find_buffer(struct kfd_gpu *gpu, u64 va, u64 size)
{
	if (recent && reaches(gpu, recent, va, size))
		return recent;
	vec_for_each(buffer, &buffers) {
		if (reaches(gpu, *buffer, va, size))
			return recent = *buffer;
	}
	kfd_violation(gpu, SIM_VIOLATION_MEMORY,
		      "%#" PRIx64 " bytes at %#" PRIx64 " are not mapped on GPU %u", size, va,
		      gpu->index);
	return NULL;
}

void *kfd_memory(struct kfd_gpu *gpu, u64 va, u64 size)
{
	struct kfd_buffer *buffer = kfd_find_buffer(gpu, va, size);

	return buffer ? buffer->bytes + (va - buffer->mapping.va) : NULL;
}

static struct kfd_gpu *gpu_of(const struct sim_job *job)
{
	return container_of(job->client->gpu, struct kfd_xcc, sim)->gpu;
}

int sim_vm_copy(struct sim_job *job, u64 va, void *data, size_t size, bool write)
{
	void *memory = kfd_memory(gpu_of(job), va & SIM_VA_MASK, size);

	if (!memory)
		return -EFAULT;
	memcpy(write ? memory : data, write ? data : memory, size);
	return 0;
}

void sim_target_aim(struct sim_target *target, struct sim_job *job, u64 va, u64 size)
{
	struct kfd_buffer *buffer = kfd_find_buffer(gpu_of(job), va, size);

	*target = (struct sim_target){ buffer ? &buffer->mapping : NULL, va, size,
				       job->client->pasid };
}

int sim_target_write(const struct sim_target *target, u64 offset, void *data, size_t size)
{
	if (!target->mapping || !range_fits(offset, size, target->size))
		return -EFAULT;
	memcpy(container_of(target->mapping, struct kfd_buffer, mapping)->bytes +
		       (target->va - target->mapping->va) + offset,
	       data, size);
	return 0;
}
