// SPDX-License-Identifier: MIT
#include <string.h>
#include <unistd.h>
#include <xf86drm.h>

#include "base/number.h"
#include "record/amdgpu/buffer.h"

/*
 * When every process is traced, it is not known whose page tables translate the trace's writes. So
 * the buffers lie at addresses that other programs are unlikely to have mapped: a write through the
 * wrong tables then faults, and corrupts nothing. They are 16 GiB apart because gfx11.0's write
 * pointer starts at the address modulo 16 GiB, which makes that 0.
 */
#define FIRST_ADDRESS UINT64_C(0xffffb57400000000)
#define ADDRESS_STEP GIB(16)
#define ADDRESS_SLOTS 256

static int reserve_address(struct gpu_buffer *buffer, const struct gpu *gpu)
{
	int err = -ENOMEM;

	for (u64 slot = 0; err && slot < ADDRESS_SLOTS; slot++)
		err = amdgpu_va_range_alloc(gpu->handle, amdgpu_gpu_va_range_general, buffer->size,
					    0, FIRST_ADDRESS + slot * ADDRESS_STEP,
					    &buffer->address, &buffer->range, AMDGPU_VA_RANGE_HIGH);
	/* On Raven 2, or with amdgpu's vm_size parameter, the address space ends below that. */
	if (err)
		err = amdgpu_va_range_alloc(gpu->handle, amdgpu_gpu_va_range_general, buffer->size,
					    ADDRESS_STEP, 0, &buffer->address, &buffer->range,
					    AMDGPU_VA_RANGE_HIGH);
	return err;
}

int gpu_buffer_create(struct gpu_buffer *buffer, const struct gpu *gpu, u64 size,
		      enum buffer_use use, struct diag *diag)
{
	static const u32 page_flags[] = {
		[BUFFER_DATA] = AMDGPU_VM_PAGE_WRITEABLE,
		[BUFFER_COMMANDS] = AMDGPU_VM_PAGE_EXECUTABLE,
		[BUFFER_STATUS] = AMDGPU_VM_PAGE_WRITEABLE | AMDGPU_VM_MTYPE_UC,
	};
	u64 page = (u64)sysconf(_SC_PAGESIZE);
	struct amdgpu_bo_alloc_request request = { .alloc_size = round_up(size, page),
						   .phys_alignment = page,
						   .preferred_heap = AMDGPU_GEM_DOMAIN_GTT };
	int err;

	*buffer = (struct gpu_buffer){ .size = request.alloc_size };
	err = amdgpu_bo_alloc(gpu->handle, &request, &buffer->bo);
	err = err ?: amdgpu_bo_export(buffer->bo, amdgpu_bo_handle_type_kms, &buffer->kms_handle);
	err = err ?: reserve_address(buffer, gpu);
	err = err
		      ?: amdgpu_bo_va_op_raw(gpu->handle, buffer->bo, 0, buffer->size,
					     buffer->address,
					     AMDGPU_VM_PAGE_READABLE | page_flags[use],
					     AMDGPU_VA_OP_MAP);
	err = err ?: amdgpu_bo_cpu_map(buffer->bo, &buffer->cpu);
	if (err)
		return diag_fail(diag, -diag_negative(err), "cannot allocate %s for GPU %u: %s",
				 size_text(size).text, gpu->node.index, strerror(-err));
	return 0;
}

void gpu_buffer_free(struct gpu_buffer *buffer, const struct gpu *gpu)
{
	if (buffer->range) {
		amdgpu_bo_va_op_raw(gpu->handle, buffer->bo, 0, buffer->size, buffer->address, 0,
				    AMDGPU_VA_OP_UNMAP);
		amdgpu_va_range_free(buffer->range);
	}
	if (buffer->bo)
		amdgpu_bo_free(buffer->bo);
	*buffer = (struct gpu_buffer){};
}

/* amdgpu_bo_wait_for_idle() does the same, but prints its failures. */
int gpu_buffer_wait(const struct gpu_buffer *buffer, const struct gpu *gpu, u64 deadline,
		    struct diag *diag)
{
	union drm_amdgpu_gem_wait_idle wait = { .in = { .handle = buffer->kms_handle,
							.timeout = deadline } };
	int err = drmCommandWriteRead(amdgpu_device_get_fd(gpu->handle), DRM_AMDGPU_GEM_WAIT_IDLE,
				      &wait, sizeof(wait));

	if (err == -ENODEV)
		return diag_fail(diag, ENODEV, "GPU %u was unplugged", gpu->node.index);
	if (err)
		return diag_fail(diag, -diag_negative(err), "cannot wait for GPU %u: %s",
				 gpu->node.index, strerror(-err));
	return !wait.out.status;
}
