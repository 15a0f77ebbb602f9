// SPDX-License-Identifier: MIT
#include <limits.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/text.h"
#include "traces/program.h"

#define FIRST_BASE UINT64_C(0x7f0000000000)
#define BASE_STEP MIB(16)

static int run_compiler(struct program *program, const struct target *target, const char *source,
			const char *define, const char *object, struct diag *diag)
{
	bool assembly = ends_with(source, ".s");
	const char *argv[] = {
		getenv("AMDGPU_CLANG") ?: "clang-22",
		"--target=amdgcn-amd-amdhsa",
		pool_printf(&program->pool, "-mcpu=%s", target->name),
		"-nogpulib",
		"-Qunused-arguments",
		"-O2",
		/* Drops the callable twin that clang makes of each OpenCL kernel. */
		"-Xclang=-mllvm",
		"-Xclang=-amdgpu-internalize-symbols",
		pool_printf(&program->pool, "-D%s", define ?: "NDEBUG"),
		/* A fixed address lets a test spell out the addresses that it expects. */
		assembly ? "-Wl,--section-start=.text=0x1000" : "-g",
		"-o",
		object,
		source,
		NULL,
	};
	int status;
	pid_t pid;

	errno = posix_spawnp(&pid, argv[0], NULL, NULL, (char *const *)argv, environ);
	if (errno || waitpid(pid, &status, 0) < 0)
		return diag_errno(
			diag, "cannot run %s (install clang-22 and lld-22, or set AMDGPU_CLANG)",
			argv[0]);
	return status ? diag_fail(diag, EINVAL, "%s could not compile %s", argv[0], source) : 0;
}

int program_compile(struct program *program, const struct target *target, const char *source,
		    const char *define, struct program_object **result, struct diag *diag)
{
	const char *path = pool_printf(&program->pool, "%s/code_object_%u.out", program->folder,
				       program->objects.count + 1);
	struct program_object *object = path ? vec_push(&program->objects) : NULL;
	struct source file;

	if (!object)
		return diag_no_memory(diag);
	object->path = path;
	object->base = FIRST_BASE + vec_index(&program->objects, object) * BASE_STEP;
	*result = object;
	return run_compiler(program, target, source, define, path, diag) ?:
		       source_from_file(&file, path, diag) ?: image_open(&file, &object->image, diag);
}

const struct program_object *program_find(const struct program *program, const char *name,
					  u64 *vaddr)
{
	for (u32 i = program->objects.count, count; i--;) {
		const struct code_symbol *symbols = image_symbols(program->objects.items[i].image,
								  &count);

		while (count--) {
			*vaddr = symbols[count].vaddr;
			if (!strcmp(symbols[count].name, name))
				return &program->objects.items[i];
		}
	}
	return NULL;
}

int program_add_cycles(struct program *program, u64 pc, u64 cycles)
{
	u32 index = map_get(&program->hot_spot_at, pc, 0);

	if (index == NO_INDEX) {
		index = program->hot_spots.count;
		if (!vec_push(&program->hot_spots) || map_set(&program->hot_spot_at, pc, 0, index))
			return -ENOMEM;
	}
	program->hot_spots.items[index].pc = pc;
	program->hot_spots.items[index].cycles += cycles;
	return 0;
}

static int create_list(const struct program *program, const char *name, struct output *output,
		       struct diag *diag)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s", program->folder, name);
	return output_create(output, path, 0666, diag);
}

int program_write_lists(const struct program *program, struct diag *diag)
{
	struct output output;
	bool listed = false;
	int err = 0;

	if (program->hot_spots.count) {
		err = create_list(program, "pcs.txt", &output, diag);
		if (err)
			return err;
		vec_for_each(spot, &program->hot_spots)
			output_printf(&output, "%#" PRIx64 " %" PRIu64 "\n", spot->pc,
				      spot->cycles);
		err = output_commit(&output, diag);
	}

	vec_for_each(object, &program->objects)
		listed |= object->listed;
	if (err || !listed)
		return err;
	err = create_list(program, "load_addresses.txt", &output, diag);
	if (err)
		return err;
	vec_for_each(object, &program->objects) {
		if (object->listed)
			output_printf(&output, "%s %#" PRIx64 "\n", path_leaf(object->path),
				      object->base);
	}
	return output_commit(&output, diag);
}

void program_free(struct program *program)
{
	vec_for_each(object, &program->objects)
		image_close(object->image);
	vec_free(&program->objects);
	vec_free(&program->hot_spots);
	map_free(&program->hot_spot_at);
	pool_free(&program->pool);
}
