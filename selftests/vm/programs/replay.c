// SPDX-License-Identifier: MIT
/* Submits PM4 that is given as text, through libdrm, to test the simulator itself. */
#include <amdgpu.h>
#include <amdgpu_drm.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/number.h"
#include "vm/programs/device.h"

#define MAX_BUFFERS 8
#define IB_ADDRESS 0x7000000000
#define IB_BYTES KIB(256)
#define PAGE_BYTES 4096

static const char usage[] =
	"usage: replay STEP...\n"
	"  map ADDRESS SIZE          a buffer, which every later job lists\n"
	"  unmap                     the last one\n"
	"  pstate, vmid              takes a stable pstate; reserves a VMID\n"
	"  gfx FILE, compute FILE    runs the hexadecimal dwords in the file, and waits\n"
	"  dump ADDRESS SIZE FILE    saves memory";

struct buffer {
	amdgpu_bo_handle handle;
	u64 address, size;
	u8 *memory;
};

static amdgpu_device_handle device;
static amdgpu_context_handle context;
/* The first holds the IB. */
static struct buffer buffers[MAX_BUFFERS];
static u32 buffer_count;

static void check(int result, const char *what)
{
	if (result)
		errx(1, "%s: %s", what, strerror(-result));
}

static u64 number(const char *text)
{
	u64 value;

	if (!parse_u64(text, &value))
		errx(2, "'%s' is not a number", text);
	return value;
}

static void add_buffer(u64 address, u64 size)
{
	struct amdgpu_bo_alloc_request request = { size, PAGE_BYTES, AMDGPU_GEM_DOMAIN_GTT, 0 };
	struct buffer *buffer = &buffers[buffer_count];

	if (buffer_count++ == MAX_BUFFERS)
		errx(2, "too many buffers");
	*buffer = (struct buffer){ .address = address, .size = size };
	check(amdgpu_bo_alloc(device, &request, &buffer->handle), "allocating");
	check(amdgpu_bo_cpu_map(buffer->handle, (void **)&buffer->memory), "mapping for the CPU");
	check(amdgpu_bo_va_op(buffer->handle, 0, size, address, 0, AMDGPU_VA_OP_MAP), "mapping");
}

static u32 read_ib(const char *path)
{
	FILE *file = fopen(path, "re");
	u32 *dwords = (u32 *)buffers[0].memory, count = 0;
	char word[16];
	u64 value;

	if (!file)
		err(1, "%s", path);
	while (fscanf(file, "%15s", word) == 1) {
		if (!parse_hex(word, &value) || count == IB_BYTES / sizeof(*dwords))
			errx(1, "%s: cannot take '%s'", path, word);
		dwords[count++] = (u32)value;
	}
	fclose(file);
	return count;
}

static void run(char **words)
{
	u32 ip = strcmp(words[0], "gfx") ? AMDGPU_HW_IP_COMPUTE : AMDGPU_HW_IP_GFX, expired;
	struct amdgpu_cs_ib_info ib = { .ib_mc_address = IB_ADDRESS, .size = read_ib(words[1]) };
	struct amdgpu_cs_request request = { .ip_type = ip, .number_of_ibs = 1, .ibs = &ib };
	struct amdgpu_cs_fence fence = { .context = context, .ip_type = ip };
	amdgpu_bo_handle handles[MAX_BUFFERS];

	for (u32 i = 0; i < buffer_count; i++)
		handles[i] = buffers[i].handle;
	check(amdgpu_bo_list_create(device, buffer_count, handles, NULL, &request.resources),
	      "listing");
	check(amdgpu_cs_submit(context, 0, &request, 1), "submitting");
	fence.fence = request.seq_no;
	check(amdgpu_cs_query_fence_status(&fence, AMDGPU_TIMEOUT_INFINITE, 0, &expired), words[1]);
	check(amdgpu_bo_list_destroy(request.resources), "unlisting");
}

static void map(char **words)
{
	add_buffer(number(words[1]), number(words[2]));
}

static void unmap(char **words)
{
	if (buffer_count == 1)
		errx(2, "%s: nothing is mapped", words[0]);
	check(amdgpu_bo_free(buffers[--buffer_count].handle), words[0]);
}

static void pstate(char **words)
{
	check(amdgpu_cs_ctx_stable_pstate(context, AMDGPU_CTX_OP_SET_STABLE_PSTATE,
					  AMDGPU_CTX_STABLE_PSTATE_PEAK, NULL),
	      words[0]);
}

static void vmid(char **words)
{
	check(amdgpu_vm_reserve_vmid(device, 0), words[0]);
}

static void dump(char **words)
{
	u64 address = number(words[1]), size = number(words[2]);

	for (const struct buffer *buffer = buffers; buffer < buffers + buffer_count; buffer++) {
		FILE *file;

		if (!range_fits(address - buffer->address, size, buffer->size))
			continue;
		file = fopen(words[3], "wbe");
		if (!file ||
		    fwrite(buffer->memory + (address - buffer->address), size, 1, file) != 1 ||
		    fclose(file))
			err(1, "%s", words[3]);
		return;
	}
	errx(2, "%s is not mapped", words[1]);
}

static const struct step {
	const char *name;
	int word_count;
	void (*run)(char **words);
} steps[] = {
	{ "map", 3, map }, { "unmap", 1, unmap }, { "pstate", 1, pstate }, { "vmid", 1, vmid },
	{ "gfx", 2, run }, { "compute", 2, run }, { "dump", 4, dump },
};

static const struct step *find_step(const char *name, int words_left)
{
	for (size_t i = 0; i < ARRAY_SIZE(steps); i++)
		if (!strcmp(name, steps[i].name) && steps[i].word_count <= words_left)
			return &steps[i];
	errx(2, "%s", usage);
}

int main(int argc, char **argv)
{
	u32 major, minor;

	check(amdgpu_device_initialize(device_open(0), &major, &minor, &device), "opening");
	check(amdgpu_cs_ctx_create(device, &context), "making a context");
	add_buffer(IB_ADDRESS, IB_BYTES);
	for (int i = 1; i < argc;) {
		const struct step *step = find_step(argv[i], argc - i);

		step->run(argv + i);
		i += step->word_count;
	}
	return 0;
}
