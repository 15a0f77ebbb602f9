/* SPDX-License-Identifier: MIT */
/* One code object, opened: its instructions and symbols. It may be read from any thread. */
#ifndef CODE_OBJECT_IMAGE_H
#define CODE_OBJECT_IMAGE_H

#include "base/io/source.h"
#include "code/isa/isa.h"
#include "code/isa/wait.h"

/* A name is copied about so often on its way to a table, which is what the budget charges for it. */
#define NAME_COPIES 4

struct code_symbol {
	const char *name; /* as in the file: mangled */
	u64 vaddr;
	u64 size; /* up to the next symbol where the file gives none */
};

struct code_image;
struct transcript;
struct transcript_insn;

int image_open(const struct source *source, struct code_image **image, struct diag *diag);
void image_close(struct code_image *image);

/* NULL if the file names none that is known. */
const struct target *image_target(const struct code_image *image);

const struct source *image_source(const struct code_image *image);

/* NULL unless its code is known only as text. Then it has no bytes, DWARF or metadata. */
const struct transcript *image_transcript(const struct code_image *image);
const struct transcript_insn *image_text_at(const struct code_image *image, u64 vaddr);

/* False if it has none that can be read. A relocatable file's still lacks its addresses. */
bool image_may_have_dwarf(const struct code_image *image);

/* What was wrong with a file that opened all the same, or has gone wrong since; else NULL. */
const char *image_damage(const struct code_image *image);

/*
 * The code at @vaddr, or NULL if there is none. It is read on first use and stays until the image
 * is closed. *@size covers the rest of the function and at least one instruction, unless the
 * section ends first; for what lies beyond, ask again.
 */
const u8 *image_code_at(const struct code_image *image, u64 vaddr, size_t *size);

/* Reads the instruction at @vaddr from its bytes or its text; false with neither. @waits may be NULL. */
bool image_insn(const struct code_image *image, const struct target *target, u64 vaddr,
		struct insn *insn, struct wait_effect *waits);

/* Whether @vaddr is this object's code, without reading it. */
bool image_has_code(const struct code_image *image, u64 vaddr);

/* Functions and kernels, in address order. */
const struct code_symbol *image_symbols(const struct code_image *image, u32 *count);
const struct code_symbol *image_symbol_at(const struct code_image *image, u64 vaddr);

/* Reads only the ELF header. -ENOEXEC if it is no AMDGPU code object; *@target may be NULL. */
int image_identify(const struct source *source, const struct target **target, struct diag *diag);

/* Reads only the ELF header, and fails if the file was cut. */
int image_check_end(const struct source *source, struct diag *diag);

struct code_extent {
	u64 vaddr;
	u64 size;
};

/* A range that holds all of an object's code. */
struct code_extent image_code_extent(const struct code_image *image);

/* The same, or a wider one, from as little of the file as will do. */
int image_extent(const struct source *source, struct code_extent *extent, struct diag *diag);

#endif
