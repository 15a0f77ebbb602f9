/* SPDX-License-Identifier: MIT */
/* One code object, opened: its instructions and symbols. It may be read from any thread. */
#ifndef CODE_IMAGE_H
#define CODE_IMAGE_H

#include "base/source.h"
#include "capture/target.h"

struct code_symbol {
	const char *name; /* as in the file: mangled */
	u64 vaddr;
	u64 size; /* up to the next symbol where the file gives none */
};

struct code_image;

int image_open(const struct source *source, struct code_image **image, struct diag *diag);
void image_close(struct code_image *image);

/* NULL if the file names none that is known. */
const struct target *image_target(const struct code_image *image);

/* The code from @vaddr to the end of its section, or NULL if there is none there. */
const u8 *image_code_at(const struct code_image *image, u64 vaddr, size_t *size);

/* Functions and kernels, in address order. */
const struct code_symbol *image_symbols(const struct code_image *image, u32 *count);
const struct code_symbol *image_symbol_at(const struct code_image *image, u64 vaddr);

/* Reads only the ELF header. -ENOEXEC if it is no AMDGPU code object; *@target may be NULL. */
int image_identify(const struct source *source, const struct target **target, struct diag *diag);

#endif
