// SPDX-License-Identifier: MIT
/*
 * usage: frames [COUNT]
 *
 * A Vulkan program that dispatches one compute shader a frame. RADV starts and stops its traces
 * when a frame is presented; there is no display, so these presents name no swapchain.
 */
#include <err.h>
#include <stdio.h>
#include <vulkan/vulkan.h>

#include "vm/programs/device.h"

#define DEFAULT_FRAMES 4
#define GROUPS 16
#define BUFFER_BYTES (GROUPS * 64 * sizeof(float))
#define QUEUE_FAMILY 0

#define CHECK(call) check(call, #call)

struct program {
	VkInstance instance;
	VkDevice device;
	VkBuffer buffer;
	VkDeviceMemory memory;
	VkDescriptorSetLayout set_layout;
	VkDescriptorPool set_pool;
	VkDescriptorSet set;
	VkPipelineLayout layout;
	VkPipeline pipeline;
	VkCommandPool command_pool;
	VkCommandBuffer commands;
};

/* frames.comp, compiled. */
extern const uint32_t shader_code[];
extern const size_t shader_size;

static void check(VkResult result, const char *call)
{
	if (result < 0)
		errx(1, "%s gave %d", call, result);
}

static void open_device(struct program *program)
{
	VkInstanceCreateInfo instance = {
		.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
		.enabledExtensionCount = 1,
		.ppEnabledExtensionNames = (const char *[]){ VK_KHR_SURFACE_EXTENSION_NAME },
	};
	VkDeviceQueueCreateInfo queue = {
		.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
		.queueFamilyIndex = QUEUE_FAMILY,
		.queueCount = 1,
		.pQueuePriorities = &(float){ 1 },
	};
	VkDeviceCreateInfo device = {
		.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
		.queueCreateInfoCount = 1,
		.pQueueCreateInfos = &queue,
		.enabledExtensionCount = 1,
		.ppEnabledExtensionNames = (const char *[]){ VK_KHR_SWAPCHAIN_EXTENSION_NAME },
	};
	VkPhysicalDevice gpu;
	u32 count = 1;

	CHECK(vkCreateInstance(&instance, NULL, &program->instance));
	CHECK(vkEnumeratePhysicalDevices(program->instance, &count, &gpu));
	if (!count)
		errx(1, "no Vulkan device");
	CHECK(vkCreateDevice(gpu, &device, NULL, &program->device));
}

static void create_buffer(struct program *program)
{
	VkBufferCreateInfo buffer = {
		.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
		.size = BUFFER_BYTES,
		.usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT,
	};
	VkMemoryAllocateInfo memory = { .sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO };
	VkMemoryRequirements needs;

	CHECK(vkCreateBuffer(program->device, &buffer, NULL, &program->buffer));
	vkGetBufferMemoryRequirements(program->device, program->buffer, &needs);
	memory.allocationSize = needs.size;
	memory.memoryTypeIndex = (u32)__builtin_ctz(needs.memoryTypeBits);
	CHECK(vkAllocateMemory(program->device, &memory, NULL, &program->memory));
	CHECK(vkBindBufferMemory(program->device, program->buffer, program->memory, 0));
}

static void create_descriptors(struct program *program)
{
	const VkDescriptorType type = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
	VkDescriptorSetLayoutBinding binding = { 0, type, 1, VK_SHADER_STAGE_COMPUTE_BIT, NULL };
	VkDescriptorSetLayoutCreateInfo layout = {
		.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
		.bindingCount = 1,
		.pBindings = &binding,
	};
	VkDescriptorPoolCreateInfo pool = {
		.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
		.maxSets = 1,
		.poolSizeCount = 1,
		.pPoolSizes = &(VkDescriptorPoolSize){ type, 1 },
	};
	VkDescriptorSetAllocateInfo set = {
		.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
		.descriptorSetCount = 1,
		.pSetLayouts = &program->set_layout,
	};
	VkWriteDescriptorSet write = {
		.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
		.descriptorCount = 1,
		.descriptorType = type,
		.pBufferInfo = &(VkDescriptorBufferInfo){ program->buffer, 0, BUFFER_BYTES },
	};

	CHECK(vkCreateDescriptorSetLayout(program->device, &layout, NULL, &program->set_layout));
	CHECK(vkCreateDescriptorPool(program->device, &pool, NULL, &program->set_pool));
	set.descriptorPool = program->set_pool;
	CHECK(vkAllocateDescriptorSets(program->device, &set, &program->set));
	write.dstSet = program->set;
	vkUpdateDescriptorSets(program->device, 1, &write, 0, NULL);
}

static void create_pipeline(struct program *program)
{
	VkShaderModuleCreateInfo module = {
		.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
		.codeSize = shader_size,
		.pCode = shader_code,
	};
	VkPipelineLayoutCreateInfo layout = {
		.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
		.setLayoutCount = 1,
		.pSetLayouts = &program->set_layout,
	};
	VkComputePipelineCreateInfo pipeline = {
		.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
		.stage.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
		.stage.stage = VK_SHADER_STAGE_COMPUTE_BIT,
		.stage.pName = "main",
	};

	CHECK(vkCreateShaderModule(program->device, &module, NULL, &pipeline.stage.module));
	CHECK(vkCreatePipelineLayout(program->device, &layout, NULL, &program->layout));
	pipeline.layout = program->layout;
	CHECK(vkCreateComputePipelines(program->device, VK_NULL_HANDLE, 1, &pipeline, NULL,
				       &program->pipeline));
	vkDestroyShaderModule(program->device, pipeline.stage.module, NULL);
}

static void record_commands(struct program *program)
{
	const VkPipelineBindPoint compute = VK_PIPELINE_BIND_POINT_COMPUTE;
	VkCommandPoolCreateInfo pool = {
		.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
		.queueFamilyIndex = QUEUE_FAMILY,
	};
	VkCommandBufferAllocateInfo commands = {
		.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
		.commandBufferCount = 1,
	};
	VkCommandBufferBeginInfo begin = { .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO };

	CHECK(vkCreateCommandPool(program->device, &pool, NULL, &program->command_pool));
	commands.commandPool = program->command_pool;
	CHECK(vkAllocateCommandBuffers(program->device, &commands, &program->commands));
	CHECK(vkBeginCommandBuffer(program->commands, &begin));
	vkCmdBindPipeline(program->commands, compute, program->pipeline);
	vkCmdBindDescriptorSets(program->commands, compute, program->layout, 0, 1, &program->set, 0,
				NULL);
	vkCmdDispatch(program->commands, GROUPS, 1, 1);
	CHECK(vkEndCommandBuffer(program->commands));
}

static void run_frame(const struct program *program)
{
	VkSubmitInfo submit = {
		.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
		.commandBufferCount = 1,
		.pCommandBuffers = &program->commands,
	};
	VkPresentInfoKHR present = { .sType = VK_STRUCTURE_TYPE_PRESENT_INFO_KHR };
	VkQueue queue;

	vkGetDeviceQueue(program->device, QUEUE_FAMILY, 0, &queue);
	CHECK(vkQueueSubmit(queue, 1, &submit, VK_NULL_HANDLE));
	CHECK(vkQueuePresentKHR(queue, &present));
	CHECK(vkQueueWaitIdle(queue));
}

static void destroy(const struct program *program)
{
	vkDestroyCommandPool(program->device, program->command_pool, NULL);
	vkDestroyPipeline(program->device, program->pipeline, NULL);
	vkDestroyPipelineLayout(program->device, program->layout, NULL);
	vkDestroyDescriptorPool(program->device, program->set_pool, NULL);
	vkDestroyDescriptorSetLayout(program->device, program->set_layout, NULL);
	vkDestroyBuffer(program->device, program->buffer, NULL);
	vkFreeMemory(program->device, program->memory, NULL);
	vkDestroyDevice(program->device, NULL);
	vkDestroyInstance(program->instance, NULL);
}

int main(int argc, char **argv)
{
	u32 frames = argc > 1 ? number_argument(argv[1]) : DEFAULT_FRAMES;
	struct program program;

	open_device(&program);
	create_buffer(&program);
	create_descriptors(&program);
	create_pipeline(&program);
	record_commands(&program);
	for (u32 i = 0; i < frames; i++)
		run_frame(&program);
	destroy(&program);
	printf("%u frames\n", frames);
	return 0;
}
