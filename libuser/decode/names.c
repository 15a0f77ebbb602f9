// SPDX-License-Identifier: MIT
#include "decode/marker.h"

static const char *const rgp_events[] = {
	[0] = "vkCmdDraw",
	[1] = "vkCmdDrawIndexed",
	[2] = "vkCmdDrawIndirect",
	[3] = "vkCmdDrawIndexedIndirect",
	[4] = "vkCmdDrawIndirectCountAMD",
	[5] = "vkCmdDrawIndexedIndirectCountAMD",
	[6] = "vkCmdDispatch",
	[7] = "vkCmdDispatchIndirect",
	[8] = "vkCmdCopyBuffer",
	[9] = "vkCmdCopyImage",
	[10] = "vkCmdBlitImage",
	[11] = "vkCmdCopyBufferToImage",
	[12] = "vkCmdCopyImageToBuffer",
	[13] = "vkCmdUpdateBuffer",
	[14] = "vkCmdFillBuffer",
	[15] = "vkCmdClearColorImage",
	[16] = "vkCmdClearDepthStencilImage",
	[17] = "vkCmdClearAttachments",
	[18] = "vkCmdResolveImage",
	[19] = "vkCmdWaitEvents",
	[20] = "vkCmdPipelineBarrier",
	[21] = "vkCmdResetQueryPool",
	[22] = "vkCmdCopyQueryPoolResults",
	[23] = "render pass color clear",
	[24] = "render pass depth stencil clear",
	[25] = "render pass resolve",
	[26] = "internal",
	[27] = "vkCmdDrawIndirectCount",
	[28] = "vkCmdDrawIndexedIndirectCount",
	[30] = "vkCmdTraceRaysKHR",
	[31] = "vkCmdTraceRaysIndirectKHR",
	[32] = "vkCmdBuildAccelerationStructuresKHR",
	[33] = "vkCmdBuildAccelerationStructuresIndirectKHR",
	[34] = "vkCmdCopyAccelerationStructureKHR",
	[35] = "vkCmdCopyAccelerationStructureToMemoryKHR",
	[36] = "vkCmdCopyMemoryToAccelerationStructureKHR",
	[41] = "vkCmdDrawMeshTasksEXT",
	[42] = "vkCmdDrawMeshTasksIndirectCountEXT",
	[43] = "vkCmdDrawMeshTasksIndirectEXT",
};

static const char *const rgp_api_calls[] = {
	[0] = "vkCmdBindPipeline",
	[1] = "vkCmdBindDescriptorSets",
	[2] = "vkCmdBindIndexBuffer",
	[3] = "vkCmdBindVertexBuffers",
	[4] = "vkCmdDraw",
	[5] = "vkCmdDrawIndexed",
	[6] = "vkCmdDrawIndirect",
	[7] = "vkCmdDrawIndexedIndirect",
	[8] = "vkCmdDrawIndirectCountAMD",
	[9] = "vkCmdDrawIndexedIndirectCountAMD",
	[10] = "vkCmdDispatch",
	[11] = "vkCmdDispatchIndirect",
	[12] = "vkCmdCopyBuffer",
	[13] = "vkCmdCopyImage",
	[14] = "vkCmdBlitImage",
	[15] = "vkCmdCopyBufferToImage",
	[16] = "vkCmdCopyImageToBuffer",
	[17] = "vkCmdUpdateBuffer",
	[18] = "vkCmdFillBuffer",
	[19] = "vkCmdClearColorImage",
	[20] = "vkCmdClearDepthStencilImage",
	[21] = "vkCmdClearAttachments",
	[22] = "vkCmdResolveImage",
	[23] = "vkCmdWaitEvents",
	[24] = "vkCmdPipelineBarrier",
	[25] = "vkCmdBeginQuery",
	[26] = "vkCmdEndQuery",
	[27] = "vkCmdResetQueryPool",
	[28] = "vkCmdWriteTimestamp",
	[29] = "vkCmdCopyQueryPoolResults",
	[30] = "vkCmdPushConstants",
	[31] = "vkCmdBeginRenderPass",
	[32] = "vkCmdNextSubpass",
	[33] = "vkCmdEndRenderPass",
	[34] = "vkCmdExecuteCommands",
	[35] = "vkCmdSetViewport",
	[36] = "vkCmdSetScissor",
	[37] = "vkCmdSetLineWidth",
	[38] = "vkCmdSetDepthBias",
	[39] = "vkCmdSetBlendConstants",
	[40] = "vkCmdSetDepthBounds",
	[41] = "vkCmdSetStencilCompareMask",
	[42] = "vkCmdSetStencilWriteMask",
	[43] = "vkCmdSetStencilReference",
	[44] = "vkCmdDrawIndirectCount",
	[45] = "vkCmdDrawIndexedIndirectCount",
	[47] = "vkCmdDrawMeshTasksEXT",
	[48] = "vkCmdDrawMeshTasksIndirectCountEXT",
	[49] = "vkCmdDrawMeshTasksIndirectEXT",
};

/* RADV adds this to the type of a ray-tracing event whose shaders were compiled apart. */
#define RGP_EVENT_SEPARATELY_COMPILED BIT(23)

const char *rgp_event_name(u32 type)
{
	type &= ~RGP_EVENT_SEPARATELY_COMPILED;
	return type < ARRAY_SIZE(rgp_events) && rgp_events[type] ? rgp_events[type] : "";
}

const char *rgp_api_name(u32 type)
{
	return type < ARRAY_SIZE(rgp_api_calls) && rgp_api_calls[type] ? rgp_api_calls[type] : "";
}

const char *trace_category_name(enum trace_category category)
{
	static const char *const names[CATEGORY_COUNT] = {
		[CATEGORY_NONE] = "NONE",	[CATEGORY_SMEM] = "SMEM",
		[CATEGORY_SALU] = "SALU",	[CATEGORY_VMEM] = "VMEM",
		[CATEGORY_FLAT] = "FLAT",	[CATEGORY_LDS] = "LDS",
		[CATEGORY_VALU] = "VALU",	[CATEGORY_JUMP] = "JUMP",
		[CATEGORY_NEXT] = "NEXT",	[CATEGORY_IMMED] = "IMMED",
		[CATEGORY_CONTEXT] = "CONTEXT", [CATEGORY_MESSAGE] = "MESSAGE",
		[CATEGORY_BVH] = "BVH",
	};

	return names[category];
}

const char *wave_state_name(enum wave_state state)
{
	static const char *const names[STATE_COUNT] = {
		[STATE_EMPTY] = "empty",	 [STATE_IDLE] = "idle",
		[STATE_EXECUTING] = "executing", [STATE_WAITING] = "waiting",
		[STATE_STALLED] = "stalled",
	};

	return names[state];
}

const char *marker_kind_name(enum marker_kind kind)
{
	static const char *const names[MARKER_KIND_COUNT] = {
		[MARKER_EVENT] = "event",
		[MARKER_COMMAND_BUFFER_BEGIN] = "command_buffer_begin",
		[MARKER_COMMAND_BUFFER_END] = "command_buffer_end",
		[MARKER_BARRIER_BEGIN] = "barrier_begin",
		[MARKER_BARRIER_END] = "barrier_end",
		[MARKER_LABEL_PUSH] = "label_push",
		[MARKER_LABEL_POP] = "label_pop",
		[MARKER_LABEL] = "label",
		[MARKER_API_BEGIN] = "api_begin",
		[MARKER_API_END] = "api_end",
		[MARKER_PIPELINE_BIND] = "pipeline_bind",
		[MARKER_OTHER] = "other",
		[MARKER_CODE_LOAD] = "code_load",
		[MARKER_CODE_UNLOAD] = "code_unload",
	};

	return names[kind];
}

const char *gap_kind_name(enum gap_kind kind)
{
	static const char *const names[GAP_KIND_COUNT] = {
		[GAP_DATA_LOST] = "data_lost",
		[GAP_BAD_TOKEN] = "bad_token",
		[GAP_MISFIT] = "misfit",
		[GAP_NO_CODE] = "no_code",
	};

	return names[kind];
}
