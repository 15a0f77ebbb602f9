// SPDX-License-Identifier: MIT
/* The code objects that the program loads, and the kernels in them. */
#include <errno.h>

#include "agent.h"

#define DESCRIPTOR_SUFFIX ".kd"

struct code {
	u32 index;
	u64 executable;
	u64 start, size;
};

static VEC(struct code) loaded;
static VEC(struct kernel *) kernels;
/* By the descriptor's address and its code object, since addresses are reused. */
static struct map kernel_at;
/* The same, by address alone. An unload empties it. */
static struct map recent_kernels;

void code_reset(void)
{
	loaded.count = 0;
	kernels.count = 0;
	map_free(&kernel_at);
	map_free(&recent_kernels);
}

/* The program may free the file's bytes once it has been loaded, so they are copied now. */
static int add_code(u64 executable, u64 handle, void *unused __maybe_unused)
{
	struct code code = { .executable = executable };
	struct log_code fields;
	const void *file;
	u64 size;

	if (rocr.code_info(handle, HSA_CODE_STORAGE_BASE, &file) ||
	    rocr.code_info(handle, HSA_CODE_STORAGE_SIZE, &size) ||
	    rocr.code_info(handle, HSA_CODE_LOAD_DELTA, &fields.base) ||
	    rocr.code_info(handle, HSA_CODE_LOAD_BASE, &code.start) ||
	    rocr.code_info(handle, HSA_CODE_LOAD_SIZE, &code.size))
		return 0;
	pthread_mutex_lock(&agent.lock);
	code.index = log_add(LOG_CODE, &fields, sizeof(fields), file, size);
	if (vec_add(&loaded, code))
		agent_fail("list the code", ENOMEM);
	pthread_mutex_unlock(&agent.lock);
	return 0;
}

int code_freeze(u64 executable, const char *options)
{
	int status = rocr.executable_freeze(executable, options);

	if (!status && agent.recording)
		rocr.iterate_code(executable, add_code, NULL);
	return status;
}

int code_destroy(u64 executable)
{
	if (!agent.recording)
		return rocr.executable_destroy(executable);
	pthread_mutex_lock(&agent.lock);
	for (u32 i = loaded.count; i--;) {
		struct log_unload fields = { agent_now(), loaded.items[i].index };

		if (loaded.items[i].executable != executable)
			continue;
		log_add(LOG_UNLOAD, &fields, sizeof(fields), NULL, 0);
		loaded.items[i] = loaded.items[--loaded.count];
	}
	map_free(&recent_kernels);
	pthread_mutex_unlock(&agent.lock);
	return rocr.executable_destroy(executable);
}

struct search {
	u64 descriptor;
	char *name;
	u32 length;
};

static int match_symbol(u64 executable __maybe_unused, u64 symbol, void *data)
{
	struct search *search = data;
	u64 descriptor = 0;

	rocr.symbol_info(symbol, HSA_SYMBOL_KERNEL_OBJECT, &descriptor);
	if (descriptor != search->descriptor ||
	    rocr.symbol_info(symbol, HSA_SYMBOL_NAME_LENGTH, &search->length))
		return 0;
	search->name = calloc(search->length + 1, 1);
	if (!search->name || rocr.symbol_info(symbol, HSA_SYMBOL_NAME, search->name))
		search->length = 0;
	return HSA_STATUS_INFO_BREAK;
}

static u32 add_kernel(const struct code *code, u64 descriptor)
{
	struct log_kernel fields = { agent_now(), code ? code->index : NO_INDEX };
	struct kernel *kernel = calloc(1, sizeof(*kernel));
	struct search search = { .descriptor = descriptor };
	u32 suffix = sizeof(DESCRIPTOR_SUFFIX) - 1;

	if (!kernel || vec_add(&kernels, kernel)) {
		free(kernel);
		return NO_INDEX;
	}
	if (code)
		rocr.iterate_symbols(code->executable, match_symbol, &search);
	if (search.length > suffix &&
	    !strcmp(search.name + search.length - suffix, DESCRIPTOR_SUFFIX))
		search.length -= suffix;
	kernel->index = log_add(LOG_KERNEL, &fields, sizeof(fields), search.name, search.length);
	free(search.name);
	return map_set(&kernel_at, descriptor, fields.code, kernel->index) ? NO_INDEX
									   : kernel->index;
}

static u32 find_kernel(u64 descriptor)
{
	const struct code *code = NULL;
	u32 index;

	vec_for_each(candidate, &loaded) {
		if (descriptor - candidate->start < candidate->size)
			code = candidate;
	}
	index = map_get(&kernel_at, descriptor, code ? code->index : NO_INDEX);
	return index == NO_INDEX ? add_kernel(code, descriptor) : index;
}

struct kernel *code_kernel(u64 descriptor)
{
	u32 index = map_get(&recent_kernels, descriptor, 0);

	if (index == NO_INDEX) {
		index = find_kernel(descriptor);
		if (index == NO_INDEX || map_set(&recent_kernels, descriptor, 0, index)) {
			agent_fail("list the kernels", ENOMEM);
			return NULL;
		}
	}
	return kernels.items[index];
}
