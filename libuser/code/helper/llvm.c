// SPDX-License-Identifier: MIT
#include <dlfcn.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "code/helper/llvm.h"

#define LIBRARY_PATTERN "libLLVM{-[0-9]*.so*,.so.[0-9]*}"

static const char *const usual_folders[] = {
	"/usr/lib/*-linux-gnu",
	"/usr/{,local/}lib{,64}",
	"/usr/lib{,64}/llvm*/{,[0-9]*/}lib{,64}",
	"/opt/rocm*/{,lib/}llvm/lib",
};

/* The first row whose prefix matches applies. A stand-in has the same instructions. */
/* clang-format off */
static const struct support {
	const char *prefix;
	const char *stand_in;
	u32 since;
} supports[] = {
	{ "gfx90",  NULL,      13 },
	{ "gfx94",  "gfx942",  17 }, /* LLVM has dropped gfx940 and gfx941 */
	{ "gfx95",  NULL,      20 },
	{ "gfx101", NULL,      13 },
	{ "gfx103", "gfx1030", 13 },
	{ "gfx110", "gfx1100", 15 },
	{ "gfx115", "gfx1150", 18 },
	{ "gfx117", NULL,      23 },
	{ "gfx120", NULL,      18 },
};
/* clang-format on */

/* libLLVM-14.so.1, libLLVM.so.22.1 and ROCm's libLLVM.so.19.0git all start with the major one. */
static u32 version_in_name(const char *path)
{
	const char *name = path_leaf(path);

	return (u32)strtoul(name + strcspn(name, "0123456789"), NULL, 10);
}

static int load_file(struct llvm *llvm, const char *path, struct diag *diag)
{
	static const char *const setups[] = { "LLVMInitializeAMDGPUTargetInfo",
					      "LLVMInitializeAMDGPUTargetMC",
					      "LLVMInitializeAMDGPUDisassembler" };
	void *library = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
	void (*get_version)(unsigned int *major, unsigned int *minor, unsigned int *patch);
	bool complete;

	if (!library)
		return diag_fail(diag, ENOENT, "%s", dlerror());
	llvm->create = dlsym(library, "LLVMCreateDisasmCPUFeatures");
	llvm->disassemble = dlsym(library, "LLVMDisasmInstruction");
	complete = llvm->create && llvm->disassemble;
	for (size_t i = 0; complete && i < ARRAY_SIZE(setups); i++) {
		void (*set_up)(void) = dlsym(library, setups[i]);

		if (set_up)
			set_up();
		complete = set_up;
	}
	if (!realpath(path, llvm->path))
		snprintf(llvm->path, sizeof(llvm->path), "%s", path);
	llvm->version = version_in_name(llvm->path);
	get_version = dlsym(library, "LLVMGetVersion"); /* from LLVM 16 on */
	if (get_version)
		get_version(&llvm->version, NULL, NULL);
	return complete ? 0 : diag_fail(diag, EOPNOTSUPP, "%s has no AMDGPU disassembler", path);
}

static void search(glob_t *found, const char *folder, size_t length, const char *below)
{
	char pattern[PATH_MAX];

	if (*folder == '/' && snprintf(pattern, sizeof(pattern), "%.*s%s/" LIBRARY_PATTERN,
				       (int)min(length, sizeof(pattern)), folder, below) < PATH_MAX)
		glob(pattern, GLOB_BRACE | (found->gl_pathc ? GLOB_APPEND : 0), NULL, found);
}

static void find_libraries(glob_t *found)
{
	const char *rocm = secure_getenv("ROCM_PATH");

	for (const char *at = secure_getenv("LD_LIBRARY_PATH"); at && *at;) {
		size_t length = strcspn(at, ":");

		search(found, at, length, "");
		at += length + !!at[length];
	}
	for (size_t i = 0; i < ARRAY_SIZE(usual_folders); i++)
		search(found, usual_folders[i], strlen(usual_folders[i]), "");
	if (rocm)
		search(found, rocm, strlen(rocm), "/{,lib/}llvm/lib");
}

static int newest_first(const void *left, const void *right)
{
	const char *a = *(char *const *)left, *b = *(char *const *)right;

	return cmp_int(version_in_name(b), version_in_name(a)) ?: strcmp(a, b);
}

int llvm_load(struct llvm *llvm, struct diag *diag)
{
	const char *chosen = secure_getenv("SQTRACE_LLVM");
	glob_t found = { 0 };
	int err;

	if (chosen && *chosen) {
		err = load_file(llvm, chosen, diag);
		if (err)
			diag_prefix(diag, "SQTRACE_LLVM");
		return err;
	}

	find_libraries(&found);
	if (found.gl_pathc)
		qsort(found.gl_pathv, found.gl_pathc, sizeof(*found.gl_pathv), newest_first);
	err = -ENOENT;
	for (size_t i = 0; err && i < found.gl_pathc; i++)
		err = load_file(llvm, found.gl_pathv[i], diag);
	globfree(&found);
	if (err)
		return diag_fail(diag, ENOENT,
				 "no LLVM with an AMDGPU disassembler was found: " LLVM_FIX);
	return 0;
}

/* ROCm's builds come from between releases, and often know the GPUs of the next. */
static bool may_know(const struct llvm *llvm, u32 since)
{
	return llvm->version + (strstr(path_leaf(llvm->path), "git") != NULL) >= since;
}

int llvm_context(const struct llvm *llvm, const struct target *target, bool wave64, void **context,
		 struct diag *diag)
{
	const struct support *row = supports;
	const char *cpu;

	*context = NULL;
	while (!starts_with(target->name, row->prefix)) {
		if (++row == supports + ARRAY_SIZE(supports))
			return diag_fail(diag, EOPNOTSUPP, "no LLVM is known to support %s",
					 target->name);
	}
	cpu = row->stand_in ?: target->name;
	/* LLVM ends the process when it is asked for a GPU that it does not know. */
	if (!may_know(llvm, row->since))
		return diag_fail(diag, EOPNOTSUPP, "%s needs LLVM %u, but %s is LLVM %u: " LLVM_FIX,
				 target->name, row->since, llvm->path, llvm->version);
	*context = llvm->create("amdgcn-amd-amdhsa", cpu,
				wave64 ? "-wavefrontsize32,+wavefrontsize64" : "", NULL, 0, NULL,
				NULL);
	if (!*context)
		return diag_fail(diag, EOPNOTSUPP, "%s cannot disassemble %s", llvm->path, cpu);
	return 0;
}
