// SPDX-License-Identifier: MIT
#include "record/amdgpu/job.h"

#define CHUNK(id, data) \
	((struct drm_amdgpu_cs_chunk){ id, sizeof(data) / sizeof(u32), (uintptr_t) & (data) })

int gpu_job_submit(const struct gpu_job *job, const struct gpu *gpu, amdgpu_context_handle context,
		   struct diag *diag)
{
	struct drm_amdgpu_bo_list_entry buffers[JOB_MAX_BUFFERS] = {};
	struct drm_amdgpu_cs_chunk_ib ranges[JOB_MAX_RANGES];
	struct drm_amdgpu_bo_list_in list = { .operation = UINT32_MAX,
					      .list_handle = UINT32_MAX,
					      .bo_number = job->buffer_count,
					      .bo_info_size = sizeof(buffers[0]),
					      .bo_info_ptr = (uintptr_t)buffers };
	struct drm_amdgpu_cs_chunk chunks[JOB_MAX_RANGES + 1];
	int err;

	for (u32 i = 0; i < job->buffer_count; i++)
		buffers[i].bo_handle = job->buffers[i]->kms_handle;
	chunks[0] = CHUNK(AMDGPU_CHUNK_ID_BO_HANDLES, list);
	for (u32 i = 0; i < job->range_count; i++) {
		ranges[i] = (struct drm_amdgpu_cs_chunk_ib){ .va_start = job->ranges[i].address,
							     .ib_bytes = job->ranges[i].bytes,
							     .ip_type = AMDGPU_HW_IP_COMPUTE,
							     .ring = job->ring };
		chunks[i + 1] = CHUNK(AMDGPU_CHUNK_ID_IB, ranges[i]);
	}
	err = amdgpu_cs_submit_raw2(gpu->handle, context, 0, (int)job->range_count + 1, chunks,
				    NULL);
	if (err == -ECANCELED)
		return diag_fail(diag, ECONNRESET, "GPU %u was reset", gpu->node.index);
	if (err == -ENODEV)
		return diag_fail(diag, ENODEV, "GPU %u was unplugged", gpu->node.index);
	if (err)
		return diag_fail(diag, -diag_negative(err), "GPU %u refuses a job: %s",
				 gpu->node.index, strerror(-err));
	return 0;
}

int gpu_job_load(struct gpu_buffer *buffer, const struct gpu *gpu, struct pm4 *pm4,
		 struct diag *diag)
{
	struct buffer *packets = &pm4->packets;
	int err = packets->failed
			  ? diag_no_memory(diag)
			  : gpu_buffer_create(buffer, gpu, packets->size, BUFFER_COMMANDS, diag);

	if (!err)
		memcpy(buffer->cpu, packets->bytes, packets->size);
	buffer_free(packets);
	return err;
}
